//! Turns JSON values into the text of a TOML file.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Map, Value};

use crate::engine::text::is_invisible;
use crate::io::json::is_hidden_in_json;

/// A string or a quoted key, in any of TOML's four kinds of quotes.
static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?s)"""(?:[^\\]|\\.)*?"{3,5}|"(?:[^"\\]|\\.)*"|'''.*?'{3,5}|'[^']*'"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// The text of a table, with invisible characters as escapes. TOML has no null, so such values are left out.
pub fn of(table: &Map<String, Value>) -> String {
    let text = toml::to_string(&convert_table(table)).expect("a table is TOML");
    if !text.contains(is_hidden_in_json) {
        return text;
    }
    QUOTED
        .replace_all(&text, |quoted: &Captures| escape_invisible(&quoted[0]))
        .into_owned()
}

/// Converts a value by hand, because with `arbitrary_precision` serde would turn each number into a table.
pub fn value(json: &Value) -> Option<toml::Value> {
    match json {
        Value::Null => None,
        Value::Bool(flag) => Some((*flag).into()),
        Value::Number(number) => match number.as_i64() {
            Some(integer) => Some(integer.into()),
            None => number.as_f64().map(toml::Value::from),
        },
        Value::String(text) => Some(text.as_str().into()),
        Value::Array(items) => Some(toml::Value::Array(items.iter().filter_map(value).collect())),
        Value::Object(table) => Some(convert_table(table).into()),
    }
}

fn convert_table(table: &Map<String, Value>) -> toml::Table {
    let mut converted = toml::Table::new();
    for (key, json) in table {
        if let Some(value) = value(json) {
            converted.insert(key.clone(), value);
        }
    }
    converted
}

/// Writes a quoted string again if it has an invisible character. It gets double quotes, since only those allow escapes.
fn escape_invisible(quoted: &str) -> String {
    if !quoted.contains(is_hidden_in_json) {
        return quoted.to_owned();
    }
    let Ok(toml::Value::String(content)) = quoted.parse() else {
        return quoted.to_owned();
    };

    let mut escaped = String::from('"');
    for character in content.chars() {
        let code = u32::from(character);
        match character {
            '"' | '\\' | '\n' | '\r' | '\t' => escaped.extend(character.escape_default()),
            _ if !is_invisible(character) => escaped.push(character),
            _ if code <= 0xffff => escaped += &format!("\\u{code:04x}"),
            _ => escaped += &format!("\\U{code:08x}"),
        }
    }
    escaped.push('"');
    escaped
}
