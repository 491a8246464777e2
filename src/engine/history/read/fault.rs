//! Faults that one item has by itself, and the smallest change that removes each.
//!
//! The limits are those that the Responses API names in its error messages. They count characters.

use serde_json::{Value, json};

use super::arguments::{SearchArguments, SearchError};
use super::item::is_sent_id;
use super::kind::RowKind;
use crate::engine::text;

pub const LONGEST_ID: usize = 64;
pub const LONGEST_KEY: usize = 256;
pub const LONGEST_INPUT: usize = 1 << 20;
/// How much of an oversized input a repair keeps: little enough to leave the model room for the conversation.
const KEPT_INPUT_BYTES: usize = 16 * 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemFault {
    SearchNotAnObject,
    SearchWithoutQuery,
    SearchWithBadLimit,
    LongKey,
    LongInput,
    LongId,
    LongCallId,
    InvalidName,
    ForeignId,
    /// An `id` that Codex leaves out of the request by itself.
    UnsentId,
    ArgumentsNotJson,
}

impl ItemFault {
    /// The faults of an item that Codex accepts.
    pub fn of(kind: RowKind, item: &Value) -> Vec<Self> {
        let is_over = |key: &str, most| item[key].as_str().is_some_and(|text| is_longer(text, most));
        let mut faults = Vec::from_iter(item["id"].as_str().and_then(|id| Self::of_id(kind, id)));
        let mut add = |fault, is_present: bool| faults.extend(is_present.then_some(fault));
        add(
            Self::LongCallId,
            kind.family().is_some() && is_over("call_id", LONGEST_ID),
        );
        if matches!(kind, RowKind::FunctionCall | RowKind::CustomCall) {
            let name = item["name"].as_str().unwrap_or_default();
            add(Self::InvalidName, name.is_empty() || !name.chars().all(fits_a_name));
            add(Self::LongInput, is_over(input_key(item), LONGEST_INPUT));
        }
        let is_json = |text| serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok();
        add(
            Self::ArgumentsNotJson,
            kind == RowKind::FunctionCall && !item["arguments"].as_str().is_some_and(is_json),
        );
        if kind == RowKind::SearchCall {
            add(Self::LongKey, has_long_key(&item["arguments"]));
            faults.extend(Self::of_search(item));
        }
        faults
    }

    fn of_id(kind: RowKind, id: &str) -> Option<Self> {
        let is_checked = matches!(
            kind,
            RowKind::Message | RowKind::Reasoning | RowKind::FunctionCall | RowKind::CustomCall
        );
        let is_foreign = is_checked && kind.id_prefix().is_some_and(|prefix| !id.starts_with(prefix));
        let fault = if is_longer(id, LONGEST_ID) {
            Self::LongId
        } else {
            is_foreign.then_some(Self::ForeignId)?
        };
        Some(if is_sent_id(id) { fault } else { Self::UnsentId })
    }

    fn of_search(call: &Value) -> Option<Self> {
        let arguments = &call["arguments"];
        let has_query = arguments["query"]
            .as_str()
            .is_some_and(|query| !query.trim().is_empty());
        match SearchArguments::parse(arguments) {
            _ if !arguments.is_object() => Some(Self::SearchNotAnObject),
            // The provider's own search takes other arguments.
            _ if call["execution"] == "server" => None,
            Ok(_) => None,
            Err(SearchError::ZeroLimit | SearchError::Unparsable(_)) if has_query => Some(Self::SearchWithBadLimit),
            Err(_) => Some(Self::SearchWithoutQuery),
        }
    }

    /// Whether the API refuses every request that holds the item.
    pub fn blocks(self) -> bool {
        !matches!(
            self,
            Self::SearchWithoutQuery | Self::SearchWithBadLimit | Self::UnsentId
        )
    }

    /// Removes a fault that blocks, and says how. It may bring another fault to light.
    pub fn mend(self, item: &mut Value) -> String {
        let key = input_key(item);
        let text = |key: &str| item[key].as_str().unwrap_or_default().to_owned();
        match self {
            Self::SearchNotAnObject | Self::SearchWithoutQuery | Self::SearchWithBadLimit => {
                item["arguments"] = search_object(&item["arguments"]);
                "rewrote the search's `arguments` as an object".into()
            }
            Self::LongKey => {
                shorten_keys(&mut item["arguments"]);
                format!("cut each long key of the search's `arguments` to {LONGEST_KEY} characters")
            }
            Self::LongInput => {
                let start = format!("{}…", text::head(&text(key), KEPT_INPUT_BYTES));
                item[key] = if key == "input" {
                    start
                } else {
                    json!({ "truncated": start }).to_string()
                }
                .into();
                format!(
                    "kept only the first {} bytes of `{key}`",
                    text::grouped(KEPT_INPUT_BYTES)
                )
            }
            Self::LongId | Self::ForeignId | Self::UnsentId => {
                item.as_object_mut().map(|fields| fields.shift_remove("id"));
                "removed the `id`, which is optional".into()
            }
            Self::LongCallId => {
                // A function of the old id alone, so a call and its output get the same.
                let (old, digest) = (
                    text("call_id"),
                    sha1_smol::Sha1::from(text("call_id")).digest().to_string(),
                );
                let new = format!("{}_{}", text::head(&old, LONGEST_ID - 17), &digest[..16]);
                item["call_id"] = new.as_str().into();
                format!("shortened the `call_id` to {new}")
            }
            Self::InvalidName => {
                let name = text("name").replace(|c| !fits_a_name(c), "_");
                let name = if name.is_empty() { "unnamed" } else { &name };
                item["name"] = name.into();
                format!("changed the `name` to {}", text::head(name, 100))
            }
            Self::ArgumentsNotJson => {
                let old = text(key);
                item[key] = if old.trim().is_empty() {
                    json!({})
                } else {
                    json!({ "unparsed": old })
                }
                .to_string()
                .into();
                "wrapped the `arguments` in a JSON object".into()
            }
        }
    }
}

fn input_key(call: &Value) -> &'static str {
    if RowKind::of(call) == Some(RowKind::CustomCall) {
        "input"
    } else {
        "arguments"
    }
}

fn fits_a_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

fn is_longer(text: &str, most: usize) -> bool {
    text.len() > most && text.chars().count() > most
}

fn has_long_key(value: &Value) -> bool {
    match value {
        Value::Object(fields) => fields
            .iter()
            .any(|(key, value)| is_longer(key, LONGEST_KEY) || has_long_key(value)),
        Value::Array(values) => values.iter().any(has_long_key),
        _ => false,
    }
}

fn shorten_keys(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.values_mut().for_each(shorten_keys);
            let shorten = |(key, value): (String, Value)| (key.chars().take(LONGEST_KEY).collect(), value);
            *fields = std::mem::take(fields).into_iter().map(shorten).collect();
        }
        Value::Array(values) => values.iter_mut().for_each(shorten_keys),
        _ => {}
    }
}

/// The object that the model most likely meant.
fn search_object(arguments: &Value) -> Value {
    match arguments {
        Value::String(text) => match serde_json::from_str::<serde_json::Map<_, _>>(text) {
            // Only plain values are taken over, so the line nests no deeper than Codex reads.
            Ok(fields) if !fields.values().any(|value| value.is_array() || value.is_object()) => fields.into(),
            _ => json!({ "query": text }),
        },
        Value::Array(values) => ["query", "limit"].into_iter().zip(values.iter().cloned()).collect(),
        _ => json!({}),
    }
}
