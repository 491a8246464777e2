//! Child processes that take everything they started with them when they end.

#[cfg(unix)]
mod family;
mod orphans;
#[cfg(unix)]
mod table;

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap, KillOnDrop};
use tempfile::TempDir;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};

pub use orphans::adopt_orphans;

/// How long a process may take to exit once it is asked to.
const GRACE: Duration = Duration::from_millis(300);

/// A process and its descendants. Dropping it kills them all.
pub struct ProcessTree {
    #[cfg(unix)]
    family: family::ProcessFamily,
    child: Box<dyn ChildWrapper>,
    /// The program and its process id, for the log. It is taken when the end has been logged.
    log_name: Option<String>,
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
    pub fn spawn(command: Command, scratch: Option<TempDir>) -> io::Result<(Self, Pipes)> {
        let program = program_name(&command);
        #[cfg(unix)]
        let families = family::lock_for_start()?;
        let mut child = detached(command)
            .spawn()
            .inspect_err(|error| log::info!("could not start a process: {error}"))?;
        let id = child.id().expect("the child has not been waited for");
        let pipes = Pipes {
            stdin: child.stdin().take().expect("stdin is piped"),
            stdout: child.stdout().take().expect("stdout is piped"),
            stderr: child.stderr().take().expect("stderr is piped"),
        };

        let log_name = format!("{program} (process {id})");
        let tree = Self {
            #[cfg(unix)]
            family: families.add(id, &pipes.stderr, scratch.as_ref().map(TempDir::path)),
            child,
            log_name: Some(log_name.clone()),
            _scratch: scratch,
        };
        log::info!("started {log_name}");
        Ok((tree, pipes))
    }

    /// Waits for the first process alone.
    pub async fn exit(&mut self) -> io::Result<ExitStatus> {
        let status = self.child.inner_mut().wait().await?;
        self.log_end(&ending(status));
        Ok(status)
    }

    /// Asks the processes to exit, kills those that stay, and waits.
    pub async fn stop(mut self) {
        #[cfg(unix)]
        self.family.ask_to_exit();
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

    fn log_end(&mut self, how: &str) {
        if let Some(name) = self.log_name.take() {
            log::info!("{name} {how}");
        }
    }
}

impl Drop for ProcessTree {
    /// The fields do the killing as they are dropped.
    fn drop(&mut self) {
        self.log_end("was killed");
    }
}

/// Kills every process that toolscope started, at once. It is for signals and panics, which run no destructors.
///
/// On Windows there is nothing to do, since a job object ends each tree when toolscope ends.
pub fn kill_all() {
    #[cfg(unix)]
    family::kill_all();
}

/// Runs a program of the user's, such as an editor, whose own daemons must outlive toolscope.
pub fn without_adopting<T>(run: impl FnOnce() -> T) -> T {
    // A server that exits meanwhile leaves its helpers to the system, so they are noted first.
    #[cfg(unix)]
    family::note_members();
    orphans::while_paused(run)
}

/// The file to start for a program's name. Windows itself tries only `.exe`, and Codex tries each ending in `PATHEXT`,
/// which finds `npx.cmd`.
pub fn program_file(name: &Path, search_path: Option<&OsString>, cwd: &Path) -> PathBuf {
    if cfg!(windows)
        && let Ok(file) = which::which_in(name, search_path, cwd)
    {
        return file;
    }
    name.to_owned()
}

/// A command that gives a line to the system's shell.
#[cfg(not(windows))]
pub fn shell_command(line: &str) -> Command {
    let mut command = Command::new("sh");
    command.arg("-c").arg(line);
    command
}

/// `cmd` does not understand the backslashes with which an ordinary argument's quotes would be escaped.
#[cfg(windows)]
pub fn shell_command(line: &str) -> Command {
    let mut command = Command::new("cmd");
    command.args(["/D", "/S", "/C"]).raw_arg(format!("\"{line}\""));
    command
}

/// How a process ended: `exited with status 3`, or `was killed by signal: 11 (SIGSEGV)`.
pub fn ending(status: ExitStatus) -> String {
    match status.code() {
        Some(code) => format!("exited with status {code}"),
        None => format!("was killed by {status}"),
    }
}

/// The command with pipes, in a session or a job of its own.
fn detached(mut command: Command) -> CommandWrap {
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    #[cfg(target_os = "linux")]
    orphans::let_child_adopt(&mut command);
    let mut command = CommandWrap::from(command);
    #[cfg(unix)]
    command.wrap(process_wrap::tokio::ProcessSession);
    #[cfg(windows)]
    command.wrap(process_wrap::tokio::JobObject);
    command.wrap(KillOnDrop);
    command
}

/// The name without its folder.
fn program_name(command: &Command) -> String {
    let program = Path::new(command.as_std().get_program());
    program.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
