//! Holds the loaded sources, the live servers and the open history, and makes a plan from them.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use tokio::runtime::Handle;

use super::asked_servers::AskedServers;
use super::base_setup::{base_setup, calibrated_base, own_base_setup};
use super::config_judge::ConfigJudge;
use super::consent::OwnServers;
use super::given_servers::GivenServers;
use super::last_lists::LastLists;
use super::live_servers::LiveServers;
use super::message::{Message, RunId};
use super::open_history::FollowedHistory;
use crate::engine::config::Config;
use crate::engine::input::{CalibrationState, Problem, Server, Setup};
use crate::engine::plan::{Plan, limit_repeated_text};
use crate::io::codex::real_home::ServerStatus;
use crate::io::load::cache::Cache;
use crate::io::load::inputs::Inputs;
use crate::io::load::loaded::{HistorySource, Loaded};
use crate::io::load::loader::load;
use crate::io::load::own_setup;
use crate::io::project::{Project, agreement};
use crate::io::rollout::LoadedHistory;

/// A shorter wait for servers is not worth a message.
const QUIET_WAIT: Duration = Duration::from_secs(1);

/// Everything that the sources give at one moment.
#[derive(Clone)]
pub struct Scene {
    pub plan: Arc<Plan>,
    pub history: Option<LoadedHistory>,
    pub project: Option<Arc<Project>>,
    /// Whether nothing is started, because the user has not agreed to the project's commands.
    pub awaits_agreement: bool,
    /// The problems of sources that have never been readable.
    pub failures: Vec<Problem>,
    /// The problems of sources that cannot be read now. The plan has their last good content.
    pub stale: Vec<Problem>,
    pub notices: Vec<String>,
}

/// Reads every source, waits until each live server has answered or failed, and stops the servers again.
///
/// If Codex has to be calibrated first, `announce` gets its version, and the result is dropped when that is done.
/// `on_wait` gets the names of the servers that keep it waiting: first after a second, and then whenever they change.
pub fn settle<T>(
    inputs: Inputs,
    announce: impl FnOnce(&str) -> T,
    mut on_wait: impl FnMut(&[&str]),
) -> Result<Scene, Problem> {
    let (sender, messages) = channel();
    let mut workspace = Workspace::open(inputs, sender)?;
    if let Some(calibration) = workspace.pending_calibration() {
        let _announcement = announce(workspace.base.version());
        workspace.take_calibration(Handle::current().block_on(calibration));
    }
    while workspace.history.has_more() {
        workspace.history.step();
    }

    if workspace.loaded.failures.is_empty() && workspace.history.problem.is_none() {
        // Codex goes first, because some servers cannot run twice at once.
        if workspace.inputs.ask_codex {
            workspace.ask_codex();
            workspace.wait_for_servers(&messages, &mut on_wait);
        }
        workspace.start_servers();
        workspace.wait_for_servers(&messages, on_wait);
    }

    let scene = workspace.scene();
    workspace.live_servers.stop();
    Ok(scene)
}

pub(super) struct Workspace {
    pub inputs: Inputs,
    pub loaded: Loaded,
    pub live_servers: LiveServers,
    pub judge: ConfigJudge,
    pub history: FollowedHistory,
    /// A rollout from the explorer's picker. It takes the place of any history that the sources name.
    pub picked_history: Option<PathBuf>,
    /// The empty setup on which each load builds `loaded`.
    base: Setup,
    /// The empty setup on which each load builds `own_setup`.
    own_base: Setup,
    /// What the user's own inputs give without any other source. Only this decides what may start unasked.
    own_setup: Setup,
    cache: Cache,
    given_servers: GivenServers,
    last_lists: LastLists,
    /// The fingerprint of the project's commands that the user agreed to in this run, in case it could not be stored.
    agreed_commands: Option<String>,
    asked_servers: AskedServers,
    sender: Sender<Message>,
    /// The next plan reuses what it can of the last one.
    last_plan: Option<Arc<Plan>>,
}

impl Workspace {
    /// Reads the sources. No server is started yet.
    pub fn open(inputs: Inputs, sender: Sender<Message>) -> Result<Self, Problem> {
        let base = base_setup(&inputs)?;
        let own_base = own_base_setup(&inputs, &base)?;
        let mut cache = Cache::default();
        let mut workspace = Self {
            loaded: load(&inputs, &base, &mut cache),
            own_setup: own_setup::load_alone(&inputs, &own_base, &mut cache),
            judge: ConfigJudge::new(sender.clone()),
            live_servers: LiveServers::new(&inputs, sender.clone()),
            asked_servers: AskedServers::default(),
            sender,
            given_servers: GivenServers::of(&inputs),
            history: FollowedHistory::default(),
            picked_history: None,
            agreed_commands: None,
            last_lists: LastLists::default(),
            last_plan: None,
            inputs,
            base,
            own_base,
            cache,
        };
        workspace.judge.ask(&workspace.inputs, &workspace.loaded.setup);
        workspace.open_history();
        Ok(workspace)
    }

    /// Reads the sources again.
    pub fn reload(&mut self) {
        let project_problem = self.reload_project().err();
        self.loaded = load(&self.inputs, &self.base, &mut self.cache);
        self.loaded.stale.extend(project_problem);
        self.own_setup = own_setup::load_alone(&self.inputs, &self.own_base, &mut self.cache);
        self.judge.ask(&self.inputs, &self.loaded.setup);
        self.open_history();
    }

    /// The calibration that the sources wait for. They need none if they name their own release, or cannot be read.
    pub fn pending_calibration(&self) -> Option<impl Future<Output = Setup> + use<>> {
        let is_pending = self.loaded.setup.installation.calibration == CalibrationState::Pending;
        if !is_pending || !self.loaded.failures.is_empty() {
            return None;
        }
        Some(calibrated_base(self.inputs.codex.clone(), self.base.clone()))
    }

    /// Reads everything again on top of a new base. The servers have to start again, since Codex may greet them otherwise.
    pub fn take_calibration(&mut self, base: Setup) {
        self.own_base = base.clone();
        self.base = base;
        self.history = FollowedHistory::default();
        self.live_servers.forget(None);
        self.reload();
    }

    fn reload_project(&mut self) -> Result<(), Problem> {
        let Some(known) = &self.inputs.project else {
            return Ok(());
        };
        let project = Project::read(&known.file)?;
        if project != **known {
            self.inputs.open_project(Arc::new(project));
            self.given_servers = GivenServers::of(&self.inputs);
        }
        Ok(())
    }

    pub fn agree(&mut self, project: &Project) {
        self.agreed_commands = Some(agreement::fingerprint(project));
        if let Err(problem) = agreement::record(project) {
            self.loaded.notices.push(problem.to_string());
        }
    }

    fn awaits_agreement(&self) -> bool {
        let Some(project) = self.inputs.project_to_agree_to() else {
            return false;
        };
        self.agreed_commands != Some(agreement::fingerprint(project))
    }

    fn open_history(&mut self) {
        let source = match &self.picked_history {
            Some(path) => Some(HistorySource::File(path.clone())),
            None => self.loaded.history.clone(),
        };
        self.history.open(source, &self.loaded.setup);
    }

    /// Starts and stops servers, so that those run which the settings call for and the user has consented to.
    pub fn start_servers(&mut self) {
        let own_setup = self.with_given_servers(&self.own_setup);
        let own_servers = if self.awaits_agreement() {
            OwnServers::default()
        } else {
            OwnServers::of(&own_setup, &self.given_servers.names(&self.loaded.setup))
        };

        let setup = self.with_given_servers(&self.loaded.setup);
        let project = self.inputs.project.as_deref();
        self.live_servers
            .follow(&Config::resolve(&setup), &setup, &own_servers, project);
    }

    /// Asks the user's Codex for its servers. The answer comes as a message.
    pub fn ask_codex(&mut self) {
        self.asked_servers
            .ask(&self.inputs, &self.own_setup, self.sender.clone());
    }

    pub fn take_answer(&mut self, answer: Result<Vec<ServerStatus>, String>) {
        self.asked_servers.take_answer(answer);
        // Codex has refreshed its caches.
        self.reload();
    }

    fn wait_for_servers(&mut self, messages: &Receiver<Message>, mut on_wait: impl FnMut(&[&str])) {
        let quiet_until = Instant::now() + QUIET_WAIT;
        while self.live_servers.is_starting() || self.judge.is_waiting || self.asked_servers.is_waiting() {
            let message = match quiet_until.checked_duration_since(Instant::now()) {
                Some(time_left) => messages.recv_timeout(time_left),
                None => {
                    if self.live_servers.is_starting() {
                        on_wait(&self.live_servers.starting());
                    }
                    messages.recv().map_err(RecvTimeoutError::from)
                }
            };
            match message {
                Ok(Message::Server(run_id, server)) => {
                    self.take_report(run_id, *server);
                }
                Ok(Message::Judged(run_id, verdict)) => {
                    self.judge.take_answer(run_id, verdict);
                }
                Ok(Message::CodexAnswered(answer)) => self.take_answer(answer),
                Err(RecvTimeoutError::Timeout) => {}
                Ok(_) | Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    }

    /// Stores a server's report. Returns the server's name if its state or its list has changed.
    pub fn take_report(&mut self, run_id: RunId, report: Server) -> Option<String> {
        let server = self.live_servers.update(run_id, report)?;
        let was_renamed = self.given_servers.learn_name(&server, &self.loaded.setup);
        if was_renamed {
            self.start_servers();
        }
        Some(server.name.clone())
    }

    /// A copy of `setup` that also defines the servers from the command line.
    fn with_given_servers(&self, setup: &Setup) -> Setup {
        let mut setup = setup.clone();
        if let Some(layer) = self.given_servers.layer(&self.loaded.setup) {
            setup.layers.push(layer);
        }
        setup
    }

    /// Makes a plan from all that is known now.
    pub fn scene(&mut self) -> Scene {
        let mut setup = self.with_given_servers(&self.loaded.setup);
        setup.installation.config_verdict = self.judge.verdict.clone();
        self.last_lists.add_servers(self.live_servers.servers(), &mut setup);
        self.asked_servers.add_to(&mut setup);

        // Adding the tools of a history makes a plan too, so the limit is applied both before and after it.
        let mut failures = self.loaded.failures.clone();
        failures.extend(limit_repeated_text(&mut setup));
        self.history.add_to(&mut setup);
        failures.extend(limit_repeated_text(&mut setup));

        let plan = Arc::new(Plan::following(setup, self.last_plan.as_deref()));
        self.last_plan = Some(plan.clone());

        let history = self.history.loaded.clone();
        let mut stale = self.loaded.stale.clone();
        if let Some(problem) = self.history.problem.clone() {
            if history.is_some() {
                stale.push(problem);
            } else {
                failures.push(problem);
            }
        }
        let mut notices = self.loaded.notices.clone();
        notices.extend(self.asked_servers.notice());
        Scene {
            plan,
            history,
            project: self.inputs.project.clone(),
            awaits_agreement: self.awaits_agreement(),
            failures,
            stale,
            notices,
        }
    }
}
