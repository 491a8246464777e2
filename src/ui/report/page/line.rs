//! One line of styled text, measured in terminal cells.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::role::Role;
use crate::engine::text::printable;
use crate::io::secrets::mask;

/// The end of a bar, by the number of eighths of a cell that it fills.
const PARTIAL_CELLS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Line {
    /// None is empty, and no two neighbours have the same role.
    spans: Vec<Span>,
    /// The id of the tool that the line is about. The explorer can go to it.
    pub tool: Option<Arc<str>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Span {
    pub role: Role,
    pub text: String,
}

impl Line {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn of(role: Role, text: impl AsRef<str>) -> Self {
        Self::new().with(role, text)
    }

    /// `text` in `role`, except for the byte ranges in `matches`, which get [`Role::Match`].
    ///
    /// A range is skipped if it is out of order or splits a character.
    pub fn marked(role: Role, text: &str, matches: impl IntoIterator<Item = Range<usize>>) -> Self {
        let mut line = Self::new();
        let mut position = 0;
        for found in matches {
            let before = position..found.start;
            if text.get(before.clone()).is_none() || text.get(found.clone()).is_none() {
                continue;
            }
            position = found.end;
            // A match may be one word of a secret, so each part is masked with the whole text in view.
            line = line.with(role, mask::part(text, before));
            line = line.with(Role::Match, mask::part(text, found));
        }
        line.with(role, mask::part(text, position..text.len()))
    }

    /// Adds text in a role. Secrets in it are masked, and control codes escaped.
    pub fn with(mut self, role: Role, text: impl AsRef<str>) -> Self {
        self.push_escaped(role, &printable(&mask::text(text.as_ref())));
        self
    }

    pub fn text(self, text: impl AsRef<str>) -> Self {
        self.with(Role::Text, text)
    }

    pub fn dim(self, text: impl AsRef<str>) -> Self {
        self.with(Role::Dim, text)
    }

    /// Adds another line at the end. If both are about a tool, this line's tool is kept.
    pub fn then(mut self, other: Self) -> Self {
        for span in &other.spans {
            self.push_escaped(span.role, &span.text);
        }
        self.tool = self.tool.or(other.tool);
        self
    }

    /// Records that the line is about the tool with this id.
    pub fn about(self, tool: &Arc<str>) -> Self {
        Self { tool: Some(tool.clone()), ..self }
    }

    /// The same text, all in one role.
    pub fn in_role(self, role: Role) -> Self {
        let mut line = Self::of(role, self.to_string());
        line.tool = self.tool;
        line
    }

    /// Replaces the text of each span.
    pub fn rewrite_text(&mut self, rewrite: &dyn Fn(&str) -> String) {
        for span in &mut self.spans {
            span.text = rewrite(&span.text);
        }
    }

    pub fn spans(&self) -> &[Span] {
        &self.spans
    }

    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    pub fn width(&self) -> usize {
        self.spans.iter().map(|span| span.text.width()).sum()
    }

    /// Adds spaces until the line is `width` wide.
    pub fn padded(self, width: usize) -> Self {
        let missing = width.saturating_sub(self.width());
        self.text(" ".repeat(missing))
    }

    /// Cuts the line to at most `width`. It ends in `…` if something was cut.
    pub fn clipped(self, width: usize) -> Self {
        if self.width() <= width {
            return self;
        }
        let mut line = Self { tool: self.tool.clone(), ..Self::new() };
        if width == 0 {
            return line;
        }

        let mut used_width = 0;
        for (role, grapheme) in self.graphemes() {
            used_width += grapheme.width();
            if used_width >= width {
                break;
            }
            line.push_escaped(role, grapheme);
        }
        line.dim("…")
    }

    /// Puts this line at the left of `width` columns, and `right` at their right.
    ///
    /// If both do not fit, this line is cut. If that would leave it less than `min_left_width`, `right` is left out.
    pub fn beside(self, right: Self, width: usize, min_left_width: usize) -> Self {
        const GAP: usize = 1;
        let min_left_width = min_left_width.min(self.width()).min(width);
        if right.is_empty() || min_left_width + GAP + right.width() > width {
            return self.clipped(width);
        }
        let right_start = width - right.width();
        self.clipped(right_start - GAP).padded(right_start).then(right)
    }

    pub(super) fn graphemes(&self) -> impl Iterator<Item = (Role, &str)> {
        self.spans
            .iter()
            .flat_map(|span| span.text.graphemes(true).map(|grapheme| (span.role, grapheme)))
    }

    /// Adds text that is already masked and escaped, such as a part of another line.
    pub(super) fn push_escaped(&mut self, role: Role, text: &str) {
        if text.is_empty() {
            return;
        }
        match self.spans.last_mut() {
            Some(last) if last.role == role => last.text.push_str(text),
            _ => self.spans.push(Span { role, text: text.to_owned() }),
        }
    }
}

/// A bar that fills `share` of `width` cells, padded to the full width. Any share above zero is visible.
pub fn bar(share: f64, width: usize) -> String {
    let eighths = (share.clamp(0.0, 1.0) * (width * 8) as f64).ceil() as usize;
    let bar = "█".repeat(eighths / 8) + PARTIAL_CELLS[eighths % 8];
    format!("{bar:width$}")
}

/// How many cells a [`bar`] fills. Returns `None` for any other text.
pub(super) fn bar_cells(text: &str) -> Option<f64> {
    let bar = text.trim_end();
    let end = bar.trim_start_matches('█');
    let eighths = PARTIAL_CELLS.iter().position(|partial| *partial == end)?;
    if bar.is_empty() {
        return None;
    }
    Some(bar.matches('█').count() as f64 + eighths as f64 / 8.0)
}

impl<T: AsRef<str>> From<T> for Line {
    fn from(text: T) -> Self {
        Self::new().text(text)
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for span in &self.spans {
            f.write_str(&span.text)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_counts_cells_and_keeps_graphemes_whole() {
        let clipped = |text: &str, width| Line::from(text).clipped(width).to_string();
        assert_eq!(clipped("日本語の道具", 6), "日本…");
        assert_eq!(clipped("e\u{301}e\u{301}e\u{301}", 2), "e\u{301}…");
        assert_eq!(clipped("abc", 3), "abc");
        assert_eq!(clipped("abc", 0), "");
    }

    #[test]
    fn the_right_part_is_left_out_before_the_left_gets_too_short() {
        let beside = |width| Line::from("create_issue").beside("new".into(), width, 6).to_string();
        assert_eq!(beside(18), "create_issue   new");
        assert_eq!(beside(12), "create_… new");
        assert_eq!(beside(8), "create_…");
    }

    #[test]
    fn control_codes_cannot_enter() {
        let line = Line::marked(Role::Text, "a\u{1b}[2Jb", Some(1..2));
        assert_eq!(line.to_string(), r"a\u{1b}[2Jb");
    }
}
