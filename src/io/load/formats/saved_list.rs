//! A saved `tools/list`: the result, its JSON-RPC reply, a bare array, or its pages one after another.

use serde_json::Value;
use serde_json::value::RawValue;

use crate::engine::input::{KnownEntries, Listing, Problem};
use crate::io::json::{Fields, Json, field, fields, items};

pub struct SavedList {
    pub listing: Listing,
    /// The last page has a `nextCursor`.
    pub is_partial: bool,
}

/// Reads the JSON values of a file as one list. Returns `None` if they are something other than a tool list.
pub fn read(json: &Json, values: &[&RawValue]) -> Result<Option<SavedList>, Problem> {
    read_with(json, values, None, KnownEntries::default())
}

/// The same, without repeating what has been parsed: the members of the first value, and the `known` entries.
pub fn read_with<'a>(
    json: &Json,
    values: &[&'a RawValue],
    mut first_fields: Option<Fields<'a>>,
    mut known: KnownEntries,
) -> Result<Option<SavedList>, Problem> {
    let mut listing = Listing::default();
    let mut is_partial = false;
    // Tools that stand by themselves, as they do with one tool on each line.
    let mut loose_tools = Vec::new();
    let mut error_reply = None;

    for &value in values {
        if let Some(entries) = items(value) {
            if !is_array_of_tools(&entries) {
                return Ok(None);
            }
            listing.pages.push(known.page(&entries));
            continue;
        }
        let Some(message) = first_fields.take().or_else(|| fields(value)) else {
            continue;
        };

        let result = object_at(&message, "result");
        let body = result.as_ref().unwrap_or(&message);
        read_handshake(body, &mut listing);
        if let Some(tools) = body.get("tools") {
            let entries = items(tools).ok_or_else(|| json.problem(tools, "`tools` must be an array of tools"))?;
            listing.pages.push(known.page(&entries));
            is_partial = field(body, "nextCursor").is_string();
        } else if body.contains_key("inputSchema") || (values.len() > 1 && is_tool(body)) {
            loose_tools.push(value);
        } else if message.contains_key("jsonrpc") && message.contains_key("error") {
            error_reply = Some(value);
        }
    }

    if !loose_tools.is_empty() {
        listing.pages.push(known.page(&loose_tools));
    }
    if !listing.pages.is_empty() {
        return Ok(Some(SavedList { listing, is_partial }));
    }
    match error_reply {
        Some(reply) => Err(json.problem(reply, "this is the server's error reply, not its tool list")),
        None => Ok(None),
    }
}

/// One tool is enough, since a list with malformed entries is still a list.
fn is_array_of_tools(entries: &[&RawValue]) -> bool {
    entries.is_empty()
        || entries
            .iter()
            .any(|entry| fields(entry).is_some_and(|entry| is_tool(&entry)))
}

/// Whether an object is meant as a tool, even if Codex would not accept it as one.
fn is_tool(entry: &Fields) -> bool {
    if entry.contains_key("inputSchema") {
        return true;
    }
    let typical_keys = ["description", "input_schema", "parameters", "annotations"];
    let has_typical_key = typical_keys.iter().any(|key| entry.contains_key(*key));
    entry.contains_key("name") && (entry.len() == 1 || has_typical_key)
}

/// Takes what the reply to `initialize` says. It may be `body` itself, or stand under the key `initialize`.
fn read_handshake(body: &Fields, listing: &mut Listing) {
    if let Some(initialize) = object_at(body, "initialize") {
        if let Some(result) = object_at(&initialize, "result") {
            read_server_details(&result, listing);
        }
        read_server_details(&initialize, listing);
    }
    read_server_details(body, listing);
}

fn read_server_details(object: &Fields, listing: &mut Listing) {
    if let Value::String(instructions) = field(object, "instructions") {
        listing.instructions = Some(instructions);
    }
    let server_info = field(object, "serverInfo");
    if server_info.is_object() {
        listing.server_info = Some(server_info);
    }
}

fn object_at<'a>(object: &Fields<'a>, key: &str) -> Option<Fields<'a>> {
    fields(object.get(key)?)
}
