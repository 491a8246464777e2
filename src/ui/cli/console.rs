//! Results on standard output, and notes on standard error. No control code from a source gets through either.

use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write};

use ratatui::backend::IntoCrossterm;
use serde::Serialize;

use crate::engine::text::is_invisible;
use crate::ui::report::page::theme::{Theme, colour_is_unwanted};
use crate::ui::report::{Line, Page, Role};

/// Text for a file or a pipe is as wide as it needs, so that `grep` finds whole sentences.
const UNWRAPPED: usize = usize::MAX / 2;
const WIDEST: usize = 120;

pub struct Console {
    out: BufWriter<StdoutLock<'static>>,
    theme: Option<Theme>,
    width: usize,
    is_closed: bool,
}

impl Console {
    pub fn new() -> Self {
        let out = io::stdout().lock();
        let columns = out
            .is_terminal()
            .then(crossterm::terminal::size)
            .and_then(Result::ok)
            .filter(|size| size.0 > 0);
        let width = columns.map_or(UNWRAPPED, |(columns, _)| WIDEST.min(columns.into()));
        Self {
            theme: theme_for(&out),
            width,
            out: BufWriter::new(out),
            is_closed: false,
        }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn page(&mut self, page: &Page) -> io::Result<()> {
        let written = page
            .printed(self.width)
            .iter()
            .try_for_each(|line| write_line(&mut self.out, line, self.theme.as_ref()));
        self.finish(written)
    }

    /// A long report. No more of it is made once its reader has left.
    pub fn pages(&mut self, mut pages: impl Iterator<Item = Page>) -> io::Result<()> {
        while !self.is_closed
            && let Some(page) = pages.next()
        {
            self.page(&page)?;
        }
        Ok(())
    }

    pub fn json(&mut self, value: &impl Serialize) -> io::Result<()> {
        let written = serde_json::to_writer_pretty(Visible(&mut self.out), value).map_err(io::Error::from);
        let written = written.and_then(|()| writeln!(self.out));
        self.finish(written)
    }

    /// For text that is already a file's, and holds no control code but line breaks.
    pub fn verbatim(&mut self, text: &str) -> io::Result<()> {
        let written = Visible(&mut self.out).write_all(text.as_bytes());
        self.finish(written)
    }

    /// A closed pipe is no failure, so the exit status still tells what the command found.
    fn finish(&mut self, written: io::Result<()>) -> io::Result<()> {
        let result = written.and_then(|()| self.out.flush());
        self.is_closed = result
            .as_ref()
            .is_err_and(|error| error.kind() == io::ErrorKind::BrokenPipe);
        if self.is_closed { Ok(()) } else { result }
    }

    pub fn note(role: Role, text: &str) {
        let mut err = io::stderr().lock();
        let theme = theme_for(&err);
        write_line(&mut err, &Line::of(role, "toolscope: ").text(text), theme.as_ref()).ok();
    }
}

fn theme_for(stream: &impl IsTerminal) -> Option<Theme> {
    Theme::built_in("terminal").filter(|_| stream.is_terminal() && !colour_is_unwanted())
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

/// Writes JSON with escapes for the invisible characters that JSON would leave as they are.
struct Visible<W>(W);

impl<W: Write> Write for Visible<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let text = str::from_utf8(bytes).map_err(io::Error::other)?;
        let mut done = 0;
        for (at, hidden) in text.match_indices(|c| c >= '\u{7f}' && is_invisible(c)) {
            self.0.write_all(&bytes[done..at])?;
            hidden
                .encode_utf16()
                .try_for_each(|unit| write!(self.0, "\\u{unit:04x}"))?;
            done = at + hidden.len();
        }
        self.0.write_all(&bytes[done..]).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
