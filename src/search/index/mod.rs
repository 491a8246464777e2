//! The BM25 index behind `tool_search`: exact, editable and cheap to copy.
//!
//! Codex ranks with the `bm25` crate, whose stored weights depend on the mean document length, so that an edit means a
//! rebuild. This index stores counts instead. After any edits it gives the hits and `f32` bits of a fresh engine of
//! that crate. Documents are known by their position, which never changes.

mod build;
mod formula;
mod lists;
mod rank;
mod shapes;
mod vocabulary;
mod words;

pub use rank::{Hit, Standing, WordScore};
pub use words::{Term, Word, matches, terms, tokens, words};

use lists::Lists;
use shapes::{Shape, Shapes};
use vocabulary::Vocabulary;

/// A searchable set of texts. A clone shares its storage with the original, and pays only for what it changes.
#[derive(Clone, Debug, Default)]
pub struct Index {
    /// For each term, the documents that have it, in order.
    postings: Lists<Posting>,
    /// For each document, its distinct terms.
    contents: Lists<Term>,
    shapes: Shapes,
    documents: usize,
    total_length: u64,
}

/// One term in one document.
#[derive(Clone, Copy, Debug, Default)]
struct Posting {
    doc: u32,
    shape: Shape,
}

impl Index {
    /// The number of documents, empty ones included.
    pub fn len(&self) -> usize {
        self.documents
    }

    pub fn is_empty(&self) -> bool {
        self.documents == 0
    }

    /// The mean number of tokens in a document.
    pub fn mean_length(&self) -> f32 {
        formula::mean_length(self.total_length, self.documents)
    }

    /// The number of tokens in a document: stop words left out, repeats counted.
    pub fn length(&self, doc: usize) -> u32 {
        let any_posting = self.contents.get(doc as u32).first().and_then(|&term| self.posting(term, doc));
        any_posting.map_or(0, |posting| self.shapes.length(posting.shape))
    }

    /// Replaces the text of one document.
    pub fn set(&mut self, doc: usize, text: &str) {
        self.set_all([(doc, text)]);
    }

    /// Replaces the texts of several documents, which is quicker than one at a time.
    pub fn set_all(&mut self, edits: impl IntoIterator<Item = (usize, impl AsRef<str>)>) {
        let mut vocabulary = Vocabulary::default();
        let mut counts = Vec::new();
        for (doc, text) in edits {
            assert!(doc < self.documents, "an edit names a document of this index");
            counts.clear();
            let length = vocabulary.count(text.as_ref(), &mut counts);
            let mut counted: Vec<_> = counts.iter().map(|count| (vocabulary.term(count.id), count.times)).collect();
            counted.sort_unstable();
            self.replace(doc, &counted, length);
        }
        self.shapes.fit(self.mean_length());
    }

    /// Gives a document new terms, sorted and each with its frequency. The weights are stale afterwards.
    fn replace(&mut self, doc: usize, counted: &[(Term, u32)], length: u32) {
        self.total_length = self.total_length - u64::from(self.length(doc)) + u64::from(length);
        let doc = doc as u32;
        let terms = counted.iter().map(|&(term, _)| term).collect();
        for old in std::mem::replace(self.contents.get_mut(doc), terms) {
            if counted.binary_search_by_key(&old, |&(term, _)| term).is_err() {
                let postings = self.postings.get_mut(old);
                postings.remove(postings.partition_point(|posting| posting.doc < doc));
            }
        }
        for &(term, frequency) in counted {
            let shape = self.shapes.intern(frequency, length);
            let postings = self.postings.get_mut(term);
            match postings.binary_search_by_key(&doc, |posting| posting.doc) {
                Ok(at) => postings[at].shape = shape,
                Err(at) => postings.insert(at, Posting { doc, shape }),
            }
        }
    }

    fn posting(&self, term: Term, doc: usize) -> Option<Posting> {
        let postings = self.postings.get(term);
        postings.binary_search_by_key(&doc, |posting| posting.doc as usize).ok().map(|at| postings[at])
    }
}
