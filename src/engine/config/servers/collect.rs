//! Collects every server that the setup names: configured, saved, of a plugin or an account, or one that Codex skips.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::allowed::AllowedServers;
use super::server::ServerConfig;
use crate::engine::config::layers::{LayerStatus, LayerUse, Skip};
use crate::engine::config::reader::SettingsReader;
use crate::engine::config::settings::{Contribution, Settings};
use crate::engine::config::validate;
use crate::engine::input::{AgentRole, DroppedServer, Layer, Plugin, Problem, SettingsTable, Setup};
use crate::engine::release::Feature;

/// Reads every server, by name.
///
/// Where names collide, a configured server wins over a plugin's, and both win over one that Codex skips.
pub fn read(
    setup: &Setup,
    layers: &[LayerUse],
    requirements: Option<&Layer>,
    allowed: &AllowedServers,
    reader: &mut SettingsReader,
) -> BTreeMap<String, ServerConfig> {
    // Codex resolves a relative `cwd` where it was started, which is where toolscope runs.
    let here = Path::new("");
    let mut found = Vec::new();
    for name in reader.settings.keys(&["mcp_servers"]) {
        found.push(ServerConfig::read(&name, here, setup, reader));
    }
    for used in layers {
        if let LayerStatus::Skipped(skip) = &used.status {
            for (mut server, _) in defined_by(&used.layer, here, setup) {
                if server.launch.is_some() {
                    server.skipped = Some(skip.clone());
                    found.push(server);
                }
            }
        }
    }
    for server in &mut found {
        server.forbidden = allowed.forbidding(server);
    }
    for plugin in &setup.plugins {
        found.extend(servers_of_plugin(plugin, setup, allowed, reader));
    }

    let mut servers = BTreeMap::new();
    found.sort_by_key(|server| server.skipped.is_some());
    for server in found {
        servers.entry(server.name.clone()).or_insert(server);
    }

    for (name, known) in &setup.servers {
        if let Some(app) = &known.app {
            let mut server = ServerConfig::of_app(name, app, requirements, reader);
            let plugin = plugin_using(&app.id, setup, reader.settings);
            server.plugin = plugin.or_else(|| known.plugin.clone());
            servers.insert(name.clone(), server);
        } else if !servers.contains_key(name) {
            servers.insert(name.clone(), ServerConfig::read(name, here, setup, reader));
        }
    }
    servers
}

fn servers_of_plugin(
    plugin: &Plugin,
    setup: &Setup,
    allowed: &AllowedServers,
    reader: &mut SettingsReader,
) -> Vec<ServerConfig> {
    let mut found = defined_by(&plugin.layer, &plugin.root, setup);
    for DroppedServer { name, problem } in &plugin.dropped {
        found.push((ServerConfig::without_settings(name, &[]), Some(problem.clone())));
    }

    let turned_off = why_plugin_is_off(plugin, reader.settings);
    let mut servers = Vec::new();
    for (mut server, problem) in found {
        server.move_under_plugin(plugin, reader);
        server.forbidden = allowed.forbidding_in_plugin(&plugin.id, &server);
        server.skipped = turned_off.clone().or(problem.map(Skip::Dropped));
        if setup.sign_in.has_account() && plugin.apps.contains_key(&server.name) {
            server.skipped.get_or_insert(Skip::ReplacedByApp);
        }
        servers.push(server);
    }
    servers
}

/// The display name of the first plugin that is on and uses this app.
fn plugin_using(app_id: &str, setup: &Setup, settings: &Settings) -> Option<String> {
    let mut plugins = setup
        .plugins
        .iter()
        .filter(|plugin| plugin.apps.values().any(|id| id == app_id));
    let plugin = plugins.find(|plugin| why_plugin_is_off(plugin, settings).is_none())?;
    Some(plugin.display_name.clone())
}

/// A role's file as a layer. Codex takes a sub-agent's instructions and model from it, but not its servers.
pub fn role_layer(role: &AgentRole) -> LayerUse {
    LayerUse {
        layer: role.layer.clone(),
        status: LayerStatus::Skipped(Skip::Role { name: role.name.clone(), file: role.layer.label() }),
        ignored_keys: Vec::new(),
    }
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

/// The servers of a layer that Codex does not merge, each with the first fault in its entry. A fault there is no refusal.
fn defined_by(layer: &Arc<Layer>, base: &Path, setup: &Setup) -> Vec<(ServerConfig, Option<Problem>)> {
    let Some(table) = layer.table() else {
        return Vec::new();
    };
    let Some(Value::Object(entries)) = table.get(&["mcp_servers"]) else {
        return Vec::new();
    };

    let mut servers = Vec::new();
    for (name, entry) in entries {
        let mut alone = SettingsTable::default();
        alone.set(&["mcp_servers", name], entry.clone());
        let settings = Settings::merge(setup, vec![Contribution { layer: layer.clone(), table: alone }]);
        let mut reader = SettingsReader::new(&settings);
        validate::check_values(&mut reader);
        let server = ServerConfig::read(name, base, setup, &mut reader);
        servers.push((server, reader.refusals.into_iter().next()));
    }
    servers
}
