//! A client of `codex app-server`, which speaks one JSON message a line. It runs one turn at a time.

use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::time::timeout;

use crate::io::codex::installed::{Codex, Sandbox};
use crate::io::process::ProcessTree;

/// How long Codex may take over one call or one turn.
pub const STEP_TIMEOUT: Duration = Duration::from_secs(30);

/// Dropping it ends Codex and removes the sandbox.
pub struct AppServer {
    codex: Codex,
    input: ChildStdin,
    output: Lines<BufReader<ChildStdout>>,
    calls: u64,
    _processes: ProcessTree,
}

impl AppServer {
    pub async fn start(codex: &Codex, sandbox: Sandbox, settings: &[String]) -> Result<Self> {
        let (processes, mut pipes) = codex.spawn(&with_settings(&["app-server"], settings), sandbox)?;
        tokio::spawn(async move { tokio::io::copy(&mut pipes.stderr, &mut tokio::io::sink()).await });
        let mut server = Self {
            codex: codex.clone(),
            input: pipes.stdin,
            output: BufReader::new(pipes.stdout).lines(),
            calls: 0,
            _processes: processes,
        };
        let client = json!({"name": "toolscope", "version": env!("CARGO_PKG_VERSION")});
        server
            .call(
                "initialize",
                json!({"clientInfo": client, "capabilities": {"experimentalApi": true}}),
            )
            .await?;
        server.send(&json!({"method": "initialized"})).await?;
        Ok(server)
    }

    /// Opens a thread by `thread/start` or `thread/resume`, and runs a turn in it unless Codex refuses the thread.
    pub async fn run_turn(&mut self, method: &str, params: Value) -> Result<()> {
        let Some(opened) = self.call(method, params).await? else {
            return Ok(());
        };
        let thread = &opened["thread"]["id"];
        let turn = json!({"threadId": thread, "input": [{"type": "text", "text": "hello"}]});
        self.send_call("turn/start", turn).await?;

        // A short turn may end before its call is answered.
        let id = self.calls;
        self.wait_for(|message| {
            let is_refusal = message["id"] == id && message.get("error").is_some();
            is_refusal || (message["method"] == "turn/completed" && message["params"]["threadId"] == *thread)
        })
        .await?;
        Ok(())
    }

    /// The result of a call, or `None` if Codex answers with an error.
    async fn call(&mut self, method: &str, params: Value) -> Result<Option<Value>> {
        self.send_call(method, params).await?;
        let id = self.calls;
        let reply = self.wait_for(|message| message["id"] == id).await?;
        if let Some(error) = reply.get("error") {
            log::info!("Codex refused {method}: {}", error["message"]);
        }
        Ok(reply.get("result").cloned())
    }

    async fn send_call(&mut self, method: &str, params: Value) -> Result<()> {
        self.calls += 1;
        self.send(&json!({"id": self.calls, "method": method, "params": params}))
            .await
    }

    async fn send(&mut self, message: &Value) -> Result<()> {
        let written = self.input.write_all(format!("{message}\n").as_bytes()).await;
        written.map_err(|_| self.ended())
    }

    async fn wait_for(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Result<Value> {
        match timeout(STEP_TIMEOUT, self.read_until(is_wanted)).await {
            Ok(message) => message,
            Err(_) => {
                let what = format!("gave no answer within {STEP_TIMEOUT:?} (`app-server`)");
                Err(self.codex.failure(what).into())
            }
        }
    }

    async fn read_until(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Result<Value> {
        while let Ok(Some(line)) = self.output.next_line().await {
            let message: Value = serde_json::from_str(&line).unwrap_or_default();
            if let (Some(id), Some(_)) = (message.get("id"), message.get("method")) {
                // Codex asks the user something, such as an approval, and would wait for ever.
                let error = json!({"code": -32601, "message": "nobody is here to answer"});
                self.send(&json!({"id": id, "error": error})).await?;
            } else if is_wanted(&message) {
                return Ok(message);
            }
        }
        Err(self.ended())
    }

    fn ended(&self) -> anyhow::Error {
        self.codex.failure("ended before it had answered (`app-server`)").into()
    }
}

/// The words of a command of Codex's, followed by a `-c` for each setting.
pub fn with_settings<'a>(words: &[&'a str], settings: &'a [String]) -> Vec<&'a str> {
    let mut arguments = words.to_vec();
    for setting in settings {
        arguments.extend(["-c", setting]);
    }
    arguments
}
