//! The first stage: give every node a type, or clear it.

use std::sync::Arc;

use serde_json::{Value, json};

use super::node::{COMPOSITIONS, Path, SchemaNode, TABLES, TYPES, each_child, each_definition, has_any};
use super::{LossKind, Losses, RejectionKind, Rules, SchemaRejection};

/// The keywords from which a missing type is guessed, first match first.
const HINTS: [(&[&str], &str); 4] = [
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

pub fn refuse_encrypted(schema: &Value) -> Result<(), Arc<SchemaRejection>> {
    fn visit(node: &Value, path: Path) -> Result<(), Arc<SchemaRejection>> {
        if node["encrypted"] == true {
            return Err(SchemaRejection::at(path.key("encrypted"), RejectionKind::Encrypted));
        }
        for (name, child) in node["properties"].as_object().into_iter().flatten() {
            visit(child, path.key("properties").key(name))?;
        }
        node.get("items")
            .map_or(Ok(()), |items| visit(items, path.key("items")))
    }
    visit(schema, Path::Root)
}

pub fn normalise(schema: &mut Value, rules: Rules, losses: &mut Losses) {
    visit(schema, Path::Root, rules, losses);
}

fn visit(schema: &mut Value, path: Path, rules: Rules, losses: &mut Losses) {
    if schema.is_boolean() {
        losses.add(path, || LossKind::Boolean);
        *schema = json!({"type": "string"});
    }
    let Value::Object(node) = schema else { return };
    node.retain(|key, value| value.is_object() || !TABLES.contains(&key.as_str()));
    each_child(node, path, &mut |child, path| visit(child, path, rules, losses));
    each_definition(node, path, &mut |entry, path| visit(entry, path, rules, losses));
    if let Some(value) = node.shift_remove("const") {
        node.insert("enum".into(), json!([value]));
    }

    let mut types = stated_types(node);
    if types.is_empty() {
        if node.contains_key("$ref") || has_any(node, &COMPOSITIONS) {
            return;
        }
        let Some((_, guess)) = HINTS.iter().find(|(keywords, _)| has_any(node, keywords)) else {
            if !node.is_empty() {
                losses.add(path, || LossKind::Untyped);
            }
            node.retain(|key, value| rules.drops_encrypted && key == "encrypted" && *value == true);
            return;
        };
        types.push(guess);
    }
    if types.contains(&"object") {
        node.entry("properties").or_insert_with(|| json!({}));
    }
    if types.contains(&"array") {
        node.entry("items").or_insert_with(|| json!({"type": "string"}));
    }
    node.insert(
        "type".into(),
        if let [only] = types[..] {
            json!(only)
        } else {
            json!(types)
        },
    );
}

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
