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
use toolscope::internals::io::reload::{self, WorkspaceHandle};
use toolscope::internals::ui::tui::{Effect, Event, ExplorerOptions, PAUSE, State, draw, update};

use crate::corpus;

const SCREEN: (u16, u16) = (160, 45);
/// The times between keys: bursts, and a pause in which the slow jobs start.
const PACE_MS: [u64; 8] = [40, 60, 40, 80, 40, 60, 40, 200];
const TIMEOUT: Duration = Duration::from_secs(60);

pub struct Explorer {
    state: State,
    terminal: Terminal<CrosstermBackend<Sink>>,
    sender: Sender<Event>,
    events: Receiver<Event>,
    workspace: WorkspaceHandle,
    keys_pressed: usize,
    /// The last frame after [`Self::idle`] or [`Self::wait_for`].
    pub screen: String,
}

/// Opens the explorer, runs `work` on it, and closes it. As in the product, `work` has a thread pool of its own.
pub fn drive<T: Send>(source: &Path, model: &str, work: impl FnOnce(&mut Explorer) -> Result<T> + Send) -> Result<T> {
    let runtime = tokio::runtime::Runtime::new()?;
    rayon::ThreadPoolBuilder::new().num_threads(1).build()?.install(|| {
        let _entered = runtime.enter();
        let mut explorer = Explorer::open(source, model)?;
        let result = work(&mut explorer);
        explorer.workspace.stop(TIMEOUT);
        result
    })
}

impl Explorer {
    fn open(source: &Path, model: &str) -> Result<Self> {
        let (sender, events) = channel();
        let reporter = sender.clone();
        let workspace = reload::spawn(corpus::inputs(source, model), move |update| {
            reporter.send(Event::Workspace(update.into())).ok();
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
            keys_pressed: 0,
            screen: String::new(),
        };
        explorer.wait_for(" tokens")?;
        Ok(explorer)
    }

    pub fn press(&mut self, key: KeyCode) -> Result<()> {
        self.handle(Event::Terminal(Input::Key(key.into())))?;
        Ok(())
    }

    pub fn type_text(&mut self, text: &str) -> Result<()> {
        for character in text.chars() {
            self.press(KeyCode::Char(character))?;
        }
        Ok(())
    }

    /// Presses a key, waits for its first job, and draws that job's result. In the filter's box, the job is the filter.
    pub fn press_and_wait(&mut self, key: KeyCode) -> Result<()> {
        let first_job = self.handle(Event::Terminal(Input::Key(key.into())))?;
        if let Some(job) = first_job
            && job.join().is_ok()
        {
            self.handle(Event::Derived)?;
        }
        Ok(())
    }

    /// Handles what the jobs deliver until the next key is due.
    pub fn idle(&mut self) -> Result<()> {
        self.keys_pressed += 1;
        let due = Instant::now() + Duration::from_millis(PACE_MS[self.keys_pressed % PACE_MS.len()]);
        while let Ok(event) = self.events.recv_timeout(due.saturating_duration_since(Instant::now())) {
            self.handle(event)?;
        }
        self.read_screen()
    }

    pub fn wait_for(&mut self, text: &str) -> Result<()> {
        while !self.screen.contains(text) {
            let event = self
                .events
                .recv_timeout(TIMEOUT)
                .with_context(|| format!("{text:?} never shows"))?;
            self.handle(event)?;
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
    fn handle(&mut self, event: Event) -> Result<Option<JoinHandle<bool>>> {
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
            if first.is_none() && pause.is_zero() {
                first = Some(thread);
            }
        }
        self.terminal.draw(|frame| draw(&self.state, frame))?;
        Ok(first)
    }
}
