//! Suggests words to append to descriptions, and measures their gain on queries that took no part in the choice.
//!
//! The same input always gives the same words.

mod choose;

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::edit::Field;
use super::eval::{Scores, standings};
use super::queries::Query;
use crate::engine::plan::Plan;
use crate::engine::search::index::{DocId, Index, terms};
use crate::engine::search::search_text;
use choose::{ChosenWords, Example, choose};

/// The queries are dealt into this many parts, which are held out in turn.
const PARTS: usize = 5;
/// No further part is held out once this many queries are measured.
const ENOUGH_HELD_OUT: usize = 2500;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Suggestion {
    pub tool: Arc<str>,
    /// Where the words go: the description, unless the tool has a search text of its own.
    pub field: Field,
    /// Best first.
    pub words: Vec<String>,
}

pub struct Suggestions {
    /// In the order of the plan's tools.
    pub tools: Vec<Suggestion>,
    /// `None` if there are too few different queries to hold any out.
    pub held_out: Option<HeldOut>,
}

/// The figures of held-out queries, without and with the words that the other queries gave.
pub struct HeldOut {
    pub queries: usize,
    pub before: Scores,
    pub after: Scores,
}

/// Chooses from all of `queries`, which must be resolved. `on_progress` is told how much is done, and of how much.
pub fn suggest(plan: &Plan, queries: &[Query], max_words: usize, on_progress: impl Fn(usize, usize)) -> Suggestions {
    let queries: Vec<_> = queries.iter().filter(|query| !query.text.is_empty()).collect();
    let trials = trials(&queries);
    let index = plan.corpus.index();
    let text_of = |doc| {
        let tool = &plan.tools[plan.corpus.tool_of(doc)];
        (!tool.is_builtin()).then(|| search_text(tool))
    };
    let learn = |run: usize, queries: &[&Query]| {
        let on_round = |rounds| on_progress(run * max_words + rounds, (trials.len() + 1) * max_words);
        learn(plan, index, queries, text_of, max_words, on_round)
    };

    let (mut before, mut after) = (Vec::new(), Vec::new());
    for (run, (held_out, others)) in trials.iter().enumerate() {
        let score = |index| {
            held_out
                .par_iter()
                .map(move |it| Scores::of(&standings(plan, index, &it.text, &it.expect)))
        };
        let tuned = learn(run, others).index;
        before.par_extend(score(index));
        after.par_extend(score(&tuned));
    }
    let held_out = HeldOut {
        queries: after.len(),
        before: Scores::mean(&before),
        after: Scores::mean(&after),
    };

    let tools = learn(trials.len(), &queries).words.into_iter().map(|(doc, words)| {
        let tool = &plan.tools[plan.corpus.tool_of(doc)];
        Suggestion {
            tool: tool.id.clone(),
            field: Field::for_words(tool),
            words,
        }
    });
    Suggestions {
        tools: tools.collect(),
        held_out: Some(held_out).filter(|held_out| held_out.queries > 0),
    }
}

/// Chooses words for the documents that `text_of` gives a text for. `index` is the plan's own or an edited copy.
pub(crate) fn learn(
    plan: &Plan,
    index: &Index,
    queries: &[&Query],
    text_of: impl Fn(DocId) -> Option<String>,
    max_words: usize,
    on_round: impl Fn(usize),
) -> ChosenWords {
    let doc_of = |id: &Arc<str>| plan.corpus.doc_of(plan.position(id)?);
    let docs: Vec<Vec<_>> = queries
        .iter()
        .map(|query| query.expect.iter().filter_map(doc_of).collect())
        .collect();
    let examples: Vec<_> = queries
        .iter()
        .zip(&docs)
        .map(|(query, docs)| Example { query: &query.text, docs })
        .collect();
    choose(index, &examples, text_of, max_words, on_round)
}

/// Pairs of held-out queries and all the others. Queries with the same terms stay together, or one would give away
/// the words of its twin.
fn trials<'a>(queries: &[&'a Query]) -> Vec<(Vec<&'a Query>, Vec<&'a Query>)> {
    let mut parts = HashMap::new();
    let mut part_of = |query: &Query| {
        let mut terms = terms(&query.text);
        terms.sort_unstable();
        let next = parts.len() % PARTS;
        *parts.entry(terms).or_insert(next)
    };
    let dealt: Vec<_> = queries.iter().map(|&query| (part_of(query), query)).collect();
    let mut trials = Vec::new();
    let mut measured = 0;
    for part in 0..PARTS {
        let side = |is_held_out| {
            dealt
                .iter()
                .filter(move |(its, _)| (*its == part) == is_held_out)
                .map(|&(_, query)| query)
        };
        let (held_out, others): (Vec<_>, Vec<_>) = (side(true).collect(), side(false).collect());
        if measured < ENOUGH_HELD_OUT && !held_out.is_empty() && !others.is_empty() {
            measured += held_out.len();
            trials.push((held_out, others));
        }
    }
    trials
}
