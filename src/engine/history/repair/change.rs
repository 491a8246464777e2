//! The changes that a repair makes to one line.
//!
//! A step returns `None` if the line is not the one that was judged, which means that the file has been rewritten.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::{Map, Value, json};

use super::call_ids::call_for;
use super::header;
use super::namespaces::{Declaration, rewrite_specs};
use crate::engine::history::item::content::remove_field;
use crate::engine::history::item::images::{InlineImages, megabytes};
use crate::engine::history::item::kind::RowKind;
use crate::engine::history::read::log::Log;
use crate::engine::history::read::session::ResumeRefusal;
use crate::engine::history::read::symbol::Symbol;
use crate::engine::history::refused::{Remedy, RuleId, quoted};
use crate::engine::text;

/// The kind of every finding that makes Codex refuse the file.
pub const UNREADABLE_LINE: &str = "unreadable-line";

pub enum RowChange {
    /// Writes the line as UTF-8 without a byte-order mark. The writer's decoding of the line has already done that.
    Reencode(ResumeRefusal),
    /// Numbers the lines anew from this one on, which the writer does.
    Renumber,
    CompleteHeader,
    /// Leaves out a header, because the first line of the copy replaces it.
    DropHeader,
    AddOrdinal,
    /// Makes the change that the table has for this rule.
    Mend(RuleId),
    SetCallId(RuleId, String),
    /// Gives an output this `call_id`, and puts a call with the same id before it.
    AddCall(String),
    DeclareNamespace(RuleId, Symbol, Declaration),
    ListDynamicTools(Symbol),
    RemoveNamespace,
    /// Gives a call the namespace of this tool.
    SetNamespace(Symbol),
    /// Drops at least this many bytes of inline images.
    DropImages(usize),
    DropCompaction {
        rule: RuleId,
        with_line: bool,
    },
    /// Leaves out an output, which is written before the message in this row instead.
    MoveBefore(usize),
    /// Writes these lines before this one. They were moved here, and that is listed where they came from.
    Receive(Vec<Value>),
}

impl RowChange {
    /// Whether the line's JSON stays as it is.
    pub fn keeps_text(&self) -> bool {
        matches!(self, Self::Reencode(_) | Self::Renumber)
    }

    /// Whether the ordinals of a paginated file have to change from this line on.
    pub fn shifts_ordinals(&self) -> bool {
        matches!(
            self,
            Self::Renumber | Self::DropHeader | Self::AddCall(_) | Self::Receive(_)
        )
    }
}

/// What a change did to a row, and the kind of the finding that this removes.
pub struct AppliedChange {
    pub row: usize,
    pub kind: &'static str,
    pub description: String,
    /// Whether it drops content.
    pub is_lossy: bool,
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
    /// The indices of the items to remove from a compaction.
    removed_from_compaction: HashSet<usize>,
    /// The lines to write before this one.
    new_lines: Vec<Value>,
    is_dropped: bool,
    /// Whether only the line's ordinal is still needed.
    has_lost_content: bool,
    pub applied: Vec<AppliedChange>,
}

impl<'a> LineEditor<'a> {
    pub fn new(log: &'a Log, line: Value) -> Self {
        Self {
            log,
            line,
            declarations: BTreeMap::new(),
            calls_in_compaction: HashMap::new(),
            removed_from_compaction: HashSet::new(),
            new_lines: Vec::new(),
            is_dropped: false,
            has_lost_content: false,
            applied: Vec::new(),
        }
    }

    pub fn apply(&mut self, row: usize, change: RowChange) -> Option<()> {
        let kind = self.log.records[row].kind;
        match change {
            RowChange::Reencode(refusal) => self.record(row, UNREADABLE_LINE, describe_reencoding(refusal)),
            RowChange::Renumber => self.mended(row, RuleId::REPEATED_ORDINAL, "numbered the lines anew from here on"),
            RowChange::CompleteHeader => self.complete_header(row)?,
            RowChange::DropHeader => {
                self.is_dropped = true;
                let description = "left this `session_meta` out, since the first line stands for it";
                self.record(row, UNREADABLE_LINE, description);
            }
            RowChange::AddOrdinal => {
                let ordinal = self.log.next_ordinal;
                self.line.as_object_mut()?.insert("ordinal".into(), ordinal.into());
                self.record(row, UNREADABLE_LINE, format!("added the `ordinal` {ordinal}"));
            }
            RowChange::Mend(rule) => {
                for (rule, description) in rule.mend(kind, self.item_mut(row)?) {
                    self.mended(row, rule, description);
                }
            }
            RowChange::SetCallId(rule, id) => {
                self.item_mut(row)?["call_id"] = id.as_str().into();
                self.mended(row, rule, format!("gave the {} the `call_id` {id}", kind.name()));
            }
            RowChange::AddCall(id) => self.add_call(row, &id)?,
            RowChange::DeclareNamespace(rule, name, declaration) => {
                self.declare_namespace(row, rule, name, declaration);
            }
            RowChange::ListDynamicTools(name) => {
                let name = self.log.name(name);
                header::list_dynamic_tools(&mut self.line, name);
                let description = format!(
                    "made every dynamic tool of {} one that is listed up front",
                    quoted(name)
                );
                self.mended(row, RuleId::DYNAMIC_NAMESPACE, description);
            }
            RowChange::RemoveNamespace => {
                remove_field(self.item_mut(row)?, "namespace");
                self.mended(row, RuleId::CUSTOM_CALL_NAMESPACE, "removed the `namespace`");
            }
            RowChange::SetNamespace(tool) => {
                let namespace = self.log.wire_name(tool).namespace;
                self.item_mut(row)?["namespace"] = json!(namespace);
                self.mended(
                    row,
                    RuleId::MISSING_NAMESPACE,
                    format!("added the `namespace` {}", quoted(&namespace)),
                );
            }
            RowChange::DropImages(bytes) => {
                let dropped = InlineImages::remove(kind, self.item_mut(row)?, bytes);
                let images = text::counted(dropped.count, "inline image");
                self.mended(
                    row,
                    RuleId::HUGE_IMAGES,
                    format!("dropped {images}, {}", megabytes(dropped.bytes)),
                );
            }
            RowChange::DropCompaction { rule, with_line } => self.drop_compaction(row, rule, with_line)?,
            RowChange::MoveBefore(message) => {
                self.item_mut(row)?;
                self.is_dropped = true;
                let line = self.log.line_of(message)?;
                self.mended(
                    row,
                    RuleId::SPLIT_CALL,
                    format!("moved the output before the message on line {line}"),
                );
            }
            RowChange::Receive(lines) => self.new_lines.extend(lines),
        }
        Some(())
    }

    /// The lines that take the place of this one.
    pub fn finish(mut self) -> Option<Vec<Value>> {
        if self.has_lost_content && self.line.get("ordinal").is_some() {
            return Some(vec![empty_event_like(&self.line)]);
        }
        if self.is_dropped || self.has_lost_content {
            return Some(Vec::new());
        }
        for (row, declarations) in std::mem::take(&mut self.declarations) {
            rewrite_specs(self.specs_mut(row)?, declarations);
        }
        // This comes last, since it moves the items that the other changes find by their index.
        if !self.calls_in_compaction.is_empty() || !self.removed_from_compaction.is_empty() {
            splice_compaction(
                &mut self.line["payload"],
                self.calls_in_compaction,
                &self.removed_from_compaction,
            )?;
        }
        self.new_lines.push(self.line);
        Some(self.new_lines)
    }

    fn record(&mut self, row: usize, kind: &'static str, description: impl Into<String>) {
        self.applied.push(AppliedChange {
            row,
            kind,
            description: description.into(),
            is_lossy: false,
        });
    }

    fn mended(&mut self, row: usize, rule: RuleId, description: impl Into<String>) {
        self.applied.push(AppliedChange {
            row,
            kind: rule.row().kind,
            description: description.into(),
            is_lossy: matches!(rule.remedy, Remedy::LossyRepair(_)),
        });
    }

    fn item_mut(&mut self, row: usize) -> Option<&mut Value> {
        let kind = self.log.records[row].kind;
        // The "line" of a request's tools is the list itself.
        if kind == RowKind::Tools {
            return Some(&mut self.line);
        }
        let pointer = match self.log.index_in_compaction(row) {
            Some(index) => format!("/payload/replacement_history/{index}"),
            None if self.line.get("payload").is_some() => "/payload".into(),
            None => String::new(),
        };
        self.line
            .pointer_mut(&pointer)
            .filter(|item| RowKind::of(item) == Some(kind))
    }

    fn specs_mut(&mut self, row: usize) -> Option<&mut Vec<Value>> {
        match self.item_mut(row)? {
            Value::Array(specs) => Some(specs),
            item => item.get_mut("tools")?.as_array_mut(),
        }
    }

    fn complete_header(&mut self, row: usize) -> Option<()> {
        if !self.line["payload"].is_object() {
            return None;
        }
        for description in header::complete(&mut self.line, self.log) {
            self.record(row, UNREADABLE_LINE, description);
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
        self.mended(row, RuleId::MISSING_CALL_ID, description);
        Some(())
    }

    fn declare_namespace(&mut self, row: usize, rule: RuleId, symbol: Symbol, declaration: Declaration) {
        let name = self.log.name(symbol);
        let quoted = quoted(name);
        let description = match &declaration {
            Declaration::Merged(tools) => {
                format!(
                    "declared {quoted} once, here, with {}",
                    text::counted(tools.len(), "tool")
                )
            }
            Declaration::Removed if rule == RuleId::DYNAMIC_NAMESPACE => format!("took {quoted} out of the result"),
            Declaration::Removed => format!("moved the tools of {quoted} to its first declaration"),
        };
        self.mended(row, rule, description);
        self.declarations.entry(row).or_default().insert(name, declaration);
    }

    fn drop_compaction(&mut self, row: usize, rule: RuleId, with_line: bool) -> Option<()> {
        self.item_mut(row)?;
        if with_line {
            self.has_lost_content = true;
            self.mended(
                row,
                rule,
                "dropped the compaction and its summary. Codex sends the items before it instead",
            );
        } else {
            self.removed_from_compaction.insert(self.log.index_in_compaction(row)?);
            self.mended(
                row,
                rule,
                "dropped the encrypted summary. The file no longer has the items that it stood for",
            );
        }
        Some(())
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

/// A line that means nothing to Codex, and keeps the place of this one in the count of a paginated file.
fn empty_event_like(line: &Value) -> Value {
    let mut event = line_like(line, json!({"type": "token_count", "info": null, "rate_limits": null}));
    event["type"] = "event_msg".into();
    event
}

fn splice_compaction(compaction: &mut Value, calls: HashMap<usize, Value>, removed: &HashSet<usize>) -> Option<()> {
    // Codex skips a compaction unless each of its items has an entry in the metadata.
    if let Some(Value::Array(metadata)) = compaction.get_mut("replacement_history_metadata") {
        let empty_entries = calls.keys().map(|&index| (index, json!({})));
        splice(metadata, empty_entries.collect(), removed);
    }
    splice(compaction["replacement_history"].as_array_mut()?, calls, removed);
    Some(())
}

/// Inserts each new value before the element that has its index, and leaves out the `removed` elements.
fn splice(list: &mut Vec<Value>, mut new_values: HashMap<usize, Value>, removed: &HashSet<usize>) {
    for (index, element) in std::mem::take(list).into_iter().enumerate() {
        if let Some(value) = new_values.remove(&index) {
            list.push(value);
        }
        if !removed.contains(&index) {
            list.push(element);
        }
    }
}
