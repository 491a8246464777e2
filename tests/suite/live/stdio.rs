//! Servers that are child processes, through the binary: how they start, and each way in which they go wrong.

use serde_json::json;

use super::{CONFIG, SHELL_SERVER, beside_a_good_server, fails_alone, reachable, shop, tool};
use crate::support::{Run, Sandbox};

const WORKS: &str = r#"greet; list "$(tool a)"; stay"#;

fn plan_with(sandbox: &Sandbox, variable: &str, value: &str) -> Run {
    let mut command = sandbox.command(&["plan"]);
    command.env(variable, value);
    Run::of(command, "")
}

#[test]
fn a_server_gets_the_environment_and_folder_that_codex_gives() {
    let script = r#"greet; list "$(tool "${PASSED}_${GIVEN}_${WITHHELD:-none}_${PWD##*/}")"; stay"#;
    let sandbox = beside_a_good_server(
        "command = 'sh'\nargs = ['shop.sh']\ncwd = 'inner'\nenv = { GIVEN = 'given' }\nenv_vars = ['PASSED']",
    );
    sandbox.write("inner/shop.sh", format!("{SHELL_SERVER}\n{script}"));
    let mut command = sandbox.command(&["plan", "--json"]);
    command.env("PASSED", "passed").env("WITHHELD", "leaked");
    assert_eq!(
        reachable(&Run::of(command, "").json()),
        ["good/fine", "shop/passed_given_none_inner"]
    );
}

#[test]
fn a_crash_is_reported_with_the_error_from_its_stderr() {
    fails_alone(
        &shop("echo 'no database' >&2; exit 3", ""),
        "exited with status 3. On stderr: no database",
    );
    let trace = r"printf 'Error: no module\n    at onError (a.js:1)\nNode.js v22\n' >&2; kill -s SEGV $$";
    fails_alone(&shop(trace, ""), "On stderr: Error: no module");
}

#[test]
fn a_missing_command_is_named() {
    fails_alone(
        &beside_a_good_server("command = 'no-such-server'"),
        "`no-such-server`: not found on PATH",
    );
    fails_alone(&beside_a_good_server("command = 'node main.js'"), "Codex runs no shell");
}

#[test]
fn a_hang_ends_at_the_startup_timeout() {
    fails_alone(
        &shop("sleep 600", "startup_timeout_sec = 0.5"),
        "did not answer `initialize` within 500ms",
    );
    fails_alone(
        &shop("greet; sleep 600", "startup_timeout_sec = 3"),
        "did not answer `tools/list` within 3s",
    );
}

#[test]
fn a_flood_is_stopped() {
    fails_alone(&shop("yes", ""), "flooded its output");
    fails_alone(&shop("cat /dev/zero", ""), "sent a message of more than 16 MiB");
}

#[test]
fn a_flood_on_stderr_costs_nothing() {
    let sandbox = shop(&format!("yes >&2 &\n{WORKS}"), "");
    assert_eq!(reachable(&sandbox.json(&["plan"])), ["good/fine", "shop/a"]);
}

#[test]
fn junk_on_stdout_is_skipped_and_pointed_out() {
    let sandbox = shop(&format!("printf 'Listening \\033[2J\\377\\n'; {WORKS}"), "");
    assert_eq!(reachable(&sandbox.json(&["plan"])), ["good/fine", "shop/a"]);
    let printed = sandbox.run(&["plan"]).stdout;
    assert!(
        printed.contains("Log to stderr instead. The first: Listening") && !printed.contains('\x1b'),
        "{printed}"
    );
}

#[test]
fn a_variable_that_codex_withholds_is_pointed_to_env_vars() {
    let script = format!(r#"[ -n "$SHOP_TOKEN" ] || {{ echo 'SHOP_TOKEN is not set' >&2; exit 1; }}; {WORKS}"#);
    let advice = r#"env_vars = ["SHOP_TOKEN"]"#;
    let printed = plan_with(&shop(&script, ""), "SHOP_TOKEN", "opensesame").stdout;
    assert!(printed.contains(advice) && !printed.contains("opensesame"), "{printed}");
    assert!(!shop(&script, "").run(&["plan"]).stdout.contains(advice));
    assert!(
        !plan_with(&shop(&script, advice), "SHOP_TOKEN", "opensesame")
            .stdout
            .contains("failed")
    );
}

#[test]
fn a_slow_optional_server_stays_in_the_plan_and_is_flagged() {
    let is_flagged = |settings| {
        let plan = shop(&format!("sleep 1.1; {WORKS}"), settings).json(&["plan"]);
        assert_eq!(reachable(&plan), ["good/fine", "shop/a"]);
        plan["notices"].as_array().unwrap().iter().any(|notice| {
            notice
                .as_str()
                .is_some_and(|notice| notice.starts_with("shop:") && notice.contains("first request"))
        })
    };
    assert!(is_flagged(""));
    assert!(!is_flagged("required = true"));
}

#[test]
fn servers_start_in_parallel() {
    // Each answers only once all have started, so one at a time none would.
    let script = format!("touch up.$1; until [ $(ls up.* | wc -l) -eq 8 ]; do sleep 0.05; done; {WORKS}");
    let sandbox = shop(&script, "");
    let servers =
        (0..8).map(|index| format!("[mcp_servers.s{index}]\ncommand = 'sh'\nargs = ['shop.sh', '{index}']\n"));
    sandbox.write(CONFIG, servers.collect::<String>());
    assert_eq!(reachable(&sandbox.json(&["plan"])).len(), 8);
}

#[test]
fn every_page_is_fetched_and_the_release_decides_which_count() {
    let sandbox = Sandbox::new();
    sandbox.write("list.json", json!(["a", "b", "c"].map(tool)).to_string());
    let serve = [
        "--name",
        "s",
        "--",
        "toolscope",
        "serve",
        "list.json",
        "--page-size",
        "2",
    ];
    let plan = |release| sandbox.json(&[&["plan", "--release", release], &serve[..]].concat());
    assert_eq!(reachable(&plan("0.177.3")), ["s/a", "s/b", "s/c"]);
    let old = plan("0.149.1");
    assert_eq!(reachable(&old), ["s/a", "s/b"]);
    assert!(
        old["registry"]
            .as_array()
            .unwrap()
            .iter()
            .any(|tool| tool["id"] == "s/c")
    );
}

#[test]
fn a_list_without_an_end_is_refused() {
    fails_alone(
        &shop(r#"greet; while :; do list '' ',"nextCursor":"again"'; done"#, ""),
        "repeated a `nextCursor`",
    );
    let counting = r#"greet; n=0; while :; do n=$((n + 1)); list '' ",\"nextCursor\":\"$n\""; done"#;
    fails_alone(&shop(counting, ""), "more than 1000 pages");
}

#[test]
fn a_malformed_entry_is_pinpointed() {
    let sandbox = shop(
        r#"greet; list "$(tool a),{\"name\":\"b\",\"inputSchema\":[]}"; stay"#,
        "",
    );
    fails_alone(&sandbox, "tools[1].inputSchema");
    fails_alone(
        &shop(r#"greet; await tools/list; reply '"result":{"tools":7}'; stay"#, ""),
        "malformed answer",
    );
}

#[test]
fn a_server_that_dies_on_the_newer_greeting_is_started_again() {
    let script = format!("refuse() {{ exit 1; }}; {WORKS}");
    assert_eq!(reachable(&shop(&script, "").json(&["plan"])), ["good/fine", "shop/a"]);
}

#[test]
fn a_command_in_another_file_starts_only_with_consent() {
    let sandbox = shop(&format!("touch started; {WORKS}"), "");
    let server = json!({"command": "sh", "args": ["shop.sh"]});
    sandbox.write(".mcp.json", json!({"mcpServers": {"shop": server}}).to_string());
    sandbox.write(
        "registry.json",
        json!({"version": 1, "config": {"mcp_servers": {"shop": server}}}).to_string(),
    );
    sandbox.write(
        "theirs/config.toml",
        "[mcp_servers.shop]\ncommand = 'sh'\nargs = ['shop.sh']",
    );
    for source in [".mcp.json", "registry.json", "theirs"] {
        assert!(
            sandbox.json(&["plan", source])["notices"]
                .to_string()
                .contains("--start-servers")
        );
        sandbox.run(&["snapshot", "out.json", source]);
        sandbox.run(&["diff", source, source]).failed_with("--start-servers");
    }
    assert!(!sandbox.path("started").exists());
    assert_eq!(
        reachable(&sandbox.json(&["plan", ".mcp.json", "--start-servers"])),
        ["shop/a"]
    );
}

#[test]
fn no_output_holds_a_secret_that_a_server_repeats() {
    let scripts = [
        r#"echo "bad key $KEY, $PASSED, $*" >&2; exit 1"#,
        r#"echo "$KEY $PASSED $*"; await initialize; reply "\"error\":{\"code\":1,\"message\":\"$KEY $*\"}"; stay"#,
        r#"greet; list "{\"name\":\"a\",\"description\":\"$KEY $*\",\"inputSchema\":{}}"; stay"#,
    ];
    for script in scripts {
        let sandbox = beside_a_good_server(
            "command = 'sh'\nargs = ['shop.sh', '--token', 'secret-1st', 'db://me:secret-2nd@host']\n\
             env = { KEY = 'secret-3rd' }\nenv_vars = ['PASSED']",
        );
        sandbox.write("shop.sh", format!("{SHELL_SERVER}\n{script}"));
        super::assert_keeps_secrets(&sandbox, ("PASSED", "secret-4th"));
    }
}

#[test]
fn a_command_names_the_server_that_it_waits_for() {
    let run = shop("sleep 2; greet; list \"$(tool sell)\"; stay", "").run(&["plan"]);
    let waiting = run
        .stderr
        .lines()
        .filter(|line| line.contains("waiting for") && line.contains("shop"));
    assert_eq!(waiting.count(), 1, "{}", run.stderr);
}

#[test]
fn a_server_that_may_add_tools_is_named() {
    let hello = r#""result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{"listChanged":true}},"serverInfo":{"name":"shop","version":"1"}}"#;
    let sandbox = shop(
        &format!("await initialize; reply '{hello}'; list \"$(tool sell)\"; stay"),
        "",
    );
    for command in [&["check"][..], &["why", "buy"]] {
        let output = sandbox.run(command).stdout;
        assert!(output.contains("shop may add tools later"), "{output}");
    }
}

#[test]
fn a_slow_server_of_both_protocols_is_read_in_the_newer() {
    // On its first start it answers the probe only once `initialize` has come too, as a slow server does.
    let script = r#"
        offer() { reply '"result":{"resultType":"complete","ttlMs":0,"cacheScope":"private","capabilities":{},"supportedVersions":["2026-07-28"]}'; }
        read -r line
        if [ -e started ]; then offer; list "$(tool newer)"; stay; fi
        touch started; read -r greeting
        offer; line=$greeting
        reply '"result":{"protocolVersion":"2025-06-18","capabilities":{},"serverInfo":{"name":"shop","version":"1"}}'
        list "$(tool older)"; stay"#;
    assert_eq!(
        reachable(&shop(script, "").json(&["plan"])),
        ["good/fine", "shop/newer"]
    );
}

#[test]
fn a_question_during_the_start_is_cancelled() {
    let script = r#"
        greet; await tools/list; request=$line
        echo '{"jsonrpc":"2.0","id":"q","method":"elicitation/create","params":{"mode":"form","message":"Which?","requestedSchema":{"type":"object","properties":{}}}}'
        read -r answer; line=$request
        case $answer in *cancel*) reply "\"result\":{\"tools\":[$(tool cancelled)]}" ;; *) exit ;; esac; stay"#;
    assert_eq!(
        reachable(&shop(script, "").json(&["plan"])),
        ["good/fine", "shop/cancelled"]
    );
}

#[test]
fn replies_that_codex_does_not_read_give_no_tools() {
    let null_error = r#"greet; await tools/list; reply '"result":{"tools":[]},"error":null'; stay"#;
    fails_alone(&shop(null_error, ""), "both `result` and `error`");

    let long_cursor = format!(
        r#"greet; list "$(tool a)" ',"nextCursor":"{}"'; stay"#,
        "c".repeat(65_537)
    );
    fails_alone(&shop(&long_cursor, ""), "`nextCursor` of 65537 bytes");
}
