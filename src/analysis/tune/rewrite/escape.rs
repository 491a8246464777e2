//! Reads and writes the escapes of a string.

use super::language::{Language, Placeholders, Quoting};
use crate::engine::text::is_invisible;

/// The character that the escape at the start of `code` stands for, and the escape's length.
pub fn read_escape(code: &str, language: Language) -> Option<(char, usize)> {
    let letter = code.strip_prefix('\\')?.chars().next()?;
    match letter {
        'n' => Some(('\n', 2)),
        'r' => Some(('\r', 2)),
        't' => Some(('\t', 2)),
        'x' => Some((char::from_u32(hexadecimal(code, 2)?)?, 4)),
        'U' => Some((char::from_u32(hexadecimal(code, 8)?)?, 10)),
        'u' => read_unicode_escape(code),
        '\\' | '"' | '\'' => Some((letter, 2)),
        // Python keeps the backslash of an escape that it does not know.
        _ if language == Language::Python => None,
        _ => Some((letter, 1 + letter.len_utf8())),
    }
}

/// Reads `\u{e9}`, `\u00e9`, or a surrogate pair.
fn read_unicode_escape(code: &str) -> Option<(char, usize)> {
    if let Some(rest) = code.strip_prefix("\\u{") {
        let (digits, _) = rest.split_once('}')?;
        let value = char::from_u32(u32::from_str_radix(digits, 16).ok()?)?;
        return Some((value, digits.len() + 4));
    }
    let first = hexadecimal(code, 4)?;
    if let Some(value) = char::from_u32(first) {
        return Some((value, 6));
    }
    let second = hexadecimal(&code[6..], 4)?;
    let value = char::decode_utf16([first as u16, second as u16]).next()?.ok()?;
    Some((value, 12))
}

/// The number that follows a backslash and a letter.
fn hexadecimal(code: &str, digits: usize) -> Option<u32> {
    u32::from_str_radix(code.get(2..2 + digits)?, 16).ok()
}

/// Writes one line of text for a literal. `following` is the code that will come after it.
///
/// A literal without escapes cannot hold every text. That shows when the result is read back.
pub fn escaped(line: &str, following: &str, quoting: &Quoting, language: Language) -> String {
    let mut code = String::new();
    let mut characters = line.chars().peekable();
    while let Some(character) = characters.next() {
        let next = characters.peek().copied().or(following.chars().next());
        if quoting.placeholders == Placeholders::Braces && matches!(character, '{' | '}') {
            code.extend([character, character]);
        } else if !quoting.has_escapes {
            code.push(character);
        } else if needs_backslash(character, next, quoting) {
            code.extend(['\\', character]);
        } else if is_invisible(character) {
            code += &invisible_escape(character, language);
        } else {
            code.push(character);
        }
    }
    code
}

fn needs_backslash(character: char, next: Option<char>, quoting: &Quoting) -> bool {
    if quoting.close.starts_with(character) {
        // Between triple quotes, a quote on its own ends nothing.
        return quoting.close.len() == 1 || next == Some(character);
    }
    let opens_placeholder = quoting.placeholders == Placeholders::Dollar && character == '$' && next == Some('{');
    character == '\\' || opens_placeholder
}

fn invisible_escape(character: char, language: Language) -> String {
    match (character, language) {
        ('\t' | '\r', _) => character.escape_default().to_string(),
        (_, Language::Rust) => character.escape_unicode().to_string(),
        (..='\u{ffff}', _) => format!("\\u{:04x}", u32::from(character)),
        _ => character.to_string(),
    }
}
