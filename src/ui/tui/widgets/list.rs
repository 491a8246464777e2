//! Tracks a cursor, and the window of rows that is in view around it.

use std::ops::Range;

/// How many rows stay in view beyond the cursor.
const MARGIN: usize = 1;

#[derive(Clone, Copy, Debug, Default)]
pub struct List {
    cursor: usize,
    /// The first row in view.
    offset: usize,
    len: usize,
    height: usize,
    /// A page has no cursor, and scrolls instead.
    is_page: bool,
    /// The cursor is hidden until it is moved.
    is_parked: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    By(isize),
    Pages(isize),
    /// A row past the end stands for the last one.
    To(usize),
}

impl List {
    /// Sets the number of rows and the height of the window, and scrolls so that the cursor is in view.
    pub fn fit(&mut self, len: usize, height: usize) {
        self.len = len;
        self.height = height;
        self.cursor = self.cursor.min(len.saturating_sub(1));
        if !self.is_page {
            let margin = MARGIN.min(height.saturating_sub(1) / 2);
            self.offset = self.offset.min(self.cursor.saturating_sub(margin));
            self.offset = self.offset.max((self.cursor + margin + 1).saturating_sub(height));
        }
        self.offset = self.offset.min(len.saturating_sub(height));
    }

    pub fn resize(&mut self, len: usize) {
        self.fit(len, self.height);
    }

    pub fn go(&mut self, motion: Motion) {
        let was_parked = self.is_parked;
        self.is_parked = false;
        if self.is_page {
            self.offset = self.row_after(self.offset, motion);
        } else if was_parked && matches!(motion, Motion::By(_)) {
            // The first step only shows the cursor.
        } else {
            self.cursor = self.row_after(self.cursor, motion);
        }
        self.fit(self.len, self.height);
    }

    fn row_after(&self, row: usize, motion: Motion) -> usize {
        // One row of the old page stays in view.
        let page_rows = self.height.saturating_sub(1).max(1) as isize;
        match motion {
            Motion::By(rows) => row.saturating_add_signed(rows),
            Motion::Pages(pages) => row.saturating_add_signed(pages * page_rows),
            Motion::To(target) => target,
        }
    }

    /// A list that is at its top, with the cursor hidden.
    pub fn parked() -> Self {
        Self { is_parked: true, ..Self::default() }
    }

    pub fn make_page(&mut self, is_page: bool) {
        self.is_page = is_page;
    }

    pub fn cursor(&self) -> Option<usize> {
        let is_shown = self.cursor < self.len && !self.is_page && !self.is_parked;
        if is_shown { Some(self.cursor) } else { None }
    }

    pub fn is_page(&self) -> bool {
        self.is_page
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// The rows that are in view.
    pub fn window(&self) -> Range<usize> {
        self.offset..self.len.min(self.offset.saturating_add(self.height))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_window_follows_the_cursor() {
        let mut list = List::default();
        list.fit(100, 10);
        let steps = [
            (Motion::By(8), 8, 0),
            (Motion::By(1), 9, 1),
            (Motion::To(usize::MAX), 99, 90),
            (Motion::Pages(-1), 90, 89),
            (Motion::By(-200), 0, 0),
        ];
        for (motion, cursor, first) in steps {
            list.go(motion);
            assert_eq!(
                (list.cursor(), list.window().start),
                (Some(cursor), first),
                "{motion:?}"
            );
        }
    }
}
