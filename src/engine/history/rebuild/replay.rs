//! Replays the rows of a log: an item is appended, and a compaction or a rollback drops some of those before it.
//!
//! The rows above the starting checkpoint are replayed too, so that each dropped row knows what dropped it.
//!
//! A rollback or a compaction never walks again over the rows that an earlier one kept. So the cost stays in proportion
//! to the log, however many of them it has.

use std::collections::{BinaryHeap, VecDeque};

use super::fate::Fate;
use super::row_fates::RowFates;
use super::start::Start;
use crate::engine::history::item::kind::RowKind;
use crate::engine::history::item::speaker::Speaker;
use crate::engine::history::read::log::Log;

/// A compaction that records no items keeps this many tokens of the user's latest messages.
const KEPT_USER_TOKENS: usize = 20_000;

/// What is left to do to the items because of summaries, which are compactions that record no items.
#[derive(Clone, Copy, Default)]
pub struct Summarised {
    /// The row of the last summary, or 0. Above it, Codex sends only the text of user messages.
    pub last_row: usize,
    pub shortened: Option<ShortenedMessage>,
}

/// The oldest message that a summary keeps, if only a part of it fits.
#[derive(Clone, Copy)]
pub struct ShortenedMessage {
    pub row: usize,
    pub max_tokens: usize,
}

/// Gives every row that is not sent its fate. The others keep [`Fate::Sent`].
pub fn replay(log: &Log, rows: &mut RowFates) -> Summarised {
    let start = Start::choose(log, rows);
    let mut replay = Replay {
        log,
        rows,
        start,
        live: VecDeque::new(),
        has_rollbacks: log.records.iter().any(|record| record.kind == RowKind::RolledBack),
        turn_starts: VecDeque::new(),
        by_input_order: BinaryHeap::new(),
        summarised: Summarised::default(),
        summarised_tokens: 0,
    };
    replay.run();
    replay.summarised
}

struct Replay<'a> {
    log: &'a Log,
    rows: &'a mut RowFates,
    start: Option<Start>,
    /// The rows of the history so far, in order. One that is dropped for its input order stays here, with its fate set.
    live: VecDeque<u32>,
    /// Only rollbacks need the next two fields, so they stay empty in a log that has none.
    has_rollbacks: bool,
    /// The live rows that start a turn, in order.
    turn_starts: VecDeque<u32>,
    /// The items that a rollback can drop from above its cut, with the latest input order on top.
    by_input_order: BinaryHeap<OrderedItem>,
    summarised: Summarised,
    /// The tokens of the live rows above the last summary, which are all user messages.
    summarised_tokens: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct OrderedItem {
    input_order: u32,
    row: u32,
}

impl Replay<'_> {
    fn run(&mut self) {
        // Whether Codex takes the items of the compaction that the current row belongs to.
        let mut takes_kept_items = false;

        for (row, record) in self.log.records.iter().enumerate() {
            if !record.is_kept_by_compaction {
                takes_kept_items = false;
            }
            if self.rows.is_absent(row) {
                continue;
            }
            if record.is_kept_by_compaction && !takes_kept_items {
                self.rows.fates[row] = Fate::PassedOver;
                continue;
            }

            match record.kind {
                RowKind::Unreadable => self.rows.fates[row] = Fate::Skipped,
                RowKind::Snapshot | RowKind::Ordinal => self.rows.fates[row] = Fate::Ignored,
                RowKind::Header | RowKind::Tools => self.rows.fates[row] = Fate::Applied,
                RowKind::RolledBack => {
                    self.rows.fates[row] = Fate::Applied;
                    self.roll_back(record.size(), row);
                }
                RowKind::Compacted if self.log.checkpoint(row).is_none() => {
                    self.keep_only_user_messages(row);
                    self.append(row);
                }
                RowKind::Compacted => match self.start {
                    Some(start) if row <= start.row => {
                        self.rows.fates[row] = Fate::Applied;
                        self.drop_from(0, Fate::Compacted, row);
                        takes_kept_items = row < start.row || start.keeps_items;
                    }
                    _ => self.rows.fates[row] = Fate::PassedOver,
                },
                _ => self.append(row),
            }
        }
    }

    fn append(&mut self, row: usize) {
        self.live.push_back(row as u32);
        if !self.has_rollbacks {
            return;
        }
        let record = &self.log.records[row];
        if record.starts_turn() {
            self.turn_starts.push_back(row as u32);
        }
        let is_ordered = record.kind == RowKind::FunctionCall || record.speaker == Some(Speaker::Assistant);
        if is_ordered && let Some(input_order) = self.log.input_order(row) {
            self.by_input_order.push(OrderedItem { input_order, row: row as u32 });
        }
    }

    /// Takes the last live row out of the history, if it is `first_row` or a later one.
    fn pop_from(&mut self, first_row: usize) -> Option<usize> {
        let row = self.live.pop_back_if(|row| *row as usize >= first_row)?;
        self.turn_starts.pop_back_if(|start| *start == row);

        let row = row as usize;
        if row < self.summarised.last_row {
            self.summarised_tokens -= self.log.records[row].size();
        }
        Some(row)
    }

    /// Drops `first_row` and every live row after it.
    fn drop_from(&mut self, first_row: usize, fate: Fate, cause: usize) {
        while let Some(row) = self.pop_from(first_row) {
            self.rows.drop_row(row, fate, cause);
        }
    }

    fn roll_back(&mut self, turns: usize, rollback: usize) {
        let kept_turns = self.turn_starts.len().saturating_sub(turns);
        let Some(&cut) = self.turn_starts.get(kept_turns) else {
            return;
        };
        self.drop_from(cut as usize, Fate::RolledBack, rollback);

        // The context that Codex wrote for a turn goes with it, except for what it wrote before the first turn.
        if kept_turns > 0 {
            self.drop_trailing_context(rollback);
        }
        if let Some(input_order) = self.log.input_order(cut as usize) {
            while let Some(&item) = self.by_input_order.peek()
                && item.input_order >= input_order
            {
                self.by_input_order.pop();
                self.rows.drop_row(item.row as usize, Fate::RolledBack, rollback);
            }
        }
    }

    fn drop_trailing_context(&mut self, rollback: usize) {
        while let Some(&last) = self.live.back() {
            let last = last as usize;
            let is_context = self.log.records[last].speaker == Some(Speaker::Context);
            let is_already_dropped = self.rows.fates[last] != Fate::Sent;
            if !is_context && !is_already_dropped {
                return;
            }
            self.drop_from(last, Fate::RolledBack, rollback);
        }
    }

    /// Does what a summary does: it keeps the user's latest messages, up to [`KEPT_USER_TOKENS`], and nothing else.
    fn keep_only_user_messages(&mut self, summary: usize) {
        // The previous summary has already left only user messages above itself.
        let mut new_messages = Vec::new();
        while let Some(row) = self.pop_from(self.summarised.last_row) {
            if self.log.records[row].speaker == Some(Speaker::User) {
                new_messages.push(row);
            } else {
                self.rows.drop_row(row, Fate::Compacted, summary);
            }
        }

        self.summarised.last_row = summary;
        for row in new_messages.into_iter().rev() {
            self.append(row);
            self.summarised_tokens += self.log.records[row].size();
        }
        self.drop_messages_that_do_not_fit(summary);
    }

    fn drop_messages_that_do_not_fit(&mut self, summary: usize) {
        while let Some(&oldest) = self.live.front() {
            let oldest = oldest as usize;
            let tokens = self.log.records[oldest].size();
            let later_tokens = self.summarised_tokens - tokens;
            let free_tokens = KEPT_USER_TOKENS.saturating_sub(later_tokens);
            if free_tokens > 0 {
                if tokens > free_tokens {
                    self.summarised.shortened = Some(ShortenedMessage { row: oldest, max_tokens: free_tokens });
                }
                return;
            }

            self.live.pop_front();
            self.turn_starts.pop_front_if(|start| *start as usize == oldest);
            self.summarised_tokens = later_tokens;
            self.rows.drop_row(oldest, Fate::Compacted, summary);
        }
    }
}
