//! Fills in the parts of a release file that can be read off a run: features, models, and the sizes of built-in tools.

use std::sync::Arc;

use anyhow::Context;
use serde_json::{Value, json};
use toml_edit::{ArrayOfTables, DocumentMut, InlineTable, Item, Table, value};

use super::Verified;
use super::specs::{Member, before, members, text, without_declaration};
use crate::engine::input::{ExtraTool, Setup};
use crate::engine::plan::Plan;
use crate::engine::plan::cost::tokens;
use crate::engine::release::{Catalog, Features, Model};
use crate::engine::search::index::terms;
use crate::engine::search::search_text;
use crate::engine::wire::{FUNCTIONS, WireName};
use crate::io::write::toml_text;

const MAX_LINE_BYTES: usize = 112;

/// What a built-in tool's search text is made from.
#[derive(Clone, Copy, PartialEq)]
enum IndexedBy {
    Spec,
    /// The tool is indexed by keywords that no request shows, or not at all.
    Unknown,
}

impl Verified {
    /// Updates the text of a release file with what this Codex showed. Tools that it did not show stay as they are.
    pub fn measure(&self, file: &str, features: &Features, catalog: &Catalog) -> anyhow::Result<String> {
        let mut release: DocumentMut = file.parse().context("it is not valid TOML")?;
        let has_table = |key: &str| release.get(key).is_some_and(Item::is_table);
        anyhow::ensure!(
            has_table("features") && has_table("harness"),
            "it is no release file: start from a copy of the nearest one"
        );

        release["version"] = value(&self.version);
        release["features"]["on"] = name_list(&features.on)?;
        release["features"]["off"] = name_list(&features.off)?;
        release["features"]["removed"] = name_list(&features.removed)?;

        let mut models: Vec<&Model> = catalog.models.iter().collect();
        models.sort_by_key(|model| model.priority);
        let model_tables: ArrayOfTables = models.into_iter().map(model_table).collect();
        release["models"] = model_tables.into();

        if let Some(harness) = release["harness"].as_table_mut() {
            self.measure_harness(harness);
        }
        if let Some(groups) = release["builtins"].as_array_of_tables_mut() {
            for group in groups.iter_mut() {
                self.measure_group(group);
            }
        }
        Ok(release.to_string())
    }

    fn measure_harness(&self, harness: &mut Table) {
        for (key, tool) in harness.iter_mut() {
            let namespace = if key == "web_run" { "web" } else { FUNCTIONS };
            if let Some(tool) = tool.as_inline_table_mut() {
                self.measure_tool(namespace, tool, IndexedBy::Unknown);
            }
        }
    }

    fn measure_group(&self, group: &mut Table) {
        let namespace = group
            .get("namespace")
            .and_then(Item::as_str)
            .unwrap_or(FUNCTIONS)
            .to_owned();
        // A group with a line in the source list has keywords of its own.
        let indexed_by = if group.contains_key("source") {
            IndexedBy::Unknown
        } else {
            IndexedBy::Spec
        };
        let Some(tools) = group["tools"].as_array_mut() else {
            return;
        };
        for tool in tools.iter_mut().filter_map(toml_edit::Value::as_inline_table_mut) {
            self.measure_tool(&namespace, tool, indexed_by);
        }
    }

    fn measure_tool(&self, namespace: &str, tool: &mut InlineTable, indexed_by: IndexedBy) {
        let bare_name = tool.get("name").and_then(toml_edit::Value::as_str).unwrap_or_default();
        let name = WireName::new(namespace, bare_name);
        let find_in = |specs| members(specs).into_iter().find(|member| member.name == name);
        let listed = find_in(&self.sent.tools);
        let deferred = find_in(&self.sent.deferred);

        if let Some(member) = listed.as_ref().or(deferred.as_ref()) {
            set_count(tool, "tokens", tokens(&self.own_spec(member).to_string()));
        }
        if let Some(entry) = self.script_entry(&name.nested()) {
            set_count(tool, "entry_bytes", entry.len());
            set_count(tool, "entry_tokens", tokens(&entry));
        }
        if let Some(member) = deferred
            && indexed_by == IndexedBy::Spec
        {
            let words = wrap(&self.indexed_words(&member)).join("\n");
            let literal = format!("'''\n{words}'''").parse();
            tool.insert("words", literal.unwrap_or_else(|_| words.into()));
        }
        tool.fmt();
    }

    /// A tool's entry of `ALL_TOOLS`, as a script prints it.
    fn script_entry(&self, nested_name: &str) -> Option<String> {
        let (name, description) = self
            .sent
            .all_tools
            .as_ref()?
            .iter()
            .find(|(name, _)| name == nested_name)?;
        Some(json!({"name": name, "description": description}).to_string())
    }

    /// A tool's spec without the parts that depend on other tools: declarations and the source list.
    fn own_spec(&self, member: &Member) -> Value {
        let without_blocks = before(text(&member.spec["description"]), "\n\n### `");
        let mut description = without_declaration(without_blocks).to_owned();
        if let Some(sources) = &self.sent.sources
            && member.spec["type"] == "tool_search"
        {
            description = description.replacen(sources, "", 1);
        }
        let mut spec = member.spec.as_object().cloned().unwrap_or_default();
        spec.shift_remove("defer_loading");
        spec.insert("description".into(), description.into());
        spec.into()
    }

    /// The words of a tool's search text. They are sorted and without stop words, so that the release file holds facts
    /// and not Codex's prose.
    fn indexed_words(&self, member: &Member) -> Vec<String> {
        let indexed = self.default_search_text(member).to_lowercase();
        let mut words: Vec<String> = indexed
            .split_whitespace()
            .map(|word| word.trim_matches(|c: char| "\"'`(),.:;".contains(c)))
            .filter(|word| !terms(word).is_empty())
            .map(str::to_owned)
            .collect();
        words.sort();
        words
    }

    /// Plans a dynamic tool with the same spec, since Codex builds the search text of both in the same way.
    fn default_search_text(&self, member: &Member) -> String {
        let namespace_description = member.namespace.map_or("", |namespace| text(&namespace["description"]));
        let copy = ExtraTool {
            namespace_description: namespace_description.into(),
            description: text(&member.spec["description"]).into(),
            parameters: member.spec["parameters"].clone(),
            ..ExtraTool::new(member.name.clone())
        };
        let plan = Plan::new(Setup {
            tools: vec![Arc::new(copy)],
            builtins: false,
            ..Setup::new(self.plan().setup.release)
        });
        plan.tool(&member.name.to_string()).map(search_text).unwrap_or_default()
    }
}

fn set_count(tool: &mut InlineTable, key: &str, count: usize) {
    tool.insert(key, (count as i64).into());
}

/// A TOML array of names, with several on each line.
fn name_list<'a>(names: impl IntoIterator<Item = &'a String>) -> anyhow::Result<Item> {
    let quoted: Vec<String> = names.into_iter().map(|name| format!("{},", json!(name))).collect();
    let array: toml_edit::Value = format!("[\n  {}\n]", wrap(&quoted).join("\n  ")).parse()?;
    Ok(value(array))
}

/// A table with only those fields of the model that differ from the defaults.
fn model_table(model: &Model) -> Table {
    let mut default_model = Model::default();
    // The kind of shell matters only if it means that the model has none.
    if model.has_shell() {
        default_model.shell_type.clone_from(&model.shell_type);
    }
    let defaults = json!(default_model);

    let mut table = Table::new();
    if let Value::Object(fields) = json!(model) {
        for (key, field) in &fields {
            if defaults[key] != *field
                && let Some(toml) = to_toml(field)
            {
                table.insert(key, value(toml));
            }
        }
    }
    table
}

fn to_toml(field: &Value) -> Option<toml_edit::Value> {
    toml_text::value(field)?.to_string().parse().ok()
}

/// Joins words into lines that fit the release file.
fn wrap(words: &[String]) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in words {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < MAX_LINE_BYTES => {
                line.push(' ');
                line.push_str(word);
            }
            _ => lines.push(word.clone()),
        }
    }
    lines
}
