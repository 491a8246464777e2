//! A stand-in for the model's provider, on loopback. It keeps what Codex sends, and plays one scripted turn.

use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use axum::extract::DefaultBodyLimit;
use axum::http::header::CONTENT_TYPE;
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::task::JoinSet;

/// Stops listening when dropped.
pub struct ScriptedProvider {
    pub url: String,
    requests: Arc<Mutex<Vec<Value>>>,
    _server: JoinSet<io::Result<()>>,
}

impl ScriptedProvider {
    /// `turn` makes the model's calls from the first request. Every later request gets a closing message.
    pub async fn start(turn: impl Fn(&Value) -> Vec<Value> + Send + Sync + 'static) -> io::Result<Self> {
        let listener = TcpListener::bind(("127.0.0.1", 0)).await?;
        let url = format!("http://{}", listener.local_addr()?);
        let requests = Arc::new(Mutex::new(Vec::new()));
        let (kept, turn) = (Arc::clone(&requests), Arc::new(turn));
        let respond = move |Json(request): Json<Value>| async move {
            let mut kept = kept.lock().unwrap_or_else(PoisonError::into_inner);
            let calls = if kept.is_empty() { turn(&request) } else { Vec::new() };
            kept.push(request);
            ([(CONTENT_TYPE, "text/event-stream")], events(kept.len(), calls))
        };
        let routes = Router::new()
            .route("/v1/responses", post(respond))
            .layer(DefaultBodyLimit::disable());
        let mut server = JoinSet::new();
        server.spawn(axum::serve(listener, routes).into_future());
        Ok(Self { url, requests, _server: server })
    }

    pub fn into_requests(self) -> Vec<Value> {
        std::mem::take(&mut self.requests.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

fn events(turn: usize, mut items: Vec<Value>) -> String {
    if items.is_empty() {
        items.push(
            json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "done"}]}),
        );
    }
    let response = json!({"id": format!("resp_{turn}")});
    let mut events = vec![("response.created", "response", response.clone())];
    events.extend(
        items
            .into_iter()
            .map(|item| ("response.output_item.done", "item", item)),
    );
    events.push(("response.completed", "response", response));
    events
        .into_iter()
        .map(|(kind, key, value)| format!("event: {kind}\ndata: {}\n\n", json!({"type": kind, key: value})))
        .collect()
}
