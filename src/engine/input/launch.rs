//! How to reach a live server. These types hold secrets, so none of them has `Debug` or `Serialize`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Clone, PartialEq)]
pub struct Launch {
    pub transport: Transport,
    /// The server gets this long for the handshake, and as long again for its list.
    pub timeout: Duration,
}

/// What is run or called, with everything that it is given.
#[derive(Clone, PartialEq)]
pub enum Transport {
    Stdio(Stdio),
    Http(Http),
}

#[derive(Clone, Default, PartialEq)]
pub struct Stdio {
    pub command: String,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// The names of the variables to pass on from toolscope's own environment.
    pub env_vars: Vec<String>,
    pub cwd: PathBuf,
}

#[derive(Clone, Default, PartialEq)]
pub struct Http {
    pub url: String,
    pub bearer_token_env_var: Option<String>,
    pub headers: BTreeMap<String, String>,
    /// Maps a header's name to the name of the variable that holds its value.
    pub env_headers: BTreeMap<String, String>,
    /// A command that prints headers as a JSON object.
    pub headers_helper: Option<String>,
    /// The names of the variables to pass on to that command.
    pub helper_env_vars: Vec<String>,
    /// Whether the client asks `server/discover` before `initialize`.
    pub probes_with_discover: bool,
}
