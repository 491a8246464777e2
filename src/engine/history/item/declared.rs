//! The tools that a list of specs declares: a request's `tools`, an `additional_tools` item or a search's result.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;

use super::builtins::BUILTIN_TOOLS;
use super::content::{elements, text_field};
use crate::engine::input::{ExtraKind, ExtraTool};
use crate::engine::release::Exposure;
use crate::engine::wire::{FUNCTIONS, Grammar, WireName};

pub struct DeclaredTool<'a> {
    pub name: WireName,
    pub spec: &'a Value,
    /// The tools of a namespace share this text, which may be long.
    namespace_description: Arc<str>,
}

impl DeclaredTool<'_> {
    pub fn is_deferred(&self) -> bool {
        self.spec["defer_loading"] == true
    }

    fn to_extra_tool(&self) -> ExtraTool {
        let exposure = if self.is_deferred() {
            Exposure::Deferred
        } else {
            Exposure::Direct
        };
        ExtraTool {
            // Codex has already converted a spec that is in a request. It takes an extension's specs as they are, too.
            kind: ExtraKind::Extension,
            namespace_description: self.namespace_description.clone(),
            exposure,
            description: text_field(self.spec, "description").to_owned(),
            parameters: self.spec["parameters"].clone(),
            grammar: Grammar::deserialize(&self.spec["format"]).ok(),
            ..ExtraTool::new(self.name.clone())
        }
    }
}

/// The specs of an item that has `tools`, or the value itself if it already is a list of specs.
pub fn specs_of(item_or_specs: &Value) -> &Value {
    item_or_specs.get("tools").unwrap_or(item_or_specs)
}

/// The name of the namespace that a spec declares, if it declares one.
pub fn namespace_name(spec: &Value) -> Option<&str> {
    if spec["type"] == "namespace" {
        spec["name"].as_str()
    } else {
        None
    }
}

pub fn namespaces(specs: &Value) -> impl Iterator<Item = &str> {
    elements(specs).iter().filter_map(namespace_name)
}

pub fn has_search_tool(specs: &Value) -> bool {
    elements(specs).iter().any(|spec| spec["type"] == "tool_search")
}

/// The functions and custom tools, whether or not they are in a namespace.
pub fn tools(specs: &Value) -> Vec<DeclaredTool<'_>> {
    let mut tools = Vec::new();
    for spec in elements(specs) {
        if let Some(namespace) = namespace_name(spec) {
            let description: Arc<str> = text_field(spec, "description").into();
            for member in elements(&spec["tools"]) {
                if let Some(name) = member["name"].as_str() {
                    let name = WireName::new(namespace, name);
                    tools.push(DeclaredTool {
                        name,
                        spec: member,
                        namespace_description: description.clone(),
                    });
                }
            }
        } else if let Some(name) = spec["name"].as_str() {
            let name = WireName::new(FUNCTIONS, name);
            tools.push(DeclaredTool { name, spec, namespace_description: Arc::default() });
        }
    }
    tools
}

/// The tools that these items or lists of specs declare, without Codex's own. The latest definition of each wins.
pub fn extra_tools<'a>(declarations: impl IntoIterator<Item = &'a Value>) -> Vec<ExtraTool> {
    let mut latest = IndexMap::new();
    for declaration in declarations {
        for tool in tools(specs_of(declaration)) {
            if !BUILTIN_TOOLS.contains(&tool.name) {
                latest.insert(tool.name.clone(), tool);
            }
        }
    }
    latest.values().map(DeclaredTool::to_extra_tool).collect()
}
