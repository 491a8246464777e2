//! Running the installed `codex` in a throwaway home, and what it says of itself.

use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tempfile::TempDir;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;
use tokio::time::timeout;

use crate::engine::release::{Catalog, Features};
use crate::engine::text;
use crate::io::process::{ProcessTree, ending};

/// How long Codex may take to print something that it has built in.
const PATIENCE: Duration = Duration::from_secs(5);
const MAX_OUTPUT_BYTES: u64 = 64 << 20;
const LAST_WORDS: usize = 6;
/// Variables that would give Codex an account, another provider or another home.
const WITHHELD_PREFIXES: [&str; 4] = ["CODEX_", "OPENAI_", "AWS_", "OTEL_"];
const PROXY_VARIABLES: [&str; 6] = [
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "http_proxy",
    "https_proxy",
    "all_proxy",
];

/// The program: a path, or a name to look for on `PATH`.
#[derive(Clone, Debug, PartialEq)]
pub struct Codex(pub OsString);

/// A private folder that holds all that one run reads and writes. It goes when the run does.
pub struct Sandbox {
    folder: TempDir,
    /// Where every connection to another machine is sent instead.
    pub proxy: Option<String>,
}

#[derive(Debug, thiserror::Error)]
#[error("`{program}` {what}{}", .stderr.iter().map(|line| format!("\n  {line}")).collect::<String>())]
pub struct Failure {
    program: String,
    what: String,
    /// Its last lines.
    pub stderr: Vec<String>,
}

impl Default for Codex {
    fn default() -> Self {
        Self("codex".into())
    }
}

impl Sandbox {
    pub fn new() -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("toolscope-").tempdir()?;
        ["home", "work", "tmp"]
            .iter()
            .try_for_each(|name| std::fs::create_dir(folder.path().join(name)))?;
        Ok(Self { folder, proxy: None })
    }

    pub fn codex_home(&self) -> PathBuf {
        self.folder.path().join("home")
    }

    fn confine(&self, command: &mut Command) {
        let is_withheld = |name: &OsStr| {
            WITHHELD_PREFIXES
                .iter()
                .any(|start| name.to_string_lossy().starts_with(start))
        };
        command
            .env_clear()
            .envs(std::env::vars_os().filter(|(name, _)| !is_withheld(name)));
        command
            .env("CODEX_HOME", self.codex_home())
            .env("TMPDIR", self.folder.path().join("tmp"));
        command.envs(
            self.proxy
                .iter()
                .flat_map(|proxy| PROXY_VARIABLES.map(|name| (name, proxy))),
        );
        command.envs(["NO_PROXY", "no_proxy"].map(|name| (name, "127.0.0.1")));
        command.current_dir(self.folder.path().join("work"));
    }
}

impl Codex {
    pub async fn version(&self) -> Result<String, Failure> {
        let printed = self.print(&["--version"]).await?;
        let version = printed
            .split_whitespace()
            .find(|word| word.starts_with(|c: char| c.is_ascii_digit()));
        let version = version.filter(|word| word.chars().all(|c| c.is_ascii_alphanumeric() || ".-+".contains(c)));
        version
            .map(str::to_owned)
            .ok_or_else(|| self.failure("printed no version, so it does not seem to be Codex"))
    }

    /// The models that it has built in.
    pub async fn catalog(&self) -> Option<Arc<Catalog>> {
        let catalog: Catalog = serde_json::from_str(&self.print(&["debug", "models", "--bundled"]).await.ok()?).ok()?;
        (!catalog.models.is_empty()).then(|| Arc::new(catalog))
    }

    pub async fn features(&self) -> Option<Arc<Features>> {
        let features = read_features(&self.print(&["features", "list"]).await.ok()?);
        (!features.on.is_empty()).then(|| Arc::new(features))
    }

    async fn print(&self, arguments: &[&str]) -> Result<String, Failure> {
        // Codex writes into its home even to print its version.
        let sandbox = Sandbox::new().map_err(|error| self.failure(format!("has no temporary folder: {error}")))?;
        self.run(arguments, sandbox, PATIENCE).await
    }

    /// Returns its standard output. Dropping the future ends its processes and removes the sandbox.
    pub async fn run(&self, arguments: &[&str], sandbox: Sandbox, limit: Duration) -> Result<String, Failure> {
        let path = Path::new(&self.0);
        let is_name = path.parent() == Some(Path::new(""));
        let mut command = Command::new(
            std::path::absolute(path)
                .ok()
                .filter(|_| !is_name)
                .as_deref()
                .unwrap_or(path),
        );
        sandbox.confine(command.args(arguments));
        let (mut tree, pipes) =
            ProcessTree::spawn(command, Some(sandbox.folder)).map_err(|error| match error.kind() {
                ErrorKind::NotFound => self.failure("was not found. Install Codex, or give its path with --codex-bin"),
                _ => self.failure(format!("could not be started: {error}")),
            })?;
        drop(pipes.stdin);
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let exit = async {
            let status = tree.exit().await;
            // A child that it left behind would hold the pipes open.
            tree.kill();
            status
        };
        let run = async { tokio::join!(exit, keep(pipes.stdout, &mut stdout), keep(pipes.stderr, &mut stderr)).0 };
        let what = match timeout(limit, run).await {
            Ok(Ok(status)) if status.success() => return Ok(String::from_utf8_lossy(&stdout).into_owned()),
            Ok(Ok(status)) => ending(status),
            Ok(Err(error)) => format!("was lost: {error}"),
            Err(_) => format!("did not finish within {limit:?}, and was stopped"),
        };
        Err(Failure {
            stderr: last_words(&stderr),
            ..self.failure(format!("{what} (`{}`)", arguments[0]))
        })
    }

    pub fn failure(&self, what: impl Into<String>) -> Failure {
        Failure {
            program: text::printable(&self.0.to_string_lossy()).into(),
            what: what.into(),
            stderr: Vec::new(),
        }
    }
}

async fn keep(pipe: impl AsyncRead + Unpin, bytes: &mut Vec<u8>) {
    pipe.take(MAX_OUTPUT_BYTES).read_to_end(bytes).await.ok();
}

fn last_words(stderr: &[u8]) -> Vec<String> {
    let stderr = String::from_utf8_lossy(stderr);
    let lines = stderr
        .lines()
        .rev()
        .filter(|line| !line.trim().is_empty())
        .take(LAST_WORDS);
    let mut lines: Vec<String> = lines
        .map(|line| text::printable(text::head(line, 400)).into())
        .collect();
    lines.reverse();
    lines
}

/// Reads rows of a name, a stage of one or two words, and `true` or `false`.
fn read_features(table: &str) -> Features {
    let mut features = Features::default();
    for row in table.lines() {
        match row.split_whitespace().collect::<Vec<_>>()[..] {
            [name, "removed", _] => features.removed.insert(name.into()),
            [name, .., "true"] => features.on.insert(name.into()),
            [name, .., "false"] => features.off.insert(name.into()),
            _ => continue,
        };
    }
    features
}
