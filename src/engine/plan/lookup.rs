//! Finds a tool by its id, or by any other name that a person or a model might use for it.

use std::sync::Arc;

use super::Plan;
use crate::engine::registry::{ServerPlan, Status, Tool, ToolIndex, ToolKind};
use crate::engine::text::nearest;
use crate::engine::wire::WireName;

const MAX_SUGGESTIONS: usize = 5;

#[derive(Debug, PartialEq, Eq)]
pub enum NameMatch {
    Found(ToolIndex),
    /// Several tools have this name.
    Ambiguous(Vec<ToolIndex>),
    /// No tool has this name. These are the ids of the tools with the most similar names.
    Unknown(Vec<Arc<str>>),
}

impl Plan {
    /// The position of the tool with this id. Of several such tools, a registered one wins.
    pub fn position(&self, id: &str) -> Option<ToolIndex> {
        self.positions_by_id().get(id).copied()
    }

    pub fn tool(&self, id: &str) -> Option<&Tool> {
        self.position(id).map(|index| &self.tools[index])
    }

    pub fn server(&self, name: &str) -> Option<&Arc<ServerPlan>> {
        let index = self.servers.binary_search_by(|server| server.name().cmp(name)).ok()?;
        Some(&self.servers[index])
    }

    /// The positions of a server's tools.
    pub fn positions_of(&self, server: &str) -> impl Iterator<Item = ToolIndex> + Clone + use<> {
        // All MCP tools are registered in one sorted run, so a binary search finds both ends.
        let first_mcp_tool = self
            .tools
            .iter()
            .position(|tool| tool.server_order().is_some())
            .unwrap_or(0);
        let rest = &self.tools[first_mcp_tool..];
        let is_app = self.server(server).is_some_and(|server| server.app().is_some());
        let start = rest.partition_point(|tool| tool.server_order().is_some_and(|order| order < (is_app, server)));
        let mut end = rest.partition_point(|tool| tool.server_order().is_some_and(|order| order <= (is_app, server)));
        // A front end's own tools follow those of a configured server that has taken their server's name.
        end = start + rest[start..end].partition_point(|tool| tool.server().is_some());
        (first_mcp_tool + start..first_mcp_tool + end).map(ToolIndex::new)
    }

    /// Finds a tool by its id or by its wire, flat, nested or bare name. For an unknown name it suggests similar ones.
    pub fn lookup(&self, name: &str) -> NameMatch {
        match self.find(name) {
            NameMatch::Unknown(_) => NameMatch::Unknown(self.similar_ids(name)),
            found => found,
        }
    }

    /// Like [`Self::lookup`], but without the slow search for similar names.
    pub fn find(&self, name: &str) -> NameMatch {
        if let Some(index) = self.position(name) {
            return NameMatch::Found(index);
        }
        let mut found = self.positions_named(name, has_qualified_name);
        if found.is_empty() {
            found = self.positions_named(name, has_bare_name);
        }

        // A tool that this setup lacks does not make the name of one that it has ambiguous.
        let is_present = |index: &ToolIndex| self.tools[*index].status != Status::Absent;
        if found.iter().any(is_present) {
            found.retain(is_present);
        }
        match found[..] {
            [] => NameMatch::Unknown(Vec::new()),
            [only] => NameMatch::Found(only),
            _ => NameMatch::Ambiguous(found),
        }
    }

    /// The registered tool that a model's call goes to. Its exposure plays no part.
    pub fn route(&self, name: &WireName) -> Option<&Tool> {
        self.tools
            .iter()
            .find(|tool| tool.is_registered() && tool.name == *name && !matches!(tool.kind, ToolKind::Hosted))
    }

    fn positions_named(&self, name: &str, has_name: fn(&Tool, &str) -> bool) -> Vec<ToolIndex> {
        let candidates = self.name_index().candidates(name);
        let mut positions: Vec<ToolIndex> = candidates
            .iter()
            .map(|&index| &self.tools[index])
            .filter(|tool| has_name(tool, name))
            .filter_map(|tool| self.position(&tool.id))
            .collect();
        positions.dedup();
        positions
    }

    fn similar_ids(&self, name: &str) -> Vec<Arc<str>> {
        let similar_names = nearest(without_qualifier(name), self.tools.iter().map(|tool| &*tool.name.name));
        let mut ids = Vec::new();
        for similar in similar_names.into_iter().take(MAX_SUGGESTIONS) {
            let namesakes = self.tools.iter().filter(|tool| *tool.name.name == *similar);
            ids.extend(namesakes.map(|tool| tool.id.clone()));
        }

        // The tools of a server that the name mentions come first.
        let is_of_named_server = |id: &str| id.split_once('/').is_some_and(|(server, _)| name.contains(server));
        ids.sort_by_key(|id| !is_of_named_server(id));
        ids.dedup();
        ids.truncate(MAX_SUGGESTIONS);
        ids
    }
}

/// Whether `name` is the tool's name together with its namespace or its source.
fn has_qualified_name(tool: &Tool, name: &str) -> bool {
    if tool.name.is_plain() {
        return false;
    }
    let with_source = format!("{}.{}", tool.source(), tool.short_name());
    let mut spellings = vec![tool.name.to_string(), tool.name.flat(), tool.name.nested(), with_source];
    if let Some(server) = tool
        .server()
        .map(|server| server.name_in_codex())
        .or(tool.frontend_server())
    {
        spellings.push(format!("{server}/{}", tool.own_name()));
    }
    spellings.iter().any(|spelling| spelling == name)
}

fn has_bare_name(tool: &Tool, name: &str) -> bool {
    *tool.name.name == *name || tool.short_name() == name || tool.name.nested() == name
}

/// The part of a name after its last `/`, `.` or `__`.
fn without_qualifier(name: &str) -> &str {
    let last = name.rsplit_once(['/', '.']).map_or(name, |(_, last)| last);
    last.rsplit_once("__").map_or(last, |(_, bare)| bare)
}
