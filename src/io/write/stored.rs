//! A user's text file, changed in a few places and otherwise kept byte for byte.

use std::ops::Range;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16LE};

use crate::engine::input::Problem;
use crate::io::file::{decode, read_bytes, write_atomically};

/// Some bytes of a text, and what takes their place.
pub type Splice = (Range<usize>, String);

#[derive(Default)]
pub struct Stored {
    pub text: String,
    /// What its byte-order mark says.
    marked_as: Option<&'static Encoding>,
}

impl Stored {
    pub fn read(path: &Path) -> Result<Self, Problem> {
        let bytes = read_bytes(path)?;
        let marked_as = Encoding::for_bom(&bytes).map(|(encoding, _)| encoding);
        Ok(Self {
            text: decode(&path.display().to_string(), &bytes)?,
            marked_as,
        })
    }

    /// That of its first line.
    pub fn line_ending(&self) -> &'static str {
        if self
            .text
            .split_once('\n')
            .is_some_and(|(first, _)| first.ends_with('\r'))
        {
            "\r\n"
        } else {
            "\n"
        }
    }

    /// Insertions at one place keep their order.
    pub fn write(&self, path: &Path, mut splices: Vec<Splice>) -> Result<(), Problem> {
        splices.sort_by_key(|(span, _)| (span.start, span.end));
        let (mut text, mut done) = (String::from_iter(self.marked_as.map(|_| '\u{feff}')), 0);
        for (span, new) in &splices {
            let overlap = || Problem::in_file(path, "two edits change the same text, so it was not saved: undo one");
            text.extend([self.text.get(done..span.start).ok_or_else(overlap)?, new]);
            done = span.end;
        }
        text.push_str(&self.text[done..]);
        let bytes = match self.marked_as.filter(|&encoding| encoding != UTF_8) {
            None => text.into_bytes(),
            Some(encoding) if encoding == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Some(_) => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        };
        write_atomically(path, &bytes)
    }
}
