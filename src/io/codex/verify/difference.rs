//! One difference between the prediction and what Codex sent.

use serde::Serialize;
use serde_json::Value;

use crate::engine::text::{head, printable};

/// An excerpt starts this far before the first byte that differs.
const LEAD_BYTES: usize = 30;
const EXCERPT_BYTES: usize = 140;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Difference {
    /// A tool's id, or `request` for a difference that belongs to no one tool.
    pub tool: String,
    /// A path such as `deferred.parameters.required`. For a tool it starts with `listed`, `deferred`, `declared` or
    /// `all_tools`.
    pub field: String,
    /// A side that has nothing there is null.
    pub predicted: Value,
    pub actual: Value,
}

impl Difference {
    /// The prediction and what Codex sent, each on one short line that starts near where the two first differ.
    pub fn excerpts(&self) -> [String; 2] {
        let predicted = as_text(&self.predicted);
        let actual = as_text(&self.actual);
        let common_bytes = predicted
            .bytes()
            .zip(actual.bytes())
            .take_while(|(left, right)| left == right)
            .count();
        let start = predicted.floor_char_boundary(common_bytes.saturating_sub(LEAD_BYTES));
        [excerpt(&predicted, start), excerpt(&actual, start)]
    }
}

/// Adds a difference for each place under `field` where the two values differ. Objects are compared key by key.
pub fn push_differences(tool: &str, field: &str, predicted: &Value, actual: &Value, differences: &mut Vec<Difference>) {
    if let (Value::Object(predicted_fields), Value::Object(actual_fields)) = (predicted, actual) {
        let unpredicted_keys = actual_fields.keys().filter(|key| !predicted_fields.contains_key(*key));
        for key in predicted_fields.keys().chain(unpredicted_keys) {
            let path = if field.is_empty() {
                key.clone()
            } else {
                format!("{field}.{key}")
            };
            push_differences(tool, &path, &predicted[key], &actual[key], differences);
        }
    } else if predicted != actual {
        differences.push(Difference {
            tool: tool.to_owned(),
            field: field.to_owned(),
            predicted: predicted.clone(),
            actual: actual.clone(),
        });
    }
}

fn as_text(value: &Value) -> String {
    match value {
        Value::Null => "(nothing)".to_owned(),
        Value::String(text) => text.clone(),
        _ => value.to_string(),
    }
}

fn excerpt(text: &str, start: usize) -> String {
    let shown = head(&text[start..], EXCERPT_BYTES);
    let before = if start > 0 { "…" } else { "" };
    let after = if start + shown.len() < text.len() { "…" } else { "" };
    format!("{before}{}{after}", printable(shown))
}
