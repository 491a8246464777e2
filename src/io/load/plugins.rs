//! Finds an installed plugin in the Codex home, and reads its servers.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::codex_home::read_layer_with;
use super::formats::server_file;
use crate::engine::input::{LayerKind, Plugin, Problem, SettingsTable};
use crate::io::file::read_text;
use crate::io::json::Json;

/// Where a plugin may keep its manifest. The first that exists counts.
const MANIFESTS: [&str; 2] = [".codex-plugin/plugin.json", ".claude-plugin/plugin.json"];
/// The name of the version that outranks all others.
const LOCAL_VERSION: &str = "local";

pub struct InstalledPlugin {
    pub plugin: Plugin,
    /// The paths that decide what the plugin is. Some may not exist.
    pub watched: Vec<PathBuf>,
}

/// Reads the plugin `NAME@MARKET`. Returns `None` if `id` does not have that form.
pub fn read(home: &Path, id: &str) -> Option<InstalledPlugin> {
    let (name, market) = id.rsplit_once('@')?;
    if !is_folder_name(name) || !is_folder_name(market) {
        return None;
    }
    let folder = home.join("plugins/cache").join(market).join(name);
    let root = version_in_use(&folder);

    let manifests = MANIFESTS.map(|manifest| root.join(manifest));
    let manifest = manifests.iter().find(|file| file.exists()).unwrap_or(&manifests[0]);
    let servers_file = servers_file(&root, manifest);
    let layer = read_layer_with(LayerKind::Plugin, &servers_file, read_servers);

    let mut watched = vec![folder, servers_file];
    watched.extend(manifests);
    let plugin = Plugin {
        id: id.to_owned(),
        is_installed: root.is_dir(),
        root,
        layer: Arc::new(layer),
    };
    Some(InstalledPlugin { plugin, watched })
}

/// Whether joining `part` to a path stays inside that path.
fn is_folder_name(part: &str) -> bool {
    !part.is_empty() && !part.contains(['/', '\\']) && part != ".."
}

/// The folder of the version that Codex uses: `local`, or else the highest.
fn version_in_use(folder: &Path) -> PathBuf {
    let mut versions = Vec::new();
    if let Ok(entries) = folder.read_dir() {
        versions.extend(entries.flatten().map(|entry| entry.path()).filter(|path| path.is_dir()));
    }
    let highest = versions.into_iter().max_by_key(|version| VersionRank::of(version));
    highest.unwrap_or_else(|| folder.join(LOCAL_VERSION))
}

/// Orders the versions of a plugin, by its fields from first to last.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct VersionRank {
    is_local: bool,
    numbers: Vec<u64>,
    /// A pre-release comes before its release.
    is_final: bool,
    name: String,
}

impl VersionRank {
    fn of(folder: &Path) -> Self {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let (version, prerelease) = name.split_once('-').unwrap_or((&name, ""));
        Self {
            is_local: name == LOCAL_VERSION,
            numbers: version.split('.').map_while(|part| part.parse().ok()).collect(),
            is_final: prerelease.is_empty(),
            name: name.to_string(),
        }
    }
}

/// The file that defines the plugin's servers: the one that the manifest names, the manifest itself, or `.mcp.json`.
fn servers_file(root: &Path, manifest: &Path) -> PathBuf {
    let Ok(table) = read_json_table(manifest) else {
        // Reading it again as the layer reports what is wrong with it.
        return manifest.to_owned();
    };
    match table.values.get("mcpServers") {
        Some(Value::String(path)) => root.join(path.trim_start_matches("./")),
        Some(Value::Object(_)) => manifest.to_owned(),
        _ => root.join(".mcp.json"),
    }
}

fn read_servers(file: &Path) -> Result<SettingsTable, Problem> {
    let table = read_json_table(file)?;
    Ok(server_file::as_config(&table).unwrap_or_default())
}

/// Codex allows no comments in a plugin's files, so none are removed.
fn read_json_table(file: &Path) -> Result<SettingsTable, Problem> {
    let name = file.display().to_string();
    let json = Json { name: &name, text: read_text(file)? };
    json.table(json.parse("JSON")?)
}
