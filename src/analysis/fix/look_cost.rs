//! Estimates how many tokens the model reads to find one tool that is not up front.

use crate::engine::code_mode::Pattern;
use crate::engine::plan::{Plan, Way, cost};
use crate::engine::registry::Tool;
use crate::engine::release::Reach;
use crate::engine::release::limits::DEFAULT_SEARCH_LIMIT;

/// A typical cost is measured on at most this many tools.
const MAX_SAMPLES: usize = 15;

/// What a model reads to find one tool.
#[derive(Clone, Debug)]
pub struct LookCost {
    pub model: String,
    pub way: Way,
    pub tokens: usize,
}

impl LookCost {
    /// The median over a sample of tools. Returns `None` if the model has no tool to look for.
    pub(super) fn typical(plan: &Plan) -> Option<Self> {
        let tools = plan
            .tools
            .iter()
            .filter(|tool| !tool.is_builtin() && !plan.setup.is_rival(tool.source()));
        Some(Self {
            model: plan.config.model.name.value.clone(),
            way: plan.way(),
            tokens: Self::median(plan, &tools.collect::<Vec<_>>())?,
        })
    }

    /// The median over a sample of those of `tools` that the model has to look for.
    pub fn median(plan: &Plan, tools: &[&Tool]) -> Option<usize> {
        let way = plan.way();
        let reach = match way {
            Way::Search => Reach::Searchable,
            Way::Filter => Reach::Scriptable,
        };
        let tools: Vec<&Tool> = tools.iter().copied().filter(|tool| tool.reach() == reach).collect();

        let mut costs: Vec<usize> = sample(&tools)
            .filter_map(|tool| tokens_to_find(plan, way, tool))
            .collect();
        costs.sort_unstable();
        costs.get(costs.len() / 2).copied()
    }
}

/// A model does not know a tool's name, so it searches for the name's words, or filters by the longest of them.
fn tokens_to_find(plan: &Plan, way: Way, tool: &Tool) -> Option<usize> {
    let words: Vec<&str> = tool.name.name.split(['_', '-']).collect();
    match way {
        Way::Search => {
            let mut results = plan.corpus.search(&words.join(" "), DEFAULT_SEARCH_LIMIT, 0);
            // A search that finds nothing costs nothing, but the model then has to search again.
            if results.hits.is_empty() {
                results = plan.corpus.search(&tool.name.flat(), DEFAULT_SEARCH_LIMIT, 0);
            }
            Some(plan.search_tokens(&results.hits))
        }
        Way::Filter => {
            let longest = words.iter().max_by_key(|word| word.len())?;
            let pattern = Pattern::new(longest).ok()?;
            Some(cost::tokens(&plan.filter(&pattern).output))
        }
    }
}

/// A few items, spread evenly over all.
fn sample<T>(all: &[T]) -> impl Iterator<Item = &T> {
    let step = all.len().div_ceil(MAX_SAMPLES).max(1);
    all.iter().skip(step / 2).step_by(step)
}
