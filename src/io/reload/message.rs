//! The messages that reach the workspace from the explorer, the watchers and the servers.

use std::path::PathBuf;
use std::sync::Arc;

use crate::engine::input::{ConfigVerdict, Launch, Server, Setup};
use crate::io::codex::real_home::ServerStatus;
use crate::io::project::Project;
use crate::io::write::code::Proposal;

/// What the explorer can ask the workspace to do.
#[derive(Clone)]
pub enum Command {
    Reload,
    /// Restarts one live server, or all.
    Restart(Option<String>),
    /// Starts the servers that the user has confirmed, with the commands that were shown.
    Start(Vec<(String, Launch)>),
    /// Records that the user agrees to the commands of the project as it was shown.
    Agree(Arc<Project>),
    /// Writes edits into source code, and proves them by a restart.
    Apply(Arc<Proposal>),
    /// Opens a history. `None` goes back to the one that the sources name.
    OpenHistory(Option<PathBuf>),
    /// Runs the user's Codex with their real home, which they have confirmed.
    AskCodex,
    Stop,
}

pub enum Message {
    Command(Command),
    /// A source file or folder has changed.
    SourceChanged(PathBuf),
    /// The source that has just changed is completely written.
    SourceFinished,
    /// A file under a path of `--watch` has changed.
    CodeChanged(PathBuf),
    /// A watcher that was running has reported this error.
    WatchFailed(String),
    /// A calibration has ended, well or not, and this is the new empty setup.
    Calibrated(Box<Setup>),
    /// A live server reports its state.
    Server(RunId, Box<Server>),
    /// The installed Codex has judged the config, or could not.
    Judged(RunId, Option<ConfigVerdict>),
    /// The user's Codex has listed its servers, or has failed in this way.
    CodexAnswered(Result<Vec<ServerStatus>, String>),
}

/// Tells one run of a program from another, so that a late report from an old run is ignored.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct RunId(u64);

impl RunId {
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}
