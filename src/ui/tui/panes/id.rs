//! The names of the panes.

use crate::ui::report::{Line, Role};
use crate::ui::tui::keys::Action;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PaneId {
    Registry,
    Search,
    Inspector,
    ModelSees,
    History,
    /// Shown only while a tool is edited.
    Editor,
    /// Shown beside the editor.
    Tuning,
}

impl PaneId {
    /// The panes that the user can always go to, in order.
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

    /// The action that goes to this pane.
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

    pub(super) fn title(self) -> Line {
        Line::of(Role::Heading, self.name())
    }
}
