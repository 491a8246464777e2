//! The facts that only a few rows have, which are kept apart so that every record stays small.

use super::session::ResumeRefusal;
use crate::engine::history::item::arguments::SearchFault;
use crate::engine::history::refused::RuleId;

/// A fact about a row. `Name` is a `String` while a line is parsed, and a symbol once the line is in a log.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Note<Name> {
    /// The row breaks a rule of the table by itself, as the message says.
    Breaks(RuleId, Name),
    BadSearch(SearchFault),
    InlineImages {
        count: u16,
        bytes: u32,
    },
    /// The line makes Codex refuse the whole file.
    Refusal(ResumeRefusal),
    Checkpoint(Checkpoint),
    /// The item's `metadata.user_input_order`.
    InputOrder(u32),
    /// A list of specs declares this namespace.
    DeclaresNamespace(Name),
    /// A list of specs declares this tool.
    DeclaresTool(Name),
    /// A list of specs has a tool with `defer_loading`.
    DefersTools,
    /// A list of specs has `tool_search`.
    OffersSearch,
    /// A script calls `tools.NAME`.
    ScriptCalls(Name),
    /// A script reads the entries of `ALL_TOOLS`.
    ReadsAllTools,
    /// A script's output names this tool in the way that an entry of `ALL_TOOLS` does.
    PrintsTool(Name),
    /// An output says that Codex does not have the tool that was called.
    SaysUnsupported,
    /// A script's output says that `tools.NAME` is not a function.
    SaysUndefined(Name),
    /// A script's output has lost its middle.
    Truncated,
}

/// A `compacted` line that has a `replacement_history`, from which Codex can therefore start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Checkpoint {
    pub has_window_number: bool,
    pub has_resume_metadata: bool,
}

impl<Name> Note<Name> {
    pub fn declared_tool(self) -> Option<Name> {
        match self {
            Self::DeclaresTool(tool) => Some(tool),
            _ => None,
        }
    }

    /// The same note with its name, if it has one, in another form.
    pub fn map_name<New>(self, convert: impl FnOnce(Name) -> New) -> Note<New> {
        match self {
            Self::Breaks(rule, message) => Note::Breaks(rule, convert(message)),
            Self::BadSearch(fault) => Note::BadSearch(fault),
            Self::InlineImages { count, bytes } => Note::InlineImages { count, bytes },
            Self::Refusal(refusal) => Note::Refusal(refusal),
            Self::Checkpoint(checkpoint) => Note::Checkpoint(checkpoint),
            Self::InputOrder(order) => Note::InputOrder(order),
            Self::DeclaresNamespace(name) => Note::DeclaresNamespace(convert(name)),
            Self::DeclaresTool(name) => Note::DeclaresTool(convert(name)),
            Self::DefersTools => Note::DefersTools,
            Self::OffersSearch => Note::OffersSearch,
            Self::ScriptCalls(name) => Note::ScriptCalls(convert(name)),
            Self::ReadsAllTools => Note::ReadsAllTools,
            Self::PrintsTool(name) => Note::PrintsTool(convert(name)),
            Self::SaysUnsupported => Note::SaysUnsupported,
            Self::SaysUndefined(name) => Note::SaysUndefined(convert(name)),
            Self::Truncated => Note::Truncated,
        }
    }
}
