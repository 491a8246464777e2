//! How a person runs Codex: with which account, and through which front end.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::ExtraTool;
use crate::engine::release::Frontend;

/// Whether Codex has a ChatGPT account.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SignIn {
    /// Nobody is signed in, or Codex has only an API key.
    #[default]
    NoAccount,
    Account,
    /// Codex could not be asked. An account is assumed if it has left a cache in the Codex home.
    Unknown {
        has_cache: bool,
    },
}

impl SignIn {
    pub fn has_account(self) -> bool {
        matches!(self, Self::Account | Self::Unknown { has_cache: true })
    }
}

/// The state of the cache in which Codex keeps the tools of an account's apps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AppsCache {
    /// The setup is not the user's own, or has no account.
    #[default]
    Unused,
    /// There is no cache that toolscope can read.
    Missing,
    Read {
        age: Duration,
    },
}

/// One app of a ChatGPT account. Codex reaches all of them through one server, and gives each a namespace.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct App {
    /// The connector's id, under which `[apps]` has its settings.
    pub id: String,
    /// The namespace, without `mcp__`.
    pub namespace: String,
    /// The name that Codex gives each tool, by the name in the list.
    pub tool_names: BTreeMap<String, String>,
}

/// A past session, which shows how Codex is run.
#[derive(Clone, Debug, PartialEq)]
pub struct PastSession {
    pub file: PathBuf,
    pub frontend: Frontend,
    /// The program that started it, such as `Codex Desktop`.
    pub client: Option<String>,
    /// The tools that the client gave it.
    pub tools: Vec<Arc<ExtraTool>>,
}
