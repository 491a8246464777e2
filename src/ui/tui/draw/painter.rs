//! Turns lines and sheets into cells.

use std::sync::Arc;

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Position, Rect};
use ratatui::style::Modifier;
use ratatui::widgets::{
    Block, BorderType, Borders, Clear, Scrollbar, ScrollbarOrientation, ScrollbarState, StatefulWidget, Widget,
};

use crate::ui::report::page::theme::Theme;
use crate::ui::report::{Line, Role};
use crate::ui::tui::layout::inside;
use crate::ui::tui::widgets::Sheet;

/// Each sign that the explorer draws, with what stands for it in ASCII.
const ASCII: [(&str, &str); 17] = [
    ("─━–—−", "-"),
    ("│┃", "|"),
    ("╭╮╰╯┏┓┗┛┌┐└┘├", "+"),
    ("█▉▊▋▌▐", "#"),
    ("▍▎▏", ":"),
    ("▸›→▶", ">"),
    ("←◀", "<"),
    ("▾▼", "v"),
    ("▲", "^"),
    ("✓", "+"),
    ("✗×", "x"),
    ("●•", "*"),
    ("○", "o"),
    ("✎", "e"),
    ("·", "."),
    ("…", "~"),
    ("\u{a0}", " "),
];

/// Whether a sheet takes the keys.
#[derive(Clone, Copy, PartialEq)]
pub enum Focus {
    Here,
    Elsewhere,
}

/// Every area that it is given has to lie inside its buffer.
pub struct Painter<'a> {
    buffer: &'a mut Buffer,
    theme: &'a Theme,
    /// Where the terminal's cursor belongs.
    pub caret: Option<Position>,
}

impl<'a> Painter<'a> {
    pub fn new(buffer: &'a mut Buffer, theme: &'a Theme) -> Self {
        buffer.set_style(buffer.area, theme.style(Role::Text));
        Self { buffer, theme, caret: None }
    }

    pub fn line(&mut self, area: Rect, line: &Line) {
        if area.is_empty() {
            return;
        }
        let mut column = area.x;
        for span in line.clone().clipped(area.width.into()).spans() {
            let room = usize::from(area.right() - column);
            let style = self.theme.style(span.role);
            (column, _) = self.buffer.set_stringn(column, area.y, &span.text, room, style);
        }
    }

    /// Paints a line, and styles its whole row on top of the line's own roles.
    pub fn highlighted_line(&mut self, area: Rect, line: &Line, highlight: Role) {
        self.line(area, line);
        self.buffer.set_style(area, self.theme.style(highlight));
    }

    /// The focus has a heavy border and marked rows have a sign in the margin, so that neither depends on colour.
    pub fn sheet(&mut self, area: Rect, sheet: &Sheet, focus: Focus, selected: Option<&Arc<str>>) {
        self.border(area, focus);
        self.labels(area, sheet);
        self.scrollbar(area, sheet);

        let inner = inside(area);
        let mut rows = inner.rows();
        for (line, row) in sheet.above.iter().zip(&mut rows) {
            self.line(row, line);
        }
        for (offset, (line, row)) in sheet.rows.iter().zip(rows).enumerate() {
            self.line(row, line);
            let index = sheet.list.window().start + offset;
            if focus == Focus::Here && sheet.list.cursor() == Some(index) {
                self.mark_row(row, "›", Role::Cursor);
            } else if selected.is_some() && line.tool.as_ref() == selected {
                self.mark_row(row, "•", Role::Selected);
            }
        }
        for (line, row) in sheet.below.iter().rev().zip(inner.rows().rev()) {
            self.line(row, line);
        }

        if focus == Focus::Here
            && let Some((column, row)) = sheet.caret
            && column < inner.width.into()
            && row < inner.height.into()
        {
            self.caret = Some(Position::new(inner.x + column as u16, inner.y + row as u16));
        }
    }

    /// Dims what lies behind an overlay.
    pub fn fade(&mut self, area: Rect) {
        let faded = self.theme.style(Role::Border).remove_modifier(Modifier::BOLD);
        self.buffer.set_style(area, faded);
    }

    pub fn reduce_to_ascii(&mut self) {
        for cell in &mut self.buffer.content {
            if !cell.symbol().is_ascii()
                && let Some((_, plain)) = ASCII.iter().find(|(signs, _)| signs.contains(cell.symbol()))
            {
                cell.set_symbol(plain);
            }
        }
    }

    fn mark_row(&mut self, row: Rect, sign: &str, highlight: Role) {
        let row_with_margins = row.outer(Margin::new(1, 0));
        self.highlighted_line(row_with_margins, &Line::of(Role::Accent, sign), highlight);
    }

    fn border(&mut self, area: Rect, focus: Focus) {
        let (shape, role) = match focus {
            Focus::Here => (BorderType::Thick, Role::FocusedBorder),
            Focus::Elsewhere => (BorderType::Rounded, Role::Border),
        };
        Clear.render(area, self.buffer);
        // A pane that has shrunk to its title is only a rule.
        let borders = if area.height > 1 { Borders::ALL } else { Borders::TOP };
        Block::new()
            .borders(borders)
            .border_type(shape)
            .style(self.theme.style(Role::Text))
            .border_style(self.theme.style(role))
            .render(area, self.buffer);
    }

    /// Paints the title at the left of the upper border, and the footer at the right of the lower one.
    fn labels(&mut self, area: Rect, sheet: &Sheet) {
        let between_corners = area.inner(Margin::new(1, 0));
        if let Some(top) = between_corners.rows().next() {
            let (title, width) = fitted_label(&sheet.title, top.width);
            self.label(Rect { width, ..top }, &title);
        }
        if let Some(bottom) = between_corners.rows().next_back() {
            let (footer, width) = fitted_label(&sheet.footer, bottom.width);
            self.label(Rect { x: bottom.right() - width, width, ..bottom }, &footer);
        }
    }

    fn label(&mut self, area: Rect, label: &Line) {
        if area.is_empty() {
            return;
        }
        Clear.render(area, self.buffer);
        self.buffer.set_style(area, self.theme.style(Role::Text));
        self.line(area, label);
    }

    fn scrollbar(&mut self, area: Rect, sheet: &Sheet) {
        let window = sheet.list.window();
        let track = area.inner(Margin::new(0, 1));
        let hidden_rows = sheet.list.len() - window.len();
        if hidden_rows == 0 || window.is_empty() || track.is_empty() {
            return;
        }

        let mut state = ScrollbarState::new(hidden_rows + 1)
            .position(window.start)
            .viewport_content_length(window.len());
        Scrollbar::new(ScrollbarOrientation::VerticalRight)
            .thumb_symbol("▐")
            .begin_symbol(None)
            .end_symbol(None)
            .track_symbol(None)
            .render(track, self.buffer, &mut state);
    }
}

/// Returns the label with a space on each side, and the columns that it takes.
fn fitted_label(label: &Line, max_width: u16) -> (Line, u16) {
    if label.is_empty() {
        return (Line::new(), 0);
    }
    let clipped = label.clone().clipped(max_width.saturating_sub(2).into());
    let padded = Line::from(" ").then(clipped).text(" ");
    let width = max_width.min(padded.width() as u16);
    (padded, width)
}
