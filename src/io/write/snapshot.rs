//! A whole setup as one registry file: no command, address, path or secret, and nothing that differs between runs.

use std::path::Path;

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::toml_text;
use crate::engine::config::CatalogSource;
use crate::engine::input::{ExtraTool, Listing, ServerState, ToolEntry};
use crate::engine::plan::Plan;
use crate::engine::registry::ServerPlan;
use crate::io::file::read_text;
use crate::io::load::formats::document::{self, Document};
use crate::io::load::formats::registry_file::{RegistryFile, ServerTools, VERSION};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SnapshotFormat {
    Json,
    /// TOML cannot hold every JSON value, so lists and schemas go in as strings of JSON.
    Toml,
}

/// A tool as it was written, indented if it can be parsed.
#[derive(Serialize)]
#[serde(untagged)]
enum Saved<'a> {
    Parsed(Value),
    Raw(&'a RawValue),
}

#[derive(Serialize)]
struct Snapshot<'a> {
    #[serde(flatten)]
    head: Map<String, Value>,
    servers: Vec<SavedServer<'a>>,
}

#[derive(Serialize)]
struct SavedServer<'a> {
    #[serde(flatten)]
    head: Map<String, Value>,
    tools: Vec<Saved<'a>>,
}

impl SnapshotFormat {
    pub fn of(path: &Path) -> Self {
        if path
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
        {
            Self::Toml
        } else {
            Self::Json
        }
    }
}

/// What a snapshot would replace.
pub enum Occupant {
    /// Nothing, or an earlier snapshot.
    Replaceable,
    Source,
    Unknown,
}

pub fn occupant(path: &Path) -> Occupant {
    if !path.metadata().is_ok_and(|file| file.len() > 0) {
        return Occupant::Replaceable;
    }
    let is_whole = |file: &RegistryFile| {
        let has_lists = file
            .servers
            .iter()
            .any(|server| matches!(server.tools, ServerTools::File(_)));
        file.release.is_some() && file.history.is_none() && !has_lists
    };
    match read_text(path).and_then(|text| document::read(&path.display().to_string(), &text, None)) {
        Ok(Document::Registry(file)) if is_whole(&file) => Occupant::Replaceable,
        Ok(_) => Occupant::Source,
        Err(_) => Occupant::Unknown,
    }
}

pub fn text(plan: &Plan, format: SnapshotFormat) -> String {
    let listings: Vec<Listing> = plan
        .servers
        .iter()
        .map(|server| server.portable_listing(plan.setup.release))
        .collect();
    let servers = std::iter::zip(&plan.servers, &listings).map(|(server, listing)| SavedServer {
        head: server_head(server, listing),
        tools: listing
            .entries()
            .chain(&listing.added)
            .map(|entry| saved(entry))
            .collect(),
    });
    let mut head = head(plan, format);
    match format {
        SnapshotFormat::Json => indented(&Snapshot { head, servers: servers.collect() }),
        SnapshotFormat::Toml => {
            let servers = servers.map(|SavedServer { mut head, tools }| {
                head.insert("tools".into(), indented(&tools).into());
                Value::Object(head)
            });
            head.insert("servers".into(), servers.collect());
            toml_text::of(&head)
        }
    }
}

/// A saved list with the pages of `listing`, one to a line.
pub fn saved_pages(listing: &Listing) -> String {
    let pages = listing.pages.iter().map(|page| {
        let entries: Vec<&str> = page.iter().map(|entry| entry.raw.get()).collect();
        format!("{{\"tools\":[{}]}}\n", entries.join(","))
    });
    format!(
        "{}\n{}",
        json!({"instructions": listing.instructions}),
        pages.collect::<String>()
    )
}

fn head(plan: &Plan, format: SnapshotFormat) -> Map<String, Value> {
    let (setup, model) = (&plan.setup, &plan.config.model);
    let mut config = plan.config.portable();
    // Without a model, a registry file is planned for the one that toolscope assumes, not for Codex's default.
    config
        .values
        .shift_insert(0, "model".into(), model.name.value.as_str().into());
    let is_known = setup.catalogs.bundled.is_none()
        && matches!(model.catalog_source, CatalogSource::Bundled | CatalogSource::Provider);
    stated([
        ("version", VERSION.into()),
        ("release", setup.version().into()),
        ("builtins", (!setup.builtins).then_some(false).into()),
        ("guardian", setup.guardian.then_some(true).into()),
        ("config", config.values.into()),
        ("capabilities", json!(setup.capabilities)),
        ("exposures", json!(setup.exposures)),
        ("models", json!((!is_known).then_some(&model.catalog.models))),
        ("feature_defaults", json!(setup.features)),
        (
            "tools",
            setup.tools.iter().map(|tool| extra_tool(tool, format)).collect(),
        ),
    ])
}

fn server_head(server: &ServerPlan, listing: &Listing) -> Map<String, Value> {
    let page_sizes: Vec<usize> = listing.pages.iter().map(Vec::len).collect();
    // Why it failed is left out, since that names its command or quotes it.
    let (failure, started) = match server.server.as_ref().map(|server| &server.state) {
        Some(ServerState::Ready(_)) => (None, None),
        Some(ServerState::Failed(_)) => (Some("it gave no list when the snapshot was taken"), None),
        _ => (None, server.config.is_on().then_some(false)),
    };
    stated([
        ("name", server.name().into()),
        ("connector", server.connector().into()),
        ("plugin", server.config.plugin.as_deref().into()),
        ("failure", failure.into()),
        ("started", started.into()),
        ("instructions", listing.instructions.as_deref().into()),
        ("page_sizes", (page_sizes.len() > 1).then_some(page_sizes).into()),
        (
            "added_later",
            Some(listing.added.len()).filter(|&count| count > 0).into(),
        ),
    ])
}

fn extra_tool(tool: &ExtraTool, format: SnapshotFormat) -> Value {
    let schema = |schema: &Value| match format {
        SnapshotFormat::Toml if !schema.is_null() => indented(schema).into(),
        _ => schema.clone(),
    };
    let mut saved = stated([
        ("source", json!(tool.kind)),
        ("namespace", (*tool.name.namespace).into()),
        (
            "namespace_description",
            Some(tool.namespace_description.as_str())
                .filter(|text| !text.is_empty())
                .into(),
        ),
        ("name", (*tool.name.name).into()),
        ("exposure", json!(tool.exposure)),
        ("description", tool.description.as_str().into()),
        ("search_text", tool.search_text.as_deref().into()),
        (
            "grammar",
            tool.grammar
                .as_ref()
                .map(|it| json!({"syntax": it.syntax, "definition": it.definition}))
                .into(),
        ),
    ]);
    let schemas = [
        ("parameters", &tool.parameters),
        ("output_schema", tool.output_schema.as_ref().unwrap_or_default()),
    ];
    saved.extend(
        schemas
            .iter()
            .filter(|(_, it)| !it.is_null())
            .map(|&(key, it)| (key.to_owned(), schema(it))),
    );
    saved.into()
}

/// The fields that say something.
fn stated<const N: usize>(fields: [(&str, Value); N]) -> Map<String, Value> {
    let is_blank = |value: &Value| [Value::Null, json!([]), json!({})].contains(value);
    fields
        .into_iter()
        .filter(|(_, value)| !is_blank(value))
        .map(|(key, value)| (key.to_owned(), value))
        .collect()
}

fn saved(entry: &ToolEntry) -> Saved<'_> {
    serde_json::from_str(entry.raw.get()).map_or(Saved::Raw(&entry.raw), Saved::Parsed)
}

fn indented(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("the value is JSON") + "\n"
}
