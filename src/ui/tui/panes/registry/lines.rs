//! How each row of the Registry pane looks.

use super::tree::{HeadingRow, RegistryTree, TreeRow};
use crate::engine::registry::{Gate, Tool, ToolIndex};
use crate::engine::release::Reach;
use crate::engine::text::grouped;
use crate::ui::report::{self, Line, Role, mark};
use crate::ui::tui::widgets::labelled_rule;
use crate::ui::tui::world::World;

/// The marks at the right of a row are left out if the name would get fewer columns than this.
const MIN_NAME_WIDTH: usize = 8;
/// From this width on, a tool's reach is spelt out.
const MIN_WIDTH_FOR_REACH: usize = 44;

const MOVED_BY_WHAT_IF: &str = "~ ";
const EDITED: &str = "✎ ";
const LOADED_IN_HISTORY: &str = "● ";
const ALTERED_BY_CODEX: &str = "! ";

pub fn row_line(row: &TreeRow, tree: &RegistryTree, world: &World, width: usize) -> Line {
    match row {
        TreeRow::Heading(heading) => heading_line(heading, tree, world, width),
        TreeRow::Tool(index) => tool_line(*index, world, width),
        TreeRow::Server(name) => server_line(name, world, width),
        TreeRow::BuiltinRule => labelled_rule("Codex's own", width),
    }
}

fn heading_line(heading: &HeadingRow, tree: &RegistryTree, world: &World, width: usize) -> Line {
    let arrow = if heading.is_open { "▾" } else { "▸" };
    let title = if let Some(source) = &heading.key.source {
        Line::of(Role::Dim, format!("  {arrow} ")).with(Role::Name, source)
    } else {
        let kind = heading.key.group.kind;
        let title = Line::of(Role::Heading, format!("{arrow} {}", kind.title()));
        match kind.caption() {
            Some(caption) => title.dim(format!(": {caption}")),
            None => title,
        }
    };

    let mut marks = Line::new();
    if heading.has_moved {
        marks = marks.with(Role::WhatIf, MOVED_BY_WHAT_IF);
    }
    if !heading.is_open
        && let Some(source) = tree.source(&heading.key)
        && source
            .tools
            .iter()
            .any(|&index| world.playback.has_loaded(&world.plan.tools[index].name))
    {
        marks = marks.with(Role::Good, LOADED_IN_HISTORY);
    }
    title.beside(marks.dim(grouped(heading.count)), width, MIN_NAME_WIDTH)
}

fn tool_line(index: ToolIndex, world: &World, width: usize) -> Line {
    let tool = &world.plan.tools[index];
    let reach = tool.reach();

    let mut marks = Line::new();
    if world.has_moved(index) {
        marks = marks.with(Role::WhatIf, MOVED_BY_WHAT_IF);
    }
    if world.tuning.is_edited(tool) {
        marks = marks.with(Role::Warning, EDITED);
    }
    if tool.is_registered() && world.playback.has_loaded(&tool.name) {
        marks = marks.with(Role::Good, LOADED_IN_HISTORY);
    }
    if has_name_or_schema_note(tool) {
        marks = marks.with(Role::Warning, ALTERED_BY_CODEX);
    }
    if width >= MIN_WIDTH_FOR_REACH {
        marks = marks.with(reach.into(), format!("{reach:>11}"));
    } else if reach == Reach::Unreachable {
        marks = marks.with(Role::Unreachable, "✗");
    }

    let name = Line::from("     ")
        .with(reach.into(), tool.short_name())
        .about(&tool.id);
    name.beside(marks, width, MIN_NAME_WIDTH)
}

fn server_line(name: &str, world: &World, width: usize) -> Line {
    let (role, state) = match world.plan.server(name) {
        Some(server) => report::setup::server_state(server),
        None => (Role::Dim, ""),
    };
    let title = Line::from("  ").then(mark(role)).text(" ").with(Role::Name, name);
    title.beside(Line::of(role, state), width, MIN_NAME_WIDTH)
}

fn has_name_or_schema_note(tool: &Tool) -> bool {
    tool.steps
        .iter()
        .any(|step| matches!(step.reason.gate(), Gate::Name | Gate::Schema) && !step.blocks())
}
