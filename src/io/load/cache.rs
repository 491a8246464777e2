//! Remembers what each file held, so that an unchanged file is not parsed again and a broken save loses nothing.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::codex_home;
use super::formats::document::{self, Document};
use crate::engine::input::{Layer, LayerContent, LayerKind, Listing, Location, Problem};
use crate::io::file::{fingerprint, read_text};
use crate::io::rollout;

/// What a source holds.
#[derive(Clone)]
pub(super) struct Content {
    pub document: Arc<Document>,
    /// A source that is not a file has no location.
    pub location: Option<Location>,
}

impl Content {
    fn is_list(&self) -> bool {
        matches!(*self.document, Document::List { .. })
    }
}

/// The outcome of reading a source.
pub(super) enum Reading {
    Fresh(Content),
    /// The file cannot be read now. This is what it held when it last could be.
    Stale(Content, Problem),
    /// The source has never been readable.
    Failed(Problem),
}

impl Reading {
    pub fn document(&self) -> Option<&Document> {
        match self {
            Self::Fresh(content) | Self::Stale(content, _) => Some(&content.document),
            Self::Failed(_) => None,
        }
    }
}

#[derive(Default)]
pub struct Cache {
    /// The last good content of each source file.
    files: HashMap<PathBuf, Content>,
    /// The layers of the user's Codex setup, by file.
    layers: HashMap<PathBuf, Arc<Layer>>,
    /// The list of each saved server, by the server's name.
    listings: HashMap<String, Arc<Listing>>,
}

impl Cache {
    /// Reads a file. This does not change the cache, so that many files can be read at once: see [`Self::remember`].
    pub(super) fn read(&self, path: &Path) -> Reading {
        let known = self.files.get(path);
        match read_file(path, known) {
            Ok(content) => Reading::Fresh(content),
            Err(problem) => {
                // The problem's message may name a key or a server, which does not belong in a log.
                log::info!("cannot read {}", path.display());
                match known {
                    Some(last_good) => Reading::Stale(last_good.clone(), problem),
                    None => Reading::Failed(problem),
                }
            }
        }
    }

    pub(super) fn remember(&mut self, content: &Content) {
        if let Some(location) = &content.location {
            self.files.insert(location.file.clone(), content.clone());
        }
    }

    /// Reads a layer of the user's Codex setup.
    ///
    /// If a good file has become broken, this returns its last good content together with the problem.
    pub(super) fn layer(&mut self, kind: LayerKind, file: &Path) -> (Arc<Layer>, Option<Problem>) {
        let layer = codex_home::read_layer(kind, file);
        if let LayerContent::Broken(problem) = &layer.content
            && let Some(earlier) = self.layers.get(file)
            && earlier.table().is_some()
        {
            return (earlier.clone(), Some(problem.clone()));
        }

        let layer = Arc::new(layer);
        self.layers.insert(file.to_owned(), layer.clone());
        (layer, None)
    }

    /// Returns the server's earlier list if nothing has changed, or else a list that shares the unchanged tools with it.
    pub(super) fn reuse_listing(&mut self, server: &str, listing: &Arc<Listing>) -> Arc<Listing> {
        let known = self
            .listings
            .entry(server.to_owned())
            .or_insert_with(|| listing.clone());
        if !Arc::ptr_eq(known, listing) && known != listing {
            *known = Arc::new(listing.sharing_with(known));
        }
        known.clone()
    }
}

fn read_file(path: &Path, known: Option<&Content>) -> Result<Content, Problem> {
    // A saved list is nearly always still one, and looking for a history in it would take a third of a reload's time.
    if known.is_some_and(Content::is_list)
        && let Ok(content) = read_unless_unchanged(path, known)
        && content.is_list()
    {
        return Ok(content);
    }

    // A rollout may be far larger than any other source, so its own reader takes it in steps.
    if rollout::starts_like_history(path) {
        log::info!("found a history in {}", path.display());
        return Ok(Content {
            document: Arc::new(Document::History),
            location: Some(location_of(path, 0)),
        });
    }
    read_unless_unchanged(path, known)
}

fn read_unless_unchanged(path: &Path, known: Option<&Content>) -> Result<Content, Problem> {
    let name = path.display().to_string();
    let text = if name.ends_with("config.toml") {
        codex_home::read_as_codex(path)?
    } else {
        read_text(path)?
    };
    let location = location_of(path, fingerprint(&text));
    if let Some(known) = known
        && known.location.as_ref() == Some(&location)
    {
        return Ok(known.clone());
    }

    let document = document::read_again(&name, &text, Some(&location), known.map(|known| &*known.document))?;
    log::info!("read {name}: {}, {} bytes", document.kind(), text.len());
    Ok(Content {
        document: Arc::new(document),
        location: Some(location),
    })
}

fn location_of(file: &Path, fingerprint: u64) -> Location {
    Location {
        file: file.to_owned(),
        path: Vec::new(),
        fingerprint,
    }
}
