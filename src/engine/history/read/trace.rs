//! Finds the requests in the trace of a request recorder, which has one on each line.

use std::borrow::Cow;
use std::collections::HashMap;

use serde_json::value::RawValue;

use crate::engine::text::without_comments;

/// The keys under which recorders put a request, or its body.
const WRAPPER_KEYS: [&str; 6] = ["request", "body", "request_body", "requestBody", "json", "data"];
const MAX_WRAPPER_DEPTH: usize = 3;
const MAX_LEADING_LINES: usize = 20;

pub struct TracedRequest<'a> {
    pub line: usize,
    pub body: Cow<'a, str>,
}

/// Which request of a trace a history is.
#[derive(Clone, Debug, PartialEq)]
pub struct TracePlace {
    pub line: usize,
    /// How many requests the trace holds.
    pub requests: usize,
    /// The lines of the other requests that have an error.
    pub other_failing_lines: Vec<usize>,
}

/// The requests of a trace. Its other lines, such as responses or a last line that is cut short, are passed over.
///
/// A text that is nothing but one body is no trace, and has none.
pub fn requests(text: &str) -> Vec<TracedRequest<'_>> {
    let mut requests = Vec::new();
    for (line, json) in (1..).zip(text.lines()) {
        // An indented line is a part of some larger document.
        if json.starts_with('{')
            && let Some(body) = body_in(json, MAX_WRAPPER_DEPTH)
        {
            requests.push(TracedRequest { line, body });
        }
    }
    if let [only] = &requests[..]
        && without_comments(text).trim() == only.body
    {
        return Vec::new();
    }
    requests
}

/// Whether one of the first lines of a text holds a request. A recorder may note other calls before the first.
pub fn starts_with_request(text: &str) -> bool {
    let mut first_lines = text
        .lines()
        .take(MAX_LEADING_LINES)
        .take_while(|line| !line.starts_with(' '));
    first_lines.any(|line| line.starts_with('{') && body_in(line, MAX_WRAPPER_DEPTH).is_some())
}

/// The body of a request: the JSON itself, or what one of its keys holds, perhaps as a string.
fn body_in(json: &str, depth: usize) -> Option<Cow<'_, str>> {
    let json = json.trim();
    // This spares most other files the parsing. The key may be inside a string, and then its quotes are escaped.
    let has_key = json.contains(r#""input""#) || json.contains(r#""input\""#);
    if !has_key || !json.starts_with(['{', '"']) {
        return None;
    }
    if let Ok(unquoted) = serde_json::from_str::<String>(json) {
        let body = body_in(&unquoted, depth.checked_sub(1)?)?;
        return Some(body.replace(['\r', '\n'], " ").into());
    }

    let fields: HashMap<String, &RawValue> = serde_json::from_str(json).ok()?;
    if fields.get("input").is_some_and(|input| input.get().starts_with('[')) {
        return Some(json.into());
    }
    let depth = depth.checked_sub(1)?;
    WRAPPER_KEYS
        .iter()
        .find_map(|key| body_in(fields.get(*key)?.get(), depth))
}
