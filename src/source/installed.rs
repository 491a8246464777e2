//! The version of the installed `codex`.

use std::ffi::OsStr;
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::process::Command;

use super::process::Tree;

const PATIENCE: Duration = Duration::from_secs(5);

/// `None` if the program is missing or gives no version in time.
pub async fn version(program: &OsStr) -> Option<String> {
    // Codex writes into its home even to print its version.
    let home = tempfile::tempdir().ok()?;
    let mut command = Command::new(program);
    command.arg("--version").env("CODEX_HOME", home.path());
    let (_tree, pipes) = Tree::spawn(command).ok()?;
    let mut printed = String::new();
    tokio::time::timeout(PATIENCE, pipes.stdout.take(4096).read_to_string(&mut printed)).await.ok()?.ok()?;
    printed.split_whitespace().find(|word| word.starts_with(|c: char| c.is_ascii_digit())).map(str::to_owned)
}
