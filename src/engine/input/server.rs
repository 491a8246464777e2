//! What is known of one MCP server.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::{App, Listing, PluginFormat};

#[derive(Clone, Debug)]
pub struct Server {
    pub name: String,
    pub source: ServerSource,
    pub state: ServerState,
    /// The true state of a server that is restarting or broken, while `state` has its last list.
    pub stale_because: Option<ServerState>,
    /// The app that the server stands for. The source list of `tool_search` then shows the app's name.
    pub connector: Option<String>,
    /// How Codex knows the app, if it is one of an account's.
    pub app: Option<Arc<App>>,
    /// The plugin that brought it, if a registry file says so.
    pub plugin: Option<String>,
    pub plugin_format: PluginFormat,
    /// How long a live server took to give its list, or to fail.
    pub start_time: Option<Duration>,
    /// The last lines of a live server's stderr, without secrets.
    pub stderr: Vec<String>,
    /// Advice from watching it start, such as a variable that it seems to lack.
    pub hints: Vec<String>,
    /// The variables that its errors name, and that the user's shell has but Codex does not pass on.
    pub withheld: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ServerSource {
    /// A saved list. Without a location it came from standard input or the demo, and cannot be written back.
    Saved(Option<Location>),
    /// A running process or a URL, described without secrets.
    Live(String),
    /// The user's Codex gave the list, without the instructions and the disabled tools.
    Codex,
}

/// Where in a file a value is stored.
#[derive(Clone, Debug, PartialEq)]
pub struct Location {
    pub file: PathBuf,
    /// The keys and indices that lead to the value. There are none if the value is the whole file.
    pub path: Vec<String>,
    /// A hash of the file's text when it was read, to notice a change before writing.
    pub fingerprint: u64,
}

#[derive(Clone, Debug)]
pub enum ServerState {
    /// The user's own setup would not start the server in this way, so it waits for permission.
    NeedsConsent,
    /// The server had not been started when its snapshot was taken.
    NotStarted,
    Starting,
    /// The server wants a token that its settings do not give. Codex may have one stored.
    NeedsSignIn,
    /// The server gave its list. The `Arc` stays the same one until the list changes or the server restarts.
    Ready(Arc<Listing>),
    /// The server failed. The text says what happened, without secrets.
    Failed(String),
}

impl Server {
    pub fn new(name: &str, source: ServerSource, state: ServerState) -> Self {
        Self {
            name: name.to_owned(),
            source,
            state,
            stale_because: None,
            connector: None,
            app: None,
            plugin: None,
            plugin_format: PluginFormat::Codex,
            start_time: None,
            stderr: Vec::new(),
            hints: Vec::new(),
            withheld: Vec::new(),
        }
    }

    /// The line of stderr that best says why the server failed. A stack trace often follows that line.
    pub fn complaint(&self) -> Option<&String> {
        if !matches!(self.true_state(), ServerState::Failed(_)) {
            return None;
        }
        let last_error = self.stderr.iter().rfind(|line| states_an_error(line));
        last_error.or(self.stderr.last())
    }

    pub fn true_state(&self) -> &ServerState {
        self.stale_because.as_ref().unwrap_or(&self.state)
    }

    pub fn listing(&self) -> Option<&Arc<Listing>> {
        match &self.state {
            ServerState::Ready(listing) => Some(listing),
            _ => None,
        }
    }
}

/// The lines of a stack trace are indented, and do not count even if they mention an error.
fn states_an_error(line: &str) -> bool {
    let line = line.to_lowercase();
    let words = ["error", "exception", "panic", "fatal"];
    !line.starts_with(' ') && words.iter().any(|word| line.contains(word))
}
