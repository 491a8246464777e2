//! The what-ifs that a palette offers.

use std::collections::BTreeSet;

use super::settings_change::SettingsChange;
use crate::engine::config::BUILT_IN_PROVIDERS;
use crate::engine::input::Capabilities;
use crate::engine::plan::{Plan, WhatIf};
use crate::engine::registry::ToolIndex;
use crate::engine::release::{Exposure, Feature, Mode, Need, Release, WebMode};

/// A name that no catalog has, to stand for every model that Codex does not know.
pub const UNKNOWN_MODEL: &str = "unknown-model";

/// The features that bear on tools, apart from those that switch a built-in tool or set the mode.
const FEATURES: [&str; 9] = [
    "code_mode_tool_search",
    "deferred_tool_world_state",
    "omit_tool_namespace_descriptions",
    "code_mode_only_strict_3p_tools",
    "code_mode_host",
    "non_prefixed_mcp_tool_names",
    "standalone_web_search",
    "multi_agent",
    "multi_agent_v2",
];

#[derive(Clone)]
pub struct Switch {
    /// `model`, `mode`, `provider`, `release`, `web`, `guardian`, `capability`, `feature` or `exposure`.
    pub group: &'static str,
    pub label: String,
    /// Whether the plan is so already. A switch that turns something on or off never is.
    pub is_current: bool,
    /// To be put on top of the what-if in force, with [`WhatIf::and`].
    pub change: WhatIf,
}

/// What can be switched in this plan. With a tool, its exposures come first.
pub fn switches(plan: &Plan, tool: Option<ToolIndex>) -> Vec<Switch> {
    let groups = [
        exposures(plan, tool),
        models(plan),
        modes(plan),
        providers(plan),
        releases(plan),
        web_modes(plan),
    ];
    groups
        .into_iter()
        .flatten()
        .chain(capabilities(plan))
        .chain(features(plan))
        .collect()
}

impl Switch {
    fn new(group: &'static str, label: impl Into<String>, is_current: bool, change: WhatIf) -> Self {
        Self { group, label: label.into(), is_current, change }
    }

    fn toggle(group: &'static str, name: &str, is_on: bool, change: WhatIf) -> Self {
        Self::new(
            group,
            format!("{name}: turn {}", if is_on { "off" } else { "on" }),
            false,
            change,
        )
    }
}

fn setting(plan: &Plan, key: &str, value: &str) -> WhatIf {
    SettingsChange::set(&plan.config, &[key], value).what_if()
}

fn exposures(plan: &Plan, tool: Option<ToolIndex>) -> Vec<Switch> {
    let Some(tool) = tool.map(|at| &plan.tools[at]).filter(|tool| plan.takes_exposure(tool)) else {
        return Vec::new();
    };
    let switch = |&exposure: &Exposure| {
        let change = WhatIf {
            exposures: [(tool.id.to_string(), exposure)].into(),
            ..WhatIf::default()
        };
        Switch::new(
            "exposure",
            format!("{}: {exposure}", tool.id),
            tool.granted == exposure,
            change,
        )
    };
    Exposure::ALL.iter().map(switch).collect()
}

fn models(plan: &Plan) -> Vec<Switch> {
    let chosen = &plan.config.model;
    let names = chosen
        .catalog
        .offered()
        .into_iter()
        .map(|model| model.slug.as_str())
        .chain([UNKNOWN_MODEL]);
    let current = if chosen.in_catalog {
        &chosen.facts.slug
    } else {
        UNKNOWN_MODEL
    };
    names
        .map(|name| Switch::new("model", name, name == current, setting(plan, "model", name)))
        .collect()
}

/// No flag overrides a mode that the model fixes, so such a switch takes another model along.
fn modes(plan: &Plan) -> Vec<Switch> {
    let config = &plan.config;
    let switch = |&mode: &Mode| {
        let flags = SettingsChange::feature(config, Feature::CodeMode, mode == Mode::CodeMode).and(
            &SettingsChange::feature(config, Feature::CodeModeOnly, mode == Mode::CodeModeOnly),
        );
        let allows = |fixed: Option<Mode>| fixed.is_none_or(|fixed| fixed == mode);
        let (label, change) = if allows(config.model.facts.tool_mode) {
            (mode.phrase().to_owned(), flags.what_if())
        } else {
            let other = &config
                .model
                .catalog
                .offered()
                .into_iter()
                .find(|model| allows(model.tool_mode))?
                .slug;
            (
                format!("{}, on {other}", mode.phrase()),
                flags.what_if().and(&setting(plan, "model", other)),
            )
        };
        Some(Switch::new("mode", label, config.mode.value == mode, change))
    };
    Mode::ALL.iter().filter_map(switch).collect()
}

fn providers(plan: &Plan) -> Vec<Switch> {
    const CUSTOM: &str = "custom";
    let configured = plan.config.settings.keys(&["model_providers"]);
    let mut ids: indexmap::IndexSet<&str> = BUILT_IN_PROVIDERS.into_iter().collect();
    ids.extend(configured.iter().map(String::as_str));
    let needs_definition = ids.len() == BUILT_IN_PROVIDERS.len() && ids.insert(CUSTOM);
    let switch = |id: &str| {
        let mut change = SettingsChange::set(&plan.config, &["model_provider"], id);
        if needs_definition && id == CUSTOM {
            change = change.and(&SettingsChange::set(&plan.config, &["model_providers", id, "name"], id));
        }
        Switch::new("provider", id, plan.config.provider.id.value == id, change.what_if())
    };
    ids.into_iter().map(switch).collect()
}

fn releases(plan: &Plan) -> Vec<Switch> {
    let switch = |Release { version, .. }: &Release| {
        let change = WhatIf {
            release: Some(version.clone()),
            ..WhatIf::default()
        };
        Switch::new(
            "release",
            format!("Codex {version}"),
            *version == plan.setup.release.version,
            change,
        )
    };
    Release::known().iter().rev().map(switch).collect()
}

fn web_modes(plan: &Plan) -> Vec<Switch> {
    let switch = |&mode: &WebMode| {
        Switch::new(
            "web",
            mode.word(),
            plan.config.web.mode.value == mode,
            setting(plan, "web_search", mode.word()),
        )
    };
    WebMode::ALL.iter().map(switch).collect()
}

fn capabilities(plan: &Plan) -> Vec<Switch> {
    let (config, is_review) = (&plan.config, plan.setup.guardian);
    let searches = plan
        .setup
        .capabilities
        .supports_search_tool
        .unwrap_or(config.model.facts.supports_search_tool);
    let now = [
        ("supports_search_tool", searches),
        ("namespace_tools", config.provider.namespace_tools.value),
        ("use_responses_lite", config.lite.value),
        ("web_search", config.provider.hosted_search.value),
    ];
    let switch = |(name, is_on): (&str, bool)| {
        let change = WhatIf {
            capabilities: Capabilities::only(name, !is_on),
            ..WhatIf::default()
        };
        Switch::toggle("capability", name, is_on, change)
    };
    let review = WhatIf { guardian: Some(!is_review), ..WhatIf::default() };
    [Switch::toggle("guardian", "Guardian review", is_review, review)]
        .into_iter()
        .chain(now.map(switch))
        .collect()
}

fn features(plan: &Plan) -> Vec<Switch> {
    let known = FEATURES
        .iter()
        .filter(|name| plan.setup.features().default_of(name).is_some());
    let needs = plan
        .setup
        .release
        .builtins
        .iter()
        .flat_map(|group| &group.rules)
        .flat_map(|rule| &rule.needs);
    let of_builtins = needs.filter_map(|need| match need {
        Need::On(key) | Need::Off(key) => Some(key.clone()),
        _ => None,
    });
    let of_builtins: BTreeSet<String> = of_builtins.filter(|_| plan.setup.builtins).collect();
    let switch = |key: String| {
        let is_on = plan.config.settings.switch(&key).value;
        let change = SettingsChange::set(&plan.config, &key.split('.').collect::<Vec<_>>(), !is_on);
        Switch::toggle("feature", key.trim_start_matches("features."), is_on, change.what_if())
    };
    known
        .map(|name| format!("features.{name}"))
        .chain(of_builtins)
        .map(switch)
        .collect()
}
