//! Suggests words to append to descriptions, and measures their gain on queries that took no part in the choice.
//!
//! The same input always gives the same words.

mod choose;
mod examples;
mod folds;
mod rivals;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use rayon::prelude::*;

use super::eval::{Scores, standings};
use super::field::Field;
use super::queries::Query;
use crate::engine::plan::Plan;
use crate::engine::search::index::{self, DocId, Index, Term};
use crate::engine::search::search_text;
use choose::{ChosenWords, choose};
use examples::Example;
use folds::folds;

/// Sums of shares that differ by less than this are equal.
const ROUNDING_ERROR: f64 = 1e-9;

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
    /// Words that were chosen, but that made the held-out queries worse.
    pub withheld: Vec<Suggestion>,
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
    let mut gains = BTreeMap::new();
    for (run, fold) in folds.iter().enumerate() {
        let mut tuned = learn_in_run(run, &fold.training);
        before.extend(measure(plan, index, &fold.held_out));
        after.extend(measure(plan, &tuned.index, &fold.held_out));
        add_gains(&mut gains, plan, &mut tuned, &fold.held_out);
    }
    let held_out = HeldOut::new(&before, &after);
    let are_all_worse = held_out.as_ref().is_some_and(HeldOut::is_worse);

    let mut tools = Vec::new();
    let mut withheld = Vec::new();
    for (doc, words) in learn_in_run(folds.len(), &queries).words {
        let tool = &plan.tools[plan.corpus.tool_of(doc)];
        let suggestion = Suggestion {
            tool: tool.id.clone(),
            field: Field::for_words(tool),
            words,
        };
        if are_all_worse || gains.get(&doc).is_some_and(Gain::is_loss) {
            withheld.push(suggestion);
        } else {
            tools.push(suggestion);
        }
    }
    Suggestions { tools, withheld, held_out }
}

/// What some words change for held-out queries.
#[derive(Default)]
struct Gain {
    recall: f64,
    reciprocal_rank: f64,
}

impl Gain {
    fn add(&mut self, without: &Scores, with: &Scores) {
        self.recall += with.recall_at_limit() - without.recall_at_limit();
        self.reciprocal_rank += with.reciprocal_rank - without.reciprocal_rank;
    }

    /// Whether a tool is found matters more than its rank, which only decides when recall stays the same.
    fn is_loss(&self) -> bool {
        if self.recall.abs() > ROUNDING_ERROR {
            return self.recall < 0.0;
        }
        self.reciprocal_rank < -ROUNDING_ERROR
    }
}

/// Adds what each document's words gain, by measuring without them the queries that have one of them or expect it.
fn add_gains(gains: &mut BTreeMap<DocId, Gain>, plan: &Plan, tuned: &mut ChosenWords, held_out: &[&Query]) {
    let mut by_term = HashMap::<Term, Vec<usize>>::new();
    let mut by_tool = HashMap::<&str, Vec<usize>>::new();
    for (position, query) in held_out.iter().enumerate() {
        for term in index::terms(&query.text) {
            by_term.entry(term).or_default().push(position);
        }
        for id in &query.expect {
            by_tool.entry(id).or_default().push(position);
        }
    }

    let with_words = measure(plan, &tuned.index, held_out);
    for (&doc, words) in &tuned.words {
        let tool = &plan.tools[plan.corpus.tool_of(doc)];
        let words = words.join(" ");
        let mut affected = BTreeSet::<usize>::new();
        affected.extend(by_tool.get(&*tool.id).into_iter().flatten());
        for term in index::terms(&words) {
            affected.extend(by_term.get(&term).into_iter().flatten());
        }
        if affected.is_empty() {
            continue;
        }

        let text = search_text(tool);
        let queries: Vec<&Query> = affected.iter().map(|&position| held_out[position]).collect();
        tuned.index.set(doc, &text);
        for (position, without) in affected.into_iter().zip(measure(plan, &tuned.index, &queries)) {
            gains.entry(doc).or_default().add(&without, &with_words[position]);
        }
        tuned.index.set(doc, &format!("{text} {words}"));
    }
}

impl HeldOut {
    fn is_worse(&self) -> bool {
        let mut gain = Gain::default();
        gain.add(&self.before, &self.after);
        gain.is_loss()
    }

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

/// The search text of a document, unless it is one of Codex's own tools or a rival's.
fn editable_text(plan: &Plan, doc: DocId) -> Option<String> {
    let tool = &plan.tools[plan.corpus.tool_of(doc)];
    if tool.is_builtin() || plan.setup.is_rival(tool.source()) {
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
