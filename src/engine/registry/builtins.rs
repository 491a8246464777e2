//! Which of Codex's own tools a setup has.

use super::{Reason, Tool, ToolKind};
use crate::engine::config::{Config, Origin, ServerConfig};
use crate::engine::input::Setup;
use crate::engine::release::{BuiltinGroup, Exposure, Feature, Need, WebMode};
use crate::engine::wire::{FUNCTIONS, WireName};

pub fn group_tools(group: &'static BuiltinGroup, config: &Config) -> impl Iterator<Item = Tool> {
    let namespace = group.namespace.as_deref().unwrap_or(FUNCTIONS);
    let judged = group.rules.iter().map(|rule| {
        let failed = rule
            .needs
            .iter()
            .filter_map(|need| match check(need, namespace, config) {
                (true, _) => None,
                (false, origin) => Some(Reason::Unmet(need, origin)),
            });
        (rule.exposure, failed.collect::<Vec<_>>())
    });
    let judged: Vec<_> = judged.collect();
    // The first rule that holds; failing that, the last of those that come closest.
    let holding = judged.iter().find(|(_, failed)| failed.is_empty());
    let closest = holding.or_else(|| judged.iter().rev().min_by_key(|(_, failed)| failed.len()));
    let (exposure, failed) = closest.cloned().unwrap_or((Exposure::Direct, Vec::new()));
    group.tools.iter().map(move |facts| {
        let kind = ToolKind::Builtin { group: Some(group), facts };
        let mut tool = Tool::new(kind, WireName::new(namespace, &facts.name), exposure);
        failed.iter().for_each(|reason| tool.withhold(reason.clone()));
        tool
    })
}

/// Whether the need is met, and the setting that decides that.
fn check(need: &Need, namespace: &str, config: &Config) -> (bool, Option<Origin>) {
    let model = &config.model;
    let (met, origin) = match need {
        Need::On(key) | Need::Off(key) => {
            let switch = config.settings.switch(key);
            (switch.value == matches!(need, Need::On(_)), switch.origin)
        }
        Need::Extra(names) => {
            let listed = &model.facts.experimental_supported_tools;
            (
                names.iter().any(|name| listed.contains(name)),
                model.fact("experimental_supported_tools", listed.clone()),
            )
        }
        Need::Agents(version) => (config.agents.value == *version, config.agents.origin.clone()),
        Need::Mode(mode) => (config.mode.value == *mode, config.mode.origin.clone()),
        Need::Search => (config.search.value, config.search.origin.clone()),
        Need::Shell => (
            model.facts.has_shell(),
            model.fact("shell_type", model.facts.shell_type.clone()),
        ),
        Need::ApplyPatch => {
            let kind = &model.facts.apply_patch_tool_type;
            (kind.is_some(), model.fact("apply_patch_tool_type", kind.clone()))
        }
        Need::AnyServer => return (config.servers.values().any(ServerConfig::is_on), None),
        Need::Nestable => match config.excluded_namespaces.holding(namespace) {
            Some(origin) => (false, origin.clone()),
            None => (config.mode.value.runs_scripts(), config.mode.origin.clone()),
        },
    };
    (met, Some(origin))
}

pub fn web_run(setup: &Setup) -> Tool {
    let kind = ToolKind::Builtin { group: None, facts: &setup.release.harness.web_run };
    Tool::new(kind, WireName::new("web", "run"), Exposure::Direct)
}

/// What stands against an extension called `web.run`.
pub fn web_run_obstacles(config: &Config) -> impl Iterator<Item = Reason> {
    let provider = &config.provider;
    let standalone = config.settings.feature(Feature::StandaloneWebSearch);
    let lacking = [&provider.namespace_tools, &provider.hosted_search, &provider.web_run].into_iter();
    let lacking = lacking
        .filter(|has| !has.value)
        .map(|has| Reason::ProviderLacks(has.origin.clone()));
    let mode = &config.web.mode;
    lacking
        .chain((!standalone.value && !config.lite.value).then_some(Reason::StandaloneOff(standalone.origin)))
        .chain((mode.value == WebMode::Disabled).then(|| Reason::WebMode(mode.value, mode.origin.clone())))
}
