//! Turns a schema that Codex rejects into the nearest one that it accepts.

use std::fmt;

use serde_json::{Value, json};

use crate::engine::text::some_of;
use crate::engine::wire::schema::{RejectionKind, Rules, SchemaRejection, convert};

/// Each round converts the schema again, so one with more faults than this gets no fix.
const MAX_FAULTS: usize = 200;

#[derive(Clone, Debug, PartialEq)]
pub struct SchemaFix {
    pub before: Value,
    pub after: Value,
    steps: Vec<SchemaStep>,
}

/// One change on the way from the rejected schema to the accepted one.
#[derive(Clone, Debug, PartialEq)]
struct SchemaStep {
    /// A JSON Pointer into the schema.
    pointer: String,
    /// The new value, or `None` to remove the key.
    value: Option<Value>,
}

/// Returns `None` if Codex accepts the schema as it is, or if no fix is found.
pub fn fix_schema(schema: &Value, rules: Rules) -> Option<SchemaFix> {
    let mut rejection = convert(schema.clone(), rules).err()?;
    let mut fix = SchemaFix {
        before: schema.clone(),
        after: schema.clone(),
        steps: Vec::new(),
    };
    for _ in 0..MAX_FAULTS {
        fix.remove_fault(&rejection)?;
        match convert(fix.after.clone(), rules) {
            Ok(_) => return Some(fix),
            Err(next) => rejection = next,
        }
    }
    None
}

impl SchemaFix {
    /// Returns `None` if the fault is in a place that cannot be changed.
    fn remove_fault(&mut self, SchemaRejection { pointer, kind }: &SchemaRejection) -> Option<()> {
        let (parent, key) = pointer.rsplit_once('/')?;
        let found = self.after.pointer(pointer)?.clone();

        // The new value for the faulty place, or `None` to remove it.
        let replacement = match (kind, key, found) {
            (RejectionKind::Encrypted, ..) => None,
            (RejectionKind::NullRoot, ..) => Some(json!("object")),
            (RejectionKind::WideInteger, _, found) => Some(without_wide_integers(found)),
            (_, "items", Value::Array(mut members)) if members.len() == 1 => members.pop(),
            (_, "items", Value::Array(members)) if !members.is_empty() => Some(json!({"anyOf": members})),
            (RejectionKind::MustBe(shape), _, found) if shape.ends_with("schema object") => Some(as_schema(&found)),
            (_, "required", Value::Bool(true)) => {
                self.require_in_parent(parent);
                None
            }
            (_, "required", Value::Array(names)) => Some(names.into_iter().filter(Value::is_string).collect()),
            (_, "required", name @ Value::String(_)) => Some(json!([name])),
            (_, "enum", only) | (_, "anyOf" | "oneOf" | "allOf", only @ Value::Object(_)) => Some(json!([only])),
            (_, "description", other) => Some(other.to_string().into()),
            (_, "properties", _) => Some(json!({})),
            _ => None,
        };
        self.replace(pointer, replacement)
    }

    /// Adds a property to the `required` list of the object that holds it, if there is such an object.
    fn require_in_parent(&mut self, property_pointer: &str) -> Option<()> {
        let (properties, name) = property_pointer.rsplit_once('/')?;
        let pointer = format!("{}/required", properties.strip_suffix("/properties")?);
        let mut names = match self.after.pointer(&pointer) {
            Some(names) => names.as_array()?.clone(),
            None => Vec::new(),
        };
        let name = Value::from(unescape(name));
        if !names.contains(&name) {
            names.push(name);
        }
        self.replace(&pointer, Some(names.into()))
    }

    /// Sets the value at a pointer or removes it, and records the step.
    fn replace(&mut self, pointer: &str, value: Option<Value>) -> Option<()> {
        let (parent, key) = pointer.rsplit_once('/')?;
        match (self.after.pointer_mut(parent)?, &value) {
            (Value::Object(fields), Some(value)) => {
                fields.insert(unescape(key), value.clone());
            }
            (Value::Object(fields), None) => {
                fields.shift_remove(&unescape(key));
            }
            (Value::Array(items), Some(value)) => {
                let position: usize = key.parse().ok()?;
                *items.get_mut(position)? = value.clone();
            }
            _ => return None,
        }

        self.steps.retain(|earlier| earlier.pointer != pointer);
        self.steps.push(SchemaStep { pointer: pointer.to_owned(), value });
        Some(())
    }
}

/// Turns one part of a JSON Pointer back into a key.
fn unescape(token: &str) -> String {
    token.replace("~1", "/").replace("~0", "~")
}

/// A value that stands in place of a schema is most often the name of a type.
fn as_schema(found: &Value) -> Value {
    match found.as_str() {
        Some(name @ ("number" | "integer" | "boolean" | "object" | "array")) => json!({"type": name}),
        _ => json!({"type": "string"}),
    }
}

fn without_wide_integers(value: Value) -> Value {
    match value {
        Value::Array(items) => items
            .into_iter()
            .filter(|item| !is_wide_integer(item))
            .map(without_wide_integers)
            .collect(),
        Value::Object(fields) => fields
            .into_iter()
            .filter(|(_, value)| !is_wide_integer(value))
            .map(|(key, value)| (key, without_wide_integers(value)))
            .collect(),
        other => other,
    }
}

/// Whether this is an integer that does not fit in 64 bits.
fn is_wide_integer(value: &Value) -> bool {
    value.is_number() && !value.is_i64() && !value.is_u64() && !value.is_f64()
}

/// Writes the steps, as in `remove inputSchema/properties/a/required and set inputSchema/required to ["a"]`.
impl fmt::Display for SchemaFix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut steps = Vec::new();
        for SchemaStep { pointer, value } in &self.steps {
            steps.push(match value {
                Some(value) => format!("set inputSchema{pointer} to {value}"),
                None => format!("remove inputSchema{pointer}"),
            });
        }
        f.write_str(&some_of(&steps, 4))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(property: Value, expected: Value) {
        let rules = Rules {
            budget: 5000,
            drops_encrypted: true,
            keeps_min_items: true,
        };
        let schema_fix = fix_schema(&json!({"properties": {"a/b": property}}), rules).unwrap();
        assert_eq!(schema_fix.after, expected);
    }

    #[test]
    fn a_fix_keeps_what_the_author_meant() {
        let with = |property: Value| json!({"properties": {"a/b": property}});
        let required = json!({"properties": {"a/b": {"type": "string"}}, "required": ["a/b"]});
        check(json!({"type": "string", "required": true}), required);
        check(
            json!({"type": "string", "required": false}),
            with(json!({"type": "string"})),
        );
        let pair = json!([{"type": "string"}, {"type": "number"}]);
        check(
            json!({"type": "array", "items": pair}),
            with(json!({"type": "array", "items": {"anyOf": pair}})),
        );
        check(json!("integer"), with(json!({"type": "integer"})));
        check(json!({"anyOf": [null]}), with(json!({"anyOf": [{"type": "string"}]})));
        check(
            json!({"type": "string", "enum": "x", "encrypted": true}),
            with(json!({"type": "string", "enum": ["x"]})),
        );
        let wide = r#"{"additionalProperties": {"type": "integer", "maximum": 18446744073709551616}}"#;
        check(
            serde_json::from_str(wide).unwrap(),
            with(json!({"additionalProperties": {"type": "integer"}})),
        );
    }
}
