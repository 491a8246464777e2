//! The lists that the user's Codex gave for servers which need a sign-in.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::mpsc::Sender;

use serde_json::value::RawValue;
use serde_json::{Map, Value};
use tokio::task::JoinSet;

use super::consent::OwnServers;
use super::message::Message;
use crate::engine::config::{Config, merged_settings};
use crate::engine::input::{LayerKind, Listing, Server, ServerSource, ServerState, Setup};
use crate::io::codex::real_home::{ServerStatus, ThreadOptions};
use crate::io::load::inputs::Inputs;

const WHAT_THE_LIST_LACKS: &str = "Its list comes from your Codex, which leaves out the server's instructions and any \
    disabled tool. The model does get the instructions, so ranks and token counts may differ.";

#[derive(Default)]
pub struct AskedServers {
    /// What Codex said of each server, by name.
    states: HashMap<String, ServerState>,
    /// The servers as they were set up then. An answer is not used for another URL under the same name.
    asked_about: OwnServers,
    /// The question that is under way. Dropping it stops Codex.
    running: JoinSet<()>,
    problem: Option<String>,
}

impl AskedServers {
    /// Starts Codex, whose answer comes as a message. `own_setup` must hold nothing from any other source.
    pub fn ask(&mut self, inputs: &Inputs, own_setup: &Setup, sender: Sender<Message>) {
        *self = Self {
            asked_about: OwnServers::of(own_setup, &[]),
            ..Self::default()
        };
        let codex = inputs.codex.clone();
        let options = ThreadOptions {
            cwd: own_setup.cwd.clone(),
            profile_servers: profile_servers(own_setup),
            settings: inputs.settings.clone(),
        };
        self.running.spawn(async move {
            let answer = codex.server_statuses(&options).await;
            sender.send(Message::CodexAnswered(answer)).ok();
        });
    }

    pub fn is_waiting(&self) -> bool {
        !self.running.is_empty()
    }

    pub fn take_answer(&mut self, answer: Result<Vec<ServerStatus>, String>) {
        self.running.detach_all();
        match answer {
            Ok(statuses) => {
                self.states = statuses
                    .iter()
                    .map(|status| (status.name.clone(), state_of(status)))
                    .collect();
            }
            Err(what) => self.problem = Some(format!("Codex could not be asked for its servers: it {what}.")),
        }
    }

    pub fn notice(&self) -> Option<String> {
        if self.is_waiting() {
            return Some("Your Codex is being asked for its servers.".into());
        }
        self.problem.clone()
    }

    /// Replaces each server of `setup` that needs a sign-in with what Codex said of it.
    pub fn add_to(&self, setup: &mut Setup) {
        if self.states.is_empty() {
            return;
        }
        let config = Config::resolve(setup);
        for (name, server) in &mut setup.servers {
            if matches!(server.state, ServerState::NeedsSignIn)
                && let Some(state) = self.states.get(name)
                && let Some(launch) = config.servers.get(name).and_then(|server| server.launch.as_ref())
                && self.asked_about.contains(name, launch)
            {
                let mut asked = Server::new(name, ServerSource::Codex, state.clone());
                if asked.listing().is_some() {
                    asked.hints.push(WHAT_THE_LIST_LACKS.into());
                }
                *server = Arc::new(asked);
            }
        }
    }
}

/// The merged entry of each server that the config profile defines or changes.
fn profile_servers(own_setup: &Setup) -> Map<String, Value> {
    let settings = merged_settings(own_setup);
    let mut servers = settings.table().descend("mcp_servers").unwrap_or_default().values;
    servers.retain(|name, _| {
        settings
            .set_by(&["mcp_servers", name])
            .any(|kind| kind == LayerKind::Profile)
    });
    servers
}

fn state_of(status: &ServerStatus) -> ServerState {
    let lacks_sign_in = status.auth_status.as_deref() == Some("notLoggedIn");
    if status.tools.is_empty() && (lacks_sign_in || status.tools_error.is_some()) {
        let name = &status.name;
        return ServerState::Failed(format!(
            "Codex gets no list from it either: run `codex mcp login {name}`"
        ));
    }
    let entries: Vec<&RawValue> = status.tools.values().map(|tool| &**tool).collect();
    ServerState::Ready(Arc::new(Listing {
        pages: vec![Listing::page(&entries)],
        ..Listing::default()
    }))
}
