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
        let shared_requests = Arc::clone(&requests);
        let turn = Arc::new(turn);
        let respond = move |Json(request): Json<Value>| async move {
            let mut requests = shared_requests.lock().unwrap_or_else(PoisonError::into_inner);
            let items = if requests.is_empty() {
                turn(&request)
            } else {
                vec![closing_message()]
            };
            requests.push(request);
            log::info!(
                "answering Codex's request {} with {} items",
                requests.len(),
                items.len()
            );
            (
                [(CONTENT_TYPE, "text/event-stream")],
                event_stream(requests.len(), &items),
            )
        };
        let routes = Router::new()
            .route("/v1/responses", post(respond))
            .layer(DefaultBodyLimit::disable());
        let mut server = JoinSet::new();
        server.spawn(axum::serve(listener, routes).into_future());
        Ok(Self { url, requests, _server: server })
    }

    /// The requests so far. The next one counts as a first request again.
    pub fn take_requests(&self) -> Vec<Value> {
        std::mem::take(&mut self.requests.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

fn closing_message() -> Value {
    json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "done"}]})
}

/// A whole response with these output items, as server-sent events.
fn event_stream(response_number: usize, items: &[Value]) -> String {
    let response = json!({"id": format!("resp_{response_number}")});
    let mut stream = event("response.created", "response", &response);
    for item in items {
        stream += &event("response.output_item.done", "item", item);
    }
    stream + &event("response.completed", "response", &response)
}

fn event(kind: &str, key: &str, value: &Value) -> String {
    let data = json!({"type": kind, key: value});
    format!("event: {kind}\ndata: {data}\n\n")
}
