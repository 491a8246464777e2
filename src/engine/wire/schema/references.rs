//! The second stage: drop the root's definitions that no `$ref` reaches.

use std::collections::HashSet;

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::loss::{LossKind, Losses};
use super::node::{DEFINITION_TABLES, Path, SchemaNode, each_child};

/// An entry of the root's `$defs` or `definitions`.
#[derive(PartialEq, Eq, Hash)]
pub struct Definition {
    table: &'static str,
    name: String,
}

/// The JSON Pointer in a reference of the form `#POINTER`, percent-decoded.
pub fn local_pointer(reference: &str) -> Option<String> {
    let encoded = reference.strip_prefix('#')?;
    let pointer = percent_decode_str(encoded).decode_utf8().ok()?;

    let starts_at_root = pointer.is_empty() || pointer.starts_with('/');
    let has_valid_escapes = pointer.split('~').skip(1).all(|rest| rest.starts_with(['0', '1']));
    if starts_at_root && has_valid_escapes {
        Some(pointer.into_owned())
    } else {
        None
    }
}

/// The definition that the node's `$ref` points at or into, whether or not it exists.
pub fn definition_of(node: &SchemaNode) -> Option<Definition> {
    let pointer = local_pointer(node.get("$ref")?.as_str()?)?;
    let mut keys = pointer.split('/').skip(1);
    let first_key = keys.next()?;
    let table = DEFINITION_TABLES.into_iter().find(|table| *table == first_key)?;
    let name = keys.next()?.replace("~1", "/").replace("~0", "~");
    Some(Definition { table, name })
}

/// Removes each definition that the schema does not use, and then each table that is empty.
pub fn remove_unused_definitions(schema: &mut Value, losses: &mut Losses) {
    if DEFINITION_TABLES.iter().all(|table| schema.get(table).is_none()) {
        return;
    }
    let used = used_definitions(schema);

    let Value::Object(root) = schema else { return };
    for table in DEFINITION_TABLES {
        let Some(Value::Object(entries)) = root.get_mut(table) else {
            continue;
        };
        entries.retain(|name, _| {
            let is_used = used.contains(&Definition { table, name: name.clone() });
            if !is_used {
                losses.add(Path::Root.key(table).key(name), || LossKind::UnusedDefinition);
            }
            is_used
        });
        if entries.is_empty() {
            root.shift_remove(table);
        }
    }
}

/// The definitions that the schema refers to, directly or through other definitions.
///
/// Outside the definitions, Codex looks for a `$ref` only where a schema belongs. Inside one, it looks everywhere.
fn used_definitions(schema: &mut Value) -> HashSet<Definition> {
    let mut waiting = Vec::new();
    collect_from_children(schema, &mut waiting);

    let mut used = HashSet::new();
    while let Some(definition) = waiting.pop() {
        let entry = &schema[definition.table][&definition.name];
        if used.insert(definition) {
            collect_from_anywhere(entry, &mut waiting);
        }
    }
    used
}

fn collect_from_children(schema: &mut Value, found: &mut Vec<Definition>) {
    match schema {
        Value::Object(node) => {
            if let Some(definition) = definition_of(node) {
                found.push(definition);
            }
            each_child(node, Path::Root, &mut |child, _| collect_from_children(child, found));
        }
        Value::Array(members) => {
            for member in members {
                collect_from_children(member, found);
            }
        }
        _ => {}
    }
}

fn collect_from_anywhere(value: &Value, found: &mut Vec<Definition>) {
    match value {
        Value::Object(node) => {
            if let Some(definition) = definition_of(node) {
                found.push(definition);
            }
            for child in node.values() {
                collect_from_anywhere(child, found);
            }
        }
        Value::Array(items) => {
            for item in items {
                collect_from_anywhere(item, found);
            }
        }
        _ => {}
    }
}
