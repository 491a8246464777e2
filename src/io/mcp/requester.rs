//! Sends one request to a server, and looks through the answer for the server's secrets.

use std::sync::atomic::{AtomicBool, Ordering};

use rmcp::model::{ClientRequest, CustomRequest};
use rmcp::{Peer, RoleClient, ServiceError};
use serde::Deserialize;
use serde_json::Value;

use super::link::{self, UNDELIVERED};
use crate::io::secrets::{Secrets, mask};

#[derive(Clone)]
pub enum SessionError {
    /// The connection has ended. Whoever holds the process can tell why.
    Closed,
    /// What the server did, without secrets, in words that follow its name.
    Failed(String),
}

pub struct Requester {
    peer: Peer<RoleClient>,
    server_name: String,
    secrets: Secrets,
    has_seen_a_secret: AtomicBool,
}

impl Requester {
    pub fn new(peer: Peer<RoleClient>, server_name: String, secrets: Secrets) -> Self {
        Self {
            peer,
            server_name,
            secrets,
            has_seen_a_secret: AtomicBool::new(false),
        }
    }

    /// Returns the exact text of the result. Any secret in it is masked in all output from then on.
    pub async fn request(&self, method: &'static str, params: Value) -> Result<String, SessionError> {
        let server = &self.server_name;
        log::info!("{server}: sending {method}");
        let request = ClientRequest::CustomRequest(CustomRequest::new(method, Some(params)));
        match self.peer.send_request(request).await {
            Ok(result) => {
                let answer = link::text_of(result);
                log::info!("{server}: {method} was answered with {} bytes", answer.len());
                if mask::remember(&answer, &self.secrets, server) {
                    self.has_seen_a_secret.store(true, Ordering::Relaxed);
                }
                Ok(answer)
            }
            Err(ServiceError::McpError(error)) if error.code == UNDELIVERED => {
                log::info!("{server}: {method} was not answered");
                Err(SessionError::Failed(error.message.into()))
            }
            Err(ServiceError::McpError(error)) => {
                let code = error.code.0;
                log::info!("{server}: {method} was refused with error {code}");
                let message = self.secrets.excerpt(&error.message);
                Err(SessionError::Failed(format!("refused `{method}`: {message} ({code})")))
            }
            Err(_) => {
                log::info!("{server}: the connection closed during {method}");
                Err(SessionError::Closed)
            }
        }
    }

    /// Parses the answer to a request.
    pub fn parse<'a, T: Deserialize<'a>>(&self, method: &str, answer: &'a str) -> Result<T, SessionError> {
        let mut deserializer = serde_json::Deserializer::from_str(answer);
        serde_path_to_error::deserialize(&mut deserializer).map_err(|error| {
            let cause = self.secrets.excerpt(&error.to_string());
            SessionError::Failed(format!("gave a malformed answer to `{method}`: {cause}"))
        })
    }

    /// Whether an answer has repeated a credential from the server's settings.
    pub fn has_seen_a_secret(&self) -> bool {
        self.has_seen_a_secret.load(Ordering::Relaxed)
    }
}
