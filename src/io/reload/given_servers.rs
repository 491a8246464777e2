//! Servers that are given as `-- COMMAND`, as a URL, or by a project.
//!
//! They enter the setup as a config layer. Unless `--name` names one, it takes the name that it gives for itself.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};

use crate::engine::config::merged_settings;
use crate::engine::input::{Layer, LayerKind, Server, SettingsTable, Setup};
use crate::engine::registry::valid_server_name;
use crate::engine::text::unused;
use crate::io::load::inputs::{Inputs, Source};

pub struct GivenServers {
    servers: Vec<GivenServer>,
}

struct GivenServer {
    name: String,
    /// Whether the name only stands in until the server gives its own.
    is_provisional: bool,
    /// The server as a `[mcp_servers.NAME]` table.
    table: Value,
}

impl GivenServer {
    fn of(source: &Source, chosen_name: Option<&str>) -> Option<Self> {
        let (provisional_name, table) = match source {
            Source::Command(words) => {
                let (command, args) = words.split_first()?;
                let program = Path::new(command).file_stem()?.to_str()?;
                (program, json!({"command": command, "args": args}))
            }
            Source::Url(url) => ("server", json!({"url": url})),
            Source::Path(_) | Source::Stdin(_) | Source::Demo | Source::Codex => return None,
        };
        Some(Self {
            name: chosen_name.unwrap_or(provisional_name).to_owned(),
            is_provisional: chosen_name.is_none(),
            table,
        })
    }
}

impl GivenServers {
    pub fn of(inputs: &Inputs) -> Self {
        let mut servers: Vec<GivenServer> = inputs
            .sources
            .iter()
            .filter_map(|source| GivenServer::of(source, inputs.name.as_deref()))
            .collect();
        if let Some(project) = &inputs.project {
            servers.push(GivenServer {
                name: project.server_name.clone(),
                is_provisional: false,
                table: project.server_table.clone(),
            });
        }
        Self { servers }
    }

    /// The layer that adds these servers to `setup`, if there are any.
    pub fn layer(&self, setup: &Setup) -> Option<Arc<Layer>> {
        if self.servers.is_empty() {
            return None;
        }
        let mut table = SettingsTable::default();
        for (name, server) in self.names(setup).iter().zip(&self.servers) {
            table.set(&["mcp_servers", name], server.table.clone());
        }
        Some(Arc::new(Layer::new(LayerKind::CommandLine, None, table)))
    }

    /// Gives a server with a provisional name the name from its handshake. Returns whether it was renamed.
    pub fn learn_name(&mut self, server: &Server, setup: &Setup) -> bool {
        let Some(own_name) = server.listing().and_then(|listing| listing.own_name()) else {
            return false;
        };
        let Some(index) = self.names(setup).iter().position(|name| *name == server.name) else {
            return false;
        };
        let given = &mut self.servers[index];
        // A user who has written settings for the provisional name means to keep it.
        if !given.is_provisional || merged_settings(setup).keys(&["mcp_servers"]).contains(&server.name) {
            return false;
        }

        own_name.clone_into(&mut given.name);
        given.is_provisional = false;
        true
    }

    /// The name of each server, changed where needed so that it is valid and no other server has it.
    pub fn names(&self, setup: &Setup) -> Vec<String> {
        if self.servers.is_empty() {
            return Vec::new();
        }
        let settings = merged_settings(setup);
        let sets = |name: &str, key: &str| settings.table().get(&["mcp_servers", name, key]).is_some();

        let mut names: Vec<String> = Vec::new();
        for server in &self.servers {
            let is_taken = |name: &str| {
                let is_defined = setup.servers.contains_key(name) || sets(name, "command") || sets(name, "url");
                is_defined || names.iter().any(|earlier| earlier == name)
            };
            let name = unused(&valid_server_name(&server.name, setup.release), is_taken);
            names.push(name);
        }
        names
    }
}
