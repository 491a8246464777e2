//! A page that scrolls. If its lines are about tools, it has a cursor to choose one with.

use std::sync::Arc;

use super::{List, Sheet, Size};
use crate::ui::report::{Line, Page};
use crate::ui::tui::derived::{Memo, Same, same};

#[derive(Default)]
pub struct Pager {
    rows: Memo<(Same<Page>, usize), Vec<Line>>,
    page: Arc<Page>,
    pub list: List,
}

impl Pager {
    pub fn show(&mut self, page: &Arc<Page>, size: Size) {
        self.page = page.clone();
        self.rows
            .refresh((same(page), size.width), |(page, width)| page.layout(*width));
        self.list.make_page(true);
        self.list.fit(self.rows.len(), size.height);
    }

    pub fn show_with_links(&mut self, page: &Arc<Page>, size: Size) {
        self.page = page.clone();
        if self
            .rows
            .refresh((same(page), size.width), |(page, width)| page.layout(*width))
        {
            self.list.make_page(self.rows.iter().all(|row| row.tool.is_none()));
        }
        self.list.fit(self.rows.len(), size.height);
    }

    /// The tool that the line under the cursor is about.
    pub fn tool(&self) -> Option<&Arc<str>> {
        self.rows.get(self.list.cursor()?)?.tool.as_ref()
    }

    pub fn text(&self) -> String {
        self.page.to_string()
    }

    pub fn sheet(&self, title: impl Into<Line>) -> Sheet {
        Sheet::new(title, self.list, |at| self.rows[at].clone())
    }
}
