//! Counts tokens as OpenAI's `o200k_base` tokenizer does, with nothing to load first.

mod pieces;
mod vocabulary;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;
use vocabulary::{Rank, rank};

/// Counts the tokens of texts. It remembers each piece that it has met, since most come many times.
#[derive(Default)]
pub struct Counter<'a> {
    known: FxHashMap<&'a str, usize>,
}

impl<'a> Counter<'a> {
    pub fn count(&mut self, mut text: &'a str) -> usize {
        let mut count = 0;
        while !text.is_empty() {
            let (piece, rest) = text.split_at(pieces::first_length(text));
            count += *self
                .known
                .entry(piece)
                .or_insert_with(|| count_in_piece(piece.as_bytes()));
            text = rest;
        }
        count
    }
}

/// Two neighbouring parts of a piece that together are a token. The least is merged first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Merge {
    rank: Rank,
    start: usize,
    middle: usize,
    end: usize,
}

/// Byte pair encoding: each byte starts as a part, and neighbours merge until no two make a token.
fn count_in_piece(piece: &[u8]) -> usize {
    if rank(piece).is_some() {
        return 1;
    }
    let merge_of = |start, middle, end| {
        let rank = rank(piece.get(start..end)?)?;
        Some(Reverse(Merge { rank, start, middle, end }))
    };

    // The end of the part that starts at each offset, and the start of the part that ends there.
    let mut ends: Vec<Option<usize>> = (1..=piece.len()).map(Some).chain([None]).collect();
    let mut starts: Vec<Option<usize>> = (0..=piece.len()).map(|end| end.checked_sub(1)).collect();
    let mut merges: BinaryHeap<_> = (0..piece.len())
        .filter_map(|start| merge_of(start, start + 1, start + 2))
        .collect();

    let mut parts = piece.len();
    while let Some(Reverse(Merge { start, middle, end, .. })) = merges.pop() {
        let has_both_parts = ends[start] == Some(middle) && ends[middle] == Some(end);
        if !has_both_parts {
            continue;
        }
        ends[start] = Some(end);
        ends[middle] = None;
        starts[end] = Some(start);
        parts -= 1;

        if let Some(before) = starts[start] {
            merges.extend(merge_of(before, start, end));
        }
        if let Some(after) = ends[end] {
            merges.extend(merge_of(start, end, after));
        }
    }
    parts
}
