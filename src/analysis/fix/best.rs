//! Picks the one change that a check recommends first.

use super::goal::Goal;
use super::look_cost::{LookCost, sample};
use super::search::fixes_toward;
use super::whole_setup::{SetupFix, Trials};
use crate::analysis::diagnose::check::{Finding, by_source, kind};
use crate::analysis::diagnose::why::Subject;
use crate::analysis::what_if::effects::replan;
use crate::analysis::what_if::settings_change::SettingsChange;
use crate::engine::history::Severity;
use crate::engine::plan::Plan;
use crate::engine::registry::ToolIndex;
use crate::engine::release::Reach;
use crate::engine::text::{counted, grouped};

/// Showing every tool is the better deal if it costs no more than this many look-ups.
const LOOKUPS_PER_SESSION: usize = 2;
/// No tool takes fewer tokens in a request than this.
const MIN_TOKENS_PER_TOOL: usize = 20;

#[derive(Clone, Debug)]
pub struct BestFix {
    /// A sentence that starts in lower case.
    pub text: String,
    pub change: Option<SettingsChange>,
}

/// In order of preference, this fixes an error, fixes a pressing warning, makes tools cheaper to find, or fixes another
/// warning. `findings` must be sorted, with the most serious first.
pub fn best_fix(plan: &Plan, findings: &[Finding], look_cost: Option<&LookCost>) -> Option<BestFix> {
    let groups = findings.chunk_by(|a, b| a.kind == b.kind);
    if let Some(errors) = groups.clone().find(|group| group[0].kind.severity == Severity::Error) {
        return Some(fix_errors(plan, errors));
    }

    let warnings: Vec<&[Finding]> = groups
        .filter(|group| group[0].kind.severity == Severity::Warning)
        .collect();
    if let Some(worst) = warnings.first()
        && worst[0].kind.rank() < kind::TYPE_UNKNOWN.rank()
    {
        return Some(fix_warnings(plan, worst));
    }

    if let Some(look_cost) = look_cost
        && let Some(fix) = make_tools_cheaper(plan, look_cost)
    {
        return Some(fix);
    }

    let with_settings = warnings
        .iter()
        .find(|group| group.iter().any(|finding| finding.change.is_some()));
    let group = with_settings.or(warnings.first())?;
    Some(fix_warnings(plan, group))
}

/// The source that has the most of these findings, with its findings.
fn worst_source(findings: &[Finding]) -> (&str, Vec<&Finding>) {
    by_source(findings).swap_remove(0)
}

fn fix_errors(plan: &Plan, errors: &[Finding]) -> BestFix {
    let (_, errors) = worst_source(errors);
    let error = errors[0];
    let (Some(subject), Some(name)) = (subject_to_fix(plan, error), error.subject()) else {
        return refer_to(error);
    };
    let Some(fix) = fixes_toward(plan, &subject, &[Goal::Reachable]).into_iter().next() else {
        return refer_to(error);
    };

    let were_lost = fix
        .others
        .iter()
        .filter(|other| other.before.reach == Reach::Unreachable);
    let others_regained = were_lost.filter(|other| other.changes_reach()).count();
    let regained = if others_regained > 0 && error.tool.is_some() {
        format!("{name} and {} more", grouped(others_regained))
    } else {
        name.to_owned()
    };

    let action = uncapitalised(fix.text.trim_end_matches('.'));
    BestFix {
        text: format!("{action}, to get {regained} back."),
        change: if fix.is_settings { Some(fix.change) } else { None },
    }
}

/// The tool or server in the plan that a finding is about, if a search for fixes can help it.
fn subject_to_fix(plan: &Plan, finding: &Finding) -> Option<Subject> {
    if finding.kind == kind::DYNAMIC_TOOL_REFUSED {
        return None;
    }
    // Of several tools with one id, the last is the one that lost.
    if let Some(id) = &finding.tool
        && let Some(position) = plan.tools.iter().rposition(|tool| tool.id == *id)
    {
        return Some(Subject::Tool(ToolIndex::new(position)));
    }
    let server = plan.server(finding.source.as_deref()?)?;
    Some(Subject::Server(server.name().to_owned()))
}

fn fix_warnings(plan: &Plan, warnings: &[Finding]) -> BestFix {
    let (source, warnings) = worst_source(warnings);
    let first = warnings[0];
    let text = match &first.change {
        Some(change) if first.kind == kind::SCHEMA_COMPACTED => {
            let tools = counted(warnings.len(), "tool");
            let tokens = grouped(mean_growth(plan, change, &warnings));
            format!(
                "raise the schema budget of {source}, so that {tools} stay whole, for about {tokens} more tokens each."
            )
        }
        Some(_) if first.kind == kind::SERVER_UNANNOUNCED => "let Codex announce the servers to the model.".to_owned(),
        Some(_) if first.kind == kind::SLOW_START => format!("make Codex wait for {source}."),
        None if first.kind == kind::SERVER_UNCHECKED => {
            format!("let {source} start, with --start-servers, to check it.")
        }
        None if first.kind == kind::SUMMARY_MISSING => {
            format!("open the instructions of {source} with a line that says what it is for.")
        }
        _ => return refer_to(first),
    };
    BestFix { text, change: first.change.clone() }
}

/// How many more tokens the tool of one of these findings takes after the change, on average.
fn mean_growth(plan: &Plan, change: &SettingsChange, findings: &[&Finding]) -> usize {
    let after = replan(plan, &change.what_if());
    let tokens = |plan: &Plan, id: &str| plan.position(id).map_or(0, |position| plan.tool_tokens(position));
    let growths: Vec<usize> = sample(findings)
        .filter_map(|finding| finding.tool.as_deref())
        .map(|id| tokens(&after, id).saturating_sub(tokens(plan, id)))
        .collect();
    growths.iter().sum::<usize>() / growths.len().max(1)
}

/// Points the reader to a finding for which there is nothing more specific to say.
fn refer_to(finding: &Finding) -> BestFix {
    let kind = finding.kind.name;
    let text = match finding.subject() {
        Some(subject) => format!("mend {kind} for {subject}, below."),
        None => format!("mend {kind}, below."),
    };
    BestFix { text, change: finding.change.clone() }
}

/// Shows every tool up front if that is cheap, or else gives a model that filters a search.
fn make_tools_cheaper(plan: &Plan, look_cost: &LookCost) -> Option<BestFix> {
    let trials = Trials::new(plan);
    let servers = trials.waiting_servers();
    let waiting_tools: usize = servers.iter().map(|server| server.tools.len()).sum();
    let budget = look_cost.tokens * LOOKUPS_PER_SESSION;

    // The first test saves planning a setup that is sure to be too large.
    if waiting_tools * MIN_TOKENS_PER_TOOL <= budget
        && let Some(fix) = trials.show_servers(&servers).into_iter().next()
        && fix.tokens <= budget.cast_signed()
    {
        return Some(recommend(fix, "spares the model the looking"));
    }
    let fix = trials.search_inside_scripts()?;
    Some(recommend(fix, "gives the model a ranked search"))
}

fn recommend(fix: SetupFix, benefit: &str) -> BestFix {
    let action = uncapitalised(&fix.title);
    let verb = if fix.tokens < 0 { "saves" } else { "adds" };
    let tokens = grouped(fix.tokens.unsigned_abs());
    BestFix {
        text: format!("{action}, which {verb} {tokens} tokens a request and {benefit}."),
        change: Some(fix.change),
    }
}

fn uncapitalised(text: &str) -> String {
    let mut text = text.to_owned();
    if let Some(first_letter) = text.get_mut(..1) {
        first_letter.make_ascii_lowercase();
    }
    text
}
