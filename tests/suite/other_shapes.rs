//! Tool lists and server files that were written for other programs, and files that are something else.

use serde_json::{Value, json};

use crate::support::{Run, Sandbox};

fn run_on(content: &Value, arguments: &[&str]) -> Run {
    let sandbox = Sandbox::new();
    sandbox.write("kiln.json", content.to_string());
    sandbox.run(&[arguments, &["kiln.json"]].concat())
}

#[test]
fn tools_of_an_api_load_as_those_of_a_server() {
    let schema = json!({"type": "object", "properties": {"degrees": {"type": "number"}}});
    let function = json!({"name": "fire", "description": "Fires.", "parameters": schema});
    let responses = json!({"type": "function", "name": "fire", "parameters": schema});
    let chat = json!({"type": "function", "function": function});
    let anthropic = json!({"name": "fire", "input_schema": schema});
    let lists = [
        json!([responses]),
        json!([{"type": "web_search"}, responses]),
        json!([{"type": "namespace", "name": "shop", "tools": [responses]}]),
        json!([chat]),
        json!({"model": "m", "messages": [], "tools": [chat]}),
        json!([function]),
        json!(chat),
        json!({"tools": [{"googleSearch": {}}, {"functionDeclarations": [function]}]}),
        json!([anthropic, {"type": "bash_20250124", "name": "bash"}]),
        json!({"tools": [anthropic]}),
    ];
    for list in lists {
        let run = run_on(&list, &["schema", "kiln/fire", "--json"]);
        assert_eq!(run.status, 0, "{list}: {}", run.stderr);
        assert_eq!(run.json()["parameters"], schema, "{list}");
    }
}

#[test]
fn a_server_that_really_sends_input_schema_is_still_lost() {
    let reply = json!({"jsonrpc": "2.0", "id": 1, "result": {"tools": [{"name": "fire", "input_schema": {}}]}});
    assert_eq!(
        run_on(&reply, &["check", "--json"]).json()["findings"][0]["kind"],
        "server-lost"
    );
}

#[test]
fn the_servers_of_other_clients_are_read() {
    let files = [
        json!({"mcp": {"wheel": {"type": "local", "command": ["spin", "fast"], "environment": {"A": "b"}}}}),
        json!({"mcp": {"wheel": {"type": "remote", "url": "http://127.0.0.1:9", "oauth": false}}, "tools": {"x": false}}),
        json!({"mcpServers": {"wheel": {"command": "spin", "includeTools": ["a"]}}, "mcp": {"allowed": ["wheel"]}}),
        json!({"mcpServers": {"wheel": {"command": "spin", "tools": ["*"]}}, "tools": {"sandbox": false}}),
    ];
    for file in files {
        let findings = run_on(&file, &["check", "--json"]).json()["findings"].take();
        assert_eq!(findings.as_array().unwrap().len(), 1, "{findings}");
        assert_eq!(
            [&findings[0]["kind"], &findings[0]["source"]],
            ["server-unchecked", "wheel"]
        );
    }
}

#[test]
fn codex_refuses_only_its_own_files() {
    let run = run_on(
        &json!({"mcpServers": {"wheel": {"command": "spin", "args": "fast"}}}),
        &["check"],
    );
    assert_eq!(run.status, 2);
    assert!(
        run.stderr.contains("kiln.json:1") && run.stderr.contains("args"),
        "{}",
        run.stderr
    );
    assert!(!run.stderr.contains("Codex refuses"), "{}", run.stderr);
}

#[test]
fn a_file_that_only_describes_a_server_is_named() {
    let entry = json!({"name": "com.example/kiln", "remotes": [{"url": "https://example.com/mcp"}]});
    let files = [
        (json!({"servers": [{"server": entry}]}), "MCP registry"),
        (entry, "MCP registry"),
        (
            json!({"dxt_version": "0.1", "server": {}, "tools": [{"name": "fire"}]}),
            "MCPB bundle",
        ),
        (
            json!({"name": "kiln", "bin": "kiln.js", "repository": {"url": "x"}}),
            "npm package",
        ),
        (json!({"openapi": "3.1.0", "servers": [{"url": "/"}]}), "OpenAPI"),
    ];
    for (file, name) in files {
        let run = run_on(&file, &["check"]);
        assert!(run.status == 2 && run.stderr.contains(name), "{file}: {}", run.stderr);
    }
}

#[test]
fn a_diff_sees_a_lost_read_only_hint() {
    let sandbox = Sandbox::new();
    let mut tool = json!({"name": "peek", "inputSchema": {"type": "object"}});
    sandbox.write("new/kiln.json", json!([tool]).to_string());
    tool["annotations"] = json!({"readOnlyHint": true});
    sandbox.write("old/kiln.json", json!([tool]).to_string());

    let change = sandbox.run(&["diff", "old", "new", "--json"]).json()["changes"][0].take();
    assert_eq!(
        [&change["kind"], &change["after"]],
        ["approval", "needs approval (no hints)"]
    );
}
