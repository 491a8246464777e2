//! The list of tools in the request: its entries and their order.

use indexmap::IndexMap;

use crate::engine::config::Config;
use crate::engine::registry::{Tool, ToolIndex, ToolKind};
use crate::engine::wire::FUNCTIONS;

pub struct Request {
    pub entries: Vec<RequestEntry>,
    /// The list of sources in the description of `tool_search`, if that tool is listed and has one.
    pub sources: Option<String>,
    /// The `<tools>` text.
    pub announcement: Option<String>,
}

/// One entry in the request's list of tools.
pub enum RequestEntry {
    Tool(ToolIndex),
    Namespace(Vec<ToolIndex>),
}

/// Listed tools with the same key share an entry.
#[derive(PartialEq, Eq, Hash)]
enum EntryKey<'a> {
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
        let mut groups = IndexMap::<EntryKey, Vec<ToolIndex>>::new();
        for (index, tool) in ToolIndex::enumerate(tools) {
            if !tool.placement.listed {
                continue;
            }
            let key = if stands_alone(tool, config) {
                EntryKey::Alone(index)
            } else {
                EntryKey::Namespace(&tool.name.namespace)
            };
            groups.entry(key).or_default().push(index);
        }

        let mut entries = Vec::with_capacity(groups.len());
        for (key, mut members) in groups {
            match key {
                EntryKey::Alone(index) => entries.push(RequestEntry::Tool(index)),
                EntryKey::Namespace(name) => {
                    sort_members(name, &mut members, tools);
                    entries.push(RequestEntry::Namespace(members));
                }
            }
        }
        Self { entries, sources, announcement }
    }
}

/// Whether the tool is listed outside any namespace.
fn stands_alone(tool: &Tool, config: &Config) -> bool {
    match tool.kind {
        ToolKind::Search(_) | ToolKind::Hosted => true,
        ToolKind::Mcp { .. } => false,
        ToolKind::Extra(_) | ToolKind::Builtin { .. } => tool.name.is_plain() && !config.lite_layout,
    }
}

/// Sorts a namespace by tool name. In `functions`, Codex sorts only the MCP tools: the Lite layout adds the other
/// tools afterwards, in the order of their registration.
fn sort_members(namespace: &str, members: &mut [ToolIndex], tools: &[Tool]) {
    let gets_sorted = |index: &ToolIndex| namespace != FUNCTIONS || tools[*index].server().is_some();
    for run in members.chunk_by_mut(|left, right| gets_sorted(left) && gets_sorted(right)) {
        run.sort_by_key(|&index| &tools[index].name.name);
    }
}
