//! The weights of all postings, in one small table.
//!
//! A weight depends only on the term's frequency, the document's length and the mean length. Millions of postings have
//! a few thousand pairs of frequency and length between them, so a posting names its pair. A query then needs no
//! division, and when an edit moves the mean, only this table is computed again.

use rustc_hash::FxHashMap;

use super::formula;

/// A pair of term frequency and document length.
#[derive(Clone, Copy, Debug, Default)]
pub struct ShapeId(u32);

#[derive(Clone, Debug, Default)]
pub struct Shapes {
    known: FxHashMap<(u32, u32), ShapeId>,
    frequencies: Vec<u32>,
    lengths: Vec<u32>,
    weights: Vec<f32>,
}

impl Shapes {
    /// Returns the shape of this pair. A new one has no weight until [`Self::compute_weights`].
    pub fn intern(&mut self, frequency: u32, length: u32) -> ShapeId {
        *self.known.entry((frequency, length)).or_insert_with(|| {
            self.frequencies.push(frequency);
            self.lengths.push(length);
            ShapeId(self.lengths.len() as u32 - 1)
        })
    }

    /// Computes every weight for this mean length.
    pub fn compute_weights(&mut self, mean_length: f32) {
        let pairs = self.frequencies.iter().zip(&self.lengths);
        self.weights.clear();
        self.weights
            .extend(pairs.map(|(&frequency, &length)| formula::weight(frequency as f32, length as f32, mean_length)));
    }

    pub fn frequency(&self, shape: ShapeId) -> u32 {
        self.frequencies[shape.0 as usize]
    }

    pub fn length(&self, shape: ShapeId) -> u32 {
        self.lengths[shape.0 as usize]
    }

    pub fn weight(&self, shape: ShapeId) -> f32 {
        self.weights[shape.0 as usize]
    }
}
