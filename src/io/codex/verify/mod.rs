//! Asking the installed Codex what it sends, and serving saved lists to it.
//!
//! Codex runs in a throwaway home, without an account, against a provider on loopback. It starts no server but
//! `toolscope serve`, and the scripted model calls no tool but the search and a script that prints `ALL_TOOLS`.

mod compare;
mod given;
mod measure;
mod probes;
mod provider;
mod record;
mod trial;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail};
use serde_json::Value;
use tokio::task::spawn_blocking;

pub use compare::{Difference, RequestComparison, Sides};
pub use given::Given;

use super::installed::{Codex, Sandbox};
use crate::engine::input::LayerKind;
use crate::engine::plan::Plan;
use crate::io::load::codex_home;
use probes::Probes;
use provider::ScriptedProvider;
use trial::Trial;

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const EXEC: [&str; 3] = ["exec", "--skip-git-repo-check", "hello"];

pub struct VerifyOptions {
    pub codex: Codex,
    /// Queries whose ranking is checked, besides those made from the tools.
    pub queries: Vec<String>,
    /// For one run of Codex.
    pub timeout: Duration,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Stage {
    Finding,
    /// With Codex's version.
    Running(String),
    Comparing,
}

pub struct Verified {
    /// That of the Codex that ran.
    pub version: String,
    pub predicted: Given,
    pub sent: Given,
    /// How many were compared.
    pub tools: usize,
    pub queries: usize,
    pub differences: Vec<Difference>,
    /// What could not be checked, a sentence for each.
    pub unchecked: Vec<String>,
    trial: Arc<Trial>,
    probes: Arc<Probes>,
    /// The request that holds the answers to the probes.
    answers: Value,
}

impl Default for VerifyOptions {
    fn default() -> Self {
        Self {
            codex: Codex::default(),
            queries: Vec::new(),
            timeout: DEFAULT_TIMEOUT,
        }
    }
}

/// Runs Codex on the plan's setup and compares. Dropping the future ends Codex and removes its folder.
pub async fn verify(plan: Arc<Plan>, options: VerifyOptions, progress: impl Fn(Stage)) -> anyhow::Result<Verified> {
    if let Some(problem) = plan.config.refusals.first() {
        bail!("Codex refuses this config, so it would send nothing to compare: {problem}");
    }
    for (kind, file) in codex_home::layer_files(&codex_home::codex_home(), None) {
        if kind != LayerKind::User {
            trial::refuse_if_overruled(&codex_home::read_layer(kind, &file))?;
        }
    }
    progress(Stage::Finding);
    let version = options.codex.version().await?;
    progress(Stage::Running(version.clone()));
    let pinned = options.queries.clone();
    let prepare = move || {
        let trial = Trial::of(&plan);
        (Arc::new(Probes::new(&trial.plan, &pinned)), Arc::new(trial))
    };
    let (probes, trial) = spawn_blocking(prepare).await?;
    let requests = match run(&trial, &probes, &options, true).await {
        // That Codex refuses a server which toolscope accepts is a difference, which shows once it may go on without.
        Err(error) if error.to_string().contains("required MCP server") => run(&trial, &probes, &options, false).await,
        requests => requests,
    }?;
    progress(Stage::Comparing);
    Ok(spawn_blocking(move || Verified::new(version, trial, probes, requests)).await?)
}

/// Returns Codex's first request and its last.
async fn run(
    trial: &Arc<Trial>,
    probes: &Arc<Probes>,
    options: &VerifyOptions,
    waits: bool,
) -> anyhow::Result<[Value; 2]> {
    let (trial, probes) = (Arc::clone(trial), Arc::clone(probes));
    let provider = ScriptedProvider::start(move |request| probes.calls(request))
        .await
        .context("cannot listen on loopback")?;
    let url = provider.url.clone();
    let prepare = move || -> anyhow::Result<Sandbox> {
        let mut sandbox = Sandbox::new()?;
        trial.furnish(&sandbox.codex_home(), &url, waits)?;
        sandbox.proxy = Some(url);
        Ok(sandbox)
    };
    let sandbox = spawn_blocking(prepare)
        .await?
        .context("cannot set up a temporary home for Codex")?;
    options.codex.run(&EXEC, sandbox, options.timeout).await?;
    let mut requests = provider.into_requests().into_iter();
    let first = requests
        .next()
        .ok_or_else(|| options.codex.failure("ended without sending a request"))?;
    let last = requests.find(Probes::were_answered);
    Ok([
        first,
        last.ok_or_else(|| options.codex.failure("ended without answering the model's search"))?,
    ])
}

impl Verified {
    fn new(version: String, trial: Arc<Trial>, probes: Arc<Probes>, [first, answers]: [Value; 2]) -> Self {
        let (predicted, sent) = (Given::predicted(&trial.plan), Given::sent(&first, &answers, &probes));
        let comparison = RequestComparison::new(&trial.plan);
        let (tools, mut differences) = comparison.of(&predicted, &sent);
        let rankings = probes.queries.iter().enumerate();
        differences.extend(rankings.filter_map(|(at, query)| comparison.ranking(query, Probes::found(&answers, at))));
        let mut unchecked = vec!["The text of Codex's own tools, which count by name and type.".to_owned()];
        unchecked.extend(
            sent.all_tools
                .is_none()
                .then(|| "ALL_TOOLS: the script that prints it did not run.".into()),
        );
        unchecked.extend(trial.left_out.iter().cloned());
        let queries = probes.queries.len();
        Self {
            version,
            predicted,
            sent,
            tools,
            queries,
            differences,
            unchecked,
            trial,
            probes,
            answers,
        }
    }

    pub fn agrees(&self) -> bool {
        self.differences.is_empty()
    }

    /// The plan of what Codex was given: the setup without what `unchecked` names.
    pub fn plan(&self) -> &Plan {
        &self.trial.plan
    }

    /// Every tool of either side, with where the model meets it on each.
    pub fn sides(&self) -> Vec<Sides> {
        RequestComparison::new(self.plan()).sides(&self.predicted, &self.sent)
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Finding => f.write_str("Looking for Codex"),
            Self::Running(version) => write!(f, "Running Codex {version} against a provider on loopback"),
            Self::Comparing => f.write_str("Comparing what it sent"),
        }
    }
}
