//! The smallest changes that bring a tool to the model.
//!
//! Each reason that blocks a tool suggests a few moves. A fix is a chain of them after which a new plan gives the tool
//! its reach, so nothing here needs to know whether a move works.

pub mod candidates;
mod listing;
pub mod summary;
pub mod whole_setup;

use std::cell::OnceCell;
use std::collections::VecDeque;
use std::sync::Arc;

use crate::analysis::diagnose::schema::SchemaFix;
use crate::analysis::diagnose::why::{Subject, best_tool, real_reach, with_stand_in};
use crate::analysis::what_if::effects::{Changed, added_tokens, changed_tools};
use crate::analysis::what_if::settings_change::SettingsChange;
use crate::engine::input::LayerKind;
use crate::engine::plan::{Plan, WhatIf};
use crate::engine::registry::{Reason, Tool, ToolIndex};
use crate::engine::release::Reach;
use candidates::Candidate;

/// The search for one goal gives up after this many plans.
const MAX_PLANS: usize = 48;
const MAX_FIXES_PER_GOAL: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    Reachable,
    /// Listed or declared.
    UpFront,
    Listed,
    /// With its whole schema, from the first request on.
    Intact,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Proof {
    /// A new plan gives the reach.
    Planned,
    /// A new plan gives it, provided that a server which has not answered lists the tool.
    Assumed,
    /// It is advice that no plan can try, and promises no reach.
    None,
}

#[derive(Clone)]
pub struct Fix {
    pub goal: Goal,
    pub text: String,
    /// What each of its changes is about, such as `disabled_tools`.
    pub subjects: Vec<String>,
    /// Its settings. They are the whole fix only if `is_settings`.
    pub change: SettingsChange,
    pub is_settings: bool,
    /// Those of its keys that a flag sets now. That flag would outrank a file, and `-m` even `-c`.
    pub flagged: Vec<String>,
    /// Previews it, on top of the what-if in force.
    pub what_if: WhatIf,
    pub reach: Reach,
    pub proof: Proof,
    /// The other tools that it changes.
    pub others: Vec<Changed>,
    /// What every request takes more. Known only for a planned fix.
    pub tokens: Option<isize>,
    pub schema_fix: Option<SchemaFix>,
}

impl Fix {
    /// `KEY=VALUE` for Codex's `-c`; nothing if flags alone do not do it.
    pub fn set(&self) -> Vec<String> {
        if self.is_settings {
            self.change.words()
        } else {
            Vec::new()
        }
    }

    fn of_moves(goal: Goal, moves: &[Candidate]) -> Self {
        let mut text = moves
            .iter()
            .map(|step| step.text.as_str())
            .collect::<Vec<_>>()
            .join(", and ");
        text.get_mut(..1).map(str::make_ascii_uppercase);
        let change = moves
            .iter()
            .fold(SettingsChange::default(), |change, step| change.and(&step.change));
        Self {
            goal,
            text: text + ".",
            subjects: moves.iter().map(|step| step.subject.clone()).collect(),
            is_settings: moves.iter().all(|step| !step.change.is_empty()),
            what_if: moves
                .iter()
                .fold(change.what_if(), |what_if, step| what_if.and(&step.beyond)),
            change,
            flagged: Vec::new(),
            reach: Reach::Unreachable,
            proof: Proof::None,
            others: Vec::new(),
            tokens: None,
            schema_fix: moves.iter().find_map(|step| step.schema_fix.clone()),
        }
    }
}

/// Best first. This plans many times and counts tokens, so it belongs on a background thread.
pub fn fixes(plan: &Plan, subject: &Subject) -> Vec<Fix> {
    fixes_toward(
        plan,
        subject,
        &[Goal::Reachable, Goal::Intact, Goal::UpFront, Goal::Listed],
    )
}

pub(crate) fn fixes_toward(plan: &Plan, subject: &Subject, goals: &[Goal]) -> Vec<Fix> {
    if let Some(problem) = plan.config.refusals.first() {
        let mend = Candidate::advice("config", format!("mend the config, which Codex refuses: {problem}"));
        return vec![Fix::of_moves(Goal::Reachable, &[mend])];
    }
    match (subject, subject.server(plan)) {
        (Subject::Tool(at), _) => Search::new(plan, *at).fixes(goals),
        (_, None) => Vec::new(),
        (_, Some(server)) if server.listing().is_some() => {
            let is_for_all = |goal: &&Goal| **goal != Goal::Intact;
            let goals: Vec<Goal> = goals.iter().filter(is_for_all).copied().collect();
            best_tool(plan, server.name()).map_or(Vec::new(), |at| Search::new(plan, at).fixes(&goals))
        }
        (_, Some(server)) => {
            let allowed = server
                .config
                .enabled_tools
                .as_ref()
                .and_then(|allowed| allowed.value.first());
            let name = if let Subject::Expected { name, .. } = subject {
                name
            } else {
                allowed.map_or("TOOL", |n| n)
            };
            let Some((assumed, at)) = with_stand_in(plan, server.name(), name) else {
                return Vec::new();
            };
            let search = Search {
                first: candidates::to_start(server, &plan.config),
                is_assumed: true,
                ..Search::new(&assumed, at)
            };
            search.fixes(&[Goal::Reachable])
        }
    }
}

struct Search<'a> {
    plan: &'a Plan,
    id: Arc<str>,
    /// How many tools of the same id come before it. The loser of a collision has the winner's.
    namesakes: usize,
    /// What has to happen before anything else, and is taken to have happened in `plan`.
    first: Option<Candidate>,
    is_assumed: bool,
    /// What the request of `plan` takes.
    tokens: OnceCell<usize>,
}

impl<'a> Search<'a> {
    fn new(plan: &'a Plan, at: ToolIndex) -> Self {
        let id = plan.tools[at].id.clone();
        let namesakes = plan.tools[..at.get()].iter().filter(|tool| tool.id == id).count();
        Self {
            plan,
            id,
            namesakes,
            first: None,
            is_assumed: false,
            tokens: OnceCell::new(),
        }
    }

    fn tool<'p>(&self, plan: &'p Plan) -> Option<&'p Tool> {
        plan.tools.iter().filter(|tool| tool.id == self.id).nth(self.namesakes)
    }

    fn fixes(&self, goals: &[Goal]) -> Vec<Fix> {
        let Some(tool) = self.tool(self.plan) else {
            return Vec::new();
        };
        let is_lost = self.is_assumed || real_reach(self.plan, tool) == Reach::Unreachable;
        let mut fixes: Vec<Fix> = Vec::new();
        for &goal in goals {
            let is_wanted = match goal {
                Goal::Reachable => is_lost,
                Goal::Intact => !is_lost && !goal.is_met(self.plan, tool),
                _ if is_lost && !fixes.iter().any(|fix| fix.is_settings) => false,
                Goal::UpFront => is_lost || !tool.reach().is_up_front(),
                Goal::Listed => fixes
                    .iter()
                    .any(|fix| fix.reach == Reach::Declared && fix.goal != Goal::Intact),
            };
            if is_wanted {
                let most = if goal == Goal::Reachable { MAX_FIXES_PER_GOAL } else { 1 };
                let mut found = self.toward(goal, most);
                found.retain(|new| fixes.iter().all(|old| old.what_if != new.what_if));
                fixes.extend(found);
            }
        }
        if is_lost && fixes.is_empty() {
            let reason = tool
                .trail()
                .find(|step| step.blocks())
                .map_or(String::new(), |step| format!(": {}", step.reason));
            fixes.push(Fix::of_moves(
                Goal::Reachable,
                &[Candidate::advice("none", format!("no setting helps{reason}"))],
            ));
        }
        fixes
    }

    /// Breadth first, so that short chains come first and any longer one that holds them is skipped.
    fn toward(&self, goal: Goal, most: usize) -> Vec<Fix> {
        let mut queue = VecDeque::from([Vec::from_iter(self.first.clone())]);
        let (mut found, mut advice) = (Vec::<Fix>::new(), Vec::new());
        let mut plans = 0;
        while let Some(chain) = queue.pop_front().filter(|_| plans < MAX_PLANS && found.len() < most) {
            let fix = Fix::of_moves(goal, &chain);
            if found
                .iter()
                .any(|shorter| shorter.subjects.iter().all(|subject| fix.subjects.contains(subject)))
            {
                continue;
            }
            let planned = (!fix.what_if.is_empty()).then(|| Plan::new(fix.what_if.apply(&self.plan.setup)));
            let after = planned.as_ref().unwrap_or(self.plan);
            plans += 1;
            let Some(tool) = self.tool(after).filter(|_| after.config.refusals.is_empty()) else {
                continue;
            };
            if goal.is_met(after, tool) {
                found.push(self.proved(fix, after, tool));
                continue;
            }
            for next in candidates::toward(goal, after, tool) {
                if fix.subjects.contains(&next.subject) {
                    continue;
                }
                let next = if next.change.is_overruled(&after.config) {
                    Candidate::advice("advice", format!("ask the administrator to {}", next.text))
                } else {
                    next
                };
                let is_advice = next.is_advice();
                let longer = [&chain[..], &[next]].concat();
                if is_advice {
                    advice.push(Fix::of_moves(goal, &longer))
                } else {
                    queue.push_back(longer)
                }
            }
        }
        found.sort_by_key(|fix| {
            (
                !fix.is_settings,
                fix.subjects.len(),
                fix.is_settings.then_some(fix.others.len()),
            )
        });
        found.extend(
            advice
                .into_iter()
                .take(usize::from(goal == Goal::Reachable && found.len() < most)),
        );
        found
    }

    fn proved(&self, fix: Fix, after: &Plan, tool: &Tool) -> Fix {
        let mut others = changed_tools(self.plan, after);
        others.retain(|other| other.id != self.id);
        Fix {
            flagged: fix.change.keys_set_by(&self.plan.config, &[LayerKind::CommandLine]),
            reach: tool.reach(),
            proof: if self.is_assumed {
                Proof::Assumed
            } else {
                Proof::Planned
            },
            tokens: (!self.is_assumed)
                .then(|| added_tokens(*self.tokens.get_or_init(|| self.plan.request_tokens()), after)),
            others,
            ..fix
        }
    }
}

impl Goal {
    fn is_met(self, plan: &Plan, tool: &Tool) -> bool {
        let reach = real_reach(plan, tool);
        let harms = |reason: &Reason| matches!(reason, Reason::Compacted { .. } | Reason::SlowStart { .. });
        let scripts_fail = tool
            .steps
            .iter()
            .any(|step| matches!(step.reason, Reason::ScriptsFail(_)));
        match self {
            // Being declared is no use to a tool if no script runs.
            _ if reach == Reach::Declared && scripts_fail => false,
            Self::Reachable => reach != Reach::Unreachable,
            Self::UpFront => reach.is_up_front(),
            Self::Listed => reach == Reach::Listed,
            Self::Intact => reach != Reach::Unreachable && !tool.trail().any(|step| harms(&step.reason)),
        }
    }
}
