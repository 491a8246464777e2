//! What a pane or an overlay shows in one frame. One function paints them all.

use super::List;
use crate::ui::report::{Line, Page};

/// The room inside a border.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    pub width: usize,
    pub height: usize,
}

#[derive(Default)]
pub struct Sheet {
    pub title: Line,
    /// In the lower border.
    pub footer: Line,
    /// These do not scroll.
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
            self.rows = Page::new().text(crate::ui::report::Role::Dim, text).layout(size.width);
        }
        self
    }
}
