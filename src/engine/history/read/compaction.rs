//! Reads a `compacted` line. Codex skips the whole line if any part of it is malformed.

use serde_json::Value;

use super::note::{Checkpoint, Note};
use super::session::ToolUpdate;
use super::summary::ItemSummary;
use super::written::summary_message;
use crate::engine::history::item::accept::{ItemRejection, accept};
use crate::engine::history::item::kind::RowKind;
use crate::engine::history::item::speaker::Speaker;
use crate::engine::release::HistoryBehaviour;
use crate::engine::text;

pub struct Compaction {
    /// The row of the line itself.
    pub row: ItemSummary,
    /// The items of its `replacement_history`.
    pub kept: Vec<ItemSummary>,
    pub tool_update: Option<ToolUpdate>,
}

impl Compaction {
    /// Reads the line's payload, or says why Codex skips the line.
    pub fn read(payload: &Value, rules: &HistoryBehaviour) -> Result<Self, String> {
        let items = &payload["replacement_history"];
        let metadata = &payload["replacement_history_metadata"];
        let window_number = &payload["window_number"];
        let resume_metadata = &payload["resume_metadata"];

        if !payload["message"].is_string() {
            return Err("the compaction has no `message`".into());
        }
        if !window_number.is_null() && !window_number.is_u64() {
            return Err("the compaction's `window_number` is not a count".into());
        }
        if !metadata.is_null() && !are_arrays_of_one_length(items, metadata) {
            return Err("the compaction's items and their metadata differ in number".into());
        }
        let tool_update = ToolUpdate::read(&resume_metadata["dynamic_tools"]);

        if items.is_null() {
            let message = summary_message(payload);
            let row = ItemSummary::of_message(RowKind::Compacted, Speaker::of(&message, rules), &message["content"]);
            return Ok(Self { row, kept: Vec::new(), tool_update });
        }

        let kept = read_kept_items(items, metadata, rules)?;
        let preview = format!("keeps {}", text::counted(kept.len(), "item"));
        let mut row = ItemSummary::new(RowKind::Compacted, &preview);
        row.notes.push(Note::Checkpoint(Checkpoint {
            has_window_number: !window_number.is_null(),
            has_resume_metadata: !resume_metadata.is_null(),
        }));
        Ok(Self { row, kept, tool_update })
    }
}

fn are_arrays_of_one_length(first: &Value, second: &Value) -> bool {
    match (first, second) {
        (Value::Array(first), Value::Array(second)) => first.len() == second.len(),
        _ => false,
    }
}

fn read_kept_items(items: &Value, metadata: &Value, rules: &HistoryBehaviour) -> Result<Vec<ItemSummary>, String> {
    let Value::Array(items) = items else {
        return Err("the compaction's `replacement_history` is not an array".into());
    };
    let mut kept = Vec::with_capacity(items.len());
    for (index, item) in items.iter().enumerate() {
        let kind = match accept(item, rules) {
            Ok(kind) => kind,
            Err(ItemRejection::Snapshot) => {
                kept.push(ItemSummary::of_snapshot());
                continue;
            }
            // Codex leaves these two out if they are on a line of their own, but not here.
            Err(ItemRejection::UnknownType) => RowKind::Other,
            Err(ItemRejection::SystemMessage) => RowKind::Message,
            Err(rejection) => return Err(format!("in the compaction, {rejection}")),
        };
        kept.push(ItemSummary::of_item(kind, item, &metadata[index], rules));
    }
    Ok(kept)
}
