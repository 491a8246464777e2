//! Makes two plans comparable where one is a lone server, whose name and release are accidents.
//!
//! `before.json` and `after.json` are one server at two times, though their files would name it twice.

use std::sync::Arc;

use crate::engine::input::{Layer, Server, Setup};
use crate::engine::plan::Plan;
use crate::engine::registry::valid_server_name;

pub struct Side {
    pub plan: Arc<Plan>,
    /// Set if this side was given as one saved list, command or URL.
    pub lone_server: Option<String>,
    /// Whether its release was asked for.
    pub keeps_release: bool,
}

/// A lone server takes `name`, or else that of its counterpart. Beside a snapshot, it also takes that one's release.
pub fn align([old, new]: [Side; 2], name: Option<&str>) -> [Arc<Plan>; 2] {
    let new_plan = new.following(
        &old,
        name.or_else(|| new.counterpart(&old).filter(|_| old.lone_server.is_none())),
    );
    let old_plan = old.following(&new, name.or_else(|| old.counterpart(&new)));
    [old_plan, new_plan]
}

impl Side {
    /// The one server that only the other side has, if that side lacks this one's.
    fn counterpart<'a>(&self, other: &'a Self) -> Option<&'a str> {
        let mut unmatched = other
            .plan
            .servers
            .iter()
            .filter(|server| self.plan.server(server.name()).is_none());
        let only = unmatched.next().filter(|_| unmatched.next().is_none())?;
        other
            .plan
            .server(self.lone_server.as_deref()?)
            .is_none()
            .then(|| only.name())
    }

    fn following(&self, other: &Self, name: Option<&str>) -> Arc<Plan> {
        let Some(own_name) = &self.lone_server else {
            return self.plan.clone();
        };
        let (mut setup, theirs) = (self.plan.setup.clone(), &other.plan.setup);
        if !self.keeps_release && !other.keeps_release && other.lone_server.is_none() {
            setup.follow_version(theirs.version());
            setup.features.clone_from(&theirs.features);
        }
        if let Some(name) = name.map(|name| valid_server_name(name, setup.release)) {
            rename(&mut setup, own_name, &name);
        }
        Arc::new(Plan::following(setup, Some(&self.plan)))
    }
}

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
