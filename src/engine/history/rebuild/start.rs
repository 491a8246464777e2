//! Chooses the checkpoint from which Codex starts. The releases differ in how they treat one that was rolled back.

use std::iter;
use std::ops::Range;

use super::row_fates::RowFates;
use crate::engine::history::item::kind::RowKind;
use crate::engine::history::read::log::Log;

/// The checkpoint that a history starts from.
#[derive(Clone, Copy)]
pub struct Start {
    pub row: usize,
    /// This is false where Codex starts after the checkpoint, and yet does not take its items.
    pub keeps_items: bool,
}

impl Start {
    /// Returns `None` if Codex starts at the first line.
    pub fn choose(log: &Log, rows: &RowFates) -> Option<Self> {
        let all_compactions = log.compactions.iter().map(|&row| row as usize);
        let compactions: Vec<_> = all_compactions.filter(|&row| !rows.is_absent(row)).collect();
        let mut checkpoints = compactions.iter().copied().filter(|&row| log.checkpoint(row).is_some());
        let last = checkpoints.clone().next_back()?;
        let undone = UndoneTurns::find(log, rows);

        if !log.release.history.passes_over_undone_checkpoints {
            // In these releases, rolling back the turn of a session's first compaction loses everything before it.
            let one_undone_turn_has_all = match undone.turn_with(last) {
                Some(turn) => checkpoints.all(|row| turn.contains(&row)),
                None => false,
            };
            return Some(Self { row: last, keeps_items: !one_undone_turn_has_all });
        }

        if compactions.last() == Some(&last) && is_trusted_even_if_undone(log, last) {
            return Some(Self { row: last, keeps_items: true });
        }
        let row = checkpoints.rfind(|&row| undone.turn_with(row).is_none())?;
        Some(Self { row, keeps_items: true })
    }
}

fn is_trusted_even_if_undone(log: &Log, row: usize) -> bool {
    let Some(checkpoint) = log.checkpoint(row) else {
        return false;
    };
    checkpoint.has_window_number && (checkpoint.has_resume_metadata || log.session.is_paginated)
}

/// The rows of each turn that a rollback undoes, last turn first.
struct UndoneTurns(Vec<Range<usize>>);

impl UndoneTurns {
    fn find(log: &Log, rows: &RowFates) -> Self {
        let mut undone = Vec::new();
        let mut turns_to_undo = 0;
        let mut end = log.records.len();

        for turn in iter::once(&log.open_turn).chain(log.finished_turns.iter().rev()) {
            let start = turn.first_row as usize;
            // A turn in which nobody speaks, such as one that only compacts, is undone without being counted.
            let mut is_counted = turn.has_user_event;
            for row in (start..end).filter(|&row| !rows.is_absent(row)) {
                let record = &log.records[row];
                if record.kind == RowKind::RolledBack {
                    turns_to_undo += record.size();
                }
                if record.starts_turn() && record.kind.is_item() && !record.is_kept_by_compaction {
                    is_counted = true;
                }
            }

            if turns_to_undo > 0 {
                undone.push(start..end);
                if is_counted {
                    turns_to_undo -= 1;
                }
            }
            end = start;
        }
        Self(undone)
    }

    /// The undone turn that holds a row, if there is one.
    fn turn_with(&self, row: usize) -> Option<&Range<usize>> {
        let later_turns = self.0.partition_point(|turn| turn.start > row);
        self.0.get(later_turns).filter(|turn| turn.contains(&row))
    }
}
