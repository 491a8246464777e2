//! Produces the bytes of a repaired copy. Every line that the repair does not change is copied exactly.

use std::io::{self, BufRead, Read, Write};
use std::path::Path;

use super::bytes::{Bytes, Cursor};
use super::files::{Files, read_json_value};
use super::layout::without_bom;
use super::loaded::LoadedHistory;
use crate::engine::history::{HistoryFormat, Repair};

/// Writes the copy. Each change is taken out of `repair` as it is made.
pub fn write(original: &LoadedHistory, repair: &mut Repair, out: &mut dyn Write) -> io::Result<()> {
    match &original.files.document {
        Some(text) => write_document(original, text, repair, out),
        None => write_lines(&original.files, repair, out),
    }
}

pub fn write_compressed(original: &LoadedHistory, repair: &mut Repair, out: &mut dyn Write) -> io::Result<()> {
    let mut encoder = zstd::Encoder::new(out, zstd::DEFAULT_COMPRESSION_LEVEL)?;
    write(original, repair, &mut encoder)?;
    encoder.finish()?;
    Ok(())
}

/// Fails unless `file`, once unpacked, holds exactly what [`write`] produces.
pub fn compare(original: &LoadedHistory, repair: &mut Repair, file: &Path) -> io::Result<()> {
    let mut comparison = Comparison { expected: Bytes::open(file)?.cursor()? };
    write(original, repair, &mut comparison)?;
    if !comparison.expected.fill_buf()?.is_empty() {
        return Err(io::Error::other("the file is longer"));
    }
    Ok(())
}

fn write_lines(files: &Files, repair: &mut Repair, out: &mut dyn Write) -> io::Result<()> {
    if let Some(header) = &repair.opening {
        writeln!(out, "{header}")?;
    }
    let parts = if repair.joins_ancestors {
        files.parts.as_slice()
    } else {
        std::slice::from_ref(files.own())
    };

    let mut line = Vec::new();
    let mut lacks_newline = false;
    for part in parts {
        if lacks_newline {
            out.write_all(b"\n")?;
        }
        let mut cursor = part.bytes.cursor()?;
        while cursor.append_line(&mut line, part.length)? > 0 {
            let offset = part.start + cursor.position() - line.len() as u64;
            if repair.offsets().next() == Some(offset) {
                write_repaired_line(&line, offset, repair, out)?;
            } else {
                out.write_all(&line)?;
            }
            lacks_newline = !line.ends_with(b"\n");
            line.clear();
        }
    }

    // A change is left over only if no line starts where one did when the file was read.
    match repair.offsets().next() {
        Some(_) => Err(rewritten()),
        None => Ok(()),
    }
}

/// Writes the lines that take the place of one line, with that line's own ending. There may be none.
fn write_repaired_line(bytes: &[u8], offset: u64, repair: &mut Repair, out: &mut dyn Write) -> io::Result<()> {
    let line = String::from_utf8_lossy(without_bom(bytes));
    let text = line.trim_end_matches(['\r', '\n']);
    let ending = &line[text.len()..];

    let new_lines = repair.rewrite_line(offset, text).ok_or_else(rewritten)?;
    if new_lines.is_empty() {
        return Ok(());
    }
    let separator = if ending.ends_with('\n') { ending } else { "\n" };
    write!(out, "{}{ending}", new_lines.join(separator))
}

/// Writes a history that is one JSON text. `text` still has its comments, and they are kept.
fn write_document(original: &LoadedHistory, text: &str, repair: &mut Repair, out: &mut dyn Write) -> io::Result<()> {
    let without_comments = &original.files.own().bytes;
    let items_are_in_array = original.history.format() == HistoryFormat::Request || is_array(without_comments)?;
    let separator = if items_are_in_array { ", " } else { "\n" };

    let mut cursor = without_comments.cursor()?;
    let mut copied_up_to = 0;
    let offsets: Vec<u64> = repair.offsets().collect();
    for offset in offsets {
        cursor.seek(offset)?;
        let item = read_json_value(&mut cursor)?;
        let new_items = repair
            .rewrite_line(offset, &String::from_utf8_lossy(&item))
            .ok_or_else(rewritten)?;

        let start = offset as usize;
        out.write_all(&text.as_bytes()[copied_up_to..start])?;
        out.write_all(new_items.join(separator).as_bytes())?;
        copied_up_to = start + item.len();
    }
    out.write_all(&text.as_bytes()[copied_up_to..])
}

fn is_array(json: &Bytes) -> io::Result<bool> {
    for byte in json.cursor()?.bytes() {
        let byte = byte?;
        if !byte.is_ascii_whitespace() {
            return Ok(byte == b'[');
        }
    }
    Ok(false)
}

fn rewritten() -> io::Error {
    io::Error::other("the original has been rewritten since it was read")
}

/// A writer that fails as soon as it is given other bytes than it expects.
struct Comparison {
    expected: Cursor,
}

impl Write for Comparison {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut expected = vec![0; bytes.len()];
        self.expected.read_exact(&mut expected)?;
        if expected != bytes {
            return Err(io::Error::other("the file differs"));
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
