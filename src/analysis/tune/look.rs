//! One look for tools: a query as a search or as a filter, and what becomes of each tool that it expects.

use std::sync::Arc;

use rayon::prelude::*;

use super::queries::Query;
use super::scores::Scores;
use crate::engine::code_mode::{Filtered, Pattern, PatternError, PlainWords};
use crate::engine::plan::{Plan, Way, cost};
use crate::engine::registry::ToolIndex;
use crate::engine::release::Reach;
use crate::engine::release::limits::DEFAULT_SEARCH_LIMIT;
use crate::engine::search::index::{Index, Standing};

/// Counting tokens is slow, so the mean cost of a look is taken over at most this many queries.
const MAX_COSTED_QUERIES: usize = 50;

/// A model that finds tools in one way.
pub struct Looker {
    pub way: Way,
    pub plan: Arc<Plan>,
    /// Whether the model stands in, because the one that was asked about lacks this way.
    pub is_what_if: bool,
}

pub struct Look {
    pub scores: Scores,
    /// These are in the order in which the query expects them.
    pub tools: Vec<ExpectedTool>,
    /// If a tool is missed, the first tools that the model gets and that were not expected.
    pub instead: Vec<Arc<str>>,
    /// How many tools a filter matches, and those of them that survive the cut. A search leaves both empty.
    pub matched: usize,
    pub shown: Vec<ToolIndex>,
}

#[derive(Clone)]
pub struct ExpectedTool {
    pub id: Arc<str>,
    /// A filter's output has no ranks, so only a search gives this.
    pub standing: Option<Standing>,
    pub miss: Option<MissCause>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MissCause {
    /// It ranks below the limit, or is in a tie that crosses the limit.
    Outranked(Standing),
    NoSharedWord,
    NotMatched,
    /// The pattern matches it, but Codex cuts it from the output.
    Cut,
    /// It is not among the tools that are searched or filtered, and has this reach.
    Elsewhere(Reach),
}

impl MissCause {
    /// The stable name that JSON has for it.
    pub fn key(self) -> &'static str {
        match self {
            Self::Outranked(_) => "outranked",
            Self::NoSharedWord => "no_shared_word",
            Self::NotMatched => "not_matched",
            Self::Cut => "cut",
            Self::Elsewhere(_) => "elsewhere",
        }
    }
}

impl ExpectedTool {
    /// Whether the model is sure to have the tool after the look. One that is up front needs no finding.
    pub fn is_found(&self) -> bool {
        match self.miss {
            None => true,
            Some(MissCause::Elsewhere(reach)) => reach.is_up_front(),
            Some(_) => false,
        }
    }
}

impl Look {
    pub fn finds_all(&self) -> bool {
        self.tools.iter().all(ExpectedTool::is_found)
    }
}

impl Looker {
    pub fn new(plan: &Arc<Plan>, way: Way) -> Self {
        let (plan, is_what_if) = plan.for_way(way);
        // Otherwise each thread that finds the index or `ALL_TOOLS` missing would build it.
        plan.prepare(way);
        Self { way, plan, is_what_if }
    }

    pub fn model(&self) -> &str {
        &self.plan.config.model.name.value
    }

    /// Tries a query whose tools are ids. Returns `None` if it cannot take this way, as a bare pattern cannot be
    /// searched for. Fails if the query states a pattern that cannot run.
    pub fn look(&self, query: &Query) -> Result<Option<Look>, PatternError> {
        Ok(match self.way {
            Way::Search if query.text.is_empty() => None,
            Way::Search => Some(self.search(query)),
            Way::Filter => self.run_filter(query)?.map(|filtered| self.filter(query, &filtered)),
        })
    }

    /// The mean number of tokens that the model reads after one of these queries.
    pub fn mean_tokens(&self, queries: &[Query]) -> usize {
        let mut usable: Vec<&Query> = queries.iter().collect();
        if !self.way.uses_pattern() {
            usable.retain(|query| !query.text.is_empty());
        }
        let step = spread(usable.len(), MAX_COSTED_QUERIES);
        let costs: Vec<usize> = usable
            .par_iter()
            .step_by(step)
            .filter_map(|query| self.tokens(query))
            .collect();
        costs.iter().sum::<usize>() / costs.len().max(1)
    }

    /// What the model reads after this query, if the query can take this way.
    pub fn tokens(&self, query: &Query) -> Option<usize> {
        match self.way {
            Way::Search => {
                let results = self.plan.corpus.search(&query.text, DEFAULT_SEARCH_LIMIT, 0);
                Some(self.plan.search_tokens(&results.hits))
            }
            Way::Filter => match self.run_filter(query) {
                Ok(Some(filtered)) => Some(cost::tokens(&filtered.output)),
                Ok(None) | Err(_) => None,
            },
        }
    }

    fn search(&self, query: &Query) -> Look {
        let plan = &self.plan;
        let standings = standings(plan, plan.corpus.index(), &query.text, &query.expect);
        let mut tools = Vec::new();
        for (id, &standing) in query.expect.iter().zip(&standings) {
            let miss = match standing {
                Some(standing) if standing.chance(DEFAULT_SEARCH_LIMIT) >= 1.0 => None,
                Some(standing) => Some(MissCause::Outranked(standing)),
                None if plan.tool(id).is_some_and(|tool| tool.placement.indexed) => Some(MissCause::NoSharedWord),
                None => Some(self.elsewhere(id)),
            };
            tools.push(ExpectedTool { id: id.clone(), standing, miss });
        }

        let mut instead = Vec::new();
        if tools.iter().any(|tool| tool.miss.is_some()) {
            let hits = plan.corpus.search(&query.text, DEFAULT_SEARCH_LIMIT, 0).hits;
            instead = self.unexpected(query, hits.iter().map(|hit| hit.tool));
        }
        Look {
            scores: Scores::of(&standings),
            tools,
            instead,
            matched: 0,
            shown: Vec::new(),
        }
    }

    /// A query without words has no filter, and nor has one whose words are too many for a pattern.
    fn run_filter(&self, query: &Query) -> Result<Option<Filtered>, PatternError> {
        let plan = &self.plan;
        let Some(source) = query.filter_pattern() else {
            return Ok(None);
        };
        if let Some(words) = PlainWords::of(&source) {
            return Ok(Some(plan.all_tools().filter_by_words(&words, plan.output_limits())));
        }
        match Pattern::new(&source) {
            Ok(pattern) => Ok(Some(plan.filter(&pattern))),
            Err(error) if query.pattern.is_some() => Err(error),
            Err(_) => Ok(None),
        }
    }

    /// A filter's output has no ranks, so a tool that is shown, or was up front already, counts as the first.
    fn filter(&self, query: &Query, filtered: &Filtered) -> Look {
        let plan = &self.plan;
        let mut tools = Vec::new();
        for id in &query.expect {
            let position = plan.position(id);
            let miss = match filtered.matches.iter().find(|found| Some(found.tool) == position) {
                Some(found) if found.shown => None,
                _ if plan.tool(id).is_some_and(|tool| tool.reach().is_up_front()) => None,
                _ if plan.tool(id).is_none_or(|tool| !tool.placement.nested) => Some(self.elsewhere(id)),
                Some(_) => Some(MissCause::Cut),
                None => Some(MissCause::NotMatched),
            };
            tools.push(ExpectedTool { id: id.clone(), standing: None, miss });
        }

        let shown = tools.iter().filter(|tool| tool.miss.is_none()).count();
        let share_shown = shown as f64 / tools.len() as f64;
        Look {
            matched: filtered.matches.len(),
            shown: filtered.shown().map(|found| found.tool).collect(),
            scores: Scores {
                recall: [share_shown; 3],
                reciprocal_rank: share_shown.ceil(),
            },
            tools,
            instead: self.unexpected(query, filtered.shown().map(|found| found.tool)),
        }
    }

    fn elsewhere(&self, id: &str) -> MissCause {
        MissCause::Elsewhere(self.plan.tool(id).map_or(Reach::Unreachable, |tool| tool.reach()))
    }

    /// The ids of the first of `tools` that the query does not expect.
    fn unexpected(&self, query: &Query, tools: impl Iterator<Item = ToolIndex>) -> Vec<Arc<str>> {
        tools
            .map(|position| &self.plan.tools[position].id)
            .filter(|id| !query.expect.contains(id))
            .take(DEFAULT_SEARCH_LIMIT)
            .cloned()
            .collect()
    }
}

/// Where each of these tools stands in `index`, which is the plan's own or an edited copy.
pub fn standings(plan: &Plan, index: &Index, query: &str, ids: &[Arc<str>]) -> Vec<Option<Standing>> {
    index.standings(query, ids.iter().map(|id| plan.corpus.doc_of(plan.position(id)?)))
}

/// The step that takes at most `max` of `count` items, spread evenly.
pub(super) fn spread(count: usize, max: usize) -> usize {
    count.div_ceil(max).max(1)
}
