//! A history for people: its rows, its findings, one item in full, a repair, and a folder of rollouts.

mod details;
mod folder;
mod repair;
mod rows;

use std::iter::once;

pub use details::details;
pub use folder::{folder, listed};
pub use repair::repaired;
pub use rows::row;

use super::request::plan::mark;
use super::{Line, Page, Role};
use crate::engine::history::{Fate, History, HistoryFinding, HistoryFormat, RowKind, Severity, SeverityCounts, View};
use crate::engine::plan::Plan;
use crate::engine::text::{counted, grouped, some_of};
use crate::io::rollout::LoadedHistory;

/// A long report comes as pages of this many rows or findings, so that it is never whole in memory.
const PAGE_LENGTH: usize = 512;
const MAX_LOADED_NAMED: usize = 50;

impl From<Severity> for Role {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::Info => Self::Dim,
            Severity::Warning => Self::Warning,
            Severity::Error => Self::Error,
        }
    }
}

/// The whole report, with rows of at most `width`. Given a plan, each search that is sent is run again on it.
pub fn report<'a>(
    snapshot: &'a LoadedHistory,
    view: View,
    plan: Option<&'a Plan>,
    width: usize,
) -> impl Iterator<Item = Page> + 'a {
    let history = &snapshot.history;
    let rows = paged(history.len(view), move |page, place| {
        page.code_line(row(history, view, place, width));
        let listed = history.row(view, place);
        if view == View::Written && listed.fate == Fate::Unanswered {
            page.code_line(row(
                history,
                View::Sent,
                history.place_of(View::Sent, listed.index) + 1,
                width,
            ));
        }
    });
    let reruns = plan.into_iter().flat_map(move |plan| {
        let searches = history.rows(View::Sent).filter(|row| row.kind == RowKind::SearchCall);
        searches.filter_map(move |row| {
            let title = format!("The search on {}, run today", place(row.file, row.line));
            let rerun = details::rerun(&snapshot.search_at(row.index).ok()??, plan)?;
            Some(section(&title).indented(|page| page.append(rerun)).clone())
        })
    });
    let findings = paged(history.finding_count(), |page, number| {
        _ = page.append(finding(&history.finding(number)))
    });
    let title = if view == View::Written {
        "As written"
    } else {
        "As Codex sends it"
    };
    let loaded = section("Loaded by searches")
        .indented(|page| page.line(loaded(history, usize::MAX)))
        .clone();
    let findings_title = (history.finding_count() > 0).then(|| section("Findings"));
    let opening = [Page::new().line(headline(history)).clone(), section(title)];
    let closing = Page::new().line("").append(summary(history)).clone();
    opening
        .into_iter()
        .chain(rows)
        .chain([loaded])
        .chain(reruns)
        .chain(findings_title)
        .chain(findings)
        .chain(once(closing))
}

fn paged(count: usize, write: impl Fn(&mut Page, usize)) -> impl Iterator<Item = Page> {
    (0..count).step_by(PAGE_LENGTH).map(move |first| {
        let mut page = Page::new();
        (first..count)
            .take(PAGE_LENGTH)
            .for_each(|number| write(&mut page, number));
        page
    })
}

fn section(title: &str) -> Page {
    Page::new().line("").line(Line::of(Role::Heading, title)).clone()
}

pub fn headline(history: &History) -> Line {
    let session = history.session();
    let what = match history.format() {
        HistoryFormat::Rollout => "Rollout",
        HistoryFormat::Items => "List of items",
        HistoryFormat::Request => "Request",
    };
    let read_as = Some(format!("read as Codex {}", history.release().version));
    let facts = [&session.id, &session.model, &session.cwd, &read_as]
        .into_iter()
        .flatten();
    facts.fold(Line::of(Role::Heading, what), |line, fact| line.dim(" · ").text(fact))
}

/// `1 error · 2 warnings`, or that there are no findings.
pub fn status(tally: SeverityCounts) -> Line {
    let counts = [
        (Role::Error, tally.errors, "error"),
        (Role::Warning, tally.warnings, "warning"),
        (Role::Dim, tally.notes, "note"),
    ];
    let words = counts
        .into_iter()
        .filter(|&(_, count, _)| count > 0)
        .map(|(role, count, noun)| Line::of(role, counted(count, noun)));
    words
        .reduce(|line, next| line.dim(" · ").then(next))
        .unwrap_or(Line::of(Role::Good, "no findings"))
}

/// What Codex sends, drops and inserts, in numbers.
pub fn summary(history: &History) -> Page {
    let mut page = Page::new();
    let sends = if history.is_refused() {
        "Codex refuses this file. Repaired, it sends"
    } else {
        "Codex sends"
    };
    let mut line = Line::from(format!("{sends} {}", counted(history.len(View::Sent), "item")));
    for fate in [
        Fate::Inserted,
        Fate::Orphan,
        Fate::Compacted,
        Fate::RolledBack,
        Fate::Superseded,
        Fate::Removed,
    ] {
        match history.count(fate) {
            0 => {}
            count if fate == Fate::Orphan => line = line.dim(" · ").text(counted(count, "orphan")),
            count => line = line.dim(" · ").text(format!("{} {}", grouped(count), fate.name())),
        }
    }
    page.line(line.dim(" · ").then(status(history.tally())));
    if history.unlisted_lines() > 0 {
        page.item(
            mark(Role::Warning),
            format!(
                "Codex skips {} besides those listed",
                counted(history.unlisted_lines(), "line")
            ),
        );
    }
    if let Some(line) = history.unfinished_line() {
        page.item(
            mark(Role::Dim),
            Line::of(
                Role::Dim,
                format!("Line {line} is only half written, so it is left out"),
            ),
        );
    }
    page
}

pub fn finding(finding: &HistoryFinding) -> Page {
    let role = finding.severity.into();
    let title = Line::of(role, format!("{} {}", finding.severity.name(), finding.kind));
    let title = title
        .dim(format!(", {}: ", place(finding.file.as_deref(), finding.line)))
        .text(&finding.message);
    let mut page = Page::new();
    page.item(mark(role), title).indented(|page| {
        page.item(Line::of(Role::Dim, "Effect:"), finding.effect)
            .item(Line::of(Role::Accent, "Fix:"), &finding.suggestion)
    });
    page
}

/// The tools that searches have loaded and that the model still knows, just after a row.
pub fn loaded(history: &History, row: usize) -> Line {
    let names: Vec<_> = history.loaded_at(row).iter().map(ToString::to_string).collect();
    if names.is_empty() {
        Line::of(Role::Dim, "no tools")
    } else {
        Line::of(Role::Name, some_of(&names, MAX_LOADED_NAMED))
    }
}

fn place(file: Option<&str>, line: Option<usize>) -> String {
    match (file, line) {
        (Some(file), Some(line)) => format!("line {line} of {file}"),
        (None, Some(line)) => format!("line {line}"),
        (_, None) => "no line of the file".into(),
    }
}
