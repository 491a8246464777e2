//! A JavaScript regular expression with the `i` flag, run on an engine that needs only linear time.
//!
//! The two syntaxes differ in small ways, so the pattern is rewritten piece by piece. What needs backtracking
//! (look-around and backreferences) is refused, which is why no pattern can hang.

use std::iter::Peekable;
use std::ops::Range;
use std::str::Chars;

use regex::{Regex, RegexBuilder};

const MAX_COMPILED_BYTES: usize = 1 << 20;

pub struct Pattern(Regex);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PatternError {
    #[error("the pattern is not finished: it needs {0}")]
    Unfinished(&'static str),
    #[error("toolscope does not run {0}, since they can take exponential time")]
    Unsupported(&'static str),
    #[error("the pattern is not valid JavaScript: {0}")]
    Invalid(&'static str),
    #[error("the pattern is too large: use smaller counts in {{…}}")]
    TooLarge,
}

impl Pattern {
    pub fn new(source: &str) -> Result<Self, PatternError> {
        let rewritten = Rewriter { rest: source.chars().peekable() }.pattern()?;
        let built = RegexBuilder::new(&rewritten)
            .case_insensitive(true)
            .size_limit(MAX_COMPILED_BYTES)
            .build();
        match built {
            Ok(regex) => Ok(Self(regex)),
            Err(regex::Error::CompiledTooBig(_)) => Err(PatternError::TooLarge),
            Err(_) => Err(PatternError::Invalid(
                "a range or a count is out of order, or groups nest too deeply",
            )),
        }
    }

    /// The first match that starts at or after `from`.
    pub fn find_at(&self, text: &str, from: usize) -> Option<Range<usize>> {
        self.0.find_at(text, from).map(|found| found.range())
    }

    pub fn find_all<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        self.0.find_iter(text).map(|found| found.range())
    }
}

/// A piece of a pattern that matches one character.
enum Atom {
    Char(char),
    /// A class in the `regex` crate's syntax, where it may also stand inside another class.
    Class(&'static str),
}

const ANYTHING: &str = r"[\s\S]";
const NOTHING: &str = r"[^\s\S]";

impl Atom {
    fn text(&self) -> String {
        match self {
            Self::Char(c) => regex::escape(c.encode_utf8(&mut [0; 4])),
            Self::Class(class) => (*class).into(),
        }
    }
}

/// Reads JavaScript's syntax and writes the `regex` crate's. Each method starts after the character that selects it.
struct Rewriter<'a> {
    rest: Peekable<Chars<'a>>,
}

impl Rewriter<'_> {
    fn pattern(&mut self) -> Result<String, PatternError> {
        let mut text = String::new();
        let mut open_groups = 0_usize;
        let mut can_repeat = false;
        while let Some(c) = self.rest.next() {
            if let Some(quantifier) = self.quantifier(c) {
                if !can_repeat {
                    return Err(PatternError::Invalid(
                        "a *, + or ? has nothing to repeat (try .* for \"anything\")",
                    ));
                }
                can_repeat = false;
                text += &quantifier;
                let is_lazy = self.skip('?');
                if is_lazy {
                    text.push('?');
                }
                continue;
            }

            can_repeat = !matches!(c, '(' | '|' | '^' | '$');
            match c {
                '(' => {
                    self.skip_group_prefix()?;
                    open_groups += 1;
                    text += "(?:";
                }
                ')' => {
                    open_groups = open_groups
                        .checked_sub(1)
                        .ok_or(PatternError::Invalid("a ) has no ("))?;
                    text.push(c);
                }
                '|' | '^' | '$' => text.push(c),
                '.' => text += r"[^\n\r\u2028\u2029]",
                '[' => text += &self.class()?,
                '\\' => text += &self.escape_outside_class()?,
                _ => text += &Atom::Char(c).text(),
            }
        }
        if open_groups > 0 {
            return Err(PatternError::Unfinished("a )"));
        }
        Ok(text)
    }

    /// Skips the next character if it is this one, and returns whether it was.
    fn skip(&mut self, expected: char) -> bool {
        self.rest.next_if_eq(&expected).is_some()
    }

    fn quantifier(&mut self, first: char) -> Option<String> {
        match first {
            '*' | '+' | '?' => Some(first.into()),
            '{' => self.count(),
            _ => None,
        }
    }

    /// Reads `{2}`, `{2,}` or `{2,5}`. In JavaScript, any other `{` is an ordinary character.
    fn count(&mut self) -> Option<String> {
        let mut ahead = self.rest.clone();
        let mut count = String::new();
        while let Some(c) = ahead.next_if(|c| c.is_ascii_digit() || *c == ',') {
            count.push(c);
        }
        let is_count = count.starts_with(|c: char| c.is_ascii_digit()) && count.matches(',').count() < 2;
        if !is_count || ahead.next() != Some('}') {
            return None;
        }
        self.rest = ahead;
        Some(format!("{{{count}}}"))
    }

    /// Skips `?:` or `?<name>`. A filter never reads its groups, so all kinds are the same here.
    fn skip_group_prefix(&mut self) -> Result<(), PatternError> {
        if !self.skip('?') {
            return Ok(());
        }
        match (self.rest.next(), self.rest.peek()) {
            (Some(':'), _) => Ok(()),
            (Some('=' | '!'), _) | (Some('<'), Some('=' | '!')) => Err(PatternError::Unsupported("look-arounds")),
            (Some('<'), _) => match self.rest.find(|&c| c == '>') {
                Some(_) => Ok(()),
                None => Err(PatternError::Unfinished("a >")),
            },
            (Some(_), _) => Err(PatternError::Invalid("(? must go on with : or <name>")),
            (None, _) => Err(PatternError::Unfinished("a )")),
        }
    }

    fn class(&mut self) -> Result<String, PatternError> {
        let is_negated = self.skip('^');
        let mut members = String::new();
        while let Some(first) = self.class_atom()? {
            members += &first.text();
            let mut ahead = self.rest.clone();
            if ahead.next() == Some('-') && ahead.peek() != Some(&']') {
                self.rest = ahead;
                let Some(last) = self.class_atom()? else { break };
                // Next to a class, as in `[\w-.]`, JavaScript takes the dash for an ordinary character.
                let is_range = matches!((first, &last), (Atom::Char(_), Atom::Char(_)));
                members += if is_range { "-" } else { r"\-" };
                members += &last.text();
            }
        }
        Ok(match (is_negated, members.is_empty()) {
            (true, true) => ANYTHING.into(),
            (false, true) => NOTHING.into(),
            (true, false) => format!("[^{members}]"),
            (false, false) => format!("[{members}]"),
        })
    }

    /// The next member of a class, or `None` at its end.
    fn class_atom(&mut self) -> Result<Option<Atom>, PatternError> {
        match self.rest.next() {
            None => Err(PatternError::Unfinished("a ]")),
            Some(']') => Ok(None),
            Some('\\') => self.escape().map(Some),
            Some(c) => Ok(Some(Atom::Char(c))),
        }
    }

    fn escape_outside_class(&mut self) -> Result<String, PatternError> {
        // JavaScript's word boundaries know only ASCII.
        if self.skip('b') {
            return Ok(r"(?-u:\b)".into());
        }
        if self.skip('B') {
            return Ok(r"(?-u:\B)".into());
        }
        if let Some('1'..='9') = self.rest.peek() {
            return Err(PatternError::Unsupported("backreferences"));
        }
        Ok(self.escape()?.text())
    }

    fn escape(&mut self) -> Result<Atom, PatternError> {
        let Some(escaped) = self.rest.next() else {
            return Err(PatternError::Unfinished("a character after \\"));
        };
        let atom = match escaped {
            'd' => Atom::Class("[0-9]"),
            'D' => Atom::Class("[^0-9]"),
            'w' => Atom::Class("[0-9A-Za-z_]"),
            'W' => Atom::Class("[^0-9A-Za-z_]"),
            // Unlike Unicode's, JavaScript's white space has the byte-order mark and lacks the next-line character.
            's' => Atom::Class(r"[\s\uFEFF--\x85]"),
            'S' => Atom::Class(r"[\S\x85--\uFEFF]"),
            'n' => Atom::Char('\n'),
            'r' => Atom::Char('\r'),
            't' => Atom::Char('\t'),
            'f' => Atom::Char('\x0c'),
            'v' => Atom::Char('\x0b'),
            'b' => Atom::Char('\x08'),
            '0' => Atom::Char('\0'),
            'x' => Atom::Char(self.hex_character(2)?.unwrap_or('x')),
            'u' => Atom::Char(self.hex_character(4)?.unwrap_or('u')),
            'c' => Atom::Char(self.control_character().unwrap_or('c')),
            'k' if self.rest.peek() == Some(&'<') => return Err(PatternError::Unsupported("backreferences")),
            other => Atom::Char(other),
        };
        Ok(atom)
    }

    /// Reads the letter of an escape such as `\cJ`, which stands for Ctrl+J.
    fn control_character(&mut self) -> Option<char> {
        let letter = self.rest.next_if(char::is_ascii_alphabetic)?;
        Some(char::from(letter as u8 % 32))
    }

    /// Reads a character's code, if this many hexadecimal digits follow.
    fn hex_character(&mut self, digits: usize) -> Result<Option<char>, PatternError> {
        let mut ahead = self.rest.clone();
        let mut code = 0;
        for _ in 0..digits {
            let Some(digit) = ahead.next().and_then(|c| c.to_digit(16)) else {
                return Ok(None);
            };
            code = code * 16 + digit;
        }
        self.rest = ahead;
        match char::from_u32(code) {
            Some(character) => Ok(Some(character)),
            None => Err(PatternError::Invalid(
                "type the character itself, not its surrogate halves",
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(pattern: &str, matching: &str, other: &str) {
        let pattern = Pattern::new(pattern).unwrap();
        assert!(pattern.find_at(matching, 0).is_some());
        assert!(pattern.find_at(other, 0).is_none());
    }

    #[test]
    fn patterns_mean_what_they_mean_in_javascript() {
        check("pull.?REQUEST", "pull_request", "pull\nrequest");
        check(r"^\w+$", "a_1", "é");
        check(r"\bissue\b", "éissue", "create_issue");
        check("a{,2}|args: {", "args: {", "aa");
        check(r"[\w-.]x[[]", "-x[", " x[");
        check("a[^]b", "a\nb", "ab");
        check(r"\/\p\u00e9\s", "/pÉ\u{feff}", "/pe ");
        check("[a&&b]|(?<n>x){2}?", "&", "x");
    }

    #[test]
    fn a_pattern_that_cannot_run_says_why() {
        let error = |pattern| Pattern::new(pattern).err();
        assert_eq!(error("(a|b"), Some(PatternError::Unfinished("a )")));
        assert_eq!(error("[a-"), Some(PatternError::Unfinished("a ]")));
        assert_eq!(error("a(?!b)"), Some(PatternError::Unsupported("look-arounds")));
        assert_eq!(error(r"(a)\1"), Some(PatternError::Unsupported("backreferences")));
        assert_eq!(error("(.{999}){999}"), Some(PatternError::TooLarge));
        assert!(matches!(
            (error("*issue"), error("a**")),
            (Some(PatternError::Invalid(_)), Some(PatternError::Invalid(_)))
        ));
    }
}
