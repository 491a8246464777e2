//! Drives the explorer without a terminal: keys go to `update`, jobs run at once, and the screen is a buffer.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use crossterm::event::{Event as Input, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::buffer::Buffer;
use toolscope::internals::io::load::inputs::{Inputs, Source};
use toolscope::internals::io::reload::{self, Update};
use toolscope::internals::ui::tui::external_editor::EditorRequest;
use toolscope::internals::ui::tui::{Effect, Event, ExplorerOptions, State, draw, update};
use unicode_width::UnicodeWidthStr;

use crate::support::Sandbox;

/// Sizes are in columns and rows.
pub const LARGE: (u16, u16) = (200, 60);
pub const WIDE: (u16, u16) = (120, 30);
pub const NARROW: (u16, u16) = (80, 24);
pub const TIMEOUT: Duration = Duration::from_secs(60);

/// The names and descriptions of a small server's tools.
pub const KILN: [(&str, &str); 2] = [("fire", "Heat the kiln."), ("cool", "Let a hot kiln rest.")];

pub struct Explorer {
    pub state: State,
    size: (u16, u16),
    workspace: Option<reload::WorkspaceHandle>,
    updates: Receiver<Update>,
    pub copied: Vec<String>,
    pub opened_lines: Vec<(std::path::PathBuf, usize)>,
    /// What `$EDITOR` has been asked to open.
    pub editor_request: Option<EditorRequest>,
    /// The queries of each verification that was started.
    pub verifications: Vec<Vec<String>>,
    pub has_quit: bool,
    _runtime: tokio::runtime::Runtime,
}

impl Explorer {
    pub fn demo(size: (u16, u16)) -> Self {
        Self::open(vec![Source::Demo], ExplorerOptions::default(), size)
    }

    /// Opens these files of the sandbox.
    pub fn on(sandbox: &Sandbox, names: &[&str]) -> Self {
        let sources = names.iter().map(|name| Source::Path(sandbox.path(name))).collect();
        Self::open(sources, ExplorerOptions::default(), (200, 40))
    }

    pub fn open(sources: Vec<Source>, options: ExplorerOptions, size: (u16, u16)) -> Self {
        let mut explorer = Self::loading(sources, options, size);
        explorer.wait_for("Codex 0.");
        explorer
    }

    /// An explorer that has not taken its first scene yet.
    pub fn loading(sources: Vec<Source>, options: ExplorerOptions, size: (u16, u16)) -> Self {
        Self::loading_inputs(Inputs { sources, ..Inputs::default() }, options, size)
    }

    pub fn loading_inputs(mut inputs: Inputs, options: ExplorerOptions, size: (u16, u16)) -> Self {
        inputs.release = Some("0.177.3".into());
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .unwrap();
        let (sender, updates) = channel();
        let workspace = {
            let _entered = runtime.enter();
            reload::spawn(inputs, move |update| {
                sender.send(update).ok();
            })
        };
        Self {
            state: State::new(options, size),
            size,
            workspace: Some(workspace),
            updates,
            copied: Vec::new(),
            opened_lines: Vec::new(),
            editor_request: None,
            verifications: Vec::new(),
            has_quit: false,
            _runtime: runtime,
        }
    }

    /// Handles the event, and all that follows from it.
    pub fn send(&mut self, event: Event) -> &mut Self {
        let mut events = VecDeque::from([event]);
        while let Some(event) = events.pop_front() {
            for effect in update(&mut self.state, event) {
                if let Some(result) = self.perform(effect) {
                    events.push_back(result);
                }
            }
        }
        self
    }

    pub fn input(&mut self, input: Input) -> &mut Self {
        self.send(Event::Terminal(input))
    }

    /// Carries out an effect, and returns the event that results from it.
    pub fn perform(&mut self, effect: Effect) -> Option<Event> {
        match effect {
            Effect::Job(job) | Effect::Later(job) | Effect::FileJob(job) => return job(),
            Effect::Workspace(command) => self.workspace.as_ref().unwrap().send(command),
            Effect::Copy(text) => self.copied.push(text),
            Effect::Edit(request) => self.editor_request = Some(request),
            Effect::EditLine(file, line) => self.opened_lines.push((file, line)),
            Effect::Verify(_, options) => self.verifications.push(options.queries),
            Effect::Suspend => return Some(Event::Terminal(Input::Resize(self.size.0, self.size.1))),
            Effect::Quit(_) => self.has_quit = true,
        }
        None
    }

    /// Types the keys, which are written as for [`parse_keys`].
    pub fn keys(&mut self, keys: &str) -> &mut Self {
        for key in parse_keys(keys) {
            self.input(Input::Key(key));
        }
        self
    }

    /// Acts as `$EDITOR`: changes the content of the requested file, and ends with this result.
    pub fn edit_outside(&mut self, change: impl FnOnce(Vec<u8>) -> Vec<u8>, ending: anyhow::Result<()>) -> &mut Self {
        let request = self.editor_request.take().unwrap();
        let file = request.prepare_file().unwrap();
        std::fs::write(&file, change(std::fs::read(&file).unwrap())).unwrap();
        self.send(Event::Edited(request.read_back(file, ending).unwrap()))
    }

    /// Clicks where this text first stands.
    #[track_caller]
    pub fn click(&mut self, text: &str) -> &mut Self {
        let screen = self.screen();
        for (row, line) in (0..).zip(screen.lines()) {
            if let Some((before, _)) = line.split_once(text) {
                return self.input(mouse(
                    MouseEventKind::Down(MouseButton::Left),
                    before.width() as u16,
                    row,
                ));
            }
        }
        panic!("no `{text}` in\n{screen}");
    }

    pub fn resize(&mut self, (columns, rows): (u16, u16)) -> &mut Self {
        self.resize_unnoticed((columns, rows))
            .input(Input::Resize(columns, rows))
    }

    /// Changes the size of the terminal, as it happens before the explorer gets the event.
    pub fn resize_unnoticed(&mut self, size: (u16, u16)) -> &mut Self {
        self.size = size;
        self
    }

    pub fn buffer(&self) -> Buffer {
        let (columns, rows) = self.size;
        let mut terminal = Terminal::new(TestBackend::new(columns, rows)).unwrap();
        terminal.draw(|frame| draw(&self.state, frame)).unwrap().buffer.clone()
    }

    pub fn screen(&self) -> String {
        let buffer = self.buffer();
        let mut screen = String::new();
        for row in 0..buffer.area.height {
            let mut line = String::new();
            let mut column = 0;
            while column < buffer.area.width {
                let symbol = buffer[(column, row)].symbol();
                line.push_str(symbol);
                // A wide character covers the cell after it.
                column += symbol.width().max(1) as u16;
            }
            screen.push_str(line.trim_end());
            screen.push('\n');
        }
        screen
    }

    /// Takes what the workspace has reported so far.
    pub fn take_updates(&mut self) {
        while let Ok(update) = self.updates.try_recv() {
            self.send(Event::Workspace(update.into()));
        }
    }

    /// Takes what the workspace reports until the screen has this text.
    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> &mut Self {
        self.wait_until(|screen| screen.contains(text))
    }

    #[track_caller]
    pub fn wait_until(&mut self, is_there: impl Fn(&str) -> bool) -> &mut Self {
        let deadline = Instant::now() + TIMEOUT;
        while !is_there(&self.screen()) {
            let time_left = deadline.saturating_duration_since(Instant::now());
            let Ok(update) = self.updates.recv_timeout(time_left) else {
                panic!("it never came:\n{}", self.screen());
            };
            self.send(Event::Workspace(update.into()));
        }
        self
    }

    #[track_caller]
    pub fn shows(&mut self, text: &str) -> &mut Self {
        let screen = self.screen();
        assert!(screen.contains(text), "no `{text}` in\n{screen}");
        self
    }

    #[track_caller]
    pub fn lacks(&mut self, text: &str) -> &mut Self {
        let screen = self.screen();
        assert!(!screen.contains(text), "`{text}` is in\n{screen}");
        self
    }

    /// Asserts that one row has these texts, in this order.
    #[track_caller]
    pub fn has_row(&mut self, texts: &[&str]) -> &mut Self {
        let screen = self.screen();
        assert!(has_row(&screen, texts), "no row with {texts:?} in\n{screen}");
        self
    }
}

impl Drop for Explorer {
    fn drop(&mut self) {
        self.workspace.take().unwrap().stop(TIMEOUT);
    }
}

/// Each character is a key. A key with a name stands in angle brackets, as in `/issue<esc>`.
pub fn parse_keys(text: &str) -> Vec<KeyEvent> {
    let mut keys = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        rest = &rest[first.len_utf8()..];
        if first == '<'
            && let Some((name, after)) = rest.split_once('>')
            && let Ok(named) = crokey::parse(name)
        {
            keys.push(named.into());
            rest = after;
        } else {
            keys.push(KeyCode::Char(first).into());
        }
    }
    keys
}

pub fn mouse(kind: MouseEventKind, column: u16, row: u16) -> Input {
    Input::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE })
}

/// Whether one row of the screen has these texts, in this order.
pub fn has_row(screen: &str, texts: &[&str]) -> bool {
    screen.lines().any(|line| has_in_order(line, texts))
}

fn has_in_order(mut line: &str, texts: &[&str]) -> bool {
    for text in texts {
        let Some((_, rest)) = line.split_once(text) else {
            return false;
        };
        line = rest;
    }
    true
}

/// A saved list of tools, each given by its name and its description.
pub fn list(tools: &[(&str, &str)]) -> String {
    let mut lines = Vec::new();
    for (name, description) in tools {
        lines.push(format!(
            r#"  {{"name": "{name}", "description": "{description}", "inputSchema": {{"type": "object"}}}}"#
        ));
    }
    format!("{{\"tools\": [\n{}\n]}}\n", lines.join(",\n"))
}
