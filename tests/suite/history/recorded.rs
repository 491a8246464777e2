//! What the real Codex sends on resuming: the rollouts in `tests/histories`, and rules seen on both releases.

use std::fs;

use super::*;
use crate::support::in_repository;

#[test]
fn each_recorded_rollout_gives_the_calls_that_codex_sent() {
    let cases: Vec<_> = fs::read_dir(in_repository("tests/histories"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert_eq!(cases.len(), 17);
    for case in cases {
        let expected: Value = serde_json::from_slice(&fs::read(case.join("expected.json")).unwrap()).unwrap();
        let reader = HistoryReader::open(
            &case.join("rollout.jsonl"),
            release(expected["codex"].as_str().unwrap()),
        );
        let snapshot = reader.unwrap().finish().unwrap();
        let is_call = |item: &&Value| {
            ["_call", "_output"]
                .iter()
                .any(|end| item["type"].as_str().unwrap().ends_with(end))
        };
        let calls: Value = sent(&snapshot)
            .iter()
            .filter(is_call)
            .map(|item| json!([item["type"], item["call_id"]]))
            .collect();
        assert_eq!(calls, expected["calls"], "{case:?}");
        assert_eq!(snapshot.history.tally().errors, 0, "Codex resumed {case:?}");
    }
}

fn parts(texts: &[&str]) -> Value {
    texts
        .iter()
        .map(|text| json!({"type": "input_text", "text": text}))
        .collect()
}

#[test]
fn a_long_output_loses_its_middle_by_the_budget_of_the_model() {
    let items = lines(&[call("a"), output("a", &"x".repeat(60_000))]);
    let cut = |model| {
        sent(&read(
            header(json!({})) + &line("turn_context", json!({"model": model})) + &items,
        ))[1]["output"]
            .take()
    };
    assert_eq!(
        cut("gpt-5.5"),
        format!("{0}…3000 tokens truncated…{0}", "x".repeat(24_000))
    );
    assert_eq!(
        cut("unknown"),
        format!("{0}…48000 chars truncated…{0}", "x".repeat(6_000))
    );
}

#[test]
fn what_a_compaction_keeps_is_not_cut() {
    let kept = [call("a"), output("a", &"x".repeat(60_000))];
    assert_eq!(sent(&read(rollout(&[]) + &checkpoint(&kept))), kept);
}

#[test]
fn the_parts_of_an_output_share_one_budget() {
    let (y, z) = ("y".repeat(30_000), "z".repeat(30_000));
    let text = rollout(&[
        call("a"),
        with(output("a", ""), json!({"output": parts(&["", &y, &z, "w", ""])})),
    ]);
    let cut = |version| sent(&read_as(release(version), text.as_str()))[1]["output"].take();
    let z = format!("{0}…3000 tokens truncated…{0}", &z[..9_000]);
    assert_eq!(cut("0.149.1"), parts(&["", &y, &z, "[omitted 2 text items ...]"]));
    assert_eq!(cut("0.177.3"), parts(&[&y, &z, "[omitted 1 text items ...]"]));
}

#[test]
fn only_the_newer_release_reads_the_limit_recorded_with_an_output() {
    let long = output("a", &"x".repeat(6_000));
    let metadata = json!({"fallback_token_limit_override": 100});
    let text = rollout(&[call("a")])
        + &json!({"timestamp": TIME, "type": "response_item", "payload": long, "metadata": metadata}).to_string();
    assert_eq!(sent(&read_as(release("0.149.1"), text.as_str()))[1], long);
    assert_eq!(
        sent(&read(text))[1]["output"],
        format!("{0}…1400 tokens truncated…{0}", "x".repeat(200))
    );
}

#[test]
fn a_summary_keeps_the_latest_user_messages_that_fit() {
    let text = rollout(&[user("lost"), user(&"a".repeat(100_000)), user(&"b".repeat(400))])
        + &line("compacted", json!({"message": "s"}));
    let (half, marker) = ("a".repeat(39_800), "…5100 tokens truncated…");
    let (old, new) = (sent(&read_as(release("0.149.1"), text.as_str())), sent(&read(text)));
    assert_eq!(
        old,
        [
            user(&format!("{half}{marker}{half}")),
            user(&"b".repeat(400)),
            user("s")
        ]
    );
    assert_eq!(new[0]["content"], parts(&[&half, marker, &half]));
}

#[test]
fn a_summary_keeps_only_the_text_of_a_message() {
    let content = json!([parts(&["a"])[0], {"type": "input_image", "image_url": "data:"}, parts(&["b"])[0]]);
    let message = with(user(""), json!({"id": "item_1", "content": content}));
    let text = rollout(std::slice::from_ref(&message)) + &line("compacted", json!({"message": "s"}));
    let (old, new) = (read_as(release("0.149.1"), text.as_str()), read(text));
    assert_eq!((&sent(&old)[0], findings(&old).len()), (&user("ab"), 0));
    assert_eq!(
        (&sent(&new)[0], findings(&new).len()),
        (&with(message, json!({"content": parts(&["a", "b"])})), 1)
    );
}

#[test]
fn a_second_header_hides_what_is_above_it_only_in_a_paginated_file() {
    let twice = |mode, second| {
        let parts = [
            header(json!({ "history_mode": mode })),
            checkpoint(&[user("a")]),
            header(second),
            lines(&[user("b")]),
        ];
        read(numbered(&parts.concat()))
    };
    assert_eq!(sent(&twice("legacy", json!({}))), [user("a"), user("b")]);
    assert_eq!(
        sent(&twice("paginated", json!({"history_mode": "unknown"}))),
        [user("a"), user("b")]
    );
    assert_eq!(sent(&twice("paginated", json!({}))), [user("b")]);
    assert_eq!(findings(&twice("paginated", json!({}))), ["3 warning unreadable-line"]);
}

#[test]
fn the_newer_release_skips_invalid_bytes_in_a_paginated_file_and_neither_minds_them_at_its_end() {
    let start = numbered(&(header(json!({"history_mode": "paginated"})) + &lines(&[user("a")])));
    let found = |version, rest: &[u8]| findings(&read_as(release(version), [start.as_bytes(), rest].concat()));
    assert_eq!(found("0.149.1", b"\xff\n"), ["3 error unreadable-line"]);
    assert_eq!(found("0.177.3", b"\xff\n"), ["3 warning unreadable-line"]);
    assert_eq!(found("0.149.1", b"{\"\xc3"), [""; 0]);
}
