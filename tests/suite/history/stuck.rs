//! The way out of a stuck session: from an error or a captured request to the line, and a repair in place.

use std::fs::File;

use toolscope::internals::engine::history::Culprit;
use toolscope::internals::engine::history::refused::ReportedError;

use super::*;
use crate::support::Sandbox;

const SESSION: &str = "home/.codex/sessions/2026/rollout-stuck.jsonl";
const RELAY_CONFIG: &str = "model_provider = 'relay'\n[model_providers.relay]\nname = 'relay'\n";

fn long_name(id: &str, length: usize) -> [Value; 2] {
    [with(call(id), json!({"name": "n".repeat(length)})), output(id, "ok")]
}

/// The line behind an error, and whether it fits exactly.
fn culprit(text: &str, error: &str) -> Option<(usize, bool)> {
    let error = ReportedError::parse(error);
    let culprit = Culprit::find(&read(text).with_error(&error).history, &error)?;
    Some((culprit.finding.line?, culprit.fit.is_exact))
}

#[test]
fn an_error_leads_to_the_rules_that_it_may_be_about() {
    let rules = |error| -> Vec<_> {
        ReportedError::parse(error)
            .rules
            .iter()
            .map(|rule| rule.row().name)
            .collect()
    };
    assert_eq!(
        rules("Invalid 'input[212].arguments': string too long"),
        ["long-arguments"]
    );
    assert_eq!(
        rules("■ Invalid 'input[2].call_id': string too\n  long."),
        ["long-call-id"]
    );
    assert_eq!(
        rules(r#"{"param": "input[3].content", "code": "array_above_max_length"}"#),
        ["reasoning-content"]
    );
    assert_eq!(
        rules("Unknown parameter: 'input[9].namespace'."),
        ["custom-call-namespace"]
    );
    assert_eq!(rules("input.4.action.type is wrong"), ["unknown-web-action"]);
    assert_eq!(rules("Invalid 'input[1].role': string too long"), [""; 0]);
    assert_eq!(rules("Rate limit reached"), [""; 0]);
}

#[test]
fn the_details_of_an_error_choose_among_lines_with_the_same_fault() {
    let filler = [user("a"), user("b"), user("c")];
    let text = rollout(&[&long_name("a", 200)[..], &filler, &long_name("b", 300)].concat());
    let too_long = |place: &str, rest: &str| culprit(&text, &format!("Invalid '{place}': string too long. {rest}"));
    assert_eq!(too_long("name", ""), Some((2, true)));
    assert_eq!(too_long("input[6].name", ""), Some((7, true)));
    assert_eq!(
        too_long("input[90].name", "but got a string with length 300"),
        Some((7, false))
    );
    assert_eq!(too_long("input[1].arguments", ""), None);
}

#[test]
fn an_error_that_names_another_id_does_not_fit_exactly() {
    let split = |id| [call(id), user("wait"), output(id, "ok")];
    let text = rollout(
        &[
            &split("call_1")[..],
            &split("call_2"),
            &[with(user("a"), json!({"id": "item_1"}))],
        ]
        .concat(),
    );
    assert_eq!(
        culprit(&text, "No tool output found for tool call call_2."),
        Some((6, true))
    );
    assert_eq!(
        culprit(&text, "No tool output found for tool call call_3."),
        Some((3, false))
    );
    assert_eq!(culprit(&text, "No tool output found for function call call_3."), None);
    let foreign = |id| {
        culprit(
            &text,
            &format!("Invalid 'input[7].id': '{id}'. Expected an ID that begins with 'msg'."),
        )
    };
    assert_eq!(
        [foreign("item_1"), foreign("item_2")],
        [Some((8, true)), Some((8, false))]
    );
}

#[test]
fn an_error_shows_a_fault_that_is_usual_with_the_session_s_provider() {
    let reasoning = json!({"type": "reasoning", "summary": [], "content": [{"type": "reasoning_text", "text": "a"}]});
    let text = header(json!({"model_provider": "relay"})) + &lines(&[reasoning]);
    assert_eq!(
        culprit(&text, "Invalid 'input[1].content': array too long"),
        Some((2, true))
    );
    let refusal = "Cannot change this thread's model provider from `relay` to `openai` on resume.";
    assert_eq!(culprit(&text, refusal), Some((1, true)));
}

#[test]
fn the_offered_command_repairs_the_session_that_the_error_came_from() {
    let (sandbox, stuck) = (Sandbox::new(), rollout(&long_name("a", 200)));
    sandbox.write(SESSION, &stuck).write(
        "home/.codex/sessions/2026/rollout-other.jsonl",
        rollout(&long_name("a", 150)),
    );
    let error =
        "Invalid 'input[1].name': string too long. Expected at most 128, but got a string with length 200 instead.";
    let answer = sandbox.json(&["history", "--error", error]);
    let command: Vec<String> = serde_json::from_value(answer["error"]["cause"]["command"].clone()).unwrap();
    let printed = sandbox
        .run(&command[1..].iter().map(String::as_str).collect::<Vec<_>>())
        .stdout;

    assert_eq!(findings(&read(sandbox.read(SESSION))), [""; 0]);
    assert_eq!(sandbox.read(&format!("{SESSION}.bak")), stuck);
    assert!(
        printed.contains("To undo it") && printed.contains("rollout-stuck.jsonl.bak"),
        "{printed}"
    );
}

#[test]
fn an_error_that_nothing_explains_is_said_to_be_one() {
    let sandbox = Sandbox::new();
    sandbox.write(SESSION, rollout(&long_name("a", 200)));
    for error in ["Rate limit reached", "Invalid 'input[1].call_id': empty string"] {
        let run = sandbox.run(&["history", "--error", error]);
        assert!(run.status == 0 && run.stdout.contains("Nothing matches"), "{run:?}");
    }
}

#[test]
fn an_error_that_two_sessions_could_give_repairs_neither() {
    let (sandbox, stuck) = (Sandbox::new(), rollout(&long_name("a", 200)));
    sandbox
        .write(SESSION, &stuck)
        .write("home/.codex/sessions/twin.jsonl", &stuck);
    sandbox
        .run(&["history", "--error", "long-name", "--repair-in-place"])
        .failed_with("does not single out one session");
}

#[test]
fn a_repair_in_place_waits_for_codex_and_keeps_every_backup() {
    let (sandbox, stuck) = (Sandbox::new(), rollout(&long_name("a", 200)));
    let lock_name = format!("home/.codex/thread-writer-locks/{THREAD}.lock");
    sandbox
        .write(SESSION, &stuck)
        .write(&lock_name, "")
        .write(&format!("{SESSION}.bak"), "earlier");
    let repair = || sandbox.run(&["history", SESSION, "--repair-in-place"]);

    let lock = File::open(sandbox.path(&lock_name)).unwrap();
    lock.lock().unwrap();
    repair().failed_with("Codex has it open");
    lock.unlock().unwrap();
    if cfg!(target_os = "linux") {
        let _open = File::options().append(true).open(sandbox.path(SESSION)).unwrap();
        repair().failed_with("has it open");
    }
    assert_eq!(sandbox.read(SESSION), stuck);

    repair();
    assert!(repair().stdout.contains("as it is"));
    assert_eq!(sandbox.read(&format!("{SESSION}.bak")), "earlier");
    assert_eq!(sandbox.read(&format!("{SESSION}.bak2")), stuck);
    assert!(!sandbox.path(&format!("{SESSION}.bak3")).exists());
}

#[test]
fn a_repair_in_place_moves_no_later_line_of_a_paginated_session() {
    let foreign = checkpoint(&[json!({"type": "compaction", "encrypted_content": "relay:1"})]);
    let start = header(json!({"history_mode": "paginated", "model_provider": "openai"}));
    let stuck = numbered(&(start + &lines(&long_name("a", 200)) + &foreign + &lines(&[user("later")])));
    let sandbox = Sandbox::new();
    sandbox
        .write(SESSION, &stuck)
        .run(&["history", SESSION, "--repair-in-place", "--lossy"]);

    let repaired = sandbox.read(SESSION);
    let lengths = |text: &str| -> Vec<_> { text.lines().map(str::len).collect() };
    assert_eq!(lengths(&repaired), lengths(&stuck));
    assert_eq!(repaired.lines().last(), stuck.lines().last());
    assert_eq!(findings(&read(repaired)), [""; 0]);
}

#[test]
fn another_provider_is_judged_only_with_a_config_and_by_the_release() {
    let sandbox = Sandbox::new();
    sandbox
        .write("config.toml", RELAY_CONFIG)
        .write("git.json", r#"[{"name": "log", "inputSchema": {}}]"#);
    let message = |provider: &str, source: &str, release: &str| {
        sandbox.write("a.jsonl", header(json!({ "model_provider": provider })));
        sandbox.json(&["history", "a.jsonl", source, "--release", release])["findings"][0]["message"].clone()
    };
    assert_eq!(
        message("openai", "config.toml", "0.177.3"),
        "the thread belongs to the provider openai, and the config chooses relay"
    );
    assert_eq!(
        message("gone", "config.toml", "0.177.3"),
        "the thread belongs to the provider gone, which the config does not define"
    );
    assert!(message("relay", "config.toml", "0.177.3").is_null());
    assert!(message("gone", "config.toml", "0.160.1").is_null());
    assert!(message("gone", "git.json", "0.177.3").is_null());
}

#[test]
fn a_header_that_codex_cannot_read_is_mended_with_what_it_held() {
    for fields in [
        json!({"id": "abc"}),
        json!({"source": {"new": 1}}),
        json!({"git": {"branch": 3}}),
        json!({"base_instructions": "Be brief."}),
        json!({"dynamic_tools": [{"type": "function", "name": "Be brief."}]}),
    ] {
        let original = read(header(fields.clone()));
        assert_eq!(findings(&original), ["1 error unreadable-line"], "{fields}");
        let copy = String::from_utf8(repaired(&original, RepairScope::BLOCKING).0).unwrap();
        assert_eq!(findings(&read(copy.as_str())), [""; 0], "{fields}");
        assert_eq!(copy.contains("Be brief."), fields.to_string().contains("Be brief."));
    }
    let sound = json!({"source": {"subagent": "review"}, "git": null, "forked_from_id": THREAD, "new": 1});
    assert_eq!(findings(&read(header(sound))), [""; 0]);
}

#[test]
fn a_captured_request_is_judged_as_it_was_sent() {
    let items = [
        json!({"role": "system", "content": "Hi", "new": 1}),
        output("a", "ok"),
        call("b"),
    ];
    let request = read(json!({ "input": items }).to_string());
    assert_eq!(sent(&request), items);
    assert_eq!(findings(&request), ["1 error orphan-output", "1 error missing-output"]);
    assert_eq!(request.history.finding(1).index, Some(2));
}

#[test]
fn a_trace_stands_for_its_last_request_with_an_error() {
    let sound = json!({"input": [user("a")]});
    let continued = json!({"type": "response.create", "previous_response_id": "r", "input": [output("a", "ok")]});
    let failing = json!({"input": [output("a", "ok")]});
    let wrappers: [fn(&Value) -> Value; 3] = [
        Value::clone,
        |body| json!({"request": {"method": "POST", "body": body}, "response": {}}),
        |body| json!({"url": "/v1/responses", "body": format!("{body:#}")}),
    ];
    for wrap in wrappers {
        let trace = |bodies: &[&Value]| -> String { bodies.iter().map(|body| format!("{}\n", wrap(body))).collect() };
        assert_eq!(findings(&read(trace(&[&sound, &continued]))), [""; 0]);

        let loaded = read(trace(&[&failing, &sound, &failing, &continued]) + "{\"input\": [");
        assert_eq!(findings(&loaded), ["3 error orphan-output"]);
        assert_eq!(sent(&loaded), [output("a", "ok")]);
        assert_eq!(
            loaded.history.session().trace.as_ref().unwrap().other_failing_lines,
            [1]
        );
    }
}

#[test]
fn check_shows_what_history_finds_in_a_captured_request() {
    let (sandbox, body) = (Sandbox::new(), json!({"input": [output("a", "ok")]}));
    sandbox
        .write("request.json", format!("{body:#}"))
        .write("trace.jsonl", json!({ "body": body }).to_string());
    for file in ["request.json", "trace.jsonl"] {
        let run = sandbox.run(&["check", file]);
        assert!(run.status == 1 && run.stdout.contains("orphan-output"), "{run:?}");
        assert_eq!(sandbox.json(&["check", file])["findings"][0]["kind"], "orphan-output");
    }
}

#[test]
fn repeated_findings_are_explained_once() {
    let items: Vec<_> = (0..10)
        .flat_map(|number| long_name(&number.to_string(), 200 + number))
        .collect();
    let printed = Sandbox::new()
        .write("a.jsonl", rollout(&items))
        .run(&["history", "a.jsonl"])
        .stdout;
    assert_eq!(printed.matches("Fix:").count(), 1);
    assert!(
        printed.contains("has 201 characters") && printed.contains("4 more"),
        "{printed}"
    );
}
