//! Finding what is wrong with a history. A mark is twelve bytes; its words are made only when someone reads them.

use std::collections::{BTreeMap, HashMap, HashSet};

use indexmap::IndexSet;

use super::calls::{self, Unsupported};
use super::current_tools::CurrentTools;
use crate::engine::history::read::chunks::Symbol;
use crate::engine::history::read::fault::ItemFault;
use crate::engine::history::read::kind::RowKind;
use crate::engine::history::read::log::{Log, Note};
use crate::engine::history::read::session::{HistoryFormat, ResumeRefusal};
use crate::engine::history::rebuild::pairing::{CallPairs, Fate};
use crate::engine::history::rebuild::replay::Rebuilt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MarkCause {
    Refusal(ResumeRefusal),
    Skipped,
    /// A second `session_meta` hides what is above it.
    Supersedes,
    Fault(ItemFault),
    Orphan,
    Unanswered,
    /// An earlier call, or an earlier output, has the same id.
    Duplicate,
    WithoutCallId,
    RepeatedNamespace(Symbol),
    /// An index into [`Marks::unsupported`].
    Unsupported(u32),
    CutDiscovery,
    LostTools,
    DefersWithoutSearch,
}

#[derive(Default)]
pub struct Marks {
    /// In the order of the rows.
    pub list: Vec<(u32, MarkCause)>,
    pub unsupported: Vec<Unsupported>,
    /// The tools that each compaction takes away for good, by its row.
    pub lost: BTreeMap<usize, IndexSet<Symbol>>,
    /// The row that first declares each namespace.
    pub declared_at: HashMap<Symbol, usize>,
}

impl Marks {
    pub fn of(log: &Log, outcome: &Rebuilt, today: &CurrentTools) -> Self {
        let mut marks = Self::default();
        marks.mark_notes(log, outcome);
        marks.mark_pairing(log, &outcome.fates);
        marks.mark_discoveries(log, &outcome.fates, today.outputs.tokens());
        marks.mark_lost_tools(log, outcome);
        calls::mark_unsupported(log, &outcome.fates, today.registry.as_ref(), &mut marks);
        marks.list.sort_by_key(|&(row, _)| row);
        // A script's wrong name is found in its text, and again in its error.
        let mut seen = HashSet::new();
        marks.list.retain(|&(row, cause)| match cause {
            MarkCause::Unsupported(index) if marks.unsupported[index as usize].in_script => seen.insert((row, index)),
            _ => true,
        });
        marks
    }

    pub fn add(&mut self, row: usize, cause: MarkCause) {
        self.list.push((row as u32, cause));
    }

    fn mark_notes(&mut self, log: &Log, outcome: &Rebuilt) {
        let fates = &outcome.fates;
        let offers_search = log.all_notes().any(|(_, note)| note == Note::OffersSearch);
        let lacks_search = log.format == HistoryFormat::Request && !log.session.continues && !offers_search;
        let mut repeated = HashSet::new();
        for (row, note) in log
            .all_notes()
            .filter(|&(row, _)| fates[row].is_sent() || is_read(fates[row]))
        {
            match note {
                Note::Refusal(refusal) => self.add(row, MarkCause::Refusal(refusal)),
                Note::Fault(_) if row < outcome.summary_row && !log.release.history.summary_keeps_parts => {}
                Note::Fault(fault) => self.add(row, MarkCause::Fault(fault)),
                Note::Defers if lacks_search => self.add(row, MarkCause::DefersWithoutSearch),
                Note::Namespace(name) if !self.declared_at.contains_key(&name) => {
                    _ = self.declared_at.insert(name, row)
                }
                // Such an item updates the declarations before it, by design.
                Note::Namespace(name)
                    if log.records[row].kind == RowKind::AdditionalTools && self.declared_at[&name] != row => {}
                Note::Namespace(name) if repeated.insert((row, name)) => {
                    self.add(row, MarkCause::RepeatedNamespace(name))
                }
                _ => {}
            }
        }
    }

    fn mark_pairing(&mut self, log: &Log, fates: &[Fate]) {
        let hiding = log
            .files
            .iter()
            .filter(|file| (file.first_row..file.read_from).any(|row| fates[row] == Fate::Superseded));
        hiding.for_each(|file| self.add(file.read_from, MarkCause::Supersedes));
        let mut met = vec![[false; 2]; log.calls.len()];
        for (row, (record, &fate)) in log.records.iter().zip(fates).enumerate() {
            match fate {
                Fate::Orphan => self.add(row, MarkCause::Orphan),
                Fate::Unanswered => self.add(row, MarkCause::Unanswered),
                Fate::WithoutId if record.kind.is_output() => self.add(row, MarkCause::WithoutCallId),
                Fate::Skipped if log.notes_of(row).next().is_none() => self.add(row, MarkCause::Skipped),
                _ => {}
            }
            if let Some(call) = record.call.filter(|_| fate.is_sent())
                && std::mem::replace(&mut met[call.index()][usize::from(record.kind.is_output())], true)
            {
                self.add(row, MarkCause::Duplicate);
            }
        }
    }

    fn mark_discoveries(&mut self, log: &Log, fates: &[Fate], output_tokens: usize) {
        let scripts = log.all_notes().filter(|(_, note)| *note == Note::ReadsAllTools);
        for output in scripts.filter_map(|(script, _)| log.other_half(script)) {
            let is_cut =
                log.records[output].size() > output_tokens || log.notes_of(output).any(|note| note == Note::Cut);
            if is_cut && fates[output] != Fate::Removed {
                self.add(output, MarkCause::CutDiscovery);
            }
        }
    }

    fn mark_lost_tools(&mut self, log: &Log, outcome: &Rebuilt) {
        if log.compactions.len() == 0 {
            return;
        }
        let tools = || log.all_notes().filter_map(|(row, note)| Some((row, note.tool()?)));
        let known: HashSet<_> = tools()
            .filter(|&(row, _)| outcome.fates[row].is_sent())
            .map(|(_, tool)| tool)
            .collect();
        let as_written = CallPairs::new(log.calls.len(), log.records.iter().map(|record| record.link()));
        for (row, tool) in tools().filter(|(row, tool)| outcome.fates[*row] == Fate::Compacted && !known.contains(tool))
        {
            let was_loaded = log.records[row].kind.is_output() && as_written.fate(log.records[row].link()).is_sent();
            if let Some(compaction) = outcome.related(row).filter(|_| was_loaded) {
                self.lost.entry(compaction).or_default().insert(tool);
            }
        }
        self.list
            .extend(self.lost.keys().map(|&row| (row as u32, MarkCause::LostTools)));
    }
}

/// The fates of rows that are no items, and still bear on the request.
fn is_read(fate: Fate) -> bool {
    matches!(fate, Fate::Applied | Fate::Skipped)
}
