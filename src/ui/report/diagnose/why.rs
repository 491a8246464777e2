//! Why a tool is where it is, and what would move it. Each part is a page, since they cost very different amounts.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{remedies, schema};
use crate::analysis::diagnose::findability::{Attempt, Probe, ProbeResult};
use crate::analysis::diagnose::why::{Passage, Subject, Why, silent_servers};
use crate::analysis::fix::whole_setup::SetupFix;
use crate::analysis::fix::{Fix, Goal, Proof};
use crate::analysis::what_if::effects::Changed;
use crate::analysis::what_if::settings_change::SettingsChange;
use crate::engine::plan::{Plan, Way};
use crate::engine::registry::GateResult;
use crate::engine::release::Reach;
use crate::engine::release::limits::DEFAULT_SEARCH_LIMIT;
use crate::engine::text::{counted, grouped, some_of};
use crate::ui::report::explain;
use crate::ui::report::page::{Line, Page, Role, Syntax};
use crate::ui::report::plan::mark;

/// A setting's value is cut to this many columns. A list of tools can be very long.
const WIDEST_SETTING: usize = 160;
const LAST_WORDS: usize = 5;

/// How much room the gates have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Room {
    /// A column for the gates' names, and every setting.
    Wide,
    /// Only the settings that matter, so that the deciding gate stays in view.
    Narrow,
}

/// The verdict and the gates. Instant.
pub fn gates(plan: &Plan, subject: &Subject, why: &Why, room: Room) -> Page {
    let mut page = Page::new();
    let verb = if matches!(subject, Subject::Server(_)) && why.reach != Reach::Unreachable {
        " has tools that are "
    } else {
        " is "
    };
    let verdict = Line::of(Role::Name, &why.id)
        .text(verb)
        .with(why.reach.into(), why.reach.word());
    page.line(verdict.text(format!(": {}.", why.reach.meaning()))).gap();
    let width = why
        .gates
        .iter()
        .map(|passage| passage.gate.name().len())
        .max()
        .unwrap_or_default();
    for passage in &why.gates {
        gate(&mut page, passage, (room == Room::Wide).then_some(width));
    }
    let failed = subject
        .server(plan)
        .filter(|server| server.failure().is_some())
        .and_then(|server| server.server.as_ref());
    if let Some(server) = failed {
        server
            .hints
            .iter()
            .fold(page.gap(), |page, hint| page.item(mark(Role::Warning), hint));
        let last = &server.stderr[server.stderr.len().saturating_sub(LAST_WORDS)..];
        if !last.is_empty() {
            page.heading("Its last words")
                .indented(|page| page.text(Role::Dim, &last.join("\n")));
        }
    }
    if let Some(approval) = &why.approval {
        page.gap().item(mark(Role::Warning), approval.to_string());
        let waiver = approval.waiver.words().join(" ");
        page.indented(|page| page.line(Line::of(Role::Dim, format!("To let it run unasked: {waiver}"))));
    }
    page
}

/// `column` is the width of the names, if they have a column.
fn gate(page: &mut Page, passage: &Passage, column: Option<usize>) {
    let (role, text_role) = match passage.verdict {
        GateResult::Pass => (Role::Good, Role::Text),
        GateResult::Note => (Role::Warning, Role::Text),
        GateResult::Block => (Role::Error, Role::Error),
    };
    let (marker, name) = match column {
        Some(width) => (mark(role).dim(format!(" {:width$}", passage.gate.name())), Line::new()),
        None => (mark(role), Line::of(Role::Dim, format!("{}: ", passage.gate.name()))),
    };
    let decides = if passage.decides { "  ◀ decides" } else { "" };
    page.item(
        marker.clone(),
        name.with(text_role, &passage.text).with(Role::Accent, decides),
    );
    let matters = column.is_some() || passage.decides || passage.verdict != GateResult::Pass;
    if let Some(origin) = passage.origin.as_ref().filter(|_| matters) {
        let setting = Line::of(Role::CodeKey, origin.assignment()).clipped(WIDEST_SETTING);
        page.item(
            Line::new().padded(marker.width()),
            setting.dim(format!(" ({})", origin.place)),
        );
    }
}

/// How the tool fares when the model looks for it by name. Empty for a tool that needs no looking for.
pub fn findability(probes: &[Probe]) -> Page {
    let mut page = Page::new();
    if !probes.is_empty() {
        let title = if probes.iter().all(|probe| probe.outcome.finds()) {
            "Easy to find"
        } else {
            "Can be hard to find"
        };
        page.heading(title).indented(|page| probes.iter().fold(page, probe));
    }
    page
}

/// Why one query does or does not find the tool.
pub fn attempt(plan: &Plan, query: &str, attempt: &Attempt) -> Page {
    let mut page = Page::new();
    page.heading(format!("For \"{query}\"")).indented(|page| {
        if attempt.probes.is_empty() {
            page.line("No query finds it, since it is not among the tools that the model looks through.");
        }
        attempt.probes.iter().fold(&mut *page, probe);
        if let Some(last) = attempt.cut_off {
            let id = &plan.tools[last.tool].id;
            page.line(format!(
                "The cut-off is {:.2}, the score of hit {DEFAULT_SEARCH_LIMIT}: {id}.",
                last.score
            ));
        }
        attempt
            .explanation
            .iter()
            .fold(page, |page, explanation| page.append(explain::explain(explanation)))
    });
    page
}

fn probe<'a>(page: &'a mut Page, Probe { way, text, outcome }: &Probe) -> &'a mut Page {
    let asked = if *way == Way::Search {
        format!("a search for \"{text}\"")
    } else {
        format!("the filter /{text}/")
    };
    let result = match *outcome {
        ProbeResult::Unmatched => "does not match it".to_owned(),
        ProbeResult::Ranked(standing) if outcome.finds() => format!("ranks it {}", explain::rank(Some(standing))),
        ProbeResult::Ranked(standing) => {
            format!(
                "ranks it {}, and returns {DEFAULT_SEARCH_LIMIT}",
                explain::rank(Some(standing))
            )
        }
        ProbeResult::Shown(matches) => format!("shows it, among {}", counted(matches, "match")),
        ProbeResult::Cut(matches) => format!("matches it, but it is cut off among {}", counted(matches, "match")),
    };
    page.item(
        mark(if outcome.finds() { Role::Good } else { Role::Warning }),
        format!("{asked} {result}"),
    )
}

/// Every fix, numbered, under its goal.
pub fn fixes(fixes: &[Fix]) -> Page {
    let mut page = Page::new();
    let mut title = "";
    for (number, one) in (1..).zip(fixes) {
        if std::mem::replace(&mut title, goal(one.goal)) != title {
            page.heading(title);
        } else {
            page.gap();
        }
        page.item(Line::of(Role::Accent, format!("{number}.")), &one.text);
        page.indented(|page| page.append(details(one)));
    }
    page
}

/// The way to show one tool without the rest of its server.
pub fn pin(remedy: &SetupFix) -> Page {
    let mut page = Page::new();
    page.heading("To put only this tool up front")
        .indented(|page| page.append(remedies::details(remedy)));
    page
}

pub fn goal(goal: Goal) -> &'static str {
    match goal {
        Goal::Reachable => "To make it reachable",
        Goal::UpFront | Goal::Listed => "To put it up front",
        Goal::Intact => "To keep it whole",
    }
}

/// What one fix gives, what else it does, and how to apply it.
pub fn details(fix: &Fix) -> Page {
    let mut page = Page::new();
    let reach = Line::of(Role::Dim, "→ ").with(fix.reach.into(), fix.reach.word());
    match fix.proof {
        Proof::Planned => {
            page.line(reach.text(fix.tokens.map_or(String::new(), |added| format!(", {}", tokens(added)))))
        }
        Proof::Assumed => page.line(reach.with(Role::Warning, ", unproved until the server starts and lists it")),
        Proof::None => &mut page,
    };
    if fix.proof == Proof::Planned {
        page.append(side_effects(&fix.others));
    }
    if let Some(correction) = &fix.schema_fix {
        page.append(schema::correction(correction));
    }
    if fix.change.is_empty() {
        page.line(Line::of(Role::Dim, "No setting does this."));
    }
    page.append(settings(&fix.change));
    if !fix.flagged.is_empty() {
        page.line(Line::of(
            Role::Dim,
            format!("Drop the flag that sets {} now.", some_of(&fix.flagged, 3)),
        ));
    }
    page
}

/// `+1,200 tokens`.
pub fn tokens(added: isize) -> String {
    match added {
        0 => "at no cost up front".into(),
        _ => format!(
            "{}{}",
            if added < 0 { "−" } else { "+" },
            counted(added.unsigned_abs(), "token")
        ),
    }
}

/// A change as TOML, then as flags.
pub fn settings(change: &SettingsChange) -> Page {
    let mut page = Page::new();
    let flags = change.flags();
    page.indented(|page| {
        page.code(Syntax::Toml, &change.toml());
        if flags.is_empty() {
            page
        } else {
            page.code_line(Line::of(Role::Dim, format!("codex {flags}")))
        }
    });
    page
}

/// The tools that a change moves, grouped by where they go.
pub fn side_effects(changed: &[Changed]) -> Page {
    let mut groups = BTreeMap::<Reach, Vec<&str>>::new();
    for tool in changed.iter().filter(|tool| tool.changes_reach() && !tool.is_builtin) {
        groups.entry(tool.after.reach).or_default().push(&tool.id);
    }
    let mut page = Page::new();
    for (reach, ids) in groups.into_iter().rev() {
        let line = Line::from(format!("also {} ", grouped(ids.len()))).with(reach.into(), reach.word());
        page.line(line.dim(format!(": {}", some_of(&ids, 2))));
    }
    let own = changed
        .iter()
        .filter(|tool| tool.changes_reach() && tool.is_builtin)
        .count();
    if own > 0 {
        page.line(Line::of(Role::Dim, format!("also moves {own} of Codex's own tools")));
    }
    page
}

/// For a name that no tool has, while some tools are unknown.
pub fn unknown(plan: &Plan, name: &str, near: &[Arc<str>]) -> Page {
    let mut page = Page::new();
    page.line(
        Line::from("No tool that toolscope can see is called ")
            .with(Role::Name, name)
            .text("."),
    );
    if !near.is_empty() {
        page.line(format!("The nearest names: {}", some_of(near, usize::MAX)));
    }
    for refusal in plan.refusals() {
        page.gap().item(mark(Role::Error), Line::of(Role::Error, refusal));
    }
    let silent: Vec<_> = silent_servers(plan)
        .filter_map(|server| Some((server.name(), server.obstacle()?)))
        .collect();
    if let Some((first, _)) = silent
        .iter()
        .find(|(server, _)| name.contains(server))
        .or(silent.first())
    {
        page.heading("It may belong to a server whose tools are unknown");
        for (server, reason) in &silent {
            page.item(
                mark(Role::Error),
                Line::of(Role::Name, server).text(format!(": {reason}")),
            );
        }
        page.gap().line(Line::of(
            Role::Dim,
            format!("For its gates and fixes, ask for it as {first}/{name}."),
        ));
    }
    page
}
