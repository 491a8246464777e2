//! The rows of a script's filter: its matches in the order printed, and which of them survive the cut.
//!
//! A pattern may be slow on a large registry, so each runs as a job, and the last answer stays until the next is there.

use std::sync::{Arc, LazyLock, OnceLock};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::{Results, fitted_id};
use crate::analysis::tune::edit::Draft;
use crate::engine::code_mode::{Filtered, Pattern};
use crate::engine::plan::{Plan, cost};
use crate::ui::report::{self, Line, Page, Role, Syntax};
use crate::ui::tui::derived::{Derived, Memo, Same, same};
use crate::ui::tui::event::Effects;
use crate::ui::tui::world::World;

/// With threads of its own, the filter never queues behind the slow jobs that start in a pause.
static POOL: LazyLock<ThreadPool> = LazyLock::new(|| ThreadPoolBuilder::new().build().expect("threads can be started"));

#[derive(Default)]
pub struct Filtering {
    answer: Derived<(Same<Draft>, String), Result<Arc<Answer>, String>>,
    /// The plan with the draft's edits, made by the first job that needs it.
    edited: Memo<Same<Draft>, Arc<OnceLock<Arc<Plan>>>>,
    /// The answer to the last pattern that could run, while the box has one at all.
    good: Option<Arc<Answer>>,
    /// What stands in place of the matches.
    page: Memo<PageKey, Option<Vec<Line>>>,
    tokens: Derived<Same<Answer>, usize>,
}

/// The answer, whether to show it as on the wire, and the width.
type PageKey = (Option<Same<Answer>>, bool, usize);

struct Answer {
    /// With the edits.
    plan: Arc<Plan>,
    pattern: String,
    filtered: Filtered,
    summary: String,
}

impl Results for Filtering {
    fn refresh(&mut self, world: &World, is_wire: bool, width: usize, effects: &mut Effects) -> bool {
        if world.query.is_empty() {
            self.answer.clear();
            self.good = None;
        } else {
            self.edited.refresh(same(&world.tuning.draft), |_| Arc::default());
            let edited = Arc::clone(&self.edited);
            self.answer.refresh(
                (same(&world.tuning.draft), world.query.clone()),
                effects,
                move |(draft, source), wanted| {
                    let pattern = match Pattern::new(&source) {
                        Ok(pattern) => pattern,
                        Err(error) => return Some(Err(error.to_string())),
                    };
                    let replan = || Plan::new(draft.edits().apply(&draft.plan().setup)).into();
                    let plan = if draft.edits().is_empty() {
                        draft.plan()
                    } else {
                        edited.get_or_init(replan)
                    }
                    .clone();
                    let (all_tools, limits) = (plan.all_tools(), plan.output_limits());
                    let filtered = POOL.install(|| all_tools.filter(&pattern, limits, wanted))?;
                    Some(Ok(Answer {
                        plan,
                        pattern: source,
                        summary: report::filter::tally(&filtered),
                        filtered,
                    }
                    .into()))
                },
            );
        }
        if let Some(Ok(answer)) = self.answer.latest().map(|answer| &**answer) {
            self.tokens.refresh_later(same(answer), effects, |answer, _| {
                Some(cost::tokens(&answer.filtered.output))
            });
            self.good = Some(answer.clone());
        }
        let key = (self.good.as_ref().map(same), is_wire, width);
        self.page.refresh(key, |(answer, ..)| {
            page(answer.as_deref(), is_wire).map(|page| page.layout(width))
        })
    }

    fn len(&self) -> usize {
        self.page
            .as_ref()
            .map(Vec::len)
            .or(self.good.as_ref().map(|answer| answer.filtered.matches.len()))
            .unwrap_or(0)
    }

    fn row(&self, at: usize, width: usize) -> Line {
        let (None, Some(answer)) = (&*self.page, &self.good) else {
            return self.page.iter().flatten().nth(at).cloned().unwrap_or_default();
        };
        let found = &answer.filtered.matches[at];
        let tool = &answer.plan.tools[found.tool];
        let (sign, role) = if found.shown {
            (Line::of(Role::Good, "✓ "), Role::Name)
        } else {
            (Line::of(Role::Error, "✗ cut "), Role::Dim)
        };
        let place = Line::of(Role::Dim, report::filter::place(&answer.plan, found));
        let room = width.saturating_sub(sign.width() + place.width() + 1);
        let name = if width >= 64 {
            Line::of(role, tool.name.nested())
        } else {
            fitted_id(&tool.id, role, room)
        };
        sign.then(name).about(&tool.id).beside(place, width, 18)
    }

    fn tool(&self, at: usize) -> Option<&Arc<str>> {
        let answer = self.good.as_ref().filter(|_| self.page.is_none())?;
        Some(&answer.plan.tools[answer.filtered.matches.get(at)?.tool].id)
    }

    fn summary(&self) -> Line {
        match (self.answer.latest().map(|answer| &**answer), &self.good) {
            (Some(Err(hint)), _) => Line::of(Role::Dim, hint),
            (_, Some(answer)) => Line::of(
                if answer.filtered.is_cut {
                    Role::Warning
                } else {
                    Role::Dim
                },
                &answer.summary,
            ),
            (_, None) => Line::new(),
        }
    }

    fn remarks(&self, _: &World, width: usize) -> Vec<Line> {
        let remark = Line::of(Role::Dim, "Typical only: the model writes the script");
        self.good.iter().map(|_| remark.clone().clipped(width)).collect()
    }

    fn tokens(&self) -> Option<usize> {
        self.good.as_ref().and(self.tokens.latest()).map(|tokens| **tokens)
    }

    fn output(&self) -> Option<String> {
        self.good.as_ref().map(|answer| answer.filtered.output.clone())
    }
}

fn page(answer: Option<&Answer>, is_wire: bool) -> Option<Page> {
    let mut page = Page::new();
    match answer {
        None => {
            page.line("This model finds tools by printing a filter, and long output loses its middle:")
                .gap();
            page.code(Syntax::TypeScript, &report::filter::script("PATTERN"))
                .gap()
                .line(Line::of(Role::Dim, report::filter::TYPICAL))
        }
        Some(answer) if is_wire => page.code(Syntax::Plain, &answer.filtered.output),
        Some(answer) if answer.filtered.matches.is_empty() => {
            let words: Vec<_> = answer.pattern.split_whitespace().collect();
            let advice =
                (words.len() > 1).then(|| format!(" A pattern is a regular expression: try {}", words.join("|")));
            page.line(format!("No entry matches.{}", advice.unwrap_or_default()))
        }
        Some(_) => return None,
    };
    Some(page)
}
