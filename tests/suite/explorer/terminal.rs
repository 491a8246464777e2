//! Whole journeys through the real binary in a pseudo-terminal.

use std::io::{Read, Write};
use std::num::NonZero;
use std::sync::mpsc::{Receiver, channel};
use std::time::Instant;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use super::{KILN, PATIENCE, has_row, list};
use crate::support::{BINARY, Sandbox};

struct Session {
    child: Box<dyn Child + Send + Sync>,
    pty: Box<dyn MasterPty + Send>,
    keys: Box<dyn Write + Send>,
    output: Receiver<Vec<u8>>,
    parser: vt100::Parser,
    printed: Vec<u8>,
}

impl Session {
    fn start(sandbox: &Sandbox, words: &[&str], variables: &[(&str, &str)]) -> Self {
        let pair = native_pty_system()
            .openpty(PtySize { rows: 30, cols: 120, ..PtySize::default() })
            .unwrap();
        let mut command = CommandBuilder::from_argv(words.iter().map(Into::into).collect());
        command.env_clear();
        command.cwd(sandbox.path(""));
        sandbox
            .environment()
            .into_iter()
            .for_each(|(name, value)| command.env(name, value));
        variables.iter().for_each(|(name, value)| command.env(name, value));
        let child = pair.slave.spawn_command(command).unwrap();
        let (mut reader, (sender, output)) = (pair.master.try_clone_reader().unwrap(), channel());
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(count @ 1..) = reader.read(&mut bytes) {
                sender.send(bytes[..count].to_vec()).ok();
            }
        });
        let parser = vt100::Parser::new(NonZero::new(30).unwrap(), NonZero::new(120).unwrap(), 0);
        Self {
            child,
            keys: pair.master.take_writer().unwrap(),
            pty: pair.master,
            output,
            parser,
            printed: Vec::new(),
        }
    }

    fn keys(&mut self, keys: &str) -> &mut Self {
        self.keys.write_all(keys.as_bytes()).unwrap();
        self
    }

    #[track_caller]
    fn wait_for(&mut self, row: &[&str]) -> &mut Self {
        self.wait_until(|session| has_row(&session.text(), row))
    }

    #[track_caller]
    fn wait_until(&mut self, is_there: impl Fn(&Self) -> bool) -> &mut Self {
        let deadline = Instant::now() + PATIENCE;
        while !is_there(self) {
            let bytes = self
                .output
                .recv_timeout(deadline.saturating_duration_since(Instant::now()));
            let bytes = bytes.unwrap_or_else(|_| panic!("it never came:\n{}", self.text()));
            self.parser.process(&bytes);
            self.printed.extend(bytes);
        }
        self
    }

    fn text(&self) -> String {
        self.parser.screen().rows(0, u16::MAX).map(|row| row + "\n").collect()
    }

    /// The exit status, once the terminal is as it was.
    #[track_caller]
    fn end(&mut self) -> u32 {
        self.wait_until(|session| {
            !session.parser.screen().alternate_screen() && !session.parser.screen().hide_cursor()
        });
        let status = self.child.wait().unwrap().exit_code();
        let flags = format!("{:?}", self.pty.get_termios().unwrap().local_flags);
        assert!(
            flags.contains("ICANON") && !self.parser.screen().bracketed_paste(),
            "{flags}"
        );
        status
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.child.kill().ok();
    }
}

#[test]
fn a_query_is_typed_a_file_is_saved_and_the_ranking_changes() {
    let sandbox = Sandbox::new();
    let mut session = Session::start(sandbox.write("kiln.json", list(&KILN)), &[BINARY, "kiln.json"], &[]);
    session
        .wait_for(&["Registry"])
        .keys("/heat kiln")
        .wait_for(&[" 1 █", "kiln/fire"])
        .wait_for(&[" 2 █", "kiln/cool"]);
    sandbox.write(
        "kiln.json",
        list(&[("fire", "Bake pots."), ("cool", "Take the heat out of the kiln.")]),
    );
    session.wait_for(&[" 1 █", "kiln/cool"]).wait_for(&["index rebuilt"]);

    session
        .pty
        .resize(PtySize { rows: 24, cols: 80, ..PtySize::default() })
        .unwrap();
    assert_eq!(session.wait_for(&["[2 Search]"]).keys("\x1bq").end(), 0);
}

#[test]
fn sigterm_restores_the_terminal() {
    let sandbox = Sandbox::new();
    let mut session = Session::start(&sandbox, &[BINARY], &[]);
    session.wait_for(&["No Codex setup was found, so this is the sample"]);
    kill(
        Pid::from_raw(session.child.process_id().unwrap() as i32),
        Signal::SIGTERM,
    )
    .unwrap();
    assert_eq!(session.end(), 143);
}

#[test]
fn an_unreadable_source_ends_with_status_2_and_its_name() {
    let sandbox = Sandbox::new();
    let mut session = Session::start(&sandbox, &[BINARY, "nowhere.json"], &[]);
    assert_eq!(session.wait_for(&["nowhere.json: cannot be read"]).end(), 2);
}

#[test]
fn a_layer_that_did_not_exist_and_a_new_theme_are_noticed() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "home/.codex/config.toml",
        format!("projects.'{}'.trust_level = 'trusted'", sandbox.path("app").display()),
    );
    sandbox
        .write("app/README", "")
        .write("home/.config/toolscope/config.toml", "theme = 'mine'");
    let mut session = Session::start(&sandbox, &[BINARY, "-C", "app"], &[]);
    session
        .wait_for(&["gpt-6.3-astra"])
        .wait_for(&["theme mine: not found"]);
    sandbox
        .write("app/.codex/config.toml", "model = 'gpt-5.5'")
        .write("home/.config/toolscope/themes/mine.toml", "text = 'on 52'");
    let has_the_theme =
        |session: &Session| session.parser.screen().cell(28, 119).unwrap().bgcolor() == vt100::Color::Idx(52);
    session.wait_for(&["gpt-5.5 · Codex"]).wait_until(has_the_theme);
}

#[test]
fn a_change_to_the_watched_code_restarts_the_server() {
    let sandbox = Sandbox::new();
    let words = [
        BINARY,
        "--watch",
        "code",
        "--name",
        "kiln",
        "--",
        BINARY,
        "serve",
        "code/deep/tools.json",
    ];
    let mut session = Session::start(sandbox.write("code/deep/tools.json", list(&KILN[..1])), &words, &[]);
    session.wait_for(&["Registry"]).keys("/kiln").wait_for(&["kiln/fire"]);
    sandbox.write("code/deep/tools.json", list(&KILN));
    session.wait_for(&["kiln/cool"]);
}

#[test]
fn the_users_editor_gets_the_terminal_and_copying_goes_through_it() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "edit.sh",
        "read answer; sed \"s/Return a service/$answer/\" \"$1\" > new && cat new > \"$1\"",
    );
    let variables = [("EDITOR", "sh edit.sh"), ("NO_COLOR", "1"), ("PATH", "/bin:/usr/bin")];
    let mut session = Session::start(&sandbox, &[BINARY, "--demo", "--release", "0.177.3"], &variables);
    session
        .wait_for(&["Deferred"])
        .keys("frollback\ryE")
        .wait_until(|session| !session.parser.screen().alternate_screen());
    session
        .keys("Zebra\n")
        .wait_for(&["unsaved: 1 edit"])
        .keys("/zebra")
        .wait_for(&[" 1 █", "deploy/rollback"]);
    let printed = String::from_utf8_lossy(&session.printed);
    assert!(printed.contains("\x1b]52;c;ZGVwbG95L3JvbGxiYWNr") && !printed.contains("38;5;"));
}

#[test]
fn ctrl_z_suspends_and_fg_comes_back() {
    let sandbox = Sandbox::new();
    let mut session = Session::start(
        &sandbox,
        &["/bin/sh", "-m", "-c", "toolscope --demo; echo stopped; read go; fg"],
        &[],
    );
    session
        .wait_for(&["Deferred"])
        .keys("\x1a")
        .wait_for(&["stopped"])
        .keys("\n")
        .wait_for(&["Deferred"]);
    assert_eq!(session.keys("q").end(), 0);
}
