//! A pattern that is only plain words as alternatives. Most are, and looking for each word is far quicker than running
//! a regular expression, which matters when hundreds of queries are tried.

use memchr::memmem::Finder;

pub struct PlainWords(Vec<Finder<'static>>);

impl PlainWords {
    /// Returns `None` if the pattern has any other syntax, or a letter whose case ASCII does not settle.
    pub fn of(pattern: &str) -> Option<Self> {
        if !pattern.chars().all(|c| c.is_ascii_alphanumeric() || " _-|".contains(c)) {
            return None;
        }
        let lower_case = pattern.to_ascii_lowercase();
        Some(Self(
            lower_case
                .split('|')
                .map(|word| Finder::new(word).into_owned())
                .collect(),
        ))
    }

    /// Where the first match starts, at or after `from`, in a text whose ASCII letters are in lower case.
    pub(super) fn start_of_match(&self, text: &[u8], from: usize) -> Option<usize> {
        let rest = &text[from..];
        let first = self.0.iter().filter_map(|word| word.find(rest)).min()?;
        Some(from + first)
    }
}
