//! Guesses from the layout of the code which tool a literal belongs to, and where a tool is defined.

use std::ops::Range;

use super::scan::{indentation, line_end, line_start};

/// How far a definition is followed from a literal, in each direction.
const MAX_LINES: usize = 30;

/// Whether the definition around this span names the tool.
pub fn is_in_definition_of(code: &str, span: Range<usize>, name: &str) -> bool {
    let start = line_start(code, span.start);
    let end = line_end(code, span.end);
    let mut lines = vec![&code[start..span.start], &code[span.end..end]];
    if lines.iter().any(|line| mentions(line, name)) {
        return true;
    }

    let mut first_line = &code[start..end];
    let depth = indentation(first_line).len();
    if !is_above_a_function(first_line) {
        for line in code[..start].lines().rev().take(MAX_LINES) {
            let indent = indentation(line).len();
            let is_sibling_call = indent == depth && line.trim_end().ends_with(';');
            if line.trim().is_empty() || is_sibling_call {
                break;
            }
            lines.push(line);
            first_line = line;
            let is_end_of_parameters = line.trim_start().starts_with(')');
            if indent < depth.max(1) && !is_end_of_parameters {
                break;
            }
        }
    }
    if is_above_a_function(first_line) {
        lines.extend(code[end..].lines().take(MAX_LINES).find(|line| starts_a_function(line)));
    }
    lines.iter().any(|line| mentions(line, name))
}

/// Whether the literal at this span is the value of a key or an argument of this name.
pub fn follows_key(code: &str, span: Range<usize>, key: &str) -> bool {
    let before = code[..span.start].trim_end_matches(|c: char| c.is_whitespace() || "\"'`(=:".contains(c));
    before.ends_with(key)
}

/// The offsets of the lines that may define the tool: they have its name as a string, or as that of a function.
pub fn definitions(code: &str, name: &str) -> Vec<usize> {
    let mut offsets = Vec::new();
    if name.is_empty() {
        return offsets;
    }
    for (offset, _) in code.match_indices(name) {
        let (before, after) = (&code[..offset], &code[offset + name.len()..]);
        let is_string = before.ends_with(['"', '\'', '`']) && after.starts_with(['"', '\'', '`']);
        let is_function = (before.ends_with("def ") || before.ends_with("fn ")) && after.starts_with(['(', '<']);
        if is_string || is_function {
            offsets.push(offset);
        }
    }
    offsets
}

/// A decorator, an attribute or a doc comment.
fn is_above_a_function(line: &str) -> bool {
    let line = line.trim_start();
    ["@", "#[", "///"].iter().any(|start| line.starts_with(start))
}

fn starts_a_function(line: &str) -> bool {
    let is_comment = line.trim_start().starts_with("//");
    !is_comment && line.split_whitespace().any(|word| word == "def" || word == "fn")
}

/// Letter case is ignored, because a name is often kept in a constant.
fn mentions(line: &str, name: &str) -> bool {
    let mut words = line.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-');
    words.any(|word| word.eq_ignore_ascii_case(name))
}
