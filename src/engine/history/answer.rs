//! What Codex answers to a model's calls. No tool is ever run: a call that would be routed gets a placeholder.

use serde_json::{Value, json};

use super::read::item;
use super::{SearchArguments, SearchError, pair};
use crate::engine::plan::Plan;
use crate::engine::registry::{Tool, ToolKind};
use crate::engine::wire::{Spec, WireName};

/// The history after these turns of the model: each turn's items, then its outputs in the order of the calls.
pub fn replay(plan: &Plan, turns: &[Vec<Value>]) -> Vec<Value> {
    let written = turns.iter().flat_map(|turn| {
        turn.iter()
            .cloned()
            .chain(turn.iter().filter_map(|item| answer(plan, item)))
    });
    pair(written.collect(), plan.setup.release)
}

/// Each item of a script that Codex would not read: its place, and why.
pub fn rejected(plan: &Plan, turns: &[Vec<Value>]) -> Vec<String> {
    let items = (1..)
        .zip(turns)
        .flat_map(|(turn, items)| (1..).zip(items).map(move |(at, item)| (turn, at, item)));
    let reasons = items.filter_map(|(turn, at, item)| {
        let reason = item::accept(item, &plan.setup.release.history).err()?;
        Some(format!("Codex leaves out item {at} of turn {turn}: {reason}"))
    });
    reasons.collect()
}

/// The output that Codex writes for an item, if it writes one.
pub fn answer(plan: &Plan, item: &Value) -> Option<Value> {
    let call_id = item["call_id"].as_str()?;
    let target = || WireName::called(item["namespace"].as_str(), item["name"].as_str().unwrap_or_default());
    match item["type"].as_str()? {
        "tool_search_call" if item["execution"] == "client" => Some(match SearchArguments::parse(&item["arguments"]) {
            Ok(SearchArguments { query, limit }) => {
                search_output(call_id, &plan.search_output(&plan.corpus.search(&query, limit, 0).hits))
            }
            // This has lost its call, so pairing drops it and gives the model an empty result.
            Err(error @ SearchError::Unparsable(_)) => output("function_call_output", "", &error.to_string()),
            Err(_) => search_output(call_id, &[]),
        }),
        "function_call" => Some(output(
            "function_call_output",
            call_id,
            &routed(plan, &target(), false)?,
        )),
        "custom_tool_call" => Some(output(
            "custom_tool_call_output",
            call_id,
            &routed(plan, &target(), true)?,
        )),
        _ => None,
    }
}

/// `None` for a payload of the wrong kind, which is a wiring fault: Codex writes nothing, and pairing adds "aborted".
fn routed(plan: &Plan, target: &WireName, is_custom: bool) -> Option<String> {
    match plan.route(target) {
        None if is_custom => Some(format!("unsupported custom tool call: {}", target.flat())),
        None => Some(format!("unsupported call: {}", target.flat())),
        Some(tool) if matches!(tool.kind, ToolKind::Search(_)) || tool.grammar().is_some() != is_custom => None,
        Some(tool) => Some(format!(
            "(Codex routes this call to {}. toolscope runs no tool.)",
            tool.id
        )),
    }
}

fn output(kind: &str, call_id: &str, text: &str) -> Value {
    json!({"type": kind, "call_id": call_id, "output": text})
}

/// With no tools, this is also the output of a cancelled search.
pub fn search_output(call_id: &str, tools: &[Spec]) -> Value {
    json!({"type": "tool_search_output", "call_id": call_id, "status": "completed", "execution": "client", "tools": tools})
}

pub fn search_call(call_id: &str, query: &str, limit: usize) -> Value {
    json!({"type": "tool_search_call", "call_id": call_id, "execution": "client", "arguments": {"query": query, "limit": limit}})
}

/// A call of `exec`, and the output that has what its script printed.
pub fn script_and_output(call_id: &str, script: &str, printed: &str) -> [Value; 2] {
    let call = json!({"type": "custom_tool_call", "call_id": call_id, "name": "exec", "input": script});
    [call, output("custom_tool_call_output", call_id, printed)]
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
