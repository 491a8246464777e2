//! The servers that an administrator's `requirements.toml` allows.

use std::sync::Arc;

use toolscope::internals::engine::input::{Layer, LayerKind, Plugin, SettingsTable, Setup};
use toolscope::internals::engine::plan::Plan;
use toolscope::internals::engine::release::{Frontend, Release};

fn layer(kind: LayerKind, toml: &str) -> Arc<Layer> {
    Arc::new(Layer::new(kind, None, SettingsTable::from_toml("test", toml).unwrap()))
}

/// A plan in the terminal UI with the servers `local` and `web`, and a plugin with the server `brought`.
fn plan(requirements: &str) -> Plan {
    let servers = "[mcp_servers]\nlocal = { command = 'run', args = ['abc'] }\nweb.url = 'https://example.invalid/mcp'";
    let of_plugin = layer(LayerKind::Plugin, "mcp_servers.brought.command = 'run'");
    Plan::new(Setup {
        layers: vec![
            layer(LayerKind::User, servers),
            layer(LayerKind::Requirements, requirements),
        ],
        plugins: vec![Arc::new(Plugin::new("pots@shop", "pots".into(), of_plugin))],
        chosen_frontend: Some(Frontend::Tui),
        ..Setup::new(Release::newest())
    })
}

#[track_caller]
fn check_allowed(requirements: &str, expected: &[&str]) {
    let plan = plan(requirements);
    let allowed = plan.config.servers.values().filter(|server| server.is_on());
    let names: Vec<&str> = allowed.map(|server| server.name.as_str()).collect();
    assert_eq!(names, expected, "{requirements}");
}

#[test]
fn each_argument_needs_a_matcher_for_the_whole_of_it() {
    for (matchers, is_allowed) in [
        ("{ match = 'exact', value = 'abc' }", true),
        ("{ match = 'prefix', value = 'ab' }", true),
        ("{ match = 'regex', expression = 'a|abc' }", true),
        ("{ match = 'regex', expression = 'b' }", false),
        ("", false),
    ] {
        let expected: &[&str] = if is_allowed {
            &["brought", "local"]
        } else {
            &["brought"]
        };
        check_allowed(
            &format!("mcp_servers.local.identity.command = {{ executable = 'run', args = [{matchers}] }}"),
            expected,
        );
    }
    check_allowed("mcp_servers.local.identity.command = 'run'", &["brought", "local"]);
}

#[test]
fn a_url_may_be_a_matcher() {
    check_allowed(
        "mcp_servers.web.identity.url = { match = 'prefix', value = 'https://ex' }",
        &["brought", "web"],
    );
    check_allowed("mcp_servers.web.identity.url = 'https://ex'", &["brought"]);
}

#[test]
fn plugins_are_bound_by_their_own_list_or_by_an_empty_one() {
    let listing = |id: &str| format!("plugins.'{id}'.mcp_servers.brought.identity.command = 'run'");
    check_allowed(&listing("pots@shop"), &["brought", "local", "web"]);
    check_allowed(&listing("other@shop"), &["local", "web"]);
    check_allowed("[plugins.'other@shop'.mcp_servers]", &["brought", "local", "web"]);
    check_allowed("[mcp_servers]", &[]);
}

#[test]
fn a_matcher_that_is_not_valid_stops_codex() {
    let plan = plan("mcp_servers.web.identity.url = { match = 'regex', expression = '(' }");
    assert!(plan.refusals()[0].contains("mcp_servers.web"));
}

#[test]
fn any_list_leaves_out_the_terminal_uis_server() {
    let has_it = |requirements| {
        plan(requirements)
            .tool("mcp__codex_tui.fork_thread")
            .unwrap()
            .is_registered()
    };
    assert!(has_it("") && !has_it("mcp_servers.local.identity.command = 'run'"));
}
