//! Moves the focus, the cursors and the selection.

use super::step::Step;
use crate::ui::report::Role;
use crate::ui::tui::overlays::Overlay;
use crate::ui::tui::panes::{Pane, PaneId, Tab, cycled};
use crate::ui::tui::widgets::{Motion, TextField};
use crate::ui::tui::world::{Pick, Selected};

impl Step<'_> {
    /// Gives a pane the focus. The inspector shows a history item only while History or the inspector has it.
    pub(super) fn focus(&mut self, pane: PaneId) {
        self.stop_typing();
        self.state.focus_on(pane);

        let selection = &mut self.state.world.selection;
        if pane == PaneId::History {
            selection.subject = Selected::Item { place: 0, row: 0 };
        } else if pane != PaneId::Inspector && selection.history_row().is_some() {
            selection.subject = match selection.tool_id() {
                Some(_) => Selected::Tool,
                None => Selected::Overview,
            };
        }
    }

    /// Moves the cursor of whatever has the keys.
    pub(super) fn go(&mut self, motion: Motion) {
        let Some(overlay) = self.state.overlays.last_mut() else {
            self.go_in(self.state.active_pane(), motion);
            return;
        };
        if let Some(list) = overlay.list() {
            list.go(motion);
        }
    }

    /// Selects the next result. In the empty search box, it takes the suggested query instead.
    pub(super) fn next_item(&mut self) {
        let state = &*self.state;
        let is_in_search_box = state.overlays.is_empty() && state.typing == Some(PaneId::Search);
        if is_in_search_box
            && state.world.query.is_empty()
            && let Some(example) = state.panes.search.example.clone()
        {
            self.change_text_box(|field| *field = TextField::new(&example));
        } else {
            self.go(Motion::By(1));
        }
    }

    pub(super) fn go_in(&mut self, pane: PaneId, motion: Motion) {
        self.state.panes.get_mut(pane).list().go(motion);
        if self.state.focus != PaneId::Editor {
            self.select_in(pane);
        }
    }

    /// Selects what is under the pane's cursor.
    pub(super) fn select_in(&mut self, pane: PaneId) {
        let world = &mut self.state.world;
        if let Some(pick) = self.state.panes.get(pane).pick(world) {
            let is_held = matches!(pick, Pick::Tool(_)) && pane != PaneId::Search;
            world.selection.pick(pick, &world.plan);
            world.selection.is_held = is_held;
        }
    }

    pub(super) fn start_typing(&mut self, pane: PaneId) {
        self.focus(pane);
        self.state.typing = Some(pane);
    }

    pub(super) fn stop_typing(&mut self) {
        if self.state.typing == Some(PaneId::Search) {
            let recall = &mut self.state.panes.search.recall;
            recall.remember(&self.state.world.query, &mut self.effects);
        }
        self.state.typing = None;
    }

    /// Leaves the innermost thing that there is to leave.
    pub(super) fn back(&mut self) {
        let state = &mut *self.state;
        state.quits_when_saved = false;
        let find_box = &mut state.panes.registry.find_box;

        if !state.overlays.is_empty() {
            state.overlays.pop();
        } else if state.typing == Some(PaneId::Search) {
            self.stop_typing();
        } else if state.typing == Some(PaneId::Registry) {
            *find_box = TextField::default();
            state.typing = None;
        } else if state.focus == PaneId::Editor {
            state.focus_on(state.main);
        } else if state.is_zoomed {
            state.is_zoomed = false;
        } else if matches!(state.world.selection.subject, Selected::Finding(_)) {
            state.world.selection.subject = Selected::Overview;
            state.focus_on(state.main);
        } else if state.focus == PaneId::Inspector {
            state.focus_on(state.main);
        } else if state.focus == PaneId::Registry && !find_box.text().is_empty() {
            *find_box = TextField::default();
        } else if state.world.selection.is_held && state.focus == PaneId::Search {
            state.world.selection.is_held = false;
        } else {
            state.world.selection.is_held = false;
            state.world.selection.subject = Selected::Overview;
        }
    }

    /// Folds or unfolds the row under the cursor. If the row is not a group, it is inspected instead.
    pub(super) fn open_row(&mut self) {
        if !self.state.overlays.is_empty() {
            self.go_to_linked_tool();
            return;
        }
        let pane = self.state.focus;
        let world = &self.state.world;
        if pane == PaneId::Inspector && world.selection.subject == Selected::Overview && world.health.lead(0).is_some()
        {
            self.open_finding(0);
            return;
        }
        let was_a_group = self.state.panes.get_mut(pane).toggle();
        if !was_a_group {
            self.select_in(pane);
            self.focus(PaneId::Inspector);
        }
    }

    /// Closes the viewer, and shows the tool under its cursor in Registry.
    fn go_to_linked_tool(&mut self) {
        let state = &mut *self.state;
        let Some(Overlay::Viewer(viewer)) = state.overlays.last() else {
            return;
        };
        let Some(index) = viewer.pager.tool().and_then(|id| state.world.plan.position(id)) else {
            return;
        };

        state.world.selection.pick(Pick::Tool(index), &state.world.plan);
        state.world.selection.is_held = true;
        state.panes.registry.find_box = TextField::default();
        state.overlays.clear();
        self.focus(PaneId::Registry);
    }

    pub(super) fn go_left(&mut self) {
        if !self.state.overlays.is_empty() {
            return;
        }
        if self.state.focus != PaneId::Registry {
            self.switch_tab(-1);
            return;
        }
        let has_folded = self.state.panes.registry.fold(Some(false));
        if !has_folded {
            self.state.panes.registry.go_to_parent();
            self.select_in(PaneId::Registry);
        }
    }

    pub(super) fn go_right(&mut self) {
        if !self.state.overlays.is_empty() {
            return;
        }
        if self.state.focus == PaneId::Registry {
            let has_unfolded = self.state.panes.registry.fold(Some(true));
            if !has_unfolded {
                self.go(Motion::By(1));
            }
            return;
        }
        let has_unfolded = self.state.focus == PaneId::ModelSees && self.state.panes.model_sees.toggle();
        if !has_unfolded {
            self.switch_tab(1);
        }
    }

    pub(super) fn switch_tab(&mut self, by: isize) {
        let inspector = &mut self.state.panes.inspector;
        inspector.tab = cycled(&Tab::ALL, inspector.tab, by);
    }

    pub(super) fn show_why(&mut self) {
        let selection = &mut self.state.world.selection;
        if !matches!(selection.subject, Selected::Server(_)) {
            if selection.tool_id().is_none() {
                self.start_typing(PaneId::Registry);
                self.say(Role::Dim, "Which tool? Type a part of its name.");
                return;
            }
            selection.subject = Selected::Tool;
        }
        self.state.panes.inspector.tab = Tab::Why;
        self.focus(PaneId::Inspector);
    }

    pub(super) fn switch_view(&mut self) {
        let panes = &mut self.state.panes;
        match self.state.main {
            PaneId::Search => panes.search.switch_view(self.state.world.way),
            PaneId::ModelSees => panes.model_sees.is_wire = !panes.model_sees.is_wire,
            PaneId::History => panes.history.switch_view(&mut self.state.world),
            _ => self.decline("Only Search, Model sees and History have a second view."),
        }
    }
}
