//! The loop: wait, take every event that is there, carry out the effects, draw once. An idle explorer sleeps.

use std::future::ready;
use std::time::Duration;

use anyhow::Result;
use crossterm::event::{Event as TerminalEvent, EventStream, KeyEventKind, MouseEventKind};
use futures_util::StreamExt;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::task::JoinSet;

use super::preferences::{Places, Preferences};
use super::terminal::Screen;
use super::{Effect, Event, ExplorerOptions, PAUSE, State, draw, update};
use crate::engine::input::Problem;
use crate::io::codex::verify;
use crate::io::load::inputs::Inputs;
use crate::io::reload;
use crate::io::reload::watch::Watcher;
use crate::ui::report::Role;

/// How long quitting waits for servers to leave on their own.
const PATIENCE: Duration = Duration::from_millis(600);

struct Runtime {
    screen: Screen,
    /// `None` while another program has the terminal.
    keys: Option<EventStream>,
    workspace: reload::WorkspaceHandle,
    sender: UnboundedSender<Event>,
    events: UnboundedReceiver<Event>,
    verifying: JoinSet<()>,
    file_jobs: JoinSet<()>,
}

/// Runs until the user quits. Returns the sources that cannot be read, if the explorer could not open for those.
pub fn run(inputs: Inputs, options: ExplorerOptions) -> Result<Vec<Problem>> {
    // With a pool of its own, parallel code on this thread never queues behind a job's.
    let _pool = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .use_current_thread()
        .build()?;
    let (sender, events) = unbounded_channel();
    let reporter = sender.clone();
    let workspace = reload::spawn(inputs, move |update| {
        drop(reporter.send(Event::Workspace(update.into())))
    });
    watch_preferences(options.places.clone(), sender.clone());

    let mut state = State::new(options, crossterm::terminal::size()?);
    let screen = Screen::open(state.world.preferences.mouse)?;
    let (verifying, file_jobs) = Default::default();
    let mut runtime = Runtime {
        screen,
        keys: None,
        workspace,
        sender,
        events,
        verifying,
        file_jobs,
    };
    let ending = tokio::runtime::Handle::current().block_on(async {
        let ending = runtime.serve(&mut state).await;
        runtime.verifying.shutdown().await;
        ending
    });
    drop(runtime.screen);
    tokio::runtime::Handle::current().block_on(runtime.file_jobs.join_all());
    runtime.workspace.stop(PATIENCE);
    // Freeing a large plan would only delay the exit.
    std::mem::forget(state);
    ending
}

impl Runtime {
    async fn serve(&mut self, state: &mut State) -> Result<Vec<Problem>> {
        let mut next = Some(Event::Derived);
        loop {
            while let Some(event) = next {
                for effect in update(state, event) {
                    if let Some(failures) = self.perform(effect)? {
                        return Ok(failures);
                    }
                }
                next = tokio::select! { biased; event = self.next_event() => Some(event?), () = ready(()) => None };
            }
            self.screen.terminal.draw(|frame| draw(state, frame))?;
            next = Some(self.next_event().await?);
        }
    }

    async fn next_event(&mut self) -> Result<Event> {
        let keys = self.keys.get_or_insert_with(EventStream::new);
        loop {
            tokio::select! {
                biased;
                Some(event) = self.events.recv() => return Ok(event),
                event = keys.next() => match event.ok_or_else(|| anyhow::anyhow!("the terminal has closed"))?? {
                    TerminalEvent::Mouse(mouse) if mouse.kind == MouseEventKind::Moved => {}
                    TerminalEvent::Key(key) if key.kind == KeyEventKind::Release => {}
                    event => return Ok(Event::Terminal(event)),
                },
            }
        }
    }

    /// Returns something only to quit.
    fn perform(&mut self, effect: Effect) -> Result<Option<Vec<Problem>>> {
        let sender = self.sender.clone();
        let send = move |event| drop(sender.send(event));
        match effect {
            Effect::Job(job) => drop(tokio::task::spawn_blocking(move || job().map(send))),
            Effect::Later(job) => drop(tokio::spawn(async move {
                tokio::time::sleep(PAUSE).await;
                tokio::task::spawn_blocking(move || job().map(send));
            })),
            Effect::FileJob(job) => drop(self.file_jobs.spawn_blocking(move || job().into_iter().for_each(send))),
            Effect::Workspace(command) => self.workspace.send(command),
            Effect::Copy(text) => self.screen.copy(&text)?,
            Effect::Edit(form) => send(match self.away(|screen| screen.edit(&form.text()))? {
                Ok(text) => Event::Edited(form, text),
                Err(error) => Event::Said(Role::Error, format!("{error:#}")),
            }),
            Effect::Verify(plan, options) => {
                self.verifying.abort_all();
                self.verifying.spawn(async move {
                    let verdict = verify::verify(plan, options, |stage| send(Event::Verifying(stage))).await;
                    send(Event::Verified(
                        verdict.map(Into::into).map_err(|error| format!("{error:#}")),
                    ));
                });
            }
            Effect::Suspend => self.away(Screen::suspend)??,
            Effect::Quit(failures) => return Ok(Some(failures)),
        }
        Ok(None)
    }

    /// Stops reading keys while another program has the terminal, which may have a new size afterwards.
    fn away<T>(&mut self, lend: impl FnOnce(&mut Screen) -> T) -> Result<T> {
        self.keys = None;
        let result = lend(&mut self.screen);
        let (columns, rows) = crossterm::terminal::size()?;
        self.sender
            .send(Event::Terminal(TerminalEvent::Resize(columns, rows)))
            .ok();
        Ok(result)
    }
}

fn watch_preferences(places: Places, sender: UnboundedSender<Event>) {
    let (changed, changes) = std::sync::mpsc::channel();
    let Ok(mut watcher) = Watcher::flat(move |path| drop(changed.send(path))) else {
        return;
    };
    watcher.watch(&places.watched()).ok();
    std::thread::spawn(move || {
        while changes.recv().is_ok() {
            while changes.recv_timeout(reload::QUIET).is_ok() {}
            watcher.watch(&places.watched()).ok();
            sender.send(Event::Preferences(Preferences::read(&places).into())).ok();
        }
    });
}
