//! What the user asked to open.

use std::path::PathBuf;
use std::sync::Arc;

use crate::io::codex::installed::Codex;

#[derive(Clone, Default)]
pub struct Inputs {
    pub sources: Vec<Source>,
    /// Names the one server that is given outside a config.
    pub name: Option<String>,
    /// The Codex version to plan for, if not the installed one.
    pub release: Option<String>,
    /// The program that counts as the installed Codex.
    pub codex: Codex,
    pub no_builtins: bool,
    pub profile: Option<String>,
    /// The session's working directory, if not the current one.
    pub cd: Option<PathBuf>,
    /// `KEY=VALUE`, as Codex's `-c` takes them.
    pub settings: Vec<String>,
    /// Consent to start commands that come from files outside the user's Codex setup.
    pub start_servers: bool,
    /// A server to start even if Codex would not, to learn its tools.
    pub start_anyway: Option<String>,
    /// A change under one of these restarts the live servers.
    pub restart_on: Vec<PathBuf>,
    /// Whether to look for changes by polling, instead of waiting for events.
    pub poll: bool,
    /// The real path of what the command writes, which is no source even if it lies in a named folder.
    pub output: Option<PathBuf>,
}

#[derive(Clone, PartialEq)]
pub enum Source {
    Path(PathBuf),
    /// What standard input held.
    Stdin(Arc<str>),
    Demo,
    /// The user's Codex setup, with all its layers.
    Codex,
    Command(Vec<String>),
    Url(String),
}
