//! Tools that a registry file or a rollout states. They come from neither an MCP server nor Codex's built-in list.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Location;
use crate::engine::release::Exposure;
use crate::engine::wire::{FUNCTIONS, Grammar, WireName};

/// Which part of Codex registers the tool.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ExtraKind {
    /// The client that drives Codex gives it the tool.
    #[default]
    Dynamic,
    Extension,
    Core,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ExtraTool {
    pub kind: ExtraKind,
    pub name: WireName,
    /// The tools of a namespace share this text, which may be long.
    pub namespace_description: Arc<str>,
    pub exposure: Exposure,
    pub description: String,
    /// The input schema, or null for a tool without parameters.
    pub parameters: Value,
    pub output_schema: Option<Value>,
    /// The text that search indexes, if it is not the default one.
    pub search_text: Option<String>,
    /// A tool with a grammar is a custom tool, which takes text instead of JSON.
    pub grammar: Option<Grammar>,
    /// Where the tool is stored, if edits can be written back to it.
    pub location: Option<Location>,
}

impl ExtraTool {
    /// A direct, dynamic function without a description or parameters.
    pub fn new(name: WireName) -> Self {
        Self {
            kind: ExtraKind::Dynamic,
            name,
            namespace_description: Arc::default(),
            exposure: Exposure::Direct,
            description: String::new(),
            parameters: Value::Null,
            output_schema: None,
            search_text: None,
            grammar: None,
            location: None,
        }
    }

    pub fn input_schema(&self) -> Value {
        if self.parameters.is_null() {
            serde_json::json!({"type": "object"})
        } else {
            self.parameters.clone()
        }
    }

    /// Reads the `dynamicTools` of Codex's app-server: functions, namespaces of them, and the older flat form.
    pub fn from_dynamic_tools(entries: &[Value]) -> Vec<Self> {
        let mut tools = Vec::new();
        for entry in entries {
            if let Some(members) = entry["tools"].as_array() {
                let description: Arc<str> = description_of(entry).into();
                for member in members {
                    if let Some(mut tool) = Self::from_dynamic_function(member, entry["name"].as_str()) {
                        tool.namespace_description = description.clone();
                        tools.push(tool);
                    }
                }
            } else if let Some(tool) = Self::from_dynamic_function(entry, entry["namespace"].as_str()) {
                tools.push(tool);
            }
        }
        tools
    }

    /// Returns `None` for an entry without a name.
    fn from_dynamic_function(entry: &Value, namespace: Option<&str>) -> Option<Self> {
        let name = WireName::new(namespace.unwrap_or(FUNCTIONS), entry["name"].as_str()?);
        let is_deferred = match entry["deferLoading"].as_bool() {
            Some(is_deferred) => is_deferred,
            // Older clients state the opposite, under another key.
            None => entry["exposeToContext"] == false,
        };
        Some(Self {
            exposure: if is_deferred {
                Exposure::Deferred
            } else {
                Exposure::Direct
            },
            description: description_of(entry),
            parameters: entry["inputSchema"].clone(),
            output_schema: entry.get("outputSchema").filter(|schema| !schema.is_null()).cloned(),
            ..Self::new(name)
        })
    }
}

fn description_of(entry: &Value) -> String {
    entry["description"].as_str().unwrap_or_default().to_owned()
}
