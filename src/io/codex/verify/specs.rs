//! Reads the JSON of Codex's requests. Anything missing or of another type reads as empty.

use serde_json::Value;

use crate::engine::wire::WireName;

/// A tool in a list of specs.
pub struct Member<'a> {
    pub name: WireName,
    pub spec: &'a Value,
    /// The spec of the namespace that holds it.
    pub namespace: Option<&'a Value>,
}

impl<'a> Member<'a> {
    fn new(spec: &'a Value, namespace: Option<&'a Value>) -> Self {
        // `tool_search` and `web_search` have no name on the wire, and go by their type.
        let name = text(spec.get("name").unwrap_or(&spec["type"]));
        let namespace_name = namespace.and_then(|namespace| namespace["name"].as_str());
        Self {
            name: WireName::called(namespace_name, name),
            spec,
            namespace,
        }
    }
}

/// Every tool in these specs, in or outside a namespace.
pub fn members(specs: &[Value]) -> Vec<Member<'_>> {
    specs.iter().flat_map(members_of).collect()
}

/// The tools of a namespace's spec, or the one tool that any other spec is.
pub fn members_of(spec: &Value) -> Vec<Member<'_>> {
    if spec["type"] == "namespace" {
        items(&spec["tools"])
            .iter()
            .map(|tool| Member::new(tool, Some(spec)))
            .collect()
    } else {
        vec![Member::new(spec, None)]
    }
}

/// A description as it is outside code mode.
pub fn without_declaration(description: &str) -> &str {
    before(description, "\n\nexec tool declaration:")
}

/// The text before the first `marker`, or all of it if it has none.
pub fn before<'a>(text: &'a str, marker: &str) -> &'a str {
    text.split_once(marker).map_or(text, |(start, _)| start)
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
