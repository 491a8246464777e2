//! The groups at the top level of the Registry pane.

use crate::engine::registry::{Status, Tool, ToolKind};
use crate::engine::release::Exposure;

/// The groups are shown in this order, so that the user's tools come before Codex's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Group {
    pub is_builtin: bool,
    pub kind: GroupKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum GroupKind {
    ServersWithoutTools,
    Exposed(Exposure),
    Hosted,
    Removed,
    Absent,
}

impl Group {
    pub const SERVERS_WITHOUT_TOOLS: Self = Self {
        is_builtin: false,
        kind: GroupKind::ServersWithoutTools,
    };

    pub fn of(tool: &Tool) -> Self {
        let kind = match tool.status {
            Status::Registered if matches!(tool.kind, ToolKind::Hosted) => GroupKind::Hosted,
            Status::Registered => GroupKind::Exposed(tool.granted),
            Status::Removed => GroupKind::Removed,
            Status::Absent => GroupKind::Absent,
        };
        Self { is_builtin: tool.is_builtin(), kind }
    }
}

impl GroupKind {
    pub fn title(self) -> &'static str {
        match self {
            Self::ServersWithoutTools => "Servers without tools",
            Self::Exposed(exposure) => exposure.title(),
            Self::Hosted => "Hosted",
            Self::Removed => "Removed",
            Self::Absent => "Not in this setup",
        }
    }

    /// A few plain words to stand beside a title that is Codex's word. The longer the title, the less room they have.
    pub fn caption(self) -> Option<&'static str> {
        let caption = match self {
            Self::Exposed(Exposure::Direct | Exposure::DirectModelOnly) => "up front",
            Self::Exposed(Exposure::Deferred) => "must be found",
            Self::Exposed(Exposure::DeferredModelOnly) => "search",
            Self::Exposed(Exposure::CodeModeOnly) => "scripts only",
            Self::Exposed(Exposure::Hidden) => "never shown",
            Self::Hosted => "the provider's",
            Self::Removed => "Codex drops them",
            Self::ServersWithoutTools | Self::Absent => return None,
        };
        Some(caption)
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::ServersWithoutTools => "Servers that are starting, have failed, are off, or list nothing.",
            Self::Exposed(exposure) => exposure.meaning(),
            Self::Hosted => "Run by the provider. It has a spec in the request, and no place in Codex's registry.",
            Self::Removed => "Tools that Codex was offered and silently dropped. Select one to see why.",
            Self::Absent => "Codex's own tools that this model, provider or config does not get.",
        }
    }
}
