//! The credentials that servers have repeated in their lists, and every form in which a report might show one.
//!
//! Reports change a server's text before they show it: they lower its case, stem its words, turn it into a wire
//! name, and cut it. Everything here is kept in lower case.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::json_tokens::TokenKind;
use super::search::{MIN_BYTES_INSIDE_A_WORD, Reading, lower_case_readings};
use crate::engine::registry::sanitise;
use crate::engine::search::index::words;

/// A text that shares this many bytes in a row with the surroundings of a secret holds a piece of that secret.
const RUN_BYTES: usize = 12;
/// A smaller piece of a secret gives nothing away.
const MIN_PIECE_BYTES: usize = 3;
/// A shorter secret may well be an ordinary word, such as a key of toolscope's own JSON.
const MIN_DISTINCT_BYTES: usize = 8;
/// A number with fewer digits may well be one of toolscope's own counts.
const MIN_DISTINCT_DIGITS: usize = 6;
/// How much of the text on each side of a tiny secret is kept to recognise it by.
const NEIGHBOUR_BYTES: usize = 4;

/// The longer keys on which a list or a report depends. They stay even if somebody takes one as a password.
const KEYWORDS: [&str; 7] = [
    "description",
    "instructions",
    "namespace",
    "parameters",
    "properties",
    "registry",
    "required",
];

pub struct RepeatedSecrets {
    /// The secrets, and the forms that reports derive from them.
    spellings: BTreeSet<String>,
    /// Each run of bytes in and around a secret, with the part of the run that is secret.
    runs: BTreeMap<[u8; RUN_BYTES], Range<usize>>,
    /// Secrets such as `42`, which are recognised only beside the text that the server put around them.
    tiny: BTreeMap<String, Neighbours>,
}

#[derive(Default)]
struct Neighbours {
    before: BTreeSet<Vec<u8>>,
    after: BTreeSet<Vec<u8>>,
    /// Whether the server also gave it with no text around it.
    has_none: bool,
}

impl RepeatedSecrets {
    pub const fn new() -> Self {
        Self {
            spellings: BTreeSet::new(),
            runs: BTreeMap::new(),
            tiny: BTreeMap::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.spellings.is_empty() && self.tiny.is_empty()
    }

    /// Remembers those of the `secrets` that a token of a server's answer holds, and returns whether there was one.
    pub fn learn(&mut self, secrets: &[String], token: &str, kind: TokenKind) -> bool {
        let mut holds_one = false;
        for reading in lower_case_readings(token) {
            for secret in secrets.iter().filter(|secret| applies(secret, token, kind)) {
                for range in reading.find(secret) {
                    self.add(secret, &reading.bytes, range);
                    holds_one = true;
                }
            }
        }
        holds_one
    }

    /// The parts of `text` that are a secret, a piece of one or a form of one.
    pub fn find(&self, text: &str, kind: TokenKind) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        for reading in lower_case_readings(text) {
            let mut ranges = Vec::new();
            for spelling in self.spellings.iter().filter(|spelling| applies(spelling, text, kind)) {
                ranges.extend(reading.find(spelling));
            }
            if kind == TokenKind::Text {
                ranges.extend(self.find_pieces(&reading));
                ranges.extend(self.find_tiny(&reading));
            }
            found.extend(ranges.into_iter().map(|range| reading.in_text(range)));
        }
        found
    }

    fn add(&mut self, secret: &str, text: &[u8], range: Range<usize>) {
        if is_tiny(secret) {
            self.tiny.entry(secret.to_owned()).or_default().add(text, range);
            return;
        }
        if !self.spellings.contains(secret) {
            self.spellings.extend(forms(secret));
            self.spellings.insert(secret.to_owned());
        }
        if secret.len() >= MIN_BYTES_INSIDE_A_WORD {
            self.add_runs(text, range);
        }
    }

    fn add_runs(&mut self, text: &[u8], secret: Range<usize>) {
        let first_start = (secret.start + MIN_PIECE_BYTES).saturating_sub(RUN_BYTES);
        for start in first_start..=secret.end - MIN_PIECE_BYTES {
            let Some(run) = text[start..].first_chunk() else { break };
            let secret_part = secret.start.saturating_sub(start)..RUN_BYTES.min(secret.end - start);
            self.runs.insert(*run, secret_part);
        }
    }

    fn find_pieces(&self, reading: &Reading) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        for (start, run) in reading.bytes.windows(RUN_BYTES).enumerate() {
            if let Some(secret_part) = self.runs.get(run) {
                found.push(start + secret_part.start..start + secret_part.end);
            }
        }
        found
    }

    fn find_tiny(&self, reading: &Reading) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        for (secret, neighbours) in &self.tiny {
            let ranges = reading.find(secret).into_iter();
            found.extend(ranges.filter(|range| neighbours.surround(&reading.bytes, range)));
        }
        found
    }
}

impl Neighbours {
    fn add(&mut self, text: &[u8], secret: Range<usize>) {
        let before = &text[secret.start.saturating_sub(NEIGHBOUR_BYTES)..secret.start];
        let after = &text[secret.end..text.len().min(secret.end + NEIGHBOUR_BYTES)];
        if !before.is_empty() {
            self.before.insert(before.to_vec());
        }
        // A full stop alone follows too many numbers to tell one from another.
        if after.len() > 1 || (before.is_empty() && !after.is_empty()) {
            self.after.insert(after.to_vec());
        }
        self.has_none |= secret.len() == text.len();
    }

    fn surround(&self, text: &[u8], secret: &Range<usize>) -> bool {
        let before = &text[..secret.start];
        let after = &text[secret.end..];
        let is_whole_text = secret.len() == text.len() || (before.ends_with(b"\"") && after.starts_with(b"\""));
        (self.has_none && is_whole_text)
            || self.before.iter().any(|known| before.ends_with(known))
            || self.after.iter().any(|known| after.starts_with(known))
    }
}

fn is_tiny(secret: &str) -> bool {
    let is_number = secret.bytes().all(|byte| byte.is_ascii_digit());
    secret.len() < MIN_PIECE_BYTES || (is_number && secret.len() < MIN_DISTINCT_DIGITS)
}

/// Whether to look for `secret` in this token. Hiding an ordinary word or number there would break the JSON.
fn applies(secret: &str, token: &str, kind: TokenKind) -> bool {
    match kind {
        TokenKind::Text => true,
        TokenKind::Structure => secret.len() >= MIN_DISTINCT_BYTES && !KEYWORDS.contains(&token),
        TokenKind::Number => secret.len() >= MIN_DISTINCT_DIGITS && token == secret,
    }
}

/// What becomes of a secret in a wire name, and when it is read as words.
fn forms(secret: &str) -> Vec<String> {
    let words = words(secret);
    let texts: Vec<&str> = words.iter().map(|word| word.text.as_str()).collect();
    let mut forms = vec![sanitise(secret), texts.join(" ")];
    for word in &words {
        // The `live` of `sk-live-…` is no secret by itself.
        let is_distinct = word.text.len() >= MIN_DISTINCT_BYTES || word.text.contains(char::is_numeric);
        if is_distinct || words.len() == 1 {
            forms.push(word.text.clone());
            if let Some(stem) = &word.stem {
                forms.push(stem.clone());
            }
        }
    }
    forms.retain(|form| form.len() >= MIN_BYTES_INSIDE_A_WORD && !is_tiny(form));
    forms.retain(|form| form.contains(char::is_alphanumeric));
    forms
}

#[cfg(test)]
mod tests {
    use super::super::search::replace;
    use super::*;

    /// The server has `said` the secret, and a report shows `text`.
    #[track_caller]
    fn check(secret: &str, said: &str, text: &str, expected: &str) {
        let mut repeated = RepeatedSecrets::new();
        assert!(repeated.learn(&[secret.to_ascii_lowercase()], said, TokenKind::Text));
        assert_eq!(replace(text, repeated.find(text, TokenKind::Text)), expected);
    }

    #[test]
    fn derived_forms_are_found() {
        check(
            "BlueStoneware",
            "BlueStoneware",
            "bluestoneware, bluestonewar",
            "***, ***",
        );
        check(
            "blue-horse-7",
            "blue-horse-7",
            "get_blue_horse_7, a blue car",
            "get_***, a blue car",
        );
    }

    #[test]
    fn a_secret_that_was_cut_is_found_by_the_text_beside_it() {
        let said = "Signs in with bluestoneware to the shop";
        check("bluestoneware", said, "Signs in with blues…", "Signs in with ***…");
        check("bluestoneware", said, "…neware to the shop", "…*** to the shop");
        check("bluestoneware", said, "Plays the blues", "Plays the blues");
    }

    #[test]
    fn a_tiny_secret_is_found_only_where_the_server_put_it() {
        let text = "1 tool in 0.149.1: The PIN is 1.";
        check("1", "The PIN is 1.", text, "1 tool in 0.149.1: The PIN is ***.");
    }
}
