//! Codex's side of MCP: the handshake, and reading the pages of `tools/list`.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use rmcp::model::{ClientNotification, ClientRequest, CustomRequest, DiscoverResult, InitializeResult};
use rmcp::service::{NotificationContext, RunningService, serve_directly};
use rmcp::{ClientHandler, RoleClient, ServiceError};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::sync::Notify;

use super::http::UNDELIVERED;
use super::link::{self, Connection, MEBIBYTE};
use crate::engine::input::{Listing, ToolEntry};
use crate::engine::release::Release;
use crate::io::secrets::Secrets;
use crate::io::secrets::mask;

pub const CLIENT_NAME: &str = "codex-mcp-client";
const INITIALIZE_VERSION: &str = "2025-06-18";
const DISCOVER_VERSION: &str = "2026-07-28";

/// Codex waits out the whole startup timeout for an answer to `server/discover`. toolscope sends `initialize` after
/// this long, and tells a server that is slow to start from one that ignores the probe by which answer comes.
const PROBE_PATIENCE: Duration = Duration::from_millis(250);

/// toolscope's own limits on one list. Codex's are lower, and the registry applies those.
const MAX_PAGES: usize = 1000;
const MAX_LIST_BYTES: usize = 128 * MEBIBYTE;

#[derive(Clone)]
pub enum SessionError {
    /// The connection ended; its other end knows why.
    Closed,
    /// What happened, without secrets.
    Said(String),
}

type Answer = Shared<BoxFuture<'static, Result<String, SessionError>>>;

pub struct McpSession {
    service: RunningService<RoleClient, Listener>,
    release: &'static Release,
    secrets: Arc<Secrets>,
    probe: Option<Answer>,
    /// What each request carries in the protocol that has no `initialize`.
    meta: Option<Value>,
    echoed_secret: Arc<AtomicBool>,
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
    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.list_changed.notify_one();
    }
}

impl McpSession {
    pub fn new(link: Connection, release: &'static Release, secrets: Arc<Secrets>) -> Self {
        let service = serve_directly(Listener::default(), link, None);
        Self {
            service,
            release,
            secrets,
            probe: None,
            meta: None,
            echoed_secret: Arc::default(),
        }
    }

    /// Sends `server/discover`, and waits a little for the answer.
    pub async fn probe(&mut self) {
        let probe = self.request("server/discover", json!({"_meta": self.discover_meta()}));
        tokio::time::timeout(PROBE_PATIENCE, probe.clone()).await.ok();
        self.probe = Some(probe);
    }

    pub fn probe_is_unanswered(&self) -> bool {
        self.probe
            .as_ref()
            .is_some_and(|probe| matches!(probe.clone().now_or_never(), None | Some(Err(SessionError::Closed))))
    }

    /// Completes the handshake, and returns a list without pages. `agreed` gets the protocol version of a session.
    pub async fn greet(&mut self, agreed: impl FnOnce(String)) -> Result<Listing, SessionError> {
        if let Some(listing) = self.discovered() {
            return Ok(listing);
        }
        let params =
            json!({"protocolVersion": INITIALIZE_VERSION, "capabilities": capabilities(), "clientInfo": self.client()});
        let answer = match self.request("initialize", params).await {
            Ok(answer) => answer,
            Err(fault) => return self.discovered().ok_or(fault),
        };
        let result: InitializeResult = self.decode("initialize", &answer)?;
        agreed(result.protocol_version.to_string());
        let initialized = ClientNotification::InitializedNotification(Default::default());
        self.service
            .send_notification(initialized)
            .await
            .map_err(|_| SessionError::Closed)?;
        let server_info = serde_json::to_value(result.server_info).ok();
        Ok(Listing {
            instructions: result.instructions,
            server_info,
            ..Listing::default()
        })
    }

    /// Takes up the protocol without `initialize`, if the server has offered it.
    fn discovered(&mut self) -> Option<Listing> {
        let answer: Value = serde_json::from_str(&self.probe.clone()?.now_or_never()?.ok()?).ok()?;
        let result = DiscoverResult::deserialize(&answer).ok()?;
        result
            .supported_versions
            .iter()
            .find(|version| version.as_str() == DISCOVER_VERSION)?;
        self.meta = Some(self.discover_meta());
        let server_info = answer["_meta"].get("io.modelcontextprotocol/serverInfo").cloned();
        Some(Listing {
            instructions: result.instructions,
            server_info,
            ..Listing::default()
        })
    }

    /// Reads every page into `pages`, which keeps those that came before a fault.
    pub async fn list(&self, pages: &mut Vec<Vec<Arc<ToolEntry>>>) -> Result<(), SessionError> {
        let mut params = self
            .meta
            .as_ref()
            .map_or_else(|| json!({}), |meta| json!({"_meta": meta}));
        let (mut cursors, mut bytes) = (HashSet::new(), 0);
        while pages.len() < MAX_PAGES && bytes < MAX_LIST_BYTES {
            let answer = self.request("tools/list", params.clone()).await?;
            bytes += answer.len();
            let page: Page = self.decode("tools/list", &answer)?;
            pages.push(Listing::page(&page.tools));
            let Some(cursor) = page.next_cursor else { return Ok(()) };
            if !cursors.insert(cursor.clone()) {
                return Err(SessionError::Said(
                    "repeated a `nextCursor`, so its list never ends".to_owned(),
                ));
            }
            params["cursor"] = cursor.into();
        }
        Err(SessionError::Said(format!(
            "has a list of more than {MAX_PAGES} pages or {} MiB",
            MAX_LIST_BYTES / MEBIBYTE
        )))
    }

    pub async fn list_changed(&self) {
        self.service.service().list_changed.notified().await;
    }

    pub fn is_closed(&self) -> bool {
        self.service.is_transport_closed()
    }

    pub fn echoed_secret(&self) -> bool {
        self.echoed_secret.load(Ordering::Relaxed)
    }

    fn request(&self, method: &'static str, params: Value) -> Answer {
        let (peer, secrets, echoed) = (
            self.service.peer().clone(),
            self.secrets.clone(),
            self.echoed_secret.clone(),
        );
        let answer = async move {
            match peer
                .send_request(ClientRequest::CustomRequest(CustomRequest::new(method, Some(params))))
                .await
            {
                Ok(result) => {
                    let text = link::text_of(result);
                    if mask::remember(&text, &secrets, "") {
                        echoed.store(true, Ordering::Relaxed);
                    }
                    Ok(text)
                }
                Err(ServiceError::McpError(error)) if error.code == UNDELIVERED => {
                    Err(SessionError::Said(error.message.into()))
                }
                Err(ServiceError::McpError(error)) => Err(SessionError::Said(format!(
                    "refused `{method}`: {} ({})",
                    secrets.excerpt(&error.message),
                    error.code.0
                ))),
                Err(_) => Err(SessionError::Closed),
            }
        };
        answer.boxed().shared()
    }

    fn decode<'a, T: Deserialize<'a>>(&self, method: &str, answer: &'a str) -> Result<T, SessionError> {
        serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(answer)).map_err(|error| {
            SessionError::Said(format!(
                "gave a malformed answer to `{method}`: {}",
                self.secrets.excerpt(&error.to_string())
            ))
        })
    }

    fn client(&self) -> Value {
        json!({"name": CLIENT_NAME, "title": "Codex", "version": self.release.version})
    }

    fn discover_meta(&self) -> Value {
        json!({
            "io.modelcontextprotocol/protocolVersion": DISCOVER_VERSION,
            "io.modelcontextprotocol/clientInfo": self.client(),
            "io.modelcontextprotocol/clientCapabilities": capabilities(),
        })
    }
}

/// Some servers list more tools for a client that can ask the user questions, as Codex can.
fn capabilities() -> Value {
    json!({"elicitation": {"form": {}, "url": {}}})
}
