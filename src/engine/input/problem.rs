//! Something that is wrong with the input, and where it is.

use std::fmt;
use std::path::Path;

use crate::engine::text::head;

/// An error in the input. Its message never quotes a value, because the value might be a secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// A file's path, a flag, or another name for where the input came from.
    pub source: String,
    pub line: Option<usize>,
    pub column: Option<usize>,
    pub message: String,
}

impl Problem {
    pub fn new(source: impl Into<String>, message: impl fmt::Display) -> Self {
        Self {
            source: source.into(),
            line: None,
            column: None,
            message: message.to_string(),
        }
    }

    pub fn in_file(file: &Path, message: impl fmt::Display) -> Self {
        Self::new(file.display().to_string(), message)
    }

    pub fn on_line(self, line: impl Into<Option<usize>>) -> Self {
        Self { line: line.into(), ..self }
    }

    /// Places the problem at a byte offset of `text`.
    pub fn at_offset(self, text: &str, offset: usize) -> Self {
        let before = head(text, offset);
        let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
        Self {
            line: Some(before.matches('\n').count() + 1),
            column: Some(column),
            ..self
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.source)?;
        if let Some(line) = self.line {
            write!(f, ":{line}")?;
        }
        if let Some(column) = self.column {
            write!(f, ":{column}")?;
        }
        write!(f, ": {}", self.message)
    }
}

impl std::error::Error for Problem {}
