//! Shows a dialog: its page, which scrolls, above its answers.

use crate::ui::report::{Line, Page, Role};
use crate::ui::tui::dialog::Dialog;
use crate::ui::tui::widgets::{Pager, Sheet, Size};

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

    fn answer_rows(&self, width: usize) -> Vec<Line> {
        if self.dialog.answers.is_empty() {
            return Vec::new();
        }
        let mut line = Line::new();
        for answer in &self.dialog.answers {
            line = line
                .with(Role::Accent, format!("[{}]", answer.key))
                .text(format!(" {}   ", answer.label));
        }
        Page::new().line("").line(line).layout(width)
    }
}
