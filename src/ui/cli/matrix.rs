//! `toolscope matrix`.

use anyhow::Result;
use indexmap::IndexMap;
use serde::Serialize;

use super::{Outcome, Sources};
use crate::analysis::compare::matrix::matrix;
use crate::analysis::what_if::effects::ReachCounts;
use crate::ui::report;

/// Show each server's reach across the models
#[derive(clap::Args)]
#[command(after_help = "Example:\n  toolscope matrix --demo")]
pub struct Args {
    #[command(flatten)]
    sources: Sources,
}

#[derive(Serialize)]
struct Output<'a> {
    /// For each model and source, how many tools have each reach.
    models: IndexMap<&'a str, IndexMap<&'a str, &'a ReachCounts>>,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let plan = self.sources.load()?.plan;
        let matrix = matrix(&plan);
        let models = matrix.columns.iter().flat_map(|column| {
            let cells: IndexMap<_, _> = matrix.sources.iter().map(String::as_str).zip(&column.cells).collect();
            column.models.iter().map(move |model| (model.as_str(), cells.clone()))
        });
        let page = || {
            let mut page = report::plan::preface(&plan);
            page.gap().append(report::matrix::matrix(&matrix));
            page
        };
        self.sources.flags.print(|| Output { models: models.collect() }, page)?;
        Ok(Outcome::Fine)
    }
}
