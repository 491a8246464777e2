//! Queries as a spreadsheet saves them: cells between commas, semicolons or tabs, under a header.

use std::ops::Range;
use std::path::Path;

use csv::{ReaderBuilder, StringRecord, WriterBuilder};

use super::columns::{self, QueryColumn};
use super::{LineCounter, Row, Rows, lines};
use crate::analysis::tune::queries::Query;
use crate::engine::input::Problem;

const DELIMITERS: [u8; 4] = *b",;\t|";
/// A title and notes may stand above the header, in up to this many rows.
const MAX_TITLE_ROWS: usize = 50;

pub struct QuerySheet {
    delimiter: u8,
    columns: Vec<Option<QueryColumn>>,
}

/// The first line of a new file with this name, if that is a sheet's.
pub fn header_for(path: &Path) -> Option<&'static str> {
    match path.extension()?.to_ascii_lowercase().to_str()? {
        "csv" => Some("query,expect,pattern\n"),
        "tsv" => Some("query\texpect\tpattern\n"),
        _ => None,
    }
}

impl QuerySheet {
    pub fn parse(name: &str, text: &str) -> Result<(QuerySheet, Rows), Problem> {
        let headers = DELIMITERS.into_iter().filter_map(|delimiter| {
            let mut candidates = records(text, delimiter).take(MAX_TITLE_ROWS + 1);
            candidates.find_map(|(span, cells)| Some((span, QuerySheet::under(&cells, delimiter)?)))
        });
        let (header, sheet) = headers.min_by_key(|(span, _)| span.start).ok_or_else(|| {
            let why = format!(
                "has no header with the columns `query` and `expect`. As JSON Lines, {}",
                lines::SHAPE
            );
            Problem::new(name, why)
        })?;
        let mut counter = LineCounter::new(text);
        let rows = records(text, sheet.delimiter).skip_while(|(span, _)| span.start <= header.start);
        // A header may come again, where two sheets were joined.
        let rows = rows.filter(|(span, _)| text[span.clone()].trim() != text[header.clone()].trim());
        let rows = rows.map(|(span, cells)| {
            let line = counter.line_at(span.start);
            let written = text[span.clone()].trim_end();
            let has_swallowed_rows = written.contains('\n') && written.matches('"').count() % 2 == 1;
            let query = match has_swallowed_rows {
                true => Err("a quote in this row is never closed, so the rows below are part of it".to_owned()),
                false => sheet.query(line, &cells),
            };
            Ok(Row {
                query: query.map_err(|why| Problem::new(name, why).on_line(line))?,
                span,
            })
        });
        let rows = rows.collect();
        Ok((sheet, rows))
    }

    /// `None` if the cells are no header.
    fn under(cells: &StringRecord, delimiter: u8) -> Option<QuerySheet> {
        let columns = QueryColumn::assign(cells.iter());
        let has = |column| columns.contains(&Some(column));
        (has(QueryColumn::Expect) && (has(QueryColumn::Query) || has(QueryColumn::Pattern)))
            .then_some(QuerySheet { delimiter, columns })
    }

    fn query(&self, line: usize, cells: &StringRecord) -> Result<Query, String> {
        // Tools that are listed without quotes run on from the last column. Anything else has shifted the columns.
        let last = self.columns.last().copied().flatten();
        let is_name = |cell: &str| !cell.trim().contains(' ');
        let has_extra = cells
            .iter()
            .skip(self.columns.len())
            .any(|cell| !cell.trim().is_empty());
        if has_extra && !(last == Some(QueryColumn::Expect) && cells.iter().skip(self.columns.len() - 1).all(is_name)) {
            let delimiter = self.delimiter.escape_ascii();
            return Err(format!(
                "this row has more cells than the header: put a text that holds `{delimiter}` in quotes"
            ));
        }
        let mut values = Vec::new();
        for (column, cell) in self.columns.iter().copied().chain(std::iter::repeat(last)).zip(cells) {
            match column {
                Some(QueryColumn::Expect) => {
                    values.extend(names(cell).map(|name| (QueryColumn::Expect, name.to_owned())))
                }
                _ => values.extend(column.map(|column| (column, cell.to_owned()))),
            }
        }
        columns::query(line, values)
    }

    /// A row without its line ending.
    pub fn format(&self, query: &Query) -> Result<String, String> {
        let mut cells = vec![String::new(); self.columns.len()];
        let values = [
            (QueryColumn::Query, "query", query.text.clone()),
            (
                QueryColumn::Pattern,
                "pattern",
                query.pattern.clone().unwrap_or_default(),
            ),
            (QueryColumn::Expect, "expect", query.expect.join(", ")),
        ];
        for (column, heading, value) in values.into_iter().filter(|(.., value)| !value.is_empty()) {
            let at = self.columns.iter().position(|&it| it == Some(column));
            cells[at.ok_or_else(|| format!("has no column `{heading}`, which a pinned query needs: add one"))?] = value;
        }
        let mut writer = WriterBuilder::new().delimiter(self.delimiter).from_writer(Vec::new());
        writer
            .write_record(&cells)
            .and_then(|()| Ok(writer.flush()?))
            .expect("a Vec takes any write");
        Ok(String::from_utf8_lossy(writer.get_ref())
            .trim_end_matches('\n')
            .to_owned())
    }
}

/// The tools in one cell: a list with any usual separator, also as JSON or Python writes one.
fn names(cell: &str) -> impl Iterator<Item = &str> {
    cell.split([',', ';', '|', '\n'])
        .map(|name| name.trim_matches(|c: char| c.is_whitespace() || "[]\"'".contains(c)))
}

/// The rows that are not blank, each with its bytes, which end after its line ending.
fn records(text: &str, delimiter: u8) -> impl Iterator<Item = (Range<usize>, StringRecord)> {
    let mut reader = ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let all = std::iter::from_fn(move || {
        let (from, mut cells) = (reader.position().byte() as usize, StringRecord::new());
        reader.read_record(&mut cells).ok().filter(|&has_more| has_more)?;
        // The reader counts empty lines, and the second half of a CRLF, as the start of the next row.
        let start = text.len() - text[from..].trim_start_matches(['\r', '\n']).len();
        let end = reader.position().byte() as usize;
        Some((
            start..end + usize::from(text.as_bytes()[end - 1..].starts_with(b"\r\n")),
            cells,
        ))
    });
    all.filter(|(_, cells)| cells.iter().any(|cell| !cell.trim().is_empty()))
}
