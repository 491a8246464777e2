//! Decides which change each finding of a history needs, and hands out the changed lines.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

use super::call_ids::{new_call_id, pair_anew};
use super::change::{AppliedChange, LineEditor, RowChange, UNREADABLE_LINE};
use super::compactions::{self, DroppedCompaction, is_compaction_rule};
use super::header;
use super::namespaces::{Declaration, collect_tools, repeated_namespaces};
use super::opening::{Opening, RefusedRow};
use super::ordinals::Numbering;
use super::scope::RepairScope;
use crate::engine::history::item::kind::RowKind;
use crate::engine::history::judge::cause::{Breach, MarkCause};
use crate::engine::history::judge::current_tools::CurrentTools;
use crate::engine::history::judge::marks::{Mark, Marks};
use crate::engine::history::judge::relations::MAX_INLINE_IMAGE_BYTES;
use crate::engine::history::judge::severity::Severity;
use crate::engine::history::read::line::parse_line;
use crate::engine::history::read::log::Log;
use crate::engine::history::read::session::ResumeRefusal;
use crate::engine::history::read::symbol::Symbol;
use crate::engine::history::rebuild::fate::Fate;
use crate::engine::history::rebuild::rebuilt::Rebuilt;
use crate::engine::history::refused::RuleId;

/// One thing that a repair did.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RepairStep {
    /// The kind of the finding that it removes.
    pub kind: &'static str,
    /// The number of the line in the original.
    pub line: Option<usize>,
    /// The ancestor of a fork that the line is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    pub description: String,
    /// Whether it drops content, which only a lossy repair does.
    pub lossy: bool,
    #[serde(skip)]
    pub row: usize,
}

/// Findings of one kind that a repair leaves in, because they need a flag that it was not given.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct LeftIn {
    pub kind: &'static str,
    pub count: usize,
    pub flag: &'static str,
}

/// Reads the JSON of a row's line. A line that is not JSON comes as a string.
pub type ReadLine<'a, E> = &'a dyn Fn(usize) -> Result<Arc<Value>, E>;

pub struct Repair<'a> {
    log: &'a Log,
    /// The changes that are still to be made, by the offset of their line.
    pending: BTreeMap<u64, Vec<PendingChange>>,
    /// A `session_meta` to write before every other line.
    pub opening: Option<Value>,
    /// Whether the copy also holds the lines of a fork's ancestors, which is the only way to repair those.
    pub joins_ancestors: bool,
    /// Whether a line that gets shorter is filled up with spaces, so that the later ones start where they did.
    pub keeps_offsets: bool,
    /// What has been done so far.
    pub changes: Vec<RepairStep>,
    pub left_in: Vec<LeftIn>,
    /// This is `None` if every line keeps its ordinal.
    numbering: Option<Numbering>,
}

struct PendingChange {
    row: usize,
    change: RowChange,
}

impl<'a> Repair<'a> {
    pub(crate) fn plan<E>(
        log: &'a Log,
        rebuilt: &Rebuilt,
        marks: &Marks,
        current: &CurrentTools,
        scope: RepairScope,
        read_line: ReadLine<E>,
    ) -> Result<Self, E> {
        let mut repair = Self {
            log,
            pending: BTreeMap::new(),
            opening: None,
            joins_ancestors: false,
            keeps_offsets: false,
            changes: Vec::new(),
            left_in: Vec::new(),
            numbering: None,
        };
        if scope.lossy
            && let Some(uncompacted) = compactions::drop_unreadable(log, marks, current)
        {
            for DroppedCompaction { row, rule, with_line } in uncompacted.dropped {
                repair.add(row, RowChange::DropCompaction { rule, with_line });
            }
            repair.plan_marks(uncompacted.rebuilt.fates(), &uncompacted.marks, scope, read_line)?;
        } else {
            repair.plan_marks(rebuilt.fates(), marks, scope, read_line)?;
        }

        let mut changes = repair.pending.values().flatten();
        let shifts_ordinals = repair.opening.is_some() || changes.any(|pending| pending.change.shifts_ordinals());
        if log.session.is_paginated && shifts_ordinals {
            let mut numbering = Numbering::default();
            numbering.has_started = repair.opening.is_some();
            repair.numbering = Some(numbering);
        }
        Ok(repair)
    }

    fn plan_marks<E>(
        &mut self,
        fates: &[Fate],
        marks: &Marks,
        scope: RepairScope,
        read_line: ReadLine<E>,
    ) -> Result<(), E> {
        let mut refusals = Vec::new();
        let mut breaches_by_rule = BTreeMap::<RuleId, Vec<Mark>>::new();
        for &mark in &marks.list {
            match mark.cause {
                cause if !scope.covers(cause) => self.leave_in(cause),
                MarkCause::Refusal(refusal) => refusals.push(RefusedRow { row: mark.row(), refusal }),
                MarkCause::Breach(breach) => breaches_by_rule.entry(breach.rule).or_default().push(mark),
                _ => {}
            }
        }
        let moves_outputs = breaches_by_rule.remove(&RuleId::SPLIT_CALL).is_some();

        for &refused in &refusals {
            self.plan_refused_line(refused);
        }
        let mut listed_namespaces = BTreeSet::new();
        let rules: Vec<_> = breaches_by_rule.keys().copied().collect();
        for (rule, breaches) in breaches_by_rule {
            match rule {
                RuleId::EMPTY_CALL_ID => self.plan_call_ids(&breaches),
                RuleId::REPEATED_NAMESPACE => self.plan_namespaces(marks, &rules, read_line)?,
                RuleId::DYNAMIC_NAMESPACE => listed_namespaces = self.plan_dynamic_namespaces(&breaches),
                RuleId::HUGE_IMAGES => self.plan_images(marks),
                _ => {
                    for mark in breaches {
                        self.plan_breach(mark, fates);
                    }
                }
            }
        }
        // An output takes its other changes with it, so those are planned first.
        if moves_outputs {
            self.plan_moves(marks, read_line)?;
        }
        self.plan_opening(&refusals, read_line)?;
        if let Some(opening) = &mut self.opening {
            for name in listed_namespaces {
                header::list_dynamic_tools(opening, self.log.name(name));
            }
        }
        Ok(())
    }

    /// Counts a fault that a wider scope would remove.
    fn leave_in(&mut self, cause: MarkCause) {
        if cause.severity() == Severity::Info {
            return;
        }
        let flags = RepairScope::needed_for(cause).unwrap_or_default().flags();
        let Some(&flag) = flags.first() else {
            return;
        };
        let kind = cause.kind();
        match self.left_in.iter_mut().find(|left| left.kind == kind) {
            Some(left) => left.count += 1,
            None => self.left_in.push(LeftIn { kind, count: 1, flag }),
        }
    }

    fn plan_breach(&mut self, mark: Mark, fates: &[Fate]) {
        let MarkCause::Breach(Breach { rule, subject, .. }) = mark.cause else {
            return;
        };
        let row = mark.row();
        match (rule, subject) {
            (RuleId::MISSING_CALL_ID, _) => self.plan_call_for(row, fates),
            (RuleId::CUSTOM_CALL_NAMESPACE, _) => self.add(row, RowChange::RemoveNamespace),
            (RuleId::MISSING_NAMESPACE, Some(tool)) => self.add(row, RowChange::SetNamespace(tool)),
            (RuleId::REPEATED_ORDINAL, _) => self.add(row, RowChange::Renumber),
            _ if is_compaction_rule(rule) => {}
            _ => self.add(row, RowChange::Mend(rule)),
        }
    }

    /// Whether the copy differs from the original.
    pub fn has_changes(&self) -> bool {
        self.opening.is_some() || !self.pending.is_empty()
    }

    /// A line of the copy with the ordinal that it needs there. Every line has to pass through this, in order.
    pub fn number<'line>(&mut self, line: &'line [u8]) -> Cow<'line, [u8]> {
        match &mut self.numbering {
            Some(numbering) => numbering.number(line),
            None => line.into(),
        }
    }

    /// Where the lines that are still to be changed start, in order.
    pub fn offsets(&self) -> impl Iterator<Item = u64> {
        self.pending.keys().copied()
    }

    /// The lines to write in place of the one at one of [`Self::offsets`], given its text without its line ending.
    ///
    /// Returns `None` if the line is not the one that was judged.
    pub fn rewrite_line(&mut self, offset: u64, text: &str) -> Option<Vec<String>> {
        let pending = self.pending.remove(&offset)?;
        if let Some(numbering) = &mut self.numbering {
            numbering.has_started |= pending.iter().any(|pending| pending.change.shifts_ordinals());
        }
        // A line that only needs another encoding keeps its text, and need not even be JSON.
        let keeps_text = pending.iter().all(|pending| pending.change.keeps_text());
        let line = if keeps_text {
            Value::Null
        } else {
            parse_line(text, self.log.format).ok().flatten()?
        };

        let mut editor = LineEditor::new(self.log, line);
        for PendingChange { row, change } in pending {
            editor.apply(row, change)?;
        }
        for applied in editor.applied.drain(..) {
            self.record(applied);
        }

        if keeps_text {
            return Some(vec![text.to_owned()]);
        }
        let lines = editor.finish()?;
        Some(lines.iter().map(Value::to_string).collect())
    }

    fn add(&mut self, row: usize, change: RowChange) {
        let offset = self.log.records[row].offset;
        self.pending
            .entry(offset)
            .or_default()
            .push(PendingChange { row, change });
    }

    fn record(&mut self, applied: AppliedChange) {
        self.changes.push(RepairStep {
            kind: applied.kind,
            line: self.log.line_of(applied.row),
            file: self.log.ancestor_of(applied.row).map(str::to_owned),
            description: applied.description,
            lossy: applied.is_lossy,
            row: applied.row,
        });
    }

    fn plan_call_ids(&mut self, breaches: &[Mark]) {
        let rows: Vec<_> = breaches.iter().map(|mark| mark.row()).collect();
        for (row, id) in pair_anew(self.log, &rows) {
            self.add(row, RowChange::SetCallId(RuleId::EMPTY_CALL_ID, id));
        }
    }

    /// Pairs an output that has no `call_id` with the search just above it if that has none either, or else with a new call.
    fn plan_call_for(&mut self, output: usize, fates: &[Fate]) {
        let records = &self.log.records;
        let id = new_call_id(self.log, output);
        if records[output].kind == RowKind::SearchOutput
            && let Some(above) = output.checked_sub(1)
            && records[above].kind == RowKind::SearchCall
            && fates[above] == Fate::WithoutId
        {
            self.add(above, RowChange::SetCallId(RuleId::MISSING_CALL_ID, id.clone()));
            self.add(output, RowChange::SetCallId(RuleId::MISSING_CALL_ID, id));
        } else {
            self.add(output, RowChange::AddCall(id));
        }
    }

    /// `rules` are all those that the repair mends.
    fn plan_namespaces<E>(&mut self, marks: &Marks, rules: &[RuleId], read_line: ReadLine<E>) -> Result<(), E> {
        let mut namespaces = repeated_namespaces(marks);
        collect_tools(self.log, &mut namespaces, read_line)?;

        for namespace in namespaces {
            let declare =
                |declaration| RowChange::DeclareNamespace(RuleId::REPEATED_NAMESPACE, namespace.name, declaration);
            // The tools come from the original lines, where their other faults are still in them.
            let mut tools: Vec<_> = namespace.tools.into_values().collect();
            for tool in &mut tools {
                let mut specs = Value::Array(vec![tool.take()]);
                for rule in rules {
                    rule.mend(RowKind::Tools, &mut specs);
                }
                *tool = specs[0].take();
            }
            let merged = Declaration::Merged(tools);
            self.add(namespace.first_row, declare(merged));
            for row in namespace.later_rows {
                self.add(row, declare(Declaration::Removed));
            }
        }
        Ok(())
    }

    /// Returns the namespaces whose tools the header is to list.
    fn plan_dynamic_namespaces(&mut self, breaches: &[Mark]) -> BTreeSet<Symbol> {
        let mut names = BTreeSet::new();
        for mark in breaches {
            if let MarkCause::Breach(Breach { rule, subject: Some(name), .. }) = mark.cause {
                self.add(
                    mark.row(),
                    RowChange::DeclareNamespace(rule, name, Declaration::Removed),
                );
                names.insert(name);
            }
        }
        // If a later line has replaced the header's tools, the model has to search for these again.
        if !self.log.session.has_updated_tools
            && let Some(header) = self.log.own_header()
        {
            for &name in &names {
                self.add(header, RowChange::ListDynamicTools(name));
            }
        }
        names
    }

    fn plan_images(&mut self, marks: &Marks) {
        let total: usize = marks.inline_images.iter().map(|(_, images)| images.bytes).sum();
        let mut excess = total.saturating_sub(MAX_INLINE_IMAGE_BYTES);
        for &(row, images) in &marks.inline_images {
            if excess == 0 {
                break;
            }
            self.add(row, RowChange::DropImages(excess));
            excess = excess.saturating_sub(images.bytes);
        }
    }

    /// Moves each output that a message keeps from its call to just before that message.
    fn plan_moves<E>(&mut self, marks: &Marks, read_line: ReadLine<E>) -> Result<(), E> {
        for split in &marks.split_calls {
            let offset = self.log.records[split.output].offset;
            let mut editor = LineEditor::new(self.log, Arc::unwrap_or_clone(read_line(split.output)?));
            // The line has just been read and found to be the one that was judged, so no change can fail.
            for PendingChange { row, change } in self.pending.remove(&offset).unwrap_or_default() {
                editor.apply(row, change);
            }
            for applied in editor.applied.drain(..) {
                self.record(applied);
            }
            self.add(split.message, RowChange::Receive(editor.finish().unwrap_or_default()));
            self.add(split.output, RowChange::MoveBefore(split.message));
        }
        Ok(())
    }

    fn plan_refused_line(&mut self, RefusedRow { row, refusal }: RefusedRow) {
        match refusal {
            ResumeRefusal::ByteOrderMark | ResumeRefusal::Utf16 | ResumeRefusal::InvalidUtf8 => {
                self.add(row, RowChange::Reencode(refusal));
            }
            ResumeRefusal::IncompleteHeader | ResumeRefusal::UnreadableField(_) | ResumeRefusal::UnknownMode => {
                self.add(row, RowChange::CompleteHeader);
            }
            ResumeRefusal::NoOrdinal => self.add(row, RowChange::AddOrdinal),
            // These need a new first line.
            ResumeRefusal::NoHeader
            | ResumeRefusal::MissingParent
            | ResumeRefusal::ShortParent
            | ResumeRefusal::CompressedParent => {}
        }
    }

    fn plan_opening<E>(&mut self, refusals: &[RefusedRow], read_line: ReadLine<E>) -> Result<(), E> {
        let first_changed_row = self.pending.values().flatten().map(|pending| pending.row).min();
        let Some(opening) = Opening::plan(self.log, refusals, first_changed_row, read_line)? else {
            return Ok(());
        };
        for (row, description) in opening.changes {
            self.record(AppliedChange {
                row,
                kind: UNREADABLE_LINE,
                description,
                is_lossy: false,
            });
        }
        for row in opening.replaced_headers {
            self.add(row, RowChange::DropHeader);
        }
        self.opening = Some(opening.header);
        self.joins_ancestors = opening.joins_ancestors;
        Ok(())
    }
}
