//! Turns a schema that Codex rejects into the nearest one that it accepts.

use std::fmt;

use serde_json::{Value, json};

use crate::engine::wire::schema::{RejectionKind, Rules, SchemaRejection, convert};

/// Each round converts the schema again, so one with more faults than this gets no schema_fix.
const MAX_FAULTS: usize = 200;

#[derive(Clone, Debug, PartialEq)]
pub struct SchemaFix {
    pub before: Value,
    pub after: Value,
    /// JSON Pointers, each with its new value, or `None` for a key to remove.
    pub edits: Vec<(String, Option<Value>)>,
}

/// `None` if Codex accepts the schema as it is, or if no schema_fix is found.
pub fn correct(schema: &Value, rules: Rules) -> Option<SchemaFix> {
    let mut rejection = convert(schema.clone(), rules).err()?;
    let mut schema_fix = SchemaFix {
        before: schema.clone(),
        after: schema.clone(),
        edits: Vec::new(),
    };
    for _ in 0..MAX_FAULTS {
        schema_fix.mend(&rejection)?;
        match convert(schema_fix.after.clone(), rules) {
            Ok(_) => return Some(schema_fix),
            Err(next) => rejection = next,
        }
    }
    None
}

impl SchemaFix {
    fn mend(&mut self, SchemaRejection { pointer, kind }: &SchemaRejection) -> Option<()> {
        let (parent, key) = pointer.rsplit_once('/')?;
        let found = self.after.pointer(pointer)?.clone();
        let value = match (kind, key, found) {
            (RejectionKind::Encrypted, ..) => None,
            (RejectionKind::NullRoot, ..) => Some(json!("object")),
            (RejectionKind::WideInteger, _, found) => Some(without_wide_integers(found)),
            (_, "items", Value::Array(mut members)) if members.len() == 1 => members.pop(),
            (_, "items", Value::Array(members)) if !members.is_empty() => Some(json!({"anyOf": members})),
            (RejectionKind::MustBe(shape), _, found) if shape.ends_with("schema object") => Some(as_schema(&found)),
            (_, "required", Value::Bool(true)) => self.require(parent).and(None),
            (_, "required", Value::Array(names)) => Some(names.into_iter().filter(Value::is_string).collect()),
            (_, "required", name @ Value::String(_)) => Some(json!([name])),
            (_, "enum", only) | (_, "anyOf" | "oneOf" | "allOf", only @ Value::Object(_)) => Some(json!([only])),
            (_, "description", other) => Some(other.to_string().into()),
            (_, "properties", _) => Some(json!({})),
            _ => None,
        };
        self.edit(pointer, value)
    }

    /// Moves a property's own `"required": true` to the list of the object that holds it.
    fn require(&mut self, property: &str) -> Option<()> {
        let (properties, name) = property.rsplit_once('/')?;
        let pointer = format!("{}/required", properties.strip_suffix("/properties")?);
        let mut names = match self.after.pointer(&pointer) {
            Some(names) => names.as_array()?.clone(),
            None => Vec::new(),
        };
        let name = Value::from(unescape(name));
        if !names.contains(&name) {
            names.push(name);
        }
        self.edit(&pointer, Some(names.into()))
    }

    fn edit(&mut self, pointer: &str, value: Option<Value>) -> Option<()> {
        let (parent, key) = pointer.rsplit_once('/')?;
        match (self.after.pointer_mut(parent)?, value.clone()) {
            (Value::Object(node), Some(value)) => drop(node.insert(unescape(key), value)),
            (Value::Object(node), None) => drop(node.shift_remove(&unescape(key))),
            (list, value) => *list.get_mut(key.parse::<usize>().ok()?)? = value?,
        }
        self.edits.retain(|(earlier, _)| earlier != pointer);
        self.edits.push((pointer.to_owned(), value));
        Some(())
    }
}

fn unescape(token: &str) -> String {
    token.replace("~1", "/").replace("~0", "~")
}

/// What stands in place of a schema is most often the name of a type.
fn as_schema(found: &Value) -> Value {
    let named = found
        .as_str()
        .filter(|name| ["number", "integer", "boolean", "object", "array"].contains(name));
    json!({"type": named.unwrap_or("string")})
}

fn without_wide_integers(value: Value) -> Value {
    let fits = |value: &Value| value.as_number().is_none_or(|n| n.is_i64() || n.is_u64() || n.is_f64());
    match value {
        Value::Array(items) => items.into_iter().filter(fits).map(without_wide_integers).collect(),
        Value::Object(node) => {
            let kept = node.into_iter().filter(|(_, value)| fits(value));
            kept.map(|(key, value)| (key, without_wide_integers(value))).collect()
        }
        other => other,
    }
}

/// `remove inputSchema/properties/a/required and set inputSchema/required to ["a"]`.
impl fmt::Display for SchemaFix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let edits = self.edits.iter().map(|(pointer, value)| match value {
            Some(value) => format!("set inputSchema{pointer} to {value}"),
            None => format!("remove inputSchema{pointer}"),
        });
        f.write_str(&crate::engine::text::some_of(&edits.collect::<Vec<_>>(), 4))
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
        let schema_fix = correct(&json!({"properties": {"a/b": property}}), rules).unwrap();
        assert_eq!(schema_fix.after, expected);
    }

    #[test]
    fn a_correction_keeps_what_the_author_meant() {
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
