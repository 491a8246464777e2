//! Walking a schema: the children of a node, and the path that leads to it.

use serde_json::{Map, Value};

pub type SchemaNode = Map<String, Value>;

/// The keywords that combine several schemas.
pub const COMPOSITIONS: [&str; 3] = ["anyOf", "oneOf", "allOf"];
/// The keywords that hold the definitions which a `$ref` can point at.
pub const DEFINITION_TABLES: [&str; 2] = ["$defs", "definitions"];
/// The valid values of `type`.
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

    /// The path as a JSON Pointer.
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
                for (name, child) in properties {
                    visit(child, path.key(name));
                }
            }
            ("anyOf" | "oneOf" | "allOf", Value::Array(members)) => {
                for (index, child) in members.iter_mut().enumerate() {
                    visit(child, path.index(index));
                }
            }
            ("additionalProperties", Value::Bool(_)) => {}
            ("items" | "additionalProperties", child) => visit(child, path),
            _ => {}
        }
    }
}

/// Visits the entries of `$defs` and `definitions`.
pub fn each_definition(node: &mut SchemaNode, path: Path, visit: &mut dyn FnMut(&mut Value, Path)) {
    for table in DEFINITION_TABLES {
        if let Some(Value::Object(entries)) = node.get_mut(table) {
            let path = path.key(table);
            for (name, entry) in entries {
                visit(entry, path.key(name));
            }
        }
    }
}
