//! The keys as the user has bound them, and what the marks mean.

use crate::engine::release::Reach;
use crate::ui::report::{Line, Page, Role, Table};
use crate::ui::tui::keys::{BINDINGS, Keymap};

const MARKS: [(Role, &str, &str); 8] = [
    (Role::Unreachable, "✗", "unreachable, failed, or cut off"),
    (Role::Warning, "!", "Codex changes its name or compacts its schema"),
    (Role::Good, "●", "loaded by a search in History"),
    (Role::Warning, "✎", "edited, and not yet in its source"),
    (Role::WhatIf, "~", "moved by the what-if"),
    (Role::Warning, "=", "tied: Codex orders these at random"),
    (Role::Accent, "›", "the cursor"),
    (Role::Accent, "•", "the selected tool, in another pane"),
];

pub fn help(keys: &Keymap) -> Page {
    let mut page = Page::new();
    for scope in BINDINGS.chunk_by(|a, b| a.scope == b.scope) {
        let mut table = Table::new(&[]);
        for binding in scope {
            let bound = keys.keys(binding.action).collect::<Vec<_>>().join(" ");
            table.row([Line::of(Role::Accent, bound).padded(10), Line::from(binding.help)]);
        }
        page.heading(scope[0].scope.title()).table(table);
    }
    let (mut marks, mut reaches) = (Table::new(&[]), Table::new(&[]));
    MARKS
        .iter()
        .for_each(|&(role, sign, meaning)| marks.row([Line::of(role, sign), meaning.into()]));
    Reach::ALL
        .iter()
        .for_each(|&reach| reaches.row([Line::of(reach.into(), reach.word()), reach.meaning().into()]));
    page.heading("Marks").table(marks).heading("Reach").table(reaches);
    page.heading("Mouse")
        .line("Click a pane, a row or a tab. The wheel scrolls. Hold Shift to select text.");
    page
}
