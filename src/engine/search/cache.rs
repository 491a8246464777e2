//! Whether Codex would keep its index from one plan to the next.
//!
//! An MCP tool counts by its server's instance, any other tool by value. Tools that are not deferred do not count.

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

/// The first difference found, with a server's name or a tool's id.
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
        match previous.filter(|previous| !previous.is_empty()) {
            _ if self.is_empty() => CacheVerdict::NoIndex,
            None => CacheVerdict::Built,
            Some(previous) => self.change_from(previous).map_or_else(
                || {
                    self.index = previous.index.clone();
                    CacheVerdict::Reused
                },
                CacheVerdict::Rebuilt,
            ),
        }
    }

    fn entries(&self) -> impl Iterator<Item = &Tool> {
        self.docs.iter().map(|&at| &self.tools[at])
    }

    fn change_from(&self, previous: &Self) -> Option<IndexChange> {
        if !self
            .entries()
            .map(|tool| &tool.id)
            .eq(previous.entries().map(|tool| &tool.id))
        {
            let only_in = |one: &Self, other: &Self| {
                let others: HashSet<_> = other.entries().map(|tool| &tool.id).collect();
                one.entries()
                    .find(|tool| !others.contains(&tool.id))
                    .map(|tool| tool.id.clone())
            };
            let entered = only_in(self, previous).map(IndexChange::Entered);
            return entered
                .or_else(|| only_in(previous, self).map(IndexChange::Left))
                .or(Some(IndexChange::Order));
        }
        let changed = self
            .entries()
            .zip(previous.entries())
            .find_map(|(now, before)| difference(now, before));
        changed.or_else(|| (self.sources != previous.sources).then_some(IndexChange::SourceList))
    }
}

fn difference(now: &Tool, before: &Tool) -> Option<IndexChange> {
    let by_value = |tool: &ExtraTool| ExtraTool { location: None, ..tool.clone() };
    let same = match (&now.kind, &before.kind) {
        (ToolKind::Mcp { server, .. }, ToolKind::Mcp { server: old, .. }) => {
            if server.listing().map(Arc::as_ptr) != old.listing().map(Arc::as_ptr) {
                return Some(IndexChange::NewInstance(server.name().to_owned()));
            }
            (server.rules, server.connector(), &server.config.plugin)
                == (old.rules, old.connector(), &old.config.plugin)
        }
        (ToolKind::Extra(tool), ToolKind::Extra(old)) => Arc::ptr_eq(tool, old) || by_value(tool) == by_value(old),
        _ => now.facts().map(|facts| &facts.words) == before.facts().map(|facts| &facts.words),
    };
    (!same || now.name != before.name).then(|| IndexChange::Changed(now.id.clone()))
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
