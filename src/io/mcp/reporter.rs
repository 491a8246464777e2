//! Turns what happens to a server into the `Server` values that its owner receives.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::environment;
use super::side_output::SharedSideOutput;
use crate::engine::input::{Launch, Listing, Server, ServerState, Transport};
use crate::engine::text;
use crate::io::secrets::Secrets;

/// How many of the last lines of stderr a report has.
const STDERR_LINES: usize = 20;

pub struct Reporter {
    pub side_output: SharedSideOutput,
    transport: Transport,
    report: Box<dyn Fn(Server) + Send + Sync>,
    state: Mutex<State>,
}

struct State {
    /// The server, without what its side output adds.
    server: Server,
    secrets: Secrets,
    /// The progress of the side output when it was last looked at.
    seen_progress: usize,
    reported_stderr: Vec<String>,
    reported_hints: Vec<String>,
}

impl Reporter {
    pub fn new(server: Server, launch: &Launch, report: Box<dyn Fn(Server) + Send + Sync>) -> Self {
        let state = State {
            server,
            secrets: Secrets::of(launch),
            seen_progress: 0,
            reported_stderr: Vec::new(),
            reported_hints: Vec::new(),
        };
        Self {
            side_output: SharedSideOutput::default(),
            transport: launch.transport.clone(),
            report,
            state: Mutex::new(state),
        }
    }

    pub fn server_name(&self) -> String {
        self.state().server.name.clone()
    }

    pub fn secrets(&self) -> Secrets {
        self.state().secrets.clone()
    }

    pub fn set_secrets(&self, secrets: Secrets) {
        self.state().secrets = secrets;
    }

    /// Adds advice to the next report.
    pub fn add_hint(&self, hint: String) {
        self.state().server.hints.push(hint);
    }

    pub fn report_ready(&self, listing: Listing, took: Duration) {
        log::info!(
            "{}: gave {} tools after {took:.0?}",
            self.server_name(),
            listing.entries().count()
        );
        self.state().server.start_time = Some(took);
        self.report_listing(listing);
    }

    pub fn report_listing(&self, listing: Listing) {
        self.state().server.state = ServerState::Ready(Arc::new(listing));
        self.report();
    }

    pub fn report_failure(&self, reason: String, took: Duration) {
        log::info!("{}: failed after {took:.0?}", self.server_name());
        self.state().server.start_time = Some(took);
        self.state().server.state = ServerState::Failed(reason);
        self.report();
    }

    pub fn report_needs_sign_in(&self) {
        log::info!("{}: needs a sign-in", self.server_name());
        self.state().server.state = ServerState::NeedsSignIn;
        self.report();
    }

    /// Reports only if the server has written something that changes the report.
    pub fn report_new_output(&self) {
        let progress = self.side_output.lock().progress();
        let seen_progress = std::mem::replace(&mut self.state().seen_progress, progress);
        if progress == seen_progress {
            return;
        }
        let server = self.current();
        if !self.state().has_reported(&server) {
            self.report();
        }
    }

    pub fn report(&self) {
        let server = self.current();
        self.state().reported_stderr = server.stderr.clone();
        self.state().reported_hints = server.hints.clone();
        (self.report)(server);
    }

    /// The server with its stderr, and with the advice that its side output calls for.
    fn current(&self) -> Server {
        let state = self.state();
        let side_output = self.side_output.lock();
        let mut server = state.server.clone();

        let mut stderr = side_output.stderr();
        if !matches!(server.state, ServerState::Failed(_)) {
            // An unfinished line may end in half a secret.
            stderr.truncate(stderr.rfind('\n').unwrap_or(0));
        }
        server.stderr = last_lines(&stderr, &state.secrets);

        let Transport::Stdio(stdio) = &self.transport else {
            return server;
        };
        if side_output.junk_lines > 0 {
            server.hints.push(format!(
                "Its stdout has {} besides JSON-RPC, which Codex skips. Log to stderr instead. The first: {}",
                text::counted(side_output.junk_lines, "line"),
                state.secrets.excerpt(&side_output.first_junk)
            ));
        }

        // Only a server that failed, or has no tools, is likely to lack a variable.
        let failure = match &server.state {
            ServerState::Failed(reason) => reason.as_str(),
            ServerState::Ready(listing) if listing.entries().next().is_none() => "",
            _ => return server,
        };
        let output = format!("{failure} {stderr} {}", side_output.first_junk);
        server.withheld = environment::withheld(stdio, &output);
        server.hints.extend(environment::hints(stdio, &server.withheld));
        server
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn has_reported(&self, server: &Server) -> bool {
        self.reported_stderr == server.stderr && self.reported_hints == server.hints
    }
}

fn last_lines(stderr: &str, secrets: &Secrets) -> Vec<String> {
    let newest_first = stderr.rsplit(['\n', '\r']).filter(|line| !line.trim().is_empty());
    let mut lines: Vec<String> = newest_first
        .take(STDERR_LINES)
        .map(|line| secrets.excerpt(line))
        .collect();
    lines.reverse();
    lines
}
