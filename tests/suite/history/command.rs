//! `toolscope history`: its input, its JSON and its exit status.

use super::*;
use crate::support::{Run, Sandbox};

fn blocked() -> String {
    rollout(&[
        user("Fix the build"),
        with(call("a"), json!({"name": "run it"})),
        output("a", "ok"),
        output("b", "lost"),
    ])
}

#[test]
fn the_status_is_one_only_for_an_error() {
    let sandbox = Sandbox::new();
    sandbox
        .write("blocked.jsonl", blocked())
        .write("warned.jsonl", rollout(&[call("a")]));
    assert_eq!(
        ["blocked.jsonl", "warned.jsonl"].map(|file| sandbox.run(&["history", file]).status),
        [1, 0]
    );
    sandbox.run(&["history", "missing.jsonl"]).failed_with("missing.jsonl");
}

#[test]
fn a_finding_has_its_fixed_fields() {
    let printed = Run::of(Sandbox::new().command(&["history", "-", "--json"]), blocked()).json();
    let fields = ["kind", "severity", "line", "call_id"].map(|key| &printed["findings"][1][key]);
    assert_eq!(json!(fields), json!(["orphan-output", "warning", 5, "b"]));
    assert!(printed["findings"][1]["suggestion"].is_string());
    assert_eq!(printed["items"].as_array().unwrap().len(), 3);
}

#[test]
fn a_folder_gives_a_row_for_each_rollout_and_skips_the_rest_with_a_notice() {
    let sandbox = Sandbox::new();
    sandbox
        .write("home/.codex/sessions/a.jsonl", blocked())
        .write("home/.codex/sessions/notes.jsonl", "hello");
    let run = sandbox.run(&["history", "--json"]);
    let row = json!({
        "path": sandbox.path("home/.codex/sessions/a.jsonl"), "thread": THREAD, "cwd": "/shop",
        "first_message": "Fix the build", "items": 3, "errors": 1, "warnings": 1, "unsure": false,
    });
    assert_eq!((run.status, run.json()), (1, json!({ "rollouts": [row] })));
    assert!(
        run.stderr.contains("Skipped") && run.stderr.contains("notes.jsonl"),
        "{run:?}"
    );
    sandbox
        .run(&["history", "bin"])
        .failed_with("there is no rollout in bin");
}

#[test]
fn a_rollouts_model_and_dynamic_tools_feed_the_plan() {
    let tool = json!({"type": "function", "name": "get_weather", "description": "Weather.", "inputSchema": {"type": "object"}});
    let text = header(json!({ "dynamic_tools": [tool] })) + &line("turn_context", json!({"model": "gpt-5.4"}));
    let plan = Sandbox::new()
        .write("rollout.jsonl", text)
        .json(&["plan", "rollout.jsonl"]);
    assert_eq!(plan["model"], "gpt-5.4");
    assert!(
        plan["registry"]
            .as_array()
            .unwrap()
            .iter()
            .any(|tool| tool["id"] == "functions.get_weather")
    );
}

#[cfg(unix)]
#[test]
fn the_printed_commands_put_the_copy_in_place() {
    let sandbox = Sandbox::new();
    let path = "home/.codex/sessions/it's $(a) rollout.jsonl";
    let printed = sandbox
        .write(path, blocked())
        .run(&["history", path, "--repair", "the copy.jsonl"])
        .stdout;
    let commands: Vec<_> = printed
        .lines()
        .skip_while(|line| !line.contains("Quit Codex"))
        .skip(1)
        .map(str::trim)
        .collect();
    assert_eq!(commands[2], format!("codex resume {THREAD}"));

    let move_and_copy = commands[..2].join("\n");
    let mut shell = std::process::Command::new("sh");
    shell.args(["-ec", &move_and_copy]).current_dir(sandbox.path(""));
    assert!(shell.status().unwrap().success());
    assert_eq!(sandbox.run(&["history", path]).status, 0);
    assert_eq!(sandbox.read(&format!("{path}.bak")), blocked());
}

#[test]
fn a_rollout_that_breaks_off_late_is_not_taken_for_whole() {
    let turns: Vec<_> = (0..3000).map(|turn| user(&format!("{turn} ").repeat(1000))).collect();
    let packed = zstd::encode_all(rollout(&turns).as_bytes(), 0).unwrap();
    let sandbox = Sandbox::new();
    sandbox.write("cut.jsonl.zst", &packed[..packed.len() - 5]);
    sandbox
        .run(&["plan", "cut.jsonl.zst"])
        .failed_with("damaged or cut short");
}

#[test]
fn a_repaired_copy_never_replaces_another_session() {
    let sandbox = Sandbox::new();
    let other = "home/.codex/sessions/other.jsonl";
    sandbox
        .write("blocked.jsonl", blocked())
        .write(other, rollout(&[user("Keep me")]));
    sandbox
        .run(&["history", "blocked.jsonl", "--repair", other])
        .failed_with("another of Codex's sessions");
}
