//! How well a set of queries finds its tools, and what it misses.

use super::explain::rank;
use crate::analysis::tune::eval::{CUTS, Evaluation, Miss, MissCause, Scores};
use crate::analysis::tune::queries::{Query, QuerySet};
use crate::engine::release::limits::DEFAULT_SEARCH_LIMIT;
use crate::engine::text::{counted, grouped, some_of};
use crate::ui::report::mark::mark;
use crate::ui::report::page::{Line, Page, Role, Table, bar};
use crate::ui::report::stand_in;

/// How many tools are listed as missed most often, and as returned in their place.
const MAX_FREQUENT_TOOLS: usize = 5;
/// How many of the tools that a query returned instead are named.
const MAX_NAMED: usize = 3;
/// A query may be a whole paragraph, so it is cut to this many columns.
const MAX_QUERY_WIDTH: usize = 100;
const BAR_WIDTH: usize = 12;

/// One measure of a query set, such as its recall at 8.
pub(super) struct Figure {
    pub name: String,
    pub value: f64,
}

/// The figures, the misses of up to `max_queries` queries, and the tools that come up most often in all misses.
pub fn eval(set: &QuerySet, evaluation: &Evaluation, max_queries: usize) -> Page {
    let mut page = Page::new();
    page.section(counted(evaluation.queries, "query"), summary(evaluation));
    if evaluation.misses.is_empty() {
        page.gap().line(Line::of(Role::Good, "Every query finds its tools."));
        return page;
    }

    let by_query: Vec<&[Miss]> = evaluation.misses.chunk_by(|a, b| a.query == b.query).collect();
    let mut list = Page::new();
    for misses in by_query.iter().take(max_queries) {
        add_misses(&mut list, &set.queries[misses[0].query], misses);
    }
    if by_query.len() > max_queries {
        let left_out = grouped(by_query.len() - max_queries);
        list.note(format!("and {left_out} more, which `eval --json` lists"));
    }
    page.section(format!("Misses in {}", counted(by_query.len(), "query")), list);

    add_frequent_tools(&mut page, "Missed most often", &evaluation.missed());
    add_frequent_tools(&mut page, "Returned in their place", &evaluation.rivals());
    page
}

/// The recall at each cut, then the mean reciprocal rank.
pub(super) fn figures(scores: &Scores) -> Vec<Figure> {
    let mut figures = Vec::new();
    for (cut, recall) in CUTS.iter().zip(scores.recall) {
        figures.push(Figure { name: format!("recall at {cut}"), value: recall });
    }
    figures.push(Figure {
        name: "MRR".to_owned(),
        value: scores.reciprocal_rank,
    });
    figures
}

/// A query's text in quotes or, if it has only a pattern, that pattern between slashes.
pub(super) fn quoted(query: &Query) -> Line {
    if let Some(pattern) = &query.pattern
        && query.text.is_empty()
    {
        return Line::from(format!("/{pattern}/")).clipped(MAX_QUERY_WIDTH);
    }
    Line::from(format!("\"{}", query.text))
        .clipped(MAX_QUERY_WIDTH)
        .text("\"")
}

fn summary(evaluation: &Evaluation) -> Page {
    let mut table = Table::new(&[]);
    for Figure { name, value } in figures(&evaluation.scores) {
        let bar = Line::of(Role::Accent, bar(value, BAR_WIDTH).trim_end());
        table.row([name.into(), format!("{value:.3}").into(), bar]);
    }

    let mut page = Page::from(table);
    if evaluation.filters > 0 {
        let patterns = counted(evaluation.filters, "pattern");
        page.note(format!(
            "For {patterns}, a tool counts as first if it is shown after the cut."
        ));
    }
    for (way, model) in &evaluation.stand_ins {
        page.line(stand_in::notice(*way, model));
    }
    page
}

/// Adds one query, the tools that it misses, and what it returns instead.
fn add_misses(page: &mut Page, query: &Query, misses: &[Miss]) {
    let has_line_number = query.line > 0;
    if has_line_number {
        page.item(Line::of(Role::Dim, format!("line {}", query.line)), quoted(query));
    } else {
        page.line(quoted(query));
    }

    let mut details = Page::new();
    for miss in misses {
        let name = Line::of(Role::Name, &miss.tool).about(&miss.tool);
        details.item(mark(Role::Error), name.text(" ").text(describe(miss.cause)));
    }
    let instead = &misses[0].instead;
    if !instead.is_empty() {
        details.item(Line::of(Role::Dim, "instead:"), some_of(instead, MAX_NAMED));
    }
    page.append_indented(details);
}

/// Why a tool is missed, in words that follow its name.
fn describe(cause: MissCause) -> String {
    match cause {
        MissCause::Outranked(standing) => {
            let rank = rank(Some(standing));
            let chance = standing.chance(DEFAULT_SEARCH_LIMIT);
            if chance == 0.0 {
                format!("is at rank {rank}")
            } else {
                format!("ties at rank {rank}, so its chance is {:.0}%", chance * 100.0)
            }
        }
        MissCause::NoSharedWord => "shares no word with the query".into(),
        MissCause::NotMatched => "does not match the pattern".into(),
        MissCause::Cut => "matches the pattern, but is lost in the cut".into(),
        MissCause::Elsewhere(reach) => format!("is not found this way: it is {reach}"),
    }
}

/// `counts` has each tool's id and count, the highest first. If no tool comes up twice, the list would only repeat the
/// misses, so nothing is added.
fn add_frequent_tools(page: &mut Page, title: &str, counts: &[(&str, usize)]) {
    if counts.iter().all(|&(_, count)| count <= 1) {
        return;
    }
    let mut table = Table::new(&[]).right_aligned(&[0]);
    for &(id, count) in counts.iter().take(MAX_FREQUENT_TOOLS) {
        table.row([grouped(count).into(), Line::of(Role::Name, id).about(&id.into())]);
    }
    page.section(title, table);
}
