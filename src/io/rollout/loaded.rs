//! A history together with its files, from which any item can be read again.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use serde::de::IgnoredAny;
use serde_json::{Deserializer, Value};

use super::ancestors::{FilePart, UTF8_BOM};
use super::bytes::Cursor;
use crate::engine::history::{self, History, HistoryFormat, ItemSource, PastSearch, Play, RowKind, View};
use crate::engine::input::{ExtraTool, Problem};
use crate::engine::plan::Plan;
use crate::engine::release::Release;
use crate::engine::text;

/// How much of an unreadable line is shown.
const SHOWN_BYTES: usize = 64 << 10;

/// Never changes, and is cheap to clone. Only the methods that return a `Result` read from disk.
#[derive(Clone)]
pub struct LoadedHistory {
    /// May be replaced by what its own methods derive from it.
    pub history: History,
    /// `None` once everything is read.
    pub progress: Option<Progress>,
    pub(super) files: Arc<Files>,
}

/// In bytes on disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    pub read: u64,
    pub total: u64,
}

impl LoadedHistory {
    /// No file at all, to play on.
    pub fn empty(release: &'static Release) -> Self {
        Self {
            history: History::empty(release),
            progress: None,
            files: Files::new(None, Vec::new(), None).into(),
        }
    }

    pub fn path(&self) -> Option<&Path> {
        self.files.path.as_deref()
    }

    /// Whether it was read from this path, for which `-` is standard input.
    pub fn is_of(&self, file: &Path) -> bool {
        self.path().map_or(file == "-", |path| is_same_file(path, file))
    }

    /// Fails for a file that has no whole line, as one that Codex has only just created.
    pub fn require_content(&self) -> Result<(), Problem> {
        if self.files.document.is_some() || self.history.len(View::Written) > 0 {
            return Ok(());
        }
        let state = if self.history.unfinished_line().is_some() {
            "is cut short in its first line"
        } else {
            "is empty"
        };
        Err(Problem::new(&self.files.last().name, format!("the history {state}")))
    }

    pub fn with_play(&self, play: &Play) -> Self {
        Self {
            history: self.history.with_play(play),
            ..self.clone()
        }
    }

    pub fn with_plan(&self, plan: &Plan) -> Self {
        Self {
            history: self.history.with_plan(plan),
            ..self.clone()
        }
    }

    /// The whole item at a place of a view, as written or as sent. An unreadable line may be only a string.
    pub fn item(&self, view: View, place: usize) -> Result<Value, Problem> {
        let row = self.history.row(view, place);
        let line = self.line(row.index)?;
        Ok(match view {
            View::Sent => self.history.sent_item(&row, &line),
            View::Written if row.kind == RowKind::Unreadable => Value::clone(&line),
            View::Written => self.history.written_item(row.index, &line).into_owned(),
        })
    }

    /// What Codex sends on resuming, one item at a time.
    pub fn sent_items(&self) -> impl Iterator<Item = Result<Value, Problem>> {
        (0..self.history.len(View::Sent)).map(|place| self.item(View::Sent, place))
    }

    /// The search that a row is the call or the output of.
    pub fn search_at(&self, row: usize) -> Result<Option<PastSearch>, Problem> {
        let Some((call, output)) = self.history.search_at(row) else {
            return Ok(None);
        };
        // In the file's order, since going back in a compressed file unpacks it from its start.
        let call = self.item(View::Written, call)?;
        let output = output.map(|output| self.item(View::Written, output)).transpose()?;
        Ok(Some(PastSearch::new(&call, output)))
    }

    /// The tools that the history adds to a setup: a rollout's dynamic tools, or all that a request declares or has
    /// found, apart from Codex's own.
    pub fn extra_tools(&self) -> Result<Vec<ExtraTool>, Problem> {
        if self.history.format() != HistoryFormat::Request {
            return Ok(self.history.session().dynamic_tools.to_vec());
        }
        let rows = self.history.rows(View::Written);
        let holders = rows.filter(|row| {
            matches!(
                row.kind,
                RowKind::Tools | RowKind::AdditionalTools | RowKind::SearchOutput
            )
        });
        let holders = holders
            .map(|row| self.item(View::Written, row.index))
            .collect::<Result<Vec<_>, _>>()?;
        Ok(history::extra_tools(&holders))
    }

    /// The JSON of a row's whole line.
    pub(super) fn line(&self, row: usize) -> Result<Arc<Value>, Problem> {
        let offset = match self.history.origin(row) {
            ItemSource::Played(item) => return Ok(item.clone().into()),
            ItemSource::Offset(offset) => offset,
        };
        let value = self.files.value_at(offset, self.history.format())?;
        let row = self.history.row(View::Written, row);
        if row.kind.is_item()
            && row.kind != RowKind::Other
            && RowKind::of(&self.history.written_item(row.index, &value)) != Some(row.kind)
        {
            let name = row.file.unwrap_or(&self.files.last().name);
            return Err(Problem::new(name, "the file has been rewritten since it was read").on_line(row.line));
        }
        Ok(value)
    }
}

pub(super) fn is_same_file(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

pub(super) struct Files {
    pub path: Option<PathBuf>,
    pub parts: Vec<FilePart>,
    /// The text of a history that is one JSON document. Its one part holds the same, with spaces for comments.
    pub document: Option<String>,
    /// The cursor, its part, and the last value read: rows are mostly read in order, and many may share a line.
    last: Mutex<Last>,
}

#[derive(Default)]
struct Last {
    cursor: Option<(usize, Cursor)>,
    value: Option<(u64, Arc<Value>)>,
}

impl Files {
    pub fn new(path: Option<PathBuf>, parts: Vec<FilePart>, document: Option<String>) -> Self {
        Self { path, parts, document, last: Mutex::default() }
    }

    pub fn last(&self) -> &FilePart {
        self.parts.last().expect("a history that was read has a file")
    }

    fn value_at(&self, offset: u64, format: HistoryFormat) -> Result<Arc<Value>, Problem> {
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, value)) = last.value.as_ref().filter(|(cached, _)| *cached == offset) {
            return Ok(value.clone());
        }
        let index = self.parts.partition_point(|part| part.start <= offset) - 1;
        let part = &self.parts[index];
        let mut read = || {
            let kept = last.cursor.take().filter(|(kept, _)| *kept == index);
            let mut cursor = kept.map_or_else(|| part.bytes.cursor(), |(_, cursor)| Ok(cursor))?;
            cursor.seek(offset - part.start)?;
            let bytes = self.unit(part, &mut cursor)?;
            last.cursor = Some((index, cursor));
            Ok(bytes)
        };
        let bytes = read().map_err(|error| part.problem(error))?;
        let text = String::from_utf8_lossy(bytes.strip_prefix(UTF8_BOM).unwrap_or(&bytes));
        match history::parse_line(&text, format) {
            Ok(Some(value)) => Ok(last.value.insert((offset, value.into())).1.clone()),
            _ => Ok(Arc::new(text::head(text.trim_end(), SHOWN_BYTES).into())),
        }
    }

    /// Reads what a row stands on: a line, or one value of a document.
    pub fn unit(&self, part: &FilePart, cursor: &mut Cursor) -> io::Result<Vec<u8>> {
        let (start, mut bytes) = (cursor.position(), Vec::new());
        if self.document.is_none() {
            cursor.line_into(&mut bytes, part.length)?;
            return Ok(bytes);
        }
        let mut values = Deserializer::from_reader(&mut *cursor).into_iter::<IgnoredAny>();
        values.next();
        let length = values.byte_offset() as u64;
        cursor.seek(start)?;
        cursor.take(length).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}
