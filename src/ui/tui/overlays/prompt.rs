//! Asks for the name of a file to write.

use std::path::PathBuf;

use crate::ui::report::{Line, Role};
use crate::ui::tui::dialog::Purpose;
use crate::ui::tui::widgets::{Sheet, Size, TextField};

const LABEL: &str = "file: ";

pub struct Prompt {
    pub purpose: Purpose,
    pub field: TextField,
}

impl Prompt {
    /// The rows are the advice, a blank one and the field.
    pub(super) const HEIGHT: usize = 3;

    pub fn new(purpose: Purpose) -> Self {
        let suggested_name = match purpose {
            Purpose::Pins => "queries.jsonl",
            Purpose::Export => "toolscope-edits.json",
            Purpose::Report => "toolscope-report.html",
            Purpose::Repair(_) => "repaired.jsonl",
        };
        Self { purpose, field: TextField::new(suggested_name) }
    }

    /// The typed path with `~/` expanded, unless the field is blank.
    pub fn path(&self) -> Option<PathBuf> {
        let typed = self.field.text().trim();
        if typed.is_empty() {
            return None;
        }
        match (typed.strip_prefix("~/"), std::env::home_dir()) {
            (Some(rest), Some(home)) => Some(home.join(rest)),
            _ => Some(typed.into()),
        }
    }

    pub(super) fn sheet(&self, size: Size) -> Sheet {
        let title = match self.purpose {
            Purpose::Pins => "Save the pins",
            Purpose::Export => "Export the edits",
            Purpose::Report => "Export a report",
            Purpose::Repair(_) => "Write a repaired copy",
        };
        let advice = match self.purpose {
            Purpose::Pins => "A .csv name gives CSV, and any other JSON Lines. An existing query file is added to.",
            Purpose::Export => "`toolscope apply FILE` carries exported edits into a server's code.",
            Purpose::Report => "A .md name gives Markdown, and any other one HTML. Unsaved edits are left out.",
            Purpose::Repair(_) => "The original stays as it is.",
        };
        let (typed, column) = self.field.line(size.width.saturating_sub(LABEL.len()));
        Sheet {
            title: Line::of(Role::Heading, title),
            above: vec![
                Line::of(Role::Dim, advice),
                Line::new(),
                Line::of(Role::Accent, LABEL).then(typed),
            ],
            caret: Some((LABEL.len() + column, Self::HEIGHT - 1)),
            ..Sheet::default()
        }
    }
}
