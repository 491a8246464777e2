//! Looks for the fragments of a file that spell a text.
//!
//! White space is left out of the comparison, because servers trim, dedent and join what their source has.

use std::ops::Range;

use super::language::Language;
use super::scan::Fragment;

/// Fragments that spell less than half of a text count only if they spell this many bytes of it.
const MIN_PARTIAL_BYTES: usize = 24;
/// Code of more bytes than this between two fragments is no placeholder or operand.
const MAX_EXPRESSION_BYTES: usize = 200;

/// A text, or some of it, in one file.
pub struct Occurrence {
    /// The fragments that spell it.
    pub fragments: Range<usize>,
    /// For each character of the text that is not white space, where it is written. `None` if the code computes it.
    pub spelling: Vec<Option<Spelt>>,
    pub fit: Fit,
}

#[derive(Clone)]
pub struct Spelt {
    pub fragment: usize,
    pub span: Range<usize>,
}

/// How well fragments match a text. The best sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Whole,
    /// The fragment has more, as a docstring has whose first paragraph is the description.
    Within,
    /// This many characters come from elsewhere.
    Missing(usize),
}

/// The fragments of a file, ready to be compared with many texts.
pub struct Searchable<'a> {
    pub code: &'a str,
    pub language: Language,
    pub fragments: Vec<Fragment>,
    /// The text of each fragment without its white space.
    squeezed: Vec<String>,
}

impl<'a> Searchable<'a> {
    pub fn new(code: &'a str, language: Language) -> Self {
        let fragments = super::scan::fragments(code, language);
        let mut squeezed = Vec::new();
        for fragment in &fragments {
            squeezed.push(fragment.visible_characters().map(|character| character.value).collect());
        }
        Self { code, language, fragments, squeezed }
    }

    pub fn find(&self, text: &str) -> Vec<Occurrence> {
        let wanted: String = text.split_whitespace().collect();
        let mut found = Vec::new();
        if wanted.is_empty() {
            return found;
        }

        let mut first = 0;
        while first < self.fragments.len() {
            if let Some(occurrence) = self.run_from(first, &wanted) {
                first = occurrence.fragments.end;
                found.push(occurrence);
            } else {
                found.extend(self.within(first, &wanted));
                first += 1;
            }
        }
        found
    }

    /// The code between a fragment and the one before it, with their quotes.
    pub fn joint_before(&self, fragment: usize) -> &'a str {
        &self.code[self.fragments[fragment - 1].span.end..self.fragments[fragment].span.start]
    }

    /// Whether nothing but quotes, white space and an operator stand between a fragment and the one before it.
    pub fn is_joined_to_previous(&self, fragment: usize) -> bool {
        let joint = self.joint_before(fragment);
        joint.chars().all(|c| c.is_whitespace() || "\"'`+,\\fr".contains(c))
    }

    /// Follows the text through the fragments from `first` on, for as long as they spell it.
    fn run_from(&self, first: usize, wanted: &str) -> Option<Occurrence> {
        if self.squeezed[first].is_empty() || !wanted.contains(&self.squeezed[first]) {
            return None;
        }

        let mut spelling = Vec::new();
        let mut spelt_bytes = 0;
        let mut rest = wanted;
        let mut end = first;
        while end < self.fragments.len() && !rest.is_empty() {
            let squeezed = &self.squeezed[end];
            let Some((skipped, after)) = rest.split_once(squeezed) else {
                break;
            };
            if end > first && !self.may_continue_at(end, skipped) {
                break;
            }
            spelling.extend(skipped.chars().map(|_| None));
            spelling.extend(self.spelling_of(end));
            spelt_bytes += squeezed.len();
            rest = after;
            end += 1;
        }
        spelling.extend(rest.chars().map(|_| None));

        if spelt_bytes < MIN_PARTIAL_BYTES.min(wanted.len().div_ceil(2)) {
            return None;
        }
        let fit = match spelling.iter().filter(|spelt| spelt.is_none()).count() {
            0 => Fit::Whole,
            missing => Fit::Missing(missing),
        };
        Some(Occurrence { fragments: first..end, spelling, fit })
    }

    /// Whether a text can go on in this fragment, after `skipped` of it has come from the code before the fragment.
    fn may_continue_at(&self, fragment: usize, skipped: &str) -> bool {
        let joint = self.joint_before(fragment);
        if self.is_joined_to_previous(fragment) {
            return skipped.is_empty();
        }
        joint.len() <= MAX_EXPRESSION_BYTES
    }

    /// The places where the text is a part of a docstring, a doc comment or a YAML file.
    fn within(&self, position: usize, wanted: &str) -> Vec<Occurrence> {
        let fragment = &self.fragments[position];
        let mut found = Vec::new();
        if !fragment.quoting.is_for_documentation() && self.language != Language::Yaml {
            return found;
        }

        let squeezed = &self.squeezed[position];
        for (offset, _) in squeezed.match_indices(wanted) {
            // Documentation that only mentions the text further down is not its source.
            if offset > 0 && self.language != Language::Yaml {
                break;
            }
            let skipped = squeezed[..offset].chars().count();
            let spelling = self.spelling_of(position).skip(skipped).take(wanted.chars().count());
            found.push(Occurrence {
                fragments: position..position + 1,
                spelling: spelling.collect(),
                fit: Fit::Within,
            });
        }
        found
    }

    fn spelling_of(&self, fragment: usize) -> impl Iterator<Item = Option<Spelt>> {
        let characters = self.fragments[fragment].visible_characters();
        characters.map(move |character| Some(Spelt { fragment, span: character.span.clone() }))
    }
}

impl Occurrence {
    /// The code from the first character of the text to its last.
    pub fn span(&self) -> Range<usize> {
        let mut spelt = self.spelling.iter().flatten();
        let first = spelt.next().expect("an occurrence spells some of its text");
        first.span.start..spelt.last().unwrap_or(first).span.end
    }

    pub fn missing(&self) -> usize {
        match self.fit {
            Fit::Whole | Fit::Within => 0,
            Fit::Missing(count) => count,
        }
    }
}
