//! Finds a secret in a text, however the text escapes it, and replaces it.

use std::ops::Range;

/// What stands in the place of a secret.
pub const MASK: &str = "***";

/// A shorter value, such as `1`, is found only where it is no part of a longer word.
pub const MIN_BYTES_INSIDE_A_WORD: usize = 5;

/// One way to read a text: as it is written, or with its escapes decoded.
pub struct Reading {
    pub bytes: Vec<u8>,
    /// Where in the text each byte starts, and then where the text ends. Empty if the bytes are the text's own.
    offsets: Vec<usize>,
}

/// An escape such as `\u00e4` or `%40`.
struct Escape {
    written_length: usize,
    meaning: Vec<u8>,
}

/// The text as it is written, and also decoded if it may hold escapes.
pub fn readings(text: &str) -> Vec<Reading> {
    let mut readings = vec![Reading { bytes: text.into(), offsets: Vec::new() }];
    if text.contains(['\\', '%']) {
        readings.push(Reading::decoded(text.as_bytes()));
    }
    readings
}

/// The [`readings`] of a text in lower case.
pub fn lower_case_readings(text: &str) -> Vec<Reading> {
    let mut readings = readings(text);
    for reading in &mut readings {
        reading.bytes.make_ascii_lowercase();
    }
    readings
}

/// `text` with one mask for each group of ranges that touch or overlap.
pub fn replace(text: &str, ranges: Vec<Range<usize>>) -> String {
    replace_within(text, 0..text.len(), ranges)
}

/// Like [`replace`], for one part of `text`. A secret that spans several parts has its mask in the first.
pub fn replace_within(text: &str, part: Range<usize>, ranges: Vec<Range<usize>>) -> String {
    let mut shown = String::new();
    let mut copied = part.start;
    for range in merged(text, ranges) {
        if range.end <= part.start || range.start >= part.end {
            continue;
        }
        if range.start >= part.start {
            shown.push_str(&text[copied..range.start]);
            shown.push_str(MASK);
        }
        copied = range.end.min(part.end);
    }
    shown.push_str(&text[copied..part.end]);
    shown
}

/// The ranges in order, widened to whole characters, and joined where they touch.
fn merged(text: &str, mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    let mut merged: Vec<Range<usize>> = Vec::new();
    for range in ranges {
        let start = text.floor_char_boundary(range.start);
        let end = text.ceil_char_boundary(range.end);
        match merged.last_mut() {
            Some(last) if start <= last.end => last.end = last.end.max(end),
            _ => merged.push(start..end),
        }
    }
    merged
}

impl Reading {
    fn decoded(text: &[u8]) -> Self {
        let mut bytes = Vec::with_capacity(text.len());
        let mut offsets = Vec::with_capacity(text.len() + 1);
        let mut offset = 0;
        while offset < text.len() {
            let written_length = match Escape::at_start_of(&text[offset..]) {
                Some(escape) => {
                    bytes.extend(escape.meaning);
                    escape.written_length
                }
                None => {
                    bytes.push(text[offset]);
                    1
                }
            };
            offsets.resize(bytes.len(), offset);
            offset += written_length;
        }
        offsets.push(text.len());
        Self { bytes, offsets }
    }

    /// Where `secret` stands in [`Self::bytes`].
    pub fn find(&self, secret: &str) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        for start in memchr::memmem::find_iter(&self.bytes, secret) {
            let range = start..start + secret.len();
            if secret.len() >= MIN_BYTES_INSIDE_A_WORD || self.stands_alone(&range) {
                found.push(range);
            }
        }
        found
    }

    /// The part of the text from which these bytes were read.
    pub fn in_text(&self, range: Range<usize>) -> Range<usize> {
        if self.offsets.is_empty() {
            return range;
        }
        self.offsets[range.start]..self.offsets[range.end]
    }

    fn stands_alone(&self, range: &Range<usize>) -> bool {
        let before = self.bytes[..range.start].last();
        let after = self.bytes.get(range.end);
        !before.is_some_and(u8::is_ascii_alphanumeric) && !after.is_some_and(u8::is_ascii_alphanumeric)
    }
}

impl Escape {
    fn at_start_of(text: &[u8]) -> Option<Self> {
        let one_byte = |written_length, byte| Some(Self { written_length, meaning: vec![byte] });
        match text {
            [b'%', digits @ ..] => one_byte(3, hex(digits, 2)? as u8),
            [b'\\', b'x', digits @ ..] => one_byte(4, hex(digits, 2)? as u8),
            [b'\\', b'u', ..] | [b'\\', b'\\', b'u', ..] => Self::unicode(text),
            [b'\\', b'n', ..] => one_byte(2, b'\n'),
            [b'\\', b'r', ..] => one_byte(2, b'\r'),
            [b'\\', b't', ..] => one_byte(2, b'\t'),
            [b'\\', byte, ..] if byte.is_ascii_punctuation() => one_byte(2, *byte),
            _ => None,
        }
    }

    /// One `\uXXXX`, or the two that make up a character such as an emoji.
    fn unicode(text: &[u8]) -> Option<Self> {
        // JSON that is quoted inside other JSON has each backslash twice.
        let opening: &[u8] = if text.starts_with(br"\\") { br"\\u" } else { br"\u" };
        let unit_length = opening.len() + 4;
        let units = text.chunks(unit_length).map_while(|written| {
            let digits = written.strip_prefix(opening)?;
            hex(digits, 4)
        });
        let character = char::decode_utf16(units).next()?.ok()?;
        Some(Self {
            written_length: unit_length * character.len_utf16(),
            meaning: character.to_string().into_bytes(),
        })
    }
}

/// The number that the first `count` bytes spell in hexadecimal.
fn hex(digits: &[u8], count: usize) -> Option<u16> {
    let mut number = 0;
    for &digit in digits.get(..count)? {
        number = number * 16 + char::from(digit).to_digit(16)? as u16;
    }
    Some(number)
}
