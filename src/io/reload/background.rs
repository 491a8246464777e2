//! The workspace on a thread of its own, planning again whenever a file or a server changes.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::watch::Watcher;
use super::{Message, Scene, Workspace};
use crate::engine::input::{Launch, Problem};
use crate::io::load::inputs::Inputs;
use crate::io::rollout::LoadedHistory;

/// One save is several events. They are over after this much quiet, or at the latest after `LONGEST_WAIT`.
pub const QUIET: Duration = Duration::from_millis(20);
const LONGEST_WAIT: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub enum Command {
    Reload,
    /// One live server, or all.
    Restart(Option<String>),
    /// The user's yes to these servers, with the commands that were shown.
    Start(Vec<(String, Launch)>),
    /// `None` goes back to the history that the sources name.
    OpenHistory(Option<PathBuf>),
    Stop,
}

pub enum Update {
    /// With what has changed and how long the new plan took, unless it was only a server's stderr.
    Scene(Scene, Option<(String, Duration)>),
    /// More of the same history.
    History(LoadedHistory),
    /// There will never be a scene.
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

    /// Gives the servers until `patience` is over to leave on their own.
    pub fn stop(self, patience: Duration) {
        self.send(Command::Stop);
        let (done, finished) = channel();
        std::thread::spawn(move || done.send(self.thread.join()));
        finished.recv_timeout(patience).ok();
    }
}

pub fn spawn(inputs: Inputs, report: impl Fn(Update) + Send + 'static) -> WorkspaceHandle {
    let (sender, messages) = channel();
    let (runtime, own_sender) = (tokio::runtime::Handle::current(), sender.clone());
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

struct Follower {
    workspace: Workspace,
    messages: Receiver<Message>,
    sources: notify::Result<Watcher>,
    code: Option<notify::Result<Watcher>>,
    /// Why changes may go unnoticed.
    blind_spot: Option<String>,
}

/// What a batch of messages calls for.
#[derive(Default)]
struct Work {
    reload: bool,
    start_servers: bool,
    plan: bool,
    cause: Option<String>,
    stop: bool,
}

impl Follower {
    fn new(workspace: Workspace, sender: &Sender<Message>, messages: Receiver<Message>) -> Self {
        let (for_sources, for_code) = (sender.clone(), sender.clone());
        let sources = Watcher::flat(move |path| drop(for_sources.send(Message::SourceChanged(path))));
        let code = (!workspace.inputs.restart_on.is_empty())
            .then(|| Watcher::deep(move |_| drop(for_code.send(Message::CodeChanged))));
        Self {
            workspace,
            messages,
            sources,
            code,
            blind_spot: None,
        }
    }

    fn run(mut self, mut started: Instant, report: &dyn Fn(Update)) {
        self.watch();
        let is_sound = self.workspace.loaded.failures.is_empty();
        let mut work = Work {
            start_servers: is_sound,
            plan: true,
            cause: Some("opened".into()),
            ..Work::default()
        };
        while !work.stop {
            self.perform(work, started, report);
            work = Work::default();
            let first = if self.workspace.recorded.has_more() {
                self.messages.try_recv().ok()
            } else {
                self.messages.recv().ok()
            };
            let Some(first) = first else { continue };
            let deadline = Instant::now() + LONGEST_WAIT;
            self.take(first, &mut work);
            while Instant::now() < deadline
                && let Ok(message) = self.messages.recv_timeout(QUIET)
            {
                self.take(message, &mut work);
            }
            started = Instant::now();
        }
        self.workspace.fleet.stop();
    }

    fn take(&mut self, message: Message, work: &mut Work) {
        let workspace = &mut self.workspace;
        let (reload, cause) = match message {
            Message::Server(ticket, server) => {
                work.plan = true;
                let news = workspace.hear(ticket, *server).map(|name| format!("news from {name}"));
                return work.cause = work.cause.take().or(news);
            }
            Message::SourceChanged(path) if workspace.recorded.is_following(&path) => {
                return workspace.recorded.look_again();
            }
            Message::SourceChanged(path) => (true, format!("{} changed", file_name(&path))),
            Message::Command(Command::Reload) => (true, "read again".into()),
            Message::Command(Command::OpenHistory(path)) => {
                workspace.picked = path;
                (true, "history changed".into())
            }
            Message::CodeChanged => {
                workspace.fleet.forget(None);
                (false, "code changed, restarting".into())
            }
            Message::Command(Command::Restart(name)) => {
                workspace.fleet.forget(name.as_deref());
                (false, "restarting".into())
            }
            Message::Command(Command::Start(servers)) => {
                servers
                    .into_iter()
                    .for_each(|(name, launch)| workspace.fleet.allow(name, launch));
                (false, "starting".into())
            }
            Message::Command(Command::Stop) => return work.stop = true,
        };
        *work = Work {
            reload: work.reload || reload,
            start_servers: true,
            plan: true,
            cause: Some(cause),
            ..*work
        };
    }

    fn perform(&mut self, work: Work, started: Instant, report: &dyn Fn(Update)) {
        if work.reload {
            self.workspace.reload();
            self.watch();
        }
        if work.start_servers {
            self.workspace.start_servers();
        }
        let recorded = &mut self.workspace.recorded;
        let before = (recorded.session.clone(), recorded.problem.clone());
        let has_read = recorded.step();
        if work.plan || before != (recorded.session.clone(), recorded.problem.clone()) {
            let mut scene = self.workspace.scene();
            scene.notices.extend(self.blind_spot.clone());
            scene.plan.prepare(scene.plan.way());
            report(Update::Scene(scene, work.cause.map(|cause| (cause, started.elapsed()))));
        } else if let Some(snapshot) = recorded.snapshot.clone().filter(|_| has_read) {
            report(Update::History(snapshot));
        }
    }

    /// Watches what was just read. A folder that was not watched until now may have changed, so it is read again.
    fn watch(&mut self) {
        let watch = |watcher: &mut notify::Result<Watcher>, paths: &[PathBuf]| match watcher {
            Ok(watcher) => watcher.watch(paths),
            Err(error) => Err(format!("Changes to files are not noticed: {error}")),
        };
        loop {
            let paths = [&self.workspace.loaded.watched[..], self.workspace.picked.as_slice()].concat();
            let code = self
                .code
                .as_mut()
                .map(|code| watch(code, &self.workspace.inputs.restart_on));
            match watch(&mut self.sources, &paths) {
                Ok(true) => self.workspace.reload(),
                sources => return self.blind_spot = sources.err().or(code.and_then(Result::err)),
            }
        }
    }
}

fn file_name(path: &Path) -> String {
    path.file_name()
        .map_or("a source".into(), |name| name.to_string_lossy().into_owned())
}
