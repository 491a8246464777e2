//! Marks each row that has something wrong with it.
//!
//! A mark is a finding without its words. It takes twelve bytes, and the words are made only when someone reads them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use indexmap::IndexSet;

use super::calls::{WrongName, find_wrong_calls};
use super::cause::MarkCause;
use super::current_tools::CurrentTools;
use crate::engine::history::item::kind::RowKind;
use crate::engine::history::read::log::Log;
use crate::engine::history::read::note::Note;
use crate::engine::history::read::session::HistoryFormat;
use crate::engine::history::read::symbol::Symbol;
use crate::engine::history::rebuild::fate::Fate;
use crate::engine::history::rebuild::pairing::{CallPairs, PairingKey};
use crate::engine::history::rebuild::rebuilt::Rebuilt;

#[derive(Clone, Copy)]
pub struct Mark {
    row: u32,
    pub cause: MarkCause,
}

impl Mark {
    pub fn row(self) -> usize {
        self.row as usize
    }
}

#[derive(Default)]
pub struct Marks {
    /// The marks are in the order of their rows.
    pub list: Vec<Mark>,
    /// The names to which [`MarkCause::WrongName`] refers.
    pub wrong_names: Vec<WrongName>,
    /// For the row of a compaction, the tools that it drops and that no later search loads again.
    pub lost_tools: BTreeMap<usize, IndexSet<Symbol>>,
    /// For each namespace, the first row that declares it.
    pub first_declarations: HashMap<Symbol, usize>,
}

impl Marks {
    pub fn of(log: &Log, rebuilt: &Rebuilt, current: &CurrentTools) -> Self {
        let fates = rebuilt.fates();
        let mut marks = Self::default();
        marks.mark_notes(log, rebuilt);
        marks.mark_superseding_headers(log, fates);
        marks.mark_fates(log, fates);
        marks.mark_duplicates(log, fates);
        marks.mark_truncated_discoveries(log, fates, current);
        marks.mark_lost_tools(log, rebuilt);
        marks.mark_wrong_calls(log, fates, current);
        marks.list.sort_by_key(|mark| mark.row);
        marks
    }

    /// The indices in [`Self::list`] of a row's marks.
    pub fn indices_at(&self, row: usize) -> Range<usize> {
        let start = self.list.partition_point(|mark| mark.row() < row);
        let end = self.list.partition_point(|mark| mark.row() <= row);
        start..end
    }

    fn add(&mut self, row: usize, cause: MarkCause) {
        self.list.push(Mark { row: row as u32, cause });
    }

    fn mark_notes(&mut self, log: &Log, rebuilt: &Rebuilt) {
        let offers_search = log.all_notes().any(|(_, note)| note == Note::OffersSearch);
        let is_whole_request = log.format == HistoryFormat::Request && !log.session.continues;
        let mut marked_repeats = HashSet::new();

        for (row, note) in log.all_notes() {
            if !bears_on_request(rebuilt.fate(row)) {
                continue;
            }
            match note {
                Note::Refusal(refusal) => self.add(row, MarkCause::Refusal(refusal)),
                // The only faults of a message are in its id, which a summary drops in these releases.
                Note::Fault(_) if rebuilt.is_summarised(row) && !log.release.history.summary_keeps_parts => {}
                Note::Fault(fault) => self.add(row, MarkCause::Fault(fault)),
                Note::DefersTools if is_whole_request && !offers_search => {
                    self.add(row, MarkCause::DefersWithoutSearch);
                }
                Note::DeclaresNamespace(name) => {
                    let is_repeat = self.declare_namespace(log, row, name);
                    if is_repeat && marked_repeats.insert((row, name)) {
                        self.add(row, MarkCause::RepeatedNamespace(name));
                    }
                }
                _ => {}
            }
        }
    }

    /// Records that a row declares a namespace, and returns whether that repeats an earlier declaration.
    fn declare_namespace(&mut self, log: &Log, row: usize, name: Symbol) -> bool {
        let Some(&first_row) = self.first_declarations.get(&name) else {
            self.first_declarations.insert(name, row);
            return false;
        };
        // It is the purpose of an `additional_tools` item to update the declarations above it.
        let is_update = log.records[row].kind == RowKind::AdditionalTools && first_row != row;
        !is_update
    }

    fn mark_superseding_headers(&mut self, log: &Log, fates: &[Fate]) {
        for file in &log.files {
            if (file.first_row..file.read_from).any(|row| fates[row] == Fate::Superseded) {
                self.add(file.read_from, MarkCause::Supersedes);
            }
        }
    }

    fn mark_fates(&mut self, log: &Log, fates: &[Fate]) {
        for (row, fate) in fates.iter().enumerate() {
            match fate {
                Fate::Orphan => self.add(row, MarkCause::Orphan),
                Fate::Unanswered => self.add(row, MarkCause::Unanswered),
                Fate::WithoutId if log.records[row].kind.is_output() => self.add(row, MarkCause::WithoutCallId),
                // An unreadable row that has a note is a refusal, which is marked already.
                Fate::Skipped if log.notes_of(row).next().is_none() => self.add(row, MarkCause::Skipped),
                _ => {}
            }
        }
    }

    fn mark_duplicates(&mut self, log: &Log, fates: &[Fate]) {
        let mut seen_on_call = vec![false; log.calls.len()];
        let mut seen_on_output = vec![false; log.calls.len()];
        for (row, record) in log.records.iter().enumerate() {
            if let Some(call) = record.call
                && fates[row].is_sent()
            {
                let seen = if record.kind.is_output() {
                    &mut seen_on_output
                } else {
                    &mut seen_on_call
                };
                if seen[call.index()] {
                    self.add(row, MarkCause::Duplicate);
                }
                seen[call.index()] = true;
            }
        }
    }

    fn mark_truncated_discoveries(&mut self, log: &Log, fates: &[Fate], current: &CurrentTools) {
        for (script, note) in log.all_notes() {
            if note == Note::ReadsAllTools
                && let Some(output) = log.nearby_partner(script)
            {
                let was_cut_when_run = log.notes_of(output).any(|note| note == Note::Truncated);
                let is_cut_when_sent = log.records[output].size() > current.output_limits.tokens();
                if (was_cut_when_run || is_cut_when_sent) && fates[output] != Fate::Removed {
                    self.add(output, MarkCause::TruncatedDiscovery);
                }
            }
        }
    }

    fn mark_lost_tools(&mut self, log: &Log, rebuilt: &Rebuilt) {
        if log.compactions.is_empty() {
            return;
        }
        let mut still_known = HashSet::new();
        for (row, tool) in log.declared_tools() {
            if rebuilt.fate(row).is_sent() {
                still_known.insert(tool);
            }
        }

        // An orphan never loaded its tools, so each output is judged as it was before anything was dropped.
        let pairs_as_written = CallPairs::new(log.calls.len(), log.records.iter().map(PairingKey::of));
        for (row, tool) in log.declared_tools() {
            if rebuilt.fate(row) != Fate::Compacted || still_known.contains(&tool) {
                continue;
            }
            let record = &log.records[row];
            let was_loaded = record.kind.is_output() && pairs_as_written.fate(PairingKey::of(record)).is_sent();
            if was_loaded && let Some(compaction) = rebuilt.related(row) {
                if !self.lost_tools.contains_key(&compaction) {
                    self.add(compaction, MarkCause::LostTools);
                }
                self.lost_tools.entry(compaction).or_default().insert(tool);
            }
        }
    }

    fn mark_wrong_calls(&mut self, log: &Log, fates: &[Fate], current: &CurrentTools) {
        let found = find_wrong_calls(log, fates, current.registry.as_ref());
        for call in found.calls {
            self.add(call.row as usize, MarkCause::WrongName(call.name));
        }
        self.wrong_names = found.names;
    }
}

/// Whether a row with this fate is sent, or is no item and still affects what Codex does.
fn bears_on_request(fate: Fate) -> bool {
    fate.is_sent() || matches!(fate, Fate::Applied | Fate::Skipped)
}
