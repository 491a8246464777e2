//! What is known of one MCP server.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::Listing;

#[derive(Clone, Debug)]
pub struct Server {
    pub name: String,
    pub source: ServerSource,
    pub state: ServerState,
    /// The app that the server stands for, which then names it in the source list.
    pub connector: Option<String>,
    /// The plugin that brought it, if a registry file says so.
    pub plugin: Option<String>,
    /// How long a live server took to give its list, or to fail.
    pub start_time: Option<Duration>,
    /// The last lines of a live server's stderr, without secrets.
    pub stderr: Vec<String>,
    /// Advice from watching it start, such as a variable that it seems to lack.
    pub hints: Vec<String>,
    /// The variables that it complains of, and that the user's shell has but Codex does not pass on.
    pub withheld: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ServerSource {
    /// A saved list. Without a location it came from standard input or the demo, and cannot be written back.
    Saved(Option<Location>),
    /// A running process or a URL, described without secrets.
    Live(String),
}

/// Where in a file a value is stored.
#[derive(Clone, Debug, PartialEq)]
pub struct Location {
    pub file: PathBuf,
    /// The keys and indices that lead to it. Empty if it is the whole file.
    pub path: Vec<String>,
    /// A hash of the file's text when it was read, to notice a change before writing.
    pub fingerprint: u64,
}

#[derive(Clone, Debug)]
pub enum ServerState {
    /// Its command comes from a file that is not the user's own Codex setup.
    NeedsConsent,
    /// As a snapshot found it.
    NotStarted,
    Starting,
    /// The `Arc` is the server's instance: it stays the same until the list changes or the server restarts.
    Ready(Arc<Listing>),
    /// What happened, without secrets.
    Failed(String),
}

impl Server {
    pub fn new(name: &str, source: ServerSource, state: ServerState) -> Self {
        let (connector, plugin, start_time, stderr, hints, withheld) = Default::default();
        Self {
            name: name.to_owned(),
            source,
            state,
            connector,
            plugin,
            start_time,
            stderr,
            hints,
            withheld,
        }
    }

    /// The line of stderr that best says why the server failed. A stack trace often follows that line.
    pub fn complaint(&self) -> Option<&String> {
        let names_a_fault = |line: &&String| {
            let line = line.to_lowercase();
            !line.starts_with(' ')
                && ["error", "exception", "panic", "fatal"]
                    .iter()
                    .any(|word| line.contains(word))
        };
        let line = self.stderr.iter().rfind(names_a_fault).or(self.stderr.last());
        line.filter(|_| matches!(self.state, ServerState::Failed(_)))
    }

    pub fn listing(&self) -> Option<&Arc<Listing>> {
        match &self.state {
            ServerState::Ready(listing) => Some(listing),
            _ => None,
        }
    }
}
