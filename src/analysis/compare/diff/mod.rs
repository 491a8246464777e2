//! Finds what changed for the model between two plans.

pub mod align;
mod change;
mod tool;

pub use change::{ChangeKind, ToolChange};

use rayon::prelude::*;
use serde::Serialize;
use serde_json::{Value, json};

use super::pairing::{MatchedTools, Pair};
use super::queries::{QueryComparison, QueryMove, WayComparison};
use crate::analysis::tune::look::ExpectedTool;
use crate::analysis::tune::queries::Query;
use crate::engine::plan::{Plan, Way};
use crate::engine::registry::ServerPlan;
use change::note_change;
use tool::tool_changes;

/// The subject of a change that belongs to no single tool or server.
const REQUEST: &str = "request";

pub struct Diff {
    /// The changes are sorted by kind, and then by tool.
    pub changes: Vec<ToolChange>,
    /// What becomes of the queries on each kind of model, if there are any.
    pub looks: Vec<LookTotals>,
}

/// A set of queries on the model that finds tools in one way.
#[derive(Serialize)]
pub struct LookTotals {
    pub way: &'static str,
    pub model: String,
    /// Whether that model stands in, on either side, for one that lacks this way.
    pub what_if: bool,
    pub queries: usize,
    pub found: Pair<usize>,
    /// The mean cost of one look.
    pub tokens: Pair<usize>,
}

impl LookTotals {
    pub fn all(comparison: &QueryComparison) -> Vec<Self> {
        let of_way = |way: &WayComparison| Self {
            way: way.way().word(),
            model: way.stand_in().unwrap_or(way.lookers.new.model()).to_owned(),
            what_if: way.stand_in().is_some(),
            queries: way.queries,
            found: way.found,
            tokens: comparison.tokens(way),
        };
        comparison.ways.iter().map(of_way).collect()
    }
}

impl Diff {
    pub fn between(old: &Plan, new: &Plan) -> Self {
        let pairing = MatchedTools::of(old, new);
        let mut changes = Vec::new();

        for &position in &pairing.added {
            let tool = &new.tools[position];
            changes.push(ToolChange::new(
                &tool.id,
                ChangeKind::Added,
                Value::Null,
                json!(tool.reach()),
            ));
        }
        for &position in &pairing.removed {
            let tool = &old.tools[position];
            changes.push(ToolChange::new(
                &tool.id,
                ChangeKind::Removed,
                json!(tool.reach()),
                Value::Null,
            ));
        }
        changes.par_extend(
            pairing
                .kept
                .par_iter()
                .flat_map_iter(|&pair| tool_changes(old, new, pair)),
        );

        for new_server in new.servers.iter() {
            if let Some(old_server) = old.server(new_server.name()) {
                compare_servers(&mut changes, old_server, new_server);
            }
        }
        note_change(
            &mut changes,
            REQUEST,
            ChangeKind::Tokens,
            old.request_tokens(),
            new.request_tokens(),
        );

        let mut diff = Self { changes, looks: Vec::new() };
        diff.sort();
        diff
    }

    /// Adds what changes for the tools that the queries expect.
    pub fn add_queries(&mut self, comparison: &QueryComparison) {
        for way in &comparison.ways {
            for moved in &way.moves {
                self.changes
                    .extend(query_change(way, moved, &comparison.queries.new[moved.query]));
            }
        }
        self.looks = LookTotals::all(comparison);
        self.sort();
    }

    fn sort(&mut self) {
        self.changes.sort_by(|a, b| (a.kind, &a.tool).cmp(&(b.kind, &b.tool)));
    }
}

fn query_change(way: &WayComparison, moved: &QueryMove, query: &Query) -> Option<ToolChange> {
    let Pair { old, new } = &moved.tool;
    let mut change = match way.way() {
        Way::Search if !moved.changes_rank() => return None,
        Way::Search => {
            let ranks = moved.ranks();
            ToolChange::new(&new.id, ChangeKind::Rank, ranks.old.into(), ranks.new.into())
        }
        Way::Filter => ToolChange {
            pattern: query.filter_pattern(),
            ..ToolChange::new(&new.id, ChangeKind::Filter, fate(old).into(), fate(new).into())
        },
    };
    change.query = Some(query.text.clone());
    change.stand_in = way.stand_in().map(str::to_owned);
    Some(change)
}

fn fate(tool: &ExpectedTool) -> &'static str {
    tool.miss.map_or("shown", |cause| cause.key())
}

fn compare_servers(changes: &mut Vec<ToolChange>, old: &ServerPlan, new: &ServerPlan) {
    let name = new.name();
    match (old.obstacle(), new.obstacle()) {
        (None, None) => note_change(
            changes,
            name,
            ChangeKind::Instructions,
            old.instructions(),
            new.instructions(),
        ),
        (Some(_), Some(_)) => {}
        _ => note_change(changes, name, ChangeKind::Server, server_state(old), server_state(new)),
    }
}

fn server_state(server: &ServerPlan) -> String {
    match server.obstacle() {
        Some(reason) => reason.to_string(),
        None => "ready".to_owned(),
    }
}
