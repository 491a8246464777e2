//! The findings of a history: one in full, and all of them in numbers.

use super::words::location;
use crate::engine::history::{FindingGroup, History, HistoryFinding, Severity, SeverityCounts};
use crate::engine::text::{counted, grouped};
use crate::ui::report::{Line, Page, Role, mark};

impl From<Severity> for Role {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::Info => Self::Dim,
            Severity::Warning => Self::Warning,
            Severity::Error => Self::Error,
        }
    }
}

pub fn finding(finding: &HistoryFinding) -> Page {
    let role = Role::from(finding.severity);
    let mut title = Line::of(role, format!("{} {}", finding.severity.name(), finding.kind))
        .dim(format!(", {}: ", place_of(finding)))
        .text(&finding.message);
    if finding.unsure {
        title = title.with(Role::Warning, " (unsure)");
    }

    let mut explanation = Page::new();
    explanation.item(Line::of(Role::Dim, "Effect:"), &finding.effect);
    explanation.item(Line::of(Role::Accent, "Fix:"), &finding.suggestion);

    let mut page = Page::new();
    page.item(mark(role), title).append_indented(explanation);
    page
}

fn place_of(finding: &HistoryFinding) -> String {
    let line = location(finding.file.as_deref(), finding.line);
    match finding.index {
        Some(index) => format!("{line}, input[{index}]"),
        None => line,
    }
}

/// The first finding of a group in full, and where the others are.
pub fn group(history: &History, group: &FindingGroup) -> Page {
    let findings: Vec<_> = group.first.iter().map(|&number| history.finding(number)).collect();
    let Some((first, others)) = findings.split_first() else {
        return Page::new();
    };
    let also = || Line::of(Role::Dim, "Also:");
    let mut rest = Page::new();
    let mut places_of_same = Vec::new();
    for other in others {
        if other.message == first.message {
            places_of_same.push(place_of(other));
        } else {
            rest.item(also(), format!("{}: {}", place_of(other), other.message));
        }
    }
    if group.count > findings.len() {
        places_of_same.push(format!(
            "{} more, which --json lists",
            grouped(group.count - findings.len())
        ));
    }
    if !places_of_same.is_empty() {
        rest.item(also(), places_of_same.join("; "));
    }

    let mut page = finding(first);
    page.append_indented(rest);
    page
}

/// The verdict of `check` on a captured request, if that has an error.
pub fn refused_request(history: &History) -> Option<Line> {
    match history.tally().errors {
        0 => None,
        errors => Some(Line::of(
            Role::Error,
            format!("✗ The captured request has {}.", counted(errors, "error")),
        )),
    }
}

/// What `check` shows of a captured request's own findings.
pub fn in_request(history: &History) -> Page {
    let mut findings = Page::new();
    for same_cause in history.finding_groups() {
        findings.append(group(history, &same_cause));
    }
    let mut page = Page::new();
    if !findings.is_empty() {
        page.section("In the captured request", findings);
    }
    page
}

/// The number of findings of each severity, as in `1 error · 2 warnings`.
pub fn status(tally: SeverityCounts) -> Line {
    let counts = [
        (Role::Error, tally.errors, "error"),
        (Role::Warning, tally.warnings, "warning"),
        (Role::Dim, tally.notes, "note"),
    ];
    let mut line = Line::new();
    for (role, count, noun) in counts {
        if count == 0 {
            continue;
        }
        if !line.is_empty() {
            line = line.dim(" · ");
        }
        line = line.with(role, counted(count, noun));
    }
    if line.is_empty() {
        line = Line::of(Role::Good, "no findings");
    }
    if tally.is_unsure {
        line = line.with(Role::Warning, " (unsure)");
    }
    line
}
