//! Limits and fixed lists that every known release shares.

use std::time::Duration;

/// A server that lists more tools than this fails.
pub const MAX_TOOLS: usize = 2048;
/// A server whose list has more pages than this fails.
pub const MAX_PAGES: usize = 100;
/// A longer `nextCursor` fails its server, in a release that reads pages.
pub const MAX_CURSOR_BYTES: usize = 64 * 1024;
/// A reply nested deeper than this fails its server.
pub const MAX_NESTING: usize = 127;
/// The cap on a server's instructions, and on the source list of `tool_search`.
pub const MAX_DESCRIPTION_BYTES: usize = 512 * 1024;

/// How many tools a search returns if the model gives no limit.
pub const DEFAULT_SEARCH_LIMIT: usize = 8;
/// How long a server may take to start if its config sets no timeout.
pub const STARTUP_TIMEOUT: Duration = Duration::from_secs(30);
/// How long the first request waits for an optional server.
pub const STARTUP_GRACE: Duration = Duration::from_secs(1);

/// The server that carries an account's apps. A configured server cannot take its name.
pub const APPS_SERVER: &str = "codex_apps";

/// The variables of its own environment that Codex passes to a stdio server.
#[cfg(not(windows))]
pub const INHERITED_VARIABLES: &[&str] = &[
    "HOME",
    "LOGNAME",
    "PATH",
    "SHELL",
    "USER",
    "LANG",
    "LC_ALL",
    "TERM",
    "TMPDIR",
    "TZ",
    "__CF_USER_TEXT_ENCODING",
];

/// The variables of its own environment that Codex passes to a stdio server.
#[cfg(windows)]
pub const INHERITED_VARIABLES: &[&str] = &[
    "PATH",
    "PATHEXT",
    "SHELL",
    "COMSPEC",
    "SYSTEMROOT",
    "WINDIR",
    "SYSTEMDRIVE",
    "USERNAME",
    "USERDOMAIN",
    "USERPROFILE",
    "HOMEDRIVE",
    "HOMEPATH",
    "PROGRAMFILES",
    "PROGRAMFILES(X86)",
    "PROGRAMW6432",
    "PROGRAMDATA",
    "LOCALAPPDATA",
    "APPDATA",
    "TEMP",
    "TMP",
    "TMPDIR",
    "POWERSHELL",
    "PWSH",
];

/// The variables that name certificates, which Codex passes on as well.
pub const CERTIFICATE_VARIABLES: &[&str] = &[
    "CODEX_CA_CERTIFICATE",
    "SSL_CERT_FILE",
    "CURL_CA_BUNDLE",
    "REQUESTS_CA_BUNDLE",
    "NODE_EXTRA_CA_CERTS",
    "GIT_SSL_CAINFO",
    "PIP_CERT",
    "npm_config_cafile",
    "NPM_CONFIG_CAFILE",
    "CARGO_HTTP_CAINFO",
    "BUNDLE_SSL_CA_CERT",
];
