//! The whole input as one value.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::{
    AgentRole, AppsCache, CalibrationState, Capabilities, ExtraTool, Installation, Layer, LayerKind, PastSession,
    Plugin, Problem, Server, SettingsTable, SignIn,
};
use crate::engine::release::{Catalog, Exposure, Features, Frontend, Release};

/// Everything that a plan is made from. A what-if is a changed `Setup`, so cloning one is cheap.
#[derive(Clone)]
pub struct Setup {
    pub release: &'static Release,
    /// The version that was asked for or found installed, if `release` only stands in for it.
    pub stands_in_for: Option<String>,
    pub installation: Installation,
    /// The front end that a flag, a setting, a registry file or a what-if asks for.
    pub chosen_frontend: Option<Frontend>,
    /// The session whose front end is followed if none is chosen: the open rollout, or else the user's newest.
    pub past_session: Option<Arc<PastSession>>,
    pub sign_in: SignIn,
    pub apps_cache: AppsCache,
    /// The working directory of the session. Like Codex, this keeps a symbolic link that `-C` names.
    pub cwd: PathBuf,
    /// The root of the project that holds `cwd`.
    pub project_root: PathBuf,
    /// The main checkout of the git repository that holds `cwd`. For a linked worktree, that is another folder.
    pub repository: Option<PathBuf>,
    /// The real path of each of the project's folders that is reached through a symbolic link.
    pub real_paths: BTreeMap<PathBuf, PathBuf>,
    /// The config layers, including those that Codex skips. Of two layers of the same kind, the later one wins.
    pub layers: Vec<Arc<Layer>>,
    /// The installed plugins that some layer mentions.
    pub plugins: Vec<Arc<Plugin>>,
    pub roles: Vec<Arc<AgentRole>>,
    pub catalogs: Catalogs,
    /// The file of settings that an administrator has pushed to this Mac. toolscope does not read it.
    pub managed_preferences: Option<PathBuf>,
    /// The keys of the settings that name a file which Codex needs and which does not exist.
    pub missing_files: Vec<&'static str>,
    /// The feature defaults of an installed Codex that is not a known release.
    pub features: Option<Arc<Features>>,
    /// What is known of each server. A server that only a config names is absent until it is started.
    pub servers: BTreeMap<String, Arc<Server>>,
    /// The server that the user writes, if a project is open. Every other tool is then a rival.
    pub project_server: Option<String>,
    pub tools: Vec<Arc<ExtraTool>>,
    /// Whether Codex's built-in tools are part of the plan.
    pub builtins: bool,
    /// Whether the session is that of Codex's guardian reviewer.
    pub guardian: bool,
    pub capabilities: Capabilities,
    /// The exposures that a what-if forces, by tool id.
    pub exposures: BTreeMap<String, Exposure>,
}

/// The model catalogs that may replace the release's own.
#[derive(Clone, Default)]
pub struct Catalogs {
    /// The catalog that `model_catalog_json` names, or that a registry file holds.
    pub chosen: Option<Result<Arc<Catalog>, Problem>>,
    /// The catalog that Codex cached for a signed-in user.
    pub cached: Option<Arc<Catalog>>,
    /// The catalog inside an installed Codex that is not a known release.
    pub bundled: Option<Arc<Catalog>>,
}

impl Setup {
    pub fn new(release: &'static Release) -> Self {
        Self {
            release,
            stands_in_for: None,
            installation: Installation::default(),
            chosen_frontend: None,
            past_session: None,
            sign_in: SignIn::NoAccount,
            apps_cache: AppsCache::Unused,
            cwd: PathBuf::new(),
            project_root: PathBuf::new(),
            repository: None,
            real_paths: BTreeMap::new(),
            layers: Vec::new(),
            plugins: Vec::new(),
            roles: Vec::new(),
            catalogs: Catalogs::default(),
            managed_preferences: None,
            missing_files: Vec::new(),
            features: None,
            servers: BTreeMap::new(),
            project_server: None,
            tools: Vec::new(),
            builtins: true,
            guardian: false,
            capabilities: Capabilities::default(),
            exposures: BTreeMap::new(),
        }
    }

    /// The version of Codex that this is planned for, which need not be a known release.
    pub fn version(&self) -> &str {
        self.stands_in_for.as_ref().unwrap_or(&self.release.version)
    }

    /// Takes the known release nearest to `version`, and forgets what was read from a Codex of another version.
    /// Nothing changes if `version` is not a version number.
    pub fn follow_version(&mut self, version: &str) {
        let version = version.trim_start_matches('v');
        if version == self.version() {
            self.installation.is_assumed = false;
            return;
        }
        let Some(release) = Release::nearest(version) else {
            return;
        };

        self.release = release;
        self.stands_in_for = if version == release.version {
            None
        } else {
            Some(version.to_owned())
        };
        self.installation = Installation::default();
        self.features = None;
        self.catalogs.bundled = None;
    }

    pub fn frontend(&self) -> Frontend {
        let past = self.past_session.as_ref().map(|session| session.frontend);
        self.chosen_frontend.or(past).unwrap_or(Frontend::Exec)
    }

    /// The past session, if it used the front end that this is planned for.
    pub fn followed_session(&self) -> Option<&PastSession> {
        let session = self.past_session.as_deref()?;
        if session.frontend == self.frontend() {
            Some(session)
        } else {
            None
        }
    }

    /// The tools that the sources state, and then those of the front end's client that they do not.
    pub fn extra_tools(&self) -> impl Iterator<Item = &Arc<ExtraTool>> {
        let of_client = self.followed_session().into_iter().flat_map(|session| &session.tools);
        let is_new = |tool: &&Arc<ExtraTool>| self.tools.iter().all(|stated| stated.name != tool.name);
        self.tools.iter().chain(of_client.filter(is_new))
    }

    /// Whether this has the user's own Codex setup, and not only files or servers that were named.
    pub fn is_users_own(&self) -> bool {
        self.layers.iter().any(|layer| layer.kind == LayerKind::User)
    }

    /// Takes a profile that was measured on the Codex that this is planned for.
    pub fn follow_calibrated(&mut self, release: &'static Release) {
        if release.version != self.version() {
            self.installation = Installation::default();
        }
        self.release = release;
        self.stands_in_for = None;
        self.installation.calibration = CalibrationState::Settled;
        self.features = None;
        self.catalogs.bundled = None;
    }

    /// Whether `release` is exactly a known one, so that even what calibration cannot measure is known of it.
    pub fn is_known_release(&self) -> bool {
        self.stands_in_for.is_none() && self.release.calibration.is_none()
    }

    /// Whether any switch of `release` is only borrowed from another release than the one that this is planned for.
    pub fn has_unmeasured_switches(&self) -> bool {
        match &self.release.calibration {
            Some(calibration) => !calibration.unmeasured.is_empty(),
            None => self.stands_in_for.is_some(),
        }
    }

    pub fn is_unmeasured(&self, switch: &str) -> bool {
        match &self.release.calibration {
            Some(calibration) => calibration.unmeasured.iter().any(|key| key == switch),
            None => self.stands_in_for.is_some(),
        }
    }

    /// The other ways in which this Codex may read a history. There are none if all its switches were measured.
    pub fn history_variants(&self) -> Vec<&'static Release> {
        if !self.has_unmeasured_switches() {
            return Vec::new();
        }
        self.release.history_variants(|switch| self.is_unmeasured(switch))
    }

    pub fn add_server(&mut self, server: Server) {
        self.servers.insert(server.name.clone(), Arc::new(server));
    }

    /// Makes `name` the project's server. An author often has a released copy among the rivals, so that is taken out.
    pub fn make_room_for_project(&mut self, name: &str) {
        self.project_server = Some(name.to_owned());
        self.servers.remove(name);
        for layer in &mut self.layers {
            let Some(table) = layer.table() else {
                continue;
            };
            if layer.kind == LayerKind::CommandLine || table.get(&["mcp_servers", name]).is_none() {
                continue;
            }
            let mut table = table.clone();
            if let Some(servers) = table.values["mcp_servers"].as_object_mut() {
                servers.shift_remove(name);
            }
            *layer = Arc::new(Layer::new(layer.kind, layer.file.as_deref(), table));
        }
    }

    pub fn is_project_server(&self, source: &str) -> bool {
        self.project_server.as_deref() == Some(source)
    }

    /// Whether a project is open, and this source of tools is not its server.
    pub fn is_rival(&self, source: &str) -> bool {
        self.project_server.as_deref().is_some_and(|own| own != source)
    }

    /// The project's server alone, with no settings but those of the project and the command line.
    pub fn without_rivals(&self) -> Self {
        let mut alone = Self::new(self.release);
        alone.stands_in_for.clone_from(&self.stands_in_for);
        alone.features.clone_from(&self.features);
        alone.catalogs.bundled.clone_from(&self.catalogs.bundled);
        alone.builtins = self.builtins;
        alone.chosen_frontend = self.chosen_frontend;
        alone.project_server.clone_from(&self.project_server);
        alone.servers.clone_from(&self.servers);
        alone.servers.retain(|name, _| !self.is_rival(name));
        alone.layers.clone_from(&self.layers);
        alone.layers.retain(|layer| layer.kind == LayerKind::CommandLine);
        alone.assume_model();
        alone
    }

    /// Chooses the model for tools that come without a config.
    pub fn assume_model(&mut self) {
        let mut assumed = SettingsTable::default();
        assumed.set(&["model"], self.release.assumed_model.as_str().into());
        self.layers
            .push(Arc::new(Layer::new(LayerKind::Assumed, None, assumed)));
    }

    /// This setup with `KEY=VALUE` settings on top, as Codex's `-c` takes them.
    pub fn with_settings<S: AsRef<str>>(&self, settings: &[S]) -> Result<Self, Problem> {
        let mut changed = self.clone();
        if !settings.is_empty() {
            let layer = Layer::from_settings(LayerKind::WhatIf, settings)?;
            changed.layers.push(Arc::new(layer));
        }
        Ok(changed)
    }

    /// The feature flags of the Codex that this is planned for.
    pub fn features(&self) -> &Features {
        self.features.as_deref().unwrap_or(&self.release.features)
    }
}
