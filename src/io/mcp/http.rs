//! A server behind streamable HTTP: each message is a POST, answered by JSON or by a stream of events.

use std::error::Error;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_util::StreamExt;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::redirect::Policy;
use reqwest::{Client, Method, RequestBuilder, Response, StatusCode, Url};
use rmcp::model::{ErrorCode, ErrorData, ServerJsonRpcMessage};
use serde_json::Value;
use sse_stream::SseStream;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::task::JoinSet;

use super::link::Inbox;

/// The code of the error that stands in for the answer to a request which HTTP failed to carry.
pub const UNDELIVERED: ErrorCode = ErrorCode(i32::MIN);

const SESSION: &str = "mcp-session-id";
const VERSION: &str = "mcp-protocol-version";
const RECONNECT_AFTER: Duration = Duration::from_secs(1);
const FAREWELL: Duration = Duration::from_millis(300);

pub struct Endpoint {
    client: Client,
    url: Url,
    session: OnceLock<HeaderValue>,
    /// The protocol version that `initialize` settled on.
    pub version: OnceLock<String>,
}

pub fn connect(
    url: &str,
    headers: HeaderMap,
    user_agent: String,
    inbox: Inbox,
    outbox: UnboundedReceiver<Value>,
    tasks: &mut JoinSet<()>,
) -> Result<Arc<Endpoint>, String> {
    let url = Url::parse(url).map_err(|error| format!("its `url` is not valid: {error}"))?;
    // Headers hold secrets, so they follow no redirect to another site.
    let origin = url.origin();
    let redirects = Policy::custom(move |next| {
        if next.url().origin() == origin && next.previous().len() < 10 {
            next.follow()
        } else {
            next.stop()
        }
    });
    let client = Client::builder()
        .user_agent(user_agent)
        .default_headers(headers)
        .redirect(redirects);
    let client = client
        .build()
        .map_err(|error| format!("could not set up HTTP: {}", cause(&error)))?;
    let endpoint = Arc::new(Endpoint {
        client,
        url,
        session: OnceLock::new(),
        version: OnceLock::new(),
    });
    tasks.spawn(Arc::clone(&endpoint).carry(outbox, inbox));
    Ok(endpoint)
}

impl Endpoint {
    async fn carry(self: Arc<Self>, mut outbox: UnboundedReceiver<Value>, inbox: Inbox) {
        let mut streams = JoinSet::new();
        while let Some(message) = outbox.recv().await {
            while streams.try_join_next().is_some() {}
            if message.get("id").is_some() && message.get("method").is_some() {
                streams.spawn(Arc::clone(&self).ask(message, inbox.clone()));
                continue;
            }
            // The server must have a notification before the request that follows it.
            self.post(&message).send().await.ok();
            if message["method"] == "notifications/initialized" {
                streams.spawn(Arc::clone(&self).listen(inbox.clone()));
            }
        }
    }

    /// Sends a request, and then an error for it, which the client ignores if the answer came first.
    async fn ask(self: Arc<Self>, request: Value, inbox: Inbox) {
        let fault = match self.post(&request).send().await {
            Ok(response) if response.status().is_success() => {
                if let Some(session) = response
                    .headers()
                    .get(SESSION)
                    .filter(|_| request["method"] == "initialize")
                {
                    self.session.get_or_init(|| session.clone());
                }
                read(response, &inbox)
                    .await
                    .err()
                    .unwrap_or_else(|| "did not answer in MCP; check its `url`".to_owned())
            }
            Ok(response) => refusal(response.status()),
            Err(error) => format!("could not be reached: {}", cause(&error.without_url())),
        };
        let id = serde_json::from_value(request["id"].clone()).ok();
        inbox
            .send(ServerJsonRpcMessage::error(
                ErrorData::new(UNDELIVERED, fault, None),
                id,
            ))
            .await;
    }

    /// Follows the stream on which the server speaks unasked, if it has one.
    async fn listen(self: Arc<Self>, inbox: Inbox) {
        while let Ok(response) = self.request(Method::GET).send().await
            && response.status().is_success()
            && is_event_stream(&response)
            && read(response, &inbox).await.is_ok()
        {
            tokio::time::sleep(RECONNECT_AFTER).await;
        }
    }

    pub async fn end_session(&self) {
        if self.session.get().is_some() {
            self.request(Method::DELETE).timeout(FAREWELL).send().await.ok();
        }
    }

    fn post(&self, message: &Value) -> RequestBuilder {
        self.request(Method::POST).json(message)
    }

    fn request(&self, method: Method) -> RequestBuilder {
        let mut request = self
            .client
            .request(method, self.url.clone())
            .header(ACCEPT, "text/event-stream, application/json");
        if let Some(session) = self.session.get() {
            request = request.header(SESSION, session);
        }
        if let Some(version) = self.version.get() {
            request = request.header(VERSION, version);
        }
        request
    }
}

fn is_event_stream(response: &Response) -> bool {
    response
        .headers()
        .get(CONTENT_TYPE)
        .is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"))
}

async fn read(response: Response, inbox: &Inbox) -> Result<(), String> {
    let is_event_stream = is_event_stream(&response);
    let mut length = 0;
    let mut chunks = response.bytes_stream().map(|chunk| {
        let chunk = chunk.map_err(|error| format!("broke off its answer: {}", cause(&error.without_url())));
        length += chunk.as_ref().map_or(0, |chunk| chunk.len());
        (if length > inbox.max_message_bytes {
            Err(inbox.too_large())
        } else {
            chunk
        })
        .map_err(std::io::Error::other)
    });
    if is_event_stream {
        let mut events = SseStream::from_bytes_stream(chunks);
        while let Some(event) = events.next().await {
            let event = event.map_err(|error| match error {
                sse_stream::Error::Body(error) => error.to_string(),
                _ => "sent a malformed event stream".to_owned(),
            })?;
            inbox.deliver(event.data.unwrap_or_default().as_bytes()).await?;
        }
        return Ok(());
    }
    let mut body = Vec::new();
    while let Some(chunk) = chunks.next().await {
        body.extend_from_slice(&chunk.map_err(|error| error.to_string())?);
    }
    inbox.deliver(&body).await
}

fn refusal(status: StatusCode) -> String {
    match status {
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => format!(
            "needs a sign-in (HTTP {status}). toolscope does not read the sign-ins that Codex stores: \
             give a token through `bearer_token_env_var`, or open a saved list"
        ),
        StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED => {
            format!("answered HTTP {status}. Its `url` must be a streamable HTTP endpoint, which often ends in /mcp")
        }
        _ if status.is_redirection() => {
            format!("redirects to another site (HTTP {status}); put that address in its `url`")
        }
        _ => format!("answered HTTP {status}"),
    }
}

/// The innermost error, which is the one that says what happened.
fn cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source())
        .last()
        .unwrap_or(error)
        .to_string()
}
