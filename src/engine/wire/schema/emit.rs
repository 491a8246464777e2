//! The last stage: keep the keywords that the wire has, in its order, or refuse the schema.

use std::sync::Arc;

use serde_json::Value;

use super::node::{Path, SchemaNode, TYPES};
use super::{LossKind, Losses, RejectionKind, Rules, SchemaRejection};

#[derive(Clone, Copy)]
enum Shape {
    Plain(&'static str, fn(&Value) -> bool),
    Schema,
    SchemaOrBoolean,
    SchemaList,
    SchemaTable,
}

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
    fn node(&mut self, node: &SchemaNode, path: Path) -> Emitted {
        let mut kept = Vec::new();
        for (key, value) in node {
            match KEYWORDS.iter().position(|(keyword, _)| keyword == key) {
                Some(at) if key != "minItems" || self.rules.keeps_min_items => kept.push((at, value)),
                _ => self.losses.add(path.key(key), || LossKind::Keyword(key.clone())),
            }
        }
        kept.retain(|(_, value)| !value.is_null());
        kept.sort_by_key(|&(at, _)| at);
        let fields = kept.into_iter().map(|(at, value)| {
            let (keyword, shape) = KEYWORDS[at];
            Ok((keyword, self.value(value, shape, path.key(keyword))?))
        });
        fields.collect()
    }

    fn value(&mut self, value: &Value, shape: Shape, path: Path) -> Emitted {
        let must_be = |shape| Err(SchemaRejection::at(path, RejectionKind::MustBe(shape)));
        match (shape, value) {
            (Shape::Plain(_, fits), _) if fits(value) => Ok(value.clone()),
            (Shape::Plain(shape, _), _) => must_be(shape),
            (Shape::SchemaOrBoolean, Value::Bool(_)) => Ok(value.clone()),
            (Shape::SchemaOrBoolean, _) if has_wide_integer(value) => {
                Err(SchemaRejection::at(path, RejectionKind::WideInteger))
            }
            (Shape::Schema | Shape::SchemaOrBoolean, Value::Object(node)) => self.node(node, path),
            (Shape::Schema, _) => must_be("one schema object"),
            (Shape::SchemaOrBoolean, _) => must_be("a boolean or a schema object"),
            (Shape::SchemaList, Value::Array(members)) => {
                let members = members.iter().enumerate();
                members
                    .map(|(at, member)| self.value(member, Shape::Schema, path.index(at)))
                    .collect()
            }
            (Shape::SchemaList, _) => must_be("an array of schema objects"),
            (Shape::SchemaTable, Value::Object(table)) => {
                let mut entries: Vec<_> = table.iter().collect();
                entries.sort_by_key(|&(name, _)| name);
                let entries = entries.into_iter();
                entries
                    .map(|(name, entry)| Ok((name, self.value(entry, Shape::Schema, path.key(name))?)))
                    .collect()
            }
            (Shape::SchemaTable, _) => must_be("an object of schema objects"),
        }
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
        Value::Number(n) => !n.is_u64() && !n.is_i64() && (n.as_u128().is_some() || n.as_i128().is_some()),
        Value::Array(items) => items.iter().any(has_wide_integer),
        Value::Object(node) => node.values().any(has_wide_integer),
        _ => false,
    }
}
