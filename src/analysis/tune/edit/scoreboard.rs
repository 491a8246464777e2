//! Tries the pinned queries on both kinds of model, before and after a change to the tools.

use std::cmp::Ordering;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use rayon::prelude::*;

use super::edits::Edits;
use crate::analysis::tune::look::{ExpectedTool, Look, Looker, MissCause};
use crate::analysis::tune::queries::Query;
use crate::engine::plan::{Plan, Way};

/// Each pin costs a search and a filter, twice. A longer list is a job for `toolscope eval`.
const MAX_SCORED_PINS: usize = 500;

/// Maps the id that a renamed tool has after a change to the one that it had before.
pub type OldIds = HashMap<Arc<str>, Arc<str>>;

/// The tools before and after a change.
pub struct PlanChange {
    pub before: Arc<Plan>,
    pub after: Arc<Plan>,
    pub old_ids: OldIds,
}

pub struct Scoreboard {
    /// The way of the plan's own model comes first.
    pub ways: Vec<WayScores>,
    /// How many pins were tried.
    pub pins: usize,
}

pub struct WayScores {
    pub way: Way,
    pub model: String,
    /// Whether that model stands in, because the plan's own lacks this way.
    pub is_what_if: bool,
    /// One for each pin. It is `None` if the pin cannot take this way, as a bare pattern cannot be searched for.
    pub scores: Vec<Option<PinScore>>,
}

pub struct PinScore {
    pub before: Look,
    pub after: Look,
    /// What the model reads after the change.
    pub tokens: usize,
    /// The tools that a filter no longer shows, by their old ids.
    pub no_longer_shown: Vec<Arc<str>>,
    pub now_shown: Vec<Arc<str>>,
}

impl PlanChange {
    /// The change that edits would make, and the pins with the ids that their tools would then have.
    pub fn of_edits(plan: &Arc<Plan>, edits: &Edits, pins: &[Query]) -> (Self, Vec<Query>) {
        let mut change = Self::none(plan);
        let mut pins = pins.to_vec();
        if edits.is_empty() {
            return (change, pins);
        }
        change.after = Arc::new(Plan::following(edits.apply(&plan.setup), Some(plan)));
        for (target, _) in edits.iter() {
            if let Some(tool) = plan.tool(&target.owner.to_string()) {
                change.old_ids.insert(edits.new_id(tool), tool.id.clone());
            }
        }
        for id in pins.iter_mut().flat_map(|pin| &mut pin.expect) {
            if let Some(tool) = plan.tool(id) {
                *id = edits.new_id(tool);
            }
        }
        (change, pins)
    }

    pub fn none(plan: &Arc<Plan>) -> Self {
        Self {
            before: plan.clone(),
            after: plan.clone(),
            old_ids: OldIds::new(),
        }
    }

    /// Tries the first `MAX_SCORED_PINS` pins, which is work for the background. Returns `None` if `wanted` turns
    /// false on the way.
    pub fn score(&self, pins: &[Query], wanted: &(dyn Fn() -> bool + Sync)) -> Option<Scoreboard> {
        let pins = &pins[..pins.len().min(MAX_SCORED_PINS)];
        let own_way = self.after.way();
        let mut ways = Vec::new();
        for way in [own_way, own_way.other()] {
            if !wanted() {
                return None;
            }
            let before = Looker::new(&self.before, way);
            let after = Looker::new(&self.after, way);
            let scores = pins.par_iter().map(|pin| {
                if wanted() {
                    Some(self.score_pin(&before, &after, pin))
                } else {
                    None
                }
            });
            ways.push(WayScores {
                way,
                model: after.model().to_owned(),
                is_what_if: after.is_what_if,
                scores: scores.collect::<Option<_>>()?,
            });
        }
        Some(Scoreboard { ways, pins: pins.len() })
    }

    fn score_pin(&self, before: &Looker, after: &Looker, pin: &Query) -> Option<PinScore> {
        let old_pin = Query {
            expect: pin.expect.iter().map(|id| self.old_id(id)).collect(),
            ..pin.clone()
        };
        let old_look = look(before, &old_pin)?;
        let new_look = look(after, pin)?;

        let shown = |looker: &Looker, look: &Look| -> Vec<Arc<str>> {
            look.shown
                .iter()
                .map(|&tool| looker.plan.tools[tool].id.clone())
                .collect()
        };
        let old_shown = BTreeSet::from_iter(shown(before, &old_look));
        let new_shown = BTreeSet::from_iter(shown(after, &new_look).iter().map(|id| self.old_id(id)));
        Some(PinScore {
            before: old_look,
            after: new_look,
            tokens: after.tokens(pin)?,
            no_longer_shown: old_shown.difference(&new_shown).cloned().collect(),
            now_shown: new_shown.difference(&old_shown).cloned().collect(),
        })
    }

    fn old_id(&self, id: &Arc<str>) -> Arc<str> {
        self.old_ids.get(id).unwrap_or(id).clone()
    }
}

impl Scoreboard {
    /// How many pins found their tools in some way before the change, and no longer do in that way.
    pub fn lost(&self) -> usize {
        (0..self.pins)
            .filter(|&pin| self.scores_of(pin).any(PinScore::is_lost))
            .count()
    }

    pub fn gained(&self) -> usize {
        (0..self.pins)
            .filter(|&pin| self.scores_of(pin).any(PinScore::is_gained))
            .count()
    }

    /// Whether a pin finds its tools on both kinds of model.
    pub fn passes(&self, pin: usize) -> bool {
        self.scores_of(pin).next().is_some() && self.scores_of(pin).all(|score| score.after.finds_all())
    }

    /// The positions of the pins: those just lost, then those that fail in the most ways, then the furthest from the top.
    pub fn worst_first(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.pins).collect();
        order.sort_by_cached_key(|&pin| {
            let is_lost = self.scores_of(pin).any(PinScore::is_lost);
            let failures = self.scores_of(pin).filter(|score| !score.after.finds_all()).count();
            let distances: Vec<usize> = self
                .scores_of(pin)
                .map(|score| distance(worst_tool(&score.after)))
                .collect();
            std::cmp::Reverse((is_lost, !self.passes(pin), failures, distances))
        });
        order
    }

    fn scores_of(&self, pin: usize) -> impl Iterator<Item = &PinScore> {
        self.ways.iter().filter_map(move |way| way.scores[pin].as_ref())
    }
}

impl WayScores {
    /// How many pins can take this way.
    pub fn total(&self) -> usize {
        self.scores.iter().flatten().count()
    }

    /// How many pins find all their tools before the change, and how many after it.
    pub fn passing(&self) -> (usize, usize) {
        let scores = || self.scores.iter().flatten();
        (
            scores().filter(|score| score.before.finds_all()).count(),
            scores().filter(|score| score.after.finds_all()).count(),
        )
    }

    pub fn mean_tokens(&self) -> usize {
        let sum: usize = self.scores.iter().flatten().map(|score| score.tokens).sum();
        sum / self.total().max(1)
    }
}

impl PinScore {
    pub fn is_lost(&self) -> bool {
        self.before.finds_all() && !self.after.finds_all()
    }

    pub fn is_gained(&self) -> bool {
        !self.before.finds_all() && self.after.finds_all()
    }

    /// Of the pin's tools, the one that fares worst before the change, and the one that does after it.
    pub fn worst_tools(&self) -> (&ExpectedTool, &ExpectedTool) {
        (worst_tool(&self.before), worst_tool(&self.after))
    }

    /// Returns `Greater` if the pin fares better after the change.
    pub fn trend(&self) -> Ordering {
        let (before, after) = self.worst_tools();
        distance(before).cmp(&distance(after))
    }
}

/// A tool that is up front counts as found, but not as one that the look has shown.
fn look(looker: &Looker, pin: &Query) -> Option<Look> {
    let Ok(Some(mut look)) = looker.look(pin) else {
        return None;
    };
    for expected in &mut look.tools {
        if let Some(tool) = looker.plan.tool(&expected.id)
            && tool.reach().is_up_front()
        {
            expected.miss = Some(MissCause::Elsewhere(tool.reach()));
        }
    }
    Some(look)
}

fn worst_tool(look: &Look) -> &ExpectedTool {
    let worst = look.tools.iter().max_by_key(|tool| distance(tool));
    worst.expect("a pin expects a tool")
}

/// How far a tool is from the model. A tie counts as its middle place, doubled to keep it a whole number.
fn distance(tool: &ExpectedTool) -> usize {
    match (tool.standing, tool.miss) {
        (Some(standing), _) => 2 * standing.better + standing.tied,
        _ if tool.is_found() => 0,
        (_, Some(MissCause::Cut)) => usize::MAX - 2,
        (_, Some(MissCause::Elsewhere(_))) => usize::MAX,
        _ => usize::MAX - 1,
    }
}
