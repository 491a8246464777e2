//! `why` shows what `check` finds, wherever it bears on the question, and each finding ends in something to do.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use toolscope::internals::analysis::diagnose::approval::Approver;
use toolscope::internals::analysis::diagnose::bearing::{findings_about, findings_about_unknown};
use toolscope::internals::analysis::diagnose::check::kind;
use toolscope::internals::analysis::diagnose::findability::named_misses;
use toolscope::internals::analysis::diagnose::why::Why;
use toolscope::internals::analysis::fix::fixes;
use toolscope::internals::analysis::fix::removal::removal;
use toolscope::internals::engine::input::{Layer, LayerKind, Server};
use toolscope::internals::engine::plan::Plan;
use toolscope::internals::engine::release::Frontend;
use toolscope::internals::ui::report::check::{Detail, check};

use super::check::{checked, configured, finds, listing};
use super::{NEW, kiln, server, setup, subject, tool, with, with_parameter};

const DIRECT: &str = "model = 'gpt-5.5'\n";
const OLLAMA: &str = "model = 'local'\nmodel_provider = 'ollama'\n";

fn kinds_about(plan: &Plan, name: &str) -> Vec<&'static str> {
    let findings = findings_about(plan, &subject(plan, name));
    findings.iter().map(|finding| finding.kind.name).collect()
}

#[test]
fn a_sound_tool_has_no_finding_even_beside_a_faulty_one() {
    let plan = Plan::new(listing(&[
        tool("fire"),
        with_parameter("glaze", json!({"type": "array"})),
    ]));
    assert!(kinds_about(&plan, "fire").is_empty());
    assert_eq!(kinds_about(&plan, "glaze"), ["type-wrong"]);
    assert_eq!(kinds_about(&plan, "kiln"), ["type-wrong"]);
}

#[test]
fn without_a_config_what_hinders_the_other_kind_of_model_is_shown_too() {
    let schema = json!({"type": "object", "properties": {"id": {"type": "string"}}, "oneOf": [{"required": ["id"]}]});
    let mut bare = listing(&[with(tool("fire"), "inputSchema", schema)]);
    bare.layers = vec![Arc::new(
        Layer::from_settings(LayerKind::Assumed, &["model=gpt-5.5"]).unwrap(),
    )];

    let in_check: Vec<_> = checked(bare.clone())
        .findings
        .iter()
        .map(|finding| finding.kind.name)
        .collect();
    assert!(in_check.contains(&"parameters-lost"), "{in_check:?}");
    assert_eq!(kinds_about(&Plan::new(bare), "fire"), in_check);
}

#[test]
fn a_hazard_of_the_provider_bears_on_the_tools_that_it_can_cost() {
    let plan = kiln(OLLAMA);
    assert_eq!(kinds_about(&plan, "fire"), ["provider-namespaces"]);
    assert_eq!(kinds_about(&plan, "web_search"), ["provider-hosted-search"]);
    assert!(kinds_about(&plan, "exec_command").is_empty());

    let with_scripts = kiln(&format!("{OLLAMA}features.code_mode_only = true"));
    assert_eq!(kinds_about(&with_scripts, "fire"), ["provider-custom-tools"]);
}

#[test]
fn a_setting_that_does_nothing_bears_on_what_it_was_meant_for() {
    let plan = kiln(&format!(
        "{DIRECT}web_serach = 'disabled'\nmcp_servers.kiln.disabledTools = ['fire']"
    ));
    assert_eq!(kinds_about(&plan, "fire"), ["key-unknown"]);
    assert_eq!(kinds_about(&plan, "web_search"), ["key-unknown"]);
    assert!(kinds_about(&plan, "exec_command").is_empty());

    finds(configured("tools.web_search = false"), &[("key-unknown", "stays on")]);
    finds(configured("tools.web_search = false\nweb_search = 'disabled'"), &[]);
}

#[test]
fn a_server_in_the_wrong_table_is_found_by_its_name() {
    for table in [
        "mcp.servers",
        "mcp",
        "mcpServers",
        "mcp-servers",
        "mcp_server",
        "projects.shop.mcp_servers",
    ] {
        let setup = configured(&format!("[{table}.wheel]\ncommand = 'wheel'"));
        finds(setup.clone(), &[("server-misplaced", "must be [mcp_servers.wheel]")]);
        assert_eq!(
            findings_about_unknown(&Plan::new(setup), "wheel/spin").len(),
            1,
            "{table}"
        );
    }
    finds(
        configured("[wheel]\ncommand = 'npx'\nargs = []"),
        &[("server-misplaced", "[wheel] must be")],
    );
    finds(
        configured("[statusline]\ncommand = 'date'"),
        &[("key-unknown", "statusline")],
    );
    finds(
        configured("[[hooks.Stop]]\nhooks = [{ type = 'command', command = 'true' }]"),
        &[],
    );
}

#[test]
fn a_key_is_sent_to_the_top_level_only_if_its_value_fits_there() {
    finds(configured("features.skills = true"), &[("key-unknown", "remove it")]);
    finds(configured("features.model = true"), &[("key-unknown", "remove it")]);
    finds(
        configured("mcp_servers.kiln.web_search = 'yes'"),
        &[("key-unknown", "remove it")],
    );
    finds(
        configured("features.hide_agent_reasoning = true"),
        &[("key-unknown", "belongs above")],
    );
}

#[test]
fn an_approval_is_a_dead_end_only_where_nobody_can_be_asked() {
    let approver = |frontend, config: &str| {
        let mut setup = configured(config);
        setup.chosen_frontend = Some(frontend);
        let plan = Plan::new(setup);
        Why::of(&plan, &subject(&plan, "fire")).approval.unwrap().approver
    };
    assert_eq!(approver(Frontend::Exec, ""), Approver::NobodyInExec);
    assert_eq!(approver(Frontend::Tui, ""), Approver::Person);
    assert_eq!(
        approver(Frontend::Tui, "approval_policy = 'never'"),
        Approver::NobodyByPolicy
    );
}

#[test]
fn a_slow_start_decides() {
    let mut slow = configured("");
    slow.add_server(Server {
        start_time: Some(Duration::from_secs(2)),
        ..server("kiln", &[&[tool("fire")]])
    });
    let plan = Plan::new(slow);
    let why = Why::of(&plan, &subject(&plan, "fire"));
    assert!(why.cause().contains("misses the first request"), "{}", why.cause());
    let deciding: Vec<_> = why
        .gates
        .iter()
        .filter(|gate| gate.decides)
        .map(|gate| &gate.text)
        .collect();
    assert_eq!(deciding, [&why.cause()]);
}

#[test]
fn a_remedy_says_what_else_the_provider_then_gets() {
    let findings = checked(setup(NEW, OLLAMA, &[tool("fire")])).findings;
    let catch = findings[0].catch.as_deref().unwrap();
    assert!(
        findings[0].kind == kind::PROVIDER_NAMESPACES && catch.contains("`custom`"),
        "{catch}"
    );

    let plan = kiln(&format!("{OLLAMA}web_search = 'disabled'"));
    let fix = fixes(&plan, &subject(&plan, "web_search")).remove(0);
    assert!(fix.catch.unwrap().contains("hosted `web_search`"));
}

#[test]
fn a_union_at_the_root_can_be_turned_off_for_another_provider() {
    let union = with(tool("find"), "inputSchema", json!({"anyOf": [{"type": "object"}]}));
    let findings = checked(setup(NEW, OLLAMA, &[union, tool("fire")])).findings;
    let finding = findings
        .iter()
        .find(|finding| finding.kind == kind::PROVIDER_SCHEMA_ROOT)
        .unwrap();
    assert_eq!(
        finding.change.as_ref().unwrap().words(),
        [r#"mcp_servers.kiln.disabled_tools=["find"]"#]
    );
}

#[test]
fn whatever_the_model_can_reach_has_a_setting_that_removes_it() {
    let plan = kiln(&format!("{DIRECT}mcp_servers.kiln.disabled_tools = ['glaze']"));
    let setting = |name| removal(&plan, &subject(&plan, name)).map(|removal| removal.change.words().join(" "));
    assert_eq!(
        setting("fire").unwrap(),
        r#"mcp_servers.kiln.disabled_tools=["glaze", "fire"]"#
    );
    assert_eq!(setting("kiln").unwrap(), "mcp_servers.kiln.enabled=false");
    assert_eq!(setting("web_search").unwrap(), r#"web_search="disabled""#);
    assert_eq!(setting("exec_command").unwrap(), "features.shell_tool=false");
    assert_eq!(setting("glaze"), None);

    // Codex's default model searches with web.run, though it lacks the tool that people ask about.
    let plan = kiln("");
    let hosted = subject(&plan, "web_search");
    assert_eq!(Why::of(&plan, &hosted).replaced_by.as_deref(), Some("web.run"));
    assert_eq!(
        removal(&plan, &hosted).unwrap().change.words(),
        [r#"web_search="disabled""#]
    );
}

#[test]
fn a_costly_setting_says_so_and_is_not_the_best_change() {
    let huge = json!({"type": "string", "description": "clay ".repeat(3000)});
    let config = format!("{DIRECT}mcp_servers.kiln.omit_tools_from = ['deferred']");
    let tools = [with_parameter("fire", huge)];
    let deferred = Plan::new(setup(NEW, DIRECT, &tools));
    let fix = fixes(&deferred, &subject(&deferred, "fire")).remove(0);
    assert!(fix.catch.unwrap().contains("reads 3,0"));

    let checked = checked(setup(NEW, &config, &tools));
    assert!(checked.findings[0].catch.as_ref().unwrap().contains("adds up to 3,0"));
    assert!(checked.summary.best.is_none());
}

#[test]
fn a_large_report_folds_the_least_serious_until_it_fits() {
    let faults = [
        json!("string"),
        json!({"type": "array"}),
        json!({"description": "Heat"}),
        json!({"minimum": 1}),
    ];
    let mut large = configured("modle = 'x'");
    for number in 0..6 {
        let tools: Vec<Value> = (0..12)
            .map(|n| with_parameter(&format!("pot-{n}"), faults[n % 4].clone()))
            .collect();
        large.add_server(server(&format!("shop{number}"), &[&tools]));
    }
    let plan = Arc::new(Plan::new(large.clone()));
    let checked = checked(large);

    let short = check(&plan, &checked, Detail::Short { width: 200 }).to_string();
    assert!(short.lines().count() <= 45, "{short}");
    for findings in checked.groups() {
        assert!(short.contains(findings[0].kind.name), "{short}");
    }
    assert!(
        short.contains(kind::SCHEMA_REJECTED.advice) && !short.contains(kind::TOOL_RENAMED.advice),
        "{short}"
    );

    let all = check(&plan, &checked, Detail::All).to_string();
    assert!(checked.findings.iter().all(|finding| all.contains(&finding.message)));
}

#[test]
fn a_search_points_out_only_the_named_tools_that_it_misses() {
    let mut tools: Vec<Value> = (0..9)
        .map(|n| {
            with(
                tool(&format!("pot{n}")),
                "description",
                "fire_up fire up ".repeat(30 + n).into(),
            )
        })
        .collect();
    tools.extend([tool("fire_up"), tool("vent")]);
    let plan = Plan::new(listing(&tools));
    let missed = |query: &str| -> Vec<String> {
        let misses = named_misses(&plan, query, &plan.corpus.search(query, 8, 0).hits);
        misses.iter().map(|miss| plan.tools[miss.tool].id.to_string()).collect()
    };
    assert_eq!(missed("please run `fire_up`."), ["kiln/fire_up"]);
    assert_eq!(missed("fire up"), ["kiln/fire_up"]);
    assert!(missed("vent").is_empty());
}
