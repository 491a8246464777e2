//! The ranking of one search, and the output that the model gets.

use crate::analysis::diagnose::findability::NamedMiss;
use crate::engine::history::SearchError;
use crate::engine::history::answer::search_output;
use crate::engine::plan::Plan;
use crate::engine::search::Results;
use crate::engine::text::counted;
use crate::engine::wire::Spec;
use crate::ui::report::explain::rank;
use crate::ui::report::mark::mark;
use crate::ui::report::page::{Line, Page, Role, Syntax, Table, bar};

const BAR_WIDTH: usize = 8;
const MAX_NAMED_MISSES: usize = 6;

/// The names in one namespace of a search's output.
pub struct NamespaceNames<'a> {
    pub namespace: &'a str,
    pub tools: Vec<&'a str>,
}

/// The hits and near misses with their scores, then the output by namespace.
pub fn search(plan: &Plan, query: &str, results: &Results) -> Page {
    let mut page = Page::new();

    let searched = counted(plan.corpus.len(), "tool");
    let title = format!("{} of {searched} for \"{query}\"", results.hits.len());
    page.section(title, ranking(plan, results));

    let tokens = counted(plan.search_tokens(&results.hits), "token");
    page.section(format!("Output: about {tokens}"), output(plan, results));
    page
}

/// A line for each tool that the query names and the search does not return.
pub fn named_misses(plan: &Plan, misses: &[NamedMiss]) -> Page {
    let mut page = Page::new();
    for NamedMiss { tool, standing, is_tied, is_found_alone } in misses.iter().take(MAX_NAMED_MISSES) {
        let tool = &plan.tools[*tool];
        let fate = match standing {
            Some(_) if *is_tied => format!("ranks {}, so that chance decides", rank(*standing)),
            Some(_) => format!("ranks {}, below the cut", rank(*standing)),
            None if tool.placement.searchable => "has no score".to_owned(),
            None => format!("is not searched, because it is {}", tool.reach()),
        };
        let advice = if *is_found_alone {
            "A search for its name alone finds it.".to_owned()
        } else if tool.reach().is_up_front() {
            "The model has it already.".to_owned()
        } else {
            format!("`toolscope why {}` says what would help.", tool.id)
        };
        let line = Line::from("The query names ")
            .with(Role::Name, &tool.id)
            .text(format!(", which {fate}. {advice}"));
        page.item(mark(Role::Warning), line.about(&tool.id));
    }
    if misses.len() > MAX_NAMED_MISSES {
        page.note(format!("and {} more", misses.len() - MAX_NAMED_MISSES));
    }
    page
}

/// A search whose arguments Codex refuses: the error that Codex logs, and the result that the model gets.
pub fn refused(error: &SearchError) -> Page {
    let mut page = Page::new();
    page.item(Line::of(Role::Error, "error:"), error.to_string());
    page.note("The model never sees that error. It gets an empty result:");
    page.code(Syntax::Json, &empty_result());
    page
}

/// The two fields of an empty search output that tell the model anything.
pub fn empty_result() -> String {
    let output = search_output("", &[]);
    format!(r#""status": {}, "tools": {}"#, output["status"], output["tools"])
}

/// Why a search has no hits.
pub fn nothing_found(plan: &Plan) -> &'static str {
    if plan.corpus.is_empty() {
        "No tool is deferred, so there is nothing to search."
    } else {
        "No tool shares a word with the query."
    }
}

/// Each namespace of a search's output, with the names of its tools.
pub fn output_names(output: &[Spec]) -> Vec<NamespaceNames<'_>> {
    let mut names = Vec::new();
    for spec in output {
        if let Spec::Namespace(namespace) = spec {
            names.push(NamespaceNames {
                namespace: &namespace.name,
                tools: namespace.tools.iter().map(Spec::name).collect(),
            });
        }
    }
    names
}

fn ranking(plan: &Plan, results: &Results) -> Page {
    let Some(best) = results.hits.first() else {
        return Page::of(nothing_found(plan));
    };

    let mut table = Table::new(&[]).right_aligned(&[0, 2]);
    for (index, found) in results.hits.iter().chain(&results.near_misses).enumerate() {
        let is_hit = index < results.hits.len();
        let dim_unless_hit = |role| if is_hit { role } else { Role::Dim };

        let mut notes = Vec::new();
        if found.tied {
            notes.push("tied");
        }
        if !is_hit {
            notes.push("below the cut");
        }

        let share = f64::from(found.score / best.score);
        table.row([
            Line::of(Role::Dim, (index + 1).to_string()),
            Line::of(dim_unless_hit(Role::Accent), bar(share, BAR_WIDTH)),
            Line::of(dim_unless_hit(Role::Text), format!("{:.2}", found.score)),
            Line::of(dim_unless_hit(Role::Name), &plan.tools[found.tool].id),
            Line::of(Role::Dim, notes.join(", ")),
        ]);
    }

    let mut page = Page::from(table);
    if results.hits.iter().any(|hit| hit.tied) {
        page.note("Codex orders tools with the same score at random.");
    }
    page
}

fn output(plan: &Plan, results: &Results) -> Page {
    if results.hits.is_empty() {
        return Page::of("\"tools\": []");
    }
    let mut table = Table::new(&[]);
    for names in output_names(&plan.search_output(&results.hits)) {
        table.row([Line::of(Role::Name, names.namespace), names.tools.join(", ").into()]);
    }
    table.into()
}
