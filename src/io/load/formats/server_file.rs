//! Files that list servers as JSON: a plugin's `.mcp.json`, and the like of other clients.

use serde_json::Value;

use crate::engine::input::SettingsTable;

/// Where clients keep their servers.
pub const HOLDERS: [&str; 4] = ["mcpServers", "servers", "mcp_servers", "context_servers"];

/// Other clients' keys, each with Codex's.
const SYNONYMS: [(&str, &str); 3] = [("headers", "http_headers"), ("serverUrl", "url"), ("httpUrl", "url")];

/// The file's servers under `mcp_servers`, as in a Codex config.
pub fn as_config(file: &SettingsTable) -> Option<SettingsTable> {
    let file = file.descend("mcp").unwrap_or_else(|| file.clone());
    let servers = HOLDERS.iter().find_map(|holder| file.descend(holder));
    let is_server = |entry: &Value| entry.get("command").or(entry.get("url")).is_some();
    let servers = servers.or_else(|| file.values.values().any(is_server).then_some(file))?;
    let lines = servers
        .lines
        .into_iter()
        .map(|(path, line)| ([vec!["mcp_servers".to_owned()], path].concat(), line));
    Some(SettingsTable {
        values: [("mcp_servers".to_owned(), servers.values.into())]
            .into_iter()
            .collect(),
        lines: lines.collect(),
    })
}

/// Rewrites what other clients spell differently. Codex itself does not, so this is not for plugins.
pub fn translate(config: &mut SettingsTable) {
    let servers = config.values.get_mut("mcp_servers").and_then(Value::as_object_mut);
    for server in servers
        .into_iter()
        .flat_map(|servers| servers.values_mut())
        .filter_map(Value::as_object_mut)
    {
        server.retain(|_, value| !value.is_null());
        for (theirs, ours) in SYNONYMS {
            if let Some(value) = server.shift_remove(theirs) {
                server.entry(ours).or_insert(value);
            }
        }
        if let Some(Value::Bool(disabled)) = server.shift_remove("disabled") {
            server.entry("enabled").or_insert((!disabled).into());
        }
    }
}
