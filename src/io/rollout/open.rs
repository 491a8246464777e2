//! Opens a history: finds out its layout, and gets its files ready for reading.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use encoding_rs::UTF_8;

use super::ancestors::with_ancestors;
use super::bytes::Bytes;
use super::files::{FilePart, Files};
use super::layout::{HistoryLayout, NOT_A_HISTORY, read_start};
use super::limits::{self, MAX_BYTES, MAX_DOCUMENT_BYTES};
use super::stream;
use super::trace::{ChosenRequest, choose_request};
use crate::engine::history::read::document;
use crate::engine::history::{History, HistoryFormat, LogBuilder, ResumeRefusal, RowKind, View};
use crate::engine::input::Problem;
use crate::engine::release::Release;
use crate::engine::text::without_comments;

const STDIN: &str = "standard input";

/// A history that is open. A document has been read into `log` already, and a file of lines has not.
pub struct OpenHistory {
    pub files: Files,
    pub log: LogBuilder,
}

/// The content at a path, which may be a FIFO or a device.
pub fn part_at(path: &Path) -> Result<FilePart, Problem> {
    let name = path.display().to_string();
    let file = File::open(path).map_err(|error| Problem::new(&name, error))?;
    if file.metadata().is_ok_and(|metadata| metadata.is_file()) {
        part_of_file(&name, file)
    } else {
        part_of_file(&name, stream::copy_to_file(&name, file)?)
    }
}

/// The content of standard input.
pub fn stdin_part() -> Result<FilePart, Problem> {
    match redirected_file() {
        Some(file) => part_of_file(STDIN, file),
        None => part_of_file(STDIN, stream::copy_to_file(STDIN, io::stdin().lock())?),
    }
}

/// The file behind standard input, if that is a regular file of which nothing has been read yet. It needs no copy.
#[cfg(unix)]
fn redirected_file() -> Option<File> {
    use std::io::Seek;
    use std::os::fd::AsFd;

    let mut file = File::from(io::stdin().as_fd().try_clone_to_owned().ok()?);
    if !file.metadata().ok()?.is_file() || file.stream_position().ok()? > 0 {
        return None;
    }
    Some(file)
}

#[cfg(not(unix))]
fn redirected_file() -> Option<File> {
    None
}

fn part_of_file(name: &str, file: File) -> Result<FilePart, Problem> {
    let bytes = Bytes::of_file(file).map_err(|error| Problem::new(name, error))?;
    Ok(FilePart::new(name.to_owned(), bytes))
}

impl OpenHistory {
    /// `path` is the absolute path of `part`, if it has one.
    pub fn new(mut part: FilePart, path: Option<PathBuf>, release: &'static Release) -> Result<Self, Problem> {
        let start = part.bytes.cursor().and_then(|mut cursor| read_start(&mut cursor));
        let start = start.map_err(|error| part.problem(error))?;

        match HistoryLayout::of(&part.name, &start) {
            None => Err(Problem::new(&part.name, NOT_A_HISTORY)),
            Some(HistoryLayout::Document) => Self::of_document(part, path, release),
            Some(HistoryLayout::Lines(format)) => Self::of_lines(part, path, format, release),
            Some(HistoryLayout::Utf16Lines(format)) => {
                let utf8 = whole_text(&part.bytes).and_then(|text| Bytes::in_memory(text.into()));
                part.bytes = utf8.map_err(|error| part.problem(error))?;
                if format == HistoryFormat::Rollout {
                    part.refusals.push(ResumeRefusal::Utf16);
                }
                Self::of_lines(part, path, format, release)
            }
        }
    }

    fn of_lines(
        part: FilePart,
        path: Option<PathBuf>,
        format: HistoryFormat,
        release: &'static Release,
    ) -> Result<Self, Problem> {
        let length = part.bytes.known_len().map_err(|error| part.problem(error))?;
        if length.is_some_and(|length| length > MAX_BYTES) {
            return Err(part.problem(limits::rollout_too_large()));
        }

        let parts = with_ancestors(part, path.as_deref(), release)?;
        let mut log = LogBuilder::new(release, format);
        log.begin_file(&parts[0].name);
        Ok(Self { files: Files::new(path, parts, None), log })
    }

    fn of_document(mut part: FilePart, path: Option<PathBuf>, release: &'static Release) -> Result<Self, Problem> {
        let original = whole_text(&part.bytes).map_err(|error| part.problem(error))?;
        if let Some(ChosenRequest { text, log }) = choose_request(&part.name, &original, release) {
            part.bytes = Bytes::in_memory(text.clone().into()).map_err(|error| part.problem(error))?;
            let files = Files::new(path, vec![part], Some(text));
            return Ok(Self { files, log });
        }

        let text = without_comments(&original);
        let log = document::read(&part.name, &text, release).map_err(|error| malformed(&part.name, &error))?;
        if has_only_unreadable_rows(&History::so_far(&log)) && !is_shaped_like_history(&text) {
            return Err(Problem::new(&part.name, NOT_A_HISTORY));
        }

        part.bytes = Bytes::in_memory(text.into()).map_err(|error| part.problem(error))?;
        Ok(Self {
            files: Files::new(path, vec![part], Some(original)),
            log,
        })
    }
}

/// All of a file, decoded from UTF-8 or UTF-16.
fn whole_text(bytes: &Bytes) -> io::Result<String> {
    // Counting first keeps a small file that unpacks to a huge one out of memory.
    if bytes.len_up_to(MAX_DOCUMENT_BYTES + 1)? > MAX_DOCUMENT_BYTES {
        return Err(limits::document_too_large());
    }
    let mut content = Vec::new();
    bytes.cursor()?.take(MAX_DOCUMENT_BYTES).read_to_end(&mut content)?;
    let (text, ..) = UTF_8.decode(&content);
    Ok(text.into_owned())
}

fn has_only_unreadable_rows(history: &History) -> bool {
    history.len(View::Written) > 0 && history.rows(View::Written).all(|row| row.kind == RowKind::Unreadable)
}

fn is_shaped_like_history(json: &str) -> bool {
    match serde_json::Deserializer::from_str(json).into_iter().next() {
        Some(Ok(first_value)) => document::is_history(&first_value),
        _ => false,
    }
}

fn malformed(name: &str, error: &serde_json::Error) -> Problem {
    let cause = if error.is_eof() {
        "the JSON is cut short"
    } else {
        "the JSON is malformed here"
    };
    let problem = Problem::new(name, cause).on_line(error.line());
    Problem { column: Some(error.column()), ..problem }
}
