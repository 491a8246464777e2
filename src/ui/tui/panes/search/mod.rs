//! Search: what the model gets for a query, or for a pattern if it filters `ALL_TOOLS`.

mod filtering;
mod ranking;
mod recall;

use std::sync::Arc;

use super::{Pane, PaneId};
use crate::engine::plan::Way;
use crate::ui::report::{Line, Role};
use crate::ui::tui::derived::Memo;
use crate::ui::tui::event::Effects;
use crate::ui::tui::preferences::Preferences;
use crate::ui::tui::widgets::{List, Motion, Sheet, Size, TextField};
use crate::ui::tui::world::{Pick, Selected, World};
use filtering::Filtering;
use ranking::Ranking;
use recall::Recall;

/// The box, and a rule under it.
const ROWS_ABOVE: usize = 2;
const PROMPT: &str = "/ ";

pub struct SearchPane {
    pub field: TextField,
    pub is_typing: bool,
    /// Shows the output as it is on the wire.
    pub is_wire: bool,
    pub recall: Recall,
    ranking: Ranking,
    filtering: Filtering,
    list: List,
    /// The query that the cursor was placed for, and the tool that it was placed on.
    placed: Memo<(String, Way), ()>,
    followed: Option<Arc<str>>,
}

/// The rows of one way of finding tools.
trait Results {
    /// Returns whether the rows are new.
    fn refresh(&mut self, world: &World, is_wire: bool, width: usize, effects: &mut Effects) -> bool;
    fn len(&self) -> usize;
    fn row(&self, at: usize, width: usize) -> Line;
    fn tool(&self, at: usize) -> Option<&Arc<str>>;
    /// What stands in the rule under the box.
    fn summary(&self) -> Line;
    /// Lines that do not scroll, at the bottom.
    fn remarks(&self, world: &World, width: usize) -> Vec<Line>;
    fn tokens(&self) -> Option<usize>;
    /// What the model reads.
    fn output(&self) -> Option<String>;
}

impl SearchPane {
    pub fn new(preferences: &Preferences) -> Self {
        let (field, ranking, filtering, placed, followed) = Default::default();
        let (recall, list) = (Recall::read(preferences.queries_file.clone()), List::parked());
        Self {
            field,
            is_typing: false,
            is_wire: false,
            recall,
            ranking,
            filtering,
            list,
            placed,
            followed,
        }
    }

    fn results(&self, way: Way) -> &dyn Results {
        if way == Way::Search {
            &self.ranking
        } else {
            &self.filtering
        }
    }
}

impl Pane for SearchPane {
    fn refresh(&mut self, world: &mut World, size: Size, effects: &mut Effects) {
        if world.is_loading {
            return;
        }
        let results: &mut dyn Results = if world.way == Way::Search {
            &mut self.ranking
        } else {
            &mut self.filtering
        };
        let has_new_rows = results.refresh(world, self.is_wire, size.width, effects);
        let is_new_query = has_new_rows && self.placed.refresh((world.query.clone(), world.way), |_| ());
        let best = results.tool(0).and_then(|id| world.plan.position(id));
        if let Some(best) = best.filter(|_| is_new_query && self.is_typing && !world.selection.is_held) {
            world.selection.pick(Pick::Tool(best), &world.plan);
        }

        let selected = world.selection.tool_id().cloned();
        let is_new_tool =
            self.followed != selected && self.list.cursor().and_then(|at| results.tool(at)) != selected.as_ref();
        if is_new_query
            || (has_new_rows && self.list.cursor().is_some_and(|at| results.tool(at).is_some()))
            || is_new_tool
        {
            let row =
                (0..results.len()).find(|&at| results.tool(at).is_some() && results.tool(at) == selected.as_ref());
            if is_new_query || row.is_none() {
                self.list = List::parked();
            }
            self.list.fit(results.len(), size.height);
            row.into_iter().for_each(|row| self.list.go(Motion::To(row)));
        }
        self.followed = selected;
        let remarks = results.remarks(world, size.width).len();
        self.list
            .fit(results.len(), size.height.saturating_sub(ROWS_ABOVE + remarks));
    }

    fn sheet(&self, world: &World, size: Size) -> Sheet {
        let results = self.results(world.way);
        let (way, setting) = match world.way {
            Way::Search => (" · tool_search", format!("limit {}", world.limit)),
            Way::Filter => (" · filter of ALL_TOOLS", String::new()),
        };
        let is_borrowed = !world.scene.plan.has(world.way) && world.plan.has(world.way) && world.is_what_if();
        let title = PaneId::Search
            .title()
            .dim(way)
            .with(Role::WhatIf, if is_borrowed { " · what-if" } else { "" });
        let mut sheet = Sheet::new(title, self.list, |at| results.row(at, size.width));

        let (text, column) = self
            .field
            .line(size.width.saturating_sub(PROMPT.len() + setting.len() + 1));
        let invitation = if world.way == Way::Search {
            "type a query"
        } else {
            "type a pattern"
        };
        let text = if text.is_empty() {
            Line::of(Role::Dim, invitation)
        } else {
            text
        };
        let rule = Some(results.summary())
            .filter(|summary| !summary.is_empty())
            .map_or_else(Line::new, |it| it.text(" "));
        let dashes = "─".repeat(size.width.saturating_sub(rule.width()));
        sheet.above = vec![
            Line::of(Role::Accent, PROMPT)
                .then(text)
                .beside(Line::of(Role::Dim, setting), size.width, 8),
            rule.with(Role::Border, dashes),
        ];
        sheet.caret = self.is_typing.then_some((PROMPT.len() + column, 0));
        sheet.below = results.remarks(world, size.width);
        sheet.footer = Line::of(
            Role::Dim,
            results.tokens().map_or(String::new(), crate::ui::report::cost::tokens),
        );
        sheet.or_say(if world.is_loading { "Loading…" } else { "" }, size)
    }

    fn list(&mut self) -> &mut List {
        &mut self.list
    }

    fn pick(&self, world: &World) -> Option<Pick> {
        let id = self.results(world.way).tool(self.list.cursor()?)?;
        world.plan.position(id).map(Pick::Tool)
    }

    fn text(&self, world: &World) -> Option<String> {
        self.results(world.way)
            .output()
            .filter(|_| self.is_wire || world.selection.subject != Selected::Tool)
    }
}

/// An id in `width` columns. Its server gives way first, since the tool's own name says more.
fn fitted_id(id: &str, role: Role, width: usize) -> Line {
    let Some((server, name)) = id.split_once('/') else {
        return Line::of(role, id).clipped(width);
    };
    let name = Line::of(role, format!("/{name}"));
    Line::of(role, server)
        .clipped(width.saturating_sub(name.width()).max(7))
        .then(name)
        .clipped(width)
}
