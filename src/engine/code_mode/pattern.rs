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
        built.map(Self).map_err(|error| match error {
            regex::Error::CompiledTooBig(_) => PatternError::TooLarge,
            _ => PatternError::Invalid("a range or a count is out of order, or groups nest too deeply"),
        })
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.0.is_match(text)
    }

    /// The first match that starts at or after `from`.
    pub fn find_at(&self, text: &str, from: usize) -> Option<Range<usize>> {
        self.0.find_at(text, from).map(|found| found.range())
    }

    pub fn find_all<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        self.0.find_iter(text).map(|found| found.range())
    }
}

enum Atom {
    Char(char),
    /// A class in the other syntax, which may also stand inside a class there.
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

struct Rewriter<'a> {
    rest: Peekable<Chars<'a>>,
}

impl Rewriter<'_> {
    fn pattern(&mut self) -> Result<String, PatternError> {
        let (mut text, mut depth, mut repeatable) = (String::new(), 0_usize, false);
        while let Some(c) = self.rest.next() {
            if let Some(quantifier) = self.quantifier(c) {
                if !std::mem::take(&mut repeatable) {
                    return Err(PatternError::Invalid(
                        "a *, + or ? has nothing to repeat (try .* for \"anything\")",
                    ));
                }
                text += &quantifier;
                text.extend(self.rest.next_if_eq(&'?'));
                continue;
            }
            repeatable = !"(|^$".contains(c);
            text += &match c {
                '(' => {
                    depth += 1;
                    self.group()?.into()
                }
                ')' => {
                    depth = depth.checked_sub(1).ok_or(PatternError::Invalid("a ) has no ("))?;
                    c.into()
                }
                '|' | '^' | '$' => c.into(),
                '.' => r"[^\n\r\u2028\u2029]".into(),
                '[' => self.class()?,
                '\\' => match self.rest.next_if(|c| matches!(c, 'b' | 'B' | '1'..='9')) {
                    Some(edge @ ('b' | 'B')) => format!(r"(?-u:\{edge})"),
                    Some(_) => return Err(PatternError::Unsupported("backreferences")),
                    None => self.escape()?.text(),
                },
                _ => Atom::Char(c).text(),
            };
        }
        if depth > 0 {
            Err(PatternError::Unfinished("a )"))
        } else {
            Ok(text)
        }
    }

    /// A `{` that starts no count is an ordinary character.
    fn quantifier(&mut self, first: char) -> Option<String> {
        if first != '{' {
            return "*+?".contains(first).then(|| first.into());
        }
        let mut ahead = self.rest.clone();
        let count: String = std::iter::from_fn(|| ahead.next_if(|c| c.is_ascii_digit() || *c == ',')).collect();
        let is_count = count.starts_with(|c: char| c.is_ascii_digit()) && count.matches(',').count() < 2;
        (is_count && ahead.next() == Some('}')).then(|| {
            self.rest = ahead;
            format!("{{{count}}}")
        })
    }

    fn group(&mut self) -> Result<&'static str, PatternError> {
        if self.rest.next_if_eq(&'?').is_some() {
            match (self.rest.next(), self.rest.peek()) {
                (Some(':'), _) => {}
                (Some('=' | '!'), _) | (Some('<'), Some('=' | '!')) => {
                    return Err(PatternError::Unsupported("look-arounds"));
                }
                (Some('<'), _) => drop(self.rest.find(|&c| c == '>').ok_or(PatternError::Unfinished("a >"))?),
                (None, _) => return Err(PatternError::Unfinished("a )")),
                _ => return Err(PatternError::Invalid("(? must go on with : or <name>")),
            }
        }
        Ok("(?:")
    }

    fn class(&mut self) -> Result<String, PatternError> {
        let negated = self.rest.next_if_eq(&'^').is_some();
        let mut members = String::new();
        while let Some(first) = self.class_atom()? {
            members += &first.text();
            let mut ahead = self.rest.clone();
            if ahead.next() == Some('-') && ahead.peek() != Some(&']') {
                self.rest = ahead;
                let Some(last) = self.class_atom()? else { break };
                let is_range = matches!((first, &last), (Atom::Char(_), Atom::Char(_)));
                members += if is_range { "-" } else { r"\-" };
                members += &last.text();
            }
        }
        Ok(match (negated, members.is_empty()) {
            (true, true) => ANYTHING.into(),
            (false, true) => NOTHING.into(),
            (true, false) => format!("[^{members}]"),
            (false, false) => format!("[{members}]"),
        })
    }

    /// The next member of a class, or `None` at its end.
    fn class_atom(&mut self) -> Result<Option<Atom>, PatternError> {
        match self.rest.next().ok_or(PatternError::Unfinished("a ]"))? {
            ']' => Ok(None),
            '\\' => self.escape().map(Some),
            c => Ok(Some(Atom::Char(c))),
        }
    }

    fn escape(&mut self) -> Result<Atom, PatternError> {
        Ok(
            match self
                .rest
                .next()
                .ok_or(PatternError::Unfinished("a character after \\"))?
            {
                'd' => Atom::Class("[0-9]"),
                'D' => Atom::Class("[^0-9]"),
                'w' => Atom::Class("[0-9A-Za-z_]"),
                'W' => Atom::Class("[^0-9A-Za-z_]"),
                's' => Atom::Class(r"[\s\uFEFF--\x85]"),
                'S' => Atom::Class(r"[\S\x85--\uFEFF]"),
                'n' => Atom::Char('\n'),
                'r' => Atom::Char('\r'),
                't' => Atom::Char('\t'),
                'f' => Atom::Char('\x0c'),
                'v' => Atom::Char('\x0b'),
                'b' => Atom::Char('\x08'),
                '0' => Atom::Char('\0'),
                'x' => self.code(2)?.unwrap_or(Atom::Char('x')),
                'u' => self.code(4)?.unwrap_or(Atom::Char('u')),
                'c' => Atom::Char(
                    self.rest
                        .next_if(char::is_ascii_alphabetic)
                        .map_or('c', |c| char::from(c as u8 % 32)),
                ),
                'k' if self.rest.peek() == Some(&'<') => return Err(PatternError::Unsupported("backreferences")),
                c => Atom::Char(c),
            },
        )
    }

    /// The character with the code that follows, if that has this many hexadecimal digits.
    fn code(&mut self, digits: usize) -> Result<Option<Atom>, PatternError> {
        let hex: String = self
            .rest
            .clone()
            .take(digits)
            .take_while(char::is_ascii_hexdigit)
            .collect();
        let Some(code) = u32::from_str_radix(&hex, 16).ok().filter(|_| hex.len() == digits) else {
            return Ok(None);
        };
        self.rest.nth(digits - 1);
        let half = PatternError::Invalid("type the character itself, not its surrogate halves");
        char::from_u32(code).map(|c| Some(Atom::Char(c))).ok_or(half)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(pattern: &str, matching: &str, other: &str) {
        let pattern = Pattern::new(pattern).unwrap();
        assert_eq!((pattern.is_match(matching), pattern.is_match(other)), (true, false));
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
