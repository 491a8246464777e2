//! The report of a check: the answer first, then each kind of finding once.

use super::findings::{Fold, compact_toml, one_kind};
use super::verdict::verdict;
use crate::analysis::diagnose::check::Finding;
use crate::analysis::diagnose::why::growing_lists;
use crate::analysis::fix::summary::{CheckSummary, Checked, LookCost};
use crate::engine::history::Severity;
use crate::engine::plan::{Plan, Way};
use crate::engine::release::Reach;
use crate::engine::text::{counted, grouped};
use crate::ui::report::history::{in_request, refused_request};
use crate::ui::report::mark::mark;
use crate::ui::report::page::{Line, Page, Role};
use crate::ui::report::plan::{headline, unseen_places};

/// A setup with few tools or few findings shows everything, however long the page gets.
const FEW_TOOLS: usize = 40;
const FEW_FINDINGS: usize = 20;
/// The rows that a report may take, if folding can make it fit.
const MAX_ROWS: usize = 45;

/// How much of the findings to show.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// The least serious kinds are folded to a line each, until the page is short at this width.
    Short {
        width: usize,
    },
    /// Similar findings share a row.
    Grouped,
    All,
}

pub fn check(plan: &Plan, checked: &Checked, detail: Detail) -> Page {
    let groups: Vec<&[Finding]> = checked.groups().collect();
    let is_small = checked.findings.len() <= FEW_FINDINGS || checked.summary.with_reach(|_| true) <= FEW_TOOLS;
    let fold = if detail == Detail::All {
        Fold::Each
    } else if is_small {
        Fold::Open
    } else {
        Fold::Grouped
    };
    let mut folds = vec![fold; groups.len()];

    let Detail::Short { width } = detail else {
        return with_folds(plan, checked, &folds);
    };
    let page_with_hint = |folds: &[Fold]| {
        let mut page = with_folds(plan, checked, folds);
        if !is_small {
            let hint =
                "--all lists every finding, `toolscope why SERVER` those of one server, and --allow KIND hides a kind.";
            page.item(mark(Role::Dim), Line::of(Role::Dim, hint));
        }
        page
    };

    let mut page = page_with_hint(&folds);
    for (position, findings) in groups.iter().enumerate().rev() {
        let is_error = findings[0].kind.severity == Severity::Error;
        if is_small || is_error || page.printed(width).len() <= MAX_ROWS {
            break;
        }
        folds[position] = Fold::Closed;
        page = page_with_hint(&folds);
    }
    page
}

/// `folds` has an entry for each group of findings.
fn with_folds(plan: &Plan, checked: &Checked, folds: &[Fold]) -> Page {
    let mut page = Page::of(headline(plan));

    let refusal = checked.request.as_ref().and_then(refused_request);
    page.gap()
        .line(refusal.unwrap_or_else(|| verdict(plan, &checked.findings)))
        .line(summary(plan, &checked.summary));
    if let Some(best) = &checked.summary.best {
        let label = if best.has_catch {
            "First thing to fix: "
        } else {
            "Best single change: "
        };
        page.line(Line::of(Role::Heading, label).text(&best.text));
        if let Some(change) = &best.change {
            page.append_indented(compact_toml(change));
        }
    }

    if let Some(request) = &checked.request {
        page.paragraph(in_request(request));
    }

    let mut last_harm = None;
    let mut last_fold = Fold::Closed;
    for (findings, &fold) in checked.groups().zip(folds) {
        let harm = findings[0].kind.harm;
        if last_harm != Some(harm) {
            page.gap().line(Line::of(Role::Accent, harm.title()));
        } else if last_fold != Fold::Closed {
            page.gap();
        }
        page.append(one_kind(findings, fold));
        last_harm = Some(harm);
        last_fold = fold;
    }

    page.paragraph(unseen_places(
        "Not checked, because toolscope cannot see them",
        &plan.unseen(),
    ));

    let mut notes = Page::new();
    for note in plan.assumptions().into_iter().chain(growing_lists(plan)) {
        notes.item(mark(Role::Dim), Line::of(Role::Dim, note));
    }
    page.paragraph(notes);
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
        "Once Codex sends a request, the model"
    };
    let builtins = summary.builtins;
    let tokens = counted(summary.request_tokens, "token");
    let seen = match (up_front, total) {
        (0, 0 | 1) => "no tool of yours up front, and".to_owned(),
        (1, 1) => "your one tool up front, and".to_owned(),
        (0, _) => format!("none of your {} up front, and", counted(total, "tool")),
        _ => format!("{} of your {} up front, and", grouped(up_front), counted(total, "tool")),
    };
    let mut text = format!("{subject} sees {seen} {builtins} of Codex's own, for about {tokens} a request.");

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
