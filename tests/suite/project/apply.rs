//! `toolscope apply`.

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};

use super::{kiln_project, kiln_tools, tool, write_list};
use crate::live::wait_until;
use crate::support::Sandbox;

const BEFORE: &str = "Lower the temperature slowly.";
const AFTER: &str = "Lower the temperature slowly. Or \"quench\" it.";

fn export(sandbox: &Sandbox, edits: &[(&str, &str, &str)]) {
    let edit = |&(tool, before, after)| json!({"tool": tool, "field": "description", "before": before, "after": after});
    let edits: Vec<Value> = edits.iter().map(edit).collect();
    sandbox.write(
        "edits.json",
        serde_json::to_string_pretty(&json!({"edits": edits})).unwrap(),
    );
}

fn statuses(output: &Value) -> Vec<&str> {
    let edits = output["edits"].as_array().unwrap();
    edits.iter().map(|edit| edit["status"].as_str().unwrap()).collect()
}

#[test]
fn an_edit_is_previewed_then_written_then_known_to_be_made() {
    let sandbox = kiln_project(&[]);
    export(&sandbox, &[("kiln/cool", BEFORE, AFTER)]);
    let original = sandbox.read("tools.json");

    let preview = sandbox.run(&["apply", "edits.json"]);
    assert_eq!(preview.status, 0, "{preview:?}");
    assert!(
        preview
            .stdout
            .contains(&format!("+      \"description\": {},", json!(AFTER)))
    );
    assert_eq!(sandbox.read("tools.json"), original);

    assert_eq!(
        statuses(&sandbox.json(&["apply", "edits.json", "--write"])),
        ["written"]
    );
    let expected = original.replace(BEFORE, &AFTER.replace('"', "\\\""));
    assert_eq!(sandbox.read("tools.json"), expected);

    assert_eq!(statuses(&sandbox.json(&["apply", "edits.json"])), ["already_made"]);
    assert_eq!(
        statuses(&sandbox.json(&["apply", "edits.json", "--write"])),
        ["already_made"]
    );
    assert_eq!(sandbox.read("tools.json"), expected);
}

#[test]
fn copies_that_are_not_the_source_are_skipped() {
    let sandbox = kiln_project(&[]);
    export(&sandbox, &[("kiln/cool", BEFORE, AFTER)]);
    sandbox.write(".gitignore", "dist/\n");
    write_list(&sandbox, "dist/tools.json", &kiln_tools());
    write_list(&sandbox, "node_modules/kiln/tools.json", &kiln_tools());
    assert_eq!(sandbox.run(&["snapshot", "saved.json"]).status, 0);
    sandbox.write("older-edits.json", sandbox.read("edits.json"));

    let output = sandbox.json(&["apply", "edits.json"]);
    assert_eq!(
        output["edits"][0]["places"],
        json!([{"file": "tools.json", "line": 20}])
    );
}

#[test]
fn a_write_that_the_server_does_not_show_is_undone() {
    let sandbox = kiln_project(&[]);
    export(&sandbox, &[("kiln/cool", BEFORE, AFTER)]);
    let source = format!("\u{feff}cool = '{BEFORE}'\r\n");
    sandbox.write(".gitignore", "tools.json\n").write("server.py", &source);

    let run = sandbox.run(&["apply", "edits.json", "--write"]);
    assert_eq!(run.status, 1, "{run:?}");
    assert!(
        run.stdout.contains("was undone") && run.stdout.contains("set `build`"),
        "{run:?}"
    );
    assert_eq!(sandbox.read("server.py"), source);
}

#[cfg(unix)]
#[test]
fn a_write_that_changes_another_tool_or_breaks_the_build_is_undone_and_built_again() {
    let build = r#"! grep -q broken text.txt && sed "s/TEXT/$(cat text.txt)/" template > tools.json"#;
    let sandbox = kiln_project(&[]);
    super::edit_project_file(&sandbox, "# build = \"npm run build\"", &format!("build = '{build}'"));
    sandbox
        .write(".gitignore", "tools.json\n")
        .write("text.txt", "Work the kiln.");
    write_list(&sandbox, "template", &[tool("fire", "TEXT"), tool("cool", "TEXT")]);

    for (after, cause) in [
        ("Quench.", "another text for the description of kiln/fire"),
        ("broken", "built"),
    ] {
        export(&sandbox, &[("kiln/cool", "Work the kiln.", after)]);
        let run = sandbox.run(&["apply", "edits.json", "--write"]);
        assert!(run.status == 1 && run.stdout.contains(cause), "{run:?}");
        assert_eq!(sandbox.read("text.txt"), "Work the kiln.");
        assert!(sandbox.read("tools.json").contains("Work the kiln."));
    }
}

#[test]
fn a_signal_during_the_proof_undoes_the_write() {
    let build = "if grep -q quench tools.json; then touch building.log; sleep 600; fi";
    let sandbox = kiln_project(&["--build", build]);
    let before = sandbox.read("tools.json");
    export(&sandbox, &[("kiln/cool", BEFORE, AFTER)]);

    let mut toolscope = sandbox.command(&["apply", "edits.json", "--write"]).spawn().unwrap();
    wait_until("the edit is being built", || sandbox.path("building.log").exists());
    kill(Pid::from_raw(toolscope.id().cast_signed()), Signal::SIGINT).unwrap();
    assert_eq!(toolscope.wait().unwrap().code(), Some(130));
    assert_eq!(sandbox.read("tools.json"), before);
}

#[test]
fn edits_without_a_clear_place_are_listed_and_the_others_are_written() {
    let sandbox = kiln_project(&[]);
    write_list(&sandbox, "copy.json", &kiln_tools()[1..]);
    let edits = [
        ("kiln/fire", "Bake the pots until they are hard.", "Bake."),
        ("kiln/cool", BEFORE, AFTER),
        ("kiln/gone", "Old.", "New."),
        ("wheel/spin", "Old.", "New."),
    ];
    export(&sandbox, &edits);

    let run = sandbox.run(&["apply", "edits.json", "--write"]);
    assert_eq!(run.status, 1, "{run:?}");
    for words in [
        "Wrote 1 edit",
        "[1] copy.json:5",
        "[2] tools.json:20",
        "no such tool",
        "does not belong",
    ] {
        assert!(run.stdout.contains(words), "{words}: {run:?}");
    }
    assert!(sandbox.read("tools.json").contains("\"Bake.\"") && sandbox.read("tools.json").contains(BEFORE));
}

#[test]
fn without_a_project_a_write_needs_the_servers_command() {
    let sandbox = Sandbox::new();
    write_list(&sandbox, "tools.json", &kiln_tools());
    export(&sandbox, &[("kiln/cool", BEFORE, AFTER)]);
    sandbox
        .run(&["apply", "edits.json", "--write"])
        .failed_with("toolscope init");

    let output = sandbox.json(&[
        "apply",
        "edits.json",
        "--write",
        "--",
        "toolscope",
        "serve",
        "tools.json",
    ]);
    assert_eq!(statuses(&output), ["written"]);

    sandbox.write("edits.json", "{\"edits\": [\n{\"tool\": \"kiln/cool\"}]}");
    sandbox
        .run(&["apply", "edits.json"])
        .failed_with("edits.json:2:1: an edit needs");
}
