//! The findings of a history: one in full, and all of them in numbers.

use super::words::location;
use crate::engine::history::{HistoryFinding, Severity, SeverityCounts};
use crate::engine::text::counted;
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
    let title = Line::of(role, format!("{} {}", finding.severity.name(), finding.kind))
        .dim(format!(", {}: ", location(finding.file.as_deref(), finding.line)))
        .text(&finding.message);

    let mut explanation = Page::new();
    explanation.item(Line::of(Role::Dim, "Effect:"), finding.effect);
    explanation.item(Line::of(Role::Accent, "Fix:"), &finding.suggestion);

    let mut page = Page::new();
    page.item(mark(role), title).append_indented(explanation);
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
        return Line::of(Role::Good, "no findings");
    }
    line
}
