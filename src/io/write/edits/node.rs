//! A value in a JSON or TOML text that knows its position, and so can make the splices that change it.

use std::ops::Range;

use serde_json::Value;
use serde_json::value::RawValue;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::io::json::{Json, fields, items};
use crate::io::write::stored::{Splice, StoredText};

#[derive(Clone, Copy)]
pub enum TextNode<'a> {
    Json(&'a Json<'a>, &'a RawValue),
    Toml(&'a Spanned<DeValue<'a>>),
}

impl<'a> TextNode<'a> {
    pub fn parse_toml(text: &str) -> Option<Spanned<DeValue<'_>>> {
        // The TOML parser would read all of a large JSON text before it gave up.
        if text.trim_start().starts_with('{') {
            return None;
        }
        let root = DeTable::parse(text).ok()?;
        Some(Spanned::new(root.span(), DeValue::Table(root.into_inner())))
    }

    /// A member of an object, or the item of an array whose index is `key`.
    pub fn child(self, key: &str) -> Option<Self> {
        if let Some(member) = self.member(key) {
            return Some(member);
        }
        let index: usize = key.parse().ok()?;
        self.items()?.get(index).copied()
    }

    fn member(self, key: &str) -> Option<Self> {
        match self {
            Self::Json(json, value) => Some(Self::Json(json, fields(value)?.get(key)?)),
            Self::Toml(value) => value.get_ref().get(key).map(Self::Toml),
        }
    }

    pub fn items(self) -> Option<Vec<Self>> {
        Some(match self {
            Self::Json(json, value) => items(value)?.into_iter().map(|item| Self::Json(json, item)).collect(),
            Self::Toml(value) => value.get_ref().as_array()?.iter().map(Self::Toml).collect(),
        })
    }

    /// The value, if it is a string.
    pub fn text(self) -> Option<String> {
        match self {
            Self::Json(_, value) => serde_json::from_str(value.get()).ok(),
            Self::Toml(value) => value.get_ref().as_str().map(str::to_owned),
        }
    }

    pub fn replace(self, text: &str, file: &StoredText) -> Splice {
        Splice {
            span: self.span(),
            replacement: self.literal(text, file),
        }
    }

    /// Adds a member to this object after `neighbour`, on a line of its own if the neighbour has one.
    pub fn insert(self, neighbour: Self, key: &str, text: &str, file: &StoredText) -> Splice {
        let value = self.literal(text, file);
        let member = match self {
            Self::Json(..) => format!("\"{key}\": {value}"),
            Self::Toml(_) => format!("{key} = {value}"),
        };
        // In JSON this has spaces in place of the comments, at the same offsets as in the file.
        let source = match self {
            Self::Json(json, _) => &json.text,
            Self::Toml(_) => &file.text,
        };

        let Range { start, end } = neighbour.span();
        let line_start = source[..start].rfind('\n').map_or(0, |newline| newline + 1);
        let line_end = file.text[end..]
            .find(['\r', '\n'])
            .map_or(source.len(), |length| end + length);
        let indent: String = source[line_start..]
            .chars()
            .take_while(|c| matches!(c, ' ' | '\t'))
            .collect();
        let new_line = format!("{}{indent}{member}", file.line_ending());

        let is_toml_section = !source[self.span()].starts_with('{');
        if is_toml_section {
            return Splice::insert(line_end, new_line);
        }
        let neighbour_has_own_line = self.span().start < line_start;
        if !neighbour_has_own_line {
            return Splice::insert(end, format!(", {member}"));
        }
        // If a block comment opens on the neighbour's line, a member at the end of that line would be inside it.
        let only_a_comma_follows = source[end..line_end].trim() == "," && !file.text[end..line_end].contains("/*");
        if only_a_comma_follows {
            Splice::insert(line_end, format!("{new_line},"))
        } else {
            Splice::insert(end, format!(",{new_line}"))
        }
    }

    fn span(self) -> Range<usize> {
        match self {
            Self::Json(json, value) => json.span(value),
            Self::Toml(value) => value.span(),
        }
    }

    /// `text` as a string in the language of this node.
    fn literal(self, text: &str, file: &StoredText) -> String {
        // Real line breaks read best, but in a file with CRLF they would change either the text or the file's style.
        if matches!(self, Self::Toml(_)) && text.contains('\n') && file.line_ending() == "\n" {
            return toml_edit::Value::from(text).to_string();
        }
        // With DEL escaped, a JSON string is a TOML string too.
        Value::from(text).to_string().replace('\x7f', r"\u007f")
    }
}
