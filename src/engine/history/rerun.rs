//! Runs a past search again on the current tools, and says what has changed.

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::item::arguments::{SearchArguments, SearchError};
use super::item::declared;
use crate::engine::plan::Plan;
use crate::engine::registry::{Tool, ToolIndex};
use crate::engine::wire::WireName;

#[derive(Clone, Debug, PartialEq)]
pub struct PastSearch {
    pub arguments: Result<SearchArguments, SearchError>,
    /// The `tools` of its output, if it has one.
    pub returned: Option<Value>,
}

/// How a tool does in a search now, compared with how it did in the past. Ranks count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shift {
    /// The search returned it then, and still does.
    Same { rank: usize },
    /// The search still returns it, but with another description or other parameters.
    Redefined { rank: usize },
    /// The search returns it now, and did not then.
    New { rank: usize },
    /// It still matches the query, but other tools fill the limit.
    BelowLimit { rank: usize },
    /// It shares no word with the query any more.
    NoLongerMatches,
    /// Codex has the tool, but the search does not cover it.
    NotIndexed,
    /// Codex does not have the tool any more.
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

    /// The current hits in order, and then the tools that the search no longer returns.
    pub fn rerun(&self, plan: &Plan) -> Vec<(WireName, Shift)> {
        let Ok(SearchArguments { query, limit }) = &self.arguments else {
            return Vec::new();
        };
        let past_tools = declared::tools(self.returned.as_ref().unwrap_or(&Value::Null));
        let past_specs: IndexMap<_, _> = past_tools.into_iter().map(|tool| (tool.name, tool.spec)).collect();

        let mut shifts = IndexMap::new();
        for (index, hit) in plan.corpus.search(query, *limit, 0).hits.iter().enumerate() {
            let rank = index + 1;
            let tool = &plan.tools[hit.tool];
            let shift = match past_specs.get(&tool.name) {
                Some(past_spec) if is_redefined(tool, past_spec) => Shift::Redefined { rank },
                Some(_) => Shift::Same { rank },
                None => Shift::New { rank },
            };
            shifts.insert(tool.name.clone(), shift);
        }
        for name in past_specs.into_keys() {
            shifts
                .entry(name)
                .or_insert_with_key(|name| why_not_returned(plan, query, name));
        }
        shifts.into_iter().collect()
    }
}

fn is_redefined(tool: &Tool, past_spec: &Value) -> bool {
    // toolscope has only a placeholder for the text of Codex's own tools, so there is nothing to compare.
    if tool.is_builtin() {
        return false;
    }
    let spec = json!(tool.spec());
    spec["description"] != past_spec["description"] || spec["parameters"] != past_spec["parameters"]
}

fn why_not_returned(plan: &Plan, query: &str, name: &WireName) -> Shift {
    let position = plan
        .tools
        .iter()
        .position(|tool| tool.is_registered() && tool.name == *name);
    let Some(tool) = position.map(ToolIndex::new) else {
        return Shift::Gone;
    };
    if plan.corpus.doc_of(tool).is_none() {
        return Shift::NotIndexed;
    }
    match plan.corpus.standing(query, tool) {
        Some(standing) => Shift::BelowLimit { rank: standing.better + 1 },
        None => Shift::NoLongerMatches,
    }
}
