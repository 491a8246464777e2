//! Measures how well a set of queries finds its tools, on both kinds of model.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

pub use super::look::MissCause;
pub(super) use super::look::standings;
use super::look::{Look, Looker, spread};
use super::queries::{Query, QuerySet};
pub use super::scores::{CUTS, Scores};
use crate::engine::input::Problem;
use crate::engine::plan::{Plan, Way};

/// A filter takes far longer than a search. For a model that runs none, a larger set is only sampled.
const MAX_WHAT_IF_FILTERS: usize = 2000;

pub struct Evaluation {
    pub queries: usize,
    /// The figures of each way that some query can take. That of the plan's own model is first.
    pub ways: Vec<WayFigures>,
    /// Each query in the form in which it is written. This is what `--min-recall` judges.
    pub as_written: AsWritten,
}

/// The queries on a model that finds tools in one way.
pub struct WayFigures {
    pub way: Way,
    pub model: String,
    /// Whether that model stands in, because the plan's own lacks this way.
    pub is_what_if: bool,
    pub queries: usize,
    /// How many of them are sure to get all their tools.
    pub found: usize,
    pub scores: Scores,
    /// The mean size of what the model reads after one query.
    pub tokens: usize,
    /// These are in the order of the queries.
    pub misses: Vec<Miss>,
}

/// A query's own pattern is filtered by if the model filters or the query has no words. Any other query is searched for.
pub struct AsWritten {
    /// How many queries were measured by their pattern.
    pub filters: usize,
    pub scores: Scores,
    /// These are in the order of the queries.
    pub misses: Vec<Miss>,
    /// Whether any query was measured on a model that stands in.
    pub is_what_if: bool,
}

/// An expected tool that the model may not get.
pub struct Miss {
    /// The query's position in the set.
    pub query: usize,
    pub tool: Arc<str>,
    pub cause: MissCause,
    /// The first tools that the model gets and that were not expected.
    pub instead: Vec<Arc<str>>,
}

impl WayFigures {
    fn new(looker: &Looker, queries: &[Query], looks: &[Option<Look>]) -> Option<Self> {
        let scores: Vec<Scores> = looks.iter().flatten().map(|look| look.scores).collect();
        if scores.is_empty() {
            return None;
        }
        let mut misses = Vec::new();
        for (position, look) in looks.iter().enumerate() {
            if let Some(look) = look {
                misses.extend(misses_of(position, look));
            }
        }
        Some(Self {
            way: looker.way,
            model: looker.model().to_owned(),
            is_what_if: looker.is_what_if,
            queries: scores.len(),
            found: looks.iter().flatten().filter(|look| look.finds_all()).count(),
            scores: Scores::mean(&scores),
            tokens: looker.mean_tokens(queries),
            misses,
        })
    }

    /// The tools that were missed, each with how often, most often first.
    pub fn missed(&self) -> Vec<(&str, usize)> {
        tally(self.misses.iter().map(|miss| &*miss.tool))
    }

    /// The tools that take the places of the missed ones, each with how often, most often first.
    pub fn rivals(&self) -> Vec<(&str, usize)> {
        let one_for_each_query = self.misses.chunk_by(|a, b| a.query == b.query).map(|misses| &misses[0]);
        tally(one_for_each_query.flat_map(|miss| &miss.instead).map(|id| &**id))
    }
}

fn tally<'a>(ids: impl Iterator<Item = &'a str>) -> Vec<(&'a str, usize)> {
    let mut counts = BTreeMap::new();
    for id in ids {
        *counts.entry(id).or_default() += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, count)| Reverse(count));
    counts
}

/// Measures a resolved set, calling `on_query` twice for each query. Fails on a pattern that cannot run.
pub fn evaluate(plan: &Arc<Plan>, set: &QuerySet, on_query: impl Fn() + Sync) -> Result<Evaluation, Problem> {
    let model_filters = plan.has(Way::Filter);
    let is_written_as_filter = |query: &Query| query.pattern.is_some() && (model_filters || query.text.is_empty());
    let filter_step = if model_filters {
        1
    } else {
        spread(set.queries.len(), MAX_WHAT_IF_FILTERS)
    };

    let searcher = Looker::new(plan, Way::Search);
    let filterer = Looker::new(plan, Way::Filter);
    let searches = look_for_each(&searcher, set, |_, _| true, &on_query)?;
    let is_sampled =
        |position: usize, query: &Query| position.is_multiple_of(filter_step) || is_written_as_filter(query);
    let filters = look_for_each(&filterer, set, is_sampled, &on_query)?;

    let mut as_written = AsWritten {
        filters: 0,
        scores: Scores::default(),
        misses: Vec::new(),
        is_what_if: false,
    };
    let mut scores = Vec::new();
    for (position, query) in set.queries.iter().enumerate() {
        let (looker, look) = if is_written_as_filter(query) {
            as_written.filters += 1;
            (&filterer, &filters[position])
        } else {
            (&searcher, &searches[position])
        };
        if let Some(look) = look {
            as_written.is_what_if |= looker.is_what_if;
            as_written.misses.extend(misses_of(position, look));
            scores.push(look.scores);
        }
    }
    as_written.scores = Scores::mean(&scores);

    let mut ways = Vec::new();
    ways.extend(WayFigures::new(&searcher, &set.queries, &searches));
    ways.extend(WayFigures::new(&filterer, &set.queries, &filters));
    ways.sort_by_key(|figures| figures.way != plan.way());
    Ok(Evaluation { queries: set.queries.len(), ways, as_written })
}

/// A query that is not `wanted`, or that cannot take this way, has no look.
fn look_for_each(
    looker: &Looker,
    set: &QuerySet,
    wanted: impl Fn(usize, &Query) -> bool + Sync,
    on_query: &(impl Fn() + Sync),
) -> Result<Vec<Option<Look>>, Problem> {
    let look = |(position, query): (usize, &Query)| {
        on_query();
        if !wanted(position, query) {
            return Ok(None);
        }
        looker
            .look(query)
            .map_err(|error| Problem::new(&set.source, error).on_line(query.line))
    };
    // Collecting in two steps makes the error that of the first faulty line.
    let looks: Vec<_> = set.queries.par_iter().enumerate().map(look).collect();
    looks.into_iter().collect()
}

fn misses_of(query: usize, look: &Look) -> impl Iterator<Item = Miss> {
    look.tools.iter().filter_map(move |tool| {
        Some(Miss {
            query,
            tool: tool.id.clone(),
            cause: tool.miss?,
            instead: look.instead.clone(),
        })
    })
}
