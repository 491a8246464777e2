//! Fits a page to a width.

use unicode_width::UnicodeWidthStr;

use super::{Block, Line, Page, Role};

const COLUMN_GAP: usize = 2;
const RULE: &str = " │ ";
/// A table whose last column would get less room than this is shown as one paragraph for each row.
const NARROWEST_COLUMN: usize = 16;

/// A page that is wider than any terminal has no limit, so there is no half of it to pad a column to.
const MAX_SCREEN_WIDTH: usize = u16::MAX as usize;

/// Aligned columns, of which the last wraps.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    headers: Vec<String>,
    right_aligned: Vec<usize>,
    rows: Vec<Vec<Line>>,
}

impl Page {
    /// Rows for a screen: none is wider than `width`.
    pub fn layout(&self, width: usize) -> Vec<Line> {
        self.rows(width, width)
    }

    /// Rows for printing, where code stays whole.
    pub fn printed(&self, width: usize) -> Vec<Line> {
        self.rows(width, usize::MAX)
    }

    fn rows(&self, width: usize, code_width: usize) -> Vec<Line> {
        let mut rows = Vec::new();
        for (indent, block) in &self.blocks {
            let indent = (*indent).min(width / 2);
            let inner = match block {
                Block::Prose { line, hang } => wrap(line, width - indent, *hang),
                Block::Code(line) => {
                    let own_indent = line.graphemes().take_while(|&(_, grapheme)| grapheme == " ").count();
                    wrap(line, code_width - indent, own_indent + 2)
                }
                Block::Table(table) => table.layout(width - indent),
                Block::Columns(pages, narrowest) => columns(pages, *narrowest, width - indent, code_width - indent),
            };
            rows.extend(inner.into_iter().map(|row| shifted(row, indent)));
        }
        rows
    }
}

impl Table {
    /// Without headers, it has no first row.
    pub fn new(headers: &[&str]) -> Self {
        Self {
            headers: headers.iter().map(|&header| header.to_owned()).collect(),
            ..Self::default()
        }
    }

    pub fn right_aligned(self, columns: &[usize]) -> Self {
        Self { right_aligned: columns.to_vec(), ..self }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = Line>) {
        self.rows.push(cells.into_iter().collect());
    }

    fn layout(&self, width: usize) -> Vec<Line> {
        let headers: Vec<Line> = self.headers.iter().map(|header| Line::of(Role::Dim, header)).collect();
        let rows = || {
            [&headers]
                .into_iter()
                .filter(|headers| !headers.is_empty())
                .chain(&self.rows)
        };
        let column_width = |column| rows().filter_map(|row| row.get(column)).map(Line::width).max();
        let widths: Vec<usize> = (0..).map_while(column_width).collect();
        let Some((last, others)) = widths.split_last() else {
            return Vec::new();
        };
        let last_start = others.iter().map(|width| width + COLUMN_GAP).sum::<usize>();
        if last_start + NARROWEST_COLUMN.min(*last) > width {
            return self.rows.iter().flat_map(|row| self.stacked(row, width)).collect();
        }
        rows()
            .flat_map(|row| wrap_after(&self.joined(row, &widths), width, last_start))
            .collect()
    }

    fn joined(&self, row: &[Line], widths: &[usize]) -> Line {
        let (mut line, mut start) = (Line::new(), 0);
        for (column, cell) in row.iter().enumerate() {
            let slack = if self.right_aligned.contains(&column) {
                widths[column] - cell.width()
            } else {
                0
            };
            if !cell.is_empty() {
                line = line.padded(start + slack).then(cell.clone());
            }
            start += widths[column] + COLUMN_GAP;
        }
        line
    }

    fn stacked(&self, row: &[Line], width: usize) -> Vec<Line> {
        let mut line = Line::new();
        for (column, cell) in row.iter().enumerate().filter(|(_, cell)| !cell.is_empty()) {
            let label = self
                .headers
                .get(column)
                .filter(|header| column > 0 && !header.is_empty());
            let joint = if line.is_empty() { "" } else { " · " };
            line = line
                .dim(joint)
                .dim(label.map_or(String::new(), |label| format!("{label}: ")))
                .then(cell.clone());
        }
        wrap(&line, width, 2)
    }
}

/// Printed code has to stay whole, so it never stands in a column.
fn columns([left, right]: &[Page; 2], narrowest: usize, width: usize, code_width: usize) -> Vec<Line> {
    let half = width.saturating_sub(RULE.width()) / 2;
    if half < narrowest || code_width > width || width > MAX_SCREEN_WIDTH {
        return [
            left.rows(width, code_width),
            vec![Line::new()],
            right.rows(width, code_width),
        ]
        .concat();
    }
    let (left, right) = (left.layout(half), right.layout(half));
    let cell = |rows: &[Line], at: usize| rows.get(at).cloned().unwrap_or_default();
    let row = |at| {
        cell(&left, at)
            .padded(half)
            .with(Role::Border, RULE)
            .then(cell(&right, at))
    };
    (0..left.len().max(right.len())).map(row).collect()
}

fn shifted(row: Line, indent: usize) -> Line {
    if indent == 0 || row.is_empty() {
        row
    } else {
        Line::new().padded(indent).then(row)
    }
}

fn wrap(line: &Line, width: usize, hang: usize) -> Vec<Line> {
    wrap_after(line, width, hang.min(width / 2))
}

/// Breaks at the last space that fits, or else inside the word. Later rows start at the column `hang`.
fn wrap_after(line: &Line, width: usize, hang: usize) -> Vec<Line> {
    if line.width() <= width {
        return vec![line.clone()];
    }
    let graphemes: Vec<(Role, &str)> = line.graphemes().collect();
    let (mut rows, mut rest) = (Vec::new(), &graphemes[..]);
    while !rest.is_empty() {
        let start = if rows.is_empty() { 0 } else { hang };
        let (mut column, mut space, mut fitting) = (start, None, 0);
        for (at, &(_, grapheme)) in rest.iter().enumerate() {
            if grapheme == " " && column > hang {
                space = Some(at);
            }
            column += grapheme.width();
            if column > width {
                break;
            }
            fitting = at + 1;
        }
        let end = space.filter(|_| fitting < rest.len()).unwrap_or(fitting).max(1);
        let mut row = Line {
            tool: line.tool.clone().filter(|_| rows.is_empty()),
            ..Line::new().padded(start)
        };
        rest[..end]
            .iter()
            .for_each(|&(role, grapheme)| row.push_escaped(role, grapheme));
        rows.push(row);
        rest = &rest[end..];
        rest = &rest[rest.iter().take_while(|&&(_, grapheme)| grapheme == " ").count()..];
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(page: &Page, width: usize, expected: &[&str]) {
        assert_eq!(
            page.layout(width).iter().map(Line::to_string).collect::<Vec<_>>(),
            expected
        );
    }

    #[test]
    fn prose_wraps_between_words_and_clears_its_marker() {
        check(
            Page::new().item("!", "one two three four"),
            11,
            &["! one two", "  three", "  four"],
        );
        check(Page::new().line("abcdefgh 日本語"), 5, &["abcde", "fgh", "日本", "語"]);
    }

    #[test]
    fn a_table_wraps_its_last_column_and_then_stacks() {
        let mut table = Table::new(&["tool", "n", "why"]).right_aligned(&[1]);
        table.row(["git_log", "12", "it is in disabled_tools"].map(Line::from));
        let page = Page::new().table(table).clone();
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
        let page = Page::new().code_line("a long command".into()).clone();
        assert_eq!((page.printed(8).len(), page.layout(8).len()), (1, 3));
    }
}
