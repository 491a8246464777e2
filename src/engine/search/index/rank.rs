//! Scores a query: the best hits, where one document stands, and what each word adds.
//!
//! A score is summed in the order of the query's words, repeats included, because `f32` addition is not associative.

use super::DocId;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::iter::Peekable;

use super::{Index, Posting, Term, formula, terms, words};

/// Documents are scored this many at a time, so that their sums stay in the processor's first cache.
const WINDOW: usize = BLOCK * Blocks::BITS as usize;
/// One bit remembers whether any of this many neighbours scored well enough to be looked at.
const BLOCK: usize = 64;
/// The inner loops take this many postings or scores between two branches.
const RUN: usize = 8;

/// A set of the blocks of one window.
type Blocks = u64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    pub doc: DocId,
    pub score: f32,
}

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
}

/// What one word of a query adds to one document's score.
#[derive(Clone, Debug, PartialEq)]
pub struct WordScore {
    /// The word in lower-case ASCII.
    pub word: String,
    /// `None` for a stop word, whose figures are all zero.
    pub stem: Option<String>,
    /// How many documents have it.
    pub documents: usize,
    /// Its rarity.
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
        let mut best = Best::new(limit);
        self.sweep(&terms(query), best.floor, |first, scores| best.offer(first, scores));
        best.into_hits()
    }

    /// Where a document stands for a query, or `None` if they share no term.
    pub fn standing(&self, query: &str, doc: DocId) -> Option<Standing> {
        self.standings(query, [Some(doc)])[0]
    }

    /// The same for several documents, in one pass over the postings.
    pub fn standings(&self, query: &str, docs: impl IntoIterator<Item = Option<DocId>>) -> Vec<Option<Standing>> {
        let terms = terms(query);
        let uncounted = |doc: Option<DocId>| {
            Some(Standing {
                score: self.score(&terms, doc?)?,
                better: 0,
                tied: 0,
            })
        };
        let mut standings: Vec<_> = docs.into_iter().map(uncounted).collect();
        let Some(floor) = standings.iter().flatten().map(|it| it.score).reduce(f32::min) else {
            return standings;
        };
        self.sweep(&terms, floor, |_, scores| {
            // Positive floats order as their bits do, and a maximum of integers compiles to vector instructions.
            let best = f32::from_bits(scores.iter().fold(0, |best, score| best.max(score.to_bits())));
            for standing in standings.iter_mut().flatten().filter(|standing| standing.score <= best) {
                standing.better += scores
                    .iter()
                    .map(|&other| u32::from(other > standing.score))
                    .sum::<u32>() as usize;
                standing.tied += scores
                    .iter()
                    .map(|&other| u32::from(other == standing.score))
                    .sum::<u32>() as usize;
            }
            floor
        });
        // Each has been counted as tied with itself.
        standings.iter_mut().flatten().for_each(|standing| standing.tied -= 1);
        standings
    }

    /// Each word of the query, in order. The contributions, added in that order, are the document's score.
    pub fn explain(&self, query: &str, doc: DocId) -> Vec<WordScore> {
        let score = |word: super::Word| {
            let term = word.term();
            let frequency = term.map_or(0, |term| self.frequency(term, doc));
            let idf = term.map_or(0.0, |term| self.idf(term));
            WordScore {
                word: word.text,
                stem: word.stem,
                documents: term.map_or(0, |term| self.having(term)),
                idf,
                frequency,
                contribution: idf * self.weight(frequency, self.length(doc)),
            }
        };
        words(query).into_iter().map(score).collect()
    }

    /// How much more a term would contribute to a document's score if the document had it once more. An estimate: it
    /// leaves out that the mean length moves.
    pub fn gain(&self, term: Term, doc: DocId) -> f32 {
        let (frequency, length) = (self.frequency(term, doc), self.length(doc));
        let idf = formula::idf(self.documents, self.having(term) + usize::from(frequency == 0));
        idf * self.weight(frequency + 1, length + 1) - idf * self.weight(frequency, length)
    }

    fn score(&self, terms: &[Term], doc: DocId) -> Option<f32> {
        let length = self.length(doc);
        let shared = terms
            .iter()
            .map(|&term| (term, self.frequency(term, doc)))
            .filter(|&(_, frequency)| frequency > 0);
        shared
            .map(|(term, frequency)| self.idf(term) * self.weight(frequency, length))
            .reduce(|a, b| a + b)
    }

    fn idf(&self, term: Term) -> f32 {
        formula::idf(self.documents, self.having(term))
    }

    fn weight(&self, frequency: u32, length: u32) -> f32 {
        formula::weight(frequency as f32, length as f32, self.mean_length())
    }

    /// Scores all documents, and shows `visit` each block that has a score of `floor` or more: its first document and
    /// its scores. `visit` returns the floor for the windows to come.
    fn sweep(&self, terms: &[Term], mut floor: f32, mut visit: impl FnMut(usize, &[f32]) -> f32) {
        let cursors = terms.iter().map(|&term| Cursor {
            idf: self.idf(term),
            built: self.built.postings.get(term),
            edited: self.overlay.holders(term).peekable(),
        });
        let mut cursors: Vec<_> = cursors.collect();
        let mut scores = [0.0; WINDOW];
        while let Some(next) = cursors.iter_mut().filter_map(Cursor::next_doc).min() {
            let first = next - next % WINDOW;
            let (end, mut promising): (_, Blocks) = (first + WINDOW, 0);
            for Cursor { idf, built, .. } in &mut cursors {
                promising |= self.accumulate(*idf, built, end, floor, &mut scores);
            }
            self.overlay
                .edited_among(first..end)
                .for_each(|doc| scores[doc % WINDOW] = 0.0);
            for Cursor { idf, edited, .. } in &mut cursors {
                while let Some((doc, frequency, length)) = edited.next_if(|&(doc, ..)| doc < end) {
                    scores[doc % WINDOW] += *idf * self.weight(frequency, length);
                    promising |= 1 << (doc % WINDOW / BLOCK);
                }
            }
            while promising != 0 {
                let start = promising.trailing_zeros() as usize * BLOCK;
                floor = visit(first + start, &scores[start..start + BLOCK]);
                promising &= promising - 1;
            }
            scores.fill(0.0);
        }
    }

    /// Takes the postings before document `end` and adds them to the scores. Returns a bit for each block in which a
    /// sum reached `floor`; sums only grow, so no other block needs a look.
    #[inline(never)] // On its own, the loop keeps everything in registers.
    fn accumulate(
        &self,
        idf: f32,
        rest: &mut &[Posting],
        end: usize,
        floor: f32,
        scores: &mut [f32; WINDOW],
    ) -> Blocks {
        let mut promising = 0;
        let mut add = |&posting: &Posting| {
            let slot = posting.doc as usize % WINDOW;
            scores[slot] += idf * self.shapes.weight(posting.shape);
            if scores[slot] >= floor {
                std::hint::cold_path();
                promising |= 1 << (slot / BLOCK);
            }
        };
        let inside = |posting: &&Posting| (posting.doc as usize) < end;
        // Most postings go in runs, of which only the last one is compared with the end.
        let runs = rest.as_chunks::<RUN>().0.iter().take_while(|[.., last]| inside(&last));
        let mut taken = RUN * runs.map(|run| run.iter().for_each(&mut add)).count();
        taken += rest[taken..].iter().take_while(inside).map(&mut add).count();
        *rest = &rest[taken..];
        promising
    }
}

/// What is left of one term's postings, and of the edited documents that have it.
struct Cursor<'a, Edited: Iterator> {
    idf: f32,
    built: &'a [Posting],
    edited: Peekable<Edited>,
}

impl<Edited: Iterator<Item = (usize, u32, u32)>> Cursor<'_, Edited> {
    fn next_doc(&mut self) -> Option<usize> {
        let built = self.built.first().map(|posting| posting.doc as usize);
        built.into_iter().chain(self.edited.peek().map(|&(doc, ..)| doc)).min()
    }
}

/// Collects the best hits from scores that arrive in document order.
struct Best {
    limit: usize,
    /// The bits of the best `limit` scores so far. Positive floats order as their bits do.
    scores: BinaryHeap<Reverse<u32>>,
    /// What a score must reach to count.
    floor: f32,
    hits: Vec<Hit>,
}

impl Best {
    fn new(limit: usize) -> Best {
        Best {
            limit,
            scores: BinaryHeap::new(),
            floor: f32::MIN_POSITIVE,
            hits: Vec::new(),
        }
    }

    /// Takes the scores of the documents from `first` on, and returns the new floor.
    fn offer(&mut self, first: usize, scores: &[f32]) -> f32 {
        for (start, run) in (first..).step_by(RUN).zip(scores.as_chunks::<RUN>().0) {
            // Without a branch for each score, this compiles to vector instructions.
            if run.iter().fold(false, |any, &score| any | (score >= self.floor)) {
                (start..)
                    .zip(run)
                    .for_each(|(doc, &score)| self.consider(Hit { doc: DocId::new(doc), score }));
            }
        }
        self.floor
    }

    fn consider(&mut self, hit: Hit) {
        if hit.score < self.floor {
            return;
        }
        self.hits.push(hit);
        let bits = Reverse(hit.score.to_bits());
        if self.scores.len() < self.limit {
            self.scores.push(bits);
        } else if let Some(mut worst) = self.scores.peek_mut() {
            *worst = bits;
        }
        if self.scores.len() == self.limit
            && let Some(&Reverse(worst)) = self.scores.peek()
        {
            self.floor = f32::from_bits(worst);
        }
    }

    fn into_hits(mut self) -> Vec<Hit> {
        self.hits.retain(|hit| hit.score >= self.floor);
        self.hits.sort_by_key(|hit| Reverse(hit.score.to_bits()));
        self.hits
    }
}
