//! Reads a history in steps, and follows its file as it grows.

use std::fs::Metadata;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use rayon::prelude::*;

use super::bytes::{Bytes, Cursor};
use super::files::{FilePart, Files};
use super::layout::UTF8_BOM;
use super::limits::{self, MAX_BYTES, MAX_LINES};
use super::loaded::{LoadedHistory, ReadProgress};
use super::open::{self, OpenHistory};
use crate::engine::history::{History, HistoryFormat, LogBuilder, ParsedLine, Position, ResumeRefusal};
use crate::engine::input::Problem;
use crate::engine::release::Release;

/// Lines are parsed in parallel, in batches of at most this many bytes and lines.
const BATCH_BYTES: usize = 1 << 20;
const BATCH_LINES: usize = 4096;
const MIN_LINES_PER_THREAD: usize = 32;
/// A file that is still going after this many bytes or lines is held against the limits before more of it is parsed.
const MEASURE_AFTER_BYTES: u64 = 32 << 20;
const MEASURE_AFTER_LINES: u32 = 100_000;
/// To tell growth from a rewrite, this much is compared at the start and at the end of what has been read.
const SAMPLE_BYTES: u64 = 4096;

pub struct HistoryReader {
    release: &'static Release,
    files: Arc<Files>,
    log: LogBuilder,

    /// The index of the part that is being read.
    part_index: usize,
    /// The position in that part. A document is read at once, and so has none.
    cursor: Option<Cursor>,
    /// The number of the last line that was taken from that part.
    line_number: u32,
    /// Whether that part has been held against the limits.
    is_measured: bool,
    is_at_end: bool,

    /// The last line, while it has no newline and is not whole JSON. It is read again when the file grows.
    unfinished: Option<(Position, ParsedLine)>,
    /// Whether the last line was whole and was taken, although its newline has not been written yet.
    awaits_newline: bool,
    /// The state of the file at the last look. Only a regular file has one, and only such a file is followed.
    stamp: Option<FileStamp>,
    /// The first and last bytes that have been read from the history's own file.
    sample: Vec<u8>,
    /// Readers of the same file for the other ways in which Codex may read it.
    alternatives: Vec<HistoryReader>,
}

impl HistoryReader {
    /// Opens a history. Of a file of lines only the start is read, so this returns at once whatever the size.
    pub fn open(path: &Path, release: &'static Release) -> Result<Self, Problem> {
        let stamp = match path.metadata() {
            Ok(metadata) if metadata.is_file() => Some(FileStamp::of(&metadata)),
            _ => None,
        };
        let part = open::part_at(path)?;
        let absolute_path = std::path::absolute(path).map_err(|error| part.problem(error))?;
        let mut reader = Self::new(part, Some(absolute_path), release)?;
        reader.stamp = stamp;
        Ok(reader)
    }

    /// Opens a history that is in memory. `name` stands for it in messages.
    pub fn from_bytes(name: &str, bytes: Vec<u8>, release: &'static Release) -> Result<Self, Problem> {
        let bytes = Bytes::in_memory(bytes).map_err(|error| Problem::new(name, error))?;
        Self::new(FilePart::new(name.to_owned(), bytes), None, release)
    }

    /// Opens the history on standard input, which may be too large for memory.
    pub fn from_stdin(release: &'static Release) -> Result<Self, Problem> {
        Self::new(open::stdin_part()?, None, release)
    }

    fn new(part: FilePart, path: Option<PathBuf>, release: &'static Release) -> Result<Self, Problem> {
        let OpenHistory { files, log } = OpenHistory::new(part, path, release)?;
        log::info!(
            "opened the history {}, with {} ancestors",
            files.own().name,
            files.parts.len() - 1
        );

        let first_part = &files.parts[0];
        let cursor = match files.document {
            Some(_) => None,
            None => Some(first_part.bytes.cursor().map_err(|error| first_part.problem(error))?),
        };
        Ok(Self {
            release,
            files: files.into(),
            log,
            part_index: 0,
            is_at_end: cursor.is_none(),
            cursor,
            line_number: 0,
            is_measured: false,
            unfinished: None,
            awaits_newline: false,
            stamp: None,
            sample: Vec::new(),
            alternatives: Vec::new(),
        })
    }

    /// Also reads the file as each of these profiles does, so that the history can say which of its answers are unsure.
    pub fn with_alternatives(mut self, variants: &[&'static Release]) -> Result<Self, Problem> {
        // A captured request has been sent already, so no switch bears on it.
        if self.log.format() == HistoryFormat::Request {
            return Ok(self);
        }
        for &variant in variants {
            let own = self.files.own();
            let part = FilePart::new(own.name.clone(), own.bytes.clone());
            let mut reader = Self::new(part, self.files.path.clone(), variant)?;
            reader.stamp = self.stamp;
            self.alternatives.push(reader);
        }
        Ok(self)
    }

    /// Reads some more, and returns the history so far. Call it again while the result has a `progress`, and whenever
    /// the file changes. Then only what was appended is read, unless the file was cut or replaced.
    ///
    /// The first step is short. Each later one is a quarter of all before it, so all results together take linear time.
    pub fn advance(&mut self) -> Result<LoadedHistory, Problem> {
        self.notice_changes()?;
        let step = (self.offset() / 4).max(BATCH_BYTES as u64);
        self.read_until(self.offset() + step)
    }

    /// Reads all that there is.
    pub fn finish(&mut self) -> Result<LoadedHistory, Problem> {
        self.notice_changes()?;
        self.read_until(u64::MAX)
    }

    fn read_until(&mut self, offset: u64) -> Result<LoadedHistory, Problem> {
        while !self.is_at_end && self.offset() < offset {
            if let Err(error) = self.read_batch() {
                return Err(self.part().problem(error).on_line(self.line_number as usize + 1));
            }
            self.check_limits().map_err(|error| self.part().problem(error))?;
        }

        let files = self.files.clone();
        let own = files.own();
        self.sample = self.sample_of(&own.bytes).map_err(|error| own.problem(error))?;
        if self.is_at_end {
            let mut alternatives = Vec::new();
            for reader in &mut self.alternatives {
                alternatives.push(reader.finish()?.history);
            }
            let unfinished = self.unfinished.as_ref().map(|(position, line)| (*position, line));
            return Ok(LoadedHistory {
                history: History::finished(&self.log, unfinished).with_alternatives(alternatives),
                progress: None,
                files,
            });
        }
        let progress = self.progress().map_err(|error| own.problem(error))?;
        Ok(LoadedHistory {
            history: History::so_far(&self.log),
            progress: Some(progress),
            files,
        })
    }

    fn part(&self) -> &FilePart {
        &self.files.parts[self.part_index]
    }

    /// How much of the history has been read.
    fn offset(&self) -> u64 {
        self.part().start + self.cursor.as_ref().map_or(0, Cursor::position)
    }

    fn is_in_own_file(&self) -> bool {
        self.part_index + 1 == self.files.parts.len()
    }

    fn progress(&self) -> io::Result<ReadProgress> {
        let own = self.files.own();
        let read = match &self.cursor {
            Some(cursor) if self.is_in_own_file() => own.start + cursor.stored_position(),
            _ => self.offset(),
        };
        let total = own.start + own.bytes.stored_len()?;
        Ok(ReadProgress { read, total: total.max(read) })
    }

    fn read_batch(&mut self) -> io::Result<()> {
        let part = &self.files.parts[self.part_index];
        let Some(cursor) = &mut self.cursor else {
            return Ok(());
        };
        if let Some((position, _)) = self.unfinished.take() {
            cursor.seek(position.offset - part.start)?;
        }

        let mut batch = Batch::starting_at(part, cursor.position());
        if let Err(error) = batch.fill(cursor, part.length) {
            // The error is reported on the line after the last one that was read.
            self.line_number += batch.lines.len() as u32;
            return Err(error);
        }
        self.take_lines(&batch);

        if !batch.ends_part {
            return Ok(());
        }
        if self.is_in_own_file() {
            self.is_at_end = true;
            return Ok(());
        }
        self.begin_next_part()
    }

    fn take_lines(&mut self, batch: &Batch) {
        let parsed = batch.parse(self.log.format(), self.release);
        let may_grow = self.is_in_own_file();
        for (range, mut line) in batch.lines.iter().zip(parsed) {
            let position = Position {
                offset: batch.offset + range.start as u64,
                line: self.line_number + 1,
            };
            if position.line == 1 {
                self.add_refusals(&mut line, batch);
            }

            let lacks_newline = may_grow && !batch.bytes[..range.end].ends_with(b"\n");
            if lacks_newline && line.is_unfinished() {
                self.unfinished = Some((position, line));
            } else {
                self.log.push(position, line);
                self.line_number = position.line;
                self.awaits_newline = lacks_newline;
            }
        }
    }

    /// Puts the reasons for which Codex refuses a whole file on that file's first line.
    fn add_refusals(&self, first_line: &mut ParsedLine, batch: &Batch) {
        for &refusal in &self.part().refusals {
            first_line.refuse(refusal);
        }
        if batch.has_bom() && self.log.format() == HistoryFormat::Rollout {
            first_line.refuse(ResumeRefusal::ByteOrderMark);
        }
    }

    fn begin_next_part(&mut self) -> io::Result<()> {
        let next = &self.files.parts[self.part_index + 1];
        self.cursor = Some(next.bytes.cursor()?);
        self.log.begin_file(&next.name);
        self.part_index += 1;
        self.line_number = 0;
        self.is_measured = false;
        Ok(())
    }

    /// Fails if the history is past a limit, or is going to be.
    ///
    /// No file states its number of lines, and a compressed one need not state its size. Counting those is far quicker
    /// than parsing, so a long file is counted once, early on.
    fn check_limits(&mut self) -> io::Result<()> {
        if self.offset() > MAX_BYTES || self.line_number > MAX_LINES {
            return Err(limits::rollout_too_large());
        }

        let bytes_read = self.offset() - self.part().start;
        let is_long = bytes_read > MEASURE_AFTER_BYTES || self.line_number > MEASURE_AFTER_LINES;
        if !is_long || self.is_measured || self.is_at_end {
            return Ok(());
        }
        self.is_measured = true;

        let part = self.part();
        let usual_line_bytes = (bytes_read / u64::from(self.line_number.max(1))).max(1);
        let likely_lines = part.bytes.stored_len()? / usual_line_bytes;
        if part.bytes.is_compressed || likely_lines > MAX_LINES.into() {
            limits::check_size(part.bytes.cursor()?.take(part.length))?;
        }
        Ok(())
    }

    /// Gets ready to read what was appended to the file, or starts again if anything else has happened to it.
    fn notice_changes(&mut self) -> Result<(), Problem> {
        let (Some(path), Some(old)) = (self.files.path.clone(), self.stamp) else {
            return Ok(());
        };
        let problem = |error| Problem::in_file(&path, error);
        let new = FileStamp::of(&path.metadata().map_err(problem)?);
        if new == old {
            return Ok(());
        }

        if new.has_grown_from(&old) && self.prepare_to_continue(&path).map_err(problem)? {
            self.stamp = Some(new);
            self.is_at_end = false;
        } else {
            let variants: Vec<_> = self.alternatives.iter().map(|reader| reader.release).collect();
            *self = Self::open(Path::new(&self.files.own().name), self.release)?.with_alternatives(&variants)?;
        }
        Ok(())
    }

    /// Returns whether a file that has grown can be read on from the cursor. It skips a newline that was awaited.
    fn prepare_to_continue(&mut self, path: &Path) -> io::Result<bool> {
        // The first lines decided the format and the ancestors, and they may not have been whole at that time.
        if !self.log.has_items() || self.files.own().bytes.is_compressed {
            return Ok(false);
        }
        if self.sample != self.sample_of(&Bytes::open(path)?)? {
            return Ok(false);
        }
        let Some(cursor) = &mut self.cursor else {
            return Ok(false);
        };
        if !self.awaits_newline {
            return Ok(true);
        }

        let mut rest_of_line = Vec::new();
        cursor.append_line(&mut rest_of_line, u64::MAX)?;
        self.awaits_newline = !rest_of_line.ends_with(b"\n");
        Ok(rest_of_line.iter().all(|byte| b" \t\r\n".contains(byte)))
    }

    /// The bytes of a file at the start and at the end of the range that has been read from the history's own file.
    fn sample_of(&self, file: &Bytes) -> io::Result<Vec<u8>> {
        let read = self.offset().saturating_sub(self.files.own().start);
        let length = read.min(SAMPLE_BYTES);
        let mut sample = file.stored_range(0, length)?;
        sample.extend(file.stored_range(read - length, length)?);
        Ok(sample)
    }
}

/// Consecutive lines of one part.
struct Batch {
    /// The offset of its first byte in the history.
    offset: u64,
    bytes: Vec<u8>,
    /// The range of each line in `bytes`.
    lines: Vec<Range<usize>>,
    starts_part: bool,
    ends_part: bool,
}

impl Batch {
    fn starting_at(part: &FilePart, position: u64) -> Self {
        Self {
            offset: part.start + position,
            bytes: Vec::new(),
            lines: Vec::new(),
            starts_part: position == 0,
            ends_part: false,
        }
    }

    fn fill(&mut self, cursor: &mut Cursor, part_length: u64) -> io::Result<()> {
        while !self.ends_part && self.bytes.len() < BATCH_BYTES && self.lines.len() < BATCH_LINES {
            let start = self.bytes.len();
            if cursor.append_line(&mut self.bytes, part_length)? > 0 {
                self.lines.push(start..self.bytes.len());
            }
            self.ends_part = !self.bytes[start..].ends_with(b"\n");
        }
        Ok(())
    }

    fn has_bom(&self) -> bool {
        self.starts_part && self.bytes.starts_with(UTF8_BOM)
    }

    fn parse(&self, format: HistoryFormat, release: &Release) -> Vec<ParsedLine> {
        let text_start = if self.has_bom() { UTF8_BOM.len() } else { 0 };
        self.lines
            .par_iter()
            .with_min_len(MIN_LINES_PER_THREAD)
            .map(|range| ParsedLine::read(&self.bytes[range.start.max(text_start)..range.end], format, release))
            .collect()
    }
}

/// What the metadata of a file says about its content.
#[derive(Clone, Copy, PartialEq)]
struct FileStamp {
    created: Option<SystemTime>,
    inode: u64,
    modified: Option<SystemTime>,
    length: u64,
}

impl FileStamp {
    fn of(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let inode = std::os::unix::fs::MetadataExt::ino(metadata);
        #[cfg(not(unix))]
        let inode = 0;
        Self {
            created: metadata.created().ok(),
            inode,
            modified: metadata.modified().ok(),
            length: metadata.len(),
        }
    }

    /// Whether this is the same file as `old`, not another at its path, and is longer.
    fn has_grown_from(&self, old: &Self) -> bool {
        self.created == old.created && self.inode == old.inode && self.length > old.length
    }
}
