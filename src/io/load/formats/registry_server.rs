//! One entry of `servers` in a registry file.

use std::path::PathBuf;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::saved_list;
use crate::engine::input::{App, Listing, Location, PluginFormat, Problem, ServerState};
use crate::io::json::{Json, items};

pub struct RegistryServer {
    pub name: String,
    pub connector: Option<String>,
    pub app: Option<Arc<App>>,
    pub plugin: Option<String>,
    pub plugin_format: PluginFormat,
    pub tools: ServerTools,
}

pub enum ServerTools {
    /// The path of a saved list, relative to the registry file.
    File(PathBuf),
    /// The list stands in the registry file. It has a location if edits can be written back to it.
    Inline(Arc<Listing>, Option<Location>),
    /// The state of a server that gave no list.
    Unknown(ServerState),
}

/// The entry as it is written.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct StoredServer {
    name: String,
    /// The path of a saved list, the list itself, or the list as a string of JSON.
    tools: Option<Box<RawValue>>,
    instructions: Option<String>,
    connector: Option<String>,
    app: Option<Arc<App>>,
    plugin: Option<String>,
    #[serde(default)]
    plugin_format: PluginFormat,
    failure: Option<String>,
    started: Option<bool>,
    page_sizes: Option<Vec<usize>>,
    /// How many of the tools, at the end, appeared after `tools/list_changed`.
    #[serde(default)]
    added_later: usize,
}

impl StoredServer {
    /// `file` names the registry file in a problem, and `location` is that of the key `tools`.
    pub fn read(self, file: &str, location: Option<Location>) -> Result<RegistryServer, Problem> {
        match self.read_tools(location) {
            Ok(tools) => Ok(RegistryServer {
                name: self.name,
                connector: self.connector,
                app: self.app,
                plugin: self.plugin,
                plugin_format: self.plugin_format,
                tools,
            }),
            Err(message) => Err(Problem::new(file, format!("server {}: {message}", self.name))),
        }
    }

    fn read_tools(&self, location: Option<Location>) -> Result<ServerTools, String> {
        if let Some(failure) = &self.failure {
            return Ok(ServerTools::Unknown(ServerState::Failed(failure.clone())));
        }
        if self.started == Some(false) {
            return Ok(ServerTools::Unknown(ServerState::NotStarted));
        }

        let json = self.tools.as_deref().map_or("[]", RawValue::get);
        let Ok(text) = serde_json::from_str::<String>(json) else {
            return Ok(ServerTools::Inline(self.read_inline(json.to_owned())?, location));
        };

        // TOML cannot hold every JSON value, so the list may be a string of JSON. Edits cannot be written into that.
        if text.starts_with('[') && text.trim_end().ends_with(']') {
            return Ok(ServerTools::Inline(self.read_inline(text)?, None));
        }

        if self.instructions.is_some() || self.page_sizes.is_some() || self.added_later > 0 {
            return Err("`instructions`, `page_sizes` and `added_later` go only with inline tools".to_owned());
        }
        Ok(ServerTools::File(text.into()))
    }

    fn read_inline(&self, text: String) -> Result<Arc<Listing>, String> {
        let mut listing = parse_listing(text)?;
        if self.instructions.is_some() {
            listing.instructions.clone_from(&self.instructions);
        }
        match self.split_into_pages(listing) {
            Some(listing) => Ok(Arc::new(listing)),
            None => Err("`page_sizes` and `added_later` must add up to the number of tools".to_owned()),
        }
    }

    /// Divides the tools as `page_sizes` and `added_later` say. Returns `None` if the numbers do not add up.
    fn split_into_pages(&self, mut listing: Listing) -> Option<Listing> {
        let mut entries = listing.pages.concat();
        let listed_at_first = entries.len().checked_sub(self.added_later)?;
        listing.added = entries.split_off(listed_at_first);

        let Some(sizes) = &self.page_sizes else {
            listing.pages = vec![entries];
            return Some(listing);
        };
        listing.pages.clear();
        let mut rest = entries.as_slice();
        for &size in sizes {
            listing.pages.push(rest.split_off(..size)?.to_vec());
        }
        if rest.is_empty() { Some(listing) } else { None }
    }
}

/// Reads an array of tools, or any other form of a saved list.
fn parse_listing(text: String) -> Result<Listing, String> {
    let json = Json { name: "tools", text };
    let values = json
        .values()
        .map_err(|problem| format!("`tools` is {}", problem.message))?;

    // An array of paths is a mistake in the registry file. Any other malformed entry is the server's own.
    if let Some(entries) = values.first().and_then(|value| items(value))
        && !entries.first().is_some_and(|entry| entry.get().starts_with('"'))
    {
        return Ok(Listing {
            pages: vec![Listing::page(&entries)],
            ..Listing::default()
        });
    }

    match saved_list::read(&json, &values) {
        Ok(Some(saved)) => Ok(saved.listing),
        Ok(None) | Err(_) => Err("`tools` must be the path of a saved list, or an array of tools".to_owned()),
    }
}
