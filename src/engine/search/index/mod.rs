//! The BM25 index behind `tool_search`: exact, editable and cheap to copy.
//!
//! Codex ranks with the `bm25` crate, whose stored weights depend on the mean document length, so that an edit means a
//! rebuild. This index stores counts instead. After any edits it gives the hits and `f32` bits of a fresh engine of
//! that crate. Documents are known by their position, which never changes.

mod build;
mod doc_id;
mod formula;
mod lists;
mod overlay;
mod rank;
mod shapes;
mod vocabulary;
mod words;

pub use doc_id::DocId;
pub use rank::{Hit, Standing, WordScore};
pub use words::{Term, Word, matches, terms, tokens, words};

use std::sync::{Arc, Mutex, PoisonError};

use lists::Lists;
use overlay::{EditedDocs, Version};
use shapes::{Shape, Shapes};
use vocabulary::Vocabulary;

/// A searchable set of texts. A clone shares its storage with the original, and pays only for what it changes.
#[derive(Clone, Debug, Default)]
pub struct Index {
    built: Arc<Built>,
    overlay: EditedDocs,
    shapes: Shapes,
    documents: usize,
    total_length: u64,
    /// The stems of the edited texts. One keystroke changes few words, and stemming is most of an edit's cost.
    vocabulary: Arc<Mutex<Vocabulary>>,
}

/// The documents before any edit.
#[derive(Debug, Default)]
struct Built {
    /// For each term, the documents that have it, in order.
    postings: Lists<Posting>,
    /// For each document, its distinct terms.
    contents: Lists<Term>,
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
    pub fn length(&self, doc: DocId) -> u32 {
        let built = || {
            let any_posting = self
                .built
                .posting(*self.built.contents.get(doc.get() as u32).first()?, doc.get())?;
            Some(self.shapes.length(any_posting.shape))
        };
        self.overlay
            .version(doc.get())
            .map(|version| version.length)
            .or_else(built)
            .unwrap_or(0)
    }

    /// Replaces the text of one document.
    pub fn set(&mut self, doc: DocId, text: &str) {
        self.set_all([(doc, text)]);
    }

    /// Replaces the texts of several documents, which is quicker than one at a time.
    pub fn set_all(&mut self, edits: impl IntoIterator<Item = (DocId, impl AsRef<str>)>) {
        let shared = self.vocabulary.clone();
        let mut vocabulary = shared.lock().unwrap_or_else(PoisonError::into_inner);
        let mut counts = Vec::new();
        for (doc, text) in edits {
            assert!(doc.get() < self.documents, "an edit names a document of this index");
            counts.clear();
            let length = vocabulary.count(text.as_ref(), &mut counts);
            self.total_length = self.total_length - u64::from(self.length(doc)) + u64::from(length);
            let mut terms: Vec<_> = counts
                .iter()
                .map(|count| (vocabulary.term(count.id), count.times))
                .collect();
            terms.sort_unstable_by_key(|&(term, _)| term);
            self.overlay.put(
                doc.get() as u32,
                self.built.contents.get(doc.get() as u32),
                Version { terms, length },
            );
        }
        self.shapes.fit(self.mean_length());
    }

    /// How many documents have a term.
    fn having(&self, term: Term) -> usize {
        self.overlay.having(term, self.built.postings.get(term).len())
    }

    /// How often a document has a term.
    fn frequency(&self, term: Term, doc: DocId) -> u32 {
        match self.overlay.version(doc.get()) {
            Some(version) => version.frequency(term),
            None => self
                .built
                .posting(term, doc.get())
                .map_or(0, |posting| self.shapes.frequency(posting.shape)),
        }
    }
}

impl Built {
    fn posting(&self, term: Term, doc: usize) -> Option<Posting> {
        let postings = self.postings.get(term);
        postings
            .binary_search_by_key(&doc, |posting| posting.doc as usize)
            .ok()
            .map(|at| postings[at])
    }
}
