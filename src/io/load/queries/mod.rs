//! Labelled queries from JSON Lines, a sheet or rollouts, and pinned queries into a file.

mod columns;
mod lines;
mod rollouts;
mod sheet;

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

use crate::analysis::tune::queries::{Query, QuerySet};
use crate::engine::input::Problem;
use crate::engine::plan::Plan;
use crate::io::file::{read_stdin, read_text};
use crate::io::rollout::{self, HistoryReader};
use crate::io::write::stored::{Splice, StoredText};
use sheet::QuerySheet;

#[derive(Default)]
pub struct LoadedQueries {
    /// The queries that are sound, resolved.
    pub set: QuerySet,
    /// In the order of their lines. There is one at least if the set is empty.
    pub problems: Vec<Problem>,
    /// What was left out of a folder of rollouts, which span many setups and cannot be mended.
    pub notices: Vec<String>,
}

/// A query as its file has it, and the bytes that it takes there.
struct Row {
    query: Query,
    span: Range<usize>,
}

type Rows = Vec<Result<Row, Problem>>;

enum Content {
    Lines(Rows),
    /// JSON that is laid out in some other way.
    Document(Rows),
    Sheet(QuerySheet, Rows),
    History,
}

/// Reads a query file, a history, a folder of rollouts, or standard input for `-`.
pub fn read(path: &Path, plan: &Plan) -> LoadedQueries {
    let name = name_of(path);
    let mut reading = LoadedQueries {
        set: QuerySet { source: name.clone(), queries: Vec::new() },
        ..LoadedQueries::default()
    };
    if path.is_dir() {
        rollouts::read_folder(path, plan, &mut reading);
    } else {
        for query in read_file(path, &name, plan).unwrap_or_else(|problem| vec![Err(problem)]) {
            match query {
                Ok(query) => reading.set.queries.push(query),
                Err(problem) => reading.problems.push(problem),
            }
        }
        reading.problems.extend(reading.set.resolve(plan));
        reading.problems.sort_by_key(|problem| problem.line);
    }
    if reading.set.queries.is_empty() && reading.problems.is_empty() {
        reading.problems.push(no_queries(name));
    }
    reading
}

/// The queries of one file with their tools as written, for a caller that has other plans than `plan`.
pub fn read_unresolved(path: &Path, plan: &Plan) -> Result<QuerySet, Problem> {
    let source = name_of(path);
    let queries: Vec<Query> = read_file(path, &source, plan)?.into_iter().collect::<Result<_, _>>()?;
    if queries.is_empty() {
        Err(no_queries(source))
    } else {
        Ok(QuerySet { source, queries })
    }
}

fn name_of(path: &Path) -> String {
    if path == "-" {
        "standard input".to_owned()
    } else {
        path.display().to_string()
    }
}

fn no_queries(name: String) -> Problem {
    Problem::new(name, format!("has no queries: {}", lines::SHAPE))
}

fn read_file(path: &Path, name: &str, plan: &Plan) -> Result<Vec<Result<Query, Problem>>, Problem> {
    let release = plan.setup.release;
    let reader = if rollout::starts_like_history(path) {
        HistoryReader::open(path, release)?
    } else {
        let text = if path == "-" { read_stdin()? } else { read_text(path)? };
        match parse(name, &text)? {
            Content::History => HistoryReader::from_bytes(name, text.into(), release)?,
            Content::Lines(rows) | Content::Document(rows) | Content::Sheet(_, rows) => {
                return Ok(rows.into_iter().map(|row| Ok(row?.query)).collect());
            }
        }
    };
    let queries = rollouts::searches(reader, plan)?;
    if queries.is_empty() {
        return Err(Problem::new(name, rollouts::NO_SEARCHES));
    }
    Ok(queries.into_iter().map(Ok).collect())
}

fn parse(name: &str, text: &str) -> Result<Content, Problem> {
    // Queries that were pasted from a chat may still have their code fence.
    let blank = |line: &str| line.replace(|c: char| c.is_ascii_graphic(), " ");
    let unfenced = text.split_inclusive('\n').map(|line| {
        if line.starts_with("```") {
            blank(line)
        } else {
            line.into()
        }
    });
    let text = &unfenced.collect::<String>();
    match lines::parse(name, text) {
        Some(content) => content,
        None => QuerySheet::parse(name, text).map(|(sheet, rows)| Content::Sheet(sheet, rows)),
    }
}

/// Brings a query file up to date with the pins: adds those that it lacks, and takes out those of `earlier` that are
/// no longer pinned. Every other line stays as it is. A new file is JSON Lines, unless its name says CSV or TSV.
pub fn write(path: &Path, plan: &Plan, earlier: &[Query], pinned: &[Query]) -> Result<(), Problem> {
    let name = path.display().to_string();
    let mut stored = if path.is_file() {
        StoredText::read(path)?
    } else {
        StoredText::default()
    };
    if stored.text.trim().is_empty() {
        stored.text = sheet::header_for(path).unwrap_or_default().into();
    }
    let (sheet, rows) = match parse(&name, &stored.text)? {
        Content::Lines(rows) if rows.is_empty() || rows.iter().any(Result::is_ok) => (None, rows),
        Content::Sheet(sheet, rows) => (Some(sheet), rows),
        _ => {
            return Err(Problem::new(
                name,
                "is not a sheet or a file with a query on each line: choose another",
            ));
        }
    };

    // The file may call its tools by other names than their ids. Each row's place stands in for its line.
    let rows: Vec<_> = rows.into_iter().flatten().collect();
    let queries = rows
        .iter()
        .enumerate()
        .map(|(line, row)| Query { line, ..row.query.clone() })
        .collect();
    let mut present = QuerySet { source: name.clone(), queries };
    present.resolve(plan);
    let bare = |query: &Query| Query { line: 0, ..query.clone() };
    let unpinned = &earlier.iter().map(bare).collect::<HashSet<_>>() - &pinned.iter().map(bare).collect();
    let gone = present.queries.iter().filter(|query| unpinned.contains(&bare(query)));
    let mut splices: Vec<Splice> = gone
        .map(|query| Splice::remove(rows[query.line].span.clone()))
        .collect();

    let end = stored.text.len();
    let ends_open = !stored.text.is_empty() && !stored.text.ends_with(['\r', '\n']);
    let mut needs_ending = ends_open && splices.iter().all(|splice| splice.span.end < end);
    let mut known: HashSet<_> = present.queries.iter().map(bare).collect();
    for query in pinned.iter().filter(|query| known.insert(bare(query))) {
        let line = match &sheet {
            Some(sheet) => sheet.format(query).map_err(|why| Problem::new(&name, why))?,
            None => lines::format(query),
        };
        let start = if std::mem::take(&mut needs_ending) {
            stored.line_ending()
        } else {
            ""
        };
        splices.push(Splice::insert(end, format!("{start}{line}{}", stored.line_ending())));
    }
    stored.write(path, splices)
}

/// Numbers the lines at ascending offsets of a text.
struct LineCounter<'a> {
    text: &'a [u8],
    offset: usize,
    line: usize,
}

impl<'a> LineCounter<'a> {
    fn new(text: &'a str) -> Self {
        Self { text: text.as_bytes(), offset: 0, line: 1 }
    }

    fn line_at(&mut self, offset: usize) -> usize {
        let breaks = memchr::memchr2_iter(b'\r', b'\n', &self.text[self.offset..offset]);
        self.line += breaks
            .filter(|at| !self.text[self.offset + at..].starts_with(b"\r\n"))
            .count();
        self.offset = offset;
        self.line
    }
}
