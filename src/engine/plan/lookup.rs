//! Finds a tool by its id, or by any other name that a person or a model might use for it.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Plan;
use crate::engine::registry::{ServerPlan, Status, Tool, ToolIndex, ToolKind};
use crate::engine::text::nearest;
use crate::engine::wire::WireName;

pub type ById = FxHashMap<Arc<str>, ToolIndex>;

#[derive(Debug, PartialEq, Eq)]
pub enum NameMatch {
    Found(ToolIndex),
    /// A bare name that several tools have.
    Ambiguous(Vec<ToolIndex>),
    /// With the ids that come nearest.
    Unknown(Vec<Arc<str>>),
}

impl Plan {
    /// The tool with this id; of several, the one that fared best.
    pub fn position(&self, id: &str) -> Option<ToolIndex> {
        let by_id = self.by_id.get_or_init(|| {
            let mut by_id = ById::default();
            for (at, tool) in ToolIndex::enumerate(&self.tools) {
                let best = by_id.entry(tool.id.clone()).or_insert(at);
                if tool.status < self.tools[*best].status {
                    *best = at;
                }
            }
            by_id
        });
        by_id.get(id).copied()
    }

    pub fn tool(&self, id: &str) -> Option<&Tool> {
        self.position(id).map(|at| &self.tools[at])
    }

    pub fn server(&self, name: &str) -> Option<&Arc<ServerPlan>> {
        self.servers
            .binary_search_by(|server| server.name().cmp(name))
            .ok()
            .map(|at| &self.servers[at])
    }

    /// The positions of a server's tools, which are registered together and in the order of the servers.
    pub fn positions_of(&self, server: &str) -> impl Iterator<Item = ToolIndex> + Clone + use<> {
        let first = self.tools.iter().position(|tool| tool.server().is_some()).unwrap_or(0);
        let end_of = |is_before: fn(&str, &str) -> bool| {
            first
                + self.tools[first..]
                    .partition_point(|tool| tool.server().is_some_and(|it| is_before(it.name(), server)))
        };
        (end_of(str::lt)..end_of(str::le)).map(ToolIndex::new)
    }

    /// Takes an id, or a wire, flat, nested or bare name.
    pub fn lookup(&self, name: &str) -> NameMatch {
        match self.find(name) {
            NameMatch::Unknown(_) => NameMatch::Unknown(self.near(name)),
            found => found,
        }
    }

    /// The same, without the slow search for near names.
    pub fn find(&self, name: &str) -> NameMatch {
        if let Some(at) = self.position(name) {
            return NameMatch::Found(at);
        }
        let is_full = |tool: &Tool| {
            let dotted = || format!("{}.{}", tool.source(), tool.short_name());
            [tool.name.to_string(), tool.name.flat(), tool.name.nested(), dotted()]
                .iter()
                .any(|full| full == name)
                && !tool.name.is_plain()
        };
        let is_bare = |tool: &Tool| *tool.name.name == *name || tool.short_name() == name || tool.name.nested() == name;
        // Every name of an MCP tool ends in its wire name or its raw name, which rules out most tools cheaply.
        let may_be = |tool: &&Tool| {
            tool.server().is_none() || name.ends_with(&*tool.name.name) || name.ends_with(tool.short_name())
        };
        for test in [&is_full as &dyn Fn(&Tool) -> bool, &is_bare] {
            let mut found: Vec<ToolIndex> = self
                .tools
                .iter()
                .filter(may_be)
                .filter(|tool| test(tool))
                .filter_map(|tool| self.position(&tool.id))
                .collect();
            found.dedup();
            // A tool that this setup lacks does not make the name of one that it has ambiguous.
            if found.iter().any(|&at| self.tools[at].status != Status::Absent) {
                found.retain(|&at| self.tools[at].status != Status::Absent);
            }
            match found[..] {
                [] => {}
                [only] => return NameMatch::Found(only),
                _ => return NameMatch::Ambiguous(found),
            }
        }
        NameMatch::Unknown(Vec::new())
    }

    /// The registered tool that a model's call goes to. Its exposure plays no part.
    pub fn route(&self, name: &WireName) -> Option<&Tool> {
        self.tools
            .iter()
            .find(|tool| tool.is_registered() && tool.name == *name && !matches!(tool.kind, ToolKind::Hosted))
    }

    pub fn search_tool(&self) -> &Tool {
        &self.tools[self.tools.len() - 2]
    }

    pub fn hosted_search(&self) -> &Tool {
        &self.tools[self.tools.len() - 1]
    }

    fn near(&self, name: &str) -> Vec<Arc<str>> {
        let bare = name
            .rsplit(['/', '.'])
            .next()
            .and_then(|last| last.rsplit("__").next())
            .unwrap_or(name);
        let names = nearest(bare, self.tools.iter().map(|tool| &*tool.name.name));
        let mut ids: Vec<_> = names
            .iter()
            .take(5)
            .flat_map(|near| self.tools.iter().filter(move |tool| *tool.name.name == **near))
            .map(|tool| tool.id.clone())
            .collect();
        ids.sort_by_key(|id| !id.split_once('/').is_some_and(|(server, _)| name.contains(server)));
        ids.dedup();
        ids.truncate(5);
        ids
    }
}
