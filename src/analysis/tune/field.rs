//! The texts of a tool that its author can change.

use std::fmt;

use crate::engine::registry::{Tool, ToolKind};
use crate::engine::search::search_text;

/// A text of a tool. `Name` sorts last, so that a saved file still has the old one while the other fields are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Field {
    Title,
    Description,
    /// The server's instructions, which are part of the search text of each of its tools.
    Instructions,
    SearchText,
    Name,
}

impl Field {
    pub const ALL: [Field; 5] = [
        Self::Name,
        Self::Title,
        Self::Description,
        Self::Instructions,
        Self::SearchText,
    ];

    /// The fields that can be edited in a tool. Codex's own tools have none.
    pub fn of(tool: &Tool) -> &'static [Field] {
        match tool.kind {
            ToolKind::Mcp { .. } => &[Self::Name, Self::Title, Self::Description, Self::Instructions],
            ToolKind::Extra(_) => &[Self::Name, Self::Description, Self::SearchText],
            _ => &[],
        }
    }

    /// The field in which added words reach the index.
    pub fn for_words(tool: &Tool) -> Field {
        match &tool.kind {
            ToolKind::Extra(extra) if extra.search_text.is_some() => Self::SearchText,
            _ => Self::Description,
        }
    }

    /// The field's key in a saved list or a registry file.
    pub fn key(self) -> &'static str {
        match self {
            Self::Name => "name",
            Self::Title => "title",
            Self::Description => "description",
            Self::Instructions => "instructions",
            Self::SearchText => "search_text",
        }
    }

    /// The text as its author wrote it. If nobody wrote a search text, this is the default one.
    pub fn read(self, tool: &Tool) -> String {
        match (self, &tool.kind) {
            (Self::Name, ToolKind::Mcp { entry, .. }) => entry.name.clone(),
            (Self::Title, ToolKind::Mcp { entry, .. }) => entry.title.clone(),
            (Self::Description, ToolKind::Mcp { entry, .. }) => entry.description.clone(),
            (Self::Instructions, ToolKind::Mcp { server, .. }) => server
                .listing()
                .and_then(|listing| listing.instructions.clone())
                .unwrap_or_default(),
            (Self::Name, _) => tool.name.name.to_string(),
            (Self::Description, _) => tool.description().into_owned(),
            (Self::SearchText, _) => search_text(tool),
            (Self::Title | Self::Instructions, _) => String::new(),
        }
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.key().replace('_', " "))
    }
}
