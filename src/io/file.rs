//! Reads a file or standard input into memory, within a limit.

use std::fs::File;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use encoding_rs::UTF_8;
use etcetera::BaseStrategy;

use crate::engine::input::Problem;

/// The size of the largest JSON or TOML text.
const MAX_BYTES: u64 = 1 << 30;
/// This much of a stream is checked for binary data before the rest is read.
const START_BYTES: u64 = 4096;

/// The text of a file in UTF-8, or in UTF-16 with a byte-order mark.
pub fn read_text(path: &Path) -> Result<String, Problem> {
    decode(&path.display().to_string(), &read_bytes(path)?)
}

pub fn read_bytes(path: &Path) -> Result<Vec<u8>, Problem> {
    let name = path.display().to_string();
    let file = File::open(path).map_err(|error| unreadable(&name, &error))?;
    let metadata = file.metadata().map_err(|error| unreadable(&name, &error))?;
    if !metadata.is_file() {
        return read_stream(&name, file);
    }
    if metadata.len() > MAX_BYTES {
        return Err(too_large(&name));
    }
    read_rest(&name, file, Vec::with_capacity(metadata.len() as usize))
}

pub fn read_stdin() -> Result<String, Problem> {
    let name = "standard input";
    decode(name, &read_stream(name, io::stdin().lock())?)
}

/// Reads a pipe or a device, which may never end. One that starts with binary data is refused at once.
fn read_stream(name: &str, mut stream: impl Read) -> Result<Vec<u8>, Problem> {
    let mut start = Vec::new();
    let start_length = (&mut stream)
        .take(START_BYTES)
        .read_to_end(&mut start)
        .map_err(|error| unreadable(name, &error))?;

    let (text, ..) = UTF_8.decode(&start);
    if let Some(offset) = text.find('\0') {
        return Err(not_text(name, &text, offset));
    }
    // A terminal reports the end of its input only once, so reading on would wait for more.
    if (start_length as u64) < START_BYTES {
        return Ok(start);
    }
    read_rest(name, stream, start)
}

/// Appends all that `reader` has left to `bytes`.
fn read_rest(name: &str, reader: impl Read, mut bytes: Vec<u8>) -> Result<Vec<u8>, Problem> {
    let room = MAX_BYTES + 1 - bytes.len() as u64;
    reader
        .take(room)
        .read_to_end(&mut bytes)
        .map_err(|error| unreadable(name, &error))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(too_large(name));
    }
    log::info!("read {name}: {} bytes", bytes.len());
    Ok(bytes)
}

/// Decodes UTF-8, or UTF-16 with a byte-order mark.
pub fn decode(name: &str, bytes: &[u8]) -> Result<String, Problem> {
    let (text, _, has_errors) = UTF_8.decode(bytes);
    if let Some(offset) = text.find('\0') {
        return Err(not_text(name, &text, offset));
    }
    if has_errors && let Some(offset) = text.find(char::REPLACEMENT_CHARACTER) {
        return Err(not_text(name, &text, offset));
    }
    Ok(text.into_owned())
}

/// A hash that tells one version of a file's text from another. It is valid only within one run.
pub fn fingerprint(text: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(text)
}

/// The folder for what toolscope remembers between runs.
pub fn state_folder() -> Option<PathBuf> {
    let base = etcetera::choose_base_strategy().ok()?;
    Some(base.state_dir().unwrap_or_else(|| base.data_dir()).join("toolscope"))
}

pub fn unreadable(name: &str, error: &io::Error) -> Problem {
    Problem::new(name, format!("cannot be read: {}", cause(error)))
}

/// The cause of an error, in words for a message.
pub fn cause(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::NotFound => "there is no such file or folder".into(),
        _ => error.to_string(),
    }
}

fn not_text(name: &str, text: &str, offset: usize) -> Problem {
    Problem::new(name, "this is binary or in an old encoding: save it as UTF-8 text").at_offset(text, offset)
}

fn too_large(name: &str) -> Problem {
    let limit = MAX_BYTES >> 30;
    Problem::new(
        name,
        format!("is over the limit of {limit} GiB for a JSON or TOML text: split it"),
    )
}
