//! Merges layers, trust and plugins into settings with their origins, and chooses model, provider and mode.
//!
//! A fault never stops this: it goes into `refusals`, and the setting counts as unset.

mod layers;
mod model;
mod origin;
mod portable;
mod provider;
mod server;
mod servers;
mod settings;
mod validate;
mod web;

use std::collections::BTreeMap;
use std::time::Duration;

pub use layers::{LayerStatus, LayerUse, Skip, may_set, merge};
pub use model::{CatalogSource, ChosenModel};
pub use origin::{Origin, Place, Setting};
pub use provider::{BUILT_IN_PROVIDERS, Provider};
pub use server::{HTTP_KEYS, STDIO_KEYS, ServerConfig};
pub use settings::{FEATURE_ALIASES, Settings};
pub use web::{Web, full_access};

use crate::engine::input::{LayerKind, Problem, Setup};
use crate::engine::release::limits::STARTUP_GRACE;
use crate::engine::release::{AgentsVersion, Behaviour, Feature, Mode, Truncation, TruncationUnit};
use settings::SettingsReader;

pub struct Config {
    /// Lowest first, then the plugins.
    pub layers: Vec<LayerUse>,
    pub behaviour: &'static Behaviour,
    pub settings: Settings,
    pub provider: Provider,
    pub model: ChosenModel,
    pub mode: Setting<Mode>,
    /// Whether model and provider can both do tool search.
    pub search: Setting<bool>,
    pub lite: Setting<bool>,
    /// Whether tools travel as an item of the input, as they do under Responses Lite.
    pub lite_layout: bool,
    pub agents: Setting<AgentsVersion>,
    pub web: Web,
    pub direct_only_namespaces: NamespaceList,
    pub excluded_namespaces: NamespaceList,
    /// The servers whose namespace gets no `mcp__`; `None` inside means all of them.
    unprefixed: Option<Option<Vec<String>>>,
    /// Raises the size up to which code mode shows a tool's input type.
    pub declaration_budget: Option<usize>,
    /// How much of a call's output the model reads.
    pub truncation: Truncation,
    /// How long the first request waits for an optional server; `None` if it waits for all.
    pub startup_grace: Option<Duration>,
    pub servers: BTreeMap<String, ServerConfig>,
    /// Why Codex would refuse this config.
    pub refusals: Vec<Problem>,
}

pub struct NamespaceList(Option<Setting<Vec<String>>>);

impl NamespaceList {
    /// The list's origin, if it has this wire namespace.
    pub fn holding(&self, namespace: &str) -> Option<&Origin> {
        self.0
            .as_ref()
            .filter(|list| list.value.iter().any(|name| name == namespace))
            .map(|list| &list.origin)
    }

    pub fn names(&self) -> &[String] {
        self.0.as_ref().map_or(&[], |list| &list.value)
    }
}

impl Config {
    pub fn resolve(setup: &Setup) -> Self {
        let (mut layers, settings) = merge(setup);
        let mut reader = SettingsReader::new(&settings);
        reader
            .refusals
            .extend(layers.iter().filter_map(|used| match &used.status {
                LayerStatus::Broken(problem) => Some(problem.clone()),
                _ => None,
            }));
        validate::validate(setup, &mut reader);

        let behaviour = &setup.release.behaviour;
        let requirements = setup
            .layers
            .iter()
            .find(|layer| layer.kind == LayerKind::Requirements)
            .map(AsRef::as_ref);
        let provider = Provider::read(setup, &mut reader);
        let model = ChosenModel::read(setup, &provider, &mut reader);
        let (facts, forced) = (&model.facts, setup.capabilities);
        let search = model.capability(
            "supports_search_tool",
            facts.supports_search_tool,
            forced.supports_search_tool,
        );
        let lite = model.capability(
            "use_responses_lite",
            facts.use_responses_lite,
            forced.use_responses_lite,
        );
        let mut list = |key| NamespaceList(reader.read(&["features", "code_mode", key], "a list of strings"));
        Self {
            direct_only_namespaces: list("direct_only_tool_namespaces"),
            excluded_namespaces: list("excluded_tool_namespaces"),
            mode: model.mode(&settings),
            agents: model.agents(&settings),
            search: if search.value && !provider.namespace_tools.value {
                provider.namespace_tools.clone()
            } else {
                search
            },
            lite_layout: lite.value || provider.forces_lite_layout(behaviour),
            lite,
            web: Web::read(facts, &provider, requirements, &mut reader),
            unprefixed: unprefixed(&mut reader),
            declaration_budget: declaration_budget(setup, &mut reader),
            truncation: truncation(facts.truncation_policy, &mut reader),
            startup_grace: startup_grace(setup, &mut reader),
            servers: servers::read(setup, &mut layers, requirements, &mut reader),
            refusals: reader.refusals,
            behaviour,
            layers,
            provider,
            model,
            settings,
        }
    }

    /// Whether the server's namespace starts with `mcp__`.
    pub fn prefixes(&self, server: &str) -> bool {
        self.unprefixed
            .as_ref()
            .is_none_or(|only| only.as_ref().is_some_and(|only| only.iter().all(|n| n != server)))
    }
}

fn unprefixed(reader: &mut SettingsReader) -> Option<Option<Vec<String>>> {
    let flag = Feature::NonPrefixedMcpToolNames;
    let only = reader.read(&["features", flag.name(), "server_names"], "a list of strings");
    reader.settings.feature(flag).value.then(|| only.map(|only| only.value))
}

fn declaration_budget(setup: &Setup, reader: &mut SettingsReader) -> Option<usize> {
    let path = ["features", "code_mode", "tool_input_schema_max_bytes"];
    if !setup.release.behaviour.reads_schema_budget {
        reader.refuse(&path, "is unknown to this release: remove it");
        return None;
    }
    reader
        .read::<std::num::NonZero<usize>, _>(&path, "above 0")
        .map(|budget| budget.value.get())
}

fn truncation(policy: Truncation, reader: &mut SettingsReader) -> Truncation {
    match (
        reader.read::<usize, _>(&["tool_output_token_limit"], "a whole number"),
        policy.mode,
    ) {
        (Some(tokens), TruncationUnit::Tokens) => Truncation { limit: tokens.value, ..policy },
        (Some(tokens), TruncationUnit::Bytes) => Truncation { limit: tokens.value.saturating_mul(4), ..policy },
        (None, _) => policy,
    }
}

fn startup_grace(setup: &Setup, reader: &mut SettingsReader) -> Option<Duration> {
    let stated = (setup.release.behaviour.reads_startup_grace)
        .then(|| reader.read::<u64, _>(&["mcp_optional_startup_grace_ms"], "a whole number"));
    let grace = stated
        .flatten()
        .map_or(STARTUP_GRACE, |millis| Duration::from_millis(millis.value));
    (!grace.is_zero()).then_some(grace)
}
