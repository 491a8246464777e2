//! The limits on the size of a history, and the errors for input that is past them.

use std::io::{self, BufRead};

use crate::engine::text::grouped;

/// The size of the largest rollout, unpacked and together with its ancestors.
pub const MAX_BYTES: u64 = 16 << 30;
pub const MAX_LINES: u32 = 100_000_000;
pub const MAX_LINE_BYTES: u64 = 256 << 20;
/// The size of the largest history that has to be read in one piece: one JSON text, or a file in UTF-16.
pub const MAX_DOCUMENT_BYTES: u64 = 1 << 30;
/// The size of the largest history from a pipe or a device, unpacked. Only reading a stream shows its length, so an
/// endless one takes as long to refuse as this much takes to read.
pub const MAX_STREAM_BYTES: u64 = 2 << 30;

/// Counts the bytes and lines of a text that arrives in chunks.
#[derive(Default)]
pub struct TextSize {
    pub bytes: u64,
    /// The number of lines that have ended.
    pub lines: u64,
    /// The length of the line that has not ended yet.
    pub open_line_bytes: u64,
}

impl TextSize {
    pub fn add(&mut self, chunk: &[u8]) {
        self.bytes += chunk.len() as u64;
        self.lines += memchr::memchr_iter(b'\n', chunk).count() as u64;
        match memchr::memrchr(b'\n', chunk) {
            Some(newline) => self.open_line_bytes = (chunk.len() - newline - 1) as u64,
            None => self.open_line_bytes += chunk.len() as u64,
        }
    }

    pub fn is_too_large(&self) -> bool {
        self.bytes > MAX_BYTES || self.lines > MAX_LINES.into()
    }
}

/// Reads through a rollout without parsing or keeping any of it, and fails as soon as it is past the limit.
pub fn check_size(mut rollout: impl BufRead) -> io::Result<()> {
    let mut size = TextSize::default();
    while !size.is_too_large() {
        let chunk = rollout.fill_buf()?;
        let length = chunk.len();
        if length == 0 {
            return Ok(());
        }
        size.add(chunk);
        rollout.consume(length);
    }
    Err(rollout_too_large())
}

pub fn rollout_too_large() -> io::Error {
    let size = MAX_BYTES >> 30;
    let lines = grouped(MAX_LINES as usize);
    io::Error::other(format!(
        "over the limit for a rollout, which is {size} GiB unpacked and {lines} lines"
    ))
}

pub fn line_too_long() -> io::Error {
    let size = MAX_LINE_BYTES >> 20;
    io::Error::other(format!("the line is over the limit of {size} MiB"))
}

pub fn document_too_large() -> io::Error {
    let size = MAX_DOCUMENT_BYTES >> 30;
    io::Error::other(format!(
        "over the limit of {size} GiB for a history that is not UTF-8 JSON Lines"
    ))
}

pub fn stream_too_long() -> io::Error {
    let size = MAX_STREAM_BYTES >> 30;
    io::Error::other(format!(
        "over the limit of {size} GiB for a history from a pipe or a device: if it has an end, save it and name the file"
    ))
}
