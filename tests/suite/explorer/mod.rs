//! The explorer without a terminal: keys go to `update`, jobs run at once, and the screen is a buffer.

mod browsing;
mod picture;
mod preferences;
mod properties;
mod screens;
#[cfg(unix)]
mod terminal;
mod tuning;
mod watching;

use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use crossterm::event::{Event as Input, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::buffer::Buffer;
use toolscope::internals::analysis::tune::edit::Form;
use toolscope::internals::io::load::inputs::{Inputs, Source};
use toolscope::internals::io::reload::{self, Update};
use toolscope::internals::ui::tui::{Effect, Event, ExplorerOptions, State, draw, update};
use unicode_width::UnicodeWidthStr;

use crate::support::Sandbox;

pub const WIDE: (u16, u16) = (120, 30);
pub const NARROW: (u16, u16) = (80, 24);
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Explorer {
    state: State,
    size: (u16, u16),
    workspace: Option<reload::WorkspaceHandle>,
    updates: Receiver<Update>,
    pub copied: Vec<String>,
    /// What `$EDITOR` would have open.
    pub form: Option<Form>,
    pub has_quit: bool,
    _runtime: tokio::runtime::Runtime,
}

impl Explorer {
    pub fn demo(size: (u16, u16)) -> Self {
        Self::open(vec![Source::Demo], ExplorerOptions::default(), size)
    }

    pub fn on(sandbox: &Sandbox, names: &[&str]) -> Self {
        Self::open(
            names.iter().map(|name| Source::Path(sandbox.path(name))).collect(),
            ExplorerOptions::default(),
            (200, 40),
        )
    }

    pub fn open(sources: Vec<Source>, options: ExplorerOptions, size: (u16, u16)) -> Self {
        let mut explorer = Self::loading(sources, options, size);
        explorer.wait_for("Codex 0.");
        explorer
    }

    /// Before the first scene has been taken.
    pub fn loading(sources: Vec<Source>, options: ExplorerOptions, size: (u16, u16)) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .unwrap();
        let (sender, updates) = channel();
        let inputs = Inputs {
            sources,
            release: Some("0.177.3".into()),
            ..Inputs::default()
        };
        let entered = runtime.enter();
        let workspace = Some(reload::spawn(inputs, move |update| drop(sender.send(update))));
        drop(entered);
        let (state, copied) = (State::new(options, size), Vec::new());
        Self {
            state,
            size,
            workspace,
            updates,
            copied,
            form: None,
            has_quit: false,
            _runtime: runtime,
        }
    }

    pub fn send(&mut self, event: Event) -> &mut Self {
        let mut events = std::collections::VecDeque::from([event]);
        while let Some(event) = events.pop_front() {
            for effect in update(&mut self.state, event) {
                match effect {
                    Effect::Job(job) | Effect::Later(job) | Effect::FileJob(job) => events.extend(job()),
                    Effect::Workspace(command) => self.workspace.as_ref().unwrap().send(command),
                    Effect::Copy(text) => self.copied.push(text),
                    Effect::Quit(_) => self.has_quit = true,
                    Effect::Edit(form) => self.form = Some(form),
                    Effect::Verify(..) | Effect::Suspend => {}
                }
            }
        }
        self
    }

    /// Types the characters. A key with a name stands in angle brackets, as in `/issue<esc>`.
    pub fn keys(&mut self, keys: &str) -> &mut Self {
        let mut rest = keys;
        while let Some(first) = rest.chars().next() {
            let named = rest.strip_prefix('<').and_then(|inside| inside.split_once('>'));
            let key = match named.and_then(|(name, after)| Some((crokey::parse(name).ok()?, after))) {
                Some((key, after)) => (key.into(), after),
                None => (KeyEvent::from(KeyCode::Char(first)), &rest[first.len_utf8()..]),
            };
            self.send(Event::Terminal(Input::Key(key.0)));
            rest = key.1;
        }
        self
    }

    /// Clicks where this text first stands.
    #[track_caller]
    pub fn click(&mut self, text: &str) -> &mut Self {
        let screen = self.screen();
        let mut places = screen
            .lines()
            .zip(0..)
            .filter_map(|(line, row)| Some((line[..line.find(text)?].width() as u16, row)));
        let (column, row) = places.next().unwrap_or_else(|| panic!("no `{text}` in\n{screen}"));
        let kind = MouseEventKind::Down(MouseButton::Left);
        self.send(Event::Terminal(Input::Mouse(MouseEvent {
            kind,
            column,
            row,
            modifiers: KeyModifiers::NONE,
        })))
    }

    pub fn resize(&mut self, size: (u16, u16)) -> &mut Self {
        self.size = size;
        self.send(Event::Terminal(Input::Resize(size.0, size.1)))
    }

    pub fn buffer(&self) -> Buffer {
        let mut terminal = Terminal::new(TestBackend::new(self.size.0, self.size.1)).unwrap();
        terminal.draw(|frame| draw(&self.state, frame)).unwrap().buffer.clone()
    }

    pub fn screen(&self) -> String {
        let buffer = self.buffer();
        let row = |cells: &[ratatui::buffer::Cell]| {
            let mut text = String::new();
            cells
                .iter()
                .enumerate()
                .for_each(|(x, cell)| text.push_str(if text.width() > x { "" } else { cell.symbol() }));
            text.trim_end().to_owned() + "\n"
        };
        buffer.content.chunks(self.size.0.max(1).into()).map(row).collect()
    }

    /// Takes what the workspace reports until the screen has this text.
    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> &mut Self {
        self.wait_until(|screen| screen.contains(text))
    }

    #[track_caller]
    pub fn wait_until(&mut self, is_there: impl Fn(&str) -> bool) -> &mut Self {
        let deadline = Instant::now() + PATIENCE;
        while !is_there(&self.screen()) {
            match self
                .updates
                .recv_timeout(deadline.saturating_duration_since(Instant::now()))
            {
                Ok(update) => self.send(Event::Workspace(update.into())),
                Err(_) => panic!("it never came:\n{}", self.screen()),
            };
        }
        self
    }

    #[track_caller]
    pub fn shows(&mut self, text: &str) -> &mut Self {
        assert!(self.screen().contains(text), "no `{text}` in\n{}", self.screen());
        self
    }

    #[track_caller]
    pub fn lacks(&mut self, text: &str) -> &mut Self {
        assert!(!self.screen().contains(text), "`{text}` is in\n{}", self.screen());
        self
    }

    /// Asserts that one row has these texts, in this order.
    #[track_caller]
    pub fn has_row(&mut self, texts: &[&str]) -> &mut Self {
        assert!(
            has_row(&self.screen(), texts),
            "no row with {texts:?} in\n{}",
            self.screen()
        );
        self
    }
}

impl Drop for Explorer {
    fn drop(&mut self) {
        self.workspace.take().unwrap().stop(PATIENCE);
    }
}

pub fn has_row(screen: &str, texts: &[&str]) -> bool {
    screen.lines().any(|line| {
        texts
            .iter()
            .try_fold(line, |rest, text| Some(rest.split_once(text)?.1))
            .is_some()
    })
}

/// A saved list of tools, each a name and a description.
pub fn list(tools: &[(&str, &str)]) -> String {
    let tool = |(name, description): &(&str, &str)| {
        format!(r#"  {{"name": "{name}", "description": "{description}", "inputSchema": {{"type": "object"}}}}"#)
    };
    format!(
        "{{\"tools\": [\n{}\n]}}\n",
        tools.iter().map(tool).collect::<Vec<_>>().join(",\n")
    )
}

pub const KILN: [(&str, &str); 2] = [("fire", "Heat the kiln."), ("cool", "Let a hot kiln rest.")];
