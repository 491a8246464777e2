//! Makes a `session_meta` that Codex accepts out of what is left of one.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::engine::history::item::content::{elements, remove_field};
use crate::engine::history::read::header::{HeaderField, is_uuid};
use crate::engine::history::read::log::Log;
use crate::engine::history::read::session::HEADER_FIELDS;
use crate::engine::input::ExtraTool;
use crate::engine::release::Exposure;
use crate::engine::text::counted;

const UNKNOWN_TIME: &str = "1970-01-01T00:00:00.000Z";

/// Matches a key and its string value, in a text that is no longer JSON as a whole.
static STRING_FIELD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""(\w+)"\s*:\s*("(?:[^"\\]|\\.)*")"#).expect("the pattern is valid"));
/// Matches the first UUID in the last part of a path.
static THREAD_IN_FILE_NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"([[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12})[^/\\]*$").expect("the pattern is valid")
});

/// Makes the header of a file that does not start with one. `header` is the one further down in the file, or null.
///
/// `first_line` is a string if that line is not JSON.
pub fn rebuild(header: &mut Value, first_line: &Value, file_name: &str) {
    if !header["payload"].is_object() {
        let time = first_line["timestamp"].as_str().unwrap_or(UNKNOWN_TIME);
        *header = json!({"timestamp": time, "type": "session_meta", "payload": {}});
    }
    // A header further down may be that of the thread which this one was forked from.
    if let Some(id) = thread_in_file_name(file_name) {
        header["payload"]["id"] = id.into();
    }

    if let Some(damaged) = first_line.as_str()
        && damaged.contains("session_meta")
    {
        for key in HEADER_FIELDS {
            if let Some(value) = salvage_field(damaged, key) {
                header["payload"][key] = value;
            }
        }
    }
}

/// The first string that a damaged line holds under this key.
fn salvage_field(damaged: &str, key: &str) -> Option<Value> {
    let field = STRING_FIELD.captures_iter(damaged).find(|field| &field[1] == key)?;
    serde_json::from_str(&field[2]).ok()
}

/// Gives a header each field that Codex needs, mends those that Codex cannot read, and returns a description of each change.
pub fn complete(header: &mut Value, log: &Log) -> Vec<String> {
    let recorded_time = header["timestamp"].as_str().or(header["payload"]["timestamp"].as_str());
    let time = recorded_time.unwrap_or(UNKNOWN_TIME).to_owned();
    let id = thread_id(header, log);
    let mode = if header["ordinal"].is_u64() {
        "paginated"
    } else {
        "legacy"
    };

    let mut changes = Vec::new();
    if !header["timestamp"].is_string() {
        changes.push(set_field(header, "timestamp", &time));
    }

    let payload = &mut header["payload"];
    for field in HeaderField::unreadable_in(payload) {
        changes.push(mend_field(payload, field.key(), &id));
    }
    let defaults = [
        ("id", id.as_str()),
        ("timestamp", &time),
        ("cwd", "/"),
        ("originator", "toolscope"),
        ("cli_version", &log.release.version),
    ];
    for (key, default) in defaults {
        if !payload[key].is_string() {
            changes.push(set_field(payload, key, default));
        }
    }
    if payload
        .get("history_mode")
        .is_some_and(|mode| mode != "legacy" && mode != "paginated")
    {
        changes.push(set_field(payload, "history_mode", mode));
    }
    changes
}

/// Keeps what it can of a field that Codex cannot read, and returns a description of that.
fn mend_field(payload: &mut Value, key: &str, thread_id: &str) -> String {
    match (key, &payload[key]) {
        ("id", _) => set_field(payload, key, thread_id),
        ("base_instructions", Value::String(text)) => {
            payload[key] = json!({ "text": text });
            "put the `base_instructions` in an object".into()
        }
        ("dynamic_tools", entries) => {
            let tools = ExtraTool::from_dynamic_tools(elements(entries));
            payload[key] = tools.iter().map(flat_entry).collect();
            format!("wrote the `dynamic_tools` anew, with {}", counted(tools.len(), "tool"))
        }
        _ => {
            remove_field(payload, key);
            format!("removed the `{key}`, which is optional")
        }
    }
}

/// A dynamic tool in the older form, which names its namespace itself.
fn flat_entry(tool: &ExtraTool) -> Value {
    let mut entry = json!({
        "name": tool.name.name,
        "description": tool.description,
        "inputSchema": tool.input_schema(),
        "deferLoading": tool.exposure == Exposure::Deferred,
    });
    if !tool.name.is_plain() {
        entry["namespace"] = json!(tool.name.namespace);
    }
    entry
}

/// Makes Codex list every dynamic tool of a namespace in the request, so that no search returns one.
pub fn list_dynamic_tools(header: &mut Value, namespace: &str) {
    let Some(Value::Array(entries)) = header.pointer_mut("/payload/dynamic_tools") else {
        return;
    };
    for entry in entries {
        if entry["namespace"] == namespace {
            entry["deferLoading"] = false.into();
        } else if entry["name"] == namespace
            && let Some(Value::Array(tools)) = entry.get_mut("tools")
        {
            for tool in tools.iter_mut().filter(|tool| tool.is_object()) {
                tool["deferLoading"] = false.into();
            }
        }
    }
}

/// Sets a field, and returns a description of that.
fn set_field(object: &mut Value, key: &str, value: &str) -> String {
    object[key] = value.into();
    format!("set `{key}` to \"{value}\"")
}

/// The id for a header that has none. If nothing says what it was, the same file name always gives the same new id.
fn thread_id(header: &Value, log: &Log) -> String {
    let file_name = log.files.last().map_or("", |file| &file.name);
    if let Some(id) = thread_in_file_name(file_name) {
        return id.to_owned();
    }
    let session_id = &header["payload"]["session_id"];
    if let Some(id) = session_id.as_str()
        && is_uuid(session_id)
    {
        return id.to_owned();
    }
    Uuid::new_v5(&Uuid::NAMESPACE_URL, file_name.as_bytes()).to_string()
}

fn thread_in_file_name(file_name: &str) -> Option<&str> {
    let (_, [id]) = THREAD_IN_FILE_NAME.captures(file_name)?.extract();
    Some(id)
}
