//! Queries as JSON: one on each line, or an array of them.

use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::columns::{self, QueryColumn};
use super::{Content, LineCounter, Row, Rows};
use crate::analysis::tune::queries::Query;
use crate::engine::history::is_history;
use crate::engine::input::Problem;
use crate::io::json::{Json, items};

pub const SHAPE: &str = r#"each line should be like {"query": "open an issue", "expect": ["SERVER/TOOL"]}"#;

/// `None` if the text is not meant as JSON.
pub fn parse(name: &str, text: &str) -> Option<Result<Content, Problem>> {
    let json = Json::new(name, text);
    let mut start = json.text.chars().filter(|c| !c.is_whitespace());
    if !matches!(
        (start.next(), start.next()),
        (None | Some('{'), _) | (Some('['), Some('{' | ']'))
    ) {
        return None;
    }
    let is_object = |line: &str| line.starts_with('{') && without_end(line).ends_with('}');
    Some(match json.values() {
        Ok(values) => Ok(from_values(&json, &values)),
        Err(_) if text.lines().any(is_object) => Ok(Content::Lines(line_by_line(name, text))),
        Err(problem) => Err(problem),
    })
}

pub fn format(query: &Query) -> String {
    let expect: Vec<_> = query.expect.iter().map(|id| Value::from(&**id).to_string()).collect();
    let member = |key, text: &str| format!("\"{key}\": {}, ", Value::from(text));
    let pattern = query
        .pattern
        .as_ref()
        .map(|pattern| member("pattern", pattern))
        .unwrap_or_default();
    format!(
        "{{{}{pattern}\"expect\": [{}]}}",
        member("query", &query.text),
        expect.join(", ")
    )
}

fn from_values(json: &Json, values: &[&RawValue]) -> Content {
    if values
        .first()
        .is_some_and(|first| serde_json::from_str(first.get()).is_ok_and(|first| is_history(&first)))
    {
        return Content::History;
    }
    let mut counter = LineCounter::new(&json.text);
    let rows = values
        .iter()
        .flat_map(|&value| items(value).unwrap_or_else(|| vec![value]))
        .map(|value| {
            let mut span = json.span(value);
            let rest_of_line = json.text[span.end..].trim_start_matches([' ', '\t', '\r']);
            if let Some(after) = rest_of_line
                .strip_prefix('\n')
                .or(rest_of_line.is_empty().then_some(""))
            {
                span.end = json.text.len() - after.len();
            }
            Ok(Row {
                query: query(json.name, counter.line_at(span.start), value)?,
                span,
            })
        });
    let has_array = values.iter().any(|value| value.get().starts_with('['));
    if has_array {
        Content::Document(rows.collect())
    } else {
        Content::Lines(rows.collect())
    }
}

/// So that one broken line hides no other.
fn line_by_line(name: &str, text: &str) -> Rows {
    let mut rows = Vec::new();
    let mut end = 0;
    for (number, line) in (1..).zip(text.split_inclusive('\n')) {
        end += line.len();
        let row = |query| Row { query, span: end - line.len()..end };
        match Json::new(name, without_end(line)).values() {
            Ok(values) => rows.extend(values.iter().map(|value| query(name, number, value).map(row))),
            Err(problem) => rows.push(Err(problem.on_line(number))),
        }
    }
    rows
}

/// Lines that were copied out of an array end in commas.
fn without_end(line: &str) -> &str {
    line.trim_end().trim_end_matches(',')
}

fn query(name: &str, line: usize, value: &RawValue) -> Result<Query, Problem> {
    let problem = |why: String| Problem::new(name, why).on_line(line);
    let not_a_query = || problem(format!("this is not a query: {SHAPE}"));
    let object: Map<String, Value> = serde_json::from_str(value.get()).map_err(|_| not_a_query())?;
    let columns = QueryColumn::assign(object.keys().map(String::as_str));
    if !columns.iter().flatten().any(|&column| column != QueryColumn::Expect) {
        return Err(not_a_query());
    }
    let mut values = Vec::new();
    for ((key, value), column) in object
        .iter()
        .zip(columns)
        .filter_map(|(member, column)| Some((member, column?)))
    {
        let listed = value.as_array().filter(|_| column == QueryColumn::Expect);
        for value in listed
            .map_or(std::slice::from_ref(value), Vec::as_slice)
            .iter()
            .filter(|it| !it.is_null())
        {
            let text = value
                .as_str()
                .ok_or_else(|| problem(format!("`{key}` must hold text: {SHAPE}")))?;
            values.push((column, text.to_owned()));
        }
    }
    columns::query(line, values).map_err(problem)
}
