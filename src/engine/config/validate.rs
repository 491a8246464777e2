//! Checks the settings that no other part of `config` reads, but over which Codex refuses to start.

use std::num::NonZero;

use serde_json::Value;

use super::provider::built_in_providers;
use super::reader::SettingsReader;
use super::types::{self, paths_matching};
use crate::engine::input::{LayerKind, Setup};

const APPROVAL_MODES: &[&str] = &["auto", "prompt", "writes", "approve"];
/// Settings that take one of a few words in every release. `*` stands for every key of a table.
const LASTING_CHOICES: [(&str, &[&str]); 4] = [
    ("sandbox_mode", &["read-only", "workspace-write", "danger-full-access"]),
    ("projects.*.trust_level", &["trusted", "untrusted"]),
    ("mcp_servers.*.default_tools_approval_mode", APPROVAL_MODES),
    ("mcp_servers.*.tools.*.approval_mode", APPROVAL_MODES),
];
/// Settings that take one of a few words in the known releases. Another release may have more.
const KNOWN_CHOICES: [(&str, &[&str]); 9] = [
    ("approval_policy", &["on-request", "on-failure", "never"]),
    (
        "file_opener",
        &["vscode", "vscode-insiders", "windsurf", "cursor", "none"],
    ),
    ("forced_login_method", &["chatgpt", "api"]),
    ("history.persistence", &["save-all", "none"]),
    ("model_providers.*.wire_api", &["responses"]),
    ("model_reasoning_summary", &["auto", "concise", "detailed", "none"]),
    ("model_verbosity", &["low", "medium", "high"]),
    ("personality", &["none", "friendly", "pragmatic"]),
    ("shell_environment_policy.inherit", &["all", "core", "none"]),
];
const THREAD_LIMITS: [&str; 2] = ["max_threads", "max_concurrent_threads_per_session"];

pub fn validate(setup: &Setup, reader: &mut SettingsReader) {
    check_values(reader);
    check_switches(setup, reader);
    if setup.is_known_release() {
        check_choices(&KNOWN_CHOICES, reader);
        check_catalog(setup, reader);
    }
    check_provider_names(setup, reader);
    for key in THREAD_LIMITS {
        reader.check::<NonZero<usize>, _>(&["agents", key], "at least 1");
    }
    for key in &setup.missing_files {
        reader.refuse(
            &[key],
            "names a file that does not exist: correct the path, or remove the key",
        );
    }
    refuse_inline_profiles(setup, reader);
}

/// The checks that hold in every release and need nothing but the settings, so that they fit a plugin's servers too.
pub(super) fn check_values(reader: &mut SettingsReader) {
    types::check(reader);
    check_choices(&LASTING_CHOICES, reader);
}

fn check_switches(setup: &Setup, reader: &mut SettingsReader) {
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
}

fn check_choices(table: &[(&str, &[&str])], reader: &mut SettingsReader) {
    for (pattern, choices) in table {
        for path in paths_matching(pattern, reader.settings) {
            let Some(value) = reader.settings.table().get(&path) else {
                continue;
            };
            // In place of a word, `approval_policy` may be a table called `granular`.
            let is_granular = *pattern == "approval_policy" && value.get("granular").is_some();
            if !is_granular && !choices.iter().any(|choice| value == choice) {
                reader.refuse(&path, &format!("must be {}", one_of(choices)));
            }
        }
    }
}

fn one_of(choices: &[&str]) -> String {
    match choices {
        [only] => format!("\"{only}\""),
        _ => format!("one of: {}", choices.join(", ")),
    }
}

/// Codex has names only for its own providers.
fn check_provider_names(setup: &Setup, reader: &mut SettingsReader) {
    for id in reader.settings.keys(&["model_providers"]) {
        let Some(Value::Object(provider)) = reader.settings.table().get(&["model_providers", &id]) else {
            continue;
        };
        let has_name = provider.get("name").is_some_and(|name| name != "");
        if !has_name && !built_in_providers(setup.release).contains(&id.as_str()) {
            reader.refuse(&["model_providers", &id], "needs a name: add name = \"…\"");
        }
    }
}

/// Checks the words in the catalog that `model_catalog_json` names.
fn check_catalog(setup: &Setup, reader: &mut SettingsReader) {
    let Some(Ok(catalog)) = &setup.catalogs.chosen else {
        return;
    };
    for model in &catalog.models {
        let shell_types = ["default", "local", "shell_command", "unified_exec", "disabled"];
        let fields: [(&str, &Option<String>, &[&str]); 3] = [
            ("apply_patch_tool_type", &model.apply_patch_tool_type, &["freeform"]),
            ("shell_type", &model.shell_type, &shell_types),
            (
                "web_search_tool_type",
                &model.web_search_tool_type,
                &["text", "text_and_image"],
            ),
        ];
        for (field, value, choices) in fields {
            if value.as_deref().is_some_and(|word| !choices.contains(&word)) {
                let reason = format!(
                    "names a catalog in which {field} of {} must be {}",
                    model.slug,
                    one_of(choices)
                );
                reader.refuse(&["model_catalog_json"], &reason);
            }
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
