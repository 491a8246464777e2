//! Faults in settings that no other part of `config` reads, but for which Codex refuses to start.

use serde_json::{Map, Value};

use super::settings::Reader;
use crate::setup::{LayerKind, Setup};

const SANDBOXES: [&str; 3] = ["read-only", "workspace-write", "danger-full-access"];
const APPROVAL_MODES: [&str; 4] = ["auto", "prompt", "writes", "approve"];

pub fn validate(setup: &Setup, reader: &mut Reader) {
    let settings = reader.settings;
    for table in ["features", "mcp_servers", "model_providers", "plugins", "projects", "tools", "agents"] {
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
    let mut one_of = |path: &[&str], words: &[&str]| {
        if settings.origin(path).is_some_and(|origin| words.iter().all(|word| origin.value != *word)) {
            reader.refuse(path, &format!("must be one of: {}", words.join(", ")));
        }
    };
    one_of(&["sandbox_mode"], &SANDBOXES);
    for folder in settings.keys(&["projects"]) {
        one_of(&["projects", &folder, "trust_level"], &["trusted", "untrusted"]);
    }
    for server in settings.keys(&["mcp_servers"]) {
        one_of(&["mcp_servers", &server, "default_tools_approval_mode"], &APPROVAL_MODES);
        for tool in settings.keys(&["mcp_servers", &server, "tools"]) {
            one_of(&["mcp_servers", &server, "tools", &tool, "approval_mode"], &APPROVAL_MODES);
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
