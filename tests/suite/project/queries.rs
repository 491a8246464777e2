//! `toolscope queries`, and what `eval` and `check` do for a project.

use serde_json::{Value, json};

use super::{kiln_project, tool, write_list};
use crate::support::Run;

#[test]
fn the_prompt_asks_only_for_own_tools_without_a_query() {
    let sandbox = kiln_project(&["--rival", "oven.json"]);
    write_list(&sandbox, "oven.json", &[tool("roast", "Roast vegetables.")]);
    sandbox.run(&["eval"]).failed_with("has no queries yet");
    assert_eq!(
        sandbox.json(&["queries"])["uncovered"],
        json!(["kiln/cool", "kiln/fire"])
    );

    sandbox.write("queries.jsonl", r#"{"query": "bake pots", "expect": ["fire"]}"#);
    let prompt = sandbox.run(&["queries", "--prompt"]).stdout;
    assert!(
        prompt.contains(r#"{"id":"kiln/cool","description":"Lower the"#),
        "{prompt}"
    );
    assert!(!prompt.contains("kiln/fire") && !prompt.contains("roast"), "{prompt}");
}

#[test]
fn an_answer_is_checked_marked_and_merged() {
    let sandbox = kiln_project(&[]);
    let own = "{\"query\": \"bake pots\", \"expect\": [\"fire\"], \"note\": \"mine\"}\n";
    sandbox.write("queries.jsonl", own);
    let answer = r#"Here you are:
```jsonl
{"query": "Bake pots!", "expect": ["kiln/fire"]}
{"query": "chill the oven", "expect": ["cool"]}
{"query": "glaze a vase", "expect": ["kiln/glaze"]}
{"query": "bake the pots until they are hard", "expect": ["kiln/fire"]}
{"query": "broken
```
Anything else?"#;
    let add = |text: &str| Run::of(sandbox.command(&["queries", "--add", "-", "--json"]), text);

    let run = add(answer);
    let result = run.json();
    assert_eq!(
        [&result["added"], &result["repeated"], &result["uncovered"]],
        [&json!(1), &json!(1), &json!([])]
    );
    for words in [
        ":5: the expected tool `kiln/glaze`",
        ":6: it copies the description",
        "input:7:",
    ] {
        assert!(run.stderr.contains(words), "{}", run.stderr);
    }
    let added = "{\"query\": \"chill the oven\", \"expect\": [\"kiln/cool\"], \"written_by\": \"model\"}\n";
    assert_eq!(add(answer).json()["added"], 0);
    assert_eq!(add("I cannot do that.").status, 2);
    assert_eq!(sandbox.read("queries.jsonl"), format!("{own}{added}"));
    assert!(
        sandbox
            .run(&["eval"])
            .stdout
            .starts_with("2 queries, 1 of them written by a model")
    );
}

#[test]
fn eval_gives_both_kinds_of_model_from_plain_queries() {
    let sandbox = kiln_project(&[]);
    sandbox.write("queries.jsonl", r#"{"query": "baking a vase", "expect": ["fire"]}"#);
    let result = sandbox.json(&["eval", "-m", "gpt-6.3-astra"]);
    let (search, filter) = (&result["search"], &result["filter"]);
    assert_eq!([&search["found"], &search["what_if"]], [&json!(1), &json!(true)]);
    assert_eq!([&filter["found"], &filter["what_if"]], [&json!(0), &json!(false)]);
    assert_eq!(filter["misses"][0]["pattern"], "baking|vase");
    assert!(search["tokens"].as_u64() > filter["tokens"].as_u64());
}

#[test]
fn eval_learns_from_the_filters_of_a_rollout() {
    let sandbox = kiln_project(&[]);
    let script = |id: &str, input: &str, output: &str| {
        let call = json!({"type": "custom_tool_call", "call_id": id, "name": "exec", "input": input});
        format!(
            "{call}\n{}\n",
            json!({"type": "custom_tool_call_output", "call_id": id, "output": output})
        )
    };
    let filter = |pattern: &str| format!("text(ALL_TOOLS.filter(t => /{pattern}/i.test(t.name + t.description)))");
    let history = [
        script(
            "a",
            &filter("chill"),
            r#"[{"name":"mcp__kiln__cool","description":"Chill."}]"#,
        ),
        script(
            "b",
            &filter("bake"),
            r#"[{"name":"mcp__kiln__fire","description":"Bake."}]"#,
        ),
        script("c", &filter("unused"), "[]"),
        script(
            "d",
            "await tools.mcp__kiln__fire({}); await tools.mcp__kiln__cool({})",
            "done",
        ),
    ];
    sandbox.write("session.jsonl", history.concat());

    let filter = &sandbox.json(&["eval", "session.jsonl"])["filter"];
    assert_eq!([&filter["queries"], &filter["found"]], [2, 1]);
    assert_eq!(
        [&filter["misses"][0]["pattern"], &filter["misses"][0]["tool"]],
        ["chill", "kiln/cool"]
    );
}

#[test]
fn check_is_about_own_tools_and_needs_no_queries() {
    let sandbox = kiln_project(&["--rival", "oven.json"]);
    let rejected = json!({"type": "object", "properties": {"a": {"type": "object", "required": true}}});
    write_list(
        &sandbox,
        "oven.json",
        &[json!({"name": "roast", "inputSchema": rejected})],
    );
    let mut glaze = tool("apply_glaze", "Coat a pot.");
    glaze["inputSchema"]["properties"]["colour"] = json!({"type": "string", "enum": ["celadon"]});
    let tools = [
        tool("fire", "Bake the pots until hard."),
        tool("refire", "Bake the hard pots."),
        glaze,
    ];
    write_list(&sandbox, "tools.json", &tools);

    let run = sandbox.run(&["check", "--json"]);
    let result = run.json();
    let findings = result["findings"].as_array().unwrap();
    assert_eq!(run.status, 0);
    assert!(
        findings
            .iter()
            .all(|finding| finding["source"] == "kiln" && finding["set"] == json!([])),
        "{result:#}"
    );

    let message = |kind: &str, tool: &str| {
        let is_wanted = |finding: &&Value| finding["kind"] == kind && finding["tool"] == tool;
        findings
            .iter()
            .find(is_wanted)
            .map(|finding| finding["message"].as_str().unwrap())
    };
    assert!(
        message("siblings-alike", "kiln/refire")
            .unwrap()
            .contains("with `fire`")
    );
    assert_eq!(message("siblings-alike", "kiln/apply_glaze"), None);
    assert!(
        message("words-not-indexed", "kiln/apply_glaze")
            .unwrap()
            .contains("apply, glaze (only inside its name), or by celadon")
    );
    assert_eq!(message("words-not-indexed", "kiln/fire"), None);

    let why = sandbox.run(&["why", "apply_glaze"]).stdout;
    assert!(
        why.contains("[words-not-indexed]") && !why.contains("mcp_servers"),
        "{why}"
    );
}
