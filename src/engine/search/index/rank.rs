//! Scores a query: the best hits, where one document stands, and what each word adds.
//!
//! A score is summed in the order of the query's words, repeats included, because `f32` addition is not associative.

use super::best_hits::{BestHits, Hit};
use super::{DocId, Index, Term, Word, formula, terms, words};

/// Where one document stands among the hits of a query.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Standing {
    pub score: f32,
    /// How many documents score higher.
    pub better: usize,
    /// How many others score the same. Codex orders these at random.
    pub tied: usize,
}

impl Standing {
    /// The best place that it can take, counted from 1.
    pub fn rank(&self) -> usize {
        self.better + 1
    }

    /// The chance that it is among the first `limit` hits.
    pub fn chance(&self, limit: usize) -> f64 {
        let contenders = self.tied + 1;
        limit.saturating_sub(self.better).min(contenders) as f64 / contenders as f64
    }

    /// Counts those of these scores that beat or equal its own.
    fn count_rivals(&mut self, scores: &[f32]) {
        let better: u32 = scores.iter().map(|&other| u32::from(other > self.score)).sum();
        let tied: u32 = scores.iter().map(|&other| u32::from(other == self.score)).sum();
        self.better += better as usize;
        self.tied += tied as usize;
    }
}

/// What one word of a query adds to one document's score.
#[derive(Clone, Debug, PartialEq)]
pub struct WordScore {
    /// The word in lower-case ASCII.
    pub word: String,
    /// A stop word has no stem, and its figures are all zero.
    pub stem: Option<String>,
    /// How many documents have it.
    pub documents: usize,
    /// How rare it is.
    pub idf: f32,
    /// How often this document has it.
    pub frequency: u32,
    pub contribution: f32,
}

impl Index {
    /// The best `limit` hits and every further one that ties with the last, by score and then by position.
    pub fn top(&self, query: &str, limit: usize) -> Vec<Hit> {
        if limit == 0 {
            return Vec::new();
        }
        let mut best = BestHits::new(limit);
        self.sweep(&terms(query), best.floor(), |first, scores| {
            best.offer(first, scores);
            best.floor()
        });
        best.into_hits()
    }

    /// Where a document stands for a query, or `None` if they share no term.
    pub fn standing(&self, query: &str, doc: DocId) -> Option<Standing> {
        self.standings(query, [Some(doc)])[0]
    }

    /// Where each of several documents stands, in one pass over the postings.
    pub fn standings(&self, query: &str, docs: impl IntoIterator<Item = Option<DocId>>) -> Vec<Option<Standing>> {
        let terms = terms(query);
        let mut standings = Vec::new();
        for doc in docs {
            let score = doc.and_then(|doc| self.score(&terms, doc));
            standings.push(score.map(|score| Standing { score, better: 0, tied: 0 }));
        }
        let Some(lowest) = standings
            .iter()
            .flatten()
            .map(|standing| standing.score)
            .reduce(f32::min)
        else {
            return standings;
        };

        self.sweep(&terms, lowest, |_, scores| {
            let highest = highest_score(scores);
            for standing in standings.iter_mut().flatten() {
                if standing.score <= highest {
                    standing.count_rivals(scores);
                }
            }
            lowest
        });
        // Each document has been counted as tied with itself.
        for standing in standings.iter_mut().flatten() {
            standing.tied -= 1;
        }
        standings
    }

    /// Each word of the query, in order. The contributions, added in that order, are the document's score.
    pub fn explain(&self, query: &str, doc: DocId) -> Vec<WordScore> {
        words(query)
            .into_iter()
            .map(|word| self.word_score(word, doc))
            .collect()
    }

    /// How much more a term would contribute to a document's score if the document had it once more. This is an
    /// estimate, because it leaves out that the mean length moves.
    pub fn gain(&self, term: Term, doc: DocId) -> f32 {
        let frequency = self.frequency(term, doc);
        let length = self.length(doc);
        let documents_with_term = self.documents_with(term) + usize::from(frequency == 0);
        let idf = formula::idf(self.len(), documents_with_term);
        idf * self.weight(frequency + 1, length + 1) - idf * self.weight(frequency, length)
    }

    fn word_score(&self, word: Word, doc: DocId) -> WordScore {
        let term = word.term();
        let mut score = WordScore {
            word: word.text,
            stem: word.stem,
            documents: 0,
            idf: 0.0,
            frequency: 0,
            contribution: 0.0,
        };
        if let Some(term) = term {
            score.documents = self.documents_with(term);
            score.idf = self.idf(term);
            score.frequency = self.frequency(term, doc);
            score.contribution = score.idf * self.weight(score.frequency, self.length(doc));
        }
        score
    }

    /// Returns `None` if the document has none of the terms.
    fn score(&self, terms: &[Term], doc: DocId) -> Option<f32> {
        let length = self.length(doc);
        let mut score = None;
        for &term in terms {
            let frequency = self.frequency(term, doc);
            if frequency > 0 {
                *score.get_or_insert(0.0) += self.idf(term) * self.weight(frequency, length);
            }
        }
        score
    }
}

/// Positive floats order as their bits do, and a maximum of integers compiles to vector instructions.
fn highest_score(scores: &[f32]) -> f32 {
    f32::from_bits(scores.iter().fold(0, |highest, score| highest.max(score.to_bits())))
}
