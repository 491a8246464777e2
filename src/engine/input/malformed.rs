//! Checks an entry of `tools/list` as strictly as Codex does. One malformed entry fails its whole server.

use std::fmt;

use serde_json::Value;

use crate::engine::release::limits::MAX_NESTING;

/// A reply wraps each entry in three levels: the message, its result and the list.
const ENVELOPE_DEPTH: usize = 3;

/// The first place at which an entry is not what Codex expects.
#[derive(Clone, Debug, PartialEq)]
pub struct Malformed {
    /// The path from the entry to the wrong value, such as `.annotations.title`.
    pub path: String,
    pub must_be: &'static str,
}

impl Malformed {
    fn whole(must_be: &'static str) -> Self {
        Self { path: String::new(), must_be }
    }

    fn too_deep() -> Self {
        Self::whole("nested less than about 125 levels deep")
    }

    fn under(self, parent: &str) -> Self {
        Self { path: format!("{parent}{}", self.path), ..self }
    }
}

impl fmt::Display for Malformed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} must be {}", self.path, self.must_be)
    }
}

/// A kind of JSON value that a field must have.
#[derive(Clone, Copy)]
enum Shape {
    String,
    Object,
    Boolean,
    Array,
    Strings,
    Theme,
}

impl Shape {
    fn fits(self, value: &Value) -> bool {
        match self {
            Self::String => value.is_string(),
            Self::Object => value.is_object(),
            Self::Boolean => value.is_boolean(),
            Self::Array => value.is_array(),
            Self::Strings => value.as_array().is_some_and(|items| items.iter().all(Value::is_string)),
            Self::Theme => value == "light" || value == "dark",
        }
    }

    fn description(self) -> &'static str {
        match self {
            Self::String => "a string",
            Self::Object => "an object",
            Self::Boolean => "true or false",
            Self::Array => "an array",
            Self::Strings => "an array of strings",
            Self::Theme => "\"light\" or \"dark\"",
        }
    }
}

/// The fields that Codex reads from one kind of object. An optional field may be null or absent.
struct ObjectShape {
    required: &'static [(&'static str, Shape)],
    optional: &'static [(&'static str, Shape)],
}

const TOOL: ObjectShape = ObjectShape {
    required: &[("name", Shape::String), ("inputSchema", Shape::Object)],
    optional: &[
        ("title", Shape::String),
        ("description", Shape::String),
        ("outputSchema", Shape::Object),
        ("_meta", Shape::Object),
        ("annotations", Shape::Object),
        ("icons", Shape::Array),
    ],
};

const ANNOTATIONS: ObjectShape = ObjectShape {
    required: &[],
    optional: &[
        ("title", Shape::String),
        ("readOnlyHint", Shape::Boolean),
        ("destructiveHint", Shape::Boolean),
        ("idempotentHint", Shape::Boolean),
        ("openWorldHint", Shape::Boolean),
    ],
};

const ICON: ObjectShape = ObjectShape {
    required: &[("src", Shape::String)],
    optional: &[
        ("mimeType", Shape::String),
        ("sizes", Shape::Strings),
        ("theme", Shape::Theme),
    ],
};

impl ObjectShape {
    fn check(&self, object: &Value) -> Result<(), Malformed> {
        if !object.is_object() {
            return Err(Malformed::whole(Shape::Object.description()));
        }
        for &(key, shape) in self.required {
            check_field(object, key, shape)?;
        }
        for &(key, shape) in self.optional {
            if !object[key].is_null() {
                check_field(object, key, shape)?;
            }
        }
        Ok(())
    }
}

fn check_field(object: &Value, key: &str, shape: Shape) -> Result<(), Malformed> {
    if shape.fits(&object[key]) {
        return Ok(());
    }
    Err(Malformed {
        path: format!(".{key}"),
        must_be: shape.description(),
    })
}

pub fn check_entry(tool: &Value) -> Result<(), Malformed> {
    if depth(tool) + ENVELOPE_DEPTH > MAX_NESTING {
        return Err(Malformed::too_deep());
    }
    TOOL.check(tool)?;

    let annotations = &tool["annotations"];
    if annotations.is_object() {
        ANNOTATIONS
            .check(annotations)
            .map_err(|malformed| malformed.under(".annotations"))?;
    }
    if let Some(icons) = tool["icons"].as_array() {
        for (index, icon) in icons.iter().enumerate() {
            ICON.check(icon)
                .map_err(|malformed| malformed.under(&format!(".icons[{index}]")))?;
        }
    }
    Ok(())
}

/// Explains why well-formed JSON could not be parsed: it has half of a surrogate pair, or else it is too deep.
pub fn why_unparsable(json: &str) -> Malformed {
    if has_invalid_string(json) {
        Malformed::whole("valid Unicode")
    } else {
        Malformed::too_deep()
    }
}

/// Decodes each string by itself, which works at any depth of nesting.
fn has_invalid_string(json: &str) -> bool {
    let mut rest = json;
    while let Some(quote) = rest.find('"') {
        let mut strings = serde_json::Deserializer::from_str(&rest[quote..]).into_iter::<String>();
        if !matches!(strings.next(), Some(Ok(_))) {
            return true;
        }
        rest = &rest[quote + strings.byte_offset()..];
    }
    false
}

/// How many arrays and objects the most deeply nested part of `value` is in.
fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[track_caller]
    fn check(tool: Value, expected: Option<&str>) {
        let message = check_entry(&tool).err().map(|malformed| malformed.to_string());
        assert_eq!(message.as_deref(), expected);
    }

    #[test]
    fn half_of_a_surrogate_pair_is_told_from_deep_nesting() {
        assert_eq!(
            why_unparsable(r#"{"name": "a\"", "title": "\ud83d"}"#).must_be,
            "valid Unicode"
        );

        let deep = format!(r#"{}"\ud83d\ude00"{}"#, "[".repeat(200), "]".repeat(200));
        assert_eq!(why_unparsable(&deep), Malformed::too_deep());
    }

    #[test]
    fn a_malformed_entry_is_pinpointed() {
        check(json!({"name": "", "inputSchema": {}, "title": null, "extra": 1}), None);
        check(json!({"name": "a"}), Some(".inputSchema must be an object"));
        check(json!("a"), Some(" must be an object"));
        check(
            json!({"name": "a", "inputSchema": {}, "icons": [{"src": 1}]}),
            Some(".icons[0].src must be a string"),
        );
        let hint = json!({"name": "a", "inputSchema": {}, "annotations": {"readOnlyHint": "yes"}});
        check(hint, Some(".annotations.readOnlyHint must be true or false"));
    }
}
