//! Shows what edits do to a default model's filters over `ALL_TOOLS`: more words mean wider matches and earlier cuts.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::edits::Edits;
use crate::analysis::tune::queries::Query;
use crate::engine::code_mode::{Pattern, pattern_from_words};
use crate::engine::plan::{Plan, Way};

/// One filter without and with the edits. Tools have the ids of the unedited plan.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FilterEffect {
    /// The query's position among the queries.
    pub query: usize,
    /// The query's own pattern, or else its words as alternatives, which is how models write one.
    pub pattern: String,
    pub before: FilterSide,
    pub after: FilterSide,
    /// The tools that the model is no longer shown.
    pub lost: Vec<Arc<str>>,
    /// The tools that the model is shown only with the edits.
    pub gained: Vec<Arc<str>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FilterSide {
    pub matched: usize,
    /// How many of the matches survive the cut.
    pub shown: usize,
    /// How many of the query's expected tools survive it.
    pub expected_shown: usize,
    pub printed_bytes: usize,
}

/// Plans again with the edits and runs each query's filter on both plans, which is work for the background.
/// A query is left out if it has no pattern that can run. Returns `None` if `wanted` turns false on the way.
pub fn filter_effects(
    plan: &Arc<Plan>,
    edits: &Edits,
    queries: &[Query],
    wanted: &(dyn Fn() -> bool + Sync),
) -> Option<Vec<FilterEffect>> {
    let (original_plan, _) = plan.for_way(Way::Filter);
    if !wanted() {
        return None;
    }
    let edited_plan = Plan::new(edits.apply(&original_plan.setup));
    let original_ids = original_ids(&original_plan, edits);

    let mut effects = Vec::new();
    for (position, query) in queries.iter().enumerate() {
        let source = query.pattern.clone().unwrap_or_else(|| pattern_from_words(&query.text));
        if source.is_empty() {
            continue;
        }
        let Ok(pattern) = Pattern::new(&source) else {
            continue;
        };

        let before = FilterRun::new(&original_plan, &pattern, &OriginalIds::new(), wanted)?;
        let after = FilterRun::new(&edited_plan, &pattern, &original_ids, wanted)?;
        effects.push(FilterEffect {
            query: position,
            pattern: source,
            before: before.figures(query),
            after: after.figures(query),
            lost: before.shown.difference(&after.shown).cloned().collect(),
            gained: after.shown.difference(&before.shown).cloned().collect(),
        });
    }
    Some(effects)
}

impl FilterEffect {
    /// Whether the filter matches as many tools as it did, and shows the same ones.
    pub fn is_idle(&self) -> bool {
        self.before.matched == self.after.matched && self.lost.is_empty() && self.gained.is_empty()
    }
}

/// Maps the id of each edited tool to the id that it has in the unedited plan.
type OriginalIds = HashMap<Arc<str>, Arc<str>>;

fn original_ids(plan: &Plan, edits: &Edits) -> OriginalIds {
    let mut ids = OriginalIds::new();
    for (target, _) in edits.iter() {
        if let Some(tool) = plan.tool(&target.owner.to_string()) {
            ids.entry(edits.new_id(tool)).or_insert_with(|| tool.id.clone());
        }
    }
    ids
}

/// The result of one filter on one plan.
struct FilterRun {
    matched: usize,
    /// The tools that survive the cut, by their ids in the unedited plan.
    shown: BTreeSet<Arc<str>>,
    printed_bytes: usize,
}

impl FilterRun {
    fn new(plan: &Plan, pattern: &Pattern, ids: &OriginalIds, wanted: &(dyn Fn() -> bool + Sync)) -> Option<Self> {
        let filtered = plan.all_tools().filter(pattern, plan.output_limits(), wanted)?;
        let mut shown = BTreeSet::new();
        for found in filtered.shown() {
            let id = &plan.tools[found.tool].id;
            shown.insert(ids.get(id).unwrap_or(id).clone());
        }
        Some(Self {
            matched: filtered.matches.len(),
            shown,
            printed_bytes: filtered.printed_bytes,
        })
    }

    fn figures(&self, query: &Query) -> FilterSide {
        FilterSide {
            matched: self.matched,
            shown: self.shown.len(),
            expected_shown: query.expect.iter().filter(|id| self.shown.contains(*id)).count(),
            printed_bytes: self.printed_bytes,
        }
    }
}
