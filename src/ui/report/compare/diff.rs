//! What changed between two plans.

use super::change_text::{ChangeText, by_kind, looks_table, summary};
pub use super::markdown::markdown;
use crate::analysis::compare::diff::{ChangeKind, Diff, ToolChange};
use crate::ui::report::page::{Line, Page, Role};

/// The summary, then the changes under a heading for each kind.
pub fn page(diff: &Diff) -> Page {
    let mut page = Page::of(summary(diff));
    if !diff.looks.is_empty() {
        page.section("Queries", looks_table(&diff.looks));
    }
    for changes in by_kind(diff) {
        page.heading(changes[0].kind.title());
        for change in changes {
            add_change(&mut page, change);
        }
    }
    page
}

fn add_change(page: &mut Page, change: &ToolChange) {
    let ChangeText { detail, excerpt } = ChangeText::of(change);

    let sign = match change.kind {
        ChangeKind::Added => Line::of(Role::Added, "+"),
        ChangeKind::Removed => Line::of(Role::Removed, "-"),
        _ => Line::of(Role::Accent, "~"),
    };
    let id: &str = &change.tool;
    let mut title = Line::of(Role::Name, id).about(&id.into());
    if !detail.is_empty() {
        title = title.text("  ").text(detail);
    }

    let mut lines = Page::new();
    for line in &excerpt {
        lines.code_line(coloured(line));
    }
    page.item(sign, title).append_indented(lines);
}

fn coloured(line: &str) -> Line {
    match line.chars().next() {
        Some('+') => Line::of(Role::Added, line),
        Some('-') => Line::of(Role::Removed, line),
        _ => Line::of(Role::Dim, line),
    }
}
