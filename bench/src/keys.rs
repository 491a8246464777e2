//! From a keystroke to the finished frame in the explorer, with its jobs running beside it as they do for a user.

use std::io::{self, Sink};
use std::path::Path;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::event::{Event as Input, KeyCode};
use ratatui::layout::Rect;
use ratatui::{Terminal, TerminalOptions, Viewport};
use toolscope::internals::text::head;
use toolscope::internals::tui::{Effect, Event, Options, PAUSE, State, draw, update};
use toolscope::internals::workspace::{Scene, Update};

use crate::corpus::{self, Corpus};
use crate::measure::{Samples, Table, Targets, duration};

const SCREEN: (u16, u16) = (160, 45);
const FRAME: Duration = Duration::from_millis(16);
/// The times between keys: bursts, and a pause in which the slow jobs start.
const PACE_MS: [u64; 8] = [40, 60, 40, 80, 40, 60, 40, 200];
const QUERIES: usize = 10;
const LONGEST_QUERY: usize = 60;
const PATTERNS: [&str; 6] = ["issue", "create.*pull", "calendar|event", "e", "list_(files|dir)", r"\bsearch\b"];

pub fn run(corpus: &Corpus, targets: &mut Targets) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    corpus.write_folder(100_000, scratch.path())?;
    // As in the explorer, the interface's thread is a pool of its own.
    let interface = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let mut real = Explorer::open(&corpus.folder.join("servers"), &["model=gpt-6.3-astra".into()])?;
    let filtering = interface.install(|| filter(&mut real))?;
    let mut large = Explorer::open(scratch.path(), &[])?;
    let [searching, editing] = interface.install(|| search_and_edit(&mut large, &corpus.queries(QUERIES)))?;

    let instructing =
        interface.install(|| edit_instructions(&mut large, corpus.largest_server(), &corpus.queries(3)))?;

    let table = Table::start(&["Typing in", "Tools", "Median", "99th percentile"]);
    let rows = [
        ("the search box", "100,000", searching),
        ("the editor", "100,000", editing),
        ("the editor, in the largest server's instructions", "100,000", instructing),
        ("the filter, until its answer is drawn", "965", filtering),
    ];
    for (place, tools, samples) in rows {
        table.row([
            place.into(),
            tools.into(),
            duration(samples.median()),
            targets.within(samples.percentile(99), FRAME),
        ]);
    }
    Ok(())
}

fn filter(explorer: &mut Explorer) -> Result<Samples> {
    let mut samples = Samples::default();
    for pattern in PATTERNS.iter().cycle().take(5 * PATTERNS.len()) {
        explorer.retype(pattern, true, &mut samples)?;
        ensure!(explorer.screen.contains("Typical only"), "the filter has no answer on the screen");
    }
    Ok(samples)
}

/// Types each query, and then types it again into the description of its best hit.
fn search_and_edit(explorer: &mut Explorer, queries: &[&str]) -> Result<[Samples; 2]> {
    let (mut searching, mut editing) = (Samples::default(), Samples::default());
    for query in queries.iter().map(|query| head(query, LONGEST_QUERY)) {
        explorer.retype(query, false, &mut searching)?;
        explorer.press(KeyCode::Char('e'), false)?;
        explorer.idle()?;
        // The best hit may be one of Codex's own, which has no editor.
        if !explorer.screen.contains("What the edits do") {
            continue;
        }
        for key in query.chars() {
            editing.time(|| explorer.press(KeyCode::Char(key), false))?;
            explorer.idle()?;
        }
        (0..2).try_for_each(|_| explorer.press(KeyCode::Esc, false))?;
    }
    ensure!(explorer.screen.contains("unsaved"), "no key reached the editor");
    Ok([searching, editing])
}

/// The slowest text to edit, since it is part of the search text of each of the server's tools.
fn edit_instructions(explorer: &mut Explorer, server: &str, texts: &[&str]) -> Result<Samples> {
    let find = format!("f{server}/");
    let keys = find.chars().map(KeyCode::Char).chain([KeyCode::Enter, KeyCode::Char('e'), KeyCode::Tab]);
    keys.into_iter().try_for_each(|key| explorer.press(key, false))?;
    let mut samples = Samples::default();
    for key in texts.iter().flat_map(|text| head(text, LONGEST_QUERY).chars()) {
        explorer.idle()?;
        samples.time(|| explorer.press(KeyCode::Char(key), false))?;
    }
    ensure!(explorer.screen.contains("[instructions]"), "the keys did not reach the instructions");
    Ok(samples)
}

struct Explorer {
    state: State,
    terminal: Terminal<CrosstermBackend<Sink>>,
    sender: Sender<Event>,
    events: Receiver<Event>,
    screen: String,
    keys: usize,
}

impl Explorer {
    fn open(source: &Path, settings: &[String]) -> Result<Self> {
        let plan = corpus::open(source, settings)?;
        plan.prepare(plan.way());
        let (history, failures, stale, notices) = Default::default();
        let scene = Scene { plan: plan.into(), history, failures, stale, notices };
        let viewport = Viewport::Fixed(Rect::new(0, 0, SCREEN.0, SCREEN.1));
        let terminal = Terminal::with_options(CrosstermBackend::new(io::sink()), TerminalOptions { viewport })?;
        let ((sender, events), state) = (channel(), State::new(Options::default(), SCREEN));
        let mut explorer = Self { state, terminal, sender, events, screen: String::new(), keys: 0 };
        explorer.take(Event::Workspace(Update::Scene(scene, None).into()), false)?;
        while !explorer.screen.contains(" tokens") {
            explorer.idle()?;
        }
        Ok(explorer)
    }

    /// Replaces the text of the search box, key by key.
    fn retype(&mut self, text: &str, awaits_answer: bool, samples: &mut Samples) -> Result<()> {
        self.press(KeyCode::Char('/'), false)?;
        (0..LONGEST_QUERY).try_for_each(|_| self.press(KeyCode::Backspace, false))?;
        for key in text.chars() {
            self.idle()?;
            samples.time(|| self.press(KeyCode::Char(key), awaits_answer))?;
        }
        self.idle()?;
        self.press(KeyCode::Esc, false)
    }

    fn press(&mut self, key: KeyCode, awaits_answer: bool) -> Result<()> {
        self.take(Event::Terminal(Input::Key(key.into())), awaits_answer)
    }

    /// With `awaits_answer`, the frame waits for the event's first job, which in the filter's box is the filter.
    fn take(&mut self, event: Event, awaits_answer: bool) -> Result<()> {
        let mut urgent = Vec::new();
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
            urgent.extend(pause.is_zero().then_some(thread));
        }
        self.terminal.draw(|frame| draw(&self.state, frame))?;
        match urgent.into_iter().next().filter(|_| awaits_answer).map(|job| job.join()) {
            Some(_) => self.take(Event::Derived, false),
            None => Ok(()),
        }
    }

    /// Takes what jobs deliver until the next key is due.
    fn idle(&mut self) -> Result<()> {
        self.keys += 1;
        let due = Instant::now() + Duration::from_millis(PACE_MS[self.keys % PACE_MS.len()]);
        while let Ok(event) = self.events.recv_timeout(due.saturating_duration_since(Instant::now())) {
            self.take(event, false)?;
        }
        let frame = self.terminal.draw(|frame| draw(&self.state, frame))?;
        self.screen = frame.buffer.content.iter().map(|cell| cell.symbol()).collect();
        Ok(())
    }
}
