//! Finds the best hits of many queries, at a cost for each query that does not grow with the number of documents.
//!
//! A full search reads every document that has one of the query's words, so searching for all queries costs queries
//! times documents. Here each distinct word is searched once, and only its best documents are kept. A query's scores
//! are the sums of these lists. They are exact if no list was cut. Otherwise a document can miss the points of a
//! common word, and the commoner a word is, the fewer points it gives.

use std::cmp::Reverse;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::examples::Example;
use crate::engine::search::index::{DocId, Hit, Index, Term};

/// The number of queries times the length of a word's list stays within this, so that small inputs are exact.
const WORK_BUDGET: usize = 2_000_000;
/// A word keeps at least this many documents, however many queries there are.
const MIN_LIST_LENGTH: usize = 256;

/// The best documents for each word of some queries, with the points that the word gives them.
pub struct WordLists(FxHashMap<Term, Vec<Hit>>);

/// Working memory for one query at a time: a score for each document. All are zero between queries.
pub struct ScoreSheet(Vec<f32>);

impl ScoreSheet {
    pub fn new(index: &Index) -> Self {
        Self(vec![0.0; index.len()])
    }
}

impl WordLists {
    pub fn new(index: &Index, examples: &[Example]) -> Self {
        let length = (WORK_BUDGET / examples.len().max(1)).max(MIN_LIST_LENGTH);
        let words = examples.iter().flat_map(|example| &example.words);
        let spellings: FxHashMap<Term, &str> = words.map(|word| (word.term, word.text.as_str())).collect();

        let lists = spellings.into_par_iter().map(|(term, spelling)| {
            let mut hits = index.top(spelling, length);
            hits.truncate(length);
            (term, hits)
        });
        Self(lists.collect())
    }

    /// The best `limit` hits of an example's query, by score and then by position.
    pub fn best_hits(&self, example: &Example, limit: usize, sheet: &mut ScoreSheet) -> Vec<Hit> {
        // The index adds in the order of the query's words too, so the sums are equal to the last bit.
        let mut scored_docs: Vec<DocId> = Vec::new();
        for word in &example.words {
            for hit in &self.0[&word.term] {
                let score = &mut sheet.0[hit.doc.get()];
                if *score == 0.0 {
                    scored_docs.push(hit.doc);
                }
                *score += hit.score;
            }
        }

        let mut hits = Vec::with_capacity(scored_docs.len());
        for doc in scored_docs {
            hits.push(Hit {
                doc,
                score: std::mem::take(&mut sheet.0[doc.get()]),
            });
        }

        // Positive floats have the same order as their bits.
        let order = |hit: &Hit| (Reverse(hit.score.to_bits()), hit.doc);
        if hits.len() > limit {
            hits.select_nth_unstable_by_key(limit, order);
            hits.truncate(limit);
        }
        hits.sort_unstable_by_key(order);
        hits
    }
}

/// One document's exact score for a query, which takes no search.
pub fn exact_score(index: &Index, query: &str, doc: DocId) -> f32 {
    index.explain(query, doc).iter().map(|word| word.contribution).sum()
}
