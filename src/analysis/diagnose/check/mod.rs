//! Finds everything that a setup loses on its way to the model, as one finding for each tool or setting.

mod arguments;
mod discovery;
mod dynamic;
mod finding;
mod invisible;
pub mod kind;
mod misplaced;
mod provider;
mod scope;
mod servers;
mod settings;
mod tools;

pub use finding::{Finding, MANY_TOKENS, by_source};
pub use kind::{Actor, FindingKind, Harm};
pub use provider::new_hazards;
pub(super) use scope::Scope;

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::Arc;

use crate::engine::config::Place;
use crate::engine::input::LayerKind;
use crate::engine::plan::Plan;

pub struct Findings {
    /// The most serious come first. Those of one kind are together, and the worst of them comes first.
    pub all: Vec<Finding>,
    /// The plan for the other kind of model, if that was checked too.
    pub other_plan: Option<Arc<Plan>>,
}

/// The findings about the settings, about each server, and about the tools in the scope. They are not sorted.
pub(super) fn find_in(plan: &Plan, scope: Scope) -> Vec<Finding> {
    let checks = [settings::check, servers::check, dynamic::check, provider::check];
    let mut findings: Vec<Finding> = checks.iter().flat_map(|check| check(plan)).collect();
    findings.extend(tools::check(plan, scope));
    findings.extend(discovery::check(plan, scope));
    findings
}

/// Puts the most serious first, with those of one kind together and the worst of them first.
pub(super) fn sort(findings: &mut [Finding]) {
    findings.sort_by_cached_key(|Finding { kind, weight, .. }| (kind.rank(), Reverse(*weight)));
}

/// Runs every check, and leaves out the findings of the `allowed` kinds.
pub fn find_all(plan: &Arc<Plan>, allowed: &[&FindingKind]) -> Findings {
    let mut findings = find_in(plan, Scope::Everything);

    let other_plan = plan_for_other_model(plan);
    if let Some(other_plan) = &other_plan {
        add_for_other_model(&mut findings, other_plan);
    }

    findings.retain(|finding| !allowed.contains(&finding.kind));
    sort(&mut findings);
    Findings { all: findings, other_plan }
}

/// If the tools came without a config, nobody has chosen a model, so they are checked for both kinds of model.
fn plan_for_other_model(plan: &Arc<Plan>) -> Option<Arc<Plan>> {
    let model_origin = &plan.config.model.name.origin;
    if !matches!(model_origin.place, Place::Layer { kind: LayerKind::Assumed, .. }) {
        return None;
    }
    let (other_plan, differs) = plan.for_way(plan.way().other());
    if differs { Some(other_plan) } else { None }
}

/// Adds the findings that only the other model has.
fn add_for_other_model(findings: &mut Vec<Finding>, other_plan: &Plan) {
    let identity = |finding: &Finding| (finding.kind.name, finding.source.clone(), finding.tool.clone());
    let known: HashSet<_> = findings.iter().map(identity).collect();

    let mut other_findings = tools::unreachable_tools(other_plan, Scope::Everything);
    other_findings.extend(discovery::check(other_plan, Scope::Everything));

    let model = &other_plan.config.model.name.value;
    for mut finding in other_findings {
        if !known.contains(&identity(&finding)) {
            finding.message = format!("with {model}, {}", finding.message);
            findings.push(finding);
        }
    }
}
