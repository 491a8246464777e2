//! `toolscope suggest`.

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::eval::{Figures, progress, read_queries};
use super::{Outcome, Sources};
use crate::analysis::tune::suggest::suggest;
use crate::engine::plan::Way;
use crate::ui::report;

const HELP: &str = "Examples:
  toolscope suggest samples/queries.jsonl --demo
  toolscope suggest queries.csv lists/ --max-words 10 --json";

/// Suggest words to add to descriptions, so that more queries find their tools
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// Labelled queries, as `eval` takes them
    queries: PathBuf,
    /// The most words for one tool
    #[arg(long, value_name = "N", default_value_t = 5)]
    max_words: u16,
    #[command(flatten)]
    sources: Sources,
}

#[derive(Serialize)]
struct Output<'a> {
    suggestions: Vec<Suggestion<'a>>,
    held_out: Option<HeldOut>,
    what_if: bool,
}

#[derive(Serialize)]
struct Suggestion<'a> {
    tool: &'a str,
    words: &'a [String],
    field: &'static str,
}

#[derive(Serialize)]
struct HeldOut {
    queries: usize,
    before: Figures,
    after: Figures,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let (plan, what_if) = self.sources.load()?.plan.for_way(Way::Search);
        let set = read_queries(&self.queries, &plan)?;
        let bar = progress("Choosing words", 1);
        let found = suggest(&plan, &set.queries, self.max_words.into(), |done, total| {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        });
        drop(bar);
        let json = || Output {
            suggestions: (found.tools.iter())
                .map(|it| Suggestion {
                    tool: &it.tool,
                    words: &it.words,
                    field: it.field.key(),
                })
                .collect(),
            held_out: (found.held_out.as_ref()).map(|it| HeldOut {
                queries: it.queries,
                before: it.before.into(),
                after: it.after.into(),
            }),
            what_if,
        };
        let stand_in = what_if.then_some(plan.config.model.name.value.as_str());
        self.sources
            .flags
            .print(json, || report::suggest::suggest(&found, stand_in))?;
        Ok(Outcome::Fine)
    }
}
