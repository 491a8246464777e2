//! Rebuilding the history that Codex resumes: choosing where it starts, replaying the rest, and pairing.

use std::collections::{BTreeSet, BinaryHeap};

use super::pairing::{CallPairs, Fate};
use crate::engine::history::read::chunks::Symbol;
use crate::engine::history::read::kind::RowKind;
use crate::engine::history::read::log::{Log, Note, Turn};
use crate::engine::history::read::speaker::Speaker;

/// A compaction that records no items keeps this many tokens of the user's latest messages.
const KEPT_USER_TOKENS: usize = 20_000;

/// The fate of a row that plays no part at all.
type Absence<'a> = &'a dyn Fn(usize) -> Option<Fate>;

/// What becomes of each row.
pub struct Rebuilt {
    pub fates: Vec<Fate>,
    /// The row that a row is paired with, or dropped by. A symbol takes half the room of an optional index.
    related: Vec<Option<Symbol>>,
    /// Twice the row of each item sent, plus one if it is the output inserted after that row.
    sent: Vec<u32>,
    /// The row of the last compaction that records no items, or 0. Above it, only user messages are still sent.
    pub summary_row: usize,
    /// The message that a compaction shortens, and the tokens that it may keep.
    pub shortened: Option<(usize, usize)>,
}

impl Rebuilt {
    pub fn of(log: &Log, removed: &BTreeSet<usize>) -> Self {
        let rows = log.records.len();
        let outcome = Self {
            fates: vec![Fate::Sent; rows],
            related: vec![None; rows],
            sent: Vec::new(),
            summary_row: 0,
            shortened: None,
        };
        let has_rollbacks = log.records.iter().any(|record| record.kind == RowKind::RolledBack);
        let mut replay = Replay {
            log,
            outcome,
            live: Vec::new(),
            boundaries: Vec::new(),
            by_order: BinaryHeap::new(),
            has_rollbacks,
        };
        let absence = |row: usize| {
            let is_superseded = log.is_superseded(row).then_some(Fate::Superseded);
            removed.contains(&row).then_some(Fate::Removed).or(is_superseded)
        };
        replay.run(Start::choose(log, &absence), &absence);
        let Replay { mut outcome, live, .. } = replay;
        outcome.pair(log, live);
        outcome
    }

    pub fn related(&self, row: usize) -> Option<usize> {
        self.related[row].map(Symbol::index)
    }

    pub fn sent_count(&self) -> usize {
        self.sent.len()
    }

    /// The row behind an item that is sent, and whether the item is the output inserted after that row.
    pub fn sent(&self, index: usize) -> (usize, bool) {
        (self.sent[index] as usize / 2, self.sent[index] % 2 == 1)
    }

    /// How many items are sent before the row.
    pub fn sent_before(&self, row: usize) -> usize {
        self.sent.partition_point(|&slot| (slot as usize) < 2 * row)
    }

    fn drop_row(&mut self, row: usize, fate: Fate, by: usize) {
        if self.fates[row] == Fate::Sent {
            (self.fates[row], self.related[row]) = (fate, Some(Symbol::at(by)));
        }
    }

    fn pair(&mut self, log: &Log, mut live: Vec<u32>) {
        live.retain(|&row| self.fates[row as usize] == Fate::Sent);
        let rows = || live.iter().map(|&row| row as usize);
        let pairing = CallPairs::new(log.calls.len(), rows().map(|row| log.records[row].link()));
        for row in rows() {
            self.fates[row] = match pairing.fate(log.records[row].link()) {
                Fate::Orphan if log.session.continues => Fate::Continued,
                fate => fate,
            };
        }
        // Ids may repeat, so an output is shown with the call before it, and a call with the output after it.
        // Only one that has no such partner is shown with one on its other side.
        for takes_outputs in [true, false] {
            self.relate(log, rows(), takes_outputs);
            self.relate(log, rows().rev(), !takes_outputs);
        }
        let count = |fate| rows().filter(|&row| self.fates[row] == fate).count();
        self.sent
            .reserve_exact(live.len() + count(Fate::Unanswered) - count(Fate::Orphan));
        for row in live {
            match self.fates[row as usize] {
                Fate::Orphan => {}
                Fate::Unanswered => self.sent.extend([2 * row, 2 * row + 1]),
                _ => self.sent.push(2 * row),
            }
        }
    }

    /// Relates each output, or each call, to the last of its partners that came before it in `rows`.
    fn relate(&mut self, log: &Log, rows: impl Iterator<Item = usize>, takes_outputs: bool) {
        let mut last = vec![None; log.calls.len()];
        for row in rows.filter(|&row| self.fates[row] == Fate::Paired) {
            let record = &log.records[row];
            match record.call.map(|call| &mut last[call.index()]) {
                Some(last) if record.kind.is_output() == takes_outputs => {
                    self.related[row] = self.related[row].or(*last)
                }
                Some(last) => *last = Some(Symbol::at(row)),
                None => {}
            }
        }
    }
}

/// The checkpoint that the history starts from.
#[derive(Clone, Copy)]
struct Start {
    row: usize,
    /// False where Codex starts after the checkpoint and yet does not take its items.
    keeps_items: bool,
}

impl Start {
    fn choose(log: &Log, absence: Absence) -> Option<Self> {
        let compactions = || {
            log.compactions
                .iter()
                .map(|&row| row as usize)
                .filter(|&row| absence(row).is_none())
        };
        let checkpoints = || compactions().filter(|&row| is_checkpoint(log, row));
        let last = checkpoints().next_back()?;
        let undone = undone_turns(log, absence);
        let undone_turn = |row: usize| {
            let next = undone.partition_point(|turn| turn.start > row);
            undone.get(next).filter(|turn| turn.contains(&row))
        };
        if !log.release.history.passes_over_undone_checkpoints {
            let holds_all = undone_turn(last).is_some_and(|turn| checkpoints().all(|row| turn.contains(&row)));
            return Some(Self { row: last, keeps_items: !holds_all });
        }
        let is_trusted = compactions().next_back() == Some(last)
            && log.notes_of(last).any(|note| {
                matches!(note, Note::Checkpoint { records_window: true, has_resume_metadata }
                    if has_resume_metadata || log.session.is_paginated)
            });
        let row = if is_trusted {
            last
        } else {
            checkpoints().rfind(|&row| undone_turn(row).is_none())?
        };
        Some(Self { row, keeps_items: true })
    }
}

fn is_checkpoint(log: &Log, row: usize) -> bool {
    log.notes_of(row).any(|note| matches!(note, Note::Checkpoint { .. }))
}

/// The rows of each turn that a rollback undoes, last turn first.
fn undone_turns(log: &Log, absence: Absence) -> Vec<std::ops::Range<usize>> {
    let (mut undone, mut owed, mut end) = (Vec::new(), 0, log.records.len());
    for &Turn { first_row, has_user_event } in log.turns.iter().chain([&log.turn]).rev() {
        let rows = first_row as usize..end;
        end = rows.start;
        let records = || {
            rows.clone()
                .filter(|&row| absence(row).is_none())
                .map(|row| &log.records[row])
        };
        owed += records()
            .filter(|record| record.kind == RowKind::RolledBack)
            .map(|record| record.size())
            .sum::<usize>();
        if owed > 0 {
            let starts_turn =
                records().any(|record| record.is_boundary() && record.kind.is_item() && !record.is_member);
            owed -= usize::from(has_user_event || starts_turn);
            undone.push(rows);
        }
    }
    undone
}

/// Replays every row, those before the start included, so that each dropped row knows what dropped it.
struct Replay<'a> {
    log: &'a Log,
    outcome: Rebuilt,
    /// The rows of the history so far. One that was dropped by its input order stays, with its fate set.
    live: Vec<u32>,
    has_rollbacks: bool,
    /// The places in `live` where a turn starts.
    boundaries: Vec<u32>,
    /// The input order and row of each item that a rollback can drop from above its cut.
    by_order: BinaryHeap<(u32, u32)>,
}

impl Replay<'_> {
    fn run(&mut self, start: Option<Start>, absence: Absence) {
        let mut keeps_members = false;
        for (row, record) in self.log.records.iter().enumerate() {
            keeps_members &= record.is_member;
            self.outcome.fates[row] = match record.kind {
                _ if let Some(fate) = absence(row) => fate,
                _ if record.is_member && !keeps_members => Fate::PassedOver,
                RowKind::Unreadable => Fate::Skipped,
                RowKind::Header | RowKind::Tools => Fate::Applied,
                RowKind::RolledBack => {
                    self.roll_back(record.size(), row);
                    Fate::Applied
                }
                RowKind::Compacted if !is_checkpoint(self.log, row) => {
                    self.keep_user_messages(row);
                    self.append(row)
                }
                RowKind::Compacted => match start.filter(|start| row <= start.row) {
                    Some(start) => {
                        self.cut(0, Fate::Compacted, row);
                        keeps_members = row < start.row || start.keeps_items;
                        Fate::Applied
                    }
                    None => Fate::PassedOver,
                },
                _ => self.append(row),
            };
        }
    }

    fn append(&mut self, row: usize) -> Fate {
        let record = &self.log.records[row];
        if self.has_rollbacks {
            self.boundaries
                .extend(record.is_boundary().then_some(self.live.len() as u32));
            if record.kind == RowKind::FunctionCall || record.voice == Some(Speaker::Assistant) {
                self.by_order
                    .extend(self.input_order(row).map(|order| (order, row as u32)));
            }
        }
        self.live.push(row as u32);
        Fate::Sent
    }

    fn input_order(&self, row: usize) -> Option<u32> {
        self.log.notes_of(row).find_map(|note| {
            if let Note::InputOrder(order) = note {
                Some(order)
            } else {
                None
            }
        })
    }

    fn cut(&mut self, at: usize, fate: Fate, by: usize) {
        self.live
            .drain(at..)
            .for_each(|row| self.outcome.drop_row(row as usize, fate, by));
        self.boundaries
            .truncate(self.boundaries.partition_point(|&boundary| (boundary as usize) < at));
    }

    fn roll_back(&mut self, turns: usize, by: usize) {
        let turn = self.boundaries.len().saturating_sub(turns);
        let Some(mut at) = self.boundaries.get(turn).map(|&at| at as usize) else {
            return;
        };
        let order = self.input_order(self.live[at] as usize);
        // What Codex said before the first turn stays.
        let goes_too =
            |row: usize| self.log.records[row].voice == Some(Speaker::Context) || self.outcome.fates[row] != Fate::Sent;
        while turn > 0 && goes_too(self.live[at - 1] as usize) {
            at -= 1;
        }
        self.cut(at, Fate::RolledBack, by);
        while let Some(&(_, row)) = self
            .by_order
            .peek()
            .filter(|(later, _)| order.is_some_and(|order| *later >= order))
        {
            self.outcome.drop_row(row as usize, Fate::RolledBack, by);
            self.by_order.pop();
        }
    }

    fn keep_user_messages(&mut self, by: usize) {
        self.outcome.summary_row = by;
        let (mut kept, mut room) = (Vec::new(), KEPT_USER_TOKENS);
        for row in self.live.drain(..).rev().map(|row| row as usize) {
            let record = &self.log.records[row];
            if record.voice != Some(Speaker::User) || room == 0 {
                self.outcome.drop_row(row, Fate::Compacted, by);
                continue;
            }
            if record.size() > room {
                self.outcome.shortened = Some((row, room));
            }
            room = room.saturating_sub(record.size());
            kept.push(row);
        }
        self.boundaries.clear();
        for row in kept.into_iter().rev() {
            self.append(row);
        }
    }
}
