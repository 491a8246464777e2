//! A question with a key for each answer, and a prompt for a file's name.

use std::sync::Arc;

use super::Choice;
use crate::engine::history::Strictness;
use crate::ui::report::{Line, Page, Role};
use crate::ui::tui::widgets::{List, Pager, Sheet, Size, TextField};

/// Enter is never an answer, so that a key typed ahead cannot start a command or write a file.
pub struct Dialog {
    title: String,
    page: Arc<Page>,
    answers: Vec<(char, String, Choice)>,
    pub pager: Pager,
}

pub struct Prompt {
    pub purpose: Purpose,
    pub field: TextField,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Pins,
    Export,
    Repair(Strictness),
}

impl Clone for Dialog {
    fn clone(&self) -> Self {
        Self {
            title: self.title.clone(),
            page: self.page.clone(),
            answers: self.answers.clone(),
            pager: Pager::default(),
        }
    }
}

impl Dialog {
    pub fn new(title: &str, page: Page) -> Self {
        Self {
            title: title.to_owned(),
            page: page.into(),
            answers: Vec::new(),
            pager: Pager::default(),
        }
    }

    pub fn saying(title: &str, text: impl Into<Line>) -> Self {
        Self::new(title, Page::new().line(text).clone())
    }

    pub fn failure(cause: impl ToString) -> Self {
        Self::saying("Nothing was written", Line::of(Role::Error, cause.to_string()))
    }

    pub fn answer(mut self, key: char, label: &str, choice: Choice) -> Self {
        self.answers.push((key, label.to_owned(), choice));
        self
    }

    pub fn has_answers(&self) -> bool {
        !self.answers.is_empty()
    }

    pub fn choice(&self, key: char) -> Option<Choice> {
        self.answers
            .iter()
            .find(|(own, ..)| *own == key)
            .map(|(.., choice)| choice.clone())
    }

    pub(super) fn height(&self, width: usize) -> usize {
        self.page.layout(width).len() + self.answer_rows(width).len()
    }

    pub(super) fn refresh(&mut self, size: Size) {
        let height = size.height.saturating_sub(self.answer_rows(size.width).len());
        self.pager.show(&self.page, Size { height, ..size });
    }

    pub(super) fn sheet(&self, size: Size) -> Sheet {
        Sheet {
            below: self.answer_rows(size.width),
            ..self.pager.sheet(Line::of(Role::Heading, &self.title))
        }
    }

    fn answer_rows(&self, width: usize) -> Vec<Line> {
        let add = |line: Line, (key, label, _): &(char, String, Choice)| {
            line.with(Role::Accent, format!("[{key}]")).text(format!(" {label}   "))
        };
        let answers = self.answers.iter().fold(Line::new(), add);
        if answers.is_empty() {
            Vec::new()
        } else {
            Page::new().line("").line(answers).layout(width)
        }
    }
}

impl Prompt {
    pub fn new(purpose: Purpose) -> Self {
        let name = match purpose {
            Purpose::Pins => "queries.jsonl",
            Purpose::Export => "toolscope-edits.json",
            Purpose::Repair(_) => "repaired.jsonl",
        };
        Self { purpose, field: TextField::new(name) }
    }

    pub(super) fn sheet(&self, size: Size) -> Sheet {
        let (title, advice) = match self.purpose {
            Purpose::Pins => (
                "Save the pins",
                "JSON Lines, or CSV by its name. An existing query file is added to.",
            ),
            Purpose::Export => (
                "Export the edits",
                "These tools have no file to save into: carry the edits into their code.",
            ),
            Purpose::Repair(_) => ("Write a repaired copy", "The original stays as it is."),
        };
        let (text, column) = self.field.line(size.width.saturating_sub(6));
        let above = vec![
            Line::of(Role::Dim, advice),
            Line::new(),
            Line::of(Role::Accent, "file: ").then(text),
        ];
        let sheet = Sheet::new(Line::of(Role::Heading, title), List::default(), |_| Line::new());
        Sheet { above, caret: Some((6 + column, 2)), ..sheet }
    }
}
