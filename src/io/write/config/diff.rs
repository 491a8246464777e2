//! Shows a change to a config file in the form of a unified diff.
//!
//! The diff is made from the settings that change and not from the file's lines, since any line may hold a secret.

use serde_json::Value;

use super::assignment::Assignment;
use crate::analysis::what_if::settings_change::{dotted, literal};
use crate::engine::input::SettingsTable;

/// The diff of making these assignments in the file `name`, with one hunk for each table.
pub fn of_settings(name: &str, old: &SettingsTable, assignments: &[Assignment]) -> String {
    let mut diff = format!("--- {name}\n+++ {name}\n");
    for same_table in assignments.chunk_by(|first, second| first.table() == second.table()) {
        diff += &hunk_header(old, &same_table[0]);
        diff += &table_header(old, same_table[0].table());
        for assignment in same_table {
            diff += &changed_lines(old, assignment);
        }
    }
    diff
}

/// The comments that the change removes: an item that is taken out of a list takes its comment along.
pub fn of_lost_comments(old_text: &str, new_text: &str) -> String {
    let mut diff = String::new();
    // In an inline table, what looks like a comment may be the end of a secret.
    for line in old_text.lines().filter(|line| !line.contains('{')) {
        if let Some(start) = line.find(" #")
            && !new_text.contains(&line[start..])
        {
            diff += &format!("-{}\n", &line[start..]);
        }
    }
    diff
}

fn hunk_header(old: &SettingsTable, first: &Assignment) -> String {
    let is_in_the_file = old.get(&first.path).is_some() || old.get(first.table()).is_some();
    match old.line(&first.path) {
        Some(line) if is_in_the_file => format!("@@ line {line} @@\n"),
        _ => "@@ new @@\n".to_owned(),
    }
}

fn table_header(old: &SettingsTable, table: &[&str]) -> String {
    if table.is_empty() {
        return String::new();
    }
    let name = dotted(table);
    match old.get(table) {
        Some(Value::Object(_)) => format!(" [{name}]\n"),
        // A feature that gains an option turns from a boolean into a table.
        Some(Value::Bool(flag)) => format!("-{name} = {flag}\n+[{name}]\n"),
        _ => format!("+[{name}]\n"),
    }
}

fn changed_lines(old: &SettingsTable, assignment: &Assignment) -> String {
    let key = dotted(&assignment.path[assignment.table().len()..]);
    let added = if assignment.may_be_secret {
        format!("+{key} = … # copied\n")
    } else {
        format!("+{key} = {}\n", literal(assignment.value))
    };
    match old.get(&assignment.path) {
        Some(old_value) => format!("-{key} = {}\n{added}", literal(old_value)),
        None => added,
    }
}
