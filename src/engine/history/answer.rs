//! What Codex answers to a model's calls. No tool is ever run: a call that would reach one gets a placeholder.

use serde_json::{Value, json};

use super::item::accept::accept;
use super::item::arguments::{SearchArguments, SearchError};
use super::item::content::text_field;
use super::item::kind::RowKind;
use super::rebuild::pairing::pair;
use crate::engine::plan::Plan;
use crate::engine::registry::{Tool, ToolKind};
use crate::engine::wire::{Spec, WireName};

/// The history after these turns of the model. Each turn's items are followed by its outputs, in the order of the calls.
pub fn replay(plan: &Plan, turns: &[Vec<Value>]) -> Vec<Value> {
    let mut written = Vec::new();
    for items in turns {
        written.extend_from_slice(items);
        written.extend(items.iter().filter_map(|item| answer(plan, item)));
    }
    pair(written, plan.setup.release)
}

/// A message for each item of these turns that Codex would not read, which says where it is and why.
pub fn rejected(plan: &Plan, turns: &[Vec<Value>]) -> Vec<String> {
    let mut messages = Vec::new();
    for (turn, items) in (1..).zip(turns) {
        for (number, item) in (1..).zip(items) {
            if let Err(reason) = accept(item, &plan.setup.release.history) {
                messages.push(format!("Codex leaves out item {number} of turn {turn}: {reason}"));
            }
        }
    }
    messages
}

/// The output that Codex writes for an item, if it writes one.
pub fn answer(plan: &Plan, item: &Value) -> Option<Value> {
    let call_id = item["call_id"].as_str()?;
    let kind = RowKind::of(item)?;
    if kind == RowKind::SearchCall && item["execution"] == "client" {
        return Some(answer_search(plan, call_id, &item["arguments"]));
    }
    if !kind.is_named_call() {
        return None;
    }
    let called = WireName::called(item["namespace"].as_str(), text_field(item, "name"));
    let text = answer_call(plan, kind, &called)?;
    Some(output(kind.output(), call_id, &text))
}

fn answer_search(plan: &Plan, call_id: &str, arguments: &Value) -> Value {
    match SearchArguments::parse(arguments) {
        Ok(SearchArguments { query, limit }) => {
            let hits = plan.corpus.search(&query, limit, 0).hits;
            search_output(call_id, &plan.search_output(&hits))
        }
        // Codex writes this error with an empty `call_id`. So pairing drops it, and gives the model an empty result.
        Err(error @ SearchError::Unparsable(_)) => output(RowKind::FunctionOutput, "", &error.to_string()),
        Err(SearchError::BlankQuery | SearchError::ZeroLimit) => search_output(call_id, &[]),
    }
}

/// The text of the output for a function call or a custom call.
fn answer_call(plan: &Plan, kind: RowKind, called: &WireName) -> Option<String> {
    let is_custom_call = kind == RowKind::CustomCall;
    let Some(tool) = plan.route(called) else {
        let noun = if is_custom_call { "custom tool call" } else { "call" };
        return Some(format!("unsupported {noun}: {}", called.flat()));
    };

    // Codex writes nothing if a tool gets a kind of call that it does not take, and pairing then adds "aborted".
    let is_custom_tool = tool.grammar().is_some();
    if matches!(tool.kind, ToolKind::Search(_)) || is_custom_tool != is_custom_call {
        return None;
    }
    Some(format!(
        "(Codex routes this call to {}. toolscope runs no tool.)",
        tool.id
    ))
}

fn output(kind: RowKind, call_id: &str, text: &str) -> Value {
    json!({"type": kind.name(), "call_id": call_id, "output": text})
}

/// The output of a search. With no tools, it is also what Codex writes for a search that was cancelled.
pub fn search_output(call_id: &str, tools: &[Spec]) -> Value {
    json!({
        "type": "tool_search_output",
        "call_id": call_id,
        "status": "completed",
        "execution": "client",
        "tools": tools,
    })
}

pub fn search_call(call_id: &str, query: &str, limit: usize) -> Value {
    json!({
        "type": "tool_search_call",
        "call_id": call_id,
        "execution": "client",
        "arguments": {"query": query, "limit": limit},
    })
}

/// A call of `exec`, and the output that holds what its script printed.
pub fn script_and_output(call_id: &str, script: &str, printed: &str) -> [Value; 2] {
    let call = json!({"type": "custom_tool_call", "call_id": call_id, "name": "exec", "input": script});
    [call, output(RowKind::CustomOutput, call_id, printed)]
}

/// The call that a model would make to a tool, without arguments.
pub fn call_to(call_id: &str, tool: &Tool) -> Value {
    let mut call = match tool.grammar() {
        Some(_) => json!({"type": "custom_tool_call", "call_id": call_id, "name": tool.name.name, "input": ""}),
        None => json!({"type": "function_call", "call_id": call_id, "name": tool.name.name, "arguments": "{}"}),
    };
    if !tool.name.is_plain() {
        call["namespace"] = json!(tool.name.namespace);
    }
    call
}
