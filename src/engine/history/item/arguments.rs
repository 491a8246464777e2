//! The arguments of a `tool_search` call, read as Codex reads them.

use serde::Deserialize;
use serde_json::Value;

use crate::engine::release::limits::DEFAULT_SEARCH_LIMIT;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SearchArguments {
    /// The query is trimmed, and never empty.
    pub query: String,
    pub limit: usize,
}

/// Why Codex does not run a search. The messages are Codex's own, but the model never sees them: it gets an empty result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SearchError {
    #[error("query must not be empty")]
    BlankQuery,
    #[error("limit must be greater than zero")]
    ZeroLimit,
    #[error("failed to parse tool_search arguments: {0}")]
    Unparsable(String),
}

/// Why a search that the provider takes still finds nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SearchFault {
    NoQuery,
    BadLimit,
}

impl SearchFault {
    pub fn of(search: &Value) -> Option<Self> {
        let arguments = &search["arguments"];
        // The provider's own search takes other arguments, and arguments that are no object block the request.
        if search["execution"] == "server" || !arguments.is_object() || SearchArguments::parse(arguments).is_ok() {
            return None;
        }
        match arguments["query"].as_str().map(str::trim) {
            None | Some("") => Some(Self::NoQuery),
            Some(_) => Some(Self::BadLimit),
        }
    }
}

/// The arguments before they are checked. Serde also reads a struct from an array, so `[query, limit]` works in Codex.
#[derive(Deserialize)]
#[serde(expecting = "an object with a query")]
struct RawArguments {
    query: String,
    #[serde(default)]
    limit: Option<usize>,
}

impl SearchArguments {
    pub fn new(query: &str, limit: usize) -> Result<Self, SearchError> {
        let query = query.trim();
        if query.is_empty() {
            return Err(SearchError::BlankQuery);
        }
        if limit == 0 {
            return Err(SearchError::ZeroLimit);
        }
        Ok(Self { query: query.to_owned(), limit })
    }

    pub fn parse(arguments: &Value) -> Result<Self, SearchError> {
        let raw = RawArguments::deserialize(arguments).map_err(|error| SearchError::Unparsable(error.to_string()))?;
        Self::new(&raw.query, raw.limit.unwrap_or(DEFAULT_SEARCH_LIMIT))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<(String, usize), SearchError> {
        SearchArguments::parse(&serde_json::from_str(text).unwrap()).map(|parsed| (parsed.query, parsed.limit))
    }

    #[test]
    fn objects_and_arrays_are_read() {
        assert_eq!(
            parse(r#"{"query": " a b ", "limit": null, "other": 1}"#),
            Ok(("a b".into(), 8))
        );
        assert_eq!(parse(r#"["a"]"#), Ok(("a".into(), 8)));
        assert_eq!(parse(r#"["a", 500]"#), Ok(("a".into(), 500)));
    }

    #[test]
    fn the_three_errors_are_told_apart() {
        assert_eq!(parse(r#"{"query": " ", "limit": 0}"#), Err(SearchError::BlankQuery));
        assert_eq!(parse(r#"{"query": "a", "limit": 0}"#), Err(SearchError::ZeroLimit));
        let message = parse("{}").unwrap_err().to_string();
        assert_eq!(message, "failed to parse tool_search arguments: missing field `query`");
        for text in [
            "null",
            r#""{}""#,
            "[]",
            "[1]",
            r#"["a",-1]"#,
            r#"["a",2.0]"#,
            r#"["a","2"]"#,
            r#"["a",1,1]"#,
        ] {
            assert!(matches!(parse(text), Err(SearchError::Unparsable(_))), "{text}");
        }
    }
}
