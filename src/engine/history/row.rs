//! What a history shows of one row.

use serde_json::Value;

use super::item::kind::RowKind;
use super::item::speaker::Speaker;
use super::judge::severity::Severity;
use super::rebuild::fate::Fate;
use crate::engine::wire::WireName;

/// The two ways to list a history.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    Written,
    Sent,
}

#[derive(Clone, Debug, PartialEq)]
pub struct HistoryRow<'a> {
    /// The row's place in the history as written. An inserted output has that of its call.
    pub index: usize,
    /// A row that was played or inserted has no line.
    pub line: Option<usize>,
    /// The ancestor of a fork that the line is in.
    pub file: Option<&'a str>,
    pub kind: RowKind,
    /// Whether it is one of the items that the `compacted` line above it keeps.
    pub is_kept_by_compaction: bool,
    pub speaker: Option<Speaker>,
    pub call_id: Option<&'a str>,
    pub tool: Option<WireName>,
    /// The start of the row's text, on one line. It comes from the file, and is not escaped.
    pub preview: &'a str,
    pub fate: Fate,
    /// The row that it is paired with, or the compaction or rollback that drops it.
    pub related: Option<usize>,
    /// The severity of its worst finding.
    pub severity: Option<Severity>,
}

impl HistoryRow<'_> {
    /// The row of the output that Codex inserts after this call.
    pub(super) fn into_inserted_output(self) -> Self {
        let kind = self.kind.output();
        let preview = if kind == RowKind::SearchOutput {
            "0 tools"
        } else {
            "aborted"
        };
        Self {
            line: None,
            kind,
            tool: None,
            preview,
            fate: Fate::Inserted,
            related: Some(self.index),
            severity: None,
            ..self
        }
    }
}

/// Where the whole of a row can be found.
pub enum ItemSource<'a> {
    /// The row's line starts at this offset, which counts through a fork's ancestors too.
    Offset(u64),
    Played(&'a Value),
}
