//! The `<tools>` text, which names each namespace that has a deferred tool.

use std::borrow::Cow;
use std::collections::BTreeMap;

use crate::engine::config::Config;
use crate::engine::input::Setup;
use crate::engine::registry::Tool;
use crate::engine::release::{AnnouncementStyle, Feature};
use crate::engine::text::head;

const OPENING: &str = "<tools>\nDeferred tool namespaces:\n";
const CLOSING: &str = "</tools>";
const MAX_ROWS_BYTES: usize = 4096 - OPENING.len() - CLOSING.len();
/// Codex keeps this much free for the line that counts the omitted rows.
const OMISSION_LINE_BYTES: usize = 64;
const MAX_SUMMARY_LENGTH: usize = 250;
const ELLIPSIS: &str = "...";

/// A namespace and its summary, before either is cut or escaped.
struct Announced<'a> {
    name: &'a str,
    summary: &'a str,
}

/// Returns `None` if no namespace has a deferred tool.
pub fn announce(tools: &[Tool], setup: &Setup, config: &Config) -> Option<String> {
    let mut notes_by_name = BTreeMap::<&str, Cow<str>>::new();
    for tool in tools.iter().filter(|tool| tool.is_deferred() && !tool.name.is_plain()) {
        let notes = notes_by_name.entry(&tool.name.namespace).or_default();
        if notes.is_empty() {
            *notes = tool.notes();
        }
    }
    if notes_by_name.is_empty() {
        return None;
    }

    let names_only = config.settings.feature(Feature::OmitToolNamespaceDescriptions).value;
    let mut namespaces = Vec::new();
    for (name, notes) in &notes_by_name {
        let summary = if names_only { "" } else { summary(notes) };
        namespaces.push(Announced { name, summary });
    }
    let rows = match setup.release.behaviour.announcement {
        AnnouncementStyle::Greedy => rows_that_fit(namespaces.iter().map(escaped_row)),
        AnnouncementStyle::Shared => rows_sharing_the_budget(&namespaces),
    };
    Some(format!("{OPENING}{rows}{CLOSING}"))
}

/// The line of a namespace's notes that Codex uses to announce it.
pub fn summary(notes: &str) -> &str {
    notes.trim().lines().next().unwrap_or_default().trim()
}

fn row(name: &str, summary: &str) -> String {
    if summary.is_empty() {
        format!("- {name}\n")
    } else {
        format!("- {name}: {summary}\n")
    }
}

fn escaped_row(namespace: &Announced) -> String {
    let summary = first_characters(namespace.summary, MAX_SUMMARY_LENGTH);
    row(&escape_xml(namespace.name), &escape_xml(summary))
}

/// Keeps each whole row that still fits, and counts the others in a last line.
fn rows_that_fit(rows: impl Iterator<Item = String>) -> String {
    let mut text = String::new();
    let mut omitted = 0;
    for row in rows {
        if text.len() + row.len() <= MAX_ROWS_BYTES - OMISSION_LINE_BYTES {
            text += &row;
        } else {
            omitted += 1;
        }
    }
    if omitted > 0 {
        text += &format!("... {omitted} additional namespaces omitted.\n");
    }
    text
}

/// Keeps every name if they all fit, and divides the remaining bytes evenly among the summaries.
fn rows_sharing_the_budget(namespaces: &[Announced]) -> String {
    let name_rows: Vec<String> = namespaces.iter().map(|namespace| row(namespace.name, "")).collect();
    let name_bytes: usize = name_rows.iter().map(String::len).sum();
    if name_bytes > MAX_ROWS_BYTES {
        return rows_that_fit(name_rows.into_iter());
    }

    let summaries: Vec<String> = namespaces.iter().map(|namespace| capped(namespace.summary)).collect();
    let shares = divide_bytes(MAX_ROWS_BYTES - name_bytes, &summaries);
    let mut text = String::new();
    for (index, namespace) in namespaces.iter().enumerate() {
        text += &row(namespace.name, &cut_to(&summaries[index], shares[index]));
    }
    text
}

/// Returns how many bytes each summary gets. They take turns, one character at a time, until nothing more fits.
fn divide_bytes(mut budget: usize, summaries: &[String]) -> Vec<usize> {
    let mut shares = vec![0; summaries.len()];
    loop {
        let budget_before_round = budget;
        for (summary, share) in summaries.iter().zip(&mut shares) {
            let Some(next) = summary[*share..].chars().next() else {
                continue;
            };
            let separator_bytes = if *share == 0 { ": ".len() } else { 0 };
            let cost = separator_bytes + next.len_utf8();
            if cost <= budget {
                budget -= cost;
                *share += next.len_utf8();
            }
        }
        if budget == budget_before_round {
            return shares;
        }
    }
}

/// The summary in at most `bytes`. If it is cut, the ellipsis counts too.
fn cut_to(summary: &str, bytes: usize) -> String {
    if summary.len() <= bytes {
        summary.to_owned()
    } else if bytes >= ELLIPSIS.len() {
        format!("{}{ELLIPSIS}", head(summary, bytes - ELLIPSIS.len()))
    } else {
        String::new()
    }
}

fn capped(summary: &str) -> String {
    if first_characters(summary, MAX_SUMMARY_LENGTH) == summary {
        return summary.to_owned();
    }
    let start = first_characters(summary, MAX_SUMMARY_LENGTH - ELLIPSIS.len());
    format!("{start}{ELLIPSIS}")
}

fn first_characters(text: &str, count: usize) -> &str {
    match text.char_indices().nth(count) {
        Some((end, _)) => &text[..end],
        None => text,
    }
}

fn escape_xml(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace('\'', "&apos;")
}
