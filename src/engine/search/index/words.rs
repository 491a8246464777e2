//! How Codex reads a text: transliterate to ASCII, lower-case, split into words, drop stop words, stem, hash.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use bm25::{DefaultTokenizer, Language, TokenEmbedder, Tokenizer};
use deunicode::AsciiChars;
use rustc_hash::FxHashSet;
use unicode_segmentation::UnicodeSegmentation;

/// The 32-bit hash of a stem. Stems that collide, as `moder` and `modul` do, are one term to Codex.
pub type Term = u32;

/// What a character with no ASCII spelling becomes.
const UNKNOWN: &str = "[?]";

static TOKENIZER: LazyLock<DefaultTokenizer> = LazyLock::new(|| DefaultTokenizer::new(Language::English));

/// One word of a text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    /// The word in lower-case ASCII.
    pub text: String,
    /// `None` for a stop word.
    pub stem: Option<String>,
    /// The bytes of the original text that it came from.
    pub span: Range<usize>,
}

impl Word {
    pub fn term(&self) -> Option<Term> {
        self.stem.as_deref().map(Term::embed)
    }
}

/// The stems of a text as they are indexed: in order, with repeats, without stop words.
pub fn tokens(text: &str) -> Vec<String> {
    TOKENIZER.tokenize(text)
}

/// The terms of a text, in order and with repeats.
pub fn terms(text: &str) -> Vec<Term> {
    tokens(text).iter().map(|stem| Term::embed(stem)).collect()
}

/// Every word of a text, stop words included.
pub fn words(text: &str) -> Vec<Word> {
    let (ascii, origins) = transliterate_with_origins(text);
    let word = |(start, word): (usize, &str)| Word {
        text: word.to_ascii_lowercase(),
        stem: tokens(word).pop(),
        span: origins[start].start..origins[start + word.len() - 1].end,
    };
    ascii.unicode_word_indices().map(word).collect()
}

/// The byte ranges of the words of `text` that share a term with `query`. They are in order and do not overlap.
pub fn matches(text: &str, query: &str) -> Vec<Range<usize>> {
    let wanted: FxHashSet<Term> = terms(query).into_iter().collect();
    let mut spans: Vec<Range<usize>> = Vec::new();
    for word in words(text)
        .into_iter()
        .filter(|word| word.term().is_some_and(|term| wanted.contains(&term)))
    {
        match spans.last_mut() {
            // One character can spell several words, as an emoji does.
            Some(last) if last.end > word.span.start => last.end = word.span.end,
            _ => spans.push(word.span),
        }
    }
    spans
}

/// The text in ASCII. From its first other character on, control characters are deleted, which joins lines.
pub(super) fn transliterate(text: &str) -> Cow<'_, str> {
    let (plain, mut rest) = text.split_at(plain_start(text));
    if rest.is_empty() {
        return text.into();
    }
    // `deunicode` would look up every later character. Printable ones spell themselves, so their runs are copied.
    let is_printable = |byte: u8| (b' '..=b'~').contains(&byte);
    let mut ascii = String::with_capacity(text.len());
    ascii.push_str(plain);
    while !rest.is_empty() {
        // A spelling may depend on the next character, so the first printable one goes with the others.
        let (others, after) = rest.split_at(rest.bytes().position(is_printable).map_or(rest.len(), |at| at + 1));
        ascii.extend(others.ascii_chars().map(|spelling| spelling.unwrap_or(UNKNOWN)));
        let printable;
        (printable, rest) = after.split_at(after.bytes().take_while(|&byte| is_printable(byte)).count());
        ascii.push_str(printable);
    }
    ascii.into()
}

/// The length of the start that is kept as it is.
fn plain_start(text: &str) -> usize {
    let is_plain = |byte: &u8| *byte < 0x7f;
    // Without a branch for each byte, this compiles to vector instructions.
    let runs = text.as_bytes().as_chunks::<32>().0.iter();
    let whole = 32
        * runs
            .take_while(|run| run.iter().fold(true, |all, byte| all & is_plain(byte)))
            .count();
    whole + text.bytes().skip(whole).take_while(is_plain).count()
}

/// [`transliterate`], and for each byte of the result the character that it came from.
fn transliterate_with_origins(text: &str) -> (String, Vec<Range<usize>>) {
    let (plain, rest) = text.split_at(plain_start(text));
    let mut ascii = plain.to_owned();
    let mut origins: Vec<_> = (0..plain.len()).map(|at| at..at + 1).collect();
    for ((offset, character), spelling) in rest.char_indices().zip(rest.ascii_chars()) {
        let start = plain.len() + offset;
        ascii.push_str(spelling.unwrap_or(UNKNOWN));
        origins.resize(ascii.len(), start..start + character.len_utf8());
    }
    (ascii, origins)
}
