//! How well a set of queries finds its tools, and what it misses.

use super::explain::rank;
use crate::analysis::tune::eval::{CUTS, Evaluation, Miss, MissCause, Scores};
use crate::analysis::tune::queries::{Query, QuerySet};
use crate::engine::plan::Way;
use crate::engine::release::limits::DEFAULT_SEARCH_LIMIT;
use crate::engine::text::{counted, grouped, some_of};
use crate::ui::report::page::{Line, Page, Role, Table, bar};

/// How many tools each tally names.
const MAX_TALLIED: usize = 5;
/// A query may be a whole paragraph.
const QUERY_WIDTH: usize = 100;

/// Lists the misses of up to `most_misses` queries.
pub fn eval(set: &QuerySet, evaluation: &Evaluation, most_misses: usize) -> Page {
    let mut page = Page::new();
    page.heading(counted(evaluation.queries, "query"));
    page.indented(|page| summary(page, evaluation));
    if evaluation.misses.is_empty() {
        page.gap().line(Line::of(Role::Good, "Every query finds its tools."));
        return page;
    }
    let by_query: Vec<_> = evaluation.misses.chunk_by(|a, b| a.query == b.query).collect();
    page.heading(format!("Misses in {}", counted(by_query.len(), "query")))
        .indented(|page| {
            by_query
                .iter()
                .take(most_misses)
                .for_each(|misses| missed(page, &set.queries[misses[0].query], misses));
            if by_query.len() > most_misses {
                page.line(Line::of(
                    Role::Dim,
                    format!(
                        "and {} more, which `eval --json` lists",
                        grouped(by_query.len() - most_misses)
                    ),
                ));
            }
            page
        });
    tally(&mut page, "Missed most often", &evaluation.missed());
    tally(&mut page, "Returned in their place", &evaluation.rivals());
    page
}

/// Each figure with its name.
pub(crate) fn figures(scores: &Scores) -> impl Iterator<Item = (String, f64)> {
    let recalls = CUTS
        .iter()
        .zip(scores.recall)
        .map(|(cut, recall)| (format!("recall at {cut}"), recall));
    recalls.chain([("MRR".to_owned(), scores.reciprocal_rank)])
}

/// Says that another model stood in for the setup's own.
pub(crate) fn stand_in(way: Way, model: &str) -> Line {
    let lack = if way == Way::Search {
        "has no tool_search"
    } else {
        "runs no scripts"
    };
    Line::of(
        Role::WhatIf,
        format!("What if: this model {lack}, so {model} stands in."),
    )
}

/// A query in quotes, or else its pattern between slashes.
pub(crate) fn quoted(query: &Query) -> Line {
    match query.pattern.as_ref().filter(|_| query.text.is_empty()) {
        Some(pattern) => Line::from(format!("/{pattern}/")).clipped(QUERY_WIDTH),
        None => Line::from(format!("\"{}", query.text)).clipped(QUERY_WIDTH).text("\""),
    }
}

fn summary<'a>(page: &'a mut Page, evaluation: &Evaluation) -> &'a mut Page {
    let mut table = Table::new(&[]);
    for (name, figure) in figures(&evaluation.scores) {
        table.row([
            name.into(),
            format!("{figure:.3}").into(),
            Line::of(Role::Accent, bar(figure, 12).trim_end()),
        ]);
    }
    page.table(table);
    if evaluation.filters > 0 {
        let count = counted(evaluation.filters, "pattern");
        page.line(Line::of(
            Role::Dim,
            format!("For {count}, a tool counts as first if it is shown after the cut."),
        ));
    }
    evaluation
        .stand_ins
        .iter()
        .fold(page, |page, (way, model)| page.line(stand_in(*way, model)))
}

fn missed(page: &mut Page, query: &Query, misses: &[Miss]) {
    match query.line {
        0 => page.line(quoted(query)),
        line => page.item(Line::of(Role::Dim, format!("line {line}")), quoted(query)),
    };
    page.indented(|page| {
        for Miss { tool, cause, .. } in misses {
            let line = Line::of(Role::Name, tool).about(tool).text(" ").text(because(*cause));
            page.item(Line::of(Role::Error, "✗"), line);
        }
        if !misses[0].instead.is_empty() {
            page.item(Line::of(Role::Dim, "instead:"), some_of(&misses[0].instead, 3));
        }
        page
    });
}

fn because(cause: MissCause) -> String {
    match cause {
        MissCause::Outranked(standing) => match standing.chance(DEFAULT_SEARCH_LIMIT) {
            0.0 => format!("is at rank {}", rank(Some(standing))),
            chance => format!(
                "ties at rank {}, so its chance is {:.0}%",
                rank(Some(standing)),
                chance * 100.0
            ),
        },
        MissCause::NoSharedWord => "shares no word with it".into(),
        MissCause::NotMatched => "does not match its pattern".into(),
        MissCause::Cut => "matches its pattern, but is lost in the cut".into(),
        MissCause::Elsewhere(reach) => format!("is not found this way: it is {reach}"),
    }
}

/// Left out if no tool comes up twice, since it would only repeat the misses.
fn tally(page: &mut Page, title: &str, counts: &[(&str, usize)]) {
    if counts.first().is_some_and(|&(_, most)| most > 1) {
        let mut table = Table::new(&[]).right_aligned(&[0]);
        for &(id, count) in counts.iter().take(MAX_TALLIED) {
            table.row([grouped(count).into(), Line::of(Role::Name, id).about(&id.into())]);
        }
        page.heading(title).indented(|page| page.table(table));
    }
}
