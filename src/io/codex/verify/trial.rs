//! The part of a setup that a real Codex can be given, and the Codex home that gives it.
//!
//! Codex gets the merged settings and not the user's files, so no hook, server or provider of the user's can run.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, bail};
use serde_json::{Value, json};

use super::left_out::{FEATURES_OFF, left_out};
use super::probes::OUTPUT_TOKENS;
use crate::engine::config::CatalogSource;
use crate::engine::input::{
    Catalogs, Installation, Layer, LayerKind, Server, ServerSource, ServerState, SettingsTable, Setup,
};
use crate::engine::plan::{Plan, Unseen};
use crate::engine::release::limits::APPS_SERVER;
use crate::io::load::{codex_home, own_setup};
use crate::io::write::snapshot::saved_pages;
use crate::io::write::{output, toml_text};

const PROVIDER: &str = "toolscope";
/// Settings that act on the machine or the network, and that the trial's config cannot undo from any layer.
const ALWAYS_UNSAFE: [&str; 5] = ["mcp_servers", "notify", "otel", "log_dir", "sqlite_home"];
/// Settings that the trial's config sets itself, so that they are unsafe only in a layer that outranks it.
const UNSAFE_IF_OUTRANKING: [&str; 4] = ["model_provider", "model_providers", "chatgpt_base_url", "analytics"];

pub struct Trial {
    /// The prediction for what Codex is given.
    pub plan: Arc<Plan>,
    pub catalog_file: Option<PathBuf>,
    /// One sentence for each part of the original setup that Codex is not given.
    pub left_out: Vec<String>,
    /// The places whose tools the original plan lacks.
    pub unseen: Vec<Unseen>,
}

/// How Codex is to treat the servers that the plan expects to start.
#[derive(Clone, Copy, PartialEq)]
pub enum Servers {
    /// Codex exits if one of them fails.
    Required,
    Optional,
}

impl Trial {
    pub fn of(original: &Plan) -> Self {
        let catalog_file = catalog_file(original);
        let mut setup = Setup {
            stands_in_for: original.setup.stands_in_for.clone(),
            installation: Installation {
                missing_script_host: original.setup.installation.missing_script_host.clone(),
                ..Installation::default()
            },
            features: original.setup.features.clone(),
            catalogs: Catalogs {
                bundled: original.setup.catalogs.bundled.clone(),
                ..Catalogs::default()
            },
            ..Setup::new(original.setup.release)
        };
        if catalog_file.is_some() {
            setup.catalogs.chosen = Some(Ok(original.config.model.catalog.clone()));
        }

        let mut settings = original.config.portable();
        settings.values.shift_remove("apps");
        for server in original.servers.iter().filter(|server| server.app().is_none()) {
            let listing = Arc::new(server.portable_listing(setup.release));
            setup.add_server(Server::new(
                server.name(),
                ServerSource::Saved(None),
                ServerState::Ready(listing),
            ));
            if server.name() == APPS_SERVER {
                settings.set(&["mcp_servers", APPS_SERVER, "enabled"], false.into());
            }
        }
        setup.layers.push(Arc::new(Layer::new(LayerKind::User, None, settings)));

        let plan = Arc::new(Plan::new(setup));
        let left_out = left_out(original, &plan);
        Self {
            plan,
            catalog_file,
            left_out,
            unseen: original.unseen(),
        }
    }

    /// Writes the config and the servers' lists into a Codex home.
    pub fn write_home(&self, home: &Path, provider_url: &str, servers: Servers) -> anyhow::Result<()> {
        let toolscope = std::env::current_exe().context("cannot find toolscope's own program, to serve the lists")?;
        let mut config = self.plan.config.portable();
        for (index, server) in self.plan.servers.iter().enumerate() {
            let list = home.join(format!("list-{index}.json"));
            let pages = server.listing().map(|listing| saved_pages(listing)).unwrap_or_default();
            output::write_own(&list, pages.as_bytes())?;

            let is_required = servers == Servers::Required && server.obstacle().is_none();
            let mut set = |key, value| config.set(&["mcp_servers", server.name(), key], value);
            set("command", toolscope.to_string_lossy().into());
            set("args", json!(["serve", list.to_string_lossy()]));
            set("required", is_required.into());
        }
        if let Some(file) = &self.catalog_file {
            let file = std::path::absolute(file)?;
            config.set(&["model_catalog_json"], file.to_string_lossy().into());
        }
        self.redirect_provider(&mut config, provider_url);
        isolate(&mut config, provider_url);
        output::write_own(&home.join("config.toml"), toml_text::of(&config.values).as_bytes())?;
        Ok(())
    }

    /// Replaces the user's provider with one on loopback that has the same capabilities.
    fn redirect_provider(&self, config: &mut SettingsTable, url: &str) {
        let provider = &self.plan.config.provider;
        let (id, table) = if provider.cloud.is_some() {
            (provider.id.value.as_str(), cloud_provider(url))
        } else {
            let mut table = self.custom_provider(PROVIDER);
            table["base_url"] = format!("{url}/v1").into();
            table["request_max_retries"] = 0.into();
            table["stream_max_retries"] = 0.into();
            (PROVIDER, table)
        };
        config.set(&["model_provider"], id.into());
        config.set(&["model_providers"], json!({id: table}));
    }

    /// The table of a custom provider that allows the same kinds of web search as the user's.
    pub fn custom_provider(&self, name: &str) -> Value {
        let provider = &self.plan.config.provider;
        let settings = self.plan.config.portable();
        let mut table = settings
            .get(&["model_providers", &provider.id.value])
            .cloned()
            .unwrap_or_default();
        table["name"] = name.into();
        if provider.is_openai {
            table["supports_standalone_web_search"] = true.into();
        }
        table
    }
}

/// The table that sends a built-in cloud provider to `url`. Its models come with its id, and Codex accepts few other
/// keys for it. The made-up token keeps Codex from looking for an account.
pub fn cloud_provider(url: &str) -> Value {
    let auth = if cfg!(windows) {
        json!({"command": "cmd", "args": ["/c", "echo", "none"]})
    } else {
        json!({"command": "echo", "args": ["none"]})
    };
    json!({"base_url": format!("{url}/v1"), "auth": auth})
}

/// Adds the settings that keep Codex away from the network, the keychain and any project, and that let the probes work.
pub fn isolate(config: &mut SettingsTable, provider_url: &str) {
    config.set(&["chatgpt_base_url"], provider_url.into());
    config.set(&["check_for_update_on_startup"], false.into());
    config.set(&["cli_auth_credentials_store"], "file".into());
    config.set(&["mcp_oauth_credentials_store"], "file".into());
    config.set(&["analytics"], json!({"enabled": false}));
    config.set(&["project_root_markers"], json!([]));
    config.set(&["mcp_optional_startup_grace_ms"], 0.into());
    config.set(&["tool_output_token_limit"], OUTPUT_TOKENS.into());
    for name in FEATURES_OFF {
        config.set(&["features", name], false.into());
    }
}

/// The file that holds the plan's models. Codex needs it whole, and toolscope keeps only a few fields of each model.
fn catalog_file(plan: &Plan) -> Option<PathBuf> {
    let model = &plan.config.model;
    let file = match model.catalog_source {
        CatalogSource::Chosen => own_setup::chosen_catalog_file(&plan.setup)?,
        CatalogSource::Cached => codex_home::codex_home().join(codex_home::CACHED_CATALOG),
        CatalogSource::Bundled | CatalogSource::Provider => return None,
    };
    let has_the_plans_models = codex_home::read_catalog(&file).is_ok_and(|catalog| catalog == model.catalog);
    if has_the_plans_models { Some(file) } else { None }
}

/// Codex reads the machine's own config whatever its home is. Fails if that would let the run act outside its sandbox.
pub fn refuse_if_machine_overrules() -> anyhow::Result<()> {
    for (kind, file) in codex_home::layer_files(&codex_home::codex_home(), None) {
        if kind != LayerKind::User {
            refuse_if_overruled(&codex_home::read_layer(kind, &file))?;
        }
    }
    Ok(())
}

fn refuse_if_overruled(layer: &Layer) -> anyhow::Result<()> {
    if let Some(key) = unsafe_setting(layer) {
        bail!(
            "{} sets `{key}` for every run of Codex, so toolscope cannot isolate this run. \
             Save the setup with `toolscope snapshot`, and verify that on another machine",
            layer.label()
        );
    }
    Ok(())
}

fn unsafe_setting(layer: &Layer) -> Option<&'static str> {
    let table = layer.table()?;
    let is_set = |key: &&str| table.values.contains_key(*key);
    if let Some(key) = ALWAYS_UNSAFE.into_iter().find(is_set) {
        return Some(key);
    }
    // The trial's config is the user layer.
    if layer.kind <= LayerKind::User {
        return None;
    }
    if let Some(key) = UNSAFE_IF_OUTRANKING.into_iter().find(is_set) {
        return Some(key);
    }
    FEATURES_OFF
        .into_iter()
        .find(|&name| table.get(&["features", name]).is_some_and(|value| value != false))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_machine_wide_setting_that_cannot_be_overridden_stops_the_run() {
        let stops = |kind, setting| refuse_if_overruled(&Layer::from_settings(kind, &[setting]).unwrap()).is_err();
        assert!(stops(LayerKind::System, "notify=['say']") && !stops(LayerKind::System, "model_provider=corp"));
        assert!(stops(LayerKind::Managed, "model_provider=corp") && !stops(LayerKind::Managed, "model=gpt-5.5"));
        assert!(stops(LayerKind::Requirements, "features.hooks=true"));
        assert!(!stops(LayerKind::Requirements, "features.hooks=false"));
    }
}
