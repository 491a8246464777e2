//! Counts the terms of many texts, running the slow tokenizer only once for each distinct piece of text.
//!
//! A piece is a run of the bytes that can occur inside an ASCII word. No word reaches across any other byte, so a
//! text's tokens are those of its pieces.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::words::{self, Term};

/// Which bytes can occur inside a word.
const IN_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte.is_ascii() {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b',' | b';' | b':' | b'\'');
        byte += 1;
    }
    table
};

/// How often a text has a term.
#[derive(Clone, Copy)]
pub struct Count {
    /// The term's id in the vocabulary that counted it.
    pub id: u32,
    pub frequency: u32,
}

/// The terms seen so far, numbered from 0.
#[derive(Debug, Default)]
pub struct Vocabulary {
    terms: Vec<Term>,
    ids: FxHashMap<Term, u32>,
    /// For each piece, where its terms are in `piece_ids`.
    pieces: FxHashMap<Box<str>, Range<u32>>,
    piece_ids: Vec<u32>,
    /// By id, how often the text being counted has each term. All are zero between texts.
    frequencies: Vec<u32>,
}

impl Vocabulary {
    /// Appends a count for each distinct term of `text`, and returns the number of its tokens.
    pub fn count(&mut self, text: &str, counts: &mut Vec<Count>) -> u32 {
        let first = counts.len();
        let mut length = 0;
        for piece in pieces(&words::transliterate(text)) {
            let span = match self.pieces.get(piece) {
                Some(span) => span.clone(),
                None => self.learn(piece),
            };
            length += span.end - span.start;
            for &id in &self.piece_ids[span.start as usize..span.end as usize] {
                let frequency = &mut self.frequencies[id as usize];
                if *frequency == 0 {
                    counts.push(Count { id, frequency: 0 });
                }
                *frequency += 1;
            }
        }
        for count in &mut counts[first..] {
            count.frequency = std::mem::take(&mut self.frequencies[count.id as usize]);
        }
        length
    }

    /// Returns the id of a term, and adds the term if it is new.
    pub fn id(&mut self, term: Term) -> u32 {
        *self.ids.entry(term).or_insert_with(|| {
            self.terms.push(term);
            self.frequencies.push(0);
            self.terms.len() as u32 - 1
        })
    }

    pub fn term(&self, id: u32) -> Term {
        self.terms[id as usize]
    }

    /// The terms, by id.
    pub fn into_terms(self) -> Vec<Term> {
        self.terms
    }

    /// Tokenizes a new piece, and returns where its terms are in `piece_ids`.
    #[cold]
    fn learn(&mut self, piece: &str) -> Range<u32> {
        let start = self.piece_ids.len() as u32;
        for term in words::terms(piece) {
            let id = self.id(term);
            self.piece_ids.push(id);
        }
        let span = start..self.piece_ids.len() as u32;
        self.pieces.insert(piece.into(), span.clone());
        span
    }
}

fn pieces(ascii: &str) -> impl Iterator<Item = &str> {
    let is_in_word = |byte: u8| IN_WORD[usize::from(byte)];
    let mut rest = ascii;
    std::iter::from_fn(move || {
        let start = rest.bytes().position(is_in_word)?;
        rest = &rest[start..];
        let end = rest.bytes().position(|byte| !is_in_word(byte)).unwrap_or(rest.len());
        let (piece, after) = rest.split_at(end);
        rest = after;
        Some(piece)
    })
}
