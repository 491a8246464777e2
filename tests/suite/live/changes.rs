//! What happens after a server has given its list, which only the explorer stays to see.

use std::time::Duration;

use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use toolscope::internals::engine::input::{Launch, Server, Stdio, Transport};
use toolscope::internals::engine::release::Release;
use toolscope::internals::io::mcp;

use super::{SHELL_SERVER, is_running};

fn start(script: &str) -> (mcp::ServerHandle, UnboundedReceiver<Server>) {
    let args = vec!["-c".to_owned(), format!("{SHELL_SERVER}\n{script}")];
    let transport = Transport::Stdio(Stdio { command: "sh".to_owned(), args, ..Stdio::default() });
    let (sender, reports) = unbounded_channel();
    let launch = Launch { transport, timeout: Duration::from_secs(60) };
    let report = move |server| {
        sender.send(server).ok();
    };
    (mcp::start("shop", launch, None, Release::newest(), report), reports)
}

/// Waits for the first report of which `holds` is true.
async fn until(reports: &mut UnboundedReceiver<Server>, holds: impl Fn(&Server) -> bool) -> Server {
    loop {
        let server = tokio::time::timeout(Duration::from_secs(60), reports.recv())
            .await
            .unwrap()
            .unwrap();
        if holds(&server) {
            return server;
        }
    }
}

#[tokio::test]
async fn a_tool_that_appears_later_is_kept_apart_from_the_first_pages() {
    let (_handle, mut reports) = start(
        r#"greet; list '{"name":"a",  "inputSchema":{},"mine":null}'
        echo '{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}'
        list "$(tool b),$(tool a)"; stay"#,
    );
    let server = until(&mut reports, |server| {
        server.listing().is_some_and(|listing| !listing.added.is_empty())
    })
    .await;
    let listing = server.listing().unwrap();
    let first: Vec<&str> = listing.entries().map(|entry| entry.raw.get()).collect();
    assert_eq!(first, [r#"{"name":"a",  "inputSchema":{},"mine":null}"#]);
    assert_eq!(listing.added.iter().map(|entry| &entry.name).collect::<Vec<_>>(), ["b"]);
}

#[tokio::test]
async fn a_server_that_exits_later_keeps_its_list() {
    let (_handle, mut reports) = start(r#"greet; list "$(tool a)"; exit 4"#);
    let server = until(&mut reports, |server| !server.hints.is_empty()).await;
    assert_eq!(
        server.hints,
        ["After giving its list, the server exited with status 4."]
    );
    assert_eq!(server.listing().unwrap().entries().count(), 1);
}

#[tokio::test]
async fn stderr_is_reported_while_a_server_starts_and_dropping_the_handle_ends_it() {
    let (handle, mut reports) = start("trap '' TERM; sleep 600 & echo $! >&2; wait");
    let child = until(&mut reports, |server| !server.stderr.is_empty())
        .await
        .stderr
        .remove(0);
    assert!(is_running(&child));
    drop(handle);
    while reports.recv().await.is_some() {}
    super::wait_until("the server's child is gone", || !is_running(&child));
}
