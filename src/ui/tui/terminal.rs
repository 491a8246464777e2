//! Takes the terminal over, lends it to other programs, and gives it back however toolscope ends.

use std::io::{self, BufWriter, Stdout, Write};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use anyhow::{Context, Result, ensure};
use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture};
use crossterm::terminal::{self, Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute};
use ratatui::backend::CrosstermBackend;

use crate::io::file::read_text;
use crate::io::secrets::mask;

static IS_TAKEN: AtomicBool = AtomicBool::new(false);
static IS_LENT: AtomicBool = AtomicBool::new(false);

pub struct Screen {
    pub terminal: ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>,
    has_mouse: bool,
}

impl Screen {
    pub fn open(has_mouse: bool) -> io::Result<Self> {
        // A panic on any thread ends the program, since the others would go on drawing over its message.
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            let _output = restore();
            crate::io::mcp::kill_all();
            report(panic);
            std::process::exit(101);
        }));
        let screen = Self {
            terminal: ratatui::Terminal::new(CrosstermBackend::new(BufWriter::new(io::stdout())))?,
            has_mouse,
        };
        screen.take().map(|()| screen)
    }

    /// By OSC 52, which also crosses SSH. Nothing tells whether the terminal obeyed.
    pub fn copy(&mut self, text: &str) -> io::Result<()> {
        let masked = mask::json_or_text(text);
        execute!(io::stdout(), CopyToClipboard::to_clipboard_from(&*masked))
    }

    pub fn suspend(&mut self) -> io::Result<()> {
        self.lend(|| {
            #[cfg(unix)]
            nix::sys::signal::killpg(nix::unistd::getpgrp(), nix::sys::signal::Signal::SIGTSTP).ok();
        })
    }

    /// The text after the user's editor has had it.
    pub fn edit(&mut self, text: &str) -> Result<String> {
        let chosen = ["VISUAL", "EDITOR"]
            .iter()
            .find_map(|name| std::env::var(name).ok().filter(|it| !it.trim().is_empty()));
        let editor = chosen.unwrap_or_else(|| if cfg!(windows) { "notepad" } else { "vi" }.into());
        let words = shlex::split(&editor)
            .filter(|words| !words.is_empty())
            .context("$EDITOR is not a command")?;
        let mut file = tempfile::Builder::new().prefix("toolscope-").suffix(".md").tempfile()?;
        let masked = mask::text(text);
        file.write_all(masked.as_bytes())?;
        let path = file.into_temp_path();
        let status = self.lend(|| {
            std::process::Command::new(&words[0])
                .args(&words[1..])
                .arg(&path)
                .status()
        })?;
        let status = status.with_context(|| format!("{editor} cannot be run; set $EDITOR"))?;
        ensure!(
            status.success(),
            "{editor} {}, so nothing changed",
            crate::io::process::ending(status)
        );
        let edited = read_text(&path)?;
        // A mask is no edit of the user's.
        Ok(if edited == masked { text.to_owned() } else { edited })
    }

    fn lend<T>(&mut self, borrower: impl FnOnce() -> T) -> io::Result<T> {
        drop(restore());
        IS_LENT.store(true, SeqCst);
        let result = crate::io::process::without_adopting(borrower);
        self.take()?;
        IS_LENT.store(false, SeqCst);
        // Both buffers are blanked, so that the next frame draws every cell.
        self.terminal.swap_buffers();
        self.terminal.swap_buffers();
        Ok(result)
    }

    fn take(&self) -> io::Result<()> {
        IS_TAKEN.store(true, SeqCst);
        terminal::enable_raw_mode()?;
        execute!(
            io::stdout(),
            EnterAlternateScreen,
            Clear(ClearType::All),
            EnableBracketedPaste
        )?;
        if self.has_mouse {
            execute!(io::stdout(), EnableMouseCapture)
        } else {
            Ok(())
        }
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        drop(restore());
    }
}

/// Whether another program has the terminal, so that its Ctrl-C is not meant for toolscope.
pub fn is_lent() -> bool {
    IS_LENT.load(SeqCst)
}

/// Gives the terminal back, if it was taken. While the result is held, no other thread can draw.
pub fn restore() -> Option<io::StdoutLock<'static>> {
    IS_TAKEN.swap(false, SeqCst).then(|| {
        let mut out = io::stdout().lock();
        execute!(out, DisableMouseCapture, DisableBracketedPaste).ok();
        terminal::disable_raw_mode().ok();
        execute!(out, LeaveAlternateScreen, cursor::Show).ok();
        out
    })
}
