//! Servers behind streamable HTTP, on loopback.

use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::{assert_keeps_secrets, beside_a_good_server, fails_alone, reachable, tool};
use crate::support::{Run, Sandbox};

/// It listens until the runtime is dropped.
fn listen(answer: fn(&HeaderMap, &Value) -> Response) -> (Runtime, String) {
    let runtime = Runtime::new().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let handler = move |headers: HeaderMap, Json(request): Json<Value>| async move { answer(&headers, &request) };
    runtime.spawn(axum::serve(listener, Router::new().route("/mcp", post(handler))).into_future());
    (runtime, address)
}

/// Greets in JSON, and lists in two pages of events, for a client that keeps to its session.
fn shop(headers: &HeaderMap, request: &Value) -> Response {
    let reply = |result: Value| json!({"jsonrpc": "2.0", "id": request["id"], "result": result});
    let events = |result| {
        (
            [(CONTENT_TYPE, "text/event-stream")],
            format!(": hello\n\ndata: {}\n\n", reply(result)),
        )
    };
    match request["method"].as_str().unwrap() {
        "initialize" => {
            let info = json!({"name": "web shop", "version": "1"});
            let greeting = reply(json!({"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": info}));
            ([("mcp-session-id", "7")], Json(greeting)).into_response()
        }
        _ if headers.get("mcp-session-id").is_none_or(|id| id != "7") => StatusCode::BAD_REQUEST.into_response(),
        "tools/list" if request["params"]["cursor"] == "2" => events(json!({"tools": [tool("b")]})).into_response(),
        "tools/list" => events(json!({"tools": [tool("a")], "nextCursor": "2"})).into_response(),
        _ => StatusCode::ACCEPTED.into_response(),
    }
}

#[test]
fn a_url_opens_one_server_under_its_own_name() {
    let (_server, address) = listen(shop);
    assert_eq!(
        reachable(&Sandbox::new().json(&["plan", &format!("http://{address}/mcp")])),
        ["web_shop/a", "web_shop/b"]
    );
}

#[test]
fn a_server_that_needs_a_sign_in_says_so_and_opens_with_its_headers() {
    let (_server, address) = listen(|headers, request| {
        let wanted = [
            ("authorization", "Bearer opensesame"),
            ("x-team", "blue"),
            ("x-key", "opensesame"),
        ];
        let has = |&(name, value): &(&str, &str)| headers.get(name).is_some_and(|given| given == value);
        if wanted.iter().all(has) {
            shop(headers, request)
        } else {
            StatusCode::UNAUTHORIZED.into_response()
        }
    });
    let url = format!("url = 'http://{address}/mcp'");
    fails_alone(&beside_a_good_server(&url), "needs a sign-in");

    let sandbox = beside_a_good_server(&format!(
        "{url}\nbearer_token_env_var = 'TOKEN'\nhttp_headers = {{ x-team = 'blue' }}\nenv_http_headers = {{ x-key = 'TOKEN' }}"
    ));
    fails_alone(&sandbox, "names TOKEN, which is not set");
    let mut command = sandbox.command(&["plan", "--json"]);
    command.env("TOKEN", "opensesame");
    assert_eq!(
        reachable(&Run::of(command, "").json()),
        ["good/fine", "shop/a", "shop/b"]
    );
}

#[test]
fn what_is_no_mcp_server_is_explained() {
    let fails = |answer, path: &str, words| {
        let (_server, address) = listen(answer);
        fails_alone(
            &beside_a_good_server(&format!("url = 'http://{address}/{path}'")),
            words,
        );
    };
    fails(shop, "sse", "often ends in /mcp");
    fails(
        |_, _| "<html>Welcome</html>".into_response(),
        "mcp",
        "did not answer in MCP",
    );
    fails(|_, _| " ".repeat(17 << 20).into_response(), "mcp", "more than 16 MiB");
}

#[test]
fn no_output_holds_a_secret_of_the_url_or_the_headers() {
    let (_server, address) = listen(|headers, request| {
        let message = format!(
            "{:?} {:?} secret-1st secret-2nd",
            headers.get("authorization"),
            headers.get("x-key")
        );
        Json(json!({"jsonrpc": "2.0", "id": request["id"], "error": {"code": 1, "message": message}})).into_response()
    });
    for path in ["mcp", "nowhere"] {
        let sandbox = beside_a_good_server(&format!(
            "url = 'http://me:secret-1st@{address}/{path}?k=secret-2nd'\n\
             http_headers = {{ x-key = 'secret-3rd' }}\nbearer_token_env_var = 'TOKEN'"
        ));
        assert_keeps_secrets(&sandbox, ("TOKEN", "secret-4th"));
    }
}
