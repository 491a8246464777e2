//! Starts live MCP servers and speaks to them as Codex would. No tool is ever called.
//!
//! Each server has a task of its own, so a fault costs only that server. A server's stderr and errors lose their
//! secrets here. Its list stays as it is, and is masked on its way out by [`crate::io::secrets::mask`].

mod build;
mod description;
mod environment;
mod headers;
mod http;
mod link;
mod reporter;
mod requester;
pub mod serve;
mod session;
mod side_output;
mod stdio;
mod supervisor;

use tokio::sync::oneshot;
use tokio::task::JoinHandle;

use crate::engine::input::{Launch, Server, ServerSource, ServerState};
use crate::engine::release::Release;
pub use crate::io::process::kill_all;
pub use crate::io::secrets::MASK;
pub use build::Build;
pub use description::describe;
use reporter::Reporter;

/// A running server. Dropping it kills the server's processes.
pub struct ServerHandle {
    stop: Option<oneshot::Sender<()>>,
    task: JoinHandle<()>,
}

/// Builds and starts a server, and calls `report` with all that is known of it each time that changes. Needs a tokio
/// runtime.
pub fn start(
    name: &str,
    launch: Launch,
    build: Option<Build>,
    release: &'static Release,
    report: impl Fn(Server) + Send + Sync + 'static,
) -> ServerHandle {
    let server = Server::new(name, ServerSource::Live(describe(&launch)), ServerState::Starting);
    let reporter = Reporter::new(server, &launch, Box::new(report));
    let (stop, stopped) = oneshot::channel();
    let task = tokio::spawn(supervisor::run(launch, build, release, reporter, stopped));
    ServerHandle { stop: Some(stop), task }
}

impl ServerHandle {
    /// Gives the server a moment to exit by itself, then kills what is left, and waits for that.
    pub async fn stop(mut self) {
        if let Some(stop) = self.stop.take() {
            stop.send(()).ok();
        }
        (&mut self.task).await.ok();
    }
}

impl Drop for ServerHandle {
    fn drop(&mut self) {
        self.task.abort();
    }
}
