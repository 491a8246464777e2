//! Each server's reach across the models.

use crate::analysis::compare::matrix::{Matrix, ModelGroup};
use crate::analysis::what_if::effects::ReachCounts;
use crate::analysis::what_if::switches::UNKNOWN_MODEL;
use crate::engine::text::grouped;
use crate::ui::report::page::{Line, Page, Role, Table};

/// A table of sources against groups of models, then a legend that lists the models of each group.
pub fn matrix(matrix: &Matrix) -> Page {
    if matrix.sources.is_empty() {
        return Page::of("There are no tools apart from Codex's own.");
    }

    let mut page = Page::from(table(matrix));
    page.gap();
    for group in &matrix.columns {
        page.item(format!("{}:", label(group)), Line::of(Role::Dim, legend(group)));
    }
    page
}

fn table(matrix: &Matrix) -> Table {
    let labels: Vec<String> = matrix.columns.iter().map(label).collect();
    let mut headers = vec![""];
    headers.extend(labels.iter().map(String::as_str));

    let mut table = Table::new(&headers);
    for (source_index, source) in matrix.sources.iter().enumerate() {
        let cells: Vec<&ReachCounts> = matrix.columns.iter().map(|group| &group.cells[source_index]).collect();

        // A source takes one line for each reach that its tools have, and at least one.
        let max_reaches = cells.iter().map(|counts| counts.len()).max().unwrap_or(0);
        for line_index in 0..max_reaches.max(1) {
            let name = if line_index == 0 { source } else { "" };
            let mut row = vec![Line::of(Role::Name, name)];
            row.extend(cells.iter().map(|counts| cell_line(counts, line_index)));
            table.row(row);
        }
    }
    table
}

fn cell_line(counts: &ReachCounts, line_index: usize) -> Line {
    match counts.iter().nth(line_index) {
        Some((&reach, &count)) => Line::of(reach.into(), format!("{} {reach}", grouped(count))),
        None if line_index == 0 => Line::of(Role::Dim, "no tools"),
        None => Line::new(),
    }
}

/// The group's first model, and how many more it has.
fn label(group: &ModelGroup) -> String {
    let first = model_name(&group.models[0]);
    match group.models.len() - 1 {
        0 => first.to_owned(),
        others => format!("{first} +{others}"),
    }
}

fn legend(group: &ModelGroup) -> String {
    let mut parts = Vec::new();
    if group.models.len() > 1 {
        let names: Vec<&str> = group.models.iter().map(|model| model_name(model)).collect();
        parts.push(names.join(", "));
    }
    parts.push(group.mode.phrase().to_owned());
    if group.has_current_model {
        parts.push("has the current model".to_owned());
    }
    parts.join("; ")
}

fn model_name(model: &str) -> &str {
    if model == UNKNOWN_MODEL { "any other" } else { model }
}
