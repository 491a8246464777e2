//! Each kind of finding: when it is made, and when it is not.

use toolscope::internals::engine::history::{Fate, Play, View};

use super::*;
use crate::support::Sandbox;

#[track_caller]
fn check(items: &[Value], expected: &[&str]) {
    assert_eq!(findings(&read(rollout(items))), expected);
}

#[track_caller]
fn check_call(fields: Value, expected: &[&str]) {
    check(&[with(call("a"), fields), output("a", "ok")], expected);
}

#[track_caller]
fn check_search(arguments: Value, expected: &[&str]) {
    check(&[search("s", arguments), found("s", "mcp__git", &["log"])], expected);
}

fn script(source: &str, printed: &str) -> [Value; 2] {
    [
        json!({"type": "custom_tool_call", "call_id": "x", "name": "exec", "input": source}),
        json!({"type": "custom_tool_call_output", "call_id": "x", "output": printed}),
    ]
}

fn after_loading_git(items: &[Value]) -> String {
    rollout(&[
        search("s", json!({"query": "log"})),
        found("s", "mcp__git", &["show_log"]),
    ]) + &lines(items)
}

#[test]
fn a_plain_call_with_its_output_has_none() {
    check_call(json!({}), &[]);
    check_call(json!({"name": "a-tool_that_nothing_declares", "id": "fc_1"}), &[]);
    check_search(json!({"query": "log", "limit": 3}), &[]);
}

#[test]
fn what_codex_mends_by_pairing_is_a_warning() {
    check(
        &[output("a", "ok"), call("b")],
        &["2 warning orphan-output", "3 warning missing-output"],
    );
    check(
        &[call("a"), call("a"), output("a", "ok")],
        &["3 warning duplicate-call-id"],
    );
    check(
        &[json!({"type": "function_call_output", "output": "ok"})],
        &["2 warning missing-call-id"],
    );
}

#[test]
fn only_a_search_whose_arguments_are_no_object_blocks() {
    for arguments in [json!("log"), json!(null), json!(["log"])] {
        check_search(arguments, &["2 error malformed-search"]);
    }
    for arguments in [
        json!({}),
        json!({"query": " "}),
        json!({"query": "a", "limit": 0}),
        json!({"query": "a", "limit": "2"}),
    ] {
        check_search(arguments, &["2 warning malformed-search"]);
    }
}

#[test]
fn a_field_is_oversized_one_character_past_its_limit() {
    for (over, expected) in [(0, &[][..]), (1, &["2 error oversized-field"])] {
        check_search(json!({"query": "a", "nested": [{"é".repeat(256 + over): 1}]}), expected);
        check_call(
            json!({"arguments": json!("a".repeat((1 << 20) - 2 + over)).to_string()}),
            expected,
        );
        check_call(json!({"id": format!("fc_{}", "a".repeat(61 + over))}), expected);
        check(&script(&"a".repeat((1 << 20) + over), "ok"), expected);
    }
    check(&[call(&"a".repeat(64)), output(&"a".repeat(64), "ok")], &[]);
    check(
        &[call(&"a".repeat(65)), output(&"a".repeat(65), "ok")],
        &["2 error oversized-field", "3 error oversized-field"],
    );
}

#[test]
fn an_invalid_field_is_an_error_unless_codex_leaves_it_out() {
    for fields in [
        json!({"name": ""}),
        json!({"name": "run it"}),
        json!({"id": "toolu_1"}),
        json!({"arguments": "{\"a\""}),
    ] {
        check_call(fields, &["2 error invalid-field"]);
    }
    check_call(json!({"id": "chatcmpl-1"}), &["2 info invalid-field"]);
}

#[test]
fn a_fault_that_is_no_longer_sent_is_none() {
    let text = rollout(&[user("a"), with(call("a"), json!({"name": ""}))]);
    assert_eq!(findings(&read(text.clone() + &checkpoint(&[]))), [""; 0]);
    assert_eq!(
        findings(&read(
            text + &line("event_msg", json!({"type": "thread_rolled_back", "num_turns": 1}))
        )),
        [""; 0]
    );
}

#[test]
fn a_namespace_is_repeated_across_searches_but_not_by_an_update_of_the_tools() {
    let again = [search("t", json!({"query": "diff"})), found("t", "mcp__git", &["diff"])];
    assert_eq!(
        findings(&read(after_loading_git(&again))),
        ["5 warning repeated-namespace"]
    );
    let update = json!({"type": "additional_tools", "role": "developer", "tools": again[1]["tools"]});
    check(&[update.clone(), update], &[]);
}

#[test]
fn a_wrong_name_gets_the_right_one_from_the_tools_loaded_so_far() {
    let names = [
        "mcp__gitshow_log",
        "mcp__git__show_log",
        "mcp__git.show_log",
        "show_log",
        "mcp__git",
        "mcp__git__show_lgo",
    ];
    let calls = names
        .map(|name| json!({"name": name}))
        .into_iter()
        .chain([json!({"namespace": "mcp__git", "name": "shw_log"})]);
    let refused = calls.map(|fields| [with(call("a"), fields), output("a", "unsupported call: it")]);
    for items in refused.chain([script(
        "await tools.mcp__git__showlog({})",
        "TypeError: tools.mcp__git__showlog is not a function",
    )]) {
        let snapshot = read(after_loading_git(&items));
        let finding = snapshot
            .history
            .findings()
            .find(|finding| finding.kind == "unsupported-call")
            .unwrap();
        assert!(
            finding.line == Some(4) && finding.suggestion.contains("mcp__git.show_log"),
            "{finding:?}"
        );
    }
}

#[test]
fn the_entries_that_a_script_printed_count_as_loaded() {
    let listed = script(
        "text(ALL_TOOLS)",
        r#"[{"name":"mcp__my_git__show_log","description":""}]"#,
    );
    let wrong = [
        with(call("a"), json!({"name": "show_log"})),
        output("a", "unsupported call: show_log"),
    ];
    let suggestion = |items: &[Value]| read(rollout(items)).history.finding(0).suggestion;
    assert!(suggestion(&[listed, wrong.clone()].concat()).contains("mcp__my_git.show_log"));
    assert!(suggestion(&wrong).contains("--codex"));
}

#[test]
fn calls_are_held_against_a_registry_only_if_one_is_given() {
    let sandbox = Sandbox::new();
    let gone = with(call("a"), json!({"namespace": "mcp__mail", "name": "send"}));
    let flat = with(call("b"), json!({"name": "mcp__git__show_log"}));
    let items = [
        &[gone, output("a", "ok"), flat, output("b", "?")][..],
        &script("await tools.mcp__git__shw_log({})", ""),
    ]
    .concat();
    sandbox.write("rollout.jsonl", rollout(&items)).write(
        "git.json",
        r#"[{"name": "show_log", "inputSchema": {"type": "object"}}]"#,
    );
    assert_eq!(sandbox.json(&["history", "rollout.jsonl"])["findings"], json!([]));
    let found = &sandbox.json(&["history", "rollout.jsonl", "git.json"])["findings"];
    let suggests = |finding: &Value| {
        json!([
            finding["line"],
            finding["suggestion"].as_str().unwrap().contains("mcp__git.show_log")
        ])
    };
    assert_eq!(
        found.as_array().unwrap().iter().map(suggests).collect::<Value>(),
        json!([[2, false], [4, true], [6, true]])
    );
}

#[test]
fn a_discovery_is_truncated_by_the_script_or_by_the_history() {
    let cut = "Warning: truncated output (original token count: 20000)\n[…10000 tokens truncated…]";
    check(&script("text(ALL_TOOLS)", cut), &["3 warning discovery-truncated"]);
    check(
        &script("text(ALL_TOOLS)", &"a".repeat(50_000)),
        &["3 warning discovery-truncated"],
    );
    check(&script("text(ALL_TOOLS)", "[]"), &[]);
    check(&script("text(await tools.exec_command({}))", cut), &[]);
}

#[test]
fn a_compaction_loses_the_tools_that_are_not_found_again() {
    let compacted = after_loading_git(&[]) + &checkpoint(&[user("a")]);
    let history = read(compacted.as_str()).history;
    assert_eq!(
        findings(&read(compacted.as_str())),
        ["4 warning tools-lost-to-compaction"]
    );
    assert_eq!([1, 2, 3].map(|row| history.loaded_at(row).len()), [0, 1, 0]);
    let again = lines(&[
        search("t", json!({"query": "log"})),
        found("t", "mcp__git", &["show_log"]),
    ]);
    assert_eq!(findings(&read(compacted + &again)), [""; 0]);
}

#[test]
fn a_line_is_skipped_or_makes_codex_refuse_the_file() {
    let (good, item) = (rollout(&[user("a")]), lines(&[user("b")]));
    let check = |bytes: &[u8], expected: &[&str]| assert_eq!(findings(&read(bytes)), expected);
    check(format!("\n \r\n{good}\n").as_bytes(), &[]);
    check(format!("{good}{}", &item[..40]).as_bytes(), &[]);
    check(
        format!("{good}{}\n{item}", &item[..40]).as_bytes(),
        &["3 warning unreadable-line"],
    );
    check(format!("{good}junk").as_bytes(), &["3 warning unreadable-line"]);
    check(format!("\u{feff}{good}").as_bytes(), &["1 error unreadable-line"]);
    check(format!("junk\n{good}").as_bytes(), &["1 error unreadable-line"]);
    check(
        header(json!({"history_mode": "other"})).as_bytes(),
        &["1 error unreadable-line"],
    );
    check(&[good.as_bytes(), b"\xff\n"].concat(), &["3 error unreadable-line"]);
    check(
        (numbered(&header(json!({"history_mode": "paginated"}))) + &item).as_bytes(),
        &["2 error unreadable-line"],
    );
}

#[test]
fn a_request_that_defers_tools_needs_the_search_tool() {
    let deferred = json!({"type": "function", "name": "a", "defer_loading": true});
    let request = |tools: Value| read(json!({"model": "m", "input": [user("a")], "tools": tools}).to_string());
    assert_eq!(
        findings(&request(json!([deferred]))),
        ["1 error deferred-without-search"]
    );
    assert_eq!(findings(&request(json!([deferred, {"type": "tool_search"}]))), [""; 0]);
}

#[test]
fn the_outputs_of_a_continued_request_are_no_orphans() {
    let snapshot = read(json!({"previous_response_id": "resp_1", "input": [output("a", "ok")]}).to_string());
    assert_eq!(
        (findings(&snapshot).len(), sent(&snapshot)),
        (0, vec![output("a", "ok")])
    );
}

#[test]
fn playing_pairs_again_and_leaves_the_file_s_history_alone() {
    let (snapshot, mut play) = (read(rollout(&[call("a"), output("a", "ok")])), Play::default());
    play.remove(snapshot.history.row_id(1));
    play.append([call("b")]);
    let played = snapshot.with_play(&play);
    let fates: Vec<_> = played.history.rows(View::Written).map(|row| row.fate).collect();
    assert_eq!(fates, [Fate::Applied, Fate::Removed, Fate::Orphan, Fate::Unanswered]);
    assert_eq!(sent(&played), [call("b"), output("b", "aborted")]);
    assert_eq!(sent(&played.with_play(&Play::default())), sent(&snapshot));
}
