//! An installed Codex that is not a known release. The real binaries are calibrated in `.ci/calibrate`.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Sandbox, in_repository};
use crate::verify::stand_in::install;

/// A snapshot that was taken with a real Codex 0.165.0. That release reads pages, unlike its nearest known one.
const SNAPSHOT: &str = "tests/formats/snapshot-1-calibrated.json";

/// A list of two pages, and a Codex 0.165.0 that has no `app-server`, so that calibration fails.
fn with_unknown_codex() -> Sandbox {
    let sandbox = Sandbox::new();
    let page = |name| json!({"tools": [{"name": name, "inputSchema": {}}]});
    sandbox.write("kiln.jsonl", format!("{}\n{}\n", page("fire"), page("cool")));
    install(&sandbox, "0.165.0", "");
    sandbox
}

fn snapshot() -> Value {
    serde_json::from_slice(&fs::read(in_repository(SNAPSHOT)).unwrap()).unwrap()
}

fn tries_to_calibrate(sandbox: &Sandbox, more_words: &[&str]) -> bool {
    let run = sandbox.run(&[&["plan", "kiln.jsonl"], more_words].concat());
    assert_eq!(run.status, 0, "{run:?}");
    run.stderr.contains("Learning how Codex 0.165.0 behaves")
}

/// Puts a profile where a calibration would have, which the record of the failure tells.
fn fill_cache(sandbox: &Sandbox, profile: &str) -> PathBuf {
    assert!(tries_to_calibrate(sandbox, &[]));
    let mut files = fs::read_dir(sandbox.path("home/.cache/toolscope/profiles")).unwrap();
    let failure = files.next().unwrap().unwrap().path();
    fs::remove_file(&failure).unwrap();
    let file = failure.with_extension("toml");
    fs::write(&file, profile).unwrap();
    file
}

fn messages_of(kind: &str, report: &Value) -> Vec<String> {
    let findings = report["findings"].as_array().unwrap().iter();
    let of_kind = findings.filter(|finding| finding["kind"] == kind);
    of_kind
        .map(|finding| finding["message"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn after_a_failure_the_answers_that_hang_on_a_switch_are_unsure() {
    let sandbox = with_unknown_codex();
    let why = |tool| sandbox.json(&["why", tool, "kiln.jsonl"]);
    assert_eq!(why("cool")["reach"], "unreachable");
    assert_eq!(why("cool")["unsure"][0]["switch"], "behaviour.follows_pagination");
    assert_eq!(why("fire")["unsure"], json!([]));
    assert!(
        sandbox
            .run(&["why", "cool", "kiln.jsonl"])
            .stdout
            .contains("Unsure: it may be")
    );

    let report = sandbox.json(&["check", "kiln.jsonl"]);
    assert!(messages_of("release-unexplained", &report)[0].contains("Calibration failed"));
    assert!(
        messages_of("page-unread", &report)[0].ends_with("(unsure)"),
        "{report:#}"
    );
    sandbox.run(&["calibrate"]).failed_with("app-server");
}

#[test]
fn after_a_failure_the_findings_of_a_history_that_hang_on_a_switch_are_unsure() {
    let sandbox = with_unknown_codex();
    let orphan = json!({"type": "function_call_output", "call_id": "a", "output": "lost"});
    // Only some releases can read this phase.
    let partial = json!({"type": "message", "role": "assistant", "phase": "partial_answer", "content": []});
    sandbox.write("sure.jsonl", format!("{orphan}\n"));
    sandbox.write("unsure.jsonl", format!("{orphan}\n{partial}\n"));

    assert_eq!(sandbox.json(&["history", "sure.jsonl"])["unsure"], false);
    for more_words in [&[][..], &["kiln.jsonl"]] {
        let report = sandbox.json(&[&["history", "unsure.jsonl"], more_words].concat());
        let marks = [&report, &report["findings"][0], &report["findings"][1]].map(|part| &part["unsure"]);
        assert_eq!(json!(marks), json!([true, null, true]), "{report:#}");
    }
    let text = sandbox.run(&["history", "unsure.jsonl"]).stdout;
    assert!(text.contains("It may instead send 1 item, with 1 warning"), "{text}");

    let known = sandbox.json(&["history", "unsure.jsonl", "--release", "0.160.1"]);
    assert_eq!(known["unsure"], false);
}

#[test]
fn a_failure_is_remembered_until_the_binary_changes() {
    let sandbox = with_unknown_codex();
    assert!(tries_to_calibrate(&sandbox, &[]));
    assert!(!tries_to_calibrate(&sandbox, &[]));
    install(&sandbox, "0.165.0", "echo another build");
    assert!(tries_to_calibrate(&sandbox, &[]));
}

#[test]
fn a_setting_or_a_chosen_release_prevents_calibration() {
    let sandbox = with_unknown_codex();
    assert!(!tries_to_calibrate(&sandbox, &["--release", "0.165.0"]));
    sandbox.write("older.json", r#"{"version": 1, "release": "0.149.1", "servers": []}"#);
    assert!(!tries_to_calibrate(&sandbox, &["older.json"]));
    sandbox.write("home/.config/toolscope/config.toml", "calibrate = false");
    assert!(!tries_to_calibrate(&sandbox, &[]));
}

#[test]
fn a_cached_profile_is_followed_and_a_broken_one_is_not() {
    let sandbox = with_unknown_codex();
    let profile = snapshot()["profile"].as_str().unwrap().to_owned();
    let file = fill_cache(&sandbox, &profile);
    let why = sandbox.json(&["why", "cool", "kiln.jsonl"]);
    assert_eq!((&why["reach"], &why["unsure"]), (&json!("searchable"), &json!([])));
    assert!(
        sandbox
            .run(&["plan", "kiln.jsonl"])
            .stdout
            .contains("Codex 0.165.0 (calibrated)")
    );
    assert_eq!(
        sandbox.json(&["plan", "kiln.jsonl", "--release", "0.165.0"])["release"],
        "0.160.1"
    );

    let (cut_short, _) = profile.rsplit_once("[[builtins]]").unwrap();
    fs::write(file, cut_short).unwrap();
    assert!(tries_to_calibrate(&sandbox, &[]));
}

#[test]
fn a_cache_that_cannot_be_written_does_no_harm() {
    let sandbox = with_unknown_codex();
    sandbox.write("home/.cache", "a file in the folder's place");
    assert!(tries_to_calibrate(&sandbox, &[]));
    assert!(tries_to_calibrate(&sandbox, &[]));
}

#[test]
fn what_a_profile_cannot_explain_is_in_the_header_and_in_check() {
    let sandbox = with_unknown_codex();
    let profile = snapshot()["profile"]
        .as_str()
        .unwrap()
        .replace("unexplained = []", r#"unexplained = ["a new tool"]"#)
        .replace("unmeasured = []", r#"unmeasured = ["behaviour.follows_pagination"]"#);
    fill_cache(&sandbox, &profile);
    assert!(
        sandbox
            .run(&["plan", "kiln.jsonl"])
            .stdout
            .contains("(calibrated, 2 unexplained)")
    );
    let report = sandbox.json(&["check", "kiln.jsonl"]);
    assert!(messages_of("release-unexplained", &report).contains(&"a new tool".to_owned()));
    assert_eq!(messages_of("answer-unsure", &report).len(), 1);
}

#[test]
fn a_snapshot_plans_by_its_own_profile_on_a_machine_without_codex() {
    let sandbox = Sandbox::new();
    sandbox.write("old.json", snapshot().to_string());
    assert_eq!(sandbox.run(&["snapshot", "again.toml", "old.json"]).status, 0);
    for file in ["old.json", "again.toml"] {
        assert_eq!(sandbox.json(&["plan", file])["release"], "0.165.0");
        assert_eq!(sandbox.json(&["why", "cool", file])["reach"], "searchable");
        assert_eq!(
            sandbox.json(&["why", "cool", file, "--release", "0.160.1"])["reach"],
            "unreachable"
        );
    }
}

#[test]
fn a_stored_profile_may_lack_a_newer_key_but_not_be_damaged() {
    let sandbox = Sandbox::new();
    let with_profile = |from: &str, to: &str| {
        let mut snapshot = snapshot();
        let profile = snapshot["profile"].as_str().unwrap();
        assert!(profile.contains(from));
        snapshot["profile"] = profile.replace(from, to).into();
        sandbox
            .write("changed.json", snapshot.to_string())
            .run(&["plan", "changed.json"])
    };
    assert_eq!(with_profile("keeps_min_items = true\n", "").status, 0);
    with_profile("keeps_min_items = true", "keeps_min_items = 3").failed_with("`profile` cannot be read");
    with_profile("tokens = 167", "tokens = 9999999999").failed_with("has a size over");
    with_profile("version = \"0.165.0\"", "version = \"0.166.0\"").failed_with("but `release` is not");
}
