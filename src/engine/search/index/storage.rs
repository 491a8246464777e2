//! What an index stores, the counts that it answers from that, and how an edit changes it.

use std::sync::{Arc, Mutex, PoisonError};

use super::lists::Lists;
use super::overlay::{EditedDoc, EditedDocs};
use super::shapes::{ShapeId, Shapes};
use super::vocabulary::Vocabulary;
use super::{DocId, Term, formula};

/// A searchable set of texts. A clone shares its storage with the original, and pays only for what it changes.
#[derive(Clone, Debug, Default)]
pub struct Index {
    pub(super) original: Arc<OriginalDocs>,
    pub(super) edited: EditedDocs,
    pub(super) shapes: Shapes,
    documents: usize,
    total_length: u64,
    /// The stems of the edited texts. One keystroke changes few words, and stemming is most of an edit's cost.
    vocabulary: Arc<Mutex<Vocabulary>>,
}

/// The documents as they were before any edit.
#[derive(Debug, Default)]
pub struct OriginalDocs {
    /// For each term, the documents that have it, in order.
    pub postings: Lists<Term, Posting>,
    /// For each document, its distinct terms.
    pub terms: Lists<DocId, Term>,
}

/// One term in one document.
#[derive(Clone, Copy, Debug, Default)]
pub struct Posting {
    pub doc: DocId,
    pub shape: ShapeId,
}

impl Index {
    pub(super) fn new(original: OriginalDocs, shapes: Shapes, documents: usize, total_length: u64) -> Self {
        let mut index = Self {
            original: Arc::new(original),
            edited: EditedDocs::default(),
            shapes,
            documents,
            total_length,
            vocabulary: Arc::default(),
        };
        index.shapes.compute_weights(index.mean_length());
        index
    }

    /// The number of documents, empty ones included.
    pub fn len(&self) -> usize {
        self.documents
    }

    #[cfg(feature = "internals")]
    pub fn is_empty(&self) -> bool {
        self.documents == 0
    }

    /// The mean number of tokens in a document.
    pub fn mean_length(&self) -> f32 {
        formula::mean_length(self.total_length, self.documents)
    }

    /// The number of tokens in a document. Repeats count, and stop words do not.
    pub fn length(&self, doc: DocId) -> u32 {
        if let Some(edited) = self.edited.get(doc) {
            return edited.length;
        }
        // Every posting of a document has its length. A document without postings is empty.
        let any_term = self.original.terms.get(doc).first();
        match any_term.and_then(|&term| self.original.posting(term, doc)) {
            Some(posting) => self.shapes.length(posting.shape),
            None => 0,
        }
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
                .map(|count| (vocabulary.term(count.id), count.frequency))
                .collect();
            terms.sort_unstable_by_key(|&(term, _)| term);
            self.edited
                .replace(doc, self.original.terms.get(doc), EditedDoc { terms, length });
        }
        self.shapes.compute_weights(self.mean_length());
    }

    /// How many documents have a term.
    pub(super) fn documents_with(&self, term: Term) -> usize {
        self.edited.documents_with(term, self.original.postings.get(term).len())
    }

    /// How often a document has a term.
    pub(super) fn frequency(&self, term: Term, doc: DocId) -> u32 {
        if let Some(edited) = self.edited.get(doc) {
            return edited.frequency(term);
        }
        match self.original.posting(term, doc) {
            Some(posting) => self.shapes.frequency(posting.shape),
            None => 0,
        }
    }

    /// For each document, its distinct terms, each with how often it has it.
    pub(super) fn frequencies(&self) -> Vec<Vec<(Term, u32)>> {
        let docs = (0..self.documents).map(DocId::new);
        let mut frequencies: Vec<Vec<_>> = docs
            .map(|doc| Vec::with_capacity(self.original.terms.get(doc).len()))
            .collect();
        for (term, postings) in self.original.postings.iter() {
            for posting in postings {
                frequencies[posting.doc.get()].push((term, self.shapes.frequency(posting.shape)));
            }
        }
        for (position, terms) in frequencies.iter_mut().enumerate() {
            if let Some(edited) = self.edited.get(DocId::new(position)) {
                terms.clone_from(&edited.terms);
            }
        }
        frequencies
    }

    pub(super) fn idf(&self, term: Term) -> f32 {
        formula::idf(self.documents, self.documents_with(term))
    }

    pub(super) fn weight(&self, frequency: u32, length: u32) -> f32 {
        formula::weight(frequency as f32, length as f32, self.mean_length())
    }
}

impl OriginalDocs {
    fn posting(&self, term: Term, doc: DocId) -> Option<Posting> {
        let postings = self.postings.get(term);
        let position = postings.binary_search_by_key(&doc, |posting| posting.doc).ok()?;
        Some(postings[position])
    }
}
