//! A registry file, in TOML or JSON: what a Codex config cannot state.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;
use serde_path_to_error::Segment;

use super::saved_list;
use crate::engine::input::{
    Capabilities, ExtraKind, ExtraTool, Listing, Location, Problem, ServerState, SettingsTable,
};
use crate::engine::release::{Catalog, Exposure, Features, Model, Release};
use crate::engine::wire::{FUNCTIONS, Grammar, WireName};
use crate::io::json::{Fields, Json, at_path, field, items};

pub const VERSION: u64 = 1;

/// The keys that only a registry file has at its top.
pub const MARKS: [&str; 5] = ["builtins", "guardian", "history", "config", "capabilities"];

pub struct RegistryFile {
    pub release: Option<String>,
    /// Those of `release`, if it is not a known one.
    pub feature_defaults: Option<Arc<Features>>,
    pub catalog: Option<Arc<Catalog>>,
    pub exposures: BTreeMap<String, Exposure>,
    pub builtins: Option<bool>,
    pub guardian: Option<bool>,
    pub history: Option<PathBuf>,
    pub config: SettingsTable,
    pub capabilities: Capabilities,
    pub servers: Vec<RegistryServer>,
    pub tools: Vec<Arc<ExtraTool>>,
}

pub struct RegistryServer {
    pub name: String,
    pub connector: Option<String>,
    pub plugin: Option<String>,
    pub tools: ServerTools,
}

pub enum ServerTools {
    /// A saved list, relative to the registry file.
    File(PathBuf),
    Inline(Arc<Listing>, Option<Location>),
    /// The state of a server that gave no list.
    Unknown(ServerState),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    #[serde(rename = "version")]
    _version: IgnoredAny,
    #[serde(default, rename = "config")]
    _config: IgnoredAny,
    release: Option<String>,
    feature_defaults: Option<Arc<Features>>,
    models: Option<Vec<Model>>,
    #[serde(default)]
    exposures: BTreeMap<String, Exposure>,
    builtins: Option<bool>,
    guardian: Option<bool>,
    history: Option<PathBuf>,
    #[serde(default)]
    capabilities: Capabilities,
    #[serde(default)]
    servers: Vec<StoredServer>,
    #[serde(default)]
    tools: Vec<StoredTool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredServer {
    name: String,
    tools: Option<Box<RawValue>>,
    instructions: Option<String>,
    connector: Option<String>,
    plugin: Option<String>,
    failure: Option<String>,
    started: Option<bool>,
    page_sizes: Option<Vec<usize>>,
    /// How many of the tools, at the end, appeared after `tools/list_changed`.
    #[serde(default)]
    added_later: usize,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredTool {
    #[serde(default)]
    source: ExtraKind,
    namespace: Option<String>,
    #[serde(default)]
    namespace_description: String,
    name: String,
    exposure: Option<Exposure>,
    #[serde(default)]
    description: String,
    #[serde(default)]
    parameters: Value,
    output_schema: Option<Value>,
    search_text: Option<String>,
    grammar: Option<StoredGrammar>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredGrammar {
    syntax: String,
    definition: String,
}

impl RegistryFile {
    pub fn from_json(json: &Json, top: &Fields, location: Option<&Location>) -> Result<Self, Problem> {
        check_version(&field(top, "version")).map_err(|message| Problem::new(json.name, message))?;
        let config = top.get("config").map(|config| json.table(config)).transpose()?;
        json.parse::<Stored>("a valid registry file")?
            .read(json.name, config.unwrap_or_default(), location)
    }

    pub fn from_toml(name: &str, table: &SettingsTable, location: Option<&Location>) -> Result<Self, Problem> {
        let problem = |path: &[String], message| Problem::new(name, message).on_line(table.line(path));
        let version = table.get(&["version"]).unwrap_or(&Value::Null);
        check_version(version).map_err(|message| problem(&["version".into()], message))?;
        let config = match table.get(&["config"]) {
            Some(_) => table
                .descend("config")
                .ok_or_else(|| problem(&["config".into()], "`config` must be a table".into()))?,
            None => SettingsTable::default(),
        };
        let text = serde_json::to_string(&table.values).expect("a Value is JSON");
        let stored: Stored =
            serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(&text)).map_err(|error| {
                let path = error.path().iter().map(|segment| match segment {
                    Segment::Seq { index } => index.to_string(),
                    _ => segment.to_string(),
                });
                problem(
                    &path.collect::<Vec<_>>(),
                    format!("not a valid registry file: {}", at_path(&error)),
                )
            })?;
        stored.read(name, config, location)
    }
}

fn check_version(version: &Value) -> Result<(), String> {
    match version.as_u64() {
        Some(VERSION) => Ok(()),
        Some(newer) if newer > VERSION => Err(format!(
            "registry format {newer} is newer than this toolscope: update it"
        )),
        _ => Err(format!("a registry file needs `version = {VERSION}`")),
    }
}

impl Stored {
    fn read(self, name: &str, config: SettingsTable, location: Option<&Location>) -> Result<RegistryFile, Problem> {
        let inside = |path: &[&str]| {
            location.map(|location| Location {
                path: path.iter().map(|&key| key.to_owned()).collect(),
                ..location.clone()
            })
        };
        let servers = self.servers.into_iter().enumerate().map(|(at, server)| {
            let tools = server.read_tools(name, inside(&["servers", &at.to_string(), "tools"]))?;
            Ok(RegistryServer {
                name: server.name,
                connector: server.connector,
                plugin: server.plugin,
                tools,
            })
        });
        let tools = self.tools.into_iter().enumerate();
        let mut tools: Vec<_> = tools
            .map(|(at, tool)| tool.read(inside(&["tools", &at.to_string()])))
            .collect();
        share_namespace_descriptions(&mut tools);
        if self
            .release
            .as_deref()
            .is_some_and(|version| Release::nearest(version).is_none())
        {
            let example = &Release::newest().version;
            return Err(Problem::new(
                name,
                format!("`release` must be a version of Codex, such as \"{example}\""),
            ));
        }
        Ok(RegistryFile {
            release: self.release,
            feature_defaults: self.feature_defaults,
            catalog: self
                .models
                .filter(|models| !models.is_empty())
                .map(|models| Arc::new(Catalog { models })),
            exposures: self.exposures,
            builtins: self.builtins,
            guardian: self.guardian,
            history: self.history,
            config,
            capabilities: self.capabilities,
            servers: servers.collect::<Result<_, _>>()?,
            tools: tools.into_iter().map(Arc::new).collect(),
        })
    }
}

impl StoredServer {
    fn read_tools(&self, file: &str, mut location: Option<Location>) -> Result<ServerTools, Problem> {
        let fault = |what: &str| Problem::new(file, format!("server {}: {what}", self.name));
        if let Some(failure) = &self.failure {
            return Ok(ServerTools::Unknown(ServerState::Failed(failure.clone())));
        }
        if self.started == Some(false) {
            return Ok(ServerTools::Unknown(ServerState::NotStarted));
        }
        let mut inline = Json {
            name: file,
            text: self.tools.as_deref().map_or("[]", RawValue::get).to_owned(),
        };
        match serde_json::from_str::<String>(&inline.text) {
            Ok(text) if text.starts_with('[') && text.trim_end().ends_with(']') => {
                (inline.text, location) = (text, None)
            }
            Ok(_) if self.instructions.is_some() || self.page_sizes.is_some() || self.added_later > 0 => {
                return Err(fault(
                    "`instructions`, `page_sizes` and `added_later` go only with inline tools",
                ));
            }
            Ok(path) => return Ok(ServerTools::File(Path::new(&path).to_owned())),
            Err(_) => {}
        }
        let values = inline
            .values()
            .map_err(|problem| fault(&format!("`tools` is {}", problem.message)))?;
        let mut listing = match items(values[0]) {
            // An array of paths is a mistake, but any other malformed entry is a server's.
            Some(entries) if entries.first().is_none_or(|entry| !entry.get().starts_with('"')) => Listing {
                pages: vec![Listing::page(&entries)],
                ..Listing::default()
            },
            _ => {
                let saved = saved_list::read(&inline, &values).ok().flatten();
                saved
                    .ok_or_else(|| fault("`tools` must be the path of a saved list, or an array of tools"))?
                    .listing
            }
        };
        listing.instructions = self.instructions.clone().or(listing.instructions);
        self.cut(&mut listing)
            .ok_or_else(|| fault("`page_sizes` and `added_later` must add up to the number of tools"))?;
        Ok(ServerTools::Inline(Arc::new(listing), location))
    }

    fn cut(&self, listing: &mut Listing) -> Option<()> {
        let mut entries = listing.pages.concat();
        listing.added = entries.split_off(entries.len().checked_sub(self.added_later)?);
        let mut rest = entries.as_slice();
        let sizes = self.page_sizes.clone().unwrap_or_else(|| vec![rest.len()]);
        listing.pages = sizes
            .iter()
            .map(|&size| Some(rest.split_off(..size)?.to_vec()))
            .collect::<Option<_>>()?;
        rest.is_empty().then_some(())
    }
}

/// TOML cannot hold every JSON value, so a schema may be a string of JSON.
fn schema(stored: Value) -> Value {
    stored
        .as_str()
        .and_then(|text| serde_json::from_str(text).ok())
        .unwrap_or(stored)
}

impl StoredTool {
    fn read(self, location: Option<Location>) -> ExtraTool {
        ExtraTool {
            kind: self.source,
            name: WireName::new(self.namespace.as_deref().unwrap_or(FUNCTIONS), &self.name),
            namespace_description: self.namespace_description.into(),
            exposure: self.exposure.unwrap_or(Exposure::Direct),
            description: self.description,
            parameters: schema(self.parameters),
            output_schema: self.output_schema.map(schema),
            search_text: self.search_text,
            grammar: self
                .grammar
                .map(|StoredGrammar { syntax, definition }| Grammar { syntax, definition }),
            location,
        }
    }
}

/// A namespace has one description, so it is enough to state it on one of its tools.
fn share_namespace_descriptions(tools: &mut [ExtraTool]) {
    let described = tools
        .iter()
        .rev()
        .filter(|tool| !tool.namespace_description.trim().is_empty());
    let first: HashMap<_, _> = described
        .map(|tool| (tool.name.namespace.clone(), tool.namespace_description.clone()))
        .collect();
    for tool in tools
        .iter_mut()
        .filter(|tool| tool.namespace_description.trim().is_empty())
    {
        tool.namespace_description = first.get(&tool.name.namespace).cloned().unwrap_or_default();
    }
}
