//! Shows what a draft does to pinned queries, and offers words that would help them.

use std::sync::Arc;

use super::baseline::{Baseline, RankChange};
use super::draft::Draft;
use crate::analysis::tune::queries::Query;
use crate::analysis::tune::suggest::learn;
use crate::engine::search::index::DocId;
use crate::engine::search::search_text;

/// The ranks for one query, without and with the edits.
#[derive(Clone, Debug, PartialEq)]
pub struct PinComparison {
    /// The expected tools, in the order in which the query names them.
    pub expected: Vec<RankChange>,
    /// The other hits that the edits push down, in their old order.
    pub losers: Vec<RankChange>,
}

/// A word to add to a tool.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WordOffer {
    pub word: String,
    /// The positions of the pinned queries for which this word alone raises the tool.
    pub helps: Vec<usize>,
    /// The positions of the pinned queries for which it lowers an expected tool.
    pub harms: Vec<usize>,
}

impl Draft {
    /// How the edits change the ranks for a resolved query, which may expect no tool. This costs about one search.
    pub fn compare(&self, query: &Query) -> PinComparison {
        let baseline = self.baselines.of(&self.plan, query);
        let mut expected = baseline.rank_changes(&self.plan, &self.index, &query.text);
        let mut losers = expected.split_off(query.expect.len());
        losers.retain(|change| change.trend().is_lt());
        PinComparison { expected, losers }
    }

    /// Words for one tool, best first, from the pinned queries that do not yet put it alone at the top.
    /// With many queries this takes longer than a keystroke.
    pub fn offers(&self, id: &str, pinned: &[Query], max_words: usize) -> Vec<WordOffer> {
        let plan = &*self.plan;
        let Some(position) = plan.position(id) else {
            return Vec::new();
        };
        let Some(doc) = plan.corpus.doc_of(position) else {
            return Vec::new();
        };
        if plan.tools[position].is_builtin() {
            return Vec::new();
        }

        let text = search_text(self.tool(position));
        let text_of = |other| if other == doc { Some(text.clone()) } else { None };
        let open_queries: Vec<&Query> = pinned.iter().filter(|query| !self.wins(id, doc, query)).collect();
        let chosen = learn(plan, &self.index, &open_queries, text_of, max_words, |_| ());

        let baselines: Vec<Baseline> = pinned
            .iter()
            .map(|query| Baseline::new(plan, &self.index, &query.text, query.expect.clone()))
            .collect();
        let mut offers = Vec::new();
        for word in chosen.words.into_values().flatten() {
            let mut with_word = self.index.clone();
            with_word.set(doc, &format!("{text} {word}"));

            let mut offer = WordOffer { word, helps: Vec::new(), harms: Vec::new() };
            for (number, query) in pinned.iter().enumerate() {
                let changes = baselines[number].rank_changes(plan, &with_word, &query.text);
                if changes
                    .iter()
                    .any(|change| *change.tool == *id && change.trend().is_gt())
                {
                    offer.helps.push(number);
                }
                if changes.iter().any(|change| change.trend().is_lt()) {
                    offer.harms.push(number);
                }
            }
            offers.push(offer);
        }
        offers
    }

    /// Whether the query expects this tool, and already puts it alone at the top.
    fn wins(&self, id: &str, doc: DocId, query: &Query) -> bool {
        if !query.expect.contains(&Arc::from(id)) {
            return false;
        }
        let standing = self.index.standing(&query.text, doc);
        standing.is_some_and(|standing| standing.better == 0 && standing.tied == 0)
    }
}
