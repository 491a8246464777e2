//! Loads what is the user's own: their command line, and their Codex setup with all its layers.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::cache::Cache;
use super::codex_home::{self, codex_home};
use super::inputs::Inputs;
use super::loaded::Loaded;
use super::{account, plugins, project, roles};
use crate::engine::config::{Place, merged_settings};
use crate::engine::input::{Layer, LayerKind, Problem, Setup};
use crate::io::file;

/// The settings that name a file without which Codex does not start.
const NEEDED_FILES: [&str; 2] = ["model_instructions_file", "experimental_compact_prompt_file"];

/// Whether the user has a Codex setup to open: anything in the Codex home, or any config that applies here.
pub fn exists(inputs: &Inputs) -> bool {
    let home = codex_home();
    if home.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
        return true;
    }
    if codex_home::layer_files(&home, None)
        .iter()
        .any(|(_, file)| file.exists())
    {
        return true;
    }

    let cwd = project::working_path(inputs.working_folder()).unwrap_or_default();
    let root = project::root(&cwd, &[project::GIT.to_owned()]);
    project::config_files(&cwd, &root, &home)
        .iter()
        .any(|file| file.exists())
}

/// The settings and plugins that the user's own inputs give by themselves. This decides what may start unasked.
///
/// No other source is opened, so none can choose the project, its trust, the plugins or the release. Problems are
/// dropped, because the full load reports them.
pub fn load_alone(inputs: &Inputs, base: &Setup, cache: &mut Cache) -> Setup {
    let mut loaded = Loaded::new(base.clone());
    read_command_line(inputs, &mut loaded);
    if inputs.opens_codex_setup() {
        log::info!("reading the Codex setup by itself, to see which servers may start");
        read_settings(inputs, &codex_home(), cache, &mut loaded);
    }
    if let Some(project) = &inputs.project {
        loaded.setup.make_room_for_project(&project.server_name);
    }
    loaded.setup
}

/// Adds the working directory and the settings that flags give.
pub(super) fn read_command_line(inputs: &Inputs, loaded: &mut Loaded) {
    let cwd = inputs.working_folder();
    match project::working_path(cwd) {
        Ok(path) => loaded.setup.cwd = path,
        Err(error) => loaded
            .failures
            .push(file::unreadable(&cwd.display().to_string(), &error)),
    }

    if !inputs.settings.is_empty() {
        match Layer::from_settings(LayerKind::CommandLine, &inputs.settings) {
            Ok(layer) => loaded.setup.layers.push(Arc::new(layer)),
            Err(problem) => loaded.failures.push(problem),
        }
    }
}

/// Adds the user's Codex setup.
pub(super) fn read(inputs: &Inputs, cache: &mut Cache, loaded: &mut Loaded) {
    let home = codex_home();
    log::info!("reading the Codex setup in {}", home.display());
    if codex_home::chosen_home().is_some() && !home.is_dir() {
        let message = "CODEX_HOME names this, but it is not a folder, so Codex refuses to start";
        loaded.failures.push(Problem::in_file(&home, message));
    }
    read_settings(inputs, &home, cache, loaded);
    find_missing_files(loaded);
    loaded.setup.managed_preferences = codex_home::managed_preferences();
    roles::read(loaded);
    account::read(&home, cache, loaded);
}

/// The order matters, because each step needs the settings of the steps before it.
fn read_settings(inputs: &Inputs, home: &Path, cache: &mut Cache, loaded: &mut Loaded) {
    for (kind, file) in codex_home::layer_files(home, inputs.profile.as_deref()) {
        if kind == LayerKind::Profile && !file.exists() {
            loaded.notices.push(format!(
                "The profile changes nothing: {} does not exist",
                file.display()
            ));
        }
        add_layer(kind, file, cache, loaded);
    }
    read_project(home, cache, loaded);
    read_plugins(home, loaded);
}

fn read_project(home: &Path, cache: &mut Cache, loaded: &mut Loaded) {
    let markers = match merged_settings(&loaded.setup).get(&["project_root_markers"]) {
        Some(stated) => stated.value,
        None => vec![project::GIT.to_owned()],
    };
    let root = project::root(&loaded.setup.cwd, &markers);
    for file in project::config_files(&loaded.setup.cwd, &root, home) {
        add_layer(LayerKind::Project, file, cache, loaded);
    }

    let setup = &mut loaded.setup;
    setup.project_root = root;
    setup.repository = project::repository(&setup.cwd);
    for folder in setup.cwd.ancestors().chain(setup.repository.as_deref()) {
        if let Ok(real_path) = dunce::canonicalize(folder)
            && real_path != folder
        {
            setup.real_paths.insert(folder.to_owned(), real_path);
        }
    }
}

fn add_layer(kind: LayerKind, file: PathBuf, cache: &mut Cache, loaded: &mut Loaded) {
    let (layer, problem) = cache.layer(kind, &file);
    loaded.setup.layers.push(layer);
    if let Some(problem) = problem {
        loaded.stale.push(problem);
    }
    loaded.watched.push(file);
}

fn read_plugins(home: &Path, loaded: &mut Loaded) {
    let mut ids = merged_settings(&loaded.setup).keys(&["plugins"]);
    ids.sort();
    for id in ids {
        if let Some(installed) = plugins::read(home, &id) {
            loaded.setup.plugins.push(Arc::new(installed.plugin));
            loaded.watched.extend(installed.watched);
        }
    }
}

pub(super) fn read_chosen_catalog(loaded: &mut Loaded) {
    if let Some(file) = chosen_catalog_file(&loaded.setup) {
        loaded.setup.catalogs.chosen = Some(codex_home::read_catalog(&file));
        loaded.watched.push(file);
    }
}

fn find_missing_files(loaded: &mut Loaded) {
    for key in NEEDED_FILES {
        if let Some(file) = file_named_by(key, &loaded.setup) {
            if !file.exists() {
                loaded.setup.missing_files.push(key);
            }
            loaded.watched.push(file);
        }
    }
}

pub fn chosen_catalog_file(setup: &Setup) -> Option<PathBuf> {
    file_named_by("model_catalog_json", setup)
}

/// A relative path starts from the config that holds it.
fn file_named_by(key: &str, setup: &Setup) -> Option<PathBuf> {
    let chosen = merged_settings(setup).get::<PathBuf, _>(&[key])?;
    if let Ok(inside_home) = chosen.value.strip_prefix("~")
        && let Some(home) = std::env::home_dir()
    {
        return Some(home.join(inside_home));
    }

    let base = match &chosen.origin.place {
        Place::Layer { file: Some(file), .. } => file.parent().unwrap_or(Path::new("")),
        _ => &setup.cwd,
    };
    Some(base.join(&chosen.value))
}
