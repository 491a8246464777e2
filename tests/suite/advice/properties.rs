//! Over random setups: every tool has a cause, and every fix gives the reach that it promises.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use serde_json::json;
use toolscope::internals::analysis::diagnose::why::{Subject, Why};
use toolscope::internals::analysis::fix::summary::check;
use toolscope::internals::analysis::fix::{Fix, Goal, Proof, fixes};
use toolscope::internals::engine::input::{Capabilities, ExtraTool, Layer, LayerKind, Setup};
use toolscope::internals::engine::plan::Plan;
use toolscope::internals::engine::registry::{GateResult, Status, ToolIndex};
use toolscope::internals::engine::release::{Exposure, Reach, Release};
use toolscope::internals::engine::wire::WireName;

use super::{NEW, OLD, server, tool, with, with_parameter};

const SERVERS: [&str; 4] = ["kiln", "tea-room", "functions", "docs.rs"];
const MODELS: [&str; 4] = ["gpt-5.5", "gpt-5.6-sol", "gpt-5.6-luna", "llama3"];
const SETTINGS: [&str; 22] = [
    "features.code_mode=true",
    "features.code_mode_only=true",
    "features.code_mode_host=false",
    "features.code_mode_tool_search=true",
    "features.code_mode_only_strict_3p_tools=true",
    "features.code_mode.excluded_tool_namespaces=['mcp__kiln', 'diary']",
    "features.code_mode.direct_only_tool_namespaces=['mcp__tea_room', 'functions']",
    "features.non_prefixed_mcp_tool_names=true",
    "features.tool_registry.error_on_tool_collisions=true",
    "features.standalone_web_search=true",
    "features.shell_tool=false",
    "features.goals=false",
    "features.multi_agent_v2=true",
    "agents.enabled=false",
    "web_search=disabled",
    "model_provider=ollama",
    "model_provider=amazon-bedrock-runtime",
    "mcp_servers.kiln.enabled=false",
    "mcp_servers.kiln.required=true",
    "mcp_servers.kiln.enabled_tools=['fire', 'exec']",
    "mcp_servers.kiln.disabled_tools=['fire', 'huge']",
    "mcp_servers.tea-room.enabled_tools=[]",
];

#[derive(Clone, Debug)]
struct Recipe {
    release: &'static str,
    settings: Vec<String>,
    /// Each with its tools, the size of its first page, and its `omit_tools_from`.
    servers: Vec<(&'static str, Vec<serde_json::Value>, usize, Vec<&'static str>)>,
    dynamic: Vec<(&'static str, &'static str, Exposure)>,
    /// Most values change nothing.
    twist: u8,
}

fn recipes() -> impl Strategy<Value = Recipe> {
    let entries = vec![
        tool("fire"),
        tool("fire"),
        tool("exec"),
        tool("view_image"),
        with(tool("panel"), "_meta", json!({"ui": {"visibility": ["app"]}})),
        with_parameter("strict", json!({"type": "string", "required": true})),
        with_parameter("huge", json!({"type": "string", "description": "clay ".repeat(1100)})),
        with(tool("torn"), "title", json!(7)),
    ];
    let omitted = subsequence(vec!["direct", "deferred", "code_mode"], 0..=3);
    let one_server = (select(&SERVERS[..]), subsequence(entries, 1..=2), 1..4_usize, omitted);
    let dynamic = (
        select(&["functions", "diary", "tool_search"][..]),
        select(&["note", "wait"][..]),
        select(Exposure::ALL),
    );
    let parts = (
        select(&[OLD, NEW][..]),
        select(&MODELS[..]),
        subsequence(SETTINGS.to_vec(), 0..=4),
        prop::collection::vec(one_server, 1..=2),
        prop::collection::vec(dynamic, 0..=1),
        0..24_u8,
    );
    parts.prop_map(|(release, model, settings, servers, dynamic, twist)| {
        let settings = settings
            .into_iter()
            .map(str::to_owned)
            .chain([format!("model={model}")])
            .collect();
        Recipe { release, settings, servers, dynamic, twist }
    })
}

impl Recipe {
    fn setup(&self) -> Setup {
        let mut setup = Setup::new(Release::nearest(self.release).unwrap());
        let defined = ["kiln", "tea-room"].map(|name| format!("mcp_servers.{name}.command=run"));
        for settings in [&defined[..], &self.settings] {
            setup
                .layers
                .push(Arc::new(Layer::from_settings(LayerKind::User, settings).unwrap()));
        }
        for (name, tools, first_page, omitted) in &self.servers {
            let (first, rest) = tools.split_at(tools.len().min(*first_page));
            setup.add_server(server(name, &[first, rest]));
            let config = format!("mcp_servers.{name:?}.omit_tools_from = {omitted:?}");
            setup
                .layers
                .push(super::layer(LayerKind::Profile, "work.config.toml", &config));
        }
        for &(namespace, name, exposure) in &self.dynamic {
            setup.tools.push(Arc::new(ExtraTool {
                exposure,
                ..ExtraTool::new(WireName::new(namespace, name))
            }));
        }
        setup.guardian = self.twist == 0;
        let capability =
            ["namespace_tools", "supports_search_tool", "web_search"].get(usize::from(self.twist).wrapping_sub(1));
        setup.capabilities = capability.map_or_else(Capabilities::default, |name| Capabilities::only(name, false));
        setup
    }
}

fn for_random_setups(cases: u32, test: impl Fn(&Recipe, Arc<Plan>)) {
    let config = Config {
        cases,
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Config::default()
    };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let run = |recipe: Recipe| {
        test(&recipe, Arc::new(Plan::new(recipe.setup())));
        Ok(())
    };
    runner.run(&recipes(), run).unwrap();
}

#[test]
fn every_tool_has_a_cause() {
    for_random_setups(300, |_, plan| {
        for at in ToolIndex::all(&plan.tools) {
            let why = Why::of(&plan, &Subject::Tool(at));
            let blocks = why.gates.iter().filter(|gate| gate.verdict == GateResult::Block);
            let deciding: Vec<_> = why.gates.iter().filter(|gate| gate.decides).collect();
            assert_eq!(deciding.len(), 1, "{why:#?}");
            assert_eq!(
                deciding[0].verdict == GateResult::Block,
                why.reach == Reach::Unreachable,
                "{why:#?}"
            );
            assert!(!why.cause().is_empty() && blocks.into_iter().all(|gate| why.cause().contains(&gate.text)));
        }
    });
}

/// Applies a fix as a user would: its settings on the command line, or else the change that it describes.
fn applied(plan: &Plan, fix: &Fix) -> Plan {
    if !fix.is_settings {
        return Plan::new(fix.what_if.apply(&plan.setup));
    }
    let mut setup = plan.setup.clone();
    setup.layers.push(Arc::new(
        Layer::from_settings(LayerKind::CommandLine, &fix.set()).unwrap(),
    ));
    Plan::new(setup)
}

#[test]
fn every_fix_gives_the_reach_that_it_promises() {
    let tried = RefCell::new(BTreeSet::new());
    for_random_setups(120, |recipe, plan| {
        let own = ToolIndex::enumerate(&plan.tools)
            .filter(|(_, tool)| tool.is_builtin())
            .map(|(at, _)| at);
        let some_own = own
            .rev()
            .enumerate()
            .filter(|(nth, _)| *nth < 2 || nth % 24 == usize::from(recipe.twist));
        let others = ToolIndex::all(&plan.tools).filter(|&at| !plan.tools[at].is_builtin());
        for at in others.chain(some_own.map(|(_, at)| at)) {
            let (id, before) = (&plan.tools[at].id, Why::of(&plan, &Subject::Tool(at)).reach);
            let fixes = fixes(&plan, &Subject::Tool(at));
            assert!(
                before != Reach::Unreachable || !fixes.is_empty(),
                "{id} has no fix, and no word on why not"
            );
            for fix in fixes.iter().filter(|fix| fix.proof == Proof::Planned) {
                let after = applied(&plan, fix);
                let namesakes = ToolIndex::all(&after.tools).filter(|&at| after.tools[at].id == *id);
                let reaches: Vec<_> = namesakes.map(|at| Why::of(&after, &Subject::Tool(at)).reach).collect();
                assert!(
                    reaches.contains(&fix.reach),
                    "{id}: `{}` gives {reaches:?}, not {}",
                    fix.text,
                    fix.reach
                );
                assert!(
                    fix.reach < before || fix.goal == Goal::Intact,
                    "{id}: `{}` gains nothing",
                    fix.text
                );
                tried.borrow_mut().extend(fix.subjects.clone());
            }
        }
    });
    assert!(
        tried.borrow().len() >= 25,
        "the setups call for too few kinds of fix: {tried:?}"
    );
}

#[test]
fn a_check_accounts_for_every_lost_tool() {
    for_random_setups(80, |_, plan| {
        let findings = check(&plan, &[]).findings;
        let lost = plan
            .tools
            .iter()
            .filter(|tool| !tool.is_builtin() && tool.status != Status::Absent);
        for tool in lost.filter(|tool| tool.reach() == Reach::Unreachable) {
            let is_gone = tool.server().is_some_and(|server| server.obstacle().is_some());
            let mut named = findings
                .iter()
                .filter(|finding| finding.source.as_deref() == Some(tool.source()));
            assert!(
                named.any(|finding| is_gone || finding.tool.as_ref() == Some(&tool.id)),
                "{}",
                tool.id
            );
        }
    });
}
