//! Runs the installed `codex` in a throwaway home, and asks it for its version, models and features.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tempfile::TempDir;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;
use tokio::time::timeout;

use crate::engine::release::{Catalog, Features};
use crate::engine::text;
use crate::io::process::{Pipes, ProcessTree, ending};

/// How long Codex may take to print something that it has built in.
const PRINT_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_OUTPUT_BYTES: u64 = 64 << 20;
const MAX_STDERR_LINES: usize = 6;
const MAX_STDERR_LINE_BYTES: usize = 400;
/// Codex has no exit status for a required server that fails, so only its stderr tells.
const REQUIRED_SERVER_FAILED: &str = "required MCP server";
/// Variables that would give Codex an account, another provider or another home, or bury its errors in a backtrace.
const WITHHELD_PREFIXES: [&str; 5] = ["CODEX_", "OPENAI_", "AWS_", "OTEL_", "RUST_"];
/// Unix reads the first, and Windows the others.
const TEMPORARY_FOLDER_VARIABLES: [&str; 3] = ["TMPDIR", "TMP", "TEMP"];
const PROXY_VARIABLES: [&str; 6] = [
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "http_proxy",
    "https_proxy",
    "all_proxy",
];

/// The Codex program, as [`super::find::find`] gives it: an absolute path, or a bare name if none was found.
#[derive(Clone, Debug, PartialEq)]
pub struct Codex(pub OsString);

/// A private folder that holds everything that one run reads and writes. It is removed when the run ends.
pub struct Sandbox {
    folder: TempDir,
    /// Where every connection to another machine is sent instead.
    pub proxy: Option<String>,
    /// Further variables for Codex's environment.
    pub variables: Vec<(&'static str, PathBuf)>,
    /// The user's own Codex home and working directory, if they take the place of the sandbox's.
    own_folders: Option<(PathBuf, PathBuf)>,
}

/// A run of Codex that did not do its job.
#[derive(Debug, thiserror::Error)]
#[error("`{program}` {what}{}", last_lines(.stderr))]
pub struct Failure {
    program: String,
    what: String,
    pub(super) stderr: String,
    pub cause: FailureCause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureCause {
    /// Codex exited because it could not use a server that is marked `required`.
    RequiredServer,
    Other,
}

impl Default for Codex {
    fn default() -> Self {
        Self("codex".into())
    }
}

impl Sandbox {
    pub fn new() -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("toolscope-").tempdir()?;
        for name in ["home", "work", "tmp"] {
            std::fs::create_dir(folder.path().join(name))?;
        }
        Ok(Self {
            folder,
            proxy: None,
            variables: Vec::new(),
            own_folders: None,
        })
    }

    pub fn codex_home(&self) -> PathBuf {
        self.folder.path().join("home")
    }

    pub fn work(&self) -> PathBuf {
        self.folder.path().join("work")
    }

    /// Lets Codex read the user's own home, and run in their working directory.
    pub fn use_folders(&mut self, codex_home: &Path, cwd: &Path) {
        self.own_folders = Some((codex_home.to_owned(), cwd.to_owned()));
    }

    /// Sets the environment and the working directory that keep a command in this sandbox.
    fn confine(&self, command: &mut Command) {
        command.env_clear();
        command.envs(std::env::vars_os().filter(|(name, _)| !is_withheld(name)));
        command.env("CODEX_HOME", self.codex_home());
        for name in TEMPORARY_FOLDER_VARIABLES {
            command.env(name, self.folder.path().join("tmp"));
        }
        command.envs(self.variables.clone());
        if let Some(proxy) = &self.proxy {
            for name in PROXY_VARIABLES {
                command.env(name, proxy);
            }
        }
        // Codex fetches plugins with git, whose own config could lead it past the proxy.
        command.env("GIT_ALLOW_PROTOCOL", "none");
        for name in ["NO_PROXY", "no_proxy"] {
            command.env(name, "127.0.0.1");
        }
        command.current_dir(self.work());
        if let Some((codex_home, cwd)) = &self.own_folders {
            command.env("CODEX_HOME", codex_home);
            command.current_dir(cwd);
        }
    }
}

fn is_withheld(variable: &OsStr) -> bool {
    let name = variable.to_string_lossy();
    WITHHELD_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

impl Codex {
    /// Whether the search for this program has found a file.
    pub fn is_found(&self) -> bool {
        let path = Path::new(&self.0);
        path.is_absolute() && path.is_file()
    }

    pub async fn version(&self) -> Result<String, Failure> {
        let printed = self.print(&["--version"]).await?;
        match read_version(&printed) {
            Some(version) => Ok(version.to_owned()),
            None => Err(self.failure("printed no version, so it does not seem to be Codex")),
        }
    }

    /// The models that this Codex has built in, if it can list them.
    pub async fn catalog(&self) -> Option<Arc<Catalog>> {
        let printed = self.print(&["debug", "models", "--bundled"]).await.ok()?;
        let catalog: Catalog = serde_json::from_str(&printed).ok()?;
        if catalog.models.is_empty() {
            None
        } else {
            Some(Arc::new(catalog))
        }
    }

    /// The features of this Codex with their defaults, if it can list them.
    pub async fn features(&self) -> Option<Arc<Features>> {
        let printed = self.print(&["features", "list"]).await.ok()?;
        let features = read_features(&printed);
        if features.on.is_empty() {
            None
        } else {
            Some(Arc::new(features))
        }
    }

    pub(super) async fn print(&self, arguments: &[&str]) -> Result<String, Failure> {
        // Codex writes into its home even to print its version.
        let sandbox = Sandbox::new().map_err(|error| self.failure(format!("has no temporary folder: {error}")))?;
        self.run(arguments, sandbox, PRINT_TIMEOUT).await
    }

    /// Runs Codex and returns its standard output. Dropping the future ends its processes and removes the sandbox.
    pub async fn run(&self, arguments: &[&str], sandbox: Sandbox, limit: Duration) -> Result<String, Failure> {
        let subcommand = arguments[0];
        let started = Instant::now();
        log::info!("running Codex: {} {subcommand}", self.printable_name());
        let result = self.run_to_end(arguments, sandbox, limit).await;
        let millis = started.elapsed().as_millis();
        match &result {
            Ok(stdout) => log::info!(
                "Codex {subcommand} succeeded after {millis} ms and printed {} bytes",
                stdout.len()
            ),
            Err(failure) => log::info!("Codex {subcommand} failed after {millis} ms: it {}", failure.what),
        }
        result
    }

    /// Starts Codex. Dropping the tree ends its processes and removes the sandbox.
    pub(super) fn spawn(&self, arguments: &[&str], sandbox: Sandbox) -> Result<(ProcessTree, Pipes), Failure> {
        if !self.is_found() {
            return Err(self.failure("was not found. Install Codex, or give its path with --codex-bin"));
        }
        let mut command = Command::new(&self.0);
        command.args(arguments);
        sandbox.confine(&mut command);
        ProcessTree::spawn(command, Some(sandbox.folder))
            .map_err(|error| self.failure(format!("could not be started: {error}")))
    }

    async fn run_to_end(&self, arguments: &[&str], sandbox: Sandbox, limit: Duration) -> Result<String, Failure> {
        let (mut tree, pipes) = self.spawn(arguments, sandbox)?;
        // Codex would otherwise wait for a prompt on its standard input.
        drop(pipes.stdin);

        let mut stdout = Vec::new();
        let mut stderr = Vec::new();
        let exit = async {
            let status = tree.exit().await;
            // A child that it left behind would hold the pipes open.
            tree.kill();
            status
        };
        let run = async {
            let (status, (), ()) = tokio::join!(
                exit,
                capture(pipes.stdout, &mut stdout),
                capture(pipes.stderr, &mut stderr)
            );
            status
        };
        let what = match timeout(limit, run).await {
            Ok(Ok(status)) if status.success() => return Ok(String::from_utf8_lossy(&stdout).into_owned()),
            Ok(Ok(status)) => ending(status),
            Ok(Err(error)) => format!("could not be waited for: {error}"),
            Err(_) => format!("did not finish within {limit:?}, and was stopped"),
        };

        let mut failure = self.failure(format!("{what} (`{}`)", arguments[0]));
        failure.stderr = String::from_utf8_lossy(&stderr).into_owned();
        if failure.stderr.contains(REQUIRED_SERVER_FAILED) {
            failure.cause = FailureCause::RequiredServer;
        }
        Err(failure)
    }

    /// The file that runs, behind any links.
    pub(super) fn resolved(&self) -> PathBuf {
        let program = Path::new(&self.0);
        dunce::canonicalize(program).unwrap_or_else(|_| program.to_owned())
    }

    /// A failure whose message is the program's name followed by `what`.
    pub fn failure(&self, what: impl Into<String>) -> Failure {
        Failure {
            program: self.printable_name(),
            what: what.into(),
            stderr: String::new(),
            cause: FailureCause::Other,
        }
    }

    fn printable_name(&self) -> String {
        text::printable(&self.0.to_string_lossy()).into()
    }
}

/// Reads a pipe to its end. After an error, `bytes` has what was read until then.
async fn capture(pipe: impl AsyncRead + Unpin, bytes: &mut Vec<u8>) {
    pipe.take(MAX_OUTPUT_BYTES).read_to_end(bytes).await.ok();
}

/// The last lines of stderr, each indented on a line of its own.
fn last_lines(stderr: &str) -> String {
    let lines: Vec<&str> = stderr.lines().filter(|line| !line.trim().is_empty()).collect();
    let mut shown = String::new();
    for line in &lines[lines.len().saturating_sub(MAX_STDERR_LINES)..] {
        shown += &format!("\n  {}", text::printable(text::head(line, MAX_STDERR_LINE_BYTES)));
    }
    shown
}

/// The version is the first word that starts with a digit.
fn read_version(printed: &str) -> Option<&str> {
    let word = printed
        .split_whitespace()
        .find(|word| word.starts_with(|c: char| c.is_ascii_digit()))?;
    let is_version = word.chars().all(|c| c.is_ascii_alphanumeric() || ".-+".contains(c));
    if is_version { Some(word) } else { None }
}

/// Reads rows of a name, a stage of one or two words, and `true` or `false`.
pub(super) fn read_features(table: &str) -> Features {
    let mut features = Features::default();
    for row in table.lines() {
        let words: Vec<&str> = row.split_whitespace().collect();
        match words[..] {
            [name, "removed", _] => features.removed.insert(name.into()),
            [name, .., "true"] => features.on.insert(name.into()),
            [name, .., "false"] => features.off.insert(name.into()),
            _ => continue,
        };
    }
    features
}
