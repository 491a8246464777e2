//! Remembers where tools stood for a query before an edit, so that their new ranks can be compared with it.

use std::cmp::Ordering;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use crate::analysis::tune::eval::standings;
use crate::analysis::tune::queries::Query;
use crate::engine::plan::Plan;
use crate::engine::release::limits::DEFAULT_SEARCH_LIMIT;
use crate::engine::search::index::{Index, Standing};

/// Where a tool stands for a query, without and with the edits. `None` means that it is not found at all.
#[derive(Clone, Debug, PartialEq)]
pub struct RankChange {
    pub tool: Arc<str>,
    pub before: Option<Standing>,
    pub after: Option<Standing>,
}

impl RankChange {
    /// Returns `Greater` if the tool ranks better with the edits.
    pub fn trend(&self) -> Ordering {
        doubled_place(self.before).cmp(&doubled_place(self.after))
    }
}

/// A tie counts as its middle place. Doubling the place keeps it a whole number.
fn doubled_place(standing: Option<Standing>) -> usize {
    match standing {
        Some(standing) => 2 * standing.better + standing.tied,
        None => usize::MAX,
    }
}

/// Where some tools stand for a query in one index.
pub(super) struct Baseline {
    tools: Vec<Arc<str>>,
    standings: Vec<Option<Standing>>,
}

impl Baseline {
    pub fn new(plan: &Plan, index: &Index, query: &str, tools: Vec<Arc<str>>) -> Self {
        let standings = standings(plan, index, query, &tools);
        Self { tools, standings }
    }

    /// The query's expected tools and then its other hits, in the unedited plan.
    fn unedited(plan: &Plan, query: &Query) -> Self {
        let mut tools = query.expect.clone();
        for hit in plan.corpus.search(&query.text, DEFAULT_SEARCH_LIMIT, 0).hits {
            let id = &plan.tools[hit.tool].id;
            if !query.expect.contains(id) {
                tools.push(id.clone());
            }
        }
        Self::new(plan, plan.corpus.index(), &query.text, tools)
    }

    pub fn rank_changes(&self, plan: &Plan, edited: &Index, query: &str) -> Vec<RankChange> {
        let new_standings = standings(plan, edited, query, &self.tools);
        let mut changes = Vec::with_capacity(self.tools.len());
        for (position, tool) in self.tools.iter().enumerate() {
            changes.push(RankChange {
                tool: tool.clone(),
                before: self.standings[position],
                after: new_standings[position],
            });
        }
        changes
    }
}

/// A cache of the unedited side of each query that was compared. No keystroke changes that side.
#[derive(Default)]
pub(super) struct Baselines(Mutex<FxHashMap<Query, Arc<Baseline>>>);

impl Baselines {
    pub fn of(&self, plan: &Plan, query: &Query) -> Arc<Baseline> {
        let mut cache = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let entry = cache.entry(query.clone());
        entry
            .or_insert_with(|| Arc::new(Baseline::unedited(plan, query)))
            .clone()
    }
}
