//! Finds an installed plugin in the Codex home.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::manifest::{self, Manifest};
use super::{agent_format, codex_format};
use crate::engine::input::{Plugin, PluginFormat};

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

    let manifest = Manifest::read(&root);
    let (layer, dropped) = match &manifest {
        Ok(manifest) if manifest.format == PluginFormat::AgentPlugins => {
            agent_format::servers(&root, &agent_format::data_folder(home, market, name))
        }
        Ok(manifest) => codex_format::servers(&root, manifest),
        Err(problem) => codex_format::servers_without_manifest(&root, problem),
    };

    let mut watched = vec![folder];
    watched.extend(manifest::candidates(&root));
    watched.extend(layer.file.clone());

    let mut plugin = Plugin::new(id, root, Arc::new(layer));
    plugin.is_installed = plugin.root.is_dir();
    plugin.dropped = dropped;
    if let Ok(manifest) = manifest {
        plugin.display_name = manifest.display_name(&plugin.root);
        plugin.apps = manifest.apps(&plugin.root);
        plugin.format = manifest.format;
    }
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
