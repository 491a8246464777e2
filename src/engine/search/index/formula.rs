//! BM25's arithmetic, in the order in which the `bm25` crate does it.
//!
//! Regrouping a product, or using `mul_add` or `ln_1p`, changes the last bits of a score, and so which tools tie.

/// How quickly repeats of a term stop adding to its weight.
const K1: f32 = 1.2;
/// How much a long document is marked down.
const B: f32 = 0.75;
/// What the crate takes for the mean length when there are no tokens at all.
const FALLBACK_MEAN_LENGTH: f32 = 256.0;

pub fn mean_length(total_length: u64, documents: usize) -> f32 {
    if total_length == 0 {
        FALLBACK_MEAN_LENGTH
    } else {
        (total_length as f64 / documents as f64) as f32
    }
}

/// The inverse document frequency: how rare a term is, given how many of the documents have it.
pub fn idf(documents: usize, with_term: usize) -> f32 {
    (1.0 + (documents as f32 - with_term as f32 + 0.5) / (with_term as f32 + 0.5)).ln()
}

/// The weight of a term that occurs `frequency` times in a document of `length` tokens.
pub fn weight(frequency: f32, length: f32, mean_length: f32) -> f32 {
    frequency * (K1 + 1.0) / (frequency + K1 * (1.0 - B + B * (length / mean_length)))
}
