//! Copies a history from a pipe or a device into a temporary file.
//!
//! A stream can be read only once, while an item is read again whenever it is shown. A stream may also never end, so
//! every limit is checked during the copy.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};

use super::bytes::{BUFFER_BYTES, Unpacker, ZSTD_MAGIC};
use super::layout::{HistoryLayout, NOT_A_HISTORY, read_start};
use super::limits::{self, MAX_DOCUMENT_BYTES, MAX_LINE_BYTES, MAX_STREAM_BYTES, TextSize};
use crate::engine::input::Problem;

/// Returns a file without a name that holds the stream's history, unpacked. `name` stands for the stream in messages.
pub fn copy_to_file(name: &str, stream: impl Read) -> Result<File, Problem> {
    let problem = |error| Problem::new(name, error);

    // Compressed data can go on for ever and unpack to nothing, so the stream itself is limited too.
    let mut stream = stream.take(MAX_STREAM_BYTES + 1);
    let mut magic = Vec::new();
    (&mut stream)
        .take(ZSTD_MAGIC.len() as u64)
        .read_to_end(&mut magic)
        .map_err(problem)?;

    let whole = magic.as_slice().chain(&mut stream);
    let content: Box<dyn Read> = if magic == ZSTD_MAGIC {
        Box::new(Unpacker::new(whole).map_err(problem)?)
    } else {
        Box::new(whole)
    };
    let copied = copy_within_limits(name, BufReader::with_capacity(BUFFER_BYTES, content));
    if stream.limit() == 0 {
        return Err(problem(limits::stream_too_long()));
    }
    copied
}

fn copy_within_limits(name: &str, mut content: impl BufRead) -> Result<File, Problem> {
    let unreadable = |error| Problem::new(name, error);
    let not_copied = |error| Problem::new(name, format!("cannot be copied to a temporary file: {error}"));

    let start = read_start(&mut content).map_err(unreadable)?;
    let Some(layout) = HistoryLayout::of(name, &start) else {
        return Err(Problem::new(name, NOT_A_HISTORY));
    };

    let mut content = start.as_slice().chain(content);
    let mut copy = tempfile::tempfile().map_err(not_copied)?;
    let mut size = TextSize::default();
    loop {
        let chunk = content.fill_buf().map_err(unreadable)?;
        let length = chunk.len();
        if length == 0 {
            return Ok(copy);
        }
        size.add(chunk);
        check_limits(name, layout, &size)?;
        copy.write_all(chunk).map_err(not_copied)?;
        content.consume(length);
    }
}

fn check_limits(name: &str, layout: HistoryLayout, size: &TextSize) -> Result<(), Problem> {
    let is_read_in_steps = matches!(layout, HistoryLayout::Lines(_));
    if !is_read_in_steps {
        if size.bytes > MAX_DOCUMENT_BYTES {
            return Err(Problem::new(name, limits::document_too_large()));
        }
        return Ok(());
    }

    if size.open_line_bytes > MAX_LINE_BYTES {
        Err(Problem::new(name, limits::line_too_long()).on_line(size.lines as usize + 1))
    } else if size.bytes > MAX_STREAM_BYTES {
        Err(Problem::new(name, limits::stream_too_long()))
    } else if size.is_too_large() {
        Err(Problem::new(name, limits::rollout_too_large()))
    } else {
        Ok(())
    }
}
