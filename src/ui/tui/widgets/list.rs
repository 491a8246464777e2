//! A cursor and a window over rows.

use std::ops::Range;

/// How many rows stay in view beyond the cursor.
const MARGIN: usize = 1;

#[derive(Clone, Copy, Debug, Default)]
pub struct List {
    cursor: usize,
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
    To(usize),
}

impl List {
    pub fn fit(&mut self, len: usize, height: usize) {
        (self.len, self.height) = (len, height);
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
        let was_parked = std::mem::take(&mut self.is_parked) && !self.is_page;
        let place = if self.is_page {
            &mut self.offset
        } else {
            &mut self.cursor
        };
        *place = match motion {
            Motion::By(_) if was_parked => *place,
            Motion::By(rows) => place.saturating_add_signed(rows),
            Motion::Pages(pages) => place.saturating_add_signed(pages * (self.height.max(2) - 1) as isize),
            Motion::To(row) => row,
        };
        self.fit(self.len, self.height);
    }

    /// At the top, with the cursor hidden.
    pub fn parked() -> Self {
        Self { is_parked: true, ..Self::default() }
    }

    pub fn make_page(&mut self, is_page: bool) {
        self.is_page = is_page;
    }

    pub fn cursor(&self) -> Option<usize> {
        Some(self.cursor).filter(|&cursor| cursor < self.len && !self.is_page && !self.is_parked)
    }

    pub fn is_page(&self) -> bool {
        self.is_page
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn window(&self) -> Range<usize> {
        self.offset..self.len.min(self.offset + self.height)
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
