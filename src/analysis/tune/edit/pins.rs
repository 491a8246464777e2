//! What a draft does to pinned queries, and the words that would help them.

use std::cmp::Ordering;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::Draft;
use crate::analysis::tune::eval::standings;
use crate::analysis::tune::queries::Query;
use crate::analysis::tune::suggest::learn;
use crate::engine::plan::Plan;
use crate::engine::release::limits::DEFAULT_SEARCH_LIMIT;
use crate::engine::search::index::{Index, Standing};
use crate::engine::search::search_text;

/// One query, without and with the edits.
#[derive(Clone, Debug, PartialEq)]
pub struct PinComparison {
    /// In the order in which the query expects them.
    pub expected: Vec<RankChange>,
    /// The other hits that the edits push down, in their old order.
    pub losers: Vec<RankChange>,
}

/// Where a tool stands for a query, without and with the edits. `None` is not found at all.
#[derive(Clone, Debug, PartialEq)]
pub struct RankChange {
    pub tool: Arc<str>,
    pub before: Option<Standing>,
    pub after: Option<Standing>,
}

impl RankChange {
    /// `Greater` if the tool is better off. A tie counts as its middle place.
    pub fn trend(&self) -> Ordering {
        let place = |standing: Option<Standing>| standing.map_or(usize::MAX, |it| 2 * it.better + it.tied);
        place(self.before).cmp(&place(self.after))
    }
}

/// A word to add to a tool.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WordOffer {
    pub word: String,
    /// The positions of the pinned queries in which it alone raises the tool.
    pub helps: Vec<usize>,
    /// Those in which it lowers an expected tool.
    pub harms: Vec<usize>,
}

/// Where some tools stand for a query in one index.
struct Baseline {
    tools: Vec<Arc<str>>,
    standings: Vec<Option<Standing>>,
}

impl Baseline {
    fn new(plan: &Plan, index: &Index, query: &str, tools: Vec<Arc<str>>) -> Baseline {
        Baseline {
            standings: standings(plan, index, query, &tools),
            tools,
        }
    }

    fn moves(&self, plan: &Plan, edited: &Index, query: &str) -> Vec<RankChange> {
        let sides = self.standings.iter().zip(standings(plan, edited, query, &self.tools));
        self.tools
            .iter()
            .zip(sides)
            .map(|(id, (&before, after))| RankChange { tool: id.clone(), before, after })
            .collect()
    }
}

/// The unedited side of each query that was compared, which no keystroke changes.
#[derive(Default)]
pub(super) struct Baselines(Mutex<FxHashMap<Query, Arc<Baseline>>>);

impl Baselines {
    /// The query's expected tools, then its other hits.
    fn of(&self, plan: &Plan, query: &Query) -> Arc<Baseline> {
        let measure = |query: &Query| {
            let hits = plan.corpus.search(&query.text, DEFAULT_SEARCH_LIMIT, 0).hits;
            let others = hits
                .iter()
                .map(|hit| &plan.tools[hit.tool].id)
                .filter(|id| !query.expect.contains(id));
            let tools = query.expect.iter().chain(others).cloned().collect();
            Arc::new(Baseline::new(plan, plan.corpus.index(), &query.text, tools))
        };
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(query.clone())
            .or_insert_with_key(measure)
            .clone()
    }
}

impl Draft {
    /// How the edits move the tools of a resolved query, which may expect none. Costs about as much as one search.
    pub fn compare(&self, query: &Query) -> PinComparison {
        let mut expected = self
            .baselines
            .of(&self.plan, query)
            .moves(&self.plan, &self.index, &query.text);
        let mut losers = expected.split_off(query.expect.len());
        losers.retain(|moved| moved.trend().is_lt());
        PinComparison { expected, losers }
    }

    /// Words for one tool, best first, from the pinned queries that do not yet put it alone at the top.
    /// With many queries this takes longer than a keystroke.
    pub fn offers(&self, id: &str, pinned: &[Query], max_words: usize) -> Vec<WordOffer> {
        let (plan, index) = (&*self.plan, &self.index);
        let at = plan.position(id).filter(|&at| !plan.tools[at].is_builtin());
        let Some((at, doc)) = at.and_then(|at| Some((at, plan.corpus.doc_of(at)?))) else {
            return Vec::new();
        };
        let is_won = |query: &Query| {
            query.expect.iter().any(|expected| **expected == *id)
                && index
                    .standing(&query.text, doc)
                    .is_some_and(|it| it.better + it.tied == 0)
        };
        let open: Vec<_> = pinned.iter().filter(|query| !is_won(query)).collect();
        let text = search_text(self.tool(at));
        let choice = learn(
            plan,
            index,
            &open,
            |other| (other == doc).then(|| text.clone()),
            max_words,
            |_| (),
        );

        let now: Vec<_> = pinned
            .iter()
            .map(|it| Baseline::new(plan, index, &it.text, it.expect.clone()))
            .collect();
        let offer = |word: String| {
            let mut index = index.clone();
            index.set(doc, &format!("{text} {word}"));
            let mut offer = WordOffer { word, helps: Vec::new(), harms: Vec::new() };
            for (number, (query, now)) in pinned.iter().zip(&now).enumerate() {
                let moves = now.moves(plan, &index, &query.text);
                offer.helps.extend(
                    moves
                        .iter()
                        .any(|it| *it.tool == *id && it.trend().is_gt())
                        .then_some(number),
                );
                offer
                    .harms
                    .extend(moves.iter().any(|it| it.trend().is_lt()).then_some(number));
            }
            offer
        };
        choice.words.into_values().flatten().map(offer).collect()
    }
}
