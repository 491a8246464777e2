//! Switches, the changes between two plans, the matrix and the remedies.

use serde_json::Value;
use toolscope::internals::analysis::compare::matrix::matrix;
use toolscope::internals::analysis::fix::whole_setup::setup_fixes;
use toolscope::internals::analysis::what_if::effects::changed_tools;
use toolscope::internals::analysis::what_if::switches::switches;
use toolscope::internals::engine::plan::{Plan, WhatIf};
use toolscope::internals::engine::release::Reach;

use super::{NEW, OLD, kiln, setup, tool};

#[test]
fn every_switch_takes_effect_and_is_accepted() {
    for (release, config) in [
        (NEW, ""),
        (
            OLD,
            "model = 'gpt-5.5'\nfeatures.code_mode.excluded_tool_namespaces = []",
        ),
    ] {
        let plan = Plan::new(setup(release, config, &[tool("fire")]));
        for switch in switches(&plan, plan.position("kiln/fire")) {
            let after = Plan::new(WhatIf::default().and(&switch.change).apply(&plan.setup));
            assert_eq!(after.refusals(), [""; 0], "{}", switch.label);
            let offered = switches(&after, after.position("kiln/fire"));
            let choice = switch.label.split(',').next().unwrap();
            let again = offered
                .iter()
                .find(|again| again.group == switch.group && again.label == choice);
            assert!(
                again.is_none_or(|again| again.is_current),
                "{} is still on offer",
                switch.label
            );
            assert_eq!(again.is_none(), switch.label.contains(": turn "), "{}", switch.label);
        }
    }
}

#[test]
fn only_tools_that_differ_count_as_changed() {
    let (before, after) = (kiln(""), kiln("mcp_servers.kiln.disabled_tools = ['fire']"));
    let changed = changed_tools(&before, &after);
    let moves: Vec<_> = changed
        .iter()
        .map(|tool| (&*tool.id, tool.before.reach, tool.after.reach))
        .collect();
    assert_eq!(moves, [("kiln/fire", Reach::Scriptable, Reach::Unreachable)]);
    let renamed = changed_tools(&before, &kiln("features.non_prefixed_mcp_tool_names = true"));
    assert!(renamed.len() == 2 && !renamed[0].changes_reach());
}

#[test]
fn the_matrix_gathers_models_that_are_alike() {
    let matrix = matrix(&kiln(""));
    let columns: Vec<_> = matrix
        .columns
        .iter()
        .map(|column| (&*column.models[0], Vec::from_iter(column.cells[0].clone())))
        .collect();
    let expected = [
        ("gpt-6.3-astra", Reach::Scriptable),
        ("gpt-5.5", Reach::Searchable),
        ("unknown-model", Reach::Listed),
    ];
    assert_eq!(columns, expected.map(|(model, reach)| (model, vec![(reach, 2)])));
}

#[test]
fn pinning_costs_less_than_showing_the_server() {
    let tools: Vec<Value> = (0..40).map(|n| tool(&format!("pot{n}"))).collect();
    let plan = Plan::new(setup(NEW, "", &tools));
    let remedies = setup_fixes(&plan, &[plan.position("kiln/pot7").unwrap()]);
    let rows: Vec<_> = remedies
        .iter()
        .map(|remedy| (&*remedy.title, remedy.tools, remedy.reach))
        .collect();
    let expected = [
        ("Search inside scripts", 40, Reach::Searchable),
        ("Use gpt-5.5, with tool_search", 40, Reach::Searchable),
        ("Pin 1 tool of kiln", 1, Reach::Declared),
        ("Declare kiln", 40, Reach::Declared),
        ("List kiln", 40, Reach::Listed),
    ];
    assert_eq!(rows, expected);
    assert!(0 < remedies[2].tokens && remedies[2].tokens * 20 < remedies[3].tokens);
    let pinned = Plan::new(remedies[2].what_if.apply(&plan.setup));
    assert_eq!(pinned.tool("kiln_hot/pot7").unwrap().reach(), Reach::Declared);
}
