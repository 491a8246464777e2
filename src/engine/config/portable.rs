//! The settings that bear on tools, as one table that holds no command, path, address or secret.
//!
//! It is a list of what to keep, so that a key which Codex gains later cannot carry a secret or start a program.

use serde_json::{Map, Value, json};

use super::{Config, Place, ServerConfig};
use crate::engine::input::{LayerKind, SettingsTable};

const KEPT: &[&[&str]] = &[
    &["model"],
    &["model_provider"],
    &["web_search"],
    &["sandbox_mode"],
    &["tool_output_token_limit"],
    &["mcp_optional_startup_grace_ms"],
    &["features"],
    &["tools"],
    &["agents", "enabled"],
];

impl Config {
    /// Every layer and plugin, merged. With the servers' lists, it plans as they do.
    pub fn portable(&self) -> SettingsTable {
        let mut kept = SettingsTable::default();
        let mut keep = |path: &[&str]| {
            if let Some(value) = self.settings.table().get(path) {
                kept.set(path, without_addresses(value));
            }
        };
        KEPT.iter().for_each(|path| keep(path));
        let provider = self.provider.id.value.as_str();
        keep(&["model_providers", provider, "supports_standalone_web_search"]);
        keep(&["model_providers", provider, "capabilities"]);
        if self.settings.origin(&["model_providers", provider]).is_some() {
            let name = if self.provider.is_openai { "OpenAI" } else { provider };
            kept.set(&["model_providers", provider, "name"], name.into());
        }
        if matches!(
            self.web.mode.origin.place,
            Place::Layer { kind: LayerKind::Requirements, .. }
        ) {
            kept.values.shift_remove("sandbox_mode");
            kept.set(&["web_search"], json!(self.web.mode.value));
        } else if super::full_access(&self.settings).is_some() {
            kept.set(&["sandbox_mode"], "danger-full-access".into());
        }
        for server in self.servers.values() {
            for (key, value) in self.server_settings(server) {
                kept.set(&["mcp_servers", &server.name, key], value);
            }
        }
        kept.values.values_mut().for_each(Value::sort_all_objects);
        kept.values.sort_keys();
        kept
    }

    fn server_settings(&self, server: &ServerConfig) -> impl Iterator<Item = (&'static str, Value)> {
        // A release that ignores the budget has not read it, but the table may be planned under another.
        let stated_budget = self
            .settings
            .table()
            .get(&["mcp_servers", &server.name, "tool_input_schema_max_bytes"]);
        let budget = server.schema_budget.as_ref().map(|budget| json!(budget.value));
        let settings = [
            ("enabled", (!server.is_on()).then_some(json!(false))),
            ("required", server.required.value.then_some(json!(true))),
            (
                "enabled_tools",
                server.enabled_tools.as_ref().map(|names| json!(names.value)),
            ),
            (
                "disabled_tools",
                server.disabled_tools.as_ref().map(|names| json!(names.value)),
            ),
            (
                "omit_tools_from",
                server.omit_tools_from.as_ref().map(|surfaces| json!(surfaces.value)),
            ),
            ("tool_input_schema_max_bytes", budget.or(stated_budget.cloned())),
        ];
        settings.into_iter().filter_map(|(key, value)| Some((key, value?)))
    }
}

/// A feature's options may name a proxy or an endpoint, and an address may hold a password.
fn without_addresses(value: &Value) -> Value {
    let Value::Object(table) = value else {
        return value.clone();
    };
    let kept = table
        .iter()
        .filter(|(_, value)| !value.as_str().is_some_and(|text| text.contains("://")));
    Value::Object(
        kept.map(|(key, value)| (key.clone(), without_addresses(value)))
            .collect::<Map<_, _>>(),
    )
}
