//! A finding as people and scripts read it: where it is, what is wrong, what comes of that, and what to do.

use serde::Serialize;

use super::marks::{Mark, Marks};
use super::severity::Severity;
use super::wording::Wording;
use crate::engine::history::read::log::Log;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct HistoryFinding {
    pub kind: &'static str,
    pub severity: Severity,
    /// An item that was played has no line.
    pub line: Option<usize>,
    /// The ancestor of a fork that the line is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    pub call_id: Option<String>,
    pub message: String,
    /// What Codex or the provider does about it.
    pub effect: &'static str,
    pub suggestion: String,
    /// The row that it is about, in the history as written.
    #[serde(skip)]
    pub row: usize,
}

impl HistoryFinding {
    pub(crate) fn new(log: &Log, marks: &Marks, mark: Mark) -> Self {
        let row = mark.row();
        let Wording { message, effect, suggestion } = Wording::of(log, marks, mark);
        Self {
            kind: mark.cause.kind(),
            severity: mark.cause.severity(),
            line: log.line_of(row),
            file: log.ancestor_of(row).map(str::to_owned),
            call_id: log.call_id(row).map(str::to_owned),
            message,
            effect,
            suggestion,
            row,
        }
    }
}
