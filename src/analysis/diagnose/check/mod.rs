//! Finds everything that a setup loses on its way to the model, as one finding for each tool or setting.

mod arguments;
mod discovery;
mod dynamic;
mod finding;
mod invisible;
pub mod kind;
mod misplaced;
mod provider;
mod release;
mod scope;
mod servers;
mod settings;
mod tools;
mod wording;

pub use finding::{Finding, MANY_TOKENS, by_source};
pub use kind::{Actor, FindingKind, Harm};
pub use provider::new_hazards;
pub(super) use scope::CheckScope;

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::Arc;

use crate::engine::config::Place;
use crate::engine::history::Severity;
use crate::engine::input::LayerKind;
use crate::engine::plan::{Plan, Way};

pub struct Findings {
    /// The most serious come first. Those of one kind are together, and the worst of them comes first.
    pub all: Vec<Finding>,
    /// The plan for the other kind of model, if that was checked too.
    pub other_plan: Option<Arc<Plan>>,
}

/// Runs every check of the settings and of whole servers, and those of tools for the tools in the scope.
pub(super) fn find_in(plan: &Plan, scope: CheckScope) -> Findings {
    let checks = [settings::check, servers::check, dynamic::check, provider::check];
    let mut findings: Vec<Finding> = checks.iter().flat_map(|check| check(plan)).collect();
    findings.extend(tools::check(plan, scope));
    findings.extend(discovery::check(plan, scope));

    let other_plan = plan_for_other_model(plan);
    if let Some(other_plan) = &other_plan {
        add_for_other_model(&mut findings, other_plan, scope);
    }

    let searching = if plan.has(Way::Search) {
        Some(plan)
    } else {
        other_plan.as_deref()
    };
    if let Some(searching) = searching
        && let Some(server) = authors_server(plan)
        && scope.has_source(server)
    {
        findings.extend(wording::check(searching, server, scope));
    }

    if matches!(scope, CheckScope::Everything) {
        findings.extend(release::check(plan));
    }
    release::mark_unsure(&mut findings, plan);
    findings.sort_by_cached_key(|Finding { kind, weight, .. }| (kind.rank(), Reverse(*weight)));
    Findings { all: findings, other_plan }
}

/// Runs every check, and leaves out the findings of the `allowed` kinds.
pub fn find_all(plan: &Plan, allowed: &[&FindingKind]) -> Findings {
    let mut findings = find_in(plan, CheckScope::Everything);
    if plan.setup.project_server.is_some() {
        keep_what_the_author_can_ship(&mut findings.all, plan);
    }
    findings.all.retain(|finding| !allowed.contains(&finding.kind));
    findings
}

fn is_model_assumed(plan: &Plan) -> bool {
    matches!(
        plan.config.model.name.origin.place,
        Place::Layer { kind: LayerKind::Assumed, .. }
    )
}

/// The server that the user probably writes: a project's, or the only one, if it came without a config.
fn authors_server(plan: &Plan) -> Option<&str> {
    match (&plan.setup.project_server, &plan.servers[..]) {
        (Some(name), _) => Some(name),
        (None, [only]) if is_model_assumed(plan) => Some(only.name()),
        _ => None,
    }
}

/// An author can change neither a rival nor the settings of the server's users. What keeps the server itself from
/// working here stays, with the setting that fixes it, and so does a mistake in the project's own settings.
fn keep_what_the_author_can_ship(findings: &mut Vec<Finding>, plan: &Plan) {
    findings.retain(|finding| match &finding.source {
        Some(source) if plan.setup.is_rival(source) => false,
        Some(_) => finding.kind.actor != Actor::User || finding.kind.harm != Harm::Hinders,
        None => finding.kind.severity == Severity::Error,
    });
    for finding in findings {
        if finding.kind.actor != Actor::User {
            finding.change = None;
            finding.catch = None;
        }
    }
}

/// Tools without a config have no chosen model, and a project's have users on any, so they are checked for both kinds.
fn plan_for_other_model(plan: &Plan) -> Option<Arc<Plan>> {
    if !is_model_assumed(plan) && plan.setup.project_server.is_none() {
        return None;
    }
    plan.switched_for(plan.way().other()).map(Arc::new)
}

/// Adds the findings that only the other model has.
fn add_for_other_model(findings: &mut Vec<Finding>, other_plan: &Plan, scope: CheckScope) {
    let identity = |finding: &Finding| (finding.kind.name, finding.source.clone(), finding.tool.clone());
    let known: HashSet<_> = findings.iter().map(identity).collect();

    let mut other_findings = tools::unreachable_tools(other_plan, scope);
    other_findings.extend(discovery::check(other_plan, scope));

    let model = &other_plan.config.model.name.value;
    for mut finding in other_findings {
        if !known.contains(&identity(&finding)) {
            finding.message = format!("with {model}, {}", finding.message);
            finding.is_for_other_model = true;
            findings.push(finding);
        }
    }
}
