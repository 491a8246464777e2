//! The panes. Each is a view of the [`World`], with a cursor and little else of its own.

mod editor;
mod history;
mod inspector;
mod model_sees;
mod overview;
mod registry;
mod search;
mod tuning;

pub use inspector::Tab;

use super::event::Effects;
use super::keys::Action;
use super::preferences::Preferences;
use super::widgets::{List, Sheet, Size};
use super::world::{Pick, World};
use crate::ui::report::{Line, Role};

pub trait Pane {
    /// Follows the world. It is called after every event while the pane is in view, so it must be cheap if idle.
    fn refresh(&mut self, world: &mut World, size: Size, effects: &mut Effects);

    fn sheet(&self, world: &World, size: Size) -> Sheet;

    fn list(&mut self) -> &mut List;

    /// What the row under the cursor stands for.
    fn pick(&self, _: &World) -> Option<Pick> {
        None
    }

    /// Folds or unfolds the row under the cursor. Returns false if it has nothing in it.
    fn toggle(&mut self) -> bool {
        false
    }

    /// What to copy, if the pane shows a page.
    fn text(&self, _: &World) -> Option<String> {
        None
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PaneId {
    Registry,
    Search,
    Inspector,
    ModelSees,
    History,
    /// These two show only while a tool is edited.
    Editor,
    Tuning,
}

pub struct Panes {
    pub registry: registry::RegistryPane,
    pub search: search::SearchPane,
    pub inspector: inspector::InspectorPane,
    pub model_sees: model_sees::ModelSeesPane,
    pub history: history::HistoryPane,
    pub editor: editor::EditorPane,
    tuning: tuning::TuningPane,
}

impl PaneId {
    pub const TABS: [Self; 5] = [
        Self::Registry,
        Self::Search,
        Self::Inspector,
        Self::ModelSees,
        Self::History,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Registry => "Registry",
            Self::Search => "Search",
            Self::Inspector => "Inspector",
            Self::ModelSees => "Model sees",
            Self::History => "History",
            Self::Editor => "Edit",
            Self::Tuning => "What the edits do",
        }
    }

    /// The action that goes to it.
    pub fn action(self) -> Action {
        match self {
            Self::Registry => Action::ShowRegistry,
            Self::Search => Action::ShowSearch,
            Self::Inspector => Action::ShowInspector,
            Self::ModelSees => Action::ShowModelSees,
            Self::History => Action::ShowHistory,
            Self::Editor | Self::Tuning => Action::Edit,
        }
    }

    fn title(self) -> Line {
        Line::of(Role::Heading, self.name())
    }
}

impl Panes {
    pub fn new(preferences: &Preferences) -> Self {
        let (registry, inspector, model_sees, history, editor, tuning) = Default::default();
        Self {
            registry,
            search: search::SearchPane::new(preferences),
            inspector,
            model_sees,
            history,
            editor,
            tuning,
        }
    }

    pub fn get(&self, id: PaneId) -> &dyn Pane {
        match id {
            PaneId::Registry => &self.registry,
            PaneId::Search => &self.search,
            PaneId::Inspector => &self.inspector,
            PaneId::ModelSees => &self.model_sees,
            PaneId::History => &self.history,
            PaneId::Editor => &self.editor,
            PaneId::Tuning => &self.tuning,
        }
    }

    pub fn get_mut(&mut self, id: PaneId) -> &mut dyn Pane {
        match id {
            PaneId::Registry => &mut self.registry,
            PaneId::Search => &mut self.search,
            PaneId::Inspector => &mut self.inspector,
            PaneId::ModelSees => &mut self.model_sees,
            PaneId::History => &mut self.history,
            PaneId::Editor => &mut self.editor,
            PaneId::Tuning => &mut self.tuning,
        }
    }
}

/// The one of `all` that is `by` places from `current`, going round.
pub fn cycled<T: Copy + PartialEq>(all: &[T], current: T, by: isize) -> T {
    let at = all.iter().position(|&own| own == current).unwrap_or(0);
    all[(at as isize + by).rem_euclid(all.len() as isize) as usize]
}

/// `[Why] Spec  Schema`: the brackets show the open tab without colour.
fn tab_line<'a>(tabs: impl Iterator<Item = (&'a str, bool)>) -> Line {
    tabs.fold(Line::new(), |line, (name, is_open)| match is_open {
        true => line.with(Role::Heading, format!("[{name}]")),
        false => line.dim(format!(" {name} ")),
    })
}
