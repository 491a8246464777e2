//! Finds the entries of MCP servers that stand where Codex does not look for them, such as `[mcp.servers.NAME]`.

use serde_json::{Map, Value};

use crate::engine::input::SettingsTable;
use crate::engine::release::keys;

/// The table from which Codex reads servers.
const SERVERS: &str = "mcp_servers";

pub struct MisplacedServer<'a> {
    pub name: &'a str,
    /// The path of the server's table. For an item of an array, it is the path of the array.
    pub path: Vec<&'a str>,
}

pub fn misplaced_servers(config: &SettingsTable) -> Vec<MisplacedServer<'_>> {
    let mut found = Vec::new();
    for (key, value) in &config.values {
        if key != SERVERS {
            let is_known = keys::TOP_LEVEL.split_whitespace().any(|known| known == key);
            collect(vec![key], value, !is_known, &mut found);
        }
    }
    found
}

/// Hooks and providers have commands too. So under a key that Codex reads, only a table for MCP servers counts.
fn collect<'a>(path: Vec<&'a str>, value: &'a Value, is_unread: bool, found: &mut Vec<MisplacedServer<'a>>) {
    match value {
        Value::Object(table) if is_unread && is_server(table) => {
            let last_key = path[path.len() - 1];
            let name = table
                .get("name")
                .and_then(Value::as_str)
                .filter(|_| names_servers(last_key));
            found.push(MisplacedServer { name: name.unwrap_or(last_key), path });
        }
        Value::Object(table) => {
            for (key, inner) in table {
                collect(
                    [&path[..], &[key]].concat(),
                    inner,
                    is_unread || names_servers(key),
                    found,
                );
            }
        }
        Value::Array(items) => {
            for item in items {
                collect(path.clone(), item, is_unread, found);
            }
        }
        _ => {}
    }
}

fn is_server(table: &Map<String, Value>) -> bool {
    ["command", "url"]
        .iter()
        .any(|key| table.get(*key).is_some_and(|value| !value.is_object()))
}

/// Whether a key is some spelling of "MCP servers".
fn names_servers(key: &str) -> bool {
    let letters = key.to_lowercase().replace(['_', '-'], "");
    matches!(letters.trim_end_matches('s'), "mcp" | "mcpserver" | "server")
}
