//! The first stage: give every node a type, or clear it.

use std::sync::Arc;

use serde_json::{Value, json};

use super::loss::{LossKind, Losses, RejectionKind, SchemaRejection};
use super::node::{COMPOSITIONS, DEFINITION_TABLES, Path, SchemaNode, TYPES, each_child, each_definition, has_any};
use super::rules::Rules;

/// The keywords from which Codex guesses a missing type, each group with that type. The first match wins.
const TYPE_HINTS: [(&[&str], &str); 4] = [
    (&["properties", "required", "additionalProperties"], "object"),
    (&["items", "prefixItems"], "array"),
    (&["enum", "format"], "string"),
    (
        &[
            "minimum",
            "maximum",
            "exclusiveMinimum",
            "exclusiveMaximum",
            "multipleOf",
        ],
        "number",
    ),
];

/// Refuses a schema with an `encrypted` parameter. Codex looks for one only under `properties` and `items`.
pub fn refuse_encrypted(schema: &Value) -> Result<(), Arc<SchemaRejection>> {
    refuse_encrypted_at(schema, Path::Root)
}

fn refuse_encrypted_at(node: &Value, path: Path) -> Result<(), Arc<SchemaRejection>> {
    if node["encrypted"] == true {
        return Err(SchemaRejection::at(path.key("encrypted"), RejectionKind::Encrypted));
    }
    if let Some(properties) = node["properties"].as_object() {
        for (name, child) in properties {
            refuse_encrypted_at(child, path.key("properties").key(name))?;
        }
    }
    if let Some(items) = node.get("items") {
        refuse_encrypted_at(items, path.key("items"))?;
    }
    Ok(())
}

pub fn normalise(schema: &mut Value, rules: Rules, losses: &mut Losses) {
    normalise_at(schema, Path::Root, rules, losses);
}

fn normalise_at(schema: &mut Value, path: Path, rules: Rules, losses: &mut Losses) {
    if schema.is_boolean() {
        losses.add(path, || LossKind::Boolean);
        *schema = json!({"type": "string"});
    }
    let Value::Object(node) = schema else { return };
    if is_taken_for_strings(node) {
        losses.add(path, || LossKind::StringItems);
    }

    // Codex drops a table of definitions that is not an object, and does not refuse it.
    node.retain(|key, value| value.is_object() || !DEFINITION_TABLES.contains(&key.as_str()));
    each_child(node, path, &mut |child, path| normalise_at(child, path, rules, losses));
    each_definition(node, path, &mut |entry, path| normalise_at(entry, path, rules, losses));
    if let Some(value) = node.shift_remove("const") {
        node.insert("enum".into(), json!([value]));
    }

    let types = stated_types(node);
    if !types.is_empty() {
        set_types(node, &types);
        return;
    }
    // A reference or a composition needs no type of its own.
    if node.contains_key("$ref") || has_any(node, &COMPOSITIONS) {
        return;
    }
    if let Some(guess) = guess_type(node) {
        set_types(node, &[guess]);
    } else if !node.is_empty() {
        losses.add(path, || LossKind::Untyped);
        // The releases that know `encrypted` keep that mark when they clear a node.
        node.retain(|key, value| rules.drops_encrypted && key == "encrypted" && *value == true);
    }
}

/// Whether the node is an array that may hold something other than strings, and that Codex sends as holding strings.
fn is_taken_for_strings(node: &SchemaNode) -> bool {
    let has_items = node.get("items").is_some_and(|items| !items.is_boolean());
    match node.get("prefixItems") {
        Some(Value::Array(members)) => !has_items && members.iter().any(|member| member["type"] != "string"),
        _ => !node.contains_key("items") && stated_types(node).contains(&"array"),
    }
}

fn guess_type(node: &SchemaNode) -> Option<&'static str> {
    let (_, guess) = TYPE_HINTS.iter().find(|(keywords, _)| has_any(node, keywords))?;
    Some(guess)
}

/// Writes the node's `type`, and adds the children that an object or an array must have.
fn set_types(node: &mut SchemaNode, types: &[&str]) {
    if types.contains(&"object") {
        node.entry("properties").or_insert_with(|| json!({}));
    }
    if types.contains(&"array") {
        node.entry("items").or_insert_with(|| json!({"type": "string"}));
    }
    let value = match types {
        [only] => json!(only),
        several => json!(several),
    };
    node.insert("type".into(), value);
}

/// The valid types that the node's `type` names. Anything else in it is ignored.
fn stated_types(node: &SchemaNode) -> Vec<&'static str> {
    let names = match node.get("type") {
        Some(Value::Array(names)) => names.as_slice(),
        Some(name) => std::slice::from_ref(name),
        None => &[],
    };
    names
        .iter()
        .filter_map(|name| TYPES.into_iter().find(|valid| name == valid))
        .collect()
}
