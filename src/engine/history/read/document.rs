//! Tells which form a history has, and reads those that are one JSON text: a list of items, or the body of a request.

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Deserializer, Value};

use super::line::ParsedLine;
use super::log_builder::LogBuilder;
use super::record::Position;
use super::session::HistoryFormat;
use crate::engine::history::item::kind::RowKind;
use crate::engine::release::Release;
use crate::engine::text::without_comments;

/// Matches the start of a `session_meta` line, even if the rest is cut off.
static HEADER_START: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^\{[^\n{\[]*"type"\s*:\s*"session_meta"\s*,\s*"payload""#).expect("the pattern is valid")
});

/// Whether a JSON value is a history, or one line of a history.
pub fn is_history(value: &Value) -> bool {
    if let Value::Array(values) = value {
        return values.iter().any(is_history_line);
    }
    let is_request = value["input"].is_array();
    is_request || is_history_line(value)
}

fn is_history_line(value: &Value) -> bool {
    let line_types = &Release::newest().history.line_types;
    let is_rollout_line = line_types.iter().any(|name| value["type"] == *name) && value["payload"].is_object();
    is_rollout_line || RowKind::of(value).is_some()
}

/// The format of a file that starts with this text, if it holds a history with one JSON value on each line.
pub fn format_of_lines(path: &Path, start: &str) -> Option<HistoryFormat> {
    if HEADER_START.is_match(start.trim_start()) {
        return Some(HistoryFormat::Rollout);
    }
    let start = without_comments(start);
    let lines: Vec<_> = start.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    if opens_a_document(lines.first()?) {
        return None;
    }

    let first_line = lines.iter().find_map(|line| parse_history_line(line))?;
    let is_rollout = if first_line["type"] == "session_meta" {
        true
    } else if first_line.get("payload").is_none() || !first_line["timestamp"].is_string() {
        false
    } else {
        // These are either the items that someone picked out of a rollout, or a rollout that has lost its top.
        is_named_like_a_rollout(path) || !holds_only_items(&lines)
    };
    if is_rollout {
        Some(HistoryFormat::Rollout)
    } else {
        Some(HistoryFormat::Items)
    }
}

/// A list or a request may have an item on each line too, but its first line opens a value that it does not close.
fn opens_a_document(first_line: &str) -> bool {
    let is_unclosed = serde_json::from_str::<IgnoredAny>(first_line).is_err_and(|error| error.is_eof());
    is_unclosed && (first_line.starts_with('[') || first_line.ends_with(['{', '[', ',', '}']))
}

fn parse_history_line(line: &str) -> Option<Value> {
    serde_json::from_str(line).ok().filter(is_history_line)
}

fn is_named_like_a_rollout(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.to_string_lossy().starts_with("rollout-"))
}

/// Whether the first line is an item, and so is every later line that belongs to a history at all.
fn holds_only_items(lines: &[&str]) -> bool {
    let starts_with_history = lines.first().is_some_and(|line| parse_history_line(line).is_some());
    let mut history_lines = lines.iter().filter_map(|line| parse_history_line(line));
    starts_with_history && history_lines.all(|line| line["type"] == "response_item" || line.get("payload").is_none())
}

/// Reads a text that has no comments: a request, an array of items, or items one after another.
pub fn read(name: &str, text: &str, release: &'static Release) -> serde_json::Result<LogBuilder> {
    let document = Document::parse(text)?;
    let format = if document.request.is_empty() {
        HistoryFormat::Items
    } else {
        HistoryFormat::Request
    };

    let mut builder = LogBuilder::for_document(release, format);
    builder.begin_file(name);
    let session = builder.session_mut();
    session.continues = ["previous_response_id", "conversation"]
        .iter()
        .any(|key| document.request.contains_key(*key));
    if let Some(model) = document.request.get("model") {
        session.model = serde_json::from_str(model.get()).ok();
    }

    // The tools come first wherever they are written, as they do for the model.
    if let Some(tools) = document.request.get("tools")
        && let Ok(specs) = serde_json::from_str(tools.get())
    {
        let position = Locator::new(text).locate(tools);
        builder.push(position, ParsedLine::of_request_tools(&specs));
    }
    let mut locator = Locator::new(text);
    for item in document.items {
        let line = ParsedLine::read(item.get().as_bytes(), format, release);
        builder.push(locator.locate(item), line);
    }
    Ok(builder)
}

/// The parts of a document, each still a slice of its text.
struct Document<'a> {
    items: Vec<&'a RawValue>,
    /// The fields of a request that are not null. Any other document has none.
    request: HashMap<String, &'a RawValue>,
}

impl<'a> Document<'a> {
    fn parse(text: &'a str) -> serde_json::Result<Self> {
        let values: Vec<&RawValue> = Deserializer::from_str(text).into_iter().collect::<Result<_, _>>()?;
        if let [only_value] = values[..] {
            let mut request: HashMap<String, &RawValue> = serde_json::from_str(only_value.get()).unwrap_or_default();
            request.retain(|_, value| value.get() != "null");

            let list = request.get("input").copied().unwrap_or(only_value);
            if let Ok(items) = serde_json::from_str(list.get()) {
                return Ok(Self { items, request });
            }
        }
        Ok(Self { items: values, request: HashMap::new() })
    }
}

/// Finds where values start in the text that they are slices of. It must be given them in the order of the text.
struct Locator<'a> {
    text: &'a str,
    offset: usize,
    line: u32,
}

impl<'a> Locator<'a> {
    fn new(text: &'a str) -> Self {
        Self { text, offset: 0, line: 1 }
    }

    fn locate(&mut self, value: &RawValue) -> Position {
        let offset = value.get().as_ptr().addr() - self.text.as_ptr().addr();
        let passed = &self.text.as_bytes()[self.offset..offset];
        self.line += memchr::memchr_iter(b'\n', passed).count() as u32;
        self.offset = offset;
        Position { offset: offset as u64, line: self.line }
    }
}
