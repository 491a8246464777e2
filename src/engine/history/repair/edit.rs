//! One change to one line.

use serde_json::{Value, json};

use super::header;
use crate::engine::history::judge::marks::MarkCause;
use crate::engine::history::read::chunks::Symbol;
use crate::engine::history::read::declared;
use crate::engine::history::read::fault::ItemFault;
use crate::engine::history::read::kind::RowKind;
use crate::engine::history::read::log::Log;
use crate::engine::history::read::session::ResumeRefusal;
use crate::engine::text;

pub enum Edit {
    /// Decoding the line mends it.
    Encoding(ResumeRefusal),
    Header,
    /// A header for which the copy's first line stands.
    Drop,
    Ordinal,
    /// Every fault of the item that blocks.
    Faults,
    CallId(String),
    /// An id for an output, and a call to go with it.
    NewCall(String),
    /// The tools that the first declaration of a namespace gets, or `None` for a later one, which goes.
    Namespace(Symbol, Option<Vec<Value>>),
}

/// A call to insert before a line, or before one of the items that its compaction keeps.
pub type NewCall = (Option<usize>, Value);

impl Edit {
    /// Changes the line, and says what it did about which findings. `None` if the line is not that of the row.
    pub fn apply(
        &self,
        log: &Log,
        row: usize,
        line: &mut Value,
        calls: &mut Vec<NewCall>,
    ) -> Option<Vec<(MarkCause, String)>> {
        let (kind, member) = (log.records[row].kind, log.member_index(row));
        let change = match self {
            Self::Encoding(refusal) => (MarkCause::Refusal(*refusal), recoded(*refusal).into()),
            Self::Header => {
                let done = header::complete(Some(line).filter(|line| line["payload"].is_object())?, log);
                return Some(
                    done.into_iter()
                        .map(|done| (MarkCause::Refusal(ResumeRefusal::IncompleteHeader), done))
                        .collect(),
                );
            }
            Self::Drop => (
                MarkCause::Supersedes,
                "left this `session_meta` out, since the first line stands for it".into(),
            ),
            Self::Ordinal => {
                line.as_object_mut()?.insert("ordinal".into(), log.next_ordinal.into());
                (
                    MarkCause::Refusal(ResumeRefusal::NoOrdinal),
                    format!("added the `ordinal` {}", log.next_ordinal),
                )
            }
            Self::Faults => return Some(mend_faults(kind, item_in(line, member, kind)?)),
            Self::CallId(id) => {
                item_in(line, member, kind)?["call_id"] = id.as_str().into();
                (
                    MarkCause::WithoutCallId,
                    format!("gave the {} the `call_id` {id}", kind.name()),
                )
            }
            Self::NewCall(id) => {
                let output = item_in(line, member, kind)?;
                output["call_id"] = id.as_str().into();
                calls.push((member, call_for(kind, output)));
                (
                    MarkCause::WithoutCallId,
                    format!("gave the output the `call_id` {id}, and put a call with that id before it"),
                )
            }
            Self::Namespace(symbol, tools) => {
                let specs = if kind == RowKind::Tools {
                    line
                } else {
                    item_in(line, member, kind)?.get_mut("tools")?
                };
                (
                    MarkCause::RepeatedNamespace(*symbol),
                    declare_once(specs.as_array_mut()?, log.name(*symbol), tools.as_deref()),
                )
            }
        };
        Some(vec![change])
    }
}

/// Puts the calls that a compaction is to keep into its line, and returns the others as lines of their own.
pub fn insert_calls(line: &mut Value, calls: Vec<NewCall>) -> Option<Vec<Value>> {
    let mut lines = Vec::new();
    for (member, call) in calls.into_iter().rev() {
        match member {
            Some(index) => {
                line["payload"]["replacement_history"]
                    .as_array_mut()?
                    .insert(index, call);
                if let Some(Value::Array(metadata)) = line["payload"].get_mut("replacement_history_metadata") {
                    metadata.insert(index.min(metadata.len()), json!({}));
                }
            }
            None if line.get("payload").is_none() => lines.push(call),
            None => {
                let kept = ["timestamp", "ordinal", "type"]
                    .into_iter()
                    .filter_map(|key| Some((key, line.get(key)?.clone())));
                lines.push(kept.chain([("payload", call)]).collect());
            }
        }
    }
    Some(lines)
}

fn recoded(refusal: ResumeRefusal) -> &'static str {
    match refusal {
        ResumeRefusal::ByteOrderMark => "removed the byte-order mark",
        ResumeRefusal::Utf16 => "wrote the file as UTF-8",
        _ => "put U+FFFD for the bytes that are not UTF-8",
    }
}

fn item_in(line: &mut Value, member: Option<usize>, kind: RowKind) -> Option<&mut Value> {
    let path = match member {
        Some(index) => format!("/payload/replacement_history/{index}"),
        None if line.get("payload").is_some() => "/payload".into(),
        None => String::new(),
    };
    line.pointer_mut(&path).filter(|item| RowKind::of(item) == Some(kind))
}

fn mend_faults(kind: RowKind, item: &mut Value) -> Vec<(MarkCause, String)> {
    let mend_next = || {
        let fault = ItemFault::of(kind, item).into_iter().find(|fault| fault.blocks())?;
        Some((MarkCause::Fault(fault), fault.mend(item)))
    };
    std::iter::from_fn(mend_next).collect()
}

fn call_for(kind: RowKind, output: &Value) -> Value {
    let (id, execution) = (&output["call_id"], &output["execution"]);
    if kind == RowKind::SearchOutput {
        let arguments = json!({"query": "tools"});
        return json!({"type": RowKind::SearchCall.name(), "call_id": id, "execution": execution, "arguments": arguments});
    }
    let name = output["name"].as_str().unwrap_or("client_output");
    let mut call = json!({"type": RowKind::FunctionCall.name(), "call_id": id, "name": name, "arguments": "{}"});
    if output["namespace"].is_string() {
        call["namespace"] = output["namespace"].clone();
    }
    mend_faults(RowKind::FunctionCall, &mut call);
    call
}

fn declare_once(specs: &mut Vec<Value>, name: &str, merged: Option<&[Value]>) -> String {
    let mut tools = merged;
    specs.retain_mut(|spec| {
        declared::namespace_of(spec) != Some(name) || tools.take().map(|tools| spec["tools"] = tools.into()).is_some()
    });
    let name = text::head(name, 100);
    match merged {
        Some(tools) => format!(
            "declared {name} once, here, with {}",
            text::counted(tools.len(), "tool")
        ),
        None => format!("moved the tools of {name} to its first declaration"),
    }
}
