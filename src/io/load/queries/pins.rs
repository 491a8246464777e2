//! Writes pinned queries into a query file. Only their own lines are added or removed, so no file is ever replaced.

use std::collections::HashSet;
use std::path::Path;

use super::content::Content;
use super::lines::{self, JsonQueries};
use super::row::QueryRow;
use super::sheet;
use crate::analysis::tune::queries::{Query, QuerySet};
use crate::engine::input::Problem;
use crate::engine::plan::Plan;
use crate::io::write::output::has_content;
use crate::io::write::stored::{Splice, StoredText};

/// Adds the `pinned` queries that the file lacks, and removes those of `earlier` that are no longer pinned.
///
/// A new file is JSON Lines, unless its name ends in `.csv` or `.tsv`.
pub fn write(path: &Path, plan: &Plan, earlier: &[Query], pinned: &[Query]) -> Result<(), Problem> {
    let name = path.display().to_string();
    let mut file = if has_content(path) {
        StoredText::read(path)?
    } else {
        StoredText::default()
    };
    if file.text.trim().is_empty() {
        file.text = sheet::header_for(path).unwrap_or_default().into();
    }
    let (sheet, rows) = match Content::parse(&name, &file.text)? {
        Content::Sheet(sheet, rows) => (Some(sheet), rows),
        Content::Json(JsonQueries::Lines(rows)) if rows.is_empty() || rows.iter().any(Result::is_ok) => (None, rows),
        Content::Json(_) => {
            return Err(Problem::new(
                name,
                "is not a sheet or a file with a query on each line: choose another",
            ));
        }
    };

    let still_pinned: HashSet<Query> = pinned.iter().map(without_line).collect();
    let was_pinned: HashSet<Query> = earlier.iter().map(without_line).collect();
    let mut in_file = HashSet::new();
    let mut splices = Vec::new();
    for QueryRow { query, span } in resolve(rows.into_iter().filter_map(Result::ok).collect(), plan) {
        if was_pinned.contains(&query) && !still_pinned.contains(&query) {
            splices.push(Splice::remove(span));
        }
        in_file.insert(query);
    }

    let mut new_lines = String::new();
    for query in pinned {
        if !in_file.insert(without_line(query)) {
            continue;
        }
        new_lines += &match &sheet {
            Some(sheet) => sheet.format(query).map_err(|reason| Problem::new(&name, reason))?,
            None => lines::format(query),
        };
        new_lines += file.line_ending();
    }

    let end = file.text.len();
    let last_line_is_open = !file.text.is_empty() && !file.text.ends_with(['\r', '\n']);
    let last_line_stays = splices.iter().all(|splice| splice.span.end < end);
    if !new_lines.is_empty() && last_line_is_open && last_line_stays {
        new_lines.insert_str(0, file.line_ending());
    }
    splices.push(Splice::insert(end, new_lines));
    file.write(path, splices)
}

/// The rows in the form that pins have: with ids for the names of tools, and without line numbers. A row that names an
/// unknown tool is left out.
fn resolve(rows: Vec<QueryRow>, plan: &Plan) -> Vec<QueryRow> {
    // Resolving drops some queries, so each carries the index of its row in place of its line number.
    let mut set = QuerySet::default();
    for (index, row) in rows.iter().enumerate() {
        set.queries.push(Query { line: index, ..row.query.clone() });
    }
    set.resolve(plan);

    set.queries
        .iter()
        .map(|query| QueryRow {
            query: without_line(query),
            span: rows[query.line].span.clone(),
        })
        .collect()
}

fn without_line(query: &Query) -> Query {
    Query { line: 0, ..query.clone() }
}
