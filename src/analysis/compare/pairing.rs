//! Works out which tool of one plan is which tool of another, even across a rename.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Serialize;

use crate::engine::plan::{NameMatch, Plan};
use crate::engine::registry::{Status, Tool, ToolIndex};

/// Something about one tool, in the old plan and in the new one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Pair<T> {
    #[serde(rename = "before")]
    pub old: T,
    #[serde(rename = "after")]
    pub new: T,
}

/// The tools of two plans, by their positions.
pub struct MatchedTools {
    /// The tools that both plans have, in the order of the old plan.
    pub kept: Vec<Pair<ToolIndex>>,
    pub removed: Vec<ToolIndex>,
    pub added: Vec<ToolIndex>,
    old_by_new: HashMap<ToolIndex, ToolIndex>,
    new_by_old: HashMap<ToolIndex, ToolIndex>,
}

/// Gives a text that two versions of one tool are likely to share.
type Fingerprint = fn(&Tool) -> Option<String>;

/// The surest comes first. A fingerprint counts only if exactly one unmatched tool on each side has it.
const FINGERPRINTS: [Fingerprint; 5] = [
    by_id,
    by_whole_definition,
    by_builtin_name,
    by_source_and_description,
    by_source_and_schema,
];

impl MatchedTools {
    pub fn of(old: &Plan, new: &Plan) -> Self {
        let mut matched = Self {
            kept: Vec::new(),
            removed: present_tools(old),
            added: present_tools(new),
            old_by_new: HashMap::new(),
            new_by_old: HashMap::new(),
        };
        for fingerprint in FINGERPRINTS {
            matched.match_by(fingerprint, old, new);
        }
        matched.kept.sort_unstable();
        matched
    }

    /// Moves the tools that this fingerprint identifies from `removed` and `added` to `kept`.
    fn match_by(&mut self, fingerprint: Fingerprint, old: &Plan, new: &Plan) {
        let new_owners = sole_owners(new, &self.added, fingerprint);
        for (text, old_owner) in sole_owners(old, &self.removed, fingerprint) {
            if let (Some(old), Some(&Some(new))) = (old_owner, new_owners.get(&text)) {
                self.kept.push(Pair { old, new });
                self.old_by_new.insert(new, old);
                self.new_by_old.insert(old, new);
            }
        }
        self.added.retain(|position| !self.old_by_new.contains_key(position));
        self.removed.retain(|position| !self.new_by_old.contains_key(position));
    }

    /// The two ids of the tool that either plan knows by this name. A tool in only one plan has the same id twice.
    pub fn ids_of(&self, name: &str, old: &Plan, new: &Plan) -> Option<Pair<Arc<str>>> {
        if let NameMatch::Found(position) = new.find(name) {
            let new_id = &new.tools[position].id;
            let old_id = self
                .old_by_new
                .get(&position)
                .map_or(new_id, |&partner| &old.tools[partner].id);
            return Some(Pair { old: old_id.clone(), new: new_id.clone() });
        }
        if let NameMatch::Found(position) = old.find(name) {
            let old_id = &old.tools[position].id;
            let new_id = self
                .new_by_old
                .get(&position)
                .map_or(old_id, |&partner| &new.tools[partner].id);
            return Some(Pair { old: old_id.clone(), new: new_id.clone() });
        }
        None
    }
}

/// The tools that the setup has, one for each id.
fn present_tools(plan: &Plan) -> Vec<ToolIndex> {
    ToolIndex::enumerate(&plan.tools)
        .filter(|(position, tool)| tool.status != Status::Absent && plan.position(&tool.id) == Some(*position))
        .map(|(position, _)| position)
        .collect()
}

/// Maps each fingerprint to the tool that has it, or to `None` if several do.
fn sole_owners(plan: &Plan, tools: &[ToolIndex], fingerprint: Fingerprint) -> HashMap<String, Option<ToolIndex>> {
    let mut owners = HashMap::new();
    for &position in tools {
        if let Some(text) = fingerprint(&plan.tools[position]) {
            owners
                .entry(text)
                .and_modify(|owner| *owner = None)
                .or_insert(Some(position));
        }
    }
    owners
}

fn by_id(tool: &Tool) -> Option<String> {
    Some(tool.id.to_string())
}

/// Recognises a tool that moved to another server.
fn by_whole_definition(tool: &Tool) -> Option<String> {
    let description = own_description(tool)?;
    let schema = tool.raw_schema()?;
    Some(format!("{}\0{description}\0{schema}", tool.name.name))
}

/// Recognises one of Codex's own tools that moved to another namespace.
fn by_builtin_name(tool: &Tool) -> Option<String> {
    if tool.is_builtin() {
        Some(tool.name.name.to_string())
    } else {
        None
    }
}

fn by_source_and_description(tool: &Tool) -> Option<String> {
    Some(format!("{}\0{}", tool.source(), own_description(tool)?))
}

/// A schema with fewer than two properties is too common to identify a tool.
fn by_source_and_schema(tool: &Tool) -> Option<String> {
    let schema = tool.raw_schema()?;
    if schema["properties"].as_object()?.len() < 2 {
        return None;
    }
    Some(format!("{}\0{schema}", tool.source()))
}

/// The description, unless it is blank or the placeholder that built-in tools have.
fn own_description(tool: &Tool) -> Option<String> {
    let description = tool.description();
    if tool.is_builtin() || description.trim().is_empty() {
        return None;
    }
    Some(description.into_owned())
}
