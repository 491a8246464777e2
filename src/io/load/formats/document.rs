//! Tells the kinds of source apart by their content.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;
use serde_json::value::RawValue;

use super::registry_file::RegistryFile;
use super::{api_tools, other_file, saved_list, server_file};
use crate::engine::input::{KnownEntries, Layer, LayerKind, Listing, Location, Problem, SettingsTable};
use crate::engine::text::without_comments;
use crate::io::file::read_text;
use crate::io::json::{Fields, Json, field, fields, first_item};

/// The top-level keys that make a TOML file a Codex config, whatever it is called. Three are common mistakes.
const CONFIG_MARKS: [&str; 15] = [
    "mcp",
    "mcp_servers",
    "mcp-servers",
    "mcpServers",
    "model",
    "model_provider",
    "model_providers",
    "model_catalog_json",
    "web_search",
    "sandbox_mode",
    "approval_policy",
    "projects",
    "profiles",
    "plugins",
    "agents",
];

/// The content of one source.
pub enum Document {
    /// One server's saved `tools/list`. It is partial if its last page has a `nextCursor`.
    List {
        listing: Arc<Listing>,
        is_partial: bool,
    },
    /// Tools in the form of a model's API. The notice follows the file's name.
    ApiTools {
        listing: Arc<Listing>,
        notice: String,
    },
    Registry(Box<RegistryFile>),
    Config(Arc<Layer>),
    /// Another client's servers as a layer of settings, and a problem for each entry that is left out of it.
    Servers {
        layer: Arc<Layer>,
        problems: Vec<Problem>,
    },
    /// A history is only recognised here. `io::rollout` reads it.
    History,
}

impl Document {
    /// The kind of document in words, for the log.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::List { .. } => "a saved list",
            Self::ApiTools { .. } => "tools of an API",
            Self::Servers { .. } => "a list of servers",
            Self::Registry(_) => "a registry file",
            Self::Config(_) => "a config",
            Self::History => "a history",
        }
    }

    fn config(name: &str, table: SettingsTable) -> Self {
        Self::Config(Arc::new(Layer::new(LayerKind::File, Some(Path::new(name)), table)))
    }
}

/// Reads the text of the source `name`. `location` is where edits can be written back, if anywhere.
pub fn read(name: &str, text: &str, location: Option<&Location>) -> Result<Document, Problem> {
    read_again(name, text, location, None)
}

/// Like [`read`], but a saved list takes its unchanged tools from `earlier`, which is what the source held before.
pub fn read_again(
    name: &str,
    text: &str,
    location: Option<&Location>,
    earlier: Option<&Document>,
) -> Result<Document, Problem> {
    if text.trim().is_empty() && !is_named_like_a_config(name) {
        return Err(Problem::new(name, "is empty"));
    }

    let extension = Path::new(name)
        .extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    let is_json = extension.starts_with("json") || (extension != "toml" && looks_like_json(&without_comments(text)));
    let document = if is_json {
        // Most files have no comments, and looking for them takes as long as the rest of the reading.
        let as_written = Json { name, text: text.to_owned() };
        match as_written.values() {
            Ok(values) => from_json(&as_written, &values, location, earlier)?,
            Err(_) => {
                let json = Json::new(name, text);
                from_json(&json, &json.values()?, location, earlier)?
            }
        }
    } else {
        match SettingsTable::from_toml(name, text) {
            Ok(table) => from_toml(name, table, location)?,
            Err(problem) if extension == "toml" => return Err(problem),
            // Nothing suggests that the file is meant to be TOML, so a syntax error would only mislead.
            Err(_) => None,
        }
    };

    let unrelated = "is not a saved tools/list, a registry file, a Codex config, a list of servers or a history";
    document.ok_or_else(|| Problem::new(name, unrelated))
}

/// Reads a file that must be a saved list.
pub fn read_list(path: &Path) -> Result<Arc<Listing>, Problem> {
    let name = path.display().to_string();
    let text = read_text(path)?;
    let (Document::List { listing, .. } | Document::ApiTools { listing, .. }) = read(&name, &text, None)? else {
        return Err(Problem::new(name, "is not one server's saved tools/list"));
    };
    log::info!("read {name}: a saved list, {} bytes", text.len());
    Ok(listing)
}

fn is_named_like_a_config(name: &str) -> bool {
    name.ends_with("config.toml")
}

fn looks_like_json(text: &str) -> bool {
    let mut visible = text.chars().filter(|c| !c.is_whitespace());
    match visible.next() {
        Some('{') => true,
        // A TOML file may start with `[` too, but then a key follows.
        Some('[') => matches!(visible.next(), Some('{' | ']') | None),
        _ => false,
    }
}

/// Returns `None` for TOML that is neither a registry file nor a config.
fn from_toml(name: &str, table: SettingsTable, location: Option<&Location>) -> Result<Option<Document>, Problem> {
    let has = |key: &str| table.values.contains_key(key);
    let has_array = |key: &str| table.values.get(key).is_some_and(Value::is_array);

    // A Cargo.toml has `features` too.
    let is_cargo_manifest = has("package");
    // Other programs have keys of the same names, but often as an array of tables, or with a table for the model.
    let is_as_in_codex = |key: &str| match table.values.get(key) {
        Some(Value::Array(_)) => key.starts_with("mcp"),
        Some(Value::Object(_)) => key != "model",
        other => other.is_some(),
    };
    let has_config_keys = CONFIG_MARKS.into_iter().any(is_as_in_codex) || (has("features") && !is_cargo_manifest);
    let is_config = is_named_like_a_config(name) || has_config_keys;

    // A registry file that lacks its version is still taken for one, so that the error can say what is missing.
    let has_version = table.values.get("version").is_some_and(Value::is_u64);
    let has_registry_keys = has_array("servers") || has_array("tools") || has("builtins") || has("guardian");
    let is_registry = !is_cargo_manifest && (has_version || (has_registry_keys && !is_config));

    if is_registry {
        let registry = RegistryFile::from_toml(name, &table, location)?;
        Ok(Some(Document::Registry(Box::new(registry))))
    } else if is_config {
        Ok(Some(Document::config(name, table)))
    } else if let Some(description) = other_file::describe_toml(&table.values) {
        Err(Problem::new(name, description))
    } else {
        Ok(None)
    }
}

/// Returns `None` for JSON that is not any kind of source.
fn from_json(
    json: &Json,
    values: &[&RawValue],
    location: Option<&Location>,
    earlier: Option<&Document>,
) -> Result<Option<Document>, Problem> {
    let Some(&first) = values.first() else {
        return Ok(None);
    };

    let top = fields(first);
    if values.len() == 1
        && let Some(description) = top.as_ref().and_then(other_file::describe_json)
    {
        return Err(Problem::new(json.name, description));
    }
    let is_in_mcp_form = values.len() == 1
        && top
            .as_ref()
            .is_some_and(|top| first_tool(top).contains_key("inputSchema"));
    if !is_in_mcp_form && let Some(tools) = api_tools::read(values, top.as_ref()) {
        return Ok(Some(Document::ApiTools {
            listing: Arc::new(tools.listing),
            notice: tools.notice,
        }));
    }

    let is_history = match &top {
        Some(object) => starts_a_history(object),
        None => first_item(first).is_some_and(|object| starts_a_history(&object)),
    };
    if is_history {
        return Ok(Some(Document::History));
    }

    if values.len() == 1
        && let Some(top) = &top
    {
        if is_registry(top) {
            let registry = RegistryFile::from_json(json, top, location)?;
            return Ok(Some(Document::Registry(Box::new(registry))));
        }
        let may_be_list = has_array(top, "tools") || top.contains_key("result");
        if !may_be_list && let Some(mut table) = server_file::as_config(&json.table(first)?) {
            server_file::translate(&mut table);
            let problems = server_file::remove_unusable(json.name, &mut table);
            let layer = Arc::new(Layer::new(LayerKind::File, Some(Path::new(json.name)), table));
            return Ok(Some(Document::Servers { layer, problems }));
        }
    }

    let known = match earlier {
        Some(Document::List { listing, .. }) => KnownEntries::of(listing),
        _ => KnownEntries::default(),
    };
    let saved = saved_list::read_with(json, values, top, known)?;
    Ok(saved.map(|saved| Document::List {
        listing: Arc::new(saved.listing),
        is_partial: saved.is_partial,
    }))
}

/// The members of the first entry under `tools`. There are none if there is no such entry.
fn first_tool<'a>(top: &Fields<'a>) -> Fields<'a> {
    top.get("tools").and_then(|tools| first_item(tools)).unwrap_or_default()
}

/// Whether an object is a line of a rollout, an item of a history, or a whole request.
fn starts_a_history(object: &Fields) -> bool {
    let is_tool = object.contains_key("inputSchema") || object.contains_key("description");
    let is_line_or_item = object.contains_key("type") && !is_tool;
    is_line_or_item || has_array(object, "input")
}

fn is_registry(top: &Fields) -> bool {
    if has_array(top, "servers") {
        return true;
    }

    // Both a saved list and a registry file may have `tools`, but their entries differ.
    let first_tool = first_tool(top);
    if top.contains_key("initialize") || first_tool.contains_key("inputSchema") {
        return false;
    }
    field(top, "version").is_u64() || first_tool.contains_key("exposure")
}

fn has_array(object: &Fields, key: &str) -> bool {
    object.get(key).is_some_and(|value| value.get().starts_with('['))
}
