//! `toolscope search`.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use serde::Serialize;

use super::{Outcome, Sources};
use crate::engine::history::SearchArguments;
use crate::engine::plan::Way;
use crate::engine::release::limits::DEFAULT_SEARCH_LIMIT;
use crate::engine::search::Results;
use crate::engine::wire::Spec;
use crate::ui::report;

const NEAR_MISSES: usize = 3;

/// Rank the deferred tools for a query, as tool_search does
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  toolscope search \"report a bug\" --demo\n  toolscope search deploy lists/ --limit 3 --json"
)]
pub struct Args {
    /// What the model searches for
    query: String,
    /// How many tools to return
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEARCH_LIMIT)]
    limit: usize,
    #[command(flatten)]
    sources: Sources,
}

#[derive(Serialize)]
struct Output<'a> {
    hits: Vec<Hit<'a>>,
    tools: Vec<Spec>,
    what_if: bool,
    /// Codex's message for a blank query or a limit of 0. The model gets the empty result instead.
    error: Option<String>,
}

#[derive(Serialize)]
struct Hit<'a> {
    id: &'a str,
    score: f32,
    tied: bool,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let is_stray_word = |word: &PathBuf| !word.exists() && word.to_string_lossy().chars().all(char::is_alphabetic);
        let own = self.sources.load().map_err(|error| match self.sources.sources.first() {
            Some(word) if is_stray_word(word) => anyhow!("{error:#}\nPut a query of several words in quotes."),
            _ => error,
        });
        let own = own?.plan;
        let (plan, what_if) = own.for_way(Way::Search);
        let arguments = SearchArguments::new(&self.query, self.limit);
        let search =
            |SearchArguments { query, limit }: &SearchArguments| plan.corpus.search(query, *limit, NEAR_MISSES);
        let results = arguments.as_ref().map_or_else(|_| Results::default(), search);
        let json = || Output {
            hits: results
                .hits
                .iter()
                .map(|hit| Hit {
                    id: &plan.tools[hit.tool].id,
                    score: hit.score,
                    tied: hit.tied,
                })
                .collect(),
            tools: plan.search_output(&results.hits),
            what_if,
            error: arguments.as_ref().err().map(ToString::to_string),
        };
        let page = || {
            let mut page = report::plan::preface_for_way(&own, &plan, Way::Search);
            page.gap().append(match &arguments {
                Ok(arguments) => report::search::search(&plan, &arguments.query, &results),
                Err(error) => report::search::refused(error),
            });
            page
        };
        self.sources.flags.print(json, page)?;
        Ok(Outcome::Fine)
    }
}
