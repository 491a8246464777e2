//! One row of a history on one line.

use crate::engine::history::{Fate, History, HistoryRow, RowKind, View};
use crate::ui::report::plan::mark;
use crate::ui::report::{Line, Role};

/// From this width on, a row has room for the item's `type` and its `call_id`.
const WIDE: usize = 90;
const CALL_ID_WIDTH: usize = 32;

/// The row at a place of a view, at most `width` wide. A line number of a fork's ancestor has `^` before it.
pub fn row(history: &History, view: View, place: usize, width: usize) -> Line {
    let row = history.row(view, place);
    let is_gone = !row.fate.is_sent() && row.fate != Fate::Applied;
    let role = |role| if is_gone { Role::Dim } else { role };
    let number = match (row.line, row.file) {
        (Some(line), Some(_)) => format!("^{line}"),
        (Some(line), None) => line.to_string(),
        (None, _) => "+".into(),
    };
    let digits = history.len(View::Written).max(100).ilog10() as usize + 2;
    let sign = row.severity.map_or(" ".into(), |severity| mark(severity.into()));
    let (label, label_width) = if width >= WIDE {
        (long_label(&row), 23)
    } else {
        (short_label(&row), 9)
    };
    let kept = if row.is_kept_by_compaction { "└ " } else { "" };
    let label_role = if row.kind.family().is_some() {
        Role::Accent
    } else {
        Role::Text
    };
    let start = Line::of(Role::Dim, format!("{number:>digits$} ")).then(sign).text(" ");
    let start = start.then(
        Line::of(Role::Dim, kept)
            .with(role(label_role), label)
            .padded(label_width),
    );

    let tool = row.tool.as_ref().map(|tool| {
        if tool.is_plain() {
            tool.name.to_string()
        } else {
            tool.to_string()
        }
    });
    let cells = [
        row.call_id
            .filter(|_| width >= WIDE)
            .map(|id| Line::of(Role::Dim, if id.is_empty() { "\"\"" } else { id }).clipped(CALL_ID_WIDTH)),
        fate_role(row.fate).map(|role| Line::of(role, format!("[{}]", row.fate.name()))),
        (row.fate == Fate::Orphan).then(|| Line::from(row.fate.reason()).dim(" ·")),
        tool.map(|tool| Line::of(role(Role::Name), tool)),
        Some(Line::of(role(Role::Text), row.preview)),
    ];
    cells
        .into_iter()
        .flatten()
        .fold(start, |line, cell| line.text(" ").then(cell))
        .clipped(width)
}

/// `None` for a fate that goes without saying.
pub(super) fn fate_role(fate: Fate) -> Option<Role> {
    match fate {
        Fate::Sent | Fate::Paired | Fate::Applied => None,
        Fate::Inserted => Some(Role::Added),
        Fate::Orphan | Fate::Removed | Fate::Skipped => Some(Role::Removed),
        Fate::Unanswered | Fate::WithoutId => Some(Role::Warning),
        _ => Some(Role::Dim),
    }
}

fn long_label(row: &HistoryRow) -> &'static str {
    row.voice
        .filter(|_| row.kind == RowKind::Message)
        .map_or(row.kind.name(), |voice| voice.name())
}

fn short_label(row: &HistoryRow) -> &'static str {
    match row.kind {
        RowKind::SearchCall => "search",
        RowKind::SearchOutput => "found",
        RowKind::WebSearchCall => "web",
        RowKind::ImageGenerationCall => "image",
        RowKind::AgentMessage => "agent",
        RowKind::AdditionalTools => "tools",
        RowKind::Compaction | RowKind::ContextCompaction => "summary",
        RowKind::ConfigurationUpdate => "settings",
        RowKind::Header => "session",
        RowKind::RolledBack => "rollback",
        RowKind::Unreadable => "damaged",
        kind if kind.is_call() => "call",
        kind if kind.is_output() => "output",
        _ => long_label(row),
    }
}
