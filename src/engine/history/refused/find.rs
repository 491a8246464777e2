//! Says what is wrong with one item, for each row of the table that one item can break.
//!
//! These run on every line of a rollout, so they make no text unless something is wrong. A value from the item goes in
//! double quotes, where `history --error` looks for it.

use serde::de::IgnoredAny;
use serde_json::Value;

use crate::engine::history::item::content::{elements, text_field, texts};
use crate::engine::history::item::images::{ImageUrl, image_urls};
use crate::engine::history::item::kind::RowKind;
use crate::engine::history::item::outgoing::is_sent_id;
use crate::engine::text::{self, counted, grouped};

pub const MAX_ID_CHARS: usize = 64;
pub const MAX_NAME_CHARS: usize = 128;
pub const MAX_NAMESPACE_CHARS: usize = 64;
pub const MAX_KEY_CHARS: usize = 256;
pub const MAX_INPUT_CHARS: usize = 1 << 20;

const MAX_QUOTED_BYTES: usize = 100;
const NAME_CHARACTERS: &str = "A-Z, a-z, 0-9, `_` and `-`";
/// Every text that OpenAI has encrypted starts with this.
const OPENAI_CIPHER_START: &str = "gAAAAA";

pub fn long_id(_: RowKind, item: &Value) -> Option<String> {
    let id = item["id"].as_str().filter(|id| is_sent_id(id))?;
    too_long("the `id`", id, MAX_ID_CHARS)
}

pub fn foreign_id(kind: RowKind, item: &Value) -> Option<String> {
    wrong_prefix(kind, short_sent_id(item)?)
}

pub fn odd_id(kind: RowKind, item: &Value) -> Option<String> {
    let id = short_sent_id(item)?;
    if wrong_prefix(kind, id).is_some() {
        return None;
    }
    bad_characters("the `id`", id)
}

pub fn unprefixed_id(kind: RowKind, item: &Value) -> Option<String> {
    let id = item["id"].as_str().filter(|id| !is_sent_id(id))?;
    too_long("the `id`", id, MAX_ID_CHARS)
        .or_else(|| wrong_prefix(kind, id))
        .or_else(|| bad_characters("the `id`", id))
}

/// The `id`, unless another rule already speaks of it.
fn short_sent_id(item: &Value) -> Option<&str> {
    item["id"]
        .as_str()
        .filter(|id| is_sent_id(id) && length_over(id, MAX_ID_CHARS).is_none())
}

fn wrong_prefix(kind: RowKind, id: &str) -> Option<String> {
    let api_checks_prefix = kind.is_named_call() || matches!(kind, RowKind::Message | RowKind::Reasoning);
    let prefix = kind.id_prefix()?;
    if !api_checks_prefix || id.starts_with(prefix) {
        return None;
    }
    Some(format!("the `id` {} does not start with `{prefix}`", quoted(id)))
}

pub fn long_call_id(_: RowKind, item: &Value) -> Option<String> {
    too_long("the `call_id`", text_field(item, "call_id"), MAX_ID_CHARS)
}

pub fn empty_call_id(kind: RowKind, item: &Value) -> Option<String> {
    match item["call_id"].as_str() {
        Some("") => Some("the `call_id` is empty".into()),
        // Codex skips such a line, so this is only in a captured request.
        None if kind.is_named_call() => Some("the call has no `call_id`".into()),
        _ => None,
    }
}

pub fn bad_name(_: RowKind, call: &Value) -> Option<String> {
    bad_characters("the call's `name`", text_field(call, "name"))
}

pub fn long_name(_: RowKind, call: &Value) -> Option<String> {
    too_long("the call's `name`", text_field(call, "name"), MAX_NAME_CHARS)
}

pub fn bad_namespace(_: RowKind, call: &Value) -> Option<String> {
    bad_characters("the call's `namespace`", call["namespace"].as_str()?)
}

pub fn long_namespace(_: RowKind, call: &Value) -> Option<String> {
    let namespace = text_field(call, "namespace");
    too_long("the call's `namespace`", namespace, MAX_NAMESPACE_CHARS)
}

pub fn long_input(kind: RowKind, call: &Value) -> Option<String> {
    let key = kind.input_key();
    let length = length_over(text_field(call, key), MAX_INPUT_CHARS)?;
    Some(describe_length(&format!("the call's `{key}`"), length, MAX_INPUT_CHARS))
}

pub fn arguments_not_json(_: RowKind, call: &Value) -> Option<String> {
    if serde_json::from_str::<IgnoredAny>(text_field(call, "arguments")).is_ok() {
        return None;
    }
    Some("the call's `arguments` are not JSON in a string".into())
}

pub fn long_key(_: RowKind, search: &Value) -> Option<String> {
    first_long_key(&search["arguments"])
}

fn first_long_key(value: &Value) -> Option<String> {
    match value {
        Value::Object(fields) => fields.iter().find_map(|(key, value)| {
            too_long("a key in the search's `arguments`", key, MAX_KEY_CHARS).or_else(|| first_long_key(value))
        }),
        Value::Array(values) => values.iter().find_map(first_long_key),
        _ => None,
    }
}

pub fn search_not_object(_: RowKind, search: &Value) -> Option<String> {
    if search["arguments"].is_object() {
        return None;
    }
    Some("the search's `arguments` are not an object".into())
}

pub fn reasoning_content(_: RowKind, reasoning: &Value) -> Option<String> {
    let content = &reasoning["content"];
    // Codex leaves out a list that has no such part.
    if !elements(content).iter().any(|part| part["type"] == "reasoning_text") {
        return None;
    }
    let parts = counted(texts(content).count(), "part");
    Some(format!(
        "the reasoning has {parts} in `content`, as other providers write it"
    ))
}

pub fn foreign_encryption(kind: RowKind, item: &Value) -> Option<String> {
    if item["encrypted_content"].as_str()?.starts_with(OPENAI_CIPHER_START) {
        return None;
    }
    Some(format!(
        "the `encrypted_content` of this {} is not in OpenAI's form, which starts with {OPENAI_CIPHER_START}",
        kind.name()
    ))
}

pub fn openai_encryption(_: RowKind, item: &Value) -> Option<String> {
    if !text_field(item, "encrypted_content").starts_with(OPENAI_CIPHER_START) {
        return None;
    }
    Some("OpenAI encrypted this compaction, and the session now goes to another provider".into())
}

pub fn unknown_web_action(_: RowKind, search: &Value) -> Option<String> {
    let action = search["action"]["type"].as_str()?;
    if matches!(action, "search" | "open_page" | "find_in_page") {
        return None;
    }
    Some(format!(
        "the web search's `action` has the type {}, which is not `search`, `open_page` or `find_in_page`",
        quoted(action)
    ))
}

pub fn bad_image_url(kind: RowKind, item: &Value) -> Option<String> {
    let url = image_urls(kind, item).find(|url| ImageUrl::of(url) == ImageUrl::Other)?;
    Some(format!(
        "the `image_url` {} is no URL that a provider can read",
        quoted(url)
    ))
}

pub fn empty_image(kind: RowKind, item: &Value) -> Option<String> {
    let url = image_urls(kind, item).find(|url| ImageUrl::of(url) == ImageUrl::EmptyData)?;
    Some(format!("the `image_url` {} holds no image", quoted(url)))
}

pub fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_' || character == '-'
}

pub fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(is_name_character)
}

fn bad_characters(field: &str, value: &str) -> Option<String> {
    if is_name(value) {
        None
    } else if value.is_empty() {
        Some(format!("{field} is empty"))
    } else {
        Some(format!(
            "{field} {} has a character outside {NAME_CHARACTERS}",
            quoted(value)
        ))
    }
}

fn too_long(field: &str, value: &str, max_chars: usize) -> Option<String> {
    let length = length_over(value, max_chars)?;
    Some(describe_length(field, length, max_chars))
}

fn describe_length(field: &str, length: usize, max_chars: usize) -> String {
    format!(
        "{field} has {} characters, and the limit is {}",
        grouped(length),
        grouped(max_chars)
    )
}

/// The number of characters in a text, if it has more than `max_chars`.
fn length_over(text: &str, max_chars: usize) -> Option<usize> {
    // The length in bytes costs nothing, and spares most texts the counting.
    if text.len() <= max_chars {
        return None;
    }
    Some(text.chars().count()).filter(|&length| length > max_chars)
}

/// The start of a value from a history, in quotes.
pub fn quoted(value: &str) -> String {
    let start = text::head(value, MAX_QUOTED_BYTES);
    let ellipsis = if start.len() < value.len() { "…" } else { "" };
    format!("\"{start}{ellipsis}\"")
}
