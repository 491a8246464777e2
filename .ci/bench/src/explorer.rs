//! The explorer without a terminal: its state, its jobs on other threads, and frames written to a sink.

use std::io::{self, Sink};
use std::path::Path;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::event::{Event as Input, KeyCode};
use ratatui::layout::Rect;
use ratatui::{Terminal, TerminalOptions, Viewport};
use toolscope::internals::io::load::inputs::{Inputs, Source};
use toolscope::internals::io::reload::{self, WorkspaceHandle};
use toolscope::internals::ui::tui::{Effect, Event, ExplorerOptions, PAUSE, State, draw, update};

const SCREEN: (u16, u16) = (160, 45);
/// The times between keys: bursts, and a pause in which the slow jobs start.
const PACE_MS: [u64; 8] = [40, 60, 40, 80, 40, 60, 40, 200];
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Explorer {
    state: State,
    terminal: Terminal<CrosstermBackend<Sink>>,
    sender: Sender<Event>,
    events: Receiver<Event>,
    workspace: WorkspaceHandle,
    keys: usize,
    /// The last frame after [`Self::idle`] or [`Self::wait_for`].
    pub screen: String,
}

/// Runs `work` as the interface's thread, which is a pool of its own, and closes the explorer afterwards.
pub fn drive<T: Send>(
    source: &Path,
    settings: &[String],
    work: impl FnOnce(&mut Explorer) -> Result<T> + Send,
) -> Result<T> {
    let runtime = tokio::runtime::Runtime::new()?;
    rayon::ThreadPoolBuilder::new().num_threads(1).build()?.install(|| {
        let _entered = runtime.enter();
        let mut explorer = Explorer::open(source, settings)?;
        let result = work(&mut explorer);
        explorer.workspace.stop(PATIENCE);
        result
    })
}

impl Explorer {
    fn open(source: &Path, settings: &[String]) -> Result<Self> {
        let inputs = Inputs {
            sources: vec![Source::Path(source.into())],
            settings: settings.into(),
            ..Inputs::default()
        };
        let (sender, events) = channel();
        let reporter = sender.clone();
        let workspace = reload::spawn(inputs, move |update| {
            drop(reporter.send(Event::Workspace(update.into())))
        });
        let viewport = Viewport::Fixed(Rect::new(0, 0, SCREEN.0, SCREEN.1));
        let terminal = Terminal::with_options(CrosstermBackend::new(io::sink()), TerminalOptions { viewport })?;
        let state = State::new(ExplorerOptions::default(), SCREEN);
        let mut explorer = Self {
            state,
            terminal,
            sender,
            events,
            workspace,
            keys: 0,
            screen: String::new(),
        };
        explorer.wait_for(" tokens").map(|()| explorer)
    }

    pub fn press(&mut self, key: KeyCode) -> Result<()> {
        self.take(Event::Terminal(Input::Key(key.into()))).map(drop)
    }

    /// Also draws the answer of the key's first job, which in the filter's box is the filter.
    pub fn press_and_wait(&mut self, key: KeyCode) -> Result<()> {
        if self
            .take(Event::Terminal(Input::Key(key.into())))?
            .is_some_and(|job| job.join().is_ok())
        {
            self.take(Event::Derived)?;
        }
        Ok(())
    }

    /// Takes what jobs deliver until the next key is due.
    pub fn idle(&mut self) -> Result<()> {
        self.keys += 1;
        let due = Instant::now() + Duration::from_millis(PACE_MS[self.keys % PACE_MS.len()]);
        while let Ok(event) = self.events.recv_timeout(due.saturating_duration_since(Instant::now())) {
            self.take(event)?;
        }
        self.read_screen()
    }

    pub fn wait_for(&mut self, text: &str) -> Result<()> {
        while !self.screen.contains(text) {
            let event = self
                .events
                .recv_timeout(PATIENCE)
                .with_context(|| format!("{text:?} never shows"))?;
            self.take(event)?;
            self.read_screen()?;
        }
        Ok(())
    }

    fn read_screen(&mut self) -> Result<()> {
        let frame = self.terminal.draw(|frame| draw(&self.state, frame))?;
        self.screen = frame.buffer.content.iter().map(|cell| cell.symbol()).collect();
        Ok(())
    }

    /// Updates, starts the jobs and draws. Returns the first job that does not wait for a pause.
    fn take(&mut self, event: Event) -> Result<Option<JoinHandle<bool>>> {
        let mut first = None;
        for effect in update(&mut self.state, event) {
            let (job, pause) = match effect {
                Effect::Job(job) => (job, Duration::ZERO),
                Effect::Later(job) => (job, PAUSE),
                _ => continue,
            };
            let sender = self.sender.clone();
            let thread = std::thread::spawn(move || {
                std::thread::sleep(pause);
                job().is_some_and(|event| sender.send(event).is_ok())
            });
            first = first.or(pause.is_zero().then_some(thread));
        }
        self.terminal.draw(|frame| draw(&self.state, frame))?;
        Ok(first)
    }
}
