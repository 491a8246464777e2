//! Many lists, each under a key, stored end to end in one allocation.

use std::hash::Hash;
use std::ops::Range;

use rustc_hash::FxHashMap;

#[derive(Debug, Default)]
pub struct Lists<Key, Item> {
    spans: FxHashMap<Key, Range<usize>>,
    items: Vec<Item>,
}

impl<Key: Copy + Eq + Hash, Item> Lists<Key, Item> {
    /// Cuts `items` into consecutive lists, given each one's key and length.
    pub fn packed(items: Vec<Item>, lengths: impl Iterator<Item = (Key, usize)>) -> Self {
        let mut spans = FxHashMap::default();
        spans.reserve(lengths.size_hint().0);
        let mut start = 0;
        for (key, length) in lengths {
            spans.insert(key, start..start + length);
            start += length;
        }
        Self { spans, items }
    }

    /// Each key with its list, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = (Key, &[Item])> {
        self.spans.iter().map(|(&key, span)| (key, &self.items[span.clone()]))
    }

    /// The list under `key`, which is empty if there is none.
    pub fn get(&self, key: Key) -> &[Item] {
        match self.spans.get(&key) {
            Some(span) => &self.items[span.clone()],
            None => &[],
        }
    }
}
