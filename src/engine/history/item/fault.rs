//! The faults that an item can have by itself, whatever surrounds it.
//!
//! A fault is found here, put into words in `judge/wording.rs`, and removed in `repair/item.rs`. The limits are those that
//! the Responses API names in its error messages.

use serde::de::IgnoredAny;
use serde_json::Value;

use super::arguments::SearchArguments;
use super::content::text_field;
use super::kind::RowKind;
use super::outgoing::is_sent_id;

pub const MAX_ID_CHARS: usize = 64;
pub const MAX_KEY_CHARS: usize = 256;
pub const MAX_INPUT_CHARS: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemFault {
    SearchNotAnObject,
    SearchWithoutQuery,
    SearchWithBadLimit,
    /// A key in a search's arguments is too long.
    LongKey,
    /// A call's `arguments` or `input` is too long.
    LongInput,
    LongId,
    LongCallId,
    InvalidName,
    /// The `id` lacks the prefix of its kind of item, as those of other providers do.
    ForeignId,
    /// The API would refuse the `id`, but Codex leaves it out of the request.
    UnsentId,
    ArgumentsNotJson,
}

/// A check finds at most one fault in an item.
type Check = fn(RowKind, &Value) -> Option<ItemFault>;

/// An item's faults are reported and repaired in the order of these checks.
const CHECKS: &[Check] = &[
    check_id,
    check_call_id,
    check_name,
    check_input_length,
    check_arguments_are_json,
    check_search_keys,
    check_search_arguments,
];

impl ItemFault {
    /// The faults of an item that Codex accepts.
    pub fn find_all(kind: RowKind, item: &Value) -> impl Iterator<Item = Self> {
        CHECKS.iter().filter_map(move |check| check(kind, item))
    }

    /// Whether the API refuses every request that holds an item with this fault.
    pub fn blocks(self) -> bool {
        !matches!(
            self,
            Self::SearchWithoutQuery | Self::SearchWithBadLimit | Self::UnsentId
        )
    }
}

fn check_id(kind: RowKind, item: &Value) -> Option<ItemFault> {
    let id = item["id"].as_str()?;
    let fault = if is_longer(id, MAX_ID_CHARS) {
        ItemFault::LongId
    } else if is_foreign_id(kind, id) {
        ItemFault::ForeignId
    } else {
        return None;
    };
    if is_sent_id(id) {
        Some(fault)
    } else {
        Some(ItemFault::UnsentId)
    }
}

fn is_foreign_id(kind: RowKind, id: &str) -> bool {
    let api_checks_prefix = kind.is_named_call() || matches!(kind, RowKind::Message | RowKind::Reasoning);
    api_checks_prefix && kind.id_prefix().is_some_and(|prefix| !id.starts_with(prefix))
}

fn check_call_id(kind: RowKind, item: &Value) -> Option<ItemFault> {
    if kind.family().is_some() && is_longer(text_field(item, "call_id"), MAX_ID_CHARS) {
        return Some(ItemFault::LongCallId);
    }
    None
}

fn check_name(kind: RowKind, item: &Value) -> Option<ItemFault> {
    if !kind.is_named_call() {
        return None;
    }
    let name = text_field(item, "name");
    if name.is_empty() || !name.chars().all(is_name_character) {
        return Some(ItemFault::InvalidName);
    }
    None
}

fn check_input_length(kind: RowKind, item: &Value) -> Option<ItemFault> {
    if kind.is_named_call() && is_longer(text_field(item, input_key(kind)), MAX_INPUT_CHARS) {
        return Some(ItemFault::LongInput);
    }
    None
}

fn check_arguments_are_json(kind: RowKind, item: &Value) -> Option<ItemFault> {
    if kind == RowKind::FunctionCall && serde_json::from_str::<IgnoredAny>(text_field(item, "arguments")).is_err() {
        return Some(ItemFault::ArgumentsNotJson);
    }
    None
}

fn check_search_keys(kind: RowKind, item: &Value) -> Option<ItemFault> {
    if kind == RowKind::SearchCall && has_long_key(&item["arguments"]) {
        return Some(ItemFault::LongKey);
    }
    None
}

fn check_search_arguments(kind: RowKind, item: &Value) -> Option<ItemFault> {
    if kind != RowKind::SearchCall {
        return None;
    }
    let arguments = &item["arguments"];
    if !arguments.is_object() {
        return Some(ItemFault::SearchNotAnObject);
    }
    // The provider's own search takes other arguments.
    if item["execution"] == "server" || SearchArguments::parse(arguments).is_ok() {
        return None;
    }
    if text_field(arguments, "query").trim().is_empty() {
        Some(ItemFault::SearchWithoutQuery)
    } else {
        Some(ItemFault::SearchWithBadLimit)
    }
}

/// The field in which a call holds what it passes to its tool.
pub fn input_key(kind: RowKind) -> &'static str {
    if kind == RowKind::CustomCall {
        "input"
    } else {
        "arguments"
    }
}

pub fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_' || character == '-'
}

fn is_longer(text: &str, max_chars: usize) -> bool {
    // The length in bytes costs nothing, and spares most texts the counting.
    text.len() > max_chars && text.chars().count() > max_chars
}

fn has_long_key(value: &Value) -> bool {
    match value {
        Value::Object(fields) => fields
            .iter()
            .any(|(key, value)| is_longer(key, MAX_KEY_CHARS) || has_long_key(value)),
        Value::Array(values) => values.iter().any(has_long_key),
        _ => false,
    }
}
