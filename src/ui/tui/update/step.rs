//! The handling of one event. The other files of this folder add methods to [`Step`], each for one subject.

use crate::ui::report::Role;
use crate::ui::tui::dialog::Dialog;
use crate::ui::tui::event::Effects;
use crate::ui::tui::overlays::{DialogView, Menu, MenuKind, Overlay, Viewer, ViewerTopic};
use crate::ui::tui::state::State;

/// The state, and the effects that the event has asked for so far.
pub struct Step<'a> {
    pub state: &'a mut State,
    pub effects: Effects,
}

impl Step<'_> {
    pub fn refresh(&mut self) {
        self.state.refresh(&mut self.effects);
    }

    pub fn open_dialog(&mut self, dialog: Dialog) {
        self.state.overlays.push(Overlay::Dialog(DialogView::new(dialog)));
    }

    pub fn open_menu(&mut self, kind: MenuKind) {
        let menu = Menu::new(kind, &self.state.world);
        self.state.overlays.push(Overlay::Menu(menu));
    }

    pub fn open_viewer(&mut self, topic: ViewerTopic) {
        self.state.overlays.push(Overlay::Viewer(Viewer::new(topic)));
    }

    /// Puts a message in the status line.
    pub fn say(&mut self, role: Role, text: impl Into<String>) {
        self.state.world.say(role, text);
    }

    /// Says why a key did nothing.
    pub fn decline(&mut self, reason: impl Into<String>) {
        self.say(Role::Warning, reason);
    }
}
