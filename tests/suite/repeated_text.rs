//! Text that a source states once, and that Codex repeats for each tool.

use std::sync::Arc;

use serde_json::{Value, json};
use toolscope::internals::engine::input::{Listing, Server, ServerSource, ServerState, Setup, ToolEntry};
use toolscope::internals::engine::plan::limit_repeated_text;
use toolscope::internals::engine::release::Release;

use crate::explorer::Explorer;
use crate::support::Sandbox;

fn tools(count: usize) -> Vec<Value> {
    (0..count)
        .map(|number| json!({"name": format!("fire{number}"), "inputSchema": {"type": "object"}}))
        .collect()
}

fn two_megabytes() -> String {
    "clay ".repeat(400_000)
}

fn sandbox_with_long_instructions() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "kiln.json",
        json!({"instructions": two_megabytes(), "tools": tools(2000)}).to_string(),
    );
    sandbox.write("shed.json", json!({"tools": tools(3)}).to_string());
    sandbox
}

#[test]
fn commands_refuse_instructions_that_would_repeat_into_gigabytes() {
    let sandbox = sandbox_with_long_instructions();
    let commands: [&[&str]; 5] = [
        &["search", "clay", "kiln.json"],
        &["filter", "clay", "kiln.json"],
        &["check", "kiln.json"],
        &["plan", "kiln.json"],
        &["diff", "shed.json", "kiln.json"],
    ];
    for command in commands {
        let run = sandbox.run(command);
        run.failed_with("kiln.json: server kiln is too large to open");
        run.failed_with("for each of its 2,000 tools");
        run.failed_with("limit is 512 MiB. Shorten that text");
    }
}

#[test]
fn the_limit_covers_connectors_and_namespace_descriptions() {
    let sandbox = Sandbox::new();
    let server = json!({"name": "kiln", "connector": two_megabytes(), "tools": tools(2000)});
    sandbox.write("connector.json", json!({"version": 1, "servers": [server]}).to_string());
    sandbox
        .run(&["check", "connector.json"])
        .failed_with("too large to open");

    let mut members: Vec<Value> = (0..2000)
        .map(|number| json!({"namespace": "kiln", "name": format!("fire{number}")}))
        .collect();
    members[0]["namespace_description"] = two_megabytes().into();
    sandbox.write("namespace.json", json!({"version": 1, "tools": members}).to_string());
    sandbox
        .run(&["check", "namespace.json"])
        .failed_with("namespace kiln is too large to open");
}

#[test]
fn a_list_that_grows_too_large_leaves_the_other_servers_in_the_explorer() {
    let sandbox = sandbox_with_long_instructions();
    let too_large = sandbox.read("kiln.json");
    sandbox.write("kiln.json", json!({"tools": tools(1)}).to_string());
    let mut explorer = Explorer::on(&sandbox, &["kiln.json", "shed.json"]);

    sandbox.write("kiln.json", too_large);
    explorer.wait_for("server kiln is too large to open");
    explorer.wait_for("shed");
}

#[test]
fn a_hundred_thousand_tools_with_five_kilobytes_of_instructions_are_within_the_limit() {
    let entry = Arc::new(ToolEntry::from_value(&tools(1)[0]));
    let listing = Arc::new(Listing {
        instructions: Some("clay ".repeat(1024)),
        pages: vec![vec![entry; 1000]],
        ..Listing::default()
    });
    let problems_with = |servers: usize| {
        let mut setup = Setup::new(Release::newest());
        for number in 0..servers {
            let state = ServerState::Ready(listing.clone());
            setup.add_server(Server::new(&format!("kiln{number}"), ServerSource::Saved(None), state));
        }
        limit_repeated_text(&mut setup).len()
    };
    assert_eq!(problems_with(100), 0);
    // The limit is on the whole setup, and 104 such servers fit.
    assert_eq!(problems_with(110), 6);
}
