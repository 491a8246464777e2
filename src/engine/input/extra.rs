//! Tools that come from neither an MCP server nor Codex's own list: those of a registry file or a rollout.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Location;
use crate::engine::release::Exposure;
use crate::engine::wire::{FUNCTIONS, Grammar, WireName};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ExtraKind {
    /// Given by the client that drives Codex.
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
    /// Null for a tool without parameters.
    pub parameters: Value,
    pub output_schema: Option<Value>,
    /// Replaces the default search text.
    pub search_text: Option<String>,
    /// Makes it a custom tool.
    pub grammar: Option<Grammar>,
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
        let text = |entry: &Value, key: &str| entry[key].as_str().unwrap_or_default().to_owned();
        let function = |entry: &Value, namespace: Option<&str>| {
            let deferred = entry["deferLoading"]
                .as_bool()
                .unwrap_or(entry["exposeToContext"] == false);
            Some(Self {
                exposure: if deferred { Exposure::Deferred } else { Exposure::Direct },
                description: text(entry, "description"),
                parameters: entry["inputSchema"].clone(),
                output_schema: entry.get("outputSchema").filter(|schema| !schema.is_null()).cloned(),
                ..Self::new(WireName::new(namespace.unwrap_or(FUNCTIONS), entry["name"].as_str()?))
            })
        };
        let mut tools = Vec::new();
        for entry in entries {
            let description: Arc<str> = text(entry, "description").into();
            match entry["tools"].as_array() {
                Some(members) => tools.extend(members.iter().filter_map(|member| {
                    let tool = function(member, entry["name"].as_str())?;
                    Some(Self { namespace_description: description.clone(), ..tool })
                })),
                None => tools.extend(function(entry, entry["namespace"].as_str())),
            }
        }
        tools
    }
}
