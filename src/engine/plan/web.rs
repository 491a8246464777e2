//! The gates of hosted `web_search`, in the order to check them.

use crate::engine::config::Config;
use crate::engine::input::{ExtraKind, Setup};
use crate::engine::registry::{Reason, Step, Tool, ToolKind};
use crate::engine::release::{Exposure, Feature, Reach, WebMode};
use crate::engine::wire::{FUNCTIONS, WireName};

pub fn hosted_search(tools: &[Tool], setup: &Setup, config: &Config) -> Tool {
    let is_extension = |tool: &Tool| tool.is_builtin() || tool.extra_kind() == Some(ExtraKind::Extension);
    let replaced = tools
        .iter()
        .any(|tool| tool.name.is("web", "run") && tool.is_registered() && is_extension(tool));
    let (lite, provider, mode) = (&config.lite, &config.provider.hosted_search, &config.web.mode);
    let enabler = if lite.value {
        lite.origin.clone()
    } else {
        config.settings.feature(Feature::StandaloneWebSearch).origin
    };
    let web_mode = Reason::WebMode(mode.value, mode.origin.clone());
    let gates = [
        (
            lite.value,
            Reason::Lite(lite.origin.clone()),
            Reason::NotLite(lite.origin.clone()),
        ),
        (setup.guardian, Reason::Guardian, Reason::NotGuardian),
        (
            !provider.value,
            Reason::ProviderLacks(provider.origin.clone()),
            Reason::ProviderHas(provider.origin.clone()),
        ),
        (replaced, Reason::ReplacedByWebRun(enabler), Reason::NotReplaced),
        (mode.value == WebMode::Disabled, web_mode.clone(), web_mode),
    ];

    let mut tool = Tool::new(
        ToolKind::Hosted,
        WireName::new(FUNCTIONS, "web_search"),
        Exposure::DirectModelOnly,
    );
    for (is_closed, closed, open) in gates {
        if is_closed {
            tool.withhold(closed);
        } else {
            tool.steps.push(Step::pass(open));
        }
    }
    if tool.is_registered() {
        tool.placement.listed = true;
        tool.steps.push(Step::pass(Reason::Reaches(Reach::Listed)));
    }
    tool
}
