//! Live servers: real processes and a loopback HTTP server.

#[cfg(unix)]
mod changes;

use std::time::{Duration, Instant};

/// Shell functions from which a test makes a server: `greet`, then `list ENTRIES`, then `stay`.
#[cfg(unix)]
const SHELL_SERVER: &str = r#"
reply() { id=${line#*\"id\":}; printf '{"jsonrpc":"2.0","id":%s,%s}\n' "${id%%[,\}]*}" "$1"; }
refuse() { reply '"error":{"code":-32601,"message":"no such method"}'; }
await() {
    while read -r line; do
        case $line in *\"$1\"*) return ;; *\"id\":*) refuse ;; esac
    done
    exit
}
greet() {
    await initialize
    reply '"result":{"protocolVersion":"2025-06-18","capabilities":{},"serverInfo":{"name":"shop","version":"1"}}'
}
tool() { printf '{"name":"%s","inputSchema":{"type":"object"}}' "$1"; }
list() { await tools/list; reply "\"result\":{\"tools\":[$1]$2}"; }
stay() { await nothing; }
"#;

/// A process that is dead and has not been waited for does not count.
#[cfg(unix)]
pub fn is_running(id: &str) -> bool {
    let state = std::process::Command::new("ps").args(["-o", "stat=", "-p", id.trim()]).output().unwrap().stdout;
    !matches!(state.trim_ascii(), [] | [b'Z', ..])
}

#[track_caller]
pub fn wait_until(what: &str, holds: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "timed out waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
