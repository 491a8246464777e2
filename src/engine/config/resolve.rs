//! Reads every setting that bears on tools into one [`Config`].

use std::collections::BTreeMap;
use std::num::NonZero;
use std::time::Duration;

use super::layers::{self, LayerStatus, LayerUse};
use super::model::ChosenModel;
use super::namespaces::{NamespaceList, UnprefixedServers};
use super::origin::Setting;
use super::provider::Provider;
use super::reader::SettingsReader;
use super::servers::{AllowedServers, ServerConfig};
use super::settings::Settings;
use super::web::Web;
use super::{servers, validate, verdict};
use crate::engine::input::{ConfigVerdict, Layer, LayerKind, Problem, Setup};
use crate::engine::release::limits::STARTUP_GRACE;
use crate::engine::release::{AgentsVersion, Behaviour, Mode, Truncation, TruncationUnit};

/// Codex's estimate when it turns a limit in tokens into one in bytes.
const BYTES_PER_TOKEN: usize = 4;

/// What Codex makes of a setup's settings.
pub struct Config {
    /// The config layers, lowest first, and after them one layer for each role and each plugin.
    pub layers: Vec<LayerUse>,
    pub behaviour: &'static Behaviour,
    pub settings: Settings,
    pub provider: Provider,
    pub model: ChosenModel,
    pub mode: Setting<Mode>,
    /// Whether the model and the provider can both do tool search.
    pub search: Setting<bool>,
    /// Whether the model uses Responses Lite.
    pub lite: Setting<bool>,
    /// Whether tools travel as an item of the input, as they do under Responses Lite.
    pub lite_layout: bool,
    pub agents: Setting<AgentsVersion>,
    pub web: Web,
    /// The namespaces that the model calls directly even in code mode.
    pub direct_only_namespaces: NamespaceList,
    /// The namespaces that scripts cannot call.
    pub excluded_namespaces: NamespaceList,
    unprefixed_servers: UnprefixedServers,
    /// The size up to which code mode shows a tool's input type, if the config raises it.
    pub declaration_budget: Option<usize>,
    /// How much of a call's output the model reads.
    pub truncation: Truncation,
    /// How long the first request waits for an optional server. With `None`, it waits for all of them.
    pub startup_grace: Option<Duration>,
    pub servers: BTreeMap<String, ServerConfig>,
    pub allowed_servers: AllowedServers,
    /// Why Codex would refuse this config.
    pub refusals: Vec<Problem>,
}

impl Config {
    pub fn resolve(setup: &Setup) -> Self {
        let behaviour = &setup.release.behaviour;
        let requirements = requirements(setup);
        let mut layers = layers::judge(setup);
        let settings = layers::merge(setup, &layers);

        let mut reader = SettingsReader::new(&settings);
        for used in &layers {
            if let LayerStatus::Broken(problem) = &used.status {
                reader.refusals.push(problem.clone());
            }
        }
        if !is_accepted_by_codex(setup) {
            validate::validate(setup, &mut reader);
        }

        let provider = Provider::read(setup, &mut reader);
        let model = ChosenModel::read(setup, &provider, &mut reader);
        let direct_only_namespaces = NamespaceList::read("direct_only_tool_namespaces", &mut reader);
        let excluded_namespaces = NamespaceList::read("excluded_tool_namespaces", &mut reader);
        let web = Web::read(&model.facts, &provider, requirements, &mut reader);
        let unprefixed_servers = UnprefixedServers::read(&mut reader);
        let declaration_budget = read_declaration_budget(behaviour, &mut reader);
        let truncation = read_truncation(model.facts.truncation_policy, &mut reader);
        let startup_grace = read_startup_grace(behaviour, &mut reader);
        layers.extend(setup.roles.iter().map(|role| servers::role_layer(role)));
        let allowed_servers = AllowedServers::read(requirements, &mut reader.refusals);
        let servers = servers::read(setup, &layers, requirements, &allowed_servers, &mut reader);
        let mut refusals = reader.refusals;
        if let Some(ConfigVerdict::Refused(lines)) = &setup.installation.config_verdict {
            add_refusal_of_codex(verdict::refusal(lines, &settings), &mut refusals);
        }

        for plugin in &setup.plugins {
            layers.push(servers::plugin_layer(plugin, &settings));
        }

        let forced_lite = setup.capabilities.use_responses_lite;
        let lite = model.capability("use_responses_lite", model.facts.use_responses_lite, forced_lite);
        Self {
            mode: model.mode(setup, &settings),
            agents: model.agents(&settings),
            search: search(setup, &model, &provider),
            lite_layout: lite.value || provider.forces_lite_layout(),
            layers,
            behaviour,
            settings,
            provider,
            model,
            lite,
            web,
            direct_only_namespaces,
            excluded_namespaces,
            unprefixed_servers,
            declaration_budget,
            truncation,
            startup_grace,
            servers,
            allowed_servers,
            refusals,
        }
    }

    /// Whether the server's namespace starts with `mcp__`.
    pub fn prefixes(&self, server: &str) -> bool {
        !self.unprefixed_servers.contains(server)
    }
}

/// Whether the installed Codex has accepted these very settings, which outranks toolscope's guess at its checks.
fn is_accepted_by_codex(setup: &Setup) -> bool {
    let has_what_if = setup.layers.iter().any(|layer| layer.kind == LayerKind::WhatIf);
    setup.installation.config_verdict == Some(ConfigVerdict::Accepted) && !has_what_if
}

/// Codex's own words come first. If toolscope refuses the same line, the two become one problem.
fn add_refusal_of_codex(mut of_codex: Problem, refusals: &mut Vec<Problem>) {
    let is_same_line = |own: &Problem| own.source == of_codex.source && own.line == of_codex.line;
    if let Some(position) = refusals.iter().position(is_same_line) {
        let own = refusals.remove(position);
        of_codex.message = format!("{}. {}", own.message, of_codex.message);
    }
    refusals.insert(0, of_codex);
}

fn requirements(setup: &Setup) -> Option<&Layer> {
    let layer = setup
        .layers
        .iter()
        .find(|layer| layer.kind == LayerKind::Requirements)?;
    Some(layer)
}

/// Tool search needs a model that supports it, and a provider that takes namespaces.
fn search(setup: &Setup, model: &ChosenModel, provider: &Provider) -> Setting<bool> {
    let forced = setup.capabilities.supports_search_tool;
    let model_searches = model.capability("supports_search_tool", model.facts.supports_search_tool, forced);
    if model_searches.value && !provider.namespace_tools.value {
        return provider.namespace_tools.clone();
    }
    model_searches
}

fn read_declaration_budget(behaviour: &Behaviour, reader: &mut SettingsReader) -> Option<usize> {
    let path = ["features", "code_mode", "tool_input_schema_max_bytes"];
    if !behaviour.reads_schema_budget {
        reader.refuse(&path, "is unknown to this release: remove it");
        return None;
    }
    let budget = reader.read::<NonZero<usize>, _>(&path, "above 0")?;
    Some(budget.value.get())
}

/// `tool_output_token_limit` replaces the model's limit, but the model's unit stays.
fn read_truncation(of_model: Truncation, reader: &mut SettingsReader) -> Truncation {
    let Some(tokens) = reader.read::<usize, _>(&["tool_output_token_limit"], "a whole number") else {
        return of_model;
    };
    let limit = match of_model.mode {
        TruncationUnit::Tokens => tokens.value,
        TruncationUnit::Bytes => tokens.value.saturating_mul(BYTES_PER_TOKEN),
    };
    Truncation { limit, ..of_model }
}

fn read_startup_grace(behaviour: &Behaviour, reader: &mut SettingsReader) -> Option<Duration> {
    if !behaviour.reads_startup_grace {
        return Some(STARTUP_GRACE);
    }
    match reader.read::<u64, _>(&["mcp_optional_startup_grace_ms"], "a whole number") {
        None => Some(STARTUP_GRACE),
        Some(Setting { value: 0, .. }) => None,
        Some(milliseconds) => Some(Duration::from_millis(milliseconds.value)),
    }
}
