//! Adds the user's own Codex setup to what is loaded. Each step needs the settings of the one before.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::cache::Cache;
use super::codex_home::{self, CACHED_CATALOG, codex_home};
use super::inputs::Inputs;
use super::loader::Loaded;
use crate::engine::config::{self, Place};
use crate::engine::input::{LayerKind, Problem, Setup};

/// Whether there is anything of Codex's to open.
pub fn exists(inputs: &Inputs) -> bool {
    let home = codex_home();
    let cwd = inputs
        .cd
        .as_deref()
        .unwrap_or(Path::new("."))
        .canonicalize()
        .unwrap_or_default();
    let project = codex_home::project_files(&cwd, &codex_home::project_root(&cwd, &[".git".into()]), &home);
    let mut layers = codex_home::layer_files(&home, None)
        .into_iter()
        .map(|(_, file)| file)
        .chain(project);
    home.read_dir().is_ok_and(|mut entries| entries.next().is_some()) || layers.any(|file| file.exists())
}

pub fn read(inputs: &Inputs, cache: &mut Cache, loaded: &mut Loaded) {
    let home = codex_home();
    if !home.is_dir() && std::env::var_os("CODEX_HOME").is_some_and(|chosen| !chosen.is_empty()) {
        loaded.failures.push(Problem::in_file(
            &home,
            "CODEX_HOME names this, but it is no folder, which Codex refuses",
        ));
    }
    for (kind, file) in codex_home::layer_files(&home, inputs.profile.as_deref()) {
        if kind == LayerKind::Profile && !file.exists() {
            loaded.notices.push(format!(
                "The profile changes nothing: {} does not exist",
                file.display()
            ));
        }
        add_layer(kind, file, cache, loaded);
    }

    let markers = config::merge(&loaded.setup).1.get(&["project_root_markers"]);
    let root = codex_home::project_root(
        &loaded.setup.cwd,
        &markers.map_or_else(|| vec![".git".into()], |set| set.value),
    );
    for file in codex_home::project_files(&loaded.setup.cwd, &root, &home) {
        add_layer(LayerKind::Project, file, cache, loaded);
    }
    loaded.setup.project_root = root;

    let mut plugins = config::merge(&loaded.setup).1.keys(&["plugins"]);
    plugins.sort();
    for id in plugins {
        let Some(folder) = codex_home::plugin_folder(&home, &id) else {
            continue;
        };
        let (plugin, manifests) = codex_home::read_plugin(&folder, &id);
        loaded
            .watched
            .extend([folder].into_iter().chain(manifests).chain(plugin.layer.file.clone()));
        loaded.setup.plugins.push(Arc::new(plugin));
    }

    let cached = home.join(CACHED_CATALOG);
    loaded.setup.catalogs.cached = codex_home::read_catalog(&cached)
        .ok()
        .filter(|catalog| !catalog.models.is_empty());
    loaded.watched.push(cached);
}

pub fn read_chosen_catalog(loaded: &mut Loaded) {
    let Some(file) = chosen_catalog_file(&loaded.setup) else {
        return;
    };
    loaded.setup.catalogs.chosen = Some(codex_home::read_catalog(&file));
    loaded.watched.push(file);
}

/// What `model_catalog_json` names, relative to the file that names it.
pub fn chosen_catalog_file(setup: &Setup) -> Option<PathBuf> {
    let chosen = config::merge(setup).1.get::<PathBuf, _>(&["model_catalog_json"])?;
    let base = match &chosen.origin.place {
        Place::Layer { file: Some(file), .. } => file.parent().unwrap_or(Path::new("")),
        _ => &setup.cwd,
    };
    Some(match (chosen.value.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => base.join(&chosen.value),
    })
}

fn add_layer(kind: LayerKind, file: PathBuf, cache: &mut Cache, loaded: &mut Loaded) {
    let (layer, problem) = cache.layer(kind, &file);
    loaded.setup.layers.push(layer);
    loaded.stale.extend(problem);
    loaded.watched.push(file);
}
