//! The groups at the top level of the Registry pane.

use crate::engine::registry::{Status, Tool, ToolKind};
use crate::engine::release::Exposure;

/// The groups are shown in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Group {
    ServersWithoutTools,
    Exposed(Exposure),
    Hosted,
    Removed,
    Absent,
}

impl Group {
    pub fn of(tool: &Tool) -> Self {
        match tool.status {
            Status::Registered if matches!(tool.kind, ToolKind::Hosted) => Self::Hosted,
            Status::Registered => Self::Exposed(tool.granted),
            Status::Removed => Self::Removed,
            Status::Absent => Self::Absent,
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::ServersWithoutTools => "Servers without tools",
            Self::Exposed(exposure) => exposure.title(),
            Self::Hosted => "Hosted",
            Self::Removed => "Removed",
            Self::Absent => "Not in this setup",
        }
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
