//! Looks after one server: starts it, reads its list, follows changes to that list, and stops it.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::oneshot;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::build::Build;
use super::link::{self, MEBIBYTE};
use super::reporter::Reporter;
use super::requester::SessionError;
use super::session::{CLIENT_NAME, McpSession, PROBE_PATIENCE};
use super::side_output::SideOutput;
use super::{headers, http, stdio};
use crate::engine::input::{Launch, Listing, ToolEntry, Transport};
use crate::engine::release::Release;
use crate::io::process::{ProcessTree, ending};

/// toolscope's limit on one message, for a release that has none.
const MAX_MESSAGE_BYTES: usize = 64 * MEBIBYTE;
/// The least time between two reports of stderr, or between two readings of a changing list.
const UPDATE_INTERVAL: Duration = Duration::from_millis(250);
/// How far apart a process's exit and the end of its output may be.
const EXIT_LAG: Duration = Duration::from_millis(200);

struct Supervisor<'a> {
    launch: &'a Launch,
    release: &'static Release,
    reporter: &'a Reporter,
    /// When the server was started. This is set again after a first start that only toolscope makes.
    started: Instant,
    /// A connected server has either a process or an endpoint.
    process: Option<ProcessTree>,
    endpoint: Option<Arc<http::Endpoint>>,
    /// The tasks that move bytes to and from the server.
    tasks: JoinSet<()>,
}

#[derive(Clone, Copy, PartialEq)]
enum Handshake {
    /// Only `initialize`.
    Older,
    /// `server/discover`, and `initialize` if that is refused.
    Probe,
    /// The same, but `initialize` also follows if no answer comes soon.
    ProbeBriefly,
}

/// Runs a server until it is gone or `stop` is signalled.
pub async fn run(
    launch: Launch,
    build: Option<Build>,
    release: &'static Release,
    reporter: Reporter,
    stop: oneshot::Receiver<()>,
) {
    let mut supervisor = Supervisor {
        launch: &launch,
        release,
        reporter: &reporter,
        started: Instant::now(),
        process: None,
        endpoint: None,
        tasks: JoinSet::new(),
    };
    tokio::select! {
        () = supervisor.supervise(build) => {}
        () = keep_reporting_output(&reporter) => {}
        _ = stop => {}
    }
    supervisor.disconnect().await;
}

async fn keep_reporting_output(reporter: &Reporter) {
    loop {
        sleep(UPDATE_INTERVAL).await;
        reporter.report_new_output();
    }
}

impl Supervisor<'_> {
    async fn supervise(&mut self, build: Option<Build>) {
        if let Some(build) = build {
            if let Err(reason) = build.run(&self.reporter.side_output).await {
                self.reporter.report_failure(reason, Duration::ZERO);
                return;
            }
            *self.reporter.side_output.lock() = SideOutput::default();
        }

        match self.start().await {
            Ok((session, listing)) => {
                self.reporter.report_ready(listing.clone(), self.started.elapsed());
                self.follow_changes(&session, listing).await;
                let reason = self.explain(SessionError::Closed).await;
                self.reporter
                    .add_hint(format!("After giving its list, the server {reason}."));
                self.reporter.report();
            }
            Err(_) if self.endpoint.as_ref().is_some_and(|endpoint| endpoint.needs_sign_in()) => {
                self.reporter.report_needs_sign_in();
            }
            Err(error) => {
                let reason = self.explain(error).await;
                let took = self.started.elapsed();
                // Disconnecting first lets the report have the last lines of stderr.
                self.disconnect().await;
                self.reporter.report_failure(reason, took);
            }
        }
    }

    /// Connects, makes the handshake and reads the list.
    async fn start(&mut self) -> Result<(McpSession, Listing), SessionError> {
        let limit = self.launch.timeout;
        let (session, mut listing) = self.settle_handshake().await?;

        let list = while_alive(&mut self.process, session.list(&mut listing.pages));
        if let Err(error) = answered_within(limit, "tools/list", list).await {
            if self.release.behaviour.follows_pagination || listing.pages.is_empty() {
                return Err(error);
            }
            let reason = self.explain(error).await;
            listing.pages.truncate(1);
            self.reporter.add_hint(format!(
                "After its first page, which is all that this Codex reads, the server {reason}."
            ));
        }

        if session.probe_is_unanswered() {
            self.reporter.add_hint(format!(
                "It ignores `server/discover`, so Codex {} waits {limit:?} and starts it again: an optional server \
                 then misses the first request. Answer unknown methods with error -32601.",
                self.release.version
            ));
        }
        if session.has_repeated_a_secret() {
            let hint = "Its list repeats a secret from its settings. toolscope shows *** instead, but the model gets \
                        the secret.";
            self.reporter.add_hint(hint.to_owned());
        }
        Ok((session, listing))
    }

    /// Makes the handshake on which Codex would settle. That may take a second start of the server.
    async fn settle_handshake(&mut self) -> Result<(McpSession, Listing), SessionError> {
        let limit = self.launch.timeout;
        let first = match &self.launch.transport {
            Transport::Stdio(_) if self.release.behaviour.probes_with_discover => Handshake::ProbeBriefly,
            Transport::Http(http) if http.probes_with_discover => Handshake::Probe,
            Transport::Stdio(_) | Transport::Http(_) => Handshake::Older,
        };
        let greeted = answered_within(limit, "initialize", self.connect_and_greet(first)).await;
        if first != Handshake::ProbeBriefly {
            return greeted;
        }

        let has_hung_up = self.reporter.side_output.lock().hang_up_reason.is_some();
        let second = match &greeted {
            // Codex would have waited for that answer. The server may now keep to the older protocol, so it starts anew.
            Ok((session, _)) if session.offered_discovery_late().await => Handshake::Probe,
            // Some servers exit on a method that they do not know. Codex starts those again, without the probe.
            Err(SessionError::Closed) if !has_hung_up => Handshake::Older,
            _ => return greeted,
        };
        drop(greeted);
        self.disconnect().await;
        *self.reporter.side_output.lock() = SideOutput::default();
        if second == Handshake::Probe {
            self.started = Instant::now();
        }
        answered_within(limit, "initialize", self.connect_and_greet(second)).await
    }

    async fn connect_and_greet(&mut self, handshake: Handshake) -> Result<(McpSession, Listing), SessionError> {
        let mut session = self.connect().await?;
        match handshake {
            Handshake::Older => {}
            Handshake::ProbeBriefly => session.probe(PROBE_PATIENCE).await,
            Handshake::Probe => session.probe(self.launch.timeout).await,
        }
        let listing = self.greet(&mut session).await?;
        Ok((session, listing))
    }

    async fn connect(&mut self) -> Result<McpSession, SessionError> {
        let max_message_bytes = self.release.behaviour.max_message_bytes.unwrap_or(MAX_MESSAGE_BYTES);
        let (client_end, server_end) = link::open(self.reporter.side_output.clone(), max_message_bytes);
        let mut secrets = self.reporter.secrets();
        match &self.launch.transport {
            Transport::Stdio(settings) => {
                let process = stdio::connect(settings, &secrets, server_end, &mut self.tasks);
                self.process = Some(process.map_err(SessionError::Failed)?);
            }
            Transport::Http(settings) => {
                let headers = headers::of(settings, &mut secrets)
                    .await
                    .map_err(SessionError::Failed)?;
                self.reporter.set_secrets(secrets.clone());
                let user_agent = format!("{CLIENT_NAME}/{}", self.release.version);
                let endpoint = http::connect(&settings.url, headers, user_agent, server_end, &mut self.tasks);
                self.endpoint = Some(endpoint.map_err(SessionError::Failed)?);
            }
        }
        Ok(McpSession::new(
            client_end,
            self.release,
            self.reporter.server_name(),
            secrets,
        ))
    }

    async fn greet(&mut self, session: &mut McpSession) -> Result<Listing, SessionError> {
        let listing = while_alive(&mut self.process, session.greet()).await?;
        if let Some(endpoint) = &self.endpoint
            && let Some(version) = session.protocol_version()
        {
            endpoint.set_protocol_version(version.to_owned());
        }
        session.confirm().await?;
        Ok(listing)
    }

    /// Reads the list again after each `tools/list_changed`, until the server is gone.
    async fn follow_changes(&mut self, session: &McpSession, mut listing: Listing) {
        while while_alive(&mut self.process, next_change(session)).await.is_ok() {
            let mut pages = Vec::new();
            let listed = answered_within(self.launch.timeout, "tools/list", session.list(&mut pages)).await;
            if listed.is_ok() {
                let added = added_tools(&listing, pages);
                if added != listing.added {
                    listing.added = added;
                    self.reporter.report_listing(listing.clone());
                }
            }
            sleep(UPDATE_INTERVAL).await;
        }
    }

    /// What the server did, in words that follow its name.
    async fn explain(&mut self, error: SessionError) -> String {
        if let SessionError::Failed(reason) = error {
            return reason;
        }
        if let Some(reason) = self.reporter.side_output.lock().hang_up_reason.take() {
            return reason;
        }
        if let Some(process) = &mut self.process
            && let Ok(Ok(status)) = timeout(EXIT_LAG, process.exit()).await
        {
            return ending(status);
        }
        "closed its output".to_owned()
    }

    async fn disconnect(&mut self) {
        if let Some(endpoint) = self.endpoint.take() {
            endpoint.end_session().await;
        }
        if let Some(process) = self.process.take() {
            process.stop().await;
            // The last lines of stderr usually say what went wrong, so the readers get a moment to finish.
            let all_finished = async { while self.tasks.join_next().await.is_some() {} };
            timeout(EXIT_LAG, all_finished).await.ok();
        }
        self.tasks.shutdown().await;
    }
}

/// Gives up on the `work` for a `method` when the startup timeout is over.
async fn answered_within<T>(
    limit: Duration,
    method: &str,
    work: impl Future<Output = Result<T, SessionError>>,
) -> Result<T, SessionError> {
    match timeout(limit, work).await {
        Ok(result) => result,
        Err(_) => Err(SessionError::Failed(format!(
            "did not answer `{method}` within {limit:?} (`startup_timeout_sec`)"
        ))),
    }
}

/// Gives up on `work` once the process has exited, even if a child of the process holds its pipe open.
async fn while_alive<T>(
    process: &mut Option<ProcessTree>,
    work: impl Future<Output = Result<T, SessionError>>,
) -> Result<T, SessionError> {
    let Some(process) = process else {
        return work.await;
    };
    let mut work = std::pin::pin!(work);
    tokio::select! {
        result = &mut work => result,
        _ = process.exit() => timeout(EXIT_LAG, work).await.unwrap_or(Err(SessionError::Closed)),
    }
}

/// Waits for `tools/list_changed`. The client does not announce that it has closed, so this asks it now and then.
async fn next_change(session: &McpSession) -> Result<(), SessionError> {
    while !session.is_closed() {
        if timeout(UPDATE_INTERVAL, session.list_changed()).await.is_ok() {
            return Ok(());
        }
    }
    Err(SessionError::Closed)
}

/// The tools in `pages` that the first list did not have.
fn added_tools(first: &Listing, pages: Vec<Vec<Arc<ToolEntry>>>) -> Vec<Arc<ToolEntry>> {
    let known: HashSet<&str> = first.entries().map(|entry| entry.name.as_str()).collect();
    let mut added = pages.concat();
    added.retain(|entry| !known.contains(entry.name.as_str()));
    added
}
