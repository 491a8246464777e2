//! The live servers: which of them run, and what each has reported. This is the only place that starts one.

use std::collections::{BTreeMap, HashMap};
use std::mem::discriminant;
use std::sync::Arc;
use std::sync::mpsc::Sender;

use futures_util::future::join_all;

use super::consent::OwnServers;
use super::message::{Message, RunId};
use crate::engine::config::{Config, ServerConfig};
use crate::engine::input::{Launch, Server, ServerSource, ServerState, Setup};
use crate::engine::registry::starts;
use crate::engine::release::Release;
use crate::io::load::inputs::Inputs;
use crate::io::mcp::{self, Build};
use crate::io::project::Project;

pub struct LiveServers {
    servers: BTreeMap<String, LiveServer>,
    /// What the user confirmed in the explorer. A confirmation is for one command, and lapses if that changes.
    confirmed: HashMap<String, Launch>,
    /// Whether the user passed `--start-servers`.
    may_start_all: bool,
    /// A server that is wanted even if Codex would not start it.
    start_anyway: Option<String>,
    last_run: RunId,
    sender: Sender<Message>,
}

struct LiveServer {
    launch: Launch,
    build: Option<Build>,
    /// The server's latest report.
    server: Arc<Server>,
    /// There is no run while the server waits for consent.
    run: Option<Run>,
}

/// Dropping a run stops its server.
struct Run {
    id: RunId,
    handle: mcp::ServerHandle,
}

/// A server that the settings call for.
struct Wanted<'a> {
    name: &'a str,
    launch: &'a Launch,
    build: Option<&'a Build>,
    has_consent: bool,
}

impl LiveServer {
    fn is_as(&self, wanted: &Wanted) -> bool {
        self.launch == *wanted.launch && self.build.as_ref() == wanted.build && self.run.is_some() == wanted.has_consent
    }
}

impl LiveServers {
    pub fn new(inputs: &Inputs, sender: Sender<Message>) -> Self {
        Self {
            servers: BTreeMap::new(),
            confirmed: HashMap::new(),
            may_start_all: inputs.start_servers,
            start_anyway: inputs.start_anyway.clone(),
            last_run: RunId::default(),
            sender,
        }
    }

    pub fn servers(&self) -> impl Iterator<Item = &Arc<Server>> {
        self.servers.values().map(|live| &live.server)
    }

    pub fn by_name(&self) -> BTreeMap<String, Arc<Server>> {
        self.servers()
            .map(|server| (server.name.clone(), server.clone()))
            .collect()
    }

    pub fn is_starting(&self) -> bool {
        !self.starting().is_empty()
    }

    /// The names of the servers that have neither answered nor failed yet.
    pub fn starting(&self) -> Vec<&str> {
        let starting = self
            .servers()
            .filter(|server| matches!(server.state, ServerState::Starting));
        starting.map(|server| server.name.as_str()).collect()
    }

    /// Lets a server start with this command, even if Codex would not start it.
    pub fn allow(&mut self, name: String, launch: Launch) {
        self.confirmed.insert(name, launch);
    }

    /// Stops the named server, or all of them, so that the next [`Self::follow`] starts them afresh.
    pub fn forget(&mut self, name: Option<&str>) {
        match name {
            Some(name) => self.servers.retain(|other, _| other != name),
            None => self.servers.clear(),
        }
    }

    /// Starts and stops servers to match the config. One whose command is unchanged keeps running, even if renamed.
    pub fn follow(&mut self, config: &Config, setup: &Setup, own_servers: &OwnServers, project: Option<&Project>) {
        // Whatever is left in here at the end is dropped, and so stopped.
        let mut previous = std::mem::take(&mut self.servers);

        for server in config.servers.values() {
            let Some(mut wanted) = self.wanted(server, setup, own_servers) else {
                continue;
            };
            if let Some(project) = project
                && project.server_name == server.name
            {
                // A confirmation of the server alone does not cover its build.
                wanted.has_consent = self.may_start_all || own_servers.contains(wanted.name, wanted.launch);
                wanted.build = project.build.as_ref();
            }
            let live = match take_reusable(&mut previous, &wanted, config) {
                Some(live) => live,
                None => self.start(&wanted, setup.release),
            };
            self.servers.insert(server.name.clone(), live);
        }
    }

    /// Stores a server's report. Returns the server if its state or its list has changed.
    pub fn update(&mut self, run_id: RunId, mut report: Server) -> Option<Arc<Server>> {
        let live = self
            .servers
            .values_mut()
            .find(|live| live.run.as_ref().is_some_and(|run| run.id == run_id))?;

        let has_same_state = discriminant(&report.state) == discriminant(&live.server.state);
        let has_same_list = report.listing().map(Arc::as_ptr) == live.server.listing().map(Arc::as_ptr);
        // The server may have been renamed since its run began.
        report.name.clone_from(&live.server.name);
        live.server = Arc::new(report);

        if has_same_state && has_same_list {
            None
        } else {
            Some(live.server.clone())
        }
    }

    /// Stops every server, and waits until all have ended.
    pub fn stop(self) {
        let runs = self.servers.into_values().filter_map(|live| live.run);
        let stopping = join_all(runs.map(|run| run.handle.stop()));
        tokio::runtime::Handle::current().block_on(stopping);
    }

    fn wanted<'a>(&self, server: &'a ServerConfig, setup: &Setup, own_servers: &OwnServers) -> Option<Wanted<'a>> {
        let name = server.name.as_str();
        // A saved list stands in for the server of its name.
        if setup.servers.contains_key(name) {
            return None;
        }
        let launch = server.launch.as_ref()?;

        let is_confirmed = self.confirmed.get(name) == Some(launch);
        let is_asked_for = is_confirmed || self.start_anyway.as_deref() == Some(name);
        if !is_asked_for && !starts(server, setup.release) {
            return None;
        }

        let has_consent = is_confirmed || self.may_start_all || own_servers.contains(name, launch);
        Some(Wanted { name, launch, build: None, has_consent })
    }

    /// Starts the server if it has consent. Otherwise it waits for that.
    fn start(&mut self, wanted: &Wanted, release: &'static Release) -> LiveServer {
        let (state, run) = if wanted.has_consent {
            (ServerState::Starting, Some(self.run(wanted, release)))
        } else {
            log::info!("not starting server {}: it needs consent", wanted.name);
            (ServerState::NeedsConsent, None)
        };
        let source = ServerSource::Live(mcp::describe(wanted.launch));
        LiveServer {
            launch: wanted.launch.clone(),
            build: wanted.build.cloned(),
            server: Arc::new(Server::new(wanted.name, source, state)),
            run,
        }
    }

    fn run(&mut self, wanted: &Wanted, release: &'static Release) -> Run {
        let id = self.last_run.next();
        self.last_run = id;

        let sender = self.sender.clone();
        let report = move |server| {
            // Nobody listens once the workspace has stopped.
            sender.send(Message::Server(id, Box::new(server))).ok();
        };
        Run {
            id,
            handle: mcp::start(
                wanted.name,
                wanted.launch.clone(),
                wanted.build.cloned(),
                release,
                report,
            ),
        }
    }
}

/// Takes from `previous` a server that is already as wanted: the one of that name, or one whose name is gone.
fn take_reusable(previous: &mut BTreeMap<String, LiveServer>, wanted: &Wanted, config: &Config) -> Option<LiveServer> {
    if let Some(live) = previous.remove(wanted.name)
        && live.is_as(wanted)
    {
        return Some(live);
    }

    let was_renamed = |name: &String, live: &mut LiveServer| !config.servers.contains_key(name) && live.is_as(wanted);
    let (_, mut live) = previous.extract_if(.., was_renamed).next()?;
    wanted.name.clone_into(&mut Arc::make_mut(&mut live.server).name);
    Some(live)
}
