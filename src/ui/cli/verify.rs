//! `toolscope verify`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Serialize;
use tokio::runtime::Handle;

use super::force::{Force, suggest_force};
use super::{Console, Outcome, Sources, sources};
use crate::engine::plan::{Plan, Unseen};
use crate::io::codex::installed::Codex;
use crate::io::codex::verify::{self, DEFAULT_TIMEOUT, Difference, Given, Stage, Verified, VerifyOptions};
use crate::io::file;
use crate::io::load::queries;
use crate::io::secrets::mask;
use crate::io::write::output;
use crate::ui::report::{self, Page, Role};

const MAINTAINER_HEADING: &str = "For adding a Codex release";

/// Run the installed Codex offline, and compare what it sends with the prediction
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  toolscope verify\n  toolscope verify lists/ --query \"open a bug\" --sent")]
pub struct Args {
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
    #[arg(long, value_name = "DIR", help_heading = MAINTAINER_HEADING)]
    record: Option<PathBuf>,
    /// Update a release file with this Codex's features, models and sizes of tools
    #[arg(long, value_name = "FILE", help_heading = MAINTAINER_HEADING)]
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
    unseen: &'a [Unseen],
    /// The version of Codex that ran.
    codex: &'a str,
    /// The release whose rules made the prediction.
    release: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    predicted: Option<&'a Given>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sent: Option<&'a Given>,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let runtime = Handle::current();
        let mut inputs = self.sources.inputs()?;
        let codex = inputs.codex.clone();

        // Unless the user names a release, the prediction follows the one that is installed.
        runtime.block_on(codex.version())?;
        inputs.ignores_saved_release = true;
        let plan = sources::load(inputs)?.plan;
        for loss in plan.losses() {
            Console::note(Role::Warning, &loss);
        }

        let options = VerifyOptions {
            codex: codex.clone(),
            queries: self.all_queries(&plan)?,
            timeout: Duration::from_secs(self.timeout),
        };
        let verified = runtime.block_on(verify::verify(plan, options, show_progress))?;

        if let Some(folder) = &self.record {
            record(&verified, folder, &self.force)?;
        }
        if let Some(release_file) = &self.measure {
            runtime.block_on(measure(&verified, &codex, release_file))?;
        }
        self.sources
            .flags
            .format
            .print(|| self.json(&verified), || self.page(&verified))?;

        if !verified.agrees() {
            return Ok(Outcome::Found);
        }
        Ok(Outcome::Fine)
    }

    /// The queries of `--query`, then those in the file of `--queries`.
    fn all_queries(&self, plan: &Plan) -> Result<Vec<String>> {
        let mut texts = self.query.clone();
        if let Some(file) = &self.queries {
            let set = queries::read_unresolved(file, plan)?;
            texts.extend(set.queries.into_iter().map(|query| query.text));
        }
        Ok(texts)
    }

    fn json<'a>(&self, verified: &'a Verified) -> Output<'a> {
        let mut output = Output {
            agree: verified.agrees(),
            compared: verified.tools + verified.queries,
            differences: &verified.differences,
            unchecked: &verified.unchecked,
            unseen: verified.unseen(),
            codex: &verified.version,
            release: &verified.plan().setup.release.version,
            predicted: None,
            sent: None,
        };
        if self.sent {
            output.predicted = Some(&verified.predicted);
            output.sent = Some(&verified.sent);
        }
        output
    }

    fn page(&self, verified: &Verified) -> Page {
        let mut page = report::verify::page(verified);
        if self.sent {
            page.paragraph(report::verify::side_by_side(verified));
        }
        page
    }
}

fn show_progress(stage: Stage) {
    if std::io::stderr().is_terminal() && matches!(stage, Stage::Running(_)) {
        Console::note(Role::Dim, &format!("{stage}…"));
    }
}

/// Writes all the files of a test case, or none. A recorded result is never changed without `--force`.
fn record(verified: &Verified, folder: &Path, force: &Force) -> Result<()> {
    let mut writes = Vec::new();
    for (name, real_text) in verified.case()? {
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

/// Updates a release file with this Codex's features, its models and the sizes of its tools.
async fn measure(verified: &Verified, codex: &Codex, path: &Path) -> Result<()> {
    let (Some(features), Some(catalog)) = tokio::join!(codex.features(), codex.catalog()) else {
        return Err(codex.failure("lists no features, or no models").into());
    };
    let old_text = file::read_text(path)?;
    let new_text = verify::measure_profile(&old_text, &verified.version, &verified.sent, &features, &catalog)
        .with_context(|| path.display().to_string())?;
    output::update(path, new_text.as_bytes())?;
    Ok(())
}
