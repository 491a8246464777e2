//! Picks the findings of a check that bear on one tool, server or name, so that `why` knows all that `check` knows.

use std::collections::HashSet;

use super::check::kind::{
    CONFIG_REFUSED, KEY_UNKNOWN, NAME_COLLISION, NAME_NOT_FOUND, PAGE_UNREAD, SCHEMA_COMPACTED, SCHEMA_REJECTED,
    SERVER_LOST, SERVER_MISPLACED, SERVER_OFF, SERVER_UNCHECKED, SLOW_START, TOOL_ADDED_LATE, TOOL_FILTERED,
    TOOL_RENAMED, TOOL_UNREACHABLE,
};
use super::check::{CheckScope, Finding, FindingKind, find_in};
use super::subject::Subject;
use crate::engine::history::Severity;
use crate::engine::plan::Plan;
use crate::engine::registry::Tool;
use crate::engine::release::Reach;

/// The kinds that the gates of a server already show.
static SHOWN_FOR_A_SERVER: [&FindingKind; 5] = [SLOW_START, CONFIG_REFUSED, SERVER_LOST, SERVER_UNCHECKED, SERVER_OFF];

/// The kinds that the gates, the fixes or the trial searches of one tool already show as well.
static SHOWN_FOR_A_TOOL: [&FindingKind; 9] = [
    PAGE_UNREAD,
    SCHEMA_REJECTED,
    NAME_COLLISION,
    TOOL_UNREACHABLE,
    TOOL_ADDED_LATE,
    SCHEMA_COMPACTED,
    NAME_NOT_FOUND,
    TOOL_RENAMED,
    TOOL_FILTERED,
];

/// The findings that bear on a subject and that its gates do not show, with the most serious first.
pub fn findings_about(plan: &Plan, subject: &Subject) -> Vec<Finding> {
    let scope = match subject {
        Subject::Tool(position) => CheckScope::Tool(&plan.tools[*position]),
        Subject::Server(server) | Subject::Expected { server, .. } => CheckScope::Server(server),
    };
    let mut names = HashSet::new();
    for tool in plan.tools.iter().filter(|tool| scope.has_tool(tool)) {
        add_names(&mut names, tool);
    }
    if let Some(server) = subject.server(plan) {
        names.insert(server.name());
    }

    let mut findings = find_in(plan, scope).all;
    findings.retain(|finding| bears_on(finding, scope, &names) && !is_shown_already(finding, scope));
    // How easy a tool is to find or to call does not matter while the model cannot reach it.
    if matches!(scope, CheckScope::Tool(tool) if tool.reach() == Reach::Unreachable) {
        findings.retain(Finding::may_be_a_cause);
    }
    findings
}

/// The findings that may be why no tool has a name: a server or a key that Codex does not read.
pub fn findings_about_unknown(plan: &Plan, name: &str) -> Vec<Finding> {
    let mut findings = find_in(plan, CheckScope::NoTool).all;
    findings.retain(|finding| {
        let is_named = finding.bears_on.iter().any(|key| **key == *name);
        finding.kind == SERVER_MISPLACED || (is_named && finding.kind == KEY_UNKNOWN)
    });

    let mentions = |finding: &Finding| finding.source.as_ref().is_some_and(|server| name.contains(server));
    if findings.iter().any(mentions) {
        findings.retain(mentions);
    }
    findings
}

/// Adds what a finding may call the tool by, and the keys of the settings that decide its place.
fn add_names<'a>(names: &mut HashSet<&'a str>, tool: &'a Tool) {
    names.extend([&*tool.id, &*tool.name.namespace]);
    for origin in tool.trail().filter_map(|step| step.reason.origin()) {
        names.extend(origin.path.last().map(String::as_str));
    }
}

fn bears_on(finding: &Finding, scope: CheckScope, names: &HashSet<&str>) -> bool {
    match (&finding.tool, &finding.source) {
        (Some(tool), _) => names.contains(&**tool),
        (None, Some(source)) => scope.has_source(source),
        // An error that names nothing is an error of the whole setup.
        (None, None) if finding.bears_on.is_empty() => finding.kind.severity == Severity::Error,
        (None, None) => finding.bears_on.iter().any(|name| names.contains(&**name)),
    }
}

fn is_shown_already(finding: &Finding, scope: CheckScope) -> bool {
    if finding.is_for_other_model {
        return false;
    }
    let is_one_tool = matches!(scope, CheckScope::Tool(_));
    SHOWN_FOR_A_SERVER.contains(&finding.kind) || (is_one_tool && SHOWN_FOR_A_TOOL.contains(&finding.kind))
}
