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
    /// In the order of the queries.
    pub misses: Vec<Miss>,
    /// For each way that was measured and that the plan's model lacks, the model that stood in.
    pub stand_ins: Vec<(Way, String)>,
}

/// An expected tool that the model may not get.
pub struct Miss {
    /// A position in the set.
    pub query: usize,
    pub tool: Arc<str>,
    pub cause: MissCause,
    /// The first tools that the model gets and that were not expected.
    pub instead: Vec<Arc<str>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MissCause {
    /// Below the limit, or tied across it.
    Outranked(Standing),
    NoSharedWord,
    NotMatched,
    /// The pattern matches it, and the cut takes it.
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
    ids.for_each(|id| *counts.entry(id).or_default() += 1);
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, count)| Reverse(count));
    counts
}

/// Measures a resolved set, calling `on_query` after each query. Fails on a pattern that cannot run.
pub fn evaluate(plan: &Arc<Plan>, set: &QuerySet, on_query: impl Fn() + Sync) -> Result<Evaluation, Problem> {
    let has_filter = plan.has(Way::Filter);
    let is_filter = |query: &Query| query.pattern.is_some() && (has_filter || query.text.is_empty());
    let filters = set.queries.iter().filter(|query| is_filter(query)).count();

    let mut stand_ins = Vec::new();
    let mut plan_for = |way, is_needed: bool| {
        let (plan, is_what_if) = if is_needed {
            plan.for_way(way)
        } else {
            (plan.clone(), false)
        };
        stand_ins.extend(is_what_if.then(|| (way, plan.config.model.name.value.clone())));
        plan
    };
    let (searching, filtering) = (
        plan_for(Way::Search, filters < set.queries.len()),
        plan_for(Way::Filter, filters > 0),
    );
    // Built once here, and not by each thread that finds it missing.
    let index = searching.corpus.index();
    (filters > 0).then(|| filtering.all_tools());

    let measure = |(at, query): (usize, &Query)| {
        let outcome = match query.pattern.as_deref().filter(|_| is_filter(query)).map(Pattern::new) {
            Some(Ok(pattern)) => filter(&filtering, query, &pattern),
            Some(Err(why)) => return Err(Problem::new(&set.source, why).on_line(query.line)),
            None => search(&searching, index, query),
        };
        on_query();
        let miss = |(tool, cause)| Miss {
            query: at,
            tool,
            cause,
            instead: outcome.instead.clone(),
        };
        Ok((outcome.scores, outcome.missed.into_iter().map(miss).collect::<Vec<_>>()))
    };
    let outcomes: Vec<_> = set.queries.par_iter().enumerate().map(measure).collect();
    let (scores, misses): (Vec<_>, Vec<_>) = outcomes.into_iter().collect::<Result<_, _>>()?;
    let misses = misses.into_iter().flatten().collect();
    Ok(Evaluation {
        queries: set.queries.len(),
        filters,
        scores: Scores::mean(&scores),
        misses,
        stand_ins,
    })
}

struct Outcome {
    scores: Scores,
    missed: Vec<(Arc<str>, MissCause)>,
    instead: Vec<Arc<str>>,
}

fn search(plan: &Plan, index: &Index, query: &Query) -> Outcome {
    let standings = standings(plan, index, &query.text, &query.expect);
    let cause = |id: &str, standing: Option<Standing>| match standing {
        Some(standing) => (standing.chance(DEFAULT_SEARCH_LIMIT) < 1.0).then_some(MissCause::Outranked(standing)),
        None if plan.tool(id).is_some_and(|tool| tool.placement.indexed) => Some(MissCause::NoSharedWord),
        None => Some(elsewhere(plan, id)),
    };
    let missed = query
        .expect
        .iter()
        .zip(&standings)
        .filter_map(|(id, &standing)| Some((id.clone(), cause(id, standing)?)));
    let missed: Vec<_> = missed.collect();
    let limit = if missed.is_empty() { 0 } else { DEFAULT_SEARCH_LIMIT };
    let hits = plan.corpus.search_in(index, &query.text, limit, 0).hits;
    Outcome {
        scores: Scores::of(&standings),
        missed,
        instead: unexpected(plan, query, hits.iter().map(|hit| hit.tool)),
    }
}

/// Where each of these tools stands in `index`, which is the plan's own or an edited copy.
pub(crate) fn standings(plan: &Plan, index: &Index, query: &str, ids: &[Arc<str>]) -> Vec<Option<Standing>> {
    index.standings(query, ids.iter().map(|id| plan.corpus.doc_of(plan.position(id)?)))
}

/// A filter's output has no ranks, so a tool that is shown counts as the first.
fn filter(plan: &Plan, query: &Query, pattern: &Pattern) -> Outcome {
    let filtered = plan.filter(pattern);
    let cause = |id: &str| match filtered
        .matches
        .iter()
        .find(|found| Some(found.tool) == plan.position(id))
    {
        Some(found) => (!found.shown).then_some(MissCause::Cut),
        None if plan.tool(id).is_some_and(|tool| tool.placement.nested) => Some(MissCause::NotMatched),
        None => Some(elsewhere(plan, id)),
    };
    let missed: Vec<_> = query
        .expect
        .iter()
        .filter_map(|id| Some((id.clone(), cause(id)?)))
        .collect();
    let shown = 1.0 - missed.len() as f64 / query.expect.len() as f64;
    let scores = Scores { recall: [shown; 3], reciprocal_rank: shown.ceil() };
    Outcome {
        scores,
        missed,
        instead: unexpected(plan, query, filtered.shown().map(|found| found.tool)),
    }
}

fn elsewhere(plan: &Plan, id: &str) -> MissCause {
    MissCause::Elsewhere(plan.tool(id).map_or(Reach::Unreachable, |tool| tool.reach()))
}

fn unexpected(plan: &Plan, query: &Query, tools: impl Iterator<Item = ToolIndex>) -> Vec<Arc<str>> {
    let ids = tools.map(|at| &plan.tools[at].id);
    ids.filter(|id| !query.expect.contains(id))
        .take(DEFAULT_SEARCH_LIMIT)
        .cloned()
        .collect()
}

impl Scores {
    /// The figures of a query whose expected tools stand so.
    pub fn of(standings: &[Option<Standing>]) -> Scores {
        let found = || standings.iter().flatten();
        let recall = |cut| found().fold(0.0, |sum, standing| sum + standing.chance(cut)) / standings.len() as f64;
        let reciprocal_rank = found().min_by_key(|standing| standing.better).map_or(0.0, |best| {
            mean_reciprocal_rank(best, found().filter(|standing| standing.better == best.better).count())
        });
        Scores { recall: CUTS.map(recall), reciprocal_rank }
    }

    pub fn mean(all: &[Scores]) -> Scores {
        let mean = |figure: &dyn Fn(&Scores) -> f64| {
            all.iter().fold(0.0, |sum, scores| sum + figure(scores)) / all.len().max(1) as f64
        };
        let recall = std::array::from_fn(|cut| mean(&|scores| scores.recall[cut]));
        Scores {
            recall,
            reciprocal_rank: mean(&|scores| scores.reciprocal_rank),
        }
    }

    /// Recall within the limit that a search has unless the model asks for another.
    pub fn recall_at_limit(&self) -> f64 {
        self.recall[CUTS.len() - 1]
    }
}

/// The mean of one over the rank of the first of `wanted` tools, over all orders of the tie that they are in.
fn mean_reciprocal_rank(tie: &Standing, wanted: usize) -> f64 {
    let (mut none_yet, mut mean) = (1.0, 0.0);
    for (rank, left) in (tie.rank()..).zip((wanted..=tie.tied + 1).rev()) {
        let first_here = none_yet * wanted as f64 / left as f64;
        mean += first_here / rank as f64;
        none_yet -= first_here;
    }
    mean
}
