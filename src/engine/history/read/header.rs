//! The fields of a `session_meta` that Codex reads strictly. One that does not fit makes it refuse the whole file.

use serde_json::Value;
use uuid::Uuid;

use crate::engine::history::item::content::elements;

struct FieldShape {
    key: &'static str,
    /// Words that complete the sentence "the field is not …".
    expected: &'static str,
    fits: fn(&Value) -> bool,
}

const fn field(key: &'static str, expected: &'static str, fits: fn(&Value) -> bool) -> FieldShape {
    FieldShape { key, expected, fits }
}

const SHAPES: &[FieldShape] = &[
    // An `id` that is no string counts as missing.
    field("id", "a UUID", |id| !id.is_string() || is_uuid(id)),
    field("session_id", "a UUID", is_uuid),
    field("forked_from_id", "a UUID", |id| id.is_null() || is_uuid(id)),
    field("parent_thread_id", "a UUID", |id| id.is_null() || is_uuid(id)),
    field("source", "a source that Codex knows", is_source),
    field("model_provider", "a string", is_optional_text),
    field("thread_source", "a string", is_optional_text),
    field("agent_nickname", "a string", is_optional_text),
    field("memory_mode", "a string", is_optional_text),
    field("multi_agent_version", "`disabled`, `v1` or `v2`", |version| {
        version.is_null() || matches!(version.as_str(), Some("disabled" | "v1" | "v2"))
    }),
    field("base_instructions", "an object with a `text`", |instructions| {
        instructions.is_null() || instructions["text"].is_string()
    }),
    field("git", "an object of strings", is_git),
    field("context_window", "an object", |window| {
        window.is_null() || window.is_object()
    }),
    field("selected_capability_roots", "an array", Value::is_array),
    field("history_base", "a thread with an offset in it", |base| {
        base.is_null() || (is_uuid(&base["thread_id"]) && base["end_byte_offset"].is_u64())
    }),
    field(
        "dynamic_tools",
        "a list of tools in one form, each with a `name`, a `description` and an `inputSchema`",
        are_dynamic_tools,
    ),
];

/// One of those fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct HeaderField(u8);

impl HeaderField {
    /// The fields of a header's payload that Codex cannot read.
    pub fn unreadable_in(payload: &Value) -> Vec<Self> {
        let mut fields = Vec::new();
        for (index, shape) in (0..).zip(SHAPES) {
            if payload.get(shape.key).is_some_and(|value| !(shape.fits)(value)) {
                fields.push(Self(index));
            }
        }
        fields
    }

    pub fn key(self) -> &'static str {
        SHAPES[usize::from(self.0)].key
    }

    pub fn expected(self) -> &'static str {
        SHAPES[usize::from(self.0)].expected
    }
}

pub fn is_uuid(value: &Value) -> bool {
    value.as_str().is_some_and(|text| Uuid::try_parse(text).is_ok())
}

fn is_optional_text(value: &Value) -> bool {
    value.is_null() || value.is_string()
}

fn is_source(source: &Value) -> bool {
    let subagent = &source["subagent"];
    let is_subagent = matches!(subagent.as_str(), Some("review" | "compact" | "memory_consolidation"))
        || subagent["thread_spawn"].is_object()
        || subagent["other"].is_string();
    source.is_string() || source["custom"].is_string() || !source["internal"].is_null() || is_subagent
}

fn is_git(git: &Value) -> bool {
    let has_texts = ["commit_hash", "branch", "repository_url"]
        .iter()
        .all(|key| is_optional_text(&git[key]));
    git.is_null() || (git.is_object() && has_texts)
}

fn are_dynamic_tools(tools: &Value) -> bool {
    let Value::Array(entries) = tools else {
        return tools.is_null();
    };
    let is_described = |entry: &Value| entry["name"].is_string() && entry["description"].is_string();
    let is_function = |entry: &Value| is_described(entry) && entry.get("inputSchema").is_some();
    let is_flat = |entry: &Value| entry.get("type").is_none() && is_function(entry);
    let is_typed = |entry: &Value| match entry["type"].as_str() {
        Some("function") => is_function(entry),
        Some("namespace") => {
            is_described(entry) && entry["tools"].is_array() && elements(&entry["tools"]).iter().all(is_function)
        }
        _ => false,
    };
    entries.iter().all(is_flat) || entries.iter().all(is_typed)
}
