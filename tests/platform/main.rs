//! The tests of paths, processes and file writing, which run on every system. They need no shell.

#![expect(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod paths;
mod processes;
#[path = "../suite/support.rs"]
mod support;
mod writing;

use serde_json::Value;

const CONFIG: &str = "home/.codex/config.toml";
const LIST: &str = r#"[{"name": "fire", "inputSchema": {"type": "object"}}]"#;

/// Whether the model can reach the tool of [`LIST`] on the server `kiln`.
fn reaches_kiln(plan: &Value) -> bool {
    let tools = plan["registry"].as_array().unwrap();
    tools
        .iter()
        .any(|tool| tool["id"] == "kiln/fire" && tool["reach"] != "unreachable")
}
