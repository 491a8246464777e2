//! The two promises: a program written against a release keeps working, and a file that a user stored keeps opening.
//!
//! `tests/released/interface.toml` lists what programs may rely on, and `tests/formats/` has the files. Settings and
//! themes need the explorer, so `explorer/preferences.rs` opens those.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use clap::CommandFactory;
use serde::Deserialize;
use serde_json::{Value, json};
use toolscope::internals::ui::cli::Cli;
use toolscope::internals::ui::tui::keys::BINDINGS;

use crate::support::{Run, Sandbox, in_repository};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Interface {
    check_kinds: Vec<String>,
    actions: Vec<String>,
    explorer_flags: Vec<String>,
    commands: BTreeMap<String, ReleasedCommand>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ReleasedCommand {
    flags: Vec<String>,
    #[serde(default)]
    runs: Vec<ReleasedRun>,
    #[serde(default)]
    fields: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ReleasedRun {
    status: i32,
    arguments: String,
}

fn interface() -> Interface {
    let text = fs::read_to_string(in_repository("tests/released/interface.toml")).unwrap();
    toml::from_str(&text).unwrap()
}

fn sample(name: &str) -> String {
    let path = in_repository("tests/formats").join(name);
    path.to_str().unwrap().to_owned()
}

fn flags_of(command: &clap::Command) -> BTreeSet<String> {
    let mut flags = BTreeSet::new();
    for argument in command.get_arguments() {
        if let Some(long) = argument.get_long() {
            flags.insert(format!("--{long}"));
        }
        if let Some(short) = argument.get_short() {
            flags.insert(format!("-{short}"));
        }
    }
    flags
}

/// Describes every field under `value` in each of the forms that `interface.toml` uses.
fn describe_fields(value: &Value, path: &str, fields: &mut BTreeSet<String>) {
    let type_name = match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    };
    fields.insert(path.to_owned());
    fields.insert(format!("{path}: {type_name}"));

    match value {
        Value::String(kind) if path.ends_with(".kind") => {
            fields.insert(format!("{path} = {kind}"));
        }
        Value::Array(items) => {
            for item in items {
                describe_fields(item, &format!("{path}[]"), fields);
            }
        }
        Value::Object(members) => {
            for (key, member) in members {
                let member_path = format!("{path}.{key}");
                describe_fields(member, member_path.trim_start_matches('.'), fields);
            }
        }
        _ => {}
    }
}

#[track_caller]
fn assert_all_present(released: &[String], present: &BTreeSet<String>, owner: &str) {
    let missing: Vec<_> = released.iter().filter(|name| !present.contains(*name)).collect();
    assert!(missing.is_empty(), "{owner} has lost {missing:?}");
}

/// Asserts that these JSON outputs of a command have, between them, every field that was released.
#[track_caller]
pub fn assert_released_fields(command: &str, outputs: &[Value]) {
    let mut present = BTreeSet::new();
    for output in outputs {
        describe_fields(output, "", &mut present);
    }
    assert_all_present(&interface().commands[command].fields, &present, command);
}

#[test]
fn every_command_and_flag_is_still_there() {
    let interface = interface();
    let mut program = Cli::command();
    program.build();

    assert_all_present(&interface.explorer_flags, &flags_of(&program), "the explorer");
    for (name, released) in &interface.commands {
        let Some(command) = program.find_subcommand(name) else {
            panic!("the command {name} is gone");
        };
        assert_all_present(&released.flags, &flags_of(command), name);
    }
}

#[test]
fn every_action_can_still_be_bound() {
    let mut actions = BTreeSet::new();
    for binding in BINDINGS {
        actions.insert(binding.action.name());
    }
    assert_all_present(&interface().actions, &actions, "the key table");
}

#[test]
fn every_kind_of_check_can_still_be_allowed() {
    let sandbox = Sandbox::new();
    let kinds = interface().check_kinds.join(",");
    assert_eq!(sandbox.run(&["check", "--demo", "--allow", &kinds]).status, 0);
    assert_eq!(sandbox.run(&["check", "--demo", "--allow", "no-such-kind"]).status, 2);
}

#[test]
fn every_json_field_finding_kind_and_exit_status_is_still_there() {
    let sandbox = Sandbox::new();
    let scratch = sandbox.path("");

    for (name, released) in interface().commands {
        // `verify` needs a Codex, so its own tests check its fields.
        if released.runs.is_empty() {
            continue;
        }
        let mut outputs = Vec::new();
        for ReleasedRun { status, arguments } in &released.runs {
            let mut command = sandbox.command(&[&name, "--json"]);
            for word in shlex::split(arguments).unwrap() {
                command.arg(word.replace("SCRATCH", scratch.to_str().unwrap()));
            }
            command.current_dir(in_repository(""));

            let run = Run::of(command, "");
            assert_eq!(run.status, *status, "{name} {arguments}: {}", run.stderr);
            outputs.push(run.json());
        }
        assert_released_fields(&name, &outputs);
    }
}

#[test]
fn a_snapshot_of_version_1_opens_whole() {
    let sandbox = Sandbox::new();
    let stored: Value = serde_json::from_slice(&fs::read(sample("snapshot-1.json")).unwrap()).unwrap();

    for name in ["snapshot-1.json", "snapshot-1.toml"] {
        let plan = sandbox.json(&["plan", &sample(name)]);
        let registry = plan["registry"].as_array().unwrap();
        let reach_of = |id: &str| &registry.iter().find(|tool| tool["id"] == id).unwrap()["reach"];
        assert_eq!(plan["model"], "potter-1");
        assert_eq!(reach_of("kiln/cool"), "listed");
        assert_eq!(reach_of("kiln/fire"), "searchable");
        assert_eq!(reach_of("kiln/unload"), "unreachable");
        assert_eq!(reach_of("kiln/vent"), "unreachable");
        assert_eq!(reach_of("studio.book"), "searchable");

        // Saving it again shows that no key was dropped on the way in.
        let saved_again = sandbox.run(&["snapshot", "-", &sample(name)]).json();
        assert_eq!(saved_again, stored, "{name}");
    }
}

#[test]
fn query_files_of_version_1_open_whole() {
    let sandbox = Sandbox::new();
    for name in ["queries-1.jsonl", "queries-1.csv"] {
        let result = sandbox.json(&["eval", &sample(name), &sample("registry-1.toml")]);
        assert_eq!(result["queries"], 2, "{name}");
        assert_eq!(result["recall"]["8"], json!(0.5), "{name}");
        assert_eq!(result["misses"][0]["query"], "bake pots", "{name}");
        assert_eq!(result["misses"][0]["tool"], "kiln/fire", "{name}");

        // On a model that filters, the second query is found through its pattern.
        let result = sandbox.json(&["eval", &sample(name), &sample("registry-1.toml"), "-m", "gpt-6-sol"]);
        assert_eq!(result["misses"], json!([]), "{name}");
    }
}
