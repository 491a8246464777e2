//! Servers given as `-- COMMAND` or as a URL. They enter the setup as a config layer, and take the name that they give.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};

use crate::engine::config;
use crate::engine::input::{Layer, LayerKind, Server, SettingsTable, Setup};
use crate::engine::registry::valid_server_name;
use crate::io::load::inputs::{Inputs, Source};

pub struct GivenServers {
    servers: Vec<OutsideServer>,
}

struct OutsideServer {
    name: String,
    /// Whether the name only stands in until the server gives its own.
    is_provisional: bool,
    table: Value,
}

impl GivenServers {
    pub fn of(inputs: &Inputs) -> Self {
        let server = |source: &Source| {
            let (name, table) = match source {
                Source::Command(words) => {
                    let (command, args) = words.split_first()?;
                    (
                        Path::new(command).file_stem()?.to_str()?,
                        json!({"command": command, "args": args}),
                    )
                }
                Source::Url(url) => ("server", json!({"url": url})),
                _ => return None,
            };
            let name = inputs.name.as_deref().unwrap_or(name).to_owned();
            Some(OutsideServer { name, is_provisional: inputs.name.is_none(), table })
        };
        Self {
            servers: inputs.sources.iter().filter_map(server).collect(),
        }
    }

    pub fn layer(&self, setup: &Setup) -> Option<Arc<Layer>> {
        let mut table = SettingsTable::default();
        for (name, server) in self.names(setup).into_iter().zip(&self.servers) {
            table.set(&["mcp_servers", &name], server.table.clone());
        }
        (!self.servers.is_empty()).then(|| Layer::new(LayerKind::CommandLine, None, table).into())
    }

    /// Returns whether the server has a new name now.
    pub fn learn_name(&mut self, server: &Server, setup: &Setup) -> bool {
        let is_awaited = self.servers.iter().any(|own| own.is_provisional);
        let Some(own_name) = server
            .listing()
            .and_then(|listing| listing.own_name())
            .filter(|_| is_awaited)
        else {
            return false;
        };
        // Whoever has written settings for the provisional name means to keep it.
        let is_mentioned = config::merge(setup).1.keys(&["mcp_servers"]).contains(&server.name);
        let at = self.names(setup).iter().position(|name| *name == server.name);
        let Some(outside) = at
            .map(|at| &mut self.servers[at])
            .filter(|own| own.is_provisional && !is_mentioned)
        else {
            return false;
        };
        (outside.name, outside.is_provisional) = (own_name.to_owned(), false);
        true
    }

    /// Valid, and unlike each other and those of the servers that the other sources have.
    fn names(&self, setup: &Setup) -> Vec<String> {
        if self.servers.is_empty() {
            return Vec::new();
        }
        let settings = config::merge(setup).1;
        let is_defined = |name: &str| {
            setup.servers.contains_key(name)
                || ["command", "url"]
                    .iter()
                    .any(|key| settings.table().get(&["mcp_servers", name, key]).is_some())
        };
        let mut names = Vec::new();
        for server in &self.servers {
            let wanted = valid_server_name(&server.name, setup.release);
            names.push(crate::engine::text::unused(&wanted, |name| {
                is_defined(name) || names.iter().any(|own| own == name)
            }));
        }
        names
    }
}
