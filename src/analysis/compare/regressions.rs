//! Compares a project's server with its baseline, and tells the changes that harm its users from those that do not.
//!
//! The server is judged alone, so that the verdict does not depend on whose Codex setup is a rival. Only the queries
//! meet the rivals.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

use super::breaking;
use super::diff::{ChangeKind, Diff, ToolChange};
use super::pairing::{MatchedTools, Pair};
use super::queries::QueryComparison;
use crate::analysis::diagnose::approval::approval;
use crate::analysis::diagnose::check::{Finding, find_all, kind};
use crate::analysis::tune::look::ExpectedTool;
use crate::analysis::tune::queries::Query;
use crate::engine::history::Severity;
use crate::engine::plan::{Plan, Way};
use crate::engine::registry::{Tool, ToolIndex};
use crate::engine::release::Reach;
use crate::engine::text::{counted, grouped};

/// The most tokens that a project allows itself.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Budgets {
    /// For any one tool.
    pub tool: Option<usize>,
    /// For all of the server's tools together.
    pub server: Option<usize>,
    /// For what one search or filter returns, as a mean over the queries.
    pub look: Option<usize>,
}

/// The worst comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RegressionKind {
    ToolLost,
    CheckError,
    BreakingSchema,
    ApprovalNeeded,
    QueryLost,
    OverBudget,
}

pub struct Regression {
    pub kind: RegressionKind,
    /// A tool's id, which is the old one if the tool is lost, or else the server's name.
    pub subject: Arc<str>,
    /// The tool's id in the new plan, if it has one there.
    pub tool_now: Option<Arc<str>>,
    /// Words that follow the subject. For a lost query they say only that.
    pub message: String,
    pub lost_query: Option<LostQuery>,
}

pub struct LostQuery {
    pub query: Query,
    /// Each way in which it found the tool and no longer does.
    pub ways: Vec<(Way, Pair<ExpectedTool>)>,
}

pub struct Verdict {
    /// The worst comes first.
    pub regressions: Vec<Regression>,
    /// The changes that no regression accounts for.
    pub harmless: Vec<ToolChange>,
    /// The warnings of `check` that the baseline did not have.
    pub new_warnings: Vec<Finding>,
    /// The tokens of all of the server's tools together.
    pub tokens: Pair<usize>,
}

impl RegressionKind {
    pub fn title(self) -> &'static str {
        match self {
            Self::ToolLost => "Lost tools",
            Self::CheckError => "New errors",
            Self::BreakingSchema => "Breaking schema changes",
            Self::ApprovalNeeded => "New needs for approval",
            Self::QueryLost => "Lost queries",
            Self::OverBudget => "Over budget",
        }
    }
}

impl Regression {
    fn new(kind: RegressionKind, subject: &str, message: impl Into<String>) -> Self {
        Self {
            kind,
            subject: subject.into(),
            tool_now: None,
            message: message.into(),
            lost_query: None,
        }
    }

    fn of_tool(kind: RegressionKind, tool: &Tool, message: impl Into<String>) -> Self {
        Self {
            tool_now: Some(tool.id.clone()),
            ..Self::new(kind, &tool.id, message)
        }
    }
}

/// `alone` has the server without its rivals, and `queries` were tried beside them.
pub fn judge(alone: &Pair<Arc<Plan>>, queries: Option<&QueryComparison>, budgets: Budgets) -> Verdict {
    let Pair { old, new } = alone;
    let server = new.setup.project_server.as_deref().unwrap_or_default();
    let (errors, new_warnings): (Vec<_>, Vec<_>) = new_findings(old, new)
        .into_iter()
        .partition(|finding| finding.kind.severity == Severity::Error);
    let tokens = Pair { old: server_tokens(old), new: server_tokens(new) };

    // If the whole server is lost, naming each tool and query would only bury the cause.
    if let Some(obstacle) = new.server(server).and_then(|server| server.obstacle()) {
        let message = format!("gives no tools: {obstacle}");
        return Verdict {
            regressions: vec![Regression::new(RegressionKind::ToolLost, server, message)],
            harmless: Vec::new(),
            new_warnings: Vec::new(),
            tokens,
        };
    }

    let mut regressions = of_tools(old, new, &errors);
    for error in &errors {
        if !is_lost(&regressions, error.subject().unwrap_or_default()) {
            regressions.push(Regression {
                tool_now: error.tool.clone(),
                ..Regression::new(
                    RegressionKind::CheckError,
                    error.subject().unwrap_or(server),
                    describe(error),
                )
            });
        }
    }
    if let Some(queries) = queries {
        add_lost_queries(&mut regressions, queries);
    }
    regressions.extend(over_budget(new, tokens.new, queries, budgets));
    regressions.sort_by_key(|regression| regression.kind);

    let mut harmless = Diff::between(old, new).changes;
    harmless.retain(|change| !regressions.iter().any(|regression| accounts_for(regression, change)));
    harmless.retain(|change| change.kind != ChangeKind::Tokens);
    Verdict { regressions, harmless, new_warnings, tokens }
}

fn new_findings(old: &Arc<Plan>, new: &Arc<Plan>) -> Vec<Finding> {
    let identity = |finding: &Finding| (finding.kind.name, finding.subject().map(str::to_owned));
    let known: HashSet<_> = find_all(old, &[]).all.iter().map(identity).collect();
    let mut findings = find_all(new, &[]).all;
    findings.retain(|finding| finding.kind.severity != Severity::Info && !known.contains(&identity(finding)));
    // The baseline is never started, so it is never slow.
    findings.retain(|finding| finding.kind != kind::SLOW_START);
    findings
}

fn describe(error: &Finding) -> String {
    format!("{} ({})", error.message, error.kind.name)
}

fn is_lost(regressions: &[Regression], id: &str) -> bool {
    let mut lost = regressions
        .iter()
        .filter(|other| other.kind == RegressionKind::ToolLost);
    lost.any(|regression| &*regression.subject == id)
}

/// What has become of each tool that the model could reach before.
fn of_tools(old: &Plan, new: &Plan, errors: &[Finding]) -> Vec<Regression> {
    let was_reachable = |tool: &Tool| tool.server().is_some() && tool.reach() != Reach::Unreachable;
    let pairing = MatchedTools::of(old, new);
    let mut regressions = Vec::new();
    for &position in &pairing.removed {
        let tool = &old.tools[position];
        if was_reachable(tool) {
            regressions.push(Regression::new(
                RegressionKind::ToolLost,
                &tool.id,
                "is no longer listed",
            ));
        }
    }

    for positions in &pairing.kept {
        let before = &old.tools[positions.old];
        let after = &new.tools[positions.new];
        if !was_reachable(before) {
            continue;
        }
        if let Some(message) = how_it_is_lost(before, after, errors) {
            regressions.push(Regression {
                subject: before.id.clone(),
                ..Regression::of_tool(RegressionKind::ToolLost, after, message)
            });
            continue;
        }
        for message in breaking_changes(before, after) {
            regressions.push(Regression::of_tool(RegressionKind::BreakingSchema, after, message));
        }
        if approval(old, before).is_none() && approval(new, after).is_some() {
            let message = "its annotations no longer mark it as read-only or harmless, so each call needs approval";
            regressions.push(Regression::of_tool(RegressionKind::ApprovalNeeded, after, message));
        }
    }
    regressions
}

/// A new name loses the tool for every prompt, allow list and resumed session that has the old one.
fn how_it_is_lost(before: &Tool, after: &Tool, errors: &[Finding]) -> Option<String> {
    if after.reach() == Reach::Unreachable {
        let error = errors.iter().find(|error| error.tool.as_ref() == Some(&after.id));
        let blocked = after.trail().filter(|step| step.blocks()).last();
        return Some(match (error, blocked) {
            (Some(error), _) => format!("no longer reaches the model: {}", describe(error)),
            (None, Some(step)) => format!("no longer reaches the model: {}", step.reason),
            (None, None) => "no longer reaches the model".to_owned(),
        });
    }
    if before.id != after.id {
        return Some(format!("is renamed to `{}`", after.own_name()));
    }
    if before.name != after.name {
        return Some(format!("is now called `{}` by the model", after.name));
    }
    None
}

fn breaking_changes(before: &Tool, after: &Tool) -> Vec<String> {
    let (Some(old), Some(new)) = (before.entry(), after.entry()) else {
        return Vec::new();
    };
    if old == new {
        return Vec::new();
    }
    let (old, new): (Value, Value) = (old.parse(), new.parse());
    let mut sentences = breaking::in_input(&old["inputSchema"], &new["inputSchema"]);
    sentences.extend(breaking::in_output(&old["outputSchema"], &new["outputSchema"]));
    sentences
}

/// The queries of a tool that is lost are only counted, beside that tool.
fn add_lost_queries(regressions: &mut Vec<Regression>, comparison: &QueryComparison) {
    let mut losses = BTreeMap::<(usize, Arc<str>), Vec<_>>::new();
    for way in &comparison.ways {
        for moved in way.moves.iter().filter(|moved| moved.is_loss()) {
            let ways = losses.entry((moved.query, moved.tool.new.id.clone())).or_default();
            ways.push((way.way(), moved.tool.clone()));
        }
    }

    for regression in regressions.iter_mut() {
        if regression.kind != RegressionKind::ToolLost {
            continue;
        }
        let lost_with_it = losses.extract_if(.., |(_, id), _| *id == regression.subject).count();
        if lost_with_it > 0 {
            regression.message += &format!(", which loses {}", counted(lost_with_it, "query"));
        }
    }

    for ((position, id), ways) in losses {
        let query = comparison.queries.new[position].clone();
        regressions.push(Regression {
            tool_now: Some(id.clone()),
            lost_query: Some(LostQuery { query, ways }),
            ..Regression::new(RegressionKind::QueryLost, &id, "is no longer found by")
        });
    }
}

fn over_budget(plan: &Plan, total: usize, queries: Option<&QueryComparison>, budgets: Budgets) -> Vec<Regression> {
    let server = plan.setup.project_server.as_deref().unwrap_or_default();
    let excess = |tokens: usize, key: &str, budget: usize| {
        format!(
            "{}, and `budgets.{key}` is {}",
            counted(tokens, "token"),
            grouped(budget)
        )
    };

    let mut regressions = Vec::new();
    if let Some(budget) = budgets.server
        && total > budget
    {
        let message = format!("its tools take {}", excess(total, "server", budget));
        regressions.push(Regression::new(RegressionKind::OverBudget, server, message));
    }
    if let Some(budget) = budgets.tool {
        for (tool, tokens) in tool_tokens(plan).filter(|&(_, tokens)| tokens > budget) {
            let message = format!("takes {}", excess(tokens, "tool", budget));
            regressions.push(Regression::of_tool(RegressionKind::OverBudget, tool, message));
        }
    }
    if let (Some(budget), Some(comparison)) = (budgets.look, queries) {
        for way in &comparison.ways {
            let tokens = comparison.tokens(way).new;
            if tokens > budget {
                let message = format!("a mean {} returns {}", way.way().word(), excess(tokens, "look", budget));
                regressions.push(Regression::new(RegressionKind::OverBudget, server, message));
            }
        }
    }
    regressions
}

fn server_tokens(plan: &Plan) -> usize {
    tool_tokens(plan).map(|(_, tokens)| tokens).sum()
}

fn tool_tokens(plan: &Plan) -> impl Iterator<Item = (&Tool, usize)> {
    ToolIndex::enumerate(&plan.tools)
        .filter(|(_, tool)| tool.server().is_some() && tool.is_registered())
        .map(|(position, tool)| (tool, plan.tool_tokens(position)))
}

/// Whether a change is part of a regression, or its likely cause, so that it would be wrong to call it harmless.
fn accounts_for(regression: &Regression, change: &ToolChange) -> bool {
    if *regression.subject != change.tool && regression.tool_now.as_deref() != Some(&change.tool) {
        return false;
    }
    match regression.kind {
        RegressionKind::ToolLost | RegressionKind::CheckError => true,
        RegressionKind::BreakingSchema => matches!(change.kind, ChangeKind::Schema | ChangeKind::OutputSchema),
        RegressionKind::ApprovalNeeded => change.kind == ChangeKind::Approval,
        RegressionKind::QueryLost => matches!(change.kind, ChangeKind::Title | ChangeKind::Description),
        RegressionKind::OverBudget => false,
    }
}
