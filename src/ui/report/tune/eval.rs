//! How well a set of queries finds its tools, and what it misses.

use std::collections::BTreeMap;

use super::explain::rank;
use crate::analysis::tune::eval::{CUTS, Evaluation, Miss, MissCause, Scores, WayFigures};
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

/// The figures of both kinds of model, the misses of up to `max_queries` queries, and the tools that come up most often
/// in the misses of the setup's own model.
pub fn eval(set: &QuerySet, evaluation: &Evaluation, max_queries: usize) -> Page {
    let mut title = counted(evaluation.queries, "query");
    let model_written = set.queries.iter().filter(|query| query.is_model_written).count();
    if model_written > 0 {
        title += &format!(", {} of them written by a model", grouped(model_written));
    }
    let mut page = Page::new();
    page.section(title, summary(evaluation));

    let mut by_query = BTreeMap::<usize, Vec<(&WayFigures, &[Miss])>>::new();
    for figures in &evaluation.ways {
        for misses in figures.misses.chunk_by(|a, b| a.query == b.query) {
            by_query.entry(misses[0].query).or_default().push((figures, misses));
        }
    }
    if by_query.is_empty() {
        page.gap().line(Line::of(Role::Good, "Every query finds its tools."));
        return page;
    }

    let mut list = Page::new();
    for (&position, misses) in by_query.iter().take(max_queries) {
        add_misses(&mut list, &set.queries[position], misses);
    }
    if by_query.len() > max_queries {
        let left_out = grouped(by_query.len() - max_queries);
        list.note(format!("and {left_out} more, which `eval --json` lists"));
    }
    page.section(format!("Misses in {}", counted(by_query.len(), "query")), list);

    let own = &evaluation.ways[0];
    let way = own.way.word();
    add_frequent_tools(&mut page, &format!("Missed most often by a {way}"), &own.missed());
    add_frequent_tools(&mut page, "Returned in their place", &own.rivals());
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
pub fn quoted(query: &Query) -> Line {
    if let Some(pattern) = &query.pattern
        && query.text.is_empty()
    {
        return Line::from(format!("/{pattern}/")).clipped(MAX_QUERY_WIDTH);
    }
    Line::from(format!("\"{}", query.text))
        .clipped(MAX_QUERY_WIDTH)
        .text("\"")
}

/// A column for each kind of model.
fn summary(evaluation: &Evaluation) -> Page {
    let ways = &evaluation.ways;
    let mut table = Table::new(&[]);
    let mut add_row = |name: &str, cell: &dyn Fn(&WayFigures) -> Line| {
        table.row(std::iter::once(Line::from(name)).chain(ways.iter().map(cell)));
    };
    add_row("", &|figures| Line::of(Role::Name, way_label(figures)));
    add_row("model", &|figures| figures.model.as_str().into());
    add_row("found", &|figures| {
        format!("{} of {}", grouped(figures.found), grouped(figures.queries)).into()
    });
    add_row("tokens a look", &|figures| grouped(figures.tokens).into());

    // A filter has no ranks. Its one figure is the share of tools that it shows, which is a search's recall at its limit.
    let at_limit = CUTS.len() - 1;
    for (row, Figure { name, .. }) in figures(&Scores::default()).iter().enumerate() {
        add_row(name, &|of_way| {
            if of_way.way.uses_pattern() && row != at_limit {
                return Line::of(Role::Dim, "–");
            }
            let value = figures(&of_way.scores)[row].value;
            Line::from(format!("{value:.3}  ")).with(Role::Accent, bar(value, BAR_WIDTH).trim_end())
        });
    }

    let mut page = Page::from(table);
    if ways.iter().any(|figures| figures.way.uses_pattern()) {
        page.note("A filter has no ranks: its recall is the share of tools that it shows after the cut.");
    }
    for figures in ways.iter().filter(|figures| figures.is_what_if) {
        page.line(stand_in::notice(figures.way, &figures.model));
    }
    page
}

fn way_label(figures: &WayFigures) -> String {
    let what_if = if figures.is_what_if { " (what-if)" } else { "" };
    format!("{}{what_if}", figures.way.word())
}

/// Adds one query and, for each way, the tools that it misses and what it returns instead.
fn add_misses(page: &mut Page, query: &Query, by_way: &[(&WayFigures, &[Miss])]) {
    let has_line_number = query.line > 0;
    if has_line_number {
        page.item(Line::of(Role::Dim, format!("line {}", query.line)), quoted(query));
    } else {
        page.line(quoted(query));
    }

    let mut details = Page::new();
    for (figures, misses) in by_way {
        for miss in *misses {
            let label = Line::of(Role::Dim, format!("{}: ", way_label(figures)));
            let text = label.with(Role::Name, &miss.tool).about(&miss.tool);
            details.item(mark(Role::Error), text.text(" ").text(describe(miss.cause)));
        }
        let instead = &misses[0].instead;
        if !instead.is_empty() {
            details.item(Line::of(Role::Dim, "  instead:"), some_of(instead, MAX_NAMED));
        }
    }
    page.append_indented(details);
}

/// Why a tool is missed, in words that follow its name.
pub fn describe(cause: MissCause) -> String {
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
