//! Splits queries into those that words are chosen from, and those that are held out to measure the gain.

use std::collections::HashMap;

use crate::analysis::tune::queries::Query;
use crate::engine::search::index;

/// The queries are dealt into this many parts, which are held out in turn.
const PARTS: usize = 5;
/// No further part is held out once this many queries are measured.
const ENOUGH_HELD_OUT: usize = 2500;
/// Each measured query takes full searches, so a larger part is only sampled.
const MAX_HELD_OUT: usize = 5000;

pub struct QueryFold<'a> {
    pub training: Vec<&'a Query>,
    pub held_out: Vec<&'a Query>,
}

pub fn folds<'a>(queries: &[&'a Query]) -> Vec<QueryFold<'a>> {
    let parts = deal(queries);
    let mut folds = Vec::new();
    let mut measured = 0;
    for held_out_part in 0..PARTS {
        if measured >= ENOUGH_HELD_OUT {
            break;
        }

        let mut training = Vec::new();
        let mut held_out = Vec::new();
        for (&query, &part) in queries.iter().zip(&parts) {
            if part == held_out_part {
                held_out.push(query);
            } else {
                training.push(query);
            }
        }
        if training.is_empty() || held_out.is_empty() {
            continue;
        }

        measured += held_out.len();
        let step = held_out.len().div_ceil(MAX_HELD_OUT);
        let held_out = held_out.into_iter().step_by(step).collect();
        folds.push(QueryFold { training, held_out });
    }
    folds
}

/// Gives each query a part. Queries with the same terms get the same part, or one would give away the other's words.
fn deal(queries: &[&Query]) -> Vec<usize> {
    let mut part_by_terms = HashMap::new();
    let mut parts = Vec::new();
    for query in queries {
        let mut terms = index::terms(&query.text);
        terms.sort_unstable();
        let next_part = part_by_terms.len() % PARTS;
        parts.push(*part_by_terms.entry(terms).or_insert(next_part));
    }
    parts
}
