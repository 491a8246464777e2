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
pub use menu_items::MenuKind;
pub use prompt::Prompt;
pub use viewer::{Topic, Viewer};

use super::event::Effects;
use super::keys::Action;
use super::layout::{Areas, size_inside};
use super::widgets::{List, Sheet, Size};
use super::world::World;

const MAX_VIEWER_WIDTH: u16 = 116;
const MAX_MENU_WIDTH: u16 = 104;
const MAX_DIALOG_WIDTH: u16 = 92;

pub enum Overlay {
    Viewer(Viewer),
    Menu(Menu),
    Dialog(DialogView),
    Prompt(Prompt),
}

impl Overlay {
    pub fn area(&self, areas: &Areas) -> Rect {
        match self {
            Self::Viewer(_) => areas.tall_overlay(MAX_VIEWER_WIDTH),
            Self::Menu(menu) => areas.overlay(MAX_MENU_WIDTH, menu.height()),
            Self::Dialog(view) => {
                let width = size_inside(areas.tall_overlay(MAX_DIALOG_WIDTH)).width;
                areas.overlay(MAX_DIALOG_WIDTH, view.height(width))
            }
            Self::Prompt(_) => areas.overlay(MAX_DIALOG_WIDTH, Prompt::HEIGHT),
        }
    }

    pub fn refresh(&mut self, world: &World, areas: &Areas, effects: &mut Effects) {
        let size = size_inside(self.area(areas));
        match self {
            Self::Viewer(viewer) => viewer.refresh(world, size, effects),
            Self::Menu(menu) => menu.refresh(world, size, effects),
            Self::Dialog(view) => view.refresh(size),
            Self::Prompt(_) => {}
        }
    }

    pub fn sheet(&self, size: Size) -> Sheet {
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
