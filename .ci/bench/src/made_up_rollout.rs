//! The lines of made-up rollouts.

use serde_json::{Value, json};

/// Stands for the start of each call's id in [`turn`].
pub const TURN_ID: &str = "TURN";

pub fn header() -> String {
    let session = json!({"id": "019cd21a-7c40-7b52-9e1d-3f6a8b0c4d27", "timestamp": "", "cwd": "/", "originator": "bench", "cli_version": "0.177.3"});
    line("session_meta", session)
}

/// One search and ten calls, each with an output of this size.
pub fn turn(output_bytes: usize) -> String {
    let tools = json!([{"type": "namespace", "name": "mcp__git", "tools": [{"type": "function", "name": "log"}]}]);
    let mut lines = line("event_msg", json!({"type": "task_started"}));
    lines += &item(user_message());
    lines += &item(json!({
        "type": "tool_search_call", "call_id": TURN_ID, "execution": "client", "arguments": {"query": "log"},
    }));
    lines += &item(json!({
        "type": "tool_search_output", "call_id": TURN_ID, "execution": "client", "status": "completed", "tools": tools,
    }));

    let log_line = "commit \"1f3a\": a line of a log\n";
    let output: String = log_line.chars().cycle().take(output_bytes).collect();
    for call in 0..10 {
        let id = format!("{TURN_ID}{call}");
        lines += &item(json!({
            "type": "function_call", "call_id": id, "namespace": "mcp__git", "name": "log", "arguments": "{}",
        }));
        lines += &item(json!({"type": "function_call_output", "call_id": id, "output": output}));
    }
    lines
}

pub fn compaction() -> String {
    line(
        "compacted",
        json!({"message": "So far.", "replacement_history": [user_message()]}),
    )
}

fn user_message() -> Value {
    json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Go on."}]})
}

fn item(payload: Value) -> String {
    line("response_item", payload)
}

fn line(kind: &str, payload: Value) -> String {
    let record = json!({"timestamp": "2026-01-01T00:00:00.000Z", "type": kind, "payload": payload});
    format!("{record}\n")
}
