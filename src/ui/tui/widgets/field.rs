//! Text that is being typed, with the usual readline keys.

use std::ops::Range;

use crossterm::event::{Event, KeyEvent};
use tui_input::backend::crossterm::EventHandler;
use tui_input::{Input, InputRequest};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::engine::text::printable;
use crate::ui::report::Line;

#[derive(Clone, Default)]
pub struct TextField(Input);

impl TextField {
    /// With the caret at the end.
    pub fn new(text: &str) -> Self {
        Self(Input::new(text.to_owned()))
    }

    pub fn text(&self) -> &str {
        self.0.value()
    }

    pub fn press(&mut self, key: KeyEvent) {
        self.0.handle_event(&Event::Key(key));
    }

    pub fn insert(&mut self, inserted: &str) {
        let (before, after) = self.text().split_at(self.caret());
        let caret = self.0.cursor() + inserted.chars().count();
        self.0 = Input::new([before, inserted, after].concat()).with_cursor(caret);
    }

    /// For a field of one line, where pasted line breaks are spaces.
    pub fn paste(&mut self, pasted: &str) {
        self.insert(
            &pasted
                .trim_end_matches(['\r', '\n'])
                .replace("\r\n", " ")
                .replace(['\r', '\n', '\t'], " "),
        );
    }

    /// The part around the caret that fits on one line, and the caret's column in it.
    pub fn line(&self, width: usize) -> (Line, usize) {
        let caret = self.caret();
        let (mut start, mut column) = (caret, 0);
        for (at, grapheme) in self.text()[..caret].grapheme_indices(true).rev() {
            if column + cells(grapheme) >= width {
                break;
            }
            (start, column) = (at, column + cells(grapheme));
        }
        (
            Line::from(crate::engine::text::head(&self.text()[start..], 16 * width)).clipped(width),
            column,
        )
    }

    /// The bytes of each row when the text wraps between words. A column is kept free for the caret.
    pub fn rows(&self, width: usize) -> Vec<Range<usize>> {
        let (text, mut rows) = (self.text(), Vec::new());
        let (mut start, mut column, mut after_space) = (0, 0, None);
        for (at, grapheme) in text.grapheme_indices(true) {
            if grapheme.ends_with('\n') {
                rows.push(start..at);
                (start, column, after_space) = (at + grapheme.len(), 0, None);
                continue;
            }
            if column + cells(grapheme) >= width && at > start {
                let end = after_space.take().unwrap_or(at);
                rows.push(start..end);
                (start, column) = (end, cells(&text[end..at]));
            }
            column += cells(grapheme);
            after_space = if grapheme == " " { Some(at + 1) } else { after_space };
        }
        rows.push(start..text.len());
        rows
    }

    /// The caret's column and row among these rows.
    pub fn caret_in(&self, rows: &[Range<usize>]) -> (usize, usize) {
        let row = rows.partition_point(|row| row.start <= self.caret()).saturating_sub(1);
        (cells(&self.text()[rows[row].start..self.caret()]), row)
    }

    /// Moves the caret up or down, keeping its column as far as the row allows.
    pub fn move_rows(&mut self, by: isize, width: usize) {
        let rows = self.rows(width);
        let (column, row) = self.caret_in(&rows);
        let target = row.saturating_add_signed(by).min(rows.len() - 1);
        let Range { start, end } = rows[target];
        let wraps = rows.get(target + 1).is_some_and(|next| next.start == end);
        let stops = self.text()[start..end].grapheme_indices(true).map(|(at, _)| start + at);
        let stop = stops
            .chain((!wraps).then_some(end))
            .take_while(|&at| cells(&self.text()[start..at]) <= column)
            .last();
        let characters = self.text()[..stop.unwrap_or(start)].chars().count();
        self.0.handle(InputRequest::SetCursor(characters));
    }

    /// In bytes.
    fn caret(&self) -> usize {
        self.text()
            .char_indices()
            .nth(self.0.cursor())
            .map_or(self.text().len(), |(at, _)| at)
    }
}

fn cells(text: &str) -> usize {
    printable(text).width()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_break_between_words_and_the_caret_keeps_its_column() {
        let mut field = TextField::new("one two three\n日本語");
        let rows = field.rows(9);
        assert_eq!(
            rows.iter().map(|row| &field.text()[row.clone()]).collect::<Vec<_>>(),
            ["one two ", "three", "日本語"]
        );
        assert_eq!(field.caret_in(&rows), (6, 2));
        field.move_rows(-2, 9);
        field.insert("!");
        assert_eq!(field.text(), "one tw!o three\n日本語");
    }

    #[test]
    fn a_long_line_shows_its_end() {
        let (line, column) = TextField::new("create pull request").line(8);
        assert_eq!((line.to_string().as_str(), column), ("request", 7));
    }
}
