//! Names the tools that a reload has changed. It only compares, so it is quick enough for every save.

use std::sync::Arc;

use crate::analysis::tune::edit::OldIds;
use crate::engine::input::{ExtraTool, ServerState};
use crate::engine::plan::Plan;
use crate::engine::registry::{Tool, ToolKind};

#[derive(Default)]
pub struct ChangedTools {
    /// These three hold short names.
    pub changed: Vec<String>,
    pub added: Vec<String>,
    pub removed: Vec<String>,
    /// The servers whose instructions have changed.
    pub instructions: Vec<String>,
    /// If one tool of a source has gone and one has come, they are taken for the same.
    pub old_ids: OldIds,
}

impl ChangedTools {
    /// A server's first list is no change.
    pub fn between(old: &Plan, new: &Plan) -> Self {
        let mut changes = Self::default();
        let mut added = Vec::new();
        for tool in own_tools(new) {
            match old.tool(&tool.id) {
                Some(earlier) if is_same(earlier, tool) => {}
                Some(_) => changes.changed.push(tool.short_name().to_owned()),
                None if was_waiting(old, tool.source()) => {}
                None => added.push(tool),
            }
        }
        let removed: Vec<&Tool> = own_tools(old).filter(|tool| new.tool(&tool.id).is_none()).collect();
        if let ([added], [removed]) = (&added[..], &removed[..])
            && added.source() == removed.source()
        {
            changes.old_ids.insert(added.id.clone(), removed.id.clone());
        }
        changes.added = added.iter().map(|tool| tool.short_name().to_owned()).collect();
        changes.removed = removed.iter().map(|tool| tool.short_name().to_owned()).collect();

        for server in new.servers.iter().filter(|server| server.listing().is_some()) {
            if let Some(earlier) = old.server(server.name())
                && earlier.listing().is_some()
                && earlier.instructions() != server.instructions()
            {
                changes.instructions.push(server.name().to_owned());
            }
        }
        changes
    }

    pub fn is_empty(&self) -> bool {
        self.changed.is_empty() && self.added.is_empty() && self.removed.is_empty() && self.instructions.is_empty()
    }
}

/// The tools that are not Codex's own. Of those that share an id, only the one that the id stands for is taken.
fn own_tools(plan: &Plan) -> impl Iterator<Item = &Tool> {
    let is_holder = |tool: &&Tool| plan.tool(&tool.id).is_some_and(|holder| std::ptr::eq(holder, *tool));
    plan.tools.iter().filter(|tool| !tool.is_builtin()).filter(is_holder)
}

fn was_waiting(plan: &Plan, server: &str) -> bool {
    let server = plan.setup.servers.get(server);
    server.is_some_and(|server| matches!(server.state, ServerState::Starting | ServerState::NeedsConsent))
}

fn is_same(old: &Tool, new: &Tool) -> bool {
    let has_same_definition = match (&old.kind, &new.kind) {
        (ToolKind::Mcp { entry: old, .. }, ToolKind::Mcp { entry: new, .. }) => {
            // A file may have been laid out anew, which changes the text of an entry and not its value.
            Arc::ptr_eq(old, new) || old == new || old.parse() == new.parse()
        }
        (ToolKind::Extra(old), ToolKind::Extra(new)) => {
            Arc::ptr_eq(old, new)
                || ExtraTool {
                    location: new.location.clone(),
                    ..ExtraTool::clone(old)
                } == **new
        }
        _ => false,
    };
    has_same_definition && old.reach() == new.reach()
}
