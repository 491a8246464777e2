//! The text of a snapshot.
//!
//! It holds no command, address, path or secret, and nothing that differs between two runs. Invisible characters are
//! written as escapes, so that a reviewer sees them in a diff.

use std::path::Path;

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use crate::engine::config::CatalogSource;
use crate::engine::input::{ExtraTool, Listing, PluginFormat, ServerState, ToolEntry};
use crate::engine::plan::Plan;
use crate::engine::registry::ServerPlan;
use crate::engine::release::Frontend;
use crate::io::json;
use crate::io::load::formats::registry_file::VERSION;
use crate::io::write::toml_text;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SnapshotFormat {
    Json,
    /// TOML cannot hold every JSON value, so tool lists and schemas are stored as strings of JSON.
    Toml,
}

impl SnapshotFormat {
    pub fn of(path: &Path) -> Self {
        match path.extension() {
            Some(extension) if extension.eq_ignore_ascii_case("toml") => Self::Toml,
            _ => Self::Json,
        }
    }
}

#[derive(Serialize)]
struct Snapshot<'a> {
    #[serde(flatten)]
    fields: Map<String, Value>,
    servers: Vec<SavedServer<'a>>,
}

#[derive(Serialize)]
struct SavedServer<'a> {
    #[serde(flatten)]
    fields: Map<String, Value>,
    tools: Vec<SavedTool<'a>>,
}

/// A tool as its server sent it. One that cannot be parsed keeps its own text, and so is not indented.
#[derive(Serialize)]
#[serde(untagged)]
enum SavedTool<'a> {
    Parsed(Value),
    Raw(&'a RawValue),
}

impl<'a> SavedTool<'a> {
    fn new(entry: &'a ToolEntry) -> Self {
        match serde_json::from_str(entry.raw.get()) {
            Ok(value) => Self::Parsed(value),
            Err(_) => Self::Raw(&entry.raw),
        }
    }
}

pub fn text(plan: &Plan, format: SnapshotFormat) -> String {
    let listings: Vec<Listing> = plan
        .servers
        .iter()
        .map(|server| server.portable_listing(plan.setup.release))
        .collect();

    let mut servers = Vec::new();
    for (server, listing) in plan.servers.iter().zip(&listings) {
        let entries = listing.entries().chain(&listing.added);
        servers.push(SavedServer {
            fields: server_fields(server, listing),
            tools: entries.map(|entry| SavedTool::new(entry)).collect(),
        });
    }

    let snapshot = Snapshot { fields: setup_fields(plan, format), servers };
    match format {
        SnapshotFormat::Json => json::file_text(&snapshot),
        SnapshotFormat::Toml => as_toml(snapshot),
    }
}

fn as_toml(snapshot: Snapshot) -> String {
    let mut servers = Vec::new();
    for SavedServer { mut fields, tools } in snapshot.servers {
        fields.insert("tools".into(), json::file_text(&tools).into());
        servers.push(Value::Object(fields));
    }
    let mut table = snapshot.fields;
    table.insert("servers".into(), servers.into());
    toml_text::of(&table)
}

/// The text of a saved list that has the instructions of `listing`, and then each of its pages on a line.
pub fn saved_pages(listing: &Listing) -> String {
    let mut text = format!("{}\n", json!({"instructions": listing.instructions}));
    for page in &listing.pages {
        let entries: Vec<&str> = page.iter().map(|entry| entry.raw.get()).collect();
        text += &format!("{{\"tools\":[{}]}}\n", entries.join(","));
    }
    text
}

/// Whether a server is enabled but was never asked for its tools.
pub(super) fn was_not_started(server: &ServerPlan) -> bool {
    let was_asked = matches!(state(server), Some(ServerState::Ready(_) | ServerState::Failed(_)));
    server.config.is_on() && !was_asked
}

fn state(server: &ServerPlan) -> Option<&ServerState> {
    server.server.as_ref().map(|server| &server.state)
}

fn setup_fields(plan: &Plan, format: SnapshotFormat) -> Map<String, Value> {
    let setup = &plan.setup;
    let model = &plan.config.model;

    // Without a model, a registry file is planned for the one that toolscope assumes, not for Codex's default.
    let mut config = plan.config.portable().values;
    config.shift_insert(0, "model".into(), model.name.value.as_str().into());

    let release_has_the_models = setup.catalogs.bundled.is_none()
        && matches!(model.catalog_source, CatalogSource::Bundled | CatalogSource::Provider);
    let extra_tools: Vec<Value> = setup.extra_tools().map(|tool| extra_tool(tool, format)).collect();

    let mut fields = StatedFields::default();
    fields.add("version", VERSION);
    fields.add("release", setup.version());
    if !setup.builtins {
        fields.add("builtins", false);
    }
    if setup.guardian {
        fields.add("guardian", true);
    }
    if setup.frontend() != Frontend::Exec {
        fields.add("frontend", setup.frontend().word());
    }
    if setup.sign_in.has_account() {
        fields.add("signed_in", true);
    }
    fields.add("config", config);
    fields.add("capabilities", json!(setup.capabilities));
    fields.add("exposures", json!(setup.exposures));
    if !release_has_the_models {
        fields.add("models", json!(model.catalog.models));
    }
    fields.add("feature_defaults", json!(setup.features));
    if setup.release.calibration.is_some() {
        fields.add("profile", setup.release.text.as_str());
    }
    fields.add("tools", extra_tools);
    fields.0
}

fn server_fields(server: &ServerPlan, listing: &Listing) -> Map<String, Value> {
    let mut fields = StatedFields::default();
    fields.add("name", server.name());
    fields.add("connector", server.connector());
    fields.add("app", json!(server.app()));
    fields.add("plugin", server.config.plugin.as_deref());
    if server.config.plugin_format != PluginFormat::Codex {
        fields.add("plugin_format", json!(server.config.plugin_format));
    }
    if matches!(state(server), Some(ServerState::Failed(_))) {
        // The real cause is left out, because it names the server's command or quotes its output.
        fields.add("failure", "it gave no list when the snapshot was taken");
    }
    if was_not_started(server) {
        fields.add("started", false);
    }
    fields.add("instructions", listing.instructions.as_deref());
    if listing.pages.len() > 1 {
        let page_sizes: Vec<usize> = listing.pages.iter().map(Vec::len).collect();
        fields.add("page_sizes", page_sizes);
    }
    if !listing.added.is_empty() {
        fields.add("added_later", listing.added.len());
    }
    fields.0
}

fn extra_tool(tool: &ExtraTool, format: SnapshotFormat) -> Value {
    let mut fields = StatedFields::default();
    fields.add("source", json!(tool.kind));
    fields.add("namespace", &*tool.name.namespace);
    if !tool.namespace_description.is_empty() {
        fields.add("namespace_description", &*tool.namespace_description);
    }
    fields.add("name", &*tool.name.name);
    fields.add("exposure", json!(tool.exposure));
    fields.add("description", tool.description.as_str());
    fields.add("search_text", tool.search_text.as_deref());
    if let Some(grammar) = &tool.grammar {
        fields.add(
            "grammar",
            json!({"syntax": grammar.syntax, "definition": grammar.definition}),
        );
    }
    fields.add_schema("parameters", &tool.parameters, format);
    if let Some(schema) = &tool.output_schema {
        fields.add_schema("output_schema", schema, format);
    }
    fields.0.into()
}

/// The fields of an object, without those that would say nothing.
#[derive(Default)]
struct StatedFields(Map<String, Value>);

impl StatedFields {
    /// Adds a field, unless it is null or an empty array or object.
    fn add(&mut self, key: &str, value: impl Into<Value>) {
        let value = value.into();
        let is_blank = match &value {
            Value::Null => true,
            Value::Array(items) => items.is_empty(),
            Value::Object(members) => members.is_empty(),
            _ => false,
        };
        if !is_blank {
            self.0.insert(key.to_owned(), value);
        }
    }

    /// Adds a schema unless it is null. An empty schema is kept, because it differs from having none.
    fn add_schema(&mut self, key: &str, schema: &Value, format: SnapshotFormat) {
        if schema.is_null() {
            return;
        }
        let stored = match format {
            SnapshotFormat::Json => schema.clone(),
            SnapshotFormat::Toml => json::file_text(schema).into(),
        };
        self.0.insert(key.to_owned(), stored);
    }
}
