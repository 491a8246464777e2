//! A diff as Markdown, for a comment on a pull request.
//!
//! Every text from a server stands inside backticks that it cannot close, so it makes no link, mention, image or HTML.

use super::change_text::{ChangeText, by_kind, looks_table, shortened, summary};
use crate::analysis::compare::diff::{Diff, ToolChange};
use crate::engine::text::{counted, printable};
use crate::ui::report::page::{Page, code_span, enclosing_backticks};

/// GitHub refuses a comment of more than 65,536 characters.
const MAX_BYTES: usize = 60_000;

/// The summary, then as many changes as fit in one comment.
pub fn markdown(diff: &Diff) -> String {
    let mut text = format!("### Tools in Codex\n\n{}\n", summary(diff));
    if !diff.looks.is_empty() {
        text += &format!("\n{}", Page::from(looks_table(&diff.looks)).markdown());
    }
    let mut remaining = diff.changes.len();

    for changes in by_kind(diff) {
        for (index, change) in changes.iter().enumerate() {
            // A heading is written together with its first item, so that the comment never ends on one.
            let mut entry = list_item(change);
            if index == 0 {
                entry = format!("\n#### {}\n\n{entry}", change.kind.title());
            }

            if text.len() + entry.len() > MAX_BYTES {
                text += &format!(
                    "\nAnd {} that would not fit in a comment.\n",
                    counted(remaining, "change")
                );
                return text;
            }
            text += &entry;
            remaining -= 1;
        }
    }
    text
}

fn list_item(change: &ToolChange) -> String {
    let ChangeText { detail, excerpt } = ChangeText::of(change);

    let mut item = format!("- {}", short_code(&change.tool));
    if !detail.is_empty() {
        item += &format!(": {}", short_code(&detail));
    }
    item.push('\n');

    if !excerpt.is_empty() {
        let lines: String = excerpt.iter().map(|line| format!("  {}\n", printable(line))).collect();
        let fence = enclosing_backticks(&lines, 3);
        item += &format!("  {fence}diff\n{lines}  {fence}\n");
    }
    item
}

fn short_code(text: &str) -> String {
    code_span(&printable(&shortened(text)))
}
