//! Which faults a repair removes.

use crate::engine::history::judge::cause::MarkCause;
use crate::engine::history::judge::severity::Severity;
use crate::engine::history::refused::{Refuser, Remedy};

/// Every repair removes what Codex, the API or OpenAI refuses, as far as that loses no content.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RepairScope {
    /// It also removes what only some providers refuse.
    pub strict: bool,
    /// It may drop content.
    pub lossy: bool,
}

impl RepairScope {
    pub const BLOCKING: Self = Self { strict: false, lossy: false };
    pub const STRICT: Self = Self { strict: true, lossy: false };
    pub const LOSSY: Self = Self { strict: false, lossy: true };
    pub const EVERYTHING: Self = Self { strict: true, lossy: true };
    pub const ALL: [Self; 4] = [Self::BLOCKING, Self::STRICT, Self::LOSSY, Self::EVERYTHING];

    /// The narrowest scope that removes a fault, if any does.
    pub(crate) fn needed_for(cause: MarkCause) -> Option<Self> {
        let breach = match cause {
            MarkCause::Refusal(_) => return Some(Self::BLOCKING),
            MarkCause::Breach(breach) => breach,
            _ => return None,
        };
        let is_error = breach.severity == Severity::Error;
        match (breach.rule.refuser, breach.rule.remedy) {
            (Refuser::ApiUnlessCodex(_), _) if !is_error => None,
            // It is an error only if the provider's own error has shown that it is strict.
            (_, Remedy::StrictRepair(_)) if is_error => Some(Self::BLOCKING),
            (_, remedy) => Self::of_remedy(remedy),
        }
    }

    pub(crate) fn of_remedy(remedy: Remedy) -> Option<Self> {
        match remedy {
            Remedy::Repair(_) => Some(Self::BLOCKING),
            Remedy::StrictRepair(_) => Some(Self::STRICT),
            Remedy::LossyRepair(_) => Some(Self::LOSSY),
            Remedy::Manual(_) => None,
        }
    }

    pub(crate) fn covers(self, cause: MarkCause) -> bool {
        Self::needed_for(cause).is_some_and(|needed| self.and(needed) == self)
    }

    /// The scope that removes what either does.
    pub fn and(self, other: Self) -> Self {
        Self {
            strict: self.strict || other.strict,
            lossy: self.lossy || other.lossy,
        }
    }

    /// The flags that ask for this scope.
    pub fn flags(self) -> Vec<&'static str> {
        let flags = [(self.strict, "--strict"), (self.lossy, "--lossy")];
        flags
            .into_iter()
            .filter(|(is_set, _)| *is_set)
            .map(|(_, flag)| flag)
            .collect()
    }
}
