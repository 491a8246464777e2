//! What a piece of text is. A theme says how each looks.

use serde::Deserialize;

use crate::engine::release::Reach;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    #[default]
    Text,
    Dim,
    Heading,
    /// A tool, a server or another thing that has a name.
    Name,
    /// Figures, bars and keys to press.
    Accent,
    Good,
    Warning,
    Error,
    /// The part of a text that a query or pattern matches.
    Match,
    Added,
    Removed,
    WhatIf,

    Listed,
    Declared,
    Searchable,
    Scriptable,
    Unreachable,

    CodeKey,
    CodeString,
    CodeLiteral,
    CodeComment,

    Border,
    FocusedBorder,
    /// The row under the cursor.
    Cursor,
    /// The selected tool, in a pane without the focus.
    Selected,
    /// The header and the key bar.
    Bar,
}

impl From<Reach> for Role {
    fn from(reach: Reach) -> Self {
        match reach {
            Reach::Listed => Self::Listed,
            Reach::Declared => Self::Declared,
            Reach::Searchable => Self::Searchable,
            Reach::Scriptable => Self::Scriptable,
            Reach::Unreachable => Self::Unreachable,
        }
    }
}
