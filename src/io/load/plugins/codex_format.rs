//! The servers of a plugin with a manifest for Codex, Claude Code or Cursor.

use std::path::Path;

use serde_json::Value;

use super::manifest::{Manifest, inside, read_table};
use crate::engine::input::{DroppedServer, Layer, LayerContent, LayerKind, Problem, SettingsTable};
use crate::io::load::codex_home::read_layer_with;
use crate::io::load::formats::server_file::under_mcp_servers;

const SERVERS_KEY: &str = "mcpServers";
const DEFAULT_FILE: &str = ".mcp.json";
/// Other clients keep their servers under these keys. Codex takes each for one faulty server.
const FOREIGN_KEYS: [&str; 2] = ["mcp_servers", "servers"];

/// The servers in the manifest, or else in the file that it names, or else in `.mcp.json`.
pub(super) fn servers(root: &Path, manifest: &Manifest) -> (Layer, Vec<DroppedServer>) {
    let mut dropped = Vec::new();
    if let Some(inline) = manifest.table.descend(SERVERS_KEY) {
        let config = as_config(&inline, &manifest.file, &mut dropped);
        return (Layer::new(LayerKind::Plugin, Some(&manifest.file), config), dropped);
    }

    let mut file = root.join(DEFAULT_FILE);
    if let Some(path) = manifest.table.get(&[SERVERS_KEY]).and_then(Value::as_str) {
        if let Some(named) = inside(root, path) {
            file = named;
        } else if let Some(meant) = inside(root, &format!("./{path}")) {
            let problem = Problem::in_file(&manifest.file, "the path in `mcpServers` must start with ./");
            dropped = all_dropped(&meant, &problem.on_line(manifest.table.line(&[SERVERS_KEY])));
        }
    }

    let mut layer = read_layer_with(LayerKind::Plugin, &file, read_table);
    if let LayerContent::Read(table) = &mut layer.content {
        *table = as_config(table, &file, &mut dropped);
    }
    (layer, dropped)
}

/// Codex loads nothing of a plugin whose manifest is missing or broken.
pub(super) fn servers_without_manifest(root: &Path, problem: &Problem) -> (Layer, Vec<DroppedServer>) {
    let content = if root.is_dir() {
        LayerContent::Broken(problem.clone())
    } else {
        LayerContent::Missing
    };
    let layer = Layer {
        kind: LayerKind::Plugin,
        file: Some(root.to_owned()),
        content,
    };
    (layer, all_dropped(&root.join(DEFAULT_FILE), problem))
}

/// The servers stand under `mcpServers`, or else at the top.
fn entries(table: &SettingsTable) -> SettingsTable {
    let mut entries = table.descend(SERVERS_KEY).unwrap_or_else(|| table.clone());
    entries.values.retain(|_, entry| entry.is_object());
    entries
}

fn as_config(table: &SettingsTable, file: &Path, dropped: &mut Vec<DroppedServer>) -> SettingsTable {
    let mut entries = entries(table);
    for key in FOREIGN_KEYS {
        if let Some(misplaced) = entries.descend(key)
            && misplaced.values.values().all(Value::is_object)
        {
            let message = format!("the servers must stand under `{SERVERS_KEY}`, not `{key}`");
            let problem = Problem::in_file(file, message).on_line(entries.line(&[key]));
            dropped.extend(each_dropped(&misplaced, &problem));
            entries.values.shift_remove(key);
        }
    }
    for entry in entries.values.values_mut().filter_map(Value::as_object_mut) {
        entry.retain(|_, value| !value.is_null());
    }
    under_mcp_servers(entries)
}

/// The servers of a file that Codex never reads, because of this problem.
fn all_dropped(file: &Path, problem: &Problem) -> Vec<DroppedServer> {
    each_dropped(&entries(&read_table(file).unwrap_or_default()), problem)
}

fn each_dropped(entries: &SettingsTable, problem: &Problem) -> Vec<DroppedServer> {
    let dropped = |name: &String| DroppedServer { name: name.clone(), problem: problem.clone() };
    entries.values.keys().map(dropped).collect()
}
