//! Every server that the setup names: configured, saved, brought by a plugin, or held by a skipped layer.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::settings::{SettingsReader, place};
use super::{LayerStatus, LayerUse, Origin, ServerConfig, Settings, Skip};
use crate::engine::input::{Layer, LayerContent, Plugin, Setup, Transport};
use crate::engine::release::Feature;

type Servers = BTreeMap<String, ServerConfig>;

/// Adds a `LayerUse` for each plugin.
pub fn read(
    setup: &Setup,
    layers: &mut Vec<LayerUse>,
    requirements: Option<&Layer>,
    reader: &mut SettingsReader,
) -> Servers {
    // Codex resolves a relative `cwd` where it was started, which is where toolscope runs.
    let here = Path::new("");
    let configured = reader.settings.keys(&["mcp_servers"]);
    let read =
        |name: &String, reader: &mut SettingsReader| (name.clone(), ServerConfig::read(name, here, setup, reader));
    let mut servers: Servers = configured.iter().map(|name| read(name, reader)).collect();

    let mut skipped = Vec::new();
    for used in layers.iter() {
        if let LayerStatus::Skipped(skip) = &used.status {
            let held = servers_of(&used.layer, here, setup);
            skipped.extend(
                held.into_iter()
                    .map(|server| ServerConfig { skipped: Some(skip.clone()), ..server }),
            );
        }
    }
    let mut brought = Vec::new();
    for plugin in &setup.plugins {
        let status = plugin_status(plugin, reader.settings);
        for server in servers_of(&plugin.layer, &plugin.root, setup) {
            let server = server.under_plugin(&plugin.id, reader);
            match &status {
                LayerStatus::Skipped(skip) => skipped.push(ServerConfig { skipped: Some(skip.clone()), ..server }),
                _ => brought.push(server),
            }
        }
        layers.push(LayerUse {
            layer: plugin.layer.clone(),
            status,
            ignored_keys: Vec::new(),
        });
    }
    for server in brought.into_iter().chain(skipped) {
        servers.entry(server.name.clone()).or_insert(server);
    }
    for name in setup.servers.keys() {
        if !servers.contains_key(name) {
            servers.extend([read(name, reader)]);
        }
    }
    for server in servers.values_mut() {
        server.forbidden = requirements.and_then(|requirements| forbids(requirements, server));
    }
    servers
}

/// The whole servers that one layer defines. Faults in it stop nothing, since Codex does not merge it.
fn servers_of(layer: &Arc<Layer>, base: &Path, setup: &Setup) -> Vec<ServerConfig> {
    let contribution = layer.table().map(|table| (layer.clone(), table.values.clone().into()));
    let alone = Settings::merge(setup, contribution.into_iter().collect());
    let servers = alone.keys(&["mcp_servers"]).into_iter();
    let servers = servers.map(|name| ServerConfig::read(&name, base, setup, &mut SettingsReader::new(&alone)));
    servers.filter(|server| server.launch.is_some()).collect()
}

fn plugin_status(plugin: &Plugin, settings: &Settings) -> LayerStatus {
    let switches = [
        Some(settings.feature(Feature::Plugins)),
        settings.get(&["plugins", &plugin.id, "enabled"]),
    ];
    match (
        switches.into_iter().flatten().find(|switch| !switch.value),
        &plugin.layer.content,
    ) {
        (Some(off), _) => LayerStatus::Skipped(Skip::PluginOff(off.origin)),
        (None, LayerContent::Missing) => LayerStatus::Missing,
        (None, LayerContent::Broken(problem)) => LayerStatus::Broken(problem.clone()),
        (None, LayerContent::Read(_)) => LayerStatus::Read,
    }
}

/// An administrator's `[mcp_servers]` is an allow-list: the name and the command or URL must both match.
fn forbids(requirements: &Layer, server: &ServerConfig) -> Option<Origin> {
    let path = ["mcp_servers"];
    let identity = &requirements.table()?.get(&path)?[&server.name]["identity"];
    let (stated, actual) = match &server.launch.as_ref()?.transport {
        Transport::Stdio(stdio) => (&identity["command"], &stdio.command),
        Transport::Http(http) => (&identity["url"], &http.url),
    };
    let allowed = stated.is_object() || stated == actual;
    (!allowed).then(|| Origin::new(&path, Value::Null, place(requirements, &path)))
}
