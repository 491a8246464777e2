//! The Registry pane: the user's tools by exposure and then by source, and under them Codex's own.

mod folds;
mod group;
mod lines;
mod tree;

use std::sync::Arc;

use super::id::PaneId;
use super::pane::Pane;
use crate::engine::plan::Plan;
use crate::engine::registry::ToolIndex;
use crate::engine::text::grouped;
use crate::ui::report::{Line, Page, Role};
use crate::ui::tui::derived::{Memo, Same, same};
use crate::ui::tui::event::Effects;
use crate::ui::tui::widgets::{List, Motion, Sheet, Size, TextField};
use crate::ui::tui::world::{Pick, Selected, World};
use folds::Folds;
use lines::row_line;
use tree::{HeadingKey, RegistryTree, TreeRow};

const PROMPT: &str = "find: ";

pub struct RegistryPane {
    /// The words in this box narrow the tree.
    pub find_box: TextField,
    pub is_typing: bool,
    /// Made for a plan and the text of the find box.
    tree: Memo<(Same<Plan>, String), RegistryTree>,
    folds: Folds,
    rows: Vec<TreeRow>,
    /// Whether the tree or the folds have changed since `rows` was made.
    has_stale_rows: bool,
    list: List,
    /// The tool that was selected at the last refresh.
    last_selected: Option<ToolIndex>,
}

impl Default for RegistryPane {
    fn default() -> Self {
        Self {
            find_box: TextField::default(),
            is_typing: false,
            tree: Memo::default(),
            folds: Folds::default(),
            rows: Vec::new(),
            has_stale_rows: false,
            list: List::parked(),
            last_selected: None,
        }
    }
}

impl RegistryPane {
    /// Opens or closes the heading under the cursor, or toggles it if `open` is `None`. Returns whether it changed.
    pub fn fold(&mut self, open: Option<bool>) -> bool {
        let Some(TreeRow::Heading(heading)) = self.current_row().cloned() else {
            return false;
        };
        let open = open.unwrap_or(!heading.is_open);
        self.folds.set(heading.key, open);
        self.has_stale_rows = true;
        open != heading.is_open
    }

    /// Opens or closes every source. The cursor goes to a heading first, because a tool's row may disappear.
    pub fn fold_all(&mut self, open: bool) {
        self.go_up_to_heading(|key| open || key.source.is_some() || key.group.is_builtin);
        self.folds.set_all_sources(&self.tree, open);
        self.has_stale_rows = true;
    }

    /// Goes from a tool to its source, or from a source to its group.
    pub fn go_to_parent(&mut self) {
        if matches!(self.current_row(), Some(TreeRow::Heading(_))) {
            self.go_up_to_heading(|key| key.source.is_none());
        } else {
            self.go_up_to_heading(|_| true);
        }
    }

    /// Goes to the tool or server whose whole name is in the find box, or else to the first tool or server.
    pub fn go_to_best_match(&mut self, plan: &Plan) {
        let is_typed = |name: &str| name.eq_ignore_ascii_case(self.find_text());
        let exact = self.rows.iter().position(|row| match row {
            TreeRow::Tool(index) => is_typed(plan.tools[*index].short_name()) || is_typed(&plan.tools[*index].id),
            TreeRow::Server(name) => is_typed(name),
            TreeRow::Heading(_) | TreeRow::BuiltinRule => false,
        });
        let first = self
            .rows
            .iter()
            .position(|row| matches!(row, TreeRow::Tool(_) | TreeRow::Server(_)));
        self.list.go(Motion::To(exact.or(first).unwrap_or(0)));
    }

    /// Goes to the nearest heading, at or above the cursor, that `is_wanted` accepts.
    fn go_up_to_heading(&mut self, is_wanted: impl Fn(&HeadingKey) -> bool) {
        let Some(cursor) = self.list.cursor() else {
            return;
        };
        for index in (0..=cursor).rev() {
            if let TreeRow::Heading(heading) = &self.rows[index]
                && is_wanted(&heading.key)
            {
                self.list.go(Motion::To(index));
                return;
            }
        }
    }

    fn current_row(&self) -> Option<&TreeRow> {
        self.rows.get(self.list.cursor()?)
    }

    fn find_text(&self) -> &str {
        self.find_box.text().trim()
    }

    fn shows_find_box(&self) -> bool {
        self.is_typing || !self.find_text().is_empty()
    }

    fn refresh_tree(&mut self, world: &World) {
        let key = (same(&world.plan), self.find_text().to_owned());
        if self
            .tree
            .refresh(key, |(_, find_text)| RegistryTree::new(world, find_text))
        {
            self.has_stale_rows = true;
        }
        if self.find_text().is_empty() {
            self.folds.end_find();
        } else {
            self.folds.start_find();
        }
    }

    /// The row to put the cursor on, now that the rows or the selection have changed.
    fn cursor_target(&self, world: &World) -> Option<TreeRow> {
        let selected = world.selection.position();
        let is_newly_selected = selected != self.last_selected && world.selection.subject == Selected::Tool;
        // A tool may have another index in a new plan, and the selection knows which.
        let is_on_stale_tool = self.has_stale_rows && matches!(self.current_row(), Some(TreeRow::Tool(_)));
        if is_newly_selected || is_on_stale_tool {
            selected.map(TreeRow::Tool)
        } else {
            self.current_row().cloned()
        }
    }

    fn title(&self, world: &World) -> Line {
        let mut title = PaneId::Registry.title();
        if world.is_loading {
            return title;
        }
        title = title.dim(format!(" · {}", grouped(self.tree.user_tools)));
        if self.tree.builtin_tools > 0 {
            title = title.dim(format!(" + {} built in", self.tree.builtin_tools));
        }
        title
    }
}

impl Pane for RegistryPane {
    fn refresh(&mut self, world: &mut World, size: Size, _: &mut Effects) {
        if world.is_loading {
            return;
        }
        self.refresh_tree(world);

        let selected = world.selection.position();
        let has_changed = self.has_stale_rows || selected != self.last_selected;
        let target = if has_changed { self.cursor_target(world) } else { None };
        self.last_selected = selected;

        if let Some(TreeRow::Tool(index)) = target
            && self
                .folds
                .reveal(HeadingKey::above(&world.plan.tools[index]), &self.tree)
        {
            self.has_stale_rows = true;
        }
        if self.has_stale_rows {
            self.rows = self
                .tree
                .rows(|key, source| self.folds.is_open(key, source, &self.tree));
            self.has_stale_rows = false;
        }

        let rows_above = usize::from(self.shows_find_box());
        self.list.fit(self.rows.len(), size.height.saturating_sub(rows_above));
        if let Some(target) = target
            && let Some(index) = self.rows.iter().position(|row| row.is_same_as(&target))
        {
            self.list.go(Motion::To(index));
        }
    }

    fn sheet(&self, world: &World, size: Size) -> Sheet {
        let row = |index: usize| row_line(&self.rows[index], &self.tree, world, size.width);
        let mut sheet = Sheet::new(self.title(world), self.list, row);

        if self.shows_find_box() {
            let (text, caret_column) = self.find_box.line(size.width.saturating_sub(PROMPT.len()));
            sheet.above = vec![Line::of(Role::Accent, PROMPT).then(text)];
            if self.is_typing {
                sheet.caret = Some((PROMPT.len() + caret_column, 0));
            }
        }

        let placeholder = if world.is_loading {
            "Loading…"
        } else {
            "No tool's id has these words."
        };
        sheet.or_say(placeholder, size)
    }

    fn list(&mut self) -> &mut List {
        &mut self.list
    }

    fn toggle(&mut self) -> bool {
        self.fold(None)
    }

    fn pick(&self, world: &World) -> Option<Pick> {
        match self.current_row()? {
            TreeRow::Tool(index) => Some(Pick::Tool(*index)),
            TreeRow::Server(name) => pick_server(name, &world.plan),
            TreeRow::Heading(heading) => Some(pick_heading(&heading.key, &world.plan)),
            TreeRow::BuiltinRule => Some(Pick::Other(Selected::Overview)),
        }
    }
}

fn pick_server(name: &str, plan: &Plan) -> Option<Pick> {
    let server = plan.server(name)?;
    Some(Pick::Other(Selected::Server(server.name().to_owned())))
}

/// The server that the heading names, or else a note on what its group means.
fn pick_heading(key: &HeadingKey, plan: &Plan) -> Pick {
    if let Some(name) = &key.source
        && let Some(server) = pick_server(name, plan)
    {
        return server;
    }
    let mut note = Page::new();
    note.heading(key.group.kind.title()).line(key.group.kind.meaning());
    Pick::Other(Selected::Note(Arc::new(note)))
}
