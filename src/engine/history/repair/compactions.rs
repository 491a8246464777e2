//! Takes out the compactions that the provider cannot read, so that Codex goes back to the items before them.

use std::collections::BTreeSet;

use crate::engine::history::judge::current_tools::CurrentTools;
use crate::engine::history::judge::marks::Marks;
use crate::engine::history::read::log::Log;
use crate::engine::history::read::note::Note;
use crate::engine::history::rebuild::fate::Fate;
use crate::engine::history::rebuild::rebuilt::Rebuilt;
use crate::engine::history::refused::RuleId;

/// The history without those compactions. The items that come back may have faults too, so it is judged anew.
pub struct Uncompacted {
    pub rebuilt: Rebuilt,
    pub marks: Marks,
    pub dropped: Vec<DroppedCompaction>,
}

pub struct DroppedCompaction {
    /// The row of the encrypted item.
    pub row: usize,
    pub rule: RuleId,
    /// Whether its whole line goes. If the file has nothing to go back to, the rest of the line stays.
    pub with_line: bool,
}

pub fn is_compaction_rule(rule: RuleId) -> bool {
    matches!(rule, RuleId::FOREIGN_COMPACTION | RuleId::OPENAI_COMPACTION)
}

/// Returns `None` if the history sends no such compaction.
pub fn drop_unreadable(log: &Log, marks: &Marks, current: &CurrentTools) -> Option<Uncompacted> {
    let mut rules = marks.list.iter().filter_map(|mark| mark.cause.rule());
    if !rules.any(is_compaction_rule) {
        return None;
    }

    // Dropping only the last one would bring back the one before it, so all of them go at once.
    let first_item = log.records.iter().position(|record| record.kind.is_item())?;
    let mut removed_rows = BTreeSet::new();
    let mut dropped = Vec::new();
    for (row, note) in log.all_notes() {
        let Note::Breaks(rule, _) = note else {
            continue;
        };
        if !is_compaction_rule(rule) || current.destination.severity(log, rule).is_none() {
            continue;
        }
        let first_of_line = row - log.index_in_compaction(row).map_or(0, |index| index + 1);
        let with_line = first_of_line == row || first_item < first_of_line;
        if with_line {
            let is_on_line = |&other: &usize| log.records[other].offset == log.records[row].offset;
            removed_rows.extend((first_of_line..log.records.len()).take_while(is_on_line));
        } else {
            removed_rows.insert(row);
        }
        dropped.push(DroppedCompaction { row, rule, with_line });
    }

    let rebuilt = Rebuilt::of(log, &removed_rows);
    // Those above a sound compaction are not sent anyway, and can stay.
    let compactions = (0..log.compactions.len()).map(|index| log.compactions[index] as usize);
    let start = compactions.rev().find(|&row| rebuilt.fate(row) == Fate::Applied);
    dropped.retain(|compaction| start.is_none_or(|start| compaction.row > start));

    let marks = Marks::of(log, &rebuilt, current);
    Some(Uncompacted { rebuilt, marks, dropped })
}
