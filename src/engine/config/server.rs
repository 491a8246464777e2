//! One `[mcp_servers.NAME]` table.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::settings::{SettingsReader, default};
use super::{Origin, Setting, Skip};
use crate::engine::input::{Http, Launch, LayerKind, Setup, Stdio, Transport};
use crate::engine::release::Surface;
use crate::engine::release::limits::STARTUP_TIMEOUT;

pub const STDIO_KEYS: [&str; 5] = ["command", "args", "env", "env_vars", "cwd"];
pub const HTTP_KEYS: [&str; 6] = [
    "url",
    "bearer_token_env_var",
    "http_headers",
    "env_http_headers",
    "http_headers_helper",
    "oauth_resource",
];
/// The settings that can make a project trusted.
const TRUST_KEYS: [&str; 2] = ["projects", "sandbox_mode"];
const STRINGS: &str = "a list of strings";
const STRING_TABLE: &str = "a table of strings";

#[derive(Clone)]
pub struct ServerConfig {
    pub name: String,
    /// The table in which a config changes this server: under `mcp_servers`, or under its plugin.
    pub table: Vec<String>,
    /// Where it is defined. A saved list needs no definition.
    pub definition: Option<Origin>,
    /// Set if only a layer that Codex skips defines it.
    pub skipped: Option<Skip>,
    /// Set if an administrator's list of servers leaves it out.
    pub forbidden: Option<Origin>,
    /// The plugin that brings it, without its market.
    pub plugin: Option<String>,
    pub launch: Option<Launch>,
    /// Whether a file outside the user's own Codex setup has a say in what is run, or in whether it is.
    pub needs_consent: bool,
    pub enabled: Setting<bool>,
    pub required: Setting<bool>,
    pub enabled_tools: Option<Setting<Vec<String>>>,
    pub disabled_tools: Option<Setting<Vec<String>>>,
    pub omit_tools_from: Option<Setting<Vec<Surface>>>,
    pub schema_budget: Option<Setting<NonZero<usize>>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum PassedVariable {
    Name(String),
    Table { name: String },
}

impl ServerConfig {
    /// A relative `cwd` is joined to `base`.
    pub(super) fn read(name: &str, base: &Path, setup: &Setup, reader: &mut SettingsReader) -> Self {
        let mut table = TableReader {
            path: vec!["mcp_servers".into(), name.into()],
            reader,
        };
        let settings = table.reader.settings;
        let reads_budget = setup.release.behaviour.reads_schema_budget;
        Self {
            name: name.to_owned(),
            definition: settings.definition(&table.path),
            skipped: None,
            forbidden: None,
            plugin: setup.servers.get(name).and_then(|server| server.plugin.clone()),
            launch: table.launch(base, setup),
            needs_consent: table.needs_consent(),
            enabled: table.switch("enabled", true),
            required: table.switch("required", false),
            enabled_tools: table.read("enabled_tools", STRINGS),
            disabled_tools: table.read("disabled_tools", STRINGS),
            omit_tools_from: table.read(
                "omit_tools_from",
                "a list of \"direct\", \"deferred\" and \"code_mode\"",
            ),
            schema_budget: reads_budget
                .then(|| table.read("tool_input_schema_max_bytes", "above 0"))
                .flatten(),
            table: table.path,
        }
    }

    /// Applies what a config says of a plugin's server.
    pub(super) fn under_plugin(mut self, id: &str, reader: &mut SettingsReader) -> Self {
        let path = ["plugins", id, "mcp_servers", &self.name].map(str::to_owned).to_vec();
        let mut table = TableReader { path, reader };
        self.needs_consent |= table.is_foreign(&["plugins", id]);
        self.enabled = table.read("enabled", "true or false").unwrap_or(self.enabled);
        self.enabled_tools = table.read("enabled_tools", STRINGS).or(self.enabled_tools);
        self.disabled_tools = table.read("disabled_tools", STRINGS).or(self.disabled_tools);
        Self {
            plugin: id.split('@').next().map(str::to_owned),
            table: table.path,
            ..self
        }
    }

    /// The path at which a config sets one of its keys.
    pub fn path<'a>(&'a self, keys: &[&'a str]) -> Vec<&'a str> {
        self.table
            .iter()
            .map(String::as_str)
            .chain(keys.iter().copied())
            .collect()
    }

    /// Whether a config can set this key for it. For a plugin's server it can set only a few.
    pub fn takes(&self, key: &str) -> bool {
        self.plugin.is_none() || ["enabled", "enabled_tools", "disabled_tools"].contains(&key)
    }

    /// Whether `omit_tools_from` leaves its tools no place at all.
    pub fn is_hidden(&self) -> bool {
        self.omit_tools_from
            .as_ref()
            .is_some_and(|omitted| Surface::ALL.iter().all(|place| omitted.value.contains(place)))
    }

    /// Whether Codex counts it as one of its servers.
    pub fn is_on(&self) -> bool {
        self.enabled.value && self.skipped.is_none() && self.forbidden.is_none()
    }
}

struct TableReader<'a, 'b> {
    path: Vec<String>,
    reader: &'a mut SettingsReader<'b>,
}

impl TableReader<'_, '_> {
    fn at(&self, key: &str) -> Vec<String> {
        [&self.path[..], &[key.to_owned()]].concat()
    }

    fn read<T: DeserializeOwned>(&mut self, key: &str, must_be: &str) -> Option<Setting<T>> {
        self.reader.read(&self.at(key), must_be)
    }

    fn value<T: DeserializeOwned>(&mut self, key: &str, must_be: &str) -> Option<T> {
        self.read(key, must_be).map(|setting| setting.value)
    }

    fn switch(&mut self, key: &str, otherwise: bool) -> Setting<bool> {
        self.read(key, "true or false")
            .unwrap_or_else(|| default(&[&self.path[0], &self.path[1], key], otherwise))
    }

    fn is_foreign<S: AsRef<str>>(&self, path: &[S]) -> bool {
        let mut kinds = self.reader.settings.set_by(path);
        kinds.any(|kind| matches!(kind, LayerKind::File | LayerKind::Registry | LayerKind::Recorded))
    }

    fn needs_consent(&self) -> bool {
        let is_of_project = self
            .reader
            .settings
            .set_by(&self.path)
            .any(|kind| kind == LayerKind::Project);
        let is_vouched_for = is_of_project && TRUST_KEYS.iter().any(|key| self.is_foreign(&[key]));
        is_vouched_for
            || STDIO_KEYS
                .iter()
                .chain(&HTTP_KEYS)
                .chain(&["enabled"])
                .any(|key| self.is_foreign(&self.at(key)))
    }

    fn launch(&mut self, base: &Path, setup: &Setup) -> Option<Launch> {
        let has = |key| self.reader.settings.table().get(&self.at(key)).is_some();
        let (transport, foreign_keys, owner) = if has("command") {
            (
                Transport::Stdio(self.stdio(base, &setup.cwd)?),
                &HTTP_KEYS[..],
                "command",
            )
        } else if has("url") {
            (Transport::Http(self.http()?), &STDIO_KEYS[..], "url")
        } else {
            // A saved list stands in for the transport.
            if !setup.servers.contains_key(&self.path[1]) {
                self.reader
                    .refuse(&self.path, "has neither `command` nor `url` (invalid transport)");
            }
            return None;
        };
        for key in foreign_keys {
            self.reader
                .refuse(&self.at(key), &format!("cannot stand beside `{owner}`"));
        }
        self.reader
            .refuse(&self.at("bearer_token"), "is not supported: use `bearer_token_env_var`");
        Some(Launch { transport, timeout: self.timeout() })
    }

    fn stdio(&mut self, base: &Path, session_folder: &Path) -> Option<Stdio> {
        let passed = self
            .value::<Vec<PassedVariable>>("env_vars", "a list of variable names")
            .unwrap_or_default();
        Some(Stdio {
            command: self.value("command", "a string")?,
            args: self.value("args", STRINGS).unwrap_or_default(),
            env: self.value::<BTreeMap<_, _>>("env", STRING_TABLE).unwrap_or_default(),
            env_vars: passed
                .into_iter()
                .map(|(PassedVariable::Name(name) | PassedVariable::Table { name })| name)
                .collect(),
            cwd: self
                .value::<PathBuf>("cwd", "a path")
                .map_or_else(|| session_folder.to_owned(), |cwd| base.join(cwd)),
        })
    }

    fn http(&mut self) -> Option<Http> {
        Some(Http {
            url: self.value("url", "a string")?,
            bearer_token_env_var: self.value("bearer_token_env_var", "a variable's name"),
            headers: self.value("http_headers", STRING_TABLE).unwrap_or_default(),
            env_headers: self.value("env_http_headers", STRING_TABLE).unwrap_or_default(),
            headers_helper: self.value("http_headers_helper", "a command"),
        })
    }

    fn timeout(&mut self) -> Duration {
        let millis = self
            .value("startup_timeout_ms", "a whole number")
            .map(Duration::from_millis);
        let seconds = self
            .value("startup_timeout_sec", "a number")
            .map(Duration::try_from_secs_f64);
        if let Some(Err(_)) = seconds {
            self.reader
                .refuse(&self.at("startup_timeout_sec"), "must be 0 or more seconds");
        }
        seconds.and_then(Result::ok).or(millis).unwrap_or(STARTUP_TIMEOUT)
    }
}
