//! Each kind of finding, from the smallest setup that has it.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use toolscope::internals::analysis::diagnose::check::{Finding, Harm, kind};
use toolscope::internals::analysis::fix::summary::{Checked, check};
use toolscope::internals::engine::history::Severity;
use toolscope::internals::engine::input::{
    ExtraTool, Layer, LayerKind, Listing, Server, ServerState, Setup, ToolEntry,
};
use toolscope::internals::engine::plan::Plan;
use toolscope::internals::engine::release::Exposure;
use toolscope::internals::engine::wire::WireName;

use super::{NEW, OLD, layer, server, setup, tool, with, with_parameter};
use crate::support::in_repository;

const DIRECT: &str = "model = 'gpt-5.5'\n";

pub(super) fn checked(setup: Setup) -> Checked {
    check(&Arc::new(Plan::new(setup)), &[])
}

/// `expected` has each finding's kind, and words that its message must hold.
#[track_caller]
pub(super) fn finds(setup: Setup, expected: &[(&str, &str)]) {
    let findings = checked(setup).findings;
    let found: Vec<_> = findings
        .iter()
        .map(|finding| (finding.kind.name, finding.message.as_str()))
        .collect();
    let agrees = |(found, wanted): (&(&str, &str), &(&str, &str))| found.0 == wanted.0 && found.1.contains(wanted.1);
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(agrees),
        "{found:#?}"
    );
}

pub(super) fn configured(config: &str) -> Setup {
    setup(NEW, &format!("{DIRECT}{config}"), &[tool("fire")])
}

pub(super) fn listing(tools: &[Value]) -> Setup {
    setup(NEW, DIRECT, tools)
}

fn relisted(mut setup: Setup, change: impl FnOnce(&mut Listing)) -> Setup {
    let mut listing = Listing::clone(setup.servers["kiln"].listing().unwrap());
    change(&mut listing);
    setup.add_server(Server {
        state: ServerState::Ready(Arc::new(listing)),
        ..server("kiln", &[])
    });
    setup
}

fn many(description: &str) -> Vec<Value> {
    (0..12)
        .map(|n| with(tool(&format!("pot{n}")), "description", description.into()))
        .collect()
}

#[test]
fn a_sound_setup_has_no_finding_and_a_choice_is_no_fault() {
    finds(configured(""), &[]);
    finds(
        configured("mcp_servers.kiln.disabled_tools = ['fire']"),
        &[("tool-filtered", "config.toml:2")],
    );
    finds(
        configured("mcp_servers.kiln.enabled = false"),
        &[("server-off", "turned off")],
    );
    let hidden = "mcp_servers.kiln.omit_tools_from = ['direct', 'deferred', 'code_mode']";
    finds(
        configured(hidden),
        &[("tool-filtered", "the request, the search and scripts")],
    );
}

#[test]
fn lost_tools_are_errors() {
    finds(
        listing(&[tool("fire"), tool("fire")]),
        &[("name-collision", "duplicate")],
    );
    finds(
        listing(&[with_parameter("fire", json!("string"))]),
        &[("schema-rejected", "/properties/p must be")],
    );
    finds(
        listing(&[tool("fire"), json!({"name": "torn"})]),
        &[("server-lost", "tools[1].inputSchema")],
    );
    finds(
        configured("mcp_servers.kiln.omit_tools_from = ['direct', 'deferred']"),
        &[("tool-unreachable", "direct mode")],
    );
    let second_page = |listing: &mut Listing| {
        listing
            .pages
            .push(vec![Arc::new(ToolEntry::from_value(&tool("glaze")))]);
    };
    finds(
        relisted(setup(OLD, DIRECT, &[tool("fire")]), second_page),
        &[("page-unread", "page 2")],
    );
}

#[test]
fn degraded_tools_are_warnings() {
    let huge = json!({"type": "string", "description": "clay ".repeat(1100)});
    finds(
        listing(&[with_parameter("fire", huge)]),
        &[("schema-compacted", "every parameter description")],
    );
    let bounded = json!({"type": "integer", "minimum": 1, "title": "Heat"});
    finds(
        listing(&[with_parameter("fire", bounded)]),
        &[("constraint-dropped", "drops minimum: 1 place")],
    );
    finds(
        listing(&[with_parameter("fire", json!({"description": "Heat"}))]),
        &[("parameter-untyped", "/properties/p")],
    );
    finds(listing(&[tool("fire-up")]), &[("tool-renamed", "mcp__kiln.fire_up")]);
    let smuggled = with(tool("fire"), "description", json!("Fires.\n\t\u{200b}\u{e0041}"));
    finds(
        listing(&[smuggled]),
        &[("invisible-characters", "in its description: U+200B, U+E0041")],
    );
    let late = |listing: &mut Listing| listing.added.push(Arc::new(ToolEntry::from_value(&tool("glaze"))));
    finds(relisted(configured(""), late), &[("tool-added-late", "list_changed")]);
    let options: Vec<String> = (0..3000).map(|n| format!("o{n}")).collect();
    let wide = setup(
        NEW,
        "",
        &[with_parameter("fire", json!({"type": "string", "enum": options}))],
    );
    finds(wide, &[("type-unknown", "unknown"), ("schema-compacted", "")]);
}

#[test]
fn servers_that_are_hard_to_come_by_are_warnings() {
    let told = |setup, text: &str| relisted(setup, |listing| listing.instructions = Some(text.into()));
    finds(told(configured(""), " "), &[("summary-missing", "no instructions")]);
    finds(
        told(configured(""), "# Kiln\nFires pots."),
        &[("summary-missing", "heading")],
    );
    finds(told(setup(OLD, DIRECT, &[tool("fire")]), "# Kiln\nFires pots."), &[]);
    finds(setup(OLD, "", &[tool("fire")]), &[("server-unannounced", "")]);
    finds(
        told(listing(&many("Shapes clay.")), "Begin with pot3."),
        &[("instructions-match-all", "all of its 12 tools: pot3")],
    );
    finds(
        listing(&[many(&"fire ".repeat(30)), vec![tool("fire")]].concat()),
        &[("name-not-found", "rank 13")],
    );
    let crowded = [many(&"fire up ".repeat(30)), vec![tool("fire_up")]].concat();
    finds(listing(&crowded), &[("name-not-found", "\"fire up\"")]);
    finds(
        setup(NEW, "", &many(&"clay ".repeat(1000))),
        &[("filter-cut", "of 12 tools survive")],
    );
    let mut slow = configured("");
    slow.add_server(Server {
        start_time: Some(Duration::from_secs(2)),
        ..server("kiln", &[&[tool("fire")]])
    });
    finds(slow, &[("slow-start", "2000 ms")]);
}

#[test]
fn settings_that_do_nothing_are_named() {
    finds(
        configured("modle = 'x'"),
        &[(
            "key-unknown",
            "config.toml:2: Codex ignores `modle`; did you mean `model`?",
        )],
    );
    finds(
        configured("[mcp_servers.kiln]\nweb_search = 'live'"),
        &[("key-unknown", "above the first [table]")],
    );
    finds(
        configured("[mcp_servers.kiln]\ndisabledTools = []"),
        &[("key-unknown", "`disabled_tools`?")],
    );
    finds(
        configured("features.tool_search = true"),
        &[("key-unknown", "has no effect")],
    );
    finds(
        configured("mcp_servers.kiln.disabled_tools = ['mcp__kiln__fire']"),
        &[("filter-unmatched", "mean `fire`?")],
    );
    let by_name = "features.code_mode.direct_only_tool_namespaces = ['kiln']";
    finds(configured(by_name), &[("filter-unmatched", "mean `mcp__kiln`?")]);
    finds(configured("web_search = true"), &[("config-refused", "config.toml:2")]);

    let mut overridden = configured("");
    overridden.layers.push(Arc::new(
        Layer::from_settings(LayerKind::CommandLine, &["features.gaols=true"]).unwrap(),
    ));
    finds(overridden, &[("config-refused", "`goals`?")]);
    let mut untrusted = configured("");
    untrusted.layers.push(layer(
        LayerKind::Project,
        "/shop/.codex/config.toml",
        "mcp_servers.wheel.command = 'w'",
    ));
    finds(untrusted, &[("server-lost", "not trusted"), ("layer-skipped", "/shop")]);
    finds(
        configured("mcp_servers.wheel.command = 'w'"),
        &[("server-unchecked", "not started")],
    );
}

#[test]
fn dynamic_tools_are_held_to_the_rules_of_the_app_server() {
    for (namespace, name, fault) in [
        ("functions", "note", "needs a namespace"),
        ("python", "run", "reserved"),
        ("diary", "a b", "letters"),
    ] {
        let mut setup = configured("");
        setup.tools.push(Arc::new(ExtraTool {
            exposure: Exposure::Deferred,
            ..ExtraTool::new(WireName::new(namespace, name))
        }));
        let first = checked(setup).findings.remove(0);
        assert!(
            first.kind == kind::DYNAMIC_TOOL_REFUSED && first.message.contains(fault),
            "{first:?}"
        );
    }
}

#[test]
fn another_provider_gets_warnings_with_the_settings_that_avoid_them() {
    let hazards = |config: &str| {
        let findings = checked(setup(
            NEW,
            &format!("model_provider = 'ollama'\n{config}"),
            &[tool(&"f".repeat(56))],
        ))
        .findings;
        let settings = |finding: &Finding| finding.change.as_ref().map(|change| change.words().join(" "));
        findings
            .iter()
            .map(|finding| (finding.kind.name, settings(finding).unwrap_or_default()))
            .collect::<Vec<_>>()
    };
    let direct = hazards(DIRECT);
    let kinds: Vec<_> = direct.iter().map(|(kind, _)| *kind).collect();
    assert_eq!(
        kinds,
        [
            "provider-namespaces",
            "provider-search-items",
            "provider-custom-tools",
            "provider-long-name",
            "provider-hosted-search"
        ]
    );
    assert!(
        direct[1].1.contains("direct_only_tool_namespaces") && direct[3].1.contains("non_prefixed"),
        "{direct:?}"
    );
    assert_eq!(direct[4].1, r#"web_search="disabled""#);
    assert!(hazards("").contains(&("provider-empty-description", r#"model="gpt-5.5""#.into())));
}

#[test]
fn a_bare_list_is_checked_for_both_kinds_of_model() {
    let mut bare = setup(NEW, "", &many(&"clay ".repeat(1000)));
    bare.layers = vec![Arc::new(
        Layer::from_settings(LayerKind::Assumed, &["model=gpt-5.5"]).unwrap(),
    )];
    assert_eq!(checked(bare.clone()).summary.lookups.len(), 2);
    let mut expected = vec![("siblings-alike", "100% alike"); 11];
    expected.push(("filter-cut", "with gpt-6.3-astra"));
    finds(bare, &expected);
}

#[test]
fn the_best_change_mends_an_error_before_it_saves_tokens() {
    let best = |setup| checked(setup).summary.best.unwrap().change.unwrap().words().join(" ");
    assert_eq!(
        best(configured("mcp_servers.kiln.omit_tools_from = ['direct', 'deferred']")),
        "mcp_servers.kiln.omit_tools_from=[]"
    );
    assert_eq!(best(configured("")), r#"mcp_servers.kiln.omit_tools_from=["deferred"]"#);
    assert_eq!(
        best(setup(NEW, "", &many(&"clay ".repeat(1000)))),
        "features.code_mode_tool_search=true"
    );
}

#[test]
fn kinds_are_in_order_of_harm_and_every_error_is_something_broken() {
    assert!(kind::ALL.is_sorted_by_key(|kind| kind.harm));
    for kind in kind::ALL.iter().filter(|kind| kind.severity == Severity::Error) {
        assert_eq!(kind.harm, Harm::Broken, "{}", kind.name);
    }
}

#[test]
fn every_kind_is_documented_with_its_severity() {
    let page = std::fs::read_to_string(in_repository("docs/check.md")).unwrap();
    let rows: Vec<_> = page.lines().filter(|line| line.starts_with("| `")).collect();
    assert_eq!(rows.len(), kind::ALL.len());
    for (row, kind) in rows.iter().zip(kind::ALL) {
        let columns = [json!(kind.severity), json!(kind.harm), json!(kind.actor)];
        let columns = columns.each_ref().map(|column| column.as_str().unwrap());
        let start = format!("| `{}` | {} |", kind.name, columns.join(" | "));
        assert!(row.starts_with(&start), "{row} should start with {start}");
    }
}
