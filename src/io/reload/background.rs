//! Runs the workspace on a thread of its own, which plans again whenever a file or a server changes.

use std::path::Path;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::message::{Command, Message};
use super::watch::{RestartSchedule, WatchEvent, WatchMethod, WatchScope, Watcher};
use super::workspace::{Scene, Workspace};
use crate::engine::input::{Problem, ServerState};
use crate::io::load::inputs::Inputs;
use crate::io::rollout::LoadedHistory;
use crate::io::write::code::{Judged, Proposal, RestartTrial, TrialResult};

/// One save causes several events. They are over after this much quiet, or at the latest after `LONGEST_WAIT`.
pub const QUIET: Duration = Duration::from_millis(20);
/// This is enough once the system has said that the file is completely written.
const QUIET_WHEN_FINISHED: Duration = Duration::from_millis(2);
const LONGEST_WAIT: Duration = Duration::from_millis(100);

pub enum Update {
    /// A new scene, with what has changed and how long planning took, unless only a server's stderr has changed.
    Scene(Scene, Option<(String, Duration)>),
    /// The end of a [`Command::Apply`]. It comes before the scene that shows its effect.
    Applied(Result<TrialResult, Problem>),
    /// More of the same history has been read.
    History(LoadedHistory),
    /// The workspace could not be opened, so there will never be a scene.
    Failed(Problem),
}

pub struct WorkspaceHandle {
    sender: Sender<Message>,
    thread: JoinHandle<()>,
}

impl WorkspaceHandle {
    pub fn send(&self, command: Command) {
        self.sender.send(Message::Command(command)).ok();
    }

    /// Stops the workspace, and waits up to `patience` for its servers to exit.
    pub fn stop(self, patience: Duration) {
        self.send(Command::Stop);
        let (done, finished) = channel();
        std::thread::spawn(move || done.send(self.thread.join()));
        finished.recv_timeout(patience).ok();
    }
}

pub fn spawn(inputs: Inputs, report: impl Fn(Update) + Send + 'static) -> WorkspaceHandle {
    let (sender, messages) = channel();
    let runtime = tokio::runtime::Handle::current();
    let own_sender = sender.clone();
    let thread = std::thread::spawn(move || {
        let _entered = runtime.enter();
        let started = Instant::now();
        match Workspace::open(inputs, own_sender.clone()) {
            Ok(workspace) => Follower::new(workspace, &own_sender, messages).run(started, &report),
            Err(problem) => report(Update::Failed(problem)),
        }
    });
    WorkspaceHandle { sender, thread }
}

/// Keeps a workspace up to date.
struct Follower {
    workspace: Workspace,
    sender: Sender<Message>,
    messages: Receiver<Message>,
    has_begun_calibration: bool,
    /// A watcher that could not be made is here as the reason why.
    source_watcher: Result<Watcher, String>,
    code_watcher: Option<Result<Watcher, String>>,
    restarts: RestartSchedule,
    /// A write to source code that waits for its servers to restart.
    trial: Option<RestartTrial>,
    /// Why some path could not be watched at the last attempt.
    watch_error: Option<String>,
    /// The first error that a running watcher has reported since the user last asked for a reload.
    later_watch_error: Option<String>,
}

/// What a batch of messages calls for.
#[derive(Default)]
struct Work {
    reload: bool,
    start_servers: bool,
    plan: bool,
    stop: bool,
    apply: Option<Proposal>,
    /// What has changed, in words for the user.
    cause: Option<String>,
}

impl Work {
    fn reload_because(&mut self, cause: impl Into<String>) {
        self.reload = true;
        self.start_servers_because(cause);
    }

    fn start_servers_because(&mut self, cause: impl Into<String>) {
        self.start_servers = true;
        self.plan = true;
        self.cause = Some(cause.into());
    }
}

impl Follower {
    fn new(workspace: Workspace, sender: &Sender<Message>, messages: Receiver<Message>) -> Self {
        let inputs = &workspace.inputs;
        let method = if inputs.poll {
            WatchMethod::Polling
        } else {
            WatchMethod::Events
        };
        let source_watcher = watcher(WatchScope::Sources, method, sender.clone());
        let code_watcher = if inputs.restart_on.is_empty() && inputs.project.is_none() {
            None
        } else {
            Some(watcher(WatchScope::Code, method, sender.clone()))
        };
        Self {
            workspace,
            sender: sender.clone(),
            messages,
            has_begun_calibration: false,
            source_watcher,
            code_watcher,
            restarts: RestartSchedule::default(),
            trial: None,
            watch_error: None,
            later_watch_error: None,
        }
    }

    fn run(mut self, mut started: Instant, report: &dyn Fn(Update)) {
        self.watch();
        if self.workspace.inputs.ask_codex {
            self.workspace.ask_codex();
        }
        let mut work = Work {
            start_servers: self.workspace.loaded.failures.is_empty(),
            plan: true,
            cause: Some("opened".into()),
            ..Work::default()
        };
        while !work.stop {
            self.perform(work, started, report);
            work = self.wait_for_work();
            started = Instant::now();
        }
        if let Some(trial) = self.trial {
            trial.give_up();
        }
        self.workspace.live_servers.stop();
    }

    fn wait_for_work(&mut self) -> Work {
        let mut work = Work::default();
        let was_looping = self.restarts.looping_file().is_some();
        if let Some(first) = self.next_message() {
            let deadline = Instant::now() + LONGEST_WAIT;
            self.handle(first, &mut work);
            let mut quiet = QUIET;
            while Instant::now() < deadline
                && let Ok(message) = self.messages.recv_timeout(quiet)
            {
                quiet = match message {
                    Message::SourceFinished => QUIET_WHEN_FINISHED,
                    _ => QUIET,
                };
                self.handle(message, &mut work);
            }
        }

        if let Some(path) = self.restarts.take_due(Instant::now()) {
            log::info!("restarting the servers, because {} changed", path.display());
            // A change to a project's code does not concern its rivals.
            let project = self.workspace.inputs.project.as_ref();
            let only = project.map(|project| project.server_name.as_str());
            self.workspace.live_servers.forget(only);
            work.start_servers_because(format!("{} changed, restarting", file_name(&path)));
        } else if !was_looping && self.restarts.looping_file().is_some() {
            // The notice about the loop needs a new scene.
            work.plan = true;
        }
        work
    }

    /// Waits for a message, but only for as long as there is nothing else to do.
    fn next_message(&self) -> Option<Message> {
        if self.workspace.history.has_more() {
            return self.messages.try_recv().ok();
        }
        match self.restarts.due() {
            Some(due) => self
                .messages
                .recv_timeout(due.saturating_duration_since(Instant::now()))
                .ok(),
            None => self.messages.recv().ok(),
        }
    }

    fn handle(&mut self, message: Message, work: &mut Work) {
        match message {
            Message::Command(command) => self.obey(command, work),
            Message::Server(run_id, server) => {
                work.plan = true;
                if let Some(name) = self.workspace.take_report(run_id, *server) {
                    self.restarts.note_activity(Instant::now());
                    work.cause.get_or_insert(format!("server {name} changed"));
                }
            }
            Message::Judged(run_id, verdict) => work.plan |= self.workspace.judge.take_answer(run_id, verdict),
            Message::CodexAnswered(answer) => {
                self.workspace.take_answer(answer);
                work.start_servers_because("Codex answered");
            }
            Message::Calibrated(base) => {
                work.start_servers_because(format!("asked Codex {} how it behaves", base.version()));
                self.workspace.take_calibration(*base);
            }
            Message::SourceChanged(path) if self.workspace.history.is_following(&path) => {
                self.workspace.history.look_again();
            }
            Message::SourceChanged(path) => work.reload_because(format!("{} changed", file_name(&path))),
            Message::CodeChanged(path) if self.is_project_file(&path) => {}
            Message::SourceFinished => {}
            Message::CodeChanged(path) => {
                let now = Instant::now();
                if self.workspace.live_servers.is_starting() {
                    self.restarts.note_activity(now);
                }
                self.restarts.note_change(path, now);
            }
            Message::WatchFailed(error) => {
                if self.later_watch_error.is_none() {
                    log::warn!("{error}");
                    self.later_watch_error = Some(error);
                    work.plan = true;
                }
            }
        }
    }

    fn is_project_file(&self, path: &Path) -> bool {
        let project = self.workspace.inputs.project.as_ref();
        project.is_some_and(|project| project.is_own_file(path))
    }

    fn obey(&mut self, command: Command, work: &mut Work) {
        match command {
            Command::Reload => {
                self.later_watch_error = None;
                work.reload_because("read again");
            }
            Command::OpenHistory(path) => {
                self.workspace.picked_history = path;
                work.reload_because("history changed");
            }
            Command::Restart(name) => {
                self.workspace.live_servers.forget(name.as_deref());
                work.start_servers_because("restarting");
            }
            Command::Start(servers) => {
                for (name, launch) in servers {
                    self.workspace.live_servers.allow(name, launch);
                }
                work.start_servers_because("starting");
            }
            Command::Agree(project) => {
                self.workspace.agree(&project);
                work.start_servers_because("starting");
            }
            Command::Apply(proposal) => {
                work.apply = Some(Proposal::clone(&proposal));
                work.start_servers_because("restarting");
            }
            Command::AskCodex => {
                self.workspace.ask_codex();
                work.start_servers_because("asking Codex");
            }
            Command::Stop => work.stop = true,
        }
    }

    fn perform(&mut self, work: Work, started: Instant, report: &dyn Fn(Update)) {
        if work.reload {
            self.workspace.reload();
            self.watch();
        }
        self.begin_calibration();
        if work.start_servers {
            self.workspace.start_servers();
        }
        if let Some(proposal) = work.apply {
            self.begin_trial(proposal, report);
        }
        self.judge_trial(report);

        let history = &mut self.workspace.history;
        let session_before = history.session.clone();
        let problem_before = history.problem.clone();
        let has_read_more = history.step();
        if work.plan || history.session != session_before || history.problem != problem_before {
            let mut scene = self.workspace.scene();
            scene.notices.extend(self.notices());
            scene.plan.prepare(scene.plan.way());
            report(Update::Scene(scene, work.cause.map(|cause| (cause, started.elapsed()))));
        } else if has_read_more && let Some(loaded) = history.loaded.clone() {
            report(Update::History(loaded));
        }
    }

    fn begin_trial(&mut self, proposal: Proposal, report: &dyn Fn(Update)) {
        match RestartTrial::begin(proposal, &self.workspace.live_servers.by_name()) {
            Ok(trial) => {
                self.restart(&trial.servers());
                self.trial = Some(trial);
            }
            Err(problem) => report(Update::Applied(Err(problem))),
        }
    }

    /// Does nothing until the trial's servers have answered or failed.
    fn judge_trial(&mut self, report: &dyn Fn(Update)) {
        let servers = self.workspace.live_servers.by_name();
        let is_starting = |name: &String| {
            servers
                .get(name)
                .is_some_and(|server| matches!(server.state, ServerState::Starting))
        };
        let Some(trial) = self.trial.take_if(|trial| !trial.servers().iter().any(is_starting)) else {
            return;
        };

        let names = trial.servers();
        match trial.judge(&servers) {
            Judged::Again(trial) => {
                self.restart(&names);
                self.trial = Some(trial);
            }
            Judged::Done(result) => {
                if result.disproof.is_some() {
                    self.restart(&names);
                }
                report(Update::Applied(Ok(result)));
            }
        }
    }

    fn restart(&mut self, names: &[String]) {
        for name in names {
            self.workspace.live_servers.forget(Some(name));
        }
        self.workspace.start_servers();
    }

    /// Calibrates in the background, the first time that the sources wait for it.
    fn begin_calibration(&mut self) {
        if !self.has_begun_calibration
            && let Some(calibration) = self.workspace.pending_calibration()
        {
            self.has_begun_calibration = true;
            let sender = self.sender.clone();
            tokio::spawn(async move { sender.send(Message::Calibrated(Box::new(calibration.await))).ok() });
        }
    }

    /// What the user should know about the watching.
    fn notices(&self) -> Vec<String> {
        let mut notices = Vec::new();
        if let Some(path) = self.restarts.looping_file() {
            notices.push(format!(
                "{} changes after every restart, so restarts are slowed down. If a server writes it, add it to \
                 .gitignore or move it out of the watched folder. Its path is {}.",
                file_name(path),
                path.display()
            ));
        }
        if let Some(error) = self.watch_error.as_ref().or(self.later_watch_error.as_ref()) {
            notices.push(error.clone());
        }
        notices
    }

    /// Watches the sources that were just read, and the servers' code.
    fn watch(&mut self) {
        let source_error = self.watch_sources().err();
        let code_error = match &mut self.code_watcher {
            Some(Ok(watcher)) => watcher.watch(&self.workspace.inputs.code_paths()).err(),
            Some(Err(error)) => Some(error.clone()),
            None => None,
        };
        self.watch_error = source_error.or(code_error);
    }

    fn watch_sources(&mut self) -> Result<(), String> {
        let watcher = self.source_watcher.as_mut().map_err(|error| error.clone())?;
        loop {
            let mut paths = self.workspace.loaded.watched.clone();
            if let Some(history) = &self.workspace.picked_history {
                paths.push(history.clone());
            }
            let has_new_folder = watcher.watch(&paths)?;
            if !has_new_folder {
                return Ok(());
            }
            // That folder may have changed between being read and being watched.
            self.workspace.reload();
        }
    }
}

/// A watcher that turns what it sees into messages.
fn watcher(scope: WatchScope, method: WatchMethod, sender: Sender<Message>) -> Result<Watcher, String> {
    Watcher::new(scope, method, move |event| {
        let message = match (event, scope) {
            (WatchEvent::Changed(path), WatchScope::Sources) => Message::SourceChanged(path),
            (WatchEvent::Changed(path), WatchScope::Code) => Message::CodeChanged(path),
            (WatchEvent::Finished, WatchScope::Sources) => Message::SourceFinished,
            (WatchEvent::Finished, WatchScope::Code) => return,
            (WatchEvent::Failed(error), _) => Message::WatchFailed(error),
        };
        sender.send(message).ok();
    })
}

fn file_name(path: &Path) -> String {
    match path.file_name() {
        Some(name) => name.to_string_lossy().into_owned(),
        None => "a file".into(),
    }
}
