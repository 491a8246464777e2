//! Fits a page to a width.

use std::fmt;

use unicode_width::UnicodeWidthStr;

use super::blocks::{BlockContent, Page};
use super::line::Line;
use super::role::Role;
use super::wrap::wrap;

const COLUMN_RULE: &str = " │ ";
/// The later rows of a wrapped line of code start this much further in than its first.
const CODE_CONTINUATION_INDENT: usize = 2;

/// Where the rows will be shown.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Medium {
    /// No row may be wider than the screen.
    Screen,
    /// The text may be copied, so code never wraps and never stands in a column.
    Print,
}

impl Page {
    /// The rows for a screen. None is wider than `width`.
    pub fn layout(&self, width: usize) -> Vec<Line> {
        self.rows(width, Medium::Screen)
    }

    /// The rows for printing. Prose and tables wrap at `width`, and code stays whole.
    pub fn printed(&self, width: usize) -> Vec<Line> {
        self.rows(width, Medium::Print)
    }

    fn rows(&self, width: usize, medium: Medium) -> Vec<Line> {
        let mut rows = Vec::new();
        for block in &self.blocks {
            let indent = block.indent.min(width / 2);
            for row in block_rows(&block.content, width - indent, medium) {
                rows.push(indented(row, indent));
            }
        }
        rows
    }
}

/// The page without styles, and as wide as it needs to be.
impl fmt::Display for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for line in self.printed(usize::MAX) {
            writeln!(f, "{line}")?;
        }
        Ok(())
    }
}

/// Two pages in two equal columns, with a rule between them.
pub fn side_by_side(left: &Page, right: &Page, width: usize) -> Vec<Line> {
    let column_width = column_width(width);
    let mut left_rows = left.layout(column_width).into_iter();
    let mut right_rows = right.layout(column_width).into_iter();

    let mut rows = Vec::new();
    for _ in 0..left_rows.len().max(right_rows.len()) {
        let left_row = left_rows.next().unwrap_or_default();
        let right_row = right_rows.next().unwrap_or_default();
        rows.push(
            left_row
                .padded(column_width)
                .with(Role::Border, COLUMN_RULE)
                .then(right_row),
        );
    }
    rows
}

fn block_rows(content: &BlockContent, width: usize, medium: Medium) -> Vec<Line> {
    match content {
        BlockContent::Prose { line, hanging_indent } => wrap(line, width, *hanging_indent),
        BlockContent::Code(line) => match medium {
            Medium::Screen => wrap(line, width, leading_spaces(line) + CODE_CONTINUATION_INDENT),
            Medium::Print => vec![line.clone()],
        },
        BlockContent::Table(table) => table.layout(width),
        BlockContent::Columns { left, right, min_width } => {
            if medium == Medium::Screen && column_width(width) >= *min_width {
                return side_by_side(left, right, width);
            }
            let mut rows = left.rows(width, medium);
            rows.push(Line::new());
            rows.extend(right.rows(width, medium));
            rows
        }
    }
}

fn column_width(width: usize) -> usize {
    width.saturating_sub(COLUMN_RULE.width()) / 2
}

fn leading_spaces(line: &Line) -> usize {
    line.graphemes().take_while(|&(_, grapheme)| grapheme == " ").count()
}

fn indented(row: Line, indent: usize) -> Line {
    if indent == 0 || row.is_empty() {
        return row;
    }
    Line::new().padded(indent).then(row)
}

#[cfg(test)]
mod tests {
    use super::super::table::Table;
    use super::*;

    #[track_caller]
    fn check(page: &Page, width: usize, expected: &[&str]) {
        let rows: Vec<String> = page.layout(width).iter().map(Line::to_string).collect();
        assert_eq!(rows, expected);
    }

    #[test]
    fn prose_wraps_between_words_and_clears_its_marker() {
        check(
            Page::new().item("!", "one two three four"),
            11,
            &["! one two", "  three", "  four"],
        );
        check(&Page::of("abcdefgh 日本語"), 5, &["abcde", "fgh", "日本", "語"]);
    }

    #[test]
    fn a_table_wraps_its_last_column_and_then_stacks() {
        let mut table = Table::new(&["tool", "n", "why"]).right_aligned(&[1]);
        table.row(["git_log", "12", "it is in disabled_tools"].map(Line::from));
        let page = Page::from(table);

        check(
            &page,
            30,
            &[
                "tool      n  why",
                "git_log  12  it is in",
                "             disabled_tools",
            ],
        );
        check(&page, 24, &["git_log · n: 12 · why:", "  it is in", "  disabled_tools"]);
    }

    #[test]
    fn printed_code_stays_whole() {
        let mut page = Page::new();
        page.code_line("a long command".into());

        assert_eq!(page.printed(8).len(), 1);
        assert_eq!(page.layout(8).len(), 3);
    }

    #[test]
    fn columns_stand_side_by_side_only_on_a_screen_with_room() {
        let mut page = Page::new();
        page.columns([Page::of("left"), Page::of("right")], 5);

        check(&page, 13, &["left  │ right"]);
        check(&page, 12, &["left", "", "right"]);
        assert_eq!(page.to_string(), "left\n\nright\n");
    }
}
