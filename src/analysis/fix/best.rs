//! Picks the one change that a check recommends first.

use super::goal::Goal;
use super::look_cost::LookCost;
use super::search::fixes_toward;
use super::whole_setup::{SetupFix, Trials};
use crate::analysis::diagnose::check::{Actor, Finding, Harm, MANY_TOKENS, by_source, kind};
use crate::analysis::diagnose::why::Subject;
use crate::analysis::what_if::settings_change::SettingsChange;
use crate::engine::history::Severity;
use crate::engine::input::LayerKind;
use crate::engine::plan::{Plan, Unseen};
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
    /// Whether it adds thousands of tokens, or may bring new trouble. Only a fix for something broken can.
    pub has_catch: bool,
}

/// In order of preference, this fixes what is broken, checks what is unknown, suits the request to its provider, makes
/// tools cheaper to find, or removes another hindrance. Tools without a config are probably their author's, who gets
/// something to change in the server. `findings` must be sorted, with the most serious first.
pub fn best_fix(plan: &Plan, findings: &[Finding], look_cost: Option<&LookCost>) -> Option<BestFix> {
    let groups: Vec<&[Finding]> = findings.chunk_by(|a, b| a.kind == b.kind).collect();
    if plan.setup.project_server.is_some() {
        // An author cannot ship a setting, so none is looked for.
        return findings
            .first()
            .filter(|worst| worst.kind.harm != Harm::Notable)
            .map(in_words);
    }
    if let Some(worst) = groups.first()
        && worst[0].kind.harm == Harm::Broken
    {
        return Some(match worst[0].kind.severity {
            Severity::Error => fix_errors(plan, worst),
            _ => in_words(worst_source(worst).1[0]),
        });
    }
    if let Some(unchecked) = findings.iter().find(|finding| finding.kind == kind::SERVER_UNCHECKED) {
        return Some(see_server(plan, unchecked));
    }

    let hindrances: Vec<&Finding> = findings
        .iter()
        .filter(|finding| finding.kind.harm == Harm::Hinders)
        .collect();
    // Only the user can tell what the provider takes, and until that is settled no other change is the best.
    if !plan.config.provider.is_openai
        && let Some(worst) = hindrances.first().filter(|finding| finding.kind.depends_on_provider())
    {
        return if is_free(worst) { Some(in_words(worst)) } else { None };
    }

    let for_the_author = hindrances.iter().find(|finding| finding.kind.actor == Actor::Author);
    let has_no_config = plan
        .config
        .layers
        .iter()
        .any(|used| used.layer.kind == LayerKind::Assumed);
    if has_no_config && let Some(finding) = for_the_author {
        return Some(in_words(finding));
    }
    if let Some(look_cost) = look_cost
        && let Some(fix) = make_tools_cheaper(plan, look_cost)
    {
        return Some(fix);
    }
    let with_setting = hindrances.iter().find(|finding| is_free(finding));
    Some(in_words(with_setting.or(for_the_author)?))
}

/// Whether a setting avoids the finding, without many more tokens or new trouble with the provider.
fn is_free(finding: &Finding) -> bool {
    let risks_a_refusal = finding.kind.depends_on_provider() && finding.catch.is_some();
    finding.change.is_some() && finding.added_tokens < MANY_TOKENS && !risks_a_refusal
}

/// The source that has the most of these findings, with its findings.
fn worst_source(findings: &[Finding]) -> (&str, Vec<&Finding>) {
    by_source(findings).swap_remove(0)
}

fn fix_errors(plan: &Plan, errors: &[Finding]) -> BestFix {
    let (_, errors) = worst_source(errors);
    let error = errors[0];
    let (Some(subject), Some(name)) = (subject_to_fix(plan, error), error.subject()) else {
        return in_words(error);
    };
    let Some(fix) = fixes_toward(plan, &subject, &[Goal::Reachable]).into_iter().next() else {
        return in_words(error);
    };

    if fix.subjects == ["none"] {
        return in_words(error);
    }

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
    let mut catches = Vec::from_iter(fix.catch);
    if let Some(tokens) = fix.tokens
        && tokens >= MANY_TOKENS.cast_signed()
    {
        catches.push(format!(
            "It adds {} to every request.",
            counted(tokens.unsigned_abs(), "token")
        ));
    }
    BestFix {
        has_catch: !catches.is_empty(),
        text: [vec![format!("{action}, to get {regained} back.")], catches]
            .concat()
            .join(" "),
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

/// The fix for a finding that needs no search for one.
fn in_words(finding: &Finding) -> BestFix {
    let subject = finding.subject().unwrap_or_default();
    let source = finding.source.as_deref().unwrap_or_default();
    let has_setting = finding.change.is_some();
    let text = match finding.kind.name {
        "config-refused" => "fix what Codex refuses, which is named below, so that it starts.".to_owned(),
        "script-host-missing" => "install Codex again with all its files, so that scripts run.".to_owned(),
        "server-misplaced" => format!("move {subject} under [mcp_servers], so that Codex starts it."),
        "slow-start" if has_setting => format!("make Codex wait for {subject}."),
        "layer-skipped" if has_setting => "trust the project, so that Codex reads its config.".to_owned(),
        "provider-hosted-search" => "turn web search off, unless your provider runs it.".to_owned(),
        "type-wrong" => format!("in the server, say what the arrays of {subject} hold, so that the model is told."),
        "parameters-lost" => format!("in the server, take the union out of {subject}, to get its parameters back."),
        "type-unknown" => {
            format!("in the server, shorten the schema of {subject}, so that scripts learn its arguments.")
        }
        "schema-compacted" if has_setting => {
            let tokens = counted(finding.added_tokens, "token");
            format!("raise the schema budget of {source}, which adds up to {tokens} to a tool and keeps it whole.")
        }
        "parameter-untyped" => format!("in the server, give `{}` of {subject} a type.", finding.brief),
        "description-missing" => format!("in the server, give {subject} a description."),
        "name-not-found" => format!("in the server, put the words of its name in the description of {subject}."),
        "server-unannounced" if has_setting => "let Codex announce the servers to the model.".to_owned(),
        "summary-missing" => format!("open the instructions of {subject} with a line that says what it is for."),
        _ => return refer_to(finding),
    };
    BestFix { text, ..refer_to(finding) }
}

/// Says how to check a server whose tools are unknown, which depends on why they are.
fn see_server(plan: &Plan, unchecked: &Finding) -> BestFix {
    let is_its_server = |place: &Unseen| unchecked.source.as_ref() == Some(&place.source);
    match plan.unseen().into_iter().find(is_its_server) {
        Some(place) => BestFix {
            text: format!("to check {}, {}.", place.source, place.how_to_see),
            ..refer_to(unchecked)
        },
        None => refer_to(unchecked),
    }
}

/// Points the reader to a finding for which there is nothing more specific to say.
fn refer_to(finding: &Finding) -> BestFix {
    let kind = finding.kind.name;
    let text = match finding.subject() {
        Some(subject) => format!("fix {subject}, as [{kind}] says below."),
        None => format!("do as [{kind}] says below."),
    };
    BestFix {
        text,
        change: finding.change.clone(),
        has_catch: false,
    }
}

/// Shows every tool up front if that is cheap, or else gives a model that filters a search.
fn make_tools_cheaper(plan: &Plan, look_cost: &LookCost) -> Option<BestFix> {
    let trials = Trials::new(plan);
    let servers = trials.waiting_servers();
    let waiting_tools: usize = servers.iter().map(|server| server.tools.len()).sum();
    let budget = (look_cost.tokens * LOOKUPS_PER_SESSION).min(MANY_TOKENS - 1);

    // The first test saves planning a setup that is sure to be too large.
    if waiting_tools * MIN_TOKENS_PER_TOOL <= budget
        && let Some(fix) = trials.show_servers(&servers).into_iter().next()
        && fix.tokens <= budget.cast_signed()
    {
        return Some(recommend(fix, "spares the model the looking"));
    }
    let fix = trials.search_inside_scripts()?;
    if fix.tokens >= MANY_TOKENS.cast_signed() {
        return None;
    }
    Some(recommend(fix, "gives the model a ranked search"))
}

fn recommend(fix: SetupFix, benefit: &str) -> BestFix {
    let action = uncapitalised(&fix.title);
    let verb = if fix.tokens < 0 { "saves" } else { "adds" };
    let tokens = counted(fix.tokens.unsigned_abs(), "token");
    BestFix {
        text: format!("{action}, which {verb} {tokens} a request and {benefit}."),
        change: Some(fix.change),
        has_catch: false,
    }
}

fn uncapitalised(text: &str) -> String {
    let mut text = text.to_owned();
    if let Some(first_letter) = text.get_mut(..1) {
        first_letter.make_ascii_lowercase();
    }
    text
}
