//! Rewrites the strings and numbers of a JSON text, and leaves every other byte as it is.

use std::borrow::Cow;

use crate::io::json::file_text;

/// What a token is to the JSON around it.
#[derive(Clone, Copy, PartialEq)]
pub enum TokenKind {
    /// A string that a server is free to choose: a value, or the name of a parameter.
    Text,
    /// A string that gives the JSON its shape: any other key, or the name of a type.
    Structure,
    Number,
}

/// Calls `replacement` with each decoded string and each number. What it returns goes in as a string.
pub fn rewrite(json: &str, mut replacement: impl FnMut(&str, TokenKind) -> Option<String>) -> Cow<'_, str> {
    let mut rewritten = String::new();
    let mut copied = 0;
    // The key of the value that is being read, and those of the objects and arrays around it, with their quotes.
    let mut key = "";
    let mut outer_keys = Vec::new();

    let mut offset = 0;
    while let Some(byte) = json.as_bytes().get(offset) {
        let start = offset;
        offset += 1;
        let new_text = match byte {
            b'{' | b'[' => {
                outer_keys.push(key);
                None
            }
            b'}' | b']' => {
                key = outer_keys.pop().unwrap_or_default();
                None
            }
            b'"' => {
                offset = end_of_string(json, offset);
                let written = &json[start..offset];
                let is_structure = if json[offset..].trim_start().starts_with(':') {
                    key = written;
                    outer_keys.last() != Some(&r#""properties""#)
                } else {
                    key == r#""type""#
                };
                let kind = if is_structure {
                    TokenKind::Structure
                } else {
                    TokenKind::Text
                };
                replacement(&decode(written), kind)
            }
            b'-' | b'0'..=b'9' => {
                let is_part_of_number = |byte: &u8| byte.is_ascii_digit() || b".eE+-".contains(byte);
                offset += json[offset..].bytes().take_while(is_part_of_number).count();
                replacement(&json[start..offset], TokenKind::Number)
            }
            _ => None,
        };
        if let Some(text) = new_text {
            rewritten.push_str(&json[copied..start]);
            rewritten.push_str(file_text(&text).trim_end());
            copied = offset;
        }
    }

    if copied == 0 {
        return json.into();
    }
    rewritten.push_str(&json[copied..]);
    rewritten.into()
}

/// The offset after the quote that closes a string, given an offset inside it.
fn end_of_string(json: &str, mut offset: usize) -> usize {
    while let Some(byte) = json.as_bytes().get(offset) {
        match byte {
            b'"' => return offset + 1,
            b'\\' => offset += 2,
            _ => offset += 1,
        }
    }
    json.len()
}

/// A string that is not valid Unicode is taken as it is written.
fn decode(written: &str) -> Cow<'_, str> {
    if written.contains('\\')
        && let Ok(decoded) = serde_json::from_str::<String>(written)
    {
        return decoded.into();
    }
    written.trim_matches('"').into()
}
