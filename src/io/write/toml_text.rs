//! JSON values as the text of a TOML file.

use serde_json::{Map, Value};

/// TOML has no null, so such values are left out.
pub fn of(table: &Map<String, Value>) -> String {
    toml::to_string(&convert_table(table)).expect("a table is TOML")
}

fn convert_table(table: &Map<String, Value>) -> toml::Table {
    table
        .iter()
        .filter_map(|(key, value)| Some((key.clone(), self::value(value)?)))
        .collect()
}

/// Serde cannot do this: with `arbitrary_precision` it turns each number into a table.
pub fn value(value: &Value) -> Option<toml::Value> {
    Some(match value {
        Value::Null => return None,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => number
            .as_i64()
            .map(toml::Value::from)
            .or(number.as_f64().map(toml::Value::from))?,
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => toml::Value::Array(items.iter().filter_map(self::value).collect()),
        Value::Object(table) => convert_table(table).into(),
    })
}
