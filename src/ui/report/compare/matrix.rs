//! Each server's reach across the models.

use crate::analysis::compare::matrix::{Matrix, ModelGroup};
use crate::analysis::what_if::effects::ReachCounts;
use crate::analysis::what_if::switches::UNKNOWN_MODEL;
use crate::engine::text::grouped;
use crate::ui::report::page::{Line, Page, Role, Table};

pub fn matrix(Matrix { sources, columns }: &Matrix) -> Page {
    let mut page = Page::new();
    if sources.is_empty() {
        page.line("There are no tools apart from Codex's own.");
        return page;
    }
    let labels: Vec<String> = columns.iter().map(label).collect();
    let headers: Vec<&str> = [""].into_iter().chain(labels.iter().map(String::as_str)).collect();
    let mut table = Table::new(&headers);
    for (row, source) in sources.iter().enumerate() {
        let tallies = || columns.iter().map(|column| &column.cells[row]);
        // A source whose tools differ takes a line for each reach.
        for nth in 0..tallies().map(ReachCounts::len).fold(1, usize::max) {
            let name = Line::of(Role::Name, if nth == 0 { source } else { "" });
            table.row([name].into_iter().chain(tallies().map(|tally| cell(tally, nth))));
        }
    }
    page.table(table).gap();
    for (column, label) in columns.iter().zip(&labels) {
        let models: Vec<&str> = column.models.iter().map(|model| name(model)).collect();
        let which = match models.len() {
            1 => String::new(),
            _ => format!("{}; ", models.join(", ")),
        };
        let current = if column.has_current_model {
            "; has the current model"
        } else {
            ""
        };
        page.item(
            format!("{label}:"),
            Line::of(Role::Dim, format!("{which}{}{current}", column.mode.phrase())),
        );
    }
    page
}

fn name(model: &str) -> &str {
    if model == UNKNOWN_MODEL { "any other" } else { model }
}

fn label(ModelGroup { models, .. }: &ModelGroup) -> String {
    let first = name(&models[0]);
    if models.len() > 1 {
        format!("{first} +{}", models.len() - 1)
    } else {
        first.to_owned()
    }
}

fn cell(tally: &ReachCounts, nth: usize) -> Line {
    match tally.iter().nth(nth) {
        Some((&reach, &count)) => Line::of(reach.into(), format!("{} {reach}", grouped(count))),
        None => Line::of(Role::Dim, if nth == 0 { "no tools" } else { "" }),
    }
}
