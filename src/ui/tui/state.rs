//! All that the explorer knows, and what follows from it for the layout and the keys.

use std::path::PathBuf;

use ratatui::layout::Rect;

use super::event::Effects;
use super::keys::{Action, Scope};
use super::layout::{Areas, Arrangement, size_inside};
use super::overlays::{Dialog, Overlay};
use super::panes::{PaneId, Panes};
use super::preferences::{Places, Preferences};
use super::world::World;
use crate::engine::plan::Way;

#[derive(Default)]
pub struct ExplorerOptions {
    pub places: Places,
    /// `--queries`.
    pub pins_file: Option<PathBuf>,
    /// A notice to open with.
    pub greeting: Option<String>,
}

pub struct State {
    pub(super) screen: Rect,
    pub(super) world: World,
    pub(super) panes: Panes,
    pub(super) focus: PaneId,
    /// The last pane with the focus that was neither the inspector nor the editor.
    pub(super) main: PaneId,
    pub(super) is_zoomed: bool,
    /// The pane whose box takes the keys.
    pub(super) typing: Option<PaneId>,
    /// The last one is on top.
    pub(super) overlays: Vec<Overlay>,
    /// The fix that the what-if is a preview of.
    pub(super) previewed: Option<Dialog>,
    pub(super) quits_when_saved: bool,
}

impl State {
    pub fn new(options: ExplorerOptions, (columns, rows): (u16, u16)) -> Self {
        let preferences = Preferences::read(&options.places);
        Self {
            screen: Rect::new(0, 0, columns, rows),
            panes: Panes::new(&preferences),
            world: World::new(preferences, options.pins_file, options.greeting),
            focus: PaneId::Registry,
            main: PaneId::Registry,
            is_zoomed: false,
            typing: None,
            overlays: Vec::new(),
            previewed: None,
            quits_when_saved: false,
        }
    }

    pub(super) fn areas(&self) -> Areas {
        let has_notice = self.world.is_what_if() || !self.world.notices.is_empty();
        Areas::of(
            self.screen,
            Arrangement {
                focus: self.focus,
                main: self.main,
                is_zoomed: self.is_zoomed,
                has_notice,
            },
        )
    }

    pub(super) fn active_pane(&self) -> PaneId {
        self.typing.unwrap_or(self.focus)
    }

    pub(super) fn focus_on(&mut self, pane: PaneId) {
        (self.focus, self.typing) = (pane, None);
        if !matches!(pane, PaneId::Inspector | PaneId::Editor) {
            self.main = pane;
        }
    }

    /// Brings everything in view up to date with what has changed.
    pub(super) fn refresh(&mut self, effects: &mut Effects) {
        self.world.refresh(effects);
        if self.focus == PaneId::Editor && self.world.editable().is_none() {
            self.focus_on(self.main);
        }
        self.panes.search.is_typing = self.typing == Some(PaneId::Search);
        self.panes.registry.is_typing = self.typing == Some(PaneId::Registry);
        let areas = self.areas();
        // The editor may change what Search ranks, and Search the selection that the others show.
        let mut shown = areas.panes.clone();
        shown.sort_by_key(|&(id, _)| (id != PaneId::Editor, id != PaneId::Search));
        for (id, area) in shown {
            self.panes
                .get_mut(id)
                .refresh(&mut self.world, size_inside(area), effects);
        }
        if let Some(overlay) = self.overlays.last_mut() {
            overlay.refresh(&self.world, &areas, effects);
        }
    }

    pub(super) fn scopes(&self) -> &'static [Scope] {
        use Scope::{Always, Editor, History, Moving, Panes, Registry, Typing};
        match (self.overlays.last(), self.typing, self.focus) {
            (Some(Overlay::Menu(_) | Overlay::Prompt(_)), ..) | (None, Some(_), _) => &[Always, Typing],
            (Some(_), ..) => &[Always, Moving],
            (None, None, PaneId::Editor) => &[Always, Editor],
            (None, None, PaneId::Registry) => &[Always, Moving, Panes, Registry],
            (None, None, PaneId::History) => &[Always, Moving, Panes, History],
            (None, None, _) => &[Always, Moving, Panes],
        }
    }

    /// The keys that matter most now, each with its hint.
    pub(super) fn hints(&self) -> Vec<(String, String)> {
        let keys = &self.world.preferences.keys;
        let named = |&(action, hint): &(Action, &str)| (keys.key(action).to_owned(), hint.to_owned());
        let own = match (self.overlays.last(), self.typing) {
            (Some(overlay), _) => overlay.hints(),
            (None, Some(PaneId::Search)) if self.focus != PaneId::Editor => &[
                (Action::Accept, "play in History"),
                (Action::NextItem, "select"),
                (Action::OlderQuery, "older query"),
                (Action::Back, "leave the box"),
            ][..],
            (None, Some(PaneId::Registry)) => &[(Action::Accept, "keep the filter"), (Action::Back, "clear it")],
            (None, Some(_)) => &[(Action::Back, "back to the text")],
            (None, None) => &[],
        };
        let actions = if own.is_empty() {
            self.useful_actions()
        } else {
            Vec::new()
        };
        own.iter()
            .copied()
            .chain(actions.into_iter().map(|action| (action, action.binding().hint)))
            .map(|hint| named(&hint))
            .collect()
    }

    fn useful_actions(&self) -> Vec<Action> {
        use Action::*;
        let world = &self.world;
        if self.focus == PaneId::Editor {
            return vec![
                NextField,
                Save,
                SuggestWords,
                EditQuery,
                UndoEdit,
                PinEdited,
                OpenOutside,
                Back,
            ];
        }
        let timely = [
            (
                !world.waiting_servers().is_empty() || world.idle_server().is_some(),
                StartServer,
            ),
            (
                world.selected_server().is_some_and(|own| own.failure().is_some()),
                Restart,
            ),
            (world.tuning.unsaved().is_some(), Save),
            (world.is_what_if(), Reset),
        ];
        let own: &[Action] = match self.focus {
            PaneId::Registry => &[Search, Filter, Why, Fixes, Edit],
            PaneId::Search if world.way == Way::Filter => &[Search, View, Why, Fixes, Edit],
            PaneId::Search => &[Search, MoreHits, View, Edit, Pin, Call],
            PaneId::ModelSees => &[Search, View, Cost, Why],
            PaneId::History => &[NextFinding, View, Remove, Call, Rollouts, Repair],
            _ => &[NextTab, Fixes, Edit, Copy, Zoom],
        };
        let timely = timely
            .into_iter()
            .filter_map(|(applies, action)| applies.then_some(action));
        timely
            .chain(own.iter().copied())
            .chain([SwitchWay, WhatIf, Check, NextPane, Palette, Quit, Help])
            .collect()
    }
}
