//! The answer to `history --error`: what an error means, and which line caused it.

use super::findings::finding;
use super::repair::command;
use super::rows::row;
use crate::engine::history::refused::{ProviderRule, ReportedError};
use crate::engine::history::{Culprit, History, HistoryFormat, View};
use crate::engine::text::{counted, some_of};
use crate::ui::report::{Line, Page, Role, mark};

const MAX_LISTED_SESSIONS: usize = 5;
const MAX_EXPLAINED_RULES: usize = 3;

/// The line behind an error. `file` is how the user can name its history in a command.
pub fn culprit(error: &ReportedError, history: &History, culprit: &Culprit, file: &str, width: usize) -> Page {
    let title = if !culprit.fit.is_exact {
        "No line fits the error exactly. The same kind of fault is in"
    } else if culprit.fit.has_details() {
        "The error comes from"
    } else {
        "The error probably comes from"
    };
    let mut page = Page::of(Line::of(Role::Heading, title).text(" ").with(Role::Name, file));
    let session = history.session();
    let facts: Vec<_> = [&session.id, &session.cwd]
        .into_iter()
        .flatten()
        .map(String::as_str)
        .collect();
    if !facts.is_empty() {
        page.note(facts.join(" · "));
    }

    page.gap()
        .code_line(row(history, View::Written, culprit.finding.row, width));
    page.gap().append(finding(&culprit.finding));
    if let Some(rule) = culprit.finding.rule {
        page.append_indented(evidence(&rule));
    }

    if !culprit.fit.is_exact
        && let Some(index) = error.index
    {
        let exactly = if history.format() == HistoryFormat::Request {
            ""
        } else {
            "about "
        };
        let note = format!(
            "The error names input[{index}], and this item is {exactly}input[{}].",
            culprit.index
        );
        page.gap().item(mark(Role::Warning), note);
    }
    if culprit.others > 0 {
        let others = counted(culprit.others, "more line");
        page.gap()
            .line(format!("{others} of the file could give the same error."));
    }
    page
}

/// The command that repairs a culprit.
pub fn offer(words: &[&str]) -> Page {
    let mut page = Page::of("");
    page.line("To repair it, quit Codex and run this. It keeps a backup:");
    page.indented(|page| page.code_line(command(words)));
    page
}

pub fn other_sessions(files: &[String]) -> Page {
    let mut page = Page::new();
    if !files.is_empty() {
        let count = counted(files.len(), "other session");
        page.line("").line(format!(
            "{count} could give the same error: {}",
            some_of(files, MAX_LISTED_SESSIONS)
        ));
    }
    page
}

/// What can be said of an error that nothing in `searched` explains.
pub fn no_culprit(error: &ReportedError, searched: &str) -> Page {
    let mut page = Page::of(Line::of(
        Role::Heading,
        format!("Nothing matches this error in {searched}."),
    ));
    if !error.is_known() {
        page.line(
            "toolscope does not know it as one that a history causes. `toolscope history FILE` lists every fault \
             that it does know, and `toolscope check --codex` looks at the tools in the request.",
        );
        return page;
    }

    // A bare code, such as `invalid_value`, fits too many rules to explain anything.
    if error.rules.len() <= MAX_EXPLAINED_RULES {
        for rule in &error.rules {
            page.gap()
                .line(format!("It may be about the rule {}. {}.", rule.name, rule.wants));
            page.append_indented(evidence(rule));
        }
    }
    page.gap().line(if error.is_about_tools {
        "It names one of the request's tools, which a rollout does not hold: run `toolscope check --codex`."
    } else {
        "The session may be in another Codex home, or a proxy may change the request on its way. Name the session's \
         file, or a captured request, after `toolscope history`."
    });
    page
}

fn evidence(rule: &ProviderRule) -> Page {
    let mut page = Page::new();
    page.item(Line::of(Role::Dim, "Refused by:"), rule.refuser.name());
    if !rule.reports.is_empty() {
        page.item(Line::of(Role::Dim, "Reports:"), rule.reports.join(", "));
    }
    page
}
