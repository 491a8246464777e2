//! The spec that the request carries for each of its entries.

use serde_json::json;

use super::{Plan, RequestEntry};
use crate::engine::registry::{PLACEHOLDER, Tool, ToolIndex, ToolKind};
use crate::engine::wire::schema::Schema;
use crate::engine::wire::{Namespace, Spec, ToolSearch};

impl Plan {
    /// The name of the field or item in which the request carries its tools.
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
            .map(|entry| self.entry_spec(entry))
            .collect()
    }

    pub fn entry_spec(&self, entry: &RequestEntry) -> Spec {
        match entry {
            RequestEntry::Tool(index) => self.listed_spec(&self.tools[*index]),
            RequestEntry::Namespace(members) => {
                let tools = members
                    .iter()
                    .map(|&index| self.listed_spec(&self.tools[index]))
                    .collect();
                Spec::Namespace(Namespace { tools, ..self.namespace_of(members) })
            }
        }
    }

    /// The namespace of these listed tools, without the tools. Of several descriptions, the first registered wins.
    pub fn namespace_of(&self, members: &[ToolIndex]) -> Namespace {
        let name = self.tools[members[0]].name.namespace.to_string();
        let text_of = |index: ToolIndex| self.tools[index].namespace_text();
        let first_described = members
            .iter()
            .copied()
            .filter(|&index| !text_of(index).trim().is_empty())
            .min();
        let description = Namespace::describe(&name, first_described.map_or("", text_of));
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

    /// Whether this is Codex's own `exec`, and not another tool of that name.
    pub fn is_exec(&self, tool: &Tool) -> bool {
        let exec = &self.setup.release.harness.exec;
        tool.facts().is_some_and(|facts| std::ptr::eq(facts, exec))
    }

    /// The tools that the description of `exec` declares, apart from Codex's own.
    pub fn declared(&self) -> impl Iterator<Item = &Tool> {
        self.nested
            .iter()
            .map(|&index| &self.tools[index])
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
