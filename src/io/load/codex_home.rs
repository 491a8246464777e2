//! The user's own Codex setup on disk: config layers, plugins and catalogs.
//!
//! Nothing here writes, and `auth.json` is never opened.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::formats::server_file;
use crate::engine::input::{Layer, LayerContent, LayerKind, Plugin, Problem, SettingsTable};
use crate::engine::release::Catalog;
use crate::io::file::{read_bytes, read_text};
use crate::io::json::Json;

pub const CACHED_CATALOG: &str = "models_cache.json";
const SYSTEM_FOLDER: &str = "/etc/codex";
const MANIFESTS: [&str; 2] = [".codex-plugin/plugin.json", ".claude-plugin/plugin.json"];

/// `CODEX_HOME`, or else `~/.codex`. It may not exist.
pub fn codex_home() -> PathBuf {
    let chosen = std::env::var_os("CODEX_HOME")
        .filter(|home| !home.is_empty())
        .map(PathBuf::from);
    let home = chosen.unwrap_or_else(|| std::env::home_dir().unwrap_or_default().join(".codex"));
    std::path::absolute(&home).unwrap_or(home)
}

/// The files of the layers outside the project.
pub fn layer_files(home: &Path, profile: Option<&str>) -> Vec<(LayerKind, PathBuf)> {
    let system = Path::new(SYSTEM_FOLDER);
    let mut files = vec![(LayerKind::User, home.join("config.toml"))];
    files.extend(profile.map(|name| (LayerKind::Profile, home.join(format!("{name}.config.toml")))));
    if cfg!(unix) {
        files.push((LayerKind::System, system.join("config.toml")));
        files.push((LayerKind::Managed, system.join("managed_config.toml")));
        files.push((LayerKind::Requirements, system.join("requirements.toml")));
    }
    files
}

/// The nearest folder around `cwd` that has one of the markers, or else `cwd`.
pub fn project_root(cwd: &Path, markers: &[String]) -> PathBuf {
    cwd.ancestors()
        .find(|folder| markers.iter().any(|marker| folder.join(marker).exists()))
        .unwrap_or(cwd)
        .to_owned()
}

/// The project's layer files from its root down. The Codex home is no project layer, even if it lies on the way.
pub fn project_files(cwd: &Path, root: &Path, home: &Path) -> Vec<PathBuf> {
    let is_home = |folder: &PathBuf| {
        folder == home
            || folder
                .canonicalize()
                .is_ok_and(|real| home.canonicalize().is_ok_and(|home| home == real))
    };
    let folders = cwd
        .ancestors()
        .take_while(|folder| folder.starts_with(root))
        .map(|folder| folder.join(".codex"));
    let mut files: Vec<_> = folders
        .filter(|folder| !is_home(folder))
        .map(|folder| folder.join("config.toml"))
        .collect();
    files.reverse();
    files
}

pub fn read_layer(kind: LayerKind, file: &Path) -> Layer {
    let content = content(file, || {
        SettingsTable::from_toml(&file.display().to_string(), &read_as_codex(file)?)
    });
    Layer { kind, file: Some(file.to_owned()), content }
}

/// Codex reads only UTF-8, so a config in another encoding is refused rather than decoded.
pub fn read_as_codex(file: &Path) -> Result<String, Problem> {
    String::from_utf8(read_bytes(file)?)
        .map_err(|_| Problem::in_file(file, "is not UTF-8, which Codex refuses: save it as UTF-8"))
}

pub fn read_catalog(file: &Path) -> Result<Arc<Catalog>, Problem> {
    let name = file.display().to_string();
    Json { name: &name, text: read_as_codex(file)? }
        .parse("a model catalog")
        .map(Arc::new)
}

/// The folder that holds the versions of the plugin `NAME@MARKET`.
pub fn plugin_folder(home: &Path, id: &str) -> Option<PathBuf> {
    let (name, market) = id.rsplit_once('@')?;
    let is_plain = |part: &str| !part.is_empty() && !part.contains(['/', '\\']) && part != "..";
    (is_plain(name) && is_plain(market)).then(|| home.join("plugins/cache").join(market).join(name))
}

/// The version in use: `local`, or else the highest. Also returns the manifests that it looked for.
pub fn read_plugin(folder: &Path, id: &str) -> (Plugin, [PathBuf; 2]) {
    let versions = folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .filter(|path| path.is_dir());
    let root = versions
        .max_by_key(|root| version_order(root))
        .unwrap_or_else(|| folder.join("local"));
    let manifests = MANIFESTS.map(|manifest| root.join(manifest));
    let manifest = manifests.iter().find(|file| file.exists()).unwrap_or(&manifests[0]);
    let named = read_json_table(manifest).map(|manifest| manifest.values.get("mcpServers").cloned());
    let file = match &named {
        Ok(Some(serde_json::Value::String(path))) => root.join(path.trim_start_matches("./")),
        Ok(Some(serde_json::Value::Object(_))) | Err(_) => manifest.clone(),
        Ok(_) => root.join(".mcp.json"),
    };
    let content = content(&file, || {
        Ok(server_file::as_config(&read_json_table(&file)?).unwrap_or_default())
    });
    let layer = Arc::new(Layer { kind: LayerKind::Plugin, file: Some(file), content });
    (Plugin { id: id.to_owned(), root, layer }, manifests)
}

/// Numbers compare as numbers, and a pre-release comes before its release.
fn version_order(root: &Path) -> (bool, Vec<u64>, bool, String) {
    let name = root.file_name().unwrap_or_default().to_string_lossy();
    let (release, prerelease) = name.split_once('-').unwrap_or((&name, ""));
    let numbers = release.split('.').map_while(|part| part.parse().ok()).collect();
    (name == "local", numbers, prerelease.is_empty(), name.to_string())
}

fn read_json_table(file: &Path) -> Result<SettingsTable, Problem> {
    let name = file.display().to_string();
    let json = Json { name: &name, text: read_text(file)? };
    json.table(json.parse("JSON")?)
}

fn content(file: &Path, read: impl FnOnce() -> Result<SettingsTable, Problem>) -> LayerContent {
    if file.exists() {
        read().map_or_else(LayerContent::Broken, LayerContent::Read)
    } else {
        LayerContent::Missing
    }
}
