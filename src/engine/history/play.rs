//! Changes made to a history in the explorer. They lie on top of the file, and never reach it.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Value;

use super::read::line::ParsedLine;
use super::read::log::{Log, Position};
use super::read::log_builder::LogBuilder;
use super::view::History;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Play {
    pub(super) added: Vec<Arc<Value>>,
    /// Rows of the file, with their offsets: a removal lapses if the file is replaced by another.
    removed: BTreeSet<(usize, u64)>,
}

impl Play {
    pub fn is_empty(&self) -> bool {
        self.added.is_empty() && self.removed.is_empty()
    }

    /// Adds items after the end of the file, however far that grows.
    pub fn append(&mut self, items: impl IntoIterator<Item = Value>) {
        self.added.extend(items.into_iter().map(Arc::new));
    }

    /// Takes a row out. `history` is the one in which this play is shown.
    ///
    /// A played row disappears. A row of the file stays in view as removed, and comes back if it is removed again.
    pub fn remove(&mut self, history: &History, row: usize) {
        match row.checked_sub(history.written.records.len()) {
            Some(played) if played < self.added.len() => drop(self.added.remove(played)),
            Some(_) => {}
            None => {
                let key = (row, history.written.records[row].offset);
                if !self.removed.remove(&key) {
                    self.removed.insert(key);
                }
            }
        }
    }

    pub(super) fn removed_rows(&self, written: &Log) -> BTreeSet<usize> {
        let holds =
            |&&(row, offset): &&(usize, u64)| row < written.records.len() && written.records[row].offset == offset;
        self.removed.iter().filter(holds).map(|&(row, _)| row).collect()
    }

    /// The log with one more row for each added item.
    pub(super) fn extend(&self, written: &Arc<Log>) -> Arc<Log> {
        if self.added.is_empty() {
            return written.clone();
        }
        let mut fold = LogBuilder::resume(Log::clone(written));
        for item in &self.added {
            fold.push(Position::PLAYED, ParsedLine::of_item(item, written.release));
        }
        fold.log.into()
    }
}
