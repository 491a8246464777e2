//! Reads every source into one `Setup`. A source that cannot be read is reported, and does not hide the others.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::cache::{Cache, Content, Reading};
use super::formats::document::{self, Document};
use super::formats::registry_file::RegistryFile;
use super::formats::registry_server::{RegistryServer, ServerTools};
use super::inputs::{Inputs, Source};
use super::loaded::{HistorySource, Loaded};
use super::{demo, own_setup};
use crate::engine::input::{LayerKind, Listing, Location, Problem, Server, ServerSource, ServerState, Setup};
use crate::engine::registry::valid_server_name;
use crate::engine::text::unused;
use crate::io::file;

const STDIN: &str = "standard input";

/// Reads the sources on top of `base`, which has only the release.
pub fn load(inputs: &Inputs, base: &Setup, cache: &mut Cache) -> Loaded {
    let mut loader = Loader {
        inputs,
        cache,
        loaded: Loaded::new(base.clone()),
        seen: HashSet::new(),
        name_candidates: 0,
    };
    own_setup::read_command_line(inputs, &mut loader.loaded);
    for source in &inputs.sources {
        loader.add_source(source);
    }

    let loaded = loader.finish();
    log::info!(
        "loaded {} sources: {} layers, {} saved servers, {} failures",
        inputs.sources.len(),
        loaded.setup.layers.len(),
        loaded.setup.servers.len(),
        loaded.failures.len()
    );
    loaded
}

/// Whether a file in a folder is something that editors and atomic writers leave behind, and so no source.
pub fn is_scratch(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_hidden = name.starts_with(['.', '#']) && name != ".mcp.json";
    let is_backup = ["~", ".swp", ".tmp", ".bak", ".orig"]
        .iter()
        .any(|suffix| name.ends_with(suffix));
    is_hidden || is_backup
}

/// Where a document comes from.
#[derive(Clone, Copy)]
enum Input<'a> {
    File(&'a Path),
    Stdin(&'a str),
    /// A file of the demo, with its text.
    Embedded(&'a Path, &'a str),
}

impl<'a> Input<'a> {
    fn path(self) -> &'a Path {
        match self {
            Self::File(path) | Self::Embedded(path, _) => path,
            Self::Stdin(_) => Path::new(STDIN),
        }
    }

    /// The path of a file that this document names.
    fn resolve(self, relative: &Path) -> PathBuf {
        self.path().parent().unwrap_or(Path::new("")).join(relative)
    }

    /// The input at a resolved path. The files that the demo names are embedded as well.
    fn sibling(self, path: &Path) -> Input<'_> {
        if let Self::Embedded(..) = self
            && let Some(text) = demo::file(path)
        {
            return Input::Embedded(path, text);
        }
        Input::File(path)
    }
}

struct Loader<'a> {
    inputs: &'a Inputs,
    cache: &'a mut Cache,
    loaded: Loaded,
    /// The real paths of the files that were added so far, so that none counts twice.
    seen: HashSet<PathBuf>,
    /// How many servers `--name` could mean: the commands and URLs, or without any, the saved lists. It needs one.
    name_candidates: usize,
}

impl Loader<'_> {
    fn add_source(&mut self, source: &Source) {
        match source {
            Source::Path(folder) if folder.is_dir() => self.add_folder(folder),
            Source::Path(file) => self.add_input(Input::File(file)),
            Source::Stdin(text) => self.add_input(Input::Stdin(text)),
            Source::Demo => self.add_input(Input::Embedded(Path::new(demo::REGISTRY), demo::REGISTRY_TEXT)),
            Source::Codex => own_setup::read(self.inputs, self.cache, &mut self.loaded),
            Source::Command(_) | Source::Url(_) => self.name_candidates += 1,
        }
    }

    fn finish(mut self) -> Loaded {
        let setup = &mut self.loaded.setup;
        setup.chosen_frontend = self.inputs.frontend.or(setup.chosen_frontend);
        if self.inputs.no_builtins {
            setup.builtins = false;
        }

        let has_config = setup
            .layers
            .iter()
            .any(|layer| matches!(layer.kind, LayerKind::User | LayerKind::File));
        if !has_config {
            setup.assume_model();
        }

        if self.inputs.name.is_some() && self.name_candidates != 1 && self.loaded.failures.is_empty() {
            let message = format!(
                "names one saved list, command or URL, but {} were given",
                self.name_candidates
            );
            self.loaded.failures.push(Problem::new("--name", message));
        }

        if let Some(project) = &self.inputs.project {
            self.loaded.setup.make_room_for_project(&project.server_name);
            self.loaded.watched.push(project.file.clone());
        }
        own_setup::read_chosen_catalog(&mut self.loaded);
        self.loaded
    }

    fn add_input(&mut self, input: Input) {
        if let Some(content) = self.read_required(input) {
            self.add_document(input, content);
        }
    }

    /// Reads an input that was asked for by name, so that it is a failure if it cannot be read.
    fn read_required(&mut self, input: Input) -> Option<Content> {
        let reading = match input {
            Input::File(path) => {
                self.loaded.watched.push(path.to_owned());
                self.cache.read(path)
            }
            Input::Stdin(text) | Input::Embedded(_, text) => read_text(input.path(), text),
        };

        match self.accept(reading) {
            Ok(content) => Some(content),
            Err(problem) => {
                self.loaded.failures.push(problem);
                None
            }
        }
    }

    /// Remembers what was read, and reports a file whose content is out of date.
    fn accept(&mut self, reading: Reading) -> Result<Content, Problem> {
        match reading {
            Reading::Fresh(content) => {
                self.cache.remember(&content);
                Ok(content)
            }
            Reading::Stale(content, problem) => {
                self.loaded.stale.push(problem);
                Ok(content)
            }
            Reading::Failed(problem) => Err(problem),
        }
    }

    /// Adds each file of a folder. One that cannot be read is skipped with a notice, since it may be unrelated.
    fn add_folder(&mut self, folder: &Path) {
        self.loaded.watched.push(folder.to_owned());
        let files = self.files_in(folder);
        log::info!("reading {} files in {}", files.len(), folder.display());

        let cache = &*self.cache;
        let mut readings: Vec<_> = files.par_iter().map(|path| (path, cache.read(path))).collect();
        // Registry files come first, since they give their own names to the lists beside them.
        readings.sort_by_key(|(_, reading)| !matches!(reading.document(), Some(Document::Registry(_))));

        for (path, reading) in readings {
            // Watching the folder does not notice a change to the target of a link.
            if path.is_symlink() {
                self.loaded.watched.push(path.clone());
            }
            match self.accept(reading) {
                Ok(content) => self.add_document(Input::File(path), content),
                Err(problem) => self.note_skipped(&problem),
            }
        }
    }

    /// The files of a folder that may be sources, sorted by name.
    fn files_in(&mut self, folder: &Path) -> Vec<PathBuf> {
        let entries = match folder.read_dir() {
            Ok(entries) => entries,
            Err(error) => {
                self.loaded
                    .failures
                    .push(file::unreadable(&folder.display().to_string(), &error));
                return Vec::new();
            }
        };

        let mut files = Vec::new();
        for entry in entries.flatten() {
            let path = entry.path();
            if is_scratch(&path) || self.is_output(&path) {
                continue;
            }
            if path.is_file() {
                files.push(path);
            } else {
                self.note_skipped(&Problem::in_file(&path, "is not a file; name a folder to open it"));
            }
        }
        files.sort();
        files
    }

    fn is_output(&self, path: &Path) -> bool {
        match &self.inputs.output {
            Some(output) => dunce::canonicalize(path).is_ok_and(|real| real == *output),
            None => false,
        }
    }

    fn note_skipped(&mut self, problem: &Problem) {
        self.loaded.notices.push(format!("Skipped {problem}"));
    }

    fn add_document(&mut self, input: Input, content: Content) {
        if !self.mark_as_seen(input) {
            return;
        }
        match &*content.document {
            Document::List { listing, is_partial } => {
                self.add_lone_list(input, listing, content.location);
                if *is_partial {
                    let path = input.path().display();
                    let notice = format!("{path} ends with a nextCursor, so the server has more pages than were saved");
                    self.loaded.notices.push(notice);
                }
            }
            Document::ApiTools { listing, notice } => {
                // The file has no entries of MCP's form, so no edit can be written back to it.
                self.add_lone_list(input, listing, None);
                self.loaded.notices.push(format!("{} {notice}", input.path().display()));
            }
            Document::Servers { layer, problems } => {
                self.loaded.setup.layers.push(layer.clone());
                self.loaded.failures.extend(problems.iter().cloned());
            }
            Document::Registry(registry) => self.add_registry(input, registry),
            Document::Config(layer) => self.loaded.setup.layers.push(layer.clone()),
            Document::History => self.add_history(input),
        }
    }

    /// Returns false for a file that was added before, under whatever path.
    fn mark_as_seen(&mut self, input: Input) -> bool {
        let Input::File(path) = input else {
            return true;
        };
        let real_path = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        self.seen.insert(real_path)
    }

    fn add_lone_list(&mut self, input: Input, listing: &Arc<Listing>, location: Option<Location>) {
        let is_beside_live_server = self.inputs.sources.iter().any(Source::is_live);
        if !is_beside_live_server {
            self.name_candidates += 1;
        }
        let wanted = if !is_beside_live_server && let Some(name) = &self.inputs.name {
            name.clone()
        } else if let Input::File(path) = input
            && let Some(stem) = path.file_stem()
        {
            stem.to_string_lossy().into_owned()
        } else {
            listing.own_name().unwrap_or("server").to_owned()
        };

        let name = valid_server_name(&wanted, self.loaded.setup.release);
        let server = self.saved_server(&name, ServerState::Ready(listing.clone()), location);
        self.loaded.setup.add_server(server);
    }

    fn add_registry(&mut self, input: Input, registry: &RegistryFile) {
        let setup = &mut self.loaded.setup;
        if self.inputs.requested_release().is_none() && !self.inputs.ignores_saved_release {
            if let Some(profile) = registry.profile {
                setup.follow_calibrated(profile);
            } else if let Some(version) = &registry.release {
                setup.follow_version(version);
            }
        }
        registry.apply_to(setup, input.path());

        for server in &registry.servers {
            self.add_registry_server(input, server);
        }

        if let Some(relative) = &registry.history {
            let path = input.resolve(relative);
            let history = input.sibling(&path);
            if self.read_required(history).is_some() && self.mark_as_seen(history) {
                self.add_history(history);
            }
        }
    }

    fn add_registry_server(&mut self, registry: Input, entry: &RegistryServer) {
        let (state, location) = match &entry.tools {
            ServerTools::Inline(listing, location) => (ServerState::Ready(listing.clone()), location.clone()),
            ServerTools::Unknown(state) => (state.clone(), None),
            ServerTools::File(relative) => {
                let path = registry.resolve(relative);
                let Some((listing, location)) = self.read_list(registry.sibling(&path)) else {
                    return;
                };
                (ServerState::Ready(listing), location)
            }
        };

        let mut server = self.saved_server(&entry.name, state, location);
        server.connector.clone_from(&entry.connector);
        server.app.clone_from(&entry.app);
        server.plugin.clone_from(&entry.plugin);
        server.plugin_format = entry.plugin_format;
        self.loaded.setup.add_server(server);
    }

    /// Reads the saved list that a registry file names for a server. Several servers may name the same one.
    fn read_list(&mut self, input: Input) -> Option<(Arc<Listing>, Option<Location>)> {
        let content = self.read_required(input)?;
        self.mark_as_seen(input);
        if let Document::ApiTools { listing, .. } = &*content.document {
            return Some((listing.clone(), None));
        }
        let Document::List { listing, .. } = &*content.document else {
            let message = "is named as a server's `tools`, but is not a saved tools/list";
            self.loaded.failures.push(Problem::in_file(input.path(), message));
            return None;
        };
        Some((listing.clone(), content.location))
    }

    fn add_history(&mut self, input: Input) {
        let name = input.path().display().to_string();
        if self.loaded.history.is_some() {
            self.note_skipped(&Problem::new(name, "one history is open already"));
            return;
        }
        self.loaded.history = Some(match input {
            Input::File(path) => HistorySource::File(path.to_owned()),
            Input::Stdin(text) | Input::Embedded(_, text) => HistorySource::Text { name, text: text.into() },
        });
    }

    /// Makes a server with a name that no other has yet.
    fn saved_server(&mut self, wanted_name: &str, mut state: ServerState, location: Option<Location>) -> Server {
        let name = unused(wanted_name, |name| self.loaded.setup.servers.contains_key(name));
        if name != wanted_name {
            let notice = format!("Two servers are called {wanted_name}, so the later one is shown as {name}");
            self.loaded.notices.push(notice);
        }

        if let ServerState::Ready(listing) = &mut state {
            *listing = self.cache.reuse_listing(&name, listing);
        }
        Server::new(&name, ServerSource::Saved(location), state)
    }
}

/// Reads a text that is not a file.
fn read_text(name: &Path, text: &str) -> Reading {
    log::info!("read {}: {} bytes", name.display(), text.len());
    match document::read(&name.display().to_string(), text, None) {
        Ok(document) => Reading::Fresh(Content { document: Arc::new(document), location: None }),
        Err(problem) => Reading::Failed(problem),
    }
}
