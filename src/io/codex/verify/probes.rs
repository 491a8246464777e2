//! The calls that the scripted model makes to draw out what a request does not show, and their answers.

use std::collections::{BTreeSet, HashSet};

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::given::{Given, items, text};
use crate::engine::plan::Plan;
use crate::engine::registry::{Tool, ToolIndex};
use crate::engine::release::limits::DEFAULT_SEARCH_LIMIT;

/// The most that Codex may let one script print. It must be allowed in the config as well.
pub const OUTPUT_TOKENS: usize = 250_000;
/// How much of `ALL_TOOLS` one script is meant to print: far enough under that limit for entries of uneven size.
const SHARE_BYTES: usize = 200_000;
const SAMPLED_TOOLS: usize = 24;
const EVERYTHING: &str = "everything";

#[derive(Clone)]
pub struct Probes {
    /// Those that the user pinned, then those made from the tools.
    pub queries: Vec<String>,
    /// Words of which every deferred tool has one.
    dragnet: BTreeSet<String>,
    scripts: usize,
}

impl Probes {
    pub fn new(plan: &Plan, pinned: &[String]) -> Self {
        let deferred: Vec<&Tool> = plan.tools.iter().filter(|tool| tool.placement.indexed).collect();
        let sample = deferred.iter().step_by(deferred.len().div_ceil(SAMPLED_TOOLS).max(1));
        let queries = pinned.iter().cloned().chain(sample.flat_map(|tool| queries_for(tool)));
        let queries: IndexSet<String> = queries.filter(|query| !query.trim().is_empty()).collect();

        // Tools that the plan does not defer are looked for too, in case Codex does.
        let own = plan
            .tools
            .iter()
            .filter(|tool| tool.is_builtin())
            .flat_map(|tool| [&tool.name.name, &tool.name.namespace]);
        let servers = plan.servers.iter().map(|server| server.name().to_owned());
        let mut dragnet: BTreeSet<String> = own.map(ToString::to_string).chain(servers).collect();
        let caught = plan.corpus.search(&joined(&dragnet), usize::MAX, 0).hits;
        let caught: HashSet<ToolIndex> = caught.iter().map(|hit| hit.tool).collect();
        let missed =
            ToolIndex::enumerate(&plan.tools).filter(|(at, tool)| tool.placement.indexed && !caught.contains(at));
        dragnet.extend(missed.map(|(_, tool)| tool.name.flat()));

        let bytes: usize = plan.all_tools().entries.iter().map(|entry| entry.text.len()).sum();
        Self {
            queries: queries.into_iter().collect(),
            dragnet,
            scripts: 1 + bytes / SHARE_BYTES,
        }
    }

    /// The model's one turn, in answer to the first request.
    pub fn calls(&self, request: &Value) -> Vec<Value> {
        let given = Given::requested(request);
        let rows = given.announcement.iter().flat_map(|announcement| announcement.lines());
        let announced = rows
            .filter_map(|row| row.strip_prefix("- ")?.split(':').next())
            .map(str::to_owned);
        let dragnet = self.dragnet.iter().cloned().chain(announced).collect();
        let mut calls = vec![search_call(EVERYTHING, &joined(&dragnet), u32::MAX as usize)];
        calls.extend((0..self.queries.len()).map(|at| self.query_call(at)));
        if given.exec().is_some() {
            calls.extend((0..self.scripts).map(|share| self.script_call(share)));
        }
        calls
    }

    pub fn query_call(&self, at: usize) -> Value {
        search_call(&format!("s{at}"), &self.queries[at], DEFAULT_SEARCH_LIMIT)
    }

    fn script_call(&self, share: usize) -> Value {
        let options = json!({"max_output_tokens": OUTPUT_TOKENS, "yield_time_ms": 60_000});
        let entries = "ALL_TOOLS.map((tool, at) => [at, tool.name, tool.description])";
        let input = format!(
            "// @exec: {options}\ntext({entries}.filter(([at]) => at % {} == {share}))",
            self.scripts
        );
        json!({"type": "custom_tool_call", "call_id": format!("x{share}"), "name": "exec", "input": input})
    }

    /// The `tools` that a query returned.
    pub fn found(request: &Value, query: usize) -> &[Value] {
        items(&output(request, &format!("s{query}"))["tools"]).as_slice()
    }

    pub fn every_deferred_tool(request: &Value) -> &[Value] {
        items(&output(request, EVERYTHING)["tools"]).as_slice()
    }

    pub fn were_answered(request: &Value) -> bool {
        !output(request, EVERYTHING).is_null()
    }

    pub fn all_tools(&self, request: &Value) -> Option<Vec<(String, String)>> {
        let mut entries: Vec<(usize, String, String)> = Vec::new();
        for share in 0..self.scripts {
            let printed = items(&output(request, &format!("x{share}"))["output"]).last()?;
            entries.extend(serde_json::from_str::<Vec<_>>(text(&printed["text"])).ok()?);
        }
        entries.sort();
        Some(
            entries
                .into_iter()
                .map(|(_, name, description)| (name, description))
                .collect(),
        )
    }
}

/// A tool's name as a person would say it, and the opening of its description.
fn queries_for(tool: &Tool) -> [String; 2] {
    let description = tool.entry().map_or("", |entry| &entry.description);
    [
        tool.name.name.replace('_', " "),
        description.split_whitespace().take(6).collect::<Vec<_>>().join(" "),
    ]
}

fn joined(words: &BTreeSet<String>) -> String {
    words.iter().map(String::as_str).collect::<Vec<_>>().join(" ")
}

fn search_call(id: &str, query: &str, limit: usize) -> Value {
    json!({"type": "tool_search_call", "call_id": id, "execution": "client", "arguments": {"query": query, "limit": limit}})
}

fn output<'a>(request: &'a Value, id: &str) -> &'a Value {
    let is_it = |item: &&Value| item["call_id"] == id && text(&item["type"]).ends_with("_output");
    items(&request["input"]).find(is_it).unwrap_or(&Value::Null)
}
