//! The rows for a `tool_search`: its hits, the near misses and its output. They are ranked again on each keystroke.

use std::sync::Arc;

use super::example::invitation;
use super::results::{MIN_WIDE_WIDTH, ResultRows, ResultsView, fitted_id, miss_line};
use crate::analysis::tune::edit::Draft;
use crate::engine::history::SearchArguments;
use crate::engine::plan::{Way, cost};
use crate::engine::registry::ToolIndex;
use crate::engine::search::{Found, Results, coalesce};
use crate::engine::text::{counted, grouped};
use crate::engine::wire::Spec;
use crate::ui::report::{self, Line, Page, Role, bar};
use crate::ui::tui::derived::{Derived, Memo, Same, same};
use crate::ui::tui::event::Effects;
use crate::ui::tui::keys::Action;
use crate::ui::tui::widgets::labelled_rule;
use crate::ui::tui::world::World;

const NEAR_MISSES: usize = 3;
/// A hit's bar gets a third of the columns beyond these, within its own limits.
const WIDTH_BEFORE_BAR_GROWS: usize = 36;
const MIN_BAR_WIDTH: usize = 3;
const MAX_BAR_WIDTH: usize = 12;

#[derive(Default)]
pub struct Ranking {
    /// The search for a draft, a query and a limit.
    search: Memo<(Same<Draft>, String, usize), Arc<Ranked>>,
    /// Made for a search, a view and a width.
    rows: Memo<(Same<Ranked>, ResultsView, usize), Vec<Line>>,
    tokens: Derived<Same<Ranked>, usize>,
    /// Where the selected tool stands, if it is not among the hits.
    selected_standing: Memo<(Same<Ranked>, Option<ToolIndex>), Option<Line>>,
}

/// One search of the draft.
#[derive(Default)]
struct Ranked {
    results: Results,
    output: Vec<Spec>,
    /// The tokens of the built-in tools among the hits, whose text is not in `output`.
    builtin_tokens: usize,
    /// How many tools were searched.
    indexed_count: usize,
}

impl ResultRows for Ranking {
    fn refresh(&mut self, world: &World, view: ResultsView, width: usize, effects: &mut Effects) -> bool {
        let key = (same(&world.tuning.draft), world.query.clone(), world.limit);
        self.search
            .refresh(key, |(draft, query, limit)| Arc::new(Ranked::new(draft, query, *limit)));
        let search: &Arc<Ranked> = &self.search;

        if !search.output.is_empty() {
            self.tokens
                .refresh_later(same(search), effects, |search, _| Some(search.tokens()));
        }
        let selected = world.selection.position();
        self.selected_standing
            .refresh((same(search), selected), |_| search.standing_line(world, selected?));
        self.rows
            .refresh((same(search), view, width), |_| search.rows(world, view, width))
    }

    fn len(&self) -> usize {
        self.rows.len()
    }

    fn row(&self, index: usize, _: usize) -> Line {
        self.rows[index].clone()
    }

    fn tool(&self, index: usize) -> Option<&Arc<str>> {
        self.rows.get(index)?.tool.as_ref()
    }

    fn summary(&self) -> Line {
        let searched = counted(self.search.indexed_count, "deferred tool");
        if self.search.output.is_empty() {
            return Line::of(Role::Dim, searched);
        }
        Line::of(Role::Dim, format!("{} of {searched}", self.search.results.hits.len()))
    }

    fn remarks(&self, _: usize) -> Vec<Line> {
        match self.selected_standing.as_ref() {
            Some(line) => vec![line.clone()],
            None => Vec::new(),
        }
    }

    fn tokens(&self) -> Option<usize> {
        if self.search.output.is_empty() {
            return None;
        }
        self.tokens.latest().map(|tokens| **tokens)
    }

    fn output(&self) -> Option<String> {
        serde_json::to_string_pretty(&self.search.output).ok()
    }
}

impl Ranked {
    fn new(draft: &Draft, query: &str, limit: usize) -> Self {
        let results = if draft.plan().has(Way::Search) {
            draft.answer_search(query, limit, NEAR_MISSES)
        } else {
            Results::default()
        };

        let tools = results.hits.iter().map(|hit| draft.tool(hit.tool));
        let builtin_tokens = tools
            .clone()
            .filter_map(|tool| tool.facts())
            .map(|facts| facts.tokens)
            .sum();
        Self {
            output: coalesce(tools),
            builtin_tokens,
            indexed_count: draft.plan().corpus.len(),
            results,
        }
    }

    fn tokens(&self) -> usize {
        let output_tokens: usize = self.output.iter().map(|spec| cost::tokens(&spec.to_json())).sum();
        self.builtin_tokens + output_tokens
    }

    /// Where a tool stands in this search. Returns `None` if it is a hit, or if nothing was searched for.
    fn standing_line(&self, world: &World, index: ToolIndex) -> Option<Line> {
        let has_searched = !world.query.trim().is_empty() && world.plan.has(Way::Search);
        let is_hit = self.results.hits.iter().any(|hit| hit.tool == index);
        if !has_searched || is_hit {
            return None;
        }

        let tool = &world.plan.tools[index];
        let text = if !tool.placement.indexed {
            "not indexed".to_owned()
        } else if let Some(standing) = world.tuning.draft.standing(&world.query, index) {
            format!("rank {}", report::explain::rank(Some(standing)))
        } else {
            "no match".to_owned()
        };
        Some(miss_line(&text, tool))
    }

    fn rows(&self, world: &World, view: ResultsView, width: usize) -> Vec<Line> {
        if self.results.hits.is_empty() {
            return no_hits_page(world).layout(width);
        }

        let namespaces = counted(self.output.len(), "namespace");
        let output_rule = labelled_rule(&format!("output: {namespaces}"), width);
        let mut rows = Vec::new();
        match view {
            ResultsView::Closest | ResultsView::Printed => {
                self.add_ranking(&mut rows, world, width);
                rows.push(output_rule);
                self.add_output_tree(&mut rows);
            }
            ResultsView::Wire => {
                rows.push(output_rule);
                rows.extend(Page::new().json(&self.output).layout(width));
            }
        }
        rows
    }

    /// Adds the hits, then the near misses under a rule. There must be at least one hit.
    fn add_ranking(&self, rows: &mut Vec<Line>, world: &World, width: usize) {
        let Results { hits, near_misses, tied_at_cut, .. } = &self.results;
        let best_score = hits[0].score;

        for (index, found) in hits.iter().chain(near_misses).enumerate() {
            if index == hits.len() {
                let label = if *tied_at_cut > 0 {
                    "the cut splits a tie at random"
                } else {
                    "below the cut"
                };
                rows.push(labelled_rule(label, width));
            }
            rows.push(ranked_line(world, index, found, best_score, width));
        }
    }

    fn add_output_tree(&self, rows: &mut Vec<Line>) {
        for names in report::search::output_names(&self.output) {
            rows.push(Line::of(Role::Name, names.namespace));
            for (index, name) in names.tools.iter().enumerate() {
                let is_last = index + 1 == names.tools.len();
                let branch = if is_last { "└ " } else { "├ " };
                rows.push(Line::of(Role::Border, branch).text(name));
            }
        }
    }
}

/// The rank, bar, score and id of one hit or near miss. `index` counts from 0.
fn ranked_line(world: &World, index: usize, found: &Found, best_score: f32, width: usize) -> Line {
    let dim_unless_hit = |role| if index < world.limit { role } else { Role::Dim };

    let bar_width = (width.saturating_sub(WIDTH_BEFORE_BAR_GROWS) / 3).clamp(MIN_BAR_WIDTH, MAX_BAR_WIDTH);
    let figures = Line::of(Role::Dim, format!("{:>2} ", grouped(index + 1)))
        .with(
            dim_unless_hit(Role::Accent),
            bar(f64::from(found.score / best_score), bar_width),
        )
        .with(dim_unless_hit(Role::Text), format!("{:>6.2} ", found.score));

    let mut tie_mark = Line::new();
    if found.tied {
        let text = if width >= MIN_WIDE_WIDTH { " tied" } else { " tie" };
        tie_mark = Line::of(Role::Warning, text);
    }

    let tool = &world.plan.tools[found.tool];
    let id_width = width.saturating_sub(figures.width() + tie_mark.width());
    let id = fitted_id(
        &world.tuning.draft.edits().new_id(tool),
        dim_unless_hit(Role::Name),
        id_width,
    );
    figures.then(id.padded(id_width)).then(tie_mark).about(&tool.id)
}

/// Says why there are no hits.
fn no_hits_page(world: &World) -> Page {
    if !world.plan.has(Way::Search) {
        let key = Line::of(Role::Accent, world.preferences.keys.key(Action::SwitchWay));
        let mut page = Page::of("This model has neither tool_search nor scripts, so its tools are all in the request.");
        page.gap().item(key, "shows what a model with tool_search would get.");
        return page;
    }

    let Err(error) = SearchArguments::new(&world.query, world.limit) else {
        return Page::of(report::search::nothing_found(&world.plan));
    };
    if !world.query.is_empty() {
        return report::search::refused(&error);
    }

    let mut page = Page::of("Say what a tool should do. Tools are ranked on each keystroke, as Codex ranks them.");
    page.paragraph(invitation(world));
    page
}
