//! A registry file, in TOML or JSON. It states what a Codex config cannot, and a snapshot is one.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_path_to_error::Segment;

use super::registry_server::{RegistryServer, StoredServer};
use crate::engine::input::{
    Capabilities, ExtraKind, ExtraTool, Layer, LayerKind, Location, Problem, SettingsTable, Setup, SignIn,
};
use crate::engine::release::{Catalog, Exposure, Features, Frontend, Model, Release};
use crate::engine::wire::{FUNCTIONS, Grammar, WireName};
use crate::io::codex::profile_file::read_stored;
use crate::io::json::{Fields, Json, at_path, field};

/// The version of the file format.
pub const VERSION: u64 = 1;

/// A registry file that has been read and checked. `docs/sources.md` explains each key.
pub struct RegistryFile {
    pub release: Option<String>,
    /// The calibrated profile of `release`, if it has one.
    pub profile: Option<&'static Release>,
    /// The feature defaults of `release`, if that is not a known one.
    pub feature_defaults: Option<Arc<Features>>,
    pub catalog: Option<Arc<Catalog>>,
    pub exposures: BTreeMap<String, Exposure>,
    pub builtins: Option<bool>,
    pub guardian: Option<bool>,
    pub frontend: Option<Frontend>,
    pub signed_in: bool,
    pub history: Option<PathBuf>,
    pub config: SettingsTable,
    pub capabilities: Capabilities,
    pub servers: Vec<RegistryServer>,
    pub tools: Vec<Arc<ExtraTool>>,
}

/// The file as it is written. `version` and `config` are read separately.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredRegistry {
    #[serde(rename = "version")]
    _version: IgnoredAny,
    #[serde(default, rename = "config")]
    _config: IgnoredAny,
    release: Option<String>,
    profile: Option<String>,
    feature_defaults: Option<Arc<Features>>,
    models: Option<Vec<Model>>,
    #[serde(default)]
    exposures: BTreeMap<String, Exposure>,
    builtins: Option<bool>,
    guardian: Option<bool>,
    frontend: Option<Frontend>,
    #[serde(default)]
    signed_in: bool,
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
        let config = match top.get("config") {
            Some(config) => json.table(config)?,
            None => SettingsTable::default(),
        };
        let stored: StoredRegistry = json.parse("a valid registry file")?;
        stored.read(json.name, config, location)
    }

    pub fn from_toml(name: &str, table: &SettingsTable, location: Option<&Location>) -> Result<Self, Problem> {
        if let Err(message) = check_version(table.values.get("version").unwrap_or(&Value::Null)) {
            return Err(Problem::new(name, message).on_line(table.line(&["version"])));
        }
        let config = table.descend("config");
        if config.is_none() && table.values.contains_key("config") {
            return Err(Problem::new(name, "`config` must be a table").on_line(table.line(&["config"])));
        }

        // Inline tools are kept as JSON text, so the table goes through text as well.
        let text = serde_json::to_string(&table.values).expect("a Value is JSON");
        match serde_path_to_error::deserialize::<_, StoredRegistry>(&mut serde_json::Deserializer::from_str(&text)) {
            Ok(stored) => stored.read(name, config.unwrap_or_default(), location),
            Err(error) => {
                let path: Vec<String> = error.path().iter().map(key_of).collect();
                let message = format!("not a valid registry file: {}", at_path(&error));
                Err(Problem::new(name, message).on_line(table.line(&path)))
            }
        }
    }

    /// Adds to `setup` all that the file at `path` states, except its release, its servers and its history.
    pub fn apply_to(&self, setup: &mut Setup, path: &Path) {
        let is_of_this_release = self.release.as_deref() == Some(setup.version());
        if self.feature_defaults.is_some() && is_of_this_release && setup.release.calibration.is_none() {
            setup.features.clone_from(&self.feature_defaults);
        }
        if let Some(catalog) = &self.catalog {
            setup.catalogs.chosen = Some(Ok(catalog.clone()));
        }
        setup.exposures.extend(self.exposures.clone());
        setup.builtins = self.builtins.unwrap_or(setup.builtins);
        setup.guardian = self.guardian.unwrap_or(setup.guardian);
        setup.chosen_frontend = self.frontend.or(setup.chosen_frontend);
        if self.signed_in {
            setup.sign_in = SignIn::Account;
        }
        setup.capabilities = self.capabilities.over(setup.capabilities);
        setup.tools.extend(self.tools.iter().cloned());
        setup.layers.push(Arc::new(Layer::new(
            LayerKind::Registry,
            Some(path),
            self.config.clone(),
        )));
    }
}

/// One step of an error's path, as a [`SettingsTable`] spells it.
fn key_of(segment: &Segment) -> String {
    match segment {
        Segment::Seq { index } => index.to_string(),
        _ => segment.to_string(),
    }
}

fn read_profile(text: &str, version: Option<&str>) -> Result<&'static Release, String> {
    let advice = "Take the snapshot again, or remove the key";
    let profile = read_stored(text).map_err(|error| format!("`profile` cannot be read: {error:#}. {advice}"))?;
    if Some(profile.version.as_str()) != version {
        return Err(format!(
            "`profile` is that of Codex {}, but `release` is not. {advice}",
            profile.version
        ));
    }
    Ok(profile)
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

impl StoredRegistry {
    fn read(self, name: &str, config: SettingsTable, location: Option<&Location>) -> Result<RegistryFile, Problem> {
        let profile = match &self.profile {
            Some(text) => {
                Some(read_profile(text, self.release.as_deref()).map_err(|message| Problem::new(name, message))?)
            }
            None => None,
        };
        if let Some(version) = &self.release
            && profile.is_none()
            && Release::nearest(version).is_none()
        {
            let example = &Release::newest().version;
            return Err(Problem::new(
                name,
                format!("`release` must be a version of Codex, such as \"{example}\""),
            ));
        }

        let read_server = |(index, server): (usize, StoredServer)| {
            let tools_location = inside(location, &["servers", &index.to_string(), "tools"]);
            server.read(name, tools_location)
        };
        // All are read before an error is picked, so that it is always the first in the file.
        let results: Vec<_> = self.servers.into_par_iter().enumerate().map(read_server).collect();
        let servers = results.into_iter().collect::<Result<_, _>>()?;

        let mut tools = Vec::new();
        for (index, tool) in self.tools.into_iter().enumerate() {
            tools.push(tool.read(inside(location, &["tools", &index.to_string()])));
        }
        share_namespace_descriptions(&mut tools);

        let catalog = match self.models {
            Some(models) if !models.is_empty() => Some(Arc::new(Catalog { models })),
            _ => None,
        };
        Ok(RegistryFile {
            release: self.release,
            profile,
            feature_defaults: self.feature_defaults,
            catalog,
            exposures: self.exposures,
            builtins: self.builtins,
            guardian: self.guardian,
            frontend: self.frontend,
            signed_in: self.signed_in,
            history: self.history,
            config,
            capabilities: self.capabilities,
            servers,
            tools: tools.into_iter().map(Arc::new).collect(),
        })
    }
}

/// The location of the value at `path` in a file.
fn inside(file: Option<&Location>, path: &[&str]) -> Option<Location> {
    let path = path.iter().map(|&key| key.to_owned()).collect();
    Some(Location { path, ..file?.clone() })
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
    let mut first_descriptions = HashMap::new();
    for tool in tools.iter() {
        if !tool.namespace_description.trim().is_empty() {
            let namespace = tool.name.namespace.clone();
            first_descriptions
                .entry(namespace)
                .or_insert_with(|| tool.namespace_description.clone());
        }
    }

    for tool in tools {
        if tool.namespace_description.trim().is_empty() {
            tool.namespace_description = first_descriptions
                .get(&tool.name.namespace)
                .cloned()
                .unwrap_or_default();
        }
    }
}
