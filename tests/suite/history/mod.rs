//! Histories: what Codex sends for one, what is wrong with it, and its repair.

mod command;
mod findings;
mod properties;
mod reading;
mod recorded;
mod refused;
mod repair;
mod report;
mod stuck;

use serde_json::{Value, json};
use toolscope::internals::engine::history::{HistoryFinding, RepairScope};
use toolscope::internals::engine::release::Release;
use toolscope::internals::io::rollout::{HistoryReader, LoadedHistory, Repaired};
use toolscope::internals::io::write::output::{Output, Overwrite};

const THREAD: &str = "01a2ade5-a79d-7ed3-be29-d48bc1cc31ab";
const TIME: &str = "2026-01-02T03:04:05.678Z";

fn line(kind: &str, payload: Value) -> String {
    format!("{}\n", json!({"timestamp": TIME, "type": kind, "payload": payload}))
}

fn header(fields: Value) -> String {
    let required =
        json!({"id": THREAD, "timestamp": TIME, "cwd": "/shop", "originator": "test", "cli_version": "0.177.3"});
    line("session_meta", with(required, fields))
}

/// The items are on the lines from 2 on.
fn rollout(items: &[Value]) -> String {
    header(json!({})) + &lines(items)
}

fn lines(items: &[Value]) -> String {
    items.iter().map(|item| line("response_item", item.clone())).collect()
}

/// The lines of a paginated rollout.
fn numbered(text: &str) -> String {
    text.lines()
        .enumerate()
        .map(|(ordinal, line)| format!("{{\"ordinal\":{ordinal},{}\n", &line[1..]))
        .collect()
}

fn with(mut object: Value, fields: Value) -> Value {
    object
        .as_object_mut()
        .unwrap()
        .extend(fields.as_object().unwrap().clone());
    object
}

fn user(text: &str) -> Value {
    json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]})
}

fn call(id: &str) -> Value {
    json!({"type": "function_call", "call_id": id, "name": "exec_command", "arguments": "{}"})
}

fn output(id: &str, text: &str) -> Value {
    json!({"type": "function_call_output", "call_id": id, "output": text})
}

fn search(id: &str, arguments: Value) -> Value {
    json!({"type": "tool_search_call", "call_id": id, "execution": "client", "arguments": arguments})
}

fn found(id: &str, namespace: &str, names: &[&str]) -> Value {
    let tools: Vec<_> = names
        .iter()
        .map(|name| json!({"type": "function", "name": name, "defer_loading": true}))
        .collect();
    let namespace = json!({"type": "namespace", "name": namespace, "description": "", "tools": tools});
    json!({"type": "tool_search_output", "call_id": id, "status": "completed", "execution": "client", "tools": [namespace]})
}

fn checkpoint(items: &[Value]) -> String {
    line("compacted", json!({"message": "", "replacement_history": items}))
}

fn release(version: &str) -> &'static Release {
    Release::nearest(version).unwrap()
}

fn read_as(release: &'static Release, bytes: impl Into<Vec<u8>>) -> LoadedHistory {
    HistoryReader::from_bytes("history", bytes.into(), release)
        .unwrap()
        .finish()
        .unwrap()
}

fn read(bytes: impl Into<Vec<u8>>) -> LoadedHistory {
    read_as(Release::newest(), bytes)
}

fn sent(snapshot: &LoadedHistory) -> Vec<Value> {
    snapshot.sent_items().map(Result::unwrap).collect()
}

/// Each finding as `LINE SEVERITY KIND`.
fn findings(snapshot: &LoadedHistory) -> Vec<String> {
    let all = snapshot.history.findings();
    all.map(|finding| {
        format!(
            "{} {} {}",
            finding.line.unwrap_or(0),
            finding.severity.name(),
            finding.kind
        )
    })
    .collect()
}

fn repaired(snapshot: &LoadedHistory, scope: RepairScope) -> (Vec<u8>, Repaired) {
    let folder = tempfile::tempdir().unwrap();
    let repaired = snapshot
        .repair(
            &Output::new(folder.path().join("copy.jsonl"), Overwrite::SameKind),
            scope,
        )
        .unwrap();
    (std::fs::read(&repaired.copy).unwrap(), repaired)
}
