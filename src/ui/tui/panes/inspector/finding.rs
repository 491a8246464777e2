//! What the inspector shows for one finding.

use crate::analysis::diagnose::check::{Actor, Finding, Harm};
use crate::analysis::diagnose::why::Subject;
use crate::analysis::fix::fixes;
use crate::engine::plan::Plan;
use crate::engine::text::grouped;
use crate::ui::report::{self, Line, Page, Role, Syntax};
use crate::ui::tui::world::Checkup;

/// What was found, who can act on it, and the setting that avoids it if the check knows one.
pub fn finding_page(opened: &Finding, checkup: &Checkup) -> Page {
    let kind = opened.kind;
    let Some(finding) = checkup.current(opened) else {
        let mut page = Page::new();
        page.item(report::mark(Role::Good), "This finding no longer holds:");
        page.line(report::verdict::finding_line(opened).in_role(Role::Dim));
        return page;
    };

    let mut page = Page::of(Line::of(kind.harm.into(), kind.title));
    page.line(report::verdict::finding_line(finding));
    page.gap()
        .line(Line::of(Role::Heading, format!("For {}: ", kind.actor.words())).text(kind.advice));
    if let Some(change) = &finding.change {
        page.code(Syntax::Toml, &change.toml());
    }
    if let Some(catch) = &finding.catch {
        page.line(Line::of(Role::Warning, catch));
    }

    let others = checkup.findings.iter().filter(|other| other.kind == kind).count() - 1;
    if others > 0 {
        page.gap()
            .note(format!("The check lists {} more of this kind.", grouped(others)));
    }
    page
}

/// The fixes for the finding's tool or server, unless the finding has its own.
pub fn subject_fixes(plan: &Plan, finding: &Finding) -> Page {
    // Fixes bring a tool nearer to the model, which does nothing for a fault in its definition.
    let is_about_reach = finding.kind.harm == Harm::Broken || finding.kind.actor != Actor::Author;
    if is_about_reach
        && finding.change.is_none()
        && let Some(name) = finding.subject()
        && let Ok(subject) = Subject::named(plan, name)
    {
        return report::fix::list(&fixes(plan, &subject));
    }
    Page::new()
}
