//! Why a tool is where it is, and whether the model would find it there.
//!
//! Each part is a page of its own, so that the explorer can show the quick ones before the slow ones are ready.

use std::sync::Arc;

use super::findings::causes;
use crate::analysis::diagnose::check::{Finding, Harm};
use crate::analysis::diagnose::findability::{Attempt, Probe, ProbeResult};
use crate::analysis::diagnose::why::{Passage, Subject, Why, other_places, silent_servers};
use crate::engine::plan::{Plan, UnseenKind, Way};
use crate::engine::registry::{GateResult, ServerPlan};
use crate::engine::release::Reach;
use crate::engine::release::limits::DEFAULT_SEARCH_LIMIT;
use crate::engine::text::counted;
use crate::ui::report::explain;
use crate::ui::report::mark::mark;
use crate::ui::report::page::{Line, Page, Role};
use crate::ui::report::plan::unseen_places;

/// A setting is cut to this many columns, because a list of tools can be very long.
const MAX_SETTING_WIDTH: usize = 160;
const MAX_STDERR_LINES: usize = 5;

/// How much room there is for the gates.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Room {
    /// Every gate has a line, with its setting.
    Full,
    /// The gates that simply pass share one line. The names of the others get a column.
    Wide,
    /// As `Wide`, but without the column.
    Narrow,
}

/// The reach of a tool or server, the gates that it passes or fails, and the findings that may be a cause.
pub fn gates(plan: &Plan, subject: &Subject, why: &Why, findings: &[Finding], room: Room) -> Page {
    let mut page = Page::of(verdict(subject, why));
    if why.reach != Reach::Unreachable
        && let Some(reservation) = reservation(plan, findings)
    {
        page.line(Line::of(Role::Warning, reservation));
    }
    if let Some(other) = &why.replaced_by {
        let line = Line::from("The model has ")
            .with(Role::Name, other)
            .text(" in its place, which does the same job.");
        page.line(line.about(other));
    }
    for doubt in plan.doubts_about(&why.id) {
        page.line(Line::of(Role::Warning, format!("Unsure: {doubt}.")));
    }
    page.gap();

    // A deciding gate without a setting only repeats the verdict.
    let is_plain = |passage: &&Passage| {
        room != Room::Full && passage.verdict == GateResult::Pass && (!passage.decides || passage.origin.is_none())
    };
    let (passed, shown): (Vec<&Passage>, Vec<&Passage>) = why.gates.iter().partition(is_plain);
    page.append(passed_gates(&passed, &shown));

    let name_width = shown.iter().map(|passage| passage.gate.name().len()).max().unwrap_or(0);
    for passage in shown {
        add_gate(&mut page, passage, room, name_width);
    }

    if let Some(place) = &why.project {
        let remark = format!(
            "The server is defined in a project's config ({place}), so Codex has it only when it works in that \
             project's folder. To have it everywhere, move the entry to your own config.toml."
        );
        page.gap().item(mark(Role::Dim), remark);
    }

    if let Some(server) = subject.server(plan)
        && server.failure().is_some()
    {
        add_failure_details(&mut page, server);
    }

    page.paragraph(causes(findings));

    if let Some(approval) = &why.approval {
        let settings = approval.waiver.words().join(" ");
        page.gap().item(mark(Role::Warning), approval.to_string());
        page.indented(|page| page.note(format!("To let it run without approval: {settings}")));
    }
    page
}

/// Whether the model finds the tool when it looks for it by name. The page is empty if there are no probes.
pub fn findability(probes: &[Probe]) -> Page {
    let mut page = Page::new();
    if probes.is_empty() {
        return page;
    }
    let is_always_found = probes.iter().all(|probe| probe.outcome.finds());
    let title = if is_always_found {
        "Easy to find"
    } else {
        "Can be hard to find"
    };
    page.section(title, probe_list(probes));
    page
}

/// Why one query does or does not find the tool.
pub fn attempt(plan: &Plan, query: &str, attempt: &Attempt) -> Page {
    let mut body = probe_list(&attempt.probes);
    if attempt.probes.is_empty() {
        body.line("No query finds it, since it is not among the tools that the model looks through.");
    }
    if let Some(last_hit) = attempt.cut_off {
        let score = last_hit.score;
        let id = &plan.tools[last_hit.tool].id;
        body.line(format!(
            "The cut-off is {score:.2}, the score of hit {DEFAULT_SEARCH_LIMIT}: {id}."
        ));
    }
    if let Some(explanation) = &attempt.explanation {
        body.append(explain::explain(explanation));
    }

    let mut page = Page::new();
    page.section(format!("For \"{query}\""), body);
    page
}

/// How a query fares, in a few lines: whether it finds the tool, and which of its words are wasted.
pub fn attempt_in_short(query: &str, attempt: &Attempt) -> Page {
    let mut page = Page::new();
    if attempt.probes.is_empty() {
        return page;
    }
    let mut body = probe_list(&attempt.probes);
    let is_found = attempt.probes.iter().any(|probe| probe.outcome.finds());
    if !is_found && let Some(explanation) = &attempt.explanation {
        for (word, effect) in explanation.words.iter().filter(|(_, effect)| !effect.counts()) {
            body.item(mark(Role::Dim), format!("`{}` {effect}", word.word));
        }
    }
    let is_cut = attempt
        .probes
        .iter()
        .all(|probe| matches!(probe.outcome, ProbeResult::Cut(_)));
    if is_cut {
        body.note("Too many tools match. Keep fewer with enabled_tools, or put this one up front.");
    } else if !is_found {
        body.note("Put the query's words in the tool's description, or put the tool up front.");
    }

    let verb = if is_found { "finds" } else { "misses" };
    page.section(format!("\"{query}\" {verb} it"), body);
    page
}

/// The answer for a name that no known tool has, while the tools of some servers are unknown.
pub fn unknown(plan: &Plan, name: &str, nearest: &[Arc<str>], findings: &[Finding]) -> Page {
    let opening = Line::from("No tool that toolscope can see is called ")
        .with(Role::Name, name)
        .text(".");
    let mut page = Page::of(opening);
    if !nearest.is_empty() {
        page.line(format!("The nearest names: {}", nearest.join(", ")));
    }
    for refusal in plan.refusals() {
        page.gap().item(mark(Role::Error), Line::of(Role::Error, refusal));
    }
    page.paragraph(causes(findings));
    page.paragraph(possible_servers(plan, name));

    let mut places = plan.unseen();
    places.retain(|place| place.kind != UnseenKind::Server);
    page.paragraph(unseen_places("It may be in a place that toolscope cannot see", &places));
    for note in other_places(plan) {
        page.gap().note(note);
    }
    page
}

fn verdict(subject: &Subject, why: &Why) -> Line {
    let is_server = matches!(subject, Subject::Server(_));
    let verb = if is_server && why.reach != Reach::Unreachable {
        " has tools that are "
    } else {
        " is "
    };
    if let Some(cause) = &why.slow_start {
        return Line::of(Role::Name, &why.id)
            .with(Role::Warning, " comes too late")
            .text(format!(", because {cause}. After that it{verb}"))
            .with(why.reach.into(), why.reach.word())
            .text(".");
    }
    Line::of(Role::Name, &why.id)
        .text(verb)
        .with(why.reach.into(), why.reach.word())
        .text(format!(": {}.", why.reach.meaning()))
}

/// What may keep a tool from the model though it passes every gate.
fn reservation(plan: &Plan, findings: &[Finding]) -> Option<String> {
    let is_broken = |finding: &&Finding| finding.kind.harm == Harm::Broken && !finding.is_for_other_model;
    if let Some(broken) = findings.iter().find(is_broken) {
        return Some(format!("But something is broken: see [{}] below.", broken.kind.name));
    }

    let provider = &plan.config.provider;
    if provider.is_openai || !findings.iter().any(|finding| finding.kind.depends_on_provider()) {
        return None;
    }
    Some(format!(
        "But {} may refuse or drop it, which cannot be seen from here.",
        provider.id.value
    ))
}

/// One line that names the gates which simply pass, as far as the first that blocks.
fn passed_gates(passed: &[&Passage], shown: &[&Passage]) -> Page {
    let first_block = shown.iter().find(|passage| passage.verdict == GateResult::Block);
    let mut names = Vec::new();
    for Passage { gate, .. } in passed {
        let is_reached = first_block.is_none_or(|block| *gate < block.gate);
        if is_reached && shown.iter().all(|other| other.gate != *gate) {
            names.push(gate.name());
        }
    }
    names.dedup();

    let mut page = Page::new();
    if shown.is_empty() {
        page.item(mark(Role::Good), Line::of(Role::Dim, "passes each of Codex's gates"));
    } else if !names.is_empty() {
        page.item(
            mark(Role::Good),
            Line::of(Role::Dim, format!("passes {}", names.join(", "))),
        );
    }
    page
}

/// Adds one gate, and under it the setting that it depends on.
fn add_gate(page: &mut Page, passage: &Passage, room: Room, name_width: usize) {
    let (mark_role, text_role) = match passage.verdict {
        GateResult::Pass => (Role::Good, Role::Text),
        GateResult::Note => (Role::Warning, Role::Text),
        GateResult::Block => (Role::Error, Role::Error),
    };

    let name = passage.gate.name();
    let mut marker = mark(mark_role);
    let mut line = Line::new();
    match room {
        Room::Full | Room::Wide => marker = marker.dim(format!(" {name:name_width$}")),
        Room::Narrow => line = line.dim(format!("{name}: ")),
    }
    line = line.with(text_role, &passage.text);
    if passage.decides {
        line = line.with(Role::Accent, "  ◀ decides");
    }
    let indent = Line::new().padded(marker.width());
    page.item(marker, line);

    if let Some(origin) = &passage.origin {
        let setting = Line::of(Role::CodeKey, origin.assignment()).clipped(MAX_SETTING_WIDTH);
        page.item(indent, setting.dim(format!(" ({})", origin.place)));
    }
}

/// Adds the hints for a server that failed, and the end of its stderr.
fn add_failure_details(page: &mut Page, server: &ServerPlan) {
    let Some(loaded) = &server.server else {
        return;
    };
    page.gap();
    for hint in &loaded.hints {
        page.item(mark(Role::Warning), hint);
    }

    if !loaded.stderr.is_empty() {
        let first_shown = loaded.stderr.len().saturating_sub(MAX_STDERR_LINES);
        let last_lines = loaded.stderr[first_shown..].join("\n");
        page.heading("Last lines of stderr");
        page.indented(|page| page.text(Role::Dim, &last_lines));
    }
}

fn probe_list(probes: &[Probe]) -> Page {
    let mut page = Page::new();
    for Probe { way, text, outcome } in probes {
        let lookup = match way {
            Way::Search => format!("a search for \"{text}\""),
            Way::Filter => format!("the filter /{text}/"),
        };
        let role = if outcome.finds() { Role::Good } else { Role::Warning };
        page.item(mark(role), format!("{lookup} {}", describe(outcome)));
    }
    page
}

/// What a search or filter does with the tool, in words that follow its name.
fn describe(outcome: &ProbeResult) -> String {
    match *outcome {
        ProbeResult::Unmatched => "does not match it".to_owned(),
        ProbeResult::Ranked(standing) => {
            let rank = explain::rank(Some(standing));
            if outcome.finds() {
                format!("ranks it {rank}")
            } else {
                format!("ranks it {rank}, but returns only the first {DEFAULT_SEARCH_LIMIT}")
            }
        }
        ProbeResult::Shown(matches) => format!("shows it, among {}", counted(matches, "match")),
        ProbeResult::Cut(matches) => format!("matches it, but it is cut off among {}", counted(matches, "match")),
    }
}

/// The servers whose tools are unknown, and how to ask about `name` as a tool of one of them.
fn possible_servers(plan: &Plan, name: &str) -> Page {
    let mut server_names = Vec::new();
    let mut list = Page::new();
    for server in silent_servers(plan) {
        if let Some(reason) = server.obstacle() {
            server_names.push(server.name());
            let line = Line::of(Role::Name, server.name()).text(format!(": {reason}"));
            if server.needs_sign_in() {
                list.item(mark(Role::Warning), line.text(". To see them, pass --ask-codex."));
            } else {
                list.item(mark(Role::Error), line);
            }
        }
    }

    let mut page = Page::new();
    let mentioned = server_names.iter().find(|server| name.contains(**server));
    if let Some(likeliest) = mentioned.or(server_names.first()) {
        page.heading("It may belong to a server whose tools are unknown")
            .append(list);
        page.gap()
            .note(format!("For its gates and fixes, ask for it as {likeliest}/{name}."));
    }
    page
}
