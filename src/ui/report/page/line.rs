//! One line of styled text, measured in terminal cells.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::Role;
use crate::engine::text::printable;
use crate::io::secrets::mask;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Line {
    pub(super) spans: Vec<Span>,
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

    /// `text` with these byte ranges, which are in order, as matches.
    pub fn marked(role: Role, text: &str, matches: impl IntoIterator<Item = Range<usize>>) -> Self {
        let (mut line, mut done) = (Self::new(), 0);
        for found in matches {
            let before = done..found.start;
            if text.get(before.clone()).is_some() && text.get(found.clone()).is_some() {
                done = found.end;
                // A match may be one word of a secret, so each part is masked with the whole text in view.
                line = line.with(role, mask::part(text, before));
                line = line.with(Role::Match, mask::part(text, found));
            }
        }
        line.with(role, mask::part(text, done..text.len()))
    }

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

    pub fn then(mut self, other: Self) -> Self {
        other
            .spans
            .iter()
            .for_each(|span| self.push_escaped(span.role, &span.text));
        Self { tool: self.tool.or(other.tool), ..self }
    }

    pub fn about(self, tool: &Arc<str>) -> Self {
        Self { tool: Some(tool.clone()), ..self }
    }

    /// The same text, all in one role.
    pub fn in_role(self, role: Role) -> Self {
        Self {
            tool: self.tool.clone(),
            ..Self::of(role, self.to_string())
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

    /// With spaces up to `width`.
    pub fn padded(self, width: usize) -> Self {
        let missing = width.saturating_sub(self.width());
        self.text(" ".repeat(missing))
    }

    /// At most `width` wide, ending in `…` if something was cut.
    pub fn clipped(self, width: usize) -> Self {
        if self.width() <= width {
            return self;
        }
        let (mut line, mut used) = (Self { tool: self.tool.clone(), ..Self::new() }, 0);
        for (role, grapheme) in self.graphemes() {
            used += grapheme.width();
            if used >= width {
                break;
            }
            line.push_escaped(role, grapheme);
        }
        line.dim(if width > 0 { "…" } else { "" })
    }

    /// This line at the left of `width` columns and `right` at their end. The left gives way first, down to `keep`.
    pub fn beside(self, right: Self, width: usize, keep: usize) -> Self {
        let keep = keep.min(self.width()).min(width);
        if right.is_empty() || keep + 1 + right.width() > width {
            return self.clipped(width);
        }
        let room = width - right.width();
        self.clipped(room - 1).padded(room).then(right)
    }

    pub(super) fn graphemes(&self) -> impl Iterator<Item = (Role, &str)> {
        self.spans
            .iter()
            .flat_map(|span| span.text.graphemes(true).map(|grapheme| (span.role, grapheme)))
    }

    pub(super) fn push_escaped(&mut self, role: Role, text: &str) {
        match self.spans.last_mut() {
            _ if text.is_empty() => {}
            Some(last) if last.role == role => last.text.push_str(text),
            _ => self.spans.push(Span { role, text: text.to_owned() }),
        }
    }
}

/// `share` of `width` cells as a bar, padded to the full width. Any share above zero shows.
pub fn bar(share: f64, width: usize) -> String {
    const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let eighths = (share.clamp(0.0, 1.0) * (width * 8) as f64).ceil() as usize;
    format!("{:width$}", "█".repeat(eighths / 8) + EIGHTHS[eighths % 8])
}

impl<T: AsRef<str>> From<T> for Line {
    fn from(text: T) -> Self {
        Self::new().text(text)
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.spans.iter().try_for_each(|span| f.write_str(&span.text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_counts_cells_and_keeps_graphemes_whole() {
        assert_eq!(Line::from("日本語の道具").clipped(6).to_string(), "日本…");
        assert_eq!(
            Line::from("e\u{301}e\u{301}e\u{301}").clipped(2).to_string(),
            "e\u{301}…"
        );
        assert_eq!(Line::from("abc").clipped(3).to_string(), "abc");
    }

    #[test]
    fn the_right_part_goes_before_the_left_gets_too_short() {
        let beside = |width| Line::from("create_issue").beside("new".into(), width, 6).to_string();
        assert_eq!(
            [beside(18), beside(12), beside(8)],
            ["create_issue   new", "create_… new", "create_…"]
        );
    }

    #[test]
    fn control_codes_cannot_enter() {
        assert_eq!(
            Line::marked(Role::Text, "a\u{1b}[2Jb", Some(1..2)).to_string(),
            r"a\u{1b}[2Jb"
        );
    }
}
