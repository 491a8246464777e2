//! `toolscope search`.

use anyhow::{Result, anyhow};
use serde::Serialize;

use super::{Outcome, Sources};
use crate::analysis::diagnose::findability::{NamedMiss, named_misses};
use crate::analysis::tune::closeness::closest_first;
use crate::engine::code_mode::{Filtered, Match, Pattern, pattern_from_typed};
use crate::engine::history::SearchArguments;
use crate::engine::plan::{Plan, Way};
use crate::engine::release::limits::DEFAULT_SEARCH_LIMIT;
use crate::engine::search::{Found, Results};
use crate::engine::wire::Spec;
use crate::ui::report;

const NEAR_MISSES: usize = 3;

/// Rank the deferred tools for a query as tool_search does, and filter by its words if the model would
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
    /// The tools that the query names, and that are not among the hits.
    named_misses: Vec<Miss<'a>>,
    tools: Vec<Spec>,
    what_if: bool,
    /// Codex's message for a blank query or a limit of 0. The model gets the empty result instead.
    error: Option<String>,
    /// It is null unless the model has only a filter, in which case the other fields are a what-if.
    filter: Option<FilterOutput<'a>>,
}

#[derive(Serialize)]
struct FilterOutput<'a> {
    pattern: &'a str,
    matched: usize,
    shown: usize,
    closest: Vec<CloseMatch<'a>>,
}

#[derive(Serialize)]
struct CloseMatch<'a> {
    id: &'a str,
    shown: bool,
}

/// The query as a model without `tool_search` would look for it.
struct QueryFilter {
    pattern: String,
    filtered: Filtered,
    closest: Vec<Match>,
}

#[derive(Serialize)]
struct Hit<'a> {
    id: &'a str,
    score: f32,
    tied: bool,
}

#[derive(Serialize)]
struct Miss<'a> {
    id: &'a str,
    rank: Option<usize>,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let own_plan = self.sources.load().map_err(|error| self.suggest_quotes(error))?.plan;
        let (plan, what_if) = own_plan.for_way(Way::Search);

        let arguments = SearchArguments::new(&self.query, self.limit);
        let results = match &arguments {
            Ok(arguments) => plan.corpus.search(&arguments.query, arguments.limit, NEAR_MISSES),
            Err(_) => Results::default(),
        };

        let mut misses = Vec::new();
        if arguments.is_ok() {
            misses = named_misses(&plan, &self.query, &results.hits);
        }

        let filter = QueryFilter::new(&own_plan, &self.query, self.limit);

        let json = || Output {
            filter: filter.as_ref().map(|filter| filter.output(&own_plan)),
            named_misses: misses.iter().map(|miss| Miss::new(&plan, miss)).collect(),
            hits: results.hits.iter().map(|found| Hit::new(&plan, found)).collect(),
            tools: plan.search_output(&results.hits),
            what_if,
            error: arguments.as_ref().err().map(ToString::to_string),
        };
        let page = || {
            let answer = match &arguments {
                Ok(arguments) => report::search::search(&plan, &arguments.query, &results),
                Err(error) => report::search::refused(error),
            };
            let mut page = report::plan::preface(&own_plan);
            if let Some(QueryFilter { pattern, filtered, closest }) = &filter {
                page.paragraph(report::filter::closest(&own_plan, pattern, filtered, closest));
                page.gap();
            }
            page.append(report::plan::other_model_note(&own_plan, &plan, Way::Search));
            page.paragraph(report::search::named_misses(&plan, &misses));
            page.paragraph(answer);
            page
        };
        self.sources.flags.format.print(json, page)?;
        Ok(Outcome::Fine)
    }

    /// In `toolscope search open issue`, the second word is taken for a source. This adds a hint to that error.
    fn suggest_quotes(&self, error: anyhow::Error) -> anyhow::Error {
        if let Some(source) = self.sources.sources.first()
            && !source.exists()
            && source.to_string_lossy().chars().all(char::is_alphabetic)
        {
            return anyhow!("{error:#}\nPut a query of several words in quotes.");
        }
        error
    }
}

impl<'a> Miss<'a> {
    fn new(plan: &'a Plan, miss: &NamedMiss) -> Self {
        Self {
            id: &plan.tools[miss.tool].id,
            rank: miss.standing.map(|standing| standing.rank()),
        }
    }
}

impl QueryFilter {
    /// Returns `None` if the model can search, cannot filter, or has no pattern to write for this query.
    fn new(plan: &Plan, query: &str, limit: usize) -> Option<Self> {
        let pattern = pattern_from_typed(query);
        if !plan.way().uses_pattern() || pattern.is_empty() {
            return None;
        }
        let filtered = plan.filter(&Pattern::new(&pattern).ok()?);
        let mut closest = closest_first(plan, &pattern, &filtered.matches);
        closest.truncate(limit);
        Some(Self { pattern, filtered, closest })
    }

    fn output<'a>(&'a self, plan: &'a Plan) -> FilterOutput<'a> {
        let close_match = |found: &Match| CloseMatch { id: &plan.tools[found.tool].id, shown: found.shown };
        FilterOutput {
            pattern: &self.pattern,
            matched: self.filtered.matches.len(),
            shown: self.filtered.shown().count(),
            closest: self.closest.iter().map(close_match).collect(),
        }
    }
}

impl<'a> Hit<'a> {
    fn new(plan: &'a Plan, found: &Found) -> Self {
        Self {
            id: &plan.tools[found.tool].id,
            score: found.score,
            tied: found.tied,
        }
    }
}
