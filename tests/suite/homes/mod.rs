//! The user's own Codex home: front ends, accounts, trust, plugins, roles and an administrator's lists.
//!
//! Each expectation is what Codex 0.177.3 did in a setup of the same shape.

#[cfg(unix)]
mod accounts;
mod frontends;
mod plugins;
mod requirements;
mod trust;

use serde_json::{Value, json};

use crate::support::Sandbox;

const CONFIG: &str = "home/.codex/config.toml";

/// A home with this config, on a model with `tool_search`. The server that [`server`] starts has the tool `weigh`.
fn home(config: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let tool = json!({"name": "weigh", "description": "Weigh", "inputSchema": {"type": "object"}});
    sandbox.write("scale.json", json!([tool]).to_string());
    sandbox.write(CONFIG, format!("model = 'gpt-5.5'\n{config}"));
    sandbox
}

fn server(sandbox: &Sandbox) -> Value {
    json!({"command": "toolscope", "args": ["serve", sandbox.path("scale.json")]})
}

fn server_table(sandbox: &Sandbox, name: &str) -> String {
    let args = &server(sandbox)["args"];
    format!("[mcp_servers.{name}]\ncommand = 'toolscope'\nargs = {args}\n")
}

/// The ids of the tools that the model can reach and whose id has `part`.
fn reachable<'a>(plan: &'a Value, part: &str) -> Vec<&'a str> {
    let mut ids = Vec::new();
    for tool in plan["registry"].as_array().unwrap() {
        let id = tool["id"].as_str().unwrap();
        if tool["reach"] != "unreachable" && id.contains(part) {
            ids.push(id);
        }
    }
    ids
}

fn unseen_sources(output: &Value) -> Vec<&str> {
    let places = output["unseen"].as_array().unwrap();
    places.iter().map(|place| place["source"].as_str().unwrap()).collect()
}

#[track_caller]
fn assert_has(text: impl ToString, words: &str) {
    let text = text.to_string();
    assert!(text.contains(words), "expected `{words}` in {text}");
}

#[test]
fn no_agent_gets_a_server_of_a_role() {
    let sandbox = home("[agents.stoker]\nconfig_file = 'roles/fire.toml'");
    sandbox.write("home/.codex/roles/fire.toml", server_table(&sandbox, "kiln"));
    let found_role = format!("name = 'glazer'\n{}", server_table(&sandbox, "glaze"));
    sandbox.write("home/.codex/agents/team/second.toml", found_role);

    assert!(reachable(&sandbox.json(&["plan"]), "/").is_empty());
    for (server, role, file) in [("kiln", "stoker", "fire.toml"), ("glaze", "glazer", "second.toml")] {
        let why = sandbox.json(&["why", server]);
        assert_has(&why["cause"], &format!("no agent gets the servers of the role {role}"));
        assert_has(&why["cause"], file);
    }
}

#[test]
fn a_feature_moves_the_signatures_out_of_the_descriptions() {
    let sandbox = home("[features]\ncode_mode = true\ncode_mode_all_tools_schema = true");
    let plan = sandbox.json(&["plan", "--codex", "scale.json"]);
    let entries = plan["all_tools"].as_array().unwrap();
    let entry = entries
        .iter()
        .find(|entry| entry["name"] == "mcp__scale__weigh")
        .unwrap();
    assert_eq!(entry["description"], "Weigh");
    assert!(
        entry["signature"]
            .as_str()
            .unwrap()
            .starts_with("mcp__scale__weigh(args: ")
    );
}

#[test]
fn a_feature_adds_the_tool_that_copies_files() {
    let sandbox = home("");
    assert!(reachable(&sandbox.json(&["plan"]), "copy_file").is_empty());
    let plan = sandbox.json(&["plan", "--enable", "multi_env_copy_file"]);
    assert_eq!(reachable(&plan, "copy_file"), ["functions.multi_env_copy_file"]);
}

#[test]
fn an_unseen_place_is_named_everywhere_and_changes_no_exit_status() {
    let sandbox = home("[features]\nconfig_tools = true\n[plugins.'pots@shop']\n[plugins.'off@shop']\nenabled = false");
    let expected = ["pots@shop", "features.config_tools"];
    assert_eq!(unseen_sources(&sandbox.json(&["plan"])), expected);

    let check = sandbox.run(&["check"]);
    assert_eq!(check.status, 0);
    assert_has(check.stdout, "2 unseen places");

    let why = sandbox.run(&["why", "throw_pot", "--json"]);
    assert_eq!(why.status, 2);
    assert_eq!(unseen_sources(&serde_json::from_str(&why.stdout).unwrap()), expected);
}
