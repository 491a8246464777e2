//! A check as a person reads it: the answer first, then each kind of finding once.

use indexmap::{IndexMap, IndexSet};

use crate::analysis::diagnose::check::{Finding, by_source};
use crate::analysis::fix::summary::{CheckSummary, Checked, LookCost};
use crate::analysis::what_if::settings_change::SettingsChange;
use crate::engine::history::Severity;
use crate::engine::plan::{Plan, Way};
use crate::engine::release::Reach;
use crate::engine::text::{counted, grouped, some_of};
use crate::ui::report::page::{Line, Page, Role, Syntax, Table};
use crate::ui::report::plan::{headline, mark};

/// A kind with no more findings than this lists each in full.
const MAX_IN_FULL: usize = 3;
const MAX_ROWS: usize = 4;
const MAX_ERROR_ROWS: usize = 12;
const MAX_SERVER_ROWS: usize = 6;

/// How much of each kind to show.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Grouped,
    All,
}

pub fn check(plan: &Plan, checked: &Checked, detail: Detail) -> Page {
    let mut page = Page::new();
    page.line(headline(plan)).gap().append(answer(plan, &checked.summary));
    for findings in checked.groups() {
        page.gap().append(group(findings, detail));
    }
    page.gap().line(tally(checked));
    for assumption in plan.assumptions() {
        page.item(mark(Role::Dim), Line::of(Role::Dim, assumption));
    }
    page
}

/// `2 errors, 14 warnings.`
pub fn tally(checked: &Checked) -> Line {
    let part = |severity, noun| {
        let count = checked.count(severity);
        Line::of(
            if count == 0 { Role::Good } else { severity.into() },
            counted(count, noun),
        )
    };
    part(Severity::Error, "error")
        .text(", ")
        .then(part(Severity::Warning, "warning"))
        .text(".")
}

pub fn answer(plan: &Plan, summary: &CheckSummary) -> Page {
    let mut page = Page::new();
    page.line(sentences(plan, summary));
    if let Some(best) = &summary.best {
        page.line(Line::of(Role::Heading, "Best single change: ").text(&best.text));
        best.change.iter().fold(&mut page, toml);
    }
    page
}

/// What the model sees, and what finding a tool costs.
pub fn sentences(plan: &Plan, summary: &CheckSummary) -> String {
    let (all, up_front) = (summary.with_reach(|_| true), summary.with_reach(Reach::is_up_front));
    let lost = summary.with_reach(|reach| reach == Reach::Unreachable);
    let opening = if plan.refusals().is_empty() {
        "The model"
    } else {
        "Codex sends no request. Once it does, the model"
    };
    let seen = match up_front {
        _ if all == 0 => "no tool of yours".to_owned(),
        0 => format!("none of your {}", counted(all, "tool")),
        _ => format!("{} of your {}", grouped(up_front), counted(all, "tool")),
    };
    let (own, tokens) = (summary.builtins, grouped(summary.request_tokens));
    let mut text =
        format!("{opening} sees {seen} up front, and {own} of Codex's own, for about {tokens} tokens a request.");
    let waiting = all - up_front - lost;
    let lost = (lost > 0).then(|| format!("cannot reach {}", grouped(lost)));
    let waiting = (waiting > 0).then(|| format!("has to look for {}", grouped(waiting)));
    let fates: Vec<_> = lost.into_iter().chain(waiting).collect();
    let cost = |LookCost { way, tokens, .. }: &LookCost| {
        format!(
            "about {} tokens {}",
            grouped(*tokens),
            if *way == Way::Search { "a search" } else { "a filter" }
        )
    };
    if !fates.is_empty() {
        text += &format!(" It {}", fates.join(" and "));
        text.extend(summary.lookups.first().map(|own| format!(", at {}", cost(own))));
        text.extend(
            summary
                .lookups
                .get(1)
                .map(|other| format!(" (with {}, {})", other.model, cost(other))),
        );
        text.push('.');
    }
    text
}

/// The findings of one kind.
pub fn group(findings: &[Finding], detail: Detail) -> Page {
    let mut page = Page::new();
    let Some(kind) = findings.first().map(|first| first.kind) else {
        return page;
    };
    let title = Line::of(Role::Heading, format!("{}: {}", kind.title, grouped(findings.len())));
    page.item(mark(kind.severity.into()), title.dim(format!("  [{}]", kind.name)));
    let most_rows = if kind.severity == Severity::Error {
        MAX_ERROR_ROWS
    } else {
        MAX_ROWS
    };
    page.indented(|page| {
        let has_briefs = findings.iter().all(|finding| !finding.brief.is_empty());
        let is_of_tools = findings.iter().all(|finding| finding.tool.is_some());
        match findings.len() {
            _ if detail == Detail::All => in_full(page, findings, usize::MAX),
            count if is_of_tools && (count <= MAX_IN_FULL || !has_briefs) => by_message(page, findings, most_rows),
            _ if is_of_tools => by_server(page, findings, most_rows),
            count if has_briefs && count > MAX_IN_FULL => by_brief(page, findings),
            _ => in_full(page, findings, MAX_ERROR_ROWS),
        };
        if !kind.advice.is_empty() {
            page.line(Line::of(Role::Dim, kind.advice));
        }
        let patches: IndexSet<&SettingsChange> =
            findings.iter().filter_map(|finding| finding.change.as_ref()).collect();
        let shown = patches
            .into_iter()
            .take(if detail == Detail::All { usize::MAX } else { MAX_ROWS });
        toml(page, &shown.fold(SettingsChange::default(), SettingsChange::and))
    });
    page
}

fn toml<'a>(page: &'a mut Page, change: &SettingsChange) -> &'a mut Page {
    page.indented(|page| page.code(Syntax::Toml, &change.toml().replace("\n\n", "\n")))
}

fn about(finding: &Finding, line: Line) -> Line {
    finding.tool.iter().fold(line, Line::about)
}

fn in_full<'a>(page: &'a mut Page, findings: &[Finding], most: usize) -> &'a mut Page {
    for finding in findings.iter().take(most) {
        let subject = finding
            .subject()
            .map_or(Line::new(), |subject| Line::of(Role::Name, subject).text(": "));
        page.item(Line::of(Role::Dim, "-"), about(finding, subject.text(&finding.message)));
    }
    rest(page, findings.len().saturating_sub(most))
}

/// Tools that share a source and a cause share a row.
fn by_message<'a>(page: &'a mut Page, findings: &[Finding], most: usize) -> &'a mut Page {
    let mut rows = IndexMap::<_, Vec<&Finding>>::new();
    for finding in findings {
        rows.entry((&finding.source, &finding.message))
            .or_default()
            .push(finding);
    }
    for ((_, message), alike) in rows.iter().take(most) {
        let ids: Vec<&str> = alike.iter().filter_map(|finding| finding.subject()).collect();
        let line = Line::of(Role::Name, some_of(&ids, 2)).text(format!(": {message}"));
        page.item(Line::of(Role::Dim, "-"), about(alike[0], line));
    }
    rest(page, rows.values().skip(most).map(Vec::len).sum())
}

/// A row for each server, with its count and its worst tool.
fn by_server<'a>(page: &'a mut Page, findings: &[Finding], most: usize) -> &'a mut Page {
    let sources = by_source(findings);
    let mut table = Table::new(&[]).right_aligned(&[1]);
    for (source, own) in sources.iter().take(most) {
        let worst = own[0];
        let id = worst.subject().unwrap_or_default();
        let name = id
            .strip_prefix(source)
            .and_then(|rest| rest.strip_prefix('/'))
            .unwrap_or(id);
        let example = Line::of(Role::Dim, if own.len() > 1 { "such as " } else { "" })
            .text(name)
            .dim(format!(" ({})", worst.brief));
        table.row([
            about(worst, Line::of(Role::Name, source)),
            Line::of(Role::Accent, grouped(own.len())),
            example,
        ]);
    }
    page.table(table);
    let others = sources.get(most..).unwrap_or_default();
    let count: usize = others.iter().map(|(_, own)| own.len()).sum();
    if count > 0 {
        let names: Vec<_> = others.iter().map(|(source, _)| source).collect();
        page.line(Line::of(
            Role::Dim,
            format!("and {} in {}", grouped(count), some_of(&names, 3)),
        ));
    }
    page
}

/// Servers that share a fault share a row.
fn by_brief<'a>(page: &'a mut Page, findings: &[Finding]) -> &'a mut Page {
    let mut rows = IndexMap::<&str, Vec<&str>>::new();
    for finding in findings {
        rows.entry(&finding.brief).or_default().extend(finding.subject());
    }
    let mut table = Table::new(&[]);
    for (brief, servers) in rows.iter().take(MAX_SERVER_ROWS) {
        table.row([Line::of(Role::Name, some_of(servers, 2)), brief.into()]);
    }
    rest(
        page.table(table),
        rows.values().skip(MAX_SERVER_ROWS).map(Vec::len).sum(),
    )
}

fn rest(page: &mut Page, count: usize) -> &mut Page {
    if count == 0 {
        page
    } else {
        page.line(Line::of(Role::Dim, format!("and {} more", grouped(count))))
    }
}
