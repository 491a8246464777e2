//! Live MCP servers, started and spoken to as Codex would. No tool is ever called.
//!
//! Each server is one task, so a fault costs only that server. Whatever a server or its settings say reaches a report
//! only through [`Secrets`].

mod environment;
mod headers;
mod http;
mod link;
mod reporter;
mod secrets;
pub mod serve;
mod session;
mod stdio;
mod supervisor;

use tokio::sync::oneshot;
use tokio::task::JoinHandle;

use crate::engine::input::{Launch, Server, ServerSource, ServerState, Transport};
use crate::engine::release::Release;
use crate::engine::text;
pub use crate::io::process::kill_all;
use reporter::Reporter;
pub use secrets::MASK;
use secrets::Secrets;

/// A running server. Dropping it kills the server's processes.
pub struct ServerHandle {
    stop: Option<oneshot::Sender<()>>,
    task: JoinHandle<()>,
}

/// Starts a server, and calls `report` with all that is known of it each time that changes. Needs a tokio runtime.
pub fn start(
    name: &str,
    launch: Launch,
    release: &'static Release,
    report: impl Fn(Server) + Send + Sync + 'static,
) -> ServerHandle {
    let server = Server::new(name, ServerSource::Live(describe(&launch)), ServerState::Starting);
    let (stop, stopped) = oneshot::channel();
    let reporter = Reporter::new(server, &launch, Box::new(report));
    ServerHandle {
        stop: Some(stop),
        task: tokio::spawn(supervisor::run(launch, release, reporter, stopped)),
    }
}

/// The command or URL on one line, without secrets, and the names of the variables that the server is given.
pub fn describe(launch: &Launch) -> String {
    let secrets = Secrets::of(launch);
    let (mut line, variables): (String, Vec<&String>) = match &launch.transport {
        Transport::Stdio(stdio) => {
            let words = std::iter::once(&stdio.command)
                .chain(&stdio.args)
                .map(|word| quoted(secrets.hide(word)));
            (
                words.collect::<Vec<_>>().join(" "),
                stdio.env.keys().chain(&stdio.env_vars).collect(),
            )
        }
        Transport::Http(http) => {
            let helper = http
                .headers_helper
                .iter()
                .map(|helper| format!(", with headers from `{helper}`"));
            let line: String = std::iter::once(http.url.clone()).chain(helper).collect();
            (
                secrets.hide(&line),
                http.bearer_token_env_var
                    .iter()
                    .chain(http.env_headers.values())
                    .collect(),
            )
        }
    };
    if !variables.is_empty() {
        line += &format!(" (given {})", text::some_of(&variables, usize::MAX));
    }
    text::printable(&line).into_owned()
}

fn quoted(word: String) -> String {
    if word.is_empty() || word.contains(char::is_whitespace) {
        format!("'{word}'")
    } else {
        word
    }
}

impl ServerHandle {
    /// Gives the server a moment to leave on its own, then kills what is left, and waits for that.
    pub async fn stop(mut self) {
        self.stop.take();
        (&mut self.task).await.ok();
    }
}

impl Drop for ServerHandle {
    fn drop(&mut self) {
        self.task.abort();
    }
}
