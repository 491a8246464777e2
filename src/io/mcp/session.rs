//! Codex's side of MCP: the handshake, and reading the pages of `tools/list`.
//!
//! There are two handshakes. The older is `initialize`. In the newer, the client asks `server/discover` and then sends
//! its details with every request. A release that knows the newer one tries it first, which is called the probe.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use rmcp::model::{
    ClientConfig, ClientNotification, DiscoverResult, ElicitRequestParams, ElicitResult, ElicitationAction, ErrorData,
    InitializeResult, InitializedNotification, ServerCapabilities,
};
use rmcp::service::{NotificationContext, RequestContext, RunningService, serve_directly};
use rmcp::{ClientHandler, RoleClient};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::sync::Notify;

use super::link::{ClientEnd, MEBIBYTE};
use super::requester::{Requester, SessionError};
use crate::engine::input::{Listing, ToolEntry};
use crate::engine::release::Release;
use crate::engine::release::limits::MAX_CURSOR_BYTES;
use crate::io::secrets::Secrets;

pub const CLIENT_NAME: &str = "codex-mcp-client";
const INITIALIZE_VERSION: &str = "2025-06-18";
const DISCOVER_VERSION: &str = "2026-07-28";
/// The key in `_meta` under which a request of the newer handshake names its version.
pub const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";

/// Codex waits out the whole startup timeout for an answer to the probe. toolscope sends `initialize` after this long.
/// A server that is only slow to start then answers both, and one that ignores the probe answers only the second.
pub const PROBE_PATIENCE: Duration = Duration::from_millis(250);

/// toolscope's own limits on one list. Codex's are lower, and the registry applies those.
const MAX_PAGES: usize = 1000;
const MAX_LIST_BYTES: usize = 128 * MEBIBYTE;

/// The answer to the probe, which may come at any time or never.
type ProbeAnswer = Shared<BoxFuture<'static, Result<String, SessionError>>>;

pub struct McpSession {
    service: RunningService<RoleClient, Listener>,
    requester: Arc<Requester>,
    release: &'static Release,
    probe: Option<ProbeAnswer>,
    /// The version on which `initialize` has settled.
    protocol_version: Option<String>,
    /// Whether the server has taken up the newer handshake.
    is_discovered: bool,
}

#[derive(Default)]
struct Listener {
    list_changed: Notify,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page<'a> {
    #[serde(borrow)]
    tools: Vec<&'a RawValue>,
    next_cursor: Option<String>,
}

impl ClientHandler for Listener {
    /// rmcp passes on only the questions that these capabilities allow.
    fn get_info(&self) -> ClientConfig {
        let mut info = ClientConfig::default();
        info.capabilities = serde_json::from_value(capabilities()).unwrap_or_default();
        info
    }

    /// Nobody can be asked while Codex starts a server, so it cancels the question.
    async fn create_elicitation(
        &self,
        _: ElicitRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        Ok(ElicitResult::new(ElicitationAction::Cancel))
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.list_changed.notify_one();
    }
}

impl McpSession {
    pub fn new(link: ClientEnd, release: &'static Release, server_name: String, secrets: Secrets) -> Self {
        let service = serve_directly(Listener::default(), link, None);
        let requester = Arc::new(Requester::new(service.peer().clone(), server_name, secrets));
        Self {
            service,
            requester,
            release,
            probe: None,
            protocol_version: None,
            is_discovered: false,
        }
    }

    /// Sends `server/discover`, and waits this long for the answer.
    pub async fn probe(&mut self, patience: Duration) {
        let requester = Arc::clone(&self.requester);
        let params = json!({"_meta": self.client_details()});
        let answer = async move { requester.request("server/discover", params).await };
        let answer = answer.boxed().shared();
        tokio::time::timeout(patience, answer.clone()).await.ok();
        self.probe = Some(answer);
    }

    /// Whether the server has offered the newer handshake only after toolscope went on with the older.
    pub async fn offered_discovery_late(&self) -> bool {
        let Some(probe) = &self.probe else {
            return false;
        };
        if self.is_discovered {
            return false;
        }
        // The server is up now, but it may answer out of order.
        tokio::time::timeout(PROBE_PATIENCE, probe.clone()).await.ok();
        self.discovered_listing().is_some()
    }

    /// Whether a probe was sent, and has had neither a result nor an error.
    pub fn probe_is_unanswered(&self) -> bool {
        self.probe.is_some() && matches!(self.probe_answer(), None | Some(Err(SessionError::Closed)))
    }

    /// Makes the handshake, and returns a list that has no pages yet. [`Self::confirm`] must follow.
    pub async fn greet(&mut self) -> Result<Listing, SessionError> {
        if let Some(listing) = self.accept_discovery() {
            return Ok(listing);
        }
        let params = json!({
            "protocolVersion": INITIALIZE_VERSION,
            "capabilities": capabilities(),
            "clientInfo": self.client_info(),
        });
        let answer = match self.requester.request("initialize", params).await {
            Ok(answer) => answer,
            // A slow server may have answered the probe meanwhile, and know only the newer handshake.
            Err(error) => return self.accept_discovery().ok_or(error),
        };

        let result: InitializeResult = self.requester.parse("initialize", &answer)?;
        self.protocol_version = Some(result.protocol_version.to_string());
        Ok(Listing {
            may_change: declares_list_changed(&result.capabilities),
            instructions: result.instructions,
            server_info: serde_json::to_value(result.server_info).ok(),
            ..Listing::default()
        })
    }

    pub fn protocol_version(&self) -> Option<&str> {
        self.protocol_version.as_deref()
    }

    /// Tells the server that the handshake is complete, which only the older handshake needs.
    pub async fn confirm(&self) -> Result<(), SessionError> {
        if self.is_discovered {
            return Ok(());
        }
        let initialized = ClientNotification::InitializedNotification(InitializedNotification::default());
        self.service
            .send_notification(initialized)
            .await
            .map_err(|_| SessionError::Closed)
    }

    /// Reads every page into `pages`, which keeps those that came before an error.
    pub async fn list(&self, pages: &mut Vec<Vec<Arc<ToolEntry>>>) -> Result<(), SessionError> {
        let mut params = json!({});
        if self.is_discovered {
            params["_meta"] = self.client_details();
        }
        let mut seen_cursors = HashSet::new();
        let mut total_bytes = 0;
        while pages.len() < MAX_PAGES && total_bytes < MAX_LIST_BYTES {
            let answer = self.requester.request("tools/list", params.clone()).await?;
            total_bytes += answer.len();
            let page: Page = self.requester.parse("tools/list", &answer)?;
            pages.push(Listing::page(&page.tools));

            let Some(cursor) = page.next_cursor else {
                return Ok(());
            };
            if cursor.len() > MAX_CURSOR_BYTES {
                return Err(SessionError::Failed(format!(
                    "sent a `nextCursor` of {} bytes, and Codex takes at most {MAX_CURSOR_BYTES}",
                    cursor.len()
                )));
            }
            if !seen_cursors.insert(cursor.clone()) {
                return Err(SessionError::Failed(
                    "repeated a `nextCursor`, so its list never ends".to_owned(),
                ));
            }
            params["cursor"] = cursor.into();
        }
        let max_mebibytes = MAX_LIST_BYTES / MEBIBYTE;
        Err(SessionError::Failed(format!(
            "has a list of more than {MAX_PAGES} pages or {max_mebibytes} MiB"
        )))
    }

    /// Waits until the server sends `tools/list_changed`.
    pub async fn list_changed(&self) {
        self.service.service().list_changed.notified().await;
    }

    pub fn is_closed(&self) -> bool {
        self.service.is_transport_closed()
    }

    pub fn has_repeated_a_secret(&self) -> bool {
        self.requester.has_seen_a_secret()
    }

    /// The answer to the probe, if it has come.
    fn probe_answer(&self) -> Option<Result<String, SessionError>> {
        self.probe.clone()?.now_or_never()
    }

    /// Takes up the newer handshake, if the server has offered it.
    fn accept_discovery(&mut self) -> Option<Listing> {
        let listing = self.discovered_listing()?;
        self.is_discovered = true;
        Some(listing)
    }

    /// What the server has said of itself, if it has offered the newer handshake.
    fn discovered_listing(&self) -> Option<Listing> {
        let Some(Ok(text)) = self.probe_answer() else {
            return None;
        };
        let answer: Value = serde_json::from_str(&text).ok()?;
        let result = DiscoverResult::deserialize(&answer).ok()?;
        if !result
            .supported_versions
            .iter()
            .any(|version| version.as_str() == DISCOVER_VERSION)
        {
            return None;
        }
        Some(Listing {
            may_change: declares_list_changed(&result.capabilities),
            instructions: result.instructions,
            server_info: answer["_meta"].get("io.modelcontextprotocol/serverInfo").cloned(),
            ..Listing::default()
        })
    }

    fn client_info(&self) -> Value {
        json!({"name": CLIENT_NAME, "title": "Codex", "version": self.release.version})
    }

    /// The `_meta` of each request under the newer handshake.
    fn client_details(&self) -> Value {
        json!({
            VERSION_KEY: DISCOVER_VERSION,
            "io.modelcontextprotocol/clientInfo": self.client_info(),
            "io.modelcontextprotocol/clientCapabilities": capabilities(),
        })
    }
}

fn declares_list_changed(capabilities: &ServerCapabilities) -> bool {
    capabilities
        .tools
        .as_ref()
        .is_some_and(|tools| tools.list_changed == Some(true))
}

/// Some servers list more tools for a client that can ask the user questions, as Codex can.
fn capabilities() -> Value {
    json!({"elicitation": {"form": {}, "url": {}}})
}
