//! Marks each row that has something wrong with it.
//!
//! A mark is a finding without its words. It takes twelve bytes, and the words are made only when someone reads them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Range;

use indexmap::IndexSet;

use super::calls::{WrongName, find_wrong_calls};
use super::cause::{Breach, MarkCause};
use super::current_tools::CurrentTools;
use super::destination::Recipient;
use super::relations::{
    MAX_INLINE_IMAGE_BYTES, SplitCall, find_inline_images, find_namespace_misfits, find_split_calls,
};
use crate::engine::history::item::images::InlineImages;
use crate::engine::history::item::kind::RowKind;
use crate::engine::history::read::log::Log;
use crate::engine::history::read::note::Note;
use crate::engine::history::read::session::HistoryFormat;
use crate::engine::history::read::symbol::Symbol;
use crate::engine::history::rebuild::fate::Fate;
use crate::engine::history::rebuild::pairing::{CallPairs, PairingKey};
use crate::engine::history::rebuild::rebuilt::Rebuilt;
use crate::engine::history::refused::RuleId;
use crate::engine::release::Exposure;

#[derive(Clone, Copy)]
pub struct Mark {
    row: u32,
    pub cause: MarkCause,
}

const _: () = assert!(size_of::<Mark>() == 12);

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
    pub split_calls: Vec<SplitCall>,
    /// The rows that send inline images, oldest first.
    pub inline_images: Vec<(usize, InlineImages)>,
    pub destination: Recipient,
}

impl Marks {
    pub fn of(log: &Log, rebuilt: &Rebuilt, current: &CurrentTools) -> Self {
        let fates = rebuilt.fates();
        let mut marks = Self {
            destination: current.destination.clone(),
            ..Self::default()
        };
        marks.mark_other_provider(log);
        marks.mark_notes(log, rebuilt);
        marks.mark_superseding_headers(log, fates);
        marks.mark_fates(log, fates);
        marks.mark_duplicates(log, fates);
        marks.mark_truncated_discoveries(log, fates, current);
        marks.mark_lost_tools(log, rebuilt);
        marks.mark_calls(log, fates, current);
        marks.mark_split_calls(log, rebuilt);
        marks.mark_huge_images(log, rebuilt);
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

    /// Marks a breach, if it is a fault where the history goes.
    fn add_breach(&mut self, log: &Log, row: usize, rule: RuleId, subject: Option<Symbol>) {
        if let Some(severity) = self.destination.severity(log, rule) {
            self.add(row, MarkCause::Breach(Breach { rule, severity, subject }));
        }
    }

    fn mark_other_provider(&mut self, log: &Log) {
        let is_refused = log.release.history.resumes_only_own_provider
            && self.destination.configured.is_some()
            && self.destination.has_changed(log);
        if is_refused && let Some(header) = log.own_header() {
            self.add(header, MarkCause::OtherProvider);
        }
    }

    fn mark_notes(&mut self, log: &Log, rebuilt: &Rebuilt) {
        let offers_search = log.all_notes().any(|(_, note)| note == Note::OffersSearch);
        let is_whole_request = log.format == HistoryFormat::Request && !log.session.continues;
        let dynamic_namespaces = listed_dynamic_namespaces(log);
        let mut marked_repeats = HashSet::new();

        for (row, note) in log.all_notes() {
            if !bears_on_request(rebuilt.fate(row)) {
                continue;
            }
            match note {
                Note::Refusal(refusal) => self.add(row, MarkCause::Refusal(refusal)),
                Note::Breaks(rule, _) if rebuilt.is_summarised(row) && is_dropped_by_summary(log, row, rule) => {}
                Note::Breaks(rule, message) => self.add_breach(log, row, rule, Some(message)),
                Note::BadSearch(fault) => self.add(row, MarkCause::BadSearch(fault)),
                Note::DefersTools if is_whole_request && !offers_search => {
                    self.add_breach(log, row, RuleId::DEFERRED_WITHOUT_SEARCH, None);
                }
                Note::DeclaresNamespace(name) => {
                    // An `additional_tools` item that has the namespace is itself the request's declaration of it.
                    let is_dynamic = log.records[row].kind == RowKind::SearchOutput
                        && dynamic_namespaces.contains(log.name(name))
                        && !self.first_declarations.contains_key(&name);
                    let rule = if is_dynamic {
                        RuleId::DYNAMIC_NAMESPACE
                    } else {
                        RuleId::REPEATED_NAMESPACE
                    };
                    let is_repeat = is_dynamic || self.declare_namespace(log, row, name);
                    if is_repeat && marked_repeats.insert((row, name)) {
                        self.add_breach(log, row, rule, Some(name));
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
            let is_output = log.records[row].kind.is_output();
            match fate {
                Fate::Orphan => self.add(row, MarkCause::Orphan),
                Fate::Unanswered => self.add(row, MarkCause::Unanswered),
                Fate::Unpaired if is_output => self.add_breach(log, row, RuleId::ORPHAN_OUTPUT, None),
                Fate::Unpaired => self.add_breach(log, row, RuleId::MISSING_OUTPUT, None),
                Fate::WithoutId if is_output => self.add_breach(log, row, RuleId::MISSING_CALL_ID, None),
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
                // An empty id is a fault by itself.
                if seen[call.index()] && log.call_id(row) != Some("") {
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

    /// Marks the calls whose name or namespace is wrong. A call gets one mark for that, although it may fit two.
    fn mark_calls(&mut self, log: &Log, fates: &[Fate], current: &CurrentTools) {
        let registry = current.registry.as_ref();
        let mut misfits = find_namespace_misfits(log, fates, registry);
        let is_enforced = self.destination.enforced.contains(&RuleId::MISSING_NAMESPACE);

        let found = find_wrong_calls(log, fates, registry);
        for call in found.calls {
            let row = call.row as usize;
            let has_run = fates[row] == Fate::Paired && !found.refused_rows.contains(&row);
            if (has_run || is_enforced) && misfits.missing.contains_key(&row) {
                continue;
            }
            misfits.missing.remove(&row);
            self.add(row, MarkCause::WrongName(call.name));
        }
        self.wrong_names = found.names;

        for (row, tool) in misfits.missing {
            self.add_breach(log, row, RuleId::MISSING_NAMESPACE, Some(tool));
        }
        for row in misfits.undeclared {
            self.add_breach(log, row, RuleId::CUSTOM_CALL_NAMESPACE, log.records[row].tool());
        }
    }

    fn mark_split_calls(&mut self, log: &Log, rebuilt: &Rebuilt) {
        self.split_calls = find_split_calls(log, rebuilt);
        let messages: BTreeSet<_> = self.split_calls.iter().map(|split| split.message).collect();
        for row in messages {
            self.add_breach(log, row, RuleId::SPLIT_CALL, None);
        }
    }

    fn mark_huge_images(&mut self, log: &Log, rebuilt: &Rebuilt) {
        self.inline_images = find_inline_images(log, rebuilt);
        let total: usize = self.inline_images.iter().map(|(_, images)| images.bytes).sum();
        let largest = self.inline_images.iter().rev().max_by_key(|(_, images)| images.bytes);
        if total > MAX_INLINE_IMAGE_BYTES
            && let Some(&(row, _)) = largest
        {
            self.add_breach(log, row, RuleId::HUGE_IMAGES, None);
        }
    }
}

/// The namespaces that the session's dynamic tools put in every request.
fn listed_dynamic_namespaces(log: &Log) -> HashSet<&str> {
    let mut namespaces = HashSet::new();
    for tool in log.session.dynamic_tools.iter() {
        if tool.exposure != Exposure::Deferred && !tool.name.is_plain() {
            namespaces.insert(&*tool.name.namespace);
        }
    }
    namespaces
}

/// Whether a summary takes a breach away from a message. It keeps only the text, and in some releases the `id`.
fn is_dropped_by_summary(log: &Log, row: usize, rule: RuleId) -> bool {
    let keeps_field = log.release.history.summary_keeps_parts && rule.fields == ["id"];
    log.records[row].kind == RowKind::Message && !keeps_field
}

/// Whether a row with this fate is sent, or is no item and still affects what Codex does.
fn bears_on_request(fate: Fate) -> bool {
    fate.is_sent() || matches!(fate, Fate::Applied | Fate::Skipped | Fate::Ignored)
}
