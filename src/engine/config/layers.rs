//! Decides which layers count: which projects are trusted, and which keys a layer may not set.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;

use super::origin::Origin;
use super::settings::{Contribution, Settings};
use super::trust::{Trust, TrustLevel};
use crate::engine::input::{Layer, LayerContent, LayerKind, Problem, Setup};
use crate::engine::release::Behaviour;

/// The top-level keys that Codex ignores in a project's config, even a trusted one.
const NOT_FOR_PROJECTS: [&str; 8] = [
    "model_providers",
    "notify",
    "model_provider",
    "openai_base_url",
    "chatgpt_base_url",
    "profile",
    "profiles",
    "otel",
];

/// A layer, and what Codex does with it.
#[derive(Clone)]
pub struct LayerUse {
    pub layer: Arc<Layer>,
    pub status: LayerStatus,
    /// The layer's top-level keys that its kind may not set.
    pub ignored_keys: Vec<String>,
}

#[derive(Clone, Debug)]
pub enum LayerStatus {
    Read,
    /// The layer is read only because `codex exec` trusts an unlisted project under this sandbox setting.
    TrustedBySandbox(Origin),
    Missing,
    Broken(Problem),
    Skipped(Skip),
}

/// Why Codex skips a layer, or one server in it.
#[derive(Clone, Debug)]
pub enum Skip {
    /// The layer belongs to a project that is not trusted. The origin is the entry that says so, if there is one.
    Untrusted { folder: PathBuf, origin: Option<Origin> },
    /// The layer belongs to a plugin, which this setting turns off.
    PluginOff(Origin),
    /// Codex passes over this entry of a plugin's file, without a word.
    Dropped(Problem),
    /// The plugin has an app of the server's name, which Codex prefers if there is an account.
    ReplacedByApp,
    /// The layer is the file of a role for sub-agents.
    Role { name: String, file: String },
}

impl LayerStatus {
    /// The status of a layer that Codex does not skip.
    pub(super) fn of(content: &LayerContent) -> Self {
        match content {
            LayerContent::Missing => Self::Missing,
            LayerContent::Broken(problem) => Self::Broken(problem.clone()),
            LayerContent::Read(_) => Self::Read,
        }
    }
}

impl LayerUse {
    /// What Codex does with the layer, before trust is considered.
    fn new(layer: &Arc<Layer>, behaviour: &Behaviour) -> Self {
        let mut ignored_keys = Vec::new();
        if let Some(table) = layer.table() {
            for key in table.values.keys() {
                if !may_set(layer.kind, key, behaviour) {
                    ignored_keys.push(key.clone());
                }
            }
        }
        Self {
            layer: layer.clone(),
            status: LayerStatus::of(&layer.content),
            ignored_keys,
        }
    }

    /// Whether the layer's settings take effect.
    pub fn counts(&self) -> bool {
        matches!(self.status, LayerStatus::Read | LayerStatus::TrustedBySandbox(_))
    }

    /// The names of the servers that the layer defines or changes.
    pub fn servers(&self) -> Vec<String> {
        match self.layer.table().and_then(|table| table.get(&["mcp_servers"])) {
            Some(Value::Object(servers)) => servers.keys().cloned().collect(),
            _ => Vec::new(),
        }
    }

    /// Says why a plugin's file cannot be read. Unlike a broken config, that does not stop Codex.
    pub fn plugin_loss(&self) -> Option<String> {
        match &self.status {
            LayerStatus::Broken(problem) if self.layer.kind == LayerKind::Plugin => {
                Some(format!("Codex gets no server from a plugin: {problem}"))
            }
            _ => None,
        }
    }

    fn is_project(&self) -> bool {
        self.layer.kind == LayerKind::Project
    }

    fn apply_trust(&mut self, trust: &Trust) {
        if matches!(self.status, LayerStatus::Missing) {
            return;
        }
        // The file is FOLDER/.codex/config.toml.
        let Some(folder) = self.layer.file.as_deref().and_then(|file| file.ancestors().nth(2)) else {
            return;
        };
        let untrusted = |origin| LayerStatus::Skipped(Skip::Untrusted { folder: folder.to_owned(), origin });
        self.status = match trust.level_of(folder) {
            TrustLevel::Trusted => return,
            TrustLevel::BySandbox(sandbox) if self.counts() => LayerStatus::TrustedBySandbox(sandbox),
            TrustLevel::Untrusted(origin) => untrusted(Some(origin)),
            TrustLevel::BySandbox(_) | TrustLevel::Unlisted => untrusted(None),
        };
    }

    fn contribution(&self) -> Option<Contribution> {
        if !self.counts() {
            return None;
        }
        let mut values = self.layer.table()?.values.clone();
        if self.layer.kind == LayerKind::Requirements {
            // The other keys of `requirements.toml` restrict settings, and do not set them.
            values.retain(|key, _| key == "features");
        } else {
            values.retain(|key, _| !self.ignored_keys.contains(key));
        }
        Some(Contribution { layer: self.layer.clone(), table: values.into() })
    }
}

/// The merged settings of the layers that count.
pub fn merged_settings(setup: &Setup) -> Settings {
    merge(setup, &judge(setup))
}

pub(super) fn merge<'a>(setup: &Setup, layers: impl IntoIterator<Item = &'a LayerUse>) -> Settings {
    Settings::merge(setup, layers.into_iter().filter_map(LayerUse::contribution).collect())
}

/// Every layer of the setup, lowest first, with what Codex does with it.
pub(super) fn judge(setup: &Setup) -> Vec<LayerUse> {
    let behaviour = &setup.release.behaviour;
    let mut layers: Vec<_> = setup
        .layers
        .iter()
        .map(|layer| LayerUse::new(layer, behaviour))
        .collect();
    layers.sort_by_key(|used| used.layer.kind);
    if !layers.iter().any(LayerUse::is_project) {
        return layers;
    }

    // A project cannot declare itself trusted.
    let outside: Vec<&LayerUse> = layers.iter().filter(|used| !used.is_project()).collect();
    let are_all_readable = !outside.iter().any(|used| matches!(used.status, LayerStatus::Broken(_)));
    let trust = Trust::new(setup, merge(setup, outside), are_all_readable);
    for used in &mut layers {
        if used.is_project() {
            used.apply_trust(&trust);
        }
    }
    layers
}

/// Whether Codex reads this top-level key from a layer of this kind.
pub fn may_set(kind: LayerKind, key: &str, behaviour: &Behaviour) -> bool {
    match (kind, key) {
        (LayerKind::Project | LayerKind::CommandLine, "plugins") => behaviour.layers_plugin_settings,
        (LayerKind::Project, _) => !NOT_FOR_PROJECTS.contains(&key),
        _ => true,
    }
}

impl Skip {
    pub fn origin(&self) -> Option<&Origin> {
        match self {
            Self::Untrusted { origin, .. } => origin.as_ref(),
            Self::PluginOff(origin) => Some(origin),
            Self::Dropped(_) | Self::ReplacedByApp | Self::Role { .. } => None,
        }
    }
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Untrusted { folder, .. } => {
                write!(
                    f,
                    "the project {} is not trusted: it has no trust_level = \"trusted\"",
                    folder.display()
                )
            }
            Self::PluginOff(origin) => write!(f, "the plugin is off: {}", origin.assignment()),
            Self::Dropped(problem) => write!(f, "Codex drops the plugin's entry: {problem}"),
            Self::ReplacedByApp => {
                f.write_str("you are signed in, so Codex uses the plugin's app of that name instead")
            }
            Self::Role { name, file } => write!(
                f,
                "no agent gets the servers of the role {name} ({file}): a sub-agent has those of the main agent"
            ),
        }
    }
}

impl fmt::Display for LayerStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Read => f.write_str("read"),
            Self::TrustedBySandbox(origin) => {
                write!(
                    f,
                    "read: codex exec trusts an unlisted project when {}",
                    origin.assignment()
                )
            }
            Self::Missing => f.write_str("does not exist"),
            Self::Broken(problem) => write!(f, "unreadable: {problem}"),
            Self::Skipped(skip) => write!(f, "skipped: {skip}"),
        }
    }
}
