//! Runs a project's build command before its server starts.

use std::path::PathBuf;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::task::JoinSet;

use super::side_output::SharedSideOutput;
use crate::io::process::{Pipes, ProcessTree, ending, shell_command};

/// How long the output may go on after the command has exited. A daemon that it started may never close it.
const OUTPUT_LAG: Duration = Duration::from_millis(200);

#[derive(Clone, PartialEq)]
pub struct Build {
    /// A line for the shell.
    pub line: String,
    pub folder: PathBuf,
}

impl Build {
    /// Runs with the user's whole environment, unlike a server. Compilers differ in where they print their errors, so
    /// both streams go to `output`. An error is in words that follow the server's name.
    pub(super) async fn run(&self, output: &SharedSideOutput) -> Result<(), String> {
        let mut command = shell_command(&self.line);
        command.current_dir(&self.folder);
        let failed = |error| format!("could not be built: {error}");
        let (mut process, Pipes { stdin, stdout, stderr }) = ProcessTree::spawn(command, None).map_err(failed)?;
        drop(stdin);

        let mut readers = JoinSet::new();
        readers.spawn(keep(stdout, output.clone()));
        readers.spawn(keep(stderr, output.clone()));
        let status = process.exit().await.map_err(failed)?;
        tokio::time::timeout(OUTPUT_LAG, readers.join_all()).await.ok();

        if !status.success() {
            return Err(format!("could not be built: its `build` command {}", ending(status)));
        }
        Ok(())
    }
}

async fn keep(mut stream: impl AsyncRead + Unpin, output: SharedSideOutput) {
    let mut buffer = vec![0; 8192];
    while let Ok(length @ 1..) = stream.read(&mut buffer).await {
        output.lock().add_stderr(&buffer[..length]);
    }
}
