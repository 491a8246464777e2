//! Runs the user's Codex with their real home, to learn what only it knows. toolscope never sees a token.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Lines, Take};
use tokio::process::{ChildStdin, ChildStdout, Command};
use tokio::time::timeout;

use super::installed::Codex;
use crate::engine::input::SignIn;
use crate::io::process::ProcessTree;

const STATUS_TIMEOUT: Duration = Duration::from_secs(5);
/// Codex answers once its slowest server has.
const LIST_TIMEOUT: Duration = Duration::from_secs(90);
const MAX_STATUS_BYTES: u64 = 64 << 10;
const MAX_OUTPUT_BYTES: u64 = 256 << 20;

/// What the user is told before their Codex is asked for its servers.
pub const ASKING_CODEX: &str = "This runs your Codex with its real home. Codex starts all your servers, uses and may \
    renew its stored sign-ins, contacts your account's backend, and updates its caches. It sends no prompt.";

/// The session for which Codex is asked.
pub struct ThreadOptions {
    pub cwd: PathBuf,
    /// The servers of the config profile, since the app-server takes no `--profile`. They may hold secrets.
    pub profile_servers: Map<String, Value>,
    /// Settings of the form `KEY=VALUE`.
    pub settings: Vec<String>,
}

/// What Codex says of one server.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ServerStatus {
    pub name: String,
    pub auth_status: Option<String>,
    /// The text is not kept, because it may quote a token.
    pub tools_error: Option<serde::de::IgnoredAny>,
    pub tools: BTreeMap<String, Box<RawValue>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct StatusPage {
    data: Vec<ServerStatus>,
    next_cursor: Option<String>,
}

impl Codex {
    /// Whether Codex has an account, by `codex login status`. That works offline.
    pub async fn sign_in(&self) -> SignIn {
        let printed = timeout(STATUS_TIMEOUT, self.login_status()).await;
        read_sign_in(&printed.ok().flatten().unwrap_or_default())
    }

    fn command(&self) -> Option<Command> {
        if self.is_found() {
            Some(Command::new(&self.0))
        } else {
            None
        }
    }

    /// The text may show a part of an API key, so it is never logged.
    async fn login_status(&self) -> Option<String> {
        let mut command = self.command()?;
        command.args(["login", "status"]);
        let (_process, pipes) = ProcessTree::spawn(command, None).ok()?;
        drop(pipes.stdin);
        let mut printed = String::new();
        let mut output = pipes.stderr.chain(pipes.stdout).take(MAX_STATUS_BYTES);
        output.read_to_string(&mut printed).await.ok()?;
        Some(printed)
    }

    /// Starts a thread that is not saved, and asks for its servers. An error completes the words "Codex …".
    pub async fn server_statuses(&self, options: &ThreadOptions) -> Result<Vec<ServerStatus>, String> {
        let mut command = self.command().ok_or("was not found")?;
        for setting in &options.settings {
            command.args(["-c", setting]);
        }
        command.arg("app-server").current_dir(&options.cwd);
        let (process, mut pipes) =
            ProcessTree::spawn(command, None).map_err(|error| format!("could not be started: {error}"))?;
        tokio::spawn(async move { tokio::io::copy(&mut pipes.stderr, &mut tokio::io::sink()).await });

        let mut app_server = AppServer {
            input: pipes.stdin,
            output: BufReader::new(pipes.stdout.take(MAX_OUTPUT_BYTES)).lines(),
            last_id: 0,
        };
        let answer = timeout(LIST_TIMEOUT, app_server.list_servers(options)).await;
        drop(app_server);
        process.stop().await;
        answer.unwrap_or_else(|_| Err(format!("gave no answer within {LIST_TIMEOUT:?}")))
    }
}

fn read_sign_in(printed: &str) -> SignIn {
    for line in printed.lines() {
        // Releases word the line about an API key in different ways.
        let is_about_sign_in = line.starts_with("Logged in") || line.starts_with("API key");
        if line.starts_with("Not logged in") || (is_about_sign_in && line.contains("API key")) {
            return SignIn::NoAccount;
        }
        if line.starts_with("Logged in") {
            return SignIn::Account;
        }
    }
    SignIn::Unknown { has_cache: false }
}

/// A client of `codex app-server`, which speaks one JSON message a line.
struct AppServer {
    input: ChildStdin,
    output: Lines<BufReader<Take<ChildStdout>>>,
    last_id: u64,
}

#[derive(Deserialize)]
struct AppServerMessage {
    id: Option<Value>,
    method: Option<String>,
    result: Option<Box<RawValue>>,
}

impl AppServer {
    async fn list_servers(&mut self, options: &ThreadOptions) -> Result<Vec<ServerStatus>, String> {
        let client = json!({"name": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION")});
        self.call::<Value>("initialize", json!({"clientInfo": client})).await?;
        self.send(&json!({"method": "initialized"})).await?;

        // Without a thread, Codex leaves out the project's servers.
        let mut thread = json!({"cwd": options.cwd.to_string_lossy(), "ephemeral": true});
        if !options.profile_servers.is_empty() {
            thread["config"] = json!({"mcp_servers": options.profile_servers});
        }
        let started: Value = self.call("thread/start", thread).await?;

        let mut query = json!({"threadId": started["thread"]["id"], "detail": "toolsAndAuthOnly"});
        let mut statuses = Vec::new();
        loop {
            let page: StatusPage = self.call("mcpServerStatus/list", query.clone()).await?;
            statuses.extend(page.data);
            match page.next_cursor {
                Some(cursor) => query["cursor"] = cursor.into(),
                None => return Ok(statuses),
            }
        }
    }

    async fn call<T: DeserializeOwned>(&mut self, method: &str, params: Value) -> Result<T, String> {
        self.last_id += 1;
        log::info!("asking Codex's app-server: {method}");
        self.send(&json!({"id": self.last_id, "method": method, "params": params}))
            .await?;

        while let Ok(Some(line)) = self.output.next_line().await {
            if let Ok(message) = serde_json::from_str::<AppServerMessage>(&line)
                && message.method.is_none()
                && message.id.is_some_and(|id| id == self.last_id)
            {
                // The text of an error may quote the config, and so a secret.
                let result = message
                    .result
                    .ok_or_else(|| format!("refused `{method}`: run `codex` to see why"))?;
                return serde_json::from_str(result.get())
                    .map_err(|_| format!("answered `{method}` in an unknown form"));
            }
        }
        Err(format!(
            "ended before it answered `{method}`: run `codex app-server` to see why"
        ))
    }

    async fn send(&mut self, message: &Value) -> Result<(), String> {
        let written = self.input.write_all(format!("{message}\n").as_bytes()).await;
        written.map_err(|_| "ended early: run `codex app-server` to see why".to_owned())
    }
}
