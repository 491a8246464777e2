//! Reading the values inside an item, whatever shape they turn out to have.

use serde_json::{Value, json};

/// The elements of an array. Any other value has none.
pub fn elements(value: &Value) -> &[Value] {
    match value {
        Value::Array(elements) => elements,
        _ => &[],
    }
}

/// The text of an object's field, which is empty if the field is no string.
pub fn text_field<'a>(object: &'a Value, key: &str) -> &'a str {
    object[key].as_str().unwrap_or_default()
}

/// A whole number that is not negative. One that is too large becomes the largest.
pub fn as_count(value: &Value) -> Option<u32> {
    let count = value.as_u64()?;
    Some(count.try_into().unwrap_or(u32::MAX))
}

/// The texts of a message's `content` or a call's `output`, which is either one string or a list of parts.
pub fn texts(content: &Value) -> impl Iterator<Item = &str> {
    let whole = content.as_str();
    let parts = elements(content).iter().filter_map(|part| part["text"].as_str());
    whole.into_iter().chain(parts)
}

pub fn text_part(text: &str) -> Value {
    json!({"type": "input_text", "text": text})
}

/// Removes a field if the value is an object, and keeps the order of the others.
pub fn remove_field(object: &mut Value, key: &str) {
    if let Value::Object(fields) = object {
        fields.shift_remove(key);
    }
}
