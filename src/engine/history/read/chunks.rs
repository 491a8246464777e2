//! Lists that only grow. They are kept in shared chunks, so a copy costs one pointer for each chunk.

use std::ops::Index;
use std::sync::Arc;

const CHUNK_LENGTH: usize = 4096;

#[derive(Clone)]
pub struct ChunkedList<T> {
    chunks: Vec<Arc<Vec<T>>>,
    len: usize,
}

impl<T> Default for ChunkedList<T> {
    fn default() -> Self {
        Self { chunks: Vec::new(), len: 0 }
    }
}

impl<T: Clone> ChunkedList<T> {
    pub fn push(&mut self, value: T) {
        if self.len.is_multiple_of(CHUNK_LENGTH) {
            self.chunks.push(Arc::new(Vec::with_capacity(CHUNK_LENGTH)));
        }
        let last_chunk = Arc::make_mut(&mut self.chunks[self.len / CHUNK_LENGTH]);
        last_chunk.push(value);
        self.len += 1;
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &T> {
        self.chunks.iter().flat_map(|chunk| chunk.iter())
    }

    /// The index of the first value that fails the test, in a list where all that pass it come first.
    pub fn partition_point(&self, test: impl Fn(&T) -> bool) -> usize {
        let passing_chunks = self.chunks.partition_point(|chunk| chunk.last().is_some_and(&test));
        match self.chunks.get(passing_chunks) {
            Some(chunk) => passing_chunks * CHUNK_LENGTH + chunk.partition_point(test),
            None => self.len,
        }
    }
}

impl<T> Index<usize> for ChunkedList<T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        &self.chunks[index / CHUNK_LENGTH][index % CHUNK_LENGTH]
    }
}

/// A list of short texts. Each takes four bytes more than its own length.
#[derive(Clone, Default)]
pub struct TextList {
    /// A chunk holds its texts one after another.
    chunks: Vec<Arc<String>>,
    /// Where each text ends in its chunk.
    ends: ChunkedList<u32>,
}

impl TextList {
    pub fn push(&mut self, text: &str) {
        let index = self.ends.len();
        if index.is_multiple_of(CHUNK_LENGTH) {
            self.chunks.push(Arc::default());
        }
        let chunk = Arc::make_mut(&mut self.chunks[index / CHUNK_LENGTH]);
        chunk.push_str(text);

        let is_full = (index + 1).is_multiple_of(CHUNK_LENGTH);
        if is_full {
            // Moving to an allocation of the exact size frees the old one, in which the next chunk can then grow.
            *chunk = chunk.as_str().into();
        }
        self.ends.push(chunk.len() as u32);
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn get(&self, index: usize) -> &str {
        let is_first_in_chunk = index.is_multiple_of(CHUNK_LENGTH);
        let start = if is_first_in_chunk {
            0
        } else {
            self.ends[index - 1] as usize
        };
        let end = self.ends[index] as usize;
        &self.chunks[index / CHUNK_LENGTH][start..end]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_keeps_its_contents_while_the_original_grows() {
        let mut texts = TextList::default();
        for number in 0..CHUNK_LENGTH + 5 {
            texts.push(&number.to_string());
        }
        let copy = texts.clone();
        for number in texts.len()..3 * CHUNK_LENGTH {
            texts.push(&number.to_string());
        }

        assert_eq!(copy.len(), CHUNK_LENGTH + 5);
        assert_eq!(copy.get(CHUNK_LENGTH), "4096");
        assert_eq!(texts.get(2 * CHUNK_LENGTH - 1), "8191");
    }

    #[test]
    fn a_search_crosses_chunks() {
        let mut numbers = ChunkedList::default();
        for number in 0..2 * CHUNK_LENGTH {
            numbers.push(number);
        }
        for wanted in [0, CHUNK_LENGTH - 1, CHUNK_LENGTH, 2 * CHUNK_LENGTH] {
            assert_eq!(numbers.partition_point(|&number| number < wanted), wanted);
        }
    }
}
