//! Queries as a spreadsheet saves them: cells between commas, semicolons, tabs or bars, under a header.

use std::ops::Range;
use std::path::Path;

use csv::{ReaderBuilder, StringRecord, WriterBuilder};

use super::columns::{self, QueryColumn};
use super::lines::EXPECTED_SHAPE;
use super::row::{LineCounter, QueryRow, Rows};
use crate::analysis::tune::queries::Query;
use crate::engine::input::Problem;

const DELIMITERS: [u8; 4] = *b",;\t|";
/// A title and notes may come before the header, in up to this many rows.
const MAX_TITLE_ROWS: usize = 50;

/// The layout of a sheet.
pub struct QuerySheet {
    delimiter: u8,
    /// What each column holds. Other columns, such as notes, have `None`.
    columns: Vec<Option<QueryColumn>>,
    /// The bytes of the header in the text.
    header: Range<usize>,
}

/// A row of a sheet, not yet understood.
struct Record {
    /// Its bytes in the text, with its line ending.
    span: Range<usize>,
    cells: StringRecord,
}

/// The first line for a new file, if its name is that of a sheet.
pub fn header_for(path: &Path) -> Option<&'static str> {
    match path.extension()?.to_ascii_lowercase().to_str()? {
        "csv" => Some("query,expect,pattern\n"),
        "tsv" => Some("query\texpect\tpattern\n"),
        _ => None,
    }
}

impl QuerySheet {
    pub fn parse(name: &str, text: &str) -> Result<(Self, Rows), Problem> {
        let layouts = DELIMITERS
            .into_iter()
            .filter_map(|delimiter| Self::find_header(text, delimiter));
        let Some(sheet) = layouts.min_by_key(|sheet| sheet.header.start) else {
            let message =
                format!("has no header with the columns `query` and `expect`. As JSON Lines, {EXPECTED_SHAPE}");
            return Err(Problem::new(name, message));
        };

        let header_text = text[sheet.header.clone()].trim();
        let mut counter = LineCounter::new(text);
        let mut rows = Vec::new();
        for Record { span, cells } in records(text, sheet.delimiter) {
            let row_text = text[span.clone()].trim();
            // The header comes again where two sheets were joined.
            if span.start <= sheet.header.start || row_text == header_text {
                continue;
            }
            let line = counter.line_at(span.start);
            rows.push(match sheet.query(line, row_text, &cells) {
                Ok(query) => Ok(QueryRow { query, span }),
                Err(reason) => Err(Problem::new(name, reason).on_line(line)),
            });
        }
        Ok((sheet, rows))
    }

    /// The layout of the text, if it has a header with this delimiter.
    fn find_header(text: &str, delimiter: u8) -> Option<Self> {
        for record in records(text, delimiter).take(MAX_TITLE_ROWS + 1) {
            let columns = QueryColumn::assign(record.cells.iter());
            let has = |column| columns.contains(&Some(column));
            if has(QueryColumn::Expect) && (has(QueryColumn::Query) || has(QueryColumn::Pattern)) {
                return Some(Self { delimiter, columns, header: record.span });
            }
        }
        None
    }

    fn query(&self, line: usize, row_text: &str, cells: &StringRecord) -> Result<Query, String> {
        let has_open_quote = row_text.matches('"').count() % 2 == 1;
        if has_open_quote && row_text.contains('\n') {
            return Err("a quote in this row is never closed, so the rows below are part of it".to_owned());
        }
        if self.has_shifted_columns(cells) {
            let delimiter = self.delimiter.escape_ascii();
            return Err(format!(
                "this row has more cells than the header: put a text that holds `{delimiter}` in quotes"
            ));
        }

        let mut values = Vec::new();
        for (index, cell) in cells.iter().enumerate() {
            match self.columns[index.min(self.last_column())] {
                Some(QueryColumn::Expect) => values.extend(tool_names(cell).map(|name| (QueryColumn::Expect, name))),
                Some(column) => values.push((column, cell)),
                None => {}
            }
        }
        columns::query(line, &values)
    }

    fn last_column(&self) -> usize {
        self.columns.len() - 1
    }

    /// Whether a row has more cells than the header, for any other reason than a list of tools without quotes that
    /// runs on from the last column.
    fn has_shifted_columns(&self, cells: &StringRecord) -> bool {
        let has_extra_cells = cells
            .iter()
            .skip(self.columns.len())
            .any(|cell| !cell.trim().is_empty());
        if !has_extra_cells {
            return false;
        }
        let ends_with_tools = self.columns[self.last_column()] == Some(QueryColumn::Expect);
        let rest_are_names = cells
            .iter()
            .skip(self.last_column())
            .all(|cell| !cell.trim().contains(' '));
        !(ends_with_tools && rest_are_names)
    }

    /// A query as one row, without a line ending.
    pub fn format(&self, query: &Query) -> Result<String, String> {
        let tools = query.expect.join(", ");
        let values = [
            (QueryColumn::Query, query.text.as_str()),
            (QueryColumn::Pattern, query.pattern.as_deref().unwrap_or_default()),
            (QueryColumn::Expect, tools.as_str()),
            (
                QueryColumn::WrittenBy,
                if query.is_model_written { columns::MODEL } else { "" },
            ),
        ];
        let mut cells = vec![""; self.columns.len()];
        for (column, value) in values {
            if value.is_empty() {
                continue;
            }
            let Some(index) = self.columns.iter().position(|&held| held == Some(column)) else {
                return Err(format!(
                    "has no column `{}`, which a new query needs: add one",
                    column.heading()
                ));
            };
            cells[index] = value;
        }

        let mut writer = WriterBuilder::new().delimiter(self.delimiter).from_writer(Vec::new());
        writer.write_record(&cells).expect("a Vec takes any write");
        writer.flush().expect("a Vec takes any write");
        let row = String::from_utf8_lossy(writer.get_ref());
        Ok(row.trim_end_matches('\n').to_owned())
    }
}

/// The tools in one cell. They may have any usual separator, or be written as a list in JSON or Python.
fn tool_names(cell: &str) -> impl Iterator<Item = &str> {
    let is_padding = |c: char| c.is_whitespace() || "[]\"'".contains(c);
    cell.split([',', ';', '|', '\n'])
        .map(move |name| name.trim_matches(is_padding))
}

/// The rows that are not blank.
fn records(text: &str, delimiter: u8) -> impl Iterator<Item = Record> {
    let mut reader = ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    std::iter::from_fn(move || next_record(&mut reader, text))
        .filter(|record| record.cells.iter().any(|cell| !cell.trim().is_empty()))
}

fn next_record(reader: &mut csv::Reader<&[u8]>, text: &str) -> Option<Record> {
    let previous_end = reader.position().byte() as usize;
    let mut cells = StringRecord::new();
    let has_record = reader.read_record(&mut cells).ok()?;
    if !has_record {
        return None;
    }

    // The reader counts empty lines, and the LF of a CRLF, as the start of the next row.
    let start = text.len() - text[previous_end..].trim_start_matches(['\r', '\n']).len();
    let mut end = reader.position().byte() as usize;
    if text.as_bytes()[end - 1..].starts_with(b"\r\n") {
        end += 1;
    }
    Some(Record { span: start..end, cells })
}
