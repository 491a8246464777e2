//! The rows of a `tool_search`: hits, the cut, near misses and the output. They are ranked on each keystroke.

use std::sync::Arc;

use super::{Results, fitted_id};
use crate::analysis::tune::edit::Draft;
use crate::engine::history::SearchArguments;
use crate::engine::plan::{Way, cost};
use crate::engine::registry::ToolIndex;
use crate::engine::search::{self, Found, coalesce};
use crate::engine::text::{counted, grouped};
use crate::engine::wire::Spec;
use crate::ui::report::{self, Line, Page, Role, bar};
use crate::ui::tui::derived::{Derived, Memo, Same, same};
use crate::ui::tui::event::Effects;
use crate::ui::tui::keys::Action;
use crate::ui::tui::world::World;

const NEAR_MISSES: usize = 3;

#[derive(Default)]
pub struct Ranking {
    found: Memo<(Same<Draft>, String, usize), Arc<Ranked>>,
    rows: Memo<(Same<Ranked>, bool, usize), Vec<Line>>,
    tokens: Derived<Same<Ranked>, usize>,
    /// Where the selected tool stands, if it is not among the hits.
    standing: Memo<(Same<Ranked>, Option<ToolIndex>), Option<Line>>,
}

#[derive(Default)]
struct Ranked {
    results: search::Results,
    output: Vec<Spec>,
    /// The tokens of built-in tools, whose text is not in `output`.
    own_tokens: usize,
    indexed: usize,
}

impl Results for Ranking {
    fn refresh(&mut self, world: &World, is_wire: bool, width: usize, effects: &mut Effects) -> bool {
        let key = (same(&world.tuning.draft), world.query.clone(), world.limit);
        self.found
            .refresh(key, |(draft, query, limit)| Ranked::of(draft, query, *limit).into());
        if !self.found.output.is_empty() {
            self.tokens.refresh_later(same(&self.found), effects, |found, _| {
                Some(
                    found.own_tokens
                        + found
                            .output
                            .iter()
                            .map(|spec| cost::tokens(&spec.to_json()))
                            .sum::<usize>(),
                )
            });
        }
        self.standing
            .refresh((same(&self.found), world.selection.position()), |(found, at)| {
                found.standing(world, (*at)?)
            });
        self.rows.refresh((same(&self.found), is_wire, width), |(found, ..)| {
            found.rows(world, is_wire, width)
        })
    }

    fn len(&self) -> usize {
        self.rows.len()
    }

    fn row(&self, at: usize, _: usize) -> Line {
        self.rows[at].clone()
    }

    fn tool(&self, at: usize) -> Option<&Arc<str>> {
        self.rows.get(at)?.tool.as_ref()
    }

    fn summary(&self) -> Line {
        let searched = counted(self.found.indexed, "deferred tool");
        Line::of(
            Role::Dim,
            if self.found.output.is_empty() {
                searched
            } else {
                format!("{} of {searched}", self.found.results.hits.len())
            },
        )
    }

    fn remarks(&self, _: &World, _: usize) -> Vec<Line> {
        self.standing.iter().cloned().collect()
    }

    fn tokens(&self) -> Option<usize> {
        self.tokens
            .latest()
            .filter(|_| !self.found.output.is_empty())
            .map(|tokens| **tokens)
    }

    fn output(&self) -> Option<String> {
        serde_json::to_string_pretty(&self.found.output).ok()
    }
}

impl Ranked {
    fn of(draft: &Draft, query: &str, limit: usize) -> Self {
        let arguments = SearchArguments::new(query, limit)
            .ok()
            .filter(|_| draft.plan().has(Way::Search));
        let results = arguments
            .map(|it| draft.search(&it.query, it.limit, NEAR_MISSES))
            .unwrap_or_default();
        let tools = || results.hits.iter().map(|hit| draft.tool(hit.tool));
        let own_tokens = tools().filter_map(|tool| tool.facts()).map(|facts| facts.tokens).sum();
        Self {
            output: coalesce(tools()),
            own_tokens,
            indexed: draft.plan().corpus.len(),
            results,
        }
    }

    fn standing(&self, world: &World, at: ToolIndex) -> Option<Line> {
        let tool = &world.plan.tools[at];
        if world.query.trim().is_empty()
            || !world.plan.has(Way::Search)
            || self.results.hits.iter().any(|hit| hit.tool == at)
        {
            return None;
        }
        let place = match world.tuning.draft.standing(&world.query, at) {
            _ if !tool.placement.indexed => "not indexed".into(),
            None => "no match".into(),
            standing => format!("rank {}", report::explain::rank(standing)),
        };
        Some(Line::of(Role::Warning, place).dim(": ").with(Role::Name, &tool.id))
    }

    fn rows(&self, world: &World, is_wire: bool, width: usize) -> Vec<Line> {
        let Some(best) = self.results.hits.first() else {
            return nothing(world).layout(width);
        };
        let hit = |(place, found): (usize, &Found)| hit_row(world, place, found, best.score, width);
        let mut ranked = self
            .results
            .hits
            .iter()
            .chain(&self.results.near_misses)
            .enumerate()
            .map(hit);
        let mut rows: Vec<Line> = ranked.by_ref().take(self.results.hits.len()).collect();
        if !self.results.near_misses.is_empty() {
            rows.push(rule(
                if self.results.tied_at_cut > 0 {
                    "the cut splits a tie at random"
                } else {
                    "below the cut"
                },
                width,
            ));
            rows.extend(ranked);
        }
        let output = rule(&format!("output: {}", counted(self.output.len(), "namespace")), width);
        if is_wire {
            return [vec![output], Page::new().json(&self.output).layout(width)].concat();
        }
        rows.push(output);
        for (namespace, names) in report::search::output_tree(&self.output) {
            rows.push(Line::of(Role::Name, namespace));
            let branch = |at: usize| if at + 1 == names.len() { "└ " } else { "├ " };
            rows.extend(
                names
                    .iter()
                    .enumerate()
                    .map(|(at, name)| Line::of(Role::Border, branch(at)).text(name)),
            );
        }
        rows
    }
}

fn hit_row(world: &World, place: usize, found: &Found, best: f32, width: usize) -> Line {
    let role = |role| if place < world.limit { role } else { Role::Dim };
    let tool = &world.plan.tools[found.tool];
    let bar_width = (width.saturating_sub(36) / 3).clamp(3, 12);
    let line = Line::of(Role::Dim, format!("{:>2} ", grouped(place + 1)))
        .with(role(Role::Accent), bar(f64::from(found.score / best), bar_width))
        .with(role(Role::Text), format!("{:>6.2} ", found.score));
    let tie = Line::of(
        Role::Warning,
        if !found.tied {
            ""
        } else if width >= 64 {
            " = tied"
        } else {
            " ="
        },
    );
    let room = width.saturating_sub(line.width() + tie.width());
    let id = fitted_id(&world.tuning.draft.edits().new_id(tool), role(Role::Name), room);
    line.then(id.padded(room)).then(tie).about(&tool.id)
}

fn rule(label: &str, width: usize) -> Line {
    let label = Line::of(Role::Border, "── ").dim(label).text(" ");
    let rest = "─".repeat(width.saturating_sub(label.width()));
    label.with(Role::Border, rest)
}

fn nothing(world: &World) -> Page {
    let (mut page, keys) = (Page::new(), &world.preferences.keys);
    if !world.plan.has(Way::Search) {
        page.line("This model has neither tool_search nor scripts, so its tools are all in the request.")
            .gap();
        page.item(
            Line::of(Role::Accent, keys.key(Action::SwitchWay)),
            "shows what a model with tool_search would get.",
        );
        return page;
    }
    match SearchArguments::new(&world.query, world.limit) {
        Ok(_) => page.line(report::search::nothing_found(&world.plan)),
        Err(error) if world.query.is_empty() => {
            page.line("Tools are ranked on each keystroke, as Codex ranks them.")
                .gap();
            let quiet = format!("A blank one is an error in Codex: {error}. The model gets only an empty result:");
            page.line(Line::of(Role::Dim, quiet))
                .line(Line::of(Role::Dim, report::search::EMPTY_RESULT))
        }
        Err(error) => page.append(report::search::refused(&error)),
    };
    page
}
