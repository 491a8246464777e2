//! One server's life: start it, read its list, follow changes, and report each turn of events.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::oneshot;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::link::{self, MEBIBYTE, Notes};
use super::reporter::Reporter;
use super::session::{CLIENT_NAME, McpSession, SessionError};
use super::{headers, http, stdio};
use crate::engine::input::{Launch, Listing, ToolEntry, Transport};
use crate::engine::release::Release;
use crate::io::process::{ProcessTree, ending};

/// toolscope's limit on one message, for a release that has none.
const MAX_MESSAGE_BYTES: usize = 64 * MEBIBYTE;
/// The least time between two reports of stderr, or two readings of a changing list.
const PACE: Duration = Duration::from_millis(250);
/// How long a process's exit and the end of its output may lag each other.
const LAG: Duration = Duration::from_millis(200);

struct Supervisor<'a> {
    launch: &'a Launch,
    release: &'static Release,
    reporter: &'a Reporter,
    notes: &'a Notes,
    process: Option<ProcessTree>,
    endpoint: Option<Arc<http::Endpoint>>,
    /// The tasks that move bytes to and from the server.
    tasks: JoinSet<()>,
}

pub async fn run(launch: Launch, release: &'static Release, reporter: Reporter, stop: oneshot::Receiver<()>) {
    let (launch, reporter) = (&launch, &reporter);
    let mut supervisor = Supervisor {
        launch,
        release,
        reporter,
        notes: &reporter.notes,
        process: None,
        endpoint: None,
        tasks: JoinSet::new(),
    };
    let relay_stderr = async {
        loop {
            sleep(PACE).await;
            reporter.refresh();
        }
    };
    tokio::select! {
        () = supervisor.attend() => {}
        () = relay_stderr => {}
        _ = stop => {}
    }
    supervisor.disconnect().await;
}

impl Supervisor<'_> {
    async fn attend(&mut self) {
        let started = Instant::now();
        match self.start().await {
            Ok((session, listing)) => {
                self.reporter.ready(listing.clone(), started.elapsed());
                let reason = self.follow(&session, listing).await;
                self.reporter
                    .hint(format!("After giving its list, the server {reason}."));
                self.reporter.send();
            }
            Err(fault) => {
                let reason = self.explain(fault).await;
                let took = started.elapsed();
                self.disconnect().await;
                self.reporter.failed(reason, took);
            }
        }
    }

    async fn start(&mut self) -> Result<(McpSession, Listing), SessionError> {
        let limit = self.launch.timeout;
        let late = |step: &str| {
            SessionError::Said(format!(
                "did not answer `{step}` within {limit:?} (`startup_timeout_sec`)"
            ))
        };
        let (session, mut listing) = timeout(limit, self.greet()).await.map_err(|_| late("initialize"))??;
        let listed = timeout(limit, while_alive(&mut self.process, session.list(&mut listing.pages))).await;
        match listed.unwrap_or_else(|_| Err(late("tools/list"))) {
            Err(fault) if !self.release.behaviour.follows_pagination && !listing.pages.is_empty() => {
                let reason = self.explain(fault).await;
                listing.pages.truncate(1);
                self.reporter.hint(format!(
                    "After its first page, which is all that this Codex reads, the server {reason}."
                ));
            }
            other => other?,
        }
        if session.probe_is_unanswered() {
            self.reporter.hint(format!(
                "It ignores `server/discover`, so Codex {} waits {limit:?} and starts it again: an optional server \
                 then misses the first request. Answer unknown methods with error -32601.",
                self.release.version
            ));
        }
        if session.echoed_secret() {
            self.reporter
                .hint("Its list repeats a secret from its settings. It is hidden here; the model gets it.".to_owned());
        }
        Ok((session, listing))
    }

    async fn greet(&mut self) -> Result<(McpSession, Listing), SessionError> {
        let is_stdio = matches!(self.launch.transport, Transport::Stdio(_));
        let mut probes = is_stdio && self.release.behaviour.probes_with_discover;
        loop {
            let mut session = self.connect().await.map_err(SessionError::Said)?;
            if probes {
                session.probe().await;
            }
            let agreed = |version| {
                self.endpoint
                    .iter()
                    .for_each(|endpoint| _ = endpoint.version.set(String::clone(&version)))
            };
            match while_alive(&mut self.process, session.greet(agreed)).await {
                // Some servers exit on a method that they do not know. Codex starts them again.
                Err(SessionError::Closed) if probes && self.notes.lock().fault.is_none() => probes = false,
                greeted => return Ok((session, greeted?)),
            }
            self.disconnect().await;
            *self.notes.lock() = Default::default();
        }
    }

    async fn connect(&mut self) -> Result<McpSession, String> {
        let most_bytes = self.release.behaviour.max_message_bytes.unwrap_or(MAX_MESSAGE_BYTES);
        let (link, inbox, outbox) = link::open(self.notes.clone(), most_bytes);
        let mut secrets = self.reporter.secrets();
        match &self.launch.transport {
            Transport::Stdio(settings) => {
                self.process = Some(stdio::connect(settings, &secrets, inbox, outbox, &mut self.tasks)?);
            }
            Transport::Http(settings) => {
                let headers = headers::of(settings, &mut secrets).await?;
                self.reporter.set_secrets(secrets.clone());
                let agent = format!("{CLIENT_NAME}/{}", self.release.version);
                self.endpoint = Some(http::connect(
                    &settings.url,
                    headers,
                    agent,
                    inbox,
                    outbox,
                    &mut self.tasks,
                )?);
            }
        }
        Ok(McpSession::new(link, self.release, Arc::new(secrets)))
    }

    /// Reads the list again after each `tools/list_changed`, until the server is gone. Returns how it went.
    async fn follow(&mut self, session: &McpSession, mut listing: Listing) -> String {
        while !session.is_closed() {
            let changed = while_alive(&mut self.process, async {
                Ok(timeout(PACE, session.list_changed()).await.is_ok())
            });
            match changed.await {
                Ok(true) => {}
                Ok(false) => continue,
                Err(_) => break,
            }
            let mut pages = Vec::new();
            if let Ok(Ok(())) = timeout(self.launch.timeout, session.list(&mut pages)).await {
                let added = additions(&listing, pages);
                if added != listing.added {
                    listing.added = added;
                    self.reporter.changed(listing.clone());
                }
            }
            sleep(PACE).await;
        }
        self.explain(SessionError::Closed).await
    }

    async fn explain(&mut self, fault: SessionError) -> String {
        if let SessionError::Said(reason) = fault {
            return reason;
        }
        if let Some(reason) = self.notes.lock().fault.take() {
            return reason;
        }
        if let Some(process) = &mut self.process
            && let Ok(Ok(status)) = timeout(LAG, process.exit()).await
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
            // The last words on stderr usually say what went wrong.
            timeout(LAG, async { while self.tasks.join_next().await.is_some() {} })
                .await
                .ok();
        }
        self.tasks.shutdown().await;
    }
}

/// Gives up on `work` once the process has exited, even if a child of its own holds the pipe open.
async fn while_alive<T>(
    process: &mut Option<ProcessTree>,
    work: impl Future<Output = Result<T, SessionError>>,
) -> Result<T, SessionError> {
    let Some(process) = process else { return work.await };
    let mut work = std::pin::pin!(work);
    tokio::select! {
        done = &mut work => done,
        _ = process.exit() => timeout(LAG, work).await.unwrap_or(Err(SessionError::Closed)),
    }
}

fn additions(first: &Listing, pages: Vec<Vec<Arc<ToolEntry>>>) -> Vec<Arc<ToolEntry>> {
    let known: HashSet<&str> = first.entries().map(|entry| entry.name.as_str()).collect();
    pages
        .into_iter()
        .flatten()
        .filter(|entry| !known.contains(entry.name.as_str()))
        .collect()
}
