//! `toolscope eval`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

use super::sources::{fail_on, require_project_server};
use super::{Console, Outcome, Sources};
use crate::analysis::tune::eval::{CUTS, Evaluation, Miss, MissCause, Scores, WayFigures, evaluate};
use crate::analysis::tune::queries::QuerySet;
use crate::engine::plan::{Plan, Way};
use crate::engine::release::limits::DEFAULT_SEARCH_LIMIT;
use crate::engine::text::counted;
use crate::io::load::queries;
use crate::ui::report::{self, Role};

/// The text lists the misses of this many queries. The JSON has them all.
const MAX_MISSES: usize = 10;
const MAX_PROBLEMS: usize = 20;
/// A mean of shares may fall short of its true value by rounding.
const ROUNDING_ERROR: f64 = 1e-9;

const HELP: &str = r#"Each line of QUERIES is like {"query": "open an issue", "expect": ["SERVER/TOOL"]}. A CSV file has the same fields as columns. A default model filters by the query's words, or by the line's "pattern".

Examples:
  toolscope eval samples/queries.jsonl --demo
  toolscope eval queries.csv lists/ --min-recall 0.9
  toolscope eval ~/.codex/sessions"#;

/// Measure how well a set of queries finds its tools
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// Labelled queries: JSON Lines, CSV, a rollout, or a folder of rollouts
    /// [default: the project's query file]
    queries: Option<PathBuf>,
    /// Exit with 1 if recall at 8 is below this share, from 0 to 1
    #[arg(long, value_name = "R", value_parser = parse_share)]
    min_recall: Option<f64>,
    #[command(flatten)]
    sources: Sources,
}

#[derive(Serialize)]
struct Output<'a> {
    queries: usize,
    #[serde(flatten)]
    figures: Figures,
    misses: Vec<MissOutput<'a>>,
    what_if: bool,
    search: Option<WayOutput<'a>>,
    filter: Option<WayOutput<'a>>,
}

#[derive(Serialize)]
struct WayOutput<'a> {
    model: &'a str,
    what_if: bool,
    queries: usize,
    found: usize,
    #[serde(flatten)]
    figures: Figures,
    tokens: usize,
    misses: Vec<MissOutput<'a>>,
}

#[derive(Serialize)]
pub(super) struct Figures {
    recall: BTreeMap<usize, f64>,
    mrr: f64,
}

#[derive(Serialize)]
struct MissOutput<'a> {
    line: Option<usize>,
    query: &'a str,
    pattern: Option<String>,
    tool: &'a str,
    cause: &'static str,
    rank: Option<usize>,
    /// The chance that the model gets the tool anyway. It is above zero only in a tie.
    chance: f64,
    instead: Vec<&'a str>,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let file = query_file(self.queries.as_deref(), &self.sources)?;
        let plan = self.sources.load()?.plan;
        let set = read_queries(&file, &plan)?;

        let bar = progress_bar("Searching", 2 * set.queries.len());
        let evaluation = evaluate(&plan, &set, || bar.inc(1))?;
        bar.finish_and_clear();

        let json = || Output::new(&evaluation, &set);
        let page = || report::eval::eval(&set, &evaluation, MAX_MISSES);
        self.sources.flags.format.print(json, page)?;

        let recall = evaluation.as_written.scores.recall_at_limit();
        if let Some(min_recall) = self.min_recall
            && recall + ROUNDING_ERROR < min_recall
        {
            let message = format!("recall at {DEFAULT_SEARCH_LIMIT} is {recall:.4}, below {min_recall}");
            Console::note(Role::Error, &message);
            return Ok(Outcome::Found);
        }
        Ok(Outcome::Fine)
    }
}

impl<'a> Output<'a> {
    fn new(evaluation: &'a Evaluation, set: &'a QuerySet) -> Self {
        let of_way = |way: Way| {
            let figures = evaluation.ways.iter().find(|figures| figures.way == way)?;
            Some(WayOutput::new(figures, set))
        };
        let as_written = &evaluation.as_written;
        Self {
            queries: evaluation.queries,
            figures: as_written.scores.into(),
            misses: as_written
                .misses
                .iter()
                .map(|miss| MissOutput::new(miss, set))
                .collect(),
            what_if: as_written.is_what_if,
            search: of_way(Way::Search),
            filter: of_way(Way::Filter),
        }
    }
}

impl<'a> WayOutput<'a> {
    fn new(figures: &'a WayFigures, set: &'a QuerySet) -> Self {
        let mut misses = Vec::new();
        for miss in &figures.misses {
            let mut output = MissOutput::new(miss, set);
            if figures.way.uses_pattern() {
                output.pattern = set.queries[miss.query].filter_pattern();
            }
            misses.push(output);
        }
        Self {
            model: &figures.model,
            what_if: figures.is_what_if,
            queries: figures.queries,
            found: figures.found,
            figures: figures.scores.into(),
            tokens: figures.tokens,
            misses,
        }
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

impl<'a> MissOutput<'a> {
    fn new(miss: &'a Miss, set: &'a QuerySet) -> Self {
        let query = &set.queries[miss.query];
        let standing = match miss.cause {
            MissCause::Outranked(standing) => Some(standing),
            _ => None,
        };
        Self {
            line: if query.line > 0 { Some(query.line) } else { None },
            query: &query.text,
            pattern: query.pattern.clone(),
            tool: &miss.tool,
            cause: miss.cause.key(),
            rank: standing.map(|standing| standing.rank()),
            chance: standing.map_or(0.0, |standing| standing.chance(DEFAULT_SEARCH_LIMIT)),
            instead: miss.instead.iter().map(|id| &**id).collect(),
        }
    }
}

/// The query file that was named, or else the project's.
pub(super) fn query_file(named: Option<&Path>, sources: &Sources) -> Result<PathBuf> {
    if let Some(file) = named {
        return Ok(file.to_owned());
    }
    match sources.named_or_project()?.project {
        Some(project) if queries::has_any(&project.queries) => Ok(project.queries.clone()),
        Some(project) => bail!(
            "{} has no queries yet: `toolscope queries` helps to write them",
            project.queries.display()
        ),
        None => bail!("name a query file, as in `toolscope eval queries.jsonl tools.json`"),
    }
}

/// Reads labelled queries. Any bad line is an error, because figures for only a part of the set would mislead.
pub(super) fn read_queries(path: &Path, plan: &Plan) -> Result<QuerySet> {
    require_project_server(plan)?;
    let queries::LoadedQueries { set, problems, notices } = queries::read(path, plan);
    for warning in plan.gaps().iter().chain(&notices) {
        Console::note(Role::Warning, warning);
    }

    let mut errors: Vec<String> = problems.iter().take(MAX_PROBLEMS).map(ToString::to_string).collect();
    if problems.len() > MAX_PROBLEMS {
        errors.push(format!(
            "and {}",
            counted(problems.len() - MAX_PROBLEMS, "more problem")
        ));
    }
    fail_on(errors.into_iter())?;
    Ok(set)
}

/// A bar on standard error, which shows only if that is a terminal. It is cleared when it is dropped.
pub(super) fn progress_bar(label: &'static str, steps: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {bar:24} {percent}%, {eta} left").expect("the template is valid");
    ProgressBar::new(steps as u64)
        .with_style(style)
        .with_message(label)
        .with_finish(ProgressFinish::AndClear)
}

fn parse_share(text: &str) -> Result<f64, &'static str> {
    match text.parse() {
        Ok(share) if (0.0..=1.0).contains(&share) => Ok(share),
        _ => Err("give a share from 0 to 1, such as 0.8"),
    }
}
