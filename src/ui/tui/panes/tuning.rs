//! The pane beside the editor. It shows what the edits do to the query's score, to pinned queries, and to a default
//! model's filters.

use std::sync::Arc;

use super::id::PaneId;
use super::pane::Pane;
use crate::analysis::tune::edit::{Draft, PlanChange};
use crate::analysis::tune::queries::Query;
use crate::engine::plan::Way;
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
    filter_pages: Derived<TuningInputs, QueryPages>,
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

/// A page for each query.
type QueryPages = Vec<(Query, Page)>;

struct SearchPages {
    /// The ranks for each query, before and after the edits.
    ranks: QueryPages,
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
        let has_new_filters = self.filter_pages.refresh_later(inputs, effects, filter_pages);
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

        let mut page = Page::new();
        let Some(SearchPages { ranks, score }) = self.search_pages.latest().map(Arc::as_ref) else {
            return page;
        };

        let mut looks = Page::new();
        let filter_pages = self.filter_pages.latest().map_or(&[][..], |pages| pages.as_slice());
        for (query, ranks) in ranks {
            looks.line(report::eval::quoted(query)).append_indented(ranks.clone());
            if let Some((_, filter)) = filter_pages.iter().find(|(other, _)| other == query) {
                looks.append_indented(filter.clone());
            }
        }

        if !world.plan.has(Way::Search) {
            page.line(Line::of(
                Role::WhatIf,
                "Ranks and scores are a what-if: this model has no tool_search.",
            ));
        } else if !world.plan.has(Way::Filter) {
            looks.line(Line::of(
                Role::WhatIf,
                "Filters are a what-if: this model runs no scripts.",
            ));
        }
        page.columns([looks, score.clone()], MIN_COLUMN_WIDTH);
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
    let with_ranks = |query: &Query| (query.clone(), report::tuning::rank_changes(draft, query));
    SearchPages {
        ranks: queries.iter().map(with_ranks).collect(),
        score,
    }
}

/// Returns `None` if the pages are no longer wanted before they are ready.
fn filter_pages(inputs: TuningInputs, wanted: Wanted) -> Option<QueryPages> {
    let TuningInputs { draft, queries, .. } = inputs;
    let mut pages = QueryPages::new();
    if queries.is_empty() {
        return Some(pages);
    }
    let (change, pins) = PlanChange::of_edits(draft.plan(), draft.edits(), &queries);
    let board = change.score(&pins, wanted)?;
    for (position, query) in queries.iter().enumerate() {
        pages.push((query.clone(), report::pins::filter_and_costs(&board, position)));
    }
    Some(pages)
}
