//! The `<tools>` text, which names each namespace that has a deferred tool.

use std::borrow::Cow;
use std::collections::BTreeMap;

use crate::engine::config::Config;
use crate::engine::input::Setup;
use crate::engine::registry::Tool;
use crate::engine::release::{AnnouncementStyle, Exposure, Feature};
use crate::engine::text::head;

const OPENING: &str = "<tools>\nDeferred tool namespaces:\n";
const CLOSING: &str = "</tools>";
const ROWS_BUDGET: usize = 4096 - OPENING.len() - CLOSING.len();
/// Kept free for the line that counts skipped rows.
const OMISSION_RESERVE: usize = 64;
const LONGEST_SUMMARY: usize = 250;
const ELLIPSIS: &str = "...";

pub fn announce(tools: &[Tool], setup: &Setup, config: &Config) -> Option<String> {
    let mut notes = BTreeMap::<&str, Cow<str>>::new();
    for tool in tools
        .iter()
        .filter(|tool| tool.exposure().is_some_and(Exposure::is_deferred) && !tool.name.is_plain())
    {
        let kept = notes.entry(&tool.name.namespace).or_default();
        if kept.is_empty() {
            *kept = tool.notes();
        }
    }
    let names_only = config.settings.feature(Feature::OmitToolNamespaceDescriptions).value;
    let summaries = notes
        .iter()
        .map(|(&name, notes)| (name, if names_only { "" } else { summary(notes) }));
    let summaries: Vec<_> = summaries.collect();
    let rows = match setup.release.behaviour.announcement {
        AnnouncementStyle::Greedy => greedy(
            summaries
                .iter()
                .map(|&(name, text)| row(&escape(name), &escape(first(text, LONGEST_SUMMARY)))),
        ),
        AnnouncementStyle::Shared => shared(&summaries),
    };
    (!summaries.is_empty()).then(|| format!("{OPENING}{rows}{CLOSING}"))
}

/// The one line by which a namespace is announced.
pub fn summary(notes: &str) -> &str {
    notes.trim().lines().next().unwrap_or_default().trim()
}

pub fn row(name: &str, summary: &str) -> String {
    if summary.is_empty() {
        format!("- {name}\n")
    } else {
        format!("- {name}: {summary}\n")
    }
}

/// Keeps each whole row that still fits.
fn greedy(rows: impl Iterator<Item = String>) -> String {
    let (mut text, mut skipped) = (String::new(), 0);
    for row in rows {
        if text.len() + row.len() <= ROWS_BUDGET - OMISSION_RESERVE {
            text += &row;
        } else {
            skipped += 1;
        }
    }
    if skipped > 0 {
        text += &format!("... {skipped} additional namespaces omitted.\n");
    }
    text
}

/// Charges every name, then deals out the rest in rounds, a character to each summary.
fn shared(summaries: &[(&str, &str)]) -> String {
    let bare = || summaries.iter().map(|(name, _)| row(name, ""));
    let Some(mut left) = ROWS_BUDGET.checked_sub(bare().map(|row| row.len()).sum()) else {
        return greedy(bare());
    };
    let texts: Vec<String> = summaries.iter().map(|(_, text)| capped(text)).collect();
    let mut dealt = vec![0; texts.len()];
    let mut playing: Vec<usize> = (0..texts.len()).collect();
    while !playing.is_empty() {
        playing.retain(|&at| {
            let Some(next) = texts[at][dealt[at]..].chars().next() else {
                return false;
            };
            let cost = next.len_utf8() + if dealt[at] == 0 { ": ".len() } else { 0 };
            let fits = cost <= left;
            if fits {
                left -= cost;
                dealt[at] += next.len_utf8();
            }
            fits
        });
    }
    let rows = summaries
        .iter()
        .zip(&texts)
        .zip(dealt)
        .map(|(((name, _), text), dealt)| match dealt.checked_sub(ELLIPSIS.len()) {
            _ if dealt == text.len() => row(name, text),
            Some(bytes) => row(name, &format!("{}{ELLIPSIS}", head(text, bytes))),
            None => row(name, ""),
        });
    rows.collect()
}

fn capped(text: &str) -> String {
    if first(text, LONGEST_SUMMARY) == text {
        text.into()
    } else {
        format!("{}{ELLIPSIS}", first(text, LONGEST_SUMMARY - ELLIPSIS.len()))
    }
}

fn first(text: &str, characters: usize) -> &str {
    text.char_indices()
        .nth(characters)
        .map_or(text, |(end, _)| &text[..end])
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace('\'', "&apos;")
}
