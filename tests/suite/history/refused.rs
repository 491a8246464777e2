//! The table of what providers refuse: each row is found, its repair removes it, and sound sessions stay quiet.

use toolscope::internals::engine::history::refused::{RULES, Remedy, ReportedError};

use super::*;
use crate::docs::keep_section_current;

const ENCRYPTED_BY_OPENAI: &str = "gAAAAABkaWxu";

fn session(provider: &str, items: &[Value]) -> String {
    header(json!({ "model_provider": provider })) + &lines(items)
}

/// Each finding as `LINE SEVERITY RULE`. One that is not in the table has its kind in place of a rule.
fn breaches(loaded: &LoadedHistory) -> Vec<String> {
    let describe = |finding: HistoryFinding| {
        let rule = finding.rule.map_or(finding.kind, |rule| rule.row().name);
        format!("{} {} {rule}", finding.line.unwrap(), finding.severity.name())
    };
    loaded.history.findings().map(describe).collect()
}

fn answered(fields: Value) -> [Value; 2] {
    [with(call("a"), fields), output("a", "ok")]
}

fn custom_call(fields: Value) -> [Value; 2] {
    let call = json!({"type": "custom_tool_call", "call_id": "x", "name": "exec", "input": ""});
    [
        with(call, fields),
        json!({"type": "custom_tool_call_output", "call_id": "x", "output": "ok"}),
    ]
}

fn reasoning(fields: Value) -> Value {
    with(json!({"type": "reasoning", "id": "rs_1", "summary": []}), fields)
}

fn compaction(content: &str) -> Value {
    json!({"type": "compaction", "encrypted_content": content})
}

fn picture(url: &str) -> Value {
    let parts = json!([{"type": "input_text", "text": "Look."}, {"type": "input_image", "image_url": url}]);
    with(user(""), json!({ "content": parts }))
}

fn inline_picture(megabytes: usize) -> Value {
    picture(&format!("data:image/png;base64,{}", "A".repeat(megabytes * 1_000_000)))
}

fn loading(namespace: &str, tool: &str) -> [Value; 2] {
    [search(tool, json!({ "query": tool })), found(tool, namespace, &[tool])]
}

fn with_schema(parameters: Value) -> [Value; 2] {
    let [search, mut found] = loading("git", "log");
    found["tools"][0]["tools"][0]["parameters"] = parameters;
    [search, found]
}

fn studio(is_deferred: bool) -> String {
    let tool = |name, is_deferred| json!({"type": "function", "name": name, "description": "", "inputSchema": {}, "deferLoading": is_deferred});
    let tools = [tool("open", is_deferred), tool("list", true)];
    let namespace = json!({"type": "namespace", "name": "studio", "description": "", "tools": tools});
    header(json!({ "dynamic_tools": [namespace] })) + &lines(&loading("studio", "list"))
}

fn request(items: &[Value]) -> String {
    json!({ "input": items }).to_string()
}

/// A history that breaks the rule, and no other.
fn example_of(rule: &str) -> String {
    let openai = |items: &[Value]| session("openai", items);
    let with_id = |id: &str| [with(user("a"), json!({ "id": id }))];
    match rule {
        "long-id" => openai(&with_id(&format!("msg_{}", "a".repeat(61)))),
        "foreign-id" => openai(&with_id("item_1")),
        "odd-id" => openai(&with_id("msg_a:1")),
        "unprefixed-id" => request(&with_id("chatcmpl-1")),
        "long-call-id" => openai(&[call(&"a".repeat(65)), output(&"a".repeat(65), "ok")]),
        "empty-call-id" => openai(&[call(""), output("", "ok")]),
        "bad-name" => openai(&answered(json!({"name": "run it"}))),
        "long-name" => openai(&answered(json!({"name": "a".repeat(129)}))),
        "bad-namespace" => openai(&answered(json!({"namespace": "front door"}))),
        "long-namespace" => openai(&answered(json!({"namespace": "a".repeat(65)}))),
        "long-arguments" => openai(&custom_call(json!({"input": "a".repeat((1 << 20) + 1)}))),
        "arguments-not-json" => openai(&answered(json!({"arguments": "{"}))),
        "long-key" => openai(&[
            search("s", json!({"query": "a", "k".repeat(257): 1})),
            found("s", "git", &[]),
        ]),
        "search-not-object" => openai(&[search("s", json!("a")), found("s", "git", &[])]),
        "reasoning-content" => openai(&[reasoning(json!({"content": [{"type": "reasoning_text", "text": "a"}]}))]),
        "foreign-reasoning" => openai(&[reasoning(json!({"encrypted_content": "relay:1"}))]),
        "unknown-web-action" => openai(&[json!({"type": "web_search_call", "action": {"type": "scroll"}})]),
        "bad-image-url" => openai(&[picture("file:///a.png")]),
        "empty-image" => request(&[picture("data:image/png;base64,")]),
        "schema-root" => openai(&with_schema(json!({"oneOf": [{"type": "object"}]}))),
        "foreign-compaction" => openai(&[user("a")]) + &checkpoint(&[compaction("relay:1")]),
        "openai-compaction" => session("relay", &[user("a"), compaction(ENCRYPTED_BY_OPENAI)]),
        "huge-images" => openai(&[inline_picture(11)]),
        "missing-call-id" => openai(&[json!({"type": "function_call_output", "output": "ok"})]),
        "repeated-namespace" => openai(&[loading("git", "log"), loading("git", "diff")].concat()),
        "dynamic-namespace" => studio(false),
        "custom-call-namespace" => openai(&custom_call(json!({"namespace": "exec"}))),
        "missing-namespace" => openai(&[loading("git", "log"), answered(json!({"name": "log"}))].concat()),
        "split-call" => openai(&[call("a"), user("wait"), output("a", "ok")]),
        "orphan-output" => request(&[output("a", "ok")]),
        "missing-output" => request(&[call("a")]),
        "deferred-without-search" => json!({"input": [], "tools": [{"name": "a", "defer_loading": true}]}).to_string(),
        "repeated-ordinal" => numbered(&header(json!({"history_mode": "paginated"}))) + &numbered(&lines(&[user("a")])),
        _ => panic!("add an example of {rule}"),
    }
}

#[test]
fn each_rule_is_found_alone_and_its_repair_removes_it() {
    for rule in RULES {
        let error = ReportedError::parse(rule.name);
        let original = read(example_of(rule.name)).with_error(&error);
        let found = breaches(&original);
        let is_alone = found
            .iter()
            .all(|finding| finding.ends_with(&format!(" {}", rule.name)));
        assert!(!found.is_empty() && is_alone, "{}: {found:?}", rule.name);

        let (copy, _) = repaired(&original, RepairScope::EVERYTHING);
        let left = breaches(&read(copy).with_error(&error));
        assert_eq!(
            left.is_empty(),
            !matches!(rule.remedy, Remedy::Manual(_)),
            "{}: {left:?}",
            rule.name
        );
    }
}

#[test]
fn a_repair_without_its_flag_changes_nothing_and_names_the_flag() {
    for (rule, other_scope, flag) in [
        ("foreign-compaction", RepairScope::STRICT, "--lossy"),
        ("huge-images", RepairScope::STRICT, "--lossy"),
        ("schema-root", RepairScope::LOSSY, "--strict"),
        ("missing-namespace", RepairScope::LOSSY, "--strict"),
    ] {
        let original = read(example_of(rule));
        let (copy, repaired) = repaired(&original, other_scope);
        assert!(copy == example_of(rule).as_bytes(), "{rule}");
        assert_eq!(repaired.left_in[0].flag, flag);
        assert!(original.history.finding(0).suggestion.contains(flag), "{rule}");
    }
}

#[test]
fn the_provider_decides_how_much_a_rule_weighs() {
    let on_each = |rule| {
        let example = example_of(rule);
        ["openai", "relay", ""].map(|provider| breaches(&read(example.replacen("openai", provider, 1))).join(""))
    };
    assert_eq!(
        on_each("reasoning-content"),
        ["2 error reasoning-content", "", "2 warning reasoning-content"]
    );
    assert_eq!(
        on_each("odd-id"),
        ["2 error odd-id", "2 warning odd-id", "2 warning odd-id"]
    );
    assert_eq!(
        on_each("split-call"),
        ["3 info split-call", "3 warning split-call", "3 warning split-call"]
    );
    assert_eq!(on_each("foreign-reasoning"), ["", "", ""]);
}

#[test]
fn a_session_that_has_moved_to_another_provider_is_judged_for_that_one() {
    let settings = json!({"type": "thread_settings_applied", "thread_settings": {"model_provider_id": "relay"}});
    let text = session("openai", &[compaction(ENCRYPTED_BY_OPENAI)]) + &line("event_msg", settings);
    assert_eq!(breaches(&read(text)), ["2 warning openai-compaction"]);
}

#[test]
fn what_only_looks_like_a_breach_is_none() {
    let declared =
        json!({"type": "additional_tools", "role": "developer", "tools": [{"type": "function", "name": "log"}]});
    let sound: &[&[Value]] = &[
        &[
            call("a"),
            call("b"),
            reasoning(json!({"content": []})),
            output("b", ""),
            output("a", ""),
            user("a"),
        ],
        &[
            compaction(ENCRYPTED_BY_OPENAI),
            picture("https://example.com/a.png"),
            inline_picture(9),
        ],
        &[json!({"type": "web_search_call"}), json!({"type": "ghost_snapshot"})],
        &custom_call(json!({"namespace": "functions"})),
        &[
            loading("git", "log"),
            custom_call(json!({"namespace": "git", "name": "log"})),
        ]
        .concat(),
        &[answered(json!({"name": "log"})), loading("git", "log")].concat(),
        &[loading("git", "exec_command"), answered(json!({}))].concat(),
        &[
            &[declared][..],
            &loading("git", "log"),
            &answered(json!({"name": "log"})),
        ]
        .concat(),
        &with_schema(json!({"type": "object", "properties": {"anyOf": {"anyOf": []}}})),
    ];
    for provider in ["openai", "relay"] {
        for items in sound {
            assert_eq!(breaches(&read(session(provider, items))), [""; 0]);
        }
    }
    assert_eq!(breaches(&read(studio(true))), [""; 0]);
    assert_eq!(breaches(&read(example_of("huge-images") + &checkpoint(&[]))), [""; 0]);
}

#[track_caller]
fn sent_after_repair(text: impl Into<Vec<u8>>) -> Vec<Value> {
    let copy = read(repaired(&read(text), RepairScope::EVERYTHING).0);
    assert_eq!(breaches(&copy), [""; 0]);
    sent(&copy)
}

#[test]
fn a_dotted_name_becomes_a_namespace_and_a_name() {
    let mended = |fields| sent_after_repair(rollout(&answered(fields))).remove(0);
    let split = with(call("a"), json!({"namespace": "git", "name": "log"}));
    assert_eq!(mended(json!({"name": "git.log"})), split);
    assert_eq!(mended(json!({"name": "functions.git.log"})), split);
    assert_eq!(mended(json!({"namespace": "git", "name": "git.log"})), split);
    assert_eq!(mended(json!({"name": "functions.exec_command"})), call("a"));
}

#[test]
fn empty_call_ids_become_one_id_for_each_pair() {
    let items = [
        call(""),
        call(""),
        output("", "1"),
        output("", "2"),
        call(""),
        output("", "3"),
    ];
    let ids: Vec<_> = sent_after_repair(rollout(&items))
        .iter()
        .map(|item| item["call_id"].clone())
        .collect();
    assert_eq!([&ids[0], &ids[1], &ids[4]], [&ids[2], &ids[3], &ids[5]]);
}

#[test]
fn an_output_moves_before_the_message_with_its_other_repairs() {
    let items = [
        call("a"),
        call(""),
        user("1"),
        output("a", "x"),
        user("2"),
        output("", "y"),
    ];
    let paginated = numbered(&(header(json!({"history_mode": "paginated"})) + &lines(&items)));
    for text in [paginated, request(&items)] {
        let sent = sent_after_repair(text);
        let id = sent[1]["call_id"].as_str().unwrap();
        assert_eq!(
            sent,
            [
                call("a"),
                call(id),
                output("a", "x"),
                output(id, "y"),
                user("1"),
                user("2")
            ]
        );
    }
}

#[test]
fn dropping_foreign_compactions_goes_back_to_the_last_sound_one_and_repairs_what_comes_back() {
    let foreign = checkpoint(&[user("kept"), compaction("relay:1")]);
    let parts = [
        session("openai", &[user("old")]),
        checkpoint(&[user("sound")]),
        lines(&[with(user("a"), json!({"id": "item_1"}))]),
        foreign.clone(),
        lines(&[user("b")]),
        foreign.clone(),
    ];
    assert_eq!(sent_after_repair(parts.concat()), ["sound", "a", "b"].map(user));
    assert_eq!(sent_after_repair(session("openai", &[]) + &foreign), [user("kept")]);
}

#[test]
fn only_as_many_of_the_oldest_images_go_as_it_takes() {
    let sent = sent_after_repair(rollout(&[inline_picture(3), inline_picture(4), inline_picture(5)]));
    let has_image: Vec<_> = sent
        .iter()
        .map(|item| item["content"][1]["type"] == "input_image")
        .collect();
    assert_eq!(has_image, [false, true, true]);
    assert_eq!(sent[0]["content"][0]["text"], "Look.");
}

#[test]
fn a_union_keeps_the_properties_of_its_branches() {
    let defs = json!({"b": {"properties": {"row": {"type": "integer"}}}});
    let union = json!({"anyOf": [{"properties": {"shelf": {}}}, {"$ref": "#/$defs/b"}], "$defs": defs});
    let schema = &sent_after_repair(rollout(&with_schema(union)))[1]["tools"][0]["tools"][0]["parameters"];
    assert_eq!(schema["properties"], json!({"shelf": {}, "row": {"type": "integer"}}));
}

#[test]
fn a_schema_is_mended_although_its_namespace_is_merged_into_another_line() {
    let items = [loading("git", "diff"), with_schema(json!({"anyOf": []}))].concat();
    let tools = &sent_after_repair(rollout(&items))[1]["tools"][0]["tools"];
    assert_eq!(tools[1]["parameters"]["type"], "object");
}

#[test]
fn the_list_in_the_manual_is_current() {
    let mut section =
        String::from("\n| Rule | Finding | The provider wants | Refused by | Error code | Reports | What to do |\n");
    section += "|---|---|---|---|---|---|---|\n";
    for rule in RULES {
        let cells = [
            &format!("`{}`", rule.name),
            &format!("`{}`", rule.kind),
            rule.wants,
            rule.refuser.name(),
            &rule.code.map(|code| format!("`{code}`")).unwrap_or_default(),
            &rule.reports.join(", "),
            &rule.remedy.advice(),
        ];
        section += &format!("| {} |\n", cells.join(" | "));
    }
    keep_section_current("docs/refusals.md", &section);
}
