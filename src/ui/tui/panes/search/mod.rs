//! The Search pane: what the model gets for a query, from `tool_search` or from a filter of `ALL_TOOLS`.

mod example;
mod filtering;
mod ranking;
mod recall;
mod results;

use std::sync::Arc;

use super::id::PaneId;
use super::pane::Pane;
use crate::engine::plan::{Plan, Way};
use crate::ui::report::{self, Line, Role};
use crate::ui::tui::derived::{Memo, Same, same};
use crate::ui::tui::event::Effects;
use crate::ui::tui::keys::Action;
use crate::ui::tui::preferences::Preferences;
use crate::ui::tui::widgets::{List, Motion, Sheet, Size, TextField};
use crate::ui::tui::world::{Pick, Selected, World};
use example::example_query;
use filtering::Filtering;
use ranking::Ranking;
use recall::Recall;
use results::{ResultRows, ResultsView};

const PROMPT: &str = "/ ";
/// The limit at the right of the box is left out if the query would get fewer columns than this.
const MIN_BOX_WIDTH: usize = 8;

pub struct SearchPane {
    pub field: TextField,
    pub is_typing: bool,
    view: ResultsView,
    /// The query that the empty box suggests.
    pub example: Memo<Same<Plan>, Option<String>>,
    pub recall: Recall,
    ranking: Ranking,
    filtering: Filtering,
    list: List,
    /// The query that the rows were last made for.
    last_query: Option<(String, Way)>,
    /// The id of the tool that was selected at the last refresh.
    last_selected: Option<Arc<str>>,
}

/// How the rows differ from those of the last refresh.
#[derive(Clone, Copy, PartialEq, Eq)]
enum RowsChange {
    Unchanged,
    /// They were made again for the same query, as after an edit or a resize.
    Remade,
    NewQuery,
}

impl SearchPane {
    pub fn new(preferences: &Preferences) -> Self {
        Self {
            field: TextField::default(),
            is_typing: false,
            view: ResultsView::default(),
            example: Memo::default(),
            recall: Recall::read(preferences.queries_file.clone()),
            ranking: Ranking::default(),
            filtering: Filtering::default(),
            list: List::parked(),
            last_query: None,
            last_selected: None,
        }
    }

    pub fn switch_view(&mut self, way: Way) {
        self.view = self.view.next(way);
    }

    fn results(&self, way: Way) -> &dyn ResultRows {
        match way {
            Way::Search => &self.ranking,
            Way::Filter => &self.filtering,
        }
    }

    fn refresh_rows(&mut self, world: &World, width: usize, effects: &mut Effects) -> RowsChange {
        let has_new_rows = match world.way {
            Way::Search => self.ranking.refresh(world, self.view, width, effects),
            Way::Filter => self.filtering.refresh(world, self.view, width, effects),
        };
        if !has_new_rows {
            return RowsChange::Unchanged;
        }

        let query = Some((world.query.clone(), world.way));
        if query == self.last_query {
            return RowsChange::Remade;
        }
        self.last_query = query;
        RowsChange::NewQuery
    }

    fn select_first_tool(&self, world: &mut World) {
        if let Some(id) = self.results(world.way).tool(0)
            && let Some(index) = world.plan.position(id)
        {
            world.selection.pick(Pick::Tool(index), &world.plan);
        }
    }

    /// Keeps the cursor on the selected tool, and hides it if that tool has no row.
    fn follow_selection(&mut self, world: &World, change: RowsChange, height: usize) {
        let results = self.results(world.way);
        let selected = world.selection.tool_id();
        let under_cursor = self.list.cursor().and_then(|index| results.tool(index));

        let was_selected_elsewhere = selected != self.last_selected.as_ref() && selected != under_cursor;
        let must_move = match change {
            RowsChange::NewQuery => true,
            RowsChange::Remade => under_cursor.is_some() || was_selected_elsewhere,
            RowsChange::Unchanged => was_selected_elsewhere,
        };
        if !must_move {
            return;
        }

        let len = results.len();
        // A new query shows its best results, even if a tool that was chosen elsewhere is far down among them.
        let reachable_rows = if change == RowsChange::NewQuery {
            len.min(height.saturating_sub(1))
        } else {
            len
        };
        let selected_row = selected.and_then(|id| (0..reachable_rows).find(|&index| results.tool(index) == Some(id)));
        if change == RowsChange::NewQuery || selected_row.is_none() {
            self.list = List::parked();
        }
        self.list.fit(len, height);
        if let Some(index) = selected_row {
            self.list.go(Motion::To(index));
        }
    }

    /// The search box and the rule under it, and the column of the caret in the box.
    fn head(&self, world: &World, width: usize) -> (Vec<Line>, usize) {
        let mut beside = match world.way {
            Way::Search => Line::of(Role::Dim, format!("limit {}", world.limit)),
            Way::Filter => pattern_line(world),
        };
        let mut under = Line::new();
        let width_of_both = PROMPT.len() + Line::from(&world.query).width() + 2 + beside.width();
        if world.way.uses_pattern() && width_of_both > width {
            under = std::mem::take(&mut beside);
        }

        let text_width = width.saturating_sub(PROMPT.len() + beside.width() + 1);
        let (mut text, caret_column) = self.field.line(text_width);
        if text.is_empty() {
            text = self.placeholder();
        }

        let mut lines = vec![
            Line::of(Role::Accent, PROMPT)
                .then(text)
                .beside(beside, width, MIN_BOX_WIDTH),
        ];
        if !under.is_empty() {
            lines.push(under);
        }
        lines.push(rule(self.results(world.way).summary(), width));
        (lines, PROMPT.len() + caret_column)
    }

    /// The lines at the bottom of the pane. Those of a filter say which of its views this is.
    fn remarks(&self, world: &World, width: usize) -> Vec<Line> {
        let mut remarks = self.results(world.way).remarks(width);
        if world.way.uses_pattern() && !remarks.is_empty() {
            let action = if self.is_typing {
                Action::ViewResults
            } else {
                Action::View
            };
            let line = Line::of(Role::Dim, format!("{} · ", self.view.name()))
                .with(Role::Accent, world.preferences.keys.key(action))
                .dim(format!(" {}", self.view.next(world.way).name()));
            remarks.insert(remarks.len() - 1, line);
        }
        remarks
    }

    fn placeholder(&self) -> Line {
        match self.example.as_ref() {
            Some(example) => Line::of(Role::Dim, format!("try: {example}")),
            None => Line::of(Role::Dim, "type a query"),
        }
    }
}

impl Pane for SearchPane {
    fn refresh(&mut self, world: &mut World, size: Size, effects: &mut Effects) {
        if world.is_loading {
            return;
        }
        if world.query.is_empty() {
            self.example.refresh(same(&world.plan), |plan| example_query(plan));
        }
        let change = self.refresh_rows(world, size.width, effects);
        if change == RowsChange::NewQuery && self.is_typing && !world.selection.is_held {
            self.select_first_tool(world);
        }
        let (head, _) = self.head(world, size.width);
        let fixed_rows = head.len() + self.remarks(world, size.width).len();
        let height = size.height.saturating_sub(fixed_rows);
        self.follow_selection(world, change, height);
        self.last_selected = world.selection.tool_id().cloned();
        self.list.fit(self.results(world.way).len(), height);
    }

    fn sheet(&self, world: &World, size: Size) -> Sheet {
        let results = self.results(world.way);
        let mut sheet = Sheet::new(title(world), self.list, |index| results.row(index, size.width));

        let (head, caret_column) = self.head(world, size.width);
        sheet.above = head;
        if self.is_typing {
            sheet.caret = Some((caret_column, 0));
        }

        sheet.below = self.remarks(world, size.width);
        if let Some(tokens) = results.tokens() {
            sheet.footer = Line::of(Role::Dim, report::cost::tokens(tokens));
        }
        if world.is_loading {
            sheet.or_say("Loading…", size)
        } else {
            sheet
        }
    }

    fn list(&mut self) -> &mut List {
        &mut self.list
    }

    fn pick(&self, world: &World) -> Option<Pick> {
        let id = self.results(world.way).tool(self.list.cursor()?)?;
        world.plan.position(id).map(Pick::Tool)
    }

    fn text(&self, world: &World) -> Option<String> {
        // Outside the wire view, a selected tool is what the user means to copy.
        if self.view != ResultsView::Wire && world.selection.subject == Selected::Tool {
            return None;
        }
        self.results(world.way).output()
    }
}

fn title(world: &World) -> Line {
    let way_name = match world.way {
        Way::Search => " · tool_search",
        Way::Filter => " · filter of ALL_TOOLS",
    };
    let title = PaneId::Search.title().dim(way_name);

    let only_what_if_has_way = world.is_what_if() && world.plan.has(world.way) && !world.scene.plan.has(world.way);
    if only_what_if_has_way {
        title.with(Role::WhatIf, " · what-if")
    } else {
        title
    }
}

/// The pattern that the typed words stand for.
fn pattern_line(world: &World) -> Line {
    let pattern = world.pattern();
    if pattern.is_empty() {
        return Line::new();
    }
    Line::of(Role::Dim, "→ /").with(Role::Accent, pattern).dim("/i")
}

/// A horizontal rule that starts with `summary`.
fn rule(summary: Line, width: usize) -> Line {
    let start = if summary.is_empty() { summary } else { summary.text(" ") };
    let dashes = "─".repeat(width.saturating_sub(start.width()));
    start.with(Role::Border, dashes)
}
