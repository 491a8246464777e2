//! What a repair changes, and what it leaves alone.

use std::fs;

use super::*;
use crate::support::Sandbox;

const PARENT: &str = "01a2ade5-0000-7000-8000-000000000001";

/// Repairs, and returns the copy, which has no error left.
#[track_caller]
fn mend(bytes: impl Into<Vec<u8>>, scope: RepairScope) -> String {
    let (copy, _) = repaired(&read(bytes), scope);
    assert_eq!(read(&copy[..]).history.tally().errors, 0);
    String::from_utf8(copy).unwrap()
}

#[track_caller]
fn check(faulty: &[Value], mended: &[Value]) {
    // A repair that wrote this line again would not spell it so.
    let other = "{ \"timestamp\":\"\\u0031\", \"type\":\"event_msg\", \"payload\":{\"n\":1.0e1} }\r\n\nno JSON\n";
    assert_eq!(
        mend(rollout(faulty) + other, RepairScope::BLOCKING),
        rollout(mended) + other
    );
}

#[test]
fn each_fault_gets_the_smallest_change() {
    let check_call = |faulty, mended| check(&[with(call("a"), faulty)], &[with(call("a"), mended)]);
    check_call(json!({"name": "git.show log"}), json!({"name": "git_show_log"}));
    check_call(json!({"name": "", "id": "toolu_1"}), json!({"name": "unnamed"}));
    check_call(
        json!({"arguments": "{\"a\""}),
        json!({"arguments": r#"{"unparsed":"{\"a\""}"#}),
    );
    check_call(json!({"id": "chatcmpl-1"}), json!({"id": "chatcmpl-1"}));
    let check_search = |faulty, mended| check(&[search("s", faulty)], &[search("s", mended)]);
    check_search(json!("a b"), json!({"query": "a b"}));
    check_search(json!(r#"{"query": "a"}"#), json!({"query": "a"}));
    check_search(
        json!({"query": "a", "k".repeat(300): 1}),
        json!({"query": "a", "k".repeat(256): 1}),
    );
    check_search(json!({"limit": 0}), json!({"limit": 0}));
}

#[test]
fn oversized_arguments_lose_only_the_end_of_their_longest_string() {
    let mended = |arguments: Value| -> Value {
        let call = with(call("a"), json!({ "arguments": arguments.to_string() }));
        let copy = read(mend(rollout(&[call]), RepairScope::BLOCKING));
        serde_json::from_str(sent(&copy)[0]["arguments"].as_str().unwrap()).unwrap()
    };
    let with_text = |text: String| json!({"files": [{"text": text}], "other": "b".repeat(50_000), "path": "a"});
    assert_eq!(
        mended(with_text("é".repeat(1 << 20))),
        with_text("é".repeat(8192) + "…")
    );

    let without_long_string = mended(json!({"numbers": vec![1; 1 << 19]}));
    assert!(
        without_long_string["truncated"]
            .as_str()
            .unwrap()
            .starts_with("{\"numbers\":[1,1")
    );
}

#[test]
fn long_call_ids_stay_paired_and_distinct_also_inside_a_compaction() {
    let (a, b) = ("x".repeat(70) + "a", "x".repeat(70) + "b");
    let text = rollout(&[]) + &checkpoint(&[call(&a), call(&b)]) + &lines(&[output(&a, "of a"), output(&b, "of b")]);
    let copy = read(mend(text, RepairScope::BLOCKING));
    let ids: Vec<_> = sent(&copy).iter().map(|item| item["call_id"].clone()).collect();
    assert!(
        findings(&copy).is_empty() && ids[..2] == ids[2..] && ids[0] != ids[1],
        "{ids:?}"
    );
}

#[test]
fn a_file_that_codex_refuses_becomes_one_that_it_reads() {
    let check = |bytes: &[u8], expected: &str| assert_eq!(mend(bytes, RepairScope::BLOCKING), expected);
    let (good, item) = (rollout(&[user("é")]), lines(&[user("b")]));
    check(format!("\u{feff}{good}").as_bytes(), &good);
    check(
        &format!("\u{feff}{good}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
        &good,
    );
    check(
        &good.chars().map(|latin| latin as u8).collect::<Vec<_>>(),
        &rollout(&[user("\u{fffd}")]),
    );
    check(format!("{item}{good}").as_bytes(), &rollout(&[user("b"), user("é")]));
    check(
        header(json!({"history_mode": 1})).as_bytes(),
        &header(json!({"history_mode": "legacy"})),
    );
    let paginated = numbered(&header(json!({"history_mode": "paginated"})));
    check(
        (paginated.clone() + &item).as_bytes(),
        &(paginated + &item.replace("}\n", ",\"ordinal\":1}\n")),
    );
}

#[test]
fn a_header_that_is_cut_short_gives_what_it_still_holds() {
    let whole = header(json!({}));
    let copy = read(mend(
        format!(
            "{}\n{}",
            &whole[..whole.find("originator").unwrap()],
            lines(&[user("a")])
        ),
        RepairScope::BLOCKING,
    ));
    let session = copy.history.session();
    assert_eq!(
        (session.id.as_deref(), session.cwd.as_deref(), sent(&copy)),
        (Some(THREAD), Some("/shop"), vec![user("a")])
    );
}

#[test]
fn only_a_strict_repair_gives_outputs_a_call_and_merges_namespaces() {
    let lone = json!({"type": "function_call_output", "name": "a.hook", "output": "kept"});
    let searches = ["s", "t"].map(|id| search(id, json!({"query": "a"})));
    let items = [
        searches[0].clone(),
        found("s", "git", &["log"]),
        searches[1].clone(),
        found("t", "git", &["diff", "log"]),
    ];
    let text = rollout(&[]) + &checkpoint(&[lone.clone(), lone.clone()]) + &lines(&items) + &lines(&[lone]);
    assert_eq!(mend(text.as_str(), RepairScope::BLOCKING), text);
    let copy = read(mend(text.as_str(), RepairScope::STRICT));
    assert_eq!(findings(&copy), [""; 0]);
    assert_eq!(copy.history.loaded(), read(text).history.loaded());
    assert_eq!(sent(&copy).iter().filter(|item| item["output"] == "kept").count(), 3);
}

#[test]
fn a_document_keeps_its_layout_and_comments() {
    let document = |name: &str, inserted: &str, id: &str| {
        let (call, output) = (
            with(call("a"), json!({ "name": name })),
            format!(r#"{{"type":"function_call_output","output":""{id}}}"#),
        );
        let answer = self::output("a", "ok");
        format!("{{\n  // mine\n  \"input\": [\n    {call}, {answer},\n    {inserted}{output},\n  ]\n}}\n")
    };
    assert_eq!(
        mend(document("a b", "", ""), RepairScope::BLOCKING),
        document("a_b", "", "")
    );
    assert_eq!(
        findings(&read(mend(document("a", "", ""), RepairScope::STRICT))),
        [""; 0]
    );
}

/// A Codex home with a fork and its parent. Returns their paths.
fn forked(sandbox: &Sandbox, inherited: &Value, own: &Value) -> [String; 2] {
    let paths = [PARENT, THREAD].map(|id| format!("home/.codex/sessions/2026/rollout-{id}.jsonl"));
    let shared = numbered(
        &(header(json!({"id": PARENT, "history_mode": "paginated"})) + &lines(std::slice::from_ref(inherited))),
    );
    let base = json!({"thread_id": PARENT, "end_byte_offset": shared.len(), "end_ordinal_exclusive": 2});
    let fork = header(json!({"history_mode": "paginated", "history_base": base})) + &lines(std::slice::from_ref(own));
    sandbox
        .write(&paths[0], shared + &numbered(&lines(&[user("after the fork")])))
        .write(&paths[1], numbered(&fork));
    paths
}

#[test]
fn a_fork_takes_in_its_parent_only_if_the_fault_is_there() {
    let (sandbox, faulty) = (Sandbox::new(), with(user("a"), json!({"id": "item_1"})));
    let [_, fork] = forked(&sandbox, &user("b"), &faulty);
    sandbox.json(&["history", &fork, "--repair", "copy.jsonl"]);
    assert_eq!(
        fs::read_to_string(sandbox.path("copy.jsonl")).unwrap(),
        fs::read_to_string(sandbox.path(&fork))
            .unwrap()
            .replace(",\"id\":\"item_1\"", "")
    );

    let [parent, fork] = forked(&sandbox, &faulty, &user("b"));
    sandbox.json(&["history", &fork, "--repair", "copy.jsonl"]);
    let copy = sandbox.json(&["history", "copy.jsonl"]);
    assert_eq!(
        (&copy["items"], &copy["findings"]),
        (&json!([user("a"), user("b")]), &json!([]))
    );
    assert_eq!(
        sandbox.json(&["history", &parent, "--repair", "parent.jsonl"])["repair"]["resume"]["forks"],
        json!([sandbox.path(&fork)])
    );
}

#[test]
fn a_fork_without_its_parent_keeps_its_own_turns() {
    let sandbox = Sandbox::new();
    let [parent, fork] = forked(&sandbox, &user("a"), &user("b"));
    fs::remove_file(sandbox.path(&parent)).unwrap();
    assert_eq!(sandbox.run(&["history", &fork, "--repair", "copy.jsonl.zst"]).status, 1);
    let copy = sandbox.json(&["history", "copy.jsonl.zst"]);
    assert_eq!((&copy["items"], &copy["findings"]), (&json!([user("b")]), &json!([])));
}

#[test]
fn no_original_is_ever_touched() {
    let sandbox = Sandbox::new();
    let [parent, fork] = forked(&sandbox, &user("a"), &with(call("a"), json!({"name": ""})));
    let before = fs::read(sandbox.path(&fork)).unwrap();
    for out in [&parent, &fork, &format!("home/../{fork}")] {
        sandbox
            .run(&["history", &fork, "--repair", out])
            .failed_with("never touches the original");
    }
    sandbox
        .run(&["history", &fork, "--repair", "home"])
        .failed_with("not a plain file");
    fs::hard_link(sandbox.path(&fork), sandbox.path("link.jsonl")).unwrap();
    sandbox.json(&["history", &fork, "--repair", "link.jsonl"]);
    assert_eq!(fs::read(sandbox.path(&fork)).unwrap(), before);
}
