//! `toolscope queries`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde_json::json;

use super::eval::read_queries;
use super::{Console, Outcome, Sources, sources};
use crate::analysis::tune::coverage::{Coverage, screen};
use crate::analysis::tune::queries::Query;
use crate::engine::input::Problem;
use crate::engine::plan::Plan;
use crate::engine::text::{counted, grouped};
use crate::io::load::queries;
use crate::io::project::DEFAULT_QUERIES;
use crate::io::secrets::mask;
use crate::io::write::output::make_folder_for;
use crate::ui::report::{self, Page, Role};

const HELP: &str = "Examples:
  toolscope queries
  toolscope queries --prompt | codex exec - | toolscope queries --add -
  toolscope queries --queries samples/queries.jsonl --demo";

/// List the tools that no query covers, and get an agent to write queries for them
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// Print a request that any agent can answer with queries
    #[arg(long, conflicts_with_all = ["add", "json", "markdown"])]
    prompt: bool,
    /// Check the queries in an agent's answer, and add the good ones, marked as model-written; - for standard input
    #[arg(long, value_name = "FILE")]
    add: Option<PathBuf>,
    /// The query file [default: the project's, or else queries.jsonl]
    #[arg(long, value_name = "FILE")]
    queries: Option<PathBuf>,
    #[command(flatten)]
    sources: Sources,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let inputs = self.sources.inputs()?;
        let of_project = inputs.project.as_ref().map(|project| project.queries.clone());
        let file = self
            .queries
            .clone()
            .or(of_project)
            .unwrap_or_else(|| DEFAULT_QUERIES.into());
        // In a pipeline, this waits for the answer, so that two builds of the server never run at once.
        let answer = self.add.as_deref().map(queries::AgentAnswer::read).transpose()?;

        let plan = sources::load(inputs)?.plan;
        sources::require_project_server(&plan)?;
        let mut known = Vec::new();
        if queries::has_any(&file) {
            known = read_queries(&file, &plan)?.queries;
        }
        if let Some(answer) = answer {
            return self.add(&answer, &file, &plan, known);
        }

        let coverage = Coverage::of(&plan, &known);
        if self.prompt {
            if coverage.tools.is_empty() {
                bail!("there is no tool to write queries for");
            }
            Console::new().verbatim(&mask::text(&report::coverage::prompt(&coverage)))?;
            return Ok(Outcome::Fine);
        }
        let name = file.display().to_string();
        let json = || json!({"file": name, "queries": known.len(), "tools": coverage.tools.len(), "uncovered": ids(&coverage)});
        let page = || report::coverage::coverage(&coverage, &name, known.len());
        self.sources.flags.format.print(json, page)?;
        Ok(Outcome::Fine)
    }

    fn add(&self, answer: &queries::AgentAnswer, file: &Path, plan: &Plan, mut known: Vec<Query>) -> Result<Outcome> {
        let queries::LoadedQueries { set, mut problems, .. } = answer.queries(plan)?;
        let screened = screen(plan, &known, set.queries);
        for (query, quoted) in &screened.copied {
            let message = format!("it copies {quoted}, so finding that tool would prove nothing");
            problems.push(Problem::new(&set.source, message).on_line(query.line));
        }
        problems.sort_by_key(|problem| problem.line);
        for problem in &problems {
            Console::note(Role::Warning, &format!("Left out {problem}"));
        }
        if screened.new.is_empty() && screened.repeated == 0 {
            bail!("{} has no usable query, so nothing was added", set.source);
        }

        if !screened.new.is_empty() {
            make_folder_for(file)?;
            queries::write(file, plan, &[], &screened.new)?;
        }
        let added = screened.new.len();
        known.extend(screened.new);
        let coverage = Coverage::of(plan, &known);

        let name = file.display().to_string();
        let left_out: Vec<String> = problems.iter().map(ToString::to_string).collect();
        let json = || json!({"file": name, "added": added, "repeated": screened.repeated, "left_out": left_out, "uncovered": ids(&coverage)});
        let page = || {
            let mut text = format!("Added {} to {name}, marked as model-written.", counted(added, "query"));
            if screened.repeated > 0 {
                text += &format!(" It already had {} more.", grouped(screened.repeated));
            }
            let mut page = Page::of(text);
            page.paragraph(report::coverage::coverage(&coverage, &name, known.len()));
            page
        };
        self.sources.flags.format.print(json, page)?;
        Ok(Outcome::Fine)
    }
}

fn ids<'a>(coverage: &Coverage<'a>) -> Vec<&'a str> {
    coverage.uncovered.iter().map(|tool| &*tool.id).collect()
}
