//! A query together with its position in its file.

use std::ops::Range;

use crate::analysis::tune::queries::Query;
use crate::engine::input::Problem;

pub struct QueryRow {
    /// The query, with its tools named as the file names them.
    pub query: Query,
    /// The bytes that it takes in the file's text, with its line ending.
    pub span: Range<usize>,
}

/// The rows of a file. A faulty row is a problem in its place, and hides no other.
pub type Rows = Vec<Result<QueryRow, Problem>>;

/// Turns ascending offsets of a text into line numbers. A line may end in LF, CRLF or CR.
pub struct LineCounter<'a> {
    text: &'a [u8],
    offset: usize,
    line: usize,
}

impl<'a> LineCounter<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text: text.as_bytes(), offset: 0, line: 1 }
    }

    pub fn line_at(&mut self, offset: usize) -> usize {
        for distance in memchr::memchr2_iter(b'\r', b'\n', &self.text[self.offset..offset]) {
            // A CRLF is counted at its LF.
            if !self.text[self.offset + distance..].starts_with(b"\r\n") {
                self.line += 1;
            }
        }
        self.offset = offset;
        self.line
    }
}
