//! The history that Codex resumes: the fate of every row, and the order of the items that it sends.

use std::collections::BTreeSet;

use super::fate::Fate;
use super::pairing::{CallPairs, PairingKey};
use super::replay::{Summarised, replay};
use super::row_fates::{CompactRow, RowFates};
use crate::engine::history::item::kind::RowKind;
use crate::engine::history::read::log::Log;
use crate::engine::history::read::record::Position;
use crate::engine::history::read::session::HistoryFormat;

pub struct Rebuilt {
    rows: RowFates,
    sent: Vec<SentItem>,
    pub summarised: Summarised,
}

/// An item that Codex sends: that of a row, or the output that it inserts after a row.
///
/// The lowest bit tells the two apart, so that an item takes only four bytes.
#[derive(Clone, Copy)]
pub struct SentItem(u32);

impl SentItem {
    fn written(row: usize) -> Self {
        Self((row as u32) << 1)
    }

    fn inserted_after(row: usize) -> Self {
        Self(((row as u32) << 1) | 1)
    }

    pub fn row(self) -> usize {
        (self.0 >> 1) as usize
    }

    pub fn is_inserted(self) -> bool {
        self.0 & 1 == 1
    }
}

impl Rebuilt {
    /// Rebuilds a log as if it did not have the `removed` rows.
    pub fn of(log: &Log, removed: &BTreeSet<usize>) -> Self {
        let mut rows = RowFates::initial(log, removed);
        let summarised = replay(log, &mut rows);
        pair_rows(log, &mut rows.fates);
        relate_partners(log, &mut rows);
        let sent = list_sent_items(&rows.fates);
        Self { rows, sent, summarised }
    }

    pub fn fates(&self) -> &[Fate] {
        &self.rows.fates
    }

    pub fn fate(&self, row: usize) -> Fate {
        self.rows.fates[row]
    }

    /// The row that a row is paired with, or the compaction or rollback that drops it.
    pub fn related(&self, row: usize) -> Option<usize> {
        self.rows.related(row)
    }

    pub fn sent(&self) -> &[SentItem] {
        &self.sent
    }

    /// How many items are sent before the row.
    pub fn sent_before(&self, row: usize) -> usize {
        self.sent.partition_point(|item| item.row() < row)
    }

    /// Whether a summary has left only the text of this row's message.
    pub fn is_summarised(&self, row: usize) -> bool {
        row < self.summarised.last_row
    }
}

/// Gives each row that the replay has left the fate that pairing has for it.
fn pair_rows(log: &Log, fates: &mut [Fate]) {
    let keys = log.records.iter().zip(&*fates).filter(|(_, fate)| **fate == Fate::Sent);
    let pairs = CallPairs::new(log.calls.len(), keys.map(|(record, _)| PairingKey::of(record)));

    for (record, fate) in log.records.iter().zip(fates) {
        if *fate != Fate::Sent {
            continue;
        }
        // A captured request is past pairing, but what the user plays on top of it is not.
        let is_captured = log.format == HistoryFormat::Request && record.line != Position::PLAYED.line;
        *fate = match pairs.fate(PairingKey::of(record)) {
            Fate::Orphan if log.session.continues => Fate::Continued,
            Fate::Unanswered if is_captured && record.is_run_by_server => Fate::Hosted,
            Fate::Orphan | Fate::Unanswered if is_captured => Fate::Unpaired,
            fate => fate,
        };
    }
}

/// Chooses the one partner with which each paired row is shown, since ids may repeat.
fn relate_partners(log: &Log, rows: &mut RowFates) {
    let downwards = 0..log.records.len();
    let upwards = downwards.clone().rev();

    // An output belongs with the call above it, and a call with the output below it.
    relate_to_last_partner(log, rows, downwards.clone(), RowKind::is_output);
    relate_to_last_partner(log, rows, upwards.clone(), RowKind::is_call);
    // A row that has no partner on that side gets the nearest one on its other side.
    relate_to_last_partner(log, rows, downwards, RowKind::is_call);
    relate_to_last_partner(log, rows, upwards, RowKind::is_output);
}

/// Visits the rows in `order`, and relates each whose kind `needs_partner` to the partner that was visited last.
fn relate_to_last_partner(
    log: &Log,
    rows: &mut RowFates,
    order: impl Iterator<Item = usize>,
    needs_partner: fn(RowKind) -> bool,
) {
    let mut last_partner: Vec<Option<CompactRow>> = vec![None; log.calls.len()];
    for row in order {
        if rows.fates[row] != Fate::Paired {
            continue;
        }
        let record = &log.records[row];
        let Some(call) = record.call else {
            continue;
        };
        if !needs_partner(record.kind) {
            last_partner[call.index()] = Some(CompactRow::new(row));
        } else if let Some(partner) = last_partner[call.index()] {
            rows.relate(row, partner.get());
        }
    }
}

fn list_sent_items(fates: &[Fate]) -> Vec<SentItem> {
    // The list can have millions of items, so it gets exactly the room that it needs.
    let written = fates.iter().filter(|fate| fate.is_sent()).count();
    let inserted = fates.iter().filter(|&&fate| fate == Fate::Unanswered).count();
    let mut sent = Vec::with_capacity(written + inserted);

    for (row, &fate) in fates.iter().enumerate() {
        if fate.is_sent() {
            sent.push(SentItem::written(row));
        }
        if fate == Fate::Unanswered {
            sent.push(SentItem::inserted_after(row));
        }
    }
    sent
}
