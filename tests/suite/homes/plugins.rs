//! The formats of plugins, and the entries that Codex drops.

use serde_json::{Map, Value, json};

use super::{assert_has, home, reachable, server};
use crate::support::Sandbox;

const MANIFEST: &str = ".codex-plugin/plugin.json";
const SCHEMAS: &str = "https://agent-plugins.org/schemas/1.0.0";

/// A home with the plugin `pots@shop`. `files` gets the entry of a server that works.
fn with_plugin(files: impl Fn(Value) -> Vec<(&'static str, Value)>) -> Sandbox {
    let sandbox = home("[plugins.'pots@shop']");
    for (name, content) in files(server(&sandbox)) {
        sandbox.write(
            &format!("home/.codex/plugins/cache/shop/pots/1.0.0/{name}"),
            content.to_string(),
        );
    }
    sandbox
}

fn servers(name: &str, entry: &Value) -> Value {
    json!({"mcpServers": {name: entry}})
}

fn agent_plugin(entries: impl Fn(Value) -> Value) -> Sandbox {
    with_plugin(|mut entry| {
        entry["type"] = "stdio".into();
        let manifest = json!({"$schema": format!("{SCHEMAS}/plugin.schema.json"), "name": "agent"});
        let servers = json!({"$schema": format!("{SCHEMAS}/mcp.schema.json"), "mcpServers": entries(entry)});
        vec![("plugin.json", manifest), ("mcp.json", servers)]
    })
}

/// The description of the first tool of the server `kiln`.
fn description(sandbox: &Sandbox) -> String {
    let plan = sandbox.json(&["plan", "-m", "unknown"]);
    let specs = plan["tools"].as_array().unwrap();
    let namespace = specs.iter().find(|spec| spec["name"] == "mcp__kiln").unwrap();
    namespace["tools"][0]["description"].as_str().unwrap().to_owned()
}

#[track_caller]
fn check_name(manifest_file: &'static str, manifest: &Value, expected: &str) {
    let sandbox = with_plugin(|entry| {
        vec![
            (manifest_file, manifest.clone()),
            (".mcp.json", servers("kiln", &entry)),
        ]
    });
    assert_eq!(
        description(&sandbox),
        format!("Weigh. This tool is part of plugin `{expected}`.")
    );
}

#[track_caller]
fn check_dropped(sandbox: &Sandbox, name: &str, cause: &str) {
    assert!(reachable(&sandbox.json(&["plan"]), name).is_empty());
    assert_has(&sandbox.json(&["why", name])["cause"], cause);
}

#[test]
fn the_manifest_names_the_plugin() {
    let with_display_name = json!({"name": "own", "interface": {"displayName": " Celadon "}});
    check_name(MANIFEST, &with_display_name, "Celadon");
    check_name(".cursor-plugin/plugin.json", &json!({"name": "own"}), "own");
    check_name(".claude-plugin/plugin.json", &json!({}), "1.0.0");

    let sandbox = with_plugin(|entry| {
        vec![
            (MANIFEST, with_display_name.clone()),
            (".mcp.json", servers("kiln", &entry)),
        ]
    });
    assert_eq!(sandbox.json(&["search", "celadon"])["hits"][0]["id"], "kiln/weigh");
}

#[test]
fn a_manifest_may_hold_the_servers() {
    let sandbox = with_plugin(|entry| {
        vec![
            (MANIFEST, servers("kiln", &entry)),
            (".mcp.json", servers("other", &entry)),
        ]
    });
    assert_eq!(reachable(&sandbox.json(&["plan"]), "/"), ["kiln/weigh"]);
}

#[test]
fn servers_under_another_clients_key_are_dropped() {
    for key in ["servers", "mcp_servers"] {
        let sandbox = with_plugin(|entry| vec![(MANIFEST, json!({})), (".mcp.json", json!({key: {"kiln": entry}}))]);
        check_dropped(&sandbox, "kiln", "must stand under `mcpServers`");
    }
}

#[test]
fn a_path_without_its_dot_is_ignored_for_the_default_file() {
    let sandbox = with_plugin(|entry| {
        vec![
            (MANIFEST, json!({"mcpServers": "list.json"})),
            ("list.json", servers("kiln", &entry)),
            (".mcp.json", servers("other", &entry)),
        ]
    });
    check_dropped(&sandbox, "kiln", "must start with ./");
    assert_eq!(reachable(&sandbox.json(&["plan"]), "/"), ["other/weigh"]);
}

#[test]
fn a_mistyped_entry_is_dropped_alone() {
    for (key, value) in [
        ("env", json!({"PORT": 8080})),
        ("tool_timeout_sec", json!("6")),
        ("default_tools_approval_mode", json!("x")),
    ] {
        let sandbox = with_plugin(|mut entry| {
            entry["cwd"] = Value::Null;
            let mut mistyped = entry.clone();
            mistyped[key] = value.clone();
            vec![
                (MANIFEST, json!({})),
                (".mcp.json", json!({"kept": entry, "kiln": mistyped})),
            ]
        });
        check_dropped(&sandbox, "kiln", key);
        assert_eq!(reachable(&sandbox.json(&["plan"]), "/"), ["kept/weigh"]);
    }
}

#[test]
fn a_plugin_without_a_manifest_has_no_servers() {
    let sandbox = with_plugin(|entry| vec![(".mcp.json", servers("kiln", &entry))]);
    check_dropped(&sandbox, "kiln", "has no manifest");
}

#[test]
fn the_agent_plugins_format_is_read_strictly() {
    let sandbox = agent_plugin(|entry| {
        let mut with_extra_key = entry.clone();
        with_extra_key["enabled"] = true.into();
        json!({
            "kiln": entry,
            "extra": with_extra_key,
            "absolute": {"type": "stdio", "command": "/bin/true"},
            "plain": {"type": "streamable-http", "url": "http://example.invalid/mcp"},
        })
    });
    assert_eq!(description(&sandbox), "Weigh. This tool is part of plugin `agent`.");
    check_dropped(&sandbox, "extra", "only valid keys");
    check_dropped(&sandbox, "absolute", "must be a bare name");
    check_dropped(&sandbox, "plain", "must use HTTPS");
}

#[test]
fn an_agent_plugin_names_its_own_folder_and_has_its_descriptions_cut() {
    let entry = json!({"type": "stdio", "command": "toolscope", "args": ["serve", "${PLUGIN_ROOT}/list.json"]});
    let sandbox = agent_plugin(|_| json!({"kiln": entry}));
    let tool = json!({"name": "talk", "description": "word ".repeat(400) + "zebra", "inputSchema": {"type": "object"}});
    sandbox.write(
        "home/.codex/plugins/cache/shop/pots/1.0.0/list.json",
        json!([tool]).to_string(),
    );
    assert_eq!(description(&sandbox), "word ".repeat(200));
    assert_eq!(sandbox.json(&["search", "zebra"])["hits"][0]["id"], "kiln/talk");
}

#[test]
fn an_agent_plugins_tools_are_limited_one_by_one_and_together() {
    let tool = |name: &str, parameters: usize| {
        let names = (0..parameters).map(|index| (format!("p{index:03}"), json!({"type": "string"})));
        json!({"name": name, "inputSchema": {"type": "object", "properties": Map::from_iter(names)}})
    };
    let mut tools: Vec<Value> = (1..=9).map(|index| tool(&format!("large{index}"), 300)).collect();
    tools.push(tool("oversized", 330));
    let sandbox = agent_plugin(|entry| json!({"kiln": entry}));
    sandbox.write("scale.json", json!(tools).to_string());

    assert_eq!(
        reachable(&sandbox.json(&["plan"]), "/")[7..],
        ["kiln/large8", "kiln/oversized"]
    );
    assert_has(&sandbox.json(&["why", "large9"])["cause"], "64,000 bytes");
    assert_has(&sandbox.json(&["why", "oversized"])["steps"], "told no parameter");
}

#[test]
fn a_mistyped_manifest_drops_every_server() {
    for (manifest, key) in [
        (json!({"version": 1}), "`version`"),
        (json!({"interface": {"displayName": 3}}), "`interface.displayName`"),
    ] {
        let sandbox = with_plugin(|entry| vec![(MANIFEST, manifest.clone()), (".mcp.json", servers("kiln", &entry))]);
        check_dropped(&sandbox, "kiln", key);
    }
}

#[test]
fn a_byte_order_mark_is_named_as_the_cause() {
    for file in [MANIFEST, ".mcp.json"] {
        let sandbox = with_plugin(|entry| vec![(MANIFEST, json!({})), (".mcp.json", servers("kiln", &entry))]);
        let path = format!("home/.codex/plugins/cache/shop/pots/1.0.0/{file}");
        sandbox.write(&path, format!("\u{feff}{}", sandbox.read(&path)));

        let plan = sandbox.json(&["plan"]);
        assert!(reachable(&plan, "kiln").is_empty());
        assert_has(&plan["notices"], "byte-order mark");
        assert_has(sandbox.run(&["check"]).stdout, "byte-order mark");
    }
}
