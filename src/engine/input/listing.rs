//! A server's answer to `tools/list`: every page, and every entry as it was written.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde_json::Value;
use serde_json::value::RawValue;

use super::malformed::{self, Malformed};
use crate::engine::wire::schema::{self, Conversion, Rules};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Listing {
    /// The instructions and the server info come from the reply to `initialize`.
    pub instructions: Option<String>,
    pub server_info: Option<Value>,
    pub pages: Vec<Vec<Arc<ToolEntry>>>,
    /// Tools that appeared after `tools/list_changed`.
    pub added: Vec<Arc<ToolEntry>>,
    /// Whether a live server declares `listChanged`.
    pub may_change: bool,
}

/// The entries of an earlier version of a list, by their text. Those that are still there need no parsing.
#[derive(Default)]
pub struct KnownEntries<'a>(FxHashMap<&'a str, &'a Arc<ToolEntry>>);

impl<'a> KnownEntries<'a> {
    pub fn of(earlier: &'a Listing) -> Self {
        Self(earlier.entries().map(|entry| (entry.raw.get(), entry)).collect())
    }

    /// Reads the entries of one page. Each known entry is used once, so that two equal tools stay two.
    pub fn page(&mut self, entries: &[&RawValue]) -> Vec<Arc<ToolEntry>> {
        let known: Vec<Option<&Arc<ToolEntry>>> = entries.iter().map(|raw| self.take(raw)).collect();
        let read = |(&raw, known): (&&RawValue, Option<&Arc<ToolEntry>>)| match known {
            Some(entry) => entry.clone(),
            None => Arc::new(ToolEntry::new(raw.to_owned())),
        };
        entries.par_iter().zip(known).map(read).collect()
    }

    fn take(&mut self, raw: &RawValue) -> Option<&'a Arc<ToolEntry>> {
        if self.0.is_empty() {
            None
        } else {
            self.0.remove(raw.get())
        }
    }
}

impl Listing {
    /// Reads the entries of one page.
    pub fn page(entries: &[&RawValue]) -> Vec<Arc<ToolEntry>> {
        KnownEntries::default().page(entries)
    }

    /// The same list, reusing each unchanged entry of `earlier` so that its schema is not converted again.
    pub fn sharing_with(&self, earlier: &Self) -> Self {
        let mut earlier_entries: HashMap<_, _> = earlier.entries().map(|entry| (&entry.name, entry)).collect();
        let mut shared = self.clone();
        for entry in shared.pages.iter_mut().flatten() {
            if let Some(earlier_entry) = earlier_entries.remove(&entry.name)
                && earlier_entry == entry
            {
                *entry = earlier_entry.clone();
            }
        }
        shared
    }

    /// The server's name for itself.
    pub fn own_name(&self) -> Option<&str> {
        self.server_info.as_ref()?["name"]
            .as_str()
            .filter(|name| !name.is_empty())
    }

    /// The entries of all pages, without those that were added later.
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
    /// This is false for a tool that `_meta.ui.visibility` keeps for an app's own interface.
    pub visible_to_model: bool,
    pub hints: Hints,
    pub malformed: Option<Box<Malformed>>,
    conversions: Mutex<Vec<(Rules, Conversion)>>,
    types: OnceLock<Box<RenderedTypes>>,
}

/// The TypeScript of a tool's argument, and of its result.
pub type Types = [String; 2];

/// A tool's types, with the limits under which they were rendered.
#[derive(Debug)]
struct RenderedTypes {
    limits: (Rules, usize),
    types: Types,
}

/// The annotations that decide whether a call needs approval.
#[derive(Clone, Copy, Debug)]
pub struct Hints {
    pub read_only: Option<bool>,
    pub destructive: Option<bool>,
    pub open_world: Option<bool>,
}

impl ToolEntry {
    pub fn new(raw: Box<RawValue>) -> Self {
        let (tool, malformed) = match serde_json::from_str::<Value>(raw.get()) {
            Ok(tool) => {
                let malformed = malformed::check_entry(&tool).err();
                (tool, malformed)
            }
            Err(_) => (Value::Null, Some(malformed::why_unparsable(raw.get()))),
        };

        let mut parameter_names: Vec<&str> = match tool["inputSchema"]["properties"].as_object() {
            Some(properties) => properties.keys().map(String::as_str).collect(),
            None => Vec::new(),
        };
        parameter_names.sort_unstable();

        let visibility = tool["_meta"]["ui"]["visibility"].as_array();
        let text = |key: &str| tool[key].as_str().unwrap_or_default().to_owned();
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

    /// Parses one field of the entry. A field that is absent is null.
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
        // Most tools are only ever converted once, and a plain push would reserve room for four.
        known.reserve_exact(1);
        known.push((rules, conversion.clone()));
        conversion
    }

    /// The tool's TypeScript types, as `render` gives them for these schema rules and this longest type.
    ///
    /// Only the first result is remembered. That is enough to make a reload cheap.
    pub fn types(&self, limits: (Rules, usize), render: impl Fn() -> Types) -> Types {
        let first = self
            .types
            .get_or_init(|| Box::new(RenderedTypes { limits, types: render() }));
        if first.limits == limits {
            first.types.clone()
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
