//! How to reach a live server. These hold secrets, so none has `Debug` or `Serialize`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Clone, PartialEq)]
pub struct Launch {
    pub transport: Transport,
    /// For the handshake, and again for the list.
    pub timeout: Duration,
}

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
    /// Names of variables to pass on from toolscope's own environment.
    pub env_vars: Vec<String>,
    pub cwd: PathBuf,
}

#[derive(Clone, Default, PartialEq)]
pub struct Http {
    pub url: String,
    pub bearer_token_env_var: Option<String>,
    pub headers: BTreeMap<String, String>,
    /// Headers, each with the variable that holds its value.
    pub env_headers: BTreeMap<String, String>,
    /// A command that prints headers as a JSON object.
    pub headers_helper: Option<String>,
}
