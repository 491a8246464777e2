//! Turns lines and sheets into cells.

use std::sync::Arc;

use ratatui::Frame;
use ratatui::layout::{Margin, Position, Rect};
use ratatui::style::Modifier;
use ratatui::widgets::{Block, BorderType, Clear, Scrollbar, ScrollbarOrientation, ScrollbarState};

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

pub struct Painter<'a, 'b> {
    frame: &'a mut Frame<'b>,
    theme: &'a Theme,
}

impl<'a, 'b> Painter<'a, 'b> {
    pub fn new(frame: &'a mut Frame<'b>, theme: &'a Theme) -> Self {
        let screen = frame.area();
        frame.buffer_mut().set_style(screen, theme.style(Role::Text));
        Self { frame, theme }
    }

    /// `over` styles the whole row, on top of the line's own roles.
    pub fn line(&mut self, area: Rect, line: &Line, over: Option<Role>) {
        if area.is_empty() {
            return;
        }
        let mut x = area.x;
        for span in line.clone().clipped(area.width.into()).spans() {
            let style = self.theme.style(span.role);
            (x, _) = self
                .frame
                .buffer_mut()
                .set_stringn(x, area.y, &span.text, (area.right() - x).into(), style);
        }
        if let Some(role) = over {
            self.frame.buffer_mut().set_style(area, self.theme.style(role));
        }
    }

    /// The focus has a heavy border, and rows have a sign in the margin, so that neither needs colour.
    pub fn sheet(&mut self, area: Rect, sheet: &Sheet, has_focus: bool, selected: Option<&Arc<str>>) {
        self.border(area, sheet, has_focus);
        let inner = inside(area);
        let mut rows = inner.rows();
        sheet
            .above
            .iter()
            .zip(&mut rows)
            .for_each(|(line, row)| self.line(row, line, None));
        for (at, (line, row)) in (sheet.list.window().start..).zip(sheet.rows.iter().zip(rows)) {
            self.line(row, line, None);
            let mark = match sheet.list.cursor() {
                Some(cursor) if cursor == at && has_focus => Some((Role::Cursor, "›")),
                _ => (line.tool.is_some() && line.tool.as_ref() == selected).then_some((Role::Selected, "•")),
            };
            if let Some((role, sign)) = mark {
                self.line(row.outer(Margin::new(1, 0)), &Line::of(Role::Accent, sign), Some(role));
            }
        }
        sheet
            .below
            .iter()
            .rev()
            .zip(inner.rows().rev())
            .for_each(|(line, row)| self.line(row, line, None));
        self.scrollbar(area, sheet);
        if let Some((column, row)) = sheet.caret.filter(|_| has_focus) {
            let place = Position::new(
                inner.x.saturating_add(column as u16),
                inner.y.saturating_add(row as u16),
            );
            inner.contains(place).then(|| self.frame.set_cursor_position(place));
        }
    }

    /// Sets back what an overlay covers.
    pub fn fade(&mut self, area: Rect) {
        let faded = self.theme.style(Role::Border).remove_modifier(Modifier::BOLD);
        self.frame.buffer_mut().set_style(area, faded);
    }

    pub fn reduce_to_ascii(&mut self) {
        for cell in self
            .frame
            .buffer_mut()
            .content
            .iter_mut()
            .filter(|cell| !cell.symbol().is_ascii())
        {
            if let Some((_, plain)) = ASCII.iter().find(|(signs, _)| signs.contains(cell.symbol())) {
                cell.set_symbol(plain);
            }
        }
    }

    fn border(&mut self, area: Rect, sheet: &Sheet, has_focus: bool) {
        let (shape, role) = if has_focus {
            (BorderType::Thick, Role::FocusedBorder)
        } else {
            (BorderType::Rounded, Role::Border)
        };
        self.frame.render_widget(Clear, area);
        let block = Block::bordered().border_type(shape).style(self.theme.style(Role::Text));
        self.frame
            .render_widget(block.border_style(self.theme.style(role)), area);
        let edges = area.inner(Margin::new(1, 0));
        let labels = [
            (edges.rows().next(), &sheet.title, false),
            (edges.rows().next_back(), &sheet.footer, true),
        ];
        for (edge, label, is_at_right) in labels {
            let Some(edge) = edge.filter(|_| !label.is_empty()) else {
                continue;
            };
            let label = Line::from(" ")
                .then(label.clone().clipped(edge.width.saturating_sub(2).into()))
                .text(" ");
            let width = edge.width.min(label.width() as u16);
            let place = Rect {
                x: if is_at_right { edge.right() - width } else { edge.x },
                width,
                ..edge
            };
            self.frame.render_widget(Clear, place);
            self.frame.buffer_mut().set_style(place, self.theme.style(Role::Text));
            self.line(place, &label, None);
        }
    }

    fn scrollbar(&mut self, area: Rect, sheet: &Sheet) {
        let (window, track) = (sheet.list.window(), area.inner(Margin::new(0, 1)));
        if window.len() < sheet.list.len() && !window.is_empty() && !track.is_empty() {
            let bar = Scrollbar::new(ScrollbarOrientation::VerticalRight).thumb_symbol("▐");
            let bar = bar.begin_symbol(None).end_symbol(None).track_symbol(None);
            let places = ScrollbarState::new(sheet.list.len() - window.len() + 1);
            let mut state = places.position(window.start).viewport_content_length(window.len());
            self.frame.render_stateful_widget(bar, track, &mut state);
        }
    }
}
