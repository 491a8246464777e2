//! Names the files that people open by mistake, because they lie beside a server and say something about it.

use serde_json::Value;

use crate::io::json::{Fields, field, fields, first_item};

const OPEN_THE_SERVER: &str = "give the server's command after --, its URL, or a saved tools/list";

/// What a JSON object is and what to open instead, in words that follow the file's name.
pub fn describe_json(top: &Fields) -> Option<String> {
    let has_mcp_tools = first_of(top, "tools").is_some_and(|tool| tool.contains_key("inputSchema"));
    let is_toolscope_file = field(top, "version").is_u64();
    if has_mcp_tools || is_toolscope_file || field(top, "mcpServers").is_object() {
        return None;
    }

    let has = |key| top.contains_key(key);
    let what = if is_registry_entry(top) || wraps_registry_entries(top) {
        "an entry of the MCP registry, which says how to get a server and lists no tools"
    } else if has("server") && ["manifest_version", "dxt_version", "mcpb_version"].into_iter().any(has) {
        "the manifest of an MCPB bundle, whose tools have no schemas and which Codex never reads"
    } else if has("openapi") || has("swagger") {
        "an OpenAPI description, not a list of tools"
    } else if has("name") && field(top, "mcpServers").is_string() {
        return Some("is a plugin's manifest: open the file that its `mcpServers` names".to_owned());
    } else if has("name")
        && ["dependencies", "devDependencies", "scripts", "bin"]
            .into_iter()
            .any(has)
    {
        "the manifest of an npm package, which lists no tools"
    } else if field(top, "$schema")
        .as_str()
        .is_some_and(|url| url.contains("opencode"))
        && !has("mcp")
    {
        return Some("is a config of opencode, and has no servers under `mcp`".to_owned());
    } else if is_catalog(top) {
        return Some("is a catalog of models: name it with -c model_catalog_json=FILE".to_owned());
    } else if has("properties") && field(top, "type") == "object" {
        return Some("is a JSON Schema: put it in a list, as [{\"name\": \"tool\", \"inputSchema\": …}]".to_owned());
    } else {
        return None;
    };
    Some(format!("is {what}: {OPEN_THE_SERVER}"))
}

/// As [`describe_json`], for the top-level table of a TOML file.
pub fn describe_toml(top: &serde_json::Map<String, Value>) -> Option<String> {
    let language = if top.contains_key("package") || top.contains_key("workspace") {
        "Rust"
    } else if top.contains_key("build-system") || top.get("project").is_some_and(|project| project["name"].is_string())
    {
        "Python"
    } else {
        return None;
    };
    Some(format!(
        "is the manifest of a {language} package, which lists no tools: {OPEN_THE_SERVER}"
    ))
}

fn is_registry_entry(object: &Fields) -> bool {
    let names_its_schema = field(object, "$schema")
        .as_str()
        .is_some_and(|url| url.ends_with("/server.schema.json"));
    let has_array = |key| field(object, key).is_array();
    names_its_schema || (object.contains_key("name") && (has_array("packages") || has_array("remotes")))
}

/// The registry's API gives an entry under `server`, and a page of them under `servers`.
fn wraps_registry_entries(object: &Fields) -> bool {
    let page_holds_one =
        first_of(object, "servers").is_some_and(|first| is_registry_entry(&first) || wraps_one(&first));
    wraps_one(object) || page_holds_one
}

fn wraps_one(object: &Fields) -> bool {
    object
        .get("server")
        .and_then(|server| fields(server))
        .is_some_and(|entry| is_registry_entry(&entry))
}

fn is_catalog(object: &Fields) -> bool {
    first_of(object, "models").is_some_and(|model| model.contains_key("slug"))
}

/// The first item of the array at `key`, if it is an object.
fn first_of<'a>(object: &Fields<'a>, key: &str) -> Option<Fields<'a>> {
    first_item(object.get(key)?)
}
