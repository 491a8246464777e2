//! The differences between a prediction and what Codex sent, by tool and field.
//!
//! Codex's own tools count by name and type, since toolscope does not hold their text. Every other counts in full.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;
use serde_json::{Value, json};

use super::given::{Given, Member, members};
use crate::engine::plan::Plan;
use crate::engine::registry::{Status, Tool};
use crate::engine::release::limits::DEFAULT_SEARCH_LIMIT;
use crate::engine::text;
use crate::engine::wire::{FUNCTIONS, WireName};

/// The subject of a difference that belongs to no one tool.
pub const REQUEST: &str = "request";

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Difference {
    /// A tool's id, or [`REQUEST`].
    pub tool: String,
    /// Such as `deferred.parameters.required`. A tool is `listed`, `deferred`, `declared` or in `all_tools`.
    pub field: String,
    /// Null where that side has nothing.
    pub predicted: Value,
    pub actual: Value,
}

/// Where the model meets one tool, by the prediction and in what Codex sent.
pub struct Sides {
    pub tool: String,
    /// Of `listed`, `deferred`, `all_tools` and `declared`, those that hold.
    pub predicted: Vec<String>,
    pub sent: Vec<String>,
}

pub struct RequestComparison<'a> {
    plan: &'a Plan,
    by_wire_name: HashMap<&'a WireName, &'a Tool>,
    by_nested_name: HashMap<String, &'a Tool>,
}

/// What is known of each tool on one side, by id and then by the place where the model meets it.
type Places = BTreeMap<String, Value>;

impl<'a> RequestComparison<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        // Of two tools with one name, the first that is registered must be entered last.
        let mut tools: Vec<&Tool> = plan.tools.iter().collect();
        tools.sort_by_key(|tool| tool.status != Status::Registered);
        Self {
            plan,
            by_wire_name: tools.iter().rev().map(|&tool| (&tool.name, tool)).collect(),
            by_nested_name: tools.iter().rev().map(|&tool| (tool.name.nested(), tool)).collect(),
        }
    }

    /// The number of tools on either side, and the differences.
    pub fn of(&self, predicted: &Given, sent: &Given) -> (usize, Vec<Difference>) {
        let with_scripts = sent.all_tools.is_some();
        let sides = [predicted, sent].map(|given| self.places(given, with_scripts));
        let ids: BTreeSet<&String> = sides.iter().flat_map(Places::keys).collect();
        let mut differences = Vec::new();
        let [ours, theirs] = [predicted, sent].map(|given| {
            let Given {
                model,
                layout,
                sources,
                announcement,
                tool_namespaces_info,
                ..
            } = given;
            let shared = |id: &String, place: &str| {
                sides
                    .iter()
                    .all(|side| side.get(id).is_some_and(|at| !at[place].is_null()))
            };
            let listed = members(&given.tools)
                .map(|tool| self.id(&tool.name))
                .filter(|id| shared(id, "listed"));
            let nested = given.all_tools.iter().flatten().map(|(name, _)| self.nested_id(name));
            json!({
                "model": model,
                "layout": layout,
                "sources": sources,
                "announcement": announcement,
                "tool_namespaces_info": tool_namespaces_info,
                "order": listed.collect::<Vec<_>>().join(" "),
                "all_tools_order": nested.filter(|id| shared(id, "all_tools")).collect::<Vec<_>>().join(" "),
            })
        });
        walk(REQUEST, "", &ours, &theirs, &mut differences);
        let nowhere = json!({});
        for id in &ids {
            let [ours, theirs] = sides.each_ref().map(|side| side.get(*id).unwrap_or(&nowhere));
            walk(id, "", ours, theirs, &mut differences);
        }
        (ids.len(), differences)
    }

    pub fn sides(&self, predicted: &Given, sent: &Given) -> Vec<Sides> {
        let sides = [predicted, sent].map(|given| self.places(given, sent.all_tools.is_some()));
        let ids: BTreeSet<&String> = sides.iter().flat_map(Places::keys).collect();
        let of = |id: &String| {
            let places = |side: &Places| Some(side.get(id)?.as_object()?.keys().cloned().collect());
            let [predicted, sent] = sides.each_ref().map(|side| places(side).unwrap_or_default());
            Sides { tool: id.clone(), predicted, sent }
        };
        ids.into_iter().map(of).collect()
    }

    /// Whether `found`, the output of a search, is one that the predicted scores allow. Codex orders ties at random.
    pub fn ranking(&self, query: &str, found: &[Value]) -> Option<Difference> {
        let results = self.plan.corpus.search(query, DEFAULT_SEARCH_LIMIT, usize::MAX);
        let ranked = results.hits.iter().chain(&results.near_misses);
        let scores: HashMap<&WireName, f32> = ranked.map(|hit| (&self.plan.tools[hit.tool].name, hit.score)).collect();
        let score = |tool: Member| scores.get(&tool.name).copied().unwrap_or_default();
        let groups: Vec<Vec<f32>> = found
            .chunks(1)
            .map(|namespace| members(namespace).map(score).collect())
            .collect();
        let mut taken = groups.concat();
        taken.sort_by(|a, b| b.total_cmp(a));
        let descending = |scores: &Vec<f32>| scores.is_sorted_by(|a, b| a >= b);
        let is_allowed = taken.into_iter().eq(results.hits.iter().map(|hit| hit.score))
            && groups.iter().all(descending)
            && descending(&groups.iter().filter_map(|group| group.first().copied()).collect());
        let ids = |specs: &[Value]| members(specs).map(|tool| self.id(&tool.name)).collect::<Value>();
        (!is_allowed).then(|| Difference {
            tool: self.plan.search_tool().id.to_string(),
            field: format!("ranking of {query:?}"),
            predicted: ids(&self
                .plan
                .search_output(&results.hits)
                .iter()
                .map(|spec| json!(spec))
                .collect::<Vec<_>>()),
            actual: ids(found),
        })
    }

    /// Whether the plan has the name as one of Codex's own tools, or else no server could have brought it.
    pub fn is_builtin(&self, name: &WireName) -> bool {
        self.by_wire_name
            .get(name)
            .map_or(!name.namespace.starts_with("mcp__"), |tool| tool.is_builtin())
    }

    fn nested_is_builtin(&self, name: &str) -> bool {
        self.by_nested_name
            .get(name)
            .map_or(!name.starts_with("mcp__"), |tool| tool.is_builtin())
    }

    fn id(&self, name: &WireName) -> String {
        self.by_wire_name
            .get(name)
            .map_or_else(|| name.to_string(), |tool| tool.id.to_string())
    }

    fn nested_id(&self, name: &str) -> String {
        let (namespace, bare) = name.rsplit_once("__").unwrap_or((FUNCTIONS, name));
        self.by_nested_name
            .get(name)
            .map_or_else(|| format!("{namespace}.{bare}"), |tool| tool.id.to_string())
    }

    fn places(&self, given: &Given, with_scripts: bool) -> Places {
        let mut places = Places::new();
        for (place, specs) in [("listed", &given.tools), ("deferred", &given.deferred)] {
            for tool in members(specs) {
                places.entry(self.id(&tool.name)).or_default()[place] = self.definition(&tool);
            }
        }
        for (name, description) in given.all_tools.iter().flatten().filter(|_| with_scripts) {
            let entry = if self.nested_is_builtin(name) {
                json!("(present)")
            } else {
                json!(description)
            };
            places.entry(self.nested_id(name)).or_default()["all_tools"] = entry;
        }
        for (name, block) in given
            .declared()
            .into_iter()
            .filter(|(name, _)| !self.nested_is_builtin(name))
        {
            places.entry(self.nested_id(name)).or_default()["declared"] = block.into();
        }
        places
    }

    fn definition(&self, tool: &Member) -> Value {
        if self.is_builtin(&tool.name) && tool.spec["type"] != "web_search" {
            return json!({"type": tool.spec["type"]});
        }
        let mut definition = tool.spec.clone();
        if let (Some(fields), Some(namespace)) = (definition.as_object_mut(), tool.namespace) {
            fields.insert("namespace_description".to_owned(), namespace["description"].clone());
        }
        definition
    }
}

fn walk(tool: &str, field: &str, predicted: &Value, actual: &Value, differences: &mut Vec<Difference>) {
    if let (Some(ours), Some(theirs)) = (predicted.as_object(), actual.as_object()) {
        for key in ours.keys().chain(theirs.keys().filter(|key| !ours.contains_key(*key))) {
            let field = if field.is_empty() {
                key.clone()
            } else {
                format!("{field}.{key}")
            };
            walk(tool, &field, &predicted[key], &actual[key], differences);
        }
    } else if predicted != actual {
        let (tool, field) = (tool.to_owned(), field.to_owned());
        differences.push(Difference {
            tool,
            field,
            predicted: predicted.clone(),
            actual: actual.clone(),
        });
    }
}

impl Difference {
    /// The prediction and what Codex sent, each on one short line that starts near where the two part.
    pub fn excerpts(&self) -> [String; 2] {
        const LEAD_BYTES: usize = 30;
        const SHOWN_BYTES: usize = 140;
        let sides = [&self.predicted, &self.actual].map(|value| match value {
            Value::Null => "(nothing)".to_owned(),
            Value::String(text) => text.clone(),
            _ => value.to_string(),
        });
        let common = std::iter::zip(sides[0].bytes(), sides[1].bytes())
            .take_while(|(a, b)| a == b)
            .count();
        let start = text::head(&sides[0], common.saturating_sub(LEAD_BYTES)).len();
        sides.map(|side| {
            let shown = text::head(&side[start..], SHOWN_BYTES);
            let ellipsis = |is_cut| if is_cut { "…" } else { "" };
            format!(
                "{}{}{}",
                ellipsis(start > 0),
                text::printable(shown),
                ellipsis(start + shown.len() < side.len())
            )
        })
    }
}
