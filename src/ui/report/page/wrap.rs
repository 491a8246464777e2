//! Breaks a line into rows: at the last space that fits, or else inside a word.

use unicode_width::UnicodeWidthStr;

use super::line::Line;
use super::role::Role;

/// Later rows start at the column `hanging_indent`, or halfway across if that is less.
pub fn wrap(line: &Line, width: usize, hanging_indent: usize) -> Vec<Line> {
    wrap_from_column(line, width, hanging_indent.min(width / 2))
}

/// Later rows start at `column`, and no space before that column ends a row.
pub fn wrap_from_column(line: &Line, width: usize, column: usize) -> Vec<Line> {
    if line.width() <= width {
        return vec![line.clone()];
    }

    let graphemes: Vec<(Role, &str)> = line.graphemes().collect();
    let mut rest = graphemes.as_slice();
    let mut rows = Vec::new();
    while !rest.is_empty() {
        let mut row = Line::new();
        if rows.is_empty() {
            row.tool = line.tool.clone();
        } else {
            row = row.padded(column);
        }

        let (taken, after) = rest.split_at(row_length(rest, row.width(), width, column));
        for &(role, grapheme) in taken {
            row.push_escaped(role, grapheme);
        }
        rows.push(row);

        let spaces = after.iter().take_while(|&&(_, grapheme)| grapheme == " ").count();
        rest = &after[spaces..];
    }
    rows
}

/// How many of these graphemes go on a row that starts at `start_column`. It is at least one, so that wrapping ends.
fn row_length(graphemes: &[(Role, &str)], start_column: usize, width: usize, break_after_column: usize) -> usize {
    let mut column = start_column;
    let mut last_space = None;
    for (index, &(_, grapheme)) in graphemes.iter().enumerate() {
        if grapheme == " " && column > break_after_column {
            last_space = Some(index);
        }
        column += grapheme.width();
        if column > width {
            return last_space.unwrap_or(index).max(1);
        }
    }
    graphemes.len()
}
