//! Decides whether the request has the provider's hosted `web_search`.

use crate::engine::config::{Config, Origin};
use crate::engine::input::{ExtraKind, Setup};
use crate::engine::registry::{GateStep, Reason, Tool, ToolKind};
use crate::engine::release::{Exposure, Feature, Reach, WebMode};
use crate::engine::wire::{FUNCTIONS, WireName};

/// The hosted tool, with one step for each condition that it must meet.
pub fn hosted_search(tools: &[Tool], setup: &Setup, config: &Config) -> Tool {
    let mut tool = Tool::new(
        ToolKind::Hosted,
        WireName::new(FUNCTIONS, "web_search"),
        Exposure::DirectModelOnly,
    );

    let lite = &config.lite;
    if lite.value {
        tool.withhold(Reason::Lite(lite.origin.clone()));
    } else {
        tool.steps.push(GateStep::pass(Reason::NotLite(lite.origin.clone())));
    }

    if setup.guardian {
        tool.withhold(Reason::Guardian);
    } else {
        tool.steps.push(GateStep::pass(Reason::NotGuardian));
    }

    let provider_has_it = &config.provider.hosted_search;
    if provider_has_it.value {
        tool.steps
            .push(GateStep::pass(Reason::ProviderHas(provider_has_it.origin.clone())));
    } else {
        tool.withhold(Reason::ProviderLacks(provider_has_it.origin.clone()));
    }

    if tools.iter().any(replaces_hosted_search) {
        tool.withhold(Reason::ReplacedByWebRun(what_enables_web_run(config)));
    } else {
        tool.steps.push(GateStep::pass(Reason::NotReplaced));
    }

    let mode = &config.web.mode;
    let mode_reason = Reason::WebMode(mode.value, mode.origin.clone());
    if mode.value == WebMode::Disabled {
        tool.withhold(mode_reason);
    } else {
        tool.steps.push(GateStep::pass(mode_reason));
    }

    if tool.is_registered() {
        tool.placement.listed = true;
        tool.steps.push(GateStep::pass(Reason::Reaches(Reach::Listed)));
    }
    tool
}

/// Only an extension's `web.run` replaces it. An MCP tool or a dynamic tool of that name does not.
fn replaces_hosted_search(tool: &Tool) -> bool {
    let is_extension = tool.is_builtin() || tool.extra_kind() == Some(ExtraKind::Extension);
    is_extension && tool.is_registered() && tool.name.is("web", "run")
}

fn what_enables_web_run(config: &Config) -> Origin {
    if config.lite.value {
        config.lite.origin.clone()
    } else {
        config.settings.feature(Feature::StandaloneWebSearch).origin
    }
}
