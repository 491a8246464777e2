//! The steps of a verification, from finding Codex to the requests that it sent.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail};
use tokio::task::spawn_blocking;

use super::given::Given;
use super::probes::Probes;
use super::provider::ScriptedProvider;
use super::trial::{self, Servers, Trial};
use super::verified::{SentRequests, Verified};
use crate::engine::plan::Plan;
use crate::engine::release::{Feature, Mode};
use crate::engine::text::{head, printable};
use crate::io::codex::find::missing_script_host;
use crate::io::codex::installed::{Codex, Failure, FailureCause, Sandbox};

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const EXEC_ARGUMENTS: [&str; 3] = ["exec", "--skip-git-repo-check", "hello"];

/// How much of what Codex answered to a failed script is quoted.
const QUOTED_BYTES: usize = 300;
const REINSTALL: &str = "Install Codex again with all its files";

pub struct VerifyOptions {
    pub codex: Codex,
    /// Queries whose ranking is checked, besides those made from the tools.
    pub queries: Vec<String>,
    /// How long one run of Codex may take.
    pub timeout: Duration,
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

#[derive(Clone, Debug, PartialEq)]
pub enum Stage {
    Finding,
    /// Holds Codex's version.
    Running(String),
    Comparing,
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

/// Runs Codex on the plan's setup and compares. Dropping the future ends Codex and removes its folder.
pub async fn verify(plan: Arc<Plan>, options: VerifyOptions, progress: impl Fn(Stage)) -> anyhow::Result<Verified> {
    if let Some(problem) = plan.config.refusals.first() {
        bail!("Codex refuses this config, so it would send nothing to compare: {problem}");
    }
    if plan.config.mode.value != Mode::Direct
        && let Some(host) = missing_script_host(&options.codex)
    {
        bail!(
            "{} does not exist, so Codex can run no script. {REINSTALL}",
            host.display()
        );
    }
    trial::refuse_if_machine_overrules()?;

    progress(Stage::Finding);
    let version = options.codex.version().await?;

    progress(Stage::Running(version.clone()));
    let pinned = options.queries.clone();
    let (trial, probes) = spawn_blocking(move || {
        let trial = Trial::of(&plan);
        let probes = Probes::new(&trial.plan, &pinned);
        (Arc::new(trial), Arc::new(probes))
    })
    .await?;
    let requests = match run_codex(&trial, &probes, &options, Servers::Required).await {
        // Codex refused a server that toolscope accepts. That is a difference, and a run without the server shows it.
        Err(error) if is_required_server_failure(&error) => {
            run_codex(&trial, &probes, &options, Servers::Optional).await?
        }
        result => result?,
    };
    // Only the run shows a host that crashes, or one that is missing behind a wrapper.
    if let Some(answer) = unexpected_script_failure(&trial.plan, &probes, &requests) {
        let answer = printable(head(answer, QUOTED_BYTES));
        bail!(options.codex.failure(format!(
            "could not run a script, and answered: \"{answer}\". Its codex-code-mode-host may be missing or broken. \
             {REINSTALL}"
        )));
    }

    progress(Stage::Comparing);
    Ok(spawn_blocking(move || Verified::new(version, trial, probes, requests)).await?)
}

/// What Codex answered to a script that should have run and did not.
fn unexpected_script_failure<'a>(plan: &Plan, probes: &Probes, requests: &'a SentRequests) -> Option<&'a str> {
    let offers_scripts = Given::requested(&requests.first).exec().is_some();
    let is_host_on = plan.config.settings.feature(Feature::CodeModeHost).value;
    if !offers_scripts || !is_host_on {
        return None;
    }
    probes.script_failure(&requests.answers)
}

fn is_required_server_failure(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<Failure>()
        .is_some_and(|failure| failure.cause == FailureCause::RequiredServer)
}

async fn run_codex(
    trial: &Arc<Trial>,
    probes: &Arc<Probes>,
    options: &VerifyOptions,
    servers: Servers,
) -> anyhow::Result<SentRequests> {
    let probes = Arc::clone(probes);
    let provider = ScriptedProvider::start(move |request| probes.calls(request))
        .await
        .context("cannot listen on loopback")?;

    let trial = Arc::clone(trial);
    let url = provider.url.clone();
    let sandbox = spawn_blocking(move || prepare_sandbox(&trial, url, servers))
        .await?
        .context("cannot set up a temporary home for Codex")?;
    options.codex.run(&EXEC_ARGUMENTS, sandbox, options.timeout).await?;

    let mut requests = provider.take_requests().into_iter();
    let Some(first) = requests.next() else {
        bail!(options.codex.failure("ended without sending a request"));
    };
    let Some(answers) = requests.find(Probes::were_answered) else {
        bail!(options.codex.failure("ended without answering the model's search"));
    };
    Ok(SentRequests { first, answers })
}

fn prepare_sandbox(trial: &Trial, provider_url: String, servers: Servers) -> anyhow::Result<Sandbox> {
    let mut sandbox = Sandbox::new()?;
    trial.write_home(&sandbox.codex_home(), &provider_url, servers)?;
    sandbox.proxy = Some(provider_url);
    Ok(sandbox)
}
