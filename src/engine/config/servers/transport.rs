//! Reads the keys of a server's table that say how to start or call it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;

use crate::engine::config::reader::TableReader;
use crate::engine::input::{Http, Launch, Setup, Stdio, Transport};
use crate::engine::release::limits::STARTUP_TIMEOUT;
use crate::engine::release::{Behaviour, Feature};

/// The keys that only a server with a `command` may have.
pub const STDIO_KEYS: [&str; 5] = ["command", "args", "env", "env_vars", "cwd"];
/// The keys that only a server with a `url` may have.
pub const HTTP_KEYS: [&str; 6] = [
    "url",
    "bearer_token_env_var",
    "http_headers",
    "env_http_headers",
    "http_headers_helper",
    "oauth_resource",
];

/// An item of `env_vars`, in either of its forms.
#[derive(Deserialize)]
#[serde(untagged)]
enum PassedVariable {
    Name(String),
    Table { name: String },
}

impl PassedVariable {
    fn into_name(self) -> String {
        match self {
            Self::Name(name) | Self::Table { name } => name,
        }
    }
}

pub(super) fn is_stated(table: &TableReader) -> bool {
    table.has("command") || table.has("url")
}

/// A relative `cwd` is joined to `base`. A server without a `cwd` runs in the session's folder.
pub(super) fn read(table: &mut TableReader, base: &Path, setup: &Setup) -> Option<Launch> {
    let transport = if table.has("command") {
        let stdio = read_stdio(table, base, &setup.cwd)?;
        for key in HTTP_KEYS {
            table.refuse(key, "cannot be used together with `command`");
        }
        Transport::Stdio(stdio)
    } else if table.has("url") {
        let http = read_http(table, &setup.release.behaviour)?;
        for key in STDIO_KEYS {
            table.refuse(key, "cannot be used together with `url`");
        }
        Transport::Http(http)
    } else {
        return None;
    };

    table.refuse("bearer_token", "is not supported: use `bearer_token_env_var`");
    Some(Launch { transport, timeout: read_timeout(table) })
}

fn read_stdio(table: &mut TableReader, base: &Path, session_folder: &Path) -> Option<Stdio> {
    let passed: Vec<PassedVariable> = table.value("env_vars", "a list of variable names").unwrap_or_default();
    Some(Stdio {
        command: table.value("command", "a string")?,
        args: table.value("args", "a list of strings").unwrap_or_default(),
        env: table.value("env", "a table of strings").unwrap_or_default(),
        env_vars: passed.into_iter().map(PassedVariable::into_name).collect(),
        cwd: match table.value::<PathBuf>("cwd", "a path") {
            Some(cwd) => base.join(cwd),
            None => session_folder.to_owned(),
        },
    })
}

fn read_http(table: &mut TableReader, behaviour: &Behaviour) -> Option<Http> {
    let mut http = Http {
        url: table.value("url", "a string")?,
        bearer_token_env_var: table.value("bearer_token_env_var", "a variable's name"),
        headers: table.value("http_headers", "a table of strings").unwrap_or_default(),
        env_headers: table
            .value("env_http_headers", "a table of strings")
            .unwrap_or_default(),
        headers_helper: table.value("http_headers_helper", "a command"),
        helper_env_vars: Vec::new(),
        probes_with_discover: table.settings().feature(Feature::Mcp20260728).value,
    };
    if behaviour.passes_helper_variables {
        let names = table.value("http_headers_helper_env_vars", "a list of variable names");
        http.helper_env_vars = names.unwrap_or_default();
    }

    let has_absolute_helper = http
        .headers_helper
        .as_ref()
        .is_some_and(|helper| Path::new(helper).is_absolute());
    if !http.helper_env_vars.is_empty() && !has_absolute_helper {
        table.refuse(
            "http_headers_helper_env_vars",
            "needs an `http_headers_helper` that is an absolute path",
        );
    }
    Some(http)
}

/// If the timeout is given in both seconds and milliseconds, the seconds win.
fn read_timeout(table: &mut TableReader) -> Duration {
    let milliseconds = table.value("startup_timeout_ms", "a whole number");
    if let Some(seconds) = table.value("startup_timeout_sec", "a number") {
        match Duration::try_from_secs_f64(seconds) {
            Ok(timeout) => return timeout,
            Err(_) => table.refuse("startup_timeout_sec", "must be 0 or more seconds"),
        }
    }
    milliseconds.map_or(STARTUP_TIMEOUT, Duration::from_millis)
}
