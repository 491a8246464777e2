//! Checks the settings that no other part of `config` reads, but over which Codex refuses to start.

use serde_json::{Map, Value};

use super::reader::SettingsReader;
use crate::engine::input::{LayerKind, Setup};

const TABLES: [&str; 7] = [
    "features",
    "mcp_servers",
    "model_providers",
    "plugins",
    "projects",
    "tools",
    "agents",
];
const SANDBOXES: [&str; 3] = ["read-only", "workspace-write", "danger-full-access"];
const APPROVAL_MODES: [&str; 4] = ["auto", "prompt", "writes", "approve"];
/// Settings that do not affect tools but that people often type by hand, each with its valid values.
const CHOICES: [(&str, &[&str]); 5] = [
    ("approval_policy", &["on-request", "on-failure", "never"]),
    ("model_reasoning_summary", &["auto", "concise", "detailed", "none"]),
    ("model_verbosity", &["low", "medium", "high"]),
    ("personality", &["none", "friendly", "pragmatic"]),
    (
        "file_opener",
        &["vscode", "vscode-insiders", "windsurf", "cursor", "none"],
    ),
];

pub fn validate(setup: &Setup, reader: &mut SettingsReader) {
    check_types(setup, reader);
    check_choices(setup, reader);
    check_approval_modes(reader);
    refuse_inline_profiles(setup, reader);
}

fn check_types(setup: &Setup, reader: &mut SettingsReader) {
    for table in TABLES {
        reader.check::<Map<String, Value>, _>(&[table], "a table");
    }
    for key in setup.release.defaults.keys() {
        let path: Vec<&str> = key.split('.').collect();
        reader.check::<bool, _>(&path, "true or false");
    }
    for name in reader.settings.keys(&["features"]) {
        let mut path = vec!["features", &name];
        let has_options = reader.settings.table().get(&path).is_some_and(Value::is_object);
        if has_options {
            path.push("enabled");
        }
        reader.check::<bool, _>(&path, "true or false");
    }
    reader.check::<String, _>(&["model_reasoning_effort"], "a string");
    reader.check::<i64, _>(&["model_context_window"], "a whole number");
    reader.check::<Vec<String>, _>(&["notify"], "an array of strings");
}

fn check_choices(setup: &Setup, reader: &mut SettingsReader) {
    check_one_of(&["sandbox_mode"], &SANDBOXES, reader);

    // A release that is not known may have more choices.
    if setup.stands_in_for.is_none() {
        for (key, choices) in CHOICES {
            // In place of a word, `approval_policy` may be a table called `granular`.
            if !reader.settings.is_set(&[key, "granular"]) {
                check_one_of(&[key], choices, reader);
            }
        }
    }

    for folder in reader.settings.keys(&["projects"]) {
        check_one_of(&["projects", &folder, "trust_level"], &["trusted", "untrusted"], reader);
    }
}

fn check_approval_modes(reader: &mut SettingsReader) {
    for server in reader.settings.keys(&["mcp_servers"]) {
        let path = ["mcp_servers", &server, "default_tools_approval_mode"];
        check_one_of(&path, &APPROVAL_MODES, reader);

        for tool in reader.settings.keys(&["mcp_servers", &server, "tools"]) {
            let path = ["mcp_servers", &server, "tools", &tool, "approval_mode"];
            check_one_of(&path, &APPROVAL_MODES, reader);
        }
    }
}

/// Codex refuses the key `profile`, and a `[profiles.NAME]` table for the config profile that `-p` chooses.
fn refuse_inline_profiles(setup: &Setup, reader: &mut SettingsReader) {
    let advice = "is no longer supported: put the profile in NAME.config.toml and choose it with -p NAME";
    reader.refuse(&["profile"], advice);

    for layer in setup.layers.iter().filter(|layer| layer.kind == LayerKind::Profile) {
        let file_name = layer.file.as_ref().and_then(|file| file.file_name()?.to_str());
        if let Some(name) = file_name.and_then(|name| name.strip_suffix(".config.toml")) {
            reader.refuse(&["profiles", name], advice);
        }
    }
}

fn check_one_of(path: &[&str], choices: &[&str], reader: &mut SettingsReader) {
    if let Some(value) = reader.settings.table().get(path)
        && !choices.iter().any(|choice| value == choice)
    {
        reader.refuse(path, &format!("must be one of: {}", choices.join(", ")));
    }
}
