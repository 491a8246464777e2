//! Turns what happens to a server into the `Server` values that its owner receives.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::environment;
use super::link::Notes;
use crate::engine::input::{Launch, Listing, Server, ServerState, Transport};
use crate::engine::text;
use crate::io::secrets::Secrets;

const STDERR_LINES: usize = 20;

pub struct Reporter {
    pub notes: Notes,
    transport: Transport,
    report: Box<dyn Fn(Server) + Send + Sync>,
    known: Mutex<Known>,
}

struct Known {
    server: Server,
    secrets: Secrets,
    /// The progress of the notes at the last look, and what was last told of them.
    progress: usize,
    told: (Vec<String>, Vec<String>),
}

impl Reporter {
    pub fn new(server: Server, launch: &Launch, report: Box<dyn Fn(Server) + Send + Sync>) -> Self {
        let known = Known {
            server,
            secrets: Secrets::of(launch),
            progress: 0,
            told: Default::default(),
        };
        Self {
            notes: Notes::default(),
            transport: launch.transport.clone(),
            report,
            known: Mutex::new(known),
        }
    }

    pub fn secrets(&self) -> Secrets {
        self.known().secrets.clone()
    }

    pub fn set_secrets(&self, secrets: Secrets) {
        self.known().secrets = secrets;
    }

    /// Adds advice to the next report.
    pub fn hint(&self, hint: String) {
        self.known().server.hints.push(hint);
    }

    pub fn ready(&self, listing: Listing, took: Duration) {
        self.known().server.start_time = Some(took);
        self.changed(listing);
    }

    pub fn changed(&self, listing: Listing) {
        self.known().server.state = ServerState::Ready(Arc::new(listing));
        self.send();
    }

    pub fn failed(&self, reason: String, took: Duration) {
        self.known().server.start_time = Some(took);
        self.known().server.state = ServerState::Failed(reason);
        self.send();
    }

    /// Reports, if the server has written something new.
    pub fn refresh(&self) {
        let progress = self.notes.lock().progress();
        if std::mem::replace(&mut self.known().progress, progress) == progress {
            return;
        }
        let Server { stderr, hints, .. } = self.current();
        if self.known().told != (stderr, hints) {
            self.send();
        }
    }

    pub fn send(&self) {
        let server = self.current();
        self.known().told = (server.stderr.clone(), server.hints.clone());
        (self.report)(server);
    }

    fn current(&self) -> Server {
        let (known, seen) = (self.known(), self.notes.lock());
        let mut server = known.server.clone();
        let mut stderr = seen.stderr();
        if !matches!(server.state, ServerState::Failed(_)) {
            // An unfinished line may end in half a secret.
            stderr.truncate(stderr.rfind('\n').unwrap_or(0));
        }
        let lines = stderr
            .rsplit(['\n', '\r'])
            .filter(|line| !line.trim().is_empty())
            .take(STDERR_LINES);
        server.stderr = lines.map(|line| known.secrets.excerpt(line)).collect();
        server.stderr.reverse();

        let Transport::Stdio(stdio) = &self.transport else {
            return server;
        };
        if seen.junk_lines > 0 {
            server.hints.push(format!(
                "Its stdout has {} besides JSON-RPC, which Codex skips. Log to stderr instead. The first: {}",
                text::counted(seen.junk_lines, "line"),
                known.secrets.excerpt(&seen.first_junk)
            ));
        }
        let complaint = match &server.state {
            ServerState::Failed(reason) => reason.as_str(),
            ServerState::Ready(listing) if listing.entries().next().is_none() => "",
            _ => return server,
        };
        server.withheld = environment::withheld(stdio, &format!("{complaint} {stderr} {}", seen.first_junk));
        server.hints.extend(environment::hints(stdio, &server.withheld));
        server
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
