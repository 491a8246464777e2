//! A run of Codex as a case for `tests/cases`: a config, the lists, the model's searches, and what Codex did.
//!
//! Codex's own tools appear by name and type alone, so a case holds none of its prose.

use anyhow::ensure;
use serde_json::{Map, Value, json};

use super::given::{members, text};
use super::probes::Probes;
use super::{RequestComparison, Verified};
use crate::engine::input::Listing;
use crate::engine::release::limits::DEFAULT_SEARCH_LIMIT;
use crate::engine::wire::{FUNCTIONS, WireName};
use crate::io::write::toml_text;

/// The names by which every case calls its provider and the server that replays its lists.
const PROVIDER: &str = "oracle";
const REPLAY_SERVER: &str = "replay_server.py";
const CATALOG: &str = "catalog.json";
const DECLARATION: &str = "\n\nexec tool declaration:";

struct Recorder<'a> {
    comparison: RequestComparison<'a>,
    definitions: Map<String, Value>,
}

impl Verified {
    /// The files of the case, each with its text.
    pub fn case(&self) -> anyhow::Result<Vec<(String, String)>> {
        let plan = self.plan();
        ensure!(
            !plan.config.provider.is_bedrock(),
            "a case has a provider of its own, so it cannot record Bedrock"
        );
        let mut config = plan.config.portable();
        let mut files = Vec::new();
        config.values.shift_remove("model_provider");
        config.set(
            &["model_providers"],
            json!({PROVIDER: self.trial.provider_abilities(PROVIDER)}),
        );
        for (at, server) in plan.servers.iter().enumerate() {
            let Some(listing) = server.listing() else { continue };
            let file = format!("list-{}.json", at + 1);
            let page_size = (listing.pages.len() > 1).then(|| listing.pages[0].len().max(1).to_string());
            let mut set = |key, value| config.set(&["mcp_servers", server.name(), key], value);
            set("command", REPLAY_SERVER.into());
            set("args", [file.clone()].into_iter().chain(page_size).collect());
            set("required", server.obstacle().is_none().into());
            files.push((file, list(listing)));
        }
        if let Some(catalog) = &self.trial.catalog_file {
            config.set(&["model_catalog_json"], CATALOG.into());
            files.push((CATALOG.into(), std::fs::read_to_string(catalog)?));
        }

        // Codex orders ties at random, so a search that has one cannot be a test.
        let has_no_tie = |&at: &usize| {
            let results = plan.corpus.search(&self.probes.queries[at], DEFAULT_SEARCH_LIMIT, 1);
            results.hits.iter().all(|hit| !hit.tied)
        };
        let searches: Vec<usize> = (0..self.probes.queries.len()).filter(has_no_tie).collect();
        let calls = searches.iter().map(|&at| self.probes.query_call(at).to_string());
        files.push(("script.json".into(), format!("[[\n{}\n]]\n", rows(calls))));
        files.push((format!("expected-{}.json", self.version), self.expected(&searches)));
        files.push(("config.toml".into(), toml_text::of(&config.values)));
        Ok(files)
    }

    fn expected(&self, searches: &[usize]) -> String {
        let mut recorder = Recorder {
            comparison: RequestComparison::new(self.plan()),
            definitions: Map::new(),
        };
        let output = |&at: &usize| {
            let id = text(&self.probes.query_call(at)["call_id"]).to_owned();
            (id, recorder.outline(Probes::found(&self.answers, at)))
        };
        let outputs: Map<String, Value> = searches.iter().map(output).collect();
        let sent = &self.sent;
        let mut facts = vec![
            ("codex", json!(self.version)),
            ("tools", recorder.outline(&sent.tools)),
            ("layout", json!(sent.layout)),
            ("sources", json!(sent.sources)),
            ("announcement", json!(sent.announcement)),
            ("tool_namespaces_info", json!(sent.tool_namespaces_info)),
            ("outputs", outputs.into()),
            ("definitions", recorder.definitions.into()),
        ];
        if let Some(all_tools) = &sent.all_tools {
            let mut nested: Vec<&String> = all_tools.iter().map(|(name, _)| name).collect();
            nested.sort();
            facts.push(("nested", json!(nested)));
        }
        format!(
            "{{\n{}\n}}\n",
            rows(facts.iter().map(|(key, value)| format!("\"{key}\": {value}")))
        )
    }
}

impl Recorder<'_> {
    /// The specs with a label for each tool. The definitions of those that are not built in are kept apart.
    fn outline(&mut self, specs: &[Value]) -> Value {
        let outline = |spec: &Value| {
            let tools = || members(std::slice::from_ref(spec));
            let is_builtin = tools().all(|tool| self.comparison.is_builtin(&tool.name));
            match text(&spec["type"]) {
                "web_search" => spec.clone(),
                "tool_search" => format!("tool_search {}", text(&spec["execution"])).into(),
                "namespace" => json!({
                    "namespace": spec["name"],
                    "description": if is_builtin && spec["name"] != FUNCTIONS { &Value::Null } else { &spec["description"] },
                    "tools": tools().map(|tool| self.label(&tool.name, tool.spec)).collect::<Value>(),
                }),
                _ => self.label(&WireName::new(FUNCTIONS, text(&spec["name"])), spec),
            }
        };
        specs.iter().map(outline).collect()
    }

    fn label(&mut self, name: &WireName, spec: &Value) -> Value {
        if !self.comparison.is_builtin(name) {
            let mut definition = spec.as_object().cloned().unwrap_or_default();
            definition.shift_remove("defer_loading");
            definition.insert(
                "description".into(),
                without_declaration(text(&spec["description"])).into(),
            );
            self.definitions.insert(name.to_string(), definition.into());
        }
        let deferred = if spec["defer_loading"] == true { " deferred" } else { "" };
        format!("{} {name}{deferred}", text(&spec["type"])).into()
    }
}

/// A description as it is outside code mode.
pub fn without_declaration(description: &str) -> &str {
    description.split(DECLARATION).next().unwrap_or_default()
}

fn list(listing: &Listing) -> String {
    let tools = rows(listing.entries().map(|entry| entry.raw.get().to_owned()));
    format!(
        "{{\"initialize\": {}, \"tools\": [\n{tools}\n]}}\n",
        json!({"instructions": listing.instructions})
    )
}

fn rows(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(",\n")
}
