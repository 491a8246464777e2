//! Child processes that take everything they started with them when they go.

#[cfg(unix)]
mod family;

use std::io;
use std::process::ExitStatus;
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap, KillOnDrop};
use tempfile::TempDir;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};

#[cfg(unix)]
pub use family::kill_all;

/// On Windows a job object ends each tree when toolscope ends, however that happens.
#[cfg(not(unix))]
pub fn kill_all() {}

/// How long a process may take to leave on its own once it is asked to.
const GRACE: Duration = Duration::from_millis(300);

/// A process and its descendants. Dropping it kills them all.
pub struct ProcessTree {
    #[cfg(unix)]
    family: family::ProcessFamily,
    child: Box<dyn ChildWrapper>,
    _scratch: Option<TempDir>,
}

pub struct Pipes {
    pub stdin: ChildStdin,
    pub stdout: ChildStdout,
    pub stderr: ChildStderr,
}

impl ProcessTree {
    /// Starts `command` apart from the terminal, which it can then neither read nor draw on.
    /// The `scratch` folder is removed when the processes are gone, however toolscope ends.
    pub fn spawn(mut command: Command, scratch: Option<TempDir>) -> io::Result<(Self, Pipes)> {
        let piped = std::process::Stdio::piped;
        command.stdin(piped()).stdout(piped()).stderr(piped());
        #[cfg(target_os = "linux")]
        family::adopt_orphans(&mut command);
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessSession);
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::JobObject);
        #[cfg(unix)]
        let _permit = family::permit()?;
        let mut child = command.wrap(KillOnDrop).spawn()?;
        let pipes = Pipes {
            stdin: child.stdin().take().expect("stdin is piped"),
            stdout: child.stdout().take().expect("stdout is piped"),
            stderr: child.stderr().take().expect("stderr is piped"),
        };
        let tree = Self {
            #[cfg(unix)]
            family: family::ProcessFamily::of(
                child.id().expect("the child has not been waited for"),
                &pipes.stderr,
                scratch.as_ref().map(TempDir::path),
            ),
            child,
            _scratch: scratch,
        };
        Ok((tree, pipes))
    }

    /// Waits for the first process alone.
    pub async fn exit(&mut self) -> io::Result<ExitStatus> {
        self.child.inner_mut().wait().await
    }

    /// Asks the processes to leave, kills those that stay, and waits.
    pub async fn stop(mut self) {
        #[cfg(unix)]
        self.family.ask_to_leave();
        if tokio::time::timeout(GRACE, self.exit()).await.is_err() {
            self.kill();
            self.exit().await.ok();
        }
    }

    pub fn kill(&mut self) {
        #[cfg(unix)]
        self.family.kill();
        self.child.start_kill().ok();
    }
}

/// `exited with status 3`, or `was killed by signal: 11 (SIGSEGV)`.
pub fn ending(status: ExitStatus) -> String {
    status.code().map_or_else(
        || format!("was killed by {status}"),
        |code| format!("exited with status {code}"),
    )
}
