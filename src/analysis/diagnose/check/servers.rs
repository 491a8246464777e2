//! Checks whole servers: whether they are lost, off or slow, and whether their allow and deny lists name real tools.

use std::collections::BTreeSet;

use super::finding::{Finding, did_you_mean, with_origin};
use super::invisible::InvisibleCharacters;
use super::kind::{
    FILTER_UNMATCHED, FindingKind, INVISIBLE_CHARACTERS, SERVER_LOST, SERVER_OFF, SERVER_UNCHECKED, SLOW_START,
};
use crate::analysis::what_if::settings_change::SettingsChange;
use crate::engine::config::{Place, Skip};
use crate::engine::input::LayerKind;
use crate::engine::plan::Plan;
use crate::engine::registry::{Reason, ServerPlan};
use crate::engine::text::nearest;

/// Looking for a similar name takes a pass over the server's tools, so only this many wrong names get that hint.
const MAX_HINTS: usize = 50;

pub fn check(plan: &Plan) -> Vec<Finding> {
    let mut findings = Vec::new();
    for server in plan.servers.iter() {
        if let Some(reason) = server.obstacle() {
            findings.push(missing_server(plan, server, reason));
            continue;
        }
        if let Some(finding) = slow_start(plan, server) {
            findings.push(finding);
        }
        if let Some(finding) = invisible_instructions(server) {
            findings.push(finding);
        }
        findings.extend(unmatched_names(server));
    }
    findings
}

fn missing_server(plan: &Plan, server: &ServerPlan, reason: &Reason) -> Finding {
    let mut sentences = vec![with_origin(reason)];
    if let Some(known) = &server.server {
        if let Some(line) = known.complaint() {
            sentences.push(format!("On stderr: {line}"));
        }
        sentences.extend(known.hints.iter().cloned());
    }

    let mut finding = Finding::of_server(kind_of_absence(plan, server, reason), server, sentences.join(". "));
    if let Reason::MalformedEntry(entry) = reason {
        let (_, name, _) = &**entry;
        if !name.is_empty() {
            finding.tool = Some(format!("{}/{name}", server.name()).into());
        }
    }
    let lost_tools = server.listing().map_or(0, |listing| listing.entries().count());
    finding.with_weight(lost_tools)
}

fn kind_of_absence(plan: &Plan, server: &ServerPlan, reason: &Reason) -> &'static FindingKind {
    match reason {
        Reason::LayerSkipped(skip) => {
            // If no setting marks the project as untrusted, nobody chose to go without its servers.
            let is_accident = matches!(**skip, Skip::Untrusted { origin: None, .. }) && server.config.enabled.value;
            if is_accident || matches!(**skip, Skip::Dropped(_)) {
                SERVER_LOST
            } else {
                SERVER_OFF
            }
        }
        Reason::ServerDisabled(_) | Reason::ServerForbidden(_) => SERVER_OFF,
        // A check of one server that has seen nothing of it must not pass.
        Reason::NeedsSignIn if is_the_one_given(plan, server) => SERVER_LOST,
        Reason::NotStarted | Reason::NeedsConsent | Reason::NeedsSignIn | Reason::Starting => SERVER_UNCHECKED,
        _ => SERVER_LOST,
    }
}

/// Whether this is the project's server, or the only one that does not come from the user's Codex setup.
fn is_the_one_given(plan: &Plan, server: &ServerPlan) -> bool {
    let is_given = |server: &ServerPlan| match server.config.definition.as_ref().map(|origin| &origin.place) {
        Some(Place::Layer { kind, .. }) => {
            matches!(kind, LayerKind::File | LayerKind::Registry | LayerKind::CommandLine)
        }
        _ => server.listing().is_some() && server.app().is_none(),
    };
    let given_count = plan.servers.iter().filter(|other| is_given(other)).count();
    plan.setup.project_server.as_deref() == Some(server.name()) || (is_given(server) && given_count == 1)
}

fn slow_start(plan: &Plan, server: &ServerPlan) -> Option<Finding> {
    for step in &server.steps {
        if let Reason::SlowStart { took_ms, .. } = step.reason {
            let mut finding = Finding::of_server(SLOW_START, server, &step.reason);
            finding.change = SettingsChange::wait_for(&plan.config, &server.config, took_ms);
            return Some(finding);
        }
    }
    None
}

fn invisible_instructions(server: &ServerPlan) -> Option<Finding> {
    let mut invisible = InvisibleCharacters::default();
    invisible.scan("its instructions", server.instructions());
    Some(Finding::of_server(INVISIBLE_CHARACTERS, server, invisible.message()?))
}

/// Reports each name in the server's allow list or deny list that none of its tools has.
fn unmatched_names(server: &ServerPlan) -> Vec<Finding> {
    if server.has_partial_list() {
        return Vec::new();
    }
    let mut known = BTreeSet::new();
    if let Some(listing) = server.listing() {
        known.extend(listing.entries().chain(&listing.added).map(|entry| entry.name.as_str()));
    }

    let lists = [
        ("enabled_tools", &server.config.enabled_tools),
        ("disabled_tools", &server.config.disabled_tools),
    ];
    let mut findings = Vec::new();
    for (key, list) in lists {
        let Some(list) = list else { continue };
        for name in list.value.iter().filter(|name| !known.contains(name.as_str())) {
            let mut message = format!("`{name}` in {key} ({}) is none of its tools", list.origin.place);
            if findings.len() < MAX_HINTS {
                let similar = nearest(without_prefix(name), known.iter().copied());
                message.push_str(&did_you_mean(similar.first().copied()));
            }
            findings.push(Finding::of_server(FILTER_UNMATCHED, server, message));
        }
    }
    findings
}

/// Turns `server/tool`, `server.tool` and `mcp__server__tool` into `tool`.
fn without_prefix(name: &str) -> &str {
    let name = name.rsplit_once(['/', '.']).map_or(name, |(_, last)| last);
    name.rsplit_once("__").map_or(name, |(_, last)| last)
}
