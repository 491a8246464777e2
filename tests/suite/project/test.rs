//! `toolscope test`, and `diff` for a live server beside rivals.

use serde_json::{Value, json};

use super::{edit_project_file, kiln_project, kiln_tools, tool, write_list};
use crate::support::{Run, Sandbox};

const QUERIES: &str = r#"{"query": "bake pots", "expect": ["kiln/fire"]}
{"query": "lower the heat", "expect": ["cool"]}
"#;

/// A project with a rival, queries and a baseline.
fn accepted() -> Sandbox {
    let sandbox = kiln_project(&["--rival", "rivals"]);
    write_list(&sandbox, "rivals/oven.json", &[tool("roast", "Roast vegetables.")]);
    sandbox.write("queries.jsonl", QUERIES);
    sandbox.run(&["test"]).failed_with("no baseline yet");
    assert_eq!(sandbox.run(&["test", "--accept"]).status, 0);
    sandbox
}

fn change_server(sandbox: &Sandbox, change: impl FnOnce(&mut Vec<Value>)) {
    let mut tools = kiln_tools();
    change(&mut tools);
    write_list(sandbox, "tools.json", &tools);
}

/// Asserts that the change is exactly one regression, of this kind and with these words. Returns it.
#[track_caller]
fn check(sandbox: &Sandbox, change: impl FnOnce(&mut Vec<Value>), kind: &str, words: &str) -> Value {
    change_server(sandbox, change);
    let run = sandbox.run(&["test", "--json"]);
    let result = run.json();
    let [regression] = &result["regressions"].as_array().unwrap()[..] else {
        panic!("{result:#}");
    };
    assert_eq!((run.status, &regression["kind"]), (1, &json!(kind)), "{result:#}");
    assert!(regression["message"].as_str().unwrap().contains(words), "{regression}");
    regression.clone()
}

#[test]
fn harmless_changes_are_listed_and_pass() {
    let sandbox = accepted();
    assert!(!sandbox.read("toolscope.baseline.json").contains("roast"));
    assert!(
        sandbox
            .run(&["test"])
            .stdout
            .starts_with("✓ No regressions in kiln. Nothing has changed")
    );

    change_server(&sandbox, |tools| {
        tools[0]["description"] = json!("Bake the pots until they ring.");
        tools[1]["inputSchema"]["properties"]["speed"] = json!({"type": "number"});
        tools.push(json!({"name": "sweep", "description": "Clean out the ash.", "inputSchema": {"type": "object"}}));
    });
    write_list(&sandbox, "rivals/oven.json", &[tool("grill", "Grill fish.")]);
    let run = sandbox.run(&["test", "--json"]);
    let result = run.json();
    let kinds: Vec<&Value> = result["changes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|change| &change["kind"])
        .collect();
    assert_eq!(
        (run.status, json!(kinds)),
        (0, json!(["added", "description", "schema"]))
    );
}

#[test]
fn each_kind_of_regression_fails() {
    let sandbox = accepted();
    check(
        &sandbox,
        |tools| drop(tools.remove(0)),
        "tool_lost",
        "no longer listed, which loses 1 query",
    );
    check(
        &sandbox,
        |tools| tools[0]["name"] = json!("burn"),
        "tool_lost",
        "renamed to `burn`",
    );
    let rejected = json!({"type": "object", "properties": {"a": {"type": "object", "required": true}}});
    check(
        &sandbox,
        |tools| tools[1]["inputSchema"] = rejected.clone(),
        "tool_lost",
        "schema-rejected",
    );
    check(
        &sandbox,
        |tools| tools.push(json!({"name": "new", "inputSchema": rejected})),
        "check_error",
        "schema-rejected",
    );
    check(
        &sandbox,
        |tools| tools[0]["inputSchema"]["required"] = json!(["shelf"]),
        "breaking_schema",
        "`shelf` is now required",
    );
    check(
        &sandbox,
        |tools| tools[0]["annotations"] = json!({}),
        "approval_needed",
        "needs approval",
    );

    sandbox.write("tools.json", "{");
    let run = sandbox.run(&["test"]);
    assert!(
        run.status == 1 && run.stdout.starts_with("✗ 1 regression in kiln."),
        "{run:?}"
    );
    sandbox
        .run(&["test", "--accept"])
        .failed_with("the baseline stays as it is");
}

#[test]
fn a_query_can_be_lost_on_either_kind_of_model() {
    let sandbox = accepted();
    let lost_in = |description: &str| {
        let change = |tools: &mut Vec<Value>| tools[0]["description"] = json!(description);
        check(&sandbox, change, "query_lost", "\"bake pots\" (queries.jsonl:1)")["ways"].clone()
    };
    assert_eq!(lost_in("Harden clay."), json!(["search", "filter"]));
    // A search compares stems, and a filter looks for the letters.
    assert_eq!(lost_in("Baking a pot."), json!(["filter"]));
    assert_eq!(lost_in("Prebake teapots."), json!(["search"]));
}

#[test]
fn accepting_moves_the_baseline_but_no_budget() {
    let sandbox = accepted();
    check(
        &sandbox,
        |tools| tools[0]["annotations"] = json!({}),
        "approval_needed",
        "",
    );
    let run = sandbox.run(&["test", "--accept"]);
    assert!(
        run.status == 0 && run.stdout.contains("accepting 1 regression"),
        "{run:?}"
    );
    assert_eq!(sandbox.run(&["test"]).status, 0);

    edit_project_file(&sandbox, "# tool = 500", "tool = 500");
    let lengthen = |tools: &mut Vec<Value>| tools[1]["description"] = json!("Lower the heat. ".repeat(200));
    check(&sandbox, lengthen, "over_budget", "`budgets.tool` is 500");
    assert_eq!(sandbox.run(&["test", "--accept"]).status, 0);
    edit_project_file(&sandbox, "# server = 8000", "server = 600");
    edit_project_file(&sandbox, "# look = 6000", "look = 100");
    assert_eq!(sandbox.json(&["test"])["regressions"].as_array().unwrap().len(), 4);
}

#[test]
fn test_runs_without_an_agreement_and_gives_none() {
    let sandbox = accepted();
    std::fs::remove_dir_all(sandbox.path("home/.state")).unwrap();
    assert_eq!(sandbox.run(&["test"]).status, 0);
    sandbox.run(&["check"]).failed_with("have not agreed");
}

#[test]
fn github_gets_an_annotation_at_the_line_of_the_tool() {
    let sandbox = accepted();
    change_server(&sandbox, |tools| tools[0]["description"] = json!("Harden clay."));
    let line = sandbox
        .read("tools.json")
        .lines()
        .position(|line| line.contains("Harden"))
        .unwrap()
        + 1;
    let in_actions = |args: &[&str]| {
        let mut command = sandbox.command(args);
        command.env("GITHUB_ACTIONS", "true");
        Run::of(command, "")
    };

    let annotation = format!("::error file=tools.json,line={line},title=toolscope%3A Lost queries::kiln/fire: ");
    let text = in_actions(&["test"]).stdout;
    assert!(
        text.contains(&annotation) && text.contains(&format!("tools.json:{line}: kiln/fire")),
        "{text}"
    );
    let markdown = in_actions(&["test", "--markdown"]);
    assert!(
        markdown.stderr.contains(&annotation) && !markdown.stdout.contains("::error"),
        "{markdown:?}"
    );
}

#[test]
fn diff_compares_a_live_server_beside_its_rivals() {
    let sandbox = accepted();
    write_list(&sandbox, "before.json", &kiln_tools());
    change_server(&sandbox, |tools| tools[0]["description"] = json!("Harden clay."));

    let server = ["--", "toolscope", "serve", "tools.json"];
    let named = [
        &[
            "diff",
            "before.json",
            "rivals",
            "--name",
            "kiln",
            "--queries",
            "queries.jsonl",
        ][..],
        &server,
    ]
    .concat();
    let unnamed = [
        &[
            "diff",
            "toolscope.baseline.json",
            "rivals",
            "--queries",
            "queries.jsonl",
        ][..],
        &server,
    ]
    .concat();
    for args in [&["diff"][..], &named, &unnamed] {
        let result = sandbox.json(args);
        let changes = result["changes"].as_array().unwrap();
        let kinds: Vec<&Value> = changes.iter().map(|change| &change["kind"]).collect();
        assert_eq!(
            json!(kinds),
            json!(["rank", "filter", "description", "tokens"]),
            "{args:?}"
        );
        assert!(changes.iter().all(|change| change["tool"] == "kiln/fire"));
        assert_eq!(result["looks"][1]["found"], json!({"before": 2, "after": 1}));
    }

    let on_a_default_model = sandbox.run(&["diff", "-m", "gpt-6.3-astra"]).stdout;
    assert!(
        on_a_default_model.contains("1 → none for \"bake pots\" (what-if, on "),
        "{on_a_default_model}"
    );
}

#[test]
fn diff_adds_an_unrelated_live_server_to_both_of_two_lists() {
    let sandbox = Sandbox::new();
    write_list(&sandbox, "tools.json", &kiln_tools());
    write_list(&sandbox, "a.json", &[tool("roast", "Roast vegetables.")]);
    write_list(&sandbox, "b.json", &[tool("roast", "Roast fish.")]);
    let result = sandbox.json(&["diff", "a.json", "b.json", "--", "toolscope", "serve", "tools.json"]);
    let changes = result["changes"].as_array().unwrap();
    assert_eq!(changes[0]["after"], "Roast fish.");
    assert!(changes.iter().all(|change| change["tool"] == "b/roast"), "{result:#}");
}
