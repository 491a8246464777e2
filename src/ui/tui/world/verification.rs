//! What the installed Codex said of the plan. It holds until the setup changes.

use std::sync::Arc;

use crate::io::codex::verify::{Stage, Verified};
use crate::ui::report::{self, Line, Role};
use crate::ui::tui::derived::Same;

#[derive(Clone, Default, PartialEq)]
pub enum Verification {
    #[default]
    None,
    Running(Stage),
    Failed(String),
    Done(Same<Verified>),
}

impl Verification {
    /// A run that is under way is of the old setup too, so its result will be ignored.
    pub fn outdate(&mut self) {
        *self = Self::None;
    }

    pub fn advance(&mut self, stage: Stage) {
        if let Self::Running(running) = self {
            *running = stage;
        }
    }

    pub fn finish(&mut self, result: Result<Arc<Verified>, String>) {
        if let Self::Running(_) = self {
            *self = result.map_or_else(Self::Failed, |verdict| Self::Done(Same(verdict)));
        }
    }

    /// For the header.
    pub fn badge(&self) -> Option<Line> {
        match self {
            Self::Running(_) => Some(Line::of(Role::Dim, "verifying…")),
            Self::Done(verdict) => Some(report::verify::headline(verdict)),
            Self::None | Self::Failed(_) => None,
        }
    }
}
