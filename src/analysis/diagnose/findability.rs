//! How hard a tool that is not up front is to find, in each way that the model has.

use crate::analysis::tune::explain::{Explanation, explain};
use crate::analysis::tune::queries::alternatives;
use crate::engine::code_mode::{Filtered, Pattern};
use crate::engine::plan::{Plan, Way};
use crate::engine::registry::ToolIndex;
use crate::engine::release::limits::DEFAULT_SEARCH_LIMIT;
use crate::engine::search::Found;
use crate::engine::search::index::Standing;

/// One try at finding a tool.
#[derive(Clone, Debug)]
pub struct Probe {
    pub way: Way,
    /// A query, or a filter's pattern.
    pub text: String,
    pub outcome: ProbeResult,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ProbeResult {
    Unmatched,
    Ranked(Standing),
    /// One of this many matches of a filter, and read by the model.
    Shown(usize),
    /// One of this many matches, and lost in the middle of the output.
    Cut(usize),
}

/// Why one query does or does not find a tool.
#[derive(Clone, Debug)]
pub struct Attempt {
    /// Empty if the tool is up front or unreachable.
    pub probes: Vec<Probe>,
    /// The last hit that a full search returns.
    pub cut_off: Option<Found>,
    pub explanation: Option<Explanation>,
}

impl ProbeResult {
    /// Whether the model is sure to get the tool.
    pub fn finds(self) -> bool {
        match self {
            Self::Ranked(standing) => standing.chance(DEFAULT_SEARCH_LIMIT) >= 1.0,
            Self::Shown(_) => true,
            Self::Unmatched | Self::Cut(_) => false,
        }
    }
}

/// Tries the tool's own name, the words of that name, and its source's name as a filter.
pub fn by_own_name(plan: &Plan, at: ToolIndex) -> Vec<Probe> {
    let tool = &plan.tools[at];
    let name = tool.own_name();
    let mut queries = vec![name.to_owned(), name.replace('_', " ")];
    queries.dedup();
    let patterns = [
        Some(&tool.name.name),
        (!tool.name.is_plain()).then_some(&tool.name.namespace),
    ];
    let searches = queries.iter().filter_map(|query| search(plan, at, query));
    searches
        .chain(
            patterns
                .into_iter()
                .flatten()
                .filter_map(|pattern| filter(plan, at, pattern)),
        )
        .collect()
}

/// A model without a search would look for any of the query's words. One word may be a pattern already.
pub fn attempt(plan: &Plan, at: ToolIndex, query: &str) -> Attempt {
    let searched = search(plan, at, query);
    let pattern = if query.trim().contains(' ') {
        alternatives(query)
    } else {
        query.trim().to_owned()
    };
    let filtered = filter(plan, at, &pattern).or_else(|| filter(plan, at, &regex::escape(query)));
    let last_hit = || {
        plan.corpus
            .search(query, DEFAULT_SEARCH_LIMIT, 0)
            .hits
            .get(DEFAULT_SEARCH_LIMIT - 1)
            .copied()
    };
    Attempt {
        cut_off: searched.as_ref().and_then(|_| last_hit()),
        explanation: searched.as_ref().and_then(|_| explain(plan, at, query)),
        probes: searched.into_iter().chain(filtered).collect(),
    }
}

fn search(plan: &Plan, at: ToolIndex, query: &str) -> Option<Probe> {
    plan.tools[at].placement.searchable.then(|| {
        let outcome = plan
            .corpus
            .standing(query, at)
            .map_or(ProbeResult::Unmatched, ProbeResult::Ranked);
        Probe { way: Way::Search, text: query.to_owned(), outcome }
    })
}

fn filter(plan: &Plan, at: ToolIndex, pattern: &str) -> Option<Probe> {
    let tool = &plan.tools[at];
    let is_sought = tool.placement.scriptable && !tool.reach().is_up_front();
    let compiled = Pattern::new(pattern)
        .ok()
        .filter(|_| is_sought && !pattern.is_empty())?;
    let Filtered { matches, .. } = plan.filter(&compiled);
    let outcome = match matches.iter().find(|found| found.tool == at) {
        Some(found) if found.shown => ProbeResult::Shown(matches.len()),
        Some(_) => ProbeResult::Cut(matches.len()),
        None => ProbeResult::Unmatched,
    };
    Some(Probe {
        way: Way::Filter,
        text: pattern.to_owned(),
        outcome,
    })
}
