//! Where a history goes next, which decides how much each rule of the table weighs.

use super::severity::Severity;
use crate::engine::config::{Config, OPENAI, Place, built_in_providers};
use crate::engine::history::read::log::Log;
use crate::engine::history::read::session::HistoryFormat;
use crate::engine::history::refused::{Refuser, ReportedError, RuleId};
use crate::engine::input::{Layer, LayerKind};
use crate::engine::release::Release;

/// What is known of the provider, beyond what the history says itself.
#[derive(Clone, Default)]
pub struct Recipient {
    pub configured: Option<ConfiguredProvider>,
    /// The rules that the provider's own error points to.
    pub enforced: Vec<RuleId>,
}

/// The provider that a config chooses.
#[derive(Clone)]
pub struct ConfiguredProvider {
    pub id: String,
    is_openai: bool,
    /// The ids of all the providers that the config could choose.
    pub defined: Vec<String>,
}

impl ConfiguredProvider {
    /// This is `None` if the sources hold no config of Codex's, since a list of tools says nothing of the provider.
    pub fn of(config: &Config, release: &Release) -> Option<Self> {
        let provider = &config.provider;
        let is_chosen = matches!(provider.id.origin.place, Place::Layer { .. });
        if !is_chosen && !config.layers.iter().any(|used| is_whole_config(&used.layer)) {
            return None;
        }
        let mut defined = config.settings.keys(&["model_providers"]);
        defined.extend(built_in_providers(release).into_iter().map(str::to_owned));
        Some(Self {
            id: provider.id.value.clone(),
            is_openai: provider.is_openai,
            defined,
        })
    }

    /// What Codex's own refusal to resume a thread says of the config.
    pub fn named_in(error: &ReportedError, log: &Log) -> Option<Self> {
        let own = log.session.provider.as_ref().filter(|own| error.mentions(own))?;
        if let Some(id) = error.refused_provider() {
            return Some(Self {
                id: id.to_owned(),
                is_openai: id == OPENAI,
                defined: vec![own.clone()],
            });
        }
        if !error.mentions("no longer configured") {
            return None;
        }
        Some(Self {
            id: String::new(),
            is_openai: false,
            defined: Vec::new(),
        })
    }
}

fn is_whole_config(layer: &Layer) -> bool {
    let extension = layer.file.as_ref().and_then(|file| file.extension());
    layer.kind == LayerKind::User || (layer.kind == LayerKind::File && extension.is_some_and(|it| it == "toml"))
}

impl Recipient {
    /// The id of the provider: the config's, or else the one that the session last ran with.
    pub fn provider<'a>(&'a self, log: &'a Log) -> Option<&'a str> {
        match &self.configured {
            Some(configured) => Some(&configured.id),
            None => log.session.last_provider.as_deref(),
        }
    }

    /// Whether the provider is OpenAI, if anything says.
    pub fn is_openai(&self, log: &Log) -> Option<bool> {
        match &self.configured {
            Some(configured) => Some(configured.is_openai),
            None => self.provider(log).map(|id| id == OPENAI),
        }
    }

    /// Whether the provider is another than the one that the thread started with.
    pub fn has_changed(&self, log: &Log) -> bool {
        match (self.provider(log), &log.session.provider) {
            (Some(provider), Some(own)) => provider != own,
            _ => false,
        }
    }

    /// How serious a breach of a rule is here, or `None` if it is no fault here.
    pub fn severity(&self, log: &Log, rule: RuleId) -> Option<Severity> {
        let is_openai = self.is_openai(log);
        let is_enforced = self.enforced.contains(&rule);
        let severity = match rule.refuser {
            Refuser::Api => Severity::Error,
            Refuser::ApiUnlessCodex(_) if log.format == HistoryFormat::Request => Severity::Error,
            Refuser::ApiUnlessCodex(_) => Severity::Info,
            Refuser::Codex if log.release.history.stops_showing_at_repeated_ordinal => Severity::Warning,
            Refuser::Codex => Severity::Info,
            Refuser::AnotherProvider if is_openai == Some(true) => return None,
            _ if is_enforced => Severity::Error,

            Refuser::OpenAi | Refuser::OnlyOpenAi if is_openai == Some(true) => Severity::Error,
            Refuser::OnlyOpenAi if is_openai == Some(false) => return None,
            Refuser::OpenAi | Refuser::OnlyOpenAi | Refuser::Some(_) => Severity::Warning,
            Refuser::NotOpenAi(_) if is_openai == Some(true) => Severity::Info,
            Refuser::NotOpenAi(_) => Severity::Warning,
            Refuser::AnotherProvider if self.has_changed(log) => Severity::Warning,
            Refuser::AnotherProvider | Refuser::ShownByError => return None,
        };
        Some(severity)
    }
}
