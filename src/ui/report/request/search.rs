//! The ranking of one search, and the output that the model gets.

use crate::engine::history::SearchError;
use crate::engine::plan::Plan;
use crate::engine::search::{Found, Results};
use crate::engine::text::{counted, grouped, some_of};
use crate::engine::wire::Spec;
use crate::ui::report::page::{Line, Page, Role, Table, bar};

pub const EMPTY_RESULT: &str = r#""status": "completed", "tools": []"#;
const TIES: &str = "Codex orders tools with the same score at random.";

pub fn search(plan: &Plan, query: &str, results: &Results) -> Page {
    let mut page = Page::new();
    let title = format!(
        "{} of {} for \"{query}\"",
        results.hits.len(),
        counted(plan.corpus.len(), "tool")
    );
    page.heading(title).indented(|page| match results.hits.first() {
        Some(best) => page.table(ranking(plan, results, best.score)),
        None => page.line(nothing_found(plan)),
    });
    if results.hits.iter().any(|hit| hit.tied) {
        page.indented(|page| page.line(Line::of(Role::Dim, TIES)));
    }
    let tokens = grouped(plan.search_tokens(&results.hits));
    page.heading(format!("Output: about {tokens} tokens"));
    let mut table = Table::new(&[]);
    for (namespace, names) in output_tree(&plan.search_output(&results.hits)) {
        table.row([Line::of(Role::Name, namespace), some_of(&names, usize::MAX).into()]);
    }
    page.indented(|page| {
        if results.hits.is_empty() {
            page.line("\"tools\": []")
        } else {
            page.table(table)
        }
    });
    page
}

/// Both what Codex logs and what the model gets.
pub fn refused(error: &SearchError) -> Page {
    let mut page = Page::new();
    page.item(Line::of(Role::Error, "error:"), error.to_string());
    page.line(Line::of(
        Role::Dim,
        "The model never sees that. It gets an empty result:",
    ));
    page.code(crate::ui::report::page::Syntax::Json, EMPTY_RESULT);
    page
}

pub fn nothing_found(plan: &Plan) -> &'static str {
    if plan.corpus.is_empty() {
        "No tool is deferred, so there is nothing to search."
    } else {
        "No tool shares a word with the query."
    }
}

/// Each namespace of a search's output, with the names of its tools.
pub fn output_tree(output: &[Spec]) -> Vec<(&str, Vec<&str>)> {
    let namespaces = output.iter().filter_map(|spec| match spec {
        Spec::Namespace(namespace) => Some(namespace),
        _ => None,
    });
    namespaces
        .map(|namespace| (&*namespace.name, namespace.tools.iter().map(Spec::name).collect()))
        .collect()
}

fn ranking(plan: &Plan, results: &Results, best: f32) -> Table {
    let mut table = Table::new(&[]).right_aligned(&[0, 2]);
    let rows = results
        .hits
        .iter()
        .map(|hit| (hit, true))
        .chain(results.near_misses.iter().map(|hit| (hit, false)));
    for (place, (&Found { tool, score, tied }, is_hit)) in rows.enumerate() {
        let role = |role| if is_hit { role } else { Role::Dim };
        let notes = [tied.then_some("= tied"), (!is_hit).then_some("below the cut")];
        table.row([
            Line::of(Role::Dim, (place + 1).to_string()),
            Line::of(role(Role::Accent), bar(f64::from(score / best), 8)),
            Line::of(role(Role::Text), format!("{score:.2}")),
            Line::of(role(Role::Name), &plan.tools[tool].id),
            Line::of(Role::Dim, notes.into_iter().flatten().collect::<Vec<_>>().join(", ")),
        ]);
    }
    table
}
