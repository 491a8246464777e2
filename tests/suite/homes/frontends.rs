//! The tools that the terminal UI and the clients of the app-server add.

use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::{CONFIG, assert_has, home, reachable, server_table, unseen_sources};
use crate::support::Sandbox;

/// Writes a rollout with these fields in its header. One with a higher `number` is newer.
fn add_rollout(sandbox: &Sandbox, number: u64, mut header: Value) -> String {
    for key in ["id", "timestamp", "cwd", "cli_version"] {
        header[key] = "made-up".into();
    }
    let name = format!("home/.codex/sessions/2026/rollout-{}.jsonl", 9 - number);
    let line = json!({"timestamp": "t", "type": "session_meta", "payload": header});
    sandbox.write(&name, format!("{line}\n"));
    let file = std::fs::File::options().write(true).open(sandbox.path(&name)).unwrap();
    file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(number))
        .unwrap();
    name
}

fn desktop_header() -> Value {
    let tool = json!({"name": "pin_thread", "description": "Pin.", "inputSchema": {"type": "object"}});
    json!({"source": "vscode", "originator": "Codex Desktop", "dynamic_tools": [tool]})
}

#[test]
fn the_terminal_ui_adds_a_server_among_the_others() {
    let sandbox = home("");
    let servers = server_table(&sandbox, "aa") + &server_table(&sandbox, "zz");
    sandbox.write(CONFIG, format!("model = 'gpt-5.5'\n{servers}"));
    assert!(reachable(&sandbox.json(&["plan"]), "codex_tui").is_empty());

    let plan = sandbox.json(&["plan", "--frontend", "tui"]);
    assert_eq!(reachable(&plan, "mcp__codex_tui.").len(), 13);
    assert_has(
        plan["announcement"].as_str().unwrap(),
        "- mcp__aa\n- mcp__codex_tui\n- mcp__zz\n",
    );
    let search = sandbox.json(&["search", "list archived threads", "--frontend", "tui"]);
    assert_eq!(search["hits"][0]["id"], "mcp__codex_tui.list_archived_threads");

    let listed = sandbox.json(&[
        "plan",
        "--frontend",
        "tui",
        "-m",
        "x",
        "--enable",
        "non_prefixed_mcp_tool_names",
    ]);
    let names: Vec<&Value> = listed["tools"]
        .as_array()
        .unwrap()
        .iter()
        .map(|spec| &spec["name"])
        .collect();
    assert_has(json!(names), r#""aa","codex_tui","zz""#);
}

#[test]
fn the_terminal_uis_server_brings_the_resource_tools_unless_the_config_takes_its_name() {
    let sandbox = home("");
    assert_eq!(
        reachable(&sandbox.json(&["plan", "--frontend", "tui"]), "mcp_resource").len(),
        3
    );

    let sandbox = home("[mcp_servers.codex_tui]\ncommand = 'none'\nenabled = false");
    assert!(reachable(&sandbox.json(&["plan", "--frontend", "tui"]), "mcp_").is_empty());
}

#[test]
fn the_newest_rollout_of_a_person_chooses_the_front_end() {
    let sandbox = home("");
    add_rollout(&sandbox, 1, desktop_header());
    add_rollout(&sandbox, 2, json!({"source": "cli", "originator": "codex-tui"}));
    add_rollout(
        &sandbox,
        3,
        json!({"source": {"subagent": "review"}, "originator": "codex_exec"}),
    );

    assert_eq!(sandbox.json(&["plan"])["frontend"], "tui");
    assert_has(sandbox.run(&["plan"]).stdout, "terminal UI, as last run");
    assert_eq!(sandbox.json(&["plan", "--frontend", "exec"])["frontend"], "exec");
    assert_eq!(sandbox.json(&["plan", "scale.json"])["frontend"], "exec");
}

#[test]
fn a_clients_tools_come_from_its_last_rollout() {
    let sandbox = home("");
    let without_rollout = sandbox.json(&["plan", "--frontend", "app-server"]);
    assert_eq!(unseen_sources(&without_rollout), ["the desktop app or the IDE"]);

    let rollout = add_rollout(&sandbox, 1, desktop_header());
    assert_eq!(reachable(&sandbox.json(&["plan"]), "_thread"), ["functions.pin_thread"]);
    assert_has(sandbox.run(&["plan"]).stdout, "Codex Desktop, as last run");

    let tools = json!([{"name": "fold_thread", "inputSchema": {"type": "object"}}]);
    let update =
        json!({"timestamp": "t", "type": "dynamic_tools_updated", "payload": {"thread_id": "made-up", "tools": tools}});
    sandbox.write(&rollout, format!("{}{update}\n", sandbox.read(&rollout)));
    assert_eq!(
        reachable(&sandbox.json(&["plan"]), "_thread"),
        ["functions.fold_thread"]
    );
    assert!(reachable(&sandbox.json(&["plan", "--frontend", "exec"]), "_thread").is_empty());
}

#[test]
fn a_snapshot_keeps_the_front_end() {
    let sandbox = home("");
    assert_eq!(sandbox.run(&["snapshot", "saved.json", "--frontend", "tui"]).status, 0);
    assert_eq!(sandbox.json(&["plan", "saved.json"])["frontend"], "tui");
    assert_eq!(
        sandbox.json(&["plan", "saved.json", "--frontend", "exec"])["frontend"],
        "exec"
    );
}

#[test]
fn why_offers_the_terminal_ui_for_one_of_its_tools() {
    let why = home("").json(&["why", "fork_thread"]);
    assert_has(&why["cause"], "only in its terminal UI");
    assert_eq!(why["fixes"][0]["reach"], "searchable");
}

#[test]
fn the_setting_outranks_a_rollout_and_yields_to_the_flag() {
    let sandbox = home("");
    add_rollout(&sandbox, 1, desktop_header());
    sandbox.write("home/.config/toolscope/config.toml", "frontend = 'tui'");
    assert_eq!(sandbox.json(&["plan"])["frontend"], "tui");
    assert_eq!(sandbox.json(&["plan", "--frontend", "exec"])["frontend"], "exec");
}
