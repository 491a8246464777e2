//! Connects to a server over streamable HTTP. Each message is a POST, answered by JSON or by a stream of events.

use std::error::Error;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_util::StreamExt;
use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::redirect::Policy;
use reqwest::{Certificate, Client, Method, RequestBuilder, Response, StatusCode, Url};
use serde_json::Value;
use sse_stream::SseStream;
use tokio::task::JoinSet;

use super::link::{Inbox, ServerEnd};
use super::session::VERSION_KEY;

const SESSION_HEADER: &str = "mcp-session-id";
const VERSION_HEADER: &str = "mcp-protocol-version";
const METHOD_HEADER: &str = "mcp-method";
/// The variables that name a file of further certificate authorities. The first that is set counts.
const AUTHORITY_VARIABLES: [&str; 2] = ["CODEX_CA_CERTIFICATE", "SSL_CERT_FILE"];
/// The statuses after which Codex sends a message again.
const PASSING_FAILURES: [u16; 6] = [408, 429, 500, 502, 503, 504];
/// The wait before the second try, and before the third and last.
const RETRY_DELAYS: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];
const MAX_REDIRECTS: usize = 10;
const RECONNECT_AFTER: Duration = Duration::from_secs(1);
const END_SESSION_TIMEOUT: Duration = Duration::from_millis(300);

const WRONG_CONTENT_TYPE: &str = "did not answer in MCP; check its `url`. Codex takes only the content types \
                                  application/json and text/event-stream";

pub struct Endpoint {
    client: Client,
    url: Url,
    session_id: OnceLock<HeaderValue>,
    protocol_version: OnceLock<String>,
    has_token: bool,
    was_unauthorized: AtomicBool,
}

/// Why the body of a response could not be read to its end.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct BodyError(String);

/// Adds to `tasks` the one that sends each message of the link. No request is made before the first of those.
pub fn connect(
    url: &str,
    headers: HeaderMap,
    user_agent: String,
    link: ServerEnd,
    tasks: &mut JoinSet<()>,
) -> Result<Arc<Endpoint>, String> {
    let url = Url::parse(url).map_err(|error| format!("its `url` is not valid: {error}"))?;
    let has_token = headers.contains_key(AUTHORIZATION);
    let client = Client::builder()
        .user_agent(user_agent)
        .default_headers(headers)
        .redirect(redirects_within(&url))
        .tls_certs_merge(own_authorities()?)
        .build()
        .map_err(|error| format!("could not set up HTTP: {}", root_cause(error)))?;
    let endpoint = Arc::new(Endpoint {
        client,
        url,
        session_id: OnceLock::new(),
        protocol_version: OnceLock::new(),
        has_token,
        was_unauthorized: AtomicBool::new(false),
    });
    tasks.spawn(Arc::clone(&endpoint).send_messages(link));
    Ok(endpoint)
}

/// The certificate authorities that the user has told Codex to trust, beside the system's.
fn own_authorities() -> Result<Vec<Certificate>, String> {
    for variable in AUTHORITY_VARIABLES {
        let Some(file) = std::env::var_os(variable).filter(|file| !file.is_empty()) else {
            continue;
        };
        let pem = std::fs::read(file).map_err(|error| format!("the file in {variable} cannot be read: {error}"))?;
        return match Certificate::from_pem_bundle(&pem) {
            Ok(certificates) if !certificates.is_empty() => Ok(certificates),
            _ => Err(format!("the file in {variable} holds no PEM certificate")),
        };
    }
    Ok(Vec::new())
}

/// The headers hold secrets, so they follow no redirect to another site.
fn redirects_within(url: &Url) -> Policy {
    let origin = url.origin();
    Policy::custom(move |redirect| {
        if redirect.url().origin() == origin && redirect.previous().len() < MAX_REDIRECTS {
            redirect.follow()
        } else {
            redirect.stop()
        }
    })
}

impl Endpoint {
    /// Every later request names the version on which `initialize` has settled.
    pub fn set_protocol_version(&self, version: String) {
        self.protocol_version.set(version).ok();
    }

    /// Whether the server wants a token that its settings do not give. Only then does Codex try a stored sign-in.
    pub fn needs_sign_in(&self) -> bool {
        self.was_unauthorized.load(Ordering::Relaxed) && !self.has_token
    }

    pub async fn end_session(&self) {
        if self.session_id.get().is_some() {
            self.send(self.request(Method::DELETE).timeout(END_SESSION_TIMEOUT))
                .await
                .ok();
        }
    }

    async fn send_messages(self: Arc<Self>, link: ServerEnd) {
        let ServerEnd { inbox, mut outbox } = link;
        let mut readers = JoinSet::new();
        while let Some(message) = outbox.recv().await {
            // The set keeps each finished task until it is taken out.
            while readers.try_join_next().is_some() {}

            let is_request = message.get("id").is_some() && message.get("method").is_some();
            if is_request {
                readers.spawn(Arc::clone(&self).ask(message, inbox.clone()));
                continue;
            }
            // This waits, because the server must have a notification before the request that follows it.
            self.post(&message).await.ok();
            if message["method"] == "notifications/initialized" {
                readers.spawn(Arc::clone(&self).listen(inbox.clone()));
            }
        }
    }

    /// Sends a request. When the response has ended, the request is failed, in case it held no answer.
    async fn ask(self: Arc<Self>, request: Value, inbox: Inbox) {
        let reason = match self.exchange(&request, &inbox).await {
            Ok(()) => "did not answer in MCP; check its `url`".to_owned(),
            Err(reason) => reason,
        };
        inbox.fail(&request, reason).await;
    }

    async fn exchange(&self, request: &Value, inbox: &Inbox) -> Result<(), String> {
        let response = self.post(request).await?;
        if response.status() == StatusCode::UNAUTHORIZED {
            self.was_unauthorized.store(true, Ordering::Relaxed);
        }
        if !response.status().is_success() {
            return Err(explain_status(response.status()));
        }
        if !is_event_stream(&response) && !has_content_type(&response, "application/json") {
            return Err(WRONG_CONTENT_TYPE.to_owned());
        }
        if request["method"] == "initialize"
            && let Some(session_id) = response.headers().get(SESSION_HEADER)
        {
            self.session_id.set(session_id.clone()).ok();
        }
        read_body(response, inbox).await
    }

    /// Follows the stream on which the server sends notifications, if it has one.
    async fn listen(self: Arc<Self>, inbox: Inbox) {
        while let Ok(response) = self.send(self.request(Method::GET)).await {
            if !response.status().is_success() || !is_event_stream(&response) {
                return;
            }
            if read_body(response, &inbox).await.is_err() {
                return;
            }
            tokio::time::sleep(RECONNECT_AFTER).await;
        }
    }

    async fn post(&self, message: &Value) -> Result<Response, String> {
        for delay in RETRY_DELAYS {
            let response = self.post_once(message).await?;
            if !PASSING_FAILURES.contains(&response.status().as_u16()) {
                return Ok(response);
            }
            tokio::time::sleep(delay).await;
        }
        self.post_once(message).await
    }

    async fn post_once(&self, message: &Value) -> Result<Response, String> {
        let mut request = self.request(Method::POST).json(message);
        // Under the newer handshake, the headers repeat each request's version and method.
        if let Some(version) = message["params"]["_meta"][VERSION_KEY].as_str()
            && let Some(method) = message["method"].as_str()
        {
            request = request.header(VERSION_HEADER, version).header(METHOD_HEADER, method);
        }
        self.send(request).await
    }

    fn request(&self, method: Method) -> RequestBuilder {
        let mut request = self.client.request(method, self.url.clone());
        request = request.header(ACCEPT, "text/event-stream, application/json");
        if let Some(session_id) = self.session_id.get() {
            request = request.header(SESSION_HEADER, session_id);
        }
        if let Some(version) = self.protocol_version.get() {
            request = request.header(VERSION_HEADER, version);
        }
        request
    }

    async fn send(&self, request: RequestBuilder) -> Result<Response, String> {
        let unreachable = |error| format!("could not be reached: {}", root_cause(error));
        let request = request.build().map_err(unreachable)?;
        let method = request.method().clone();
        let response = self.client.execute(request).await.map_err(unreachable);

        // Any other part of the URL may be a secret.
        let host = self.url.host_str().unwrap_or_default();
        match &response {
            Ok(response) => log::info!("HTTP {method} to {host}: {}", response.status()),
            Err(_) => log::info!("HTTP {method} to {host}: no response"),
        }
        response
    }
}

fn is_event_stream(response: &Response) -> bool {
    has_content_type(response, "text/event-stream")
}

fn has_content_type(response: &Response, wanted: &str) -> bool {
    let content_type = response.headers().get(CONTENT_TYPE);
    content_type.is_some_and(|value| value.as_bytes().starts_with(wanted.as_bytes()))
}

/// Delivers the messages in a response.
async fn read_body(response: Response, inbox: &Inbox) -> Result<(), String> {
    let is_event_stream = is_event_stream(&response);
    let mut total_bytes = 0;
    let mut chunks = response.bytes_stream().map(|chunk| {
        let chunk = chunk.map_err(|error| BodyError(format!("broke off its answer: {}", root_cause(error))))?;
        total_bytes += chunk.len();
        if total_bytes > inbox.max_message_bytes {
            return Err(BodyError(inbox.too_large()));
        }
        Ok(chunk)
    });

    if !is_event_stream {
        let mut body = Vec::new();
        while let Some(chunk) = chunks.next().await {
            body.extend_from_slice(&chunk.map_err(|error| error.to_string())?);
        }
        return inbox.deliver(&body).await;
    }

    let mut events = SseStream::from_bytes_stream(chunks);
    while let Some(event) = events.next().await {
        match event {
            Ok(event) => inbox.deliver(event.data.unwrap_or_default().as_bytes()).await?,
            Err(sse_stream::Error::Body(error)) => return Err(error.to_string()),
            Err(_) => return Err("sent a malformed event stream".to_owned()),
        }
    }
    Ok(())
}

fn explain_status(status: StatusCode) -> String {
    match status {
        StatusCode::UNAUTHORIZED => format!("refused the token from its settings as a sign-in (HTTP {status})"),
        StatusCode::FORBIDDEN => format!(
            "refused access (HTTP {status}). If it needs a sign-in, give a token through `bearer_token_env_var`"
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

/// The innermost error, which is the one that says what happened. The URL is left out, since it may hold a secret.
fn root_cause(error: reqwest::Error) -> String {
    let mut cause: &dyn Error = &error.without_url();
    while let Some(source) = cause.source() {
        cause = source;
    }
    cause.to_string()
}
