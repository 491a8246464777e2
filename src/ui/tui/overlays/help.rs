//! The help page: the keys as the user has bound them, grouped by job, and what the marks mean.

use crate::engine::release::Reach;
use crate::ui::report::{Line, Page, Role, Table};
use crate::ui::tui::keys::{Action, BINDINGS, Binding, Keymap};

/// An action that is in none of these is listed after them, under the place in which its key is active.
#[rustfmt::skip]
const JOBS: [(&str, &[Action]); 7] = [
    ("Start here", &[
        Action::Search, Action::Filter, Action::Why, Action::Fixes, Action::Check,
        Action::SwitchWay, Action::Edit, Action::NextPane, Action::Palette, Action::Quit,
    ]),
    ("Find out what is wrong", &[
        Action::FirstFinding, Action::SecondFinding, Action::ThirdFinding, Action::FourthFinding,
        Action::Notices, Action::Servers, Action::Layers, Action::Cost, Action::Verify, Action::ExportReport,
    ]),
    ("Try another setting", &[Action::WhatIf, Action::Reset, Action::Remedies, Action::Matrix]),
    ("Make a tool easier to find", &[
        Action::MoreHits, Action::FewerHits, Action::Pin, Action::Pins, Action::Suggest,
        Action::EditOutside, Action::Diff, Action::Undo, Action::Save,
    ]),
    ("Play or repair a session", &[
        Action::Call, Action::CancelSearch, Action::Rollouts, Action::CloseRollout, Action::NextFinding,
        Action::PreviousFinding, Action::Remove, Action::ClearPlay, Action::Repair,
    ]),
    ("Run servers", &[Action::StartServer, Action::Restart, Action::Reload]),
    ("Arrange the screen", &[
        Action::ShowRegistry, Action::ShowSearch, Action::ShowInspector, Action::ShowModelSees, Action::ShowHistory,
        Action::PreviousPane, Action::Zoom, Action::NextTab, Action::PreviousTab, Action::View,
        Action::FoldAll, Action::UnfoldAll, Action::Theme,
    ]),
];

const MARKS: [(Role, &str, &str); 7] = [
    (Role::Unreachable, "✗", "unreachable, failed, or cut off"),
    (Role::Warning, "!", "Codex changes its name or compacts its schema"),
    (Role::Good, "●", "loaded by a search in History"),
    (Role::Warning, "✎", "edited, and not yet in its source"),
    (Role::WhatIf, "~", "moved by the what-if"),
    (Role::Accent, "›", "the cursor"),
    (Role::Accent, "•", "the selected tool, in another pane"),
];

pub fn help(keys: &Keymap) -> Page {
    let mut page = Page::new();
    let mut unlisted: Vec<&Binding> = BINDINGS.iter().collect();
    for (title, actions) in JOBS {
        let mut bindings = Vec::new();
        for action in actions {
            bindings.extend(unlisted.extract_if(.., |binding| binding.action == *action));
        }
        page.heading(title).table(key_table(&bindings, keys));
    }
    for bindings in unlisted.chunk_by(|a, b| a.scope == b.scope) {
        page.heading(bindings[0].scope.title()).table(key_table(bindings, keys));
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

fn key_table(bindings: &[&Binding], keys: &Keymap) -> Table {
    let mut table = Table::new(&[]);
    for binding in bindings {
        let names: Vec<&str> = keys.keys(binding.action).collect();
        table.row([
            Line::of(Role::Accent, names.join(" ")).padded(10),
            Line::from(binding.help),
        ]);
    }
    table
}
