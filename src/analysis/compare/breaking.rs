//! Finds the changes to a JSON schema that break a caller who was written for the old one.
//!
//! It compares what the schemas accept, so moving a type into `$defs` or spelling a union in another way is no change.

use std::collections::HashMap;

use serde_json::Value;

use crate::engine::text::head;

/// Nothing that is nested deeper than this is compared.
const MAX_DEPTH: usize = 32;
/// Definitions that refer to each other can multiply both of these without end.
const MAX_ALTERNATIVES: usize = 256;
const MAX_BREAKS: usize = 20;
const MAX_VALUE_BYTES: usize = 60;

const LOWER_LIMITS: [&str; 5] = ["minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"];
const UPPER_LIMITS: [&str; 5] = ["maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"];
/// Any new value of these may refuse what the old one allowed.
const EXACT_RULES: [&str; 2] = ["pattern", "multipleOf"];

/// A sentence for each way in which a call that was valid no longer is, or no longer means the same.
pub fn in_input(old: &Value, new: &Value) -> Vec<String> {
    let mut sentences = Vec::new();
    for Break { path, kind } in Comparer::breaks(old, new) {
        let subject = subject("parameter", &path);
        sentences.push(match kind {
            BreakKind::Unknown => format!("{subject} is gone"),
            BreakKind::Required => format!("{subject} is now required"),
            BreakKind::Refused(what) => format!("{subject} no longer takes {what}"),
            BreakKind::Limited(rule) => format!("{subject} now has {rule}"),
        });
    }
    sentences
}

/// The same for a result. Here the server writes and the caller reads, so the two schemas change places.
pub fn in_output(old: &Value, new: &Value) -> Vec<String> {
    if old.is_null() {
        return Vec::new();
    }
    if new.is_null() {
        return vec!["its output schema is gone".to_owned()];
    }
    let mut sentences = Vec::new();
    for Break { path, kind } in Comparer::breaks(new, old) {
        let subject = subject("result", &path);
        match kind {
            BreakKind::Required => sentences.push(format!("{subject} is no longer always returned")),
            BreakKind::Refused(what) => sentences.push(format!("{subject} may now be {what}")),
            BreakKind::Unknown | BreakKind::Limited(_) => {}
        }
    }
    sentences
}

fn subject(noun: &str, path: &str) -> String {
    match path.strip_prefix('.') {
        Some(name) => format!("the {noun} `{name}`"),
        None => "its schema".to_owned(),
    }
}

/// Something that one schema, the writer's, allows and another, the reader's, does not.
#[derive(Clone, PartialEq)]
struct Break {
    /// Such as `.labels[].name`.
    path: String,
    kind: BreakKind,
}

#[derive(Clone, PartialEq)]
enum BreakKind {
    /// The reader lacks this property.
    Unknown,
    /// Only the reader requires this property.
    Required,
    /// The reader refuses this type or value.
    Refused(String),
    /// The reader has this stricter rule.
    Limited(String),
}

impl Break {
    fn here(kind: BreakKind) -> Self {
        Self { path: String::new(), kind }
    }
}

/// One of the things that a schema accepts: a single type, or any type.
#[derive(Clone, Copy)]
struct Alternative<'a> {
    type_name: Option<&'a str>,
    node: &'a Value,
}

impl<'a> Alternative<'a> {
    /// The only values that it accepts, if it lists them.
    fn values(self) -> Option<&'a [Value]> {
        match self.node.get("const") {
            Some(value) => Some(std::slice::from_ref(value)),
            None => self.node["enum"].as_array().map(Vec::as_slice),
        }
    }

    fn takes_type(self, other: Option<&str>) -> bool {
        self.type_name.is_none()
            || self.type_name == other
            || (self.type_name, other) == (Some("number"), Some("integer"))
    }

    fn takes_value(self, value: &Value) -> bool {
        match self.values() {
            Some(values) => values.contains(value),
            None => self.takes_type(Some(type_of(value))),
        }
    }
}

struct Comparer<'a> {
    writer_root: &'a Value,
    reader_root: &'a Value,
    /// The breaks between two nodes, by their addresses. A pair has none while it is being compared, which ends a cycle.
    known: HashMap<(*const Value, *const Value), Vec<Break>>,
}

impl<'a> Comparer<'a> {
    fn breaks(writer: &'a Value, reader: &'a Value) -> Vec<Break> {
        let mut comparer = Self {
            writer_root: writer,
            reader_root: reader,
            known: HashMap::new(),
        };
        comparer.compare(writer, reader, 0)
    }

    fn compare(&mut self, writer: &'a Value, reader: &'a Value, depth: usize) -> Vec<Break> {
        let key = (std::ptr::from_ref(writer), std::ptr::from_ref(reader));
        if let Some(breaks) = self.known.get(&key) {
            return breaks.clone();
        }
        if depth > MAX_DEPTH {
            return Vec::new();
        }
        self.known.insert(key, Vec::new());

        let readers = alternatives(self.reader_root, reader);
        let mut breaks = Vec::new();
        for written in alternatives(self.writer_root, writer) {
            for found in self.compare_with_any(written, &readers, depth) {
                if breaks.len() < MAX_BREAKS && !breaks.contains(&found) {
                    breaks.push(found);
                }
            }
        }
        self.known.insert(key, breaks.clone());
        breaks
    }

    /// The breaks against the reader that fits best.
    fn compare_with_any(&mut self, written: Alternative<'a>, readers: &[Alternative<'a>], depth: usize) -> Vec<Break> {
        let refused = |what: String| Break::here(BreakKind::Refused(what));
        if let Some(values) = written.values() {
            return values
                .iter()
                .filter(|value| !readers.iter().any(|reader| reader.takes_value(value)))
                .map(|value| refused(format!("`{}`", head(&value.to_string(), MAX_VALUE_BYTES))))
                .collect();
        }

        let mut candidates = Vec::new();
        for reader in readers.iter().filter(|reader| reader.takes_type(written.type_name)) {
            if reader.values().is_some() {
                candidates.push(vec![refused("values outside a fixed list".to_owned())]);
            } else {
                let mut breaks = stricter_rules(written.node, reader.node);
                breaks.extend(self.compare_members(written, reader.node, depth));
                candidates.push(breaks);
            }
        }
        let best = candidates.into_iter().min_by_key(Vec::len);
        best.unwrap_or_else(|| vec![refused(in_words(written.type_name))])
    }

    fn compare_members(&mut self, written: Alternative<'a>, reader: &'a Value, depth: usize) -> Vec<Break> {
        let writer = written.node;
        let mut breaks = Vec::new();
        let mut add_under = |step: String, inner: Vec<Break>| {
            for Break { path, kind } in inner {
                breaks.push(Break { path: format!("{step}{path}"), kind });
            }
        };

        if matches!(written.type_name, None | Some("object")) {
            // A reader without any list of properties takes them all.
            let is_free_form =
                depth > 0 && reader.get("properties").is_none() && reader["additionalProperties"] != false;
            for (name, property) in writer["properties"].as_object().into_iter().flatten() {
                match reader["properties"].get(name) {
                    Some(other) => add_under(format!(".{name}"), self.compare(property, other, depth + 1)),
                    None if is_free_form => {}
                    None => add_under(format!(".{name}"), vec![Break::here(BreakKind::Unknown)]),
                }
            }
            for name in required(reader) {
                if !required(writer).any(|other| other == name) {
                    add_under(format!(".{name}"), vec![Break::here(BreakKind::Required)]);
                }
            }
        }
        for (key, step) in [("items", "[]"), ("additionalProperties", ".*")] {
            if writer[key].is_object() && reader[key].is_object() {
                add_under(step.to_owned(), self.compare(&writer[key], &reader[key], depth + 1));
            }
        }
        breaks
    }
}

/// What `node` accepts, with its references followed and its unions taken apart.
fn alternatives<'a>(root: &'a Value, node: &'a Value) -> Vec<Alternative<'a>> {
    let mut found = Vec::new();
    let mut waiting = vec![node];
    for _ in 0..MAX_ALTERNATIVES {
        let Some(node) = waiting.pop() else {
            break;
        };
        let referred = node["$ref"]
            .as_str()
            .and_then(|path| root.pointer(path.strip_prefix('#')?));
        let union = node["anyOf"].as_array().or(node["oneOf"].as_array());
        if let Some(referred) = referred {
            waiting.push(referred);
        } else if let Some([only]) = node["allOf"].as_array().map(Vec::as_slice) {
            waiting.push(only);
        } else if let Some(members) = union
            && node.get("properties").is_none()
        {
            waiting.extend(members.iter().rev());
        } else if let Some(names) = node["type"].as_array() {
            found.extend(names.iter().map(|name| Alternative { type_name: name.as_str(), node }));
        } else if *node != false {
            let implied = node.get("properties").map(|_| "object");
            found.push(Alternative { type_name: node["type"].as_str().or(implied), node });
        }
        if node["nullable"] == true {
            found.push(Alternative { type_name: Some("null"), node: &Value::Null });
        }
    }
    found
}

fn stricter_rules(writer: &Value, reader: &Value) -> Vec<Break> {
    let mut stricter = Vec::new();
    for key in LOWER_LIMITS {
        // No length is below zero.
        let unstated = if key.ends_with("imum") { f64::NEG_INFINITY } else { 0.0 };
        if reader[key].as_f64().unwrap_or(unstated) > writer[key].as_f64().unwrap_or(unstated) {
            stricter.push(key);
        }
    }
    for key in UPPER_LIMITS {
        if reader[key].as_f64().unwrap_or(f64::INFINITY) < writer[key].as_f64().unwrap_or(f64::INFINITY) {
            stricter.push(key);
        }
    }
    for key in EXACT_RULES {
        if !reader[key].is_null() && reader[key] != writer[key] {
            stricter.push(key);
        }
    }

    let rule = |key: &str| format!("`{key}: {}`", head(&reader[key].to_string(), MAX_VALUE_BYTES));
    stricter
        .into_iter()
        .map(|key| Break::here(BreakKind::Limited(rule(key))))
        .collect()
}

fn required(node: &Value) -> impl Iterator<Item = &str> {
    node["required"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

fn in_words(type_name: Option<&str>) -> String {
    match type_name {
        None => "any value".to_owned(),
        Some("null") => "null".to_owned(),
        Some(name @ ("array" | "integer" | "object")) => format!("an {name}"),
        Some(name) => format!("a {name}"),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn taking(parameter: &Value) -> Value {
        json!({"type": "object", "properties": {"a": parameter}})
    }

    #[track_caller]
    fn check(old: Value, new: Value, expected: &[&str]) {
        let sentences = in_input(&taking(&old), &taking(&new));
        let expected: Vec<String> = expected.iter().map(|end| format!("the parameter {end}")).collect();
        assert_eq!(sentences, expected);
    }

    #[test]
    fn a_wider_or_respelt_schema_breaks_nothing() {
        let text = json!({"type": "string"});
        check(json!({"type": "integer"}), json!({"type": "number"}), &[]);
        check(text.clone(), json!({"anyOf": [text, {"type": "null"}]}), &[]);
        check(
            json!({"anyOf": [text, {"type": "null"}]}),
            json!({"type": ["string", "null"]}),
            &[],
        );
        check(
            json!({"type": ["string", "null"]}),
            json!({"type": "string", "nullable": true}),
            &[],
        );
        check(
            json!({"enum": ["x"]}),
            json!({"oneOf": [{"const": "x"}, {"const": "y"}]}),
            &[],
        );
        check(json!({"enum": ["x"]}), text.clone(), &[]);
        check(
            json!({"maximum": 5}),
            json!({"maximum": 9, "minLength": 0, "description": "New."}),
            &[],
        );
        check(taking(&text), json!({"type": "object"}), &[]);

        let moved = json!({"properties": {"a": {"$ref": "#/$defs/A"}, "b": text}, "$defs": {"A": taking(&text)}});
        assert!(in_input(&taking(&taking(&text)), &moved).is_empty());
    }

    #[test]
    fn a_narrower_schema_is_named_with_its_place() {
        let text = json!({"type": "string"});
        check(
            text.clone(),
            json!({"type": "integer"}),
            &["`a` no longer takes a string"],
        );
        check(
            json!({"type": ["string", "null"]}),
            text.clone(),
            &["`a` no longer takes null"],
        );
        check(
            json!({"enum": ["x", "y"]}),
            json!({"enum": ["x"]}),
            &["`a` no longer takes `\"y\"`"],
        );
        check(
            text.clone(),
            json!({"enum": ["x"]}),
            &["`a` no longer takes values outside a fixed list"],
        );
        check(
            json!({"maximum": 9}),
            json!({"maximum": 5}),
            &["`a` now has `maximum: 5`"],
        );
        check(
            json!({"type": "array", "items": taking(&text)}),
            json!({"type": "array", "items": {"properties": {"b": text}, "required": ["b"]}}),
            &["`a[].a` is gone", "`a[].b` is now required"],
        );
        assert_eq!(
            in_input(&taking(&text), &json!({"type": "object"})),
            ["the parameter `a` is gone"]
        );
    }

    #[test]
    fn a_schema_that_refers_to_itself_ends() {
        let tree = |leaf: &str| json!({"properties": {"next": {"$ref": "#"}, "leaf": {"type": leaf}}});
        assert!(in_input(&tree("string"), &tree("string")).is_empty());
        assert!(
            in_input(&tree("string"), &tree("boolean"))
                .contains(&"the parameter `leaf` no longer takes a string".into())
        );
        let endless = json!({"anyOf": [{"$ref": "#"}, {"$ref": "#"}]});
        assert!(in_input(&endless, &endless).is_empty());
    }

    #[test]
    fn a_result_may_grow_but_not_shrink() {
        let small = json!({"properties": {"a": {"type": "string"}}, "required": ["a"]});
        let large = json!({"properties": {"a": {"type": "string"}, "b": {}}, "required": ["a", "b"]});
        assert!(in_output(&small, &large).is_empty());
        assert_eq!(
            in_output(&large, &small),
            ["the result `b` is no longer always returned"]
        );
    }
}
