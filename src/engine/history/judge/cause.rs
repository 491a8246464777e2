//! Everything that can be wrong with a row, with the kind and severity of its finding.

use super::severity::Severity;
use crate::engine::history::item::arguments::SearchFault;
use crate::engine::history::read::session::ResumeRefusal;
use crate::engine::history::read::symbol::Symbol;
use crate::engine::history::refused::RuleId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MarkCause {
    Refusal(ResumeRefusal),
    /// Codex does not resume the thread under the config's provider.
    OtherProvider,
    Skipped,
    /// A second `session_meta` hides what is above it.
    Supersedes,
    Breach(Breach),
    BadSearch(SearchFault),
    Orphan,
    Unanswered,
    /// An earlier call, or an earlier output, has the same id.
    Duplicate,
    /// A call names no tool. The number is an index into the history's list of wrong names.
    WrongName(u32),
    /// The output of a script that printed entries of `ALL_TOOLS` has lost its middle.
    TruncatedDiscovery,
    /// A compaction drops tools that a search had loaded.
    LostTools,
}

/// A row breaks a rule of the table of what providers refuse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Breach {
    pub rule: RuleId,
    pub severity: Severity,
    /// The namespace or tool that the rule is about. If the row breaks the rule by itself, this is the message.
    pub subject: Option<Symbol>,
}

impl MarkCause {
    /// The `kind` of the finding, which scripts rely on.
    pub fn kind(self) -> &'static str {
        match self {
            Self::Refusal(_) | Self::Skipped | Self::Supersedes => "unreadable-line",
            Self::OtherProvider => "provider-mismatch",
            Self::Breach(breach) => breach.rule.row().kind,
            Self::BadSearch(_) => "malformed-search",
            Self::Orphan => "orphan-output",
            Self::Unanswered => "missing-output",
            Self::Duplicate => "duplicate-call-id",
            Self::WrongName(_) => "unsupported-call",
            Self::TruncatedDiscovery => "discovery-truncated",
            Self::LostTools => "tools-lost-to-compaction",
        }
    }

    pub fn severity(self) -> Severity {
        match self {
            Self::Refusal(_) | Self::OtherProvider => Severity::Error,
            Self::Breach(breach) => breach.severity,
            _ => Severity::Warning,
        }
    }

    pub fn rule(self) -> Option<RuleId> {
        match self {
            Self::Breach(breach) => Some(breach.rule),
            _ => None,
        }
    }
}
