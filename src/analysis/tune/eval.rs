//! Measures how well a set of queries finds its tools. Codex breaks ties at random, so a tie counts by its chance.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::queries::{Query, QuerySet};
use crate::engine::code_mode::Pattern;
use crate::engine::input::Problem;
use crate::engine::plan::{Plan, Way};
use crate::engine::registry::ToolIndex;
use crate::engine::release::Reach;
use crate::engine::release::limits::DEFAULT_SEARCH_LIMIT;
use crate::engine::search::index::{Index, Standing};

/// The numbers of hits at which recall is measured.
pub const CUTS: [usize; 3] = [1, 5, DEFAULT_SEARCH_LIMIT];

/// The figures of one query, or their means over a set.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Scores {
    /// The share of the expected tools that are found within each of [`CUTS`].
    pub recall: [f64; 3],
    /// One over the rank of the first expected tool.
    pub reciprocal_rank: f64,
}

pub struct Evaluation {
    pub queries: usize,
    /// How many of them were measured by their pattern.
    pub filters: usize,
    pub scores: Scores,
    /// These are in the order of the queries.
    pub misses: Vec<Miss>,
    /// For each way that was measured and that the plan's model lacks, the model that stood in.
    pub stand_ins: Vec<(Way, String)>,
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

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MissCause {
    /// It ranks below the limit, or is in a tie that crosses the limit.
    Outranked(Standing),
    NoSharedWord,
    NotMatched,
    /// The pattern matches it, but Codex cuts it from the output.
    Cut,
    /// It is not among the tools that are searched or filtered, and has this reach.
    Elsewhere(Reach),
}

impl Evaluation {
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

/// Measures a resolved set, calling `on_query` after each query. Fails on a pattern that cannot run.
pub fn evaluate(plan: &Arc<Plan>, set: &QuerySet, on_query: impl Fn() + Sync) -> Result<Evaluation, Problem> {
    let has_filter = plan.has(Way::Filter);
    let filters = set
        .queries
        .iter()
        .filter_map(|query| pattern_to_measure(query, has_filter))
        .count();

    let mut stand_ins = Vec::new();
    let mut search_plan = plan.clone();
    if filters < set.queries.len() {
        search_plan = plan_with_way(plan, Way::Search, &mut stand_ins);
    }
    // The index and `ALL_TOOLS` are built once here, and not by each thread that finds them missing.
    let index = search_plan.corpus.index();
    let mut filter_plan = plan.clone();
    if filters > 0 {
        filter_plan = plan_with_way(plan, Way::Filter, &mut stand_ins);
        filter_plan.all_tools();
    }

    let measure = |query: &Query| -> Result<Outcome, Problem> {
        let outcome = match pattern_to_measure(query, has_filter).map(Pattern::new) {
            Some(Ok(pattern)) => filter(&filter_plan, query, &pattern),
            Some(Err(error)) => return Err(Problem::new(&set.source, error).on_line(query.line)),
            None => search(&search_plan, index, query),
        };
        on_query();
        Ok(outcome)
    };
    let outcomes: Vec<_> = set.queries.par_iter().map(measure).collect();

    let mut scores = Vec::new();
    let mut misses = Vec::new();
    for (query, outcome) in outcomes.into_iter().enumerate() {
        let outcome = outcome?;
        scores.push(outcome.scores);
        for (tool, cause) in outcome.missed {
            misses.push(Miss {
                query,
                tool,
                cause,
                instead: outcome.instead.clone(),
            });
        }
    }
    Ok(Evaluation {
        queries: set.queries.len(),
        filters,
        scores: Scores::mean(&scores),
        misses,
        stand_ins,
    })
}

/// A query is measured by its pattern if the model filters, or if the query has no text to search for.
fn pattern_to_measure(query: &Query, model_filters: bool) -> Option<&str> {
    if model_filters || query.text.is_empty() {
        query.pattern.as_deref()
    } else {
        None
    }
}

/// Returns a plan whose model has this way. If another model has to stand in, it is added to `stand_ins`.
fn plan_with_way(plan: &Arc<Plan>, way: Way, stand_ins: &mut Vec<(Way, String)>) -> Arc<Plan> {
    let (plan, is_what_if) = plan.for_way(way);
    if is_what_if {
        stand_ins.push((way, plan.config.model.name.value.clone()));
    }
    plan
}

/// The result of one query.
struct Outcome {
    scores: Scores,
    missed: Vec<(Arc<str>, MissCause)>,
    instead: Vec<Arc<str>>,
}

fn search(plan: &Plan, index: &Index, query: &Query) -> Outcome {
    let standings = standings(plan, index, &query.text, &query.expect);
    let mut missed = Vec::new();
    for (id, &standing) in query.expect.iter().zip(&standings) {
        let cause = match standing {
            Some(standing) if standing.chance(DEFAULT_SEARCH_LIMIT) >= 1.0 => continue,
            Some(standing) => MissCause::Outranked(standing),
            None if plan.tool(id).is_some_and(|tool| tool.placement.indexed) => MissCause::NoSharedWord,
            None => elsewhere(plan, id),
        };
        missed.push((id.clone(), cause));
    }

    let mut instead = Vec::new();
    if !missed.is_empty() {
        let hits = plan.corpus.search_in(index, &query.text, DEFAULT_SEARCH_LIMIT, 0).hits;
        instead = unexpected(plan, query, hits.iter().map(|hit| hit.tool));
    }
    Outcome { scores: Scores::of(&standings), missed, instead }
}

/// Where each of these tools stands in `index`, which is the plan's own or an edited copy.
pub(super) fn standings(plan: &Plan, index: &Index, query: &str, ids: &[Arc<str>]) -> Vec<Option<Standing>> {
    index.standings(query, ids.iter().map(|id| plan.corpus.doc_of(plan.position(id)?)))
}

/// A filter's output has no ranks, so a tool that is shown counts as the first.
fn filter(plan: &Plan, query: &Query, pattern: &Pattern) -> Outcome {
    let filtered = plan.filter(pattern);
    let mut missed = Vec::new();
    for id in &query.expect {
        let position = plan.position(id);
        let cause = match filtered.matches.iter().find(|found| Some(found.tool) == position) {
            Some(found) if found.shown => continue,
            Some(_) => MissCause::Cut,
            None if plan.tool(id).is_some_and(|tool| tool.placement.nested) => MissCause::NotMatched,
            None => elsewhere(plan, id),
        };
        missed.push((id.clone(), cause));
    }

    let share_shown = 1.0 - missed.len() as f64 / query.expect.len() as f64;
    Outcome {
        scores: Scores {
            recall: [share_shown; 3],
            reciprocal_rank: share_shown.ceil(),
        },
        missed,
        instead: unexpected(plan, query, filtered.shown().map(|found| found.tool)),
    }
}

fn elsewhere(plan: &Plan, id: &str) -> MissCause {
    MissCause::Elsewhere(plan.tool(id).map_or(Reach::Unreachable, |tool| tool.reach()))
}

/// The ids of the first of `tools` that the query does not expect.
fn unexpected(plan: &Plan, query: &Query, tools: impl Iterator<Item = ToolIndex>) -> Vec<Arc<str>> {
    tools
        .map(|position| &plan.tools[position].id)
        .filter(|id| !query.expect.contains(id))
        .take(DEFAULT_SEARCH_LIMIT)
        .cloned()
        .collect()
}

impl Scores {
    /// The figures of a query, given where each of its expected tools stands.
    pub fn of(standings: &[Option<Standing>]) -> Scores {
        let found = || standings.iter().flatten();
        let recall = CUTS.map(|cut| mean_of(found().map(|standing| standing.chance(cut)), standings.len()));

        let mut reciprocal_rank = 0.0;
        if let Some(best) = found().min_by_key(|standing| standing.better) {
            let expected_in_tie = found().filter(|standing| standing.better == best.better).count();
            reciprocal_rank = mean_reciprocal_rank(best, expected_in_tie);
        }
        Scores { recall, reciprocal_rank }
    }

    pub fn mean(all: &[Scores]) -> Scores {
        let count = all.len().max(1);
        Scores {
            recall: std::array::from_fn(|cut| mean_of(all.iter().map(|scores| scores.recall[cut]), count)),
            reciprocal_rank: mean_of(all.iter().map(|scores| scores.reciprocal_rank), count),
        }
    }

    /// Recall within the limit that a search has unless the model asks for another.
    pub fn recall_at_limit(&self) -> f64 {
        let [.., at_limit] = self.recall;
        at_limit
    }
}

/// This does not use `sum`, which gives -0.0 for no values.
fn mean_of(values: impl Iterator<Item = f64>, count: usize) -> f64 {
    values.fold(0.0, |sum, value| sum + value) / count as f64
}

/// One over the rank of the first expected tool, averaged over all orders of a tie that holds `expected` such tools.
fn mean_reciprocal_rank(tie: &Standing, expected: usize) -> f64 {
    let mut chance_of_none_yet = 1.0;
    let mut mean = 0.0;
    for (rank, tools_left) in (tie.rank()..).zip((expected..=tie.tied + 1).rev()) {
        let chance_of_first_here = chance_of_none_yet * expected as f64 / tools_left as f64;
        mean += chance_of_first_here / rank as f64;
        chance_of_none_yet -= chance_of_first_here;
    }
    mean
}
