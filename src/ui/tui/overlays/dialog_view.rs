//! Shows a dialog: its page, which scrolls, above its answers.

use crate::ui::report::{Line, Page, Role};
use crate::ui::tui::dialog::Dialog;
use crate::ui::tui::widgets::{Pager, Sheet, Size};

const GAP: &str = "   ";

pub struct DialogView {
    pub dialog: Dialog,
    pub pager: Pager,
}

impl DialogView {
    pub fn new(dialog: Dialog) -> Self {
        Self { dialog, pager: Pager::default() }
    }

    pub(super) fn height(&self, width: usize) -> usize {
        self.dialog.page.layout(width).len() + self.answer_rows(width).len()
    }

    pub(super) fn refresh(&mut self, size: Size) {
        let height = size.height.saturating_sub(self.answer_rows(size.width).len());
        self.pager.show(&self.dialog.page, Size { height, ..size });
    }

    pub(super) fn sheet(&self, size: Size) -> Sheet {
        let mut sheet = self.pager.sheet(Line::of(Role::Heading, &self.dialog.title));
        sheet.below = self.answer_rows(size.width);
        sheet
    }

    /// An answer that does not fit beside the one before it starts a new row.
    fn answer_rows(&self, width: usize) -> Vec<Line> {
        if self.dialog.answers.is_empty() {
            return Vec::new();
        }
        let mut page = Page::of("");
        let mut row = Line::new();
        for answer in &self.dialog.answers {
            let next = Line::of(Role::Accent, format!("[{}] ", answer.key)).text(&answer.label);
            if row.width() == 0 {
                row = next;
            } else if row.width() + GAP.len() + next.width() <= width {
                row = row.text(GAP).then(next);
            } else {
                page.line(row);
                row = next;
            }
        }
        page.line(row).layout(width)
    }
}
