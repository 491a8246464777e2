//! The help page: the keys as the user has bound them, and what the marks mean.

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
    for bindings in BINDINGS.chunk_by(|a, b| a.scope == b.scope) {
        let mut table = Table::new(&[]);
        for binding in bindings {
            let names: Vec<&str> = keys.keys(binding.action).collect();
            table.row([
                Line::of(Role::Accent, names.join(" ")).padded(10),
                Line::from(binding.help),
            ]);
        }
        page.heading(bindings[0].scope.title()).table(table);
    }

    let mut marks = Table::new(&[]);
    for (role, sign, meaning) in MARKS {
        marks.row([Line::of(role, sign), Line::from(meaning)]);
    }
    page.heading("Marks").table(marks);

    let mut reaches = Table::new(&[]);
    for &reach in Reach::ALL {
        reaches.row([Line::of(reach.into(), reach.word()), Line::from(reach.meaning())]);
    }
    page.heading("Reach").table(reaches);

    page.heading("Mouse")
        .line("Click a pane, a row or a tab. The wheel scrolls. Hold Shift to select text.");
    page
}
