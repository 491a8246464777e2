//! Highlights code one line at a time. That is enough because the code is generated, so no token spans two lines.

use std::sync::LazyLock;

use regex::Regex;

use super::line::Line;
use super::role::Role;
use crate::io::secrets::mask;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Plain,
    Json,
    TypeScript,
    Toml,
    /// A unified diff.
    Diff,
}

const NOTHING: &str = r"[^\s\S]";
const STRING: &str = r#""(?:[^"\\]|\\.)*""#;
const LITERAL: &str = r"-?\b\d[\d.eE+-]*|\b(?:true|false|null)\b";
const TYPESCRIPT_WORDS: &str =
    r"\b(?:declare|const|string|number|boolean|unknown|never|Array|Promise|CallToolResult)\b";

/// The role of each capture group in a pattern from [`token_pattern`].
const GROUP_ROLES: [Role; 4] = [Role::CodeComment, Role::CodeKey, Role::CodeString, Role::CodeLiteral];

static JSON: LazyLock<Regex> = LazyLock::new(|| token_pattern(NOTHING, &format!("{STRING}:"), LITERAL));
static TOML: LazyLock<Regex> = LazyLock::new(|| token_pattern("#.*", r"^\s*\[.*\]$|[\w.-]+ =", LITERAL));
static TYPESCRIPT: LazyLock<Regex> = LazyLock::new(|| {
    let key = format!(r"(?:{STRING}|[\w$]+)\??:");
    let literal = format!("{LITERAL}|{TYPESCRIPT_WORDS}");
    token_pattern("//.*", &key, &literal)
});

impl Syntax {
    pub fn highlight(self, text: &str) -> Line {
        // A secret may span several tokens, so it is masked before the text is split.
        let text = &*mask::text(text);
        match self {
            Self::Plain => text.into(),
            Self::Json => highlight_tokens(text, &JSON),
            Self::TypeScript => highlight_tokens(text, &TYPESCRIPT),
            Self::Toml => highlight_tokens(text, &TOML),
            Self::Diff => Line::of(diff_role(text), text),
        }
    }
}

fn token_pattern(comment: &str, key: &str, literal: &str) -> Regex {
    Regex::new(&format!("({comment})|({key})|({STRING})|({literal})")).expect("the token patterns are valid")
}

fn highlight_tokens(text: &str, pattern: &Regex) -> Line {
    let mut line = Line::new();
    let mut position = 0;
    for captures in pattern.captures_iter(text) {
        // Group 0 is the whole match. Of the others, exactly one has matched.
        for (role, group) in GROUP_ROLES.into_iter().zip(captures.iter().skip(1)) {
            if let Some(token) = group {
                line = line.text(&text[position..token.start()]).with(role, token.as_str());
                position = token.end();
            }
        }
    }
    line.text(&text[position..])
}

fn diff_role(line: &str) -> Role {
    match line.chars().next() {
        Some('+') => Role::Added,
        Some('-') => Role::Removed,
        Some('@') => Role::Dim,
        _ => Role::Text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(syntax: Syntax, text: &str, expected: &[Role]) {
        let mut roles: Vec<Role> = syntax.highlight(text).spans().iter().map(|span| span.role).collect();
        roles.retain(|&role| role != Role::Text);
        assert_eq!(roles, expected);
    }

    #[test]
    fn keys_strings_and_comments_are_told_apart() {
        check(
            Syntax::Json,
            r#""a": ["b: 1", 2]"#,
            &[Role::CodeKey, Role::CodeString, Role::CodeLiteral],
        );
        check(
            Syntax::TypeScript,
            r#"a?: string; // "b": 1"#,
            &[Role::CodeKey, Role::CodeLiteral, Role::CodeComment],
        );
    }
}
