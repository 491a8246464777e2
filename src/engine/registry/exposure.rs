//! The exposure of each tool.

use super::{Reason, Step, Tool, ToolKind};
use crate::engine::config::{Config, Origin};
use crate::engine::input::Setup;
use crate::engine::release::{Exposure, Feature, Mode, Surface};

/// The setting that leaves every third-party tool to scripts, if it is in force.
pub fn strict_third_party(config: &Config) -> Option<Origin> {
    let strict = config.settings.feature(Feature::CodeModeOnlyStrict3pTools);
    (strict.value && config.mode.value == Mode::CodeModeOnly).then_some(strict.origin)
}

pub fn grant(tools: &mut [Tool], config: &Config, setup: &Setup) {
    let strict = strict_third_party(config);
    for tool in tools {
        if let Some(&forced) = setup.exposures.get(&*tool.id) {
            tool.granted = forced;
            tool.steps.push(Step::note(Reason::Forced(forced)));
        } else if let Some(origin) = strict.as_ref().filter(|_| tool.is_third_party()) {
            tool.granted = Exposure::Deferred;
            tool.steps.push(Step::note(Reason::StrictThirdParty(origin.clone())));
        } else if let ToolKind::Mcp { server, .. } = &tool.kind {
            let omitted = server
                .config
                .omit_tools_from
                .as_ref()
                .filter(|omitted| !omitted.value.is_empty());
            tool.steps
                .extend(omitted.map(|omitted| Step::note(Reason::Omitted(omitted.origin.clone()))));
            let omitted = omitted.map_or(&[][..], |omitted| &omitted.value);
            tool.granted = of_mcp_tool(&tool.name.namespace, omitted, config, &mut tool.steps);
        } else if let Some(origin) = config.direct_only_namespaces.holding(&tool.name.namespace)
            && matches!(tool.granted, Exposure::Direct | Exposure::Deferred)
        {
            tool.granted = Exposure::DirectModelOnly;
            tool.steps.push(Step::note(Reason::DirectOnly(origin.clone())));
        } else {
            tool.steps.push(Step::pass(Reason::Granted(tool.granted)));
        }
    }
}

fn of_mcp_tool(namespace: &str, omitted: &[Surface], config: &Config, steps: &mut Vec<Step>) -> Exposure {
    let [direct, mut deferred, mut scripts] =
        [Surface::Direct, Surface::Deferred, Surface::CodeMode].map(|surface| !omitted.contains(&surface));
    if let Some(origin) = config
        .direct_only_namespaces
        .holding(namespace)
        .filter(|_| deferred || scripts)
    {
        (deferred, scripts) = (false, false);
        steps.push(Step::note(Reason::DirectOnly(origin.clone())));
    }
    if deferred {
        let step = if !config.search.value {
            Step::note(Reason::NoSearch(config.search.origin.clone()))
        } else if config.mode.value == Mode::CodeModeOnly && !scripts {
            Step::note(Reason::NotDeferrable(config.mode.origin.clone()))
        } else {
            Step::pass(Reason::Deferred(config.search.origin.clone()))
        };
        deferred = matches!(step.reason, Reason::Deferred(_));
        steps.push(step);
    }
    match (deferred, direct, scripts) {
        (true, _, true) => Exposure::Deferred,
        (true, _, false) => Exposure::DeferredModelOnly,
        (false, true, true) => Exposure::Direct,
        (false, true, false) => Exposure::DirectModelOnly,
        (false, false, true) => Exposure::CodeModeOnly,
        (false, false, false) => Exposure::Hidden,
    }
}
