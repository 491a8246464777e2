//! A table of aligned columns, of which only the last wraps.

use super::line::Line;
use super::role::Role;
use super::wrap::{wrap, wrap_from_column};

const COLUMN_GAP: usize = 2;
/// If the last column would get less room than this, each row is shown as a paragraph instead.
const MIN_LAST_COLUMN_WIDTH: usize = 16;
const PARAGRAPH_INDENT: usize = 2;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    pub(super) headers: Vec<Line>,
    pub(super) right_aligned: Vec<usize>,
    pub(super) rows: Vec<Vec<Line>>,
}

impl Table {
    /// If `headers` is empty, the table has no header row.
    pub fn new(headers: &[&str]) -> Self {
        Self {
            headers: headers.iter().map(|header| Line::of(Role::Dim, header)).collect(),
            ..Self::default()
        }
    }

    /// Aligns these columns, counted from 0, to the right.
    pub fn right_aligned(self, columns: &[usize]) -> Self {
        Self { right_aligned: columns.to_vec(), ..self }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = Line>) {
        self.rows.push(cells.into_iter().collect());
    }

    pub(super) fn column_count(&self) -> usize {
        self.rows.iter().map(Vec::len).fold(self.headers.len(), usize::max)
    }

    pub(super) fn layout(&self, width: usize) -> Vec<Line> {
        let column_widths = self.column_widths();
        let Some((&last_width, other_widths)) = column_widths.split_last() else {
            return Vec::new();
        };
        let last_start: usize = other_widths.iter().map(|width| width + COLUMN_GAP).sum();

        let mut lines = Vec::new();
        if last_start + last_width.min(MIN_LAST_COLUMN_WIDTH) > width {
            for row in &self.rows {
                lines.extend(wrap(&self.as_paragraph(row), width, PARAGRAPH_INDENT));
            }
        } else {
            for row in self.headers_and_rows() {
                lines.extend(wrap_from_column(&self.aligned(row, &column_widths), width, last_start));
            }
        }
        lines
    }

    fn headers_and_rows(&self) -> Vec<&[Line]> {
        let mut rows = Vec::new();
        if !self.headers.is_empty() {
            rows.push(self.headers.as_slice());
        }
        rows.extend(self.rows.iter().map(Vec::as_slice));
        rows
    }

    fn column_widths(&self) -> Vec<usize> {
        let mut widths = Vec::new();
        for row in self.headers_and_rows() {
            if row.len() > widths.len() {
                widths.resize(row.len(), 0);
            }
            for (column, cell) in row.iter().enumerate() {
                widths[column] = cell.width().max(widths[column]);
            }
        }
        widths
    }

    /// The row as one line, with each cell in its column.
    fn aligned(&self, row: &[Line], column_widths: &[usize]) -> Line {
        let mut line = Line::new();
        let mut column_start = 0;
        for (column, cell) in row.iter().enumerate() {
            let mut cell_start = column_start;
            if self.right_aligned.contains(&column) {
                cell_start += column_widths[column] - cell.width();
            }
            if !cell.is_empty() {
                line = line.padded(cell_start).then(cell.clone());
            }
            column_start += column_widths[column] + COLUMN_GAP;
        }
        line
    }

    /// The row as `first · header: cell · header: cell`.
    fn as_paragraph(&self, row: &[Line]) -> Line {
        let mut line = Line::new();
        for (column, cell) in row.iter().enumerate() {
            if cell.is_empty() {
                continue;
            }
            if !line.is_empty() {
                line = line.dim(" · ");
            }
            if column > 0
                && let Some(header) = self.headers.get(column)
                && !header.is_empty()
            {
                line = line.then(header.clone()).dim(": ");
            }
            line = line.then(cell.clone());
        }
        line
    }
}
