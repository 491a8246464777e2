//! Small numbers that stand for the distinct texts of a history, so that each text is stored once.

use std::hash::{BuildHasher, RandomState};
use std::num::NonZeroU32;

use hashbrown::HashTable;

use super::chunks::TextList;
use crate::engine::text;

/// A longer text is stored as its start and a digest, which is still distinct from every other.
const MAX_STORED_BYTES: usize = 4096;

/// The index of a text in a [`TextList`]. It is stored as one more, so that an optional symbol takes only four bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(NonZeroU32);

impl Symbol {
    pub fn from_index(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

/// Finds the symbol of a text. It is apart from the list because only the list's writer needs it.
pub struct Interner {
    /// Each symbol has its hash beside it, so that the table can grow without reading every text again.
    table: HashTable<(Symbol, ShortHash)>,
    hasher: RandomState,
}

/// Half of a hash, which keeps the table small.
#[derive(Clone, Copy, PartialEq)]
struct ShortHash(u32);

impl ShortHash {
    /// The table uses the bits at both ends of a hash.
    fn widened(self) -> u64 {
        u64::from(self.0) << 32 | u64::from(self.0)
    }
}

impl Interner {
    /// An interner that knows the texts which are already in the list.
    pub fn new(texts: &TextList) -> Self {
        let mut interner = Self {
            table: HashTable::with_capacity(texts.len()),
            hasher: RandomState::new(),
        };
        for index in 0..texts.len() {
            let hash = interner.hash_of(texts.get(index));
            interner.insert(Symbol::from_index(index), hash);
        }
        interner
    }

    /// The symbol of a text, which is added to the list if it is new.
    pub fn intern(&mut self, texts: &mut TextList, text: &str) -> Symbol {
        if text.len() > MAX_STORED_BYTES {
            let start = text::head(text, MAX_STORED_BYTES / 2);
            let digest = sha1_smol::Sha1::from(text).digest();
            return self.intern(texts, &format!("{start}…{digest}"));
        }
        let hash = self.hash_of(text);
        let has_text = |(symbol, known): &(Symbol, ShortHash)| *known == hash && texts.get(symbol.index()) == text;
        if let Some(&(symbol, _)) = self.table.find(hash.widened(), has_text) {
            return symbol;
        }

        let symbol = Symbol::from_index(texts.len());
        texts.push(text);
        self.insert(symbol, hash);
        symbol
    }

    fn hash_of(&self, text: &str) -> ShortHash {
        ShortHash(self.hasher.hash_one(text) as u32)
    }

    fn insert(&mut self, symbol: Symbol, hash: ShortHash) {
        self.table
            .insert_unique(hash.widened(), (symbol, hash), |(_, hash)| hash.widened());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_equal_texts_share_a_symbol() {
        let long = "x".repeat(MAX_STORED_BYTES);
        let words = ["a".to_owned(), format!("{long}1"), format!("{long}2")];
        let mut texts = TextList::default();

        // The second interner starts from the texts that the first one added.
        for _ in 0..2 {
            let mut interner = Interner::new(&texts);
            for (index, word) in words.iter().enumerate() {
                assert_eq!(interner.intern(&mut texts, word).index(), index);
            }
        }
    }
}
