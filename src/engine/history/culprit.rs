//! Finds the finding that lies behind an error which someone reports.

use std::cmp::Reverse;

use super::judge::finding::HistoryFinding;
use super::judge::severity::Severity;
use super::read::session::HistoryFormat;
use super::refused::{ReportedError, RuleId};
use super::row::View;
use super::view::History;
use crate::engine::text::grouped;

/// Codex puts up to this many items before those of the rollout: its instructions, and the tools of a Lite model.
const MAX_LEADING_ITEMS: usize = 2;

pub struct Culprit {
    pub finding: HistoryFinding,
    pub fit: ErrorFit,
    /// The item's number among those that the history sends.
    pub index: usize,
    /// How many more findings in the history could give the same error.
    pub others: usize,
}

/// How well a finding fits an error. A greater one fits better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ErrorFit {
    /// The error names the thread.
    is_in_named_thread: bool,
    /// The error gives no item number, length or id that the finding does not have.
    pub is_exact: bool,
    /// How many details of the error the finding has: its item number, its length, and an id or a name.
    details: usize,
}

impl ErrorFit {
    /// Whether more than the kind of fault ties the finding to the error.
    pub fn has_details(self) -> bool {
        self.is_in_named_thread || self.details > 0
    }
}

impl Culprit {
    /// The finding that fits best, in a history that is judged [`History::with_error`].
    ///
    /// Of equals it is the first, since a provider reports the first fault that it meets.
    pub fn find(history: &History, error: &ReportedError) -> Option<Self> {
        let mut best: Option<Self> = None;
        let mut count = 0;
        for finding in history.findings() {
            if !could_cause(&finding, error) {
                continue;
            }
            count += 1;
            let candidate = Self::weigh(history, finding, error);
            let rank = |culprit: &Self| (culprit.fit, Reverse(culprit.index));
            if best.as_ref().is_none_or(|best| rank(&candidate) > rank(best)) {
                best = Some(candidate);
            }
        }
        Some(Self { others: count.max(1) - 1, ..best? })
    }

    fn weigh(history: &History, finding: HistoryFinding, error: &ReportedError) -> Self {
        let index = history.place_of(View::Sent, finding.row);
        let leading_items = match history.format() {
            HistoryFormat::Request => 0,
            HistoryFormat::Rollout | HistoryFormat::Items => MAX_LEADING_ITEMS,
        };
        let has_index = error
            .index
            .map(|reported| (index..=index + leading_items).contains(&reported));
        let has_length = error
            .length
            .map(|length| finding.message.contains(&format!("has {} characters", grouped(length))));
        let is_named = is_named(&finding, error);
        let checks = [has_index, has_length, error.value.as_ref().map(|_| is_named)];
        let passed_checks = checks.iter().filter(|&&check| check == Some(true)).count();

        let fit = ErrorFit {
            is_in_named_thread: history.session().id.as_ref().is_some_and(|id| error.mentions(id)),
            is_exact: !checks.contains(&Some(false)),
            details: passed_checks + usize::from(is_named),
        };
        Self { finding, fit, index, others: 0 }
    }
}

fn could_cause(finding: &HistoryFinding, error: &ReportedError) -> bool {
    if let Some(rule) = finding.rule {
        // The request's own tools are in no item, unless it is one that the error names.
        let is_elsewhere = error.is_about_tools && finding.index.is_some() && !is_named(finding, error);
        return error.rules.contains(&rule) && finding.severity != Severity::Info && !is_elsewhere;
    }
    match finding.kind {
        // Codex pairs these before it sends them, so only their id can show that an error is about them.
        "orphan-output" => error.rules.contains(&RuleId::ORPHAN_OUTPUT) && is_named(finding, error),
        "missing-output" => error.rules.contains(&RuleId::MISSING_OUTPUT) && is_named(finding, error),
        // A line that Codex only skips gives no error.
        "unreadable-line" if finding.severity != Severity::Error => false,
        kind => error.other_kind == Some(kind),
    }
}

/// Whether the error holds the finding's call id, or a value that its message quotes or starts with.
fn is_named(finding: &HistoryFinding, error: &ReportedError) -> bool {
    let quoted_values = finding.message.split('"').skip(1).step_by(2);
    let mut called_name = None;
    if finding.kind == "unsupported-call" {
        called_name = finding.message.split(' ').next();
    }
    let mut values = quoted_values.chain(finding.call_id.as_deref()).chain(called_name);
    values.any(|value| error.mentions(value))
}
