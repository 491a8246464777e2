//! Reads labelled queries from whatever the user names: a query file, a history, a folder of rollouts, or `-`.

use std::path::Path;

use super::content::Content;
use super::lines::{self, JsonQueries};
use super::rollouts::labelled_searches;
use crate::analysis::tune::queries::{Query, QuerySet};
use crate::engine::input::Problem;
use crate::engine::plan::Plan;
use crate::engine::text::counted;
use crate::io::file::{read_stdin, read_text};
use crate::io::rollout::{self, HistoryReader};

const NO_SEARCHES: &str = "has no search or filter that is followed by a call to a tool, so it gives no queries";

#[derive(Default)]
pub struct LoadedQueries {
    /// The queries without a fault, with their tools resolved to ids.
    pub set: QuerySet,
    /// The faults, in the order of their lines. If the set is empty, there is at least one.
    pub problems: Vec<Problem>,
    /// What was left out of a folder of rollouts. Those span many setups and cannot be edited, so it is no fault.
    pub notices: Vec<String>,
}

pub fn read(path: &Path, plan: &Plan) -> LoadedQueries {
    let name = name_of(path);
    let mut loaded = LoadedQueries::default();
    loaded.set.source.clone_from(&name);
    if path.is_dir() {
        loaded.read_folder(path, plan);
    } else {
        loaded.read_file(path, plan);
    }
    if loaded.set.queries.is_empty() && loaded.problems.is_empty() {
        loaded.problems.push(no_queries(name));
    }
    loaded
}

/// Whether a query file has been started. A new project has none, or a blank one.
pub fn has_any(path: &Path) -> bool {
    path.exists() && !read_text(path).is_ok_and(|text| text.trim().is_empty())
}

/// Reads the queries of one file with their tools as written, for a caller that has other plans than `plan`.
pub fn read_unresolved(path: &Path, plan: &Plan) -> Result<QuerySet, Problem> {
    let source = name_of(path);
    let queries: Vec<Query> = queries_in(path, plan)?.into_iter().collect::<Result<_, _>>()?;
    if queries.is_empty() {
        return Err(no_queries(source));
    }
    Ok(QuerySet { source, queries })
}

impl LoadedQueries {
    fn read_file(&mut self, path: &Path, plan: &Plan) {
        let queries = queries_in(path, plan).unwrap_or_else(|problem| vec![Err(problem)]);
        for query in queries {
            match query {
                Ok(query) => self.set.queries.push(query),
                Err(problem) => self.problems.push(problem),
            }
        }
        self.problems.extend(self.set.resolve(plan));
        self.problems.sort_by_key(|problem| problem.line);
    }

    fn read_folder(&mut self, folder: &Path, plan: &Plan) {
        let mut files: Vec<_> = rollout::list(folder).into_iter().map(|rollout| rollout.path).collect();
        files.sort();
        for file in files {
            let reader = HistoryReader::open(&file, plan.setup.release);
            match reader.and_then(|reader| labelled_searches(reader, plan)) {
                // A line number means nothing without its file.
                Ok(queries) => self
                    .set
                    .queries
                    .extend(queries.into_iter().map(|query| Query { line: 0, ..query })),
                Err(problem) => self.notices.push(format!("Skipped {problem}")),
            }
        }
        if self.set.queries.is_empty() {
            self.problems.push(Problem::in_file(folder, NO_SEARCHES));
            return;
        }

        let unknown_tools = self.set.resolve(plan);
        if self.set.queries.is_empty() {
            self.problems = unknown_tools;
        } else if !unknown_tools.is_empty() {
            let tools = counted(unknown_tools.len(), "tool");
            self.notices
                .push(format!("Left out the calls to {tools} that these sources lack"));
        }
    }
}

/// Each query of a file or of standard input, or the problem with it.
fn queries_in(path: &Path, plan: &Plan) -> Result<Vec<Result<Query, Problem>>, Problem> {
    let name = name_of(path);
    let release = plan.setup.release;
    if rollout::starts_like_history(path) {
        return queries_in_history(&name, HistoryReader::open(path, release)?, plan);
    }

    let text = if path == "-" { read_stdin()? } else { read_text(path)? };
    match Content::parse(&name, &text)? {
        Content::Json(JsonQueries::History) => {
            queries_in_history(&name, HistoryReader::from_bytes(&name, text.into(), release)?, plan)
        }
        Content::Json(JsonQueries::Lines(rows) | JsonQueries::Array(rows)) | Content::Sheet(_, rows) => {
            Ok(rows.into_iter().map(|row| row.map(|row| row.query)).collect())
        }
    }
}

fn queries_in_history(name: &str, reader: HistoryReader, plan: &Plan) -> Result<Vec<Result<Query, Problem>>, Problem> {
    let queries = labelled_searches(reader, plan)?;
    if queries.is_empty() {
        return Err(Problem::new(name, NO_SEARCHES));
    }
    Ok(queries.into_iter().map(Ok).collect())
}

pub(super) fn name_of(path: &Path) -> String {
    if path == "-" {
        "standard input".to_owned()
    } else {
        path.display().to_string()
    }
}

pub(super) fn no_queries(name: String) -> Problem {
    Problem::new(name, format!("has no queries: {}", lines::EXPECTED_SHAPE))
}
