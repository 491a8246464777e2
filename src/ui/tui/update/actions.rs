//! Says what each action does. Most are carried out by the other files of this folder.

use std::sync::Arc;

use super::step::Step;
use crate::engine::text::counted;
use crate::io::reload::Command;
use crate::ui::report::Role;
use crate::ui::tui::dialog::Purpose;
use crate::ui::tui::event::Effect;
use crate::ui::tui::keys::Action;
use crate::ui::tui::overlays::{MenuKind, Overlay, ViewerTopic};
use crate::ui::tui::panes::{PaneId, cycled};
use crate::ui::tui::widgets::{Motion, TextField};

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
            Action::Down => self.go(Motion::By(1)),
            Action::NextItem => self.next_item(),
            Action::PageUp => self.go(Motion::Pages(-1)),
            Action::PageDown => self.go(Motion::Pages(1)),
            Action::Top => self.go(Motion::To(0)),
            Action::Bottom => self.go(Motion::To(usize::MAX)),
            Action::Left => self.go_left(),
            Action::Right => self.go_right(),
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
            Action::Zoom => state.is_zoomed = !state.is_zoomed,
            Action::NextTab => self.switch_tab(1),
            Action::PreviousTab => self.switch_tab(-1),
            Action::View => self.switch_view(),
            Action::ViewResults => state.panes.search.switch_view(state.world.way),
            Action::FirstFinding => self.open_finding(0),
            Action::SecondFinding => self.open_finding(1),
            Action::ThirdFinding => self.open_finding(2),
            Action::FourthFinding => self.open_finding(3),
            Action::Why => self.show_why(),

            Action::Search => self.start_typing(PaneId::Search),
            Action::Filter => self.start_typing(PaneId::Registry),
            Action::EditQuery => state.typing = Some(PaneId::Search),
            Action::OlderQuery | Action::NewerQuery => self.recall_query(action),
            Action::MoreHits => state.world.limit = MAX_HITS.min(state.world.limit + 1),
            Action::FewerHits => state.world.limit = state.world.limit.saturating_sub(1),
            Action::SwitchWay => state.world.switch_way(),
            Action::Reset => self.reset_what_if(),

            Action::Palette => self.open_menu(MenuKind::Commands),
            Action::WhatIf => self.open_menu(MenuKind::WhatIfs),
            Action::Fixes => self.offer_fixes(),
            Action::Remedies => self.offer_setup_fixes(),
            Action::Rollouts => self.offer_rollouts(),
            Action::CloseRollout => self.effects.push(Effect::Workspace(Command::OpenHistory(None))),
            Action::Help => self.open_viewer(ViewerTopic::Help),
            Action::Notices => self.open_viewer(ViewerTopic::Notices),
            Action::Servers => self.open_viewer(ViewerTopic::Servers),
            Action::Layers => self.open_viewer(ViewerTopic::Layers),
            Action::Cost => self.open_viewer(ViewerTopic::Cost),
            Action::Matrix => self.open_viewer(ViewerTopic::Matrix),
            Action::Check => self.open_viewer(ViewerTopic::Check),
            Action::Diff => self.open_viewer(ViewerTopic::Diff),
            Action::ExportReport => self.prompt(Purpose::Report),
            Action::Pins => self.open_viewer(ViewerTopic::Pins),

            Action::Edit => self.edit(),
            Action::EditOutside | Action::OpenOutside => self.edit_outside(),
            Action::NextField => state.panes.editor.next_field(&state.world, 1),
            Action::PreviousField => state.panes.editor.next_field(&state.world, -1),
            Action::Undo | Action::UndoEdit => self.undo(),
            Action::Pin | Action::PinEdited => self.pin(),
            Action::Suggest | Action::SuggestWords => self.suggest_words(),
            Action::Save => self.save(),

            Action::Call => self.play_call(),
            Action::CancelSearch => self.play_cancelled_search(),
            Action::Remove => self.remove_item(),
            Action::ClearPlay => state.world.playback.play = Arc::default(),
            Action::NextFinding | Action::PreviousFinding => self.go_to_finding(action),
            Action::Repair => self.ask_about_repair(),

            Action::StartServer => self.ask_about_servers(),
            Action::AskCodex => self.offer_to_ask_codex(),
            Action::Restart => self.restart(),
            Action::Reload => self.effects.push(Effect::Workspace(Command::Reload)),
            Action::Verify => self.verify(),
            Action::Theme => {
                let name = state.world.preferences.next_theme().name.clone();
                state.world.say(Role::Dim, format!("theme = \"{name}\""));
            }
        }
    }

    fn accept(&mut self) {
        match self.state.overlays.last() {
            Some(Overlay::Menu(menu)) => {
                if let Some(choice) = menu.choice() {
                    self.choose(choice);
                }
            }
            Some(_) => self.accept_prompt(),
            None => {
                let plays = self.state.typing == Some(PaneId::Search) && self.state.focus != PaneId::Editor;
                self.stop_typing();
                if plays {
                    self.play_query();
                }
            }
        }
    }

    fn offer_rollouts(&mut self) {
        match self.state.codex_home.clone() {
            Some(codex_home) => self.open_menu(MenuKind::Rollouts { codex_home }),
            None => self.decline("There is no Codex home to look for rollouts in."),
        }
    }

    /// In the search box, this recalls a query. In any other box, the same keys move the cursor.
    fn recall_query(&mut self, action: Action) {
        let goes_back = action == Action::OlderQuery;
        if self.state.typing != Some(PaneId::Search) || !self.state.overlays.is_empty() {
            self.go(Motion::By(if goes_back { -1 } else { 1 }));
            return;
        }

        let recall = &mut self.state.panes.search.recall;
        let recalled = if goes_back {
            recall.older(&self.state.world.query)
        } else {
            recall.newer()
        };
        if let Some(query) = recalled {
            self.change_text_box(|field| *field = TextField::new(&query));
        }
    }

    fn copy(&mut self) {
        let state = &*self.state;
        let page_text = match state.overlays.last() {
            Some(Overlay::Viewer(viewer)) => Some(viewer.pager.text()),
            Some(Overlay::Dialog(view)) => Some(view.pager.text()),
            _ => state.panes.get(state.focus).text(&state.world),
        };
        if let Some(text) = page_text {
            self.copy_text(text);
        } else if let Some(id) = state.world.selection.tool_id() {
            self.copy_text(id.to_string());
        } else {
            self.decline("Select something to copy.");
        }
    }

    pub(super) fn copy_text(&mut self, text: String) {
        let summary = match text.lines().count() {
            0 | 1 => text.trim_end().to_owned(),
            lines => counted(lines, "line"),
        };
        self.say(Role::Good, format!("Sent to the clipboard: {summary}"));
        self.effects.push(Effect::Copy(text));
    }
}
