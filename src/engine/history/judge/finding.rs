//! A finding as people and scripts read it: where it is, what is wrong, what comes of that, and what to do.

use indexmap::IndexMap;
use serde::Serialize;

use super::cause::{Breach, MarkCause};
use super::marks::{Mark, Marks};
use super::severity::Severity;
use super::wording::Wording;
use crate::engine::history::read::log::Log;
use crate::engine::history::refused::RuleId;

/// A group keeps the numbers of this many of its findings.
const MAX_GROUP_MEMBERS: usize = 6;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct HistoryFinding {
    pub kind: &'static str,
    pub severity: Severity,
    /// An item that was played has no line.
    pub line: Option<usize>,
    /// The ancestor of a fork that the line is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The item's number in the `input` of a captured request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index: Option<usize>,
    /// The row of the table of what providers refuse that it breaks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<RuleId>,
    pub call_id: Option<String>,
    pub message: String,
    /// What Codex or the provider does about it.
    pub effect: String,
    pub suggestion: String,
    /// Whether it hangs on a switch that was not measured for this Codex.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unsure: bool,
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
            index: log.index_in_request(row),
            rule: mark.cause.rule(),
            call_id: log.call_id(row).map(str::to_owned),
            message,
            effect,
            suggestion,
            unsure: false,
            row,
        }
    }
}

/// Findings that have the same cause, and so the same effect and the same fix.
pub struct FindingGroup {
    /// The numbers of its first few findings.
    pub first: Vec<usize>,
    pub count: usize,
}

/// What the findings of one group share.
#[derive(PartialEq, Eq, Hash)]
enum GroupKey<'a> {
    Cause(MarkCause),
    CalledName(&'a str),
    Alone(usize),
}

impl FindingGroup {
    /// The groups, in the order of their first findings.
    pub(crate) fn all(marks: &Marks) -> Vec<Self> {
        let mut groups = IndexMap::<GroupKey, Self>::new();
        for (number, mark) in marks.list.iter().enumerate() {
            let key = match mark.cause {
                MarkCause::Breach(breach) => GroupKey::Cause(MarkCause::Breach(Breach { subject: None, ..breach })),
                MarkCause::WrongName(index) => GroupKey::CalledName(&marks.wrong_names[index as usize].called),
                // The fix names the tools of each compaction.
                MarkCause::LostTools => GroupKey::Alone(number),
                cause => GroupKey::Cause(cause),
            };
            let group = groups.entry(key).or_insert(Self { first: Vec::new(), count: 0 });
            group.count += 1;
            if group.first.len() < MAX_GROUP_MEMBERS {
                group.first.push(number);
            }
        }
        groups.into_values().collect()
    }
}
