//! The words to add to each tool, and what they gain.

use std::cmp::Ordering;

use super::eval::figures;
use crate::analysis::tune::edit::Field;
use crate::analysis::tune::suggest::{HeldOut, Suggestions};
use crate::engine::plan::Way;
use crate::engine::text::counted;
use crate::ui::report::page::{Line, Page, Role, Table};
use crate::ui::report::stand_in;

/// The report of `toolscope suggest`. `stand_in_model` is the model that was used, if the setup's own has no search.
pub fn suggest(suggestions: &Suggestions, stand_in_model: Option<&str>) -> Page {
    let mut page = Page::new();
    if suggestions.tools.is_empty() {
        page.line("No words to suggest: none of the queries' words would raise a searchable tool of yours.");
    } else {
        let descriptions = counted(suggestions.tools.len(), "description");
        page.section(format!("Words to append to {descriptions}"), words_table(suggestions));

        if let Some(held_out) = &suggestions.held_out {
            let queries = counted(held_out.queries, "held-out query");
            page.section(format!("Gain on {queries}"), gain(held_out));
        } else {
            page.gap()
                .line(Line::of(Role::Warning, "One query is too few to measure a gain."));
        }
    }

    if let Some(model) = stand_in_model {
        page.gap().line(stand_in::notice(Way::Search, model));
    }
    page
}

fn words_table(suggestions: &Suggestions) -> Table {
    let mut table = Table::new(&[]);
    for suggestion in &suggestions.tools {
        let mut words = Line::of(Role::Added, suggestion.words.join(" "));
        if suggestion.field != Field::Description {
            words = words.dim(" (in its search_text)");
        }
        table.row([Line::of(Role::Name, &suggestion.tool).about(&suggestion.tool), words]);
    }
    table
}

fn gain(held_out: &HeldOut) -> Page {
    let mut table = Table::new(&["", "before", "after"]).right_aligned(&[1, 2]);
    for (before, after) in figures(&held_out.before).into_iter().zip(figures(&held_out.after)) {
        let role = match after.value.total_cmp(&before.value) {
            Ordering::Less => Role::Error,
            Ordering::Equal => Role::Text,
            Ordering::Greater => Role::Good,
        };
        table.row([
            before.name.into(),
            format!("{:.3}", before.value).into(),
            Line::of(role, format!("{:.3}", after.value)),
        ]);
    }

    let mut page = Page::from(table);
    page.note("Each query is measured with words that were chosen from the other queries.");
    page
}
