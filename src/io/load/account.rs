//! Reads what Codex has cached of a ChatGPT account: its models, and the tools of its apps.
//!
//! Both caches outlive the sign-in, and Codex then uses neither.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::cache::Cache;
use super::codex_home::{self, CACHED_CATALOG};
use super::loaded::Loaded;
use crate::engine::input::{App, AppsCache, Listing, Server, ServerSource, ServerState, SignIn, ToolEntry};
use crate::engine::text::unused;
use crate::io::file::read_text;

const APPS_CACHES: &str = "cache/codex_apps_tools";
/// Stands in for Codex's own words.
const PATH_PLACEHOLDER: &str = "(Codex adds here that it wants the absolute path of a local file.)";

/// The version of the format is not checked, since Codex raises it for changes that leave these fields alone.
#[derive(Deserialize)]
struct CachedApps {
    tools: Vec<CachedTool>,
}

#[derive(Deserialize)]
struct CachedTool {
    tool: Box<RawValue>,
    tool_name: String,
    tool_namespace: String,
    namespace_description: Option<String>,
    connector_id: Option<String>,
    connector_name: Option<String>,
}

pub(super) fn read(home: &Path, cache: &mut Cache, loaded: &mut Loaded) {
    let catalog_file = home.join(CACHED_CATALOG);
    let apps_file = newest_file(&home.join(APPS_CACHES));
    loaded.watched.extend([catalog_file.clone(), home.join(APPS_CACHES)]);

    let setup = &mut loaded.setup;
    if let SignIn::Unknown { has_cache } = &mut setup.sign_in {
        *has_cache = catalog_file.exists() || apps_file.is_some();
    }
    if !setup.sign_in.has_account() {
        return;
    }

    // Codex ignores a cached catalog that is broken or empty.
    if let Ok(catalog) = codex_home::read_catalog(&catalog_file)
        && !catalog.models.is_empty()
    {
        setup.catalogs.cached = Some(catalog);
    }

    setup.apps_cache = AppsCache::Missing;
    if let Some((written, file)) = apps_file
        && let Ok(text) = read_text(&file)
        && let Ok(cached) = serde_json::from_str::<CachedApps>(&text)
    {
        setup.apps_cache = AppsCache::Read { age: written.elapsed().unwrap_or_default() };
        for (id, tools) in by_app(&cached.tools) {
            let name = unused(&tools[0].tool_namespace, |name| setup.servers.contains_key(name));
            setup.add_server(app_server(&name, id, &tools, cache));
        }
    }
}

/// Each account that has signed in has a file. That of the current one was written last.
fn newest_file(folder: &Path) -> Option<(SystemTime, PathBuf)> {
    let mut files = Vec::new();
    for entry in folder.read_dir().ok()?.flatten() {
        let path = entry.path();
        if path.extension().is_some_and(|extension| extension == "json")
            && let Ok(written) = entry.metadata().and_then(|metadata| metadata.modified())
        {
            files.push((written, path));
        }
    }
    files.into_iter().max()
}

/// Groups the tools by connector id. Codex gives the model no tool that lacks one.
fn by_app(tools: &[CachedTool]) -> IndexMap<&str, Vec<&CachedTool>> {
    let mut apps = IndexMap::<&str, Vec<&CachedTool>>::new();
    for tool in tools {
        if let Some(id) = &tool.connector_id {
            apps.entry(id).or_default().push(tool);
        }
    }
    apps
}

fn app_server(name: &str, id: &str, tools: &[&CachedTool], cache: &mut Cache) -> Server {
    let entries: Vec<_> = tools
        .iter()
        .map(|cached| Arc::new(with_file_paths(&cached.tool)))
        .collect();
    let mut tool_names = BTreeMap::new();
    for (entry, cached) in entries.iter().zip(tools) {
        tool_names.insert(entry.name.clone(), cached.tool_name.clone());
    }

    let listing = Arc::new(Listing {
        instructions: tools.iter().find_map(|cached| cached.namespace_description.clone()),
        pages: vec![entries],
        ..Listing::default()
    });
    let app = App {
        id: id.to_owned(),
        namespace: tools[0].tool_namespace.clone(),
        tool_names,
    };
    let state = ServerState::Ready(cache.reuse_listing(name, &listing));
    Server {
        connector: tools[0].connector_name.clone(),
        app: Some(Arc::new(app)),
        ..Server::new(name, ServerSource::Saved(None), state)
    }
}

/// Codex uploads the files that an app's tool takes, and asks the model only for their paths.
fn with_file_paths(raw: &RawValue) -> ToolEntry {
    let entry = ToolEntry::new(raw.to_owned());
    let Value::Array(names) = entry.field("_meta")["openai/fileParams"].clone() else {
        return entry;
    };

    let mut tool = entry.parse();
    for name in names.iter().filter_map(Value::as_str) {
        let properties = tool.pointer_mut("/inputSchema/properties");
        let Some(parameter) = properties.and_then(|properties| properties.get_mut(name)) else {
            continue;
        };
        let own_words = parameter["description"].as_str().unwrap_or_default();
        let description = format!("{own_words} {PATH_PLACEHOLDER}").trim().to_owned();
        *parameter = if parameter["type"] == "array" || parameter.get("items").is_some() {
            json!({"type": "array", "description": description, "items": {"type": "string"}})
        } else {
            json!({"type": "string", "description": description})
        };
    }
    ToolEntry::from_value(&tool)
}
