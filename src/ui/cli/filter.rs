//! `toolscope filter`.

use anyhow::{Context, Result};
use serde::Serialize;

use super::{Outcome, Sources};
use crate::engine::code_mode::{Match, Pattern};
use crate::engine::plan::Way;
use crate::ui::report;

/// Filter ALL_TOOLS as a default model's script does, and show what survives the cut
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  toolscope filter issue --demo\n  toolscope filter 'create.*(issue|ticket)' lists/ --json"
)]
pub struct Args {
    /// A JavaScript regular expression, matched without regard to case
    pattern: String,
    #[command(flatten)]
    sources: Sources,
}

#[derive(Serialize)]
struct Output<'a> {
    /// The name of each tool that the pattern matches.
    matched: Vec<String>,
    /// The names of those that survive the cut.
    shown: Vec<String>,
    output: &'a str,
    what_if: bool,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let pattern = Pattern::new(&self.pattern).context("the pattern cannot be used")?;
        let own_plan = self.sources.load()?.plan;
        let (plan, what_if) = own_plan.for_way(Way::Filter);
        let filtered = plan.filter(&pattern);

        let name = |found: &Match| plan.tools[found.tool].name.nested();
        let json = || Output {
            matched: filtered.matches.iter().map(name).collect(),
            shown: filtered.shown().map(name).collect(),
            output: &filtered.output,
            what_if,
        };
        let page = || {
            let mut page = report::plan::preface_for_way(&own_plan, &plan, Way::Filter);
            page.paragraph(report::filter::filter(&plan, &self.pattern, &filtered));
            page
        };
        self.sources.flags.format.print(json, page)?;
        Ok(Outcome::Fine)
    }
}
