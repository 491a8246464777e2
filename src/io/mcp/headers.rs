//! The headers that Codex sends to an HTTP server.

use std::collections::BTreeMap;

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use tokio::io::AsyncReadExt;
use tokio::process::Command;

use super::environment;
use super::link::MEBIBYTE;
use crate::engine::input::{Http, Stdio};
use crate::io::process::{Pipes, ProcessTree, ending, shell_command};
use crate::io::secrets::Secrets;

/// The headers from all of a server's settings. What its helper prints is also added to `secrets`.
pub async fn of(http: &Http, secrets: &mut Secrets) -> Result<HeaderMap, String> {
    let mut headers = HeaderMap::new();
    for (name, value) in &http.headers {
        insert(&mut headers, name, value);
    }
    for (name, variable_name) in &http.env_headers {
        if let Some(value) = variable(variable_name) {
            insert(&mut headers, name, &value);
        }
    }
    if let Some(helper) = &http.headers_helper {
        let printed = run_helper(helper, &http.helper_env_vars)
            .await
            .map_err(|reason| format!("its `http_headers_helper` {reason}"))?;
        for (name, value) in &printed {
            secrets.add(name, value);
            insert(&mut headers, name, value);
        }
    }
    if let Some(name) = &http.bearer_token_env_var {
        let Some(token) = variable(name) else {
            return Err(format!(
                "`bearer_token_env_var` names {}, which is not set",
                secrets.excerpt(name)
            ));
        };
        insert(&mut headers, "authorization", &format!("Bearer {token}"));
    }
    Ok(headers)
}

/// Like Codex, this goes on without a header that HTTP cannot carry.
fn insert(headers: &mut HeaderMap, name: &str, value: &str) {
    if let Ok(name) = HeaderName::try_from(name)
        && let Ok(mut value) = HeaderValue::try_from(value)
    {
        value.set_sensitive(true);
        headers.insert(name, value);
    }
}

/// A blank variable counts as not set.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

async fn run_helper(helper: &str, env_vars: &[String]) -> Result<BTreeMap<String, String>, String> {
    // A helper that is given variables is one program, and no shell sees them.
    let mut command = if env_vars.is_empty() {
        shell_command(helper)
    } else {
        Command::new(helper)
    };
    let passed = Stdio { env_vars: env_vars.to_vec(), ..Stdio::default() };
    command.env_clear().envs(environment::of(&passed));
    let (mut process, pipes) =
        ProcessTree::spawn(command, None).map_err(|error| format!("could not start: {error}"))?;

    // The helper gets no input, and must not block on a full stderr.
    let Pipes { stdin, stdout, mut stderr } = pipes;
    drop(stdin);
    tokio::spawn(async move { tokio::io::copy(&mut stderr, &mut tokio::io::sink()).await });

    let mut printed = Vec::new();
    stdout.take(MEBIBYTE as u64).read_to_end(&mut printed).await.ok();
    if let Ok(status) = process.exit().await
        && !status.success()
    {
        return Err(ending(status));
    }
    serde_json::from_slice(&printed).map_err(|_| "did not print a JSON object of strings".to_owned())
}
