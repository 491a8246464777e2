//! Registry: every tool, by exposure and then by source.

mod tree;

use std::collections::HashMap;

use super::{Pane, PaneId};
use crate::engine::plan::Plan;
use crate::engine::registry::{Gate, Tool, ToolIndex};
use crate::engine::release::Reach;
use crate::engine::text::grouped;
use crate::ui::report::{self, Line, Page, Role};
use crate::ui::tui::derived::{Memo, Same, same};
use crate::ui::tui::event::Effects;
use crate::ui::tui::widgets::{List, Motion, Sheet, Size, TextField};
use crate::ui::tui::world::{Pick, Selected, World};
use tree::{FoldKey, Group, RegistryTree, SourceNode, TreeRow};

/// With more tools than this besides Codex's own, sources start folded.
const MAX_UNFOLDED: usize = 30;

pub struct RegistryPane {
    pub filter: TextField,
    pub is_typing: bool,
    tree: Memo<(Same<Plan>, String), RegistryTree>,
    rows: Vec<TreeRow>,
    is_outdated: bool,
    list: List,
    /// What the user has opened or closed: without a filter, and with the current one.
    folds: [HashMap<FoldKey, bool>; 2],
    /// The source that is open only to show a tool that was selected elsewhere.
    revealed: Option<FoldKey>,
    followed: Option<ToolIndex>,
}

impl Default for RegistryPane {
    fn default() -> Self {
        let (filter, tree, rows, folds, revealed, followed) = Default::default();
        Self {
            filter,
            is_typing: false,
            tree,
            rows,
            is_outdated: false,
            list: List::parked(),
            folds,
            revealed,
            followed,
        }
    }
}

impl RegistryPane {
    /// Opens or closes the heading under the cursor. Returns false if there is none, or if it is so already.
    pub fn fold(&mut self, open: Option<bool>) -> bool {
        let Some(TreeRow::Heading { fold, is_open, count: 1.., .. }) = self.row().cloned() else {
            return false;
        };
        let open = open.unwrap_or(!is_open);
        let revealed = self
            .revealed
            .take()
            .into_iter()
            .flat_map(|fold| [((fold.0, None), true), (fold, true)]);
        self.own_folds().extend(revealed.chain([(fold, open)]));
        open != is_open
    }

    pub fn fold_all(&mut self, open: bool) {
        self.go_to_heading(|fold| open || fold.1.is_some());
        let sources = self.tree.groups.iter().flat_map(|(&group, sources)| {
            sources
                .iter()
                .map(move |source| ((group, Some(source.name.clone())), open))
                .chain([((group, None), true)])
        });
        *self.own_folds() = sources.filter(|((group, _), _)| *group != Group::Hosted).collect();
        self.revealed = None;
    }

    pub fn go_to_parent(&mut self) {
        let is_source = matches!(self.row(), Some(TreeRow::Heading { .. }));
        self.go_to_heading(|fold| !is_source || fold.1.is_none());
    }

    /// To the tool or server that has the filter as its whole name, or else to the first tool.
    pub fn go_to_best_match(&mut self, plan: &Plan) {
        let is_typed = |name: &str| name.eq_ignore_ascii_case(self.filter.text().trim());
        let exact = self.rows.iter().position(|row| match row {
            TreeRow::Tool(at) => is_typed(plan.tools[*at].short_name()) || is_typed(&plan.tools[*at].id),
            TreeRow::Server(name) => is_typed(name),
            TreeRow::Heading { .. } => false,
        });
        let first = || self.rows.iter().position(|row| !matches!(row, TreeRow::Heading { .. }));
        self.list.go(Motion::To(exact.or_else(first).unwrap_or(0)));
    }

    fn go_to_heading(&mut self, fits: impl Fn(&FoldKey) -> bool) {
        let above = self.list.cursor().map_or(&[][..], |cursor| &self.rows[..=cursor]);
        if let Some(at) = above
            .iter()
            .rposition(|row| matches!(row, TreeRow::Heading { fold, .. } if fits(fold)))
        {
            self.list.go(Motion::To(at));
        }
    }

    fn row(&self) -> Option<&TreeRow> {
        self.rows.get(self.list.cursor()?)
    }

    fn is_filtered(&self) -> bool {
        !self.filter.text().trim().is_empty()
    }

    fn own_folds(&mut self) -> &mut HashMap<FoldKey, bool> {
        self.is_outdated = true;
        &mut self.folds[usize::from(self.is_filtered())]
    }

    fn is_open(&self, fold: &FoldKey, source: Option<&SourceNode>) -> bool {
        let is_revealed = self
            .revealed
            .as_ref()
            .is_some_and(|own| own == fold || (own.0, None) == *fold);
        let by_default = match fold {
            _ if self.is_filtered() => true,
            (group, None) => *group != Group::Absent,
            (Group::Absent | Group::Hosted, _) => true,
            (Group::Removed, _) => source.is_some_and(|source| source.tools.len() <= 3),
            _ if source.is_some_and(|source| source.is_builtin) => false,
            _ => self.tree.foreign_tools <= MAX_UNFOLDED,
        };
        is_revealed
            || self.folds[usize::from(self.is_filtered())]
                .get(fold)
                .copied()
                .unwrap_or(by_default)
    }

    fn line(&self, row: &TreeRow, world: &World, width: usize) -> Line {
        let plan = &world.plan;
        match row {
            TreeRow::Heading { fold, count, is_open, has_moved } => {
                let arrow = if *count == 0 {
                    " "
                } else if *is_open {
                    "▾"
                } else {
                    "▸"
                };
                let name = match fold {
                    (group, None) => Line::of(
                        if *count == 0 { Role::Dim } else { Role::Heading },
                        format!("{arrow} {}", group.title()),
                    ),
                    (_, Some(name)) => Line::of(Role::Dim, format!("  {arrow} ")).with(Role::Name, name),
                };
                let hidden = self
                    .tree
                    .source(fold)
                    .filter(|_| !is_open)
                    .map_or(&[][..], |source| &source.tools);
                let has_loaded = hidden.iter().any(|&at| world.playback.has_loaded(&plan.tools[at].name));
                let marks = signs([(*has_moved, Role::WhatIf, "~"), (has_loaded, Role::Good, "●")]);
                name.beside(marks.dim(grouped(*count)), width, 8)
            }
            TreeRow::Tool(at) => {
                let tool = &plan.tools[*at];
                let name = Line::from("     ")
                    .with(tool.reach().into(), tool.short_name())
                    .about(&tool.id);
                name.beside(tool_marks(tool, *at, world, width), width, 8)
            }
            TreeRow::Server(name) => {
                let (role, state) = plan
                    .server(name)
                    .map_or((Role::Dim, ""), |own| report::setup::server_state(own));
                Line::from("  ")
                    .then(report::plan::mark(role))
                    .text(" ")
                    .with(Role::Name, name)
                    .beside(Line::of(role, state), width, 8)
            }
        }
    }
}

impl Pane for RegistryPane {
    fn refresh(&mut self, world: &mut World, size: Size, _: &mut Effects) {
        if world.is_loading {
            return;
        }
        let before = self.row().cloned();
        let key = (same(&world.plan), self.filter.text().trim().to_owned());
        self.is_outdated |= self.tree.refresh(key, |(_, filter)| RegistryTree::new(world, filter));
        if !self.is_filtered() {
            self.folds[1].clear();
        }
        let selected = world.selection.position();
        let has_changed = std::mem::replace(&mut self.followed, selected) != selected;
        let target = match before {
            Some(TreeRow::Tool(_)) if self.is_outdated => selected.map(TreeRow::Tool),
            _ if has_changed && world.selection.subject == Selected::Tool => selected.map(TreeRow::Tool),
            _ => before,
        };
        if let Some(TreeRow::Tool(at)) = target.as_ref().filter(|_| has_changed || self.is_outdated) {
            let tool = &world.plan.tools[*at];
            let fold = (Group::of(tool), Some(tool.source().into()));
            if !self.is_open(&fold, self.tree.source(&fold)) || !self.is_open(&(fold.0, None), None) {
                (self.revealed, self.is_outdated) = (Some(fold), true);
            }
        }
        let moves = has_changed || self.is_outdated;
        if std::mem::take(&mut self.is_outdated) {
            self.rows = self.tree.rows(|fold, source| self.is_open(fold, source));
        }
        self.list.fit(
            self.rows.len(),
            size.height
                .saturating_sub((self.is_typing || self.is_filtered()).into()),
        );
        if let Some(at) = target
            .filter(|_| moves)
            .and_then(|target| self.rows.iter().position(|row| is_same(row, &target)))
        {
            self.list.go(Motion::To(at));
        }
    }

    fn sheet(&self, world: &World, size: Size) -> Sheet {
        let count = match (self.tree.foreign_tools, self.tree.tools - self.tree.foreign_tools) {
            _ if world.is_loading => String::new(),
            (foreign, 0) => format!(" · {}", grouped(foreign)),
            (foreign, own) => format!(" · {} + {own} built in", grouped(foreign)),
        };
        let mut sheet = Sheet::new(PaneId::Registry.title().dim(count), self.list, |at| {
            self.line(&self.rows[at], world, size.width)
        });
        if self.is_typing || self.is_filtered() {
            let (text, column) = self.filter.line(size.width.saturating_sub(8));
            sheet.above = vec![Line::of(Role::Accent, "filter: ").then(text)];
            sheet.caret = self.is_typing.then_some((8 + column, 0));
        }
        sheet.or_say(
            if world.is_loading {
                "Loading…"
            } else {
                "No tool's id has these words."
            },
            size,
        )
    }

    fn list(&mut self) -> &mut List {
        &mut self.list
    }

    fn toggle(&mut self) -> bool {
        self.fold(None)
    }

    fn pick(&self, world: &World) -> Option<Pick> {
        Some(match self.row()? {
            TreeRow::Tool(at) => Pick::Tool(*at),
            TreeRow::Heading { fold: (_, Some(name)), .. } | TreeRow::Server(name)
                if world.plan.server(name).is_some() =>
            {
                Pick::Other(Selected::Server(name.to_string()))
            }
            TreeRow::Heading { fold: (group, _), .. } => Pick::Other(Selected::Note(
                Page::new().heading(group.title()).line(group.meaning()).clone().into(),
            )),
            TreeRow::Server(_) => return None,
        })
    }
}

/// Whether two rows stand for one thing, whatever has become of it.
fn is_same(row: &TreeRow, other: &TreeRow) -> bool {
    match (row, other) {
        (TreeRow::Heading { fold, .. }, TreeRow::Heading { fold: other, .. }) => fold == other,
        _ => row == other,
    }
}

fn tool_marks(tool: &Tool, at: ToolIndex, world: &World, width: usize) -> Line {
    let marks = signs([
        (world.has_moved(at), Role::WhatIf, "~"),
        (world.tuning.is_edited(tool), Role::Warning, "✎"),
        (
            tool.is_registered() && world.playback.has_loaded(&tool.name),
            Role::Good,
            "●",
        ),
        (
            tool.steps
                .iter()
                .any(|step| matches!(step.reason.gate(), Gate::Name | Gate::Schema) && !step.blocks()),
            Role::Warning,
            "!",
        ),
    ]);
    match tool.reach() {
        reach if width >= 44 => marks.with(reach.into(), format!("{reach:>11}")),
        Reach::Unreachable => marks.with(Role::Unreachable, "✗"),
        _ => marks,
    }
}

fn signs<const N: usize>(signs: [(bool, Role, &str); N]) -> Line {
    let shown = signs.into_iter().filter(|&(applies, ..)| applies);
    shown.fold(Line::new(), |line, (_, role, sign)| line.with(role, sign).text(" "))
}
