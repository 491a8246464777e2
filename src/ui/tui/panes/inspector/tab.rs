//! The inspector's tabs for a tool.

use std::fmt;

use crate::ui::tui::panes::tabs::tab_in_column;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tab {
    #[default]
    Why,
    Spec,
    Schema,
    SearchText,
}

impl Tab {
    pub const ALL: [Self; 4] = [Self::Why, Self::Spec, Self::Schema, Self::SearchText];

    /// The tab in this column of the inspector's title.
    pub fn at(column: usize) -> Option<Self> {
        tab_in_column(&Self::ALL, column)
    }
}

impl fmt::Display for Tab {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Why => "Why",
            Self::Spec => "Spec",
            Self::Schema => "Schema",
            Self::SearchText => "Search text",
        })
    }
}
