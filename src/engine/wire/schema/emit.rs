//! The last stage: keep the keywords that the wire has, in its order, or refuse the schema.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::loss::{LossKind, Losses, RejectionKind, SchemaRejection};
use super::node::{Path, SchemaNode, TYPES};
use super::rules::Rules;

/// What the value of a keyword must be.
#[derive(Clone, Copy)]
enum Shape {
    /// A value that holds no schema, with a description for errors and a test for it.
    Plain(&'static str, fn(&Value) -> bool),
    Schema,
    SchemaOrBoolean,
    SchemaList,
    SchemaTable,
}

impl Shape {
    fn description(self) -> &'static str {
        match self {
            Self::Plain(description, _) => description,
            Self::Schema => "one schema object",
            Self::SchemaOrBoolean => "a boolean or a schema object",
            Self::SchemaList => "an array of schema objects",
            Self::SchemaTable => "an object of schema objects",
        }
    }
}

/// The keywords that Codex sends, in the order in which it sends them.
const KEYWORDS: [(&str, Shape); 15] = [
    ("$ref", Shape::Plain("a string", Value::is_string)),
    ("type", Shape::Plain("a JSON Schema type, or an array of them", is_type)),
    ("description", Shape::Plain("a string", Value::is_string)),
    ("encrypted", Shape::Plain("a boolean", Value::is_boolean)),
    ("enum", Shape::Plain("an array", Value::is_array)),
    ("items", Shape::Schema),
    ("minItems", Shape::Plain("a whole number, 0 or more", Value::is_u64)),
    ("properties", Shape::SchemaTable),
    ("required", Shape::Plain("an array of property names", is_string_list)),
    ("additionalProperties", Shape::SchemaOrBoolean),
    ("anyOf", Shape::SchemaList),
    ("oneOf", Shape::SchemaList),
    ("allOf", Shape::SchemaList),
    ("$defs", Shape::SchemaTable),
    ("definitions", Shape::SchemaTable),
];

type Emitted = Result<Value, Arc<SchemaRejection>>;

pub fn emit(schema: &Value, rules: Rules, losses: &mut Losses) -> Emitted {
    if schema["type"] == "null" {
        return Err(SchemaRejection::at(Path::Root.key("type"), RejectionKind::NullRoot));
    }
    Emitter { rules, losses }.value(schema, Shape::Schema, Path::Root)
}

struct Emitter<'a> {
    rules: Rules,
    losses: &'a mut Losses,
}

impl Emitter<'_> {
    fn value(&mut self, value: &Value, shape: Shape, path: Path) -> Emitted {
        match (shape, value) {
            (Shape::Plain(_, fits), _) if fits(value) => Ok(value.clone()),
            (Shape::SchemaOrBoolean, Value::Bool(_)) => Ok(value.clone()),
            (Shape::SchemaOrBoolean, _) if has_wide_integer(value) => {
                Err(SchemaRejection::at(path, RejectionKind::WideInteger))
            }
            (Shape::Schema | Shape::SchemaOrBoolean, Value::Object(node)) => self.node(node, path),
            (Shape::SchemaList, Value::Array(members)) => self.list(members, path),
            (Shape::SchemaTable, Value::Object(table)) => self.table(table, path),
            _ => Err(SchemaRejection::at(path, RejectionKind::MustBe(shape.description()))),
        }
    }

    fn node(&mut self, node: &SchemaNode, path: Path) -> Emitted {
        let mut kept = Vec::new();
        for (key, value) in node {
            let Some(position) = self.position_of(key) else {
                self.losses.add(path.key(key), || LossKind::Keyword(key.clone()));
                continue;
            };
            // Codex reads a null as an absent keyword.
            if !value.is_null() {
                kept.push((position, value));
            }
        }
        kept.sort_by_key(|&(position, _)| position);

        let mut emitted = Map::with_capacity(kept.len());
        for (position, value) in kept {
            let (keyword, shape) = KEYWORDS[position];
            emitted.insert(keyword.to_owned(), self.value(value, shape, path.key(keyword))?);
        }
        Ok(Value::Object(emitted))
    }

    /// The position of a keyword in [`KEYWORDS`], if this release sends it.
    fn position_of(&self, key: &str) -> Option<usize> {
        if key == "minItems" && !self.rules.keeps_min_items {
            return None;
        }
        KEYWORDS.iter().position(|(keyword, _)| *keyword == key)
    }

    fn list(&mut self, members: &[Value], path: Path) -> Emitted {
        let mut emitted = Vec::with_capacity(members.len());
        for (index, member) in members.iter().enumerate() {
            emitted.push(self.value(member, Shape::Schema, path.index(index))?);
        }
        Ok(Value::Array(emitted))
    }

    /// Codex sends properties and definitions sorted by name.
    fn table(&mut self, table: &Map<String, Value>, path: Path) -> Emitted {
        let mut entries: Vec<_> = table.iter().collect();
        entries.sort_by_key(|&(name, _)| name);

        let mut emitted = Map::with_capacity(entries.len());
        for (name, entry) in entries {
            emitted.insert(name.clone(), self.value(entry, Shape::Schema, path.key(name))?);
        }
        Ok(Value::Object(emitted))
    }
}

fn is_type(value: &Value) -> bool {
    let is_name = |value: &Value| TYPES.iter().any(|name| value == name);
    is_name(value) || value.as_array().is_some_and(|names| names.iter().all(is_name))
}

fn is_string_list(value: &Value) -> bool {
    value.as_array().is_some_and(|items| items.iter().all(Value::is_string))
}

/// Codex buffers `additionalProperties` to tell its two forms apart, and the buffer has no 128-bit integers.
fn has_wide_integer(value: &Value) -> bool {
    match value {
        Value::Number(number) => {
            let fits_64_bits = number.is_u64() || number.is_i64();
            !fits_64_bits && (number.as_u128().is_some() || number.as_i128().is_some())
        }
        Value::Array(items) => items.iter().any(has_wide_integer),
        Value::Object(node) => node.values().any(has_wide_integer),
        _ => false,
    }
}
