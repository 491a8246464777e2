//! How each language writes strings and comments.

use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Python,
    /// Also TypeScript.
    JavaScript,
    Rust,
    Go,
    /// Java, Kotlin, C#, Swift and C, as far as they agree.
    CLike,
    Json,
    Toml,
    /// Read as plain text, in which a value may stand anywhere.
    Yaml,
    /// A file that a server may read as one description.
    Text,
}

/// How the text of one literal is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Quoting {
    /// What ends the literal. It is empty for line comments and for plain text.
    pub close: String,
    pub has_escapes: bool,
    pub placeholders: Placeholders,
    pub may_span_lines: bool,
    /// What starts each later line of a doc comment, after its indentation.
    pub margin: &'static str,
}

/// How a literal takes in the value of an expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placeholders {
    None,
    /// `{name}`, with `{{` for a brace.
    Braces,
    /// `${name}`.
    Dollar,
}

impl Language {
    /// Returns `None` for a file that is not searched.
    pub fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?.to_str()?.to_ascii_lowercase();
        Some(match extension.as_str() {
            "py" => Self::Python,
            "js" | "mjs" | "cjs" | "jsx" | "ts" | "mts" | "cts" | "tsx" => Self::JavaScript,
            "rs" => Self::Rust,
            "go" => Self::Go,
            "java" | "kt" | "cs" | "swift" | "c" | "cc" | "cpp" | "h" => Self::CLike,
            "json" | "jsonc" => Self::Json,
            "toml" => Self::Toml,
            "yaml" | "yml" => Self::Yaml,
            "md" | "txt" => Self::Text,
            _ => return None,
        })
    }

    pub(super) fn line_comment(self) -> &'static str {
        match self {
            Self::Python | Self::Toml => "#",
            _ => "//",
        }
    }

    /// If a string starts at the offset `at`, returns the length of its opening quote and how it is written.
    pub(super) fn string_at(self, code: &str, at: usize) -> Option<(usize, Quoting)> {
        let (before, rest) = code.split_at(at);
        let quote = self.quotes().iter().find(|quote| rest.starts_with(**quote))?;
        let mut quoting = Quoting {
            close: (*quote).to_owned(),
            has_escapes: true,
            placeholders: Placeholders::None,
            may_span_lines: quote.len() > 1 || *quote == "`",
            margin: "",
        };

        match self {
            Self::Python => {
                let prefix = python_prefix(before);
                quoting.has_escapes = !prefix.contains(['r', 'R']);
                if prefix.contains(['f', 'F']) {
                    quoting.placeholders = Placeholders::Braces;
                }
            }
            Self::JavaScript if *quote == "`" => quoting.placeholders = Placeholders::Dollar,
            Self::Rust => {
                quoting.may_span_lines = true;
                let mut before = before;
                if let Some(before_prefix) = before.trim_end_matches('#').strip_suffix('r') {
                    quoting.has_escapes = false;
                    quoting.close += &before[before_prefix.len() + 1..];
                    before = before_prefix;
                }
                if before.trim_end().ends_with("format!(") {
                    quoting.placeholders = Placeholders::Braces;
                }
            }
            Self::Go => quoting.has_escapes = *quote != "`",
            Self::Toml => quoting.has_escapes = quote.starts_with('"'),
            _ => {}
        }
        Some((quote.len(), quoting))
    }

    /// A longer quote comes before the shorter one that it starts with.
    fn quotes(self) -> &'static [&'static str] {
        match self {
            Self::Python | Self::Toml => &["\"\"\"", "'''", "\"", "'"],
            Self::JavaScript => &["\"", "'", "`"],
            Self::Go => &["\"", "`"],
            Self::CLike => &["\"\"\"", "\""],
            Self::Rust | Self::Json => &["\""],
            Self::Yaml | Self::Text => &[],
        }
    }
}

impl Quoting {
    /// Text that is written as it is, up to `close`.
    pub(super) fn verbatim(close: &str, margin: &'static str) -> Self {
        Self {
            close: close.to_owned(),
            has_escapes: false,
            placeholders: Placeholders::None,
            may_span_lines: true,
            margin,
        }
    }

    /// Whether this is how a docstring or a doc comment is written.
    pub(super) fn is_for_documentation(&self) -> bool {
        !self.margin.is_empty() || self.close == "\"\"\"" || self.close == "'''"
    }
}

/// The letters before a quote, such as `rf`, unless they are a keyword such as `if` or `or`.
fn python_prefix(before: &str) -> &str {
    let word = &before[before.trim_end_matches(char::is_alphanumeric).len()..];
    if word.chars().all(|letter| "rRfFbBuU".contains(letter)) {
        word
    } else {
        ""
    }
}
