//! `toolscope replay`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::{Console, Outcome, Sources};
use crate::engine::history;
use crate::io::load::formats::script;
use crate::ui::report::{self, Role};

/// Answer a model's scripted calls, and show the history of the next request
#[derive(clap::Args)]
#[command(after_help = "Example:\n  toolscope replay samples/script.json --demo")]
pub struct Args {
    /// A JSON list of the model's turns, each a list of items
    script: PathBuf,
    #[command(flatten)]
    sources: Sources,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let turns = script::read(&self.script)?;
        let plan = self.sources.load()?.plan;
        for reason in history::answer::rejected(&plan, &turns) {
            Console::note(Role::Warning, &reason);
        }

        let items = history::answer::replay(&plan, &turns);
        let page = || {
            let mut page = report::plan::preface(&plan);
            page.gap().append(report::replay::replay(&items));
            page
        };
        self.sources.flags.format.print(|| json!({"items": items}), page)?;
        Ok(Outcome::Fine)
    }
}
