//! Tells the kinds of source apart by their content.

use std::path::Path;
use std::sync::Arc;

use super::registry_file::{self, RegistryFile};
use super::{saved_list, server_file};
use crate::engine::input::{Layer, LayerKind, Listing, Location, Problem, SettingsTable};
use crate::io::json::{Fields, Json, field, fields, items};

/// Keys by which a TOML file is a Codex config, whatever it is called, with two usual misspellings.
const CONFIG_MARKS: [&str; 14] = [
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

pub enum Document {
    List {
        listing: Arc<Listing>,
        is_partial: bool,
    },
    Registry(Box<RegistryFile>),
    /// A Codex config, or another client's list of servers.
    Config(Arc<Layer>),
    History,
}

/// `location` is where the text can be written back, if anywhere.
pub fn read(name: &str, text: &str, location: Option<&Location>) -> Result<Document, Problem> {
    let path = Path::new(name);
    let is_config_file = name.ends_with("config.toml");
    let extension = path
        .extension()
        .and_then(|extension| extension.to_str())
        .unwrap_or_default()
        .to_lowercase();
    if text.trim().is_empty() && !is_config_file {
        return Err(Problem::new(name, "is empty"));
    }
    let json = Json::new(name, text);
    let document = if extension.starts_with("json") || (extension != "toml" && looks_like_json(&json.text)) {
        from_json(&json, location)?
    } else {
        match SettingsTable::from_toml(name, text) {
            Ok(table) => from_toml(name, table, is_config_file, location)?,
            Err(problem) if extension == "toml" => return Err(problem),
            Err(_) => None,
        }
    };
    let unrelated = "is not a saved tools/list, a registry file, a Codex config, a list of servers or a history";
    document.ok_or_else(|| Problem::new(name, unrelated))
}

/// A file that must be a saved list.
pub fn read_list(path: &Path) -> Result<Arc<Listing>, Problem> {
    match read(&path.display().to_string(), &crate::io::file::read_text(path)?, None)? {
        Document::List { listing, .. } => Ok(listing),
        _ => Err(Problem::in_file(path, "is not one server's saved tools/list")),
    }
}

/// A TOML file may start with `[` too, but then a key follows.
fn looks_like_json(text: &str) -> bool {
    let mut start = text.chars().filter(|c| !c.is_whitespace());
    matches!(
        (start.next(), start.next()),
        (Some('{'), _) | (Some('['), Some('{' | ']') | None)
    )
}

fn from_toml(
    name: &str,
    table: SettingsTable,
    is_config_file: bool,
    location: Option<&Location>,
) -> Result<Option<Document>, Problem> {
    let has = |key: &str| table.values.contains_key(key);
    let has_list = |key: &str| table.values.get(key).is_some_and(|value| value.is_array());
    let is_registry =
        has_list("servers") || has_list("tools") || registry_file::MARKS[..2].iter().any(|mark| has(mark));
    let has_version = table.get(&["version"]).is_some_and(|version| version.is_u64());
    let is_config = is_config_file || CONFIG_MARKS.into_iter().any(has) || (has("features") && !has("package"));
    Ok(if !has("package") && (has_version || (is_registry && !is_config)) {
        Some(Document::Registry(
            RegistryFile::from_toml(name, &table, location)?.into(),
        ))
    } else {
        is_config.then(|| config(name, table))
    })
}

fn from_json(json: &Json, location: Option<&Location>) -> Result<Option<Document>, Problem> {
    let values = json.values()?;
    let top = values.first().and_then(|first| fields(first));
    let first_item = || fields(items(values.first()?)?.first()?);
    if top.clone().or_else(first_item).is_some_and(|first| is_history(&first)) {
        return Ok(Some(Document::History));
    }
    if let ([only], Some(top)) = (&values[..], top) {
        if is_registry(&top) {
            return RegistryFile::from_json(json, &top, location).map(|file| Some(Document::Registry(file.into())));
        }
        if !["tools", "result"].iter().any(|key| top.contains_key(*key))
            && let Some(mut table) = server_file::as_config(&json.table(only)?)
        {
            server_file::translate(&mut table);
            return Ok(Some(config(json.name, table)));
        }
    }
    let saved = saved_list::read(json, &values)?;
    Ok(saved.map(|saved| Document::List {
        listing: Arc::new(saved.listing),
        is_partial: saved.is_partial,
    }))
}

/// `first` is the text's first object, or the first in its first array.
fn is_history(first: &Fields) -> bool {
    let is_item =
        first.contains_key("type") && !first.contains_key("inputSchema") && !first.contains_key("description");
    is_item || first.get("input").is_some_and(|input| input.get().starts_with('['))
}

fn is_registry(top: &Fields) -> bool {
    let first = |key| top.get(key).and_then(|list| fields(items(list)?.first()?));
    let is_list = top.contains_key("initialize") || first("tools").is_some_and(|tool| tool.contains_key("inputSchema"));
    let has_servers = top.get("servers").is_some_and(|servers| servers.get().starts_with('['));
    let has_exposure = || first("tools").is_some_and(|tool| tool.contains_key("exposure"));
    has_servers || (!is_list && (field(top, "version").is_u64() || has_exposure()))
}

fn config(name: &str, table: SettingsTable) -> Document {
    Document::Config(Arc::new(Layer::new(LayerKind::File, Some(Path::new(name)), table)))
}
