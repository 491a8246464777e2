//! Tools in the form of a model's API: OpenAI's Responses and Chat Completions, Anthropic's Messages, and Gemini's.
//!
//! They are rewritten as the entries that an MCP server would list for them.

use std::sync::Arc;

use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use crate::engine::input::{Listing, ToolEntry};
use crate::engine::text::some_of;
use crate::io::json::{Fields, field, fields, items};

pub struct ApiTools {
    pub listing: Listing,
    /// How the file was read, in words that follow its name.
    pub notice: String,
}

/// The keys that show a `tools/list` from a server. In one of those, `input_schema` is a mistake that Codex refuses.
const MCP_KEYS: [&str; 5] = ["jsonrpc", "initialize", "serverInfo", "instructions", "nextCursor"];

/// Reads an array of tools, an object with them under `tools`, or one tool after another. `top` is the members of
/// the first value, if that is an object.
///
/// Returns `None` if the values are anything else, or if any of the tools is in MCP's own form.
pub fn read(values: &[&RawValue], top: Option<&Fields>) -> Option<ApiTools> {
    let entries = match (values, top) {
        ([only], None) => items(only)?,
        ([only], Some(object)) => tools_of(object).or_else(|| lone_function(only, object))?,
        (several, _) => several.to_vec(),
    };
    let entries: Vec<Fields> = entries.into_iter().map(fields).collect::<Option<_>>()?;
    if entries.iter().any(|entry| entry.contains_key("inputSchema")) {
        return None;
    }
    let form = entries.iter().find_map(form_of)?;

    let mut page = Vec::new();
    let mut left_out = Vec::new();
    for entry in &entries {
        let tool: Map<String, Value> = entry.keys().map(|key| (key.clone(), field(entry, key))).collect();
        add_tool(&tool.into(), &mut page, &mut left_out);
    }

    let mut notice = format!("has tools in the form of {form}, and is read as if an MCP server listed them");
    if !left_out.is_empty() {
        notice += &format!(", without those that are not functions: {}", some_of(&left_out, 5));
    }
    Some(ApiTools {
        listing: Listing { pages: vec![page], ..Listing::default() },
        notice,
    })
}

/// The tools of a request's body, or of an object that only wraps them.
fn tools_of<'a>(object: &Fields<'a>) -> Option<Vec<&'a RawValue>> {
    let is_request = object.contains_key("model");
    let is_other = object.contains_key("input") || field(object, "version").is_u64();
    if is_other || (!is_request && MCP_KEYS.iter().any(|key| object.contains_key(*key))) {
        return None;
    }
    items(object.get("tools")?)
}

fn lone_function<'a>(value: &'a RawValue, object: &Fields) -> Option<Vec<&'a RawValue>> {
    let is_function = field(object, "type") == "function" || object.contains_key("input_schema");
    if is_function { Some(vec![value]) } else { None }
}

fn form_of(entry: &Fields) -> Option<&'static str> {
    let has = |key| entry.contains_key(key);
    let kind = field(entry, "type");
    if has("function") && kind == "function" {
        Some("the Chat Completions API")
    } else if has("name") && has("input_schema") {
        Some("Anthropic's Messages API")
    } else if has("name") && (has("parameters") || kind == "function" || (kind == "namespace" && has("tools"))) {
        Some("the Responses API")
    } else if has("functionDeclarations") {
        Some("the Gemini API")
    } else {
        None
    }
}

fn add_tool(tool: &Value, page: &mut Vec<Arc<ToolEntry>>, left_out: &mut Vec<String>) {
    let kind = tool["type"].as_str().unwrap_or("function");
    if let Some(members) = tool["tools"].as_array().or(tool["functionDeclarations"].as_array()) {
        for member in members {
            add_tool(member, page, left_out);
        }
        return;
    }

    let tool = tool.get("function").unwrap_or(tool);
    let schema = tool
        .get("input_schema")
        .or(tool.get("parameters"))
        .filter(|schema| !schema.is_null());
    if tool.get("name").is_none() || (kind != "function" && tool.get("input_schema").is_none()) {
        left_out.push(
            tool["name"]
                .as_str()
                .or(tool["type"].as_str())
                .unwrap_or("one without a name")
                .to_owned(),
        );
        return;
    }

    let mut entry = json!({"name": tool["name"]});
    for key in ["title", "description", "annotations"] {
        if !tool[key].is_null() {
            entry[key] = tool[key].clone();
        }
    }
    entry["inputSchema"] = schema
        .cloned()
        .unwrap_or_else(|| json!({"type": "object", "properties": {}}));
    page.push(Arc::new(ToolEntry::from_value(&entry)));
}
