//! Makes two plans comparable where one is a lone server, whose name and release nobody chose.
//!
//! `before.json` and `after.json` are one server at two times, though their file names would give it two names.

use std::sync::Arc;

use crate::engine::input::{Layer, Server, Setup};
use crate::engine::plan::Plan;
use crate::engine::registry::valid_server_name;

pub struct Side {
    pub plan: Arc<Plan>,
    /// The server's name, if this side was given as one saved list, command or URL.
    pub lone_server: Option<String>,
    /// Whether the user chose this side's release.
    pub keeps_release: bool,
}

/// Gives each lone server the name `name`, or else the name of its counterpart on the other side. If the other side is
/// a whole setup, the lone server also takes that setup's release.
pub fn align([old, new]: [Side; 2], name: Option<&str>) -> [Arc<Plan>; 2] {
    let old_name = name.or_else(|| old.counterpart(&new));
    let new_name = match name {
        Some(name) => Some(name),
        // Of two lone servers only the old one is renamed, or they would swap names.
        None if old.lone_server.is_some() => None,
        None => new.counterpart(&old),
    };
    [old.aligned_with(&new, old_name), new.aligned_with(&old, new_name)]
}

impl Side {
    /// The name of the one server that only the other side has, provided that it lacks this side's lone server.
    fn counterpart<'a>(&self, other: &'a Self) -> Option<&'a str> {
        let own_name = self.lone_server.as_deref()?;
        if other.plan.server(own_name).is_some() {
            return None;
        }
        let other_names = other.plan.servers.iter().map(|server| server.name());
        let unmatched: Vec<&str> = other_names.filter(|name| self.plan.server(name).is_none()).collect();
        match unmatched[..] {
            [only] => Some(only),
            _ => None,
        }
    }

    fn aligned_with(&self, other: &Self, new_name: Option<&str>) -> Arc<Plan> {
        let Some(own_name) = &self.lone_server else {
            return self.plan.clone();
        };

        let mut setup = self.plan.setup.clone();
        if !self.keeps_release && !other.keeps_release && other.lone_server.is_none() {
            setup.follow_version(other.plan.setup.version());
            setup.features.clone_from(&other.plan.setup.features);
        }
        if let Some(name) = new_name {
            let valid_name = valid_server_name(name, setup.release);
            rename(&mut setup, own_name, &valid_name);
        }
        Arc::new(Plan::following(setup, Some(&self.plan)))
    }
}

/// Renames a server, and its entry in every layer of settings.
fn rename(setup: &mut Setup, from: &str, to: &str) {
    if let Some(server) = setup.servers.remove(from) {
        setup.add_server(Server { name: to.to_owned(), ..Server::clone(&server) });
    }
    for layer in &mut setup.layers {
        let Some(mut table) = layer.table().cloned() else {
            continue;
        };
        let servers = table
            .values
            .get_mut("mcp_servers")
            .and_then(|servers| servers.as_object_mut());
        if let Some(settings) = servers.and_then(|servers| servers.shift_remove(from)) {
            table.set(&["mcp_servers", to], settings);
            *layer = Arc::new(Layer::new(layer.kind, layer.file.as_deref(), table));
        }
    }
}
