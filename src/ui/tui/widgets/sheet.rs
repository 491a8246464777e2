//! Describes what a pane or an overlay shows in one frame, so that one function can paint them all.

use super::list::List;
use crate::ui::report::{Line, Page, Role};

/// The room inside a border.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    pub width: usize,
    pub height: usize,
}

#[derive(Default)]
pub struct Sheet {
    pub title: Line,
    /// The text in the lower border.
    pub footer: Line,
    /// The lines above and below the rows, which do not scroll.
    pub above: Vec<Line>,
    pub below: Vec<Line>,
    /// The rows in the list's window.
    pub rows: Vec<Line>,
    pub list: List,
    /// The column and row of the terminal's cursor.
    pub caret: Option<(usize, usize)>,
}

impl Sheet {
    pub fn new(title: impl Into<Line>, list: List, row: impl FnMut(usize) -> Line) -> Self {
        Self {
            title: title.into(),
            rows: list.window().map(row).collect(),
            list,
            ..Self::default()
        }
    }

    /// Shows `text` if there are no rows.
    pub fn or_say(mut self, text: &str, size: Size) -> Self {
        if self.rows.is_empty() {
            self.rows = Page::new().text(Role::Dim, text).layout(size.width);
        }
        self
    }
}

/// A rule across the rows, which names those under it.
pub fn labelled_rule(label: &str, width: usize) -> Line {
    let start = Line::of(Role::Border, "── ").dim(label).text(" ");
    let dashes = "─".repeat(width.saturating_sub(start.width()));
    start.with(Role::Border, dashes)
}
