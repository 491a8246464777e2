//! The settings of one MCP server: a `[mcp_servers.NAME]` table.

use std::num::NonZero;
use std::path::Path;

use super::layers::Skip;
use super::origin::{Origin, Setting};
use super::reader::{SettingsReader, TableReader};
use super::transport;
use crate::engine::input::{Launch, Setup};
use crate::engine::release::Surface;

/// The only keys that a config can set for a plugin's server.
const PLUGIN_SERVER_KEYS: [&str; 3] = ["enabled", "enabled_tools", "disabled_tools"];

#[derive(Clone)]
pub struct ServerConfig {
    pub name: String,
    /// The table in which a config changes this server: under `mcp_servers`, or under its plugin.
    pub table: Vec<String>,
    /// Where the server is defined. A saved list needs no definition.
    pub definition: Option<Origin>,
    /// Why Codex skips the layer that defines the server, if it does.
    pub skipped: Option<Skip>,
    /// An administrator's list of allowed servers, if this server is not on it.
    pub forbidden: Option<Origin>,
    /// The name of the plugin that brings the server, without its market.
    pub plugin: Option<String>,
    /// How to start the server. This is `None` if it has no valid `command` or `url`.
    pub launch: Option<Launch>,
    pub enabled: Setting<bool>,
    pub required: Setting<bool>,
    pub enabled_tools: Option<Setting<Vec<String>>>,
    pub disabled_tools: Option<Setting<Vec<String>>>,
    pub omit_tools_from: Option<Setting<Vec<Surface>>>,
    pub schema_budget: Option<Setting<NonZero<usize>>>,
}

impl ServerConfig {
    /// Reads the table of the server `name`. A relative `cwd` is joined to `base`.
    pub(super) fn read(name: &str, base: &Path, setup: &Setup, reader: &mut SettingsReader) -> Self {
        let definition = reader.settings.definition(&["mcp_servers", name]);
        let saved = setup.servers.get(name);
        let mut table = TableReader::new(&["mcp_servers", name], reader);

        // A server with a saved list needs no transport.
        if !transport::is_stated(&table) && saved.is_none() {
            table.refuse_table("has neither `command` nor `url` (invalid transport)");
        }
        let launch = transport::read(&mut table, base, &setup.cwd);

        Self {
            name: name.to_owned(),
            definition,
            skipped: None,
            forbidden: None,
            plugin: saved.and_then(|server| server.plugin.clone()),
            launch,
            enabled: table.switch("enabled", true),
            required: table.switch("required", false),
            enabled_tools: table.read("enabled_tools", "a list of strings"),
            disabled_tools: table.read("disabled_tools", "a list of strings"),
            omit_tools_from: table.read(
                "omit_tools_from",
                "a list of \"direct\", \"deferred\" and \"code_mode\"",
            ),
            schema_budget: if setup.release.behaviour.reads_schema_budget {
                table.read("tool_input_schema_max_bytes", "above 0")
            } else {
                None
            },
            table: table.into_path(),
        }
    }

    /// Marks the server as one of the plugin `id`, and applies what the config says of it under `[plugins]`.
    pub(super) fn move_under_plugin(&mut self, id: &str, reader: &mut SettingsReader) {
        let mut table = TableReader::new(&["plugins", id, "mcp_servers", &self.name], reader);
        if let Some(enabled) = table.read("enabled", "true or false") {
            self.enabled = enabled;
        }
        if let Some(allowed) = table.read("enabled_tools", "a list of strings") {
            self.enabled_tools = Some(allowed);
        }
        if let Some(denied) = table.read("disabled_tools", "a list of strings") {
            self.disabled_tools = Some(denied);
        }
        self.plugin = id.split('@').next().map(str::to_owned);
        self.table = table.into_path();
    }

    /// The path at which a config sets one of the server's keys.
    pub fn path<'a>(&'a self, keys: &[&'a str]) -> Vec<&'a str> {
        let mut path: Vec<&str> = self.table.iter().map(String::as_str).collect();
        path.extend(keys);
        path
    }

    /// Whether a config can set this key for the server.
    pub fn takes(&self, key: &str) -> bool {
        self.plugin.is_none() || PLUGIN_SERVER_KEYS.contains(&key)
    }

    /// Whether `omit_tools_from` leaves its tools no place at all.
    pub fn is_hidden(&self) -> bool {
        self.omit_tools_from
            .as_ref()
            .is_some_and(|omitted| Surface::ALL.iter().all(|place| omitted.value.contains(place)))
    }

    /// Whether Codex counts it as one of its servers.
    pub fn is_on(&self) -> bool {
        self.enabled.value && self.skipped.is_none() && self.forbidden.is_none()
    }
}
