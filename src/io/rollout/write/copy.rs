//! Produces the bytes of a repaired copy. Every line that the repair does not change is copied exactly.

use std::io::{self, BufRead, Read, Write};
use std::ops::Range;
use std::path::Path;

use crate::engine::history::{HistoryFormat, Repair};
use crate::engine::text;
use crate::io::rollout::bytes::{Bytes, Cursor};
use crate::io::rollout::files::{Files, read_json_value};
use crate::io::rollout::layout::without_bom;
use crate::io::rollout::loaded::LoadedHistory;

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
        let line = format!("{header}\n");
        out.write_all(&repair.number(line.as_bytes()))?;
    }
    let parts = if repair.joins_ancestors {
        files.parts.as_slice()
    } else {
        std::slice::from_ref(files.own())
    };

    let mut line = Vec::new();
    let mut lacks_newline = false;
    let mut written_bytes = 0;
    for part in parts {
        if lacks_newline {
            out.write_all(b"\n")?;
        }
        let mut cursor = part.bytes.cursor()?;
        while cursor.append_line(&mut line, part.length)? > 0 {
            let offset = part.start + cursor.position() - line.len() as u64;
            let new_lines = if repair.offsets().next() == Some(offset) {
                let mut new_lines = repaired_lines(&line, offset, repair)?;
                if repair.keeps_offsets {
                    pad(&mut new_lines, cursor.position().saturating_sub(written_bytes) as usize);
                }
                new_lines.into()
            } else {
                repair.number(&line)
            };
            out.write_all(&new_lines)?;
            written_bytes += new_lines.len() as u64;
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

/// The lines that take the place of one line, with that line's own ending. There may be none.
fn repaired_lines(bytes: &[u8], offset: u64, repair: &mut Repair) -> io::Result<Vec<u8>> {
    let line = String::from_utf8_lossy(without_bom(bytes));
    let text = line.trim_end_matches(['\r', '\n']);
    let ending = &line[text.len()..];

    let new_lines = repair.rewrite_line(offset, text).ok_or_else(rewritten)?;
    let separator = if ending.ends_with('\n') { ending } else { "\n" };
    let mut repaired = Vec::new();
    for (number, new_line) in (1..).zip(&new_lines) {
        let is_last = number == new_lines.len();
        repaired.extend_from_slice(&repair.number(new_line.as_bytes()));
        repaired.extend_from_slice(if is_last { ending } else { separator }.as_bytes());
    }
    Ok(repaired)
}

/// Brings some lines to at least this length, with spaces at the end of the last. No lines become a blank one.
fn pad(lines: &mut Vec<u8>, length: usize) {
    if lines.len() >= length {
        return;
    }
    lines.truncate(lines.trim_ascii_end().len());
    lines.resize(length - 1, b' ');
    lines.push(b'\n');
}

/// Writes a history that is one JSON text. `text` still has its comments, and they are kept.
fn write_document(original: &LoadedHistory, text: &str, repair: &mut Repair, out: &mut dyn Write) -> io::Result<()> {
    let without_comments = &original.files.own().bytes;
    let items_are_in_array = original.history.format() == HistoryFormat::Request || is_array(without_comments)?;
    let separator = if items_are_in_array { ", " } else { "\n" };

    let mut cursor = without_comments.cursor()?;
    let text_without_comments = text::without_comments(text);
    let mut copied_up_to = 0;
    let offsets: Vec<u64> = repair.offsets().collect();
    for offset in offsets {
        cursor.seek(offset)?;
        let item = read_json_value(&mut cursor)?;
        let new_items = repair
            .rewrite_line(offset, &String::from_utf8_lossy(&item))
            .ok_or_else(rewritten)?;

        let start = offset as usize;
        let mut removed = start..start + item.len();
        if new_items.is_empty() && items_are_in_array {
            removed = with_comma(&text_without_comments, copied_up_to, removed);
        }
        out.write_all(&text.as_bytes()[copied_up_to..removed.start])?;
        out.write_all(new_items.join(separator).as_bytes())?;
        copied_up_to = removed.end;
    }
    out.write_all(&text.as_bytes()[copied_up_to..])
}

/// The place of an array's element together with the comma before it, or with the one after it if there is none before.
/// Nothing before `from` is taken.
fn with_comma(json: &str, from: usize, element: Range<usize>) -> Range<usize> {
    let before = json[from..element.start].trim_end();
    let after = json[element.end..].trim_start();
    if before.ends_with(',') {
        from + before.len() - 1..element.end
    } else if after.starts_with(',') {
        element.start..json.len() - after.len() + 1
    } else {
        element
    }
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
