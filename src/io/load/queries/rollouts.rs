//! Takes labelled queries from a history, where a search or a filter that led to a call says which tool was meant.

use std::collections::{HashMap, HashSet};

use crate::analysis::tune::queries::Query;
use crate::engine::code_mode::{called_tools, filter_pattern_in};
use crate::engine::history::{History, HistoryRow, RowKind, SearchArguments, Speaker, View};
use crate::engine::input::Problem;
use crate::engine::plan::{NameMatch, Plan};
use crate::engine::registry::Tool;
use crate::engine::wire::WireName;
use crate::io::rollout::HistoryReader;

/// Each search or filter that led to a call before the user spoke again, with the tools that were called.
pub fn labelled_searches(mut reader: HistoryReader, plan: &Plan) -> Result<Vec<Query>, Problem> {
    let loaded = reader.finish()?;
    let mut labeller = Labeller {
        history: &loaded.history,
        plan,
        queries: Vec::new(),
        latest_search: None,
        returned_by: HashMap::new(),
        known_tools: HashSet::new(),
        filters: Vec::new(),
        called_from_scripts: HashSet::new(),
    };

    for row in loaded.history.rows(View::Written) {
        if row.is_kept_by_compaction {
            continue;
        }
        if row.speaker == Some(Speaker::User) {
            labeller.start_turn();
        } else if row.kind == RowKind::SearchCall {
            let call = loaded.item(View::Written, row.index)?;
            if let Ok(arguments) = SearchArguments::parse(&call["arguments"]) {
                labeller.add_search(&row, arguments.query);
            }
        } else if is_script(&row) {
            let call = loaded.item(View::Written, row.index)?;
            labeller.add_script(&row, call["input"].as_str().unwrap_or_default());
        } else if row.kind == RowKind::CustomOutput
            && let Some(filter) = labeller.filter_answered_by(&row)
        {
            filter.output = loaded.item(View::Written, row.index)?["output"].to_string();
        } else if matches!(row.kind, RowKind::FunctionCall | RowKind::CustomCall)
            && let Some(tool) = &row.tool
        {
            labeller.add_call(tool);
        }
    }

    let mut queries = labeller.queries;
    queries.retain(|query| !query.expect.is_empty());
    Ok(queries)
}

fn is_script(row: &HistoryRow) -> bool {
    let is_exec = |tool: &WireName| tool.is_plain() && &*tool.name == "exec";
    row.kind == RowKind::CustomCall && row.tool.as_ref().is_some_and(is_exec)
}

/// A script that filtered `ALL_TOOLS`.
struct PastFilter {
    query: usize,
    call_id: Option<String>,
    /// What it printed, as JSON.
    output: String,
}

impl PastFilter {
    fn has_printed(&self, name: &str) -> bool {
        let mut words = self
            .output
            .split("\\n")
            .flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_'));
        words.any(|word| word == name)
    }
}

/// Matches the calls of a history to its searches. A search is known by its index in `queries`.
struct Labeller<'a> {
    history: &'a History,
    plan: &'a Plan,
    queries: Vec<Query>,
    /// The latest search of this turn.
    latest_search: Option<usize>,
    /// For each tool that has not been called since, the latest search of this turn that returned it.
    returned_by: HashMap<WireName, usize>,
    /// The tools that any search has returned, or that the model has guessed before.
    known_tools: HashSet<WireName>,
    /// The filters of this turn.
    filters: Vec<PastFilter>,
    /// Only the first call of a tool says what a filter was for. After that, the model knows the tool.
    called_from_scripts: HashSet<String>,
}

impl Labeller<'_> {
    fn start_turn(&mut self) {
        self.latest_search = None;
        self.returned_by.clear();
        self.filters.clear();
    }

    /// A call in a script belongs to the latest filter of the turn that printed the tool's name.
    fn add_script(&mut self, call: &HistoryRow, script: &str) {
        for name in called_tools(script) {
            let is_first_call = self.called_from_scripts.insert(name.to_owned());
            if is_first_call
                && self.has_to_be_looked_for(name)
                && let Some(filter) = self.filters.iter().rfind(|filter| filter.has_printed(name))
            {
                self.queries[filter.query].expect.push(name.into());
            }
        }

        if let Some(pattern) = filter_pattern_in(script) {
            self.filters.push(PastFilter {
                query: self.queries.len(),
                call_id: call.call_id.map(str::to_owned),
                output: String::new(),
            });
            self.queries.push(Query {
                pattern: Some(pattern),
                line: call.line.unwrap_or(0),
                ..Query::default()
            });
        }
    }

    fn filter_answered_by(&mut self, output: &HistoryRow) -> Option<&mut PastFilter> {
        self.filters
            .iter_mut()
            .rfind(|filter| filter.call_id.as_deref() == output.call_id)
    }

    /// Codex's own tools and the client's are left out. A server's tool that the sources lack stays, to be reported.
    fn has_to_be_looked_for(&self, name: &str) -> bool {
        match self.plan.find(name) {
            NameMatch::Found(index) => {
                !self.plan.tools[index].is_builtin() && !self.plan.tools[index].reach().is_up_front()
            }
            _ => name.starts_with("mcp__"),
        }
    }

    fn add_search(&mut self, call: &HistoryRow, text: String) {
        let search = self.queries.len();
        self.queries.push(Query {
            text,
            line: call.line.unwrap_or(0),
            ..Query::default()
        });
        self.latest_search = Some(search);

        let Some((_, Some(output))) = self.history.search_at(call.index) else {
            return;
        };
        for tool in self.history.tools_of(output) {
            self.returned_by.insert(tool.clone(), search);
            self.known_tools.insert(tool);
        }
    }

    fn add_call(&mut self, tool: &WireName) {
        if let Some(search) = self.search_behind(tool) {
            self.queries[search].expect.push(tool.to_string().into());
        }
    }

    /// The search that a call to this tool belongs to, if any.
    fn search_behind(&mut self, tool: &WireName) -> Option<usize> {
        if let Some(search) = self.returned_by.remove(tool) {
            // The client gave a dynamic tool to this one session, so it is no fault that the sources lack it.
            let is_dynamic = self
                .history
                .session()
                .dynamic_tools
                .iter()
                .any(|dynamic| dynamic.name == *tool);
            if is_dynamic && self.in_plan(tool).is_none() {
                return None;
            }
            return Some(search);
        }

        // A deferred tool that no search has ever returned was guessed. It belongs to the search that missed it.
        let search = self.latest_search?;
        let is_guess = self.known_tools.insert(tool.clone());
        if is_guess && self.in_plan(tool).is_some_and(|tool| tool.placement.indexed) {
            return Some(search);
        }
        None
    }

    fn in_plan(&self, name: &WireName) -> Option<&Tool> {
        match self.plan.find(&name.to_string()) {
            NameMatch::Found(index) => Some(&self.plan.tools[index]),
            _ => None,
        }
    }
}
