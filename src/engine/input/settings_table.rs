//! The settings of one layer as JSON values, with the line of each key.
//!
//! Merging, cloning and dropping a table all recurse, so nothing deeper than [`MAX_DEPTH`] is ever read into one.

use std::collections::HashMap;
use std::fmt;

use serde_json::{Map, Value};
use toml::de::{DeTable, DeValue};

use super::Problem;
use crate::engine::text::slip;

/// How many keys and array indices may lead to a value. JSON files have the same limit.
const MAX_DEPTH: usize = 128;

/// Settings may be secrets, so this has no `Debug`.
#[derive(Clone, Default, PartialEq)]
pub struct SettingsTable {
    pub values: Map<String, Value>,
    /// The line of each key, by its path. An item of an array has its index as its key.
    pub lines: HashMap<Vec<String>, usize>,
}

/// A setting is nested deeper than [`MAX_DEPTH`].
pub(super) struct TooDeep {
    line: Option<usize>,
}

impl fmt::Display for TooDeep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "a setting is nested deeper than the limit of {MAX_DEPTH} levels: use fewer dotted parts, tables or arrays"
        )
    }
}

impl SettingsTable {
    /// Reads a TOML document. `source` names it in a problem.
    pub fn from_toml(source: &str, text: &str) -> Result<Self, Problem> {
        let root = DeTable::parse(text).map_err(|error| syntax_problem(source, text, &error))?;

        let mut reader = TomlReader::new(text, MAX_DEPTH);
        match reader.table(root.get_ref()) {
            Ok(values) => Ok(Self { values, lines: reader.lines }),
            Err(too_deep) => Err(Problem::new(source, &too_deep).on_line(too_deep.line)),
        }
    }

    /// Sets a dotted key as Codex's `-c` does: a value that is not valid TOML counts as a string.
    pub(super) fn assign(&mut self, dotted_key: &str, value_text: &str) -> Result<(), TooDeep> {
        let path: Vec<&str> = dotted_key.trim().split('.').collect();
        if path.len() > MAX_DEPTH {
            return Err(TooDeep { line: None });
        }

        let document = format!("value = {value_text}");
        let value = match DeTable::parse(&document) {
            Ok(root) => {
                // The key `value` stands in for the last part of the path.
                let depth_left = MAX_DEPTH - path.len() + 1;
                let mut values = TomlReader::new(&document, depth_left).table(root.get_ref())?;
                values.shift_remove("value").unwrap_or_default()
            }
            Err(_) => value_text.trim().trim_matches(['"', '\'']).into(),
        };
        self.set(&path, value);
        Ok(())
    }

    pub fn get<S: AsRef<str>>(&self, path: &[S]) -> Option<&Value> {
        let (first, rest) = path.split_first()?;
        let mut value = self.values.get(first.as_ref())?;
        for key in rest {
            value = value.get(key.as_ref())?;
        }
        Some(value)
    }

    /// Sets a value. Anything on the way to it that is not a table is replaced by one.
    pub fn set<S: AsRef<str>>(&mut self, path: &[S], value: Value) {
        let Some((first, rest)) = path.split_first() else {
            return;
        };
        let mut slot = self.values.entry(first.as_ref()).or_insert(Value::Null);
        for key in rest {
            if !slot.is_object() {
                *slot = Value::Object(Map::new());
            }
            slot = &mut slot[key.as_ref()];
        }
        *slot = value;
    }

    /// The line of a key, or else that of the nearest table around it.
    pub fn line<S: AsRef<str>>(&self, path: &[S]) -> Option<usize> {
        let mut path: Vec<String> = path.iter().map(|key| key.as_ref().to_owned()).collect();
        while !path.is_empty() {
            if let Some(&line) = self.lines.get(&path) {
                return Some(line);
            }
            path.pop();
        }
        None
    }

    /// The table under `key`, with its lines.
    pub fn descend(&self, key: &str) -> Option<Self> {
        let values = self.values.get(key)?.as_object()?.clone();
        let mut lines = HashMap::new();
        for (path, &line) in &self.lines {
            if let [first, rest @ ..] = &path[..]
                && first == key
                && !rest.is_empty()
            {
                lines.insert(rest.to_vec(), line);
            }
        }
        Some(Self { values, lines })
    }
}

impl From<Map<String, Value>> for SettingsTable {
    fn from(values: Map<String, Value>) -> Self {
        Self { values, lines: HashMap::new() }
    }
}

/// Describes a syntax error without quoting the text, which may hold a secret.
fn syntax_problem(source: &str, text: &str, error: &toml::de::Error) -> Problem {
    let offset = text.floor_char_boundary(error.span().map_or(0, |span| span.start));
    let line_start = text[..offset].rfind('\n').map_or(0, |newline| newline + 1);
    let common_mistake = slip(&text[offset..]).or(slip(&text[line_start..]));
    let cause = common_mistake.unwrap_or(error.message());
    Problem::new(source, format!("not valid TOML: {cause}")).at_offset(text, offset)
}

/// Turns TOML into JSON values, and notes the line of each key.
struct TomlReader {
    /// The offset of each newline in the text.
    newlines: Vec<usize>,
    max_depth: usize,
    /// The keys that lead to the value which is being read.
    path: Vec<String>,
    lines: HashMap<Vec<String>, usize>,
}

impl TomlReader {
    fn new(text: &str, max_depth: usize) -> Self {
        Self {
            newlines: memchr::memchr_iter(b'\n', text.as_bytes()).collect(),
            max_depth,
            path: Vec::new(),
            lines: HashMap::new(),
        }
    }

    fn table(&mut self, table: &DeTable) -> Result<Map<String, Value>, TooDeep> {
        let mut values = Map::with_capacity(table.len());
        for (key, value) in table {
            let name = key.get_ref().to_string();
            let value = self.entry(name.clone(), key.span().start, value.get_ref())?;
            values.insert(name, value);
        }
        Ok(values)
    }

    fn entry(&mut self, key: String, offset: usize, value: &DeValue) -> Result<Value, TooDeep> {
        let line = self.newlines.partition_point(|&newline| newline < offset) + 1;
        if self.path.len() == self.max_depth {
            return Err(TooDeep { line: Some(line) });
        }

        self.path.push(key);
        self.lines.insert(self.path.clone(), line);
        let value = self.value(value)?;
        self.path.pop();
        Ok(value)
    }

    fn value(&mut self, value: &DeValue) -> Result<Value, TooDeep> {
        Ok(match value {
            DeValue::String(text) => text.as_ref().into(),
            DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix()).ok().into(),
            DeValue::Float(number) => number.as_str().parse::<f64>().ok().into(),
            DeValue::Boolean(flag) => (*flag).into(),
            DeValue::Datetime(time) => time.to_string().into(),
            DeValue::Array(items) => {
                let mut values = Vec::with_capacity(items.len());
                for (index, item) in items.iter().enumerate() {
                    values.push(self.entry(index.to_string(), item.span().start, item.get_ref())?);
                }
                values.into()
            }
            DeValue::Table(table) => self.table(table)?.into(),
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_key_keeps_its_line() {
        let table = SettingsTable::from_toml("c.toml", "model = 'm'\n\n[mcp_servers.git]\nenabled = false\n").unwrap();
        assert_eq!(table.line(&["mcp_servers", "git", "enabled"]), Some(4));
        assert_eq!(table.line(&["mcp_servers", "git", "command"]), Some(3));
    }

    #[test]
    fn a_syntax_error_has_a_place_and_no_quotation() {
        let result = SettingsTable::from_toml("c.toml", "a = 1\ntoken = hunter2\n");
        let message = result.err().unwrap().to_string();
        assert!(message.starts_with("c.toml:2:9: not valid TOML"), "{message}");
        assert!(!message.contains("hunter2"), "{message}");
    }

    #[test]
    fn a_setting_that_is_not_toml_is_a_string() {
        let mut table = SettingsTable::default();
        assert!(table.assign("model", "mini-1.5").is_ok());
        assert!(table.assign("a.b", "[1]").is_ok());
        assert_eq!(json!(table.values), json!({"model": "mini-1.5", "a": {"b": [1]}}));
    }
}
