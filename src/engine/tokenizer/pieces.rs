//! Splits a text into the pieces that no token reaches across: words, numbers, punctuation and white space.
//!
//! The tokenizer defines this by a regular expression, which takes longer to compile than most commands take to run.

use std::sync::LazyLock;

use regex_syntax::hir::{self, ClassUnicodeRange, HirKind};

const MAX_DIGITS: usize = 3;
const CONTRACTIONS: [&str; 7] = ["'s", "'t", "'re", "'ve", "'m", "'ll", "'d"];

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Upper,
    Lower,
    /// A letter of a script that has no case.
    Caseless,
    /// An accent or another combining mark.
    Mark,
    Number,
    Space,
    Other,
}

/// The characters of each class that has Unicode categories, in sorted ranges.
static CLASSES: LazyLock<Vec<(Class, Vec<ClassUnicodeRange>)>> = LazyLock::new(|| {
    vec![
        (Class::Lower, ranges(r"\p{Ll}")),
        (Class::Caseless, ranges(r"[\p{Lm}\p{Lo}]")),
        (Class::Upper, ranges(r"[\p{Lu}\p{Lt}]")),
        (Class::Mark, ranges(r"\p{M}")),
        (Class::Number, ranges(r"\p{N}")),
    ]
});

/// The length in bytes of the first piece of a text that is not empty.
pub fn first_length(text: &str) -> usize {
    word(text)
        .or_else(|| number(text))
        .or_else(|| punctuation(text))
        .unwrap_or_else(|| white_space(text))
}

/// A word takes one space or sign before it, and a contraction after it.
fn word(text: &str) -> Option<usize> {
    let first = text.chars().next()?;
    let can_lead = matches!(class(first), Class::Mark | Class::Space | Class::Other) && !is_line_break(first);
    let starts: &[usize] = if can_lead { &[first.len_utf8(), 0] } else { &[0] };

    for letters in [ending_in_lower_case, upper_case] {
        for &start in starts {
            if let Some(length) = letters(&text[start..]) {
                let end = start + length;
                return Some(end + contraction(&text[end..]));
            }
        }
    }
    None
}

/// Any capitals, and then at least one small letter. Caseless letters and marks count as either.
fn ending_in_lower_case(text: &str) -> Option<usize> {
    let capitals = run(text, may_be_upper);
    let small_letters = run(&text[capitals..], may_be_lower);
    if small_letters > 0 {
        return Some(capitals + small_letters);
    }
    let (offset, last) = text[..capitals].rmatch_indices(may_be_lower).next()?;
    Some(offset + last.len())
}

fn upper_case(text: &str) -> Option<usize> {
    Some(run(text, may_be_upper)).filter(|&length| length > 0)
}

/// The length of the contraction at the start of the text, or 0.
fn contraction(text: &str) -> usize {
    // Unicode takes the long s for a form of s.
    if text.starts_with("'ſ") {
        return "'ſ".len();
    }
    for contraction in CONTRACTIONS {
        if let Some(start) = text.get(..contraction.len())
            && start.eq_ignore_ascii_case(contraction)
        {
            return contraction.len();
        }
    }
    0
}

fn number(text: &str) -> Option<usize> {
    let digits = text.chars().take(MAX_DIGITS).take_while(|&c| class(c) == Class::Number);
    Some(digits.map(char::len_utf8).sum()).filter(|&length| length > 0)
}

/// Signs take one space before them, and any line breaks and slashes after them.
fn punctuation(text: &str) -> Option<usize> {
    let start = usize::from(text.starts_with(' '));
    let end = start + run(&text[start..], |c| matches!(class(c), Class::Mark | Class::Other));
    if end == start {
        return None;
    }
    Some(end + run(&text[end..], |c| is_line_break(c) || c == '/'))
}

/// White space ends with its last line break. If it has none, it leaves its last character to the next piece.
fn white_space(text: &str) -> usize {
    let space = &text[..run(text, char::is_whitespace)];
    if let Some(last_break) = space.rfind(is_line_break) {
        return last_break + 1;
    }
    match space.char_indices().next_back() {
        Some((last, _)) if last > 0 && space.len() < text.len() => last,
        _ => space.len(),
    }
}

/// The length of the start of the text whose characters all pass the test.
fn run(text: &str, passes: impl Fn(char) -> bool) -> usize {
    text.find(|c| !passes(c)).unwrap_or(text.len())
}

fn may_be_upper(c: char) -> bool {
    matches!(class(c), Class::Upper | Class::Caseless | Class::Mark)
}

fn may_be_lower(c: char) -> bool {
    matches!(class(c), Class::Lower | Class::Caseless | Class::Mark)
}

fn is_line_break(c: char) -> bool {
    matches!(c, '\r' | '\n')
}

fn class(c: char) -> Class {
    match c {
        'a'..='z' => Class::Lower,
        'A'..='Z' => Class::Upper,
        '0'..='9' => Class::Number,
        _ if c.is_whitespace() => Class::Space,
        _ if c.is_ascii() => Class::Other,
        _ => class_beyond_ascii(c),
    }
}

fn class_beyond_ascii(c: char) -> Class {
    for (class, ranges) in CLASSES.iter() {
        let position = ranges.partition_point(|range| range.end() < c);
        if ranges.get(position).is_some_and(|range| range.start() <= c) {
            return *class;
        }
    }
    Class::Other
}

fn ranges(pattern: &str) -> Vec<ClassUnicodeRange> {
    match regex_syntax::parse(pattern).map(hir::Hir::into_kind) {
        Ok(HirKind::Class(hir::Class::Unicode(class))) => class.ranges().to_vec(),
        _ => unreachable!("{pattern} is a class of characters"),
    }
}
