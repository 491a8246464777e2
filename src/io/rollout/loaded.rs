//! A history together with its files, from which any item can be read in full.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::files::{Files, is_same_file};
use crate::engine::history::refused::ReportedError;
use crate::engine::history::{self, History, HistoryFormat, ItemSource, Play, RowKind, View};
use crate::engine::input::{ExtraTool, Problem};
use crate::engine::plan::Plan;
use crate::engine::release::Release;

/// A history as far as it has been read. It never changes, and is cheap to clone.
#[derive(Clone)]
pub struct LoadedHistory {
    /// The rows and findings. It may be replaced by a history that is derived from it, such as one with a play.
    pub history: History,
    /// This is `None` once everything has been read.
    pub progress: Option<ReadProgress>,
    pub(super) files: Arc<Files>,
}

/// How much of a history has been read, in bytes on disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReadProgress {
    pub read: u64,
    pub total: u64,
}

impl LoadedHistory {
    /// A history without a file or any item, on which the user can play.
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

    /// Whether the history was read from `file`, where `-` is standard input.
    pub fn is_of(&self, file: &Path) -> bool {
        match self.path() {
            Some(path) => is_same_file(path, file),
            None => file == "-",
        }
    }

    /// Fails for a file that has no whole line, such as one that Codex has only just created.
    pub fn require_content(&self) -> Result<(), Problem> {
        if self.files.document.is_some() || self.history.len(View::Written) > 0 {
            return Ok(());
        }
        let message = match self.history.unfinished_line() {
            Some(_) => "the history is cut short in its first line",
            None => "the history is empty",
        };
        let name = self.files.parts.last().map_or("no file", |own| &own.name);
        Err(Problem::new(name, message))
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

    pub fn with_error(&self, error: &ReportedError) -> Self {
        Self {
            history: self.history.with_error(error),
            ..self.clone()
        }
    }

    /// Reads the whole item at a place of a view. An unreadable line may come back as a string.
    pub fn item(&self, view: View, place: usize) -> Result<Value, Problem> {
        let row = self.history.row(view, place);
        let line = self.line(row.index)?;
        Ok(match view {
            View::Sent => self.history.sent_item(&row, &line),
            View::Written if row.kind == RowKind::Unreadable => Value::clone(&line),
            View::Written => self.history.written_item(row.index, &line).into_owned(),
        })
    }

    /// Reads what Codex sends on resuming, one item at a time.
    pub fn sent_items(&self) -> impl Iterator<Item = Result<Value, Problem>> {
        (0..self.history.len(View::Sent)).map(|place| self.item(View::Sent, place))
    }

    /// The tools that the history adds to a setup, apart from Codex's own. For a rollout these are its dynamic tools,
    /// and for a request all that it declares or that its searches found.
    pub fn extra_tools(&self) -> Result<Vec<ExtraTool>, Problem> {
        if self.history.format() != HistoryFormat::Request {
            return Ok(self.history.session().dynamic_tools.to_vec());
        }
        let mut items_with_tools = Vec::new();
        for row in self.history.rows(View::Written) {
            if row.kind.declares_tools() {
                items_with_tools.push(self.item(View::Written, row.index)?);
            }
        }
        Ok(history::extra_tools(&items_with_tools))
    }

    /// Reads the JSON of the whole line that a row is on.
    pub(super) fn line(&self, row_index: usize) -> Result<Arc<Value>, Problem> {
        let offset = match self.history.origin(row_index) {
            ItemSource::Played(item) => return Ok(item.clone().into()),
            ItemSource::Offset(offset) => offset,
        };
        let line = self.files.value_at(offset, self.history.format())?;

        let row = self.history.row(View::Written, row_index);
        let has_known_kind = row.kind.is_item() && row.kind != RowKind::Other;
        if has_known_kind && RowKind::of(&self.history.written_item(row.index, &line)) != Some(row.kind) {
            let name = row.file.unwrap_or(&self.files.own().name);
            return Err(Problem::new(name, "the file has been rewritten since it was read").on_line(row.line));
        }
        Ok(line)
    }
}
