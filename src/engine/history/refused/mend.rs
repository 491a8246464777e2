//! The smallest change to one item that removes each breach. Every function returns a description of what it did.

use std::cmp::Reverse;

use serde_json::{Map, Value, json};

use super::find::{
    MAX_ID_CHARS, MAX_INPUT_CHARS, MAX_KEY_CHARS, MAX_NAME_CHARS, MAX_NAMESPACE_CHARS, is_name, is_name_character,
    quoted,
};
use crate::engine::history::item::content::{remove_field, text_field, text_part, texts};
use crate::engine::history::item::images::{ImageUrl, parts_mut};
use crate::engine::history::item::kind::RowKind;
use crate::engine::text::{self, counted, grouped, some_of};
use crate::engine::wire::FUNCTIONS;

/// How much of an oversized text a repair keeps. It is little enough to leave the model room for the conversation.
const KEPT_TEXT_BYTES: usize = 16 * 1024;
/// A shortened `call_id` ends in this many digits of the old one's digest.
const DIGEST_DIGITS: usize = 16;
const MAX_LISTED_URLS: usize = 3;

pub fn remove_id(_: RowKind, item: &mut Value) -> String {
    remove_field(item, "id");
    "removed the `id`, which is optional".into()
}

/// The new id depends only on the old one, so a call and its output get the same.
pub fn shorten_call_id(_: RowKind, item: &mut Value) -> String {
    let old_id = text_field(item, "call_id");
    let digest = sha1_smol::Sha1::from(old_id).digest().to_string();
    let suffix = format!("_{}", &digest[..DIGEST_DIGITS]);
    let new_id = format!("{}{suffix}", text::head(old_id, MAX_ID_CHARS - suffix.len()));

    item["call_id"] = new_id.as_str().into();
    format!("shortened the `call_id` to {new_id}")
}

pub fn replace_name(kind: RowKind, call: &mut Value) -> String {
    let written = text_field(call, "name").to_owned();
    let mut name = written.as_str();
    for namespace in [FUNCTIONS, text_field(call, "namespace")] {
        if let Some((first, rest)) = name.split_once('.')
            && first == namespace
        {
            name = rest;
        }
    }

    // On a custom call, a namespace would trade one refusal for another.
    let takes_namespace = kind == RowKind::FunctionCall && matches!(text_field(call, "namespace"), "" | FUNCTIONS);
    if takes_namespace
        && let Some((namespace, bare_name)) = name.split_once('.')
        && is_name(namespace)
        && is_name(bare_name)
    {
        call["name"] = bare_name.into();
        call["namespace"] = namespace.into();
        return format!(
            "split it into the `namespace` {} and the `name` {}",
            quoted(namespace),
            quoted(bare_name)
        );
    }

    let name = if name.is_empty() {
        "unnamed".to_owned()
    } else {
        with_underscores(name)
    };
    call["name"] = name.as_str().into();
    format!("changed the `name` to {}", quoted(&name))
}

pub fn replace_namespace(_: RowKind, call: &mut Value) -> String {
    let namespace = with_underscores(text_field(call, "namespace"));
    if namespace.is_empty() {
        remove_field(call, "namespace");
        return "removed the empty `namespace`".into();
    }
    call["namespace"] = namespace.as_str().into();
    format!("changed the `namespace` to {}", quoted(&namespace))
}

fn with_underscores(name: &str) -> String {
    name.replace(|character| !is_name_character(character), "_")
}

pub fn shorten_name(_: RowKind, call: &mut Value) -> String {
    keep_start_of(call, "name", MAX_NAME_CHARS)
}

pub fn shorten_namespace(_: RowKind, call: &mut Value) -> String {
    keep_start_of(call, "namespace", MAX_NAMESPACE_CHARS)
}

fn keep_start_of(item: &mut Value, key: &str, max_chars: usize) -> String {
    let start: String = text_field(item, key).chars().take(max_chars).collect();
    item[key] = start.into();
    format!("cut the `{key}` to {max_chars} characters")
}

pub fn shorten_input(kind: RowKind, call: &mut Value) -> String {
    let key = kind.input_key();
    let kept_bytes = grouped(KEPT_TEXT_BYTES);
    if kind == RowKind::FunctionCall
        && let Some((arguments, cut_strings)) = with_long_strings_cut(text_field(call, key))
    {
        call[key] = arguments.into();
        return match cut_strings {
            0 => "wrote the `arguments` without their padding".into(),
            count => format!(
                "cut {} in `arguments` to {kept_bytes} bytes",
                counted(count, "long string")
            ),
        };
    }

    let mut shortened = start_of(text_field(call, key));
    // A function's arguments have to stay JSON.
    if kind == RowKind::FunctionCall {
        shortened = json!({ "truncated": shortened }).to_string();
    }
    call[key] = shortened.into();
    format!("kept only the first {kept_bytes} bytes of `{key}`")
}

/// Cuts the longest strings in some JSON until it fits, and counts them. Returns `None` if that is not enough.
fn with_long_strings_cut(json: &str) -> Option<(String, usize)> {
    let mut arguments: Value = serde_json::from_str(json).ok()?;
    let written_length = |value: &Value| value.to_string().chars().count();
    let mut length = written_length(&arguments);

    let mut strings = Vec::new();
    collect_long_strings(&mut arguments, &mut strings);
    strings.sort_by_cached_key(|string| Reverse(written_length(string)));
    let mut cut_strings = 0;
    for string in strings {
        if length <= MAX_INPUT_CHARS {
            break;
        }
        length -= written_length(string);
        *string = start_of(string.as_str()?).into();
        length += written_length(string);
        cut_strings += 1;
    }

    if length > MAX_INPUT_CHARS {
        return None;
    }
    Some((arguments.to_string(), cut_strings))
}

fn collect_long_strings<'a>(value: &'a mut Value, strings: &mut Vec<&'a mut Value>) {
    match value {
        Value::String(text) if text.len() > KEPT_TEXT_BYTES => strings.push(value),
        Value::Array(elements) => {
            for element in elements {
                collect_long_strings(element, strings);
            }
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                collect_long_strings(field, strings);
            }
        }
        _ => {}
    }
}

fn start_of(text: &str) -> String {
    format!("{}…", text::head(text, KEPT_TEXT_BYTES))
}

pub fn wrap_arguments(_: RowKind, call: &mut Value) -> String {
    let wrapped = match &call["arguments"] {
        Value::String(text) if !text.trim().is_empty() => json!({ "unparsed": text }),
        Value::String(_) | Value::Null => json!({}),
        not_in_a_string => not_in_a_string.clone(),
    };
    call["arguments"] = wrapped.to_string().into();
    "wrapped the `arguments` in a JSON object".into()
}

pub fn shorten_keys(_: RowKind, search: &mut Value) -> String {
    shorten_nested_keys(&mut search["arguments"]);
    format!("cut each long key of the search's `arguments` to {MAX_KEY_CHARS} characters")
}

fn shorten_nested_keys(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            for (key, mut field) in std::mem::take(fields) {
                shorten_nested_keys(&mut field);
                fields.insert(key.chars().take(MAX_KEY_CHARS).collect(), field);
            }
        }
        Value::Array(elements) => {
            for element in elements {
                shorten_nested_keys(element);
            }
        }
        _ => {}
    }
}

pub fn make_search_an_object(_: RowKind, search: &mut Value) -> String {
    search["arguments"] = match &search["arguments"] {
        Value::String(text) => match serde_json::from_str::<Map<_, _>>(text) {
            // Only plain values are taken over, so that the line nests no deeper than Codex reads.
            Ok(fields) if !fields.values().any(|value| value.is_array() || value.is_object()) => fields.into(),
            _ => json!({ "query": text }),
        },
        Value::Array(values) => ["query", "limit"].into_iter().zip(values.iter().cloned()).collect(),
        _ => json!({}),
    };
    "rewrote the search's `arguments` as an object".into()
}

pub fn remove_reasoning_content(_: RowKind, reasoning: &mut Value) -> String {
    let length: usize = texts(&reasoning["content"]).map(|text| text.chars().count()).sum();
    remove_field(reasoning, "content");
    remove_dangling_id(reasoning);
    format!(
        "removed the reasoning's `content`, with {}",
        counted(length, "character")
    )
}

pub fn remove_encryption(_: RowKind, reasoning: &mut Value) -> String {
    remove_field(reasoning, "encrypted_content");
    remove_dangling_id(reasoning);
    "removed the reasoning's `encrypted_content`".into()
}

/// Without encrypted content, an `id` asks the provider for an item that it has not stored.
fn remove_dangling_id(reasoning: &mut Value) {
    if reasoning["encrypted_content"].is_null() {
        remove_field(reasoning, "id");
    }
}

pub fn replace_web_action(_: RowKind, search: &mut Value) -> String {
    search["action"] = json!({"type": "search"});
    "made the `action` a search without a query".into()
}

pub fn replace_bad_images(kind: RowKind, item: &mut Value) -> String {
    let mut urls = Vec::new();
    for part in parts_mut(kind, item) {
        if let Some(url) = part["image_url"].as_str()
            && matches!(ImageUrl::of(url), ImageUrl::Other | ImageUrl::EmptyData)
        {
            urls.push(quoted(url));
            *part = text_part("[An image could not be read.]");
        }
    }
    format!("put a note in place of the image {}", some_of(&urls, MAX_LISTED_URLS))
}
