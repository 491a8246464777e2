//! `toolscope report`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::eval::read_queries;
use super::force::{Force, suggest_force};
use super::{Console, Outcome, Sources, sources};
use crate::analysis::survey::SetupSurvey;
use crate::analysis::tune::queries::QuerySet;
use crate::io::write::output::has_content;
use crate::io::write::report::{claim, home_paths};
use crate::ui::report::Page;
use crate::ui::report::document::{DocumentFormat, document};

const HELP: &str = "The report has no secret and no path of a home folder, and a browser needs nothing else to show it.

Examples:
  toolscope report setup.html
  toolscope report setup.md --demo --queries samples/queries.jsonl";

/// Write the verdict, the costs and each tool's reach as one file, for somebody else to read
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// The file to write: Markdown if it ends in .md or with --markdown, else HTML; - for standard output
    out: PathBuf,
    /// Add the results of these queries [default: the project's]
    #[arg(long, value_name = "FILE")]
    queries: Option<PathBuf>,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    sources: Sources,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let mut destination = None;
        if self.out != *"-" {
            destination = Some(claim(&self.force.output(&self.out)).map_err(suggest_force)?);
        }

        let scene = sources::load_despite_refusals(self.sources.inputs()?)?;
        let of_project = scene.project.as_ref().map(|project| &project.queries);
        let queries = match self.queries.as_ref().or(of_project.filter(|file| has_content(file))) {
            Some(file) => read_queries(file, &scene.plan)?,
            None => QuerySet::default(),
        };
        let format = if self.sources.flags.format.markdown {
            DocumentFormat::Markdown
        } else {
            DocumentFormat::of(&self.out)
        };
        let text = document(&SetupSurvey::of(&scene.plan, queries)?, format, &home_paths());

        let Some(destination) = destination else {
            Console::new().verbatim(&text)?;
            return Ok(Outcome::Fine);
        };
        destination.write(text.as_bytes())?;
        if !destination.is_stream() {
            let json = || json!({"file": self.out.to_string_lossy(), "bytes": text.len()});
            self.sources
                .flags
                .format
                .print(json, || Page::of(format!("Wrote {}", self.out.display())))?;
        }
        Ok(Outcome::Fine)
    }
}
