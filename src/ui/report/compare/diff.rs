//! What changed between two plans: as a page, and as Markdown for a pull request.

use std::time::Duration;

use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use crate::analysis::compare::diff::{ChangeKind, Diff, ToolChange};
use crate::engine::text::{counted, grouped, head, printable};
use crate::ui::report::page::{Line, Page, Role};

/// GitHub refuses a comment of more than 65,536 characters.
const MAX_MARKDOWN_BYTES: usize = 60_000;
const MAX_EXCERPT_LINES: usize = 40;
const LONGEST_LINE_BYTES: usize = 1000;

/// One change in words, any of which may come from a server.
struct Told<'a> {
    tool: &'a str,
    detail: String,
    /// The lines of a changed text, each after its `-`, `+` or space.
    excerpt: Vec<String>,
}

pub fn page(diff: &Diff) -> Page {
    let mut page = Page::new();
    page.line(summary(diff));
    for group in groups(diff) {
        let kind = group[0].kind;
        page.heading(kind.title());
        let mark = match kind {
            ChangeKind::Added => Line::of(Role::Added, "+"),
            ChangeKind::Removed => Line::of(Role::Removed, "-"),
            _ => Line::of(Role::Accent, "~"),
        };
        for Told { tool, detail, excerpt } in group.iter().map(tell) {
            let name = Line::of(Role::Name, tool).about(&tool.into());
            page.item(
                mark.clone(),
                if detail.is_empty() {
                    name
                } else {
                    name.text("  ").text(detail)
                },
            );
            page.indented(|page| excerpt.iter().map(|line| coloured(line)).fold(page, Page::code_line));
        }
    }
    page
}

fn coloured(line: &str) -> Line {
    match line.chars().next() {
        Some('+') => Line::of(Role::Added, line),
        Some('-') => Line::of(Role::Removed, line),
        _ => Line::of(Role::Dim, line),
    }
}

/// Every text from a server is inside code marks that it cannot close, so it makes no link, mention, image or HTML.
pub fn markdown(diff: &Diff) -> String {
    let mut text = format!("### Tools in Codex\n\n{}\n", summary(diff));
    let mut left = diff.changes.len();
    for group in groups(diff) {
        let mut entry = format!("\n#### {}\n\n", group[0].kind.title());
        for Told { tool, detail, excerpt } in group.iter().map(tell) {
            let detail = if detail.is_empty() {
                detail
            } else {
                format!(": {}", code_span(&detail))
            };
            entry += &format!("- {}{detail}\n", code_span(tool));
            if !excerpt.is_empty() {
                let lines: String = excerpt.iter().map(|line| format!("  {}\n", printable(line))).collect();
                let fence = backticks(&lines, 3);
                entry += &format!("  {fence}diff\n{lines}  {fence}\n");
            }
            if text.len() + entry.len() > MAX_MARKDOWN_BYTES {
                return text + &format!("\nAnd {} that would not fit in a comment.\n", counted(left, "change"));
            }
            text += &std::mem::take(&mut entry);
            left -= 1;
        }
    }
    text
}

fn groups(diff: &Diff) -> impl Iterator<Item = &[ToolChange]> {
    diff.changes.chunk_by(|a, b| a.kind == b.kind)
}

fn summary(diff: &Diff) -> String {
    let parts = groups(diff).map(|group| format!("{} {}", group[0].kind.title().to_lowercase(), grouped(group.len())));
    match diff.changes.len() {
        0 => "Nothing changes for the model.".into(),
        count => format!(
            "{}: {}.",
            counted(count, "change"),
            parts.collect::<Vec<_>>().join(", ")
        ),
    }
}

fn tell(change: &ToolChange) -> Told<'_> {
    let ToolChange { before, after, .. } = change;
    let word = |value: &Value| match value {
        Value::Null => "none".to_owned(),
        Value::String(word) => word.clone(),
        _ => value.to_string(),
    };
    let arrow = || format!("{} → {}", word(before), word(after));
    let detail = match change.kind {
        ChangeKind::Added => word(after),
        ChangeKind::Removed | ChangeKind::Renamed => format!("was {}", word(before)),
        ChangeKind::Server | ChangeKind::Reach | ChangeKind::WireName | ChangeKind::Title => arrow(),
        ChangeKind::Rank => format!("{} for \"{}\"", arrow(), change.query.as_deref().unwrap_or_default()),
        ChangeKind::Tokens => {
            format!(
                "{} ({:+})",
                arrow(),
                after.as_i64().unwrap_or_default() - before.as_i64().unwrap_or_default()
            )
        }
        ChangeKind::Description
        | ChangeKind::Schema
        | ChangeKind::OutputSchema
        | ChangeKind::Instructions
        | ChangeKind::SearchText => {
            return Told {
                tool: &change.tool,
                detail: String::new(),
                excerpt: excerpt(before, after),
            };
        }
    };
    Told { tool: &change.tool, detail, excerpt: Vec::new() }
}

fn excerpt(before: &Value, after: &Value) -> Vec<String> {
    let [before, after] = [before, after].map(|value| match value {
        Value::Null => String::new(),
        Value::String(text) if text.is_empty() => String::new(),
        Value::String(text) => format!("{text}\n"),
        _ => format!("{value:#}\n"),
    });
    let diff = TextDiff::configure()
        .timeout(Duration::from_secs(1))
        .diff_lines(&before, &after);
    let mut lines = Vec::new();
    for hunk in diff.grouped_ops(2) {
        lines.extend((!lines.is_empty()).then(|| "  …".to_owned()));
        lines.extend(hunk.iter().flat_map(|step| diff.iter_changes(step)).map(|line| {
            let mark = match line.tag() {
                ChangeTag::Delete => '-',
                ChangeTag::Insert => '+',
                ChangeTag::Equal => ' ',
            };
            format!("{mark} {}", clipped(line.value().trim_end_matches('\n')))
        }));
    }
    if let rest @ 1.. = lines.len().saturating_sub(MAX_EXCERPT_LINES) {
        lines.truncate(MAX_EXCERPT_LINES);
        lines.push(format!("  … and {}", counted(rest, "more line")));
    }
    lines
}

fn clipped(text: &str) -> String {
    format!(
        "{}{}",
        head(text, LONGEST_LINE_BYTES),
        if text.len() > LONGEST_LINE_BYTES { "…" } else { "" }
    )
}

fn code_span(text: &str) -> String {
    let text = printable(&clipped(text)).into_owned();
    let (marks, padding) = (
        backticks(&text, 1),
        if text.contains('`') || text.is_empty() { " " } else { "" },
    );
    format!("{marks}{padding}{text}{padding}{marks}")
}

/// More backticks in a row than `text` has.
fn backticks(text: &str, fewest: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    "`".repeat(fewest.max(longest + 1))
}
