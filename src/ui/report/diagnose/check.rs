//! The report of a check: the answer first, then each kind of finding once.

pub use super::findings::Detail;
use super::findings::{compact_toml, one_kind};
use crate::analysis::fix::summary::{CheckSummary, Checked, LookCost};
use crate::engine::history::Severity;
use crate::engine::plan::{Plan, Way};
use crate::engine::release::Reach;
use crate::engine::text::{counted, grouped};
use crate::ui::report::mark::mark;
use crate::ui::report::page::{Line, Page, Role};
use crate::ui::report::plan::{headline, unseen_places};

pub fn check(plan: &Plan, checked: &Checked, detail: Detail) -> Page {
    let mut page = Page::of(headline(plan));

    page.gap().line(summary(plan, &checked.summary));
    if let Some(best) = &checked.summary.best {
        page.line(Line::of(Role::Heading, "Best single change: ").text(&best.text));
        if let Some(change) = &best.change {
            page.append_indented(compact_toml(change));
        }
    }

    for findings in checked.groups() {
        page.paragraph(one_kind(findings, detail));
    }

    let unseen = plan.unseen();
    page.paragraph(unseen_places("Not checked, because toolscope cannot see them", &unseen));

    let errors = severity_count(checked, Severity::Error, "error");
    let warnings = severity_count(checked, Severity::Warning, "warning");
    let mut counts = errors.text(", ").then(warnings);
    if !unseen.is_empty() {
        counts = counts
            .text(", ")
            .with(Role::Warning, counted(unseen.len(), "unseen place"));
    }
    page.gap().line(counts.text("."));
    for assumption in plan.assumptions() {
        page.item(mark(Role::Dim), Line::of(Role::Dim, assumption));
    }
    page
}

/// One or two sentences on what the model sees, and on what it costs to find the other tools.
pub fn summary(plan: &Plan, summary: &CheckSummary) -> String {
    let total = summary.with_reach(|_| true);
    let up_front = summary.with_reach(Reach::is_up_front);
    let unreachable = summary.with_reach(|reach| reach == Reach::Unreachable);
    let to_look_for = total - up_front - unreachable;

    let subject = if plan.refusals().is_empty() {
        "The model"
    } else {
        "Codex sends no request. Once it does, the model"
    };
    let seen = if total == 0 {
        "no tool of yours".to_owned()
    } else if up_front == 0 {
        format!("none of your {}", counted(total, "tool"))
    } else {
        format!("{} of your {}", grouped(up_front), counted(total, "tool"))
    };
    let builtins = summary.builtins;
    let tokens = counted(summary.request_tokens, "token");
    let mut text =
        format!("{subject} sees {seen} up front, and {builtins} of Codex's own, for about {tokens} a request.");

    let mut clauses = Vec::new();
    if unreachable > 0 {
        clauses.push(format!("cannot reach {}", grouped(unreachable)));
    }
    if to_look_for > 0 {
        clauses.push(format!("has to look for {}", grouped(to_look_for)));
    }
    if !clauses.is_empty() {
        text += &format!(" It {}{}.", clauses.join(" and "), lookup_clause(&summary.lookups));
    }
    text
}

/// What one lookup costs this model and, if that is known, the other kind of model.
fn lookup_clause(costs: &[LookCost]) -> String {
    match costs {
        [] => String::new(),
        [own] => format!(", at {}", lookup_cost(own)),
        [own, other, ..] => format!(
            ", at {} (with {}, {})",
            lookup_cost(own),
            other.model,
            lookup_cost(other)
        ),
    }
}

fn lookup_cost(cost: &LookCost) -> String {
    let tokens = counted(cost.tokens, "token");
    match cost.way {
        Way::Search => format!("about {tokens} a search"),
        Way::Filter => format!("about {tokens} a filter"),
    }
}

fn severity_count(checked: &Checked, severity: Severity, noun: &str) -> Line {
    let count = checked.count(severity);
    let role = if count == 0 { Role::Good } else { severity.into() };
    Line::of(role, counted(count, noun))
}
