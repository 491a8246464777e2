//! Many lists under integer keys, cheap to clone.
//!
//! The lists of the first build lie end to end in storage that every clone shares. A list is copied out of it when it
//! first changes.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

#[derive(Clone, Debug, Default)]
pub struct Lists<T> {
    shared: Arc<Packed<T>>,
    changed: FxHashMap<u32, Vec<T>>,
}

#[derive(Debug, Default)]
struct Packed<T> {
    spans: FxHashMap<u32, Range<usize>>,
    items: Vec<T>,
}

impl<T> Packed<T> {
    fn get(&self, key: u32) -> &[T] {
        self.spans.get(&key).map_or(&[], |span| &self.items[span.clone()])
    }
}

impl<T: Clone> Lists<T> {
    /// Cuts `items` into consecutive lists, given each one's key and length.
    pub fn packed(items: Vec<T>, lengths: impl Iterator<Item = (u32, usize)>) -> Self {
        let mut end = 0;
        let spans = lengths.map(|(key, length)| {
            end += length;
            (key, end - length..end)
        });
        Self { shared: Arc::new(Packed { spans: spans.collect(), items }), changed: FxHashMap::default() }
    }

    /// The list under `key`, which is empty if there is none.
    pub fn get(&self, key: u32) -> &[T] {
        self.changed.get(&key).map_or_else(|| self.shared.get(key), Vec::as_slice)
    }

    pub fn get_mut(&mut self, key: u32) -> &mut Vec<T> {
        self.changed.entry(key).or_insert_with(|| self.shared.get(key).to_vec())
    }
}
