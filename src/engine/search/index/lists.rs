//! Many lists under integer keys, end to end in one allocation.

use std::ops::Range;

use rustc_hash::FxHashMap;

#[derive(Debug, Default)]
pub struct Lists<T> {
    spans: FxHashMap<u32, Range<usize>>,
    items: Vec<T>,
}

impl<T> Lists<T> {
    /// Cuts `items` into consecutive lists, given each one's key and length.
    pub fn packed(items: Vec<T>, lengths: impl Iterator<Item = (u32, usize)>) -> Self {
        let mut end = 0;
        let spans = lengths.map(|(key, length)| {
            end += length;
            (key, end - length..end)
        });
        Self { spans: spans.collect(), items }
    }

    /// The list under `key`, which is empty if there is none.
    pub fn get(&self, key: u32) -> &[T] {
        self.spans.get(&key).map_or(&[], |span| &self.items[span.clone()])
    }
}
