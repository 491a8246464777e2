//! The findings of one kind, grouped so that even hundreds of them take only a few rows.

use indexmap::IndexMap;

use crate::analysis::diagnose::check::{Finding, FindingKind, Harm, by_source};
use crate::analysis::what_if::settings_change::SettingsChange;
use crate::engine::history::Severity;
use crate::engine::text::{grouped, some_of};
use crate::ui::report::mark::mark;
use crate::ui::report::page::{Line, Page, Role, Syntax, Table};

/// A kind with no more findings than this shows the whole message of each.
const MAX_IN_FULL: usize = 3;
const MAX_ROWS: usize = 3;
const MAX_CHANGES: usize = 2;
const MAX_ERROR_ROWS: usize = 12;
const MAX_SERVER_ROWS: usize = 4;

/// How much of one kind to show.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fold {
    /// Every finding has a row.
    Each,
    /// Every finding is shown, and tools with the same message share a row.
    Open,
    /// Similar findings share a row, and only the first rows are shown.
    Grouped,
    /// Only the title is shown.
    Closed,
}

/// The kind's title, its findings, its advice, and the settings that would fix it.
pub fn one_kind(findings: &[Finding], fold: Fold) -> Page {
    let mut page = Page::new();
    let Some(first) = findings.first() else {
        return page;
    };
    let kind = first.kind;

    let title = Line::of(Role::Heading, format!("{}: {}", kind.title, grouped(findings.len())));
    let actor = match fold {
        Fold::Closed => kind.actor.in_short().to_owned(),
        _ => format!("for {}", kind.actor.words()),
    };
    let title = title.dim(format!("  [{}] {actor}", kind.name));
    page.item(mark(role_of(kind)), title);

    let mut body = match fold {
        Fold::Open if findings.iter().all(|finding| finding.tool.is_some()) => {
            by_message(findings, usize::MAX, usize::MAX)
        }
        Fold::Each | Fold::Open => in_full(findings, usize::MAX),
        Fold::Grouped => in_groups(findings, kind.severity),
        Fold::Closed => return page,
    };
    body.note(kind.advice);
    body.append(changes(findings, fold));
    page.append_indented(body);
    page
}

/// Of the findings about one tool or server, those that may be why the model lacks it.
pub fn causes(findings: &[Finding]) -> Page {
    each_kind(findings, Finding::may_be_a_cause)
}

/// The rest of the findings about one tool or server.
pub fn remarks(findings: &[Finding]) -> Page {
    each_kind(findings, |finding| !finding.may_be_a_cause())
}

fn each_kind(findings: &[Finding], is_wanted: fn(&Finding) -> bool) -> Page {
    let mut page = Page::new();
    for of_one_kind in findings.chunk_by(|a, b| a.kind == b.kind) {
        if is_wanted(&of_one_kind[0]) {
            page.paragraph(one_kind(of_one_kind, Fold::Grouped));
        }
    }
    page
}

/// What is only worth knowing does not look like a warning.
fn role_of(kind: &FindingKind) -> Role {
    match kind.harm {
        Harm::Notable => Role::Dim,
        Harm::Broken | Harm::Hinders => kind.severity.into(),
    }
}

/// A change of settings as TOML, without empty lines between its tables.
pub fn compact_toml(change: &SettingsChange) -> Page {
    let mut page = Page::new();
    page.code(Syntax::Toml, &change.toml().replace("\n\n", "\n"));
    page
}

/// The findings' distinct changes of settings as one, and their catches. A grouped report takes only the first few.
fn changes(findings: &[Finding], fold: Fold) -> Page {
    let max_changes = if fold == Fold::Grouped { MAX_CHANGES } else { usize::MAX };
    let mut catches_by_change = IndexMap::new();
    for finding in findings {
        if let Some(change) = &finding.change {
            catches_by_change.entry(change).or_insert(&finding.catch);
        }
    }
    catches_by_change.truncate(max_changes);

    let mut combined = SettingsChange::default();
    for change in catches_by_change.keys() {
        combined = combined.and(change);
    }
    let mut page = Page::new();
    page.append_indented(compact_toml(&combined));
    for catch in catches_by_change.into_values().flatten() {
        page.line(Line::of(Role::Warning, catch));
    }
    page
}

/// Chooses the grouping that suits these findings.
fn in_groups(findings: &[Finding], severity: Severity) -> Page {
    let max_rows = if severity == Severity::Error {
        MAX_ERROR_ROWS
    } else {
        MAX_ROWS
    };
    let is_about_tools = findings.iter().all(|finding| finding.tool.is_some());
    let uses_briefs = findings.len() > MAX_IN_FULL && findings.iter().all(|finding| !finding.brief.is_empty());

    if is_about_tools && uses_briefs {
        by_server(findings, max_rows)
    } else if is_about_tools {
        by_message(findings, max_rows, 2)
    } else if uses_briefs {
        by_brief(findings)
    } else {
        in_full(findings, MAX_ERROR_ROWS)
    }
}

/// A row for each finding.
fn in_full(findings: &[Finding], max_rows: usize) -> Page {
    let mut page = Page::new();
    for finding in findings.iter().take(max_rows) {
        let line = match finding.subject() {
            Some(subject) => Line::of(Role::Name, subject).text(": ").text(&finding.message),
            None => Line::from(&finding.message),
        };
        page.item(Line::of(Role::Dim, "-"), linked(line, finding));
    }
    add_left_out(&mut page, findings.len().saturating_sub(max_rows));
    page
}

/// A row for each set of tools that share a source and a message.
fn by_message(findings: &[Finding], max_rows: usize, max_names: usize) -> Page {
    let mut rows = IndexMap::<_, Vec<&Finding>>::new();
    for finding in findings {
        rows.entry((&finding.source, &finding.message))
            .or_default()
            .push(finding);
    }

    let mut page = Page::new();
    for alike in rows.values().take(max_rows) {
        let first = alike[0];
        let ids: Vec<&str> = alike.iter().filter_map(|finding| finding.subject()).collect();
        let line = Line::of(Role::Name, some_of(&ids, max_names)).text(format!(": {}", first.message));
        page.item(Line::of(Role::Dim, "-"), linked(line, first));
    }
    add_left_out(&mut page, rows.values().skip(max_rows).map(Vec::len).sum());
    page
}

/// A row for each server, with its count and its worst tool.
fn by_server(findings: &[Finding], max_rows: usize) -> Page {
    let sources = by_source(findings);
    let (shown, left_out) = sources.split_at(max_rows.min(sources.len()));

    let mut table = Table::new(&[]).right_aligned(&[1]);
    for (source, its_findings) in shown {
        let worst = its_findings[0];
        let id = worst.subject().unwrap_or_default();
        let name = id.strip_prefix(&format!("{source}/")).unwrap_or(id);
        let lead_in = if its_findings.len() > 1 { "such as " } else { "" };
        table.row([
            linked(Line::of(Role::Name, source), worst),
            Line::of(Role::Accent, grouped(its_findings.len())),
            Line::of(Role::Dim, lead_in)
                .text(name)
                .dim(format!(" ({})", worst.brief)),
        ]);
    }

    let mut page = Page::from(table);
    if !left_out.is_empty() {
        let count: usize = left_out.iter().map(|(_, its_findings)| its_findings.len()).sum();
        let names: Vec<_> = left_out.iter().map(|(source, _)| source).collect();
        page.note(format!("and {} in {}", grouped(count), some_of(&names, 3)));
    }
    page
}

/// A row for each set of servers that share a problem.
fn by_brief(findings: &[Finding]) -> Page {
    let mut servers_by_brief = IndexMap::<&str, Vec<&str>>::new();
    for finding in findings {
        let servers = servers_by_brief.entry(&finding.brief).or_default();
        if let Some(server) = finding.subject() {
            servers.push(server);
        }
    }

    let mut table = Table::new(&[]);
    for (brief, servers) in servers_by_brief.iter().take(MAX_SERVER_ROWS) {
        table.row([Line::of(Role::Name, some_of(servers, 2)), brief.into()]);
    }

    let mut page = Page::from(table);
    add_left_out(
        &mut page,
        servers_by_brief.values().skip(MAX_SERVER_ROWS).map(Vec::len).sum(),
    );
    page
}

/// Lets the explorer go from the line to the finding's tool, if it has one.
fn linked(line: Line, finding: &Finding) -> Line {
    match &finding.tool {
        Some(tool) => line.about(tool),
        None => line,
    }
}

fn add_left_out(page: &mut Page, count: usize) {
    if count > 0 {
        page.note(format!("and {} more", grouped(count)));
    }
}
