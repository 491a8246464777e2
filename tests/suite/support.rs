//! Runs the binary in a folder of its own, with a home and a Codex home of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_toolscope");

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The working directory is the folder itself, and the Codex home is `home/.codex` in it.
pub struct Sandbox {
    root: PathBuf,
    _folder: TempDir,
}

#[derive(Debug)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let root = dunce::canonicalize(folder.path()).unwrap();
        fs::create_dir_all(root.join("home/.codex")).unwrap();
        fs::create_dir(root.join("bin")).unwrap();
        Self { root, _folder: folder }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `PATH` has the sandbox's `bin`, toolscope and the machine's own programs, except any folder with a Codex.
    pub fn environment(&self) -> Vec<(&'static str, PathBuf)> {
        let mut folders = vec![self.path("bin"), Path::new(BINARY).parent().unwrap().to_owned()];
        for folder in std::env::split_paths(&std::env::var_os("PATH").unwrap()) {
            if which::which_in("codex", Some(&folder), &self.root).is_err() {
                folders.push(folder);
            }
        }

        let mut environment = vec![
            ("PATH", std::env::join_paths(folders).unwrap().into()),
            ("HOME", self.path("home")),
            ("CODEX_HOME", self.path("home/.codex")),
            ("XDG_CONFIG_HOME", self.path("home/.config")),
            ("XDG_STATE_HOME", self.path("home/.state")),
        ];
        if cfg!(windows) {
            for name in ["USERPROFILE", "APPDATA", "LOCALAPPDATA", "ProgramData"] {
                environment.push((name, self.path("home")));
            }
            for name in ["COMSPEC", "PATHEXT", "SYSTEMROOT", "TEMP"] {
                environment.push((name, std::env::var_os(name).unwrap_or_default().into()));
            }
        }
        environment
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(BINARY);
        command
            .args(args)
            .current_dir(&self.root)
            .env_clear()
            .envs(self.environment());
        command
    }

    pub fn run(&self, args: &[&str]) -> Run {
        Run::of(self.command(args), "")
    }

    /// The JSON of a command that does its job.
    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        let (command, rest) = args.split_first().unwrap();
        self.run(&[&[*command, "--json"], rest].concat()).json()
    }
}

impl Run {
    pub fn of(command: Command, stdin: impl Into<Vec<u8>>) -> Self {
        let output = assert_cmd::Command::from_std(command)
            .write_stdin(stdin)
            .output()
            .unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code().unwrap_or(-1),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        assert!(self.status < 2, "{self:?}");
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{self:?}"))
    }

    /// Asserts that the command could not do its job, and said so in these words.
    #[track_caller]
    pub fn failed_with(&self, words: &str) {
        assert!(
            self.status == 2 && self.stderr.contains(words),
            "expected status 2 and `{words}`: {self:?}"
        );
    }
}
