//! The `--force` flag of the commands that name an output.

use std::path::Path;

use anyhow::anyhow;

use crate::io::write::output::{Output, OutputError, Overwrite};

#[derive(clap::Args)]
#[group(skip)]
pub struct Force {
    /// Replace an existing file even if it is not an earlier output of the same kind
    #[arg(long)]
    force: bool,
}

impl Force {
    pub fn output(&self, path: &Path) -> Output {
        let overwrite = if self.force {
            Overwrite::Anything
        } else {
            Overwrite::SameKind
        };
        Output::new(path, overwrite)
    }
}

/// Turns a refused write into an error that names `--force`, if that would help.
pub fn suggest_force(error: OutputError) -> anyhow::Error {
    match error {
        OutputError::Occupied(problem) => anyhow!("{problem}. Name another file, or pass --force to replace this one"),
        OutputError::Failed(problem) => problem.into(),
    }
}
