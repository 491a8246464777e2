//! Lists that only grow, kept in shared chunks: a copy costs one pointer for each chunk, and growing moves nothing.

use std::hash::{BuildHasher, RandomState};
use std::num::NonZeroU32;
use std::ops::Index;
use std::sync::Arc;

use hashbrown::HashTable;

const CHUNK: usize = 4096;

#[derive(Clone)]
pub struct Shared<T> {
    chunks: Vec<Arc<Vec<T>>>,
    len: usize,
}

impl<T> Default for Shared<T> {
    fn default() -> Self {
        Self { chunks: Vec::new(), len: 0 }
    }
}

impl<T: Clone> Shared<T> {
    pub fn push(&mut self, value: T) {
        if self.len.is_multiple_of(CHUNK) {
            self.chunks.push(Arc::new(Vec::with_capacity(CHUNK)));
        }
        Arc::make_mut(&mut self.chunks[self.len / CHUNK]).push(value);
        self.len += 1;
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &T> {
        self.chunks.iter().flat_map(|chunk| chunk.iter())
    }

    /// The index of the first value that is not `before`, in a list that has all such values first.
    pub fn partition_point(&self, before: impl Fn(&T) -> bool) -> usize {
        let chunk = self.chunks.partition_point(|chunk| chunk.last().is_some_and(&before));
        self.chunks
            .get(chunk)
            .map_or(self.len, |values| chunk * CHUNK + values.partition_point(before))
    }
}

impl<T> Index<usize> for Shared<T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        &self.chunks[index / CHUNK][index % CHUNK]
    }
}

/// Short texts, at four bytes each besides their own.
#[derive(Clone, Default)]
pub struct Texts {
    chunks: Vec<Arc<String>>,
    ends: Shared<u32>,
}

impl Texts {
    pub fn push(&mut self, text: &str) {
        let index = self.ends.len();
        if index.is_multiple_of(CHUNK) {
            self.chunks.push(Arc::default());
        }
        let chunk = Arc::make_mut(&mut self.chunks[index / CHUNK]);
        chunk.push_str(text);
        if (index + 1).is_multiple_of(CHUNK) {
            // A new allocation of the exact size lets the next chunk grow in this one's place.
            *chunk = chunk.as_str().into();
        }
        self.ends.push(chunk.len() as u32);
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn get(&self, index: usize) -> &str {
        let start = if index.is_multiple_of(CHUNK) {
            0
        } else {
            self.ends[index - 1]
        };
        &self.chunks[index / CHUNK][start as usize..self.ends[index] as usize]
    }
}

/// Stands for one of a history's distinct texts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(NonZeroU32);

impl Symbol {
    pub fn at(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

/// Finds the symbol of a text. Only the writer of a list of texts needs one, so readers do not pay for it.
#[derive(Default)]
pub struct Interner {
    table: HashTable<Symbol>,
    hasher: RandomState,
}

impl Interner {
    /// Longer texts are kept as their start and a digest, which is still distinct.
    const LONGEST: usize = 4096;

    pub fn of(texts: &Texts) -> Self {
        let Self { mut table, hasher } = Self::default();
        let hash = |symbol: &Symbol| hasher.hash_one(texts.get(symbol.index()));
        table.reserve(texts.len(), hash);
        for symbol in (0..texts.len()).map(Symbol::at) {
            table.insert_unique(hash(&symbol), symbol, hash);
        }
        Self { table, hasher }
    }

    pub fn intern(&mut self, texts: &mut Texts, text: &str) -> Symbol {
        if text.len() > Self::LONGEST {
            let digest = sha1_smol::Sha1::from(text).digest();
            return self.intern(
                texts,
                &format!("{}…{digest}", crate::engine::text::head(text, Self::LONGEST / 2)),
            );
        }
        let hash = self.hasher.hash_one(text);
        if let Some(&symbol) = self.table.find(hash, |symbol| texts.get(symbol.index()) == text) {
            return symbol;
        }
        let symbol = Symbol::at(texts.len());
        texts.push(text);
        self.table
            .insert_unique(hash, symbol, |symbol| self.hasher.hash_one(texts.get(symbol.index())));
        symbol
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_keeps_its_contents_while_the_original_grows() {
        let (mut texts, mut interner) = (Texts::default(), Interner::default());
        let mut add = |texts: &mut Texts, number: usize| interner.intern(texts, &number.to_string()).index();
        assert!((0..CHUNK + 5).all(|number| add(&mut texts, number) == number));
        let copy = texts.clone();
        assert!((0..3 * CHUNK).all(|number| add(&mut texts, number) == number));
        assert_eq!(
            (copy.len(), copy.get(CHUNK), texts.get(2 * CHUNK - 1)),
            (CHUNK + 5, "4096", "8191")
        );
    }

    #[test]
    fn a_search_crosses_chunks() {
        let mut numbers = Shared::default();
        (0..2 * CHUNK).for_each(|number| numbers.push(number));
        for wanted in [0, CHUNK - 1, CHUNK, 2 * CHUNK] {
            assert_eq!(numbers.partition_point(|&number| number < wanted), wanted);
        }
    }
}
