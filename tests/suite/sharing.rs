//! `toolscope report`, and `--markdown`.

use serde_json::json;

use crate::support::{Sandbox, in_repository};

const MARKUP: &str = r#"<script>alert(1)</script> <img src="https://example.com/a.png"> [a](b) | @all"#;

#[test]
fn a_report_has_every_part_and_neither_markup_nor_the_home_folder() {
    let sandbox = Sandbox::new();
    let tool = |name| json!({"name": name, "description": MARKUP, "inputSchema": {"type": "object"}});
    let config = "[mcp_servers.kiln]\ndisabled_tools = ['<b>cool', 'gone']\n\
        [mcp_servers.broken]\ncommand = 'HOME/missing'\nenv = { API_TOKEN = 'hunter2hunter2' }\n";
    let home = sandbox.path("home").display().to_string();
    sandbox
        .write(
            "kiln.json",
            json!({"tools": [tool("fire"), tool("<b>cool")]}).to_string(),
        )
        .write("home/.codex/config.toml", config.replace("HOME", &home))
        .write("queries.csv", "query,expect\nbake pots,fire\n");

    for file in ["report.html", "report.md"] {
        let run = sandbox.run(&["report", file, "--codex", "kiln.json", "--queries", "queries.csv"]);
        assert_eq!(run.status, 0, "{run:?}");
        let report = sandbox.read(file);
        for part in [
            "Verdict",
            "up front",
            "bake pots",
            "unreachable",
            "alert(1)",
            "~/missing",
        ] {
            assert!(report.contains(part), "{file} lacks {part}:\n{report}");
        }
        for unwanted in [&home, "hunter2", "<script>"] {
            assert!(!report.contains(unwanted), "{file} has {unwanted}:\n{report}");
        }
    }
    let html = sandbox.read("report.html");
    assert!(html.contains("class=\"bar ") && !html.contains("<img") && !html.contains("<b>"));
    assert!(sandbox.read("report.md").contains(r"\[a\](b) \| `@all`"));
}

#[test]
fn a_report_replaces_only_an_earlier_one() {
    let sandbox = Sandbox::new();
    sandbox.write("notes.md", "Mine.");
    sandbox
        .run(&["report", "notes.md", "--demo"])
        .failed_with("is not a report");
    assert_eq!(sandbox.read("notes.md"), "Mine.");

    assert_eq!(sandbox.run(&["report", "notes.md", "--demo", "--force"]).status, 0);
    assert_eq!(sandbox.run(&["report", "notes.md", "--demo"]).status, 0);
}

#[test]
fn every_command_that_prints_a_page_prints_markdown() {
    let sandbox = Sandbox::new();
    let queries = in_repository("samples/queries.jsonl");
    let script = in_repository("samples/script.json");
    let commands: [&[&str]; 13] = [
        &["plan"],
        &["why", "create_issue"],
        &["check"],
        &["cost"],
        &["schema", "create_issue"],
        &["remedies"],
        &["matrix"],
        &["search", "issue"],
        &["filter", "issue"],
        &["replay", script.to_str().unwrap()],
        &["history"],
        &["eval", queries.to_str().unwrap()],
        &["suggest", queries.to_str().unwrap()],
    ];
    for command in commands {
        let plain = sandbox.run(&[command, &["--demo"]].concat());
        let markdown = sandbox.run(&[command, &["--demo", "--markdown"]].concat());
        assert_eq!(markdown.status, plain.status, "{markdown:?}");
        let has_structure = ["\n- ", "\n| ", "\n```"]
            .iter()
            .any(|start| markdown.stdout.contains(start));
        assert!(has_structure && markdown.stdout != plain.stdout, "{markdown:?}");
    }
}
