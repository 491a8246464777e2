//! The rows of the Model sees pane, made from a plan.

use std::mem::discriminant;

use crate::engine::plan::{Plan, RequestEntry};
use crate::engine::registry::{Tool, ToolIndex, ToolKind};
use crate::engine::release::Reach;
use crate::engine::text::counted;
use crate::ui::report::{self, Line, Page, Role};

/// A shorter run of built-in tools is not worth collapsing.
const MIN_COLLAPSED_ROWS: usize = 3;

#[derive(Clone)]
pub enum Row {
    /// The entry at this position in the request's list.
    Entry(usize),
    /// A tool inside a namespace.
    Member(ToolIndex),
    /// A tool in the description of `exec`.
    Declared(ToolIndex),
    /// A line of text about a tool.
    Detail(ToolIndex, Line),
    /// A line of the text that announces the deferred tools, or the warning that there is no such text.
    Announcement(Line),
    /// Several rows of Codex's own tools, shown as one.
    Collapsed(Vec<Row>),
}

impl Row {
    /// The one tool that the row is about. A namespace and a collapsed row have none.
    pub fn tool(&self, plan: &Plan) -> Option<ToolIndex> {
        match self {
            Self::Entry(position) => match plan.request.entries[*position] {
                RequestEntry::Tool(index) => Some(index),
                RequestEntry::Namespace(_) => None,
            },
            Self::Member(index) | Self::Declared(index) | Self::Detail(index, _) => Some(*index),
            Self::Announcement(_) | Self::Collapsed(_) => None,
        }
    }

    /// Whether the row is about this tool, or hides a row that is.
    pub fn includes(&self, tool: ToolIndex, plan: &Plan) -> bool {
        match self {
            Self::Collapsed(rows) => rows.iter().any(|row| row.includes(tool, plan)),
            _ => self.tool(plan) == Some(tool),
        }
    }
}

/// The request's list in order, then the search tools that it lacks, then the announcement.
pub fn all_rows(plan: &Plan, width: usize) -> Vec<Row> {
    let mut rows = Vec::new();
    for (position, entry) in plan.request.entries.iter().enumerate() {
        rows.push(Row::Entry(position));
        for &index in entry.tools() {
            if matches!(entry, RequestEntry::Namespace(_)) {
                rows.push(Row::Member(index));
            }
            add_details(&mut rows, plan, index);
        }
    }

    for tool in [plan.search_tool(), plan.hosted_search()] {
        if tool.reach() == Reach::Unreachable {
            add_missing_tool(&mut rows, plan, tool, width);
        }
    }

    add_announcement(&mut rows, plan);
    rows
}

/// Collapses each run of Codex's own tools into one row, to make room for the user's tools.
pub fn collapse_builtins(rows: &[Row], plan: &Plan) -> Vec<Row> {
    let belong_together =
        |a: &Row, b: &Row| discriminant(a) == discriminant(b) && can_collapse(a, plan) && can_collapse(b, plan);

    let mut collapsed = Vec::new();
    for run in rows.chunk_by(belong_together) {
        if run.len() >= MIN_COLLAPSED_ROWS {
            collapsed.push(Row::Collapsed(run.to_vec()));
        } else {
            collapsed.extend_from_slice(run);
        }
    }
    collapsed
}

fn can_collapse(row: &Row, plan: &Plan) -> bool {
    if matches!(row, Row::Detail(..)) {
        return false;
    }
    let Some(index) = row.tool(plan) else {
        return false;
    };
    let tool = &plan.tools[index];
    matches!(tool.kind, ToolKind::Builtin { .. }) && !plan.is_exec(tool)
}

/// Adds the fields of `web_search`, the sources of `tool_search`, or the tools that `exec` declares.
fn add_details(rows: &mut Vec<Row>, plan: &Plan, index: ToolIndex) {
    let tool = &plan.tools[index];
    match tool.kind {
        ToolKind::Hosted => {
            for field in report::plan::web_fields(plan) {
                rows.push(detail(index, &field));
            }
        }
        ToolKind::Search(_) => {
            let sources = plan.request.sources.as_deref().unwrap_or_default();
            for source in report::plan::list_lines(sources) {
                rows.push(detail(index, source));
            }
        }
        _ if plan.is_exec(tool) => add_declared_tools(rows, plan, index),
        _ => {}
    }
}

fn add_declared_tools(rows: &mut Vec<Row>, plan: &Plan, exec: ToolIndex) {
    let declared = plan
        .nested
        .iter()
        .copied()
        .filter(|&index| plan.tools[index].placement.declared);
    let (builtins, others): (Vec<_>, Vec<_>) = declared.partition(|&index| plan.tools[index].is_builtin());

    let heading = if others.is_empty() {
        "declares only Codex's own:"
    } else {
        "declares:"
    };
    rows.push(detail(exec, heading));
    rows.extend(builtins.into_iter().map(Row::Declared));
    rows.extend(others.into_iter().map(Row::Declared));
}

fn detail(tool: ToolIndex, text: &str) -> Row {
    Row::Detail(tool, Line::of(Role::Dim, format!("     {text}")))
}

/// Adds the rows that say why the request does not have this tool.
fn add_missing_tool(rows: &mut Vec<Row>, plan: &Plan, tool: &Tool, width: usize) {
    let Some(index) = plan.position(&tool.id) else {
        return;
    };
    let reason = report::plan::obstacle(tool).unwrap_or_default();

    let mut page = Page::new();
    page.item(
        Line::of(Role::Unreachable, " ✗"),
        Line::of(Role::Unreachable, format!("no {}", tool.id)),
    );
    page.item("    ", Line::of(Role::Dim, reason));
    for line in page.layout(width) {
        rows.push(Row::Detail(index, line));
    }
}

fn add_announcement(rows: &mut Vec<Row>, plan: &Plan) {
    if let Some(text) = &plan.request.announcement {
        rows.extend(text.lines().map(|line| Row::Announcement(line.into())));
        return;
    }

    let unannounced = plan
        .tools
        .iter()
        .filter(|tool| tool.reach() == Reach::Scriptable && !tool.is_builtin())
        .count();
    if unannounced > 0 {
        let warning = format!(" ! nothing announces {}", counted(unannounced, "deferred tool"));
        rows.push(Row::Announcement(Line::of(Role::Warning, warning)));
    }
}
