//! Edits the text of a release profile. What is not edited keeps its layout and its comments.

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde_json::{Value, json};
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table};

use crate::engine::release::{Builtin, BuiltinGroup, Calibration, CloudProvider, Features, Model, Release};
use crate::io::write::toml_text;

const MAX_LINE_BYTES: usize = 112;
/// The keys whose absence says something.
const OPTIONAL_KEYS: [&str; 1] = ["max_message_bytes"];

pub struct ProfileFile(DocumentMut);

impl ProfileFile {
    pub fn parse(text: &str) -> Result<Self> {
        let document: DocumentMut = text.parse().context("it is not valid TOML")?;
        let has_table = |key: &str| document.get(key).is_some_and(Item::is_table);
        ensure!(
            has_table("features") && has_table("harness"),
            "it is no release file: start from a copy of the nearest one"
        );
        Ok(Self(document))
    }

    pub fn text(&self) -> String {
        self.0.to_string()
    }

    /// Sets a key of the top level, or with a dot, of one of the tables. Null removes it.
    pub fn set(&mut self, key: &str, value: &Value) {
        let (table, key) = match key.split_once('.') {
            Some((table, key)) => (&mut self.0[table], key),
            None => (self.0.as_item_mut(), key),
        };
        if table.get(key).and_then(as_json).as_ref() != Some(value) {
            table[key] = item(value);
        }
    }

    /// Sets the version, also in the comment that opens the file.
    pub fn set_version(&mut self, version: &str) {
        let old = self
            .0
            .get("version")
            .and_then(Item::as_str)
            .unwrap_or(version)
            .to_owned();
        self.set("version", &version.into());
        if let Some(mut key) = self.0.key_mut("version")
            && let Some(comment) = key.leaf_decor().prefix().and_then(|prefix| prefix.as_str())
        {
            let comment = comment.replace(&old, version);
            key.leaf_decor_mut().set_prefix(comment);
        }
    }

    pub fn set_features(&mut self, features: &Features) {
        self.set("features.on", &json!(features.on));
        self.set("features.off", &json!(features.off));
        self.set("features.removed", &json!(features.removed));
    }

    pub fn set_models(&mut self, models: &[Model]) {
        self.set_tables("models", stated_models(models));
    }

    pub fn set_providers(&mut self, providers: &[CloudProvider]) {
        let mut tables = Vec::new();
        for provider in providers {
            let mut table = json!(provider);
            table["models"] = stated_models(&provider.models).into();
            tables.push(table);
        }
        self.set_tables("providers", tables);
    }

    pub fn set_builtins(&mut self, groups: &[BuiltinGroup]) {
        let mut tables = Vec::new();
        for group in groups {
            let mut table = without_blanks(group);
            table["tools"] = group.tools.iter().map(stated_tool).collect();
            tables.push(table);
        }
        self.set_tables("builtins", tables);
    }

    pub fn set_harness_tool(&mut self, key: &str, tool: &Builtin) {
        self.set(&format!("harness.{key}"), &stated_tool(tool));
    }

    pub fn set_calibration(&mut self, calibration: &Calibration) {
        self.0["calibration"] = table(&json!(calibration)).into();
    }

    fn set_tables(&mut self, key: &str, values: Vec<Value>) {
        let tables: ArrayOfTables = values.iter().map(table).collect();
        let item = if tables.is_empty() {
            item(&json!([]))
        } else {
            tables.into()
        };
        self.0[key] = item;
    }
}

/// Reads a calibrated profile that an earlier toolscope may have written. A key that has been added since then gets
/// the value of the shipped profile which the calibration started from.
pub fn read_stored(text: &str) -> Result<&'static Release> {
    let mut file = ProfileFile::parse(text)?;
    let base_version = file.0.get("calibration").and_then(|table| table.get("base")?.as_str());
    let base = base_version
        .and_then(Release::nearest)
        .context("it names no release that it started from")?;
    let base = ProfileFile::parse(&base.text)?;
    for (name, base_item) in base.0.iter() {
        let item = file.0.entry(name).or_insert_with(|| base_item.clone());
        if let (Some(table), Some(base_table)) = (item.as_table_mut(), base_item.as_table()) {
            for (key, value) in base_table.iter().filter(|(key, _)| !OPTIONAL_KEYS.contains(key)) {
                table.entry(key).or_insert_with(|| value.clone());
            }
        }
    }
    Release::read(&file.text()).map_err(anyhow::Error::msg)
}

/// The models, best first, each with only those fields that differ from the defaults.
fn stated_models(models: &[Model]) -> Vec<Value> {
    let mut models: Vec<Model> = models.to_vec();
    models.sort_by_key(|model| model.priority);

    let defaults = json!(Model::default());
    let mut stated = Vec::new();
    for mut model in models {
        // The kind of shell matters only if it means that the model has none.
        if model.has_shell() {
            model.shell_type = None;
        }
        let mut fields = json!(model);
        if let Some(fields) = fields.as_object_mut() {
            fields.retain(|key, field| key == "slug" || defaults[key] != *field);
        }
        stated.push(fields);
    }
    stated
}

fn stated_tool(tool: &Builtin) -> Value {
    let mut fields = without_blanks(tool);
    fields["tokens"] = tool.tokens.into();
    fields
}

/// The fields of a struct that are not null, false, zero or an empty string.
fn without_blanks(value: &impl Serialize) -> Value {
    let blanks = [Value::Null, false.into(), 0.into(), "".into()];
    let mut fields = json!(value);
    if let Some(fields) = fields.as_object_mut() {
        fields.retain(|_, field| !blanks.contains(field));
    }
    fields
}

fn table(fields: &Value) -> Table {
    let mut table = Table::new();
    for (key, field) in fields.as_object().into_iter().flatten() {
        table.insert(key, item(field));
    }
    table
}

fn as_json(item: &Item) -> Option<Value> {
    let value: toml::Value = item.as_value()?.to_string().trim().parse().ok()?;
    serde_json::to_value(value).ok()
}

/// A value on one line if it fits. A longer list has several names, or one table, on each line.
fn item(value: &Value) -> Item {
    if value.is_null() {
        return Item::None;
    }
    let mut text = inline(value);
    if let Value::Array(members) = value
        && text.len() > MAX_LINE_BYTES
    {
        let mut lines: Vec<String> = members.iter().map(|member| inline(member) + ",").collect();
        if members.iter().all(Value::is_string) {
            lines = wrap(&lines);
        }
        text = format!("[\n  {}\n]", lines.join("\n  "));
    }
    Item::Value(text.parse().expect("the text was written as TOML"))
}

fn inline(value: &Value) -> String {
    match value {
        Value::Object(fields) => {
            let fields = fields.iter().filter(|(_, field)| !field.is_null());
            let pairs: Vec<String> = fields
                .map(|(key, field)| format!("{key} = {}", inline(field)))
                .collect();
            format!("{{ {} }}", pairs.join(", "))
        }
        Value::Array(members) => format!("[{}]", members.iter().map(inline).collect::<Vec<_>>().join(", ")),
        _ => toml_text::value(value)
            .map(|value| value.to_string())
            .unwrap_or_default(),
    }
}

/// Joins words into lines that fit a profile.
pub fn wrap(words: &[String]) -> Vec<String> {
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
