//! Live servers: real processes and a loopback HTTP server.

#[cfg(unix)]
mod changes;
mod http;
#[cfg(unix)]
mod lifetime;
#[cfg(unix)]
mod secrets;
#[cfg(unix)]
mod stdio;
#[cfg(unix)]
mod watching;

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::Sandbox;

const CONFIG: &str = "home/.codex/config.toml";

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

/// A Codex setup whose server `shop` runs this script, with these settings, beside a server that works.
#[cfg(unix)]
fn shop(script: &str, settings: &str) -> Sandbox {
    let sandbox = beside_a_good_server(&format!("command = 'sh'\nargs = ['shop.sh']\n{settings}"));
    sandbox.write("shop.sh", format!("{SHELL_SERVER}\n{script}"));
    sandbox
}

fn beside_a_good_server(shop: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let good = "[mcp_servers.good]\ncommand = 'toolscope'\nargs = ['serve', 'good.json']";
    sandbox.write("good.json", json!([tool("fine")]).to_string());
    sandbox.write(CONFIG, format!("model = 'gpt-5.5'\n{good}\n[mcp_servers.shop]\n{shop}"));
    sandbox
}

fn tool(name: &str) -> Value {
    json!({"name": name, "inputSchema": {"type": "object"}})
}

/// The ids of the servers' tools that the model can reach.
fn reachable(plan: &Value) -> Vec<&str> {
    let tools = plan["registry"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|tool| tool["reach"] != "unreachable");
    tools
        .map(|tool| tool["id"].as_str().unwrap())
        .filter(|id| id.contains('/'))
        .collect()
}

/// Asserts that the plan has lost `shop` alone, and says so in these words.
#[track_caller]
fn fails_alone(sandbox: &Sandbox, words: &str) {
    let plan = sandbox.json(&["plan"]);
    assert_eq!(reachable(&plan), ["good/fine"]);
    assert!(
        plan["notices"].to_string().contains(words),
        "expected `{words}` in {}",
        plan["notices"]
    );
}

/// A process that is dead and has not been waited for does not count.
#[cfg(unix)]
pub fn is_running(id: &str) -> bool {
    let state = std::process::Command::new("ps")
        .args(["-o", "stat=", "-p", id.trim()])
        .output()
        .unwrap()
        .stdout;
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

/// Asserts that no command prints a secret. Each starts with `secret-`, and one is in the environment `variable`.
#[track_caller]
fn assert_keeps_secrets(sandbox: &Sandbox, variable: (&str, &str)) {
    let commands: [&[&str]; 7] = [
        &["plan"],
        &["plan", "--json", "-m", "gpt-5.6-sol"],
        &["check", "--all"],
        &["why", "fine"],
        &["snapshot", "-"],
        &["diff", "good.json", "--codex"],
        &["diff", "good.json", "--codex", "--markdown"],
    ];
    for words in commands {
        let mut command = sandbox.command(words);
        command.env(variable.0, variable.1);
        let run = crate::support::Run::of(command, "");
        assert!(
            run.status < 2 && !format!("{run:?}").contains("secret-"),
            "{words:?}: {run:?}"
        );
    }
}
