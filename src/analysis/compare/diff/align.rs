//! Makes two plans comparable where one is a lone server, whose name and release nobody chose.
//!
//! `before.json` and `after.json` are one server at two times, though their file names would give it two names.

use std::collections::HashSet;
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

/// The two setups, if `new` has a later version of a server of `old` in `live`, and rivals beside it. The rivals that
/// `old` lacks are added to it. Returns `None` if `live` is no such server.
///
/// A name that the user chose settles the matter. Otherwise the two versions share their name, or that of a tool.
pub fn beside_rivals(old: &Side, new: &Plan, live: &str, is_name_chosen: bool) -> Option<[Setup; 2]> {
    let old_servers = &old.plan.setup.servers;
    let live_tools = tool_names(new.setup.servers.get(live)?);
    let shared_tools = |server: &Server| tool_names(server).intersection(&live_tools).count();
    let earlier = match old_servers.get(live) {
        Some(namesake) => namesake,
        None => old_servers.values().max_by_key(|server| shared_tools(server))?,
    };
    if earlier.name != live && shared_tools(earlier) == 0 && !is_name_chosen {
        return None;
    }

    let mut new_setup = new.setup.clone();
    let mut name = live;
    if old.lone_server.is_none() && !is_name_chosen && !new_setup.servers.contains_key(&earlier.name) {
        // The queries and the settings that go with a saved setup know the server by its name there.
        name = &earlier.name;
        rename(&mut new_setup, live, name);
    }
    let mut old_setup = new_setup.clone();
    for server in old_servers.values().filter(|server| server.name != earlier.name) {
        old_setup.servers.insert(server.name.clone(), server.clone());
    }
    old_setup.add_server(Server { name: name.to_owned(), ..Server::clone(earlier) });
    Some([old_setup, new_setup])
}

fn tool_names(server: &Server) -> HashSet<&str> {
    let entries = server.listing().into_iter().flat_map(|listing| listing.entries());
    entries.map(|entry| entry.name.as_str()).collect()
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
            let release = other.plan.setup.release;
            if release.calibration.is_some() {
                setup.follow_calibrated(release);
            } else {
                setup.follow_version(other.plan.setup.version());
            }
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
