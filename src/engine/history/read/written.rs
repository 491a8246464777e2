//! The item that a line of a history stands for.

use std::borrow::Cow;

use serde_json::{Value, json};

use crate::engine::history::item::content::{text_field, text_part};
use crate::engine::history::item::kind::RowKind;

/// What Codex tells the model of a compaction whose summary is empty.
const NO_SUMMARY: &str = "(no summary available)";

/// The item that a line stands for, or the line's payload if it stands for none.
///
/// A compaction holds many items, and `index_in_compaction` picks one of them.
pub fn item_of(line: &Value, index_in_compaction: Option<usize>) -> Cow<'_, Value> {
    let payload = line.get("payload").unwrap_or(line);
    if let Some(index) = index_in_compaction {
        return Cow::Borrowed(&payload["replacement_history"][index]);
    }
    match text_field(line, "type") {
        "compacted" if payload["replacement_history"].is_null() => Cow::Owned(summary_message(payload)),
        "inter_agent_communication" => Cow::Owned(agent_message(payload)),
        _ => Cow::Borrowed(payload),
    }
}

/// The message that Codex sends for a compaction without a `replacement_history`.
pub fn summary_message(compaction: &Value) -> Value {
    let text = match text_field(compaction, "message") {
        "" => NO_SUMMARY,
        text => text,
    };
    json!({"type": "message", "role": "user", "content": [text_part(text)]})
}

fn agent_message(communication: &Value) -> Value {
    json!({
        "type": RowKind::AgentMessage.name(),
        "author": communication["author"],
        "recipient": communication["recipient"],
        "content": [{"type": "input_text", "text": communication["content"]}],
    })
}
