//! Recall and reciprocal rank. Codex breaks ties at random, so a tie counts by its chance.

use crate::engine::release::limits::DEFAULT_SEARCH_LIMIT;
use crate::engine::search::index::Standing;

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
