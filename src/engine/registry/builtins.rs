//! Decides which of Codex's own tools a setup has.

use super::{Reason, Tool, ToolKind, naming};
use crate::engine::config::{Config, Origin, ServerConfig};
use crate::engine::input::Setup;
use crate::engine::release::{BuiltinGroup, Exposure, Feature, Need, WebMode};
use crate::engine::wire::WireName;

/// How one rule of a group fares under a config.
struct RuleOutcome {
    exposure: Exposure,
    /// One reason for each need that is not met. The rule holds if there is none.
    unmet: Vec<Reason>,
}

/// The tools of a group. If none of its rules holds, they are withheld, with the reasons.
pub fn group_tools(group: &'static BuiltinGroup, setup: &Setup, config: &Config) -> Vec<Tool> {
    let namespace = match &group.server {
        Some(server) => naming::namespace(server, config.prefixes(server)),
        None => group.namespace().into(),
    };
    let mut outcome = deciding_rule(group, &namespace, setup, config);
    if let Some(server) = &group.server {
        outcome.unmet.extend(frontend_server_obstacle(server, config));
    }

    let mut tools = Vec::new();
    for facts in &group.tools {
        let kind = ToolKind::Builtin { group: Some(group), facts };
        let mut tool = Tool::new(kind, WireName::new(&namespace, &facts.name), outcome.exposure);
        for reason in &outcome.unmet {
            tool.withhold(reason.clone());
        }
        tools.push(tool);
    }
    tools
}

/// A front end adds its server like a configured one, unless the config has the name or an administrator lists servers.
fn frontend_server_obstacle(server: &str, config: &Config) -> Option<Reason> {
    if let Some(definition) = config.settings.definition(&["mcp_servers", server]) {
        return Some(Reason::ReplacedByServer(definition));
    }
    config.allowed_servers.list().cloned().map(Reason::ServerForbidden)
}

/// The server of an account's apps counts even if it has no app, and so does a front end's own.
fn has_any_server(setup: &Setup, config: &Config) -> bool {
    let has_apps = setup.sign_in.has_account() && config.settings.feature(Feature::Apps).value;
    if has_apps || config.servers.values().any(ServerConfig::is_on) {
        return true;
    }
    let of_frontends = setup.release.builtins.iter().filter(|group| group.server.is_some());
    of_frontends
        .flat_map(|group| group_tools(group, setup, config))
        .any(|tool| tool.is_registered())
}

/// The first rule that holds, or else the last of those with the fewest unmet needs.
fn deciding_rule(group: &'static BuiltinGroup, namespace: &str, setup: &Setup, config: &Config) -> RuleOutcome {
    let mut closest: Option<RuleOutcome> = None;
    for rule in &group.rules {
        let unmet: Vec<Reason> = rule
            .needs
            .iter()
            .filter_map(|need| why_unmet(need, namespace, setup, config))
            .collect();
        let outcome = RuleOutcome { exposure: rule.exposure, unmet };
        if outcome.unmet.is_empty() {
            return outcome;
        }
        if closest
            .as_ref()
            .is_none_or(|closest| outcome.unmet.len() <= closest.unmet.len())
        {
            closest = Some(outcome);
        }
    }
    closest.unwrap_or(RuleOutcome { exposure: Exposure::Direct, unmet: Vec::new() })
}

/// Whether a config meets one need of a tool in this namespace.
pub fn is_met(need: &Need, namespace: &str, setup: &Setup, config: &Config) -> bool {
    check(need, namespace, setup, config).0
}

fn why_unmet(need: &'static Need, namespace: &str, setup: &Setup, config: &Config) -> Option<Reason> {
    let (is_met, origin) = check(need, namespace, setup, config);
    if is_met {
        None
    } else {
        Some(Reason::Unmet(need, origin))
    }
}

/// Returns whether the need is met, and the setting that decides it if there is a single one.
fn check(need: &Need, namespace: &str, setup: &Setup, config: &Config) -> (bool, Option<Origin>) {
    let model = &config.model;
    let (is_met, origin) = match need {
        Need::On(key) => {
            let switch = config.settings.switch(key);
            (switch.value, switch.origin)
        }
        Need::Off(key) => {
            let switch = config.settings.switch(key);
            (!switch.value, switch.origin)
        }
        Need::Extra(names) => {
            let supported = &model.facts.experimental_supported_tools;
            let is_supported = names.iter().any(|name| supported.contains(name));
            (
                is_supported,
                model.fact("experimental_supported_tools", supported.clone()),
            )
        }
        Need::Agents(version) => (config.agents.value == *version, config.agents.origin.clone()),
        Need::Mode(mode) => (config.mode.value == *mode, config.mode.origin.clone()),
        Need::Search => (config.search.value, config.search.origin.clone()),
        Need::Shell => {
            let origin = model.fact("shell_type", model.facts.shell_type.clone());
            (model.facts.has_shell(), origin)
        }
        Need::ApplyPatch => {
            let kind = &model.facts.apply_patch_tool_type;
            (kind.is_some(), model.fact("apply_patch_tool_type", kind.clone()))
        }
        Need::AnyServer => return (has_any_server(setup, config), None),
        Need::Frontend(frontend) => return (setup.frontend() == *frontend, None),
        Need::ImageAccess => return (config.provider.makes_images(), None),
        Need::ImageInput => {
            let modalities = model.facts.input_modalities;
            (
                modalities.has_images(),
                model.fact("input_modalities", Vec::from(modalities)),
            )
        }
        Need::Nestable => match config.excluded_namespaces.holding(namespace) {
            Some(origin) => (false, origin.clone()),
            None => (config.mode.value.runs_scripts(), config.mode.origin.clone()),
        },
    };
    (is_met, Some(origin))
}

pub fn web_run(setup: &Setup) -> Tool {
    let kind = ToolKind::Builtin { group: None, facts: &setup.release.harness.web_run };
    Tool::new(kind, WireName::new("web", "run"), Exposure::Direct)
}

/// The reasons why Codex would not register an extension called `web.run`.
pub fn web_run_obstacles(config: &Config) -> Vec<Reason> {
    let mut obstacles = Vec::new();
    let provider = &config.provider;
    for capability in [&provider.namespace_tools, &provider.hosted_search, &provider.web_run] {
        if !capability.value {
            obstacles.push(Reason::ProviderLacks(capability.origin.clone()));
        }
    }
    let standalone = config.settings.feature(Feature::StandaloneWebSearch);
    if !standalone.value && !config.lite.value {
        obstacles.push(Reason::StandaloneOff(standalone.origin));
    }
    let mode = &config.web.mode;
    if mode.value == WebMode::Disabled {
        obstacles.push(Reason::WebMode(mode.value, mode.origin.clone()));
    }
    obstacles
}
