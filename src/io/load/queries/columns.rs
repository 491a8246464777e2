//! The parts of a labelled query, under the names that people give them as keys and headings.

use crate::analysis::tune::queries::Query;
use crate::engine::code_mode::Pattern;

#[derive(Clone, Copy, PartialEq)]
pub enum QueryColumn {
    Query,
    Pattern,
    Expect,
}

impl QueryColumn {
    /// The column for each name. Only letters count, in any case, so that `Expected tool 2` is one of several.
    /// Of two names for one thing, such as `query` and `question`, the more exact takes it.
    pub fn assign<'a>(names: impl Iterator<Item = &'a str>) -> Vec<Option<QueryColumn>> {
        const NAMES: [(QueryColumn, &[&str]); 3] = [
            (
                QueryColumn::Query,
                &["query", "queries", "searchquery", "search", "question"],
            ),
            (QueryColumn::Pattern, &["pattern"]),
            (
                QueryColumn::Expect,
                &["expect", "expected", "expectedtool", "expectedtools", "tool", "tools"],
            ),
        ];
        let letters = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphabetic(), "");
        let names: Vec<_> = names.map(letters).collect();
        let taken =
            NAMES.map(|(column, known)| (column, known.iter().find(|known| names.iter().any(|it| it == *known))));
        let column = |name: &String| {
            taken
                .iter()
                .find(|(_, taken)| *taken == Some(&name.as_str()))
                .map(|it| it.0)
        };
        names.iter().map(column).collect()
    }
}

/// The query of one line, from the values in its columns.
pub fn query(line: usize, values: impl IntoIterator<Item = (QueryColumn, String)>) -> Result<Query, String> {
    let mut query = Query { line, ..Query::default() };
    for (column, value) in values.into_iter().filter(|(_, value)| !value.trim().is_empty()) {
        match column {
            QueryColumn::Query if !query.text.is_empty() => {
                return Err("there are two queries: give each its own line".into());
            }
            QueryColumn::Query => query.text = value.trim().to_owned(),
            QueryColumn::Pattern => {
                query.pattern = Some(Pattern::new(&value).map(|_| value).map_err(|why| why.to_string())?)
            }
            QueryColumn::Expect => query.expect.push(value.trim().into()),
        }
    }
    match (
        query.text.is_empty() && query.pattern.is_none(),
        query.expect.is_empty(),
    ) {
        (true, _) => Err("`query` is missing or blank: give the words that a model would search for".into()),
        (_, true) => Err("`expect` is missing or empty: name the tool that the query should find".into()),
        _ => Ok(query),
    }
}
