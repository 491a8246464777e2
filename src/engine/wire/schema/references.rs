//! The second stage: drop the root's definitions that no `$ref` reaches.

use std::collections::HashSet;

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::node::{Path, SchemaNode, TABLES, each_child};
use super::{LossKind, Losses};

/// A table's name, and the name of an entry in it.
type Definition = (&'static str, String);

/// The JSON Pointer in a reference of the form `#POINTER`, percent-decoded.
pub fn local_pointer(reference: &str) -> Option<String> {
    let pointer = percent_decode_str(reference.strip_prefix('#')?).decode_utf8().ok()?;
    let escapes_are_valid = pointer.split('~').skip(1).all(|rest| rest.starts_with(['0', '1']));
    (escapes_are_valid && (pointer.is_empty() || pointer.starts_with('/'))).then(|| pointer.into_owned())
}

/// The entry that the node's `$ref` points at or into, whether or not it exists.
pub fn definition_of(node: &SchemaNode) -> Option<Definition> {
    let pointer = local_pointer(node.get("$ref")?.as_str()?)?;
    let mut tokens = pointer.split('/').skip(1);
    let (table, entry) = (tokens.next()?, tokens.next()?);
    Some((
        TABLES.into_iter().find(|name| *name == table)?,
        entry.replace("~1", "/").replace("~0", "~"),
    ))
}

pub fn prune_tables(schema: &mut Value, losses: &mut Losses) {
    if TABLES.iter().all(|table| schema.get(table).is_none()) {
        return;
    }
    let mut waiting = Vec::new();
    collect_from_children(schema, &mut waiting);
    let mut reached = HashSet::new();
    while let Some(definition) = waiting.pop() {
        let entry = &schema[definition.0][&definition.1];
        if reached.insert(definition) {
            collect_from_anywhere(entry, &mut waiting);
        }
    }

    let Value::Object(root) = schema else { return };
    for table in TABLES {
        let Some(Value::Object(entries)) = root.get_mut(table) else {
            continue;
        };
        entries.retain(|name, _| {
            let used = reached.contains(&(table, name.clone()));
            if !used {
                losses.add(Path::Root.key(table).key(name), || LossKind::UnusedDefinition);
            }
            used
        });
        if entries.is_empty() {
            root.shift_remove(table);
        }
    }
}

fn collect_from_children(schema: &mut Value, found: &mut Vec<Definition>) {
    match schema {
        Value::Object(node) => {
            found.extend(definition_of(node));
            each_child(node, Path::Root, &mut |child, _| collect_from_children(child, found));
        }
        Value::Array(members) => members
            .iter_mut()
            .for_each(|member| collect_from_children(member, found)),
        _ => {}
    }
}

fn collect_from_anywhere(value: &Value, found: &mut Vec<Definition>) {
    match value {
        Value::Object(node) => {
            found.extend(definition_of(node));
            node.values().for_each(|value| collect_from_anywhere(value, found));
        }
        Value::Array(items) => items.iter().for_each(|item| collect_from_anywhere(item, found)),
        _ => {}
    }
}
