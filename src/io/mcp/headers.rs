//! The headers that Codex sends to an HTTP server.

use std::collections::BTreeMap;

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use tokio::io::AsyncReadExt;
use tokio::process::Command;

use super::environment;
use super::link::MEBIBYTE;
use crate::engine::input::{Http, Stdio};
use crate::io::process::{ProcessTree, ending};
use crate::io::secrets::Secrets;

/// Also adds what the helper prints to `secrets`.
pub async fn of(http: &Http, secrets: &mut Secrets) -> Result<HeaderMap, String> {
    let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.trim().is_empty());
    let mut pairs: Vec<(String, String)> = http.headers.clone().into_iter().collect();
    pairs.extend(
        http.env_headers
            .iter()
            .filter_map(|(header, name)| Some((header.clone(), variable(name)?))),
    );
    if let Some(helper) = &http.headers_helper {
        let printed = run_helper(helper)
            .await
            .map_err(|reason| format!("its `http_headers_helper` {reason}"))?;
        printed.iter().for_each(|(name, value)| secrets.add(name, value));
        pairs.extend(printed);
    }
    if let Some(name) = &http.bearer_token_env_var {
        let unset = || {
            format!(
                "`bearer_token_env_var` names {}, which is not set",
                secrets.excerpt(name)
            )
        };
        pairs.push((
            "authorization".to_owned(),
            format!("Bearer {}", variable(name).ok_or_else(unset)?),
        ));
    }
    let mut headers = HeaderMap::new();
    for (name, value) in pairs {
        // Codex, too, goes on without a header that HTTP cannot carry.
        if let (Ok(name), Ok(mut value)) = (HeaderName::try_from(name), HeaderValue::try_from(value)) {
            value.set_sensitive(true);
            headers.insert(name, value);
        }
    }
    Ok(headers)
}

async fn run_helper(helper: &str) -> Result<BTreeMap<String, String>, String> {
    let (shell, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
    let mut command = Command::new(shell);
    command
        .args([flag, helper])
        .env_clear()
        .envs(environment::of(&Stdio::default()));
    let (mut tree, mut pipes) =
        ProcessTree::spawn(command, None).map_err(|error| format!("could not start: {error}"))?;
    drop(pipes.stdin);
    tokio::spawn(async move { tokio::io::copy(&mut pipes.stderr, &mut tokio::io::sink()).await });
    let mut printed = Vec::new();
    pipes.stdout.take(MEBIBYTE as u64).read_to_end(&mut printed).await.ok();
    match tree.exit().await {
        Ok(status) if !status.success() => Err(ending(status)),
        _ => serde_json::from_slice(&printed).map_err(|_| "did not print a JSON object of strings".to_owned()),
    }
}
