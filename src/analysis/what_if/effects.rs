//! Which tools differ between a plan and a what-if of it.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::engine::plan::Plan;
use crate::engine::registry::{Tool, ToolIndex};
use crate::engine::release::{Exposure, Reach};

/// How many tools have each reach.
pub type ReachCounts = BTreeMap<Reach, usize>;

/// Where a tool stands in one plan. A tool that the plan does not have is unreachable, without an exposure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ToolPlace {
    pub reach: Reach,
    pub exposure: Option<Exposure>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Changed {
    pub id: Arc<str>,
    pub is_builtin: bool,
    /// The two are equal if only its wire name or its schema differs.
    pub before: ToolPlace,
    pub after: ToolPlace,
}

impl Changed {
    pub fn changes_reach(&self) -> bool {
        self.before.reach != self.after.reach
    }
}

/// Each tool whose reach, exposure, wire name or schema differs, in the order of `after`.
pub fn changed_tools(before: &Plan, after: &Plan) -> Vec<Changed> {
    let present = ToolIndex::enumerate(&after.tools).filter(|(at, tool)| after.position(&tool.id) == Some(*at));
    let pairs = present.map(|(_, tool)| (&tool.id, before.tool(&tool.id), Some(tool)));
    let gone = before
        .tools
        .iter()
        .filter(|tool| tool.is_registered() && after.position(&tool.id).is_none());
    let changed = pairs
        .chain(gone.map(|tool| (&tool.id, Some(tool), None)))
        .filter_map(|(id, old, new)| {
            let is_reshaped = old
                .zip(new)
                .is_some_and(|(old, new)| new.is_registered() && !looks_alike(old, new));
            let (before, after) = (place(old), place(new));
            (before != after || is_reshaped).then(|| Changed {
                id: id.clone(),
                is_builtin: old.or(new).is_some_and(Tool::is_builtin),
                before,
                after,
            })
        });
    changed.collect()
}

/// How many more tokens the request takes in `after`.
pub fn added_tokens(before: usize, after: &Plan) -> isize {
    after.request_tokens().wrapping_sub(before).cast_signed()
}

fn place(tool: Option<&Tool>) -> ToolPlace {
    ToolPlace {
        reach: tool.map_or(Reach::Unreachable, Tool::reach),
        exposure: tool.and_then(Tool::exposure),
    }
}

fn looks_alike(old: &Tool, new: &Tool) -> bool {
    old.name == new.name
        && match (&old.schema, &new.schema) {
            (Some(Ok(old)), Some(Ok(new))) => old.schema == new.schema,
            _ => true,
        }
}
