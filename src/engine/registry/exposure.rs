//! Decides each tool's exposure: whether it may be listed, deferred, or called from scripts.

use super::{GateStep, Reason, Tool, ToolKind};
use crate::engine::config::{Config, Origin, Setting};
use crate::engine::input::Setup;
use crate::engine::release::{Exposure, Feature, Mode, Surface};

/// The setting that leaves every third-party tool to scripts, if it is in force.
pub fn strict_third_party(config: &Config) -> Option<Origin> {
    let strict = config.settings.feature(Feature::CodeModeOnlyStrict3pTools);
    if strict.value && config.mode.value == Mode::CodeModeOnly {
        Some(strict.origin)
    } else {
        None
    }
}

/// Sets the exposure of each tool, and records why.
pub fn grant(tools: &mut [Tool], config: &Config, setup: &Setup) {
    let strict = strict_third_party(config);
    for tool in tools {
        if let Some(&forced) = setup.exposures.get(&*tool.id) {
            tool.granted = forced;
            tool.steps.push(GateStep::note(Reason::Forced(forced)));
        } else if let Some(origin) = &strict
            && tool.is_third_party()
        {
            tool.granted = Exposure::Deferred;
            tool.steps
                .push(GateStep::note(Reason::StrictThirdParty(origin.clone())));
        } else if tool.server_order().is_some() {
            let omitted = match &tool.kind {
                ToolKind::Mcp { server, .. } => server.config.omit_tools_from.as_ref(),
                _ => None,
            };
            tool.granted = mcp_exposure(omitted, &tool.name.namespace, config, &mut tool.steps);
        } else if let Some(origin) = config.direct_only_namespaces.holding(&tool.name.namespace)
            && matches!(tool.granted, Exposure::Direct | Exposure::Deferred)
        {
            tool.granted = Exposure::DirectModelOnly;
            tool.steps.push(GateStep::note(Reason::DirectOnly(origin.clone())));
        } else {
            tool.steps.push(GateStep::pass(Reason::Granted(tool.granted)));
        }
    }
}

/// An MCP tool starts with all three surfaces, and each setting can only take some away.
fn mcp_exposure(
    omitted: Option<&Setting<Vec<Surface>>>,
    namespace: &str,
    config: &Config,
    steps: &mut Vec<GateStep>,
) -> Exposure {
    let mut direct = true;
    let mut deferred = true;
    let mut scripts = true;

    if let Some(omitted) = omitted
        && !omitted.value.is_empty()
    {
        direct = !omitted.value.contains(&Surface::Direct);
        deferred = !omitted.value.contains(&Surface::Deferred);
        scripts = !omitted.value.contains(&Surface::CodeMode);
        steps.push(GateStep::note(Reason::Omitted(omitted.origin.clone())));
    }
    if let Some(origin) = config.direct_only_namespaces.holding(namespace)
        && (deferred || scripts)
    {
        deferred = false;
        scripts = false;
        steps.push(GateStep::note(Reason::DirectOnly(origin.clone())));
    }

    if deferred {
        if !config.search.value {
            steps.push(GateStep::note(Reason::NoSearch(config.search.origin.clone())));
        } else if config.mode.value == Mode::CodeModeOnly && !scripts {
            steps.push(GateStep::note(Reason::NotDeferrable(config.mode.origin.clone())));
        } else {
            steps.push(GateStep::pass(Reason::Deferred(config.search.origin.clone())));
            return if scripts {
                Exposure::Deferred
            } else {
                Exposure::DeferredModelOnly
            };
        }
    }
    match (direct, scripts) {
        (true, true) => Exposure::Direct,
        (true, false) => Exposure::DirectModelOnly,
        (false, true) => Exposure::CodeModeOnly,
        (false, false) => Exposure::Hidden,
    }
}
