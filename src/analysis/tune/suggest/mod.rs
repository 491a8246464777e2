//! Suggests words to append to descriptions, and measures their gain on queries that took no part in the choice.
//!
//! The same input always gives the same words.

mod choose;
mod examples;
mod folds;
mod rivals;

use std::sync::Arc;

use rayon::prelude::*;

use super::eval::{Scores, standings};
use super::field::Field;
use super::queries::Query;
use crate::engine::plan::Plan;
use crate::engine::search::index::{DocId, Index};
use crate::engine::search::search_text;
use choose::{ChosenWords, choose};
use examples::Example;
use folds::folds;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Suggestion {
    pub tool: Arc<str>,
    /// Where the words go: the description, unless the tool has a search text of its own.
    pub field: Field,
    /// The best word comes first.
    pub words: Vec<String>,
}

pub struct Suggestions {
    /// These are in the order of the plan's tools.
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

/// Chooses words from all of `queries`, which must be resolved. `on_progress` gets the steps done and their total.
pub fn suggest(plan: &Plan, queries: &[Query], max_words: usize, on_progress: impl Fn(usize, usize)) -> Suggestions {
    let queries: Vec<&Query> = queries.iter().filter(|query| !query.text.is_empty()).collect();
    let folds = folds(&queries);
    let index = plan.corpus.index();

    // Words are chosen once for each fold, and a last time from all the queries.
    let total_steps = (folds.len() + 1) * max_words;
    let learn_in_run = |run: usize, queries: &[&Query]| {
        let on_round = |round| on_progress(run * max_words + round, total_steps);
        learn(
            plan,
            index,
            queries,
            |doc| editable_text(plan, doc),
            max_words,
            on_round,
        )
    };

    let mut before = Vec::new();
    let mut after = Vec::new();
    for (run, fold) in folds.iter().enumerate() {
        let tuned = learn_in_run(run, &fold.training).index;
        before.extend(measure(plan, index, &fold.held_out));
        after.extend(measure(plan, &tuned, &fold.held_out));
    }

    let mut tools = Vec::new();
    for (doc, words) in learn_in_run(folds.len(), &queries).words {
        let tool = &plan.tools[plan.corpus.tool_of(doc)];
        tools.push(Suggestion {
            tool: tool.id.clone(),
            field: Field::for_words(tool),
            words,
        });
    }
    Suggestions { tools, held_out: HeldOut::new(&before, &after) }
}

impl HeldOut {
    fn new(before: &[Scores], after: &[Scores]) -> Option<Self> {
        if after.is_empty() {
            return None;
        }
        Some(Self {
            queries: after.len(),
            before: Scores::mean(before),
            after: Scores::mean(after),
        })
    }
}

/// The search text of a document, unless it is one of Codex's own tools.
fn editable_text(plan: &Plan, doc: DocId) -> Option<String> {
    let tool = &plan.tools[plan.corpus.tool_of(doc)];
    if tool.is_builtin() {
        return None;
    }
    Some(search_text(tool))
}

fn measure(plan: &Plan, index: &Index, queries: &[&Query]) -> Vec<Scores> {
    queries
        .par_iter()
        .map(|query| Scores::of(&standings(plan, index, &query.text, &query.expect)))
        .collect()
}

/// Chooses words for the documents that `text_of` gives a text for. `index` is the plan's own or an edited copy.
pub(super) fn learn(
    plan: &Plan,
    index: &Index,
    queries: &[&Query],
    text_of: impl Fn(DocId) -> Option<String>,
    max_words: usize,
    on_round: impl Fn(usize),
) -> ChosenWords {
    let mut examples = Vec::new();
    for query in queries {
        let docs = query
            .expect
            .iter()
            .filter_map(|id| plan.corpus.doc_of(plan.position(id)?));
        examples.push(Example::new(&query.text, docs.collect()));
    }
    choose(index, &examples, text_of, max_words, on_round)
}
