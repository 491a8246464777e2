//! Cuts a source file into the fragments of its strings and doc comments.

use std::ops::Range;

use super::escape::read_escape;
use super::language::{Language, Placeholders, Quoting};

/// An unbroken stretch of a literal. A placeholder, or a backslash at the end of a line, starts a new one.
pub struct Fragment {
    /// Its place in the file, without any quotes.
    pub span: Range<usize>,
    pub quoting: Quoting,
    pub characters: Vec<SourceChar>,
}

/// One character of a text, and the code that spells it.
pub struct SourceChar {
    pub value: char,
    pub span: Range<usize>,
}

impl Fragment {
    fn starting(at: usize, quoting: &Quoting) -> Self {
        Self {
            span: at..at,
            quoting: quoting.clone(),
            characters: Vec::new(),
        }
    }

    /// Adds a character that the next `length` bytes spell.
    fn push(&mut self, value: char, length: usize) {
        let start = self.span.end;
        self.span.end += length;
        self.characters.push(SourceChar { value, span: start..self.span.end });
    }

    pub fn visible_characters(&self) -> impl Iterator<Item = &SourceChar> {
        self.characters
            .iter()
            .filter(|character| !character.value.is_whitespace())
    }
}

pub fn fragments(code: &str, language: Language) -> Vec<Fragment> {
    let mut scanner = Scanner { code, language, fragments: Vec::new() };
    if matches!(language, Language::Yaml | Language::Text) {
        scanner.verbatim(0..code.len(), &Quoting::verbatim("", ""));
        return scanner.fragments;
    }

    let mut at = 0;
    while at < code.len() {
        at = scanner.token(at);
    }
    scanner.fragments
}

struct Scanner<'a> {
    code: &'a str,
    language: Language,
    fragments: Vec<Fragment>,
}

impl Scanner<'_> {
    /// Reads whatever starts at this offset, and returns its end.
    fn token(&mut self, at: usize) -> usize {
        let rest = &self.code[at..];
        let next_character = self.code.ceil_char_boundary(at + 1);
        if !rest.starts_with(['"', '\'', '`', '/', '#']) {
            return next_character;
        }

        let has_slash_comments = self.language.line_comment() == "//";
        if has_slash_comments && rest.starts_with("///") {
            return self.line_doc_comment(at);
        }
        if has_slash_comments && rest.starts_with("/*") {
            return self.block_comment(at);
        }
        if rest.starts_with(self.language.line_comment()) {
            return line_end(self.code, at);
        }
        if let Some((quote_length, quoting)) = self.language.string_at(self.code, at) {
            return self.string(at + quote_length, &quoting).unwrap_or(next_character);
        }
        if let Some(literal) = ["'\"'", "'\\\"'", "'`'"]
            .iter()
            .find(|literal| rest.starts_with(**literal))
        {
            return at + literal.len();
        }
        if self.language == Language::JavaScript && rest.starts_with('/') {
            return regular_expression_end(self.code, at).unwrap_or(next_character);
        }
        next_character
    }

    /// Reads a string from just after its opening quote. Returns its end, or `None` if it is never closed.
    fn string(&mut self, start: usize, quoting: &Quoting) -> Option<usize> {
        let mut finished = Vec::new();
        let mut fragment = Fragment::starting(start, quoting);
        while !self.code[fragment.span.end..].starts_with(&quoting.close) {
            let at = fragment.span.end;
            let rest = &self.code[at..];
            if let Some(length) = self.interruption(rest, quoting) {
                finished.push(fragment);
                fragment = Fragment::starting(at + length, quoting);
                continue;
            }

            if rest.starts_with('\n') && !quoting.may_span_lines {
                return None;
            }
            let (value, length) = self.character(rest, quoting)?;
            fragment.push(value, length);
            // Even in a raw string of Python's, a backslash keeps the next character from ending it.
            let is_raw_python = self.language == Language::Python && !quoting.has_escapes;
            if is_raw_python && value == '\\' && rest[1..].starts_with(['\\', '"', '\'']) {
                fragment.push(rest[1..].chars().next()?, 1);
            }
        }

        let end = fragment.span.end + quoting.close.len();
        let is_format_string = self.language == Language::Python && self.code[end..].starts_with(".format(");
        if is_format_string && quoting.placeholders == Placeholders::None {
            return self.string(
                start,
                &Quoting {
                    placeholders: Placeholders::Braces,
                    ..quoting.clone()
                },
            );
        }
        self.fragments.extend(finished);
        self.fragments.push(fragment);
        Some(end)
    }

    /// The length of the placeholder or the line continuation that `rest` starts with.
    fn interruption(&self, rest: &str, quoting: &Quoting) -> Option<usize> {
        if quoting.has_escapes
            && let Some(next_line) = rest.strip_prefix("\\\n").or(rest.strip_prefix("\\\r\n"))
        {
            let skips_indentation = matches!(self.language, Language::Rust | Language::Toml);
            let kept = if skips_indentation {
                next_line.trim_start()
            } else {
                next_line
            };
            return Some(rest.len() - kept.len());
        }
        match quoting.placeholders {
            Placeholders::Braces if rest.starts_with('{') && !rest.starts_with("{{") => placeholder_length(rest),
            Placeholders::Dollar if rest.starts_with("${") => placeholder_length(rest),
            _ => None,
        }
    }

    /// The character that `rest` starts with in a string, and the length of its spelling.
    fn character(&self, rest: &str, quoting: &Quoting) -> Option<(char, usize)> {
        if quoting.has_escapes
            && let Some(escape) = read_escape(rest, self.language)
        {
            return Some(escape);
        }
        let (value, length) = plain_character(rest)?;
        let is_doubled_brace = rest.starts_with("{{") || rest.starts_with("}}");
        if quoting.placeholders == Placeholders::Braces && is_doubled_brace {
            return Some((value, 2));
        }
        Some((value, length))
    }

    fn line_doc_comment(&mut self, start: usize) -> usize {
        let mut end = line_end(self.code, start);
        while let Some((_, next_line)) = self.code[end..].split_once('\n')
            && next_line.trim_start_matches([' ', '\t']).starts_with("///")
        {
            end = line_end(self.code, self.code.len() - next_line.len());
        }
        self.verbatim(start + "///".len()..end, &Quoting::verbatim("", "///"));
        end
    }

    fn block_comment(&mut self, start: usize) -> usize {
        let inside = start + "/*".len();
        let Some(length) = self.code[inside..].find("*/") else {
            return inside;
        };
        if length > 0 && self.code[inside..].starts_with('*') {
            self.verbatim(inside + 1..inside + length, &Quoting::verbatim("*/", "*"));
        }
        inside + length + "*/".len()
    }

    /// Takes text as it is written. The margin of a doc comment counts as part of the line break before it.
    fn verbatim(&mut self, span: Range<usize>, quoting: &Quoting) {
        let mut fragment = Fragment::starting(span.start, quoting);
        while let Some((value, mut length)) = plain_character(&self.code[fragment.span.end..span.end]) {
            let rest = &self.code[fragment.span.end..span.end];
            if value == '\n'
                && !quoting.margin.is_empty()
                && let Some(line) = rest[length..]
                    .trim_start_matches([' ', '\t'])
                    .strip_prefix(quoting.margin)
            {
                length = rest.len() - line.len();
            }
            fragment.push(value, length);
        }
        self.fragments.push(fragment);
    }
}

fn plain_character(rest: &str) -> Option<(char, usize)> {
    if rest.starts_with("\r\n") {
        return Some(('\n', 2));
    }
    let value = rest.chars().next()?;
    Some((value, value.len_utf8()))
}

/// The length up to the brace that closes the first one.
fn placeholder_length(code: &str) -> Option<usize> {
    const MAX_PLACEHOLDER_BYTES: usize = 2000;

    let mut depth = 0;
    for (offset, byte) in code.bytes().enumerate().take(MAX_PLACEHOLDER_BYTES) {
        match byte {
            b'{' => depth += 1,
            b'}' if depth == 1 => return Some(offset + 1),
            b'}' => depth -= 1,
            _ => {}
        }
    }
    None
}

/// The end of JavaScript's regular expression at this slash, whose quotes open no string. A division has none.
fn regular_expression_end(code: &str, slash: usize) -> Option<usize> {
    let before = code[..slash].trim_end();
    if !before.ends_with(['(', ',', '=', ':', '[', '!', '&', '|', '?', '>']) && !before.ends_with("return") {
        return None;
    }
    let mut is_in_class = false;
    let mut characters = code[slash..].char_indices().skip(1);
    while let Some((offset, character)) = characters.next() {
        match character {
            '\n' => return None,
            '\\' => _ = characters.next(),
            '[' => is_in_class = true,
            ']' => is_in_class = false,
            '/' if !is_in_class => return Some(slash + offset + 1),
            _ => {}
        }
    }
    None
}

pub fn line_start(code: &str, at: usize) -> usize {
    code[..at].rfind('\n').map_or(0, |newline| newline + 1)
}

/// The end of the line that holds this offset, before its line ending.
pub fn line_end(code: &str, at: usize) -> usize {
    at + code[at..].lines().next().map_or(0, str::len)
}

pub fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}
