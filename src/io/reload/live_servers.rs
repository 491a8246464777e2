//! The live servers: which of them run, and what each has said.

use std::collections::{BTreeMap, HashMap};
use std::mem::discriminant;
use std::sync::Arc;
use std::sync::mpsc::Sender;

use futures_util::future::join_all;

use super::Message;
use crate::engine::config::{Config, ServerConfig};
use crate::engine::input::{Launch, Server, ServerSource, ServerState, Setup};
use crate::engine::registry::starts;
use crate::io::load::inputs::Inputs;
use crate::io::mcp;

/// Tells one run of a server from another, so that a late word from an old run is ignored.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Ticket(u64);

pub struct LiveServers {
    members: BTreeMap<String, Member>,
    /// What the user said yes to. A yes holds for one command, and lapses when the file names another.
    allowed: HashMap<String, Launch>,
    allows_all: bool,
    starts_anyway: Option<String>,
    last_ticket: Ticket,
    sender: Sender<Message>,
}

struct Member {
    launch: Launch,
    server: Arc<Server>,
    /// `None` while it waits for consent.
    run: Option<(Ticket, mcp::ServerHandle)>,
}

impl LiveServers {
    pub fn new(inputs: &Inputs, sender: Sender<Message>) -> Self {
        let (members, allowed, last_ticket) = Default::default();
        let (allows_all, starts_anyway) = (inputs.start_servers, inputs.start_anyway.clone());
        Self {
            members,
            allowed,
            allows_all,
            starts_anyway,
            last_ticket,
            sender,
        }
    }

    pub fn servers(&self) -> impl Iterator<Item = &Arc<Server>> {
        self.members.values().map(|member| &member.server)
    }

    pub fn is_starting(&self) -> bool {
        self.servers()
            .any(|server| matches!(server.state, ServerState::Starting))
    }

    /// Lets a server start with this command, even if Codex would not start it.
    pub fn allow(&mut self, name: String, launch: Launch) {
        self.allowed.insert(name, launch);
    }

    /// Stops one server, or all, so that the next [`Self::follow`] starts them afresh.
    pub fn forget(&mut self, name: Option<&str>) {
        self.members.retain(|own, _| name.is_some_and(|name| name != own));
    }

    /// Keeps each server whose command is unchanged, under a new name too, and starts and stops the others.
    pub fn follow(&mut self, config: &Config, setup: &Setup) {
        let (mut kept, mut gone): (BTreeMap<_, _>, BTreeMap<_, _>) = std::mem::take(&mut self.members)
            .into_iter()
            .partition(|(name, _)| config.servers.contains_key(name));
        // A saved list stands in for the server of its name.
        for own in config
            .servers
            .values()
            .filter(|own| !setup.servers.contains_key(&own.name))
        {
            let Some((launch, may_run)) = self.wanted(own, setup) else {
                continue;
            };
            let fits = |member: &Member| member.launch == *launch && member.run.is_some() == may_run;
            let renamed = || {
                gone.extract_if(.., |_, member| fits(member))
                    .next()
                    .map(|(_, member)| member)
            };
            let member = match kept.remove(&own.name).filter(fits).or_else(renamed) {
                Some(member) if member.server.name == own.name => member,
                Some(member) => Member {
                    server: Server {
                        name: own.name.clone(),
                        ..Server::clone(&member.server)
                    }
                    .into(),
                    ..member
                },
                None => self.enlist(&own.name, launch, may_run, setup),
            };
            self.members.insert(own.name.clone(), member);
        }
    }

    /// Takes a server's report, and returns the server if its state has changed.
    pub fn hear(&mut self, ticket: Ticket, server: Server) -> Option<Arc<Server>> {
        let is_its_run = |member: &&mut Member| member.run.as_ref().is_some_and(|run| run.0 == ticket);
        let member = self.members.values_mut().find(is_its_run)?;
        let stage = |server: &Server| (discriminant(&server.state), server.listing().map(Arc::as_ptr));
        let has_changed = stage(&server) != stage(&member.server);
        member.server = Server { name: member.server.name.clone(), ..server }.into();
        has_changed.then(|| member.server.clone())
    }

    pub fn stop(self) {
        let stopping = self
            .members
            .into_values()
            .filter_map(|member| member.run)
            .map(|(_, handle)| handle.stop());
        tokio::runtime::Handle::current().block_on(join_all(stopping));
    }

    /// How to reach a server that belongs to the fleet, and whether it has the consent to run.
    fn wanted<'a>(&self, own: &'a ServerConfig, setup: &Setup) -> Option<(&'a Launch, bool)> {
        let launch = own.launch.as_ref()?;
        let is_allowed = self.allowed.get(&own.name) == Some(launch);
        let is_wanted = is_allowed || self.starts_anyway.as_ref() == Some(&own.name) || starts(own, setup.release);
        is_wanted.then_some((launch, is_allowed || self.allows_all || !own.needs_consent))
    }

    fn enlist(&mut self, name: &str, launch: &Launch, may_run: bool, setup: &Setup) -> Member {
        self.last_ticket.0 += 1;
        let (ticket, sender) = (self.last_ticket, self.sender.clone());
        let report = move |server| drop(sender.send(Message::Server(ticket, Box::new(server))));
        let state = if may_run {
            ServerState::Starting
        } else {
            ServerState::NeedsConsent
        };
        Member {
            launch: launch.clone(),
            server: Server::new(name, ServerSource::Live(mcp::describe(launch)), state).into(),
            run: may_run.then(|| (ticket, mcp::start(name, launch.clone(), setup.release, report))),
        }
    }
}
