//! Remembers what each file held, so that an unchanged one is not parsed again and a broken save loses nothing.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::codex_home;
use super::formats::document::{self, Document};
use crate::engine::input::{Layer, LayerContent, LayerKind, Listing, Location, Problem};
use crate::io::file::{fingerprint, read_text};
use crate::io::rollout;

/// A file's last good reading, and what is wrong with the file now.
pub struct CachedFile {
    pub good: Option<(Arc<Document>, Option<Location>)>,
    pub problem: Option<Problem>,
}

#[derive(Default)]
pub struct Cache {
    documents: HashMap<PathBuf, (Arc<Document>, Location)>,
    layers: HashMap<PathBuf, Arc<Layer>>,
    instances: HashMap<String, Arc<Listing>>,
}

impl Cache {
    /// Reads a file without remembering it, so that many can be read at once.
    pub fn read(&self, path: &Path) -> CachedFile {
        let known = self.documents.get(path);
        let text = || match path.to_string_lossy().ends_with("config.toml") {
            true => codex_home::read_as_codex(path),
            false => read_text(path),
        };
        let is_unchanged = |(document, location): &&(Arc<Document>, Location)| {
            !matches!(**document, Document::History)
                && text().is_ok_and(|text| fingerprint(&text) == location.fingerprint)
        };
        let fresh = || {
            if let Some(unchanged) = known.filter(is_unchanged) {
                return Ok(unchanged.clone());
            }
            let mut location = Location {
                file: path.to_owned(),
                path: Vec::new(),
                fingerprint: 0,
            };
            // A rollout may be far larger than any other source, and its reader takes it in steps.
            if rollout::starts_like_history(path) {
                return Ok((Arc::new(Document::History), location));
            }
            let text = text()?;
            location.fingerprint = fingerprint(&text);
            Ok((
                Arc::new(document::read(&path.display().to_string(), &text, Some(&location))?),
                location,
            ))
        };
        let (good, problem) = match fresh() {
            Ok(good) => (Some(good), None),
            Err(problem) => (known.cloned(), Some(problem)),
        };
        CachedFile {
            good: good.map(|(document, location)| (document, Some(location))),
            problem,
        }
    }

    pub fn remember(&mut self, reading: &CachedFile) {
        if let Some((document, Some(location))) = &reading.good {
            self.documents
                .insert(location.file.clone(), (document.clone(), location.clone()));
        }
    }

    /// One of Codex's own layers. If it has just been broken, its last good reading comes with the problem.
    pub fn layer(&mut self, kind: LayerKind, file: &Path) -> (Arc<Layer>, Option<Problem>) {
        let layer = codex_home::read_layer(kind, file);
        match (&layer.content, self.layers.get(file)) {
            (LayerContent::Broken(problem), Some(good)) if good.table().is_some() => {
                (good.clone(), Some(problem.clone()))
            }
            _ => (
                self.layers
                    .entry(file.to_owned())
                    .insert_entry(Arc::new(layer))
                    .get()
                    .clone(),
                None,
            ),
        }
    }

    /// The server's earlier instance, if its list is the same.
    pub fn instance(&mut self, server: &str, listing: &Arc<Listing>) -> Arc<Listing> {
        let known = self
            .instances
            .entry(server.to_owned())
            .or_insert_with(|| listing.clone());
        if !Arc::ptr_eq(known, listing) && known != listing {
            *known = listing.sharing_with(known).into();
        }
        known.clone()
    }
}

impl CachedFile {
    /// Of a text that is no file.
    pub fn of_text(name: &str, text: &str) -> Self {
        match document::read(name, text, None) {
            Ok(document) => Self {
                good: Some((Arc::new(document), None)),
                problem: None,
            },
            Err(problem) => Self { good: None, problem: Some(problem) },
        }
    }
}
