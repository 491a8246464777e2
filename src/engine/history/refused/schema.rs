//! The rule that the root of a tool's schema is one plain object.

use serde_json::{Map, Value, json};

use crate::engine::history::item::content::{elements, text_field};
use crate::engine::history::item::declared::{specs_of, tools};
use crate::engine::history::item::kind::RowKind;
use crate::engine::text::some_of;

const UNIONS: [&str; 3] = ["anyOf", "oneOf", "allOf"];
const MAX_LISTED_TOOLS: usize = 5;

/// What the root of a schema has in place of a plain object: the keyword of a union, or "another type".
pub fn root_fault(schema: &Value) -> Option<&'static str> {
    if let Some(union) = UNIONS.into_iter().find(|union| schema[union].is_array()) {
        return Some(union);
    }
    if schema["type"].is_null() || schema["type"] == "object" {
        return None;
    }
    Some("another type")
}

pub fn find_bad_roots(_: RowKind, item: &Value) -> Option<String> {
    let mut faults = Vec::new();
    for tool in tools(specs_of(item)) {
        if let Some(fault) = root_fault(&tool.spec["parameters"]) {
            faults.push(format!("\"{}\" has {fault}", tool.name.name));
        }
    }
    if faults.is_empty() {
        return None;
    }
    let faults = some_of(&faults, MAX_LISTED_TOOLS);
    Some(format!("the root of a tool's schema is not a plain `object`: {faults}"))
}

pub fn mend_bad_roots(_: RowKind, item: &mut Value) -> String {
    let mut names = Vec::new();
    mend_specs(item, &mut names);
    format!("made the schema of {} one object", some_of(&names, MAX_LISTED_TOOLS))
}

/// Mends a spec, or all the specs in a list, a namespace or an item.
fn mend_specs(value: &mut Value, names: &mut Vec<String>) {
    if let Value::Array(specs) = value {
        for spec in specs {
            mend_specs(spec, names);
        }
        return;
    }
    if root_fault(&value["parameters"]).is_some() {
        names.push(text_field(value, "name").to_owned());
        value["parameters"] = as_one_object(&value["parameters"]);
    }
    if let Some(specs) = value.get_mut("tools") {
        mend_specs(specs, names);
    }
}

/// The schema with the properties of all its branches at its root.
fn as_one_object(schema: &Value) -> Value {
    let mut properties = Map::new();
    let branches = UNIONS.iter().flat_map(|union| elements(&schema[union]));
    for branch in [schema].into_iter().chain(branches) {
        let pointer = text_field(branch, "$ref").strip_prefix('#');
        let branch = pointer.and_then(|pointer| schema.pointer(pointer)).unwrap_or(branch);
        for (name, property) in branch["properties"].as_object().into_iter().flatten() {
            properties.entry(name).or_insert_with(|| property.clone());
        }
    }

    let mut object = schema.as_object().cloned().unwrap_or_default();
    object.retain(|keyword, _| !UNIONS.contains(&keyword.as_str()));
    object.insert("type".into(), json!("object"));
    object.insert("properties".into(), properties.into());
    object.into()
}
