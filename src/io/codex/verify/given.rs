//! What a model is given, in the one form to which both Codex's requests and a plan reduce.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use super::probes::Probes;
use crate::engine::plan::Plan;
use crate::engine::search::coalesce;
use crate::engine::wire::{FUNCTIONS, WireName};

#[derive(Clone, Debug, Default, Serialize)]
pub struct Given {
    pub model: String,
    /// `tools` or `additional_tools`.
    pub layout: String,
    /// The listed specs, as on the wire.
    pub tools: Vec<Value>,
    /// The source list in the description of `tool_search`.
    pub sources: Option<String>,
    /// The `<tools>` text.
    pub announcement: Option<String>,
    pub tool_namespaces_info: Option<Value>,
    /// Every deferred tool, as a search returns it.
    pub deferred: Vec<Value>,
    /// Each name in `ALL_TOOLS` with its description, in order. `None` if the script that prints them did not run.
    pub all_tools: Option<Vec<(String, String)>>,
}

/// A tool in a list of specs, out of its namespace.
pub struct Member<'a> {
    pub name: WireName,
    pub spec: &'a Value,
    pub namespace: Option<&'a Value>,
}

impl Given {
    pub fn predicted(plan: &Plan) -> Self {
        let deferred = coalesce(plan.tools.iter().filter(|tool| tool.placement.indexed));
        let entries = plan
            .all_tools()
            .entries
            .iter()
            .filter_map(|entry| entry.text.split_once('\n'));
        Self {
            model: plan.config.model.name.value.clone(),
            layout: plan.layout().to_owned(),
            tools: plan.specs().iter().map(|spec| json!(spec)).collect(),
            sources: plan.request.sources.clone(),
            announcement: plan.request.announcement.clone(),
            tool_namespaces_info: plan.tool_namespaces_info(),
            deferred: deferred.iter().map(|spec| json!(spec)).collect(),
            all_tools: Some(
                entries
                    .map(|(name, description)| (name.to_owned(), description.to_owned()))
                    .collect(),
            ),
        }
    }

    /// What the first request shows by itself.
    pub fn requested(request: &Value) -> Self {
        let of_type = |kind: &'static str| items(&request["input"]).filter(move |item| item["type"] == kind);
        let carried = of_type("additional_tools").flat_map(|item| items(&item["tools"]));
        let tools: Vec<Value> = carried.chain(items(&request["tools"])).cloned().collect();
        let mut texts = of_type("message")
            .flat_map(|item| items(&item["content"]))
            .map(|part| text(&part["text"]));
        let search = tools
            .iter()
            .find(|spec| spec["type"] == "tool_search")
            .map(|spec| text(&spec["description"]));
        let sources =
            search.and_then(|description| description.split_once("following sources:\n")?.1.rsplit_once('\n'));
        let metadata = serde_json::from_str::<Value>(text(&request["client_metadata"]["x-codex-turn-metadata"]));
        Self {
            model: text(&request["model"]).to_owned(),
            layout: if of_type("additional_tools").count() > 0 {
                "additional_tools"
            } else {
                "tools"
            }
            .to_owned(),
            sources: sources.map(|(list, _)| list.to_owned()),
            announcement: texts.find(|text| text.starts_with("<tools>")).map(str::to_owned),
            tool_namespaces_info: metadata
                .ok()
                .and_then(|metadata| metadata.get("tool_namespaces_info").cloned()),
            tools,
            ..Self::default()
        }
    }

    /// What the first request shows, with what the probes found in the last.
    pub fn sent(first: &Value, last: &Value, probes: &Probes) -> Self {
        let mut given = Self::requested(first);
        given.deferred = Probes::every_deferred_tool(last).to_vec();
        given.all_tools = if given.exec().is_some() {
            probes.all_tools(last)
        } else {
            Some(Vec::new())
        };
        given
    }

    /// The description of `exec`, if it is listed.
    pub fn exec(&self) -> Option<&str> {
        let exec = members(&self.tools).find(|tool| tool.name.is(FUNCTIONS, "exec") && tool.spec["type"] == "custom");
        exec.map(|exec| text(&exec.spec["description"]))
    }

    /// The block of each tool that the description of `exec` declares, by nested name.
    pub fn declared(&self) -> BTreeMap<&str, &str> {
        const HEADING: &str = "\n### `";
        let mut rest = self.exec().unwrap_or_default();
        let mut blocks = BTreeMap::new();
        while let Some(at) = rest.find(HEADING) {
            rest = &rest[at + 1..];
            let name = rest[HEADING.len() - 1..].split('`').next().unwrap_or_default();
            let Some(signature) = rest.find(&format!("\ndeclare const tools: {{ {name}(")) else {
                continue;
            };
            let end = rest[signature..]
                .find("\n```")
                .map_or(rest.len(), |fence| signature + fence + "\n```".len());
            blocks.insert(name, &rest[..end]);
            rest = &rest[end..];
        }
        blocks
    }
}

/// `tool_search` and `web_search` have no name on the wire, and go by their type.
pub fn members(specs: &[Value]) -> impl Iterator<Item = Member<'_>> {
    specs.iter().flat_map(|outer| {
        let namespace = (outer["type"] == "namespace").then_some(outer);
        let specs = namespace.map_or(std::slice::from_ref(outer), |namespace| {
            items(&namespace["tools"]).as_slice()
        });
        specs.iter().map(move |spec| {
            let name = text(spec.get("name").unwrap_or(&spec["type"]));
            Member {
                name: WireName::called(namespace.and_then(|outer| outer["name"].as_str()), name),
                spec,
                namespace,
            }
        })
    })
}

pub fn items(list: &Value) -> std::slice::Iter<'_, Value> {
    list.as_array().map_or(&[][..], Vec::as_slice).iter()
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
