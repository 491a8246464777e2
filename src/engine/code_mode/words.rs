//! The pattern that a model would write to look for what a query's words describe.
//!
//! Models mostly filter by a few plain words as alternatives, so a query's content words are a fair stand-in.

use crate::engine::search::index;

/// Characters that stay in a word when they are inside it, as in `create_issue`, `e-mail` and `node.js`.
const JOINERS: [char; 3] = ['_', '-', '.'];

/// The pattern for a query: `create|pull|request` for "Create a pull request". It is empty if the query has no words.
pub fn pattern_from_words(query: &str) -> String {
    let escaped: Vec<String> = content_words(query)
        .iter()
        .map(|word| word.replace('.', r"\."))
        .collect();
    escaped.join("|")
}

/// The pattern for text that a person typed, which is either a regular expression already or plain words.
pub fn pattern_from_typed(text: &str) -> String {
    let text = text.trim();
    if let Some(source) = literal_source(text) {
        return source.to_owned();
    }
    if has_pattern_syntax(text) {
        return text.to_owned();
    }
    let pattern = pattern_from_words(text);
    if pattern.is_empty() { text.to_owned() } else { pattern }
}

/// A query's words in lower case, each once, without stop words such as "the" unless it has no others.
///
/// They are not transliterated or stemmed as for `tool_search`, because a filter tests a tool's text as it is.
pub fn content_words(query: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    for piece in query.split(|c: char| !c.is_alphanumeric() && !JOINERS.contains(&c)) {
        let word = piece.trim_matches(JOINERS).to_lowercase();
        if !word.is_empty() && !words.contains(&word) {
            words.push(word);
        }
    }
    if words.iter().any(|word| !is_stop_word(word)) {
        words.retain(|word| !is_stop_word(word));
    }
    words
}

fn is_stop_word(word: &str) -> bool {
    word.is_ascii() && index::tokens(word).is_empty()
}

/// What stands between the slashes of `/issue/` or `/issue/i`.
fn literal_source(text: &str) -> Option<&str> {
    let rest = text.strip_prefix('/')?;
    let source = rest.strip_suffix("/i").or_else(|| rest.strip_suffix('/'))?;
    if source.is_empty() { None } else { Some(source) }
}

fn has_pattern_syntax(text: &str) -> bool {
    if text.contains(['|', '\\', '[', '{', '*']) || text.starts_with('^') || text.ends_with('$') {
        return true;
    }
    if !text.contains(char::is_whitespace) {
        return text.contains(['.', '?', '+', '(', ')']);
    }
    // A sentence has full stops, question marks and brackets too, but not in these places.
    [".?", ".+", " ?", " +", "(?"]
        .iter()
        .any(|syntax| text.trim_end_matches('?').contains(syntax))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn content_words_become_alternatives() {
        assert_eq!(pattern_from_words("Create a pull request"), "create|pull|request");
        assert_eq!(
            pattern_from_words("What's the user's e-mail (work)?"),
            "user|e-mail|work"
        );
        assert_eq!(pattern_from_words("run node.js, then RUN it."), r"run|node\.js");
        assert_eq!(pattern_from_words("list_issues"), "list_issues");
        assert_eq!(pattern_from_words("café 天气"), "café|天气");
        assert_eq!(pattern_from_words("who am I"), "who|am|i");
        assert_eq!(pattern_from_words(" ?! "), "");
    }

    #[test]
    fn typed_text_with_pattern_syntax_is_taken_as_it_is() {
        for pattern in [
            "pull.?request",
            "create.*issue",
            "a pull|merge",
            "^mcp__git",
            "issues?",
            "pull ?request",
            "(a",
        ] {
            assert_eq!(pattern_from_typed(pattern), pattern);
        }
        assert_eq!(pattern_from_typed("/pull request/i"), "pull request");
        assert_eq!(pattern_from_typed("How do I open an issue?"), "open|issue");
        assert_eq!(pattern_from_typed("send mail (with a file). "), "send|mail|file");
    }
}
