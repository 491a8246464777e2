//! The fate of each row, and the other row that explains it.

use std::collections::BTreeSet;
use std::num::NonZeroU32;

use super::fate::Fate;
use crate::engine::history::read::log::Log;

pub struct RowFates {
    pub fates: Vec<Fate>,
    /// The row that each row is paired with or dropped by.
    related: Vec<Option<CompactRow>>,
}

/// A row's number, stored as one more so that an optional row takes only four bytes.
#[derive(Clone, Copy)]
pub struct CompactRow(NonZeroU32);

impl CompactRow {
    pub fn new(row: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(row as u32))
    }

    pub fn get(self) -> usize {
        self.0.get() as usize - 1
    }
}

impl RowFates {
    /// The fates before replaying. A row is sent unless it was removed, or Codex never gets as far as reading it.
    pub fn initial(log: &Log, removed: &BTreeSet<usize>) -> Self {
        let row_count = log.records.len();
        let mut fates = vec![Fate::Sent; row_count];
        for file in &log.files {
            for row in (file.first_row..file.read_from).filter(|&row| log.is_superseded(row)) {
                fates[row] = Fate::Superseded;
            }
        }
        for &row in removed {
            fates[row] = Fate::Removed;
        }
        Self { fates, related: vec![None; row_count] }
    }

    /// Whether a row plays no part in the history at all.
    pub fn is_absent(&self, row: usize) -> bool {
        matches!(self.fates[row], Fate::Removed | Fate::Superseded)
    }

    pub fn related(&self, row: usize) -> Option<usize> {
        self.related[row].map(CompactRow::get)
    }

    /// Relates a row to another, unless it already has a related row.
    pub fn relate(&mut self, row: usize, other: usize) {
        self.related[row].get_or_insert(CompactRow::new(other));
    }

    /// Records that the row `cause` drops a row, unless something else has dropped it before.
    pub fn drop_row(&mut self, row: usize, fate: Fate, cause: usize) {
        if self.fates[row] == Fate::Sent {
            self.fates[row] = fate;
            self.relate(row, cause);
        }
    }
}
