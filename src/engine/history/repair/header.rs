//! A `session_meta` that Codex accepts, made of what is left of one.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::engine::history::read::log::Log;
use crate::engine::history::read::session::HEADER_FIELDS;

const UNKNOWN_TIME: &str = "1970-01-01T00:00:00.000Z";

static TEXT_FIELD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""(\w+)"\s*:\s*("(?:[^"\\]|\\.)*")"#).expect("the pattern is valid"));
static THREAD_IN_NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"([[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12})[^/\\]*$").expect("the pattern is valid")
});

/// Makes the header of a file whose `first` line is none. `header` is the one further down, or null.
pub fn rebuild(header: &mut Value, first: &Value, file: &str) {
    if !header["payload"].is_object() {
        let time = first["timestamp"].as_str().unwrap_or(UNKNOWN_TIME);
        *header = json!({"timestamp": time, "type": "session_meta", "payload": {}});
    }
    // A header further down may be that of the thread which this one was forked from.
    if let Some(id) = thread_in_name(file) {
        header["payload"]["id"] = id.into();
    }
    let damaged = first
        .as_str()
        .filter(|text| text.contains("session_meta"))
        .unwrap_or_default();
    let fields: Vec<_> = TEXT_FIELD
        .captures_iter(damaged)
        .map(|found| found.extract().1)
        .collect();
    for key in HEADER_FIELDS {
        let found = fields.iter().find(|[name, _]| *name == key);
        if let Some(value) = found.and_then(|[_, text]| serde_json::from_str(text).ok()) {
            header["payload"][key] = value;
        }
    }
}

/// Gives a header whatever Codex needs of it, and says what that was.
pub fn complete(header: &mut Value, log: &Log) -> Vec<String> {
    let file = log.files.last().map_or("", |file| &file.name);
    let time = [&header["timestamp"], &header["payload"]["timestamp"]]
        .into_iter()
        .find_map(Value::as_str);
    let time = time.unwrap_or(UNKNOWN_TIME).to_owned();
    let mode = if header["ordinal"].is_u64() {
        "paginated"
    } else {
        "legacy"
    };
    let mut done = Vec::new();
    let mut set = |place: &mut Value, key: &str, value: &str| {
        place[key] = value.into();
        done.push(format!("set `{key}` to \"{value}\""));
    };
    if !header["timestamp"].is_string() {
        set(header, "timestamp", &time);
    }
    let meta = &mut header["payload"];
    let id = thread_in_name(file).or(meta["session_id"].as_str()).map(str::to_owned);
    let id = id.unwrap_or_else(|| Uuid::new_v5(&Uuid::NAMESPACE_URL, file.as_bytes()).to_string());
    for (key, value) in HEADER_FIELDS
        .into_iter()
        .zip([&id, &time, "/", "toolscope", &log.release.version])
    {
        if !meta[key].is_string() {
            set(meta, key, value);
        }
    }
    if meta
        .get("history_mode")
        .is_some_and(|mode| mode != "legacy" && mode != "paginated")
    {
        set(meta, "history_mode", mode);
    }
    done
}

fn thread_in_name(file: &str) -> Option<&str> {
    Some(THREAD_IN_NAME.captures(file)?.get(1)?.as_str())
}
