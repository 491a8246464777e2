//! Tests how hard it is to find a tool that is not up front, in each way that the model has.

use std::cmp::Reverse;

use indexmap::IndexSet;

use crate::analysis::tune::explain::{Explanation, explain};
use crate::engine::code_mode::{Pattern, pattern_from_typed};
use crate::engine::plan::{NameMatch, Plan, Way};
use crate::engine::registry::{Status, ToolIndex};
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
    /// The filter has this many matches, and the model is shown this one.
    Shown(usize),
    /// The filter has this many matches, and Codex cuts this one from the middle of the output.
    Cut(usize),
}

/// Why one query does or does not find a tool.
#[derive(Clone, Debug)]
pub struct Attempt {
    /// There are none if the tool is up front or unreachable.
    pub probes: Vec<Probe>,
    /// The last hit that a full search returns.
    pub cut_off: Option<Found>,
    pub explanation: Option<Explanation>,
}

/// A tool that a query names, and that its search does not return.
#[derive(Clone, Debug)]
pub struct NamedMiss {
    pub tool: ToolIndex,
    /// There is none if the tool has no score, or is not among those that are searched.
    pub standing: Option<Standing>,
    /// Whether it ties with the last hit, so that chance decides.
    pub is_tied: bool,
    /// Whether a search for its name alone is sure to return it.
    pub is_found_alone: bool,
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
pub fn by_own_name(plan: &Plan, position: ToolIndex) -> Vec<Probe> {
    let tool = &plan.tools[position];
    let name = tool.own_name();
    let mut queries = vec![name.to_owned(), name.replace('_', " ")];
    queries.dedup();
    let mut patterns = vec![&tool.name.name];
    if !tool.name.is_plain() {
        patterns.push(&tool.name.namespace);
    }

    let mut probes = Vec::new();
    probes.extend(queries.iter().filter_map(|query| search(plan, position, query)));
    probes.extend(patterns.iter().filter_map(|pattern| filter(plan, position, pattern)));
    probes
}

/// Tries one query as a search, and as a filter.
pub fn attempt(plan: &Plan, position: ToolIndex, query: &str) -> Attempt {
    let mut attempt = Attempt {
        probes: Vec::new(),
        cut_off: None,
        explanation: None,
    };
    if let Some(probe) = search(plan, position, query) {
        let hits = plan.corpus.search(query, DEFAULT_SEARCH_LIMIT, 0).hits;
        attempt.probes.push(probe);
        attempt.cut_off = hits.get(DEFAULT_SEARCH_LIMIT - 1).copied();
        attempt.explanation = explain(plan, position, query);
    }

    let pattern = pattern_from_typed(query);
    if let Some(probe) = filter(plan, position, &pattern) {
        attempt.probes.push(probe);
    } else if let Some(probe) = filter(plan, position, &regex::escape(query)) {
        attempt.probes.push(probe);
    }
    attempt
}

/// The tools that a query names but that are not sure to be among its hits, with the worst placed first.
///
/// A query names a tool if it is the tool's name, or has it as a word. An ordinary word such as `search` is no name.
pub fn named_misses(plan: &Plan, query: &str, hits: &[Found]) -> Vec<NamedMiss> {
    let is_in_name = |c: char| c.is_alphanumeric() || "_-/.".contains(c);
    let is_identifier =
        |word: &&str| word.contains(['_', '-', '/', '.']) || word.chars().skip(1).any(char::is_uppercase);
    let whole_query = query.split_whitespace().collect::<Vec<_>>().join("_");
    let words = query.split(|c| !is_in_name(c)).map(|word| word.trim_matches('.'));
    let names: IndexSet<&str> = words.filter(is_identifier).chain([whole_query.as_str()]).collect();

    let is_surely_returned = |tool: ToolIndex| {
        let is_hit = hits.iter().any(|hit| hit.tool == tool);
        is_hit
            && plan
                .corpus
                .standing(query, tool)
                .is_some_and(|standing| standing.chance(hits.len()) >= 1.0)
    };
    let mut missed = IndexSet::new();
    for name in names {
        let named = match plan.find(name) {
            NameMatch::Found(position) => vec![position],
            NameMatch::Ambiguous(positions) => positions,
            NameMatch::Unknown(_) => continue,
        };
        if !named.iter().any(|&tool| is_surely_returned(tool)) {
            missed.extend(
                named
                    .into_iter()
                    .filter(|&position| plan.tools[position].status != Status::Absent),
            );
        }
    }

    let miss = |tool: ToolIndex| {
        let standing = plan.corpus.standing(query, tool);
        NamedMiss {
            tool,
            standing,
            is_tied: standing.is_some_and(|standing| standing.chance(hits.len()) > 0.0),
            is_found_alone: search(plan, tool, plan.tools[tool].own_name()).is_some_and(|probe| probe.outcome.finds()),
        }
    };
    let mut misses: Vec<NamedMiss> = missed.into_iter().map(miss).collect();
    misses.sort_by_key(|miss| Reverse(miss.standing.map_or(usize::MAX, |standing| standing.rank())));
    misses
}

/// Returns `None` if the model cannot search for this tool.
fn search(plan: &Plan, position: ToolIndex, query: &str) -> Option<Probe> {
    if !plan.tools[position].placement.searchable {
        return None;
    }
    let outcome = match plan.corpus.standing(query, position) {
        Some(standing) => ProbeResult::Ranked(standing),
        None => ProbeResult::Unmatched,
    };
    Some(Probe { way: Way::Search, text: query.to_owned(), outcome })
}

/// Returns `None` if the model would not filter for this tool, or if the pattern is empty or cannot run.
fn filter(plan: &Plan, position: ToolIndex, pattern: &str) -> Option<Probe> {
    let tool = &plan.tools[position];
    if !tool.placement.scriptable || tool.reach().is_up_front() || pattern.is_empty() {
        return None;
    }

    let matches = plan.filter(&Pattern::new(pattern).ok()?).matches;
    let outcome = match matches.iter().find(|found| found.tool == position) {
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
