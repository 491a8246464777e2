//! `toolscope eval`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

use super::sources::fail_on;
use super::{Console, Outcome, Sources};
use crate::analysis::tune::eval::{CUTS, Miss, MissCause, Scores, evaluate};
use crate::analysis::tune::queries::QuerySet;
use crate::engine::plan::Plan;
use crate::engine::release::limits::DEFAULT_SEARCH_LIMIT;
use crate::engine::text::counted;
use crate::io::load::queries;
use crate::ui::report::{self, Role};

/// The text lists the misses of this many queries. The JSON has them all.
const MAX_MISSES: usize = 10;
const MAX_PROBLEMS: usize = 20;
/// A mean of shares may fall short of its true value by rounding.
const ROUNDING: f64 = 1e-9;

const HELP: &str = r#"Each line of QUERIES is like {"query": "open an issue", "expect": ["SERVER/TOOL"]}. A sheet has the same as columns. For a default model, a line may give a "pattern".

Examples:
  toolscope eval samples/queries.jsonl --demo
  toolscope eval queries.csv lists/ --min-recall 0.9
  toolscope eval ~/.codex/sessions"#;

/// Measure how well a set of queries finds its tools
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// Labelled queries: JSON Lines, CSV, a rollout, or a folder of rollouts
    queries: PathBuf,
    /// Exit with 1 if recall at 8 is below this share, from 0 to 1
    #[arg(long, value_name = "R", value_parser = share)]
    min_recall: Option<f64>,
    #[command(flatten)]
    sources: Sources,
}

#[derive(Serialize)]
struct Output<'a> {
    queries: usize,
    #[serde(flatten)]
    figures: Figures,
    misses: Vec<Missed<'a>>,
    what_if: bool,
}

#[derive(Serialize)]
pub(super) struct Figures {
    recall: BTreeMap<usize, f64>,
    mrr: f64,
}

#[derive(Serialize)]
struct Missed<'a> {
    line: Option<usize>,
    query: &'a str,
    pattern: Option<&'a str>,
    tool: &'a str,
    cause: &'static str,
    rank: Option<usize>,
    /// That the model gets the tool all the same, which is above zero only in a tie.
    chance: f64,
    instead: Vec<&'a str>,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let plan = self.sources.load()?.plan;
        let set = read_queries(&self.queries, &plan)?;
        let bar = progress("Searching", set.queries.len());
        let evaluation = evaluate(&plan, &set, || bar.inc(1))?;
        drop(bar);
        let json = || Output {
            queries: evaluation.queries,
            figures: evaluation.scores.into(),
            misses: evaluation.misses.iter().map(|miss| Missed::new(miss, &set)).collect(),
            what_if: !evaluation.stand_ins.is_empty(),
        };
        self.sources
            .flags
            .print(json, || report::eval::eval(&set, &evaluation, MAX_MISSES))?;

        let recall = evaluation.scores.recall_at_limit();
        let Some(least) = self.min_recall.filter(|&least| recall + ROUNDING < least) else {
            return Ok(Outcome::Fine);
        };
        Console::note(
            Role::Error,
            &format!("recall at {DEFAULT_SEARCH_LIMIT} is {recall:.4}, below {least}"),
        );
        Ok(Outcome::Found)
    }
}

impl From<Scores> for Figures {
    fn from(scores: Scores) -> Self {
        Self {
            recall: CUTS.into_iter().zip(scores.recall).collect(),
            mrr: scores.reciprocal_rank,
        }
    }
}

impl<'a> Missed<'a> {
    fn new(miss: &'a Miss, set: &'a QuerySet) -> Self {
        let query = &set.queries[miss.query];
        let (cause, standing) = match miss.cause {
            MissCause::Outranked(standing) => ("outranked", Some(standing)),
            MissCause::NoSharedWord => ("no_shared_word", None),
            MissCause::NotMatched => ("not_matched", None),
            MissCause::Cut => ("cut", None),
            MissCause::Elsewhere(_) => ("elsewhere", None),
        };
        Self {
            line: Some(query.line).filter(|&line| line > 0),
            query: &query.text,
            pattern: query.pattern.as_deref(),
            tool: &miss.tool,
            cause,
            rank: standing.map(|standing| standing.rank()),
            chance: standing.map_or(0.0, |standing| standing.chance(DEFAULT_SEARCH_LIMIT)),
            instead: miss.instead.iter().map(|id| &**id).collect(),
        }
    }
}

/// Fails on any faulty line, since figures for a part of the set would mislead.
pub(super) fn read_queries(path: &Path, plan: &Plan) -> Result<QuerySet> {
    let queries::LoadedQueries { set, problems, notices } = queries::read(path, plan);
    plan.losses()
        .iter()
        .chain(&notices)
        .for_each(|notice| Console::note(Role::Warning, notice));
    let rest = problems.len().checked_sub(MAX_PROBLEMS).filter(|&rest| rest > 0);
    let first = problems.iter().take(MAX_PROBLEMS).map(ToString::to_string);
    fail_on(first.chain(rest.map(|rest| format!("and {}", counted(rest, "more fault")))))?;
    Ok(set)
}

/// A bar on standard error, if that is a terminal. It goes away when dropped.
pub(super) fn progress(job: &'static str, steps: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {bar:24} {percent}%, {eta} left").expect("the template is valid");
    ProgressBar::new(steps as u64)
        .with_style(style)
        .with_message(job)
        .with_finish(ProgressFinish::AndClear)
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("give a share from 0 to 1, such as 0.8")
}
