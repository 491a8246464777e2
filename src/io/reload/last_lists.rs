//! Keeps each live server's last list, so that its tools stay on the screen while it restarts or is broken.

use std::collections::HashMap;
use std::sync::Arc;

use crate::engine::input::{Listing, Server, ServerState, Setup};

#[derive(Default)]
pub struct LastLists(HashMap<String, Arc<Listing>>);

impl LastLists {
    /// Adds the servers to `setup`. One that has no list now gets its last one, marked as stale.
    pub fn add_servers<'a>(&mut self, servers: impl Iterator<Item = &'a Arc<Server>>, setup: &mut Setup) {
        let mut earlier = std::mem::take(&mut self.0);
        for server in servers {
            let mut server = server.clone();
            if matches!(server.state, ServerState::Starting | ServerState::Failed(_))
                && let Some(listing) = earlier.remove(&server.name)
            {
                let stale = Arc::make_mut(&mut server);
                stale.stale_because = Some(std::mem::replace(&mut stale.state, ServerState::Ready(listing)));
            }
            if let Some(listing) = server.listing() {
                self.0.insert(server.name.clone(), listing.clone());
            }
            setup.servers.insert(server.name.clone(), server);
        }
    }
}
