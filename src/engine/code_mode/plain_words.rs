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
        let mut first: Option<usize> = None;
        for word in &self.0 {
            // Once one word is found, the others matter only if they start before it.
            let end = match first {
                Some(start) => text.len().min(start + word.needle().len()),
                None => text.len(),
            };
            if let Some(offset) = word.find(&text[from..end]) {
                first = Some(from + offset);
            }
        }
        first
    }
}
