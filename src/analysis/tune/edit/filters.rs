//! What edits do to a default model's filters over `ALL_TOOLS`: more words mean wider matches and earlier cuts.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Edits;
use crate::analysis::tune::queries::{Query, alternatives};
use crate::engine::code_mode::{Filtered, Pattern};
use crate::engine::plan::{Plan, Way};

/// One filter without and with the edits. Tools have the ids of the unedited plan.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FilterEffect {
    /// A position in the queries.
    pub query: usize,
    /// The query's own pattern, or else its words as alternatives, which is how models write one.
    pub pattern: String,
    pub before: FilterSide,
    pub after: FilterSide,
    /// The tools that the model is no longer shown.
    pub lost: Vec<Arc<str>>,
    /// Those that it is now shown.
    pub gained: Vec<Arc<str>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FilterSide {
    pub matched: usize,
    /// How many of the matches survive the cut.
    pub shown: usize,
    /// How many of the query's expected tools do.
    pub expected_shown: usize,
    pub printed_bytes: usize,
}

/// Plans again with the edits and runs each query's filter on both plans, which is work for the background.
/// Leaves out a query without a pattern that can run. `None` if `wanted` turns false on the way.
pub fn filter_effects(
    plan: &Arc<Plan>,
    edits: &Edits,
    queries: &[Query],
    wanted: &(dyn Fn() -> bool + Sync),
) -> Option<Vec<FilterEffect>> {
    let (before, _) = plan.for_way(Way::Filter);
    let after = wanted().then(|| Plan::new(edits.apply(&before.setup)))?;
    let renamed = edits
        .iter()
        .filter_map(|(target, _)| before.tool(&target.owner.to_string()));
    let old_ids: Vec<_> = renamed.map(|tool| (edits.new_id(tool), tool.id.clone())).collect();

    let mut effects = Vec::new();
    for (number, query) in queries.iter().enumerate() {
        let source = query.pattern.clone().unwrap_or_else(|| alternatives(&query.text));
        let Some(pattern) = Pattern::new(&source).ok().filter(|_| !source.is_empty()) else {
            continue;
        };
        let run = |plan: &Plan, old_ids: &[(Arc<str>, Arc<str>)]| {
            let filtered = plan.all_tools().filter(&pattern, plan.output_limits(), wanted)?;
            let ids = filtered.shown().map(|found| &plan.tools[found.tool].id);
            let shown = ids
                .map(|id| {
                    old_ids
                        .iter()
                        .find(|(new, _)| new == id)
                        .map_or(id, |(_, old)| old)
                        .clone()
                })
                .collect();
            Some((FilterSide::of(&filtered, &shown, query), shown))
        };
        let ((before, was_shown), (after, is_shown)) = (run(&before, &[])?, run(&after, &old_ids)?);
        let (lost, gained) = (
            Vec::from_iter(&was_shown - &is_shown),
            Vec::from_iter(&is_shown - &was_shown),
        );
        effects.push(FilterEffect {
            query: number,
            pattern: source,
            before,
            after,
            lost,
            gained,
        });
    }
    Some(effects)
}

impl FilterEffect {
    /// Whether the filter matches as many tools as it did, and shows the same.
    pub fn is_idle(&self) -> bool {
        self.before.matched == self.after.matched && self.lost.is_empty() && self.gained.is_empty()
    }
}

impl FilterSide {
    fn of(filtered: &Filtered, shown: &BTreeSet<Arc<str>>, query: &Query) -> FilterSide {
        FilterSide {
            matched: filtered.matches.len(),
            shown: shown.len(),
            expected_shown: query.expect.iter().filter(|id| shown.contains(*id)).count(),
            printed_bytes: filtered.printed_bytes,
        }
    }
}
