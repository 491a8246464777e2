//! The edited documents, which hide their original versions.
//!
//! The original postings never change, so every clone shares them. An edit touches only the terms whose frequency it
//! changes, and costs as much in a large index as in a small one.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{DocId, Term};

#[derive(Clone, Debug, Default)]
pub struct EditedDocs {
    /// The position in `docs` of each edited document.
    slots: BTreeMap<DocId, u32>,
    docs: Vec<EditedDoc>,
    changes: FxHashMap<Term, TermChange>,
}

/// The current version of an edited document.
#[derive(Clone, Debug, Default)]
pub struct EditedDoc {
    /// Its distinct terms in ascending order, each with its frequency.
    pub terms: Vec<(Term, u32)>,
    pub length: u32,
}

/// How edits have changed the postings of one term.
#[derive(Clone, Debug, Default)]
struct TermChange {
    /// How many of the original postings belong to edited documents.
    hidden: usize,
    /// The edited documents that have the term, in order.
    postings: Vec<EditedPosting>,
}

/// One term in one edited document.
#[derive(Clone, Copy, Debug)]
pub struct EditedPosting {
    pub doc: DocId,
    pub frequency: u32,
    slot: u32,
}

impl EditedDoc {
    pub fn frequency(&self, term: Term) -> u32 {
        match self.terms.binary_search_by_key(&term, |&(term, _)| term) {
            Ok(position) => self.terms[position].1,
            Err(_) => 0,
        }
    }
}

impl EditedDocs {
    /// Returns `None` if the document has not been edited.
    pub fn get(&self, doc: DocId) -> Option<&EditedDoc> {
        self.slots.get(&doc).map(|&slot| &self.docs[slot as usize])
    }

    /// The edited documents in this range.
    pub fn among(&self, docs: Range<DocId>) -> impl Iterator<Item = DocId> {
        self.slots.range(docs).map(|(&doc, _)| doc)
    }

    /// How many documents have a term after the edits, given how many had it before.
    pub fn documents_with(&self, term: Term, originally: usize) -> usize {
        match self.changes.get(&term) {
            Some(change) => originally - change.hidden + change.postings.len(),
            None => originally,
        }
    }

    /// The edited documents that have a term, in order.
    pub fn postings(&self, term: Term) -> &[EditedPosting] {
        match self.changes.get(&term) {
            Some(change) => &change.postings,
            None => &[],
        }
    }

    /// The length of a posting's document.
    pub fn length(&self, posting: &EditedPosting) -> u32 {
        self.docs[posting.slot as usize].length
    }

    /// Makes `new` the current version of a document.
    pub fn replace(&mut self, doc: DocId, original_terms: &[Term], new: EditedDoc) {
        let slot = match self.slots.get(&doc) {
            Some(&slot) => slot,
            None => self.hide_original(doc, original_terms),
        };

        // Both lists of terms are sorted, so one pass over them finds what differs.
        let old = std::mem::take(&mut self.docs[slot as usize]);
        let mut old_terms = old.terms.into_iter().peekable();
        for &(term, frequency) in &new.terms {
            while let Some((removed, _)) = old_terms.next_if(|&(old_term, _)| old_term < term) {
                self.remove_posting(removed, doc);
            }
            let before = old_terms.next_if(|&(old_term, _)| old_term == term);
            if before != Some((term, frequency)) {
                self.set_posting(term, EditedPosting { doc, frequency, slot });
            }
        }
        for (removed, _) in old_terms {
            self.remove_posting(removed, doc);
        }
        self.docs[slot as usize] = new;
    }

    /// Replaces the original version of a document with an empty one, and returns its slot.
    fn hide_original(&mut self, doc: DocId, original_terms: &[Term]) -> u32 {
        for &term in original_terms {
            self.changes.entry(term).or_default().hidden += 1;
        }
        let slot = self.docs.len() as u32;
        self.docs.push(EditedDoc::default());
        self.slots.insert(doc, slot);
        slot
    }

    fn set_posting(&mut self, term: Term, posting: EditedPosting) {
        let postings = &mut self.changes.entry(term).or_default().postings;
        // Documents are mostly edited in order, which needs no search.
        if postings.last().is_none_or(|last| last.doc < posting.doc) {
            postings.push(posting);
            return;
        }
        match postings.binary_search_by_key(&posting.doc, |other| other.doc) {
            Ok(position) => postings[position] = posting,
            Err(position) => postings.insert(position, posting),
        }
    }

    fn remove_posting(&mut self, term: Term, doc: DocId) {
        let change = self.changes.entry(term).or_default();
        let position = change.postings.partition_point(|posting| posting.doc < doc);
        change.postings.remove(position);
        // Typing passes through many terms that no document keeps.
        if change.hidden == 0 && change.postings.is_empty() {
            self.changes.remove(&term);
        }
    }
}
