//! The result of comparing the plan with the installed Codex. It is valid until the setup changes.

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
    /// Forgets the result. A run that is under way is about the old setup too, so its result will be ignored.
    pub fn invalidate(&mut self) {
        *self = Self::None;
    }

    pub fn advance(&mut self, stage: Stage) {
        if let Self::Running(running) = self {
            *running = stage;
        }
    }

    pub fn finish(&mut self, result: Result<Arc<Verified>, String>) {
        if let Self::Running(_) = self {
            *self = match result {
                Ok(verdict) => Self::Done(Same(verdict)),
                Err(error) => Self::Failed(error),
            };
        }
    }

    /// The text that the header shows.
    pub fn badge(&self) -> Option<Line> {
        match self {
            Self::Running(_) => Some(Line::of(Role::Dim, "verifying…")),
            Self::Done(verdict) => Some(report::verify::headline(verdict)),
            Self::None | Self::Failed(_) => None,
        }
    }
}
