//! Which layers count: project trust, and the keys that a layer may not set.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Origin, Settings};
use crate::engine::input::{Layer, LayerContent, LayerKind, Problem, SettingsTable, Setup};
use crate::engine::release::Behaviour;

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
    /// Keys that this kind of layer may not set.
    pub ignored_keys: Vec<String>,
}

#[derive(Clone, Debug)]
pub enum LayerStatus {
    Read,
    /// Read only because `codex exec` trusts an unlisted project under this sandbox setting.
    TrustedBySandbox(Origin),
    Missing,
    Broken(Problem),
    Skipped(Skip),
}

#[derive(Clone, Debug)]
pub enum Skip {
    /// A project's layer. The origin is the entry that distrusts it, if there is one.
    Untrusted { folder: PathBuf, origin: Option<Origin> },
    /// A plugin's servers, turned off by this setting.
    PluginOff(Origin),
}

impl LayerUse {
    pub fn counts(&self) -> bool {
        matches!(self.status, LayerStatus::Read | LayerStatus::TrustedBySandbox(_))
    }

    /// The servers that the layer defines or changes.
    pub fn servers(&self) -> Vec<String> {
        let servers = self
            .layer
            .table()
            .and_then(|table| table.get(&["mcp_servers"])?.as_object());
        servers
            .into_iter()
            .flat_map(|servers| servers.keys().cloned())
            .collect()
    }

    fn contribution(&self) -> Option<(Arc<Layer>, SettingsTable)> {
        let mut values = self.layer.table().filter(|_| self.counts())?.values.clone();
        values.retain(|key, _| match self.layer.kind {
            LayerKind::Requirements => key == "features",
            _ => !self.ignored_keys.contains(key),
        });
        Some((self.layer.clone(), values.into()))
    }
}

/// Every layer of the setup, lowest first, and the merge of those that count.
pub fn merge(setup: &Setup) -> (Vec<LayerUse>, Settings) {
    let mut uses: Vec<_> = setup.layers.iter().map(|layer| unjudged(layer, setup)).collect();
    uses.sort_by_key(|used| used.layer.kind);
    let is_project = |used: &LayerUse| used.layer.kind == LayerKind::Project;
    if uses.iter().any(is_project) {
        // A project cannot vouch for itself.
        let others = uses
            .iter()
            .filter(|used| !is_project(used))
            .filter_map(LayerUse::contribution)
            .collect();
        let others = Settings::merge(setup, others);
        uses.iter_mut()
            .filter(|used| is_project(used))
            .for_each(|used| judge_project(used, setup, &others));
    }
    let settings = Settings::merge(setup, uses.iter().filter_map(LayerUse::contribution).collect());
    (uses, settings)
}

/// Whether Codex reads this top-level key from a layer of this kind.
pub fn may_set(kind: LayerKind, key: &str, behaviour: &Behaviour) -> bool {
    match (kind, key) {
        (LayerKind::Project | LayerKind::CommandLine, "plugins") => behaviour.layers_plugin_settings,
        (LayerKind::Project, _) => !NOT_FOR_PROJECTS.contains(&key),
        _ => true,
    }
}

fn unjudged(layer: &Arc<Layer>, setup: &Setup) -> LayerUse {
    let status = match &layer.content {
        LayerContent::Missing => LayerStatus::Missing,
        LayerContent::Broken(problem) => LayerStatus::Broken(problem.clone()),
        LayerContent::Read(_) => LayerStatus::Read,
    };
    let keys = layer.table().into_iter().flat_map(|table| table.values.keys());
    let ignored_keys = keys
        .filter(|key| !may_set(layer.kind, key, &setup.release.behaviour))
        .cloned()
        .collect();
    LayerUse { layer: layer.clone(), status, ignored_keys }
}

fn judge_project(used: &mut LayerUse, setup: &Setup, others: &Settings) {
    let Some(folder) = used.layer.file.as_deref().and_then(|file| file.ancestors().nth(2)) else {
        return;
    };
    if matches!(used.status, LayerStatus::Missing) {
        return;
    }
    let entry = |folder: &Path| others.get::<String, _>(&["projects", &folder.to_string_lossy(), "trust_level"]);
    let writable = others
        .get::<String, _>(&["sandbox_mode"])
        .filter(|sandbox| sandbox.value != "read-only" && setup.release.behaviour.trusts_writable_projects);
    match (entry(folder).or_else(|| entry(&setup.project_root)), writable) {
        (Some(level), _) if level.value == "trusted" => {}
        (None, Some(sandbox)) if used.counts() => used.status = LayerStatus::TrustedBySandbox(sandbox.origin),
        (level, _) => {
            let origin = level.map(|level| level.origin);
            used.status = LayerStatus::Skipped(Skip::Untrusted { folder: folder.to_owned(), origin });
        }
    }
}

impl Skip {
    pub fn origin(&self) -> Option<&Origin> {
        match self {
            Self::Untrusted { origin, .. } => origin.as_ref(),
            Self::PluginOff(origin) => Some(origin),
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
