//! Highlighting, a line at a time. The code shown is generated, so no token spans lines.

use std::sync::LazyLock;

use regex::Regex;

use super::{Line, Role};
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

const STRING: &str = r#""(?:[^"\\]|\\.)*""#;
const LITERAL: &str = r"-?\b\d[\d.eE+-]*|\b(?:true|false|null)\b";
const TYPES: &str = r"\b(?:declare|const|string|number|boolean|unknown|never|Array|Promise|CallToolResult)\b";

/// The roles of the groups of each pattern below.
const GROUPS: [Role; 4] = [Role::CodeComment, Role::CodeKey, Role::CodeString, Role::CodeLiteral];

static JSON: LazyLock<Regex> = LazyLock::new(|| tokens(r"[^\s\S]", &format!("{STRING}:"), LITERAL));
static TYPESCRIPT: LazyLock<Regex> = LazyLock::new(|| {
    tokens(
        "//.*",
        &format!(r"(?:{STRING}|[\w$]+)\??:"),
        &format!("{LITERAL}|{TYPES}"),
    )
});
static TOML: LazyLock<Regex> = LazyLock::new(|| tokens("#.*", r"^\s*\[.*\]$|[\w.-]+ =", LITERAL));

fn tokens(comment: &str, key: &str, literal: &str) -> Regex {
    Regex::new(&format!("({comment})|({key})|({STRING})|({literal})")).expect("the token patterns are valid")
}

impl Syntax {
    pub fn highlight(self, text: &str) -> Line {
        // A secret may span several tokens.
        let text = &*mask::text(text);
        let tokens = match (self, text.chars().next()) {
            (Self::Json, _) => &JSON,
            (Self::TypeScript, _) => &TYPESCRIPT,
            (Self::Toml, _) => &TOML,
            (Self::Diff, Some('+')) => return Line::of(Role::Added, text),
            (Self::Diff, Some('-')) => return Line::of(Role::Removed, text),
            (Self::Diff, Some('@')) => return Line::of(Role::Dim, text),
            (Self::Diff | Self::Plain, _) => return text.into(),
        };
        let (mut line, mut done) = (Line::new(), 0);
        for groups in tokens.captures_iter(text) {
            if let Some((role, token)) = GROUPS
                .iter()
                .zip(groups.iter().skip(1))
                .find_map(|(r, t)| Some((*r, t?)))
            {
                line = line.text(&text[done..token.start()]).with(role, token.as_str());
                done = token.end();
            }
        }
        line.text(&text[done..])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_strings_and_comments_are_told_apart() {
        let roles = |line: Line| {
            line.spans()
                .iter()
                .map(|span| span.role)
                .filter(|&role| role != Role::Text)
                .collect()
        };
        let json: Vec<_> = roles(Syntax::Json.highlight(r#""a": ["b: 1", 2]"#));
        assert_eq!(json, [Role::CodeKey, Role::CodeString, Role::CodeLiteral]);
        let typescript: Vec<_> = roles(Syntax::TypeScript.highlight(r#"a?: string; // "b": 1"#));
        assert_eq!(typescript, [Role::CodeKey, Role::CodeLiteral, Role::CodeComment]);
    }
}
