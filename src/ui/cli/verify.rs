//! `toolscope verify`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Serialize;
use tokio::runtime::Handle;

use super::force::{Force, suggest_force};
use super::{Console, Outcome, Sources, sources};
use crate::io::codex::installed::Codex;
use crate::io::codex::verify::{self, DEFAULT_TIMEOUT, Difference, Given, Stage, Verified, VerifyOptions};
use crate::io::file;
use crate::io::load::queries;
use crate::io::secrets::mask;
use crate::io::write::output;
use crate::ui::report::{self, Role};

const MAINTAINERS: &str = "For adding a Codex release";

/// Run the installed Codex offline, and compare what it sends with the prediction
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  toolscope verify\n  toolscope verify lists/ --query \"open a bug\" --sent")]
pub struct Args {
    /// The Codex to run [default: codex, from PATH]
    #[arg(long, value_name = "PATH")]
    codex_bin: Option<PathBuf>,
    /// Also check the ranking of this query
    #[arg(long, value_name = "QUERY")]
    query: Vec<String>,
    /// Also check the ranking of the queries in this file
    #[arg(long, value_name = "FILE")]
    queries: Option<PathBuf>,
    /// Show all that Codex sent beside the prediction
    #[arg(long)]
    sent: bool,
    /// How long Codex may take
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_TIMEOUT.as_secs())]
    timeout: u64,
    /// Write the run as a test case
    #[arg(long, value_name = "DIR", help_heading = MAINTAINERS)]
    record: Option<PathBuf>,
    /// Update a release file with this Codex's features, models and sizes of tools
    #[arg(long, value_name = "FILE", help_heading = MAINTAINERS)]
    measure: Option<PathBuf>,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    sources: Sources,
}

#[derive(Serialize)]
struct Output<'a> {
    agree: bool,
    compared: usize,
    differences: &'a [Difference],
    unchecked: &'a [String],
    /// The version that ran, and the release whose rules made the prediction.
    codex: &'a str,
    release: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    predicted: Option<&'a Given>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sent: Option<&'a Given>,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let runtime = Handle::current();
        let codex = self
            .codex_bin
            .clone()
            .map_or_else(Codex::default, |path| Codex(path.into()));
        let mut inputs = self.sources.inputs()?;
        let version = runtime.block_on(codex.version())?;
        inputs.release.get_or_insert(version);
        inputs.codex = codex.clone();
        let plan = sources::load(inputs)?.plan;
        plan.losses().iter().for_each(|loss| Console::note(Role::Warning, loss));
        let mut queries = self.query.clone();
        if let Some(file) = &self.queries {
            queries.extend(
                queries::read_unresolved(file, &plan)?
                    .queries
                    .into_iter()
                    .map(|query| query.text),
            );
        }

        let options = VerifyOptions {
            codex: codex.clone(),
            queries,
            timeout: Duration::from_secs(self.timeout),
        };
        let verdict = runtime.block_on(verify::verify(plan, options, show_progress))?;
        if let Some(folder) = &self.record {
            record(&verdict, folder, &self.force)?;
        }
        if let Some(release_file) = &self.measure {
            runtime.block_on(measure(&verdict, &codex, release_file))?;
        }
        self.print(&verdict)?;
        Ok(if verdict.agrees() {
            Outcome::Fine
        } else {
            Outcome::Found
        })
    }

    fn print(&self, verdict: &Verified) -> Result<()> {
        let json = || Output {
            agree: verdict.agrees(),
            compared: verdict.tools + verdict.queries,
            differences: &verdict.differences,
            unchecked: &verdict.unchecked,
            codex: &verdict.version,
            release: &verdict.plan().setup.release.version,
            predicted: self.sent.then_some(&verdict.predicted),
            sent: self.sent.then_some(&verdict.sent),
        };
        let page = || {
            let mut page = report::verify::page(verdict);
            if self.sent {
                page.gap().append(report::verify::side_by_side(verdict));
            }
            page
        };
        self.sources.flags.print(json, page)
    }
}

fn show_progress(stage: Stage) {
    if std::io::stderr().is_terminal() && matches!(stage, Stage::Running(_)) {
        Console::note(Role::Dim, &format!("{stage}…"));
    }
}

/// Writes all the files of a test case, or none. A recorded result is never changed without `--force`.
fn record(verdict: &Verified, folder: &Path, force: &Force) -> Result<()> {
    let mut writes = Vec::new();
    for (name, real_text) in verdict.case()? {
        let path = folder.join(&name);
        let text = mask::file(&path, &real_text).into_owned();
        if text != real_text {
            let note = format!("A secret is masked as *** in {name}, so the case may not replay as it ran.");
            Console::note(Role::Warning, &note);
        }
        output::make_folder_for(&path)?;
        let claimed = force.output(&path).claim(|old_file| match file::read_text(old_file) {
            Ok(old_text) if old_text == text => None,
            _ => Some("exists and differs from this run, so nothing was recorded".to_owned()),
        });
        writes.push((claimed.map_err(suggest_force)?, text));
    }
    for (destination, text) in writes {
        destination.write(text.as_bytes())?;
    }
    Console::note(Role::Dim, &format!("Recorded the case in {}.", folder.display()));
    Ok(())
}

async fn measure(verdict: &Verified, codex: &Codex, path: &Path) -> Result<()> {
    let (features, catalog) = tokio::join!(codex.features(), codex.catalog());
    let (features, catalog) = features
        .zip(catalog)
        .ok_or_else(|| codex.failure("lists no features, or no models"))?;
    let measured = verdict.measure(&file::read_text(path)?, &features, &catalog);
    let measured = measured.with_context(|| path.display().to_string())?;
    output::update(path, measured.as_bytes())?;
    Ok(())
}
