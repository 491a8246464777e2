//! What each action does, and the moving about that most of them come down to.

use super::Step;
use crate::engine::text::counted;
use crate::io::reload::Command;
use crate::ui::report::Role;
use crate::ui::tui::event::Effect;
use crate::ui::tui::keys::Action;
use crate::ui::tui::overlays::{Menu, MenuKind, Overlay, Topic, Viewer};
use crate::ui::tui::panes::{Pane, PaneId, Tab, cycled};
use crate::ui::tui::widgets::{Motion, TextField};
use crate::ui::tui::world::{Pick, Selected};

const MAX_HITS: usize = 200;

impl Step<'_> {
    pub(super) fn act(&mut self, action: Action) {
        let state = &mut *self.state;
        state.panes.editor.flush(&mut state.world);
        match action {
            Action::Back => self.back(),
            Action::Quit if !state.overlays.is_empty() => self.back(),
            Action::Quit | Action::Interrupt => self.quit(),
            Action::Suspend => self.effects.push(Effect::Suspend),

            Action::Up | Action::PreviousItem => self.go(Motion::By(-1)),
            Action::Down | Action::NextItem => self.go(Motion::By(1)),
            Action::PageUp => self.go(Motion::Pages(-1)),
            Action::PageDown => self.go(Motion::Pages(1)),
            Action::Top => self.go(Motion::To(0)),
            Action::Bottom => self.go(Motion::To(usize::MAX)),
            Action::Left => self.go_sideways(-1),
            Action::Right => self.go_sideways(1),
            Action::Open => self.open_row(),
            Action::Accept => self.accept(),
            Action::Copy => self.copy(),
            Action::FoldAll | Action::UnfoldAll => state.panes.registry.fold_all(action == Action::UnfoldAll),

            Action::NextPane => self.focus(cycled(&PaneId::TABS, self.state.focus, 1)),
            Action::PreviousPane => self.focus(cycled(&PaneId::TABS, self.state.focus, -1)),
            Action::ShowRegistry => self.focus(PaneId::Registry),
            Action::ShowSearch => self.focus(PaneId::Search),
            Action::ShowInspector => self.focus(PaneId::Inspector),
            Action::ShowModelSees => self.focus(PaneId::ModelSees),
            Action::ShowHistory => self.focus(PaneId::History),
            Action::Zoom => state.is_zoomed ^= true,
            Action::NextTab => self.next_tab(1),
            Action::PreviousTab => self.next_tab(-1),
            Action::View => self.switch_view(),
            Action::Why => self.why(),

            Action::Search => self.start_typing(PaneId::Search),
            Action::Filter => self.start_typing(PaneId::Registry),
            Action::EditQuery => state.typing = Some(PaneId::Search),
            Action::OlderQuery | Action::NewerQuery => self.recall(action == Action::OlderQuery),
            Action::MoreHits => state.world.limit = MAX_HITS.min(state.world.limit + 1),
            Action::FewerHits => state.world.limit = state.world.limit.saturating_sub(1),
            Action::SwitchWay => state.world.switch_way(),
            Action::Reset => self.reset(),

            Action::Palette => self.offer(MenuKind::Commands),
            Action::WhatIf => self.offer(MenuKind::Switches),
            Action::Fixes => self.offer_fixes(),
            Action::Remedies => self.offer_remedies(),
            Action::Rollouts => self.offer(MenuKind::Rollouts),
            Action::CloseRollout => self.effects.push(Effect::Workspace(Command::OpenHistory(None))),
            Action::Help => self.view(Topic::Help),
            Action::Notices => self.view(Topic::Notices),
            Action::Servers => self.view(Topic::Servers),
            Action::Layers => self.view(Topic::Layers),
            Action::Cost => self.view(Topic::Cost),
            Action::Matrix => self.view(Topic::Matrix),
            Action::Check => self.view(Topic::Check),
            Action::Diff => self.view(Topic::Diff),
            Action::Pins => self.view(Topic::Pins),

            Action::Edit => self.edit(),
            Action::EditOutside | Action::OpenOutside => self.edit_outside(),
            Action::NextField => state.panes.editor.next_field(&state.world, 1),
            Action::PreviousField => state.panes.editor.next_field(&state.world, -1),
            Action::Undo | Action::UndoEdit => self.undo(),
            Action::Pin | Action::PinEdited => self.pin(),
            Action::Suggest | Action::SuggestWords => self.suggest(),
            Action::Save => self.save(),

            Action::Call => self.play_call(),
            Action::CancelSearch => self.play_cancelled_search(),
            Action::Remove => self.remove_item(),
            Action::ClearPlay => state.world.playback.play = Default::default(),
            Action::NextFinding | Action::PreviousFinding => self.go_to_finding(action == Action::NextFinding),
            Action::Repair => self.ask_about_repair(),

            Action::StartServer => self.ask_about_servers(),
            Action::Restart => self.restart(),
            Action::Reload => self.effects.push(Effect::Workspace(Command::Reload)),
            Action::Verify => self.verify(),
            Action::Theme => {
                let name = state.world.preferences.next_theme().name.clone();
                state.world.say(Role::Dim, format!("theme = \"{name}\""));
            }
        }
    }

    pub(super) fn view(&mut self, topic: Topic) {
        self.open(Overlay::Viewer(Viewer::new(topic)));
    }

    pub(super) fn offer(&mut self, offer: MenuKind) {
        self.open(Overlay::Menu(Menu::new(offer, &self.state.world)));
    }

    /// History has the inspector only while it has the focus.
    pub(super) fn focus(&mut self, pane: PaneId) {
        self.stop_typing();
        self.state.focus_on(pane);
        let selection = &mut self.state.world.selection;
        if pane == PaneId::History {
            selection.subject = Selected::Item { place: 0, row: 0 };
        } else if pane != PaneId::Inspector && selection.history_row().is_some() {
            selection.subject = if selection.tool_id().is_some() {
                Selected::Tool
            } else {
                Selected::Overview
            };
        }
    }

    pub(super) fn go(&mut self, motion: Motion) {
        match self.state.overlays.last_mut() {
            Some(overlay) => overlay.list().into_iter().for_each(|list| list.go(motion)),
            None => self.go_in(self.state.active_pane(), motion),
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

    pub(super) fn stop_typing(&mut self) {
        if self.state.typing.take() == Some(PaneId::Search) {
            self.state
                .panes
                .search
                .recall
                .remember(&self.state.world.query, &mut self.effects);
        }
    }

    fn start_typing(&mut self, pane: PaneId) {
        self.focus(pane);
        self.state.typing = Some(pane);
    }

    /// Leaves the innermost thing that there is to leave.
    fn back(&mut self) {
        let state = &mut *self.state;
        state.quits_when_saved = false;
        match (state.overlays.pop(), state.typing, state.focus) {
            (Some(_), ..) => {}
            (None, Some(PaneId::Search), _) => self.stop_typing(),
            (None, None, PaneId::Editor) => state.focus_on(state.main),
            (None, None, _) if state.is_zoomed => state.is_zoomed = false,
            (None, None, PaneId::Inspector) => state.focus_on(state.main),
            (None, _, PaneId::Registry) if state.typing.is_some() || !state.panes.registry.filter.text().is_empty() => {
                (state.panes.registry.filter, state.typing) = (TextField::default(), None);
            }
            _ => state.world.selection.is_held = false,
        }
    }

    fn accept(&mut self) {
        match (self.state.overlays.last(), self.state.typing) {
            (Some(Overlay::Menu(menu)), _) => menu.choice().into_iter().for_each(|choice| self.choose(choice)),
            (Some(_), _) => self.accept_prompt(),
            (None, Some(PaneId::Search)) if self.state.focus != PaneId::Editor => {
                self.stop_typing();
                self.play_search();
            }
            (None, _) => self.stop_typing(),
        }
    }

    fn open_row(&mut self) {
        let state = &mut *self.state;
        match state.overlays.last() {
            Some(Overlay::Viewer(viewer)) => {
                let Some(at) = viewer.pager.tool().and_then(|id| state.world.plan.position(id)) else {
                    return;
                };
                state.world.selection.pick(Pick::Tool(at), &state.world.plan);
                (state.world.selection.is_held, state.panes.registry.filter) = (true, TextField::default());
                state.overlays.clear();
                self.focus(PaneId::Registry);
            }
            Some(_) => {}
            None if state.panes.get_mut(state.focus).toggle() => {}
            None => {
                self.select_in(self.state.focus);
                self.focus(PaneId::Inspector);
            }
        }
    }

    fn go_sideways(&mut self, by: isize) {
        let registry = &mut self.state.panes.registry;
        match self.state.focus {
            _ if !self.state.overlays.is_empty() => {}
            PaneId::Registry if registry.fold(Some(by > 0)) => {}
            PaneId::Registry if by > 0 => self.go(Motion::By(1)),
            PaneId::Registry => {
                registry.go_to_parent();
                self.select_in(PaneId::Registry);
            }
            PaneId::ModelSees if by > 0 && self.state.panes.model_sees.toggle() => {}
            _ => self.next_tab(by),
        }
    }

    fn next_tab(&mut self, by: isize) {
        let inspector = &mut self.state.panes.inspector;
        inspector.tab = cycled(&Tab::ALL, inspector.tab, by);
    }

    fn why(&mut self) {
        let selection = &mut self.state.world.selection;
        match (&selection.subject, selection.tool_id()) {
            (Selected::Server(_), _) => {}
            (_, Some(_)) => selection.subject = Selected::Tool,
            (_, None) => {
                self.start_typing(PaneId::Registry);
                return self.world().say(Role::Dim, "Which tool? Type a part of its name.");
            }
        }
        self.state.panes.inspector.tab = Tab::Why;
        self.focus(PaneId::Inspector);
    }

    fn switch_view(&mut self) {
        let state = &mut *self.state;
        match state.main {
            PaneId::Search => state.panes.search.is_wire ^= true,
            PaneId::History => state.panes.history.switch_view(&mut state.world),
            PaneId::ModelSees => state.panes.model_sees.is_wire ^= true,
            _ => self.decline("Search, Model sees and History each have a second view."),
        }
    }

    fn recall(&mut self, older: bool) {
        let search = &mut self.state.panes.search;
        match self.state.typing.filter(|_| self.state.overlays.is_empty()) {
            Some(PaneId::Search) => {
                let recalled = if older {
                    search.recall.older(&self.state.world.query)
                } else {
                    search.recall.newer()
                };
                recalled
                    .into_iter()
                    .for_each(|query| self.type_with(|field| *field = TextField::new(&query)));
            }
            _ => self.go(Motion::By(if older { -1 } else { 1 })),
        }
    }

    fn copy(&mut self) {
        let (state, world) = (&*self.state, &self.state.world);
        let text = match state.overlays.last() {
            Some(Overlay::Viewer(viewer)) => Some(viewer.pager.text()),
            Some(Overlay::Dialog(dialog)) => Some(dialog.pager.text()),
            _ => state
                .panes
                .get(state.focus)
                .text(world)
                .or_else(|| world.selection.tool_id().map(ToString::to_string)),
        };
        match text {
            Some(text) => self.copy_text(text),
            None => self.decline("Select something to copy."),
        }
    }

    pub(super) fn copy_text(&mut self, text: String) {
        let what = match text.lines().count() {
            0 | 1 => text.trim_end().to_owned(),
            lines => counted(lines, "line"),
        };
        self.world().say(Role::Good, format!("Sent to the clipboard: {what}"));
        self.effects.push(Effect::Copy(text));
    }
}
