//! Tells from the start of a file how it holds a history, if it holds one.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs::UTF_8;

use super::bytes::ZSTD_MAGIC;
use crate::engine::history::HistoryFormat;
use crate::engine::history::read::document::format_of_lines;
use crate::engine::history::read::trace::starts_with_request;

pub const NOT_A_HISTORY: &str =
    "this is not a history: expected a rollout, a list of items, the body of a request or a trace of them";
pub const UTF8_BOM: &[u8] = b"\xef\xbb\xbf";

/// This much of a file is enough to tell its format, unless its first lines are very long.
const START_BYTES: u64 = 256 << 10;
/// If they are, this much more is read to find the end of one.
const LONG_LINE_BYTES: u64 = 16 << 20;

#[derive(Clone, Copy)]
pub enum HistoryLayout {
    /// One JSON value on each line, in UTF-8. Only this layout can be read in steps.
    Lines(HistoryFormat),
    Utf16Lines(HistoryFormat),
    /// One JSON text. Only parsing all of it shows whether it is a history.
    Document,
}

impl HistoryLayout {
    /// The layout of the file `name`, given what [`read_start`] returned. It is `None` if the file is not a history.
    pub fn of(name: &str, start: &[u8]) -> Option<Self> {
        let (start, encoding, _) = UTF_8.decode(start);
        let format = match format_of_lines(name.as_ref(), &start) {
            Some(format) => format,
            None if start.trim().is_empty() => HistoryFormat::Items,
            None if start.trim_start().starts_with(['[', '{', '/']) => return Some(Self::Document),
            None => return None,
        };
        if encoding == UTF_8 {
            Some(Self::Lines(format))
        } else {
            Some(Self::Utf16Lines(format))
        }
    }
}

/// Reads enough of a history to tell its layout.
pub fn read_start(history: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    let length = history.take(START_BYTES).read_to_end(&mut start)?;
    let has_two_lines = memchr::memchr_iter(b'\n', &start).nth(1).is_some();
    if length as u64 == START_BYTES && !has_two_lines {
        history.take(LONG_LINE_BYTES).read_until(b'\n', &mut start)?;
    }
    Ok(start)
}

/// Whether a file is a rollout, or has an item or a request on each line, judging by its start alone.
pub fn starts_like_history(path: &Path) -> bool {
    // Looking at a pipe would use it up.
    if !path.is_file() {
        return false;
    }
    let Ok(file) = File::open(path) else {
        return false;
    };
    let mut file = BufReader::new(file);
    let mut start = Vec::new();
    if (&mut file).take(START_BYTES).read_to_end(&mut start).is_err() {
        return false;
    }
    if start.starts_with(ZSTD_MAGIC) || format_of_lines(path, &UTF_8.decode(&start).0).is_some() {
        return true;
    }
    // One request is often longer than that start.
    file.take(LONG_LINE_BYTES).read_until(b'\n', &mut start).is_ok() && starts_with_request(&UTF_8.decode(&start).0)
}

pub fn without_bom(line: &[u8]) -> &[u8] {
    line.strip_prefix(UTF8_BOM).unwrap_or(line)
}
