//! The model, and what follows from it: search, the mode and the kind of agents.

use std::sync::Arc;

use super::settings::SettingsReader;
use super::{Origin, Place, Provider, Setting, Settings};
use crate::engine::input::Setup;
use crate::engine::release::{AgentsVersion, Catalog, Feature, Mode, Model};

#[derive(Clone, Debug)]
pub struct ChosenModel {
    /// As the user wrote it, or the catalog's default.
    pub name: Setting<String>,
    pub facts: Model,
    /// False if the catalog has no such model, so that Codex's fallback applies.
    pub in_catalog: bool,
    pub catalog: Arc<Catalog>,
    pub catalog_source: CatalogSource,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CatalogSource {
    Bundled,
    /// `model_catalog_json`.
    Chosen,
    /// A signed-in user's `models_cache.json`.
    Cached,
    Provider,
}

impl ChosenModel {
    pub(super) fn read(setup: &Setup, provider: &Provider, reader: &mut SettingsReader) -> Self {
        let (catalog, catalog_source) = catalog(setup, provider, reader);
        let name = reader.read::<String, _>(&["model"], "a string").unwrap_or_else(|| {
            let slug = catalog
                .default_model()
                .map(|model| model.slug.clone())
                .unwrap_or_default();
            Origin::new(&["model"], slug.as_str(), Place::Default).gives(slug)
        });
        let found = catalog.find(&name.value).cloned();
        let in_catalog = found.is_some();
        let facts = found.unwrap_or_else(|| Model::fallback(&name.value));
        Self { name, facts, in_catalog, catalog, catalog_source }
    }

    /// A fact from the catalog, to cite as a reason.
    pub fn fact(&self, key: &str, value: impl Into<serde_json::Value>) -> Origin {
        let name = &self.name.value;
        let name = if self.in_catalog {
            name.clone()
        } else {
            format!("{name}, which is not in Codex's catalog")
        };
        Origin::new(&[key], value, Place::Model(name))
    }

    pub(super) fn capability(&self, key: &str, value: bool, forced: Option<bool>) -> Setting<bool> {
        match forced {
            Some(value) => Setting::fact(&format!("capabilities.{key}"), value, Place::Override),
            None => self.fact(key, value).gives(value),
        }
    }

    pub(super) fn mode(&self, settings: &Settings) -> Setting<Mode> {
        let flag = |name, mode| {
            Some(settings.feature(name))
                .filter(|on| on.value)
                .map(|on| on.origin.gives(mode))
        };
        let mode = (self
            .facts
            .tool_mode
            .map(|mode| self.fact("tool_mode", mode.word()).gives(mode)))
        .or_else(|| flag(Feature::CodeModeOnly, Mode::CodeModeOnly))
        .or_else(|| flag(Feature::CodeMode, Mode::CodeMode))
        .unwrap_or_else(|| self.fact("tool_mode", Mode::Direct.word()).gives(Mode::Direct));
        match settings.feature(Feature::CodeModeHost) {
            Setting { value: false, origin } if mode.value == Mode::CodeMode => origin.gives(Mode::Direct),
            _ => mode,
        }
    }

    pub(super) fn agents(&self, settings: &Settings) -> Setting<AgentsVersion> {
        let (second, any, first) = (
            settings.feature(Feature::MultiAgentV2),
            settings.switch("agents.enabled"),
            settings.feature(Feature::MultiAgent),
        );
        match self.facts.multi_agent_version {
            _ if second.value => second.origin.gives(AgentsVersion::V2),
            _ if !any.value => any.origin.gives(AgentsVersion::Disabled),
            Some(version) => self
                .fact("multi_agent_version", serde_json::json!(version))
                .gives(version),
            None => first.origin.gives(if first.value {
                AgentsVersion::V1
            } else {
                AgentsVersion::Disabled
            }),
        }
    }
}

fn catalog(setup: &Setup, provider: &Provider, reader: &mut SettingsReader) -> (Arc<Catalog>, CatalogSource) {
    reader.read::<String, _>(&["model_catalog_json"], "a path");
    match &setup.catalogs.chosen {
        Some(Ok(chosen)) if chosen.models.is_empty() => reader.refuse(&["model_catalog_json"], "lists no model"),
        Some(Ok(chosen)) => return (chosen.clone(), CatalogSource::Chosen),
        Some(Err(problem)) => reader.refusals.push(problem.clone()),
        None => {}
    }
    if let Some(cached) = setup.catalogs.cached.as_ref().filter(|_| provider.signs_in()) {
        return (cached.clone(), CatalogSource::Cached);
    }
    let bundled = setup
        .catalogs
        .bundled
        .as_ref()
        .map_or(&setup.release.models, |catalog| &catalog.models);
    match provider.own_catalog(bundled, &setup.release.behaviour) {
        Some(own) => (Arc::new(own), CatalogSource::Provider),
        None => (Arc::new(Catalog { models: bundled.clone() }), CatalogSource::Bundled),
    }
}
