//! A box of text that is being typed, with the usual readline keys.

use std::ops::Range;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use tui_input::backend::crossterm::to_input_request;
use tui_input::{Input, InputRequest};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::engine::text::{head, printable};
use crate::ui::report::Line;

/// A generous bound, which keeps a huge pasted text from being measured whole on each frame.
const MAX_CHARACTERS_PER_COLUMN: usize = 16;

#[derive(Clone, Default)]
pub struct TextField(Input);

impl TextField {
    /// A field with this text and the caret at its end.
    pub fn new(text: &str) -> Self {
        Self(Input::new(text.to_owned()))
    }

    pub fn text(&self) -> &str {
        self.0.value()
    }

    pub fn press(&mut self, key: KeyEvent) {
        // `tui_input` has these on Meta, which terminals report as Alt.
        let request = match (key.modifiers, key.code) {
            (KeyModifiers::ALT, KeyCode::Char('b') | KeyCode::Left) => Some(InputRequest::GoToPrevWord),
            (KeyModifiers::ALT, KeyCode::Char('f') | KeyCode::Right) => Some(InputRequest::GoToNextWord),
            (KeyModifiers::ALT, KeyCode::Char('d')) => Some(InputRequest::DeleteNextWord),
            _ => to_input_request(&Event::Key(key)),
        };
        if let Some(request) = request {
            self.0.handle(request);
        }
    }

    pub fn insert(&mut self, inserted: &str) {
        let (before, after) = self.text().split_at(self.caret());
        let caret = self.0.cursor() + inserted.chars().count();
        self.0 = Input::new([before, inserted, after].concat()).with_cursor(caret);
    }

    /// Pastes into a field of one line, where line breaks become spaces.
    pub fn paste(&mut self, pasted: &str) {
        let trimmed = pasted.trim_end_matches(['\r', '\n']);
        let one_line = trimmed.replace("\r\n", " ").replace(['\r', '\n', '\t'], " ");
        self.insert(&one_line);
    }

    /// Returns the part around the caret that fits on one line, and the caret's column in it.
    pub fn line(&self, width: usize) -> (Line, usize) {
        let mut start = self.caret();
        let mut column = 0;
        for (offset, grapheme) in self.text()[..start].grapheme_indices(true).rev() {
            if column + columns(grapheme) >= width {
                break;
            }
            start = offset;
            column += columns(grapheme);
        }

        let visible = head(&self.text()[start..], MAX_CHARACTERS_PER_COLUMN * width);
        (Line::from(visible).clipped(width), column)
    }

    /// Returns the byte range of each row when the text wraps between words. One column stays free for the caret.
    pub fn rows(&self, width: usize) -> Vec<Range<usize>> {
        let text = self.text();
        let mut rows = Vec::new();
        let mut row_start = 0;
        let mut column = 0;
        let mut word_start = None;

        for (offset, grapheme) in text.grapheme_indices(true) {
            if grapheme.ends_with('\n') {
                rows.push(row_start..offset);
                row_start = offset + grapheme.len();
                column = 0;
                word_start = None;
                continue;
            }
            if column + columns(grapheme) >= width && offset > row_start {
                let row_end = word_start.take().unwrap_or(offset);
                rows.push(row_start..row_end);
                row_start = row_end;
                column = columns(&text[row_end..offset]);
            }
            column += columns(grapheme);
            if grapheme == " " {
                word_start = Some(offset + 1);
            }
        }
        rows.push(row_start..text.len());
        rows
    }

    /// Returns the caret's column and row among these rows.
    pub fn caret_in(&self, rows: &[Range<usize>]) -> (usize, usize) {
        let caret = self.caret();
        let row = rows.partition_point(|row| row.start <= caret).saturating_sub(1);
        (columns(&self.text()[rows[row].start..caret]), row)
    }

    /// Moves the caret up or down, and keeps its column as far as the new row allows.
    pub fn move_rows(&mut self, by: isize, width: usize) {
        let rows = self.rows(width);
        let (column, row) = self.caret_in(&rows);
        let target = row.saturating_add_signed(by).min(rows.len() - 1);
        let Range { start, end } = rows[target];

        // The end of a wrapped row is the start of the next one, so the caret cannot stand there.
        let is_wrapped = rows.get(target + 1).is_some_and(|next| next.start == end);
        let mut caret = start;
        for grapheme in self.text()[start..end].graphemes(true) {
            let next = caret + grapheme.len();
            if columns(&self.text()[start..next]) > column || (is_wrapped && next == end) {
                break;
            }
            caret = next;
        }

        let characters = self.text()[..caret].chars().count();
        self.0.handle(InputRequest::SetCursor(characters));
    }

    /// The caret's offset in bytes.
    fn caret(&self) -> usize {
        match self.text().char_indices().nth(self.0.cursor()) {
            Some((offset, _)) => offset,
            None => self.text().len(),
        }
    }
}

/// How many columns the text takes on the screen.
fn columns(text: &str) -> usize {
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
