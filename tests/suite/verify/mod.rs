//! `verify`, and reading an unknown release, against a stand-in for Codex. `.ci/verify` uses the real one.

pub mod stand_in;

use std::fs;
use std::sync::Arc;

use serde_json::{Value, json};
use toolscope::internals::engine::input::Setup;
use toolscope::internals::engine::plan::Plan;
use toolscope::internals::engine::plan::cost::tokens;
use toolscope::internals::engine::release::Release;
use toolscope::internals::io::codex::installed::Codex;
use toolscope::internals::io::codex::verify::{VerifyOptions, verify};

use crate::live::{is_running, wait_until};
use crate::released::assert_released_fields;
use crate::support::{Run, Sandbox};
use stand_in::{HANG, Sent, install, play, with_codex};

/// The tool and field of each difference.
fn places(report: &Value) -> Vec<String> {
    let differences = report["differences"].as_array().unwrap().iter();
    differences
        .map(|found| {
            format!(
                "{} {}",
                found["tool"].as_str().unwrap(),
                found["field"].as_str().unwrap()
            )
        })
        .collect()
}

/// Waits until Codex's processes are gone, and asserts that its folder is.
#[track_caller]
fn assert_nothing_left(sandbox: &Sandbox) {
    let home = sandbox.read("seen/home");
    wait_until("Codex is gone", || !sandbox.read("seen/ids").lines().any(is_running));
    wait_until("its folder is gone", || {
        !std::path::Path::new(home.trim()).parent().unwrap().exists()
    });
}

#[test]
fn a_codex_that_sends_the_prediction_agrees() {
    let run = play(&with_codex(), &["--json", "--query", "kiln"], |_| {});
    let report = run.json();
    assert_eq!(run.status, 0);
    assert_eq!(report["agree"], true);
    assert_eq!(report["differences"], json!([]));
    // Six built-in tools and two of the server's; one pinned query and two for each deferred tool.
    assert_eq!(report["compared"], 8 + 5);
}

#[test]
fn each_difference_is_reported_by_tool_and_field() {
    let run = play(&with_codex(), &["--json"], |sent: &mut Sent| {
        sent.listed.retain(|tool| tool["name"] != "apply_patch");
        sent.listed.last_mut().unwrap()["external_web_access"] = true.into();
        sent.deferred[0]["parameters"]["required"] = json!(["heat"]);
        sent.announcement = "<tools>\n</tools>".into();
    });
    let expected = [
        "request announcement",
        "functions.apply_patch listed",
        "shop/fire deferred.parameters.required",
        "web_search listed.external_web_access",
    ];
    assert_eq!(run.status, 1);
    assert_eq!(places(&run.json()), expected);
    assert_released_fields(
        "verify",
        &[run.json(), play(&with_codex(), &["--json", "--sent"], |_| {}).json()],
    );
}

#[test]
fn a_script_that_does_not_run_is_a_failure_unless_the_host_is_turned_off() {
    let run_with = |output: Value, flags: &[&str]| {
        play(&with_codex(), flags, |sent| {
            sent.listed
                .push(json!({"type": "custom", "name": "exec", "description": ""}));
            sent.script_output = output;
        })
    };
    let as_items = json!([{"type": "input_text", "text": "the host has gone"}]);
    for output in [json!("the host has gone"), as_items] {
        run_with(output, &[]).failed_with(r#"could not run a script, and answered: "the host has gone""#);
    }

    let report = run_with(json!("no host"), &["--json", "--disable", "code_mode_host"]).json();
    assert!(report["unchecked"].to_string().contains("code_mode_host is off"));
}

#[test]
fn a_tie_may_fall_either_way_but_a_ranking_may_not() {
    let reversed = |query| {
        let run = play(&with_codex(), &["--json", "--query", query], |sent| {
            sent.deferred.reverse();
        });
        places(&run.json())
    };
    assert_eq!(reversed("kiln pot"), [""; 0]);
    assert_eq!(reversed("fire kiln pot"), [r#"tool_search ranking of "fire kiln pot""#]);
}

#[test]
fn what_codex_sent_is_shown_beside_the_prediction() {
    let printed = play(&with_codex(), &["--sent"], |sent| sent.deferred.truncate(1)).stdout;
    let row = printed
        .lines()
        .find(|line| line.starts_with("✗  shop/glaze"))
        .unwrap_or_else(|| panic!("{printed}"));
    assert_eq!(
        row.split_whitespace().collect::<Vec<_>>(),
        ["✗", "shop/glaze", "deferred", "absent"]
    );
}

#[test]
fn codex_gets_no_secret_no_command_and_none_of_the_users_files() {
    let sandbox = with_codex();
    sandbox.write("home/.codex/auth.json", "secret-1st");
    let config = sandbox.read("home/.codex/config.toml");
    let report = play(&sandbox, &["--json"], |_| {}).json();
    assert_eq!(sandbox.read("home/.codex/config.toml"), config);
    assert_eq!(fs::read_dir(sandbox.path("home/.codex")).unwrap().count(), 2);
    assert_eq!(sandbox.read("starts"), "once\n");
    assert!(report["unchecked"].to_string().contains("notify"));

    let given = sandbox.read("seen/files") + &sandbox.read("seen/environment");
    assert!(
        ["secret-", "notify", "starts"].iter().all(|word| !given.contains(word)),
        "{given}"
    );
    assert_eq!(
        sandbox.read("seen/files").matches(r#"{"tools":["#).count(),
        2,
        "the two pages are kept"
    );
    assert_nothing_left(&sandbox);
}

#[test]
fn a_recorded_case_holds_what_codex_did_without_its_prose() {
    let sandbox = with_codex();
    play(&sandbox, &["--record", "case"], |sent| {
        sent.deferred[0]["description"] = "Not as predicted.".into();
    });
    let expected = sandbox.read("case/expected-0.177.3.json");
    assert!(!expected.contains(stand_in::PROSE));
    let expected: Value = serde_json::from_str(&expected).unwrap();
    assert_eq!(
        expected["definitions"]["mcp__shop.fire"]["description"],
        "Not as predicted."
    );
    assert_eq!(expected["tools"][3], "custom functions.apply_patch");
    assert_eq!(
        expected["outputs"]["s0"][0]["tools"],
        json!(["function mcp__shop.fire deferred"])
    );
    assert!(
        sandbox
            .read("case/config.toml")
            .contains(r#"args = ["list-1.json", "1"]"#)
    );
}

#[test]
fn a_recorded_case_replaces_other_content_only_by_force() {
    let sandbox = with_codex();
    sandbox.write("case/config.toml", b"mine \xff");
    play(&sandbox, &["--record", "case"], |_| {}).failed_with("--force");
    assert_eq!(fs::read_dir(sandbox.path("case")).unwrap().count(), 1);

    let sandbox = with_codex();
    sandbox.write("case/config.toml", "mine");
    play(&sandbox, &["--record", "case", "--force"], |_| {});
    assert!(sandbox.read("case/config.toml").contains("mcp_servers"));
}

#[test]
fn measuring_updates_a_release_file() {
    let sandbox = with_codex();
    sandbox.write(
        "next.toml",
        include_str!("../../../src/engine/release/profiles/0.149.1.toml"),
    );
    play(&sandbox, &["--measure", "next.toml"], |_| {});
    let release: Release = toml::from_str(&sandbox.read("next.toml")).unwrap();
    let apply_patch = release
        .builtins
        .iter()
        .flat_map(|group| &group.tools)
        .find(|tool| tool.name == "apply_patch")
        .unwrap();
    let spec = json!({"type": "custom", "name": "apply_patch", "description": stand_in::PROSE}).to_string();
    assert_eq!(release.version, "0.177.3");
    assert_eq!(release.models[0].slug, "gpt-next");
    assert_eq!(apply_patch.tokens, tokens(&spec));
    assert_eq!(release.features.default_of("code_mode_host"), Some(true));
    assert_eq!(release.features.default_of("goals"), Some(false));
}

#[test]
fn a_missing_crashing_or_silent_codex_is_explained() {
    let sandbox = Sandbox::new();
    sandbox.run(&["verify", "--demo"]).failed_with("`codex` was not found");
    install(&sandbox, "0.177.3", "echo 'out of cheese' >&2; exit 7");
    let run = sandbox.run(&["verify", "--demo"]);
    run.failed_with("exited with status 7");
    run.failed_with("out of cheese");
    assert_nothing_left(&sandbox);
    install(&sandbox, "0.177.3", "");
    sandbox
        .run(&["verify", "--demo"])
        .failed_with("without sending a request");
    sandbox
        .run(&["verify", "--demo", "--codex-bin", "toolscope/nowhere"])
        .failed_with("was not found");
}

#[test]
fn codex_runs_again_without_required_servers_only_if_it_refuses_one() {
    let sandbox = with_codex();
    let runs_that_fail_with = |error: &str| {
        sandbox.write("seen/runs", "");
        let exec = format!("grep required $CODEX_HOME/config.toml >> $seen/runs; echo '{error}' >&2; exit 1");
        install(&sandbox, "0.177.3", &exec);
        sandbox.run(&["verify"]).failed_with(error);
        sandbox.read("seen/runs")
    };
    assert_eq!(
        runs_that_fail_with("required MCP servers failed"),
        "required = true\nrequired = false\n"
    );
    assert_eq!(runs_that_fail_with("out of cheese"), "required = true\n");
}

#[test]
fn a_hanging_codex_is_stopped() {
    let sandbox = Sandbox::new();
    install(&sandbox, "0.177.3", HANG);
    sandbox
        .run(&["verify", "--demo", "--timeout", "2"])
        .failed_with("did not finish within 2s");
    assert_nothing_left(&sandbox);
}

#[test]
fn a_signal_leaves_no_process_or_folder() {
    for signal in ["TERM", "KILL"] {
        let sandbox = Sandbox::new();
        install(&sandbox, "0.177.3", HANG);
        let mut toolscope = sandbox.command(&["verify", "--demo"]).spawn().unwrap();
        wait_until("Codex runs", || sandbox.path("seen/hanging").exists());
        let mut kill = std::process::Command::new("kill");
        kill.args(["-s", signal, &toolscope.id().to_string()]);
        assert_eq!(Run::of(kill, "").status, 0);
        toolscope.wait().unwrap();
        assert_nothing_left(&sandbox);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn dropping_the_call_ends_codex() {
    let sandbox = Sandbox::new();
    install(&sandbox, "0.177.3", HANG);
    let options = VerifyOptions {
        codex: Codex(sandbox.path("bin/codex").into()),
        ..VerifyOptions::default()
    };
    let (sender, stages) = std::sync::mpsc::channel();
    let plan = Arc::new(Plan::new(Setup::new(Release::newest())));
    let task = tokio::spawn(verify(plan, options, move |stage| {
        sender.send(stage.to_string()).unwrap();
    }));
    wait_until("Codex runs", || sandbox.path("seen/hanging").exists());
    task.abort();
    assert!(stages.iter().last().unwrap().contains("Running Codex 0.177.3"));
    assert_nothing_left(&sandbox);
}

#[test]
fn an_unknown_release_is_asked_for_its_models_and_features() {
    let sandbox = Sandbox::new();
    sandbox.write("home/.codex/config.toml", "");
    install(&sandbox, "9.0.0", "");
    let plan = sandbox.json(&["plan"]);
    assert_eq!(plan["model"], "gpt-next");
    assert_eq!(plan["mode"], "code_mode");
    assert!(plan["notices"].to_string().contains("does not know Codex 9.0.0"));
    assert!(!plan["registry"].to_string().contains("get_goal"));
    assert_ne!(sandbox.json(&["plan", "--release", "9.1.0"])["model"], "gpt-next");

    sandbox.run(&["snapshot", "saved.json"]);
    fs::remove_file(sandbox.path("bin/codex")).unwrap();
    let saved = sandbox.json(&["plan", "saved.json"]);
    assert_eq!(saved["tools"], plan["tools"]);
    assert_eq!(saved["registry"], plan["registry"]);
}
