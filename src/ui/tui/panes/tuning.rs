//! What the edits do, beside the editor: to the query's score, to pinned queries, and to a default model's filters.

use std::sync::Arc;

use super::{Pane, PaneId};
use crate::analysis::tune::edit::{Draft, filter_effects};
use crate::analysis::tune::queries::Query;
use crate::engine::text::counted;
use crate::ui::report::{self, Line, Page, Role};
use crate::ui::tui::derived::{Derived, Memo, Same, same};
use crate::ui::tui::event::Effects;
use crate::ui::tui::keys::Action;
use crate::ui::tui::widgets::{List, Pager, Sheet, Size};
use crate::ui::tui::world::World;

/// How many queries follow each keystroke. The view of the pins has them all.
const MAX_QUERIES: usize = 12;

type Pins = Same<Vec<Query>>;

#[derive(Default)]
pub struct TuningPane {
    queries: Memo<(Pins, Arc<str>, String), Arc<Vec<Query>>>,
    ranks: Derived<Watched, [Page; 2]>,
    filters: Derived<Watched, Page>,
    page: Arc<Page>,
    pager: Pager,
}

#[derive(Clone, PartialEq)]
struct Watched {
    draft: Same<Draft>,
    queries: Pins,
    tool: Arc<str>,
    query: String,
}

impl Pane for TuningPane {
    fn refresh(&mut self, world: &mut World, size: Size, effects: &mut Effects) {
        let Some(tool) = world.editable().map(|tool| tool.id.clone()) else {
            return;
        };
        self.queries.refresh(
            (same(&world.tuning.pins), tool.clone(), world.query.clone()),
            |(_, tool, _)| world.queries_for(tool).take(MAX_QUERIES).collect::<Vec<_>>().into(),
        );
        let watched = Watched {
            draft: same(&world.tuning.draft),
            queries: same(&self.queries),
            tool,
            query: world.query.clone(),
        };
        let has_ranks = self.ranks.refresh(
            watched.clone(),
            effects,
            |Watched { draft, queries, tool, query }, _| {
                let explanation = draft.explain(&tool, &query).filter(|_| !query.trim().is_empty());
                Some([
                    report::tuning::pins(&draft, queries.iter()),
                    explanation.map(|it| report::explain::explain(&it)).unwrap_or_default(),
                ])
            },
        );
        let has_filters = self
            .filters
            .refresh_later(watched, effects, |Watched { draft, queries, .. }, wanted| {
                if draft.edits().is_empty() {
                    return Some(Page::new());
                }
                Some(report::tuning::filters(
                    &filter_effects(draft.plan(), draft.edits(), &queries, wanted)?,
                    &queries,
                ))
            });
        if has_ranks || has_filters {
            self.page = self.compose(world).into();
        }
        self.pager.show(&self.page, size);
    }

    fn sheet(&self, world: &World, _: Size) -> Sheet {
        let pinned = format!("{} pinned", counted(world.tuning.pins.len(), "query"));
        Sheet {
            footer: Line::of(Role::Dim, pinned),
            ..self.pager.sheet(PaneId::Tuning.title())
        }
    }

    fn list(&mut self) -> &mut List {
        &mut self.pager.list
    }
}

impl TuningPane {
    fn compose(&self, world: &World) -> Page {
        let [mut ranks, explanation] = self.ranks.latest().map(|pages| (**pages).clone()).unwrap_or_default();
        if self.queries.is_empty() {
            let key = world.preferences.keys.key(Action::EditQuery);
            return Page::new()
                .line(format!(
                    "Type a query with {key}, to see this tool's rank follow the edit."
                ))
                .clone();
        }
        if let Some(filters) = self.filters.latest().filter(|filters| !filters.is_empty()) {
            ranks.heading("A default model's filters").append(Page::clone(filters));
        }
        Page::new().columns([ranks, explanation], 34).clone()
    }
}
