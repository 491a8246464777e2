//! What opens on top of the panes: a page to read, a menu, a question, or a prompt for a file's name.

mod dialog_view;
mod help;
mod menu;
mod menu_items;
mod prompt;
mod viewer;

use ratatui::layout::Rect;

pub use dialog_view::DialogView;
pub use menu::Menu;
pub use menu_items::{MenuKind, fix_dialog};
pub use prompt::Prompt;
pub use viewer::{Viewer, ViewerTopic};

use super::event::Effects;
use super::keys::Action;
use super::layout::{Areas, size_inside};
use super::widgets::{List, Sheet, Size};
use super::world::World;

/// Longer lines are hard to read, however wide the screen is.
const MAX_TEXT_WIDTH: usize = 116;

pub enum Overlay {
    Viewer(Viewer),
    Menu(Menu),
    Dialog(DialogView),
    Prompt(Prompt),
}

impl Overlay {
    pub fn area(&self, areas: &Areas) -> Rect {
        match self {
            Self::Viewer(_) => areas.body,
            Self::Menu(menu) => areas.overlay(menu.height()),
            Self::Dialog(view) => areas.overlay(view.height(text_size(size_inside(areas.body)).width)),
            Self::Prompt(_) => areas.overlay(Prompt::HEIGHT),
        }
    }

    pub fn refresh(&mut self, world: &World, areas: &Areas, effects: &mut Effects) {
        let size = text_size(size_inside(self.area(areas)));
        match self {
            Self::Viewer(viewer) => viewer.refresh(world, size, effects),
            Self::Menu(menu) => menu.refresh(world, size, effects),
            Self::Dialog(view) => view.refresh(size),
            Self::Prompt(_) => {}
        }
    }

    pub fn sheet(&self, size: Size) -> Sheet {
        let size = text_size(size);
        match self {
            Self::Viewer(viewer) => viewer.sheet(size),
            Self::Menu(menu) => menu.sheet(size),
            Self::Dialog(view) => view.sheet(size),
            Self::Prompt(prompt) => prompt.sheet(size),
        }
    }

    pub fn list(&mut self) -> Option<&mut List> {
        match self {
            Self::Viewer(viewer) => Some(&mut viewer.pager.list),
            Self::Menu(menu) => Some(&mut menu.list),
            Self::Dialog(view) => Some(&mut view.pager.list),
            Self::Prompt(_) => None,
        }
    }

    /// The actions for the key bar, each with the words that describe it here.
    pub fn hints(&self) -> &'static [(Action, &'static str)] {
        match self {
            Self::Viewer(viewer) if viewer.pager.tool().is_some() => &[
                (Action::Open, "go to the tool"),
                (Action::Down, "down"),
                (Action::Copy, "copy"),
                (Action::Back, "close"),
            ],
            Self::Viewer(_) => &[
                (Action::Down, "down"),
                (Action::PageDown, "page"),
                (Action::Copy, "copy"),
                (Action::Back, "close"),
            ],
            Self::Menu(_) => &[
                (Action::Accept, "choose"),
                (Action::NextItem, "next"),
                (Action::Back, "close"),
            ],
            Self::Dialog(view) if !view.dialog.answers.is_empty() => &[(Action::Back, "close")],
            Self::Dialog(_) => &[(Action::Copy, "copy"), (Action::Back, "close")],
            Self::Prompt(_) => &[(Action::Accept, "write"), (Action::Back, "cancel")],
        }
    }
}

fn text_size(inside: Size) -> Size {
    Size { width: inside.width.min(MAX_TEXT_WIDTH), ..inside }
}
