//! Builds an index: count the terms of consecutive batches of documents in parallel, then lay out the postings.

use std::ops::Range;

use rayon::prelude::*;

use super::lists::Lists;
use super::shapes::Shapes;
use super::storage::{Index, OriginalDocs, Posting};
use super::vocabulary::{Count, Vocabulary};
use super::{DocId, Term};

/// Each batch stems the common words again, so a smaller one is not worth a thread.
const MIN_BATCH_SIZE: usize = 1024;

/// Where an updated index gets the terms of a document.
pub enum DocSource {
    /// It is this document of the earlier index, unchanged.
    Kept(DocId),
    Text(String),
}

impl Index {
    /// Indexes the documents `0..count`. Each text is asked for once, and dropped before the next.
    pub fn build(count: usize, text_of: impl Fn(DocId) -> String + Sync) -> Index {
        Index::default().updated(count, |doc| DocSource::Text(text_of(doc)))
    }

    /// An index of the documents `0..count`, in which documents of this one may have moved, left, or been joined by
    /// others. Only the new texts are read, and the result is that of [`Self::build`] on all of them.
    pub fn updated(&self, count: usize, source_of: impl Fn(DocId) -> DocSource + Sync) -> Index {
        let earlier = self.frequencies();
        let batch_size = count.div_ceil(rayon::current_num_threads()).max(MIN_BATCH_SIZE);
        let mut batches: Vec<Batch> = (0..count)
            .into_par_iter()
            .step_by(batch_size)
            .map(|start| Batch::read(start..count.min(start + batch_size), &earlier, &source_of))
            .collect();

        let mut vocabulary = Vocabulary::default();
        for batch in &mut batches {
            batch.renumber(&mut vocabulary);
        }
        let terms = vocabulary.into_terms();

        let mut shapes = Shapes::default();
        let original = OriginalDocs {
            postings: postings_by_term(&batches, &terms, &mut shapes),
            terms: terms_by_document(&batches, &terms),
        };
        let documents = batches.iter().flat_map(|batch| &batch.documents);
        let total_length = documents.map(|document| u64::from(document.length)).sum();
        Index::new(original, shapes, count, total_length)
    }
}

/// The counted terms of consecutive documents.
struct Batch {
    /// The terms, by the ids that `counts` has for them until [`Self::renumber`].
    terms: Vec<Term>,
    counts: Vec<Count>,
    documents: Vec<CountedDoc>,
}

struct CountedDoc {
    doc: DocId,
    /// This document's part of its batch's counts.
    counts: Range<usize>,
    length: u32,
}

impl Batch {
    /// `earlier` has the [frequencies](Index::frequencies) of the earlier index.
    fn read(positions: Range<usize>, earlier: &[Vec<(Term, u32)>], source_of: impl Fn(DocId) -> DocSource) -> Batch {
        let mut vocabulary = Vocabulary::default();
        let mut counts = Vec::new();
        let mut documents = Vec::with_capacity(positions.len());
        for doc in positions.map(DocId::new) {
            let start = counts.len();
            let length = match source_of(doc) {
                DocSource::Text(text) => vocabulary.count(&text, &mut counts),
                DocSource::Kept(kept) => {
                    let mut length = 0;
                    for &(term, frequency) in &earlier[kept.get()] {
                        counts.push(Count { id: vocabulary.id(term), frequency });
                        length += frequency;
                    }
                    length
                }
            };
            documents.push(CountedDoc { doc, counts: start..counts.len(), length });
        }
        Batch { terms: vocabulary.into_terms(), counts, documents }
    }

    /// Changes the batch's own term ids to those of the whole index.
    fn renumber(&mut self, vocabulary: &mut Vocabulary) {
        let new_ids: Vec<u32> = self.terms.iter().map(|&term| vocabulary.id(term)).collect();
        for count in &mut self.counts {
            count.id = new_ids[count.id as usize];
        }
    }
}

/// Turns counts by document into postings by term, with a counting sort that keeps each list in document order.
fn postings_by_term(batches: &[Batch], terms: &[Term], shapes: &mut Shapes) -> Lists<Term, Posting> {
    let mut list_lengths = vec![0; terms.len()];
    for batch in batches {
        for count in &batch.counts {
            list_lengths[count.id as usize] += 1;
        }
    }

    let mut next_slots = Vec::with_capacity(terms.len());
    let mut total = 0;
    for length in &list_lengths {
        next_slots.push(total);
        total += length;
    }

    let mut postings = vec![Posting::default(); total];
    for batch in batches {
        for document in &batch.documents {
            for count in &batch.counts[document.counts.clone()] {
                let shape = shapes.intern(count.frequency, document.length);
                let slot = &mut next_slots[count.id as usize];
                postings[*slot] = Posting { doc: document.doc, shape };
                *slot += 1;
            }
        }
    }
    Lists::packed(postings, terms.iter().copied().zip(list_lengths))
}

fn terms_by_document(batches: &[Batch], terms: &[Term]) -> Lists<DocId, Term> {
    let mut all_terms = Vec::with_capacity(batches.iter().map(|batch| batch.counts.len()).sum());
    for batch in batches {
        all_terms.extend(batch.counts.iter().map(|count| terms[count.id as usize]));
    }
    let documents = batches.iter().flat_map(|batch| &batch.documents);
    Lists::packed(
        all_terms,
        documents.map(|document| (document.doc, document.counts.len())),
    )
}
