//! Everything that can be wrong with a row, with the kind and severity of its finding.

use super::severity::Severity;
use crate::engine::history::item::fault::ItemFault;
use crate::engine::history::read::session::ResumeRefusal;
use crate::engine::history::read::symbol::Symbol;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MarkCause {
    Refusal(ResumeRefusal),
    Skipped,
    /// A second `session_meta` hides what is above it.
    Supersedes,
    Fault(ItemFault),
    Orphan,
    Unanswered,
    /// An earlier call, or an earlier output, has the same id.
    Duplicate,
    WithoutCallId,
    RepeatedNamespace(Symbol),
    /// A call names no tool. The number is an index into the history's list of wrong names.
    WrongName(u32),
    /// The output of a script that printed entries of `ALL_TOOLS` has lost its middle.
    TruncatedDiscovery,
    /// A compaction drops tools that a search had loaded.
    LostTools,
    DefersWithoutSearch,
}

impl MarkCause {
    /// The `kind` of the finding, which scripts rely on.
    pub fn kind(self) -> &'static str {
        match self {
            Self::Refusal(_) | Self::Skipped | Self::Supersedes => "unreadable-line",
            Self::Fault(fault) => fault_kind(fault),
            Self::Orphan => "orphan-output",
            Self::Unanswered => "missing-output",
            Self::Duplicate => "duplicate-call-id",
            Self::WithoutCallId => "missing-call-id",
            Self::RepeatedNamespace(_) => "repeated-namespace",
            Self::WrongName(_) => "unsupported-call",
            Self::TruncatedDiscovery => "discovery-truncated",
            Self::LostTools => "tools-lost-to-compaction",
            Self::DefersWithoutSearch => "deferred-without-search",
        }
    }

    pub fn severity(self) -> Severity {
        match self {
            Self::Refusal(_) | Self::DefersWithoutSearch => Severity::Error,
            Self::Fault(fault) if fault.blocks() => Severity::Error,
            Self::Fault(ItemFault::UnsentId) => Severity::Info,
            _ => Severity::Warning,
        }
    }

    /// Whether this blocks a request, and a repair removes it.
    pub fn is_repairable_error(self) -> bool {
        self.severity() == Severity::Error && self != Self::DefersWithoutSearch
    }
}

fn fault_kind(fault: ItemFault) -> &'static str {
    match fault {
        ItemFault::SearchNotAnObject | ItemFault::SearchWithoutQuery | ItemFault::SearchWithBadLimit => {
            "malformed-search"
        }
        ItemFault::LongKey | ItemFault::LongInput | ItemFault::LongId | ItemFault::LongCallId => "oversized-field",
        ItemFault::InvalidName | ItemFault::ForeignId | ItemFault::UnsentId | ItemFault::ArgumentsNotJson => {
            "invalid-field"
        }
    }
}
