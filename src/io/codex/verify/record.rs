//! Saves a run of Codex as a case for `tests/cases`: a config, the lists, the model's searches, and what Codex did.
//!
//! Codex's own tools appear by name and type alone, so a case holds none of its prose.

use anyhow::ensure;
use serde_json::{Map, Value, json};

use super::Verified;
use super::compare::RequestComparison;
use super::probes::{Probes, query_id};
use super::specs::{members_of, text, without_declaration};
use crate::engine::input::Listing;
use crate::engine::release::limits::DEFAULT_SEARCH_LIMIT;
use crate::engine::wire::{FUNCTIONS, WireName};
use crate::io::write::toml_text;

/// The name that every case gives its provider.
const PROVIDER: &str = "oracle";
/// The command that every case gives its servers. The tests put `toolscope serve` in its place.
const REPLAY_SERVER: &str = "replay_server.py";
const CATALOG_FILE: &str = "catalog.json";

impl Verified {
    /// The name and the text of each file of the case.
    pub fn case(&self) -> anyhow::Result<Vec<(String, String)>> {
        let plan = self.plan();
        ensure!(
            plan.config.provider.cloud.is_none(),
            "a case has a provider of its own, so it cannot record a cloud platform"
        );
        let mut config = plan.config.portable();
        config.values.shift_remove("model_provider");
        config.set(
            &["model_providers"],
            json!({PROVIDER: self.trial.custom_provider(PROVIDER)}),
        );

        let mut files = Vec::new();
        for (index, server) in plan.servers.iter().enumerate() {
            let Some(listing) = server.listing() else { continue };
            let file = format!("list-{}.json", index + 1);
            let mut arguments = vec![file.clone()];
            if listing.pages.len() > 1 {
                let page_size = listing.pages[0].len().max(1);
                arguments.push(page_size.to_string());
            }
            let mut set = |key, value| config.set(&["mcp_servers", server.name(), key], value);
            set("command", REPLAY_SERVER.into());
            set("args", arguments.into());
            set("required", server.obstacle().is_none().into());
            files.push((file, list_file(listing)));
        }
        if let Some(catalog) = &self.trial.catalog_file {
            config.set(&["model_catalog_json"], CATALOG_FILE.into());
            files.push((CATALOG_FILE.into(), std::fs::read_to_string(catalog)?));
        }

        // Codex orders ties at random, so a search that has one cannot be a test.
        let searches: Vec<usize> = (0..self.probes.queries.len())
            .filter(|&index| !self.has_tie(index))
            .collect();
        let calls = rows(searches.iter().map(|&index| self.probes.query_call(index).to_string()));
        files.push(("script.json".into(), format!("[[\n{calls}\n]]\n")));
        files.push((format!("expected-{}.json", self.version), self.expected_file(&searches)));
        files.push(("config.toml".into(), toml_text::of(&config.values)));
        Ok(files)
    }

    fn has_tie(&self, query_index: usize) -> bool {
        let results = self
            .plan()
            .corpus
            .search(&self.probes.queries[query_index], DEFAULT_SEARCH_LIMIT, 1);
        results.hits.iter().any(|hit| hit.tied)
    }

    /// What Codex sent, and what it found for the queries at these positions.
    fn expected_file(&self, searches: &[usize]) -> String {
        let mut outliner = Outliner {
            comparison: RequestComparison::new(self.plan()),
            definitions: Map::new(),
        };
        let mut outputs = Map::new();
        for &index in searches {
            outputs.insert(query_id(index), outliner.outline(Probes::found(&self.answers, index)));
        }

        let sent = &self.sent;
        let mut facts = vec![
            ("codex", json!(self.version)),
            ("tools", outliner.outline(&sent.tools)),
            ("layout", json!(sent.layout)),
            ("sources", json!(sent.sources)),
            ("announcement", json!(sent.announcement)),
            ("tool_namespaces_info", json!(sent.tool_namespaces_info)),
            ("outputs", outputs.into()),
            ("definitions", outliner.definitions.into()),
        ];
        if let Some(all_tools) = &sent.all_tools {
            let mut nested: Vec<&String> = all_tools.iter().map(|(name, _)| name).collect();
            nested.sort();
            facts.push(("nested", json!(nested)));
        }
        let fields = rows(facts.iter().map(|(key, value)| format!("\"{key}\": {value}")));
        format!("{{\n{fields}\n}}\n")
    }
}

/// Replaces each tool's spec with a label, and collects the definitions of the tools that are not built in.
struct Outliner<'a> {
    comparison: RequestComparison<'a>,
    definitions: Map<String, Value>,
}

impl Outliner<'_> {
    fn outline(&mut self, specs: &[Value]) -> Value {
        specs.iter().map(|spec| self.outline_spec(spec)).collect()
    }

    fn outline_spec(&mut self, spec: &Value) -> Value {
        match text(&spec["type"]) {
            "web_search" => spec.clone(),
            "tool_search" => format!("tool_search {}", text(&spec["execution"])).into(),
            "namespace" => self.outline_namespace(spec),
            _ => self.label(&WireName::new(FUNCTIONS, text(&spec["name"])), spec),
        }
    }

    fn outline_namespace(&mut self, spec: &Value) -> Value {
        let tools = members_of(spec);
        let is_builtin = spec["name"] != FUNCTIONS && tools.iter().all(|tool| self.comparison.is_builtin(&tool.name));
        let description = if is_builtin { &Value::Null } else { &spec["description"] };
        let labels: Vec<Value> = tools.iter().map(|tool| self.label(&tool.name, tool.spec)).collect();
        json!({"namespace": spec["name"], "description": description, "tools": labels})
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

fn list_file(listing: &Listing) -> String {
    let initialize = json!({"instructions": listing.instructions});
    let tools = rows(listing.entries().map(|entry| entry.raw.get().to_owned()));
    format!("{{\"initialize\": {initialize}, \"tools\": [\n{tools}\n]}}\n")
}

/// The items of a JSON array or object, one on each line.
fn rows(items: impl Iterator<Item = String>) -> String {
    let items: Vec<String> = items.collect();
    items.join(",\n")
}
