//! Changes a user's text file in a few places, and keeps the rest of it byte for byte.

use std::ops::Range;
use std::path::Path;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use super::output;
use crate::engine::input::Problem;
use crate::io::file::{decode, read_bytes};

/// One change to a text.
pub struct Splice {
    /// The bytes to take out. It is empty for an insertion.
    pub span: Range<usize>,
    pub replacement: String,
}

impl Splice {
    pub fn insert(offset: usize, text: String) -> Self {
        Self { span: offset..offset, replacement: text }
    }

    pub fn remove(span: Range<usize>) -> Self {
        Self { span, replacement: String::new() }
    }
}

/// The text of a file, with what is needed to write it back in the same encoding.
#[derive(Default)]
pub struct StoredText {
    pub text: String,
    /// The encoding that the file's byte-order mark names, if it has one.
    marked_as: Option<&'static Encoding>,
}

impl StoredText {
    pub fn read(path: &Path) -> Result<Self, Problem> {
        let bytes = read_bytes(path)?;
        Ok(Self {
            text: decode(&path.display().to_string(), &bytes)?,
            marked_as: Encoding::for_bom(&bytes).map(|(encoding, _)| encoding),
        })
    }

    /// The line ending of the first line, which new lines should have too.
    pub fn line_ending(&self) -> &'static str {
        match self.text.split_once('\n') {
            Some((first_line, _)) if first_line.ends_with('\r') => "\r\n",
            _ => "\n",
        }
    }

    /// Writes the text with these changes. Insertions at the same offset keep their order.
    pub fn write(&self, path: &Path, mut splices: Vec<Splice>) -> Result<(), Problem> {
        splices.sort_by_key(|splice| (splice.span.start, splice.span.end));

        let mut text = String::new();
        if self.marked_as.is_some() {
            text.push('\u{feff}');
        }
        let mut copied_up_to = 0;
        for splice in &splices {
            let Some(unchanged) = self.text.get(copied_up_to..splice.span.start) else {
                let message = "two edits change the same text, so it was not saved: undo one";
                return Err(Problem::in_file(path, message));
            };
            text.push_str(unchanged);
            text.push_str(&splice.replacement);
            copied_up_to = splice.span.end;
        }
        text.push_str(&self.text[copied_up_to..]);

        output::update(path, &self.encode(text))
    }

    fn encode(&self, text: String) -> Vec<u8> {
        if self.marked_as == Some(UTF_16LE) {
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if self.marked_as == Some(UTF_16BE) {
            text.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            text.into_bytes()
        }
    }
}
