//! The changes that a repair makes to one line.
//!
//! A step returns `None` if the line is not the one that was judged, which means that the file has been rewritten.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Map, Value, json};

use super::header;
use super::item::{MAX_QUOTED_NAME_BYTES, call_for, repair_blocking_faults};
use super::namespaces::{Declaration, rewrite_specs};
use crate::engine::history::item::kind::RowKind;
use crate::engine::history::judge::cause::MarkCause;
use crate::engine::history::read::log::Log;
use crate::engine::history::read::session::ResumeRefusal;
use crate::engine::history::read::symbol::Symbol;
use crate::engine::text;

pub enum RowChange {
    /// Writes the line as UTF-8 without a byte-order mark. The writer's decoding of the line has already done that.
    Reencode(ResumeRefusal),
    CompleteHeader,
    /// Leaves out a header, because the first line of the copy replaces it.
    DropHeader,
    AddOrdinal,
    /// Removes every fault of the item that blocks a request.
    RepairFaults,
    SetCallId(String),
    /// Gives an output this `call_id`, and puts a call with the same id before it.
    AddCall(String),
    DeclareNamespace(Symbol, Declaration),
}

/// What a change did to a row, and the finding that this removes.
pub struct AppliedChange {
    pub row: usize,
    pub cause: MarkCause,
    pub description: String,
}

/// Applies changes to the JSON of one line.
///
/// A line may hold thousands of items or namespaces. Changes that insert into or remove from those lists are therefore
/// collected, and [`Self::finish`] makes them in one pass.
pub struct LineEditor<'a> {
    log: &'a Log,
    line: Value,
    /// For each row, what becomes of the namespaces in its specs.
    declarations: BTreeMap<usize, HashMap<&'a str, Declaration>>,
    /// The calls to insert into a compaction, by the index of the item that each goes before.
    calls_in_compaction: HashMap<usize, Value>,
    /// The lines to write before this one.
    new_lines: Vec<Value>,
    is_dropped: bool,
    pub applied: Vec<AppliedChange>,
}

impl<'a> LineEditor<'a> {
    pub fn new(log: &'a Log, line: Value) -> Self {
        Self {
            log,
            line,
            declarations: BTreeMap::new(),
            calls_in_compaction: HashMap::new(),
            new_lines: Vec::new(),
            is_dropped: false,
            applied: Vec::new(),
        }
    }

    pub fn apply(&mut self, row: usize, change: RowChange) -> Option<()> {
        let kind = self.log.records[row].kind;
        match change {
            RowChange::Reencode(refusal) => self.record(row, MarkCause::Refusal(refusal), describe_reencoding(refusal)),
            RowChange::CompleteHeader => self.complete_header(row)?,
            RowChange::DropHeader => {
                self.is_dropped = true;
                let description = "left this `session_meta` out, since the first line stands for it";
                self.record(row, MarkCause::Supersedes, description);
            }
            RowChange::AddOrdinal => {
                let ordinal = self.log.next_ordinal;
                self.line.as_object_mut()?.insert("ordinal".into(), ordinal.into());
                let description = format!("added the `ordinal` {ordinal}");
                self.record(row, MarkCause::Refusal(ResumeRefusal::NoOrdinal), description);
            }
            RowChange::RepairFaults => {
                for (fault, description) in repair_blocking_faults(kind, self.item_mut(row)?) {
                    self.record(row, MarkCause::Fault(fault), description);
                }
            }
            RowChange::SetCallId(id) => {
                self.item_mut(row)?["call_id"] = id.as_str().into();
                let description = format!("gave the {} the `call_id` {id}", kind.name());
                self.record(row, MarkCause::WithoutCallId, description);
            }
            RowChange::AddCall(id) => self.add_call(row, &id)?,
            RowChange::DeclareNamespace(name, declaration) => self.declare_namespace(row, name, declaration),
        }
        Some(())
    }

    /// The lines that take the place of this one.
    pub fn finish(mut self) -> Option<Vec<Value>> {
        if self.is_dropped {
            return Some(Vec::new());
        }
        for (row, declarations) in std::mem::take(&mut self.declarations) {
            rewrite_specs(self.specs_mut(row)?, declarations);
        }
        // This comes last, since it moves the items that the other changes find by their index.
        if !self.calls_in_compaction.is_empty() {
            insert_into_compaction(&mut self.line["payload"], self.calls_in_compaction)?;
        }
        self.new_lines.push(self.line);
        Some(self.new_lines)
    }

    fn record(&mut self, row: usize, cause: MarkCause, description: impl Into<String>) {
        self.applied
            .push(AppliedChange { row, cause, description: description.into() });
    }

    fn item_mut(&mut self, row: usize) -> Option<&mut Value> {
        let pointer = match self.log.index_in_compaction(row) {
            Some(index) => format!("/payload/replacement_history/{index}"),
            None if self.line.get("payload").is_some() => "/payload".into(),
            None => String::new(),
        };
        let kind = self.log.records[row].kind;
        self.line
            .pointer_mut(&pointer)
            .filter(|item| RowKind::of(item) == Some(kind))
    }

    fn specs_mut(&mut self, row: usize) -> Option<&mut Vec<Value>> {
        // The "line" of a request's tools is the list itself.
        if self.log.records[row].kind == RowKind::Tools {
            return self.line.as_array_mut();
        }
        self.item_mut(row)?.get_mut("tools")?.as_array_mut()
    }

    fn complete_header(&mut self, row: usize) -> Option<()> {
        if !self.line["payload"].is_object() {
            return None;
        }
        for description in header::complete(&mut self.line, self.log) {
            self.record(row, MarkCause::Refusal(ResumeRefusal::IncompleteHeader), description);
        }
        Some(())
    }

    fn add_call(&mut self, row: usize, id: &str) -> Option<()> {
        let kind = self.log.records[row].kind;
        let output = self.item_mut(row)?;
        output["call_id"] = id.into();
        let call = call_for(kind, output);

        if let Some(index) = self.log.index_in_compaction(row) {
            self.calls_in_compaction.insert(index, call);
        } else {
            self.new_lines.push(line_like(&self.line, call));
        }
        let description = format!("gave the output the `call_id` {id}, and put a call with that id before it");
        self.record(row, MarkCause::WithoutCallId, description);
        Some(())
    }

    fn declare_namespace(&mut self, row: usize, symbol: Symbol, declaration: Declaration) {
        let name = self.log.name(symbol);
        let quoted = text::head(name, MAX_QUOTED_NAME_BYTES);
        let description = match &declaration {
            Declaration::Merged(tools) => {
                format!(
                    "declared {quoted} once, here, with {}",
                    text::counted(tools.len(), "tool")
                )
            }
            Declaration::Removed => format!("moved the tools of {quoted} to its first declaration"),
        };
        self.record(row, MarkCause::RepeatedNamespace(symbol), description);
        self.declarations.entry(row).or_default().insert(name, declaration);
    }
}

fn describe_reencoding(refusal: ResumeRefusal) -> &'static str {
    match refusal {
        ResumeRefusal::ByteOrderMark => "removed the byte-order mark",
        ResumeRefusal::Utf16 => "wrote the file as UTF-8",
        _ => "put U+FFFD for the bytes that are not UTF-8",
    }
}

/// A line for a new item, in the same form as its neighbour: bare, or as the `payload` of a rollout's line.
fn line_like(neighbour: &Value, item: Value) -> Value {
    if neighbour.get("payload").is_none() {
        return item;
    }
    let mut line = Map::new();
    for key in ["timestamp", "ordinal", "type"] {
        if let Some(value) = neighbour.get(key) {
            line.insert(key.into(), value.clone());
        }
    }
    line.insert("payload".into(), item);
    line.into()
}

fn insert_into_compaction(compaction: &mut Value, calls: HashMap<usize, Value>) -> Option<()> {
    // Codex skips a compaction unless each of its items has an entry in the metadata.
    if let Some(Value::Array(metadata)) = compaction.get_mut("replacement_history_metadata") {
        let empty_entries = calls.keys().map(|&index| (index, json!({})));
        insert_before(metadata, empty_entries.collect());
    }
    insert_before(compaction["replacement_history"].as_array_mut()?, calls);
    Some(())
}

/// Inserts each new value before the element that has its index.
fn insert_before(list: &mut Vec<Value>, mut new_values: HashMap<usize, Value>) {
    for (index, element) in std::mem::take(list).into_iter().enumerate() {
        if let Some(value) = new_values.remove(&index) {
            list.push(value);
        }
        list.push(element);
    }
}
