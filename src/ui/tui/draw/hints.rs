//! Chooses the actions for the key bar: those that matter most where the user is, in the order of their use.

use crate::engine::plan::Way;
use crate::ui::tui::keys::{self, Action};
use crate::ui::tui::panes::PaneId;
use crate::ui::tui::state::State;
use crate::ui::tui::world::{Selected, World};

const IN_THE_EDITOR: &[Action] = &[
    Action::NextField,
    Action::Save,
    Action::SuggestWords,
    Action::EditQuery,
    Action::UndoEdit,
    Action::PinEdited,
    Action::OpenOutside,
    Action::Back,
];

const IN_ANY_PANE: &[Action] = &[
    Action::SwitchWay,
    Action::WhatIf,
    Action::Check,
    Action::NextPane,
    Action::Palette,
    Action::Quit,
    Action::Help,
];

/// Returns each action with the words that describe it here.
pub fn hints(state: &State) -> Vec<(Action, &'static str)> {
    if let Some(overlay) = state.overlays.last() {
        return overlay.hints().to_vec();
    }
    match state.typing {
        Some(PaneId::Registry) => vec![(Action::Accept, "keep the matches"), (Action::Back, "clear")],
        Some(_) if state.focus == PaneId::Editor => vec![(Action::Back, "back to the text")],
        Some(_) => vec![
            (Action::Accept, "play"),
            (Action::NextItem, "select"),
            (Action::ViewResults, "view"),
            (Action::OlderQuery, "older query"),
            (Action::Back, "leave the box"),
        ],
        None => useful_actions(state)
            .into_iter()
            .map(|action| (action, keys::hint(action)))
            .collect(),
    }
}

fn useful_actions(state: &State) -> Vec<Action> {
    if state.focus == PaneId::Editor {
        return IN_THE_EDITOR.to_vec();
    }
    let mut actions = urgent_actions(&state.world);
    if state.focus == PaneId::Inspector && matches!(state.world.selection.subject, Selected::Finding(_)) {
        actions.extend([Action::Fixes, Action::Why, Action::Back]);
    } else {
        actions.extend(pane_actions(state.focus, state.world.way));
    }
    actions.extend(IN_ANY_PANE);
    actions
}

/// The actions that something in the setup is waiting for.
fn urgent_actions(world: &World) -> Vec<Action> {
    let mut actions = Vec::new();
    if !world.servers.waiting.is_empty() || world.idle_server().is_some() {
        actions.push(Action::StartServer);
    }
    if world.plan.setup.is_users_own() && world.servers.needs_sign_in {
        actions.push(Action::AskCodex);
    }
    if world.selected_server().is_some_and(|server| server.failure().is_some()) {
        actions.push(Action::Restart);
    }
    if world.tuning.unsaved().is_some() {
        actions.push(Action::Save);
    }
    if world.is_what_if() {
        actions.push(Action::Reset);
    }
    actions
}

fn pane_actions(pane: PaneId, way: Way) -> &'static [Action] {
    match pane {
        PaneId::Registry => &[Action::Search, Action::Filter, Action::Why, Action::Fixes, Action::Edit],
        PaneId::Search => match way {
            Way::Filter => &[Action::Search, Action::View, Action::Why, Action::Fixes, Action::Edit],
            Way::Search => &[
                Action::Search,
                Action::MoreHits,
                Action::View,
                Action::Edit,
                Action::Pin,
                Action::Call,
            ],
        },
        PaneId::ModelSees => &[Action::Search, Action::View, Action::Cost, Action::Why],
        PaneId::History => &[
            Action::NextFinding,
            Action::View,
            Action::Remove,
            Action::Call,
            Action::Rollouts,
            Action::Repair,
        ],
        PaneId::Inspector | PaneId::Editor | PaneId::Tuning => {
            &[Action::NextTab, Action::Fixes, Action::Edit, Action::Copy, Action::Zoom]
        }
    }
}
