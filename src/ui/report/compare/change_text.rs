//! The changes of a diff in words, for both the page and the Markdown. Any of these words may come from a server.

use std::time::Duration;

use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use crate::analysis::compare::diff::{ChangeKind, Diff, LookTotals, ToolChange};
use crate::analysis::compare::pairing::Pair;
use crate::engine::text::{counted, grouped, head};
use crate::ui::report::page::{Line, Role, Table};

const CONTEXT_LINES: usize = 2;
const MAX_EXCERPT_LINES: usize = 40;
const MAX_LINE_BYTES: usize = 1000;
/// After this long, the comparison of two texts settles for a coarser result.
const COMPARISON_TIMEOUT: Duration = Duration::from_secs(1);

/// What is said about one change, after the name of its tool.
#[derive(Default)]
pub struct ChangeText {
    /// A few words, such as `listed → searchable`. It is empty for a changed text.
    pub detail: String,
    /// The lines of a changed text, each after its `-`, `+` or space.
    pub excerpt: Vec<String>,
}

impl ChangeText {
    pub fn of(change: &ToolChange) -> Self {
        let ToolChange { before, after, .. } = change;
        let detail = match change.kind {
            ChangeKind::Added => as_word(after),
            ChangeKind::Removed | ChangeKind::Renamed => format!("was {}", as_word(before)),
            ChangeKind::Server
            | ChangeKind::Reach
            | ChangeKind::Approval
            | ChangeKind::WireName
            | ChangeKind::Title => arrow(before, after),
            ChangeKind::Rank => {
                let query = change.query.as_deref().unwrap_or_default();
                format!("{} for \"{query}\"{}", arrow(before, after), what_if(change))
            }
            ChangeKind::Filter => {
                let pattern = change.pattern.as_deref().unwrap_or_default();
                let fates = arrow(before, after).replace('_', " ");
                format!("{fates} for /{pattern}/{}", what_if(change))
            }
            ChangeKind::Tokens => {
                let growth = after.as_i64().unwrap_or_default() - before.as_i64().unwrap_or_default();
                format!("{} ({growth:+})", arrow(before, after))
            }
            ChangeKind::Description
            | ChangeKind::Schema
            | ChangeKind::OutputSchema
            | ChangeKind::Instructions
            | ChangeKind::SearchText => return Self { excerpt: excerpt(before, after), ..Self::default() },
        };
        Self { detail, ..Self::default() }
    }
}

/// The changes in runs of one kind. No run is empty.
pub fn by_kind(diff: &Diff) -> impl Iterator<Item = &[ToolChange]> {
    diff.changes.chunk_by(|a, b| a.kind == b.kind)
}

/// One sentence that counts the changes of each kind.
pub fn summary(diff: &Diff) -> String {
    if diff.changes.is_empty() {
        return "Nothing changes for the model.".into();
    }
    let counts: Vec<String> = by_kind(diff)
        .map(|changes| format!("{} {}", changes[0].kind.title().to_lowercase(), grouped(changes.len())))
        .collect();
    format!("{}: {}.", counted(diff.changes.len(), "change"), counts.join(", "))
}

/// The text, ending in `…` if it is too long for one line of a diff.
pub fn shortened(text: &str) -> String {
    if text.len() > MAX_LINE_BYTES {
        format!("{}…", head(text, MAX_LINE_BYTES))
    } else {
        text.to_owned()
    }
}

fn what_if(change: &ToolChange) -> String {
    match &change.stand_in {
        Some(model) => format!(" (what-if, on {model})"),
        None => String::new(),
    }
}

/// Each kind of model in a row: the queries that find their tools, and what one look costs.
pub fn looks_table(looks: &[LookTotals]) -> Table {
    let mut table = Table::new(&["by", "on", "queries found", "tokens a look"]);
    for totals in looks {
        let label = if totals.what_if { " (what-if)" } else { "" };
        table.row([
            totals.way.into(),
            Line::from(totals.model.as_str()).with(Role::WhatIf, label),
            format!("{} of {}", before_and_after(totals.found), grouped(totals.queries)).into(),
            before_and_after(totals.tokens).into(),
        ]);
    }
    table
}

/// `12 → 11`, or one number if it stays the same.
pub fn before_and_after(counts: Pair<usize>) -> String {
    if counts.old == counts.new {
        return grouped(counts.new);
    }
    format!("{} → {}", grouped(counts.old), grouped(counts.new))
}

fn arrow(before: &Value, after: &Value) -> String {
    format!("{} → {}", as_word(before), as_word(after))
}

fn as_word(value: &Value) -> String {
    match value {
        Value::Null => "none".to_owned(),
        Value::String(word) => word.clone(),
        _ => value.to_string(),
    }
}

fn as_lines(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) if text.is_empty() => String::new(),
        Value::String(text) => format!("{text}\n"),
        _ => format!("{value:#}\n"),
    }
}

fn excerpt(before: &Value, after: &Value) -> Vec<String> {
    let before = as_lines(before);
    let after = as_lines(after);
    let diff = TextDiff::configure()
        .timeout(COMPARISON_TIMEOUT)
        .diff_lines(&before, &after);

    let mut lines = Vec::new();
    for hunk in diff.grouped_ops(CONTEXT_LINES) {
        if !lines.is_empty() {
            lines.push("  …".to_owned());
        }
        for line in hunk.iter().flat_map(|operation| diff.iter_changes(operation)) {
            let sign = match line.tag() {
                ChangeTag::Delete => '-',
                ChangeTag::Insert => '+',
                ChangeTag::Equal => ' ',
            };
            lines.push(format!("{sign} {}", shortened(line.value().trim_end_matches('\n'))));
        }
    }

    if lines.len() > MAX_EXCERPT_LINES {
        let left_out = lines.len() - MAX_EXCERPT_LINES;
        lines.truncate(MAX_EXCERPT_LINES);
        lines.push(format!("  … and {}", counted(left_out, "more line")));
    }
    lines
}
