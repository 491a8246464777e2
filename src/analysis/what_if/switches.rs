//! Lists the what-ifs that the explorer's palette offers.

use std::collections::BTreeSet;

use indexmap::IndexSet;

use super::settings_change::SettingsChange;
use crate::engine::config::built_in_providers;
use crate::engine::input::Capabilities;
use crate::engine::plan::{Plan, WhatIf};
use crate::engine::registry::ToolIndex;
use crate::engine::release::{Exposure, Feature, Frontend, Mode, Need, Release, WebMode};

/// A name that no catalog has, to stand for every model that Codex does not know.
pub const UNKNOWN_MODEL: &str = "unknown-model";

/// The id of a provider that is made up if the config defines none of its own.
const CUSTOM_PROVIDER: &str = "custom";

/// The features that bear on tools, apart from those that switch a built-in tool or set the mode.
const FEATURES: [&str; 10] = [
    "code_mode_all_tools_schema",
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
    /// `model`, `mode`, `frontend`, `provider`, `release`, `web`, `guardian`, `capability`, `feature` or `exposure`.
    pub group: &'static str,
    pub label: String,
    /// Whether the plan already has this value. For a switch that turns something on or off, it is false.
    pub is_current: bool,
    /// The what-if to put on top of the what-if in force, with [`WhatIf::and`].
    pub change: WhatIf,
}

/// Everything that can be switched in this plan. If a tool is given, its exposures come first.
pub fn switches(plan: &Plan, tool: Option<ToolIndex>) -> Vec<Switch> {
    let mut switches = Vec::new();
    if let Some(position) = tool {
        switches.extend(exposures(plan, position));
    }
    for group in [
        models,
        modes,
        frontends,
        providers,
        releases,
        web_modes,
        capabilities,
        features,
    ] {
        switches.extend(group(plan));
    }
    switches
}

/// The plan's model as the catalog names it, or [`UNKNOWN_MODEL`].
pub fn current_model(plan: &Plan) -> &str {
    let model = &plan.config.model;
    if model.in_catalog {
        &model.facts.slug
    } else {
        UNKNOWN_MODEL
    }
}

impl Switch {
    fn toggle(group: &'static str, name: &str, is_on: bool, change: WhatIf) -> Self {
        let new_state = if is_on { "off" } else { "on" };
        Self {
            group,
            label: format!("{name}: turn {new_state}"),
            is_current: false,
            change,
        }
    }
}

fn setting(plan: &Plan, key: &str, value: &str) -> WhatIf {
    SettingsChange::set(&plan.config, &[key], value).what_if()
}

fn exposures(plan: &Plan, position: ToolIndex) -> Vec<Switch> {
    let tool = &plan.tools[position];
    if !plan.takes_exposure(tool) {
        return Vec::new();
    }
    let switch_to = |&exposure: &Exposure| Switch {
        group: "exposure",
        label: format!("{}: {exposure}", tool.id),
        is_current: tool.granted == exposure,
        change: WhatIf {
            exposures: [(tool.id.to_string(), exposure)].into(),
            ..WhatIf::default()
        },
    };
    Exposure::ALL.iter().map(switch_to).collect()
}

fn models(plan: &Plan) -> Vec<Switch> {
    let offered = plan.config.model.catalog.offered();
    let mut names: Vec<&str> = offered.iter().map(|model| model.slug.as_str()).collect();
    names.push(UNKNOWN_MODEL);

    let switch_to = |name: &str| Switch {
        group: "model",
        label: name.to_owned(),
        is_current: name == current_model(plan),
        change: setting(plan, "model", name),
    };
    names.into_iter().map(switch_to).collect()
}

fn modes(plan: &Plan) -> Vec<Switch> {
    Mode::ALL.iter().filter_map(|&mode| mode_switch(plan, mode)).collect()
}

/// No setting overrides a mode that the model fixes, so the switch may have to change the model too.
fn mode_switch(plan: &Plan, mode: Mode) -> Option<Switch> {
    let config = &plan.config;
    let code_mode = SettingsChange::feature(config, Feature::CodeMode, mode == Mode::CodeMode);
    let code_mode_only = SettingsChange::feature(config, Feature::CodeModeOnly, mode == Mode::CodeModeOnly);
    let mut change = code_mode.and(&code_mode_only).what_if();
    let mut label = mode.phrase().to_owned();

    let allows_mode = |fixed: Option<Mode>| fixed.is_none_or(|fixed| fixed == mode);
    if !allows_mode(config.model.facts.tool_mode) {
        let offered = config.model.catalog.offered();
        let other = offered.iter().find(|model| allows_mode(model.tool_mode))?;
        label = format!("{label}, on {}", other.slug);
        change = change.and(&setting(plan, "model", &other.slug));
    }
    Some(Switch {
        group: "mode",
        label,
        is_current: config.mode.value == mode,
        change,
    })
}

fn frontends(plan: &Plan) -> Vec<Switch> {
    let switch_to = |&frontend: &Frontend| Switch {
        group: "frontend",
        label: frontend.phrase().to_owned(),
        is_current: plan.setup.frontend() == frontend,
        change: WhatIf { frontend: Some(frontend), ..WhatIf::default() },
    };
    Frontend::ALL.iter().map(switch_to).collect()
}

fn providers(plan: &Plan) -> Vec<Switch> {
    let config = &plan.config;
    let configured = config.settings.keys(&["model_providers"]);
    let built_in = built_in_providers(plan.setup.release);
    let mut ids: IndexSet<&str> = built_in.iter().copied().collect();
    ids.extend(configured.iter().map(String::as_str));

    let needs_custom = ids.len() == built_in.len();
    if needs_custom {
        ids.insert(CUSTOM_PROVIDER);
    }

    let mut switches = Vec::new();
    for id in ids {
        let mut change = SettingsChange::set(config, &["model_provider"], id);
        if needs_custom && id == CUSTOM_PROVIDER {
            change = change.and(&SettingsChange::set(config, &["model_providers", id, "name"], id));
        }
        switches.push(Switch {
            group: "provider",
            label: id.to_owned(),
            is_current: config.provider.id.value == id,
            change: change.what_if(),
        });
    }
    switches
}

fn releases(plan: &Plan) -> Vec<Switch> {
    let switch_to = |release: &Release| Switch {
        group: "release",
        label: format!("Codex {}", release.version),
        is_current: release.version == plan.setup.release.version,
        change: WhatIf {
            release: Some(release.version.clone()),
            ..WhatIf::default()
        },
    };
    Release::known().iter().rev().map(switch_to).collect()
}

fn web_modes(plan: &Plan) -> Vec<Switch> {
    let switch_to = |&mode: &WebMode| Switch {
        group: "web",
        label: mode.word().to_owned(),
        is_current: plan.config.web.mode.value == mode,
        change: setting(plan, "web_search", mode.word()),
    };
    WebMode::ALL.iter().map(switch_to).collect()
}

fn capabilities(plan: &Plan) -> Vec<Switch> {
    let is_review = plan.setup.guardian;
    let toggle_review = WhatIf { guardian: Some(!is_review), ..WhatIf::default() };
    let mut switches = vec![Switch::toggle("guardian", "Guardian review", is_review, toggle_review)];

    let config = &plan.config;
    let search_override = plan.setup.capabilities.supports_search_tool;
    let states = [
        (
            "supports_search_tool",
            search_override.unwrap_or(config.model.facts.supports_search_tool),
        ),
        ("namespace_tools", config.provider.namespace_tools.value),
        ("use_responses_lite", config.lite.value),
        ("web_search", config.provider.hosted_search.value),
    ];
    for (name, is_on) in states {
        let change = WhatIf {
            capabilities: Capabilities::only(name, !is_on),
            ..WhatIf::default()
        };
        switches.push(Switch::toggle("capability", name, is_on, change));
    }
    switches
}

fn features(plan: &Plan) -> Vec<Switch> {
    let known = FEATURES
        .iter()
        .filter(|name| plan.setup.features().default_of(name).is_some());
    let mut keys: Vec<String> = known.map(|name| format!("features.{name}")).collect();
    if plan.setup.builtins {
        keys.extend(builtin_switch_keys(plan.setup.release));
    }

    let mut switches = Vec::new();
    for key in keys {
        let is_on = plan.config.settings.switch(&key).value;
        let path: Vec<&str> = key.split('.').collect();
        let change = SettingsChange::set(&plan.config, &path, !is_on).what_if();
        switches.push(Switch::toggle(
            "feature",
            key.trim_start_matches("features."),
            is_on,
            change,
        ));
    }
    switches
}

/// The dotted keys of the settings that turn one of Codex's own tools on or off.
fn builtin_switch_keys(release: &Release) -> BTreeSet<String> {
    let mut keys = BTreeSet::new();
    for rule in release.builtins.iter().flat_map(|group| &group.rules) {
        for need in &rule.needs {
            if let Need::On(key) | Need::Off(key) = need {
                keys.insert(key.clone());
            }
        }
    }
    keys
}
