//! A past search, run again on today's tools.

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::read::arguments::{SearchArguments, SearchError};
use super::read::declared;
use crate::engine::plan::Plan;
use crate::engine::registry::ToolIndex;
use crate::engine::wire::WireName;

#[derive(Clone, Debug, PartialEq)]
pub struct PastSearch {
    pub arguments: Result<SearchArguments, SearchError>,
    /// The `tools` of its output, if it has one.
    pub returned: Option<Value>,
}

/// How one tool fares in a search today, against how it fared then. Ranks count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shift {
    Same {
        rank: usize,
    },
    /// Still returned, with another description or other parameters.
    Redefined {
        rank: usize,
    },
    New {
        rank: usize,
    },
    BelowLimit {
        rank: usize,
    },
    NoLongerMatches,
    /// Codex has the tool, and the search does not cover it.
    NotIndexed,
    Gone,
}

impl PastSearch {
    pub fn new(call: &Value, output: Option<Value>) -> Self {
        let returned = output.and_then(|mut output| output.get_mut("tools").map(Value::take));
        Self {
            arguments: SearchArguments::parse(&call["arguments"]),
            returned,
        }
    }

    /// Today's hits in order, then the tools that the search no longer returns.
    pub fn rerun(&self, plan: &Plan) -> Vec<(WireName, Shift)> {
        let Ok(SearchArguments { query, limit }) = &self.arguments else {
            return Vec::new();
        };
        let past = self.returned.iter().flat_map(declared::tools);
        let mut past: IndexMap<_, _> = past.map(|tool| (tool.name, tool.spec)).collect();
        let mut shifts = Vec::new();
        for (hit, rank) in plan.corpus.search(query, *limit, 0).hits.iter().zip(1..) {
            let tool = &plan.tools[hit.tool];
            let today = json!(tool.spec());
            // Only a placeholder stands for the text of Codex's own tools.
            let differs = |then: &Value| {
                !tool.is_builtin() && ["description", "parameters"].iter().any(|key| then[key] != today[key])
            };
            let shift = match past.shift_remove(&tool.name) {
                Some(then) if differs(then) => Shift::Redefined { rank },
                Some(_) => Shift::Same { rank },
                None => Shift::New { rank },
            };
            shifts.push((tool.name.clone(), shift));
        }
        shifts.extend(past.into_keys().map(|name| (name.clone(), lost(plan, query, &name))));
        shifts
    }
}

fn lost(plan: &Plan, query: &str, name: &WireName) -> Shift {
    match plan
        .tools
        .iter()
        .position(|tool| tool.is_registered() && tool.name == *name)
        .map(ToolIndex::new)
    {
        None => Shift::Gone,
        Some(tool) if plan.corpus.doc_of(tool).is_none() => Shift::NotIndexed,
        Some(tool) => match plan.corpus.standing(query, tool) {
            Some(standing) => Shift::BelowLimit { rank: standing.better + 1 },
            None => Shift::NoLongerMatches,
        },
    }
}
