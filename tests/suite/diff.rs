//! `diff`.

use serde_json::{Value, json};

use crate::support::Sandbox;

fn tool(name: &str, description: &str) -> Value {
    json!({"name": name, "description": description, "inputSchema": {"type": "object"}})
}

fn with_lists(before: Value, after: Value) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("before.json", before.to_string())
        .write("shop.json", after.to_string());
    sandbox
}

/// Each change as `kind tool`, with its two values if they are words or ranks.
fn changes(sandbox: &Sandbox, words: &[&str]) -> Vec<String> {
    let run = sandbox.run(&[&["diff", "--json"], words].concat());
    let describe = |change: &Value| match change["kind"].as_str().unwrap() {
        kind @ ("renamed" | "reach" | "rank") => {
            format!("{kind} {} {}>{}", change["tool"], change["before"], change["after"])
        }
        kind => format!("{kind} {}", change["tool"]),
    };
    let changes: Vec<_> = run.json()["changes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| describe(it).replace('"', ""))
        .collect();
    assert_eq!(run.status, i32::from(!changes.is_empty()));
    changes
}

#[test]
fn the_same_tools_differ_in_nothing_whatever_their_file_or_order() {
    let (fire, glaze) = (tool("fire", "Heat the kiln."), tool("glaze", "Coat a pot."));
    let sandbox = with_lists(json!([fire, glaze]), json!({"tools": [glaze, fire]}));
    sandbox.run(&["snapshot", "saved.json", "before.json", "--release", "0.149.1"]);
    let live = ["--", "toolscope", "serve", "shop.json"];
    let pairs: [&[&str]; 5] = [
        &["before.json", "shop.json"],
        &["before.json", "shop.json", "--name", "pots"],
        &["saved.json", "shop.json"],
        &[&["saved.json"], &live[..]].concat(),
        &[&["before.json"], &live[..]].concat(),
    ];
    for words in pairs {
        assert_eq!(changes(&sandbox, words), [""; 0], "{words:?}");
    }
}

#[test]
fn each_kind_of_change_is_told_apart() {
    let mut before = ["gone", "old_name", "worded", "shaped", "hidden"].map(|name| tool(name, &name.to_uppercase()));
    let mut after = before.clone();
    after[0] = tool("fresh", "Something else.");
    after[1]["name"] = "new_name".into();
    after[2]["description"] = "Many more words than there were.".into();
    before[3]["inputSchema"]["properties"] = json!({"heat": {"type": "string"}});
    after[3]["inputSchema"]["properties"] = json!({"heat": {"type": "number"}});
    after[4]["_meta"] = json!({"ui": {"visibility": ["app"]}});
    let sandbox = with_lists(json!(before), json!({"instructions": "Makes pots.", "tools": after}));
    let expected = [
        "added shop/fresh",
        "removed shop/gone",
        "renamed shop/new_name shop/old_name>shop/new_name",
        "reach shop/hidden searchable>unreachable",
        "description shop/worded",
        "schema shop/shaped",
        "instructions shop",
        "tokens request",
        "tokens shop/worded",
    ];
    assert_eq!(changes(&sandbox, &["before.json", "shop.json"]), expected);
}

#[test]
fn two_tools_that_could_each_be_the_old_one_are_no_rename() {
    let sandbox = with_lists(
        json!([tool("a", "Same.")]),
        json!([tool("b", "Same."), tool("c", "Same.")]),
    );
    assert_eq!(
        changes(&sandbox, &["before.json", "shop.json"]),
        ["added shop/b", "added shop/c", "removed shop/a"]
    );
}

#[test]
fn a_malformed_entry_shows_as_the_loss_of_its_server() {
    let sandbox = with_lists(json!([tool("a", "")]), json!([tool("a", ""), {"name": "b"}]));
    let found = changes(&sandbox, &["before.json", "shop.json"]);
    assert_eq!(
        found[..3],
        ["server shop", "added shop/b", "reach shop/a searchable>unreachable"]
    );
}

#[test]
fn a_schema_that_codex_rejects_is_shown_as_it_was_written() {
    let schema = json!({"type": "object", "properties": {"pots": {"type": "array", "minItems": -1}}});
    let sandbox = with_lists(json!([tool("a", "")]), json!([{"name": "a", "inputSchema": schema}]));
    let found = sandbox.json(&["diff", "before.json", "shop.json"])["changes"].take();
    assert_eq!(
        (&found[0]["after"], &found[1]["after"]),
        (&json!("unreachable"), &schema)
    );
}

#[test]
fn one_source_is_compared_under_two_releases_or_models() {
    let pages = format!(
        "{}\n{}",
        json!({"tools": [tool("a", "")]}),
        json!({"tools": [tool("b", "")]})
    );
    let sandbox = Sandbox::new();
    sandbox.write("shop.json", pages);
    let has = |words: &[&str], change: &str| changes(&sandbox, words).iter().any(|found| found == change);
    assert!(has(
        &["shop.json", "--old-release", "0.149.1"],
        "reach shop/b unreachable>searchable"
    ));
    assert!(has(
        &["shop.json", "--new-model", "gpt-5.6-sol"],
        "reach shop/a searchable>scriptable"
    ));
    sandbox
        .run(&["diff", "shop.json"])
        .failed_with("give two sources, or one with --old-release");
}

#[test]
fn ranks_follow_a_tool_through_a_rename_and_a_removal() {
    let before = json!([tool("fire", "Heat the kiln."), tool("glaze", "Coat a pot.")]);
    let sandbox = with_lists(
        before,
        json!([tool("burn", "Heat the kiln."), tool("kiln", "Kiln, kiln, kiln.")]),
    );
    let queries = [("kiln", "fire"), ("heat", "burn"), ("pot", "shop/glaze")];
    sandbox.write(
        "q.jsonl",
        queries
            .map(|(query, tool)| json!({"query": query, "expect": [tool]}).to_string())
            .join("\n"),
    );
    let words = ["before.json", "shop.json", "--queries", "q.jsonl"];
    let ranks: Vec<_> = changes(&sandbox, &words)
        .into_iter()
        .filter(|change| change.starts_with("rank"))
        .collect();
    assert_eq!(ranks, ["rank shop/burn 1>2", "rank shop/glaze 1>null"]);
    sandbox.write("q.jsonl", r#"{"query": "kiln", "expect": ["fier"]}"#);
    sandbox
        .run(&[&["diff"], &words[..]].concat())
        .failed_with("neither side has one tool called fier");
}

#[test]
fn tool_text_stays_text_in_markdown() {
    let attack = "```\n@all <img src=x>\r# [a](b)\u{1b}[2J";
    let sandbox = with_lists(
        json!([tool("a", "Plain.")]),
        json!([tool("a", attack), tool("` <b>\n@all", "")]),
    );
    let markdown = sandbox.run(&["diff", "before.json", "shop.json", "--markdown"]).stdout;
    let block =
        "- `shop/a`\n  ````diff\n  - Plain.\n  + ```\n  + @all <img src=x>\\r\n  + # [a](b)\\u{1b}[2J\n  ````\n";
    assert!(
        markdown.contains(block) && markdown.contains(r"- `` shop/` <b>\n@all ``: `searchable`"),
        "{markdown}"
    );
}

#[test]
fn markdown_fits_in_a_comment() {
    let many: Vec<Value> = (0..2000)
        .map(|at| tool(&format!("a_tool_with_quite_a_long_name_{at}"), ""))
        .collect();
    let markdown = with_lists(json!([]), json!(many))
        .run(&["diff", "before.json", "shop.json", "--markdown"])
        .stdout;
    assert!(markdown.len() < 65_536 && markdown.ends_with("that would not fit in a comment.\n"));
}

#[test]
fn a_search_text_and_a_namespace_description_count() {
    let file = |text| {
        let tool = json!({"namespace": "shed", "name": "dig", "exposure": "deferred", "search_text": text, "namespace_description": text});
        json!({"version": 1, "tools": [tool]})
    };
    let changes = changes(
        &with_lists(file("spade"), file("shovel")),
        &["before.json", "shop.json"],
    );
    assert_eq!(changes[..2], ["instructions shed.dig", "search_text shed.dig"]);
}
