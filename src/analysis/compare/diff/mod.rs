//! Finds what changed for the model between two plans.

pub mod align;
mod change;
mod pairing;
mod tool;

pub use change::{ChangeKind, ToolChange};

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;
use serde_json::{Value, json};

use crate::analysis::tune::queries::Query;
use crate::engine::plan::{Plan, Way};
use crate::engine::registry::ServerPlan;
use change::note_change;
use pairing::MatchedTools;
use tool::tool_changes;

/// The subject of a change that belongs to no single tool or server.
const REQUEST: &str = "request";

pub struct Diff {
    pairing: MatchedTools,
    /// The changes are sorted by kind, and then by tool.
    pub changes: Vec<ToolChange>,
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

        let mut diff = Self { pairing, changes };
        diff.sort();
        diff
    }

    /// Adds the changes in rank of the tools that the queries expect, and returns the names that neither plan knows.
    /// For a model without `tool_search`, these are the ranks on a model that has it.
    pub fn rank(&mut self, old: &Arc<Plan>, new: &Arc<Plan>, queries: &[Query]) -> BTreeSet<Arc<str>> {
        let (old_searching, _) = old.for_way(Way::Search);
        let (new_searching, _) = new.for_way(Way::Search);

        let mut unknown = BTreeSet::new();
        for query in queries.iter().filter(|query| !query.text.is_empty()) {
            let mut expected = BTreeSet::new();
            for name in &query.expect {
                match self.pairing.ids_of(name, old, new) {
                    Some(ids) => expected.insert(ids),
                    None => unknown.insert(name.clone()),
                };
            }

            for ids in expected {
                let before = rank_of(&old_searching, &query.text, &ids.old);
                let after = rank_of(&new_searching, &query.text, &ids.new);
                if before != after {
                    let change = ToolChange::new(&ids.new, ChangeKind::Rank, before.into(), after.into());
                    self.changes
                        .push(ToolChange { query: Some(query.text.clone()), ..change });
                }
            }
        }
        self.sort();
        unknown
    }

    fn sort(&mut self) {
        self.changes.sort_by(|a, b| (a.kind, &a.tool).cmp(&(b.kind, &b.tool)));
    }
}

fn rank_of(plan: &Plan, query: &str, id: &str) -> Option<usize> {
    let standing = plan.corpus.standing(query, plan.position(id)?)?;
    Some(standing.rank())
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
