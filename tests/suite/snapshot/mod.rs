//! `snapshot`. `format-1.json` and `format-1.toml` are samples of the format, which must stay readable for ever.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Sandbox, in_repository};

const SAMPLES: [&str; 2] = ["format-1.json", "format-1.toml"];

fn sample(name: &str) -> String {
    in_repository("tests/suite/snapshot").join(name).display().to_string()
}

/// The plan and a search, which must be the same for a setup and for its snapshot.
fn facts(sandbox: &Sandbox, sources: &[&str]) -> Value {
    let mut plan = sandbox.json(&[&["plan"], sources].concat());
    // The notices name files and causes, which a snapshot leaves out.
    plan["notices"].take();
    let search = sandbox.json(&[&["search", "shop tool issue plugin"], sources].concat());
    json!({"plan": plan, "search": search})
}

#[track_caller]
fn assert_round_trip(sandbox: &Sandbox, sources: &[&str]) {
    let expected = facts(sandbox, sources);
    for file in ["saved.json", "saved.toml"] {
        let run = sandbox.run(&[&["snapshot", file], sources].concat());
        assert_eq!(run.status, 0, "{run:?}");
        assert_eq!(facts(sandbox, &[file]), expected, "{file} of {sources:?}");
    }
}

/// A Codex setup with a profile, a catalog, a plugin, pages, and servers that have a deny list, or are off, broken or dead.
fn own_setup() -> Sandbox {
    let sandbox = Sandbox::new();
    let serve = |list: &str| format!("command = 'toolscope'\nargs = ['serve', '{list}', '--page-size', '2']");
    let config = format!(
        "model_catalog_json = 'models.json'\nnotify = ['secret-1st']\nmodel_provider = 'corp'
        [model_providers.corp]\nname = 'Corp'\nbase_url = 'https://secret-2nd.example'
        [plugins.'kit@market']
        [mcp_servers.shop]\n{0}\ndisabled_tools = ['b']\nenv = {{ KEY = 'secret-3rd' }}
        [mcp_servers.off]\n{0}\nenabled = false
        [mcp_servers.broken]\n{1}
        [mcp_servers.dead]\ncommand = 'secret-4th'",
        serve("shop.json"),
        serve("broken.json")
    );
    let schema = r#"{"type": "object", "properties": {"n": {"enum": [null, 1.50, 123456789012345678901234567890]}}}"#;
    let tools = ["a", "b", "c"].map(|name| format!(r#"{{"name": "{name}", "title": null, "inputSchema": {schema}}}"#));
    let plugin = json!({"kit": {"command": "toolscope", "args": ["serve", sandbox.path("shop.json")]}});
    let root = "home/.codex/plugins/cache/market/kit/local";
    let models = json!({"models": [{"slug": "own", "visibility": "list", "supports_search_tool": true}]});
    sandbox
        .write("home/.codex/config.toml", config)
        .write(
            "home/.codex/scripts.config.toml",
            "features.code_mode = true\nweb_search = 'live'",
        )
        .write("home/.codex/models.json", models.to_string())
        .write(&format!("{root}/.codex-plugin/plugin.json"), r#"{"name": "kit"}"#)
        .write(&format!("{root}/.mcp.json"), plugin.to_string())
        .write(
            "shop.json",
            format!(
                r#"{{"instructions": "A shop.\r\n'''", "tools": [{}]}}"#,
                tools.join(",")
            ),
        )
        .write(
            "broken.json",
            r#"[{"name": "x", "inputSchema": {}}, {"name": "\ud800"}, 7]"#,
        );
    sandbox
}

#[test]
fn a_codex_setup_plans_as_it_did() {
    let sandbox = own_setup();
    assert!(facts(&sandbox, &[]).to_string().contains("part of plugin `kit`"));
    assert_round_trip(&sandbox, &[]);
    assert_round_trip(&sandbox, &["-p", "scripts", "--release", "0.149.1"]);
}

#[test]
fn a_registry_file_plans_as_it_did() {
    assert_round_trip(&Sandbox::new(), &["--demo"]);
    assert_round_trip(&Sandbox::new(), &["--demo", "--no-builtins", "-m", "gpt-5.6-sol"]);
}

#[test]
fn it_is_the_same_each_time_and_holds_no_secret_command_or_path() {
    let sandbox = own_setup();
    let text = sandbox.run(&["snapshot", "-"]).stdout;
    assert!(text.contains(r#""name": "dead""#));
    assert_eq!(sandbox.run(&["snapshot", "-"]).stdout, text);

    let folder = sandbox.path("").display().to_string();
    for word in ["secret-", "toolscope", "command", &folder] {
        assert!(!text.contains(word), "{word} is in {text}");
    }
}

#[test]
fn the_samples_are_read_and_written_as_they_are() {
    let sandbox = Sandbox::new();
    for [from, to] in [SAMPLES, [SAMPLES[1], SAMPLES[0]]] {
        let plan = sandbox.json(&["plan", &sample(from)]);
        let tools = plan["registry"].as_array().unwrap().iter();
        let reach: Vec<_> = tools
            .map(|tool| format!("{} {}", tool["id"], tool["reach"]).replace('"', ""))
            .collect();
        let expected = [
            "kiln/cool unreachable",
            "kiln/fire searchable",
            "kiln/glaze unreachable",
            "kiln/load searchable",
            "calendar.book listed",
            "tool_search listed",
        ];
        assert_eq!(reach, expected);
        sandbox.run(&["snapshot", to, &sample(from)]);
        assert_eq!(sandbox.read(to), fs::read_to_string(sample(to)).unwrap());
    }
}

#[test]
fn a_release_on_the_command_line_outranks_the_saved_one() {
    assert_eq!(
        Sandbox::new().json(&["plan", &sample(SAMPLES[0]), "--release", "0.177.3"])["release"],
        "0.177.3"
    );
}

#[test]
fn page_sizes_that_no_longer_fit_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "r.json",
        r#"{"version": 1, "servers": [{"name": "s", "page_sizes": [1, 1], "tools": [{}]}]}"#,
    );
    sandbox
        .run(&["plan", "r.json"])
        .failed_with("server s: `page_sizes` and `added_later` must add up");
}

#[test]
fn a_list_that_stands_where_the_output_should_is_not_overwritten() {
    let sandbox = own_setup();
    sandbox
        .run(&["snapshot", "shop.json"])
        .failed_with("shop.json: is not a snapshot");
    sandbox
        .write("server.js", "serve()")
        .write("registry.toml", "version = 1\nguardian = true");
    sandbox
        .run(&["snapshot", "server.js"])
        .failed_with("server.js: is not a snapshot");
    sandbox
        .run(&["snapshot", "registry.toml", "shop.json"])
        .failed_with("registry.toml: is not a snapshot");
    assert!(sandbox.read("shop.json").starts_with(r#"{"instructions""#));
}

#[test]
fn an_earlier_snapshot_is_no_source_of_the_next_and_outlives_a_failed_server() {
    let sandbox = Sandbox::new();
    sandbox.write("lists/a.json", r#"[{"name": "x", "inputSchema": {}}]"#);
    sandbox.run(&["snapshot", "lists/all.json", "lists"]);
    let first = sandbox.read("lists/all.json");
    assert_eq!(sandbox.run(&["snapshot", "lists/all.json", "lists"]).status, 0);
    assert_eq!(sandbox.read("lists/all.json"), first);

    sandbox
        .run(&["snapshot", "lists/all.json", "--", "sh", "-c", "exit 1"])
        .failed_with("stays as it is");
    assert_eq!(sandbox.read("lists/all.json"), first);
}

#[test]
fn a_server_that_was_not_started_has_not_failed() {
    let sandbox = Sandbox::new();
    sandbox.write(".mcp.json", r#"{"mcpServers": {"kiln": {"command": "sh"}}}"#);
    sandbox.run(&["snapshot", "saved.json", ".mcp.json"]);
    assert_eq!(
        sandbox.json(&["check", "saved.json"])["findings"][0]["kind"],
        "server-unchecked"
    );
    assert_eq!(
        sandbox.run(&["snapshot", "-", "saved.json"]).stdout,
        sandbox.read("saved.json")
    );
}
