//! Reads every source into one `Setup`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::cache::{Cache, CachedFile};
use super::formats::document::Document;
use super::formats::registry_file::{RegistryFile, ServerTools};
use super::inputs::{Inputs, Source};
use super::{demo, own_setup};
use crate::engine::input::{Layer, LayerKind, Listing, Location, Problem, Server, ServerSource, ServerState, Setup};
use crate::engine::registry::valid_server_name;
use crate::engine::text::unused;
use crate::io::file;

/// Tool lists that come without a config are planned for a model that has `tool_search`.
const ASSUMED: &str = "model=gpt-5.5";
const STDIN: &str = "standard input";

#[derive(Clone)]
pub struct Loaded {
    /// Without live servers, and without what a history says of its session.
    pub setup: Setup,
    pub history: Option<HistorySource>,
    /// Sources that cannot be read and never could.
    pub failures: Vec<Problem>,
    /// Sources that cannot be read now, and stand as they last could.
    pub stale: Vec<Problem>,
    pub notices: Vec<String>,
    /// The files and folders whose change calls for loading again. Some may not exist.
    pub watched: Vec<PathBuf>,
}

#[derive(Clone, PartialEq)]
pub enum HistorySource {
    File(PathBuf),
    Text { name: String, text: Arc<str> },
}

/// `base` has the release; everything else in the result comes from the sources.
pub fn load(inputs: &Inputs, base: &Setup, cache: &mut Cache) -> Loaded {
    let (failures, stale, notices, watched) = Default::default();
    let loaded = Loaded {
        setup: base.clone(),
        history: None,
        failures,
        stale,
        notices,
        watched,
    };
    let mut loader = Loader {
        inputs,
        cache,
        loaded,
        seen: HashSet::new(),
        outside_servers: 0,
    };
    loader.command_line();
    for source in &inputs.sources {
        match source {
            Source::Path(folder) if folder.is_dir() => loader.folder(folder),
            Source::Path(file) => loader.named_file(file),
            Source::Stdin(text) => loader.text(Path::new(STDIN), text),
            Source::Demo => loader.text(
                Path::new(demo::REGISTRY),
                demo::file(Path::new(demo::REGISTRY)).unwrap_or_default(),
            ),
            Source::Codex => own_setup::read(inputs, loader.cache, &mut loader.loaded),
            Source::Command(_) | Source::Url(_) => loader.outside_servers += 1,
        }
    }
    loader.finish()
}

struct Loader<'a> {
    inputs: &'a Inputs,
    cache: &'a mut Cache,
    loaded: Loaded,
    /// The real paths of the files taken so far, so that none counts twice.
    seen: HashSet<PathBuf>,
    outside_servers: usize,
}

impl Loader<'_> {
    fn command_line(&mut self) {
        let cwd = self.inputs.cd.as_deref().unwrap_or(Path::new("."));
        match cwd.canonicalize() {
            Ok(cwd) => self.loaded.setup.cwd = cwd,
            Err(error) => self
                .loaded
                .failures
                .push(file::unreadable(&cwd.display().to_string(), &error)),
        }
        match Layer::from_settings(LayerKind::CommandLine, &self.inputs.settings) {
            Ok(_) if self.inputs.settings.is_empty() => {}
            Ok(layer) => self.loaded.setup.layers.push(Arc::new(layer)),
            Err(problem) => self.loaded.failures.push(problem),
        }
    }

    fn finish(mut self) -> Loaded {
        let setup = &mut self.loaded.setup;
        setup.builtins &= !self.inputs.no_builtins;
        if !setup
            .layers
            .iter()
            .any(|layer| matches!(layer.kind, LayerKind::User | LayerKind::File))
        {
            setup
                .layers
                .extend(Layer::from_settings(LayerKind::Assumed, &[ASSUMED]).map(Arc::new));
        }
        if self.inputs.name.is_some() && self.outside_servers != 1 && self.loaded.failures.is_empty() {
            let message = format!(
                "names one saved list, command or URL, but {} were given",
                self.outside_servers
            );
            self.loaded.failures.push(Problem::new("--name", message));
        }
        own_setup::read_chosen_catalog(&mut self.loaded);
        self.loaded
    }

    fn named_file(&mut self, path: &Path) {
        if let Some((document, location)) = self.require(path) {
            self.take(path, &document, location, None);
        }
    }

    fn text(&mut self, name: &Path, text: &str) {
        let CachedFile { good, problem } = CachedFile::of_text(&name.display().to_string(), text);
        self.loaded.failures.extend(problem);
        if let Some((document, _)) = good {
            self.take(name, &document, None, Some(text));
        }
    }

    fn folder(&mut self, folder: &Path) {
        self.loaded.watched.push(folder.to_owned());
        let entries = match folder.read_dir() {
            Ok(entries) => entries
                .flatten()
                .map(|entry| entry.path())
                .filter(|path| !is_scratch(path)),
            Err(error) => {
                return self
                    .loaded
                    .failures
                    .push(file::unreadable(&folder.display().to_string(), &error));
            }
        };
        let (mut files, others): (Vec<_>, Vec<_>) = entries.partition(|path| path.is_file());
        files.retain(|file| self.inputs.output.is_none() || file.canonicalize().ok() != self.inputs.output);
        files.sort();
        let cache = &*self.cache;
        let mut readings: Vec<_> = files.into_par_iter().map(|path| (cache.read(&path), path)).collect();
        // Registry files first, since they give their own names to the lists beside them.
        readings.sort_by_key(|(reading, _)| {
            !matches!(reading.good.as_ref().map(|good| &*good.0), Some(Document::Registry(_)))
        });

        let mut skipped: Vec<_> = others
            .iter()
            .map(|path| Problem::in_file(path, "is not a file; name a folder to open it"))
            .collect();
        for (reading, path) in readings {
            self.cache.remember(&reading);
            self.loaded.watched.extend(path.is_symlink().then(|| path.clone()));
            match reading.good {
                Some((document, location)) => {
                    self.loaded.stale.extend(reading.problem);
                    self.take(&path, &document, location, None);
                }
                None => skipped.extend(reading.problem),
            }
        }
        self.loaded
            .notices
            .extend(skipped.iter().map(|problem| format!("Skipped {problem}")));
    }

    /// Reads a file that was asked for by name.
    fn require(&mut self, path: &Path) -> Option<(Arc<Document>, Option<Location>)> {
        self.loaded.watched.push(path.to_owned());
        let reading = self.cache.read(path);
        self.cache.remember(&reading);
        let problems = if reading.good.is_some() {
            &mut self.loaded.stale
        } else {
            &mut self.loaded.failures
        };
        problems.extend(reading.problem);
        reading.good
    }

    /// `text` is given for a source that is no file.
    fn take(&mut self, path: &Path, document: &Document, location: Option<Location>, text: Option<&str>) {
        if text.is_none() && !self.is_new(path) {
            return;
        }
        match document {
            Document::List { listing, is_partial } => {
                self.outside_servers += 1;
                let name = self.name_for(text.is_none().then_some(path), listing);
                let server = self.saved_server(&name, Ok(listing.clone()), location);
                self.loaded.setup.add_server(server);
                let partial = || {
                    format!(
                        "{} ends with a nextCursor, so the server has more pages than were saved",
                        path.display()
                    )
                };
                self.loaded.notices.extend(is_partial.then(partial));
            }
            Document::Registry(registry) => self.registry(path, registry),
            Document::Config(layer) => self.loaded.setup.layers.push(layer.clone()),
            Document::History => self.history(path, text),
        }
    }

    fn registry(&mut self, path: &Path, registry: &RegistryFile) {
        let setup = &mut self.loaded.setup;
        if let Some(version) = registry.release.as_ref().filter(|_| self.inputs.release.is_none()) {
            setup.follow_version(version);
        }
        if registry.release.as_deref() == Some(setup.version()) {
            setup.features = registry.feature_defaults.clone().or(setup.features.take());
        }
        setup.catalogs.chosen = registry.catalog.clone().map(Ok).or(setup.catalogs.chosen.take());
        setup.exposures.extend(registry.exposures.clone());
        setup.builtins = registry.builtins.unwrap_or(setup.builtins);
        setup.guardian = registry.guardian.unwrap_or(setup.guardian);
        setup.capabilities = registry.capabilities.over(setup.capabilities);
        setup.tools.extend(registry.tools.iter().cloned());
        setup.layers.push(Arc::new(Layer::new(
            LayerKind::Registry,
            Some(path),
            registry.config.clone(),
        )));

        let is_demo = path == Path::new(demo::REGISTRY) && self.inputs.sources.contains(&Source::Demo);
        let beside = |file: &Path| path.parent().unwrap_or(Path::new("")).join(file);
        let embedded = |file: &Path| demo::file(file).filter(|_| is_demo);
        for server in &registry.servers {
            let (listing, location) = match &server.tools {
                ServerTools::Inline(listing, location) => (Ok(listing.clone()), location.clone()),
                ServerTools::Unknown(state) => (Err(state.clone()), None),
                ServerTools::File(file) => match self.list_at(&beside(file), embedded(&beside(file))) {
                    Some((listing, location)) => (Ok(listing), location),
                    None => continue,
                },
            };
            let (connector, plugin) = (server.connector.clone(), server.plugin.clone());
            let server = Server {
                connector,
                plugin,
                ..self.saved_server(&server.name, listing, location)
            };
            self.loaded.setup.add_server(server);
        }
        if let Some(file) = registry.history.as_deref().map(beside) {
            let text = embedded(&file);
            if text.is_some() || (self.require(&file).is_some() && self.is_new(&file)) {
                self.history(&file, text);
            }
        }
    }

    fn list_at(&mut self, file: &Path, embedded: Option<&str>) -> Option<(Arc<Listing>, Option<Location>)> {
        let (document, location) = match embedded {
            Some(text) => CachedFile::of_text(&file.display().to_string(), text).good?,
            None => self.require(file)?,
        };
        self.is_new(file);
        let Document::List { listing, .. } = &*document else {
            self.loaded.failures.push(Problem::in_file(
                file,
                "is named as a server's `tools`, but is no saved tools/list",
            ));
            return None;
        };
        Some((listing.clone(), location))
    }

    fn history(&mut self, path: &Path, text: Option<&str>) {
        let name = path.display().to_string();
        if self.loaded.history.is_some() {
            return self
                .loaded
                .notices
                .push(format!("Skipped {name}: one history is open already"));
        }
        let source = text.map_or_else(
            || HistorySource::File(path.to_owned()),
            |text| HistorySource::Text { name, text: text.into() },
        );
        self.loaded.history = Some(source);
    }

    fn name_for(&self, file: Option<&Path>, listing: &Listing) -> String {
        let stem = file
            .and_then(Path::file_stem)
            .map(|stem| stem.to_string_lossy().into_owned());
        let name = self
            .inputs
            .name
            .clone()
            .or(stem)
            .or_else(|| listing.own_name().map(str::to_owned));
        valid_server_name(name.as_deref().unwrap_or("server"), self.loaded.setup.release)
    }

    /// `listing` may be the state of a server that gave none.
    fn saved_server(
        &mut self,
        wanted: &str,
        listing: Result<Arc<Listing>, ServerState>,
        location: Option<Location>,
    ) -> Server {
        let name = unused(wanted, |name| self.loaded.setup.servers.contains_key(name));
        if name != wanted {
            self.loaded.notices.push(format!(
                "Two servers are called {wanted}, so the later one is shown as {name}"
            ));
        }
        let state = listing.map_or_else(
            |state| state,
            |listing| ServerState::Ready(self.cache.instance(&name, &listing)),
        );
        Server::new(&name, ServerSource::Saved(location), state)
    }

    fn is_new(&mut self, path: &Path) -> bool {
        self.seen
            .insert(path.canonicalize().unwrap_or_else(|_| path.to_owned()))
    }
}

/// What editors and atomic writers leave beside a file. `.mcp.json` is the one hidden source.
pub fn is_scratch(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    (name.starts_with(['.', '#']) && name != ".mcp.json")
        || ["~", ".swp", ".tmp", ".bak", ".orig"]
            .iter()
            .any(|end| name.ends_with(end))
}
