//! A server's answer to `tools/list`: every page, and every entry as it was written.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rayon::prelude::*;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::engine::release::limits::MAX_NESTING;
use crate::engine::wire::schema::{self, Conversion, Rules};

/// A reply wraps each entry in three levels: the message, its result and the list.
const ENVELOPE_DEPTH: usize = 3;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Listing {
    /// From the reply to `initialize`.
    pub instructions: Option<String>,
    pub server_info: Option<Value>,
    pub pages: Vec<Vec<Arc<ToolEntry>>>,
    /// Tools that appeared after `tools/list_changed`.
    pub added: Vec<Arc<ToolEntry>>,
}

impl Listing {
    pub fn page(entries: &[&RawValue]) -> Vec<Arc<ToolEntry>> {
        entries
            .par_iter()
            .map(|&raw| Arc::new(ToolEntry::new(raw.to_owned())))
            .collect()
    }

    /// The same list with the entries that an earlier one has too, so that they are not converted again.
    pub fn sharing_with(&self, earlier: &Self) -> Self {
        let mut known: HashMap<_, _> = earlier.entries().map(|entry| (&entry.name, entry)).collect();
        let mut shared = |entry: &Arc<ToolEntry>| {
            known
                .remove(&entry.name)
                .filter(|&old| old == entry)
                .unwrap_or(entry)
                .clone()
        };
        Self {
            pages: self
                .pages
                .iter()
                .map(|page| page.iter().map(&mut shared).collect())
                .collect(),
            ..self.clone()
        }
    }

    /// The server's name for itself.
    pub fn own_name(&self) -> Option<&str> {
        self.server_info.as_ref()?["name"]
            .as_str()
            .filter(|name| !name.is_empty())
    }

    pub fn entries(&self) -> impl Iterator<Item = &Arc<ToolEntry>> {
        self.pages.iter().flatten()
    }
}

/// One tool of a list. The fields are read leniently; `malformed` says whether Codex would accept them.
#[derive(Debug)]
pub struct ToolEntry {
    pub raw: Box<RawValue>,
    pub name: String,
    pub title: String,
    pub description: String,
    /// The names of the schema's top-level properties, sorted and joined by spaces.
    pub parameter_names: String,
    /// False for a tool that `_meta.ui.visibility` keeps for an app's own interface.
    pub visible_to_model: bool,
    pub hints: Hints,
    pub malformed: Option<Box<Malformed>>,
    conversions: Mutex<Vec<(Rules, Conversion)>>,
    types: OnceLock<Box<((Rules, usize), Types)>>,
}

/// The TypeScript of a tool's argument, and of its result.
pub type Types = [String; 2];

/// The annotations that decide whether a call needs approval.
#[derive(Clone, Copy, Debug)]
pub struct Hints {
    pub read_only: Option<bool>,
    pub destructive: Option<bool>,
    pub open_world: Option<bool>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Malformed {
    /// The way from the entry to the fault, such as `.annotations.title`.
    pub path: String,
    pub must_be: &'static str,
}

impl ToolEntry {
    pub fn new(raw: Box<RawValue>) -> Self {
        let parsed = serde_json::from_str::<Value>(raw.get());
        let malformed = match &parsed {
            Ok(tool) if depth(tool) + ENVELOPE_DEPTH <= MAX_NESTING => check_entry(tool).err(),
            Err(error) if error.to_string().contains("escape") => Some(Malformed::at("", "valid Unicode")),
            _ => Some(Malformed::at("", "nested less than about 125 levels deep")),
        };
        let tool = parsed.unwrap_or_default();
        let text = |key: &str| tool[key].as_str().unwrap_or_default().to_owned();
        let properties = tool["inputSchema"]["properties"].as_object().into_iter().flatten();
        let mut parameter_names: Vec<&str> = properties.map(|(name, _)| name.as_str()).collect();
        parameter_names.sort_unstable();
        let visibility = tool["_meta"]["ui"]["visibility"].as_array();
        let hint = |key: &str| tool["annotations"][key].as_bool();
        Self {
            name: text("name"),
            title: text("title"),
            description: text("description"),
            parameter_names: parameter_names.join(" "),
            visible_to_model: visibility.is_none_or(|audiences| audiences.iter().any(|audience| audience == "model")),
            hints: Hints {
                read_only: hint("readOnlyHint"),
                destructive: hint("destructiveHint"),
                open_world: hint("openWorldHint"),
            },
            malformed: malformed.map(Box::new),
            conversions: Mutex::default(),
            types: OnceLock::new(),
            raw,
        }
    }

    pub fn from_value(tool: &Value) -> Self {
        Self::new(serde_json::value::to_raw_value(tool).expect("a Value is JSON"))
    }

    pub fn parse(&self) -> Value {
        serde_json::from_str(self.raw.get()).unwrap_or_default()
    }

    /// One field of the entry, parsed now; null if it is absent.
    pub fn field(&self, key: &str) -> Value {
        let fields = serde_json::from_str::<HashMap<String, &RawValue>>(self.raw.get()).unwrap_or_default();
        fields
            .get(key)
            .and_then(|value| serde_json::from_str(value.get()).ok())
            .unwrap_or_default()
    }

    /// The converted input schema. It is remembered, which is what makes planning a what-if cheap.
    pub fn conversion(&self, rules: Rules) -> Conversion {
        let mut known = self.conversions.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, conversion)) = known.iter().find(|(known_rules, _)| *known_rules == rules) {
            return conversion.clone();
        }
        let conversion = schema::convert(self.field("inputSchema"), rules);
        known.reserve_exact(1);
        known.push((rules, conversion.clone()));
        conversion
    }

    /// What `render` gives for these rules and this longest type. The first is remembered, so a reload is cheap.
    pub fn types(&self, limits: (Rules, usize), render: impl Fn() -> Types) -> Types {
        let (known_limits, types) = &**self.types.get_or_init(|| (limits, render()).into());
        if *known_limits == limits {
            types.clone()
        } else {
            render()
        }
    }
}

impl PartialEq for ToolEntry {
    fn eq(&self, other: &Self) -> bool {
        self.raw.get() == other.raw.get()
    }
}

impl Malformed {
    fn at(path: &str, must_be: &'static str) -> Self {
        Self { path: path.to_owned(), must_be }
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

type Shape = (&'static str, fn(&Value) -> bool);

const STRING: Shape = ("a string", Value::is_string);
const OBJECT: Shape = ("an object", Value::is_object);
const BOOLEAN: Shape = ("true or false", Value::is_boolean);
const ARRAY: Shape = ("an array", Value::is_array);
const STRINGS: Shape = ("an array of strings", |v| {
    v.as_array().is_some_and(|all| all.iter().all(Value::is_string))
});
const THEME: Shape = ("\"light\" or \"dark\"", |value| value == "light" || value == "dark");

fn check_entry(tool: &Value) -> Result<(), Malformed> {
    let optional = [
        ("title", STRING),
        ("description", STRING),
        ("outputSchema", OBJECT),
        ("_meta", OBJECT),
        ("annotations", OBJECT),
        ("icons", ARRAY),
    ];
    check_object(tool, &[("name", STRING), ("inputSchema", OBJECT)], &optional)?;
    if tool["annotations"].is_object() {
        let hints = ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"].map(|key| (key, BOOLEAN));
        check_object(&tool["annotations"], &[], &[&[("title", STRING)], &hints[..]].concat())
            .map_err(|fault| fault.under(".annotations"))?;
    }
    for (at, icon) in tool["icons"].as_array().into_iter().flatten().enumerate() {
        check_object(
            icon,
            &[("src", STRING)],
            &[("mimeType", STRING), ("sizes", STRINGS), ("theme", THEME)],
        )
        .map_err(|fault| fault.under(&format!(".icons[{at}]")))?;
    }
    Ok(())
}

fn check_object(object: &Value, required: &[(&str, Shape)], optional: &[(&str, Shape)]) -> Result<(), Malformed> {
    if !object.is_object() {
        return Err(Malformed::at("", OBJECT.0));
    }
    let mut fields = required
        .iter()
        .chain(optional.iter().filter(|(key, _)| !object[key].is_null()));
    match fields.find(|(key, (_, fits))| !fits(&object[key])) {
        Some((key, (shape, _))) => Err(Malformed::at(&format!(".{key}"), shape)),
        None => Ok(()),
    }
}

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
        assert_eq!(
            ToolEntry::from_value(&tool)
                .malformed
                .map(|fault| fault.to_string())
                .as_deref(),
            expected
        );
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
