//! The rows for a script's filter: its matches, and which of them survive the cut.
//!
//! A pattern may be slow on a large registry, so each runs as a job, and the last answer stays until the next is ready.

use std::sync::{Arc, LazyLock, OnceLock};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::example::invitation;
use super::results::{MIN_WIDE_WIDTH, ResultRows, ResultsView, fitted_id, miss_line};
use crate::analysis::tune::closeness::closest_first;
use crate::analysis::tune::edit::Draft;
use crate::engine::code_mode::{Filtered, Match, Pattern, filter_script};
use crate::engine::plan::{Plan, cost};
use crate::engine::registry::{Tool, ToolIndex};
use crate::ui::report::{self, Line, Page, Role, Syntax};
use crate::ui::tui::derived::{Derived, Memo, Same, Wanted, same};
use crate::ui::tui::event::Effects;
use crate::ui::tui::world::World;

/// The part in which a tool matched is left out if its name would get fewer columns than this.
const MIN_NAME_WIDTH: usize = 18;

/// With threads of its own, the filter never queues behind the slow jobs that start in a pause.
static POOL: LazyLock<ThreadPool> = LazyLock::new(|| ThreadPoolBuilder::new().build().expect("threads can be started"));

#[derive(Default)]
pub struct Filtering {
    /// The outcome for a draft and a pattern.
    outcome: Derived<(Same<Draft>, String), FilterOutcome>,
    /// The plan with the draft's edits. The first job that needs it makes it.
    edited_plan: Memo<Same<Draft>, Arc<OnceLock<Arc<Plan>>>>,
    /// The answer to the last valid pattern. It stays while the user types through an invalid one.
    answer: Option<Arc<Answer>>,
    /// The text that is shown in place of the matches, if there is any.
    text_rows: Memo<TextKey, Option<Vec<Line>>>,
    tokens: Derived<Same<Answer>, usize>,
    view: ResultsView,
    /// Why the model does not get the selected tool, if it does not.
    selected_miss: Memo<MissKey, Option<Line>>,
}

/// The answer, and the selected tool.
type MissKey = (Option<Same<Answer>>, Option<ToolIndex>);

enum FilterOutcome {
    Answered(Arc<Answer>),
    /// The pattern cannot be used, for this reason.
    Invalid(String),
}

struct Answer {
    /// The plan that was filtered, which has the edits in it.
    plan: Arc<Plan>,
    filtered: Filtered,
    /// The same matches, with the closest first.
    closest: Vec<Match>,
    summary: String,
}

#[derive(PartialEq)]
struct TextKey {
    answer: Option<Same<Answer>>,
    plan: Same<Plan>,
    view: ResultsView,
    width: usize,
}

impl Answer {
    /// Returns `None` if the model gets the tool.
    fn miss_line(&self, tool: &Tool) -> Option<Line> {
        let mut matches = self.filtered.matches.iter();
        let reason = match matches.find(|found| self.plan.tools[found.tool].id == tool.id) {
            Some(found) if found.shown => return None,
            Some(_) => "cut off",
            None if tool.placement.nested => "no match",
            None => "not in ALL_TOOLS",
        };
        Some(miss_line(reason, tool))
    }
}

impl Filtering {
    fn refresh_outcome(&mut self, world: &World, effects: &mut Effects) {
        let draft = &world.tuning.draft;
        self.edited_plan.refresh(same(draft), |_| Arc::default());
        let edited_plan = Arc::clone(&self.edited_plan);

        let key = (same(draft), world.pattern());
        self.outcome.refresh(key, effects, move |(draft, source), wanted| {
            run_filter(&draft, &edited_plan, source, wanted)
        });
    }

    fn latest_outcome(&self) -> Option<&FilterOutcome> {
        self.outcome.latest().map(Arc::as_ref)
    }

    /// The match in this row, and the plan that it belongs to.
    fn match_at(&self, index: usize) -> Option<(&Plan, &Match)> {
        let answer = self.answer.as_ref()?;
        let matches = match self.view {
            ResultsView::Closest => &answer.closest,
            ResultsView::Printed | ResultsView::Wire => &answer.filtered.matches,
        };
        Some((&answer.plan, matches.get(index)?))
    }
}

impl ResultRows for Filtering {
    fn refresh(&mut self, world: &World, view: ResultsView, width: usize, effects: &mut Effects) -> bool {
        self.view = view;
        if world.query.trim().is_empty() {
            self.outcome.clear();
            self.answer = None;
        } else {
            self.refresh_outcome(world, effects);
        }

        if let Some(FilterOutcome::Answered(answer)) = self.latest_outcome() {
            let answer = answer.clone();
            self.tokens.refresh_later(same(&answer), effects, |answer, _| {
                Some(cost::tokens(&answer.filtered.output))
            });
            self.answer = Some(answer);
        }

        let key = (self.answer.as_ref().map(same), world.selection.position());
        self.selected_miss.refresh(key, |(answer, selected)| {
            answer.as_ref()?.miss_line(&world.plan.tools[(*selected)?])
        });

        let key = TextKey {
            answer: self.answer.as_ref().map(same),
            plan: same(&world.plan),
            view,
            width,
        };
        self.text_rows.refresh(key, |key| {
            let page = text_page(world, key.answer.as_deref(), view)?;
            Some(page.layout(width))
        })
    }

    fn len(&self) -> usize {
        if let Some(rows) = self.text_rows.as_ref() {
            return rows.len();
        }
        self.answer.as_ref().map_or(0, |answer| answer.filtered.matches.len())
    }

    fn row(&self, index: usize, width: usize) -> Line {
        if let Some(rows) = self.text_rows.as_ref() {
            return rows.get(index).cloned().unwrap_or_default();
        }
        match self.match_at(index) {
            Some((plan, found)) => match_line(plan, found, width),
            None => Line::new(),
        }
    }

    fn tool(&self, index: usize) -> Option<&Arc<str>> {
        if self.text_rows.is_some() {
            return None;
        }
        let (plan, found) = self.match_at(index)?;
        Some(&plan.tools[found.tool].id)
    }

    fn summary(&self) -> Line {
        if let Some(FilterOutcome::Invalid(reason)) = self.latest_outcome() {
            return Line::of(Role::Dim, reason);
        }
        let Some(answer) = &self.answer else {
            return Line::new();
        };
        let role = if answer.filtered.is_cut {
            Role::Warning
        } else {
            Role::Dim
        };
        Line::of(role, &answer.summary)
    }

    fn remarks(&self, width: usize) -> Vec<Line> {
        if self.answer.is_none() {
            return Vec::new();
        }
        let caveat = Line::of(Role::Dim, "Typical script: the model writes its own").clipped(width);
        self.selected_miss.iter().cloned().chain([caveat]).collect()
    }

    fn tokens(&self) -> Option<usize> {
        match self.answer {
            Some(_) => self.tokens.latest().map(|tokens| **tokens),
            None => None,
        }
    }

    fn output(&self) -> Option<String> {
        self.answer.as_ref().map(|answer| answer.filtered.output.clone())
    }
}

/// Returns `None` if the outcome is no longer wanted before it is ready.
fn run_filter(
    draft: &Draft,
    edited_plan: &OnceLock<Arc<Plan>>,
    source: String,
    wanted: Wanted,
) -> Option<FilterOutcome> {
    let pattern = match Pattern::new(&source) {
        Ok(pattern) => pattern,
        Err(error) => return Some(FilterOutcome::Invalid(error.to_string())),
    };
    let plan = if draft.edits().is_empty() {
        draft.plan()
    } else {
        edited_plan.get_or_init(|| Arc::new(Plan::new(draft.edits().apply(&draft.plan().setup))))
    };

    let all_tools = plan.all_tools();
    let limits = plan.output_limits();
    let filtered = POOL.install(|| all_tools.filter(&pattern, limits, wanted))?;
    let closest = POOL.install(|| closest_first(plan, &source, &filtered.matches));

    let answer = Answer {
        plan: plan.clone(),
        closest,
        summary: report::filter::tally(&filtered),
        filtered,
    };
    Some(FilterOutcome::Answered(Arc::new(answer)))
}

fn match_line(plan: &Plan, found: &Match, width: usize) -> Line {
    let tool = &plan.tools[found.tool];
    let (sign, role) = if found.shown {
        (Line::of(Role::Good, "✓ "), Role::Name)
    } else {
        (Line::of(Role::Error, "✗ cut "), Role::Dim)
    };
    let part = Line::of(Role::Dim, report::filter::matched_part(plan, found));

    let name = if width >= MIN_WIDE_WIDTH {
        Line::of(role, tool.name.nested())
    } else {
        fitted_id(&tool.id, role, width.saturating_sub(sign.width() + part.width() + 1))
    };
    sign.then(name).about(&tool.id).beside(part, width, MIN_NAME_WIDTH)
}

/// The text to show in place of the matches: an introduction, the wire view, or a line that says nothing matches.
fn text_page(world: &World, answer: Option<&Answer>, view: ResultsView) -> Option<Page> {
    let Some(answer) = answer else {
        return Some(introduction(world));
    };
    if view == ResultsView::Wire {
        let mut page = Page::new();
        page.code(Syntax::Plain, &answer.filtered.output);
        return Some(page);
    }
    if answer.filtered.matches.is_empty() {
        return Some(Page::of("No entry matches."));
    }
    None
}

fn introduction(world: &World) -> Page {
    let mut page = Page::of("Say what a tool should do, in words or as a regular expression.");
    page.paragraph(invitation(world));
    page.gap()
        .note("This model finds tools by printing a filter, and long output loses its middle:");
    page.code(Syntax::TypeScript, &filter_script("PATTERN"));
    page.gap().note(report::filter::SCRIPT_CAVEAT);
    page
}
