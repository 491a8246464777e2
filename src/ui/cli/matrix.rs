//! `toolscope matrix`.

use anyhow::Result;
use indexmap::IndexMap;
use serde::Serialize;

use super::{Outcome, Sources};
use crate::analysis::compare::matrix::{Matrix, matrix};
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

        let page = || {
            let mut page = report::plan::preface(&plan);
            page.paragraph(report::matrix::matrix(&matrix));
            page
        };
        self.sources.flags.format.print(|| Output::new(&matrix), page)?;
        Ok(Outcome::Fine)
    }
}

impl<'a> Output<'a> {
    fn new(matrix: &'a Matrix) -> Self {
        let mut models = IndexMap::new();
        for group in &matrix.columns {
            let counts: IndexMap<_, _> = matrix.sources.iter().map(String::as_str).zip(&group.cells).collect();
            for model in &group.models {
                models.insert(model.as_str(), counts.clone());
            }
        }
        Self { models }
    }
}
