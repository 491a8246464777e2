//! What Codex sends of an item.
//!
//! Codex reads each item into its own types and writes it again. So it drops every field that it does not know, at any
//! depth, and writes some absent fields as null. The recordings in `tests/histories/fields-*` show each of these rules.

use serde_json::{Map, Value, json};

use super::content::{elements, text_field};
use super::kind::RowKind;
use super::shape::{self, Presence, Shape};
use crate::engine::release::HistoryBehaviour;

/// The fields of a shell action that Codex sends as null if they are absent.
const SHELL_OPTIONS: [&str; 4] = ["timeout_ms", "working_directory", "env", "user"];

/// Whether Codex sends this `id`, which it does only for the form `PREFIX_REST`.
pub fn is_sent_id(id: &str) -> bool {
    id.split_once('_')
        .is_some_and(|(prefix, rest)| !prefix.is_empty() && !rest.is_empty())
}

/// An item that Codex accepts, with the fields that Codex sends.
pub fn as_sent(kind: RowKind, item: Value, rules: &HistoryBehaviour) -> Value {
    if kind == RowKind::Other {
        return json!({ "type": kind.name() });
    }
    let Value::Object(mut object) = item else {
        return item;
    };
    object.insert("type".into(), kind.name().into());
    object.retain(|name, value| is_sent_field(kind, name, value, rules));

    for field in shape::fields(kind, rules) {
        if let Some(value) = object.get_mut(field.name) {
            rewrite_nested_fields(value, field.shape, rules);
        } else if field.presence == Presence::Nullable {
            object.insert(field.name.into(), Value::Null);
        }
    }
    if kind == RowKind::Reasoning {
        remove_content_without_reasoning_text(&mut object);
    }
    Value::Object(object)
}

fn is_sent_field(kind: RowKind, name: &str, value: &Value, rules: &HistoryBehaviour) -> bool {
    if let Some(field) = shape::fields(kind, rules).iter().find(|field| field.name == name) {
        return field.presence != Presence::Optional || !value.is_null();
    }
    match name {
        "type" => true,
        "id" => value.as_str().is_some_and(is_sent_id),
        "status" | "encrypted_content" => {
            let is_message_or_call = kind == RowKind::Message || kind.is_call() || kind.is_hosted();
            rules.keeps_item_status && is_message_or_call && value.is_string()
        }
        _ => false,
    }
}

/// Codex sends a `content` that is null, but leaves out a list that has no `reasoning_text`.
fn remove_content_without_reasoning_text(reasoning: &mut Map<String, Value>) {
    let content = &reasoning["content"];
    let has_reasoning_text = elements(content).iter().any(|part| part["type"] == "reasoning_text");
    if content.is_array() && !has_reasoning_text {
        reasoning.shift_remove("content");
    }
}

fn rewrite_nested_fields(value: &mut Value, shape: Shape, rules: &HistoryBehaviour) {
    match shape {
        Shape::Parts(_) | Shape::TextOrParts(_) => {
            if let Value::Array(parts) = value {
                for part in parts {
                    rewrite_part(part, rules);
                }
            }
        }
        Shape::WebAction => rewrite_web_action(value),
        Shape::ShellAction => rewrite_shell_action(value),
        Shape::Any | Shape::Text | Shape::List | Shape::Phase | Shape::OneOf(_) => {}
    }
}

fn rewrite_part(part: &mut Value, rules: &HistoryBehaviour) {
    let known: &[&str] = match text_field(part, "type") {
        "input_image" if rules.reads_file_ids => &["image_url", "file_id", "detail"],
        "input_image" => &["image_url", "detail"],
        "input_audio" if rules.reads_file_ids => &["audio_url", "file_id"],
        "input_audio" => &["audio_url"],
        "encrypted_content" => &["encrypted_content"],
        "output_text" if rules.keeps_text_annotations => &["text", "annotations", "logprobs"],
        _ => &["text"],
    };
    keep_type_and(part, known);
}

fn rewrite_web_action(action: &mut Value) {
    match text_field(action, "type") {
        "search" => keep_type_and(action, &["query", "queries"]),
        "open_page" => keep_type_and(action, &["url"]),
        "find_in_page" => keep_type_and(action, &["url", "pattern"]),
        _ => *action = json!({"type": "other"}),
    }
}

fn rewrite_shell_action(action: &mut Value) {
    let mut sent = json!({"type": action["type"], "command": action["command"]});
    for option in SHELL_OPTIONS {
        sent[option] = action[option].clone();
    }
    *action = sent;
}

/// Keeps an object's `type`, and those of the known fields that are not null.
fn keep_type_and(object: &mut Value, known: &[&str]) {
    if let Value::Object(fields) = object {
        fields.retain(|name, value| name == "type" || (known.contains(&name.as_str()) && !value.is_null()));
    }
}
