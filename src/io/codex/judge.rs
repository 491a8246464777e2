//! Asks the installed Codex whether it accepts a config.
//!
//! Codex loads the config to answer a harmless question. It starts no server, every connection goes to a closed port,
//! and it writes nothing into the user's home but its own `tmp/`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::installed::{Codex, Failure, Sandbox, read_features};
use crate::engine::input::ConfigVerdict;

const TIMEOUT: Duration = Duration::from_secs(5);
/// Nothing listens on the discard port, so a connection through this proxy fails at once.
const CLOSED_PROXY: &str = "http://127.0.0.1:9";
/// Codex exits with 1 for any error. These words on its first line of errors mean that the config is the cause.
const LOAD_FAILED: &str = "Error: failed to load";
const CAUSES_HEADING: &str = "Caused by:";

/// A config, and how Codex is to come to it.
#[derive(Clone, PartialEq)]
pub struct ConfigQuestion {
    pub subject: ConfigSubject,
    /// Settings of the form `KEY=VALUE`, for Codex's `-c`.
    pub settings: Vec<String>,
}

#[derive(Clone, PartialEq)]
pub enum ConfigSubject {
    /// The user's own setup, with every layer that Codex finds from this folder.
    OwnSetup {
        home: PathBuf,
        cwd: PathBuf,
        profile: Option<String>,
    },
    /// One file, as if it were the `config.toml` of an empty home.
    File(PathBuf),
}

impl ConfigQuestion {
    /// Codex's verdict, or `None` if it could not give one.
    pub async fn ask(&self, codex: &Codex) -> Option<ConfigVerdict> {
        let sandbox = self.sandbox().ok()?;
        let empty_home = sandbox.codex_home();
        let failure = match codex.run(&self.arguments(), sandbox, TIMEOUT).await {
            Ok(printed) if read_features(&printed).on.is_empty() => return None,
            Ok(_) => return Some(ConfigVerdict::Accepted),
            Err(failure) => failure,
        };

        let causes = causes_of(&failure)?;
        if matches!(self.subject, ConfigSubject::File(_)) && is_about_folder(&causes, &empty_home) {
            return None;
        }
        Some(ConfigVerdict::Refused(causes))
    }

    fn sandbox(&self) -> std::io::Result<Sandbox> {
        let mut sandbox = Sandbox::new()?;
        sandbox.proxy = Some(CLOSED_PROXY.to_owned());
        match &self.subject {
            ConfigSubject::OwnSetup { home, cwd, .. } => sandbox.use_folders(home, cwd),
            // A link leaves no copy of the file's secrets.
            ConfigSubject::File(file) => link(&std::path::absolute(file)?, &sandbox.codex_home().join("config.toml"))?,
        }
        Ok(sandbox)
    }

    fn arguments(&self) -> Vec<&str> {
        let mut arguments = match &self.subject {
            // `features` takes no config profile. This command does, and then fails for want of such a server.
            ConfigSubject::OwnSetup { profile: Some(name), .. } => vec!["-p", name, "mcp", "get", ""],
            ConfigSubject::OwnSetup { .. } | ConfigSubject::File(_) => vec!["features", "list"],
        };
        for setting in &self.settings {
            arguments.extend(["-c", setting]);
        }
        arguments
    }
}

/// The lines of the innermost cause, if Codex failed to load its config.
fn causes_of(failure: &Failure) -> Option<Vec<String>> {
    let (_, rest) = failure.stderr.split_once(LOAD_FAILED)?;
    let (_, causes) = rest.split_once(CAUSES_HEADING)?;

    let mut lines = Vec::new();
    for line in causes.lines().map(str::trim) {
        if line.starts_with("Stack backtrace") {
            break;
        }
        // Several causes are numbered from the outermost, and each repeats the one after it.
        match line.split_once(": ") {
            Some((number, cause)) if number.parse::<u8>().is_ok() => lines = vec![cause.to_owned()],
            _ if line.is_empty() => {}
            _ => lines.push(line.to_owned()),
        }
    }
    if lines.is_empty() { None } else { Some(lines) }
}

/// Whether Codex only missed a file that lies beside the config, and so not in the empty home.
fn is_about_folder(causes: &[String], empty_home: &Path) -> bool {
    let sandbox = empty_home.parent().unwrap_or(empty_home).to_string_lossy();
    causes
        .iter()
        .any(|line| line.contains(&*sandbox) || line.contains("(os error"))
}

#[cfg(unix)]
fn link(file: &Path, link: &Path) -> std::io::Result<()> {
    std::os::unix::fs::symlink(file, link)
}

/// Windows lets only administrators make a symbolic link.
#[cfg(not(unix))]
fn link(file: &Path, link: &Path) -> std::io::Result<()> {
    std::fs::hard_link(file, link)
}
