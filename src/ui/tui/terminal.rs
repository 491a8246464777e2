//! Takes the terminal over, lends it to other programs, and gives it back however toolscope ends.

use std::io::{self, BufWriter, Stdout, StdoutLock, Write};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture};
use crossterm::terminal::{self, Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute};
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;

use super::preferences::Preferences;
use crate::engine::text::printable;
use crate::io::secrets::mask;
use crate::io::{mcp, process, recovery};

/// The status with which Rust programs end after a panic.
const PANIC_STATUS: i32 = 101;

static IS_TAKEN: AtomicBool = AtomicBool::new(false);
static IS_LENT: AtomicBool = AtomicBool::new(false);

pub(super) struct Screen {
    pub terminal: Terminal<CrosstermBackend<BufWriter<Stdout>>>,
    captures_mouse: bool,
}

impl Screen {
    pub fn open(preferences: &Preferences) -> io::Result<Self> {
        exit_on_panic();
        let backend = CrosstermBackend::new(BufWriter::new(io::stdout()));
        let screen = Self {
            terminal: Terminal::new(backend)?,
            captures_mouse: preferences.mouse,
        };
        screen.take_over()?;
        Ok(screen)
    }

    /// Copies with the OSC 52 sequence, which also works over SSH. There is no way to tell if the terminal obeyed.
    pub fn copy(&mut self, text: &str) -> io::Result<()> {
        let masked = mask::json_or_text(text);
        execute!(io::stdout(), CopyToClipboard::to_clipboard_from(&*masked))
    }

    /// Gives the terminal back while `borrower` runs, and takes it over again afterwards.
    pub fn lend<T>(&mut self, borrower: impl FnOnce() -> T) -> io::Result<T> {
        give_back();
        IS_LENT.store(true, SeqCst);
        let result = process::without_adopting(borrower);
        self.take_over()?;
        IS_LENT.store(false, SeqCst);

        // Each swap blanks one of the two buffers, so the next frame draws every cell.
        self.terminal.swap_buffers();
        self.terminal.swap_buffers();
        Ok(result)
    }

    fn take_over(&self) -> io::Result<()> {
        IS_TAKEN.store(true, SeqCst);
        terminal::enable_raw_mode()?;
        let mut output = io::stdout();
        execute!(output, EnterAlternateScreen, Clear(ClearType::All))?;
        if cfg!(unix) {
            execute!(output, EnableBracketedPaste)?;
        }
        if self.captures_mouse {
            execute!(output, EnableMouseCapture)?;
        }
        Ok(())
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        restore();
    }
}

/// Stops toolscope as the shell's Ctrl-Z would, and returns when it is continued.
pub(super) fn suspend() {
    #[cfg(unix)]
    nix::sys::signal::killpg(nix::unistd::getpgrp(), nix::sys::signal::Signal::SIGTSTP).ok();
}

/// Whether another program has the terminal, in which case a Ctrl-C is not meant for toolscope.
pub fn is_lent() -> bool {
    IS_LENT.load(SeqCst)
}

/// Every way of ending calls this. It writes any unsaved work to a recovery file and gives the terminal back. While
/// the result is held, no other thread can draw.
pub fn restore() -> Option<StdoutLock<'static>> {
    // The work comes first, because writing to a terminal that has gone away can block.
    let rescued = recovery::rescue();
    let output = give_back();

    let message = match rescued {
        Ok(false) => return output,
        Ok(true) => "Your unsaved work is kept. Open the same sources again to restore it.".to_owned(),
        Err(problem) => format!("Your unsaved work could not be kept: {problem}"),
    };
    writeln!(io::stderr(), "{}", printable(&message)).ok();
    output
}

fn give_back() -> Option<StdoutLock<'static>> {
    if !IS_TAKEN.swap(false, SeqCst) {
        return None;
    }
    let mut output = io::stdout().lock();
    execute!(output, DisableMouseCapture, DisableBracketedPaste).ok();
    terminal::disable_raw_mode().ok();
    execute!(output, LeaveAlternateScreen, cursor::Show).ok();
    Some(output)
}

/// Makes a panic on any thread end the program, since the other threads would go on drawing over its message.
pub fn exit_on_panic() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let print_panic = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            let _output = restore();
            mcp::kill_all();
            print_panic(panic);
            std::process::exit(PANIC_STATUS);
        }));
    });
}
