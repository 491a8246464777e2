//! Builds an index: count the terms of consecutive batches of documents in parallel, then lay out the postings.

use super::DocId;
use std::ops::Range;

use rayon::prelude::*;

use super::lists::Lists;
use super::shapes::Shapes;
use super::vocabulary::{Count, Vocabulary};
use super::{Built, Index, Posting, Term, formula};

/// Each batch stems the common words again, so a smaller one is not worth a thread.
const SMALLEST_BATCH: usize = 1024;

impl Index {
    /// Indexes the documents `0..count`. Each text is asked for once, and dropped before the next.
    pub fn build(count: usize, text_of: impl Fn(DocId) -> String + Sync) -> Index {
        let size = count.div_ceil(rayon::current_num_threads()).max(SMALLEST_BATCH);
        let starts = (0..count).into_par_iter().step_by(size);
        let mut batches: Vec<_> = starts
            .map(|start| Batch::read(start..count.min(start + size), &text_of))
            .collect();

        let mut vocabulary = Vocabulary::default();
        batches.iter_mut().for_each(|batch| batch.renumber(&mut vocabulary));
        let terms = vocabulary.into_terms();

        let documents = || batches.iter().flat_map(Batch::documents);
        let total_length = documents().map(|(_, length)| u64::from(length)).sum();
        let mut shapes = Shapes::default();
        let postings = postings(&batches, &terms, &mut shapes);
        shapes.fit(formula::mean_length(total_length, count));

        let mut contents = Vec::with_capacity(batches.iter().map(|batch| batch.counts.len()).sum());
        batches
            .iter()
            .for_each(|batch| contents.extend(batch.counts.iter().map(|count| terms[count.id as usize])));
        let contents = Lists::packed(contents, (0..).zip(documents().map(|(counts, _)| counts.len())));
        Index {
            built: Built { postings, contents }.into(),
            overlay: Default::default(),
            shapes,
            documents: count,
            total_length,
            vocabulary: Default::default(),
        }
    }
}

/// The counted terms of consecutive documents.
struct Batch {
    /// The terms, by the number that `counts` has for them until [`Self::renumber`].
    terms: Vec<Term>,
    counts: Vec<Count>,
    /// For each document, its part of `counts` and its length.
    documents: Vec<(Range<usize>, u32)>,
}

impl Batch {
    fn read(docs: Range<usize>, text_of: impl Fn(DocId) -> String) -> Batch {
        let mut vocabulary = Vocabulary::default();
        let mut counts = Vec::new();
        let read = |doc| {
            let start = counts.len();
            let length = vocabulary.count(&text_of(DocId::new(doc)), &mut counts);
            (start..counts.len(), length)
        };
        let documents = docs.map(read).collect();
        Batch { terms: vocabulary.into_terms(), counts, documents }
    }

    /// Changes from the batch's own numbers for terms to those of the whole index.
    fn renumber(&mut self, vocabulary: &mut Vocabulary) {
        let ids: Vec<u32> = self.terms.iter().map(|&term| vocabulary.id(term)).collect();
        self.counts
            .iter_mut()
            .for_each(|count| count.id = ids[count.id as usize]);
    }

    fn documents(&self) -> impl Iterator<Item = (&[Count], u32)> {
        self.documents
            .iter()
            .map(|(span, length)| (&self.counts[span.clone()], *length))
    }
}

/// Turns counts by document into postings by term, with a counting sort that keeps each list in document order.
fn postings(batches: &[Batch], terms: &[Term], shapes: &mut Shapes) -> Lists<Posting> {
    let mut having = vec![0; terms.len()];
    batches
        .iter()
        .flat_map(|batch| &batch.counts)
        .for_each(|count| having[count.id as usize] += 1);
    let mut next: Vec<usize> = having
        .iter()
        .scan(0, |end, size| Some(std::mem::replace(end, *end + size)))
        .collect();

    let mut postings = vec![Posting::default(); having.iter().sum()];
    for (doc, (counts, length)) in (0..).zip(batches.iter().flat_map(Batch::documents)) {
        for count in counts {
            let slot = &mut next[count.id as usize];
            postings[*slot] = Posting { doc, shape: shapes.intern(count.times, length) };
            *slot += 1;
        }
    }
    Lists::packed(postings, terms.iter().copied().zip(having))
}
