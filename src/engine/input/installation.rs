//! What the installed Codex showed of itself, beyond its release.

use std::path::PathBuf;

#[derive(Clone, Default)]
pub struct Installation {
    /// The setup is planned for the Codex that is installed, so that Codex can be asked about it.
    pub is_followed: bool,
    /// No Codex was found and nothing named a release, so the newest known one is assumed.
    pub is_assumed: bool,
    /// Where Codex looks for the program that runs the model's scripts, if it is not there.
    pub missing_script_host: Option<PathBuf>,
    pub calibration: CalibrationState,
    /// What Codex said of this setup's config, if it was asked.
    pub config_verdict: Option<ConfigVerdict>,
}

#[derive(Clone, PartialEq)]
pub enum ConfigVerdict {
    Accepted,
    /// The lines in which Codex says why. They may quote a secret.
    Refused(Vec<String>),
}

/// How far toolscope is with learning an installed Codex that is not a known release.
#[derive(Clone, Default, PartialEq)]
pub enum CalibrationState {
    /// There is no such Codex, or its profile is in use.
    #[default]
    Settled,
    Pending,
    /// The user's settings forbid it.
    Off,
    Failed(String),
    /// The profile is in use, but could not be written to the cache for this reason.
    NotKept(String),
}
