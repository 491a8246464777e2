//! Tries the same queries on two plans, on both kinds of model.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::pairing::{MatchedTools, Pair};
use crate::analysis::tune::look::{ExpectedTool, Look, Looker};
use crate::analysis::tune::queries::Query;
use crate::engine::plan::{Plan, Way};

pub struct QueryComparison {
    /// The queries with the ids that each plan has for their tools.
    pub queries: Pair<Vec<Query>>,
    /// One for each way that some query can take. That of the new plan's own model is first.
    pub ways: Vec<WayComparison>,
}

pub struct WayComparison {
    pub lookers: Pair<Looker>,
    /// How many queries can take this way.
    pub queries: usize,
    /// How many of them are sure to get all their tools.
    pub found: Pair<usize>,
    /// Each expected tool whose rank or fate differs, in the order of the queries.
    pub moves: Vec<QueryMove>,
    tokens: OnceLock<Pair<usize>>,
}

pub struct QueryMove {
    /// The query's position in the list.
    pub query: usize,
    pub tool: Pair<ExpectedTool>,
}

/// A name that a query expects, and that is not that of exactly one tool in either plan.
pub type UnknownNames = BTreeSet<Arc<str>>;

impl QueryComparison {
    /// `queries` name their tools as their file does, by the old name or the new.
    pub fn new(old: &Arc<Plan>, new: &Arc<Plan>, queries: &[Query]) -> Result<Self, UnknownNames> {
        let queries = with_ids(old, new, queries)?;
        let mut ways = Vec::new();
        for way in [new.way(), new.way().other()] {
            let lookers = Pair {
                old: Looker::new(old, way),
                new: Looker::new(new, way),
            };
            let comparison = WayComparison::new(lookers, &queries);
            if comparison.queries > 0 {
                ways.push(comparison);
            }
        }
        Ok(Self { queries, ways })
    }

    /// The mean cost of a look. It is slow to count, so only a caller that needs it asks.
    pub fn tokens(&self, way: &WayComparison) -> Pair<usize> {
        if let Some(&tokens) = way.tokens.get() {
            return tokens;
        }
        // Counting runs on the thread pool, which must not wait for the cell's lock.
        let counted = Pair {
            old: way.lookers.old.mean_tokens(&self.queries.old),
            new: way.lookers.new.mean_tokens(&self.queries.new),
        };
        *way.tokens.get_or_init(|| counted)
    }
}

impl WayComparison {
    fn new(lookers: Pair<Looker>, queries: &Pair<Vec<Query>>) -> Self {
        let old_looks = look_for_each(&lookers.old, &queries.old);
        let new_looks = look_for_each(&lookers.new, &queries.new);

        let mut comparison = Self {
            lookers,
            queries: 0,
            found: Pair { old: 0, new: 0 },
            moves: Vec::new(),
            tokens: OnceLock::new(),
        };
        for (position, looks) in old_looks.into_iter().zip(new_looks).enumerate() {
            if let (Some(old), Some(new)) = looks {
                comparison.add(position, old, new);
            }
        }
        comparison
    }

    fn add(&mut self, query: usize, old: Look, new: Look) {
        self.queries += 1;
        self.found.old += usize::from(old.finds_all());
        self.found.new += usize::from(new.finds_all());
        for (old, new) in old.tools.into_iter().zip(new.tools) {
            let moved = QueryMove { query, tool: Pair { old, new } };
            if moved.changes_rank() || moved.tool.old.is_found() != moved.tool.new.is_found() {
                self.moves.push(moved);
            }
        }
    }

    pub fn way(&self) -> Way {
        self.lookers.new.way
    }

    /// The model that stands in on either side, if one does.
    pub fn stand_in(&self) -> Option<&str> {
        let Pair { old, new } = &self.lookers;
        [new, old]
            .into_iter()
            .find(|looker| looker.is_what_if)
            .map(Looker::model)
    }
}

impl QueryMove {
    pub fn ranks(&self) -> Pair<Option<usize>> {
        let rank = |tool: &ExpectedTool| tool.standing.map(|standing| standing.rank());
        Pair {
            old: rank(&self.tool.old),
            new: rank(&self.tool.new),
        }
    }

    pub fn changes_rank(&self) -> bool {
        let ranks = self.ranks();
        ranks.old != ranks.new
    }

    pub fn is_loss(&self) -> bool {
        self.tool.old.is_found() && !self.tool.new.is_found()
    }
}

/// The readers of query files refuse a pattern that cannot run, so none gets here.
fn look_for_each(looker: &Looker, queries: &[Query]) -> Vec<Option<Look>> {
    queries
        .par_iter()
        .map(|query| looker.look(query).unwrap_or_default())
        .collect()
}

fn with_ids(old: &Plan, new: &Plan, queries: &[Query]) -> Result<Pair<Vec<Query>>, UnknownNames> {
    let pairing = MatchedTools::of(old, new);
    let mut resolved = Pair { old: Vec::new(), new: Vec::new() };
    let mut unknown = BTreeSet::new();
    for query in queries {
        let mut expected = BTreeSet::new();
        for name in &query.expect {
            match pairing.ids_of(name, old, new) {
                Some(ids) => expected.insert(ids),
                None => unknown.insert(name.clone()),
            };
        }
        let (old_ids, new_ids) = expected.into_iter().map(|ids| (ids.old, ids.new)).unzip();
        resolved.old.push(Query { expect: old_ids, ..query.clone() });
        resolved.new.push(Query { expect: new_ids, ..query.clone() });
    }
    if unknown.is_empty() { Ok(resolved) } else { Err(unknown) }
}
