//! The whole input as one value, as it was read.
//!
//! Nothing here is merged, filtered or judged. A what-if is a changed `Setup`, so cloning one is cheap.

mod extra;
mod launch;
mod layer;
mod listing;
mod problem;
mod server;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use extra::{ExtraKind, ExtraTool};
pub use launch::{Http, Launch, Stdio, Transport};
pub use layer::{Layer, LayerContent, LayerKind, Plugin, SettingsTable};
pub use listing::{Hints, Listing, Malformed, ToolEntry};
pub use problem::Problem;
pub use server::{Location, Server, ServerSource, ServerState};

use crate::engine::release::{Catalog, Exposure, Features, Release};

#[derive(Clone)]
pub struct Setup {
    pub release: &'static Release,
    /// The version that was asked for or found installed, if `release` only stands in for it.
    pub stands_in_for: Option<String>,
    /// The working directory of the session, and the root of its project.
    pub cwd: PathBuf,
    pub project_root: PathBuf,
    /// Config layers, those that Codex skips included. Of two of one kind, the later wins.
    pub layers: Vec<Arc<Layer>>,
    /// The installed plugins that some layer mentions.
    pub plugins: Vec<Arc<Plugin>>,
    pub catalogs: Catalogs,
    /// Feature defaults read from an installed Codex that is no known release.
    pub features: Option<Arc<Features>>,
    /// What is known of each server. One that only a config names, and that was never started, is absent.
    pub servers: BTreeMap<String, Arc<Server>>,
    pub tools: Vec<Arc<ExtraTool>>,
    pub builtins: bool,
    pub guardian: bool,
    pub capabilities: Capabilities,
    /// What-ifs that force an exposure, by tool id.
    pub exposures: BTreeMap<String, Exposure>,
}

/// The model catalogs that may replace the release's own.
#[derive(Clone, Default)]
pub struct Catalogs {
    /// What `model_catalog_json` names, or what a registry file holds.
    pub chosen: Option<Result<Arc<Catalog>, Problem>>,
    /// The one that Codex cached for a signed-in user.
    pub cached: Option<Arc<Catalog>>,
    /// The one inside an installed Codex that is no known release.
    pub bundled: Option<Arc<Catalog>>,
}

/// Overrides for what the model and provider can do. No Codex setting does this.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Capabilities {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub supports_search_tool: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace_tools: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub use_responses_lite: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub web_search: Option<bool>,
}

impl Capabilities {
    /// States one capability, by its name in a registry file.
    pub fn only(name: &str, value: bool) -> Self {
        serde_json::from_value(serde_json::json!({name: value})).unwrap_or_default()
    }

    /// These, with `lower` for those that they leave open.
    pub fn over(self, lower: Self) -> Self {
        Self {
            supports_search_tool: self.supports_search_tool.or(lower.supports_search_tool),
            namespace_tools: self.namespace_tools.or(lower.namespace_tools),
            use_responses_lite: self.use_responses_lite.or(lower.use_responses_lite),
            web_search: self.web_search.or(lower.web_search),
        }
    }

    pub fn stated(self) -> impl Iterator<Item = (&'static str, bool)> {
        let all = [
            ("supports_search_tool", self.supports_search_tool),
            ("namespace_tools", self.namespace_tools),
            ("use_responses_lite", self.use_responses_lite),
            ("web_search", self.web_search),
        ];
        all.into_iter().filter_map(|(name, value)| Some((name, value?)))
    }
}

impl Setup {
    pub fn new(release: &'static Release) -> Self {
        Self {
            release,
            stands_in_for: None,
            cwd: PathBuf::new(),
            project_root: PathBuf::new(),
            layers: Vec::new(),
            plugins: Vec::new(),
            catalogs: Catalogs::default(),
            features: None,
            servers: BTreeMap::new(),
            tools: Vec::new(),
            builtins: true,
            guardian: false,
            capabilities: Capabilities::default(),
            exposures: BTreeMap::new(),
        }
    }

    /// The version of Codex that this is planned for, which may be no known release.
    pub fn version(&self) -> &str {
        self.stands_in_for.as_ref().unwrap_or(&self.release.version)
    }

    /// Takes the known release nearest to `version`, and forgets what was read from a Codex of another version.
    /// Changes nothing if that is no version number.
    pub fn follow_version(&mut self, version: &str) {
        let version = version.trim_start_matches('v');
        if let Some(release) = Release::nearest(version).filter(|_| version != self.version()) {
            self.stands_in_for = (version != release.version).then(|| version.to_owned());
            (self.release, self.features, self.catalogs.bundled) = (release, None, None);
        }
    }

    pub fn add_server(&mut self, server: Server) {
        self.servers.insert(server.name.clone(), Arc::new(server));
    }

    /// This setup with `KEY=VALUE` settings on top, as Codex's `-c` takes them.
    pub fn with_settings<S: AsRef<str>>(&self, settings: &[S]) -> Result<Self, Problem> {
        let mut changed = self.clone();
        if !settings.is_empty() {
            changed
                .layers
                .push(Arc::new(Layer::from_settings(LayerKind::WhatIf, settings)?));
        }
        Ok(changed)
    }

    pub fn features(&self) -> &Features {
        self.features.as_deref().unwrap_or(&self.release.features)
    }
}
