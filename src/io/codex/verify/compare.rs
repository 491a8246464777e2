//! Compares a prediction with what Codex sent, tool by tool.
//!
//! Codex's own tools are compared by name and type alone, since toolscope does not hold their text.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Map, Value, json};

use super::difference::{Difference, push_differences};
use super::given::Given;
use super::specs::{Member, members, members_of};
use crate::engine::plan::Plan;
use crate::engine::registry::Tool;
use crate::engine::release::limits::DEFAULT_SEARCH_LIMIT;
use crate::engine::search::Results;
use crate::engine::wire::{FUNCTIONS, WireName};

/// The subject of a difference that belongs to no one tool.
pub const REQUEST: &str = "request";
const MCP_PREFIX: &str = "mcp__";

/// Where the model meets one tool on each side: any of `listed`, `deferred`, `all_tools` and `declared`.
pub struct Sides {
    pub tool: String,
    pub predicted: Vec<String>,
    pub sent: Vec<String>,
}

pub struct RequestComparison<'a> {
    plan: &'a Plan,
    by_wire_name: HashMap<&'a WireName, &'a Tool>,
    by_nested_name: HashMap<String, &'a Tool>,
}

/// What one side shows of a tool, by the place where the model meets it.
type Places = Map<String, Value>;

#[derive(Default)]
struct BothSides {
    predicted: Places,
    sent: Places,
}

impl<'a> RequestComparison<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        // Of several tools with one name, the first registered one keeps it.
        let mut tools: Vec<&Tool> = plan.tools.iter().collect();
        tools.sort_by_key(|tool| !tool.is_registered());
        let mut by_wire_name = HashMap::new();
        let mut by_nested_name = HashMap::new();
        for tool in tools {
            by_wire_name.entry(&tool.name).or_insert(tool);
            by_nested_name.entry(tool.name.nested()).or_insert(tool);
        }
        Self { plan, by_wire_name, by_nested_name }
    }

    /// Returns the number of tools that either side has, and the differences.
    pub fn compare(&self, predicted: &Given, sent: &Given) -> (usize, Vec<Difference>) {
        let tools = self.tools_of_both(predicted, sent);
        let tool_count = tools.len();
        let mut differences = Vec::new();

        let predicted_request = self.request_fields(predicted, &tools);
        let sent_request = self.request_fields(sent, &tools);
        push_differences(REQUEST, "", &predicted_request, &sent_request, &mut differences);
        for (id, sides) in tools {
            push_differences(&id, "", &sides.predicted.into(), &sides.sent.into(), &mut differences);
        }
        (tool_count, differences)
    }

    pub fn sides(&self, predicted: &Given, sent: &Given) -> Vec<Sides> {
        let mut all_sides = Vec::new();
        for (tool, sides) in self.tools_of_both(predicted, sent) {
            all_sides.push(Sides {
                tool,
                predicted: sides.predicted.keys().cloned().collect(),
                sent: sides.sent.keys().cloned().collect(),
            });
        }
        all_sides
    }

    /// Returns a difference unless `found`, the output of a search, is one that the predicted scores allow.
    pub fn compare_ranking(&self, query: &str, found: &[Value]) -> Option<Difference> {
        let results = self.plan.corpus.search(query, DEFAULT_SEARCH_LIMIT, usize::MAX);
        if self.scores_allow(&results, found) {
            return None;
        }
        let predicted: Vec<Value> = self
            .plan
            .search_output(&results.hits)
            .iter()
            .map(|spec| json!(spec))
            .collect();
        Some(Difference {
            tool: self.plan.search_tool().id.to_string(),
            field: format!("ranking of {query:?}"),
            predicted: self.ids(&predicted).into(),
            actual: self.ids(found).into(),
        })
    }

    /// Codex orders ties at random, so this compares the predicted scores of the tools and not the tools themselves.
    fn scores_allow(&self, results: &Results, found: &[Value]) -> bool {
        let ranked = results.hits.iter().chain(&results.near_misses);
        let scores: HashMap<&WireName, f32> = ranked.map(|hit| (&self.plan.tools[hit.tool].name, hit.score)).collect();
        let score_of = |tool: &Member| scores.get(&tool.name).copied().unwrap_or(0.0);

        let mut found_scores = Vec::new();
        let mut best_of_each_namespace = Vec::new();
        for namespace in found {
            let namespace_scores: Vec<f32> = members_of(namespace).iter().map(score_of).collect();
            if !is_descending(&namespace_scores) {
                return false;
            }
            if let Some(&best) = namespace_scores.first() {
                best_of_each_namespace.push(best);
            }
            found_scores.extend(namespace_scores);
        }

        found_scores.sort_by(|left, right| right.total_cmp(left));
        let predicted_scores: Vec<f32> = results.hits.iter().map(|hit| hit.score).collect();
        found_scores == predicted_scores && is_descending(&best_of_each_namespace)
    }

    /// Whether the name is one of Codex's own tools. A name that the plan lacks is, unless a server could have it.
    pub fn is_builtin(&self, name: &WireName) -> bool {
        match self.by_wire_name.get(name) {
            Some(tool) => tool.is_builtin(),
            None => !name.namespace.starts_with(MCP_PREFIX),
        }
    }

    fn is_builtin_nested(&self, name: &str) -> bool {
        match self.by_nested_name.get(name) {
            Some(tool) => tool.is_builtin(),
            None => !name.starts_with(MCP_PREFIX),
        }
    }

    fn id(&self, name: &WireName) -> String {
        match self.by_wire_name.get(name) {
            Some(tool) => tool.id.to_string(),
            None => name.to_string(),
        }
    }

    fn ids(&self, specs: &[Value]) -> Vec<String> {
        members(specs).iter().map(|tool| self.id(&tool.name)).collect()
    }

    fn id_of_nested(&self, name: &str) -> String {
        if let Some(tool) = self.by_nested_name.get(name) {
            return tool.id.to_string();
        }
        let (namespace, bare_name) = name.rsplit_once("__").unwrap_or((FUNCTIONS, name));
        format!("{namespace}.{bare_name}")
    }

    /// Every tool of either side, by id.
    fn tools_of_both(&self, predicted: &Given, sent: &Given) -> BTreeMap<String, BothSides> {
        let mut tools = BTreeMap::<String, BothSides>::new();
        // If Codex did not print `ALL_TOOLS`, its entries are left out of the prediction as well.
        let predicted_entries = if sent.all_tools.is_some() {
            script_entries(predicted)
        } else {
            &[]
        };
        for (id, places) in self.places_by_id(predicted, predicted_entries) {
            tools.entry(id).or_default().predicted = places;
        }
        for (id, places) in self.places_by_id(sent, script_entries(sent)) {
            tools.entry(id).or_default().sent = places;
        }
        tools
    }

    fn places_by_id(&self, given: &Given, script_entries: &[(String, String)]) -> BTreeMap<String, Places> {
        let mut tools = BTreeMap::<String, Places>::new();
        let mut add = |id: String, place: &str, shown: Value| {
            tools.entry(id).or_default().insert(place.to_owned(), shown);
        };
        for tool in members(&given.tools) {
            add(self.id(&tool.name), "listed", self.definition(&tool));
        }
        for tool in members(&given.deferred) {
            add(self.id(&tool.name), "deferred", self.definition(&tool));
        }
        for (name, description) in script_entries {
            let shown = if self.is_builtin_nested(name) {
                "(present)"
            } else {
                description
            };
            add(self.id_of_nested(name), "all_tools", shown.into());
        }
        for (name, block) in given.declared() {
            if !self.is_builtin_nested(name) {
                add(self.id_of_nested(name), "declared", block.into());
            }
        }
        tools
    }

    /// The part of a tool's spec that is compared.
    fn definition(&self, tool: &Member) -> Value {
        if self.is_builtin(&tool.name) && tool.spec["type"] != "web_search" {
            return json!({"type": tool.spec["type"]});
        }
        let mut definition = tool.spec.clone();
        if let Some(namespace) = tool.namespace
            && let Some(fields) = definition.as_object_mut()
        {
            fields.insert("namespace_description".to_owned(), namespace["description"].clone());
        }
        definition
    }

    /// What is compared of the request as a whole. Only the tools that both sides have count for an order, so that a
    /// missing tool is reported once.
    fn request_fields(&self, given: &Given, tools: &BTreeMap<String, BothSides>) -> Value {
        let order = |mut ids: Vec<String>, place: &str| {
            ids.retain(|id| tools.get(id).is_some_and(|sides| sides.both_have(place)));
            ids.join(" ")
        };
        let nested_ids = script_entries(given)
            .iter()
            .map(|(name, _)| self.id_of_nested(name))
            .collect();
        json!({
            "model": given.model,
            "layout": given.layout,
            "sources": given.sources,
            "announcement": given.announcement,
            "tool_namespaces_info": given.tool_namespaces_info,
            "order": order(self.ids(&given.tools), "listed"),
            "all_tools_order": order(nested_ids, "all_tools"),
        })
    }
}

impl BothSides {
    fn both_have(&self, place: &str) -> bool {
        self.predicted.contains_key(place) && self.sent.contains_key(place)
    }
}

fn script_entries(given: &Given) -> &[(String, String)] {
    given.all_tools.as_deref().unwrap_or_default()
}

fn is_descending(scores: &[f32]) -> bool {
    scores.is_sorted_by(|left, right| left >= right)
}
