//! One source of Codex settings, such as a config file or the command line.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Problem, SettingsTable};

/// Where a layer comes from. The kinds are in order of precedence, so a later one wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LayerKind {
    /// What toolscope assumes for tool lists that come without a config.
    Assumed,
    Plugin,
    /// The file of a sub-agent's role.
    Role,
    System,
    User,
    Profile,
    Project,
    /// A config file that was named as a source.
    File,
    /// The `config` of a registry file.
    Registry,
    /// What a rollout or a captured request says of its session.
    Recorded,
    CommandLine,
    Managed,
    /// An administrator's `requirements.toml`, which restricts the other layers.
    Requirements,
    WhatIf,
}

impl LayerKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Assumed => "assumed",
            Self::Plugin => "plugin",
            Self::Role => "role",
            Self::System => "system",
            Self::User => "user",
            Self::Profile => "profile",
            Self::Project => "project",
            Self::File => "file",
            Self::Registry => "registry file",
            Self::Recorded => "recorded session",
            Self::CommandLine => "command line",
            Self::Managed => "managed",
            Self::Requirements => "requirements",
            Self::WhatIf => "what-if",
        }
    }
}

#[derive(PartialEq)]
pub struct Layer {
    pub kind: LayerKind,
    pub file: Option<PathBuf>,
    pub content: LayerContent,
}

#[derive(PartialEq)]
pub enum LayerContent {
    /// The file does not exist. It is still watched.
    Missing,
    Broken(Problem),
    Read(SettingsTable),
}

/// A plugin that a config names.
#[derive(PartialEq)]
pub struct Plugin {
    /// The id has the form `NAME@MARKET`.
    pub id: String,
    /// The name that Codex adds to each tool's description and search text.
    pub display_name: String,
    pub is_installed: bool,
    pub format: PluginFormat,
    /// The folder of the version that is in use.
    pub root: PathBuf,
    /// Its servers, under `mcp_servers` as in a config.
    pub layer: Arc<Layer>,
    /// The servers that its files name, and that Codex never reads.
    pub dropped: Vec<DroppedServer>,
    /// The connector id of each app that it uses, by its own name for the app.
    pub apps: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PluginFormat {
    /// Codex's own manifest, or one for Claude Code or Cursor.
    #[default]
    Codex,
    /// Codex holds the tools of such a plugin to tighter limits.
    AgentPlugins,
}

#[derive(Clone, Debug, PartialEq)]
pub struct DroppedServer {
    pub name: String,
    pub problem: Problem,
}

/// A role for sub-agents whose file defines servers.
#[derive(PartialEq)]
pub struct AgentRole {
    pub name: String,
    pub layer: Arc<Layer>,
}

impl Plugin {
    /// A plugin of Codex's own format that has these servers and nothing else.
    pub fn new(id: &str, root: PathBuf, layer: Arc<Layer>) -> Self {
        Self {
            id: id.to_owned(),
            display_name: id.split('@').next().unwrap_or(id).to_owned(),
            is_installed: true,
            format: PluginFormat::Codex,
            root,
            layer,
            dropped: Vec::new(),
            apps: BTreeMap::new(),
        }
    }
}

impl Layer {
    pub fn new(kind: LayerKind, file: Option<&Path>, table: SettingsTable) -> Self {
        Self {
            kind,
            file: file.map(Path::to_path_buf),
            content: LayerContent::Read(table),
        }
    }

    /// A layer of `KEY=VALUE` words, as Codex's `-c` takes them.
    pub fn from_settings<S: AsRef<str>>(kind: LayerKind, settings: &[S]) -> Result<Self, Problem> {
        let mut table = SettingsTable::default();
        for setting in settings {
            let (key, value) = setting.as_ref().split_once('=').unwrap_or_default();
            if key.trim().is_empty() {
                return Err(Problem::new("-c", "expected KEY=VALUE, such as -c web_search=live"));
            }
            table
                .assign(key, value)
                .map_err(|too_deep| Problem::new(kind.name(), too_deep))?;
        }
        Ok(Self::new(kind, None, table))
    }

    /// The layer's settings, if it could be read.
    pub fn table(&self) -> Option<&SettingsTable> {
        match &self.content {
            LayerContent::Read(table) => Some(table),
            LayerContent::Missing | LayerContent::Broken(_) => None,
        }
    }

    /// The file's path, or else the layer's kind.
    pub fn label(&self) -> String {
        match &self.file {
            Some(file) => file.display().to_string(),
            None => self.kind.name().to_owned(),
        }
    }
}
