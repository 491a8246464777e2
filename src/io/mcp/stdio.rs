//! Connects to a server that is a child process, which sends and takes one message to a line.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;

use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::task::JoinSet;

use super::environment;
use super::link::{Inbox, ServerEnd};
use super::side_output::SharedSideOutput;
use crate::engine::input::Stdio;
use crate::io::process::{ProcessTree, program_file};
use crate::io::secrets::Secrets;

const BUFFER_BYTES: usize = 64 * 1024;
/// A pause between two reads of stderr, so that a flood slows the server and not toolscope.
const STDERR_PAUSE: Duration = Duration::from_millis(2);

/// Starts the server, and adds to `tasks` those that read and write its pipes.
pub fn connect(
    stdio: &Stdio,
    secrets: &Secrets,
    link: ServerEnd,
    tasks: &mut JoinSet<()>,
) -> Result<ProcessTree, String> {
    let cwd = std::path::absolute(Path::new(".").join(&stdio.cwd)).unwrap_or_default();
    if !cwd.is_dir() {
        return Err(format!(
            "its `cwd`, {}, is not a folder",
            secrets.excerpt(&cwd.to_string_lossy())
        ));
    }
    let program = if is_path(&stdio.command) {
        cwd.join(&stdio.command)
    } else {
        stdio.command.clone().into()
    };
    let environment = environment::of(stdio);
    let mut command = Command::new(program_file(&program, environment.get("PATH"), &cwd));
    command.args(&stdio.args).current_dir(cwd);
    command.env_clear().envs(environment);

    let (process, pipes) = ProcessTree::spawn(command, None).map_err(|error| {
        let reason = why_not_started(&stdio.command, &error);
        format!("could not start `{}`: {reason}", secrets.excerpt(&stdio.command))
    })?;

    let ServerEnd { inbox, outbox } = link;
    tasks.spawn(write_messages(pipes.stdin, outbox));
    tasks.spawn(keep_stderr(pipes.stderr, inbox.side_output.clone()));
    tasks.spawn(async move {
        if let Err(reason) = read_messages(pipes.stdout, &inbox).await {
            inbox.side_output.lock().hang_up_reason = Some(reason);
        }
    });
    Ok(process)
}

fn is_path(command: &str) -> bool {
    command.contains(std::path::is_separator)
}

fn why_not_started(command: &str, error: &io::Error) -> String {
    if error.kind() != ErrorKind::NotFound {
        error.to_string()
    } else if command.contains([' ', '~', '$']) {
        "not found. Codex runs no shell: put arguments in `args`, and write paths in full".to_owned()
    } else if is_path(command) {
        "not found".to_owned()
    } else {
        "not found on PATH".to_owned()
    }
}

async fn write_messages(mut stdin: ChildStdin, mut outbox: UnboundedReceiver<Value>) {
    while let Some(message) = outbox.recv().await {
        let line = format!("{message}\n");
        if stdin.write_all(line.as_bytes()).await.is_err() {
            return;
        }
    }
}

/// Reads until the output ends. An error is the reason to stop before that.
async fn read_messages(stdout: ChildStdout, inbox: &Inbox) -> Result<(), String> {
    let mut stdout = BufReader::with_capacity(BUFFER_BYTES, stdout);
    loop {
        let mut line = Vec::new();
        let mut up_to_limit = (&mut stdout).take(inbox.max_message_bytes as u64 + 1);
        match up_to_limit.read_until(b'\n', &mut line).await {
            Ok(0) | Err(_) => return Ok(()),
            Ok(length) if length > inbox.max_message_bytes => return Err(inbox.too_large()),
            Ok(_) => inbox.deliver(&line).await?,
        }
        // Lines that are already in the buffer need no waiting, so a flood would never let other tasks run.
        tokio::task::coop::consume_budget().await;
    }
}

async fn keep_stderr(mut stderr: ChildStderr, side_output: SharedSideOutput) {
    let mut buffer = vec![0; BUFFER_BYTES];
    while let Ok(length @ 1..) = stderr.read(&mut buffer).await {
        side_output.lock().add_stderr(&buffer[..length]);
        tokio::time::sleep(STDERR_PAUSE).await;
    }
}
