//! How each row of the Model sees pane looks.

use super::rows::Row;
use crate::engine::plan::RequestEntry;
use crate::engine::registry::{ToolIndex, ToolKind};
use crate::engine::text::{counted, grouped};
use crate::ui::report::{self, Line, Role};
use crate::ui::tui::world::World;

const MAX_NAME_COLUMN_WIDTH: usize = 31;
/// The text at the right of a row is left out if the rest would get fewer columns than these.
const MIN_ENTRY_WIDTH: usize = 30;
const MIN_COLLAPSED_WIDTH: usize = 16;

/// `entry_tokens` has the cost of each entry of the request, once they are counted.
pub fn row_line(row: &Row, world: &World, entry_tokens: Option<&[usize]>, width: usize) -> Line {
    let plan = &world.plan;
    match row {
        Row::Entry(position) => {
            let tokens = entry_tokens.map(|tokens| tokens[*position]);
            let line = entry_line(*position, world, tokens, width);
            match row.tool(plan) {
                Some(index) => line.about(&plan.tools[index].id),
                None => line,
            }
        }
        Row::Member(index) => {
            let tool = &plan.tools[*index];
            Line::from("     ")
                .text(&tool.name.name)
                .then(what_if_mark(*index, world))
                .about(&tool.id)
        }
        Row::Declared(index) => {
            let tool = &plan.tools[*index];
            Line::from("       ")
                .text(tool.name.nested())
                .then(what_if_mark(*index, world))
                .about(&tool.id)
        }
        Row::Detail(_, line) | Row::Announcement(line) => line.clone(),
        Row::Collapsed(rows) => collapsed_line(rows, world, width),
    }
}

fn entry_line(position: usize, world: &World, tokens: Option<usize>, width: usize) -> Line {
    let plan = &world.plan;
    let entry = &plan.request.entries[position];
    let first_index = entry.tools()[0];
    let first = &plan.tools[first_index];

    let name = match entry {
        RequestEntry::Namespace(_) => &first.name.namespace,
        RequestEntry::Tool(_) => &first.name.name,
    };
    let summary = match entry {
        RequestEntry::Namespace(tools) => format!("namespace, {}", counted(tools.len(), "tool")),
        // Its fields have rows of their own.
        RequestEntry::Tool(_) if matches!(first.kind, ToolKind::Hosted) => "hosted".into(),
        RequestEntry::Tool(_) => report::plan::tool_summary(plan, first),
    };
    let cost = Line::of(Role::Dim, tokens.map(grouped).unwrap_or_default());

    Line::of(Role::Dim, format!("{position:>2} "))
        .with(Role::Name, name)
        .then(what_if_mark(first_index, world))
        .padded((width / 3).min(MAX_NAME_COLUMN_WIDTH))
        .dim(format!(" {summary}"))
        .beside(cost, width, MIN_ENTRY_WIDTH)
}

fn collapsed_line(rows: &[Row], world: &World, width: usize) -> Line {
    let plan = &world.plan;
    let prefix = match rows {
        [Row::Entry(first), .., Row::Entry(last)] => format!("{first:>2}–{last} ▸ "),
        [Row::Declared(_), ..] => "     ▸ ".into(),
        _ => "   ▸ ".into(),
    };
    let tools: Vec<ToolIndex> = rows.iter().filter_map(|row| row.tool(plan)).collect();
    let names: Vec<&str> = tools.iter().map(|&index| &*plan.tools[index].name.name).collect();

    let mut line = Line::of(Role::Dim, prefix).text(names.join(", "));
    if let Some(selected) = world.selection.position()
        && tools.contains(&selected)
    {
        line = line.about(&plan.tools[selected].id);
    }
    line.beside(
        Line::of(Role::Dim, format!("{} built in", tools.len())),
        width,
        MIN_COLLAPSED_WIDTH,
    )
}

fn what_if_mark(tool: ToolIndex, world: &World) -> Line {
    if world.has_moved(tool) {
        Line::of(Role::WhatIf, " ~")
    } else {
        Line::new()
    }
}
