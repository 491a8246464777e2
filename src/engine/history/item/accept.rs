//! Whether Codex reads an item or leaves it out.

use serde_json::Value;

use super::kind::RowKind;
use super::shape::{self, ItemField, Presence};
use crate::engine::release::HistoryBehaviour;

/// Why Codex leaves an item out.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ItemRejection {
    #[error("the item's type is not one that this release knows")]
    UnknownType,
    #[error("a `ghost_snapshot` is never sent")]
    Snapshot,
    #[error("a message with the role `system` is never sent")]
    SystemMessage,
    #[error("the item has no `{0}`")]
    MissingField(&'static str),
    #[error("the item's `{field}` is not {expected}")]
    WrongShape { field: &'static str, expected: &'static str },
}

/// The kind of an item, if the release reads and sends it.
pub fn accept(item: &Value, rules: &HistoryBehaviour) -> Result<RowKind, ItemRejection> {
    if !item["type"].is_string() {
        return Err(ItemRejection::MissingField("type"));
    }
    if item["type"] == RowKind::Snapshot.name() {
        return Err(ItemRejection::Snapshot);
    }
    let kind = RowKind::of(item).ok_or(ItemRejection::UnknownType)?;
    if rules.unknown_items.iter().any(|name| name == kind.name()) {
        return Err(ItemRejection::UnknownType);
    }

    for field in shape::fields(kind, rules) {
        check_field(item, field, rules)?;
    }
    check_field(item, &shape::ID, rules)?;

    if kind == RowKind::Message && item["role"] == "system" {
        return Err(ItemRejection::SystemMessage);
    }
    Ok(kind)
}

fn check_field(item: &Value, field: &ItemField, rules: &HistoryBehaviour) -> Result<(), ItemRejection> {
    match item.get(field.name) {
        None | Some(Value::Null) if field.presence != Presence::Required => Ok(()),
        None => Err(ItemRejection::MissingField(field.name)),
        Some(value) if field.shape.fits(value, rules) => Ok(()),
        Some(_) => Err(ItemRejection::WrongShape {
            field: field.name,
            expected: field.shape.describe(),
        }),
    }
}
