//! Plans a what-if, and finds the tools that it changes.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::engine::plan::{Plan, WhatIf};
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

/// A tool that differs between two plans.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Changed {
    pub id: Arc<str>,
    pub is_builtin: bool,
    /// `before` and `after` are equal if only the tool's wire name or its schema differs.
    pub before: ToolPlace,
    pub after: ToolPlace,
}

impl Changed {
    pub fn changes_reach(&self) -> bool {
        self.before.reach != self.after.reach
    }

    /// Whether the model could reach the tool before, and no longer can.
    pub fn is_lost(&self) -> bool {
        self.changes_reach() && self.after.reach == Reach::Unreachable
    }
}

impl ToolPlace {
    const MISSING: Self = Self { reach: Reach::Unreachable, exposure: None };

    fn of(tool: &Tool) -> Self {
        Self { reach: tool.reach(), exposure: tool.exposure() }
    }
}

/// Plans the same setup again, with a what-if on top.
pub fn replan(plan: &Plan, what_if: &WhatIf) -> Plan {
    Plan::new(what_if.apply(&plan.setup))
}

/// Each tool whose reach, exposure, wire name or schema differs, in the order of `after`. Those that are gone come last.
pub fn changed_tools(before: &Plan, after: &Plan) -> Vec<Changed> {
    let mut changed = Vec::new();
    for (position, new) in ToolIndex::enumerate(&after.tools) {
        // Of several tools with one id, only the one that the id refers to counts.
        if after.position(&new.id) != Some(position) {
            continue;
        }
        let old = before.tool(&new.id);
        let old_place = old.map_or(ToolPlace::MISSING, ToolPlace::of);
        let new_place = ToolPlace::of(new);
        let is_reshaped = new.is_registered() && old.is_some_and(|old| !has_same_name_and_schema(old, new));
        if old_place != new_place || is_reshaped {
            let is_builtin = old.unwrap_or(new).is_builtin();
            changed.push(Changed {
                id: new.id.clone(),
                is_builtin,
                before: old_place,
                after: new_place,
            });
        }
    }

    for old in before.tools.iter() {
        let is_gone = old.is_registered() && after.position(&old.id).is_none();
        if is_gone && ToolPlace::of(old) != ToolPlace::MISSING {
            changed.push(Changed {
                id: old.id.clone(),
                is_builtin: old.is_builtin(),
                before: ToolPlace::of(old),
                after: ToolPlace::MISSING,
            });
        }
    }
    changed
}

/// How many more tokens than `before` the request takes in `after`.
pub fn added_tokens(before: usize, after: &Plan) -> isize {
    after.request_tokens().cast_signed() - before.cast_signed()
}

fn has_same_name_and_schema(old: &Tool, new: &Tool) -> bool {
    if old.name != new.name {
        return false;
    }
    match (&old.schema, &new.schema) {
        (Some(Ok(old)), Some(Ok(new))) => old.schema == new.schema,
        _ => true,
    }
}
