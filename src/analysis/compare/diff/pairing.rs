//! Which tool of one plan is which of another.

use std::collections::HashMap;
use std::sync::Arc;

use crate::engine::plan::{NameMatch, Plan};
use crate::engine::registry::{Status, Tool, ToolIndex};

/// Tools are positions in their plans.
pub struct MatchedTools {
    /// In the order of the old plan.
    pub kept: Vec<(ToolIndex, ToolIndex)>,
    pub removed: Vec<ToolIndex>,
    pub added: Vec<ToolIndex>,
    /// `kept`, by the new position.
    earlier: HashMap<ToolIndex, ToolIndex>,
}

/// Signs that two tools are one, surest first. A sign counts only if one tool on each side has it.
const SIGNS: [fn(&Tool) -> Option<String>; 5] = [
    |tool| Some(tool.id.to_string()),
    |tool| {
        Some(format!(
            "{}\0{}\0{}",
            tool.name.name,
            described(tool)?,
            tool.raw_schema()?
        ))
    },
    |tool| tool.is_builtin().then(|| tool.name.name.to_string()),
    |tool| Some(format!("{}\0{}", tool.source(), described(tool)?)),
    |tool| {
        let schema = tool
            .raw_schema()
            .filter(|schema| schema["properties"].as_object().is_some_and(|all| all.len() > 1))?;
        Some(format!("{}\0{schema}", tool.source()))
    },
];

impl MatchedTools {
    pub fn of(old: &Plan, new: &Plan) -> Self {
        let mut pairing = Self {
            kept: Vec::new(),
            removed: offered(old),
            added: offered(new),
            earlier: HashMap::new(),
        };
        for sign in SIGNS {
            let (before, after) = (bearers(old, &pairing.removed, sign), bearers(new, &pairing.added, sign));
            let mut pairs: Vec<(ToolIndex, ToolIndex)> = before
                .iter()
                .filter_map(|(sign, &was)| Some((was?, (*after.get(sign)?)?)))
                .collect();
            pairs.sort_unstable_by_key(|pair| pair.1);
            pairing
                .added
                .retain(|at| pairs.binary_search_by_key(at, |pair| pair.1).is_err());
            pairs.sort_unstable();
            pairing
                .removed
                .retain(|at| pairs.binary_search_by_key(at, |pair| pair.0).is_err());
            pairing.kept.extend(pairs);
        }
        pairing.kept.sort_unstable();
        pairing.earlier = pairing.kept.iter().map(|&(was, is)| (is, was)).collect();
        pairing
    }

    /// The old and the new id of the tool that either plan knows by this name.
    pub fn ids_of(&self, name: &str, old: &Plan, new: &Plan) -> Option<[Arc<str>; 2]> {
        let (pair, alone) = match (new.find(name), old.find(name)) {
            (NameMatch::Found(at), _) => (self.earlier.get(&at).map(|&was| (was, at)), &new.tools[at].id),
            (_, NameMatch::Found(at)) => (
                self.kept
                    .binary_search_by_key(&at, |pair| pair.0)
                    .ok()
                    .map(|at| self.kept[at]),
                &old.tools[at].id,
            ),
            _ => return None,
        };
        Some(
            pair.map_or([alone, alone], |(was, is)| [&old.tools[was].id, &new.tools[is].id])
                .map(Arc::clone),
        )
    }
}

/// The tools that the setup has, one to an id.
fn offered(plan: &Plan) -> Vec<ToolIndex> {
    let counts =
        |&at: &ToolIndex| plan.tools[at].status != Status::Absent && plan.position(&plan.tools[at].id) == Some(at);
    ToolIndex::all(&plan.tools).filter(counts).collect()
}

/// Each sign with the tool that has it, or with `None` if several do.
fn bearers(plan: &Plan, tools: &[ToolIndex], sign: fn(&Tool) -> Option<String>) -> HashMap<String, Option<ToolIndex>> {
    let mut bearers = HashMap::new();
    for (sign, at) in tools.iter().filter_map(|&at| Some((sign(&plan.tools[at])?, at))) {
        bearers
            .entry(sign)
            .and_modify(|bearer| *bearer = None)
            .or_insert(Some(at));
    }
    bearers
}

fn described(tool: &Tool) -> Option<String> {
    Some(tool.description().into_owned()).filter(|text| !tool.is_builtin() && !text.trim().is_empty())
}
