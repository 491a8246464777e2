//! The script with which a model typically looks for tools in code mode, and what a real script looks for and calls.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::pattern::Pattern;

static CALL: LazyLock<Regex> = LazyLock::new(|| regex(r"await\s+tools\.([\w$.]+)\s*\(|tools\.([\w$]*__[\w$.]*)\s*\("));
static FILTER_START: LazyLock<Regex> = LazyLock::new(|| regex(r"ALL_TOOLS\s*\.\s*(?:filter|find)\s*\("));
/// The next piece of a filter's condition that matters.
static CONDITION_PIECE: LazyLock<Regex> = LazyLock::new(|| {
    let literal = r"/(?<pattern>(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\\n\[])+)/[a-z]*";
    let text_test = r#"\.(?<method>includes|startsWith)\(\s*["'`](?<text>[^"'`\\$]+)["'`]\s*\)"#;
    let string = r#""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`"#;
    regex(&format!(r"{literal}|{text_test}|{string}|&&|[!()]"))
});

fn regex(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// JavaScript that prints each entry of `ALL_TOOLS` whose name or description matches `pattern`.
///
/// The model writes its own script. This is the one that [`AllTools::filter`](super::AllTools::filter) imitates.
pub fn filter_script(pattern: &str) -> String {
    format!(r#"text(ALL_TOOLS.filter(t => /{pattern}/i.test(t.name + "\n" + t.description)))"#)
}

/// The names by which a script calls tools.
pub fn called_tools(script: &str) -> BTreeSet<&str> {
    let mut called = BTreeSet::new();
    for captures in CALL.captures_iter(script) {
        let (_, [name]) = captures.extract();
        called.insert(name);
    }
    called
}

/// The pattern that makes [`filter_script`] choose the tools that a real script's first filter does, but for letter case.
///
/// Returns `None` unless the condition is a regular expression, an `includes` or a `startsWith`, or several as
/// alternatives.
pub fn filter_pattern_in(script: &str) -> Option<String> {
    let condition = &script[FILTER_START.find(script)?.end()..];
    let mut alternatives = Vec::new();
    let mut depth = 1;
    for piece in CONDITION_PIECE.captures_iter(condition) {
        if let Some(pattern) = piece.name("pattern") {
            alternatives.push(pattern.as_str().to_owned());
        } else if let Some(text) = piece.name("text") {
            let anchor = if &piece["method"] == "startsWith" { "^" } else { "" };
            alternatives.push(format!("{anchor}{}", regex::escape(text.as_str())));
        }
        match &piece[0] {
            "&&" | "!" => return None,
            "(" => depth += 1,
            ")" if depth == 1 => return as_one_pattern(&alternatives, &condition[..piece.get_match().start()]),
            ")" => depth -= 1,
            _ => {}
        }
    }
    None
}

fn as_one_pattern(alternatives: &[String], condition: &str) -> Option<String> {
    let mut distinct = alternatives.to_vec();
    distinct.dedup();
    let mut pattern = distinct.join("|");
    if pattern.is_empty() {
        return None;
    }
    if condition.contains("name") && !condition.contains("description") {
        // The name is the first line of what the typical script tests.
        pattern = format!("^.*(?:{})", pattern.replace('$', r"\n"));
    }
    Pattern::new(&pattern).ok()?;
    Some(pattern)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(condition: &str, expected: Option<&str>) {
        let script = format!("const found = ALL_TOOLS.filter({condition}).map(t => t.description); text(found);");
        assert_eq!(filter_pattern_in(&script).as_deref(), expected);
    }

    #[test]
    fn a_filter_gives_its_pattern() {
        assert_eq!(
            filter_pattern_in(&filter_script(r"a\/b|[/)]")).as_deref(),
            Some(r"a\/b|[/)]")
        );
        check(
            r#"x => /issue|bug/i.test(x.name + " " + x.description)"#,
            Some("issue|bug"),
        );
        check("x => /a/.test(x.name) || /a/.test(x.description)", Some("a"));
        check("({name}) => /_issue$/.test(name)", Some(r"^.*(?:_issue\n)"));
        check(
            r#"t => t.name.startsWith("mcp__git") || t.name.includes('a.b')"#,
            Some(r"^.*(?:^mcp__git|a\.b)"),
        );
    }

    #[test]
    fn a_condition_that_is_no_single_pattern_gives_none() {
        check("t => /a/.test(t.name) && /b/.test(t.description)", None);
        check("t => !/a/.test(t.name)", None);
        check("t => wanted.has(t.name)", None);
        check("t => /(?=a)/.test(t.description)", None);
    }
}
