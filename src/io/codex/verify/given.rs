//! What a model is given, in one form that can be made both from Codex's requests and from a plan.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use super::specs::{before, items, members, text};
use crate::engine::plan::Plan;
use crate::engine::search::coalesce;
use crate::engine::wire::FUNCTIONS;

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

impl Given {
    pub fn predicted(plan: &Plan) -> Self {
        let deferred = coalesce(plan.tools.iter().filter(|tool| tool.placement.indexed));
        let mut all_tools = Vec::new();
        for entry in &plan.all_tools().entries {
            if let Some((name, description)) = entry.text.split_once('\n') {
                all_tools.push((name.to_owned(), description.to_owned()));
            }
        }
        Self {
            model: plan.config.model.name.value.clone(),
            layout: plan.layout().to_owned(),
            tools: plan.specs().iter().map(|spec| json!(spec)).collect(),
            sources: plan.request.sources.clone(),
            announcement: plan.request.announcement.clone(),
            tool_namespaces_info: plan.tool_namespaces_info(),
            deferred: deferred.iter().map(|spec| json!(spec)).collect(),
            all_tools: Some(all_tools),
        }
    }

    /// What a first request shows by itself, which is everything but the deferred tools and `ALL_TOOLS`.
    pub fn requested(request: &Value) -> Self {
        let mut layout = "tools";
        let mut tools = Vec::new();
        for item in input_items(request, "additional_tools") {
            layout = "additional_tools";
            tools.extend_from_slice(items(&item["tools"]));
        }
        tools.extend_from_slice(items(&request["tools"]));

        Self {
            model: text(&request["model"]).to_owned(),
            layout: layout.to_owned(),
            sources: source_list(&tools).map(str::to_owned),
            announcement: announcement(request).map(str::to_owned),
            tool_namespaces_info: tool_namespaces_info(request),
            tools,
            deferred: Vec::new(),
            all_tools: None,
        }
    }

    /// The description of `exec`, if it is listed.
    pub fn exec(&self) -> Option<&str> {
        let exec = members(&self.tools)
            .into_iter()
            .find(|tool| tool.name.is(FUNCTIONS, "exec") && tool.spec["type"] == "custom")?;
        Some(text(&exec.spec["description"]))
    }

    /// The block of each tool that the description of `exec` declares, by nested name.
    pub fn declared(&self) -> BTreeMap<&str, &str> {
        const HEADING: &str = "### `";
        const CLOSING_FENCE: &str = "\n```";

        let heading_line = format!("\n{HEADING}");
        let mut rest = self.exec().unwrap_or_default();
        let mut blocks = BTreeMap::new();
        while let Some(line_break) = rest.find(&heading_line) {
            rest = &rest[line_break + 1..];
            let name = before(&rest[HEADING.len()..], "`");
            // A heading without a signature is only part of some description.
            let Some(signature) = rest.find(&format!("\ndeclare const tools: {{ {name}(")) else {
                continue;
            };
            let end = match rest[signature..].find(CLOSING_FENCE) {
                Some(fence) => signature + fence + CLOSING_FENCE.len(),
                None => rest.len(),
            };
            blocks.insert(name, &rest[..end]);
            rest = &rest[end..];
        }
        blocks
    }
}

fn input_items<'a>(request: &'a Value, kind: &'static str) -> impl Iterator<Item = &'a Value> {
    items(&request["input"]).iter().filter(move |item| item["type"] == kind)
}

/// In the description of `tool_search`, the list stands between its introduction and one closing line.
fn source_list(specs: &[Value]) -> Option<&str> {
    let search = specs.iter().find(|spec| spec["type"] == "tool_search")?;
    let (_, after_introduction) = text(&search["description"]).split_once("following sources:\n")?;
    let (list, _) = after_introduction.rsplit_once('\n')?;
    Some(list)
}

fn announcement(request: &Value) -> Option<&str> {
    input_items(request, "message")
        .flat_map(|message| items(&message["content"]))
        .map(|part| text(&part["text"]))
        .find(|text| text.starts_with("<tools>"))
}

fn tool_namespaces_info(request: &Value) -> Option<Value> {
    let encoded = text(&request["client_metadata"]["x-codex-turn-metadata"]);
    let metadata: Value = serde_json::from_str(encoded).ok()?;
    metadata.get("tool_namespaces_info").cloned()
}
