//! The explorer's panes. Each is a view of the `World`, and keeps little of its own besides a cursor.

mod editor;
mod history;
mod id;
mod inspector;
mod model_sees;
mod pane;
mod registry;
mod search;
mod tabs;
mod tuning;

pub use id::PaneId;
pub use inspector::Tab;
pub use pane::Pane;
pub use tabs::cycled;

use super::preferences::Preferences;
use editor::EditorPane;
use history::HistoryPane;
use inspector::InspectorPane;
use model_sees::ModelSeesPane;
use registry::RegistryPane;
use search::SearchPane;
use tuning::TuningPane;

/// One of each pane.
pub struct Panes {
    pub registry: RegistryPane,
    pub search: SearchPane,
    pub inspector: InspectorPane,
    pub model_sees: ModelSeesPane,
    pub history: HistoryPane,
    pub editor: EditorPane,
    tuning: TuningPane,
}

impl Panes {
    pub fn new(preferences: &Preferences) -> Self {
        Self {
            registry: RegistryPane::default(),
            search: SearchPane::new(preferences),
            inspector: InspectorPane::default(),
            model_sees: ModelSeesPane::default(),
            history: HistoryPane::default(),
            editor: EditorPane::default(),
            tuning: TuningPane::default(),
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
