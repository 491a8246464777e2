//! One row of a history on one line.

use crate::engine::history::{Fate, History, HistoryRow, RowKind, View};
use crate::ui::report::{Line, Role, mark};

/// From this width on, a row has room for the item's `type` and its `call_id`.
const WIDE: usize = 90;
const LONG_LABEL_WIDTH: usize = 23;
const SHORT_LABEL_WIDTH: usize = 9;
const CALL_ID_WIDTH: usize = 32;

/// The row at a place of a view, at most `width` wide.
pub fn row(history: &History, view: View, place: usize, width: usize) -> Line {
    let row = history.row(view, place);
    let is_wide = width >= WIDE;

    let number_width = history.len(View::Written).max(100).ilog10() as usize + 2;
    let severity_mark = match row.severity {
        Some(severity) => mark(severity.into()),
        None => Line::from(" "),
    };
    let label = if is_wide {
        label(&row, long_name(&row)).padded(LONG_LABEL_WIDTH)
    } else {
        label(&row, short_name(&row)).padded(SHORT_LABEL_WIDTH)
    };
    let mut line = Line::of(Role::Dim, format!("{:>number_width$} ", line_number(&row)))
        .then(severity_mark)
        .text(" ")
        .then(label);

    if is_wide && let Some(call_id) = row.call_id {
        let shown_id = if call_id.is_empty() { "\"\"" } else { call_id };
        line = line
            .text(" ")
            .then(Line::of(Role::Dim, shown_id).clipped(CALL_ID_WIDTH));
    }
    if let Some(role) = fate_role(row.fate) {
        line = line.text(" ").with(role, format!("[{}]", row.fate.name()));
    }
    if row.fate == Fate::Orphan {
        line = line.text(" ").text(row.fate.reason()).dim(" ·");
    }
    if let Some(tool) = &row.tool {
        let name = if tool.is_plain() {
            tool.name.to_string()
        } else {
            tool.to_string()
        };
        line = line.text(" ").with(dim_if_dropped(&row, Role::Name), name);
    }
    line.text(" ")
        .with(dim_if_dropped(&row, Role::Text), row.preview)
        .clipped(width)
}

/// The role in which a fate is shown. It is `None` for the usual fates, which are not shown.
pub fn fate_role(fate: Fate) -> Option<Role> {
    match fate {
        Fate::Sent | Fate::Paired | Fate::Applied => None,
        Fate::Inserted => Some(Role::Added),
        Fate::Orphan | Fate::Removed | Fate::Skipped => Some(Role::Removed),
        Fate::Unanswered | Fate::WithoutId | Fate::Unpaired => Some(Role::Warning),
        _ => Some(Role::Dim),
    }
}

/// A line of a fork's ancestor has `^` before its number, and a row that is in no file has `+`.
fn line_number(row: &HistoryRow) -> String {
    match (row.line, row.file) {
        (Some(line), Some(_)) => format!("^{line}"),
        (Some(line), None) => line.to_string(),
        (None, _) => "+".into(),
    }
}

fn dim_if_dropped(row: &HistoryRow, role: Role) -> Role {
    if row.fate.is_sent() || row.fate == Fate::Applied {
        role
    } else {
        Role::Dim
    }
}

fn label(row: &HistoryRow, name: &str) -> Line {
    let branch = if row.is_kept_by_compaction { "└ " } else { "" };
    let is_call_or_output = row.kind.family().is_some();
    let role = if is_call_or_output { Role::Accent } else { Role::Text };
    Line::of(Role::Dim, branch).with(dim_if_dropped(row, role), name)
}

fn long_name(row: &HistoryRow) -> &'static str {
    match row.speaker {
        Some(speaker) if row.kind == RowKind::Message => speaker.name(),
        _ => row.kind.name(),
    }
}

fn short_name(row: &HistoryRow) -> &'static str {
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
        RowKind::Snapshot => "snapshot",
        RowKind::Unreadable => "damaged",
        kind if kind.is_call() => "call",
        kind if kind.is_output() => "output",
        _ => long_name(row),
    }
}
