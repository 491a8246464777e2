//! Decides which servers toolscope may start without asking.
//!
//! The plan draws on every source, so a stranger's file can change which servers it has and how they start. The
//! permission does not: it is worked out from the user's own inputs alone. A server starts unasked only if those start a
//! server of the same name with exactly the same command or URL, arguments, environment, folder and headers.

use std::collections::HashMap;

use crate::engine::config::Config;
use crate::engine::input::{Launch, Setup, Transport};
use crate::engine::registry::starts;

/// The servers that the user's own inputs start, by name.
#[derive(Default)]
pub struct OwnServers(HashMap<String, Transport>);

impl OwnServers {
    /// `own_setup` must hold nothing from any other source. `given` names the servers from the command line.
    pub fn of(own_setup: &Setup, given: &[String]) -> Self {
        let mut transports = HashMap::new();
        for (name, server) in Config::resolve(own_setup).servers {
            // toolscope names a given server for the release of the plan, and the user's release may refuse that name.
            let is_started = if given.contains(&name) {
                server.is_on()
            } else {
                starts(&server, own_setup.release)
            };
            if is_started && let Some(launch) = server.launch {
                transports.insert(name, launch.transport);
            }
        }
        Self(transports)
    }

    /// The timeout is not compared, since it changes neither what runs nor what that is given.
    pub fn contains(&self, name: &str, launch: &Launch) -> bool {
        self.0.get(name) == Some(&launch.transport)
    }
}
