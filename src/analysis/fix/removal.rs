//! Finds the setting that takes a tool or a server away from the model.

use std::sync::Arc;

use crate::analysis::diagnose::why::{Subject, replacement};
use crate::analysis::what_if::effects::{added_tokens, changed_tools, replan};
use crate::analysis::what_if::settings_change::SettingsChange;
use crate::engine::plan::Plan;
use crate::engine::registry::{Tool, ToolKind};
use crate::engine::release::{Feature, Need, Reach, WebMode};

#[derive(Clone, Debug)]
pub struct Removal {
    pub change: SettingsChange,
    /// The other tools that go with it.
    pub also_removed: Vec<Arc<str>>,
    /// How many tokens it adds to every request, which is usually less than none.
    pub tokens: isize,
}

/// The setting that a new plan shows to remove the subject, with as few other tools as it can.
pub fn removal(plan: &Plan, subject: &Subject) -> Option<Removal> {
    let (mut tools, candidates) = match subject {
        Subject::Tool(position) => {
            let tool = &plan.tools[*position];
            let tool = replacement(plan, tool).unwrap_or(tool);
            (vec![tool], candidates_for(plan, tool))
        }
        Subject::Server(name) => {
            let tools = plan.positions_of(name).map(|position| &plan.tools[position]);
            let turn_off = SettingsChange::on_server(&plan.config, &plan.server(name)?.config, "enabled", false);
            (tools.collect(), vec![turn_off])
        }
        Subject::Expected { .. } => return None,
    };
    tools.retain(|tool| tool.reach() != Reach::Unreachable);
    if tools.is_empty() || !plan.refusals().is_empty() {
        return None;
    }

    let removals = candidates
        .into_iter()
        .filter_map(|change| try_removing(plan, &tools, change));
    removals.min_by_key(|removal| removal.also_removed.len())
}

fn try_removing(plan: &Plan, tools: &[&Tool], change: SettingsChange) -> Option<Removal> {
    let after = replan(plan, &change.what_if());
    let remains = |tool: &&Tool| {
        after
            .tool(&tool.id)
            .is_some_and(|tool| tool.reach() != Reach::Unreachable)
    };
    if tools.iter().any(remains) || change.is_overruled(&plan.config) || !after.refusals().is_empty() {
        return None;
    }

    let mut also_removed = Vec::new();
    for changed in changed_tools(plan, &after) {
        if changed.is_lost() && tools.iter().all(|tool| tool.id != changed.id) {
            also_removed.push(changed.id);
        }
    }
    let tokens = added_tokens(plan.request_tokens(), &after);
    Some(Removal { change, also_removed, tokens })
}

fn candidates_for(plan: &Plan, tool: &Tool) -> Vec<SettingsChange> {
    let config = &plan.config;
    let switch = |key: &str, is_on: bool| SettingsChange::set(config, &Vec::from_iter(key.split('.')), is_on);

    let mut candidates = Vec::new();
    match &tool.kind {
        ToolKind::Mcp { server, entry } if server.config.app.is_some() => {
            let path = server.config.path(&["tools", &entry.name, "enabled"]);
            candidates.push(SettingsChange::set(config, &path, false));
        }
        ToolKind::Mcp { server, entry } => {
            candidates.push(SettingsChange::disable_tools(config, &server.config, &[&entry.name]));
        }
        ToolKind::Builtin { group: Some(group), .. } => {
            for need in group.rules.iter().flat_map(|rule| &rule.needs) {
                match need {
                    Need::On(key) => candidates.push(switch(key, false)),
                    Need::Off(key) => candidates.push(switch(key, true)),
                    Need::Agents(_) => candidates.push(switch("agents.enabled", false)),
                    _ => {}
                }
            }
        }
        // These are hosted search, `web.run`, and the tools of code mode.
        ToolKind::Hosted | ToolKind::Builtin { group: None, .. } => {
            candidates.push(SettingsChange::set(config, &["web_search"], WebMode::Disabled.word()));
            candidates.push(SettingsChange::feature(config, Feature::CodeMode, false));
            candidates.push(SettingsChange::feature(config, Feature::CodeModeOnly, false));
        }
        _ => {}
    }
    candidates
}
