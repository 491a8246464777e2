//! What every command shares: flags, exit statuses and output.

use std::process::Stdio;

use serde_json::json;

use crate::support::{Run, Sandbox, in_repository};

const LIST: &str = r#"{"tools": [{"name": "ping", "description": "Ping a host.", "inputSchema": {"type": "object"}}]}"#;

#[test]
fn without_a_terminal_it_prints_the_plan() {
    let sandbox = Sandbox::new();
    let printed = sandbox.run(&["--demo"]).stdout;
    assert!(
        printed.contains("Model sees") && printed == sandbox.run(&["plan", "--demo"]).stdout,
        "{printed}"
    );
}

#[test]
fn flags_may_stand_before_the_command() {
    let plan = Sandbox::new()
        .run(&["-m", "some-model", "--json", "plan", "--demo"])
        .json();
    assert_eq!(plan["model"], "some-model");
}

#[test]
fn without_a_source_or_a_codex_setup_a_command_fails() {
    Sandbox::new().run(&["plan"]).failed_with("try --demo");
}

#[test]
fn an_unreadable_source_is_named_with_the_place_and_the_cause() {
    let sandbox = Sandbox::new();
    sandbox.write("a.json", "{\"tools\": [\n  {\"name\" 1}]}");
    let run = sandbox.run(&["plan", "a.json", "b.json"]);
    run.failed_with("a.json:2:11: not valid JSON: expected `:`");
    run.failed_with("b.json: cannot be read: there is no such file");
}

#[test]
fn a_list_on_standard_input_takes_the_name_given() {
    let sandbox = Sandbox::new();
    let found = Run::of(
        sandbox.command(&["search", "ping", "-", "--name", "net work", "--json"]),
        LIST,
    )
    .json();
    assert_eq!(found["hits"][0]["id"], "net_work/ping");
}

#[test]
fn the_way_that_a_model_lacks_is_a_what_if() {
    let sandbox = Sandbox::new();
    let what_if = |command, model| sandbox.json(&[command, "issue", "--demo", "-m", model])["what_if"].clone();
    assert_eq!(what_if("search", "gpt-5.5"), false);
    assert_eq!(what_if("filter", "gpt-5.5"), true);
    assert_eq!(what_if("search", "gpt-6.2-sol"), true);
    assert_eq!(what_if("filter", "gpt-6.2-sol"), false);
}

#[test]
fn a_search_on_a_model_that_filters_also_tries_the_words_as_a_pattern() {
    let sandbox = Sandbox::new();
    let filter = |model| sandbox.json(&["search", "close an issue", "--demo", "-m", model])["filter"].take();
    assert_eq!(filter("gpt-5.5"), json!(null));
    let filtered = filter("gpt-6.2-sol");
    assert_eq!(filtered["pattern"], "close|issue");
    assert_eq!(filtered["closest"][0]["id"], "tracker/close_issue");

    let by_pattern = sandbox.json(&["filter", "issue close", "--demo"]);
    assert_eq!(by_pattern["matched"], json!([]));
}

#[test]
fn a_blank_query_gives_both_the_error_and_the_empty_result() {
    let found = Sandbox::new().json(&["search", " ", "--demo"]);
    assert_eq!(found["error"], "query must not be empty");
    assert_eq!(found["tools"], json!([]));
}

#[test]
fn replay_routes_a_registered_tool_and_refuses_a_filtered_one() {
    let script = in_repository("samples/script.json");
    let items = Sandbox::new().json(&["replay", script.to_str().unwrap(), "--demo"])["items"].take();
    assert!(
        items[4]["output"].as_str().unwrap().contains("deploy/rollback"),
        "{items}"
    );
    assert_eq!(items[5]["output"], "unsupported call: mcp__trackerdelete_project");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let sandbox = Sandbox::new();
    let cases = [
        ("plan --demo --json", 0),
        ("plan --demo", 0),
        ("completions zsh", 0),
        ("man", 0),
        ("why delete_project --demo", 1),
    ];
    for (line, status) in cases {
        let args: Vec<&str> = line.split(' ').collect();
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = sandbox
            .command(&args)
            .stdout(writer)
            .stderr(Stdio::piped())
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(status), "{line}");
        assert_eq!(String::from_utf8(output.stderr).unwrap(), "", "{line}");
    }
}

#[test]
fn the_release_is_that_of_the_installed_codex() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.json", LIST)
        .write("bin/codex", "#!/bin/sh\necho codex-cli 0.148.0\n");
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        std::fs::set_permissions(sandbox.path("bin/codex"), std::fs::Permissions::from_mode(0o755)).unwrap();
        assert!(
            sandbox
                .run(&["plan", "a.json"])
                .stdout
                .contains("Codex 0.148.0 (as 0.149.1)")
        );
    }
    sandbox
        .run(&["plan", "a.json", "--release", "latest"])
        .failed_with("--release: expected a version");
}

#[test]
fn a_common_mistake_is_told_what_to_do() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.json", LIST)
        .write("reply.json", format!("event: message\ndata: {LIST}"))
        .write("own.toml", "[mcp-servers.net]\ncommand = 'net'")
        .write("open.csv", "query,expect\n\"ping it,ping\nping,ping\n")
        .write("queries.csv", "query,expect\nping,ping\n")
        .write("script.json", r#"[[{"type": "function_call", "name": "ping"}]]"#)
        .write("home/.codex/config.toml", "");
    let mistakes = [
        ("serach ping", "did you mean `toolscope search`?"),
        ("search ping a host a.json", "in quotes"),
        ("search ping a.json --limit \u{9b}\u{202e}", r"'\u{9b}\u{202e}'"),
        ("filter /ping/i a.json", "without its slashes"),
        ("plan reply.json", "an event stream"),
        ("plan -p work", "work.config.toml does not exist"),
        ("check own.toml", "must be [mcp_servers.net]"),
        (
            "eval open.csv a.json",
            "open.csv:2: a quote in this row is never closed",
        ),
        ("eval queries.csv -- no-such-server", "no-such-server"),
        (
            "replay script.json a.json",
            "item 1 of turn 1: the item has no `call_id`",
        ),
        ("serve a.json --page-size 0", "1 or more"),
        ("history --demo --repair -", "name a file"),
    ];
    for (line, advice) in mistakes {
        let run = sandbox.run(&line.split(' ').collect::<Vec<_>>());
        assert!(
            run.stdout.contains(advice) || run.stderr.contains(advice),
            "{line}: {run:?}"
        );
    }
}

#[test]
fn a_common_setting_that_codex_refuses_is_refused() {
    let sandbox = Sandbox::new();
    let plan = |setting| sandbox.run(&["plan", "--demo", "-c", setting]);
    plan("approval_policy=untrusted").failed_with("`approval_policy` must be one of: on-request");
    plan("model_reasoning_effort=5").failed_with("`model_reasoning_effort` must be a string");
    assert_eq!(plan("approval_policy={granular={rules=true}}").status, 0);
}
