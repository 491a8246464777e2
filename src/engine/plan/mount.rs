//! Adds `exec`, `wait` and `tool_search` to the registered tools, and removes any tool that has one of their names.

use crate::engine::config::Config;
use crate::engine::input::Setup;
use crate::engine::registry::{GateStep, Reason, Tool, ToolIndex, ToolKind};
use crate::engine::release::{Builtin, Exposure, Feature, Mode};
use crate::engine::wire::{FUNCTIONS, WireName};

const TOOL_SEARCH: &str = "tool_search";

/// How the model is offered `tool_search`.
#[derive(Clone, Copy, Default)]
pub struct SearchOffer {
    pub registered: bool,
    pub listed: bool,
    pub nested: bool,
}

impl SearchOffer {
    /// What the model is offered as soon as any tool is deferred.
    pub fn possible(config: &Config) -> Self {
        if !config.search.value {
            return Self::default();
        }
        let in_scripts = config.settings.feature(Feature::CodeModeToolSearch).value && config.mode.value.runs_scripts();
        let direct_only = in_scripts && config.direct_only_namespaces.holding(FUNCTIONS).is_some();
        Self {
            registered: true,
            listed: config.mode.value != Mode::CodeModeOnly || direct_only,
            nested: in_scripts && !direct_only && config.excluded_namespaces.holding(FUNCTIONS).is_none(),
        }
    }
}

/// Puts `exec` and `wait` first and `tool_search` last. Returns the position of `tool_search`.
pub fn mount(tools: &mut Vec<Tool>, setup: &Setup, config: &Config) -> ToolIndex {
    let harness = &setup.release.harness;
    let has_deferred_tools = tools.iter().any(Tool::is_deferred);
    let mounts_search = has_deferred_tools && config.search.value;
    let runs_scripts = config.mode.value.runs_scripts();

    for tool in tools.iter_mut().filter(|tool| tool.is_registered()) {
        let name = &tool.name;
        if mounts_search && (name.is(FUNCTIONS, TOOL_SEARCH) || &*name.namespace == TOOL_SEARCH) {
            tool.remove(Reason::TakenBySearch);
        } else if runs_scripts && (name.is(FUNCTIONS, &harness.exec.name) || name.is(FUNCTIONS, &harness.wait.name)) {
            tool.remove(Reason::TakenByCodeMode);
        }
    }
    tools.splice(
        ..0,
        [
            code_mode_tool(&harness.exec, config),
            code_mode_tool(&harness.wait, config),
        ],
    );

    let mut search = search_tool(setup, config);
    if search.is_registered() && !has_deferred_tools {
        search.withhold(Reason::NothingDeferred);
    }
    let position = ToolIndex::new(tools.len());
    tools.push(search);
    position
}

fn code_mode_tool(facts: &'static Builtin, config: &Config) -> Tool {
    let kind = ToolKind::Builtin { group: None, facts };
    let mut tool = Tool::new(kind, WireName::new(FUNCTIONS, &facts.name), Exposure::DirectModelOnly);
    if !config.mode.value.runs_scripts() {
        tool.withhold(Reason::NoCodeMode(config.mode.origin.clone()));
    }
    tool
}

fn search_tool(setup: &Setup, config: &Config) -> Tool {
    let kind = ToolKind::Search(&setup.release.harness.tool_search);
    let mut tool = Tool::new(kind, WireName::new(FUNCTIONS, TOOL_SEARCH), Exposure::Direct);
    if setup.guardian {
        tool.withhold(Reason::Guardian);
    }
    let origin = config.search.origin.clone();
    if config.search.value {
        tool.steps.push(GateStep::pass(Reason::Search(origin)));
    } else {
        tool.withhold(Reason::NoSearch(origin));
    }
    tool
}
