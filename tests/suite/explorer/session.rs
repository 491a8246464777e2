//! Runs a program in a pseudo-terminal, and keeps a model of its screen.

use std::io::{Read, Write};
use std::num::NonZero;
use std::sync::mpsc::{Receiver, channel};
use std::time::Instant;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use super::driver::{TIMEOUT, WIDE, has_row};
use crate::support::Sandbox;

pub struct Session {
    child: Box<dyn Child + Send + Sync>,
    pty: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    output: Receiver<Vec<u8>>,
    parser: vt100::Parser,
    printed: Vec<u8>,
}

impl Session {
    pub fn start(sandbox: &Sandbox, words: &[&str], variables: &[(&str, &str)]) -> Self {
        let mut command = CommandBuilder::from_argv(words.iter().map(Into::into).collect());
        command.env_clear();
        command.cwd(sandbox.path(""));
        command.env("TMPDIR", sandbox.path("home"));
        for (name, value) in sandbox.environment() {
            command.env(name, value);
        }
        for (name, value) in variables {
            command.env(name, value);
        }

        let pair = native_pty_system().openpty(pty_size(WIDE)).unwrap();
        let child = pair.slave.spawn_command(command).unwrap();
        let mut reader = pair.master.try_clone_reader().unwrap();
        let (sender, output) = channel();
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(count @ 1..) = reader.read(&mut bytes) {
                sender.send(bytes[..count].to_vec()).ok();
            }
        });

        let (columns, rows) = WIDE;
        Self {
            child,
            keyboard: pair.master.take_writer().unwrap(),
            pty: pair.master,
            output,
            parser: vt100::Parser::new(NonZero::new(rows).unwrap(), NonZero::new(columns).unwrap(), 0),
            printed: Vec::new(),
        }
    }

    #[track_caller]
    pub fn keys(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// The model of the screen keeps its first size.
    pub fn resize(&mut self, size: (u16, u16)) -> &mut Self {
        self.pty.resize(pty_size(size)).unwrap();
        self
    }

    pub fn signal(&mut self, signal: Signal) -> &mut Self {
        let id = self.child.process_id().unwrap();
        kill(Pid::from_raw(id as i32), signal).unwrap();
        self
    }

    /// Waits for a row that has these texts, in this order.
    #[track_caller]
    pub fn wait_for(&mut self, row: &[&str]) -> &mut Self {
        self.wait_until(|session| has_row(&session.text(), row))
    }

    #[track_caller]
    pub fn wait_until(&mut self, is_there: impl Fn(&Self) -> bool) -> &mut Self {
        let deadline = Instant::now() + TIMEOUT;
        while !is_there(self) {
            let time_left = deadline.saturating_duration_since(Instant::now());
            let Ok(bytes) = self.output.recv_timeout(time_left) else {
                panic!("it never came:\n{}", self.text());
            };
            self.parser.process(&bytes);
            self.printed.extend(bytes);
        }
        self
    }

    /// Waits until the program has printed something more.
    #[track_caller]
    pub fn wait_for_output(&mut self) {
        let length = self.printed.len();
        self.wait_until(|session| session.printed.len() > length);
    }

    pub fn screen(&self) -> &vt100::Screen {
        self.parser.screen()
    }

    pub fn text(&self) -> String {
        self.screen().rows(0, u16::MAX).map(|row| row + "\n").collect()
    }

    /// Everything that the program has printed so far, with its control codes.
    pub fn printed(&self) -> String {
        String::from_utf8_lossy(&self.printed).into_owned()
    }

    /// Waits for the program to end, asserts that the terminal is as it was, and returns the exit status.
    #[track_caller]
    pub fn end(&mut self) -> u32 {
        self.wait_until(|session| !session.screen().alternate_screen() && !session.screen().hide_cursor());
        let status = self.child.wait().unwrap().exit_code();

        let flags = format!("{:?}", self.pty.get_termios().unwrap().local_flags);
        assert!(flags.contains("ICANON"), "{flags}");
        assert!(!self.screen().bracketed_paste());
        status
    }
}

impl Drop for Session {
    /// This sends SIGHUP first, so an explorer writes its recovery file. The wait lets it finish before the sandbox goes.
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            self.child.kill().ok();
            self.child.wait().ok();
        }
    }
}

fn pty_size((cols, rows): (u16, u16)) -> PtySize {
    PtySize { rows, cols, ..PtySize::default() }
}
