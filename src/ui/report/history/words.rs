//! Phrases that several pages about a history share.

use crate::engine::history::{History, View};
use crate::engine::text::some_of;
use crate::ui::report::{Line, Role};

const MAX_NAMED_TOOLS: usize = 50;

pub fn view_title(view: View) -> &'static str {
    match view {
        View::Written => "As written",
        View::Sent => "As Codex sends it",
    }
}

/// Where a row is. `file` is given only for a row of a fork's ancestor.
pub fn location(file: Option<&str>, line: Option<usize>) -> String {
    match (file, line) {
        (Some(file), Some(line)) => format!("line {line} of {file}"),
        (None, Some(line)) => format!("line {line}"),
        (_, None) => "no line of the file".into(),
    }
}

/// The tools that searches have loaded and that the model still knows, just after a row.
pub fn loaded_tools(history: &History, row: usize) -> Line {
    let names: Vec<String> = history.loaded_at(row).iter().map(ToString::to_string).collect();
    if names.is_empty() {
        return Line::of(Role::Dim, "no tools");
    }
    Line::of(Role::Name, some_of(&names, MAX_NAMED_TOOLS))
}
