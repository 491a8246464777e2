//! What the real Codex sends on resuming: the rollouts in `tests/histories`, and rules seen on both releases.

use std::fs;
use std::path::PathBuf;

use super::*;
use crate::support::in_repository;

/// One folder of `tests/histories`, which `tests/codex/histories.py` records.
struct Case {
    folder: PathBuf,
    /// The type and call id of each call and output that Codex sent.
    calls: Value,
    loaded: LoadedHistory,
}

fn recorded_cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for entry in fs::read_dir(in_repository("tests/histories")).unwrap() {
        let folder = entry.unwrap().path();
        let expected: Value = serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
        let release = release(expected["codex"].as_str().unwrap());
        let mut reader = HistoryReader::open(&folder.join("rollout.jsonl"), release).unwrap();
        cases.push(Case {
            folder,
            calls: expected["calls"].clone(),
            loaded: reader.finish().unwrap(),
        });
    }
    assert_eq!(cases.len(), 19);
    cases
}

#[test]
fn each_recorded_rollout_gives_the_calls_that_codex_sent() {
    for Case { folder, calls, loaded } in recorded_cases() {
        let mut predicted = Vec::new();
        for item in sent(&loaded) {
            let item_type = item["type"].as_str().unwrap();
            if item_type.ends_with("_call") || item_type.ends_with("_output") {
                predicted.push(json!([item_type, item["call_id"]]));
            }
        }
        assert_eq!(json!(predicted), calls, "{folder:?}");
        assert_eq!(loaded.history.tally().errors, 0, "Codex resumed {folder:?}");
    }
}

#[test]
fn each_recorded_rollout_gives_the_whole_items_that_codex_sent() {
    for Case { folder, loaded, .. } in recorded_cases() {
        let recording = fs::read_to_string(folder.join("items.jsonl")).unwrap();
        let predicted = sent(&loaded);
        assert_eq!(predicted.len(), recording.lines().count(), "{folder:?}");

        for (mut item, line) in predicted.into_iter().zip(recording.lines()) {
            let recorded: Value = serde_json::from_str(line).unwrap();
            // A recording leaves out the text of the messages that Codex wrote itself.
            if recorded["type"] == "message" && recorded.get("content").is_none() {
                item.as_object_mut().unwrap().remove("content");
            }
            assert_eq!(item, recorded, "{folder:?}");
        }
    }
}

#[test]
fn only_the_newer_release_reads_the_annotations_of_a_text() {
    let answer = |fields| {
        let part = with(json!({"type": "output_text", "text": "a"}), fields);
        json!({"type": "message", "role": "assistant", "content": [part]})
    };
    let (plain, annotated) = (answer(json!({})), answer(json!({"annotations": [3], "logprobs": []})));
    let text = rollout(&[annotated.clone(), answer(json!({"logprobs": "no list"}))]);
    assert_eq!(
        sent(&read_as(release("0.160.1"), text.as_str())),
        [plain.clone(), plain]
    );
    assert_eq!(sent(&read_as(release("0.177.3"), text)), [annotated]);
}

#[test]
fn a_later_summary_drops_the_oldest_messages_and_a_rollback_frees_their_room() {
    // Each of these takes 8,000 of the 20,000 tokens that a summary keeps.
    let long = |letter: &str| lines(&[user(&letter.repeat(32_000))]);
    let summary = line(
        "compacted",
        json!({"message": "Another language model started to solve this problem"}),
    );
    let rollback = line("event_msg", json!({"type": "thread_rolled_back", "num_turns": 2}));
    // Each message that is sent, as its first letter and its number of parts. A shortened one has three.
    let outline = |parts: &[&str]| -> Vec<String> {
        let messages = sent(&read(rollout(&[]) + &parts.concat()));
        let describe = |message: &Value| {
            let content = message["content"].as_array().unwrap();
            format!("{}{}", &content[0]["text"].as_str().unwrap()[..1], content.len())
        };
        messages.iter().map(describe).collect()
    };

    let start = [long("a"), long("b"), summary.clone()].concat();
    assert_eq!(outline(&[&start, &long("c"), &summary]), ["a3", "b1", "c1", "A1"]);
    assert_eq!(
        outline(&[&start, &long("c"), &summary, &long("d"), &summary]),
        ["b3", "c1", "d1", "A1"]
    );
    assert_eq!(outline(&[&start, &rollback, &long("c"), &summary]), ["a1", "c1", "A1"]);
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
