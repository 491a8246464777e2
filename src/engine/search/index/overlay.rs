//! The edited documents, which hide their first versions.
//!
//! The postings of the first build never change, so every clone shares them. An edit touches only the terms whose
//! frequency it changes, and costs as much in a large index as in a small one.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Term;

#[derive(Clone, Debug, Default)]
pub struct EditedDocs {
    /// The position in `versions` of each edited document.
    slots: BTreeMap<u32, u32>,
    versions: Vec<Version>,
    differences: FxHashMap<Term, Difference>,
}

/// A document as it is now.
#[derive(Clone, Debug, Default)]
pub struct Version {
    /// Its distinct terms in order, each with its frequency.
    pub terms: Vec<(Term, u32)>,
    pub length: u32,
}

/// How the documents that have a term differ from those of the first build.
#[derive(Clone, Debug, Default)]
struct Difference {
    /// How many of the first build's postings belong to edited documents.
    hidden: usize,
    /// The edited documents that have it, in order.
    holders: Vec<Holder>,
}

#[derive(Clone, Copy, Debug)]
struct Holder {
    doc: u32,
    slot: u32,
    frequency: u32,
}

impl Version {
    pub fn frequency(&self, term: Term) -> u32 {
        self.terms
            .binary_search_by_key(&term, |&(term, _)| term)
            .map_or(0, |at| self.terms[at].1)
    }
}

impl EditedDocs {
    /// `None` if the document is not edited.
    pub fn version(&self, doc: usize) -> Option<&Version> {
        self.slots.get(&(doc as u32)).map(|&slot| &self.versions[slot as usize])
    }

    pub fn edited_among(&self, docs: Range<usize>) -> impl Iterator<Item = usize> {
        self.slots
            .range(docs.start as u32..docs.end as u32)
            .map(|(&doc, _)| doc as usize)
    }

    /// How many documents have a term that `built` of them had at first.
    pub fn having(&self, term: Term, built: usize) -> usize {
        self.differences
            .get(&term)
            .map_or(built, |difference| built - difference.hidden + difference.holders.len())
    }

    /// The edited documents that have a term, in order, each with the term's frequency and its own length.
    pub fn holders(&self, term: Term) -> impl Iterator<Item = (usize, u32, u32)> {
        let holders = self
            .differences
            .get(&term)
            .map_or(&[][..], |difference| &difference.holders);
        holders
            .iter()
            .map(|it| (it.doc as usize, it.frequency, self.versions[it.slot as usize].length))
    }

    /// `built` has the document's terms in the first build.
    pub fn put(&mut self, doc: u32, built: &[Term], new: Version) {
        let slot = *self.slots.entry(doc).or_insert_with(|| {
            built
                .iter()
                .for_each(|&term| self.differences.entry(term).or_default().hidden += 1);
            self.versions.push(Version::default());
            self.versions.len() as u32 - 1
        });
        let mut old = std::mem::take(&mut self.versions[slot as usize])
            .terms
            .into_iter()
            .peekable();
        for &(term, frequency) in &new.terms {
            while let Some((gone, _)) = old.next_if(|&(old, _)| old < term) {
                self.remove(gone, doc);
            }
            if old.next_if(|&(old, _)| old == term) != Some((term, frequency)) {
                self.set(term, Holder { doc, slot, frequency });
            }
        }
        old.for_each(|(gone, _)| self.remove(gone, doc));
        self.versions[slot as usize] = new;
    }

    fn set(&mut self, term: Term, holder: Holder) {
        let holders = &mut self.differences.entry(term).or_default().holders;
        // Documents mostly come in order.
        if holders.last().is_none_or(|last| last.doc < holder.doc) {
            return holders.push(holder);
        }
        match holders.binary_search_by_key(&holder.doc, |other| other.doc) {
            Ok(at) => holders[at] = holder,
            Err(at) => holders.insert(at, holder),
        }
    }

    fn remove(&mut self, term: Term, doc: u32) {
        let Difference { hidden, holders } = self.differences.entry(term).or_default();
        holders.remove(holders.partition_point(|holder| holder.doc < doc));
        // Typing passes through many terms that no document keeps.
        if *hidden == 0 && holders.is_empty() {
            self.differences.remove(&term);
        }
    }
}
