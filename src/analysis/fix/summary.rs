//! The answer with which a check opens: what the model sees, what finding a tool costs, and the best single change.

use std::sync::Arc;

use crate::analysis::diagnose::check::{Finding, FindingKind, by_source, find_all, kind};
use crate::analysis::diagnose::why::Subject;
use crate::analysis::fix::whole_setup::{SetupFix, Trials};
use crate::analysis::fix::{Goal, fixes_toward};
use crate::analysis::what_if::effects::ReachCounts;
use crate::analysis::what_if::settings_change::SettingsChange;
use crate::engine::code_mode::Pattern;
use crate::engine::history::Severity;
use crate::engine::plan::{Plan, Way, cost};
use crate::engine::registry::{Tool, ToolIndex};
use crate::engine::release::Reach;
use crate::engine::release::limits::DEFAULT_SEARCH_LIMIT;
use crate::engine::text::{counted, grouped};

/// A typical cost is measured on this many tools, spread evenly.
const SAMPLES: usize = 15;
/// Showing every tool is the better deal if it costs no more than this many look-ups.
const LOOKUPS_PER_SESSION: usize = 2;

pub struct Checked {
    pub summary: CheckSummary,
    /// Most serious first; those of one kind together, the weightiest first.
    pub findings: Vec<Finding>,
}

pub fn check(plan: &Arc<Plan>, allowed: &[&FindingKind]) -> Checked {
    let findings = find_all(plan, allowed);
    let summary = CheckSummary::new(plan, findings.other_plan.as_deref(), &findings.all);
    Checked { summary, findings: findings.all }
}

impl Checked {
    pub fn count(&self, severity: Severity) -> usize {
        self.findings
            .iter()
            .filter(|finding| finding.kind.severity == severity)
            .count()
    }

    /// The findings of each kind.
    pub fn groups(&self) -> impl Iterator<Item = &[Finding]> {
        self.findings.chunk_by(|a, b| a.kind == b.kind)
    }
}

#[derive(Clone, Debug)]
pub struct CheckSummary {
    /// The reach of the tools that are not built in.
    pub reach: ReachCounts,
    /// How many of Codex's own are up front.
    pub builtins: usize,
    pub request_tokens: usize,
    /// For this model and, for a bare list, for the other kind.
    pub lookups: Vec<LookCost>,
    pub best: Option<BestFix>,
}

/// What the model reads to find one tool.
#[derive(Clone, Debug)]
pub struct LookCost {
    pub model: String,
    pub way: Way,
    pub tokens: usize,
}

#[derive(Clone, Debug)]
pub struct BestFix {
    pub text: String,
    pub change: Option<SettingsChange>,
}

impl CheckSummary {
    fn new(plan: &Plan, other: Option<&Plan>, findings: &[Finding]) -> Self {
        let mut reach = ReachCounts::new();
        for tool in plan.tools.iter().filter(|tool| !tool.is_builtin()) {
            *reach.entry(tool.reach()).or_default() += 1;
        }
        let lookups: Vec<_> = [Some(plan), other].into_iter().flatten().filter_map(lookup).collect();
        Self {
            reach,
            builtins: plan
                .tools
                .iter()
                .filter(|tool| tool.is_builtin() && tool.reach().is_up_front())
                .count(),
            request_tokens: plan.request_tokens(),
            best: best_change(plan, findings, lookups.first()),
            lookups,
        }
    }

    pub fn with_reach(&self, wanted: impl Fn(Reach) -> bool) -> usize {
        self.reach
            .iter()
            .filter(|(reach, _)| wanted(**reach))
            .map(|(_, count)| count)
            .sum()
    }
}

/// A model does not know a tool's name, so it searches for the name's words, or filters by the longest of them.
fn lookup(plan: &Plan) -> Option<LookCost> {
    let way = plan.way();
    let reach = if way == Way::Search {
        Reach::Searchable
    } else {
        Reach::Scriptable
    };
    let waiting: Vec<&Tool> = plan
        .tools
        .iter()
        .filter(|tool| !tool.is_builtin() && tool.reach() == reach)
        .collect();
    let tokens = |tool: &&Tool| {
        let words = tool.name.name.split(['_', '-']);
        match way {
            Way::Search => {
                let query = words.collect::<Vec<_>>().join(" ");
                Some(plan.search_tokens(&plan.corpus.search(&query, DEFAULT_SEARCH_LIMIT, 0).hits))
            }
            Way::Filter => Some(cost::tokens(
                &plan
                    .filter(&Pattern::new(words.max_by_key(|word| word.len())?).ok()?)
                    .output,
            )),
        }
    };
    let mut costs: Vec<usize> = sample(&waiting).filter_map(tokens).collect();
    costs.sort_unstable();
    Some(LookCost {
        model: plan.config.model.name.value.clone(),
        way,
        tokens: *costs.get(costs.len() / 2)?,
    })
}

/// Mends the worst error; or else makes tools cheaper to get; or else mends the worst warning.
fn best_change(plan: &Plan, findings: &[Finding], lookup: Option<&LookCost>) -> Option<BestFix> {
    let groups = || findings.chunk_by(|a, b| a.kind == b.kind);
    let of = |severity| groups().filter(move |group| group[0].kind.severity == severity);
    if let Some(errors) = of(Severity::Error).next() {
        return Some(against_error(plan, errors));
    }
    let is_about_config = |group: &&[Finding]| group[0].kind.rank() < kind::SCHEMA_COMPACTED.rank();
    let pressing = of(Severity::Warning)
        .find(is_about_config)
        .map(|group| against_warning(plan, group));
    pressing
        .or_else(|| cheaper(plan, lookup?))
        .or_else(|| {
            of(Severity::Warning)
                .find(|group| group.iter().any(|one| one.change.is_some()))
                .map(|group| against_warning(plan, group))
        })
        .or_else(|| of(Severity::Warning).next().map(|group| against_warning(plan, group)))
}

fn against_error(plan: &Plan, errors: &[Finding]) -> BestFix {
    let finding = by_source(errors)[0].1[0];
    let tool = finding
        .tool
        .as_ref()
        .and_then(|id| plan.tools.iter().rposition(|tool| tool.id == *id))
        .map(ToolIndex::new);
    let server = || {
        finding
            .source
            .clone()
            .filter(|name| plan.server(name).is_some())
            .map(Subject::Server)
    };
    let subject = tool
        .map(Subject::Tool)
        .or_else(server)
        .filter(|_| finding.kind != kind::DYNAMIC_TOOL_REFUSED);
    let fix = subject.and_then(|subject| fixes_toward(plan, &subject, &[Goal::Reachable]).into_iter().next());
    match (fix, finding.subject()) {
        (Some(fix), Some(subject)) => {
            let gains = fix
                .others
                .iter()
                .filter(|other| other.changes_reach() && other.before.reach == Reach::Unreachable)
                .count();
            let more = if gains > 0 && finding.tool.is_some() {
                format!(" and {} more", grouped(gains))
            } else {
                String::new()
            };
            let text = format!(
                "{}, to get {subject}{more} back.",
                uncapitalised(fix.text.trim_end_matches('.'))
            );
            BestFix {
                text,
                change: fix.is_settings.then_some(fix.change),
            }
        }
        _ => mend(finding),
    }
}

fn against_warning(plan: &Plan, warnings: &[Finding]) -> BestFix {
    let (source, findings) = by_source(warnings).swap_remove(0);
    let (first, kind): (_, &FindingKind) = (findings[0], findings[0].kind);
    let text = match &first.change {
        Some(change) if kind == kind::SCHEMA_COMPACTED => {
            let (tools, tokens) = (
                counted(findings.len(), "tool"),
                grouped(mean_growth(plan, change, &findings)),
            );
            format!(
                "raise the schema budget of {source}, so that {tools} stay whole, for about {tokens} more tokens each."
            )
        }
        Some(_) if kind == kind::SERVER_UNANNOUNCED => "let Codex announce the servers to the model.".to_owned(),
        Some(_) if kind == kind::SLOW_START => format!("make Codex wait for {source}."),
        None if kind == kind::SERVER_UNCHECKED => format!("let {source} start, with --start-servers, to check it."),
        None if kind == kind::SUMMARY_MISSING => {
            format!("open the instructions of {source} with a line that says what it is for.")
        }
        _ => return mend(first),
    };
    BestFix { text, change: first.change.clone() }
}

/// How many more tokens one of these tools takes after the change.
fn mean_growth(plan: &Plan, change: &SettingsChange, findings: &[&Finding]) -> usize {
    let after = Plan::new(change.what_if().apply(&plan.setup));
    let tokens = |plan: &Plan, id: &str| plan.position(id).map_or(0, |at| plan.tool_tokens(at));
    let ids = sample(findings).filter_map(|finding| finding.tool.as_deref());
    let growths: Vec<usize> = ids
        .map(|id| tokens(&after, id).saturating_sub(tokens(plan, id)))
        .collect();
    growths.iter().sum::<usize>() / growths.len().max(1)
}

fn sample<T>(all: &[T]) -> impl Iterator<Item = &T> {
    let step = all.len().div_ceil(SAMPLES).max(1);
    all.iter().skip(step / 2).step_by(step)
}

fn mend(finding: &Finding) -> BestFix {
    let subject = finding
        .subject()
        .map_or(String::new(), |subject| format!(" for {subject}"));
    BestFix {
        text: format!("mend {}{subject}, below.", finding.kind.name),
        change: finding.change.clone(),
    }
}

/// Showing every tool where that is cheap, or else a search in place of filtering.
fn cheaper(plan: &Plan, lookup: &LookCost) -> Option<BestFix> {
    let trials = Trials::new(plan);
    let (servers, budget) = (trials.waiting_servers(), lookup.tokens * LOOKUPS_PER_SESSION);
    let waiting: usize = servers.iter().map(|(_, tools)| tools.len()).sum();
    // No tool takes less than a few tokens, so a large setup need not be planned to know that it is too dear.
    let shown = (waiting * 20 <= budget)
        .then(|| trials.show(&servers).into_iter().next())
        .flatten();
    let change = |remedy: SetupFix, gain: &str| {
        let tokens = grouped(remedy.tokens.unsigned_abs());
        let price = if remedy.tokens < 0 {
            format!("saves {tokens} tokens")
        } else {
            format!("adds {tokens} tokens")
        };
        BestFix {
            text: format!("{}, which {price} a request and {gain}.", uncapitalised(&remedy.title)),
            change: Some(remedy.change),
        }
    };
    match shown.filter(|remedy| remedy.tokens <= budget.cast_signed()) {
        Some(remedy) => Some(change(remedy, "spares the model the looking")),
        None => trials
            .nested_search()
            .map(|remedy| change(remedy, "gives the model a ranked search")),
    }
}

fn uncapitalised(text: &str) -> String {
    let mut text = text.to_owned();
    text.get_mut(..1).map(str::make_ascii_lowercase);
    text
}
