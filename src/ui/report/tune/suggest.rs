//! The words to add to each tool, and what they gain.

use super::eval::{figures, stand_in};
use crate::analysis::tune::edit::Field;
use crate::analysis::tune::suggest::{HeldOut, Suggestions};
use crate::engine::plan::Way;
use crate::engine::text::counted;
use crate::ui::report::page::{Line, Page, Role, Table};

/// `stand_in_model` is the model that was planned for, if the setup's own has no search.
pub fn suggest(suggestions: &Suggestions, stand_in_model: Option<&str>) -> Page {
    let mut page = Page::new();
    if suggestions.tools.is_empty() {
        page.line("No words to suggest: none of the queries' words would raise a searchable tool of yours.");
    } else {
        let mut table = Table::new(&[]);
        for suggestion in &suggestions.tools {
            let place = if suggestion.field == Field::Description {
                ""
            } else {
                " (in its search_text)"
            };
            let words = Line::of(Role::Added, suggestion.words.join(" ")).dim(place);
            table.row([Line::of(Role::Name, &suggestion.tool).about(&suggestion.tool), words]);
        }
        page.heading(format!(
            "Words to append to {}",
            counted(suggestions.tools.len(), "description")
        ));
        page.indented(|page| page.table(table));
        match &suggestions.held_out {
            Some(held_out) => gain(&mut page, held_out),
            None => {
                _ = page
                    .gap()
                    .line(Line::of(Role::Warning, "One query is too few to measure a gain."))
            }
        }
    }
    if let Some(model) = stand_in_model {
        page.gap().line(stand_in(Way::Search, model));
    }
    page
}

fn gain(page: &mut Page, held_out: &HeldOut) {
    let mut table = Table::new(&["", "before", "after"]).right_aligned(&[1, 2]);
    for ((name, before), (_, after)) in figures(&held_out.before).zip(figures(&held_out.after)) {
        let role = [Role::Error, Role::Text, Role::Good][(after.total_cmp(&before) as i8 + 1) as usize];
        table.row([
            name.into(),
            format!("{before:.3}").into(),
            Line::of(role, format!("{after:.3}")),
        ]);
    }
    page.heading(format!("Gain on {}", counted(held_out.queries, "held-out query")))
        .indented(|page| {
            page.table(table).line(Line::of(
                Role::Dim,
                "Each is measured with words that were chosen without it.",
            ))
        });
}
