//! The conditions under which Codex is studied: a throwaway home, made-up models and servers, and a scripted provider.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::app_server::{AppServer, STEP_TIMEOUT, with_settings};
use crate::engine::input::SettingsTable;
use crate::engine::release::{Catalog, Features, Model, Release};
use crate::io::codex::installed::{Codex, Sandbox};
use crate::io::codex::verify::{ScriptedProvider, isolate};
use crate::io::write::{output, toml_text};

pub const PROVIDER: &str = "toolscope";
/// A certificate whose key was thrown away. Codex trusts it in place of the system's, which it would otherwise load
/// again for each thread, at half of the thread's cost.
const NOBODY: &str = include_str!("nobody.pem");
/// The fields in which a made-up model may differ from the assumed one.
const VARIED_FIELDS: [&str; 9] = [
    "slug",
    "supports_search_tool",
    "use_responses_lite",
    "tool_mode",
    "apply_patch_tool_type",
    "multi_agent_version",
    "shell_type",
    "experimental_supported_tools",
    "truncation_policy",
];

/// The Codex under study, with what it says of itself.
pub struct Lab {
    pub codex: Codex,
    pub version: String,
    pub features: Arc<Features>,
    pub catalog: Catalog,
    /// The model that the made-up ones are copies of. If Codex has one that calls `tool_search` itself, it is that.
    pub assumed_model: Model,
    /// The bundled models with all their fields, since Codex reads no shorter entry.
    entries: Vec<Value>,
}

/// Makes the calls of the model's one turn from the first request.
type Script = Box<dyn Fn(&Value) -> Vec<Value> + Send>;

/// A sandbox whose config is written, before Codex starts in it.
pub struct Bench {
    sandbox: Sandbox,
    pub rig: Rig,
}

/// The provider of a sandbox, and its folders.
pub struct Rig {
    provider: ScriptedProvider,
    script: Arc<Mutex<Script>>,
    pub home: PathBuf,
    pub work: PathBuf,
}

/// A running `codex app-server` in a sandbox.
pub struct ProbeSession {
    server: AppServer,
    pub rig: Rig,
    /// Whether threads are kept out of the session files. That is three times as fast.
    pub is_ephemeral: bool,
}

impl Lab {
    pub async fn open(codex: &Codex, version: &str) -> Result<Self> {
        let (features, printed) = tokio::join!(codex.features(), codex.print(&["debug", "models", "--bundled"]));
        let features = features.ok_or_else(|| codex.failure("lists no features"))?;
        let printed: Value = serde_json::from_str(&printed?).unwrap_or_default();
        let catalog: Catalog = serde_json::from_value(printed.clone())
            .map_err(|error| codex.failure(format!("lists models that cannot be read: {error}")))?;
        let assumed_model = assumed_model(&catalog).ok_or_else(|| codex.failure("lists no models"))?;

        let mut entries = printed["models"].as_array().cloned().unwrap_or_default();
        for entry in &mut entries {
            shorten_instructions(entry);
        }
        Ok(Self {
            codex: codex.clone(),
            version: version.to_owned(),
            assumed_model: assumed_model.clone(),
            features,
            catalog,
            entries,
        })
    }

    /// A sandbox in which Codex knows these made-up models besides its own. Without any, it keeps its own catalogs.
    pub async fn bench(&self, models: &[Model]) -> Result<Bench> {
        let script: Arc<Mutex<Script>> = Arc::new(Mutex::new(Box::new(|_| Vec::new())));
        let current = Arc::clone(&script);
        let turn = move |request: &Value| current.lock().unwrap_or_else(PoisonError::into_inner)(request);
        let provider = ScriptedProvider::start(turn)
            .await
            .context("cannot listen on loopback")?;
        let mut sandbox = Sandbox::new().context("cannot set up a temporary home for Codex")?;
        sandbox.proxy = Some(provider.url.clone());
        let rig = Rig {
            provider,
            script,
            home: sandbox.codex_home(),
            work: sandbox.work(),
        };

        let authority = rig.write("authorities/nobody.pem", NOBODY)?;
        sandbox.variables = vec![
            ("SSL_CERT_FILE", authority),
            ("SSL_CERT_DIR", rig.home.join("authorities")),
        ];

        let mut config = SettingsTable::default();
        config.set(&["skills", "bundled", "enabled"], false.into());
        config.set(&["model"], self.assumed_model.slug.as_str().into());
        config.set(&["model_provider"], PROVIDER.into());
        let provider = json!({
            "name": PROVIDER, "base_url": format!("{}/v1", rig.url()), "request_max_retries": 0, "stream_max_retries": 0,
        });
        config.set(&["model_providers", PROVIDER], provider);
        isolate(&mut config, rig.url());
        if !models.is_empty() {
            let file = rig.write("models.json", self.catalog_with(models).to_string())?;
            config.set(&["model_catalog_json"], file.to_string_lossy().into());
        }
        rig.write("config.toml", toml_text::of(&config.values))?;
        Ok(Bench { sandbox, rig })
    }

    pub async fn session(&self, models: &[Model]) -> Result<ProbeSession> {
        self.session_with(models, &[]).await
    }

    /// A session whose process has these settings, so that they are there before any thread.
    pub async fn session_with(&self, models: &[Model], settings: &[String]) -> Result<ProbeSession> {
        let Bench { sandbox, rig } = self.bench(models).await?;
        let server = AppServer::start(&self.codex, sandbox, settings).await?;
        Ok(ProbeSession { server, rig, is_ephemeral: true })
    }

    /// Runs a command of Codex's with these settings. Returns what it printed, or `None` if it failed, and its requests.
    pub async fn run(&self, bench: Bench, words: &[&str], settings: &[String]) -> (Option<String>, Vec<Value>) {
        let arguments = with_settings(words, settings);
        let printed = self.codex.run(&arguments, bench.sandbox, STEP_TIMEOUT).await;
        (printed.ok(), bench.rig.provider.take_requests())
    }

    pub fn has_feature(&self, name: &str) -> bool {
        self.features.default_of(name).is_some()
    }

    /// The made-up models are hidden, because the description of `spawn_agent` lists the others.
    fn catalog_with(&self, models: &[Model]) -> Value {
        let is_assumed = |entry: &&Value| entry["slug"] == self.assumed_model.slug.as_str();
        let mut template = self.entries.iter().find(is_assumed).cloned().unwrap_or_default();
        template["visibility"] = "hide".into();
        template["upgrade"] = Value::Null;

        // Of the other models, only the names and the short descriptions show in a tool.
        let mut entries = self.entries.clone();
        for entry in &mut entries {
            entry["model_messages"] = template["model_messages"].clone();
        }
        for model in models {
            let facts = json!(model);
            let mut entry = template.clone();
            for field in VARIED_FIELDS {
                entry[field] = facts[field].clone();
            }
            entry["input_modalities"] = json!(model.input_modalities);
            entries.push(entry);
        }
        json!({"models": entries})
    }
}

impl Rig {
    pub fn url(&self) -> &str {
        &self.provider.url
    }

    /// Writes a file, at a path that is absolute or inside the Codex home.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.home.join(path);
        output::write_own(&path, content.as_ref())?;
        Ok(path)
    }

    /// The settings of a required server that replays the text of a saved list.
    pub fn server(&self, name: &str, list: &str) -> Result<Value> {
        let toolscope = std::env::current_exe().context("cannot find toolscope's own program, to serve the lists")?;
        let file = self.write(format!("list-{name}.json"), list)?;
        Ok(json!({"command": toolscope.to_string_lossy(), "args": ["serve", file.to_string_lossy()], "required": true}))
    }

    /// Sets the calls that the model makes in its next turn.
    pub fn play(&self, script: impl Fn(&Value) -> Vec<Value> + Send + 'static) {
        *self.script.lock().unwrap_or_else(PoisonError::into_inner) = Box::new(script);
    }
}

impl ProbeSession {
    /// The requests of a turn in a new thread with these settings. There are none if Codex refuses them.
    pub async fn ask(&mut self, settings: Value) -> Result<Vec<Value>> {
        let params =
            json!({"cwd": self.rig.work.to_string_lossy(), "config": settings, "ephemeral": self.is_ephemeral});
        self.turn("thread/start", params).await
    }

    /// The requests of the next turn of a saved thread. There are none if Codex refuses its rollout.
    pub async fn resume(&mut self, thread: &str) -> Result<Vec<Value>> {
        self.turn(
            "thread/resume",
            json!({"threadId": thread, "modelProvider": PROVIDER, "excludeTurns": true}),
        )
        .await
    }

    async fn turn(&mut self, method: &str, params: Value) -> Result<Vec<Value>> {
        self.server.run_turn(method, params).await?;
        self.rig.play(|_| Vec::new());
        Ok(self.rig.provider.take_requests())
    }
}

fn assumed_model(catalog: &Catalog) -> Option<&Model> {
    let mut searching: Vec<&Model> = catalog
        .models
        .iter()
        .filter(|model| model.supports_search_tool)
        .collect();
    searching.retain(|model| model.tool_mode.is_none());
    let is_usual = |model: &Model| {
        Release::known()
            .iter()
            .any(|release| release.assumed_model == model.slug)
    };
    let best = searching
        .into_iter()
        .min_by_key(|model| (!is_usual(model), model.priority));
    best.or(catalog.default_model())
}

/// Instructions have no bearing on tools, and are most of a catalog, which Codex reads again for each thread.
fn shorten_instructions(entry: &mut Value) {
    for pointer in ["/base_instructions", "/model_messages/instructions_template"] {
        if let Some(text) = entry.pointer_mut(pointer) {
            *text = "Be brief.".into();
        }
    }
}
