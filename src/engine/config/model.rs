//! Chooses the model, and works out what follows from it: search, the mode and the kind of agents.

use std::sync::Arc;

use super::origin::{Origin, Place, Setting};
use super::provider::Provider;
use super::reader::SettingsReader;
use super::settings::Settings;
use crate::engine::input::Setup;
use crate::engine::release::{AgentsVersion, Catalog, Feature, Mode, Model};

/// The session's model, with what the catalog says of it.
#[derive(Clone, Debug)]
pub struct ChosenModel {
    /// The name as the user wrote it, or else the catalog's default.
    pub name: Setting<String>,
    pub facts: Model,
    /// If the catalog has no such model, `facts` is Codex's fallback.
    pub in_catalog: bool,
    pub catalog: Arc<Catalog>,
    pub catalog_source: CatalogSource,
}

/// Where the catalog in force comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CatalogSource {
    /// It is built into Codex.
    Bundled,
    /// `model_catalog_json` names it.
    Chosen,
    /// It is a signed-in user's `models_cache.json`.
    Cached,
    /// The provider has its own, as Bedrock does.
    Provider,
}

impl ChosenModel {
    pub(super) fn read(setup: &Setup, provider: &Provider, reader: &mut SettingsReader) -> Self {
        let (catalog, catalog_source) = choose_catalog(setup, provider, reader);
        let name = match reader.read(&["model"], "a string") {
            Some(name) => name,
            None => default_name(&catalog),
        };
        let (facts, in_catalog) = match catalog.find(&name.value) {
            Some(model) => (model.clone(), true),
            None => (Model::fallback(&name.value), false),
        };
        Self { name, facts, in_catalog, catalog, catalog_source }
    }

    /// A fact from the catalog, to cite as a reason.
    pub fn fact(&self, key: &str, value: impl Into<serde_json::Value>) -> Origin {
        let mut name = self.name.value.clone();
        if !self.in_catalog {
            name.push_str(", which is not in Codex's catalog");
        }
        Origin::new(&[key], value, Place::Model(name))
    }

    /// A capability as the catalog gives it, unless a registry file or a what-if forces it.
    pub(super) fn capability(&self, key: &str, in_catalog: bool, forced: Option<bool>) -> Setting<bool> {
        match forced {
            Some(forced) => Setting::forced(key, forced),
            None => self.fact(key, in_catalog).gives(in_catalog),
        }
    }

    pub(super) fn mode(&self, setup: &Setup, settings: &Settings) -> Setting<Mode> {
        let requested = self.requested_mode(settings);
        // Without its host, plain code mode falls back to direct mode. Code mode only does not.
        let host = settings.feature(Feature::CodeModeHost);
        if requested.value == Mode::CodeMode && !host.value {
            return host.origin.gives(Mode::Direct);
        }
        if requested.value == Mode::CodeMode && setup.installation.missing_script_host.is_some() {
            return Origin::new(&["codex-code-mode-host"], "missing", Place::Installation).gives(Mode::Direct);
        }
        requested
    }

    /// The catalog's mode outranks the feature flags.
    fn requested_mode(&self, settings: &Settings) -> Setting<Mode> {
        if let Some(mode) = self.facts.tool_mode {
            return self.fact("tool_mode", mode.word()).gives(mode);
        }
        if let Some(origin) = settings.feature(Feature::CodeModeOnly).origin_if_on() {
            return origin.gives(Mode::CodeModeOnly);
        }
        if let Some(origin) = settings.feature(Feature::CodeMode).origin_if_on() {
            return origin.gives(Mode::CodeMode);
        }
        self.fact("tool_mode", Mode::Direct.word()).gives(Mode::Direct)
    }

    pub(super) fn agents(&self, settings: &Settings) -> Setting<AgentsVersion> {
        if let Some(origin) = settings.feature(Feature::MultiAgentV2).origin_if_on() {
            return origin.gives(AgentsVersion::V2);
        }
        let enabled = settings.switch("agents.enabled");
        if !enabled.value {
            return enabled.origin.gives(AgentsVersion::Disabled);
        }
        if let Some(version) = self.facts.multi_agent_version {
            return self
                .fact("multi_agent_version", serde_json::json!(version))
                .gives(version);
        }

        let multi_agent = settings.feature(Feature::MultiAgent);
        let version = if multi_agent.value {
            AgentsVersion::V1
        } else {
            AgentsVersion::Disabled
        };
        multi_agent.origin.gives(version)
    }
}

fn default_name(catalog: &Catalog) -> Setting<String> {
    let slug = catalog.default_model().map_or("", |model| &model.slug);
    Origin::new(&["model"], slug, Place::Default).gives(slug.to_owned())
}

fn choose_catalog(setup: &Setup, provider: &Provider, reader: &mut SettingsReader) -> (Arc<Catalog>, CatalogSource) {
    reader.check::<String, _>(&["model_catalog_json"], "a path");
    match &setup.catalogs.chosen {
        Some(Ok(chosen)) if chosen.models.is_empty() => reader.refuse(&["model_catalog_json"], "lists no model"),
        Some(Ok(chosen)) => return (chosen.clone(), CatalogSource::Chosen),
        Some(Err(problem)) => reader.refusals.push(problem.clone()),
        None => {}
    }

    if provider.uses_account
        && let Some(cached) = &setup.catalogs.cached
    {
        return (cached.clone(), CatalogSource::Cached);
    }

    if let Some(cloud) = provider.cloud {
        return (
            Arc::new(Catalog { models: cloud.models.clone() }),
            CatalogSource::Provider,
        );
    }

    let bundled = match &setup.catalogs.bundled {
        Some(installed) => &installed.models,
        None => &setup.release.models,
    };
    (Arc::new(Catalog { models: bundled.clone() }), CatalogSource::Bundled)
}
