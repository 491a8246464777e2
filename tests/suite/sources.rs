//! A file as people really save it gives the same result as a clean one, or an error that names it and the cause.

use serde_json::{Value, json};

use crate::support::{Sandbox, in_repository};

const FIRE: &str =
    r#"{"name": "fire", "description": "Heat the kiln, très chaud.", "inputSchema": {"type": "object"}}"#;
const COOL: &str = r#"{"name": "cool", "description": "Let the kiln cool.", "inputSchema": {"type": "object"}}"#;

/// The result of searching a file with this name and content for "kiln".
fn search_in(name: &str, content: impl AsRef<[u8]>) -> Value {
    Sandbox::new()
        .write(name, content)
        .json(&["search", "kiln", name, "--no-builtins"])
}

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(to_bytes).collect()
}

#[test]
fn every_form_of_a_saved_list_gives_the_same_result() {
    let clean = format!("{{\"tools\": [\n{FIRE},\n{COOL}\n]}}\n");
    let expected = search_in("kiln.json", &clean);
    assert_eq!(expected["hits"].as_array().unwrap().len(), 2);
    let forms = [
        format!("[{FIRE}, {COOL}]").into_bytes(),
        format!(r#"{{"jsonrpc": "2.0", "id": 1, "result": {clean}}}"#).into(),
        format!("{{\"tools\": [{FIRE}], \"nextCursor\": \"2\"}}\n{{\"tools\": [{COOL}]}}\n").into(),
        format!("// Saved by hand.\n{{\"tools\": [{FIRE}, /* spare */ {COOL},],}}").into(),
        format!("\u{feff}{}", clean.replace('\n', "\r\n")).into(),
        utf16(&clean, u16::to_le_bytes),
        utf16(&clean, u16::to_be_bytes),
    ];
    for form in forms {
        assert_eq!(
            search_in("kiln.json", &form),
            expected,
            "{}",
            String::from_utf8_lossy(&form)
        );
    }
    assert_eq!(search_in("mes données/été 2/kiln.txt", &clean), expected);
}

#[test]
fn other_clients_server_files_are_configs() {
    let sandbox = Sandbox::new();
    sandbox.write("list.json", format!("[{FIRE}]"));
    let servers = json!({"kiln": {"type": "stdio", "command": "toolscope", "args": ["serve", "list.json"]}});
    for file in [
        json!({"mcpServers": servers}),
        json!({"servers": servers, "inputs": []}),
        servers.clone(),
    ] {
        sandbox.write(".mcp.json", format!("// Shared with the team.\n{file:#}"));
        let hits = sandbox.json(&["search", "kiln", ".mcp.json", "--start-servers"])["hits"].take();
        assert_eq!(hits[0]["id"], "kiln/fire", "{file}");
    }
}

#[test]
fn a_bad_file_is_named_alone_and_skipped_in_a_folder() {
    let deep = format!("{}{}", "[".repeat(200_000), "]".repeat(200_000));
    let nested = format!("{}1{}", r#"{"result":"#.repeat(200_000), "}".repeat(200_000));
    // Each file has a name, its content, and words that its error must have.
    let bad_files: [(&str, &[u8], &str); 11] = [
        ("nested.json", nested.as_bytes(), "is not a saved tools/list"),
        ("fenced.json", b"```json\n[]\n```", "remove the Markdown fence"),
        ("nan.json", b"{\"tools\": [{\"x\": NaN}]}", "JSON has no NaN"),
        (
            "curly.toml",
            "version = 1\nhistory = “a”".as_bytes(),
            "2:11: not valid TOML: replace the curly quote",
        ),
        ("empty.json", b" \n", "is empty"),
        ("cut.json", b"{\"tools\": [{\"name\": \"fi", "cut off"),
        ("logo.png", b"\x89PNG\r\n\x1a\n\0\0", "binary"),
        (
            "package.json",
            b"{\"name\": \"app\", \"version\": \"1.0.0\"}",
            "is not a saved tools/list",
        ),
        ("notes.md", b"# Notes\nNothing here.", "is not a saved tools/list"),
        ("deep.json", deep.as_bytes(), "is not a saved tools/list"),
        ("new.toml", b"version = 2\n", "newer than this toolscope"),
    ];
    let sandbox = Sandbox::new();
    sandbox.write("lists/kiln.json", format!("[{FIRE}]"));
    for (name, content, cause) in bad_files {
        let run = sandbox
            .write(&format!("lists/{name}"), content)
            .run(&["plan", &format!("lists/{name}")]);
        run.failed_with(name);
        run.failed_with(cause);
    }
    let run = sandbox.run(&["search", "kiln", "lists", "--json"]);
    assert_eq!(run.json()["hits"][0]["id"], "kiln/fire");
    assert_eq!(run.stderr.matches("Skipped").count(), bad_files.len(), "{}", run.stderr);
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let sandbox = Sandbox::new();
    std::fs::File::create(sandbox.path("huge.json"))
        .unwrap()
        .set_len((1 << 30) + 1)
        .unwrap();
    sandbox
        .run(&["plan", "huge.json"])
        .failed_with("huge.json: is over the limit of 1 GiB");
}

#[test]
fn an_error_in_a_registry_file_has_its_line() {
    let sandbox = Sandbox::new();
    sandbox.write("r.toml", "version = 1\n[[tools]]\nname = 'a'\nexposure = 'defered'\n");
    sandbox
        .run(&["plan", "r.toml"])
        .failed_with("r.toml:4: not a valid registry file: tools[0].exposure: unknown variant `defered`");
}

#[test]
fn a_malformed_entry_fails_only_its_server() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.json", format!(r#"[{FIRE}, {{"name": "bad", "inputSchema": []}}]"#))
        .write("b.json", format!("[{COOL}]"));
    let plan = sandbox.json(&["plan", "a.json", "b.json", "--no-builtins"]);
    assert!(
        plan["notices"][0]
            .as_str()
            .unwrap()
            .ends_with("tools[1].inputSchema must be an object"),
        "{plan}"
    );
    assert_eq!(plan["announcement"].as_str().unwrap().matches("mcp__").count(), 1);
}

#[test]
fn a_rollouts_model_and_dynamic_tools_feed_the_plan() {
    let tools = json!([{"name": "glaze", "description": "Coat a pot.", "inputSchema": {"type": "object"}}]);
    let meta = json!({"id": "t", "timestamp": "t", "cwd": "/", "originator": "o", "cli_version": "0.177.3", "dynamic_tools": tools});
    let lines = [
        ("session_meta", meta),
        ("turn_context", json!({"model": "gpt-6.2-sol", "cwd": "/"})),
    ];
    let rollout: String = lines
        .map(|(kind, payload)| format!("{}\n", json!({"timestamp": "t", "type": kind, "payload": payload})))
        .concat();
    let plan = Sandbox::new()
        .write("rollout.jsonl", rollout)
        .json(&["plan", "rollout.jsonl"]);
    assert_eq!(plan["model"], "gpt-6.2-sol");
    assert!(plan["declared"].get("glaze").is_some(), "{plan}");
}

#[test]
fn no_command_lets_a_control_code_through() {
    let hostile = "a\u{1b}[2J\u{9b}31m\u{7}\u{202e}z";
    let tool = json!({"name": format!("fire{hostile}"), "description": format!("kiln {hostile}"),
        "inputSchema": {"type": "object", "properties": {hostile: {"type": "string", "pattern": hostile}}}});
    let sandbox = Sandbox::new();
    sandbox
        .write(
            "kiln.json",
            json!({"instructions": hostile, "tools": [tool]}).to_string(),
        )
        .write("empty.json", "[]");
    sandbox.write(
        "q.jsonl",
        json!({"query": hostile, "expect": [format!("kiln/fire{hostile}")]}).to_string(),
    );
    sandbox.write(
        "script.json",
        json!([[{"type": "function_call", "call_id": hostile, "name": hostile, "arguments": hostile}]]).to_string(),
    );
    sandbox.write(
        "items.json",
        json!([{"type": "function_call_output", "call_id": hostile, "output": hostile}]).to_string(),
    );
    let id = format!("kiln/fire{hostile}");
    let commands: [&[&str]; 13] = [
        &["plan"],
        &["search", "kiln"],
        &["filter", "kiln"],
        &["replay", "script.json"],
        &["why", &id],
        &["why", "fire"],
        &["schema", &id],
        &["check"],
        &["remedies"],
        &["eval", "q.jsonl"],
        &["suggest", "q.jsonl"],
        &["history", "items.json"],
        &["diff", "empty.json"],
    ];
    for command in commands {
        let mut args = command.to_vec();
        args.push("kiln.json");
        assert_prints_no_control_code(&sandbox, &args);
        args.push("--json");
        assert_prints_no_control_code(&sandbox, &args);
    }
}

#[track_caller]
fn assert_prints_no_control_code(sandbox: &Sandbox, args: &[&str]) {
    let run = sandbox.run(args);
    let printed = run.stdout + &run.stderr;
    assert!(!printed.is_empty(), "{args:?}");
    assert!(
        !printed.contains(['\u{1b}', '\u{9b}', '\u{7}', '\u{202e}']),
        "{args:?}: {printed:?}"
    );
}

#[test]
fn a_registry_file_of_version_1_opens_whole() {
    let file = in_repository("tests/formats/registry-1.toml");
    let plan = Sandbox::new().json(&["plan", file.to_str().unwrap()]);
    let row = |id, exposure, reach| json!({"id": id, "exposure": exposure, "reach": reach});
    let rows = [
        row("kiln/fire", "deferred", "searchable"),
        row("wheel/spin", "deferred", "searchable"),
        row("functions.mark", "direct_model_only", "listed"),
        row("studio.book", "deferred", "searchable"),
        row("tool_search", "direct", "listed"),
    ];
    assert_eq!(plan["registry"], json!(rows));
    assert!(plan["sources"].as_str().unwrap().contains("- Kiln Cloud"), "{plan}");
    assert_eq!(plan["tools"][2]["external_web_access"], true);
}
