//! What the servers of a scene are doing. Every frame shows this, so it is gathered once for each scene.

use crate::engine::input::{Launch, ServerState};
use crate::engine::plan::Plan;

#[derive(Default)]
pub struct ServerStatus {
    /// How many have been started and have not answered yet.
    pub starting: usize,
    /// Whether one of those has no earlier list to show in the meantime.
    pub awaits_a_first_list: bool,
    pub has_stale_list: bool,
    pub needs_sign_in: bool,
    /// Those that wait for the user's consent to start.
    pub waiting: Vec<(String, Launch)>,
}

impl ServerStatus {
    pub fn of(plan: &Plan) -> Self {
        let mut status = Self::default();
        for server in plan.setup.servers.values() {
            if matches!(server.true_state(), ServerState::Starting) {
                status.starting += 1;
            }
            status.awaits_a_first_list |= matches!(server.state, ServerState::Starting);
            status.has_stale_list |= server.stale_because.is_some();
        }

        for planned in &plan.servers {
            status.needs_sign_in |= planned.needs_sign_in();
            if let Some(server) = &planned.server
                && matches!(server.state, ServerState::NeedsConsent)
                && let Some(launch) = &planned.config.launch
            {
                status.waiting.push((planned.name().to_owned(), launch.clone()));
            }
        }
        status
    }
}
