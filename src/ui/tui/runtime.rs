//! The explorer's loop. It waits for an event, handles all that have arrived, and then draws once.
//!
//! An idle explorer sleeps. After each event the unsaved work is handed to [`recovery`], so it survives any ending.

use std::future::ready;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use crossterm::event::Event as TerminalEvent;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::task::{JoinSet, spawn_blocking};

use super::draw::draw;
use super::event::{Effect, Event, Job, PAUSE};
use super::external_editor::{self, EditedText, EditorRequest};
use super::preferences::{Places, Preferences};
use super::state::{ExplorerOptions, State};
use super::terminal::{self, Screen};
use super::terminal_input::TerminalInput;
use super::update::update;
use crate::engine::input::Problem;
use crate::engine::plan::Plan;
use crate::io::codex::installed::Codex;
use crate::io::codex::verify::{VerifyOptions, verify};
use crate::io::load::inputs::Inputs;
use crate::io::recovery::{self, RecoveryFolder, UnsavedWork};
use crate::io::reload;
use crate::io::reload::watch::Watcher;
use crate::ui::report::Role;

/// How long quitting waits for servers to exit on their own.
const SHUTDOWN_TIME: Duration = Duration::from_millis(600);

struct Runtime {
    state: State,
    screen: Screen,
    /// This is `None` while another program has the terminal.
    input: Option<TerminalInput>,
    workspace: reload::WorkspaceHandle,
    codex: Codex,
    recovery: Option<RecoveryFolder>,
    sender: EventSender,
    events: UnboundedReceiver<Event>,
    verifying: JoinSet<()>,
    file_jobs: JoinSet<()>,
}

/// Sends events to the loop from any thread. An event that comes after the loop has ended is dropped.
#[derive(Clone)]
struct EventSender(UnboundedSender<Event>);

/// Runs until the user quits. If it has to end because sources cannot be read, it returns their problems.
pub fn run(inputs: Inputs, options: ExplorerOptions) -> Result<Vec<Problem>> {
    // With a pool of its own, parallel code on this thread never queues behind that of a job.
    let _pool = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .use_current_thread()
        .build()?;

    let state_folder = options.places.state_folder.as_deref();
    let recovery = state_folder.map(|folder| RecoveryFolder::new(folder, &inputs));

    let (sender, events) = unbounded_channel();
    let sender = EventSender(sender);
    let codex = inputs.codex.clone();
    let workspace_sender = sender.clone();
    let workspace = reload::spawn(inputs, move |update| {
        workspace_sender.send(Event::Workspace(update.into()));
    });
    watch_preferences(options.places.clone(), sender.clone());

    let mut state = State::new(options, crossterm::terminal::size()?);
    if let Some(folder) = &recovery {
        state.load_recovery_files(folder);
    }
    let mut runtime = Runtime {
        screen: Screen::open(&state.world.preferences)?,
        state,
        input: None,
        workspace,
        codex,
        recovery,
        sender,
        events,
        verifying: JoinSet::new(),
        file_jobs: JoinSet::new(),
    };

    let tokio = tokio::runtime::Handle::current();
    let ending = tokio.block_on(runtime.serve());
    if ending.as_ref().is_ok_and(Vec::is_empty) {
        recovery::release();
    }
    drop(runtime.screen);
    tokio.block_on(runtime.verifying.shutdown());
    tokio.block_on(runtime.file_jobs.join_all());
    runtime.workspace.stop(SHUTDOWN_TIME);
    // Freeing a large plan would only delay the exit.
    std::mem::forget(runtime.state);
    ending
}

impl Runtime {
    async fn serve(&mut self) -> Result<Vec<Problem>> {
        // This event changes nothing, but makes the panes ready for the first frame.
        let mut next = Some(Event::Derived);
        loop {
            while let Some(event) = next {
                let effects = update(&mut self.state, event);
                self.protect(self.state.unsaved_work());
                for effect in effects {
                    if let ControlFlow::Break(failures) = self.perform(effect)? {
                        return Ok(failures);
                    }
                }
                next = self.next_event_if_ready().await?;
            }
            self.draw()?;
            next = Some(self.next_event().await?);
        }
    }

    fn draw(&mut self) -> Result<()> {
        let area = self.screen.terminal.draw(|frame| draw(&self.state, frame))?.area;
        // No event reports a resize that happened at the start, or while another program had the terminal.
        if area != self.state.screen {
            self.sender
                .send(Event::Terminal(TerminalEvent::Resize(area.width, area.height)));
        }
        Ok(())
    }

    async fn next_event(&mut self) -> Result<Event> {
        let input = self.input.get_or_insert_with(TerminalInput::new);
        tokio::select! {
            biased;
            Some(event) = self.events.recv() => Ok(event),
            read = input.next() => {
                let event = read.context("the terminal has closed")?;
                Ok(Event::Terminal(event?))
            }
        }
    }

    async fn next_event_if_ready(&mut self) -> Result<Option<Event>> {
        tokio::select! {
            biased;
            event = self.next_event() => event.map(Some),
            () = ready(()) => Ok(None),
        }
    }

    fn perform(&mut self, effect: Effect) -> Result<ControlFlow<Vec<Problem>>> {
        let sender = self.sender.clone();
        match effect {
            Effect::Job(job) => {
                spawn_blocking(move || sender.run(job));
            }
            Effect::Later(job) => {
                tokio::spawn(async move {
                    tokio::time::sleep(PAUSE).await;
                    spawn_blocking(move || sender.run(job));
                });
            }
            Effect::FileJob(job) => {
                self.file_jobs.spawn_blocking(move || sender.run(job));
            }
            Effect::Workspace(command) => self.workspace.send(command),
            Effect::Copy(text) => self.screen.copy(&text)?,
            Effect::Edit(request) => match self.edit(request) {
                Ok(edited) => sender.send(Event::Edited(edited)),
                Err(error) => sender.send(Event::Said(Role::Error, format!("{error:#}"))),
            },
            Effect::EditLine(file, line) => {
                if let Err(error) = self.lend_terminal(|| external_editor::run_at_line(&file, line))? {
                    sender.send(Event::Said(Role::Error, format!("{error:#}")));
                }
            }
            Effect::Verify(plan, options) => self.start_verifying(plan, options),
            Effect::Suspend => self.lend_terminal(terminal::suspend)?,
            Effect::Quit(failures) => return Ok(ControlFlow::Break(failures)),
        }
        Ok(ControlFlow::Continue(()))
    }

    fn edit(&mut self, request: EditorRequest) -> Result<EditedText> {
        let file = request.prepare_file()?;
        self.protect(UnsavedWork {
            editor_file: Some(file.clone()),
            ..self.state.unsaved_work()
        });
        let ending = self.lend_terminal(|| external_editor::run(&file));
        request.read_back(file, ending.flatten())
    }

    fn start_verifying(&mut self, plan: Arc<Plan>, options: VerifyOptions) {
        let options = VerifyOptions { codex: self.codex.clone(), ..options };
        let sender = self.sender.clone();
        self.verifying.abort_all();
        self.verifying.spawn(async move {
            let result = verify(plan, options, |stage| sender.send(Event::Verifying(stage))).await;
            let result = result.map(Arc::new).map_err(|error| format!("{error:#}"));
            sender.send(Event::Verified(result));
        });
    }

    /// Stops reading keys while another program has the terminal.
    fn lend_terminal<T>(&mut self, borrower: impl FnOnce() -> T) -> Result<T> {
        self.input = None;
        Ok(self.screen.lend(borrower)?)
    }

    fn protect(&self, work: UnsavedWork) {
        if let Some(folder) = &self.recovery {
            recovery::protect(folder, work);
        }
    }
}

impl EventSender {
    fn send(&self, event: Event) {
        self.0.send(event).ok();
    }

    /// Runs a job, and sends the event that it returns.
    fn run(&self, job: Job) {
        if let Some(event) = job() {
            self.send(event);
        }
    }
}

/// Reads the settings and themes again whenever one of their files changes.
fn watch_preferences(places: Places, sender: EventSender) {
    let (change_sender, changes) = std::sync::mpsc::channel();
    let on_change = move |path| {
        change_sender.send(path).ok();
    };
    let Ok(mut watcher) = Watcher::flat(on_change) else {
        return;
    };
    watcher.watch(&places.watched()).ok();

    std::thread::spawn(move || {
        while changes.recv().is_ok() {
            // One save can be several changes, so wait until they stop.
            while changes.recv_timeout(reload::QUIET).is_ok() {}
            watcher.watch(&places.watched()).ok();
            sender.send(Event::Preferences(Preferences::read(&places).into()));
        }
    });
}
