//! The parts of a labelled query, and the names that people give them as JSON keys and as headings.

use crate::analysis::tune::queries::Query;
use crate::engine::code_mode::Pattern;

/// The value of `written_by` for a query that a model wrote.
pub const MODEL: &str = "model";

#[derive(Clone, Copy, PartialEq)]
pub enum QueryColumn {
    Query,
    Pattern,
    Expect,
    WrittenBy,
}

impl QueryColumn {
    const ALL: [Self; 4] = [Self::Query, Self::Pattern, Self::Expect, Self::WrittenBy];

    /// The column that each name stands for, if any.
    ///
    /// Only letters count, in either case, so `Tool 1` and `Tool 2` are the same name. If a file has two names for one
    /// column, such as `query` and `question`, only the more exact one counts.
    pub fn assign<'a>(names: impl Iterator<Item = &'a str>) -> Vec<Option<Self>> {
        let names: Vec<String> = names.map(lowercase_letters).collect();
        let mut columns = vec![None; names.len()];
        for column in Self::ALL {
            let best = column
                .names()
                .iter()
                .find(|known| names.iter().any(|name| name == *known));
            let Some(best) = best else {
                continue;
            };
            for (index, name) in names.iter().enumerate() {
                if name == best {
                    columns[index] = Some(column);
                }
            }
        }
        columns
    }

    /// The name that toolscope itself uses.
    pub fn heading(self) -> &'static str {
        match self {
            Self::WrittenBy => "written_by",
            Self::Query | Self::Pattern | Self::Expect => self.names()[0],
        }
    }

    /// The names that are understood, most exact first.
    fn names(self) -> &'static [&'static str] {
        match self {
            Self::Query => &["query", "queries", "searchquery", "search", "question"],
            Self::Pattern => &["pattern"],
            Self::Expect => &["expect", "expected", "expectedtool", "expectedtools", "tool", "tools"],
            Self::WrittenBy => &["writtenby"],
        }
    }
}

fn lowercase_letters(name: &str) -> String {
    name.to_lowercase().replace(|c: char| !c.is_alphabetic(), "")
}

/// Makes the query of one line from the values in its columns, or says what is wrong with them.
pub fn query(line: usize, values: &[(QueryColumn, &str)]) -> Result<Query, String> {
    let mut query = Query { line, ..Query::default() };
    for &(column, value) in values {
        if value.trim().is_empty() {
            continue;
        }
        match column {
            QueryColumn::Query if !query.text.is_empty() => {
                return Err("there are two queries: give each its own line".into());
            }
            QueryColumn::Query => query.text = value.trim().to_owned(),
            QueryColumn::Pattern => {
                Pattern::new(value).map_err(|error| error.to_string())?;
                query.pattern = Some(value.to_owned());
            }
            QueryColumn::Expect => query.expect.push(value.trim().into()),
            QueryColumn::WrittenBy => query.is_model_written = value.trim().eq_ignore_ascii_case(MODEL),
        }
    }

    if query.text.is_empty() && query.pattern.is_none() {
        return Err("`query` is missing or blank: give the words that a model would search for".into());
    }
    if query.expect.is_empty() {
        return Err("`expect` is missing or empty: name the tool that the query should find".into());
    }
    Ok(query)
}
