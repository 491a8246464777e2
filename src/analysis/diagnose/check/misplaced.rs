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

/// What stands above a table in the config.
#[derive(Clone, Copy, PartialEq)]
enum Parent {
    /// A key that Codex reads. Hooks and providers have commands too, so nothing here is a server.
    Known,
    Unknown,
    /// Some spelling of "MCP servers".
    Servers,
}

pub fn misplaced_servers(config: &SettingsTable) -> Vec<MisplacedServer<'_>> {
    let mut found = Vec::new();
    for (key, value) in config.values.iter().filter(|(key, _)| *key != SERVERS) {
        let parent = if keys::TOP_LEVEL.split_whitespace().any(|known| known == key) {
            Parent::Known
        } else if names_servers(key) || key == "servers" {
            Parent::Servers
        } else {
            Parent::Unknown
        };
        collect(vec![key], value, parent, &mut found);
    }
    found
}

fn collect<'a>(path: Vec<&'a str>, value: &'a Value, parent: Parent, found: &mut Vec<MisplacedServer<'a>>) {
    match value {
        Value::Object(table) if is_server(table, parent) => {
            let name = table
                .get("name")
                .and_then(Value::as_str)
                .unwrap_or(path[path.len() - 1]);
            found.push(MisplacedServer { name, path });
        }
        Value::Object(table) => {
            for (key, inner) in table {
                let parent = if names_servers(key) { Parent::Servers } else { parent };
                collect([&path[..], &[key]].concat(), inner, parent, found);
            }
        }
        Value::Array(items) => {
            for item in items {
                collect(path.clone(), item, parent, found);
            }
        }
        _ => {}
    }
}

fn is_server(table: &Map<String, Value>, parent: Parent) -> bool {
    let has_command = table.get("command").is_some_and(|command| !command.is_object());
    let url = table.get("url").and_then(Value::as_str);
    match parent {
        Parent::Known => false,
        Parent::Unknown => (has_command && table.contains_key("args")) || url.is_some_and(|url| url.contains("mcp")),
        Parent::Servers => has_command || url.is_some(),
    }
}

fn names_servers(key: &str) -> bool {
    let key = key.to_lowercase();
    key == "mcp" || (key.starts_with("mcp") && key.contains("serv"))
}
