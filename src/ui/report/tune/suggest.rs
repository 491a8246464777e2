//! The words to add to each tool, and what they gain.

use std::cmp::Ordering;

use super::eval::figures;
use crate::analysis::tune::edit::Field;
use crate::analysis::tune::suggest::{HeldOut, Suggestions};
use crate::engine::plan::Way;
use crate::engine::text::{counted, some_of};
use crate::ui::report::page::{Line, Page, Role, Table};
use crate::ui::report::stand_in;

/// The report of `toolscope suggest`. `stand_in_model` is the model that was used, if the setup's own has no search.
pub fn suggest(suggestions: &Suggestions, stand_in_model: Option<&str>) -> Page {
    let mut page = Page::new();
    let Suggestions { tools, withheld, held_out } = suggestions;
    if !tools.is_empty() {
        let descriptions = counted(tools.len(), "description");
        page.section(format!("Words to append to {descriptions}"), words_table(suggestions));
    } else if withheld.is_empty() {
        page.line("No words to suggest: none of the queries' words would raise a searchable tool of yours.");
    } else {
        page.line("No words to suggest. More queries for each tool would show better which words recur.");
    }

    if !withheld.is_empty() {
        let ids: Vec<&str> = withheld.iter().map(|suggestion| &*suggestion.tool).collect();
        let ids = some_of(&ids, 3);
        page.gap().line(format!(
            "The words for {ids} are withheld, because they make held-out queries worse."
        ));
    }
    if let Some(held_out) = held_out
        && !tools.is_empty()
    {
        let queries = counted(held_out.queries, "held-out query");
        page.section(format!("Gain on {queries}"), gain(held_out));
    } else if !tools.is_empty() {
        page.gap()
            .line(Line::of(Role::Warning, "One query is too few to measure a gain."));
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
