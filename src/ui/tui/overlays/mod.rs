//! What opens on top of the panes: a page to read, a menu, a question, or a prompt for a file's name.

mod dialog;
mod help;
mod menu;
mod offers;
mod viewer;

use std::path::PathBuf;
use std::sync::Arc;

use ratatui::layout::Rect;

pub use dialog::{Dialog, Prompt, Purpose};
pub use menu::Menu;
pub use offers::MenuKind;
pub use viewer::{Topic, Viewer};

use super::event::Effects;
use super::keys::Action;
use super::layout::{Areas, size_inside};
use super::widgets::{List, Sheet, Size};
use super::world::World;
use crate::analysis::what_if::settings_change::SettingsChange;
use crate::engine::plan::WhatIf;
use crate::io::reload::Command;
use crate::io::write::config::ConfigEdit;

pub enum Overlay {
    Viewer(Viewer),
    Menu(Menu),
    Dialog(Dialog),
    Prompt(Prompt),
}

/// What an item of a menu, or an answer to a question, does.
#[derive(Clone)]
pub enum Choice {
    Close,
    Do(Action),
    /// On top of the what-if in force.
    Try(WhatIf),
    /// The same, for a fix that the user may come back to.
    Preview(WhatIf),
    Copy(String),
    Ask(Box<Dialog>),
    Prompt(Purpose),
    /// Writes to a file after all, although it holds something else.
    Overwrite(Purpose, PathBuf),
    Send(Command),
    /// Shows the diff of writing a fix into its config layer, and then writes it.
    Propose(SettingsChange),
    Write(Arc<ConfigEdit>),
    AddWord(Arc<str>, String),
    /// Saves into files that have changed since the edits began.
    SaveAnyway,
    SaveAndQuit,
    Quit,
}

impl Overlay {
    pub fn area(&self, areas: &Areas) -> Rect {
        match self {
            Self::Viewer(_) => areas.overlay(116, usize::MAX),
            Self::Menu(menu) => areas.overlay(104, menu.height()),
            Self::Dialog(dialog) => {
                let width = size_inside(areas.overlay(92, usize::MAX)).width;
                areas.overlay(92, dialog.height(width))
            }
            Self::Prompt(_) => areas.overlay(92, 3),
        }
    }

    pub fn refresh(&mut self, world: &World, areas: &Areas, effects: &mut Effects) {
        let size = size_inside(self.area(areas));
        match self {
            Self::Viewer(viewer) => viewer.refresh(world, size, effects),
            Self::Menu(menu) => menu.refresh(world, size, effects),
            Self::Dialog(dialog) => dialog.refresh(size),
            Self::Prompt(_) => {}
        }
    }

    pub fn sheet(&self, size: Size) -> Sheet {
        match self {
            Self::Viewer(viewer) => viewer.sheet(size),
            Self::Menu(menu) => menu.sheet(size),
            Self::Dialog(dialog) => dialog.sheet(size),
            Self::Prompt(prompt) => prompt.sheet(size),
        }
    }

    pub fn list(&mut self) -> Option<&mut List> {
        match self {
            Self::Viewer(viewer) => Some(&mut viewer.pager.list),
            Self::Menu(menu) => Some(&mut menu.list),
            Self::Dialog(dialog) => Some(&mut dialog.pager.list),
            Self::Prompt(_) => None,
        }
    }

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
            Self::Dialog(dialog) if dialog.has_answers() => &[(Action::Back, "close")],
            Self::Dialog(_) => &[(Action::Copy, "copy"), (Action::Back, "close")],
            Self::Prompt(_) => &[(Action::Accept, "write"), (Action::Back, "cancel")],
        }
    }
}
