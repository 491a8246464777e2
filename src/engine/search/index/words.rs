//! How Codex reads a text: transliterate to ASCII, lower-case, split into words, drop stop words, stem, hash.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use deunicode::AsciiChars;
use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::FxHashSet;
use unicode_segmentation::UnicodeSegmentation;

/// The 32-bit hash of a stem. Stems that collide, as `moder` and `modul` do, are one term to Codex.
pub type Term = u32;

/// What a character with no ASCII spelling becomes.
const UNKNOWN: &str = "[?]";

static STOP_WORDS: LazyLock<FxHashSet<&str>> =
    LazyLock::new(|| stop_words::get(stop_words::LANGUAGE::English).iter().copied().collect());

/// One word of a text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    /// The word in lower-case ASCII.
    pub text: String,
    /// A stop word has no stem.
    pub stem: Option<String>,
    /// The bytes of the original text that it came from.
    pub span: Range<usize>,
}

impl Word {
    pub fn term(&self) -> Option<Term> {
        self.stem.as_deref().map(term_of)
    }
}

/// The stems of a text as they are indexed: in order, with repeats, without stop words.
pub fn tokens(text: &str) -> Vec<String> {
    let lower_case = transliterate(text).to_ascii_lowercase();
    lower_case.unicode_words().filter_map(stem_of).collect()
}

/// Returns `None` for a stop word. The word must be in lower case.
fn stem_of(word: &str) -> Option<String> {
    if STOP_WORDS.contains(word) {
        return None;
    }
    Some(Stemmer::create(Algorithm::English).stem(word).into_owned())
}

fn term_of(stem: &str) -> Term {
    fxhash::hash32(stem)
}

/// The terms of a text, in order and with repeats.
pub fn terms(text: &str) -> Vec<Term> {
    tokens(text).iter().map(|stem| term_of(stem)).collect()
}

/// Every word of a text, stop words included.
pub fn words(text: &str) -> Vec<Word> {
    let (ascii, origins) = transliterate_with_origins(text);
    let mut words = Vec::new();
    for (start, word) in ascii.unicode_word_indices() {
        let last = start + word.len() - 1;
        let lower_case = word.to_ascii_lowercase();
        words.push(Word {
            stem: stem_of(&lower_case),
            text: lower_case,
            span: origins[start].start..origins[last].end,
        });
    }
    words
}

/// The byte ranges of the words of `text` that share a term with `query`. They are in order and do not overlap.
pub fn matches(text: &str, query: &str) -> Vec<Range<usize>> {
    let wanted: FxHashSet<Term> = terms(query).into_iter().collect();
    let mut spans: Vec<Range<usize>> = Vec::new();
    for word in words(text) {
        if !word.term().is_some_and(|term| wanted.contains(&term)) {
            continue;
        }
        match spans.last_mut() {
            // One character can spell several words, as an emoji does.
            Some(last) if last.end > word.span.start => last.end = word.span.end,
            _ => spans.push(word.span),
        }
    }
    spans
}

/// Spells the text in ASCII. As in Codex, control characters after the first non-ASCII character are deleted, so the
/// last word of a line is joined to the first word of the next.
pub(super) fn transliterate(text: &str) -> Cow<'_, str> {
    let (plain, mut rest) = text.split_at(plain_prefix_length(text));
    if rest.is_empty() {
        return text.into();
    }
    // `deunicode` would look up every later character. Printable ones spell themselves, so their runs are copied.
    let is_printable = |byte: u8| (b' '..=b'~').contains(&byte);
    let mut ascii = String::with_capacity(text.len());
    ascii.push_str(plain);
    while !rest.is_empty() {
        // A spelling may depend on the next character, so the first printable one goes with the others.
        let others_end = match rest.bytes().position(is_printable) {
            Some(first_printable) => first_printable + 1,
            None => rest.len(),
        };
        let (others, after_others) = rest.split_at(others_end);
        ascii.extend(others.ascii_chars().map(|spelling| spelling.unwrap_or(UNKNOWN)));

        let printable_end = after_others.bytes().take_while(|&byte| is_printable(byte)).count();
        let (printable, after_printable) = after_others.split_at(printable_end);
        ascii.push_str(printable);
        rest = after_printable;
    }
    ascii.into()
}

/// The length of the start of a text that transliteration keeps as it is.
fn plain_prefix_length(text: &str) -> usize {
    const RUN_LENGTH: usize = 32;

    let is_plain = |byte: &u8| *byte < 0x7f;
    // Unlike `all`, this has no branch for each byte, and compiles to vector instructions.
    let is_plain_run = |run: &&[u8; RUN_LENGTH]| run.iter().fold(true, |all, byte| all & is_plain(byte));
    let (runs, _) = text.as_bytes().as_chunks::<RUN_LENGTH>();
    let in_whole_runs = RUN_LENGTH * runs.iter().take_while(is_plain_run).count();
    in_whole_runs + text.bytes().skip(in_whole_runs).take_while(is_plain).count()
}

/// Like [`transliterate`], but also returns, for each byte of the result, the character of `text` that it came from.
fn transliterate_with_origins(text: &str) -> (String, Vec<Range<usize>>) {
    let (plain, rest) = text.split_at(plain_prefix_length(text));
    let mut ascii = plain.to_owned();
    let mut origins: Vec<_> = (0..plain.len()).map(|offset| offset..offset + 1).collect();
    for ((offset, character), spelling) in rest.char_indices().zip(rest.ascii_chars()) {
        let start = plain.len() + offset;
        ascii.push_str(spelling.unwrap_or(UNKNOWN));
        origins.resize(ascii.len(), start..start + character.len_utf8());
    }
    (ascii, origins)
}
