//! `toolscope filter`.

use anyhow::{Context, Result};
use serde_json::json;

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

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let pattern = Pattern::new(&self.pattern).context("the pattern cannot be used")?;
        let own = self.sources.load()?.plan;
        let (plan, what_if) = own.for_way(Way::Filter);
        let filtered = plan.filter(&pattern);
        let name = |found: &Match| plan.tools[found.tool].name.nested();
        let json = || {
            json!({
                "matched": filtered.matches.iter().map(name).collect::<Vec<_>>(),
                "shown": filtered.shown().map(name).collect::<Vec<_>>(),
                "output": filtered.output,
                "what_if": what_if,
            })
        };
        let page = || {
            let mut page = report::plan::preface_for_way(&own, &plan, Way::Filter);
            page.gap()
                .append(report::filter::filter(&plan, &self.pattern, &filtered));
            page
        };
        self.sources.flags.print(json, page)?;
        Ok(Outcome::Fine)
    }
}
