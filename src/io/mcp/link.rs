//! Joins the MCP client to a pipe or an HTTP endpoint.
//!
//! Each result reaches the client as its exact text, so that a malformed tool can be shown as the server wrote it.

use std::convert::Infallible;

use rmcp::RoleClient;
use rmcp::model::{
    ClientJsonRpcMessage, CustomResult, ErrorCode, ErrorData, JsonRpcMessage, JsonRpcVersion2_0, RequestId,
    ServerJsonRpcMessage, ServerNotification, ServerRequest, ServerResult,
};
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;
use tokio::sync::mpsc;

use super::side_output::SharedSideOutput;

pub const MEBIBYTE: usize = 1024 * 1024;

/// The code of the error that stands in for the answer to a request which could not be delivered.
pub const UNDELIVERED: ErrorCode = ErrorCode(i32::MIN);

const RESULT_AND_ERROR: &str = "sent a reply with both `result` and `error`, which Codex does not read: leave `error` \
                                out, even when it is null";

/// How much a server may send besides its answers.
const MAX_NOISE_BYTES: usize = 16 * MEBIBYTE;
/// A line costs time to read however short it is, so it counts as at least this much noise.
const MIN_LINE_BYTES: usize = 64;
/// How many messages may wait for the client before the reader has to pause.
const MAX_WAITING_MESSAGES: usize = 16;

/// The client's end of a link.
pub struct ClientEnd {
    outgoing: mpsc::UnboundedSender<Value>,
    incoming: mpsc::Receiver<ServerJsonRpcMessage>,
}

/// The end of a link that a pipe or an HTTP endpoint serves.
pub struct ServerEnd {
    pub inbox: Inbox,
    /// The messages to send to the server.
    pub outbox: mpsc::UnboundedReceiver<Value>,
}

/// Takes what the server sends. The link closes when the last clone is dropped.
#[derive(Clone)]
pub struct Inbox {
    sender: mpsc::Sender<ServerJsonRpcMessage>,
    pub side_output: SharedSideOutput,
    pub max_message_bytes: usize,
}

#[derive(Deserialize)]
struct Response<'a> {
    #[serde(rename = "jsonrpc")]
    _version: JsonRpcVersion2_0,
    id: RequestId,
    #[serde(borrow)]
    result: &'a RawValue,
    #[serde(rename = "error", default, deserialize_with = "is_present")]
    has_error: bool,
}

fn is_present<'de, D: Deserializer<'de>>(field: D) -> Result<bool, D::Error> {
    IgnoredAny::deserialize(field)?;
    Ok(true)
}

pub fn open(side_output: SharedSideOutput, max_message_bytes: usize) -> (ClientEnd, ServerEnd) {
    let (outgoing, outbox) = mpsc::unbounded_channel();
    let (sender, incoming) = mpsc::channel(MAX_WAITING_MESSAGES);
    let inbox = Inbox { sender, side_output, max_message_bytes };
    (ClientEnd { outgoing, incoming }, ServerEnd { inbox, outbox })
}

/// The text of a result that came through a link.
pub fn text_of(result: ServerResult) -> String {
    match result {
        ServerResult::CustomResult(CustomResult(Value::String(text))) => text,
        _ => String::new(),
    }
}

impl Inbox {
    /// Passes one message on. Like Codex, it skips what is not JSON-RPC. An error means that the server is flooding.
    pub async fn deliver(&self, bytes: &[u8]) -> Result<(), String> {
        if let Ok(response) = serde_json::from_slice::<Response>(bytes) {
            if response.has_error {
                let error = ErrorData::new(UNDELIVERED, RESULT_AND_ERROR, None);
                self.send(ServerJsonRpcMessage::error(error, Some(response.id))).await;
                return Ok(());
            }
            let text = CustomResult(response.result.get().into());
            self.send(ServerJsonRpcMessage::response(
                ServerResult::CustomResult(text),
                response.id,
            ))
            .await;
        } else if let Some(message) = self.read_other_message(bytes)? {
            self.send(message).await;
        }
        Ok(())
    }

    /// Answers a request with an error in the server's place. The client ignores it if the real answer came first.
    pub async fn fail(&self, request: &Value, reason: String) {
        let id = RequestId::deserialize(&request["id"]).ok();
        self.send(ServerJsonRpcMessage::error(
            ErrorData::new(UNDELIVERED, reason, None),
            id,
        ))
        .await;
    }

    /// The reason to give for a message that is over the limit.
    pub fn too_large(&self) -> String {
        format!("sent a message of more than {} MiB", self.max_message_bytes / MEBIBYTE)
    }

    /// Reads an error, a notification or a request of the server's. Anything else is junk.
    fn read_other_message(&self, bytes: &[u8]) -> Result<Option<ServerJsonRpcMessage>, String> {
        let line = bytes.trim_ascii();
        let message = if line.starts_with(b"{") {
            parse_unless_result(line)
        } else {
            None
        };

        let mut side_output = self.side_output.lock();
        if message.is_none() && !line.is_empty() {
            side_output.add_junk(bytes);
        }
        side_output.noise_bytes += bytes.len().max(MIN_LINE_BYTES);
        if side_output.noise_bytes > MAX_NOISE_BYTES {
            return Err("flooded its output with lines that answer nothing, so it was stopped".to_owned());
        }
        Ok(message)
    }

    async fn send(&self, message: ServerJsonRpcMessage) {
        self.sender.send(message).await.ok();
    }
}

/// Results never get here, and leaving out rmcp's many types for them shortens the build.
fn parse_unless_result(line: &[u8]) -> Option<ServerJsonRpcMessage> {
    let message: JsonRpcMessage<ServerRequest, IgnoredAny, ServerNotification> = serde_json::from_slice(line).ok()?;
    match message {
        JsonRpcMessage::Request(request) => Some(JsonRpcMessage::Request(request)),
        JsonRpcMessage::Notification(notification) => Some(JsonRpcMessage::Notification(notification)),
        JsonRpcMessage::Error(error) => Some(JsonRpcMessage::Error(error)),
        JsonRpcMessage::Response(_) => None,
    }
}

impl rmcp::transport::Transport<RoleClient> for ClientEnd {
    type Error = Infallible;

    fn send(&mut self, message: ClientJsonRpcMessage) -> impl Future<Output = Result<(), Infallible>> + Send + 'static {
        let message = serde_json::to_value(message).expect("a message is JSON");
        // If the server is gone, `receive` says so.
        self.outgoing.send(message).ok();
        std::future::ready(Ok(()))
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        self.incoming.recv().await
    }

    async fn close(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}
