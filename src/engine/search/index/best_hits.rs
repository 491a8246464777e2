//! Collects the best hits from scores that arrive in document order.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::DocId;

/// This many scores are compared with the floor at once. The size of a block must be a multiple of it.
const RUN_LENGTH: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    pub doc: DocId,
    pub score: f32,
}

pub struct BestHits {
    limit: usize,
    /// The bits of the best `limit` scores so far, with the worst on top. Positive floats order as their bits do.
    best_scores: BinaryHeap<Reverse<u32>>,
    floor: f32,
    /// Every hit that reached the floor of its time.
    hits: Vec<Hit>,
}

impl BestHits {
    pub fn new(limit: usize) -> Self {
        Self {
            limit,
            best_scores: BinaryHeap::new(),
            floor: f32::MIN_POSITIVE,
            hits: Vec::new(),
        }
    }

    /// What a score must reach to be among the best so far.
    pub fn floor(&self) -> f32 {
        self.floor
    }

    /// Takes the scores of a block of documents that starts at position `first`.
    pub fn offer(&mut self, first: usize, scores: &[f32]) {
        let (runs, _) = scores.as_chunks::<RUN_LENGTH>();
        for (run_index, run) in runs.iter().enumerate() {
            // Unlike `any`, this has no branch for each score, and compiles to vector instructions.
            let has_candidate = run.iter().fold(false, |found, &score| found | (score >= self.floor));
            if !has_candidate {
                continue;
            }
            let run_start = first + run_index * RUN_LENGTH;
            for (offset, &score) in run.iter().enumerate() {
                if score >= self.floor {
                    self.add(Hit { doc: DocId::new(run_start + offset), score });
                }
            }
        }
    }

    fn add(&mut self, hit: Hit) {
        self.hits.push(hit);
        let bits = Reverse(hit.score.to_bits());
        if self.best_scores.len() < self.limit {
            self.best_scores.push(bits);
        } else if let Some(mut worst) = self.best_scores.peek_mut() {
            *worst = bits;
        }
        if self.best_scores.len() == self.limit
            && let Some(&Reverse(worst)) = self.best_scores.peek()
        {
            self.floor = f32::from_bits(worst);
        }
    }

    /// The best hits and those that tie with the last of them, by score and then by position.
    pub fn into_hits(mut self) -> Vec<Hit> {
        self.hits.retain(|hit| hit.score >= self.floor);
        self.hits.sort_by_key(|hit| Reverse(hit.score.to_bits()));
        self.hits
    }
}
