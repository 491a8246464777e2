//! Files that list servers as JSON: a plugin's `.mcp.json`, and similar files of other MCP clients.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Map, Value};

use crate::engine::config::Config;
use crate::engine::input::{Layer, LayerKind, Problem, SettingsTable, Setup};
use crate::engine::release::Release;

/// The keys under which clients keep their servers.
const SERVER_TABLES: [&str; 4] = ["mcpServers", "servers", "mcp_servers", "context_servers"];

/// Other clients' keys, each with the key that Codex has for it.
const SYNONYMS: [(&str, &str); 6] = [
    ("headers", "http_headers"),
    ("serverUrl", "url"),
    ("httpUrl", "url"),
    ("environment", "env"),
    ("includeTools", "enabled_tools"),
    ("excludeTools", "disabled_tools"),
];

/// Keys that mean something else to other clients than to Codex.
const FALSE_FRIENDS: [&str; 3] = ["tools", "oauth", "auth"];

/// The file's servers under `mcp_servers`, as in a Codex config. Returns `None` if the file lists no servers.
pub fn as_config(file: &SettingsTable) -> Option<SettingsTable> {
    find_servers(file).map(under_mcp_servers)
}

/// Turns a table of servers into a config, with the line of each key.
pub fn under_mcp_servers(servers: SettingsTable) -> SettingsTable {
    let mut config = SettingsTable::default();
    config.set(&["mcp_servers"], Value::Object(servers.values));
    for (mut path, line) in servers.lines {
        path.insert(0, "mcp_servers".to_owned());
        config.lines.insert(path, line);
    }
    config
}

/// The servers stand under one of the usual keys, or else at the top. Some clients wrap either in `mcp`.
fn find_servers(file: &SettingsTable) -> Option<SettingsTable> {
    let mut candidates = vec![file.clone()];
    candidates.extend(file.descend("mcp"));
    for key in SERVER_TABLES {
        if let Some(servers) = candidates.iter().find_map(|table| table.descend(key)) {
            return Some(servers);
        }
    }
    candidates
        .into_iter()
        .rfind(|table| table.values.values().any(is_server))
}

fn is_server(entry: &Value) -> bool {
    entry.get("command").is_some() || entry.get("url").is_some() || entry.get("httpUrl").is_some()
}

/// Rewrites the keys that other clients spell differently. Codex itself does not, so this is not for plugins.
pub fn translate(config: &mut SettingsTable) {
    let Some(Value::Object(servers)) = config.values.get_mut("mcp_servers") else {
        return;
    };
    // opencode lets an entry that only says `enabled` switch a server that another file defines.
    servers.retain(|_, server| {
        !server
            .as_object()
            .is_some_and(|keys| keys.len() == 1 && keys.contains_key("enabled"))
    });
    for server in servers.values_mut().filter_map(Value::as_object_mut) {
        translate_server(server);
    }
}

fn translate_server(server: &mut Map<String, Value>) {
    server.retain(|key, value| !value.is_null() && !FALSE_FRIENDS.contains(&key.as_str()));
    for (other_key, codex_key) in SYNONYMS {
        if let Some(value) = server.shift_remove(other_key) {
            server.entry(codex_key).or_insert(value);
        }
    }
    if let Some(Value::Bool(disabled)) = server.shift_remove("disabled") {
        server.entry("enabled").or_insert(Value::Bool(!disabled));
    }
    // opencode gives the program and its arguments as one array.
    if let Some(Value::Array(words)) = server.get("command").cloned()
        && let Some((program, arguments)) = words.split_first()
    {
        server.insert("command".to_owned(), program.clone());
        server.entry("args").or_insert(arguments.into());
    }
}

/// Takes out each server that has no counterpart in Codex's settings. Codex never reads the file, so refuses nothing.
pub fn remove_unusable(file: &str, config: &mut SettingsTable) -> Vec<Problem> {
    let mut setup = Setup::new(Release::newest());
    let mut problems = Vec::new();
    let servers = config.descend("mcp_servers").unwrap_or_default();
    for (name, entry) in servers.values {
        let path = ["mcp_servers", name.as_str()];
        let mut alone = SettingsTable::default();
        alone.set(&path, entry);
        setup.layers = vec![Arc::new(Layer::new(LayerKind::File, Some(Path::new(file)), alone))];
        let Some(refusal) = Config::resolve(&setup).refusals.into_iter().next() else {
            continue;
        };

        let message = format!("toolscope cannot use the server {name}: {}", refusal.message);
        problems.push(Problem::new(file, message).on_line(config.line(&path)));
        if let Some(Value::Object(servers)) = config.values.get_mut("mcp_servers") {
            servers.shift_remove(&name);
        }
    }
    problems
}
