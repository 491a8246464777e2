//! Files as text, and text into files.

use std::fs::File;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, Read};
use std::path::Path;

use crate::engine::input::Problem;

/// The largest JSON or TOML file.
pub const MAX_BYTES: u64 = 1 << 30;

/// The text of a file in UTF-8, or in UTF-16 with a byte-order mark.
pub fn read_text(path: &Path) -> Result<String, Problem> {
    decode(&path.display().to_string(), &read_bytes(path)?)
}

pub fn read_bytes(path: &Path) -> Result<Vec<u8>, Problem> {
    let name = path.display().to_string();
    let file = File::open(path).map_err(|error| unreadable(&name, &error))?;
    match file.metadata().map_or(0, |metadata| metadata.len()) {
        size if size > MAX_BYTES => Err(too_large(&name)),
        size => read_all(&name, file, size as usize),
    }
}

pub fn read_stdin() -> Result<String, Problem> {
    let name = "standard input";
    decode(name, &read_all(name, io::stdin().lock(), 0)?)
}

fn read_all(name: &str, reader: impl Read, expected: usize) -> Result<Vec<u8>, Problem> {
    let mut bytes = Vec::with_capacity(expected);
    reader
        .take(MAX_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| unreadable(name, &error))?;
    if bytes.len() as u64 > MAX_BYTES {
        Err(too_large(name))
    } else {
        Ok(bytes)
    }
}

pub fn decode(name: &str, bytes: &[u8]) -> Result<String, Problem> {
    let (text, _, has_errors) = encoding_rs::UTF_8.decode(bytes);
    match text.find('\0').or_else(|| text.find('\u{fffd}').filter(|_| has_errors)) {
        Some(at) => {
            Err(Problem::new(name, "this is binary or in an old encoding: save it as UTF-8 text").at_offset(&text, at))
        }
        None => Ok(text.into_owned()),
    }
}

/// Tells one version of a file's text from another, within one run.
pub fn fingerprint(text: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(text)
}

pub fn unreadable(name: &str, error: &io::Error) -> Problem {
    Problem::new(name, format!("cannot be read: {}", cause(error)))
}

pub fn cause(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::NotFound => "there is no such file or folder".into(),
        _ => error.to_string(),
    }
}

fn too_large(name: &str) -> Problem {
    Problem::new(name, "is over the limit of 1 GiB for a JSON or TOML file: split it")
}
