//! The open files of one history, from which any of its lines can be read again.
//!
//! A fork's history is the start of each of its ancestors, and then the fork's own file. These are its parts. An
//! offset in the history counts through all of them, as if they were one file.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use serde::de::IgnoredAny;
use serde_json::{Deserializer, Value};

use super::bytes::{Bytes, Cursor};
use super::layout::without_bom;
use crate::engine::history::{self, HistoryFormat, ResumeRefusal};
use crate::engine::input::Problem;
use crate::engine::text;

/// How much of an unreadable line is shown.
const SHOWN_BYTES: usize = 64 << 10;

#[derive(Clone)]
pub struct FilePart {
    pub name: String,
    pub bytes: Bytes,
    /// The offset of its first byte in the history.
    pub start: u64,
    /// How much of an ancestor belongs to the history. The last part may still grow, so it has `u64::MAX`.
    pub length: u64,
    /// Reasons for Codex to refuse this file that its first line does not show.
    pub refusals: Vec<ResumeRefusal>,
}

impl FilePart {
    pub fn new(name: String, bytes: Bytes) -> Self {
        Self {
            name,
            bytes,
            start: 0,
            length: u64::MAX,
            refusals: Vec::new(),
        }
    }

    pub fn problem(&self, error: io::Error) -> Problem {
        Problem::new(&self.name, error)
    }
}

pub struct Files {
    /// The absolute path of the last part, if that has one.
    pub path: Option<PathBuf>,
    /// The parts, oldest first.
    pub parts: Vec<FilePart>,
    /// The text of a history that is one JSON document. Its one part holds the same, with spaces for comments.
    pub document: Option<String>,
    last_read: Mutex<LastRead>,
}

/// What the last read left behind. It speeds up the next, since rows are mostly read in order and may share a line.
#[derive(Default)]
struct LastRead {
    /// The index of a part, and a cursor in that part.
    cursor: Option<(usize, Cursor)>,
    /// An offset, and the value there.
    value: Option<(u64, Arc<Value>)>,
}

impl Files {
    pub fn new(path: Option<PathBuf>, parts: Vec<FilePart>, document: Option<String>) -> Self {
        Self { path, parts, document, last_read: Mutex::default() }
    }

    /// The history's own file, as opposed to its ancestors.
    pub fn own(&self) -> &FilePart {
        self.parts.last().expect("a history that was read has a file")
    }

    /// Whether `file` is the history's own file or one of its ancestors.
    pub fn includes(&self, file: &Path) -> bool {
        let is_own = self.path.as_ref().is_some_and(|path| is_same_file(path, file));
        is_own || self.parts.iter().any(|part| is_same_file(part.name.as_ref(), file))
    }

    /// The JSON value at an offset of the history. A line that cannot be parsed comes back as a string.
    pub fn value_at(&self, offset: u64, format: HistoryFormat) -> Result<Arc<Value>, Problem> {
        let mut last_read = self.last_read.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((cached_offset, value)) = &last_read.value
            && *cached_offset == offset
        {
            return Ok(value.clone());
        }

        let index = self.parts.partition_point(|part| part.start <= offset) - 1;
        let bytes = self
            .bytes_at(index, offset, &mut last_read)
            .map_err(|error| self.parts[index].problem(error))?;
        let text = String::from_utf8_lossy(without_bom(&bytes));
        let Ok(Some(value)) = history::parse_line(&text, format) else {
            return Ok(Arc::new(text::head(text.trim_end(), SHOWN_BYTES).into()));
        };

        let value = Arc::new(value);
        last_read.value = Some((offset, value.clone()));
        Ok(value)
    }

    /// Reads the line, or the value of a document, that starts at an offset in the part `index`.
    fn bytes_at(&self, index: usize, offset: u64, last_read: &mut LastRead) -> io::Result<Vec<u8>> {
        let part = &self.parts[index];
        let mut cursor = match last_read.cursor.take() {
            Some((cursor_index, cursor)) if cursor_index == index => cursor,
            _ => part.bytes.cursor()?,
        };
        cursor.seek(offset - part.start)?;

        let mut bytes = Vec::new();
        if self.document.is_some() {
            bytes = read_json_value(&mut cursor)?;
        } else {
            cursor.append_line(&mut bytes, part.length)?;
        }
        last_read.cursor = Some((index, cursor));
        Ok(bytes)
    }
}

/// Reads the text of the JSON value that starts at the cursor.
pub fn read_json_value(cursor: &mut Cursor) -> io::Result<Vec<u8>> {
    let start = cursor.position();
    let mut values = Deserializer::from_reader(&mut *cursor).into_iter::<IgnoredAny>();
    values.next();
    let length = values.byte_offset() as u64;

    cursor.seek(start)?;
    let mut bytes = Vec::new();
    cursor.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn is_same_file(first: &Path, second: &Path) -> bool {
    match (dunce::canonicalize(first), dunce::canonicalize(second)) {
        (Ok(first), Ok(second)) => first == second,
        _ => false,
    }
}
