//! The calls that the scripted model makes to draw out what a request does not show, and their answers.

use std::collections::{BTreeSet, HashSet};

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::given::Given;
use super::specs::{before, items, text};
use crate::engine::plan::Plan;
use crate::engine::registry::{Tool, ToolIndex};
use crate::engine::release::limits::DEFAULT_SEARCH_LIMIT;

/// How many tokens Codex is asked to let one script print. The config must allow as many.
pub const OUTPUT_TOKENS: usize = 250_000;
/// How much of `ALL_TOOLS` one script should print. It is far under that limit, since entries differ in size.
const BYTES_PER_SCRIPT: usize = 200_000;
/// Queries are made from at most this many tools.
const MAX_SAMPLED_TOOLS: usize = 24;
const DESCRIPTION_QUERY_WORDS: usize = 6;
/// The call id of the search that finds every deferred tool.
const CATCH_ALL_ID: &str = "everything";

#[derive(Clone)]
pub struct Probes {
    /// The user's pinned queries, followed by those made from the tools.
    pub queries: Vec<String>,
    /// Every deferred tool has at least one of these words.
    catch_all_words: BTreeSet<String>,
    /// How many scripts share the printing of `ALL_TOOLS`.
    scripts: usize,
}

impl Probes {
    pub fn new(plan: &Plan, pinned: &[String]) -> Self {
        let deferred: Vec<&Tool> = plan.tools.iter().filter(|tool| tool.placement.indexed).collect();
        let step = deferred.len().div_ceil(MAX_SAMPLED_TOOLS).max(1);
        let mut queries: IndexSet<String> = pinned.iter().cloned().collect();
        for tool in deferred.iter().step_by(step) {
            queries.extend(queries_for(tool));
        }
        queries.retain(|query| !query.trim().is_empty());

        let all_tools_bytes: usize = plan.all_tools().entries.iter().map(|entry| entry.text.len()).sum();
        Self {
            queries: queries.into_iter().collect(),
            catch_all_words: catch_all_words(plan),
            scripts: 1 + all_tools_bytes / BYTES_PER_SCRIPT,
        }
    }

    /// Probes without a plan, for a setup with few tools. Every deferred tool must have one of the words.
    pub fn for_words(catch_all_words: BTreeSet<String>) -> Self {
        Self { queries: Vec::new(), catch_all_words, scripts: 1 }
    }

    /// All that the requests of a turn with these probes show, or `None` if the probes were not answered.
    pub fn read(&self, requests: &[Value]) -> Option<Given> {
        let answers = requests.iter().find(|request| Self::were_answered(request))?;
        Some(self.complete(Given::requested(&requests[0]), answers))
    }

    /// The calls of the model's one turn, in answer to the first request.
    pub fn calls(&self, request: &Value) -> Vec<Value> {
        let given = Given::requested(request);
        // Codex may announce a namespace that the plan does not know.
        let mut words = self.catch_all_words.clone();
        for row in given.announcement.as_deref().unwrap_or_default().lines() {
            if let Some(announced) = row.strip_prefix("- ") {
                words.insert(before(announced, ":").to_owned());
            }
        }

        let mut calls = vec![search_call(CATCH_ALL_ID, &joined(&words), u32::MAX as usize)];
        calls.extend((0..self.queries.len()).map(|index| self.query_call(index)));
        if given.exec().is_some() {
            calls.extend((0..self.scripts).map(|index| self.script_call(index)));
        }
        calls
    }

    pub fn query_call(&self, index: usize) -> Value {
        search_call(&query_id(index), &self.queries[index], DEFAULT_SEARCH_LIMIT)
    }

    /// A script that prints its share of `ALL_TOOLS`, each entry with its position.
    fn script_call(&self, index: usize) -> Value {
        let scripts = self.scripts;
        let options = json!({"max_output_tokens": OUTPUT_TOKENS, "yield_time_ms": 60_000});
        let entries = "ALL_TOOLS.map((tool, at) => [at, tool.name, tool.description])";
        let input = format!("// @exec: {options}\ntext({entries}.filter(([at]) => at % {scripts} == {index}))");
        json!({"type": "custom_tool_call", "call_id": script_id(index), "name": "exec", "input": input})
    }

    pub fn were_answered(request: &Value) -> bool {
        !call_output(request, CATCH_ALL_ID).is_null()
    }

    /// The `tools` that the query at this position returned.
    pub fn found(answers: &Value, index: usize) -> &[Value] {
        items(&call_output(answers, &query_id(index))["tools"])
    }

    /// Adds the deferred tools and `ALL_TOOLS`, as the probes found them, to what the first request gave.
    pub fn complete(&self, mut given: Given, answers: &Value) -> Given {
        given.deferred = items(&call_output(answers, CATCH_ALL_ID)["tools"]).to_vec();
        given.all_tools = match given.exec() {
            Some(_) => self.printed_entries(answers),
            None => Some(Vec::new()),
        };
        given
    }

    /// What Codex answered to the first script that did not print its share.
    pub fn script_failure<'a>(&self, answers: &'a Value) -> Option<&'a str> {
        let mut answers = (0..self.scripts).map(|index| script_answer(answers, index));
        answers.find(|answer| read_share(answer).is_none())
    }

    /// The names and descriptions in `ALL_TOOLS`, or `None` if some script did not print its share.
    fn printed_entries(&self, answers: &Value) -> Option<Vec<(String, String)>> {
        let mut entries = Vec::new();
        for index in 0..self.scripts {
            entries.extend(read_share(script_answer(answers, index))?);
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

/// The last text in the output of the script at this position.
fn script_answer(answers: &Value, index: usize) -> &str {
    let output = &call_output(answers, &script_id(index))["output"];
    match items(output).last() {
        Some(item) => text(&item["text"]),
        None => text(output),
    }
}

/// The position, name and description of each entry that a script printed.
fn read_share(printed: &str) -> Option<Vec<(usize, String, String)>> {
    serde_json::from_str(printed).ok()
}

/// The names of all servers and built-in tools, even those that the plan does not defer, in case Codex does. A deferred
/// tool that none of these finds adds its own name.
fn catch_all_words(plan: &Plan) -> BTreeSet<String> {
    let mut words: BTreeSet<String> = plan.servers.iter().map(|server| server.name().to_owned()).collect();
    for tool in plan.tools.iter().filter(|tool| tool.is_builtin()) {
        words.insert(tool.name.name.to_string());
        words.insert(tool.name.namespace.to_string());
    }

    let results = plan.corpus.search(&joined(&words), usize::MAX, 0);
    let found: HashSet<ToolIndex> = results.hits.iter().map(|hit| hit.tool).collect();
    for (index, tool) in ToolIndex::enumerate(&plan.tools) {
        if tool.placement.indexed && !found.contains(&index) {
            words.insert(tool.name.flat());
        }
    }
    words
}

/// A tool's name as a person would say it, and the opening of its description.
fn queries_for(tool: &Tool) -> [String; 2] {
    let description = tool.entry().map_or("", |entry| &entry.description);
    let opening: Vec<&str> = description.split_whitespace().take(DESCRIPTION_QUERY_WORDS).collect();
    [tool.name.name.replace('_', " "), opening.join(" ")]
}

fn joined(words: &BTreeSet<String>) -> String {
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    words.join(" ")
}

pub fn query_id(index: usize) -> String {
    format!("s{index}")
}

fn script_id(index: usize) -> String {
    format!("x{index}")
}

fn search_call(id: &str, query: &str, limit: usize) -> Value {
    let arguments = json!({"query": query, "limit": limit});
    json!({"type": "tool_search_call", "call_id": id, "execution": "client", "arguments": arguments})
}

/// The item that answers a call, or null.
pub fn call_output<'a>(request: &'a Value, call_id: &str) -> &'a Value {
    items(&request["input"])
        .iter()
        .find(|item| item["call_id"] == call_id && text(&item["type"]).ends_with("_output"))
        .unwrap_or(&Value::Null)
}
