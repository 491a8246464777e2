//! Reads the queries in an agent's answer, which often has words of its own around them.

use std::path::Path;

use super::content::Content;
use super::lines::JsonQueries;
use super::read::{LoadedQueries, name_of, no_queries};
use crate::engine::input::Problem;
use crate::engine::plan::Plan;
use crate::io::file::{read_stdin, read_text};

pub struct AgentAnswer {
    name: String,
    text: String,
}

impl AgentAnswer {
    pub fn read(path: &Path) -> Result<Self, Problem> {
        let text = if path == "-" { read_stdin()? } else { read_text(path)? };
        Ok(Self { name: name_of(path), text })
    }

    /// Each good query, marked as model-written and with its tools resolved to ids, and a problem for each other line.
    pub fn queries(&self, plan: &Plan) -> Result<LoadedQueries, Problem> {
        let name = self.name.clone();
        let rows = match Content::parse(&name, &without_prose(&self.text))? {
            Content::Json(JsonQueries::Lines(rows) | JsonQueries::Array(rows)) | Content::Sheet(_, rows) => rows,
            Content::Json(JsonQueries::History) => Vec::new(),
        };
        if rows.is_empty() {
            return Err(no_queries(name));
        }

        let mut loaded = LoadedQueries::default();
        loaded.set.source = name;
        for row in rows {
            match row {
                Ok(mut row) => {
                    row.query.is_model_written = true;
                    loaded.set.queries.push(row.query);
                }
                Err(problem) => loaded.problems.push(problem),
            }
        }
        loaded.problems.extend(loaded.set.resolve(plan));
        Ok(loaded)
    }
}

/// In an answer that has JSON, each line that is no part of that JSON is made blank, so that the others keep their numbers.
fn without_prose(text: &str) -> String {
    if !text.lines().any(|line| line.trim_start().starts_with(['{', '['])) {
        return text.to_owned();
    }
    let mut json = String::new();
    for line in text.lines().map(str::trim) {
        if line.starts_with(['{', '}', '[', ']', '"']) {
            json += line;
        }
        json.push('\n');
    }
    json
}
