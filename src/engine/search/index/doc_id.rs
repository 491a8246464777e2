//! A document's position in the index.

/// A position among the documents of one index. Only deferred tools have one, so it is not the tool's position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DocId(u32);

impl DocId {
    pub fn new(position: usize) -> Self {
        Self(u32::try_from(position).expect("the limit on input keeps an index far below 2^32 documents"))
    }

    pub fn get(self) -> usize {
        self.0 as usize
    }
}
