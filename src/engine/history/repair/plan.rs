//! Decides which change each finding of a history needs, and hands out the changed lines.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;

use super::change::{LineEditor, RowChange};
use super::header;
use super::namespaces::{Declaration, RepeatedNamespace, collect_tools};
use crate::engine::history::item::content::remove_field;
use crate::engine::history::item::kind::RowKind;
use crate::engine::history::judge::cause::MarkCause;
use crate::engine::history::judge::marks::Marks;
use crate::engine::history::read::line::parse_line;
use crate::engine::history::read::log::{Log, LogFile};
use crate::engine::history::read::session::ResumeRefusal;
use crate::engine::history::rebuild::fate::Fate;

/// A new `call_id` has this many digits of a digest, which makes it as long as the API's own.
const NEW_CALL_ID_DIGITS: usize = 24;

/// Which faults a repair removes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strictness {
    /// Those that Codex or the Responses API refuses.
    Blocking,
    /// Also those that only strict providers refuse.
    Strict,
}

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
    /// What has been done so far.
    pub changes: Vec<RepairStep>,
}

struct PendingChange {
    row: usize,
    change: RowChange,
}

/// A reason for which Codex refuses the file, and the row that gives it.
#[derive(Clone, Copy)]
struct RefusedRow {
    row: usize,
    refusal: ResumeRefusal,
}

impl<'a> Repair<'a> {
    pub(crate) fn plan<E>(
        log: &'a Log,
        fates: &[Fate],
        marks: &Marks,
        strictness: Strictness,
        read_line: ReadLine<E>,
    ) -> Result<Self, E> {
        let mut repair = Self {
            log,
            pending: BTreeMap::new(),
            opening: None,
            joins_ancestors: false,
            changes: Vec::new(),
        };
        let is_strict = strictness == Strictness::Strict;

        let mut refusals = Vec::new();
        for mark in &marks.list {
            let row = mark.row();
            match mark.cause {
                MarkCause::Refusal(refusal) => refusals.push(RefusedRow { row, refusal }),
                MarkCause::Fault(fault) if fault.blocks() => repair.add(row, RowChange::RepairFaults),
                MarkCause::WithoutCallId if is_strict => repair.plan_call_for(row, fates),
                _ => {}
            }
        }
        if is_strict {
            repair.plan_namespaces(marks, read_line)?;
        }
        for &refused in &refusals {
            repair.plan_refused_line(refused);
        }
        repair.plan_opening(&refusals, read_line)?;
        Ok(repair)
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
        // A line that only needs another encoding keeps its text, and need not even be JSON.
        let keeps_text = pending
            .iter()
            .all(|pending| matches!(pending.change, RowChange::Reencode(_)));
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
            self.record(applied.row, applied.cause, applied.description);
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

    fn record(&mut self, row: usize, cause: MarkCause, description: String) {
        self.changes.push(RepairStep {
            kind: cause.kind(),
            line: self.log.line_of(row),
            file: self.log.ancestor_of(row).map(str::to_owned),
            description,
        });
    }

    /// Pairs an output that has no `call_id` with the search just above it if that has none either, or else with a new call.
    fn plan_call_for(&mut self, output: usize, fates: &[Fate]) {
        let records = &self.log.records;
        let place = format!("{output} {}", records[output].offset);
        let digest = sha1_smol::Sha1::from(place).digest().to_string();
        let id = format!("call_{}", &digest[..NEW_CALL_ID_DIGITS]);

        if records[output].kind == RowKind::SearchOutput
            && let Some(above) = output.checked_sub(1)
            && records[above].kind == RowKind::SearchCall
            && fates[above] == Fate::WithoutId
        {
            self.add(above, RowChange::SetCallId(id.clone()));
            self.add(output, RowChange::SetCallId(id));
        } else {
            self.add(output, RowChange::AddCall(id));
        }
    }

    fn plan_namespaces<E>(&mut self, marks: &Marks, read_line: ReadLine<E>) -> Result<(), E> {
        let mut namespaces = repeated_namespaces(marks);
        collect_tools(self.log, &mut namespaces, read_line)?;

        for namespace in namespaces {
            let merged = Declaration::Merged(namespace.tools.into_values().collect());
            self.add(namespace.first_row, RowChange::DeclareNamespace(namespace.name, merged));
            for row in namespace.later_rows {
                self.add(row, RowChange::DeclareNamespace(namespace.name, Declaration::Removed));
            }
        }
        Ok(())
    }

    fn plan_refused_line(&mut self, RefusedRow { row, refusal }: RefusedRow) {
        match refusal {
            ResumeRefusal::ByteOrderMark | ResumeRefusal::Utf16 | ResumeRefusal::InvalidUtf8 => {
                self.add(row, RowChange::Reencode(refusal));
            }
            ResumeRefusal::IncompleteHeader | ResumeRefusal::UnknownMode => self.add(row, RowChange::CompleteHeader),
            ResumeRefusal::NoOrdinal => self.add(row, RowChange::AddOrdinal),
            // These need a new first line.
            ResumeRefusal::NoHeader
            | ResumeRefusal::MissingParent
            | ResumeRefusal::ShortParent
            | ResumeRefusal::CompressedParent => {}
        }
    }

    /// Makes a new first line if the file lacks its header, or if the copy has to take in the file's ancestors.
    fn plan_opening<E>(&mut self, refusals: &[RefusedRow], read_line: ReadLine<E>) -> Result<(), E> {
        let log = self.log;
        let Some(own_file) = log.files.last() else {
            return Ok(());
        };
        self.joins_ancestors = self.needs_ancestors(own_file, refusals);
        let missing_header = refusals
            .iter()
            .find(|refused| refused.refusal == ResumeRefusal::NoHeader && refused.row >= own_file.first_row);
        if !self.joins_ancestors && missing_header.is_none() {
            return Ok(());
        }

        let own_header = header_row(log, own_file);
        let mut opening = match own_header {
            Some(row) => Arc::unwrap_or_clone(read_line(row)?),
            None => Value::Null,
        };
        if let Some(refused) = missing_header {
            let first_line = read_line(refused.row)?;
            header::rebuild(&mut opening, &first_line, &own_file.name);
            let description = match own_header {
                Some(_) => "moved the `session_meta` to the top",
                None => "put a new `session_meta` at the top",
            };
            self.record(refused.row, MarkCause::Refusal(refused.refusal), description.into());
        }
        header::complete(&mut opening, log);
        if self.joins_ancestors {
            remove_field(&mut opening["payload"], "history_base");
            let row = own_header.unwrap_or(own_file.first_row);
            self.record(
                row,
                MarkCause::Refusal(ResumeRefusal::MissingParent),
                describe_joining(refusals),
            );
        }
        if log.session.is_paginated && !opening["ordinal"].is_u64() {
            opening["ordinal"] = 0.into();
        }
        self.opening = Some(opening);

        // A header that stayed where it is would hide the lines above it.
        let copied_files = if self.joins_ancestors {
            &log.files
        } else {
            std::slice::from_ref(own_file)
        };
        for row in copied_files.iter().filter_map(|file| header_row(log, file)) {
            self.add(row, RowChange::DropHeader);
        }
        Ok(())
    }

    /// Whether something is wrong in an ancestor of the file, or with the link to one.
    fn needs_ancestors(&self, own_file: &LogFile, refusals: &[RefusedRow]) -> bool {
        let is_inherited = |row: usize| row < own_file.first_row;
        let is_broken_link = |refusal| is_lost_parent(refusal) || refusal == ResumeRefusal::CompressedParent;

        refusals
            .iter()
            .any(|refused| is_broken_link(refused.refusal) || is_inherited(refused.row))
            || self.pending.values().flatten().any(|pending| is_inherited(pending.row))
    }
}

/// The namespaces that are marked as repeated, without their tools.
fn repeated_namespaces(marks: &Marks) -> Vec<RepeatedNamespace> {
    let mut by_name = BTreeMap::new();
    for mark in &marks.list {
        let MarkCause::RepeatedNamespace(name) = mark.cause else {
            continue;
        };
        let namespace = by_name.entry(name).or_insert_with(|| RepeatedNamespace {
            name,
            first_row: marks.first_declarations[&name],
            later_rows: Vec::new(),
            tools: IndexMap::new(),
        });
        if mark.row() != namespace.first_row {
            namespace.later_rows.push(mark.row());
        }
    }
    by_name.into_values().collect()
}

/// The row of the first `session_meta` from the start of a file on.
fn header_row(log: &Log, file: &LogFile) -> Option<usize> {
    (file.first_row..log.records.len()).find(|&row| log.records[row].kind == RowKind::Header)
}

fn is_lost_parent(refusal: ResumeRefusal) -> bool {
    matches!(refusal, ResumeRefusal::MissingParent | ResumeRefusal::ShortParent)
}

fn describe_joining(refusals: &[RefusedRow]) -> String {
    let is_incomplete = refusals.iter().any(|refused| is_lost_parent(refused.refusal));
    let joined = if is_incomplete {
        "only what is left of"
    } else {
        "the lines of"
    };
    format!("replaced `history_base` by {joined} the rollouts that this one continues")
}
