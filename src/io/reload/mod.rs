//! Load, watch and plan again: the one loop that both faces use.
//!
//! A command calls [`settle`] and gets one plan. The explorer calls [`spawn`] and gets a new one after every change.
//! Both block or run on a thread of their own, and need a tokio runtime to have been entered.

mod background;
mod given_servers;
mod live_servers;
mod open_history;
pub mod watch;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

pub use background::{Command, QUIET, Update, WorkspaceHandle, spawn};

use crate::engine::config::Config;
use crate::engine::input::{Problem, Server, Setup};
use crate::engine::plan::{Plan, limit_repeated_text};
use crate::engine::release::Release;
use crate::io::load::cache::Cache;
use crate::io::load::inputs::Inputs;
use crate::io::load::loader::{HistorySource, Loaded, load};
use crate::io::rollout::LoadedHistory;
use given_servers::GivenServers;
use live_servers::LiveServers;
use open_history::FollowedHistory;

/// Everything that the sources give at one moment.
#[derive(Clone)]
pub struct Scene {
    pub plan: Arc<Plan>,
    pub history: Option<LoadedHistory>,
    /// Sources that have never been readable.
    pub failures: Vec<Problem>,
    /// Sources that cannot be read now, and stand as they last could.
    pub stale: Vec<Problem>,
    pub notices: Vec<String>,
}

enum Message {
    Command(Command),
    SourceChanged(PathBuf),
    CodeChanged(PathBuf),
    WatchFailed(String),
    Server(live_servers::Ticket, Box<Server>),
}

struct Workspace {
    inputs: Inputs,
    /// The release, and nothing else.
    base: Setup,
    cache: Cache,
    loaded: Loaded,
    outside: GivenServers,
    fleet: LiveServers,
    recorded: FollowedHistory,
    /// A rollout from the picker, in place of any that the sources name.
    picked: Option<PathBuf>,
    plan: Option<Arc<Plan>>,
}

/// Reads every source, waits until each live server has answered or failed, and stops them again.
pub fn settle(inputs: Inputs) -> Result<Scene, Problem> {
    let (sender, messages) = channel();
    let mut workspace = Workspace::open(inputs, sender)?;
    while workspace.recorded.step() {}
    if workspace.loaded.failures.is_empty() && workspace.recorded.problem.is_none() {
        workspace.wait_for_servers(&messages);
    }
    let scene = workspace.scene();
    workspace.fleet.stop();
    Ok(scene)
}

/// A setup with the release that was asked for, or else the installed one, or else the newest known.
///
/// An installed Codex that is no known release is asked for its models and feature defaults.
pub fn base_setup(inputs: &Inputs) -> Result<Setup, Problem> {
    let mut setup = Setup::new(Release::newest());
    if let Some(version) = &inputs.release {
        let complaint = format!("expected a version of Codex, such as {}", setup.version());
        Release::nearest(version).ok_or_else(|| Problem::new("--release", complaint))?;
        setup.follow_version(version);
        if setup.stands_in_for.is_none() {
            return Ok(setup);
        }
    }
    tokio::runtime::Handle::current().block_on(async {
        let Ok(installed) = inputs.codex.version().await else {
            return;
        };
        if inputs.release.is_none() {
            setup.follow_version(&installed);
        }
        if setup.stands_in_for == Some(installed) {
            (setup.features, setup.catalogs.bundled) = tokio::join!(inputs.codex.features(), inputs.codex.catalog());
        }
    });
    Ok(setup)
}

impl Workspace {
    fn open(inputs: Inputs, sender: Sender<Message>) -> Result<Self, Problem> {
        let base = base_setup(&inputs)?;
        let mut cache = Cache::default();
        let loaded = load(&inputs, &base, &mut cache);
        let (outside, fleet) = (GivenServers::of(&inputs), LiveServers::new(&inputs, sender));
        let mut recorded = FollowedHistory::default();
        recorded.open(loaded.history.clone(), loaded.setup.release);
        Ok(Self {
            inputs,
            base,
            cache,
            loaded,
            outside,
            fleet,
            recorded,
            picked: None,
            plan: None,
        })
    }

    fn reload(&mut self) {
        self.loaded = load(&self.inputs, &self.base, &mut self.cache);
        let history = self
            .picked
            .clone()
            .map(HistorySource::File)
            .or(self.loaded.history.clone());
        self.recorded.open(history, self.loaded.setup.release);
    }

    fn wait_for_servers(&mut self, messages: &Receiver<Message>) {
        self.start_servers();
        while self.fleet.is_starting()
            && let Ok(Message::Server(ticket, server)) = messages.recv()
        {
            self.hear(ticket, *server);
        }
    }

    /// Returns the server's name if its state has changed.
    fn hear(&mut self, ticket: live_servers::Ticket, server: Server) -> Option<String> {
        let server = self.fleet.hear(ticket, server)?;
        if self.outside.learn_name(&server, &self.loaded.setup) {
            self.start_servers();
        }
        Some(server.name.clone())
    }

    /// Makes the running servers those that the settings now call for.
    fn start_servers(&mut self) {
        let setup = self.configured();
        self.fleet.follow(&Config::resolve(&setup), &setup);
    }

    /// The setup, without what live servers have said.
    fn configured(&self) -> Setup {
        let mut setup = self.loaded.setup.clone();
        setup.layers.extend(self.outside.layer(&self.loaded.setup));
        setup
    }

    fn scene(&mut self) -> Scene {
        let mut setup = self.configured();
        setup
            .servers
            .extend(self.fleet.servers().map(|server| (server.name.clone(), server.clone())));
        // Adding the tools of a history makes a plan too, so the limit is applied both before and after it.
        let mut too_large = limit_repeated_text(&mut setup);
        self.recorded.feed(&mut setup);
        too_large.extend(limit_repeated_text(&mut setup));
        let plan = self
            .plan
            .insert(Arc::new(Plan::following(setup, self.plan.as_deref())))
            .clone();
        let Loaded { mut failures, mut stale, notices, .. } = self.loaded.clone();
        failures.extend(too_large);
        let history = self.recorded.snapshot.clone();
        if history.is_some() { &mut stale } else { &mut failures }.extend(self.recorded.problem.clone());
        Scene { plan, history, failures, stale, notices }
    }
}
