//! Says what a verification cannot check, because no offline Codex can be given it.

use crate::engine::config::{CatalogSource, Config};
use crate::engine::input::Setup;
use crate::engine::plan::Plan;
use crate::engine::registry::ServerPlan;
use crate::engine::release::Frontend;
use crate::engine::text::some_of;

/// The features that are turned off for a run, because they run the user's programs, reach the network, or ask another
/// model first.
pub const FEATURES_OFF: [&str; 5] = ["hooks", "plugins", "apps", "memories", "shell_snapshot"];
/// The settings whose effect reaches Codex in another form.
const REPLACED_SETTINGS: [&str; 5] = [
    "mcp_servers",
    "model_providers",
    "model_catalog_json",
    "projects",
    "plugins",
];
const MAX_NAMES: usize = 8;

/// One sentence for each kind of thing that the `original` plan has and the `trial` plan lacks.
pub fn left_out(original: &Plan, trial: &Plan) -> Vec<String> {
    let config = &original.config;
    let mut notes = Vec::new();
    let mut list = |what: &str, names: Vec<&str>| {
        if !names.is_empty() {
            notes.push(format!("{what}: {}.", some_of(&names, MAX_NAMES)));
        }
    };
    list(
        "Servers that gave no list",
        enabled_servers(original, |server| server.listing().is_none()),
    );
    list(
        "What a plugin adds to the descriptions of",
        enabled_servers(original, |server| server.config.plugin.is_some()),
    );
    list(
        "What a connector changes for",
        enabled_servers(original, |server| {
            server.connector().is_some() && server.app().is_none()
        }),
    );
    list(
        "Apps, which need an account",
        enabled_servers(original, |server| server.app().is_some()),
    );
    list("Tools that no Codex config can add", extra_tools(original));
    list("What-ifs that no Codex config can state", overrides(&original.setup));
    list("Features that were turned off for the run", features_turned_off(config));
    list(
        "Settings that Codex was not given, as none is known to bear on tools",
        settings_not_given(config),
    );

    let files = config
        .layers
        .iter()
        .filter(|used| used.layer.file.is_some() && used.layer.table().is_some());
    if files.count() > 1 {
        notes.push("Which config files count, and how they merge: Codex was given the merged settings.".into());
    }
    let has_own_models = matches!(
        config.model.catalog_source,
        CatalogSource::Chosen | CatalogSource::Cached
    );
    if has_own_models && trial.setup.catalogs.chosen.is_none() {
        notes.push("This setup's model catalog: Codex used the one that it has built in.".into());
    }
    if config.provider.is_openai || original.setup.sign_in.has_account() {
        notes.push("What a ChatGPT account adds, such as its apps: Codex ran without one.".into());
    }
    let frontend = original.setup.frontend();
    if frontend != Frontend::Exec {
        notes.push(format!(
            "What the {} adds: Codex ran as `codex exec`.",
            frontend.phrase()
        ));
    }
    notes
}

fn enabled_servers(plan: &Plan, condition: fn(&ServerPlan) -> bool) -> Vec<&str> {
    plan.servers
        .iter()
        .filter(|server| server.config.is_on() && condition(server))
        .map(|server| server.name())
        .collect()
}

fn extra_tools(plan: &Plan) -> Vec<&str> {
    plan.tools
        .iter()
        .filter(|tool| tool.extra_kind().is_some())
        .map(|tool| &*tool.id)
        .collect()
}

fn overrides(setup: &Setup) -> Vec<&str> {
    let mut names = Vec::new();
    for (name, _) in setup.capabilities.stated() {
        names.push(name);
    }
    if setup.guardian {
        names.push("guardian");
    }
    if !setup.builtins {
        names.push("no built-ins");
    }
    names.extend(setup.exposures.keys().map(String::as_str));
    names
}

/// Only a feature that the user's settings turn on is worth naming.
fn features_turned_off(config: &Config) -> Vec<&'static str> {
    let settings = &config.settings;
    FEATURES_OFF
        .into_iter()
        .filter(|&name| settings.origin(&["features", name]).is_some() && settings.feature_named(name).value)
        .collect()
}

fn settings_not_given(config: &Config) -> Vec<&str> {
    let given = config.portable();
    let keys = config.settings.table().values.keys().map(String::as_str);
    keys.filter(|key| !given.values.contains_key(*key) && !REPLACED_SETTINGS.contains(key))
        .collect()
}
