//! What a reader should know before trusting a plan.

use super::Plan;
use crate::engine::config::{CatalogSource, LayerStatus, Place};
use crate::engine::input::{LayerKind, Server};
use crate::engine::registry::Reason;
use crate::engine::release::Feature;

impl Plan {
    /// `gpt-5.5 · Codex 0.177.3 · direct mode · search on · web cached`, as its parts.
    pub fn headline(&self) -> Vec<String> {
        let config = &self.config;
        let search = match self.search_tool().placement {
            _ if !self.has(super::Way::Search) => "no tool_search",
            placement if placement.listed => "search on",
            placement if placement.nested => "search in scripts",
            _ => "nothing to search",
        };
        let has_web =
            self.hosted_search().is_registered() || self.tool("web.run").is_some_and(|run| run.is_registered());
        let mut parts = vec![
            config.model.name.value.clone(),
            match &self.setup.stands_in_for {
                Some(version) => format!("Codex {version} (as {})", self.setup.release.version),
                None => format!("Codex {}", self.setup.release.version),
            },
            config.mode.value.phrase().into(),
            search.into(),
            if has_web {
                format!("web {}", config.web.mode.value)
            } else {
                "no web search".into()
            },
        ];
        parts.extend(
            (config.provider.id.origin.place != Place::Default)
                .then(|| format!("provider {}", config.provider.id.value)),
        );
        parts.extend(self.setup.guardian.then(|| "Guardian review".into()));
        parts
    }

    /// What toolscope had to assume, or cannot see.
    pub fn assumptions(&self) -> Vec<String> {
        let (setup, config) = (&self.setup, &self.config);
        let model = &config.model;
        let mut notes = Vec::new();
        if let (Place::Layer { kind: LayerKind::Assumed, .. }, Some(default)) =
            (&model.name.origin.place, model.catalog.default_model())
        {
            let (assumed, default) = (&model.name.value, &default.slug);
            notes.push(format!(
                "No config given: planned for {assumed}. Codex's default model, {default}, differs."
            ));
        }
        if matches!(model.name.origin.place, Place::Layer { kind: LayerKind::Recorded, .. }) {
            notes.push(format!("The model is that of the open history, {}.", model.name.value));
        }
        if let Some(version) = &setup.stands_in_for {
            let known = &setup.release.version;
            notes.push(format!(
                "toolscope does not know Codex {version} and follows {known}. `toolscope verify` checks that."
            ));
        }
        if !model.in_catalog {
            notes.push(format!(
                "{} is not in Codex's catalog, so Codex assumes a model without tool search.",
                model.name.value
            ));
        }
        if model.catalog_source == CatalogSource::Cached {
            notes.push("The models are those that Codex cached for your account.".into());
        }
        for name in setup
            .release
            .behaviour
            .unmodelled_features
            .iter()
            .filter(|name| config.settings.feature_named(name).value)
        {
            notes.push(format!(
                "features.{name} changes Codex's own tools in a way that is not shown. `toolscope verify` shows it."
            ));
        }
        let is_own_setup = setup.layers.iter().any(|layer| layer.kind == LayerKind::User);
        if is_own_setup && config.provider.is_openai && config.settings.feature(Feature::Apps).value {
            notes.push(
                "A ChatGPT account's apps cannot be seen from here. Add a captured request as a source to supply them."
                    .into(),
            );
        }
        notes
    }

    /// Whole layers and servers that are not in the plan, or not in the first request, why, and advice on servers.
    pub fn losses(&self) -> Vec<String> {
        let layers = self
            .config
            .layers
            .iter()
            .filter(|used| matches!(used.status, LayerStatus::Skipped(_)));
        let layers = layers.map(|used| format!("{} is {}", used.layer.label(), used.status));
        let servers = self
            .servers
            .iter()
            .filter(|server| server.config.is_on())
            .flat_map(|server| {
                let slow = server
                    .steps
                    .iter()
                    .map(|step| &step.reason)
                    .find(|reason| matches!(reason, Reason::SlowStart { .. }));
                let known = server.server.as_deref();
                let complaint = known
                    .and_then(Server::complaint)
                    .map(|line| format!(". On stderr: {line}"));
                let obstacle = server.obstacle().filter(|reason| !matches!(reason, Reason::Starting));
                let loss = obstacle
                    .or(slow)
                    .map(|reason| format!("{reason}{}", complaint.unwrap_or_default()));
                let hints = known.into_iter().flat_map(|known| known.hints.iter().cloned());
                loss.into_iter()
                    .chain(hints)
                    .map(|text| format!("{}: {text}", server.name()))
            });
        layers.chain(servers).collect()
    }
}
