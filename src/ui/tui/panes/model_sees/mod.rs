//! The Model sees pane: the request's list in order, and whatever else tells the model of tools before it looks.

mod lines;
mod rows;
mod wire;

use std::sync::Arc;

use super::id::PaneId;
use super::pane::Pane;
use crate::engine::plan::Plan;
use crate::engine::registry::ToolIndex;
use crate::engine::text::counted;
use crate::ui::report::{self, Line, Page, Role};
use crate::ui::tui::derived::{Derived, Memo, Same, Wanted, same};
use crate::ui::tui::event::Effects;
use crate::ui::tui::widgets::{List, Motion, Pager, Sheet, Size};
use crate::ui::tui::world::{Pick, Selected, World};
use lines::row_line;
use rows::{Row, all_rows, collapse_builtins};
use wire::wire_page;

#[derive(Default)]
pub struct ModelSeesPane {
    /// Whether the pane shows the request's JSON instead of its rows.
    pub is_wire: bool,
    /// Whether the user has opened a collapsed row. Until then, Codex's own tools collapse if the rows do not fit.
    is_expanded: bool,
    /// Made for a plan, the pane's size and `is_expanded`.
    rows: Memo<(Same<Plan>, Size, bool), Vec<Row>>,
    list: List,
    /// The tool that was selected at the last refresh.
    last_selected: Option<ToolIndex>,
    costs: Derived<Same<Plan>, Costs>,
    wire: Derived<Same<Plan>, Page>,
    pager: Pager,
}

/// The tokens of the whole request, and of each of its entries.
struct Costs {
    request: usize,
    entries: Vec<usize>,
}

impl ModelSeesPane {
    /// The row under the cursor. The wire view has none.
    fn current_row(&self) -> Option<&Row> {
        if self.is_wire {
            return None;
        }
        self.rows.get(self.list.cursor()?)
    }

    /// Moves the cursor to a tool that was selected in another pane.
    fn follow_selection(&mut self, world: &World) {
        let selected = world.selection.position();
        if selected == self.last_selected {
            return;
        }
        self.last_selected = selected;

        let Some(tool) = selected else {
            return;
        };
        let under_cursor = self.list.cursor().and_then(|index| self.rows[index].tool(&world.plan));
        if under_cursor != Some(tool)
            && let Some(index) = self.rows.iter().position(|row| row.includes(tool, &world.plan))
        {
            self.list.go(Motion::To(index));
        }
    }

    fn title(&self, plan: &Plan) -> Line {
        let listed = counted(report::plan::listed_count(plan), "tool");
        let cost = match self.costs.latest() {
            Some(costs) => report::cost::tokens(costs.request),
            None => "…".to_owned(),
        };
        PaneId::ModelSees.title().dim(format!(" · {listed} · {cost}"))
    }
}

impl Pane for ModelSeesPane {
    fn refresh(&mut self, world: &mut World, size: Size, effects: &mut Effects) {
        if world.is_loading {
            return;
        }
        let plan = &world.plan;
        self.rows.refresh((same(plan), size, self.is_expanded), |_| {
            let rows = all_rows(plan, size.width);
            if self.is_expanded || rows.len() <= size.height {
                rows
            } else {
                collapse_builtins(&rows, plan)
            }
        });
        self.list.fit(self.rows.len(), size.height);
        self.follow_selection(world);

        self.costs
            .refresh(same(plan), effects, |plan, wanted| count_tokens(&plan, wanted));
        if self.is_wire {
            self.wire.refresh(same(plan), effects, |plan, _| Some(wire_page(&plan)));
            self.pager.show(&self.wire.latest().cloned().unwrap_or_default(), size);
        }
    }

    fn sheet(&self, world: &World, size: Size) -> Sheet {
        if world.is_loading {
            return Sheet::new(PaneId::ModelSees.title(), self.list, |_| Line::new()).or_say("Loading…", size);
        }
        let title = self.title(&world.plan);
        let mut sheet = if self.is_wire {
            self.pager.sheet(title)
        } else {
            let entry_tokens = self.costs.fresh().map(|costs| costs.entries.as_slice());
            Sheet::new(title, self.list, |index| {
                row_line(&self.rows[index], world, entry_tokens, size.width)
            })
        };
        sheet.footer = Line::of(Role::Dim, format!("in the request's {}", world.plan.layout()));
        sheet
    }

    fn list(&mut self) -> &mut List {
        if self.is_wire {
            &mut self.pager.list
        } else {
            &mut self.list
        }
    }

    fn toggle(&mut self) -> bool {
        let is_collapsed = matches!(self.current_row(), Some(Row::Collapsed(_)));
        if is_collapsed {
            self.is_expanded = true;
        }
        is_collapsed
    }

    fn pick(&self, world: &World) -> Option<Pick> {
        let row = self.current_row()?;
        if let Some(tool) = row.tool(&world.plan) {
            return Some(Pick::Tool(tool));
        }
        let note = note_for(row, &world.plan)?;
        Some(Pick::Other(Selected::Note(Arc::new(note))))
    }

    fn text(&self, _: &World) -> Option<String> {
        if self.is_wire { Some(self.pager.text()) } else { None }
    }
}

/// Returns `None` if the costs are no longer wanted before they are all counted.
fn count_tokens(plan: &Plan, wanted: Wanted) -> Option<Costs> {
    let mut entries = Vec::new();
    for entry in &plan.request.entries {
        if !wanted() {
            return None;
        }
        entries.push(plan.entry_tokens(entry));
    }
    let request = plan.announcement_tokens() + entries.iter().sum::<usize>();
    Some(Costs { request, entries })
}

/// What the inspector shows for a row that is not about one tool.
fn note_for(row: &Row, plan: &Plan) -> Option<Page> {
    let mut page = Page::new();
    match row {
        Row::Collapsed(_) => {
            page.heading("Codex's own tools")
                .line("Open this row to list each of them.");
        }
        Row::Entry(position) => {
            let namespace = plan.namespace_of(plan.request.entries[*position].tools());
            page.heading(&namespace.name).text(Role::Text, &namespace.description);
        }
        Row::Announcement(_) => {
            let announcement = plan.request.announcement.as_deref()?;
            page.heading("What announces the deferred tools")
                .text(Role::Text, announcement);
        }
        Row::Member(_) | Row::Declared(_) | Row::Detail(..) => return None,
    }
    Some(page)
}
