//! The settings of one MCP server: a `[mcp_servers.NAME]` table.

use std::num::NonZero;
use std::path::Path;

use super::app::{self, AppConfig};
use super::transport;
use crate::engine::config::layers::Skip;
use crate::engine::config::origin::{Origin, Setting};
use crate::engine::config::reader::{SettingsReader, TableReader};
use crate::engine::input::{App, Launch, Layer, Plugin, PluginFormat, Setup};
use crate::engine::release::Surface;

/// The only keys that a config can set for a plugin's server.
const PLUGIN_SERVER_KEYS: [&str; 3] = ["enabled", "enabled_tools", "disabled_tools"];
/// The keys of a server that an app's table has too.
const APP_KEYS: [&str; 2] = ["enabled", "omit_tools_from"];
const SURFACES: &str = "a list of \"direct\", \"deferred\" and \"code_mode\"";

#[derive(Clone)]
pub struct ServerConfig {
    pub name: String,
    /// The table in which a config changes this server: under `mcp_servers`, its plugin or `apps`.
    pub table: Vec<String>,
    /// Where the server is defined. A saved list needs no definition.
    pub definition: Option<Origin>,
    /// Why Codex skips the layer that defines the server, if it does.
    pub skipped: Option<Skip>,
    /// An administrator's list of allowed servers, if this server is not on it.
    pub forbidden: Option<Origin>,
    /// The display name of the plugin that brings the server.
    pub plugin: Option<String>,
    pub plugin_format: PluginFormat,
    /// The further settings of an account's app.
    pub app: Option<AppConfig>,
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
        let launch = transport::read(&mut table, base, setup);

        Self {
            name: name.to_owned(),
            definition,
            skipped: None,
            forbidden: None,
            plugin: saved.and_then(|server| server.plugin.clone()),
            plugin_format: saved.map_or(PluginFormat::Codex, |server| server.plugin_format),
            app: None,
            launch,
            enabled: table.switch("enabled", true),
            required: table.switch("required", false),
            enabled_tools: table.read("enabled_tools", "a list of strings"),
            disabled_tools: table.read("disabled_tools", "a list of strings"),
            omit_tools_from: table.read("omit_tools_from", SURFACES),
            schema_budget: if setup.release.behaviour.reads_schema_budget {
                table.read("tool_input_schema_max_bytes", "above 0")
            } else {
                None
            },
            table: table.into_path(),
        }
    }

    /// A server that has this table and no settings.
    pub(super) fn without_settings(name: &str, table: &[&str]) -> Self {
        let by_default = |key, value| Setting::by_default(&[table, &[key]].concat(), value);
        Self {
            name: name.to_owned(),
            table: table.iter().map(|&key| key.to_owned()).collect(),
            definition: None,
            skipped: None,
            forbidden: None,
            plugin: None,
            plugin_format: PluginFormat::Codex,
            app: None,
            launch: None,
            enabled: by_default("enabled", true),
            required: by_default("required", false),
            enabled_tools: None,
            disabled_tools: None,
            omit_tools_from: None,
            schema_budget: None,
        }
    }

    /// Reads the settings of an account's app, which stands among the servers as `name`.
    pub(super) fn of_app(name: &str, app: &App, requirements: Option<&Layer>, reader: &mut SettingsReader) -> Self {
        Self {
            enabled: app::read_enabled(&app.id, reader.settings),
            forbidden: app::forbidding(&app.id, requirements),
            omit_tools_from: reader.read(&["apps", &app.id, "omit_tools_from"], SURFACES),
            app: Some(AppConfig::read(&app.id, reader)),
            ..Self::without_settings(name, &["apps", &app.id])
        }
    }

    /// Marks the server as one of a plugin, and applies what the config says of it under `[plugins]`.
    pub(super) fn move_under_plugin(&mut self, plugin: &Plugin, reader: &mut SettingsReader) {
        let mut table = TableReader::new(&["plugins", &plugin.id, "mcp_servers", &self.name], reader);
        if let Some(enabled) = table.read("enabled", "true or false") {
            self.enabled = enabled;
        }
        if let Some(allowed) = table.read("enabled_tools", "a list of strings") {
            self.enabled_tools = Some(allowed);
        }
        if let Some(denied) = table.read("disabled_tools", "a list of strings") {
            self.disabled_tools = Some(denied);
        }
        self.plugin = Some(plugin.display_name.clone());
        self.plugin_format = plugin.format;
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
        if self.app.is_some() {
            return APP_KEYS.contains(&key);
        }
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
