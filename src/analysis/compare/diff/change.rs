//! One difference between two plans.

use serde::Serialize;
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    /// A server is `ready` on one side, and the other says why Codex goes without it.
    Server,
    /// A tool is new, and `after` is its reach.
    Added,
    /// A tool is gone, and `before` was its reach.
    Removed,
    /// A tool has another id. The values are the two ids.
    Renamed,
    Reach,
    /// The annotations that bear on approval, or whether a call needs one. The values are in words.
    Approval,
    /// A query's rank for a tool that it should find, or null if it does not find it.
    Rank,
    /// Whether a query's filter shows a tool that it should find: `shown`, or else the cause of the miss.
    Filter,
    /// The name that the model calls, which a collision changes though the id stays.
    WireName,
    Title,
    Description,
    /// The input schema as the model gets it, or else as its author wrote it.
    Schema,
    OutputSchema,
    /// A server's instructions, or the description of another tool's namespace.
    Instructions,
    /// A text that replaces the usual one in the index.
    SearchText,
    Tokens,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ToolChange {
    /// What changed: a tool's id (the newer one, after a rename), a server's name, or `request`.
    pub tool: String,
    pub kind: ChangeKind,
    pub before: Value,
    pub after: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub query: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pattern: Option<String>,
    /// The model on which a query was tried, if the setup's own cannot look in that way.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stand_in: Option<String>,
}

impl ChangeKind {
    /// What changes, as a noun in a sentence. That is the title in the singular.
    pub fn subject(self) -> String {
        match self {
            Self::Instructions => "instructions".to_owned(),
            _ => self.title().trim_end_matches('s').to_lowercase(),
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Server => "Servers",
            Self::Added => "Added",
            Self::Removed => "Removed",
            Self::Renamed => "Renamed",
            Self::Reach => "Reach",
            Self::Approval => "Approvals",
            Self::Rank => "Ranks",
            Self::Filter => "Filters",
            Self::WireName => "Wire names",
            Self::Title => "Titles",
            Self::Description => "Descriptions",
            Self::Schema => "Schemas",
            Self::OutputSchema => "Output schemas",
            Self::Instructions => "Instructions",
            Self::SearchText => "Search texts",
            Self::Tokens => "Tokens",
        }
    }
}

impl ToolChange {
    pub(super) fn new(tool: &str, kind: ChangeKind, before: Value, after: Value) -> Self {
        Self {
            tool: tool.to_owned(),
            kind,
            before,
            after,
            query: None,
            pattern: None,
            stand_in: None,
        }
    }
}

/// Adds a change to the list, unless the two values are equal.
pub(super) fn note_change<T>(changes: &mut Vec<ToolChange>, tool: &str, kind: ChangeKind, before: T, after: T)
where
    T: PartialEq + Into<Value>,
{
    if before != after {
        changes.push(ToolChange::new(tool, kind, before.into(), after.into()));
    }
}
