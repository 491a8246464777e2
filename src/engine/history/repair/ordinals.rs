//! Keeps the ordinals of a paginated copy in sequence, after a repair has added, moved or dropped a line.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::value::RawValue;

#[derive(Default)]
pub struct Numbering {
    /// The ordinal that the next line should have, once a line has had one.
    next: Option<u64>,
    /// Whether lines get that ordinal, instead of keeping their own.
    pub has_started: bool,
}

#[derive(Deserialize)]
struct NumberedLine<'a> {
    #[serde(borrow)]
    ordinal: &'a RawValue,
}

impl Numbering {
    /// The next line of the copy. Nothing in it changes but the digits of its ordinal.
    pub fn number<'a>(&mut self, line: &'a [u8]) -> Cow<'a, [u8]> {
        let Ok(NumberedLine { ordinal }) = serde_json::from_slice(line) else {
            return line.into();
        };
        let digits = ordinal.get();
        let Ok(written) = digits.parse::<u64>() else {
            return line.into();
        };
        let wanted = match self.next {
            Some(next) if self.has_started => next,
            _ => written,
        };
        self.next = Some(wanted.saturating_add(1));
        if wanted == written {
            return line.into();
        }

        let start = digits.as_ptr().addr() - line.as_ptr().addr();
        let new_digits = wanted.to_string();
        [&line[..start], new_digits.as_bytes(), &line[start + digits.len()..]]
            .concat()
            .into()
    }
}
