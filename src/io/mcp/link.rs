//! The transport under the MCP client. It hands each result over as its exact text, and keeps what else it sees.

use std::convert::Infallible;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, CustomResult, RequestId, ServerJsonRpcMessage, ServerResult};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use tokio::sync::mpsc;

pub const MEBIBYTE: usize = 1024 * 1024;
/// The most that a server may send besides its answers.
const MAX_NOISE_BYTES: usize = 16 * MEBIBYTE;
const STDERR_BYTES: usize = 32 * 1024;

/// The client's end.
pub struct Connection {
    outgoing: mpsc::UnboundedSender<Value>,
    incoming: mpsc::Receiver<ServerJsonRpcMessage>,
}

/// Where a pipe or an HTTP stream puts what the server sends. The link closes with the last of these.
#[derive(Clone)]
pub struct Inbox {
    sender: mpsc::Sender<ServerJsonRpcMessage>,
    pub notes: Notes,
    pub max_message_bytes: usize,
}

#[derive(Clone, Default)]
pub struct Notes(Arc<Mutex<Seen>>);

/// What a server did besides answering. Its text still holds secrets.
#[derive(Default)]
pub struct Seen {
    /// Why toolscope hung up.
    pub fault: Option<String>,
    pub junk_lines: usize,
    pub first_junk: String,
    noise_bytes: usize,
    /// The end of stderr, and how much came before that.
    stderr: Vec<u8>,
    stderr_dropped: usize,
}

#[derive(Deserialize)]
struct Response<'a> {
    #[serde(rename = "jsonrpc")]
    _version: rmcp::model::JsonRpcVersion2_0,
    id: RequestId,
    #[serde(borrow)]
    result: &'a RawValue,
}

pub fn open(notes: Notes, max_message_bytes: usize) -> (Connection, Inbox, mpsc::UnboundedReceiver<Value>) {
    let (outgoing, outbox) = mpsc::unbounded_channel();
    let (sender, incoming) = mpsc::channel(16);
    (
        Connection { outgoing, incoming },
        Inbox { sender, notes, max_message_bytes },
        outbox,
    )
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
        let message = match serde_json::from_slice::<Response>(bytes) {
            Ok(Response { id, result, .. }) => Some(ServerJsonRpcMessage::response(
                ServerResult::CustomResult(CustomResult(result.get().into())),
                id,
            )),
            Err(_) => self.other_message(bytes)?,
        };
        if let Some(message) = message {
            self.send(message).await;
        }
        Ok(())
    }

    fn other_message(&self, bytes: &[u8]) -> Result<Option<ServerJsonRpcMessage>, String> {
        let is_object = bytes.trim_ascii_start().starts_with(b"{");
        let message = is_object.then(|| serde_json::from_slice(bytes).ok()).flatten();
        let mut seen = self.notes.lock();
        // Each line costs time to read, however short it is.
        seen.noise_bytes += bytes.len().max(64);
        if message.is_none() && !bytes.trim_ascii().is_empty() {
            if seen.junk_lines == 0 {
                seen.first_junk = String::from_utf8_lossy(&bytes[..bytes.len().min(STDERR_BYTES)]).into_owned();
            }
            seen.junk_lines += 1;
        }
        if seen.noise_bytes > MAX_NOISE_BYTES {
            return Err("flooded its output with lines that answer nothing, so it was stopped".to_owned());
        }
        Ok(message)
    }

    pub async fn send(&self, message: ServerJsonRpcMessage) {
        self.sender.send(message).await.ok();
    }

    pub fn too_large(&self) -> String {
        format!("sent a message of more than {} MiB", self.max_message_bytes / MEBIBYTE)
    }
}

impl Notes {
    pub fn lock(&self) -> MutexGuard<'_, Seen> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Seen {
    pub fn add_stderr(&mut self, bytes: &[u8]) {
        self.stderr.extend_from_slice(bytes);
        let excess = self.stderr.len().saturating_sub(STDERR_BYTES);
        self.stderr.drain(..excess);
        self.stderr_dropped += excess;
    }

    /// A count that grows whenever there is something new to tell.
    pub fn progress(&self) -> usize {
        self.stderr_dropped + self.stderr.len() + self.junk_lines
    }

    /// The end of stderr. A line that has lost its start is left out, since half a secret cannot be recognised.
    pub fn stderr(&self) -> String {
        let text = String::from_utf8_lossy(&self.stderr);
        if self.stderr_dropped == 0 {
            text.into_owned()
        } else {
            text.split_once('\n').unwrap_or_default().1.to_owned()
        }
    }
}

impl rmcp::transport::Transport<RoleClient> for Connection {
    type Error = Infallible;

    fn send(&mut self, message: ClientJsonRpcMessage) -> impl Future<Output = Result<(), Infallible>> + Send + 'static {
        // If the server is gone, `receive` says so.
        self.outgoing
            .send(serde_json::to_value(message).expect("a message is JSON"))
            .ok();
        std::future::ready(Ok(()))
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        self.incoming.recv().await
    }

    async fn close(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}
