//! Narrows the tools that a name can mean to a few, so that looking up many names does not scan all tools for each.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::engine::registry::{Tool, ToolIndex};

/// The tools, by the ways in which their names can end. A namespace or a source only ever comes before such an ending.
#[derive(Default)]
pub struct NameIndex {
    tools_by_ending: FxHashMap<Arc<str>, Vec<ToolIndex>>,
    ending_lengths: BTreeSet<usize>,
}

impl NameIndex {
    pub fn new(tools: &[Tool]) -> Self {
        let mut names = Self::default();
        for (index, tool) in ToolIndex::enumerate(tools) {
            names.add(tool.name.name.clone(), index);
            match tool.entry() {
                Some(entry) if *entry.name == *tool.name.name => {}
                Some(entry) => names.add(entry.name.as_str().into(), index),
                // Only an MCP tool's wire name is sanitised already, so this one may be spelt differently in scripts.
                None => names.add(tool.name.nested().into(), index),
            }
        }
        names
    }

    fn add(&mut self, ending: Arc<str>, tool: ToolIndex) {
        self.ending_lengths.insert(ending.len());
        self.tools_by_ending.entry(ending).or_default().push(tool);
    }

    /// The tools that could have this name, in the order of registration.
    pub fn candidates(&self, name: &str) -> Vec<ToolIndex> {
        let mut candidates = Vec::new();
        for length in self.ending_lengths.range(..=name.len()) {
            if let Some(ending) = name.get(name.len() - length..)
                && let Some(tools) = self.tools_by_ending.get(ending)
            {
                candidates.extend_from_slice(tools);
            }
        }
        candidates.sort_unstable();
        candidates.dedup();
        candidates
    }
}
