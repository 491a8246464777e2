//! A value of a JSON or TOML text that knows where it stands, and the splices that change it.

use std::ops::Range;

use serde_json::Value;
use serde_json::value::RawValue;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::io::json::{Json, fields, items};
use crate::io::write::stored::{Splice, Stored};

#[derive(Clone, Copy)]
pub enum TextNode<'a> {
    Json(&'a Json<'a>, &'a RawValue),
    Toml(&'a Spanned<DeValue<'a>>),
}

impl<'a> TextNode<'a> {
    pub fn parse_toml(text: &str) -> Option<Spanned<DeValue<'_>>> {
        // The TOML parser would read all of a large JSON text before it gave up.
        let root = (!text.trim_start().starts_with('{')).then(|| DeTable::parse(text).ok())??;
        Some(Spanned::new(root.span(), DeValue::Table(root.into_inner())))
    }

    /// A member of an object, or an item of an array.
    pub fn child(self, key: &str) -> Option<Self> {
        let member = match self {
            Self::Json(json, value) => fields(value).and_then(|fields| Some(Self::Json(json, fields.get(key)?))),
            Self::Toml(value) => value.get_ref().get(key).map(Self::Toml),
        };
        member.or_else(|| key.parse().ok().and_then(|at: usize| self.items()?.get(at).copied()))
    }

    pub fn items(self) -> Option<Vec<Self>> {
        Some(match self {
            Self::Json(json, value) => items(value)?.into_iter().map(|item| Self::Json(json, item)).collect(),
            Self::Toml(value) => value.get_ref().as_array()?.iter().map(Self::Toml).collect(),
        })
    }

    /// `None` unless it is a string.
    pub fn text(self) -> Option<String> {
        match self {
            Self::Json(_, value) => serde_json::from_str(value.get()).ok(),
            Self::Toml(value) => value.get_ref().as_str().map(str::to_owned),
        }
    }

    pub fn replace(self, text: &str, file: &Stored) -> Splice {
        (self.span(), self.literal(text, file))
    }

    /// Adds a member to this object after `neighbour`, on a line of its own if the neighbour has one.
    pub fn insert(self, neighbour: Self, key: &str, text: &str, file: &Stored) -> Splice {
        let (source, member, has_commas) = match self {
            Self::Json(json, _) => (&json.text, format!("\"{key}\": {}", self.literal(text, file)), true),
            Self::Toml(value) => {
                let is_inline = file.text[value.span()].starts_with('{');
                (&file.text, format!("{key} = {}", self.literal(text, file)), is_inline)
            }
        };
        let Range { start, end } = neighbour.span();
        let line_start = source[..start].rfind('\n').map_or(0, |newline| newline + 1);
        let indent: String = source[line_start..]
            .chars()
            .take_while(|c| matches!(c, ' ' | '\t'))
            .collect();
        let line_end = file.text[end..]
            .find(['\r', '\n'])
            .map_or(source.len(), |length| end + length);
        let new_line = format!("{}{indent}{member}", file.line_ending());

        let has_own_line = self.span().start < line_start;
        // After an opened block comment, the new line would be a part of it.
        let ends_line = source[end..line_end].trim() == "," && !file.text[end..line_end].contains("/*");
        let (at, added) = match (has_commas, has_own_line, ends_line) {
            (false, ..) => (line_end, new_line),
            (true, true, true) => (line_end, format!("{new_line},")),
            (true, true, false) => (end, format!(",{new_line}")),
            (true, false, _) => (end, format!(", {member}")),
        };
        (at..at, added)
    }

    fn span(self) -> Range<usize> {
        match self {
            Self::Json(json, value) => json.span(value),
            Self::Toml(value) => value.span(),
        }
    }

    fn literal(self, text: &str, file: &Stored) -> String {
        match self {
            // Real line breaks read best, but in a file with CRLF they would change either the text or the file's style.
            Self::Toml(_) if text.contains('\n') && file.line_ending() == "\n" => {
                toml_edit::Value::from(text).to_string()
            }
            // With DEL escaped, a JSON string is a TOML string too.
            _ => Value::from(text).to_string().replace('\x7f', r"\u007f"),
        }
    }
}
