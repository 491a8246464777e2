//! `toolscope suggest`.

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::eval::{Figures, progress_bar, query_file, read_queries};
use super::{Outcome, Sources};
use crate::analysis::tune::suggest::{HeldOut, Suggestion, suggest};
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
    /// [default: the project's query file]
    queries: Option<PathBuf>,
    /// Suggest at most this many words for one tool
    #[arg(long, value_name = "N", default_value_t = 5)]
    max_words: u16,
    #[command(flatten)]
    sources: Sources,
}

#[derive(Serialize)]
struct Output<'a> {
    suggestions: Vec<SuggestionOutput<'a>>,
    withheld: Vec<SuggestionOutput<'a>>,
    held_out: Option<HeldOutOutput>,
    what_if: bool,
}

#[derive(Serialize)]
struct SuggestionOutput<'a> {
    tool: &'a str,
    words: &'a [String],
    field: &'static str,
}

#[derive(Serialize)]
struct HeldOutOutput {
    queries: usize,
    before: Figures,
    after: Figures,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let file = query_file(self.queries.as_deref(), &self.sources)?;
        let (plan, what_if) = self.sources.load()?.plan.for_way(Way::Search);
        let set = read_queries(&file, &plan)?;

        let bar = progress_bar("Choosing words", 1);
        let suggestions = suggest(&plan, &set.queries, self.max_words.into(), |done, total| {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        });
        bar.finish_and_clear();

        let json = || Output {
            suggestions: suggestions.tools.iter().map(SuggestionOutput::from).collect(),
            withheld: suggestions.withheld.iter().map(SuggestionOutput::from).collect(),
            held_out: suggestions.held_out.as_ref().map(HeldOutOutput::from),
            what_if,
        };
        let stand_in_model = if what_if {
            Some(plan.config.model.name.value.as_str())
        } else {
            None
        };
        self.sources
            .flags
            .format
            .print(json, || report::suggest::suggest(&suggestions, stand_in_model))?;
        Ok(Outcome::Fine)
    }
}

impl<'a> From<&'a Suggestion> for SuggestionOutput<'a> {
    fn from(suggestion: &'a Suggestion) -> Self {
        Self {
            tool: &suggestion.tool,
            words: &suggestion.words,
            field: suggestion.field.key(),
        }
    }
}

impl From<&HeldOut> for HeldOutOutput {
    fn from(held_out: &HeldOut) -> Self {
        Self {
            queries: held_out.queries,
            before: held_out.before.into(),
            after: held_out.after.into(),
        }
    }
}
