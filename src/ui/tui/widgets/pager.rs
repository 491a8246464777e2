//! A page that scrolls. If its lines are about tools, it has a cursor to choose one with.

use std::sync::Arc;

use super::list::List;
use super::sheet::{Sheet, Size};
use crate::ui::report::{Line, Page};
use crate::ui::tui::derived::{Memo, Same, same};

#[derive(Default)]
pub struct Pager {
    rows: Memo<(Same<Page>, usize), Vec<Line>>,
    page: Arc<Page>,
    pub list: List,
}

impl Pager {
    /// Shows a page without a cursor.
    pub fn show(&mut self, page: &Arc<Page>, size: Size) {
        self.lay_out(page, size.width);
        self.list.make_page(true);
        self.list.fit(self.rows.len(), size.height);
    }

    /// Shows a page, with a cursor if any of its lines is about a tool.
    pub fn show_with_links(&mut self, page: &Arc<Page>, size: Size) {
        if self.lay_out(page, size.width) {
            let has_links = self.rows.iter().any(|row| row.tool.is_some());
            self.list.make_page(!has_links);
        }
        self.list.fit(self.rows.len(), size.height);
    }

    /// Returns whether the rows have changed.
    fn lay_out(&mut self, page: &Arc<Page>, width: usize) -> bool {
        self.page = page.clone();
        self.rows.refresh((same(page), width), |_| page.layout(width))
    }

    /// The tool that the line under the cursor is about.
    pub fn tool(&self) -> Option<&Arc<str>> {
        self.rows.get(self.list.cursor()?)?.tool.as_ref()
    }

    pub fn text(&self) -> String {
        self.page.to_string()
    }

    pub fn sheet(&self, title: impl Into<Line>) -> Sheet {
        Sheet::new(title, self.list, |index| self.rows[index].clone())
    }
}
