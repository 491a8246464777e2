//! Queries as JSON: one object on each line, or an array of them.

use std::ops::Range;

use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::columns::{self, QueryColumn};
use super::row::{LineCounter, QueryRow, Rows};
use crate::analysis::tune::queries::Query;
use crate::engine::history::is_history;
use crate::engine::input::Problem;
use crate::io::json::{Json, items};

pub const EXPECTED_SHAPE: &str = r#"each line should be like {"query": "open an issue", "expect": ["SERVER/TOOL"]}"#;

pub enum JsonQueries {
    /// Objects one after another. More can be appended to such a file.
    Lines(Rows),
    Array(Rows),
    /// The text is a history, whose searches are the queries.
    History,
}

/// Returns `None` if the text is not meant as JSON.
pub fn parse(name: &str, text: &str) -> Result<Option<JsonQueries>, Problem> {
    let json = Json::new(name, text);
    if !is_meant_as_json(&json.text) {
        return Ok(None);
    }
    match json.values() {
        Ok(values) => Ok(Some(from_values(&json, &values))),
        Err(_) if text.lines().any(is_whole_object) => Ok(Some(JsonQueries::Lines(line_by_line(name, text)))),
        Err(problem) => Err(problem),
    }
}

/// A query as one line, without a line ending.
pub fn format(query: &Query) -> String {
    let mut members = vec![format!("\"query\": {}", quoted(&query.text))];
    if let Some(pattern) = &query.pattern {
        members.push(format!("\"pattern\": {}", quoted(pattern)));
    }
    let tools: Vec<String> = query.expect.iter().map(|id| quoted(id)).collect();
    members.push(format!("\"expect\": [{}]", tools.join(", ")));
    if query.is_model_written {
        members.push(format!("\"written_by\": {}", quoted(columns::MODEL)));
    }
    format!("{{{}}}", members.join(", "))
}

fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

/// An empty text counts as JSON Lines. A sheet may start with `[` too, but then no object follows.
fn is_meant_as_json(text: &str) -> bool {
    let mut characters = text.chars().filter(|c| !c.is_whitespace());
    match characters.next() {
        None | Some('{') => true,
        Some('[') => matches!(characters.next(), Some('{' | ']')),
        Some(_) => false,
    }
}

fn is_whole_object(line: &str) -> bool {
    line.starts_with('{') && without_trailing_comma(line).ends_with('}')
}

/// Lines that were copied out of an array end in commas.
fn without_trailing_comma(line: &str) -> &str {
    line.trim_end().trim_end_matches(',')
}

fn from_values(json: &Json, values: &[&RawValue]) -> JsonQueries {
    if let Some(first) = values.first()
        && let Ok(first) = serde_json::from_str(first.get())
        && is_history(&first)
    {
        return JsonQueries::History;
    }

    let mut counter = LineCounter::new(&json.text);
    let mut rows = Vec::new();
    for &value in values {
        for object in items(value).unwrap_or_else(|| vec![value]) {
            let span = with_line_ending(&json.text, json.span(object));
            let query = parse_query(json.name, counter.line_at(span.start), object);
            rows.push(query.map(|query| QueryRow { query, span }));
        }
    }

    let has_array = values.iter().any(|value| value.get().starts_with('['));
    if has_array {
        JsonQueries::Array(rows)
    } else {
        JsonQueries::Lines(rows)
    }
}

/// Extends a span to the start of the next line, if nothing but spaces follows it on its own.
fn with_line_ending(text: &str, span: Range<usize>) -> Range<usize> {
    let rest = text[span.end..].trim_start_matches([' ', '\t', '\r']);
    if rest.is_empty() {
        return span.start..text.len();
    }
    match rest.strip_prefix('\n') {
        Some(next_lines) => span.start..text.len() - next_lines.len(),
        None => span,
    }
}

/// Parses each line by itself, so that a broken line hides no other.
fn line_by_line(name: &str, text: &str) -> Rows {
    let mut rows = Vec::new();
    let mut start = 0;
    for (index, line) in text.split_inclusive('\n').enumerate() {
        let number = index + 1;
        let span = start..start + line.len();
        start = span.end;

        match Json::new(name, without_trailing_comma(line)).values() {
            Ok(values) => {
                for value in values {
                    let query = parse_query(name, number, value);
                    rows.push(query.map(|query| QueryRow { query, span: span.clone() }));
                }
            }
            Err(problem) => rows.push(Err(problem.on_line(number))),
        }
    }
    rows
}

fn parse_query(name: &str, line: usize, value: &RawValue) -> Result<Query, Problem> {
    let problem = |reason: String| Problem::new(name, reason).on_line(line);

    let object: Map<String, Value> = serde_json::from_str(value.get()).unwrap_or_default();
    let columns = QueryColumn::assign(object.keys().map(String::as_str));
    if !columns.contains(&Some(QueryColumn::Query)) && !columns.contains(&Some(QueryColumn::Pattern)) {
        return Err(problem(format!("this is not a query: {EXPECTED_SHAPE}")));
    }

    let mut texts = Vec::new();
    for ((key, value), column) in object.iter().zip(columns) {
        let Some(column) = column else {
            continue;
        };
        let values = match value {
            Value::Array(tools) if column == QueryColumn::Expect => tools.as_slice(),
            single => std::slice::from_ref(single),
        };
        for value in values {
            match value {
                Value::Null => {}
                Value::String(text) => texts.push((column, text.as_str())),
                _ if column == QueryColumn::WrittenBy => {}
                _ => return Err(problem(format!("`{key}` must hold text: {EXPECTED_SHAPE}"))),
            }
        }
    }
    columns::query(line, &texts).map_err(problem)
}
