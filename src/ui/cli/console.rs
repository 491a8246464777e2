//! Prints results on standard output and notes on standard error.
//!
//! No control code from a source, and no secret that a server has repeated, gets through to either.

use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write};
use std::time::Duration;

use crossterm::cursor::MoveToColumn;
use crossterm::terminal::{Clear, ClearType};
use indicatif::{ProgressBar, ProgressFinish};
use ratatui::backend::IntoCrossterm;
use serde::Serialize;

use crate::engine::text::some_of;
use crate::io::json::is_hidden_in_json;
use crate::io::secrets::mask;
use crate::ui::colour::colour_is_unwanted;
use crate::ui::report::theme::Theme;
use crate::ui::report::{Line, Page, Role};

/// Text for a file or a pipe is as wide as it needs, so that `grep` finds whole sentences.
const UNWRAPPED: usize = usize::MAX / 2;
const MAX_WIDTH: usize = 120;

pub struct Console {
    out: BufWriter<StdoutLock<'static>>,
    /// `None` if the output gets no colour.
    theme: Option<Theme>,
    width: usize,
    prints_markdown: bool,
    /// Whether the reader of the output has left, as `head` does.
    is_closed: bool,
}

impl Console {
    pub fn new() -> Self {
        let out = io::stdout().lock();
        Self {
            theme: theme_for(&out),
            width: width_of(&out),
            out: BufWriter::new(out),
            prints_markdown: false,
            is_closed: false,
        }
    }

    pub fn for_markdown() -> Self {
        Self {
            prints_markdown: true,
            width: UNWRAPPED,
            ..Self::new()
        }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn page(&mut self, page: &Page) -> io::Result<()> {
        let written = self.write_page(page);
        self.finish(written)
    }

    /// Prints a long report page by page, and makes no more pages once the reader has left.
    pub fn pages(&mut self, mut pages: impl Iterator<Item = Page>) -> io::Result<()> {
        while !self.is_closed
            && let Some(page) = pages.next()
        {
            self.page(&page)?;
        }
        Ok(())
    }

    pub fn json(&mut self, value: &impl Serialize) -> io::Result<()> {
        let written = self.write_json(value);
        self.finish(written)
    }

    /// Prints the text of a file. It must be masked already, and hold no control code but line breaks.
    pub fn verbatim(&mut self, text: &str) -> io::Result<()> {
        let written = EscapeInvisible(&mut self.out).write_all(text.as_bytes());
        self.finish(written)
    }

    pub fn note(role: Role, text: &str) {
        let mut stderr = io::stderr().lock();
        let theme = theme_for(&stderr);
        write_line(&mut stderr, &Line::of(role, "toolscope: ").text(text), theme.as_ref()).ok();
    }

    /// Says on stderr what takes a while. A terminal gets a spinner, which goes when the result is dropped.
    pub fn progress(text: &str) -> ProgressBar {
        let spinner = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
        if spinner.is_hidden() {
            Self::note(Role::Dim, &format!("{text}…"));
        } else {
            spinner.set_message(format!("{text}…"));
            spinner.enable_steady_tick(Duration::from_millis(100));
        }
        spinner
    }

    fn write_page(&mut self, page: &Page) -> io::Result<()> {
        if self.prints_markdown {
            // The empty line keeps this page apart from the next.
            return writeln!(self.out, "{}", page.markdown());
        }
        for line in page.printed(self.width) {
            write_line(&mut self.out, &line, self.theme.as_ref())?;
        }
        Ok(())
    }

    fn write_json(&mut self, value: &impl Serialize) -> io::Result<()> {
        let mut out = EscapeInvisible(&mut self.out);
        if mask::is_needed() {
            let json = serde_json::to_string_pretty(value)?;
            out.write_all(mask::json(&json).as_bytes())?;
        } else {
            serde_json::to_writer_pretty(&mut out, value)?;
        }
        writeln!(out)
    }

    /// Flushes the output. A closed pipe is no failure, so the exit status still tells what the command found.
    fn finish(&mut self, written: io::Result<()>) -> io::Result<()> {
        match written.and_then(|()| self.out.flush()) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                self.is_closed = true;
                Ok(())
            }
            result => result,
        }
    }
}

/// Says on standard error which servers a command waits for. A terminal keeps that up to date; a file gets it once.
#[derive(Default)]
pub struct WaitingLine {
    is_shown: bool,
}

impl WaitingLine {
    pub fn show(&mut self, servers: &[&str]) {
        let text = format!("waiting for {} to start", some_of(servers, 5));
        let stderr = io::stderr();
        if stderr.is_terminal() {
            self.clear();
            // A line that wraps cannot be cleared.
            let line = Line::from("toolscope: ").text(text).clipped(width_of(&stderr) - 1);
            write!(&stderr, "{line}").ok();
        } else if !self.is_shown {
            Console::note(Role::Dim, &text);
        }
        self.is_shown = true;
    }

    pub fn clear(&self) {
        let mut stderr = io::stderr();
        if self.is_shown && stderr.is_terminal() {
            crossterm::execute!(stderr, MoveToColumn(0), Clear(ClearType::CurrentLine)).ok();
        }
    }
}

fn width_of(stream: &impl IsTerminal) -> usize {
    if stream.is_terminal()
        && let Ok((columns @ 1.., _rows)) = crossterm::terminal::size()
    {
        return MAX_WIDTH.min(columns.into());
    }
    UNWRAPPED
}

fn theme_for(stream: &impl IsTerminal) -> Option<Theme> {
    if !stream.is_terminal() || colour_is_unwanted() {
        return None;
    }
    Theme::built_in("terminal")
}

fn write_line(out: &mut impl Write, line: &Line, theme: Option<&Theme>) -> io::Result<()> {
    let Some(theme) = theme else {
        return writeln!(out, "{}", line.to_string().trim_end());
    };
    for span in line.spans() {
        write!(out, "{}", theme.style(span.role).into_crossterm().apply(&span.text))?;
    }
    writeln!(out)
}

/// A writer that escapes the invisible characters which JSON would leave as they are.
struct EscapeInvisible<W>(W);

impl<W: Write> Write for EscapeInvisible<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let text = str::from_utf8(bytes).map_err(io::Error::other)?;
        let mut copied = 0;
        for (offset, invisible) in text.match_indices(is_hidden_in_json) {
            self.0.write_all(&bytes[copied..offset])?;
            for unit in invisible.encode_utf16() {
                write!(self.0, "\\u{unit:04x}")?;
            }
            copied = offset + invisible.len();
        }
        self.0.write_all(&bytes[copied..])?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
