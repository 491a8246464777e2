//! The tokens of `o200k_base`, in a table that is searched where it lies in the binary.
//!
//! The vocabulary is OpenAI's, from tiktoken (MIT). A test writes `o200k.bin` from the `tiktoken-rs` crate. The file
//! starts with an offset for each length from 1 to [`MAX_LENGTH`] + 1, at which the records of that length start.
//! Those are sorted, and each is a token's bytes and then its rank. Offsets take four bytes and ranks three, with the
//! lowest first.

use std::cmp::Ordering;

/// Of two merges, the one whose token has the lower rank is made first.
pub type Rank = u32;

static TABLE: &[u8] = include_bytes!("o200k.bin");
const MAX_LENGTH: usize = 128;
const RANK_BYTES: usize = 3;

/// Returns `None` if these bytes are not a token.
pub fn rank(bytes: &[u8]) -> Option<Rank> {
    let length = bytes.len();
    if !(1..=MAX_LENGTH).contains(&length) {
        return None;
    }
    let records = &TABLE[offset(length)..offset(length + 1)];
    let record_length = length + RANK_BYTES;

    let mut low = 0;
    let mut high = records.len() / record_length;
    while low < high {
        let middle = low.midpoint(high);
        let (token, rank) = records[middle * record_length..].split_at(length);
        // Most tokens differ in their first bytes, so this is quicker than a call that compares whole slices.
        match token.iter().cmp(bytes) {
            Ordering::Less => low = middle + 1,
            Ordering::Greater => high = middle,
            Ordering::Equal => return Some(Rank::from_le_bytes([rank[0], rank[1], rank[2], 0])),
        }
    }
    None
}

fn offset(length: usize) -> usize {
    let (offsets, _) = TABLE.as_chunks();
    u32::from_le_bytes(offsets[length - 1]) as usize
}
