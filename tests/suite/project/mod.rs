//! A server author's project. Its server is `toolscope serve tools.json`, so a test edits it by writing that file.

mod apply;
mod init;
mod queries;
mod test;

use serde_json::{Value, json};

use crate::support::Sandbox;

fn tool(name: &str, description: &str) -> Value {
    json!({
        "name": name,
        "description": description,
        "inputSchema": {"type": "object", "properties": {"shelf": {"type": "string"}}},
        "annotations": {"readOnlyHint": true},
    })
}

fn kiln_tools() -> Vec<Value> {
    vec![
        tool("fire", "Bake the pots until they are hard."),
        tool("cool", "Lower the temperature slowly."),
    ]
}

fn write_list(sandbox: &Sandbox, file: &str, tools: &[Value]) {
    sandbox.write(file, serde_json::to_string_pretty(&json!({"tools": tools})).unwrap());
}

/// A project whose server is called `kiln`, made by `init` with these further flags.
fn kiln_project(flags: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    write_list(&sandbox, "tools.json", &kiln_tools());
    let server = ["--", "toolscope", "serve", "tools.json"];
    let run = sandbox.run(&[&["init", "--name", "kiln"], flags, &server].concat());
    assert_eq!(run.status, 0, "{run:?}");
    sandbox
}

#[track_caller]
fn edit_project_file(sandbox: &Sandbox, from: &str, to: &str) {
    let text = sandbox.read("toolscope.toml");
    assert!(text.contains(from), "{text}");
    sandbox.write("toolscope.toml", text.replacen(from, to, 1));
}
