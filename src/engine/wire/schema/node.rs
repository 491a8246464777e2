//! The shape of a schema node: its children, and the way to it.

use serde_json::{Map, Value};

pub type SchemaNode = Map<String, Value>;

pub const COMPOSITIONS: [&str; 3] = ["anyOf", "oneOf", "allOf"];
pub const TABLES: [&str; 2] = ["$defs", "definitions"];
pub const TYPES: [&str; 7] = ["string", "number", "boolean", "integer", "object", "array", "null"];

/// A place in a schema. It lives on the stack, so a walk allocates nothing until a place is reported.
#[derive(Clone, Copy)]
pub enum Path<'a> {
    Root,
    Key(&'a Path<'a>, &'a str),
    Index(&'a Path<'a>, usize),
}

impl<'a> Path<'a> {
    pub fn key(&'a self, key: &'a str) -> Self {
        Self::Key(self, key)
    }

    pub fn index(&'a self, index: usize) -> Self {
        Self::Index(self, index)
    }

    pub fn pointer(self) -> String {
        match self {
            Self::Root => String::new(),
            Self::Key(parent, key) => format!("{}/{}", parent.pointer(), key.replace('~', "~0").replace('/', "~1")),
            Self::Index(parent, index) => format!("{}/{index}", parent.pointer()),
        }
    }
}

pub fn has_any(node: &SchemaNode, keys: &[&str]) -> bool {
    keys.iter().any(|key| node.contains_key(*key))
}

/// Visits the schemas under `properties`, `items`, `additionalProperties` and the compositions.
pub fn each_child(node: &mut SchemaNode, path: Path, visit: &mut dyn FnMut(&mut Value, Path)) {
    for (key, value) in node {
        let path = path.key(key);
        match (key.as_str(), value) {
            ("properties", Value::Object(properties)) => {
                properties
                    .iter_mut()
                    .for_each(|(name, child)| visit(child, path.key(name)));
            }
            ("anyOf" | "oneOf" | "allOf", Value::Array(members)) => {
                members
                    .iter_mut()
                    .enumerate()
                    .for_each(|(index, child)| visit(child, path.index(index)));
            }
            ("additionalProperties", Value::Bool(_)) => {}
            ("items" | "additionalProperties", child) => visit(child, path),
            _ => {}
        }
    }
}

/// Visits the entries of `$defs` and `definitions`.
pub fn each_definition(node: &mut SchemaNode, path: Path, visit: &mut dyn FnMut(&mut Value, Path)) {
    for table in TABLES {
        if let Some(Value::Object(entries)) = node.get_mut(table) {
            let path = path.key(table);
            entries
                .iter_mut()
                .for_each(|(name, entry)| visit(entry, path.key(name)));
        }
    }
}
