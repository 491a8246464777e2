//! Compares the old and the new version of one tool.

use serde_json::{Value, json};

use super::change::{ChangeKind, ToolChange, note_change};
use crate::analysis::compare::pairing::Pair;
use crate::analysis::diagnose::approval::approval;
use crate::engine::input::{ExtraTool, Hints};
use crate::engine::plan::Plan;
use crate::engine::registry::{Tool, ToolIndex, ToolKind};

pub fn tool_changes(old_plan: &Plan, new_plan: &Plan, positions: Pair<ToolIndex>) -> Vec<ToolChange> {
    let old = &old_plan.tools[positions.old];
    let new = &new_plan.tools[positions.new];
    let mut comparison = Comparison { old, new, changes: Vec::new() };

    comparison.compare_definitions(old_plan, new_plan);
    if !comparison.changes.is_empty() {
        // Counting tokens is slow, so it is done only for a tool whose definition changed.
        comparison.note(
            ChangeKind::Tokens,
            old_plan.tool_tokens(positions.old),
            new_plan.tool_tokens(positions.new),
        );
    }

    if old.id != new.id {
        comparison.note(ChangeKind::Renamed, &*old.id, &*new.id);
    } else if old.is_registered() && new.is_registered() {
        comparison.compare(ChangeKind::WireName, |tool| tool.name.to_string().into());
    }
    if extra(old).is_some() && extra(new).is_some() {
        comparison.compare(ChangeKind::Instructions, |tool| tool.namespace_text().into());
    }
    comparison.compare(ChangeKind::SearchText, |tool| {
        json!(extra(tool).map(|extra| &extra.search_text))
    });
    comparison.compare(ChangeKind::Reach, |tool| json!(tool.reach()));
    if let (Some(before), Some(after)) = (approval_in_words(old_plan, old), approval_in_words(new_plan, new)) {
        comparison.note(ChangeKind::Approval, before, after);
    }
    comparison.changes
}

/// Whether a call to an MCP tool needs approval, and the annotations that bear on that.
fn approval_in_words(plan: &Plan, tool: &Tool) -> Option<String> {
    let Hints { read_only, destructive, open_world } = tool.entry()?.hints;
    let mut stated = Vec::new();
    for (key, hint) in [
        ("readOnlyHint", read_only),
        ("destructiveHint", destructive),
        ("openWorldHint", open_world),
    ] {
        if let Some(value) = hint {
            stated.push(format!("{key}: {value}"));
        }
    }

    let need = if approval(plan, tool).is_some() {
        "needs approval"
    } else {
        "runs without approval"
    };
    if stated.is_empty() {
        return Some(format!("{need} (no hints)"));
    }
    Some(format!("{need} ({})", stated.join(", ")))
}

struct Comparison<'a> {
    old: &'a Tool,
    new: &'a Tool,
    changes: Vec<ToolChange>,
}

impl Comparison<'_> {
    fn compare_definitions(&mut self, old_plan: &Plan, new_plan: &Plan) {
        self.compare(ChangeKind::Title, title);
        self.compare(ChangeKind::Description, |tool| tool.description().into());

        // Parsing an entry is slow, and equal entries have equal schemas.
        let is_same_entry = self.old.entry().is_some() && self.old.entry() == self.new.entry();
        // Codex sends no schema for a tool whose schema it rejects.
        let both_are_sent = !is_rejected(self.old) && !is_rejected(self.new);
        let old_schema = sent_schema(old_plan, self.old);
        let new_schema = sent_schema(new_plan, self.new);
        if both_are_sent && old_schema != new_schema {
            self.note(ChangeKind::Schema, old_schema, new_schema);
        } else if !is_same_entry {
            self.compare(ChangeKind::Schema, |tool| json!(tool.raw_schema()));
        }

        if !is_same_entry {
            self.compare(ChangeKind::OutputSchema, output_schema);
        }
    }

    fn compare(&mut self, kind: ChangeKind, read: impl Fn(&Tool) -> Value) {
        self.note(kind, read(self.old), read(self.new));
    }

    fn note<T: PartialEq + Into<Value>>(&mut self, kind: ChangeKind, before: T, after: T) {
        note_change(&mut self.changes, &self.new.id, kind, before, after);
    }
}

fn extra(tool: &Tool) -> Option<&ExtraTool> {
    match &tool.kind {
        ToolKind::Extra(extra) => Some(extra),
        _ => None,
    }
}

fn title(tool: &Tool) -> Value {
    match tool.entry() {
        Some(entry) if !entry.title.is_empty() => json!(entry.title),
        _ => Value::Null,
    }
}

fn is_rejected(tool: &Tool) -> bool {
    matches!(tool.schema, Some(Err(_)))
}

/// What the model is told of the tool's input. For hosted search, that is its options.
fn sent_schema(plan: &Plan, tool: &Tool) -> Value {
    match tool.grammar() {
        Some(grammar) => json!(grammar),
        None if matches!(tool.kind, ToolKind::Hosted) => json!(plan.config.web.spec),
        None => tool.parameters().parse(),
    }
}

fn output_schema(tool: &Tool) -> Value {
    match &tool.kind {
        ToolKind::Mcp { entry, .. } => entry.field("outputSchema"),
        ToolKind::Extra(extra) => json!(extra.output_schema),
        _ => Value::Null,
    }
}
