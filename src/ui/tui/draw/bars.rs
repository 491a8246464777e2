//! The lines above and below the panes.

use crate::engine::input::ServerState;
use crate::engine::text::counted;
use crate::ui::report::{self, Line, Role};
use crate::ui::tui::keys::Action;
use crate::ui::tui::panes::PaneId;
use crate::ui::tui::state::State;

pub fn header(state: &State, width: usize) -> Line {
    let world = &state.world;
    if world.is_loading {
        return Line::of(Role::Heading, " toolscope").dim(" · loading…");
    }
    let what_if = Line::of(Role::WhatIf, if world.is_what_if() { " WHAT-IF " } else { " " });
    let verified = world
        .verification
        .badge()
        .map_or_else(Line::new, |badge| badge.text(" "));
    what_if
        .then(report::plan::headline(&world.plan))
        .beside(verified, width, 30)
}

/// What a what-if changes, or else the most serious notice.
pub fn notice(state: &State, width: usize) -> Line {
    let (world, keys) = (&state.world, &state.world.preferences.keys);
    let is_fault = |&&(role, _): &&(Role, String)| role == Role::Error;
    let (line, action, hint) = match (world.notices.iter().find(is_fault), world.notices.first()) {
        (None, _) if world.is_what_if() => {
            let line = Line::of(Role::WhatIf, "what if ").text(world.applied.labels().join(", "));
            (line, Action::Reset, "reset".into())
        }
        (_, Some((role, text))) => {
            let line = report::plan::mark(*role).text(" ").with(*role, text);
            (line, Action::Notices, counted(world.notices.len(), "notice"))
        }
        (_, None) => return Line::new(),
    };
    Line::from(" ")
        .then(line)
        .beside(key_hint(keys.key(action), &hint), width, 30)
}

pub fn tabs(state: &State) -> Line {
    PaneId::TABS.iter().fold(Line::new(), |line, &id| {
        let (role, open, close) = if id == state.focus {
            (Role::Heading, "[", "]")
        } else {
            (Role::Dim, " ", " ")
        };
        line.with(role, format!("{open}{}{close}", tab_label(state, id)))
    })
}

/// The pane whose tab is in this column.
pub fn tab_at(state: &State, column: usize) -> Option<PaneId> {
    let mut end = 0;
    PaneId::TABS.into_iter().find(|&id| {
        end += Line::from(tab_label(state, id)).width() + 2;
        column < end
    })
}

fn tab_label(state: &State, id: PaneId) -> String {
    format!("{} {}", state.world.preferences.keys.key(id.action()), id.name())
}

pub fn status(state: &State, width: usize) -> Line {
    let world = &state.world;
    let left = match &world.message {
        Some((role, text)) => {
            let said = report::plan::mark(*role).text(" ").with(*role, text);
            if world.has_reloaded_since_message {
                said.dim(" · ").dim(&world.last_change)
            } else {
                said
            }
        }
        None => Line::of(Role::Dim, &world.last_change),
    };
    let is_starting =
        |server: &&std::sync::Arc<crate::engine::input::Server>| matches!(server.state, ServerState::Starting);
    let starting = world.scene.plan.setup.servers.values().filter(is_starting).count();
    let parts = [
        (starting > 0).then(|| format!("starting {}…", counted(starting, "server"))),
        world.is_planning().then(|| "planning…".into()),
        world.tuning.unsaved().map(|unsaved| format!("✎ unsaved: {unsaved}")),
    ];
    let right = parts
        .into_iter()
        .flatten()
        .fold(Line::new(), |line, part| line.with(Role::Warning, part).text(" "));
    Line::from(" ").then(left).beside(right, width, 30)
}

/// As many of the hints that apply as fit. The last one always shows.
pub fn key_bar(state: &State, width: usize) -> Line {
    let mut hints: Vec<Line> = state.hints().iter().map(|(key, hint)| key_hint(key, hint)).collect();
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

fn key_hint(key: &str, hint: &str) -> Line {
    Line::from(" ").with(Role::Accent, key).dim(format!(" {hint} "))
}
