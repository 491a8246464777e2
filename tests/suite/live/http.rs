//! Servers behind streamable HTTP, on loopback.

use std::sync::atomic::{AtomicUsize, Ordering};

use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::{assert_keeps_secrets, beside_a_good_server, fails_alone, reachable, tool};
use crate::support::{Run, Sandbox};
#[cfg(unix)]
use crate::verify::stand_in::install_script;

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
    fails(
        |_, _| Json(" ".repeat(17 << 20)).into_response(),
        "mcp",
        "more than 16 MiB",
    );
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

#[test]
fn a_passing_failure_is_tried_three_times_and_a_lasting_one_once() {
    static TRIES: AtomicUsize = AtomicUsize::new(0);
    let (_server, address) = listen(|headers, request| {
        let status = headers["x-status"].to_str().unwrap().parse().unwrap();
        let failures: usize = headers["x-failures"].to_str().unwrap().parse().unwrap();
        if request["method"] == "initialize" && TRIES.fetch_add(1, Ordering::SeqCst) < failures {
            return StatusCode::from_u16(status).unwrap().into_response();
        }
        shop(headers, request)
    });
    for (status, failures, tries, tools) in [(503, 2, 3, 3), (429, 3, 3, 1), (501, 1, 1, 1)] {
        TRIES.store(0, Ordering::SeqCst);
        let sandbox = beside_a_good_server(&format!(
            "url = 'http://{address}/mcp'\nhttp_headers = {{ x-status = '{status}', x-failures = '{failures}' }}"
        ));
        assert_eq!(reachable(&sandbox.json(&["plan"])).len(), tools);
        assert_eq!(TRIES.load(Ordering::SeqCst), tries);
    }
}

#[test]
fn discovery_is_tried_only_with_its_feature() {
    let (_server, address) = listen(|headers, request| {
        if headers.get("mcp-method").is_none() {
            return shop(headers, request);
        }
        let result = json!({
            "resultType": "complete", "ttlMs": 0, "cacheScope": "private", "capabilities": {},
            "supportedVersions": ["2026-07-28"], "tools": [tool("newer")],
        });
        Json(json!({"jsonrpc": "2.0", "id": request["id"], "result": result})).into_response()
    });
    let sandbox = beside_a_good_server(&format!("url = 'http://{address}/mcp'"));
    assert_eq!(reachable(&sandbox.json(&["plan"])), ["good/fine", "shop/a", "shop/b"]);
    let with_feature = sandbox.json(&["plan", "--enable", "mcp_2026_07_28"]);
    assert_eq!(reachable(&with_feature), ["good/fine", "shop/newer"]);
}

#[test]
fn json_under_another_content_type_is_refused() {
    let (_server, address) = listen(|headers, request| {
        let mut response = shop(headers, request);
        response
            .headers_mut()
            .insert(CONTENT_TYPE, "text/plain".parse().unwrap());
        response
    });
    fails_alone(
        &beside_a_good_server(&format!("url = 'http://{address}/mcp'")),
        "content types",
    );
}

#[test]
fn a_file_of_authorities_that_holds_none_is_named() {
    let (_server, address) = listen(shop);
    let sandbox = beside_a_good_server(&format!("url = 'http://{address}/mcp'"));
    let mut command = sandbox.command(&["plan", "--json"]);
    command.env("CODEX_CA_CERTIFICATE", "good.json");
    let run = Run::of(command, "");
    assert!(
        run.stdout.contains("CODEX_CA_CERTIFICATE holds no PEM certificate"),
        "{run:?}"
    );
}

#[cfg(unix)]
#[test]
fn a_header_helper_gets_the_variables_that_are_named_for_it() {
    let (_server, address) = listen(|headers, request| match headers.get("x-key") {
        Some(key) if key == "opensesame" => shop(headers, request),
        _ => StatusCode::FORBIDDEN.into_response(),
    });
    let sandbox = beside_a_good_server(&format!("url = 'http://{address}/mcp'"));
    install_script(&sandbox, "bin/helper", r#"printf '{"x-key": "%s"}' "$KEY""#);
    let plan_with = |helper: &str, variables: &str| {
        let helper = format!("mcp_servers.shop.http_headers_helper={helper}");
        let variables = format!("mcp_servers.shop.http_headers_helper_env_vars={variables}");
        let mut command = sandbox.command(&["plan", "--json", "-c", &helper, "-c", &variables]);
        command.env("KEY", "opensesame");
        Run::of(command, "")
    };
    let absolute = sandbox.path("bin/helper").display().to_string();
    assert_eq!(reachable(&plan_with(&absolute, "['KEY']").json()).len(), 3);
    assert_eq!(reachable(&plan_with(&absolute, "[]").json()).len(), 1);
    plan_with("helper", "['KEY']").failed_with("an absolute path");
}
