//! Files that list servers as JSON: a plugin's `.mcp.json`, and similar files of other MCP clients.

use serde_json::{Map, Value};

use crate::engine::input::SettingsTable;

/// The keys under which clients keep their servers.
const SERVER_TABLES: [&str; 4] = ["mcpServers", "servers", "mcp_servers", "context_servers"];

/// Other clients' keys, each with the key that Codex has for it.
const SYNONYMS: [(&str, &str); 3] = [("headers", "http_headers"), ("serverUrl", "url"), ("httpUrl", "url")];

/// The file's servers under `mcp_servers`, as in a Codex config. Returns `None` if the file lists no servers.
pub fn as_config(file: &SettingsTable) -> Option<SettingsTable> {
    let servers = find_servers(file)?;

    let mut config = SettingsTable::default();
    config.set(&["mcp_servers"], Value::Object(servers.values));
    for (mut path, line) in servers.lines {
        path.insert(0, "mcp_servers".to_owned());
        config.lines.insert(path, line);
    }
    Some(config)
}

/// The servers stand under one of the usual keys, or else at the top. An editor's settings wrap either in `mcp`.
fn find_servers(file: &SettingsTable) -> Option<SettingsTable> {
    let wrapped = file.descend("mcp");
    let top = wrapped.as_ref().unwrap_or(file);
    for key in SERVER_TABLES {
        if let Some(servers) = top.descend(key) {
            return Some(servers);
        }
    }
    if top.values.values().any(is_server) {
        Some(top.clone())
    } else {
        None
    }
}

fn is_server(entry: &Value) -> bool {
    entry.get("command").is_some() || entry.get("url").is_some()
}

/// Rewrites the keys that other clients spell differently. Codex itself does not, so this is not for plugins.
pub fn translate(config: &mut SettingsTable) {
    let Some(Value::Object(servers)) = config.values.get_mut("mcp_servers") else {
        return;
    };
    for server in servers.values_mut().filter_map(Value::as_object_mut) {
        translate_server(server);
    }
}

fn translate_server(server: &mut Map<String, Value>) {
    server.retain(|_, value| !value.is_null());
    for (other_key, codex_key) in SYNONYMS {
        if let Some(value) = server.shift_remove(other_key) {
            server.entry(codex_key).or_insert(value);
        }
    }
    if let Some(Value::Bool(disabled)) = server.shift_remove("disabled") {
        server.entry("enabled").or_insert(Value::Bool(!disabled));
    }
}
