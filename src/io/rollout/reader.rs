//! Reading a history in steps, and following it as it grows.

use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use encoding_rs::UTF_8;
use rayon::prelude::*;

use super::ancestors::{FilePart, UTF8_BOM, with_ancestors};
use super::bytes::{Bytes, Cursor};
use super::loaded::{Files, LoadedHistory, Progress};
use super::{MAX_BYTES, MAX_DOCUMENT_BYTES, MAX_LINES};
use crate::engine::history::read::document;
use crate::engine::history::{self, HistoryFormat, LogBuilder, ParsedLine, Position, ResumeRefusal, View};
use crate::engine::input::Problem;
use crate::engine::release::Release;
use crate::engine::text;

/// Lines are parsed in parallel, in batches of at most this size and number.
const BATCH_BYTES: usize = 1 << 20;
const BATCH_LINES: usize = 4096;
/// A compressed file need not state its size. One that is this long is measured, which is far quicker than reading it.
const MEASURED_AT: u64 = 32 << 20;
/// How much of what was read is compared, at its start and its end, to tell growth from a rewrite.
const SEAL_BYTES: u64 = 4096;

pub struct HistoryReader {
    release: &'static Release,
    /// What the file was like when it was last looked at.
    stamp: Option<Stamp>,
    files: Arc<Files>,
    fold: LogBuilder,
    /// The part that is being read, and the number of its last line. There is no cursor for a document.
    part: usize,
    line: u32,
    cursor: Option<Cursor>,
    /// The last line, while it has no newline and is not whole.
    unfinished: Option<(Position, ParsedLine)>,
    /// The last line was whole without its newline, and was taken.
    awaits_newline: bool,
    is_at_end: bool,
    seal: Vec<u8>,
}

impl HistoryReader {
    /// Reads only the start of a file of lines, so it returns at once whatever the size.
    pub fn open(path: &Path, release: &'static Release) -> Result<Self, Problem> {
        let problem = |error| Problem::in_file(path, error);
        let stamp = path
            .metadata()
            .ok()
            .filter(Metadata::is_file)
            .map(|metadata| Stamp::of(&metadata));
        let part = FilePart::new(path.display().to_string(), Bytes::open(path).map_err(problem)?);
        Ok(Self {
            stamp,
            ..Self::new(part, Some(std::path::absolute(path).map_err(problem)?), release)?
        })
    }

    /// A history that is no file, such as standard input. `name` stands for it in messages.
    pub fn from_bytes(name: &str, bytes: Vec<u8>, release: &'static Release) -> Result<Self, Problem> {
        let bytes = Bytes::in_memory(bytes).map_err(|error| Problem::new(name, error))?;
        Self::new(FilePart::new(name.to_owned(), bytes), None, release)
    }

    /// The same, for one that may be too large for memory.
    pub fn from_stream(name: &str, stream: impl io::Read, release: &'static Release) -> Result<Self, Problem> {
        let bytes = Bytes::of_stream(stream).map_err(|error| Problem::new(name, error))?;
        Self::new(FilePart::new(name.to_owned(), bytes), None, release)
    }

    fn new(mut part: FilePart, path: Option<PathBuf>, release: &'static Release) -> Result<Self, Problem> {
        let name = part.name.clone();
        let problem = |error| Problem::new(&name, error);
        let start = part.bytes.start().map_err(problem)?;
        let (start, encoding, _) = UTF_8.decode(&start);
        let Some(format) = document::format_of_lines(name.as_ref(), &start)
            .or(start.trim().is_empty().then_some(HistoryFormat::Items))
        else {
            let may_be_json = start.trim_start().starts_with(['[', '{', '/']);
            return if may_be_json {
                Self::of_document(part, path, release)
            } else {
                Err(unrelated(&name))
            };
        };
        if encoding != UTF_8 {
            part.bytes = Bytes::in_memory(decoded(&part.bytes).map_err(problem)?.into()).map_err(problem)?;
            part.refusals
                .extend((format == HistoryFormat::Rollout).then_some(ResumeRefusal::Utf16));
        }
        if part
            .bytes
            .known_len()
            .map_err(problem)?
            .is_some_and(|length| length > MAX_BYTES)
        {
            return Err(problem(too_large()));
        }
        let parts = with_ancestors(part, path.as_deref(), release)?;
        let mut fold = LogBuilder::new(release, format);
        fold.begin_file(&parts[0].name);
        let cursor = parts[0].bytes.cursor().map_err(problem)?;
        let files = Files::new(path, parts, None);
        Ok(Self {
            cursor: Some(cursor),
            is_at_end: false,
            ..Self::at_end(files, fold, release)
        })
    }

    fn of_document(mut part: FilePart, path: Option<PathBuf>, release: &'static Release) -> Result<Self, Problem> {
        let original = decoded(&part.bytes).map_err(|error| part.problem(error))?;
        let text = text::without_comments(&original);
        let fold = document::fold(&part.name, &text, release).map_err(|error| {
            let cause = if error.is_eof() {
                "the JSON is cut short"
            } else {
                "the JSON is malformed here"
            };
            Problem {
                column: Some(error.column()),
                ..Problem::new(&part.name, cause).on_line(error.line())
            }
        })?;
        let history = fold.so_far();
        if history.len(View::Written) > 0
            && history
                .rows(View::Written)
                .all(|row| row.kind == history::RowKind::Unreadable)
        {
            let value = serde_json::Deserializer::from_str(&text)
                .into_iter()
                .next()
                .and_then(Result::ok);
            if !value.is_some_and(|value| document::is_history(&value)) {
                return Err(unrelated(&part.name));
            }
        }
        part.bytes = Bytes::in_memory(text.into()).map_err(|error| part.problem(error))?;
        Ok(Self::at_end(
            Files::new(path, vec![part], Some(original)),
            fold,
            release,
        ))
    }

    fn at_end(files: Files, fold: LogBuilder, release: &'static Release) -> Self {
        Self {
            release,
            stamp: None,
            files: files.into(),
            fold,
            part: 0,
            line: 0,
            cursor: None,
            unfinished: None,
            awaits_newline: false,
            is_at_end: true,
            seal: Vec::new(),
        }
    }

    /// Reads some more, and returns the history so far. Call it again while the snapshot has a `progress`, and
    /// whenever the file changes: then only what was appended is read, unless the file was cut or replaced.
    ///
    /// The first step is short. Each is a quarter of all before it, so the snapshots together cost linear time.
    pub fn advance(&mut self) -> Result<LoadedHistory, Problem> {
        self.notice_changes()?;
        self.read_until(self.offset() + (self.offset() / 4).max(BATCH_BYTES as u64))
    }

    /// Reads all that there is.
    pub fn finish(&mut self) -> Result<LoadedHistory, Problem> {
        self.notice_changes()?;
        self.read_until(u64::MAX)
    }

    fn read_until(&mut self, offset: u64) -> Result<LoadedHistory, Problem> {
        while !self.is_at_end && self.offset() < offset {
            self.read_batch().map_err(|error| {
                self.files.parts[self.part]
                    .problem(error)
                    .on_line(self.line as usize + 1)
            })?;
        }
        let problem = |error| self.files.last().problem(error);
        self.seal = self.seal_of(&self.files.last().bytes).map_err(problem)?;
        let files = self.files.clone();
        Ok(if self.is_at_end {
            let history = self.fold.finish(self.unfinished.as_ref().map(|(at, line)| (*at, line)));
            LoadedHistory { history, progress: None, files }
        } else {
            LoadedHistory {
                history: self.fold.so_far(),
                progress: Some(self.progress().map_err(problem)?),
                files,
            }
        })
    }

    fn offset(&self) -> u64 {
        self.files.parts[self.part].start + self.cursor.as_ref().map_or(0, Cursor::position)
    }

    fn is_in_last_part(&self) -> bool {
        self.part + 1 == self.files.parts.len()
    }

    fn progress(&self) -> io::Result<Progress> {
        let last = self.files.last();
        let in_last = self.cursor.as_ref().filter(|_| self.is_in_last_part());
        let read = in_last.map_or(self.offset(), |cursor| last.start + cursor.stored_position());
        Ok(Progress {
            read,
            total: (last.start + last.bytes.stored_len()?).max(read),
        })
    }

    fn read_batch(&mut self) -> io::Result<()> {
        let (format, is_last) = (self.fold.format(), self.is_in_last_part());
        let (part, Some(cursor)) = (&self.files.parts[self.part], &mut self.cursor) else {
            return Ok(());
        };
        if let Some((at, _)) = self.unfinished.take() {
            cursor.seek(at.offset - part.start)?;
        }
        let (first, mut batch, mut ranges) = (part.start + cursor.position(), Vec::new(), Vec::new());
        let mut is_at_end = false;
        while !is_at_end && batch.len() < BATCH_BYTES && ranges.len() < BATCH_LINES {
            let start = batch.len();
            let length = cursor
                .line_into(&mut batch, part.length)
                .inspect_err(|_| self.line += ranges.len() as u32)?;
            ranges.extend((length > 0).then_some(start..batch.len()));
            is_at_end = !batch[start..].ends_with(b"\n");
        }
        let read = first..first + batch.len() as u64;
        let size = if read.contains(&(part.start + MEASURED_AT)) {
            part.bytes.len_up_to(part.length.min(MAX_BYTES + 1))?
        } else {
            0
        };
        if read.end.max(size) > MAX_BYTES || self.line > MAX_LINES {
            return Err(too_large());
        }
        let has_bom = first == part.start && batch.starts_with(UTF8_BOM);
        let read = |range: &std::ops::Range<usize>| {
            let start = if has_bom {
                range.start.max(UTF8_BOM.len())
            } else {
                range.start
            };
            ParsedLine::read(&batch[start..range.end], format, self.release)
        };
        let lines: Vec<_> = ranges.par_iter().with_min_len(32).map(read).collect();
        for (range, mut line) in ranges.into_iter().zip(lines) {
            let at = Position {
                offset: first + range.start as u64,
                line: self.line + 1,
            };
            if at.line == 1 {
                let bom = (has_bom && format == HistoryFormat::Rollout).then_some(ResumeRefusal::ByteOrderMark);
                part.refusals
                    .iter()
                    .copied()
                    .chain(bom)
                    .for_each(|refusal| line.refuse(refusal));
            }
            let is_open = is_last && !batch[range].ends_with(b"\n");
            if is_open && line.is_unfinished() {
                self.unfinished = Some((at, line));
            } else {
                self.fold.push(at, line);
                (self.line, self.awaits_newline) = (at.line, is_open);
            }
        }
        self.is_at_end = is_at_end && is_last;
        if is_at_end && !is_last {
            let next = &self.files.parts[self.part + 1];
            (self.part, self.line, self.cursor) = (self.part + 1, 0, Some(next.bytes.cursor()?));
            self.fold.begin_file(&next.name);
        }
        Ok(())
    }

    /// Gets ready to read what was appended to the file, or starts again if anything else has happened to it.
    fn notice_changes(&mut self) -> Result<(), Problem> {
        let (Some(path), Some(old)) = (self.files.path.clone(), self.stamp) else {
            return Ok(());
        };
        let problem = |error| Problem::in_file(&path, error);
        let new = Stamp::of(&path.metadata().map_err(problem)?);
        if new == old {
            return Ok(());
        }
        if new.identity == old.identity && new.length > old.length && self.resume(&path).map_err(problem)? {
            (self.stamp, self.is_at_end) = (Some(new), false);
        } else {
            *self = Self::open(Path::new(&self.files.last().name), self.release)?;
        }
        Ok(())
    }

    /// Whether a file that has grown can be read on from where the reader stands.
    fn resume(&mut self, path: &Path) -> io::Result<bool> {
        // The format and the ancestors were decided by the first lines, which may not have been whole then.
        let is_settled = self.fold.has_items() && !self.files.last().bytes.is_compressed;
        if !is_settled || self.seal != self.seal_of(&Bytes::open(path)?)? {
            return Ok(false);
        }
        let Some(cursor) = &mut self.cursor else {
            return Ok(false);
        };
        let mut rest = Vec::new();
        if std::mem::take(&mut self.awaits_newline) {
            cursor.line_into(&mut rest, u64::MAX)?;
            self.awaits_newline = !rest.ends_with(b"\n");
        }
        Ok(rest.iter().all(|byte| b" \t\r\n".contains(byte)))
    }

    fn seal_of(&self, bytes: &Bytes) -> io::Result<Vec<u8>> {
        let read = self.offset().saturating_sub(self.files.last().start);
        let length = read.min(SEAL_BYTES);
        Ok([
            bytes.stored_range(0, length)?,
            bytes.stored_range(read - length, length)?,
        ]
        .concat())
    }
}

#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    /// Changes when another file takes the path.
    identity: (Option<SystemTime>, u64),
    modified: Option<SystemTime>,
    length: u64,
}

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let inode = std::os::unix::fs::MetadataExt::ino(metadata);
        #[cfg(not(unix))]
        let inode = 0;
        Self {
            identity: (metadata.created().ok(), inode),
            modified: metadata.modified().ok(),
            length: metadata.len(),
        }
    }
}

/// The whole of a file as text.
fn decoded(bytes: &Bytes) -> io::Result<String> {
    if bytes.len_up_to(MAX_DOCUMENT_BYTES + 1)? > MAX_DOCUMENT_BYTES {
        let limit = MAX_DOCUMENT_BYTES >> 30;
        return Err(io::Error::other(format!(
            "over the limit of {limit} GiB for a file that is not UTF-8 JSON Lines"
        )));
    }
    Ok(UTF_8.decode(&bytes.head(MAX_DOCUMENT_BYTES)?).0.into_owned())
}

fn unrelated(name: &str) -> Problem {
    Problem::new(
        name,
        "this is not a history: expected a rollout, a list of items or the body of a request",
    )
}

fn too_large() -> io::Error {
    let lines = text::grouped(MAX_LINES as usize);
    io::Error::other(format!(
        "over the limit for a rollout, which is {} GiB unpacked and {lines} lines",
        MAX_BYTES >> 30
    ))
}
