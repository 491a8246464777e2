//! A plugin's manifest, in any of the places where Codex looks for one.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use crate::engine::input::{PluginFormat, Problem, SettingsTable};
use crate::io::json::Json;
use crate::io::load::codex_home::read_as_codex;

/// This counts only if its `$schema` is that of Agent Plugins.
const AGENT_MANIFEST: &str = "plugin.json";
const AGENT_SCHEMA: &str = "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json";
const CODEX_MANIFEST: &str = ".codex-plugin/plugin.json";
/// The first of these that exists counts.
const MANIFESTS: [&str; 3] = [
    CODEX_MANIFEST,
    ".claude-plugin/plugin.json",
    ".cursor-plugin/plugin.json",
];

pub(super) struct Manifest {
    pub file: PathBuf,
    pub format: PluginFormat,
    pub table: SettingsTable,
}

/// Codex loads nothing of a plugin if one of these has another type.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct TypedKeys {
    name: String,
    version: Option<String>,
    description: Option<String>,
    keywords: Vec<String>,
    interface: Option<TypedInterface>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[expect(dead_code, reason = "only the types matter")]
struct TypedInterface {
    display_name: Option<String>,
}

/// Every file that could be the manifest.
pub(super) fn candidates(root: &Path) -> impl Iterator<Item = PathBuf> {
    [AGENT_MANIFEST]
        .into_iter()
        .chain(MANIFESTS)
        .map(|name| root.join(name))
}

impl Manifest {
    pub fn read(root: &Path) -> Result<Self, Problem> {
        let file = root.join(AGENT_MANIFEST);
        if let Ok(table) = read_table(&file)
            && table.get(&["$schema"]).is_some_and(|schema| schema == AGENT_SCHEMA)
        {
            return Ok(Self { file, format: PluginFormat::AgentPlugins, table });
        }

        let Some(file) = MANIFESTS.iter().map(|name| root.join(name)).find(|file| file.exists()) else {
            return Err(Problem::in_file(root, format!("has no manifest: add {CODEX_MANIFEST}")));
        };
        let table = read_table(&file)?;
        if let Err(error) = serde_path_to_error::deserialize::<_, TypedKeys>(&table.values) {
            let key = error.path().to_string();
            let line = table.line(&key.split('.').collect::<Vec<_>>());
            return Err(Problem::in_file(&file, format!("`{key}` has a value of the wrong type")).on_line(line));
        }
        Ok(Self { file, format: PluginFormat::Codex, table })
    }

    /// Without any name, Codex takes that of the folder, which is the version.
    pub fn display_name(&self, root: &Path) -> String {
        let settings = self.codex_settings(root);
        let stated = [settings.get(&["interface", "displayName"]), self.table.get(&["name"])];
        let mut names = stated.into_iter().flatten().filter_map(Value::as_str).map(str::trim);
        match names.find(|name| !name.is_empty()) {
            Some(name) => name.to_owned(),
            None => root.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        }
    }

    /// The connector id of each app that the plugin uses, by name.
    pub fn apps(&self, root: &Path) -> BTreeMap<String, String> {
        let settings = self.codex_settings(root);
        let named = settings.get(&["apps"]).and_then(Value::as_str);
        let file = named.and_then(|path| inside(root, path));
        let table = read_table(&file.unwrap_or_else(|| root.join(".app.json"))).unwrap_or_default();
        let mut apps = BTreeMap::new();
        for (name, app) in table.descend("apps").unwrap_or_default().values {
            if let Some(id) = app["id"].as_str() {
                apps.insert(name, id.to_owned());
            }
        }
        apps
    }

    /// A manifest of Agent Plugins has Codex's own keys in an extension, or else in a second manifest.
    fn codex_settings(&self, root: &Path) -> SettingsTable {
        if self.format == PluginFormat::Codex {
            return self.table.clone();
        }
        let extension = self
            .table
            .descend("extensions")
            .and_then(|all| all.descend("com.openai"));
        extension.unwrap_or_else(|| read_table(&root.join(CODEX_MANIFEST)).unwrap_or_default())
    }
}

/// Resolves a path that a plugin's file gives. Codex takes only one that starts with `./` and stays in the plugin.
pub(super) fn inside(root: &Path, path: &str) -> Option<PathBuf> {
    let relative = Path::new(path.strip_prefix("./")?);
    let stays_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    if relative.components().all(stays_inside) {
        Some(root.join(relative))
    } else {
        None
    }
}

/// Codex allows neither comments nor a byte-order mark in a plugin's files, so neither is removed.
pub(super) fn read_table(file: &Path) -> Result<SettingsTable, Problem> {
    let name = file.display().to_string();
    let text = read_as_codex(file)?;
    if text.starts_with('\u{feff}') {
        return Err(Problem::in_file(
            file,
            "starts with a byte-order mark, which Codex refuses: save it without one",
        ));
    }
    let json = Json { name: &name, text };
    json.table(json.parse("JSON")?)
}
