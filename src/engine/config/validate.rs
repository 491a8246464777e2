//! Faults in settings that no other part of `config` reads, but for which Codex refuses to start.

use serde_json::{Map, Value};

use super::settings::SettingsReader;
use crate::engine::input::{LayerKind, Setup};

const SANDBOXES: [&str; 3] = ["read-only", "workspace-write", "danger-full-access"];
const APPROVAL_MODES: [&str; 4] = ["auto", "prompt", "writes", "approve"];
/// The settings without a bearing on tools that people most often type by hand.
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
    let settings = reader.settings;
    for table in [
        "features",
        "mcp_servers",
        "model_providers",
        "plugins",
        "projects",
        "tools",
        "agents",
    ] {
        reader.read::<Map<String, Value>, _>(&[table], "a table");
    }
    for key in setup.release.defaults.keys() {
        reader.read::<bool, _>(&key.split('.').collect::<Vec<_>>(), "true or false");
    }
    for name in settings.keys(&["features"]) {
        let path = ["features", &name, "enabled"];
        let has_options = settings.table().get(&path[..2]).is_some_and(Value::is_object);
        reader.read::<bool, _>(if has_options { &path } else { &path[..2] }, "true or false");
    }
    reader.read::<String, _>(&["model_reasoning_effort"], "a string");
    reader.read::<i64, _>(&["model_context_window"], "a whole number");
    reader.read::<Vec<String>, _>(&["notify"], "an array of strings");
    let mut one_of = |path: &[&str], words: &[&str]| {
        if settings
            .origin(path)
            .is_some_and(|origin| words.iter().all(|word| origin.value != *word))
        {
            reader.refuse(path, &format!("must be one of: {}", words.join(", ")));
        }
    };
    one_of(&["sandbox_mode"], &SANDBOXES);
    // A release that is not known may have more choices.
    for (key, words) in CHOICES.into_iter().filter(|_| setup.stands_in_for.is_none()) {
        if settings.table().get(&[key, "granular"]).is_none() {
            one_of(&[key], words);
        }
    }
    for folder in settings.keys(&["projects"]) {
        one_of(&["projects", &folder, "trust_level"], &["trusted", "untrusted"]);
    }
    for server in settings.keys(&["mcp_servers"]) {
        one_of(
            &["mcp_servers", &server, "default_tools_approval_mode"],
            &APPROVAL_MODES,
        );
        for tool in settings.keys(&["mcp_servers", &server, "tools"]) {
            one_of(
                &["mcp_servers", &server, "tools", &tool, "approval_mode"],
                &APPROVAL_MODES,
            );
        }
    }

    let moved = "is no longer supported: put the profile in NAME.config.toml and choose it with -p NAME";
    reader.refuse(&["profile"], moved);
    for layer in setup.layers.iter().filter(|layer| layer.kind == LayerKind::Profile) {
        let file_name = layer.file.as_ref().and_then(|file| file.file_name()?.to_str());
        if let Some(name) = file_name.and_then(|name| name.strip_suffix(".config.toml")) {
            reader.refuse(&["profiles", name], moved);
        }
    }
}
