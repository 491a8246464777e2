//! The changes that a user makes to a history in the explorer. They lie on top of the file, and never reach it.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Value;

use super::read::line::ParsedLine;
use super::read::log::Log;
use super::read::log_builder::LogBuilder;
use super::read::record::Position;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Play {
    pub(super) added: Vec<Arc<Value>>,
    removed: BTreeSet<RowId>,
}

/// Names a row in a way that stays right while its file grows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RowId {
    /// A row of the file. If another file takes its place, the offset shows that the row is a different one.
    Written { row: usize, offset: u64 },
    /// The item that has this index among those that were played.
    Played(usize),
}

impl Play {
    /// Adds items after the end of the file, however far that grows.
    pub fn append(&mut self, items: impl IntoIterator<Item = Value>) {
        self.added.extend(items.into_iter().map(Arc::new));
    }

    /// Takes a row out.
    ///
    /// A played row disappears. A row of the file stays in view as removed, and comes back if it is removed again.
    pub fn remove(&mut self, row: RowId) {
        match row {
            RowId::Played(index) => {
                if index < self.added.len() {
                    self.added.remove(index);
                }
            }
            RowId::Written { .. } => {
                let was_removed = self.removed.remove(&row);
                if !was_removed {
                    self.removed.insert(row);
                }
            }
        }
    }

    /// The removed rows that the file still has.
    pub(super) fn removed_rows(&self, written: &Log) -> BTreeSet<usize> {
        let mut rows = BTreeSet::new();
        for &id in &self.removed {
            if let RowId::Written { row, offset } = id
                && row < written.records.len()
                && written.records[row].offset == offset
            {
                rows.insert(row);
            }
        }
        rows
    }

    /// The file's log, with one more row for each added item.
    pub(super) fn append_to(&self, written: &Arc<Log>) -> Arc<Log> {
        if self.added.is_empty() {
            return written.clone();
        }
        let mut builder = LogBuilder::continuing(Log::clone(written));
        for item in &self.added {
            builder.push(Position::PLAYED, ParsedLine::of_item(item, written.release));
        }
        Arc::new(builder.log().clone())
    }
}
