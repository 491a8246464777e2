//! Collects every server that the setup names: configured, saved, brought by a plugin, or defined by a skipped layer.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::layers::{LayerStatus, LayerUse, Skip};
use super::origin::{Origin, Place};
use super::reader::SettingsReader;
use super::server::ServerConfig;
use super::settings::{Contribution, Settings};
use crate::engine::input::{Layer, Plugin, Setup, Transport};
use crate::engine::release::Feature;

/// Reads every server, by name.
///
/// Where names collide, a configured server wins over a plugin's, and both win over one that Codex skips.
pub fn read(
    setup: &Setup,
    layers: &[LayerUse],
    requirements: Option<&Layer>,
    reader: &mut SettingsReader,
) -> BTreeMap<String, ServerConfig> {
    // Codex resolves a relative `cwd` where it was started, which is where toolscope runs.
    let here = Path::new("");
    let mut servers = BTreeMap::new();
    for name in reader.settings.keys(&["mcp_servers"]) {
        let server = ServerConfig::read(&name, here, setup, reader);
        servers.insert(name, server);
    }

    let mut skipped = Vec::new();
    for used in layers {
        if let LayerStatus::Skipped(skip) = &used.status {
            for mut server in defined_by(&used.layer, here, setup) {
                server.skipped = Some(skip.clone());
                skipped.push(server);
            }
        }
    }
    for plugin in &setup.plugins {
        let skip = why_plugin_is_off(plugin, reader.settings);
        for mut server in defined_by(&plugin.layer, &plugin.root, setup) {
            server.move_under_plugin(&plugin.id, reader);
            server.skipped.clone_from(&skip);
            if skip.is_some() {
                skipped.push(server);
            } else {
                servers.entry(server.name.clone()).or_insert(server);
            }
        }
    }
    for server in skipped {
        servers.entry(server.name.clone()).or_insert(server);
    }

    for name in setup.servers.keys() {
        if !servers.contains_key(name) {
            servers.insert(name.clone(), ServerConfig::read(name, here, setup, reader));
        }
    }

    if let Some(requirements) = requirements {
        for server in servers.values_mut() {
            server.forbidden = forbidding_list(requirements, server);
        }
    }
    servers
}

/// A plugin's file of servers as a layer, with what Codex does with it.
pub fn plugin_layer(plugin: &Plugin, settings: &Settings) -> LayerUse {
    let status = match why_plugin_is_off(plugin, settings) {
        Some(skip) => LayerStatus::Skipped(skip),
        None => LayerStatus::of(&plugin.layer.content),
    };
    LayerUse {
        layer: plugin.layer.clone(),
        status,
        ignored_keys: Vec::new(),
    }
}

fn why_plugin_is_off(plugin: &Plugin, settings: &Settings) -> Option<Skip> {
    let all_plugins = settings.feature(Feature::Plugins);
    if !all_plugins.value {
        return Some(Skip::PluginOff(all_plugins.origin));
    }
    let enabled = settings.get::<bool, _>(&["plugins", &plugin.id, "enabled"])?;
    if enabled.value {
        None
    } else {
        Some(Skip::PluginOff(enabled.origin))
    }
}

/// The servers that one layer defines completely. Errors in the layer are no refusals, since Codex does not merge it.
fn defined_by(layer: &Arc<Layer>, base: &Path, setup: &Setup) -> Vec<ServerConfig> {
    let Some(table) = layer.table() else {
        return Vec::new();
    };
    let contribution = Contribution {
        layer: layer.clone(),
        table: table.values.clone().into(),
    };
    let settings = Settings::merge(setup, vec![contribution]);
    let mut reader = SettingsReader::new(&settings);

    let mut servers = Vec::new();
    for name in settings.keys(&["mcp_servers"]) {
        let server = ServerConfig::read(&name, base, setup, &mut reader);
        if server.launch.is_some() {
            servers.push(server);
        }
    }
    servers
}

/// An administrator's `[mcp_servers]`, if it does not allow the server. The name and the command or URL must both match.
fn forbidding_list(requirements: &Layer, server: &ServerConfig) -> Option<Origin> {
    let path = ["mcp_servers"];
    let allowed_servers = requirements.table()?.get(&path)?;
    let identity = &allowed_servers[&server.name]["identity"];
    let (required, actual) = match &server.launch.as_ref()?.transport {
        Transport::Stdio(stdio) => (&identity["command"], &stdio.command),
        Transport::Http(http) => (&identity["url"], &http.url),
    };

    // A table is a pattern, which toolscope does not evaluate.
    if required.is_object() || required == actual {
        return None;
    }
    Some(Origin::new(&path, Value::Null, Place::in_layer(requirements, &path)))
}
