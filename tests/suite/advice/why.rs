//! Gates, approvals, findability and fixes, case by case.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use toolscope::internals::analysis::diagnose::findability::{ProbeResult, attempt, by_own_name};
use toolscope::internals::analysis::diagnose::why::{Subject, Unnamed, Why};
use toolscope::internals::analysis::fix::{Proof, fixes};
use toolscope::internals::engine::input::{LayerKind, Plugin, Server, ServerState};
use toolscope::internals::engine::plan::Plan;
use toolscope::internals::engine::release::Reach;

use super::{NEW, OLD, kiln, layer, server, setup, subject, tool, with, with_parameter};

/// Each fix as `REACH: SET`, or `REACH: TEXT` if no setting does it.
#[track_caller]
fn check_fixes(plan: &Plan, name: &str, expected: &[&str]) {
    let shown = fixes(plan, &subject(plan, name)).into_iter().map(|fix| {
        format!(
            "{}: {}",
            fix.reach,
            if fix.is_settings { fix.set().join(" ") } else { fix.text }
        )
    });
    assert_eq!(shown.collect::<Vec<_>>(), expected);
}

fn cause(plan: &Plan, name: &str) -> String {
    Why::of(plan, &subject(plan, name)).cause()
}

#[test]
fn every_blocking_gate_is_named_and_the_first_decides() {
    let plan = kiln("model = 'gpt-5.5'\n[mcp_servers.kiln]\nenabled_tools = ['glaze']\ndisabled_tools = ['fire']");
    let why = Why::of(&plan, &subject(&plan, "fire"));
    let deciding = why
        .gates
        .iter()
        .find(|gate| gate.decides)
        .unwrap()
        .origin
        .as_ref()
        .unwrap();
    assert_eq!(
        deciding.to_string(),
        r#"mcp_servers.kiln.enabled_tools = ["glaze"] (config.toml:3)"#
    );
    assert!(why.cause().contains("not in enabled_tools") && why.cause().contains("in disabled_tools"));
    let both = r#"mcp_servers.kiln.enabled_tools=["glaze", "fire"] mcp_servers.kiln.disabled_tools=[]"#;
    let up_front = format!(r#"listed: {both} mcp_servers.kiln.omit_tools_from=["deferred"]"#);
    check_fixes(&plan, "fire", &[&format!("searchable: {both}"), &up_front]);
}

#[test]
fn a_scriptable_tool_can_be_declared_or_listed() {
    let omit = "mcp_servers.kiln.omit_tools_from";
    let expected = [
        format!(r#"declared: {omit}=["deferred"]"#),
        format!(r#"listed: {omit}=["deferred", "code_mode"]"#),
    ];
    let plan = kiln("");
    check_fixes(&plan, "fire", &[&expected[0], &expected[1]]);
    let fix = fixes(&plan, &subject(&plan, "fire")).remove(0);
    assert_eq!(
        fix.others.iter().map(|other| &*other.id).collect::<Vec<_>>(),
        ["kiln/glaze"]
    );
    assert!(fix.tokens.unwrap() > 0);
}

#[test]
fn a_tool_is_not_declared_for_scripts_that_cannot_run() {
    let listed = r#"listed: mcp_servers.kiln.omit_tools_from=["deferred", "code_mode"]"#;
    let expected = [
        "scriptable: features.code_mode_host=true",
        r#"searchable: model="gpt-5.5""#,
        listed,
    ];
    check_fixes(&kiln("features.code_mode_host = false"), "fire", &expected);
}

#[test]
fn a_server_that_never_started_gets_an_unproved_fix_for_every_gate() {
    let plan =
        kiln("model = 'gpt-5.5'\n[mcp_servers.wheel]\ncommand = 'w'\nenabled = false\ndisabled_tools = ['spin']");
    for name in ["wheel/spin", "mcp__wheel__spin", "mcp__wheel.spin"] {
        assert!(cause(&plan, name).contains("turned off") && cause(&plan, name).contains("disabled_tools"));
    }
    check_fixes(
        &plan,
        "wheel/spin",
        &["searchable: mcp_servers.wheel.enabled=true mcp_servers.wheel.disabled_tools=[]"],
    );
    check_fixes(&plan, "wheel", &["searchable: mcp_servers.wheel.enabled=true"]);
    assert_eq!(fixes(&plan, &subject(&plan, "wheel"))[0].proof, Proof::Assumed);
}

#[test]
fn a_required_server_that_fails_takes_every_tool_with_it() {
    let mut setup = setup(
        NEW,
        "model = 'llama3'\n[mcp_servers.wheel]\ncommand = 'w'\nrequired = true",
        &[tool("fire")],
    );
    setup.add_server(Server {
        state: ServerState::Failed("it exited".into()),
        ..server("wheel", &[])
    });
    let plan = Plan::new(setup);
    assert!(cause(&plan, "fire").contains("wheel is required"));
    check_fixes(&plan, "fire", &["listed: mcp_servers.wheel.required=false"]);
    check_fixes(
        &plan,
        "wheel/spin",
        &["listed: Fix the server or its entry in the config, so that it starts."],
    );
}

#[test]
fn a_required_server_is_mended_and_not_made_optional_for_its_own_tool() {
    let plan = Plan::new(setup(
        NEW,
        "mcp_servers.kiln.required = true",
        &[tool("fire"), json!({"name": "torn"})],
    ));
    check_fixes(
        &plan,
        "fire",
        &["scriptable: In the server, make tools[1].inputSchema an object."],
    );
}

#[test]
fn only_an_upgrade_or_the_server_helps_a_tool_on_a_later_page() {
    let mut setup = setup(OLD, "model = 'gpt-5.5'", &[]);
    setup.add_server(server("kiln", &[&[tool("fire")], &[tool("glaze")]]));
    let expected = [
        "searchable: Upgrade Codex to 0.177.3.",
        "searchable: In the server, send all tools on one page.",
    ];
    check_fixes(&Plan::new(setup), "glaze", &expected);
}

#[test]
fn a_rejected_schema_gets_its_correction() {
    let plan = Plan::new(setup(
        NEW,
        "",
        &[with_parameter("fire", json!({"type": "string", "required": true}))],
    ));
    let text =
        r#"scriptable: In the server, set inputSchema/required to ["p"], remove inputSchema/properties/p/required."#;
    check_fixes(&plan, "fire", &[text]);
}

#[test]
fn a_slow_server_and_a_large_schema_are_kept_whole() {
    let huge = with_parameter("fire", json!({"type": "string", "description": "clay ".repeat(1100)}));
    let mut setup = setup(NEW, "model = 'llama3'", &[]);
    setup.add_server(Server {
        start_time: Some(Duration::from_secs(3)),
        ..server("kiln", &[&[huge]])
    });
    let expected = "listed: mcp_servers.kiln.required=true mcp_servers.kiln.tool_input_schema_max_bytes=6000";
    check_fixes(&Plan::new(setup), "fire", &[expected]);
}

#[test]
fn the_searches_have_gates_and_fixes_too() {
    let plan = kiln("web_search = 'disabled'");
    check_fixes(&plan, "web_search", &[r#"listed: model="gpt-5.5" web_search="cached""#]);
    check_fixes(
        &plan,
        "tool_search",
        &[
            "declared: features.code_mode_tool_search=true",
            r#"listed: model="gpt-5.5""#,
        ],
    );
    assert!(cause(&plan, "web_search").starts_with("Responses Lite"));
}

#[test]
fn a_setting_that_an_administrator_pins_is_not_offered() {
    let mut setup = setup(NEW, "", &[tool("fire")]);
    setup.layers.push(layer(
        LayerKind::Managed,
        "managed.toml",
        "mcp_servers.kiln.disabled_tools = ['fire']",
    ));
    let expected = "unreachable: Ask the administrator to remove fire from disabled_tools.";
    check_fixes(&Plan::new(setup), "fire", &[expected]);
}

#[test]
fn the_older_release_takes_a_plugins_settings_only_from_a_file() {
    let fix_of = |release| {
        let mut setup = setup(release, "plugins.'pots@shop'.enabled = false", &[tool("fire")]);
        let layer = layer(LayerKind::Plugin, ".mcp.json", "mcp_servers.kiln.command = 'k'");
        setup
            .plugins
            .push(Arc::new(Plugin::new("pots@shop", "pots".into(), layer)));
        let plan = Plan::new(setup);
        fixes(&plan, &subject(&plan, "fire")).remove(0)
    };
    assert_eq!(fix_of(NEW).set(), ["plugins.pots@shop.enabled=true"]);
    assert_eq!(
        (fix_of(OLD).set(), &*fix_of(OLD).change.toml()),
        (vec![], "[plugins.\"pots@shop\"]\nenabled = true\n")
    );
}

#[test]
fn an_unknown_name_gets_the_nearest() {
    let plan = kiln("");
    assert_eq!(
        Subject::named(&plan, "glace"),
        Err(Unnamed::Unknown(vec![Arc::from("kiln/glaze")]))
    );
    assert_eq!(
        Subject::named(&plan, "kilns"),
        Err(Unnamed::Unknown(vec![Arc::from("kiln")]))
    );
}

/// The expected values are what both releases did under `codex exec`.
#[test]
fn approval_follows_annotations_mode_and_sandbox() {
    let needs = |release, config: &str, annotations: Value| {
        let plan = Plan::new(setup(
            release,
            config,
            &[with(tool("fire"), "annotations", annotations)],
        ));
        Why::of(&plan, &subject(&plan, "fire")).approval.is_some()
    };
    let both = |config, annotations: Value| [OLD, NEW].map(|release| needs(release, config, annotations.clone()));
    let harmless = json!({"destructiveHint": false, "openWorldHint": false});
    assert_eq!(both("", json!({})), [true, true]);
    assert_eq!(both("", json!({"destructiveHint": false})), [true, true]);
    assert_eq!(both("", harmless.clone()), [false, false]);
    assert_eq!(both("", json!({"readOnlyHint": true})), [false, false]);
    assert_eq!(
        both("", json!({"readOnlyHint": true, "destructiveHint": true})),
        [true, false]
    );
    assert_eq!(
        both("mcp_servers.kiln.default_tools_approval_mode = 'writes'", harmless),
        [true, true]
    );
    assert_eq!(
        both(
            "mcp_servers.kiln.default_tools_approval_mode = 'prompt'",
            json!({"readOnlyHint": true})
        ),
        [true, true]
    );
    assert_eq!(
        both("mcp_servers.kiln.tools.fire.approval_mode = 'approve'", json!({})),
        [false, false]
    );
    assert_eq!(both("sandbox_mode = 'danger-full-access'", json!({})), [false, true]);
    assert_eq!(
        both(
            "sandbox_mode = 'danger-full-access'\napproval_policy = 'never'",
            json!({})
        ),
        [false, false]
    );
}

#[test]
fn a_tool_can_be_outranked_for_its_own_name_or_cut_from_a_filter() {
    let rival = |n: usize| with(tool(&format!("t{n:02}")), "description", json!("t15 ".repeat(600)));
    let tools: Vec<Value> = (0..30).map(|n| if n == 15 { tool("t15") } else { rival(n) }).collect();

    let searching = Plan::new(setup(NEW, "model = 'gpt-5.5'", &tools));
    let at = searching.position("kiln/t15").unwrap();
    let tried = attempt(&searching, at, "the t15");
    assert!(matches!(tried.probes[0].outcome, ProbeResult::Ranked(standing) if standing.rank() == 30));
    assert!(tried.cut_off.is_some() && !tried.explanation.unwrap().words[0].1.counts());

    let filtering = Plan::new(setup(NEW, "", &tools));
    let at = filtering.position("kiln/t15").unwrap();
    assert_eq!(
        (filtering.tools[at].reach(), by_own_name(&filtering, at)[0].outcome),
        (Reach::Scriptable, ProbeResult::Cut(30))
    );
}
