//! The part of a setup that a real Codex can be given, and the Codex home that gives it.
//!
//! Codex gets the merged settings and not the user's files, so no hook, server or provider of the user's can run.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, bail};
use serde_json::json;

use super::probes::OUTPUT_TOKENS;
use crate::engine::config::CatalogSource;
use crate::engine::input::{Catalogs, Layer, LayerKind, Server, ServerSource, ServerState, SettingsTable, Setup};
use crate::engine::plan::Plan;
use crate::engine::registry::ServerPlan;
use crate::engine::release::limits::APPS_SERVER;
use crate::engine::text;
use crate::io::load::{codex_home, own_setup};
use crate::io::write::snapshot::saved_pages;
use crate::io::write::{output, toml_text};

/// Features that run the user's programs, reach the network, or ask another model first.
const FEATURES_OFF: [&str; 5] = ["hooks", "plugins", "apps", "memories", "shell_snapshot"];
const PROVIDER: &str = "toolscope";

pub struct Trial {
    /// The prediction for what Codex is given.
    pub plan: Arc<Plan>,
    pub catalog_file: Option<PathBuf>,
    /// What the original setup has beyond that.
    pub left_out: Vec<String>,
}

impl Trial {
    pub fn of(original: &Plan) -> Self {
        let setup = &original.setup;
        let catalog_file = catalog_file(original);
        let chosen = catalog_file.as_ref().map(|_| Ok(original.config.model.catalog.clone()));
        let mut settings = original.config.portable();
        let mut trial = Setup {
            stands_in_for: setup.stands_in_for.clone(),
            features: setup.features.clone(),
            catalogs: Catalogs {
                chosen,
                cached: None,
                bundled: setup.catalogs.bundled.clone(),
            },
            ..Setup::new(setup.release)
        };
        for server in &original.servers {
            let listing = Arc::new(server.portable_listing(setup.release));
            trial.add_server(Server::new(
                server.name(),
                ServerSource::Saved(None),
                ServerState::Ready(listing),
            ));
            if server.name() == APPS_SERVER {
                settings.set(&["mcp_servers", APPS_SERVER, "enabled"], false.into());
            }
        }
        trial.layers.push(Arc::new(Layer::new(LayerKind::User, None, settings)));
        Self {
            plan: Arc::new(Plan::new(trial)),
            left_out: left_out(original, catalog_file.is_some()),
            catalog_file,
        }
    }

    /// Writes the config and the lists. With `waits`, Codex waits for each server that should start, or fails.
    pub fn furnish(&self, home: &Path, url: &str, waits: bool) -> anyhow::Result<()> {
        let toolscope = std::env::current_exe().context("cannot find toolscope's own program, to serve the lists")?;
        let mut config = self.plan.config.portable();
        for (at, server) in self.plan.servers.iter().enumerate() {
            let list = home.join(format!("list-{at}.json"));
            let pages = server.listing().map(|listing| saved_pages(listing)).unwrap_or_default();
            output::write_own(&list, pages.as_bytes())?;
            let mut set = |key, value| config.set(&["mcp_servers", server.name(), key], value);
            set("command", toolscope.to_string_lossy().into());
            set("args", json!(["serve", list.to_string_lossy()]));
            set("required", (waits && server.obstacle().is_none()).into());
        }
        if let Some(file) = &self.catalog_file {
            config.set(
                &["model_catalog_json"],
                std::path::absolute(file)?.to_string_lossy().into(),
            );
        }
        self.redirect_provider(&mut config, url);
        let fixed = [
            ("chatgpt_base_url", json!(url)),
            ("check_for_update_on_startup", json!(false)),
            ("cli_auth_credentials_store", json!("file")),
            ("mcp_oauth_credentials_store", json!("file")),
            ("analytics", json!({"enabled": false})),
            ("project_root_markers", json!([])),
            ("mcp_optional_startup_grace_ms", json!(0)),
            ("tool_output_token_limit", json!(OUTPUT_TOKENS)),
        ];
        config.values.extend(fixed.map(|(key, value)| (key.to_owned(), value)));
        FEATURES_OFF
            .iter()
            .for_each(|name| config.set(&["features", name], false.into()));
        output::write_own(&home.join("config.toml"), toml_text::of(&config.values).as_bytes())?;
        Ok(())
    }

    /// Puts a provider on loopback that can do what the user's can.
    fn redirect_provider(&self, config: &mut SettingsTable, url: &str) {
        let provider = &self.plan.config.provider;
        let base_url = format!("{url}/v1");
        let (id, table) = if provider.is_bedrock() {
            // Its models come with its id. It takes no other key, and a token keeps it from looking for an account.
            (
                provider.id.value.as_str(),
                json!({"base_url": base_url, "auth": {"command": "echo", "args": ["none"]}}),
            )
        } else {
            let mut table = self.provider_abilities(PROVIDER);
            table["base_url"] = base_url.into();
            table["request_max_retries"] = 0.into();
            table["stream_max_retries"] = 0.into();
            (PROVIDER, table)
        };
        config.set(&["model_provider"], id.into());
        config.set(&["model_providers"], json!({id: table}));
    }

    /// The table of a custom provider that allows the same kinds of web search as the user's.
    pub fn provider_abilities(&self, name: &str) -> serde_json::Value {
        let provider = &self.plan.config.provider;
        let own = self
            .plan
            .config
            .portable()
            .get(&["model_providers", &provider.id.value])
            .cloned();
        let mut table = own.unwrap_or_default();
        table["name"] = name.into();
        if provider.is_openai {
            table["supports_standalone_web_search"] = true.into();
        }
        table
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
    codex_home::read_catalog(&file)
        .is_ok_and(|catalog| catalog == model.catalog)
        .then_some(file)
}

fn left_out(plan: &Plan, has_catalog_file: bool) -> Vec<String> {
    let (setup, config) = (&plan.setup, &plan.config);
    let servers = |holds: fn(&ServerPlan) -> bool| -> Vec<&str> {
        plan.servers
            .iter()
            .filter(|server| server.config.is_on() && holds(server))
            .map(|server| server.name())
            .collect()
    };
    let forced = setup
        .capabilities
        .stated()
        .map(|(name, _)| name)
        .chain(setup.guardian.then_some("guardian"));
    let forced = forced
        .chain((!setup.builtins).then_some("no built-ins"))
        .chain(setup.exposures.keys().map(|id| &**id));
    let extra: Vec<&str> = plan
        .tools
        .iter()
        .filter(|tool| tool.extra_kind().is_some())
        .map(|tool| &*tool.id)
        .collect();
    let given = config.portable();
    let keys = config.settings.table().values.keys().map(String::as_str);
    let handled = [
        "mcp_servers",
        "model_providers",
        "model_catalog_json",
        "projects",
        "plugins",
    ];
    let is_on = |name: &&str| {
        config.settings.origin(&["features", name]).is_some() && config.settings.feature_named(name).value
    };
    let lists = [
        (
            "Servers that gave no list",
            servers(|server| server.listing().is_none()),
        ),
        (
            "What a plugin adds to the descriptions of",
            servers(|server| server.config.plugin.is_some()),
        ),
        (
            "What a connector changes for",
            servers(|server| server.connector().is_some()),
        ),
        ("Tools that no Codex config can add", extra),
        ("What-ifs that no Codex config can state", forced.collect()),
        (
            "Features that were turned off for the run",
            FEATURES_OFF.into_iter().filter(is_on).collect(),
        ),
        (
            "Settings that Codex was not given, as none is known to bear on tools",
            keys.filter(|key| !given.values.contains_key(*key) && !handled.contains(key))
                .collect(),
        ),
    ];
    let lists = lists.into_iter().filter(|(_, names)| !names.is_empty());
    let files = config
        .layers
        .iter()
        .filter(|used| used.layer.file.is_some() && used.layer.table().is_some());
    let has_own_models = matches!(
        config.model.catalog_source,
        CatalogSource::Chosen | CatalogSource::Cached
    );
    let notes = [
        (
            files.count() > 1,
            "Which config files count, and how they merge: Codex was given the merged settings.",
        ),
        (
            has_own_models && !has_catalog_file,
            "This setup's model catalog: Codex used the one that it has built in.",
        ),
        (
            config.provider.is_openai,
            "What a ChatGPT account adds, such as its apps: Codex ran without one.",
        ),
    ];
    let notes = notes
        .into_iter()
        .filter(|&(holds, _)| holds)
        .map(|(_, note)| note.to_owned());
    lists
        .map(|(what, names)| format!("{what}: {}.", text::some_of(&names, 8)))
        .chain(notes)
        .collect()
}

/// Codex reads the machine's own config whatever its home is. Some of those settings would act on the world.
pub fn refuse_if_overruled(layer: &Layer) -> anyhow::Result<()> {
    let Some(table) = layer.table() else { return Ok(()) };
    let always = ["mcp_servers", "notify", "otel", "log_dir", "sqlite_home"];
    let outranking = ["model_provider", "model_providers", "chatgpt_base_url", "analytics"];
    let outranks = layer.kind > LayerKind::User;
    let mut keys = always.iter().chain(outranking.iter().filter(|_| outranks));
    let feature = FEATURES_OFF
        .iter()
        .find(|name| outranks && table.get(&["features", name]).is_some_and(|on| on != false));
    match keys.find(|key| table.values.contains_key(**key)).or(feature) {
        Some(key) => bail!(
            "{} sets `{key}` for every run of Codex, so this one could not be kept to itself. \
             Save the setup with `toolscope snapshot`, and verify that on another machine",
            layer.label()
        ),
        None => Ok(()),
    }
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
