//! A question for the user, and what each answer does. These are plain values, so a job can build one.

use std::path::PathBuf;
use std::sync::Arc;

use super::external_editor::{EditedText, EditorRequest};
use super::keys::Action;
use crate::analysis::what_if::settings_change::SettingsChange;
use crate::engine::history::RepairScope;
use crate::engine::plan::WhatIf;
use crate::io::recovery::RecoveryFile;
use crate::io::reload::Command;
use crate::io::write::code::Proposal;
use crate::io::write::config::ConfigEdit;
use crate::ui::report::{Line, Page, Role};

/// A page with a key for each answer. Enter is never an answer, so that a key which is typed ahead cannot start a
/// command or write a file.
#[derive(Clone)]
pub struct Dialog {
    pub title: String,
    pub page: Arc<Page>,
    pub answers: Vec<DialogAnswer>,
}

#[derive(Clone)]
pub struct DialogAnswer {
    pub key: char,
    pub label: String,
    pub choice: Choice,
}

/// What an item of a menu, or an answer to a question, does.
#[derive(Clone)]
pub enum Choice {
    Close,
    Do(Action),
    /// Adds a change to the current what-if.
    Try(WhatIf),
    /// Adds a fix to the current what-if, and remembers its dialog so that the user can come back to it.
    Preview(WhatIf),
    Copy(String),
    Ask(Box<Dialog>),
    Prompt(Purpose),
    /// Writes to a file although it holds something else.
    Overwrite(Purpose, PathBuf),
    Send(Command),
    /// Shows the diff of writing a fix into its config layer, and asks whether to write it.
    Propose(SettingsChange),
    Write(Arc<ConfigEdit>),
    /// Writes edits into source code.
    Apply(Arc<Proposal>),
    /// Opens a file in `$EDITOR` at a line.
    EditLine(PathBuf, usize),
    AddWord {
        tool: Arc<str>,
        word: String,
    },
    /// Opens `$EDITOR` again on a text that could not be used.
    EditAgain(EditorRequest),
    /// Uses a text from `$EDITOR` in spite of its problem.
    UseText(EditedText),
    Restore(Arc<RecoveryFile>),
    Discard(Arc<RecoveryFile>),
    /// Saves into files that have changed since the edits began.
    SaveAnyway,
    SaveAndQuit,
    Quit,
}

/// What a prompt asks a file name for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Pins,
    Export,
    Report,
    Repair(RepairScope),
}

impl Dialog {
    pub fn new(title: &str, page: Page) -> Self {
        Self {
            title: title.to_owned(),
            page: Arc::new(page),
            answers: Vec::new(),
        }
    }

    /// A dialog whose page is one paragraph.
    pub fn with_text(title: &str, text: impl Into<Line>) -> Self {
        Self::new(title, Page::of(text))
    }

    /// A dialog that says why a file was not written.
    pub fn failure(cause: impl ToString) -> Self {
        Self::with_text("Nothing was written", Line::of(Role::Error, cause.to_string()))
    }

    pub fn answer(mut self, key: char, label: &str, choice: Choice) -> Self {
        self.answers.push(DialogAnswer { key, label: label.to_owned(), choice });
        self
    }

    pub fn choice(&self, key: char) -> Option<Choice> {
        let answer = self.answers.iter().find(|answer| answer.key == key)?;
        Some(answer.choice.clone())
    }
}
