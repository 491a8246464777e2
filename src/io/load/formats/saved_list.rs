//! A saved `tools/list`: the result, its JSON-RPC reply, a bare array, or its pages one after another.

use serde_json::Value;
use serde_json::value::RawValue;

use crate::engine::input::{Listing, Problem};
use crate::io::json::{Fields, Json, field, fields, items};

pub struct SavedList {
    pub listing: Listing,
    /// The last page has a `nextCursor`.
    pub is_partial: bool,
}

/// `None` if the values are something else than a tool list.
pub fn read(json: &Json, values: &[&RawValue]) -> Result<Option<SavedList>, Problem> {
    let mut saved = SavedList { listing: Listing::default(), is_partial: false };
    let (mut loose, mut refusal) = (Vec::new(), None);
    for &value in values {
        if let Some(entries) = items(value) {
            if !entries.is_empty()
                && !entries
                    .iter()
                    .filter_map(|entry| fields(entry))
                    .any(|entry| is_tool(&entry))
            {
                return Ok(None);
            }
            saved.listing.pages.push(Listing::page(&entries));
        } else if let Some(message) = fields(value) {
            let body = message.get("result").and_then(|result| fields(result));
            let body = body.as_ref().unwrap_or(&message);
            read_greeting(body, &mut saved.listing);
            if let Some(tools) = body.get("tools") {
                let entries = items(tools).ok_or_else(|| json.problem(tools, "`tools` must be an array of tools"))?;
                saved.listing.pages.push(Listing::page(&entries));
                saved.is_partial = field(body, "nextCursor").is_string();
            } else if body.contains_key("inputSchema") || (values.len() > 1 && is_tool(body)) {
                loose.push(value);
            } else if message.contains_key("jsonrpc") && message.contains_key("error") {
                refusal = Some(json.problem(value, "this is the server's error reply, not its tool list"));
            }
        }
    }
    if !loose.is_empty() {
        saved.listing.pages.push(Listing::page(&loose));
    }
    if saved.listing.pages.is_empty() {
        refusal.map_or(Ok(None), Err)
    } else {
        Ok(Some(saved))
    }
}

/// Lenient, since a list with malformed entries is still a list.
fn is_tool(entry: &Fields) -> bool {
    let marks = ["description", "input_schema", "parameters", "annotations"];
    entry.contains_key("inputSchema")
        || (entry.contains_key("name") && (entry.len() == 1 || marks.iter().any(|mark| entry.contains_key(*mark))))
}

/// Takes what the reply to `initialize` says, whether it stands alone or beside the tools.
fn read_greeting(body: &Fields, listing: &mut Listing) {
    let beside = body.get("initialize").and_then(|greeting| fields(greeting));
    let in_reply = beside.as_ref().and_then(|greeting| fields(greeting.get("result")?));
    for greeting in [in_reply.as_ref(), beside.as_ref(), Some(body)].into_iter().flatten() {
        if let Value::String(instructions) = field(greeting, "instructions") {
            listing.instructions = Some(instructions);
        }
        if let info @ Value::Object(_) = field(greeting, "serverInfo") {
            listing.server_info = Some(info);
        }
    }
}
