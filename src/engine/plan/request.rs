//! The list of tools in the request, in its order, and each entry's spec.

use indexmap::IndexMap;
use serde_json::json;

use super::Plan;
use crate::engine::config::Config;
use crate::engine::registry::{PLACEHOLDER, Tool, ToolIndex, ToolKind};
use crate::engine::wire::schema::Schema;
use crate::engine::wire::{FUNCTIONS, Namespace, Spec, ToolSearch};

pub struct Request {
    pub entries: Vec<RequestEntry>,
    /// The source list in the description of a listed `tool_search`.
    pub sources: Option<String>,
    /// The `<tools>` text.
    pub announcement: Option<String>,
}

/// One entry of the list. Tools are positions in the plan.
pub enum RequestEntry {
    Tool(ToolIndex),
    Namespace(Vec<ToolIndex>),
}

#[derive(PartialEq, Eq, Hash)]
enum Slot<'a> {
    Alone(ToolIndex),
    Namespace(&'a str),
}

impl RequestEntry {
    pub fn tools(&self) -> &[ToolIndex] {
        match self {
            Self::Tool(tool) => std::slice::from_ref(tool),
            Self::Namespace(tools) => tools,
        }
    }
}

impl Request {
    pub(super) fn new(tools: &[Tool], config: &Config, sources: Option<String>, announcement: Option<String>) -> Self {
        let mut slots = IndexMap::<Slot, Vec<ToolIndex>>::new();
        for (at, tool) in ToolIndex::enumerate(tools).filter(|(_, tool)| tool.placement.listed) {
            let stands_alone = match tool.kind {
                ToolKind::Search(_) | ToolKind::Hosted => true,
                ToolKind::Mcp { .. } => false,
                _ => tool.name.is_plain() && !config.lite_layout,
            };
            slots
                .entry(if stands_alone {
                    Slot::Alone(at)
                } else {
                    Slot::Namespace(&tool.name.namespace)
                })
                .or_default()
                .push(at);
        }
        let entries = slots.into_iter().map(|(slot, mut members)| match slot {
            Slot::Alone(at) => RequestEntry::Tool(at),
            Slot::Namespace(name) => {
                // The Lite layout gathers plain tools as they come, after the MCP ones among them were sorted.
                let is_sorted = |at: &ToolIndex| name != FUNCTIONS || tools[*at].server().is_some();
                for run in members.chunk_by_mut(|a, b| is_sorted(a) && is_sorted(b)) {
                    run.sort_by_key(|&at| &tools[at].name.name);
                }
                RequestEntry::Namespace(members)
            }
        });
        Self { entries: entries.collect(), sources, announcement }
    }
}

impl Plan {
    /// Where the request carries its tools.
    pub fn layout(&self) -> &'static str {
        if self.config.lite_layout {
            "additional_tools"
        } else {
            "tools"
        }
    }

    pub fn specs(&self) -> Vec<Spec> {
        self.request
            .entries
            .iter()
            .map(|listed| self.entry_spec(listed))
            .collect()
    }

    pub fn entry_spec(&self, listed: &RequestEntry) -> Spec {
        match listed {
            RequestEntry::Tool(at) => self.listed_spec(&self.tools[*at]),
            RequestEntry::Namespace(members) => {
                let tools = members.iter().map(|&at| self.listed_spec(&self.tools[at])).collect();
                Spec::Namespace(Namespace { tools, ..self.namespace_of(members) })
            }
        }
    }

    /// A listed namespace without its tools. Of several descriptions, the first registered wins.
    pub fn namespace_of(&self, members: &[ToolIndex]) -> Namespace {
        let name = self.tools[members[0]].name.namespace.to_string();
        let described = members
            .iter()
            .filter(|&&at| !self.tools[at].namespace_text().trim().is_empty())
            .min();
        let description = Namespace::describe(&name, described.map_or("", |&at| self.tools[at].namespace_text()));
        Namespace { name, description, tools: Vec::new() }
    }

    /// A tool's spec as the request would list it.
    pub fn listed_spec(&self, tool: &Tool) -> Spec {
        let mut spec = match tool.kind {
            ToolKind::Hosted => Spec::WebSearch(self.config.web.spec.clone()),
            ToolKind::Search(_) => self.search_spec(),
            _ => tool.spec(),
        };
        if self.is_exec(tool) && self.declared().next().is_some() {
            spec.append_to_description(&format!("\n\n{}", self.declarer().blocks(self.declared())));
        } else if tool.placement.nested && !tool.is_builtin() {
            spec.append_to_description(&self.declarer().declaration(tool));
        }
        spec
    }

    pub fn is_exec(&self, tool: &Tool) -> bool {
        tool.facts()
            .is_some_and(|facts| std::ptr::eq(facts, &self.setup.release.harness.exec))
    }

    /// The tools in the description of `exec`, apart from Codex's own.
    pub fn declared(&self) -> impl Iterator<Item = &Tool> {
        self.nested
            .iter()
            .map(|&at| &self.tools[at])
            .filter(|tool| tool.placement.declared && !tool.is_builtin())
    }

    fn search_spec(&self) -> Spec {
        let description = match &self.request.sources {
            Some(sources) => format!("You have access to tools from the following sources:\n{sources}\n{PLACEHOLDER}"),
            None => PLACEHOLDER.into(),
        };
        let parameters = Schema::new(&json!({
            "type": "object",
            "properties": {"limit": {"type": "number"}, "query": {"type": "string"}},
            "required": ["query"],
            "additionalProperties": false,
        }));
        Spec::ToolSearch(ToolSearch { execution: "client", description, parameters })
    }
}
