//! The lines above and below the panes.

use super::hints::hints;
use crate::engine::text::{counted, grouped};
use crate::ui::report::{self, Line, Role};
use crate::ui::tui::keys::Action;
use crate::ui::tui::panes::PaneId;
use crate::ui::tui::state::State;

/// The left part of a bar keeps at least this many columns when the right part needs room.
const MIN_LEFT_WIDTH: usize = 30;

pub fn header(state: &State, width: usize) -> Line {
    let world = &state.world;
    if world.is_loading {
        return Line::of(Role::Heading, " toolscope").dim(" · loading…");
    }
    let prefix = if world.is_what_if() { " WHAT-IF " } else { " " };
    let left = Line::of(Role::WhatIf, prefix).then(report::plan::headline(&world.plan));
    let right = match world.verification.badge() {
        Some(badge) => badge.text(" "),
        None => Line::new(),
    };
    left.beside(right, width, MIN_LEFT_WIDTH)
}

/// Shows an error if there is one, or else what the what-if changes, or else the most serious finding or notice.
pub fn notice(state: &State, width: usize) -> Line {
    let world = &state.world;
    let has_error = world.notices.iter().any(|(role, _)| *role == Role::Error);
    if world.is_what_if() && !has_error {
        let changes = world.applied.labels().join(", ");
        let left = Line::from(" ").with(Role::WhatIf, "what if ").text(changes);
        return left.beside(key_hint(state, Action::Reset, "reset"), width, MIN_LEFT_WIDTH);
    }

    if let Some(lead) = world.most_serious_finding() {
        let kind = lead.finding.kind;
        let text = if lead.others > 0 {
            format!("{}: {}", kind.title, grouped(lead.others + 1))
        } else {
            report::verdict::finding_line(&lead.finding).to_string()
        };
        let right = key_hint(state, Action::FirstFinding, "open");
        return marked_message(kind.harm.into(), &text).beside(right, width, MIN_LEFT_WIDTH);
    }

    let Some((role, text)) = world.notices.first() else {
        return Line::new();
    };
    let right = key_hint(state, Action::Notices, &counted(world.notices.len(), "notice"));
    marked_message(*role, text).beside(right, width, MIN_LEFT_WIDTH)
}

pub fn tabs(state: &State) -> Line {
    let mut line = Line::new();
    for id in PaneId::TABS {
        line = line.then(tab(state, id));
    }
    line
}

/// The pane whose tab is in this column.
pub fn tab_at(state: &State, column: usize) -> Option<PaneId> {
    let mut end = 0;
    for id in PaneId::TABS {
        end += tab(state, id).width();
        if column < end {
            return Some(id);
        }
    }
    None
}

fn tab(state: &State, id: PaneId) -> Line {
    let key = state.world.preferences.keys.key(id.action());
    if id == state.focus {
        Line::of(Role::Heading, format!("[{key} {}]", id.name()))
    } else {
        Line::of(Role::Dim, format!(" {key} {} ", id.name()))
    }
}

pub fn status(state: &State, width: usize) -> Line {
    let world = &state.world;
    let answer = match world.changes.answer() {
        Some(answer) => Line::from(" ").then(answer).dim(" ·"),
        None => Line::new(),
    };
    let reload = Line::from(" ").dim(&world.last_change);
    let left = match &world.message {
        None => answer.then(reload),
        Some((role, text)) if !world.has_reloaded_since_message => marked_message(*role, text),
        // On a narrow screen, what a save did matters more than any message but a warning.
        Some((role @ (Role::Warning | Role::Error), text)) => {
            marked_message(*role, text).dim(" ·").then(answer).then(reload)
        }
        Some((role, text)) => answer.then(marked_message(*role, text)).dim(" ·").then(reload),
    };

    let mut parts = Vec::new();
    let starting = world.servers.starting;
    if starting > 0 {
        parts.push(format!("starting {}…", counted(starting, "server")));
    }
    if world.servers.has_stale_list {
        parts.push("stale list".to_owned());
    }
    if world.is_planning() {
        parts.push("planning…".to_owned());
    }
    if let Some(unsaved) = world.tuning.unsaved() {
        parts.push(format!("✎ unsaved: {unsaved}"));
    }
    let mut right = Line::new();
    for part in parts {
        right = right.with(Role::Warning, part).text(" ");
    }
    left.beside(right, width, MIN_LEFT_WIDTH)
}

/// Shows as many hints as fit. The last one always shows.
pub fn key_bar(state: &State, width: usize) -> Line {
    let mut hints: Vec<Line> = hints(state)
        .into_iter()
        .map(|(action, words)| key_hint(state, action, words))
        .collect();
    let last = hints.pop().unwrap_or_default();

    let mut line = Line::new();
    for hint in hints {
        if line.width() + hint.width() + last.width() > width {
            break;
        }
        line = line.then(hint);
    }
    line.then(last)
}

fn key_hint(state: &State, action: Action, words: &str) -> Line {
    let key = state.world.preferences.keys.key(action);
    Line::from(" ").with(Role::Accent, key).dim(format!(" {words} "))
}

fn marked_message(role: Role, text: &str) -> Line {
    Line::from(" ").then(report::mark(role)).text(" ").with(role, text)
}
