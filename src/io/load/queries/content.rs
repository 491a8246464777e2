//! Tells the kinds of query file apart by their content.

use super::lines::{self, JsonQueries};
use super::row::Rows;
use super::sheet::QuerySheet;
use crate::engine::input::Problem;

pub enum Content {
    Json(JsonQueries),
    Sheet(QuerySheet, Rows),
}

impl Content {
    pub fn parse(name: &str, text: &str) -> Result<Self, Problem> {
        let text = without_code_fences(text);
        if let Some(queries) = lines::parse(name, &text)? {
            return Ok(Self::Json(queries));
        }
        let (sheet, rows) = QuerySheet::parse(name, &text)?;
        Ok(Self::Sheet(sheet, rows))
    }
}

/// Queries that were pasted from a chat may still have their code fence. It turns into spaces, so no offset moves.
fn without_code_fences(text: &str) -> String {
    let mut cleaned = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        if line.starts_with("```") {
            cleaned.push_str(&line.replace(|c: char| c.is_ascii_graphic(), " "));
        } else {
            cleaned.push_str(line);
        }
    }
    cleaned
}
