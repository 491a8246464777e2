//! The tools that a list of specs declares: a request's `tools`, an `additional_tools` item or a search's result.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;

use crate::engine::history::judge::names::Names;
use crate::engine::input::{ExtraKind, ExtraTool};
use crate::engine::release::{Exposure, Release};
use crate::engine::wire::{FUNCTIONS, Grammar, WireName};

pub struct DeclaredTool<'a> {
    pub name: WireName,
    /// The tools of a namespace share this text, which may be long.
    namespace_description: Arc<str>,
    pub spec: &'a Value,
}

impl DeclaredTool<'_> {
    pub fn is_deferred(&self) -> bool {
        self.spec["defer_loading"] == true
    }

    fn to_extra(&self) -> ExtraTool {
        let description = |spec: &Value| spec["description"].as_str().unwrap_or_default().to_owned();
        ExtraTool {
            // What a request holds has been through Codex's conversion, as an extension's own specs have.
            kind: ExtraKind::Extension,
            namespace_description: self.namespace_description.clone(),
            exposure: if self.is_deferred() {
                Exposure::Deferred
            } else {
                Exposure::Direct
            },
            description: description(self.spec),
            parameters: self.spec["parameters"].clone(),
            grammar: Grammar::deserialize(&self.spec["format"]).ok(),
            ..ExtraTool::new(self.name.clone())
        }
    }
}

pub fn list(specs: &Value) -> &[Value] {
    specs.as_array().map_or(&[], Vec::as_slice)
}

pub fn namespace_of(spec: &Value) -> Option<&str> {
    spec["name"].as_str().filter(|_| spec["type"] == "namespace")
}

pub fn namespaces(specs: &Value) -> impl Iterator<Item = &str> {
    list(specs).iter().filter_map(namespace_of)
}

pub fn has_search(specs: &Value) -> bool {
    list(specs).iter().any(|spec| spec["type"] == "tool_search")
}

/// The functions and custom tools, in or outside a namespace.
pub fn tools(specs: &Value) -> impl Iterator<Item = DeclaredTool<'_>> {
    list(specs).iter().flat_map(|outer| {
        let (name, namespace, members) = match namespace_of(outer) {
            Some(name) => (name, outer, list(&outer["tools"])),
            None => (FUNCTIONS, &Value::Null, std::slice::from_ref(outer)),
        };
        let namespace_description: Arc<str> = namespace["description"].as_str().unwrap_or_default().into();
        members.iter().filter_map(move |spec| {
            Some(DeclaredTool {
                name: WireName::new(name, spec["name"].as_str()?),
                namespace_description: namespace_description.clone(),
                spec,
            })
        })
    })
}

/// The tools that these items or lists of specs declare, without Codex's own. The latest definition of each wins.
pub fn extra_tools<'a>(holders: impl IntoIterator<Item = &'a Value>) -> Vec<ExtraTool> {
    let declared = holders
        .into_iter()
        .flat_map(|holder| tools(holder.get("tools").unwrap_or(holder)));
    let foreign = declared.filter(|tool| !Names::builtins().contains(&tool.name));
    let latest: IndexMap<_, _> = foreign.map(|tool| (tool.name.clone(), tool)).collect();
    latest.values().map(DeclaredTool::to_extra).collect()
}

/// Codex's own tools, in every known release: a history may have been written by any of them.
pub fn builtins() -> impl Iterator<Item = WireName> {
    Release::known().iter().flat_map(|release| {
        let harness = [&release.harness.exec, &release.harness.wait].map(|tool| WireName::new(FUNCTIONS, &tool.name));
        let grouped = release.builtins.iter().flat_map(|group| {
            group
                .tools
                .iter()
                .map(|tool| WireName::called(group.namespace.as_deref(), &tool.name))
        });
        grouped.chain(harness).chain([WireName::new("web", "run")])
    })
}
