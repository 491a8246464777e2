//! The hot loop of a search, which adds up the score of every document.
//!
//! It takes one window of documents at a time, so that their sums stay in the processor's first cache. A window is
//! divided into blocks, and only a block in which some score reaches a floor is looked at afterwards.

use super::overlay::EditedPosting;
use super::storage::Posting;
use super::{DocId, Index, Term};

/// A set of the blocks of one window, with one bit for each.
type Blocks = u64;

const BLOCK_SIZE: usize = 64;
const WINDOW_SIZE: usize = BLOCK_SIZE * Blocks::BITS as usize;
/// The inner loop takes this many postings between two comparisons with the end of the window.
const RUN_LENGTH: usize = 8;

/// The postings of one term of the query that have not been added yet.
struct Cursor<'a> {
    idf: f32,
    original: &'a [Posting],
    edited: &'a [EditedPosting],
}

impl Cursor<'_> {
    fn next_doc(&self) -> Option<DocId> {
        match (self.original.first(), self.edited.first()) {
            (Some(original), Some(edited)) => Some(original.doc.min(edited.doc)),
            (Some(original), None) => Some(original.doc),
            (None, Some(edited)) => Some(edited.doc),
            (None, None) => None,
        }
    }
}

impl Index {
    /// Scores all documents. Calls `visit` for each block that may have a score of `floor` or more, with the position
    /// of its first document and its scores. `visit` returns the floor for the windows to come.
    pub(super) fn sweep(&self, terms: &[Term], mut floor: f32, mut visit: impl FnMut(usize, &[f32]) -> f32) {
        let mut cursors: Vec<Cursor> = terms.iter().map(|&term| self.cursor(term)).collect();
        let mut scores = [0.0; WINDOW_SIZE];
        while let Some(next) = cursors.iter().filter_map(Cursor::next_doc).min() {
            let window_start = next.get() - next.get() % WINDOW_SIZE;
            let window = DocId::new(window_start)..DocId::new(window_start + WINDOW_SIZE);

            let mut promising: Blocks = 0;
            for cursor in &mut cursors {
                promising |= self.add_original(cursor, window.end, floor, &mut scores);
            }
            // What the original postings gave an edited document is out of date.
            for doc in self.edited.among(window.clone()) {
                scores[doc.get() % WINDOW_SIZE] = 0.0;
            }
            for cursor in &mut cursors {
                promising |= self.add_edited(cursor, window.end, &mut scores);
            }

            while promising != 0 {
                let block_start = promising.trailing_zeros() as usize * BLOCK_SIZE;
                floor = visit(
                    window_start + block_start,
                    &scores[block_start..block_start + BLOCK_SIZE],
                );
                // This clears the lowest bit.
                promising &= promising - 1;
            }
            scores.fill(0.0);
        }
    }

    fn cursor(&self, term: Term) -> Cursor<'_> {
        Cursor {
            idf: self.idf(term),
            original: self.original.postings.get(term),
            edited: self.edited.postings(term),
        }
    }

    /// Adds the cursor's original postings before `end` to the scores. Returns the blocks in which a sum reached
    /// `floor`. Sums only grow, so no other block needs a look.
    #[inline(never)] // On its own, the loop keeps everything in registers.
    fn add_original(&self, cursor: &mut Cursor, end: DocId, floor: f32, scores: &mut [f32; WINDOW_SIZE]) -> Blocks {
        let idf = cursor.idf;
        let mut promising = 0;
        let mut add = |posting: Posting| {
            let slot = posting.doc.get() % WINDOW_SIZE;
            scores[slot] += idf * self.shapes.weight(posting.shape);
            if scores[slot] >= floor {
                std::hint::cold_path();
                promising |= 1 << (slot / BLOCK_SIZE);
            }
        };

        let mut rest = cursor.original;
        while let Some((run, after)) = rest.split_first_chunk::<RUN_LENGTH>()
            && run[RUN_LENGTH - 1].doc < end
        {
            for &posting in run {
                add(posting);
            }
            rest = after;
        }
        while let Some((&posting, after)) = rest.split_first()
            && posting.doc < end
        {
            add(posting);
            rest = after;
        }
        cursor.original = rest;
        promising
    }

    /// Adds the cursor's edited postings before `end` to the scores. Returns the blocks that they are in.
    fn add_edited(&self, cursor: &mut Cursor, end: DocId, scores: &mut [f32; WINDOW_SIZE]) -> Blocks {
        let mut touched = 0;
        while let Some((posting, after)) = cursor.edited.split_first()
            && posting.doc < end
        {
            let slot = posting.doc.get() % WINDOW_SIZE;
            scores[slot] += cursor.idf * self.weight(posting.frequency, self.edited.length(posting));
            touched |= 1 << (slot / BLOCK_SIZE);
            cursor.edited = after;
        }
        touched
    }
}
