//! Histories that are one JSON text rather than lines: a list of items, or the body of a request.

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Deserializer, Value};

use super::kind::RowKind;
use super::line::ParsedLine;
use super::log::Position;
use super::log_builder::LogBuilder;
use super::session::HistoryFormat;
use crate::engine::release::Release;
use crate::engine::text::without_comments;

/// Whether a JSON value is a history, or one line of one.
pub fn is_history(value: &Value) -> bool {
    match value {
        Value::Array(values) => values.iter().any(is_line),
        _ => is_request(value) || is_line(value),
    }
}

fn is_line(value: &Value) -> bool {
    let is_rollout_line = Release::newest()
        .history
        .line_types
        .iter()
        .any(|name| value["type"] == *name);
    RowKind::of(value).is_some() || (is_rollout_line && value["payload"].is_object())
}

fn is_request(value: &Value) -> bool {
    value["input"].is_array()
}

/// The format of the file `name` that starts with this text, if it holds a history with one JSON value on each line.
pub fn format_of_lines(name: &Path, start: &str) -> Option<HistoryFormat> {
    static CUT_HEADER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"^\{[^\n{\[]*"type"\s*:\s*"session_meta"\s*,\s*"payload""#).expect("the pattern is valid")
    });
    if CUT_HEADER.is_match(start.trim_start()) {
        return Some(HistoryFormat::Rollout);
    }
    let start = without_comments(start);
    let mut lines = start.lines().map(str::trim).filter(|line| !line.is_empty()).peekable();
    // A list or a request may have an item on each line too, but its own first line leaves it open.
    let is_open = |line: &&&str| serde_json::from_str::<IgnoredAny>(line).is_err_and(|error| error.is_eof());
    if lines
        .peek()
        .filter(is_open)
        .is_some_and(|line| line.starts_with('[') || line.ends_with(['{', '[', ',', '}']))
    {
        return None;
    }
    let mut known = lines
        .enumerate()
        .filter_map(|(index, line)| Some((index, serde_json::from_str(line).ok().filter(is_line)?)));
    let (index, line) = known.next()?;
    // Someone has picked the items out of a rollout, unless its name or its other lines show that it lost its top.
    let is_named_as_rollout = name
        .file_name()
        .is_some_and(|name| name.to_string_lossy().starts_with("rollout-"));
    let is_item = |line: &Value| line["type"] == "response_item" || line.get("payload").is_none();
    let is_excerpt = line.get("payload").is_none()
        || (index == 0 && !is_named_as_rollout && is_item(&line) && known.all(|(_, line)| is_item(&line)));
    Some(
        if line["type"] == "session_meta" || (!is_excerpt && line["timestamp"].is_string()) {
            HistoryFormat::Rollout
        } else {
            HistoryFormat::Items
        },
    )
}

/// Folds a text without comments: a request, an array of items, or items one after another.
pub fn fold(name: &str, text: &str, release: &'static Release) -> serde_json::Result<LogBuilder> {
    let mut values = Deserializer::from_str(text)
        .into_iter()
        .collect::<Result<Vec<&RawValue>, _>>()?;
    let mut request = HashMap::<String, &RawValue>::new();
    if let [only] = values[..] {
        request = serde_json::from_str(only.get()).unwrap_or_default();
        request.retain(|_, value| value.get() != "null");
        let list = request.get("input").unwrap_or(&only).get();
        match serde_json::from_str(list) {
            Ok(items) => values = items,
            Err(_) => request.clear(),
        }
    }
    let format = if request.is_empty() {
        HistoryFormat::Items
    } else {
        HistoryFormat::Request
    };
    let mut fold = LogBuilder::new(release, format);
    fold.is_document = true;
    fold.begin_file(name);
    let field = |key: &str| {
        request
            .get(key)
            .and_then(|value| serde_json::from_str::<Value>(value.get()).ok())
    };
    fold.session().model = field("model").and_then(|model| model.as_str().map(str::to_owned));
    fold.session().continues = request.contains_key("previous_response_id");

    let mut at = Position { offset: 0, line: 1 };
    let mut position_of = |value: &RawValue| {
        let offset = value.get().as_ptr().addr() - text.as_ptr().addr();
        if (offset as u64) < at.offset {
            at = Position { offset: 0, line: 1 };
        }
        let newlines = memchr::memchr_iter(b'\n', &text.as_bytes()[at.offset as usize..offset]).count();
        at = Position {
            offset: offset as u64,
            line: at.line + newlines as u32,
        };
        at
    };
    // The tools come first wherever they are written, as they do for the model.
    if let Some(specs) = field("tools") {
        fold.push(position_of(request["tools"]), ParsedLine::of_tools(&specs));
    }
    for value in values {
        fold.push(
            position_of(value),
            ParsedLine::read(value.get().as_bytes(), format, release),
        );
    }
    Ok(fold)
}
