//! Searches for the shortest chains of candidates that reach a goal, and proves each by planning again.

use std::cell::OnceCell;
use std::collections::VecDeque;
use std::sync::Arc;

use super::candidate::Candidate;
use super::goal::Goal;
use super::propose;
use super::tool_fix::{Fix, Proof};
use crate::analysis::diagnose::check::{MANY_TOKENS, new_hazards};
use crate::analysis::diagnose::subject::{Subject, best_tool, with_stand_in};
use crate::analysis::diagnose::why::real_reach;
use crate::analysis::what_if::effects::{added_tokens, changed_tools, replan};
use crate::engine::input::LayerKind;
use crate::engine::plan::{Plan, cost};
use crate::engine::registry::{Reason, ServerPlan, Tool, ToolIndex};
use crate::engine::release::Reach;
use crate::engine::text::counted;

/// The search for one goal gives up after this many plans.
const MAX_PLANS: usize = 48;
/// An unreachable tool gets up to this many fixes. Every other goal gets one.
const MAX_FIXES_TO_REACH: usize = 3;

/// The fixes for a tool or server, best first. This plans many times, so it belongs on a background thread.
pub fn fixes(plan: &Plan, subject: &Subject) -> Vec<Fix> {
    fixes_toward(
        plan,
        subject,
        &[Goal::Reachable, Goal::Intact, Goal::UpFront, Goal::Listed],
    )
}

pub(super) fn fixes_toward(plan: &Plan, subject: &Subject, goals: &[Goal]) -> Vec<Fix> {
    if let Some(problem) = plan.config.refusals.first() {
        let advice = Candidate::advice_on("config", format!("fix the config, which Codex refuses: {problem}"));
        return vec![Fix::unproved(Goal::Reachable, &[advice])];
    }
    if let Subject::Tool(position) = subject {
        return Search::new(plan, *position).fixes(goals);
    }

    let Some(server) = subject.server(plan) else {
        return Vec::new();
    };
    if server.listing().is_none() {
        return fixes_for_silent_server(plan, server, subject);
    }
    let Some(position) = best_tool(plan, server.name()) else {
        return Vec::new();
    };
    // One tool stands for the whole server here, and its schema says nothing about the others.
    let is_slow = server
        .steps
        .iter()
        .any(|step| matches!(step.reason, Reason::SlowStart { .. }));
    let mut goals = goals.to_vec();
    goals.retain(|&goal| goal != Goal::Intact || is_slow);
    Search::new(plan, position).fixes(&goals)
}

/// The tools of this server are unknown, so the search assumes that it lists one.
fn fixes_for_silent_server(plan: &Plan, server: &ServerPlan, subject: &Subject) -> Vec<Fix> {
    let allow_list = server.config.enabled_tools.as_ref();
    let name = match (subject, allow_list.and_then(|list| list.value.first())) {
        (Subject::Expected { name, .. }, _) => name,
        (_, Some(first_allowed)) => first_allowed,
        (_, None) => "TOOL",
    };
    let Some((assumed_plan, position)) = with_stand_in(plan, server.name(), name) else {
        return Vec::new();
    };

    let search = Search {
        first_step: propose::to_start(server, &plan.config),
        is_assumed: true,
        ..Search::new(&assumed_plan, position)
    };
    search.fixes(&[Goal::Reachable])
}

/// The search for the fixes of one tool.
struct Search<'a> {
    plan: &'a Plan,
    id: Arc<str>,
    /// How many tools with the same id come before this one. The loser of a collision can have the winner's id.
    namesakes: usize,
    /// What has to happen before anything else. `plan` assumes that it has happened.
    first_step: Option<Candidate>,
    /// Whether the tool is a stand-in for one of a server that has not answered.
    is_assumed: bool,
    request_tokens: OnceCell<usize>,
}

impl<'a> Search<'a> {
    fn new(plan: &'a Plan, position: ToolIndex) -> Self {
        let id = plan.tools[position].id.clone();
        let namesakes = plan.tools[..position.get()].iter().filter(|tool| tool.id == id).count();
        Self {
            plan,
            id,
            namesakes,
            first_step: None,
            is_assumed: false,
            request_tokens: OnceCell::new(),
        }
    }

    fn tool_in<'p>(&self, plan: &'p Plan) -> Option<&'p Tool> {
        plan.tools.iter().filter(|tool| tool.id == self.id).nth(self.namesakes)
    }

    fn fixes(&self, goals: &[Goal]) -> Vec<Fix> {
        let Some(tool) = self.tool_in(self.plan) else {
            return Vec::new();
        };

        let mut fixes: Vec<Fix> = Vec::new();
        for &goal in goals {
            if self.is_worth_searching(goal, tool, &fixes) {
                let mut found = self.toward(goal);
                found.retain(|new| fixes.iter().all(|old| old.what_if != new.what_if));
                fixes.extend(found);
            }
        }

        if fixes.is_empty() && self.is_lost(tool) {
            let text = match tool.trail().find(|step| step.blocks()) {
                Some(step) => format!("no setting helps: {}", step.reason),
                None => "no setting helps".to_owned(),
            };
            fixes.push(Fix::unproved(Goal::Reachable, &[Candidate::advice_on("none", text)]));
        }
        fixes
    }

    fn is_lost(&self, tool: &Tool) -> bool {
        self.is_assumed || real_reach(self.plan, tool) == Reach::Unreachable
    }

    /// `found` holds the fixes for the earlier goals.
    fn is_worth_searching(&self, goal: Goal, tool: &Tool, found: &[Fix]) -> bool {
        let is_lost = self.is_lost(tool);
        let settings_can_reach_it = !is_lost || found.iter().any(|fix| fix.is_settings);
        let only_declares = |fix: &Fix| fix.reach == Reach::Declared && fix.goal != Goal::Intact;
        match goal {
            Goal::Reachable => is_lost,
            Goal::Intact => !is_lost && !goal.is_met(self.plan, tool),
            Goal::UpFront => settings_can_reach_it && (is_lost || !tool.reach().is_up_front()),
            Goal::Listed => settings_can_reach_it && found.iter().any(only_declares),
        }
    }

    /// Searches breadth first, so that short chains come first and a longer chain that includes one is skipped.
    fn toward(&self, goal: Goal) -> Vec<Fix> {
        let max_fixes = if goal == Goal::Reachable { MAX_FIXES_TO_REACH } else { 1 };
        let mut chains = VecDeque::from([Vec::from_iter(self.first_step.clone())]);
        let mut found: Vec<Fix> = Vec::new();
        let mut first_advice = None;
        let mut plans_tried = 0;

        while plans_tried < MAX_PLANS && found.len() < max_fixes {
            let Some(chain) = chains.pop_front() else { break };
            let fix = Fix::unproved(goal, &chain);
            if found.iter().any(|shorter| fix.includes(shorter)) {
                continue;
            }

            plans_tried += 1;
            let after = if fix.what_if.is_empty() {
                self.plan
            } else {
                &replan(self.plan, &fix.what_if)
            };
            if !after.config.refusals.is_empty() {
                continue;
            }
            let Some(tool) = self.tool_in(after) else { continue };
            if goal.is_met(after, tool) {
                found.push(self.prove(fix, after, tool));
                continue;
            }

            for next in next_steps(&fix, after, tool) {
                let is_advice = next.is_advice();
                let mut longer = chain.clone();
                longer.push(next);
                if !is_advice {
                    chains.push_back(longer);
                } else if first_advice.is_none() {
                    first_advice = Some(Fix::unproved(goal, &longer));
                }
            }
        }

        found.sort_by_key(preference);
        if let Some(advice) = first_advice
            && goal == Goal::Reachable
            && found.len() < max_fixes
        {
            found.push(advice);
        }
        found
    }

    /// What else the user should know of the fix that gives the plan `after`, and the tool in that plan.
    fn catch(&self, after: &Plan, tool: &Tool) -> Option<String> {
        let mut sentences = Vec::new();
        let provider = &after.config.provider;
        let model = &after.config.model.name.value;
        if !provider.is_openai && *model != self.plan.config.model.name.value {
            sentences.push(format!("That works only if {} serves {model}.", provider.id.value));
        }
        sentences.extend(new_hazards(self.plan, after));

        // The schema of a tool that is not up front costs nothing until the model finds the tool.
        if let Some(before) = self.tool_in(self.plan)
            && !tool.reach().is_up_front()
            && before.parameters() != tool.parameters()
        {
            let [old, new] = [before, tool].map(|tool| cost::tokens(tool.parameters().json()));
            if new >= old + MANY_TOKENS {
                sentences.push(format!(
                    "Each time the model finds it, it then reads {}.",
                    counted(new - old, "more token")
                ));
            }
        }
        if sentences.is_empty() {
            None
        } else {
            Some(sentences.join(" "))
        }
    }

    /// Fills in what the fix does, from the plan `after` it and the tool in that plan.
    fn prove(&self, mut fix: Fix, after: &Plan, tool: &Tool) -> Fix {
        fix.reach = tool.reach();
        fix.flagged = fix.change.keys_set_by(&self.plan.config, &[LayerKind::CommandLine]);
        fix.others = changed_tools(self.plan, after);
        fix.others.retain(|other| other.id != self.id);
        fix.catch = self.catch(after, tool);

        if self.is_assumed {
            fix.proof = Proof::Assumed;
        } else {
            let tokens_before = *self.request_tokens.get_or_init(|| self.plan.request_tokens());
            fix.proof = Proof::Planned;
            fix.tokens = Some(added_tokens(tokens_before, after));
        }
        fix
    }
}

/// The candidates that can follow an unfinished fix. One that an administrator's settings overrule becomes advice.
fn next_steps(fix: &Fix, after: &Plan, tool: &Tool) -> Vec<Candidate> {
    let mut steps = propose::toward(fix.goal, after, tool);
    steps.retain(|step| !fix.subjects.contains(&step.subject));
    for step in &mut steps {
        if step.change.is_overruled(&after.config) {
            *step = Candidate::advice(format!("ask the administrator to {}", step.text));
        }
    }
    steps
}

/// A sort key: fixes that need only settings come first, then short ones, then those that change few other tools.
fn preference(fix: &Fix) -> impl Ord + use<> {
    let side_effects = if fix.is_settings { fix.others.len() } else { 0 };
    (!fix.is_settings, fix.subjects.len(), side_effects)
}
