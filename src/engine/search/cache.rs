//! Decides whether Codex would keep its search index from one plan to the next.
//!
//! Codex compares only the deferred tools. It takes an MCP tool for changed whenever its server restarts or lists
//! again, and compares any other tool by value.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use super::Corpus;
use crate::engine::input::ExtraTool;
use crate::engine::registry::{Tool, ToolKind};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CacheVerdict {
    /// Nothing is indexed.
    NoIndex,
    Built,
    Reused,
    Rebuilt(IndexChange),
}

/// The first difference between two indexes. It holds a server's name or a tool's id.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum IndexChange {
    NewInstance(String),
    Changed(Arc<str>),
    Entered(Arc<str>),
    Left(Arc<str>),
    Order,
    SourceList,
}

impl Corpus {
    /// Takes over the index of `previous` if its inputs are the same, and says whether they were.
    pub fn follow(&mut self, previous: Option<&Self>) -> CacheVerdict {
        if self.is_empty() {
            return CacheVerdict::NoIndex;
        }
        let Some(previous) = previous.filter(|previous| !previous.is_empty()) else {
            return CacheVerdict::Built;
        };
        if let Some(change) = self.change_from(previous) {
            self.start_from(previous);
            return CacheVerdict::Rebuilt(change);
        }
        self.index = previous.index.clone();
        CacheVerdict::Reused
    }

    fn change_from(&self, previous: &Self) -> Option<IndexChange> {
        if !self.ids().eq(previous.ids()) {
            if let Some(id) = self.first_id_missing_from(previous) {
                return Some(IndexChange::Entered(id));
            }
            if let Some(id) = previous.first_id_missing_from(self) {
                return Some(IndexChange::Left(id));
            }
            return Some(IndexChange::Order);
        }
        for (new, old) in self.indexed_tools().zip(previous.indexed_tools()) {
            if let Some(change) = tool_change(new, old) {
                return Some(change);
            }
        }
        if self.sources != previous.sources {
            return Some(IndexChange::SourceList);
        }
        None
    }

    fn first_id_missing_from(&self, other: &Self) -> Option<Arc<str>> {
        let other_ids: HashSet<_> = other.ids().collect();
        self.ids().find(|id| !other_ids.contains(id)).cloned()
    }

    fn ids(&self) -> impl Iterator<Item = &Arc<str>> {
        self.indexed_tools().map(|tool| &tool.id)
    }

    fn indexed_tools(&self) -> impl Iterator<Item = &Tool> {
        self.docs.iter().map(|&index| &self.tools[index])
    }
}

fn tool_change(new: &Tool, old: &Tool) -> Option<IndexChange> {
    let is_same = match (&new.kind, &old.kind) {
        (ToolKind::Mcp { server, .. }, ToolKind::Mcp { server: old_server, .. }) => {
            if server.listing().map(Arc::as_ptr) != old_server.listing().map(Arc::as_ptr) {
                return Some(IndexChange::NewInstance(server.name().to_owned()));
            }
            server.rules == old_server.rules
                && server.connector() == old_server.connector()
                && server.config.plugin == old_server.config.plugin
        }
        (ToolKind::Extra(extra), ToolKind::Extra(old_extra)) => {
            Arc::ptr_eq(extra, old_extra) || without_location(extra) == without_location(old_extra)
        }
        _ => new.facts().map(|facts| &facts.words) == old.facts().map(|facts| &facts.words),
    };
    if is_same && new.name == old.name {
        None
    } else {
        Some(IndexChange::Changed(new.id.clone()))
    }
}

fn without_location(tool: &ExtraTool) -> ExtraTool {
    ExtraTool { location: None, ..tool.clone() }
}

impl fmt::Display for CacheVerdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoIndex => f.write_str("no index: nothing to search"),
            Self::Built => f.write_str("index built"),
            Self::Reused => f.write_str("index reused: no deferred tool changed"),
            Self::Rebuilt(IndexChange::NewInstance(server)) => write!(f, "index rebuilt: {server} is a new instance"),
            Self::Rebuilt(IndexChange::Changed(id)) => write!(f, "index rebuilt: {id} changed"),
            Self::Rebuilt(IndexChange::Entered(id)) => write!(f, "index rebuilt: {id} entered the deferred set"),
            Self::Rebuilt(IndexChange::Left(id)) => write!(f, "index rebuilt: {id} left the deferred set"),
            Self::Rebuilt(IndexChange::Order) => f.write_str("index rebuilt: the deferred tools changed order"),
            Self::Rebuilt(IndexChange::SourceList) => f.write_str("index rebuilt: the source list changed"),
        }
    }
}
