//! The pane beside the editor. It shows what the edits do to the query's score, to pinned queries, and to a default
//! model's filters.

use std::sync::Arc;

use super::id::PaneId;
use super::pane::Pane;
use crate::analysis::tune::edit::{Draft, filter_effects};
use crate::analysis::tune::queries::Query;
use crate::engine::text::counted;
use crate::ui::report::{self, Line, Page, Role};
use crate::ui::tui::derived::{Derived, Memo, Same, Wanted, same};
use crate::ui::tui::event::Effects;
use crate::ui::tui::keys::Action;
use crate::ui::tui::widgets::{List, Pager, Sheet, Size};
use crate::ui::tui::world::World;

/// How many queries are ranked again on each keystroke. The view of pinned queries has them all.
const MAX_QUERIES: usize = 12;
/// The ranks and the score stand side by side if each gets this many columns.
const MIN_COLUMN_WIDTH: usize = 34;

/// What the shown queries follow from: the pinned queries, the edited tool and the typed query.
type QueryInputs = (Same<Vec<Query>>, Arc<str>, String);

#[derive(Default)]
pub struct TuningPane {
    queries: Memo<QueryInputs, Arc<Vec<Query>>>,
    search_pages: Derived<TuningInputs, SearchPages>,
    filter_page: Derived<TuningInputs, Page>,
    page: Arc<Page>,
    pager: Pager,
}

/// Everything that the pane's pages depend on.
#[derive(Clone, PartialEq)]
struct TuningInputs {
    draft: Same<Draft>,
    queries: Same<Vec<Query>>,
    tool_id: Arc<str>,
    typed_query: String,
}

#[derive(Clone, Default)]
struct SearchPages {
    /// The ranks for each query, before and after the edits.
    ranks: Page,
    /// The tool's score for the typed query, word by word.
    score: Page,
}

impl Pane for TuningPane {
    fn refresh(&mut self, world: &mut World, size: Size, effects: &mut Effects) {
        let Some(tool) = world.editable() else {
            return;
        };
        let key = (same(&world.tuning.pins), tool.id.clone(), world.query.clone());
        self.queries.refresh(key, |(_, tool_id, _)| {
            Arc::new(world.queries_for(tool_id).take(MAX_QUERIES).collect())
        });

        let inputs = TuningInputs {
            draft: same(&world.tuning.draft),
            queries: same(&self.queries),
            tool_id: tool.id.clone(),
            typed_query: world.query.clone(),
        };
        let has_new_ranks = self
            .search_pages
            .refresh(inputs.clone(), effects, |inputs, _| Some(search_pages(&inputs)));
        let has_new_filters = self.filter_page.refresh_later(inputs, effects, filter_page);
        if has_new_ranks || has_new_filters {
            self.page = Arc::new(self.whole_page(world));
        }
        self.pager.show(&self.page, size);
    }

    fn sheet(&self, world: &World, _: Size) -> Sheet {
        let pinned = counted(world.tuning.pins.len(), "query");
        let mut sheet = self.pager.sheet(PaneId::Tuning.title());
        sheet.footer = Line::of(Role::Dim, format!("{pinned} pinned"));
        sheet
    }

    fn list(&mut self) -> &mut List {
        &mut self.pager.list
    }
}

impl TuningPane {
    fn whole_page(&self, world: &World) -> Page {
        if self.queries.is_empty() {
            let key = world.preferences.keys.key(Action::EditQuery);
            return Page::of(format!(
                "Type a query with {key}, to see this tool's rank follow the edit."
            ));
        }

        let SearchPages { mut ranks, score } = match self.search_pages.latest() {
            Some(pages) => SearchPages::clone(pages),
            None => SearchPages::default(),
        };
        if let Some(filters) = self.filter_page.latest()
            && !filters.is_empty()
        {
            ranks.heading("A default model's filters").append(Page::clone(filters));
        }

        let mut page = Page::new();
        page.columns([ranks, score], MIN_COLUMN_WIDTH);
        page
    }
}

fn search_pages(inputs: &TuningInputs) -> SearchPages {
    let TuningInputs { draft, queries, tool_id, typed_query } = inputs;
    let mut score = Page::new();
    if !typed_query.trim().is_empty()
        && let Some(explanation) = draft.explain(tool_id, typed_query)
    {
        score = report::explain::explain(&explanation);
    }
    SearchPages {
        ranks: report::tuning::pins(draft, queries.iter()),
        score,
    }
}

/// Returns `None` if the page is no longer wanted before it is ready.
fn filter_page(inputs: TuningInputs, wanted: Wanted) -> Option<Page> {
    let TuningInputs { draft, queries, .. } = inputs;
    if draft.edits().is_empty() {
        return Some(Page::new());
    }
    let effects = filter_effects(draft.plan(), draft.edits(), &queries, wanted)?;
    Some(report::tuning::filters(&effects, &queries))
}
