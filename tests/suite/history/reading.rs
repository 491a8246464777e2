//! The forms in which a history comes, following one, and the limits.

use std::fs::{self, File};
use std::io::Write;

use toolscope::internals::engine::history::View;
use toolscope::internals::io::rollout::{MAX_BYTES, list, starts_like_history};

use super::*;
use crate::support::Sandbox;

#[test]
fn every_form_of_the_same_items_gives_the_same() {
    let items = [user("é // not a comment"), call("a"), output("a", "ok")];
    let each = |form: fn(&Value) -> String, joint| items.iter().map(form).collect::<Vec<_>>().join(joint);
    let (bare, list) = (each(Value::to_string, "\n"), json!(items));
    let forms: [Vec<u8>; 12] = [
        format!("[{}]", rollout(&items).trim_end().replace('\n', ",")).into(),
        rollout(&items).into(),
        rollout(&items).replace('\n', "\r\n").into(),
        zstd::encode_all(rollout(&items).as_bytes(), 0).unwrap(),
        lines(&items).into(),
        format!("\u{feff}// mine\n{bare}\n\n").into(),
        format!("\u{feff}{bare}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect(),
        list.to_string().into(),
        format!("{list:#}").into(),
        format!("[\n{}, // last\n]", each(Value::to_string, ",\n")).into(),
        each(|item| format!("{item:#}"), "\n").into(),
        format!("{:#}", json!({"model": "m", "input": items})).into(),
    ];
    for (number, form) in forms.into_iter().enumerate() {
        let snapshot = read(form);
        assert_eq!(
            (sent(&snapshot), findings(&snapshot)),
            (items.to_vec(), Vec::new()),
            "form {number}"
        );
    }
}

#[test]
fn the_start_of_a_file_tells_a_history_from_a_tool_list() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a", rollout(&[]))
        .write("b", r#"{"tools": [{"name": "a", "type": "message"}]}"#);
    assert_eq!(
        ["a", "b", "missing"].map(|name| starts_like_history(&sandbox.path(name))),
        [true, false, false]
    );
}

#[test]
fn a_long_file_comes_in_steps_with_progress() {
    let mut reader = HistoryReader::from_bytes(
        "long",
        rollout(&vec![user(&"a".repeat(10_000)); 300]).into(),
        Release::newest(),
    )
    .unwrap();
    let first = reader.advance().unwrap();
    let progress = first.progress.unwrap();
    assert!(progress.read < progress.total / 2 && first.history.len(View::Sent) > 0);
    assert_eq!(reader.finish().unwrap().history.len(View::Sent), 300);
}

#[test]
fn following_reads_only_what_was_appended_until_the_file_is_replaced() {
    let (sandbox, padding) = (Sandbox::new(), user(&" ".repeat(5_000)));
    let text = |word| rollout(&[padding.clone(), user(word), padding.clone()]);
    let path = sandbox.write("rollout.jsonl", text("old")).path("rollout.jsonl");
    let mut reader = HistoryReader::open(&path, Release::newest()).unwrap();
    let mut previews = || {
        reader
            .finish()
            .unwrap()
            .history
            .rows(View::Sent)
            .map(|row| row.preview)
            .collect::<String>()
    };
    assert_eq!(previews(), "old");
    // Codex only appends, so a change in the middle shows whether that part is read again.
    File::options()
        .write(true)
        .open(&path)
        .unwrap()
        .write_all((text("new") + &lines(&[user("+")])).as_bytes())
        .unwrap();
    assert_eq!(previews(), "old+");
    fs::rename(sandbox.write("other", text("other")).path("other"), &path).unwrap();
    assert_eq!(previews(), "other");
}

#[test]
fn a_home_lists_its_rollouts_newest_first() {
    let sandbox = Sandbox::new();
    let context = user("<environment_context></environment_context>");
    for (name, seconds) in [
        ("sessions/2026/a.jsonl", 1),
        ("archived_sessions/b.jsonl", 2),
        ("history.jsonl", 3),
    ] {
        let path = sandbox.write(name, rollout(&[context.clone(), user(name)])).path(name);
        File::options()
            .write(true)
            .open(path)
            .unwrap()
            .set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(seconds))
            .unwrap();
    }
    let listed: Vec<_> = list(&sandbox.path(""))
        .into_iter()
        .map(|rollout| rollout.session.cwd.unwrap() + " " + &rollout.first_message.unwrap())
        .collect();
    assert_eq!(
        listed,
        ["/shop archived_sessions/b.jsonl", "/shop sessions/2026/a.jsonl"]
    );
}

#[test]
fn what_is_no_history_is_named() {
    let packed = zstd::encode_all(rollout(&[user("a")]).as_bytes(), 0).unwrap();
    let files: [(&[u8], &str); 7] = [
        (b"", "bad: the history is empty"),
        (&header(json!({})).into_bytes()[..90], "bad: the history is cut short"),
        (b"\x00\x01\xff\n", "bad: this is not a history"),
        (br#"{"name": "a package"}"#, "bad: this is not a history"),
        (b"[\n{\"type\": \"message\",", "bad:2:19: the JSON is cut short"),
        (
            &packed[..packed.len() - 5],
            "bad: the compressed data is damaged or cut short",
        ),
        (&[b'['; 100_000], "bad:1:"),
    ];
    for (bytes, words) in files {
        Sandbox::new()
            .write("bad", bytes)
            .run(&["history", "bad"])
            .failed_with(words);
    }
}

#[test]
fn a_line_that_nests_too_deeply_is_skipped_as_codex_skips_it() {
    let deep = lines(&[search("s", json!("HERE"))]).replace("\"HERE\"", &("[".repeat(50_000) + &"]".repeat(50_000)));
    let snapshot = read(rollout(&[]) + &deep + &lines(&[user("a")]));
    assert_eq!(
        (snapshot.history.finding(0).message.as_str(), sent(&snapshot)),
        ("it nests deeper than 127 levels", vec![user("a")])
    );
}

/// The files are sparse, so they take no room.
#[cfg(unix)]
#[test]
fn a_file_or_a_line_past_its_limit_is_refused() {
    let sandbox = Sandbox::new();
    let limits = [
        (rollout(&[]), MAX_BYTES + 1, "16 GiB"),
        (rollout(&[]), 1 << 30, "big:2: the line is over the limit of 256 MiB"),
        ("[\n".into(), 2 << 30, "1 GiB"),
    ];
    for (start, length, words) in limits {
        File::options()
            .write(true)
            .open(sandbox.write("big", start).path("big"))
            .unwrap()
            .set_len(length)
            .unwrap();
        sandbox.run(&["history", "big"]).failed_with(words);
    }
}

#[test]
fn a_rollout_that_lost_its_top_is_no_excerpt() {
    let (items, refused) = (lines(&[user("hello")]), ["1 error unreadable-line"]);
    assert_eq!(
        findings(&read(items.clone() + &line("turn_context", json!({"model": "m"})))),
        refused
    );
    let named = HistoryReader::from_bytes(&format!("rollout-2026-{THREAD}.jsonl"), items.into(), Release::newest());
    assert_eq!(findings(&named.unwrap().finish().unwrap()), refused);
}
