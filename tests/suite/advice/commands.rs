//! `why`, `check`, `schema`, `remedies` and `matrix` as a user runs them.

use serde_json::json;

use super::{tool, with, with_parameter};
use crate::support::Sandbox;

const CONFIG: &str = "home/.codex/config.toml";
const KILN: &str = "[mcp_servers.kiln]\ncommand = 'toolscope'\nargs = ['serve', 'kiln.json']\nrequired = true\n";

fn sandbox(config: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let tools = json!([
        tool("fire"),
        with_parameter("glaze", json!({"type": "integer", "minimum": 1}))
    ]);
    sandbox.write("kiln.json", tools.to_string()).write(CONFIG, config);
    sandbox
}

#[test]
fn why_names_file_and_line_and_its_fix_works_as_a_flag() {
    let sandbox = sandbox(&format!("{KILN}disabled_tools = ['fire']"));
    let run = sandbox.run(&["why", "fire", "--json"]);
    let why = run.json();
    let deciding = why["steps"]
        .as_array()
        .unwrap()
        .iter()
        .find(|step| step["decides"] == true)
        .unwrap();
    assert_eq!(
        (run.status, &why["id"], &why["reach"]),
        (1, &json!("kiln/fire"), &json!("unreachable"))
    );
    assert_eq!(
        (&deciding["file"], &deciding["line"]),
        (&json!(sandbox.path(CONFIG)), &json!(5))
    );

    let fix = &why["fixes"][0];
    let fixed = sandbox.run(&["why", "fire", "--json", "-c", fix["set"][0].as_str().unwrap()]);
    assert_eq!((fixed.status, &fixed.json()["reach"]), (0, &fix["reach"]));
}

#[test]
fn a_fix_for_a_disabled_server_is_proved_once_it_may_start() {
    let sandbox = sandbox(&format!("{KILN}enabled = false"));
    let proved = |flags: &[&str]| sandbox.json(&[&["why", "kiln/fire"], flags].concat())["fixes"][0]["proved"].clone();
    assert_eq!([proved(&[]), proved(&["--start-servers"])], [false, true]);
}

#[test]
fn an_unknown_name_gets_near_names_and_the_servers_that_failed() {
    sandbox(KILN)
        .run(&["why", "glace"])
        .failed_with("the nearest names are kiln/glaze");
    let run = sandbox(&format!("{KILN}[mcp_servers.wheel]\ncommand = 'no-such-command'")).run(&["why", "glace"]);
    assert!(
        run.status == 1 && run.stdout.contains("kiln/glaze") && run.stdout.contains("wheel: the server failed"),
        "{run:?}"
    );
}

#[test]
fn a_config_that_codex_refuses_is_reported() {
    for config in [format!("web_search = true\n{KILN}"), format!("web_search = \n{KILN}")] {
        for command in [&["check"][..], &["why", "fire"]] {
            let run = sandbox(&config).run(command);
            assert!(run.status == 1 && run.stdout.contains("config.toml:1"), "{run:?}");
        }
    }
}

#[test]
fn check_fails_on_errors_alone_and_a_kind_can_be_allowed() {
    let sandbox = sandbox("");
    assert_eq!(sandbox.run(&["check", "kiln.json"]).status, 0);
    sandbox.write("kiln.json", json!([tool("fire"), tool("fire")]).to_string());
    let run = sandbox.run(&["check", "kiln.json", "--json"]);
    let first = &run.json()["findings"][0];
    assert_eq!(
        json!([run.status, first["kind"], first["severity"], first["tool"]]),
        json!([1, "name-collision", "error", "kiln/fire"])
    );
    assert_eq!(
        sandbox.run(&["check", "kiln.json", "--allow", "name-collision"]).status,
        0
    );
    sandbox
        .run(&["check", "kiln.json", "--allow", "name-colision"])
        .failed_with("name-collision");
}

#[test]
fn many_findings_make_a_short_report() {
    let sandbox = sandbox("");
    let bounded = |n| with_parameter(&format!("pot{n}"), json!({"type": "integer", "minimum": 1}));
    sandbox.write(
        "kiln.json",
        json!((0..300).map(bounded).collect::<Vec<_>>()).to_string(),
    );
    let lines = |flags: &[&str]| {
        sandbox
            .run(&[&["check", "kiln.json"], flags].concat())
            .stdout
            .lines()
            .count()
    };
    assert!(lines(&[]) < 30 && lines(&["--all"]) > 300);
}

#[test]
fn schema_marks_each_loss_and_follows_the_mode() {
    let sandbox = sandbox("");
    let direct = sandbox.run(&["schema", "glaze", "kiln.json"]).stdout;
    assert!(
        direct.contains(r#""minimum": 1  // not sent"#) && !direct.contains("declare const"),
        "{direct}"
    );
    let scripted = sandbox.json(&["schema", "glaze", "kiln.json", "-m", "gpt-6-sol"]);
    assert!(scripted["typescript"].as_str().unwrap().contains("p?: number"));
    assert_eq!(scripted["losses"][0]["path"], "/properties/p/minimum");
}

#[test]
fn no_report_passes_on_a_control_code() {
    let sandbox = sandbox("");
    let name = "fi\u{1b}[2Jre";
    let nasty = with(
        with_parameter(name, json!({"required": name, "type": "string"})),
        "description",
        name.into(),
    );
    sandbox.write("kiln.json", json!([nasty, tool(&format!("{name}2"))]).to_string());
    for command in [
        &["check"][..],
        &["why", name],
        &["schema", name],
        &["remedies"],
        &["matrix"],
    ] {
        let run = sandbox.run(&[command, &["kiln.json"]].concat());
        assert!(
            run.status < 2 && !run.stdout.is_empty() && !run.stdout.contains('\u{1b}'),
            "{run:?}"
        );
    }
}

#[test]
fn a_query_becomes_a_filter_without_its_stop_words() {
    let sandbox = Sandbox::new();
    sandbox.write("kiln.json", json!([tool("fire")]).to_string());
    let why = sandbox.json(&[
        "why",
        "fire",
        "kiln.json",
        "-m",
        "gpt-6.3-astra",
        "--query",
        "undo a release",
    ]);
    assert_eq!(why["query"]["tries"][0]["text"], "undo|release");
}

#[test]
fn passing_a_variable_on_keeps_the_other_entries_as_they_are() {
    let sandbox = Sandbox::new();
    let server =
        "command = 'sh'\nargs = ['-c', 'echo KILN_TOKEN is not set >&2']\nenv_vars = [{name = 'A', source = 'local'}]";
    sandbox.write(CONFIG, format!("[mcp_servers.kiln]\n{server}"));
    let mut command = sandbox.command(&["why", "kiln", "--json"]);
    command.env("KILN_TOKEN", "x1");
    let set = crate::support::Run::of(command, "").json()["fixes"][0]["set"][0].to_string();
    assert!(set.contains("local") && set.contains("KILN_TOKEN"), "{set}");
}

#[test]
fn check_quotes_a_crashed_server_and_says_how_to_start_a_waiting_one() {
    let sandbox = Sandbox::new();
    let crashed = sandbox.json(&["check", "--", "sh", "-c", "echo Error: no clay >&2"]);
    assert!(
        crashed["findings"][0]["message"]
            .as_str()
            .unwrap()
            .contains("Error: no clay"),
        "{crashed}"
    );
    sandbox.write(".mcp.json", r#"{"mcpServers": {"kiln": {"command": "sh"}}}"#);
    assert!(
        sandbox
            .run(&["check", ".mcp.json"])
            .stdout
            .contains("to check kiln, pass --start-servers")
    );
}

#[test]
fn a_namespace_stands_for_its_server_and_a_fix_names_the_flags_to_drop() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.json(&["why", "mcp__tracker", "--demo"])["id"], "tracker");
    let why = sandbox.json(&["why", "web_search", "--demo", "-c", "web_search=disabled"]);
    assert_eq!(why["fixes"][0]["drop"], json!(["web_search"]));
}
