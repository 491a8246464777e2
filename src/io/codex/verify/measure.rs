//! Fills in the parts of a release file that can be read off a run: features, models, and the sizes of built-in tools.

use std::sync::Arc;

use anyhow::Context;
use serde_json::{Value, json};
use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, value};

use super::Verified;
use super::given::{Member, members, text};
use super::record::without_declaration;
use crate::engine::input::{ExtraTool, Setup};
use crate::engine::plan::Plan;
use crate::engine::plan::cost::tokens;
use crate::engine::release::{Catalog, Features, Model};
use crate::engine::search::index::terms;
use crate::engine::search::search_text;
use crate::engine::wire::{FUNCTIONS, WireName};
use crate::io::write::toml_text;

const LINE_BYTES: usize = 112;

impl Verified {
    /// The text of a release file, brought up to what this Codex showed. Tools that it did not show stay as they are.
    pub fn measure(&self, file: &str, features: &Features, catalog: &Catalog) -> anyhow::Result<String> {
        let mut release: DocumentMut = file.parse().context("it is not valid TOML")?;
        let has_tables = ["features", "harness"]
            .iter()
            .all(|key| release.get(key).is_some_and(Item::is_table));
        anyhow::ensure!(
            has_tables,
            "it is no release file: start from a copy of the nearest one"
        );
        release["version"] = value(&self.version);
        for (key, names) in [
            ("on", &features.on),
            ("off", &features.off),
            ("removed", &features.removed),
        ] {
            let quoted: Vec<String> = names.iter().map(|name| format!("{},", json!(name))).collect();
            release["features"][key] =
                value(format!("[\n  {}\n]", lines(&quoted).join("\n  ")).parse::<toml_edit::Value>()?);
        }
        let mut models: Vec<&Model> = catalog.models.iter().collect();
        models.sort_by_key(|model| model.priority);
        release["models"] = models.into_iter().map(model_table).collect::<ArrayOfTables>().into();
        for (key, tool) in release["harness"].as_table_mut().into_iter().flat_map(Table::iter_mut) {
            let namespace = if key == "web_run" { "web" } else { FUNCTIONS };
            tool.as_inline_table_mut()
                .into_iter()
                .for_each(|tool| self.measure_tool(namespace, tool, false));
        }
        for group in release["builtins"]
            .as_array_of_tables_mut()
            .into_iter()
            .flat_map(ArrayOfTables::iter_mut)
        {
            let namespace = group
                .get("namespace")
                .and_then(Item::as_str)
                .unwrap_or(FUNCTIONS)
                .to_owned();
            // A group with a line in the source list is indexed by keywords, which no request shows.
            let is_indexed_by_spec = !group.contains_key("source");
            let tools = group["tools"].as_array_mut().into_iter().flat_map(Array::iter_mut);
            for tool in tools.filter_map(toml_edit::Value::as_inline_table_mut) {
                self.measure_tool(&namespace, tool, is_indexed_by_spec);
            }
        }
        Ok(release.to_string())
    }

    fn measure_tool(&self, namespace: &str, tool: &mut InlineTable, is_indexed_by_spec: bool) {
        let name = WireName::new(
            namespace,
            tool.get("name").and_then(toml_edit::Value::as_str).unwrap_or_default(),
        );
        let find = |specs| members(specs).find(|member| member.name == name);
        let deferred = find(&self.sent.deferred);
        let mut count = |key, count: usize| tool.insert(key, (count as i64).into());
        if let Some(member) = find(&self.sent.tools).as_ref().or(deferred.as_ref()) {
            count("tokens", tokens(&self.own_spec(member).to_string()));
        }
        if let Some((name, description)) = self
            .sent
            .all_tools
            .iter()
            .flatten()
            .find(|entry| entry.0 == name.nested())
        {
            let entry = json!({"name": name, "description": description}).to_string();
            count("entry_bytes", entry.len());
            count("entry_tokens", tokens(&entry));
        }
        if let Some(member) = deferred.filter(|_| is_indexed_by_spec) {
            let words = lines(&self.indexed_words(&member)).join("\n");
            tool.insert(
                "words",
                format!("'''\n{words}'''").parse().unwrap_or_else(|_| words.into()),
            );
        }
        tool.fmt();
    }

    /// The spec without what depends on the other tools.
    fn own_spec(&self, member: &Member) -> Value {
        let mut description = text(&member.spec["description"]);
        description = description.split("\n\n### `").next().unwrap_or_default();
        let mut spec = member.spec.as_object().cloned().unwrap_or_default();
        spec.shift_remove("defer_loading");
        let sources = self
            .sent
            .sources
            .as_deref()
            .filter(|_| member.spec["type"] == "tool_search")
            .unwrap_or_default();
        spec.insert(
            "description".into(),
            without_declaration(description).replacen(sources, "", 1).into(),
        );
        spec.into()
    }

    /// Sorted, and without the words that the index ignores, so that they are facts and no longer Codex's prose.
    fn indexed_words(&self, member: &Member) -> Vec<String> {
        let twin = ExtraTool {
            namespace_description: member
                .namespace
                .map(|it| text(&it["description"]))
                .unwrap_or_default()
                .into(),
            description: text(&member.spec["description"]).into(),
            parameters: member.spec["parameters"].clone(),
            ..ExtraTool::new(member.name.clone())
        };
        let setup = Setup {
            tools: vec![Arc::new(twin)],
            builtins: false,
            ..Setup::new(self.plan().setup.release)
        };
        let plan = Plan::new(setup);
        let indexed = plan
            .tool(&member.name.to_string())
            .map(search_text)
            .unwrap_or_default()
            .to_lowercase();
        let words = indexed
            .split_whitespace()
            .map(|word| word.trim_matches(|c: char| "\"'`(),.:;".contains(c)));
        let mut words: Vec<String> = words
            .filter(|word| !terms(word).is_empty())
            .map(str::to_owned)
            .collect();
        words.sort();
        words
    }
}

/// The fields that differ from those of a model of which nothing is said.
fn model_table(model: &Model) -> Table {
    let usual = json!(Model {
        shell_type: model.shell_type.clone().filter(|_| model.has_shell()),
        ..Model::default()
    });
    let fields = json!(model);
    let stated = fields
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, field)| usual[key] != **field);
    let as_toml = |field| toml_text::value(field)?.to_string().parse::<toml_edit::Value>().ok();
    stated.filter_map(|(key, field)| Some((key, as_toml(field)?))).collect()
}

fn lines(words: &[String]) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in words {
        match lines.last_mut().filter(|line| line.len() + word.len() < LINE_BYTES) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(word.clone()),
        }
    }
    lines
}
