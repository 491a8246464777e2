//! The smallest change to a history that removes each fault which blocks a request.
//!
//! A [`Repair`] knows which lines to change, and changes each as its writer comes to it.

mod edit;
mod header;

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;

use self::edit::Edit;
use super::judge::marks::MarkCause;
use super::read::chunks::Symbol;
use super::read::declared;
use super::read::kind::RowKind;
use super::read::line::parse_line;
use super::read::session::ResumeRefusal;
use super::rebuild::pairing::Fate;
use super::view::History;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strictness {
    /// What Codex or the Responses API refuses.
    Blocking,
    /// Also what only strict providers refuse.
    Strict,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RepairStep {
    /// That of the finding which it removes.
    pub kind: &'static str,
    /// In the original.
    pub line: Option<usize>,
    /// The ancestor of a fork that the line is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    pub description: String,
}

pub struct Repair<'a> {
    history: &'a History,
    /// By the offset of their line, each with its row.
    edits: BTreeMap<u64, Vec<(usize, Edit)>>,
    /// A `session_meta` to write before every other line.
    pub opening: Option<Value>,
    /// Whether the copy holds the lines of a fork's ancestors too, because only so can those be mended.
    pub joins_ancestors: bool,
    pub changes: Vec<RepairStep>,
}

/// Gives the JSON of a row's line, or its text if it is no JSON.
type Read<'r, E> = &'r dyn Fn(usize) -> Result<Arc<Value>, E>;

impl<'a> Repair<'a> {
    /// `history` has no play on it.
    pub fn new<E>(history: &'a History, strictness: Strictness, read: Read<E>) -> Result<Self, E> {
        let mut repair = Self {
            history,
            edits: BTreeMap::new(),
            opening: None,
            joins_ancestors: false,
            changes: Vec::new(),
        };
        let mut repeats = BTreeMap::<Symbol, Vec<usize>>::new();
        let mut refusals = Vec::new();
        for &(row, cause) in &history.marks.list {
            let row = row as usize;
            match cause {
                MarkCause::Refusal(refusal) => refusals.push((row, refusal)),
                MarkCause::Fault(fault) if fault.blocks() => repair.add(row, Edit::Faults),
                _ if strictness == Strictness::Blocking => {}
                MarkCause::WithoutCallId => repair.give_call(row),
                MarkCause::RepeatedNamespace(name) => repeats.entry(name).or_default().push(row),
                _ => {}
            }
        }
        for (name, rows) in repeats {
            repair.merge_namespace(name, &rows, read)?;
        }
        for &(row, refusal) in &refusals {
            match refusal {
                ResumeRefusal::ByteOrderMark | ResumeRefusal::Utf16 | ResumeRefusal::InvalidUtf8 => {
                    repair.add(row, Edit::Encoding(refusal))
                }
                ResumeRefusal::IncompleteHeader | ResumeRefusal::UnknownMode => repair.add(row, Edit::Header),
                ResumeRefusal::NoOrdinal => repair.add(row, Edit::Ordinal),
                ResumeRefusal::NoHeader
                | ResumeRefusal::MissingParent
                | ResumeRefusal::ShortParent
                | ResumeRefusal::CompressedParent => {}
            }
        }
        repair.open(&refusals, read)?;
        Ok(repair)
    }

    /// Where the lines that change start, in order.
    pub fn offsets(&self) -> impl Iterator<Item = u64> {
        self.edits.keys().copied()
    }

    /// What to write for the line at one of [`Self::offsets`], given its text without its ending: the line, after any
    /// that go before it, or nothing for a header that has moved. `None` if the line is not the one that was judged.
    pub fn mend(&mut self, offset: u64, text: &str) -> Option<Vec<String>> {
        let edits = self.edits.remove(&offset)?;
        let changes_json = edits.iter().any(|(_, edit)| !matches!(edit, Edit::Encoding(_)));
        let mut line = if changes_json {
            parse_line(text, self.history.format()).ok()??
        } else {
            Value::Null
        };
        let mut calls = Vec::new();
        for (row, edit) in &edits {
            for (cause, description) in edit.apply(&self.history.log, *row, &mut line, &mut calls)? {
                self.note(*row, cause, description);
            }
        }
        if !changes_json {
            return Some(vec![text.to_owned()]);
        }
        if edits.iter().any(|(_, edit)| matches!(edit, Edit::Drop)) {
            return Some(Vec::new());
        }
        let before = edit::insert_calls(&mut line, calls)?;
        Some(before.iter().chain([&line]).map(Value::to_string).collect())
    }

    fn add(&mut self, row: usize, edit: Edit) {
        self.edits
            .entry(self.history.log.records[row].offset)
            .or_default()
            .push((row, edit));
    }

    fn note(&mut self, row: usize, cause: MarkCause, description: String) {
        let log = &self.history.log;
        let file = log.ancestor_of(row).map(str::to_owned);
        self.changes.push(RepairStep {
            kind: cause.kind(),
            line: log.line_of(row),
            file,
            description,
        });
    }

    /// Pairs an output that has no `call_id`: with the search just before it if that has none either, else with a new call.
    fn give_call(&mut self, row: usize) {
        let (records, fates) = (&self.history.log.records, &self.history.outcome.fates);
        let digest = sha1_smol::Sha1::from(format!("{row} {}", records[row].offset))
            .digest()
            .to_string();
        let id = format!("call_{}", &digest[..24]);
        let is_its_call =
            |&before: &usize| records[before].kind == RowKind::SearchCall && fates[before] == Fate::WithoutId;
        match row
            .checked_sub(1)
            .filter(is_its_call)
            .filter(|_| records[row].kind == RowKind::SearchOutput)
        {
            Some(call) => {
                self.add(call, Edit::CallId(id.clone()));
                self.add(row, Edit::CallId(id));
            }
            None => self.add(row, Edit::NewCall(id)),
        }
    }

    /// Moves the tools of each later declaration of a namespace into the first, so that the model still knows them all.
    fn merge_namespace<E>(&mut self, symbol: Symbol, repeats: &[usize], read: Read<E>) -> Result<(), E> {
        let (name, first) = (self.history.log.name(symbol), self.history.marks.declared_at[&symbol]);
        let later = || repeats.iter().copied().filter(|&row| row != first);
        let mut tools = IndexMap::new();
        for row in [first].into_iter().chain(later()) {
            let line = read(row)?;
            let holder = self.history.written_item(row, &line);
            let specs = declared::list(holder.get("tools").unwrap_or(&holder)).iter();
            let members = specs
                .filter(|spec| declared::namespace_of(spec) == Some(name))
                .flat_map(|spec| declared::list(&spec["tools"]));
            for mut tool in members.cloned() {
                // Outside a search's output, a deferred tool would count as not yet loaded.
                if row != first && self.history.log.records[first].kind != RowKind::SearchOutput {
                    tool.as_object_mut().map(|fields| fields.shift_remove("defer_loading"));
                }
                tools.insert(tool["name"].to_string(), tool);
            }
        }
        self.add(first, Edit::Namespace(symbol, Some(tools.into_values().collect())));
        later().for_each(|row| self.add(row, Edit::Namespace(symbol, None)));
        Ok(())
    }

    /// Decides whether the copy needs another first line, and makes that.
    fn open<E>(&mut self, refusals: &[(usize, ResumeRefusal)], read: Read<E>) -> Result<(), E> {
        let log = &self.history.log;
        let Some(file) = log.files.last() else { return Ok(()) };
        let is_own = |row: usize| row >= file.first_row;
        let header_from =
            |first: usize| (first..log.records.len()).find(|&row| log.records[row].kind == RowKind::Header);
        let own_header = header_from(file.first_row);
        let is_lineage = |refusal| {
            matches!(
                refusal,
                ResumeRefusal::MissingParent | ResumeRefusal::ShortParent | ResumeRefusal::CompressedParent
            )
        };
        let lineage = refusals
            .iter()
            .find(|&&(row, refusal)| is_lineage(refusal) || !is_own(row));
        let inherited = self.edits.values().flatten().find(|(row, _)| !is_own(*row));
        let headless = refusals
            .iter()
            .find(|&&(row, refusal)| refusal == ResumeRefusal::NoHeader && is_own(row));
        self.joins_ancestors = lineage.is_some() || inherited.is_some();
        if !self.joins_ancestors && headless.is_none() {
            return Ok(());
        }

        let mut line = own_header
            .map(read)
            .transpose()?
            .map_or(Value::Null, Arc::unwrap_or_clone);
        if let Some(&(row, refusal)) = headless {
            header::rebuild(&mut line, &*read(row)?, &file.name);
            let done = if own_header.is_some() {
                "moved the `session_meta` to"
            } else {
                "put a new `session_meta` at"
            };
            self.note(row, MarkCause::Refusal(refusal), format!("{done} the top"));
        }
        header::complete(&mut line, log);
        if self.joins_ancestors {
            line["payload"]
                .as_object_mut()
                .map(|meta| meta.shift_remove("history_base"));
            let is_lost = refusals
                .iter()
                .any(|(_, refusal)| matches!(refusal, ResumeRefusal::MissingParent | ResumeRefusal::ShortParent));
            let what = if is_lost {
                "only what is left of the rollouts"
            } else {
                "the lines of the rollouts"
            };
            let description = format!("replaced `history_base` by {what} that this one continues");
            self.note(
                own_header.unwrap_or(file.first_row),
                MarkCause::Refusal(ResumeRefusal::MissingParent),
                description,
            );
        }
        if log.session.is_paginated && !line["ordinal"].is_u64() {
            line["ordinal"] = 0.into();
        }
        self.opening = Some(line);
        // Left where it is, a header would hide the lines above it.
        let moved = if self.joins_ancestors {
            &log.files[..]
        } else {
            std::slice::from_ref(file)
        };
        moved
            .iter()
            .filter_map(|file| header_from(file.first_row))
            .for_each(|row| self.add(row, Edit::Drop));
        Ok(())
    }
}
