//! Checks a setup, and sums the result up: what the model sees, what finding a tool costs, and the best single fix.

use std::sync::Arc;

pub use super::best::BestFix;
use super::best::best_fix;
pub use super::look_cost::LookCost;
use crate::analysis::diagnose::check::{Finding, FindingKind, Findings, find_all};
use crate::analysis::what_if::effects::ReachCounts;
use crate::engine::history::{History, HistoryFormat, Severity};
use crate::engine::plan::Plan;
use crate::engine::release::Reach;

pub struct Checked {
    pub summary: CheckSummary,
    /// The most serious come first. Those of one kind are together, and the worst of them comes first.
    pub findings: Vec<Finding>,
    /// The captured request among the sources, which has findings of its own.
    pub request: Option<History>,
}

#[derive(Clone, Debug)]
pub struct CheckSummary {
    /// The reach of the tools that are not built in, and not a project's rivals.
    pub reach: ReachCounts,
    /// How many of Codex's own tools are up front.
    pub builtins: usize,
    pub request_tokens: usize,
    /// The cost of finding a tool for this model. For tools without a config, that for the other kind of model follows.
    pub lookups: Vec<LookCost>,
    pub best: Option<BestFix>,
}

/// Leaves out the `allowed` kinds. This plans several times and counts tokens, so it belongs on a background thread.
pub fn check(plan: &Arc<Plan>, allowed: &[&FindingKind]) -> Checked {
    let findings = find_all(plan, allowed);
    let summary = CheckSummary::new(plan, &findings);
    Checked { summary, findings: findings.all, request: None }
}

impl Checked {
    /// Takes in the findings of a history, if it is a captured request.
    pub fn with_history(self, history: Option<History>) -> Self {
        let request = history.filter(|history| history.format() == HistoryFormat::Request);
        Self { request, ..self }
    }

    pub fn count(&self, severity: Severity) -> usize {
        let own = self.findings.iter().map(|finding| finding.kind.severity);
        let in_request = self
            .request
            .iter()
            .flat_map(History::findings)
            .map(|finding| finding.severity);
        own.chain(in_request).filter(|&other| other == severity).count()
    }

    /// The findings, in one group for each kind.
    pub fn groups(&self) -> impl Iterator<Item = &[Finding]> {
        self.findings.chunk_by(|a, b| a.kind == b.kind)
    }
}

impl CheckSummary {
    fn new(plan: &Plan, findings: &Findings) -> Self {
        let mut reach = ReachCounts::new();
        let mut builtins = 0;
        for tool in plan.tools.iter() {
            if !tool.is_builtin() && plan.setup.is_rival(tool.source()) {
                continue;
            }
            if !tool.is_builtin() {
                *reach.entry(tool.reach()).or_default() += 1;
            } else if tool.reach().is_up_front() {
                builtins += 1;
            }
        }

        let plans = [Some(plan), findings.other_plan.as_deref()];
        let lookups: Vec<LookCost> = plans.into_iter().flatten().filter_map(LookCost::typical).collect();
        let best = best_fix(plan, &findings.all, lookups.first());
        Self {
            reach,
            builtins,
            request_tokens: plan.request_tokens(),
            lookups,
            best,
        }
    }

    /// How many tools have a reach that `wanted` accepts.
    pub fn with_reach(&self, wanted: impl Fn(Reach) -> bool) -> usize {
        self.reach
            .iter()
            .filter(|(reach, _)| wanted(**reach))
            .map(|(_, count)| count)
            .sum()
    }
}
