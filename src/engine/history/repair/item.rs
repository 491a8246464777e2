//! The smallest change that removes each fault of an item.

use serde_json::{Map, Value, json};

use crate::engine::history::item::content::{remove_field, text_field};
use crate::engine::history::item::fault::{ItemFault, MAX_ID_CHARS, MAX_KEY_CHARS, input_key, is_name_character};
use crate::engine::history::item::kind::RowKind;
use crate::engine::text;

/// How much of an oversized input a repair keeps. It is little enough to leave the model room for the conversation.
const KEPT_INPUT_BYTES: usize = 16 * 1024;
/// A shortened `call_id` ends in this many digits of the old one's digest.
const DIGEST_DIGITS: usize = 16;
/// How much of a name the description of a repair quotes.
pub const MAX_QUOTED_NAME_BYTES: usize = 100;

/// Removes every fault that blocks a request, and returns each with a description of what was done.
pub fn repair_blocking_faults(kind: RowKind, item: &mut Value) -> Vec<(ItemFault, String)> {
    let mut repaired = Vec::new();
    // Removing one fault may bring another to light, so the item is checked again each time.
    while let Some(fault) = first_blocking_fault(kind, item) {
        repaired.push((fault, repair_fault(fault, kind, item)));
    }
    repaired
}

fn first_blocking_fault(kind: RowKind, item: &Value) -> Option<ItemFault> {
    ItemFault::find_all(kind, item).find(|fault| fault.blocks())
}

fn repair_fault(fault: ItemFault, kind: RowKind, item: &mut Value) -> String {
    match fault {
        ItemFault::SearchNotAnObject | ItemFault::SearchWithoutQuery | ItemFault::SearchWithBadLimit => {
            item["arguments"] = search_arguments_as_object(&item["arguments"]);
            "rewrote the search's `arguments` as an object".into()
        }
        ItemFault::LongKey => {
            shorten_keys(&mut item["arguments"]);
            format!("cut each long key of the search's `arguments` to {MAX_KEY_CHARS} characters")
        }
        ItemFault::LongId | ItemFault::ForeignId | ItemFault::UnsentId => {
            remove_field(item, "id");
            "removed the `id`, which is optional".into()
        }
        ItemFault::LongInput => shorten_input(kind, item),
        ItemFault::LongCallId => shorten_call_id(item),
        ItemFault::InvalidName => replace_invalid_name(item),
        ItemFault::ArgumentsNotJson => wrap_arguments(item),
    }
}

/// The object that the model most likely meant.
fn search_arguments_as_object(arguments: &Value) -> Value {
    match arguments {
        Value::String(text) => match serde_json::from_str::<Map<_, _>>(text) {
            // Only plain values are taken over, so that the line nests no deeper than Codex reads.
            Ok(fields) if !fields.values().any(|value| value.is_array() || value.is_object()) => fields.into(),
            _ => json!({ "query": text }),
        },
        Value::Array(values) => ["query", "limit"].into_iter().zip(values.iter().cloned()).collect(),
        _ => json!({}),
    }
}

fn shorten_keys(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            for (key, mut field) in std::mem::take(fields) {
                shorten_keys(&mut field);
                fields.insert(key.chars().take(MAX_KEY_CHARS).collect(), field);
            }
        }
        Value::Array(elements) => {
            for element in elements {
                shorten_keys(element);
            }
        }
        _ => {}
    }
}

fn shorten_input(kind: RowKind, call: &mut Value) -> String {
    let key = input_key(kind);
    let mut shortened = format!("{}…", text::head(text_field(call, key), KEPT_INPUT_BYTES));
    // A function's arguments have to stay JSON.
    if kind == RowKind::FunctionCall {
        shortened = json!({ "truncated": shortened }).to_string();
    }
    call[key] = shortened.into();
    format!(
        "kept only the first {} bytes of `{key}`",
        text::grouped(KEPT_INPUT_BYTES)
    )
}

/// The new id depends only on the old one, so a call and its output get the same.
fn shorten_call_id(item: &mut Value) -> String {
    let old_id = text_field(item, "call_id");
    let digest = sha1_smol::Sha1::from(old_id).digest().to_string();
    let suffix = format!("_{}", &digest[..DIGEST_DIGITS]);
    let new_id = format!("{}{suffix}", text::head(old_id, MAX_ID_CHARS - suffix.len()));

    item["call_id"] = new_id.as_str().into();
    format!("shortened the `call_id` to {new_id}")
}

fn replace_invalid_name(call: &mut Value) -> String {
    let name = match text_field(call, "name") {
        "" => "unnamed".to_owned(),
        name => name.replace(|character| !is_name_character(character), "_"),
    };
    call["name"] = name.as_str().into();
    format!("changed the `name` to {}", text::head(&name, MAX_QUOTED_NAME_BYTES))
}

fn wrap_arguments(call: &mut Value) -> String {
    let arguments = text_field(call, "arguments");
    let wrapped = if arguments.trim().is_empty() {
        json!({})
    } else {
        json!({ "unparsed": arguments })
    };
    call["arguments"] = wrapped.to_string().into();
    "wrapped the `arguments` in a JSON object".into()
}

/// A call that an output without one could be the answer to. It takes the output's `call_id`.
pub fn call_for(output_kind: RowKind, output: &Value) -> Value {
    if output_kind == RowKind::SearchOutput {
        return json!({
            "type": RowKind::SearchCall.name(),
            "call_id": output["call_id"],
            "execution": output["execution"],
            "arguments": {"query": "tools"},
        });
    }
    let mut call = json!({
        "type": RowKind::FunctionCall.name(),
        "call_id": output["call_id"],
        "name": output["name"].as_str().unwrap_or("client_output"),
        "arguments": "{}",
    });
    if output["namespace"].is_string() {
        call["namespace"] = output["namespace"].clone();
    }
    // An output may have a name that is not valid on a call.
    repair_blocking_faults(RowKind::FunctionCall, &mut call);
    call
}
