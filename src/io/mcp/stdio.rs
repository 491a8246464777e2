//! A server that is a child process, with one message to a line.

use std::io::ErrorKind;
use std::time::Duration;

use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::task::JoinSet;

use super::environment;
use super::link::{Inbox, Notes};
use crate::engine::input::Stdio;
use crate::io::process::ProcessTree;
use crate::io::secrets::Secrets;

/// A rest between reads of stderr, which slows a flood instead of toolscope.
const STDERR_REST: Duration = Duration::from_millis(2);

pub fn connect(
    stdio: &Stdio,
    secrets: &Secrets,
    inbox: Inbox,
    outbox: UnboundedReceiver<Value>,
    tasks: &mut JoinSet<()>,
) -> Result<ProcessTree, String> {
    let cwd = std::path::absolute(std::path::Path::new(".").join(&stdio.cwd)).unwrap_or_default();
    if !cwd.is_dir() {
        return Err(format!(
            "its `cwd`, {}, is not a folder",
            secrets.excerpt(&cwd.to_string_lossy())
        ));
    }
    let is_path = stdio.command.contains(std::path::is_separator);
    let mut command = Command::new(if is_path {
        cwd.join(&stdio.command)
    } else {
        stdio.command.clone().into()
    });
    command
        .args(&stdio.args)
        .current_dir(cwd)
        .env_clear()
        .envs(environment::of(stdio));
    let (tree, pipes) = ProcessTree::spawn(command, None).map_err(|error| {
        let reason = match error.kind() {
            ErrorKind::NotFound if stdio.command.contains([' ', '~', '$']) => {
                "not found. Codex runs no shell: put arguments in `args`, and write paths in full".to_owned()
            }
            ErrorKind::NotFound if is_path => "not found".to_owned(),
            ErrorKind::NotFound => "not found on PATH".to_owned(),
            _ => error.to_string(),
        };
        format!("could not start `{}`: {reason}", secrets.excerpt(&stdio.command))
    })?;
    tasks.spawn(write(pipes.stdin, outbox));
    tasks.spawn(keep_stderr(pipes.stderr, inbox.notes.clone()));
    tasks.spawn(async move {
        if let Err(fault) = read(pipes.stdout, &inbox).await {
            inbox.notes.lock().fault = Some(fault);
        }
    });
    Ok(tree)
}

async fn write(mut stdin: ChildStdin, mut outbox: UnboundedReceiver<Value>) {
    while let Some(message) = outbox.recv().await
        && stdin.write_all(format!("{message}\n").as_bytes()).await.is_ok()
    {}
}

async fn read(stdout: ChildStdout, inbox: &Inbox) -> Result<(), String> {
    let mut stdout = BufReader::with_capacity(64 * 1024, stdout);
    loop {
        let mut line = Vec::new();
        match (&mut stdout)
            .take(inbox.max_message_bytes as u64 + 1)
            .read_until(b'\n', &mut line)
            .await
        {
            Ok(0) | Err(_) => return Ok(()),
            Ok(length) if length > inbox.max_message_bytes => return Err(inbox.too_large()),
            Ok(_) => inbox.deliver(&line).await?,
        }
        tokio::task::coop::consume_budget().await;
    }
}

async fn keep_stderr(mut stderr: ChildStderr, notes: Notes) {
    let mut chunk = vec![0; 64 * 1024];
    while let Ok(length @ 1..) = stderr.read(&mut chunk).await {
        notes.lock().add_stderr(&chunk[..length]);
        tokio::time::sleep(STDERR_REST).await;
    }
}
