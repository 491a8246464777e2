//! Adds the tools of the request's own machinery, `exec`, `wait` and `tool_search`, and removes what is in their way.

use crate::engine::config::Config;
use crate::engine::input::Setup;
use crate::engine::registry::{Reason, Step, Tool, ToolKind};
use crate::engine::release::{Exposure, Feature, Mode};
use crate::engine::wire::{FUNCTIONS, WireName};

const TOOL_SEARCH: &str = "tool_search";

/// How the model is offered the search, if it is registered.
#[derive(Clone, Copy, Default)]
pub struct SearchOffer {
    pub registered: bool,
    pub listed: bool,
    pub nested: bool,
}

impl SearchOffer {
    /// What the model is offered as soon as anything is deferred.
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

pub fn mount(tools: &mut Vec<Tool>, setup: &Setup, config: &Config) -> SearchOffer {
    let harness = &setup.release.harness;
    let defers = tools
        .iter()
        .any(|tool| tool.exposure().is_some_and(Exposure::is_deferred));
    let offer = if defers {
        SearchOffer::possible(config)
    } else {
        SearchOffer::default()
    };
    let scripts = config.mode.value.runs_scripts();

    for tool in tools.iter_mut().filter(|tool| tool.is_registered()) {
        if offer.registered && (tool.name.is(FUNCTIONS, TOOL_SEARCH) || &*tool.name.namespace == TOOL_SEARCH) {
            tool.remove(Reason::TakenBySearch);
        } else if scripts
            && [&harness.exec, &harness.wait]
                .iter()
                .any(|own| tool.name.is(FUNCTIONS, &own.name))
        {
            tool.remove(Reason::TakenByCodeMode);
        }
    }

    let runners = [&harness.exec, &harness.wait].map(|facts| {
        let kind = ToolKind::Builtin { group: None, facts };
        let mut tool = Tool::new(kind, WireName::new(FUNCTIONS, &facts.name), Exposure::DirectModelOnly);
        if !scripts {
            tool.withhold(Reason::NoCodeMode(config.mode.origin.clone()));
        }
        tool
    });
    tools.splice(..0, runners);
    tools.push(search_tool(defers, setup, config));
    offer
}

fn search_tool(defers: bool, setup: &Setup, config: &Config) -> Tool {
    let kind = ToolKind::Search(&setup.release.harness.tool_search);
    let mut tool = Tool::new(kind, WireName::new(FUNCTIONS, TOOL_SEARCH), Exposure::Direct);
    let origin = config.search.origin.clone();
    if setup.guardian {
        tool.withhold(Reason::Guardian);
    }
    if config.search.value {
        tool.steps.push(Step::pass(Reason::Search(origin)));
    } else {
        tool.withhold(Reason::NoSearch(origin));
    }
    if config.search.value && !setup.guardian && !defers {
        tool.withhold(Reason::NothingDeferred);
    }
    tool
}
