//! The settings that bear on tools, as one table that holds no command, path, address or secret.
//!
//! Only keys that are listed here are kept, so that a key which Codex gains later cannot carry a secret or start a
//! program.

use serde_json::{Map, Value, json};

use super::origin::Place;
use super::provider::ACTOR_HEADER;
use super::resolve::Config;
use super::servers::ServerConfig;
use super::web::full_access;
use crate::engine::input::{LayerKind, SettingsTable};

/// The paths of the settings that are copied as they are.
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
const KEPT_FOR_APPS: [&str; 4] = [
    "default_tools_enabled",
    "destructive_enabled",
    "open_world_enabled",
    "omit_tools_from",
];

impl Config {
    /// Every layer and plugin, merged into one table. Together with the servers' lists, it gives the same plan.
    pub fn portable(&self) -> SettingsTable {
        let mut kept = SettingsTable::default();
        for path in KEPT {
            self.keep(path, &mut kept);
        }
        self.keep_provider(&mut kept);
        self.keep_web_mode(&mut kept);
        for server in self.servers.values() {
            if server.app.is_some() {
                self.keep_app(server, &mut kept);
            } else {
                self.keep_server(server, &mut kept);
            }
        }

        for value in kept.values.values_mut() {
            value.sort_all_objects();
        }
        kept.values.sort_keys();
        kept
    }

    fn keep(&self, path: &[&str], kept: &mut SettingsTable) {
        if let Some(value) = self.settings.table().get(path) {
            kept.set(path, without_addresses(value));
        }
    }

    fn keep_provider(&self, kept: &mut SettingsTable) {
        let id = self.provider.id.value.as_str();
        self.keep(&["model_providers", id, "supports_standalone_web_search"], kept);
        self.keep(&["model_providers", id, "capabilities"], kept);
        if self.settings.is_set(&["model_providers", id]) {
            // The name matters only in that Codex treats a provider called "OpenAI" as its own.
            let name = if self.provider.is_openai { "OpenAI" } else { id };
            kept.set(&["model_providers", id, "name"], name.into());
            if self.provider.uses_account {
                kept.set(&["model_providers", id, "requires_openai_auth"], true.into());
            }
        }
        if self.provider.sends_actor_header {
            // Only the header's presence matters, and its value is a secret.
            kept.set(&["model_providers", id, "http_headers", ACTOR_HEADER], "***".into());
        }
    }

    /// Restates the web search mode where it depends on settings that are not kept.
    fn keep_web_mode(&self, kept: &mut SettingsTable) {
        let mode = &self.web.mode;
        if let Place::Layer { kind: LayerKind::Requirements, .. } = mode.origin.place {
            // A sandbox with full access would turn a cached mode into a live one again.
            kept.values.shift_remove("sandbox_mode");
            kept.set(&["web_search"], json!(mode.value));
        } else if full_access(&self.settings).is_some() {
            kept.set(&["sandbox_mode"], "danger-full-access".into());
        }
    }

    fn keep_app(&self, app: &ServerConfig, kept: &mut SettingsTable) {
        for key in KEPT_FOR_APPS {
            self.keep(&["apps", "_default", key], kept);
            self.keep(&app.path(&[key]), kept);
        }
        for tool in self.settings.keys(&app.path(&["tools"])) {
            self.keep(&app.path(&["tools", &tool, "enabled"]), kept);
        }
        kept.set(&app.path(&["enabled"]), app.is_on().into());
    }

    fn keep_server(&self, server: &ServerConfig, kept: &mut SettingsTable) {
        let mut set = |key: &str, value: Value| kept.set(&["mcp_servers", &server.name, key], value);
        if !server.is_on() {
            set("enabled", json!(false));
        }
        if server.required.value {
            set("required", json!(true));
        }
        if let Some(names) = &server.enabled_tools {
            set("enabled_tools", json!(names.value));
        }
        if let Some(names) = &server.disabled_tools {
            set("disabled_tools", json!(names.value));
        }
        if let Some(surfaces) = &server.omit_tools_from {
            set("omit_tools_from", json!(surfaces.value));
        }

        let budget_key = "tool_input_schema_max_bytes";
        if let Some(budget) = &server.schema_budget {
            set(budget_key, json!(budget.value));
        } else if let Some(stated) = self.settings.table().get(&["mcp_servers", &server.name, budget_key]) {
            // This release ignores the budget, but the table may be planned under another.
            set(budget_key, stated.clone());
        }
    }
}

/// A feature's options may name a proxy or an endpoint, and an address may hold a password.
fn without_addresses(value: &Value) -> Value {
    let Value::Object(table) = value else {
        return value.clone();
    };
    let mut kept = Map::new();
    for (key, value) in table {
        let is_address = value.as_str().is_some_and(|text| text.contains("://"));
        if !is_address {
            kept.insert(key.clone(), without_addresses(value));
        }
    }
    Value::Object(kept)
}
