//! `toolscope test`.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::json;

use super::diff::{compare_queries, require_consent};
use super::force::{Force, suggest_force};
use super::{Console, Outcome, Sources, sources};
use crate::analysis::compare::diff::{LookTotals, ToolChange};
use crate::analysis::compare::pairing::Pair;
use crate::analysis::compare::queries::QueryComparison;
use crate::analysis::compare::regressions::{Regression, RegressionKind, Verdict, judge};
use crate::analysis::tune::edit::{Field, Target};
use crate::engine::input::Listing;
use crate::engine::plan::Plan;
use crate::engine::text::{counted, printable};
use crate::io::load::{baseline, queries};
use crate::io::project::Project;
use crate::io::secrets::mask;
use crate::io::write::code::Codebase;
use crate::io::write::output::make_folder_for;
use crate::io::write::snapshot::{self, SnapshotFormat};
use crate::ui::report::regressions::{FileLine, TestReport};
use crate::ui::report::{Page, Role};

const HELP: &str = "This runs the commands in toolscope.toml without asking, as `cargo test` runs a crate's.

Examples:
  toolscope test --accept
  toolscope test
  toolscope test --markdown >> \"$GITHUB_STEP_SUMMARY\"

Exit status: 1 if there is a regression.";

/// Compare the project's server with its baseline, and fail only on a regression
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// Save the server as it is now as the baseline
    #[arg(long)]
    accept: bool,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    sources: Sources,
}

#[derive(Serialize)]
struct Output<'a> {
    passed: bool,
    accepted: bool,
    regressions: Vec<RegressionOutput<'a>>,
    changes: &'a [ToolChange],
    warnings: Vec<WarningOutput<'a>>,
    looks: &'a [LookTotals],
    tokens: Pair<usize>,
}

#[derive(Serialize)]
struct RegressionOutput<'a> {
    kind: RegressionKind,
    /// A tool's id, or the server's name.
    tool: &'a str,
    message: String,
    file: Option<&'a Path>,
    line: Option<usize>,
    query: Option<&'a str>,
    /// The ways in which a query is lost.
    ways: Vec<&'static str>,
}

#[derive(Serialize)]
struct WarningOutput<'a> {
    kind: &'static str,
    tool: Option<&'a str>,
    message: &'a str,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let (project, mut inputs) = self.sources.project()?;
        inputs.runs_project = true;
        // The baseline may lie in a folder of rivals.
        inputs.output = dunce::canonicalize(&project.baseline).ok();
        let earlier = match baseline::read(&project) {
            Err(_) if self.accept => None,
            read => Some(read?),
        };

        let plan = sources::load(inputs)?.plan;
        require_consent(&plan)?;
        warn_of_missing_rivals(&plan);
        if self.accept {
            self.save_baseline(&project, &plan)?;
        }
        match earlier {
            Some(listing) => self.compare(&project, &listing, &plan),
            None => self.report_first_baseline(&project, &plan),
        }
    }

    fn save_baseline(&self, project: &Project, plan: &Plan) -> Result<()> {
        sources::require_project_server(plan).context("the baseline stays as it is")?;
        let file = &project.baseline;
        let alone = Plan::new(plan.setup.without_rivals());
        let text = snapshot::text(&alone, SnapshotFormat::of(file));

        make_folder_for(file)?;
        let destination = snapshot::claim_output(&self.force.output(file), &alone).map_err(suggest_force)?;
        destination.write(mask::file(file, &text).as_bytes())?;
        Ok(())
    }

    fn report_first_baseline(&self, project: &Project, plan: &Plan) -> Result<Outcome> {
        let tools = counted(plan.positions_of(&project.server_name).count(), "tool");
        let file = project.baseline.display();
        let json =
            || json!({"passed": true, "accepted": true, "regressions": [], "changes": [], "warnings": [], "looks": []});
        let page = || Page::of(format!("Saved {tools} as the baseline in {file}. Commit that file."));
        self.sources.flags.format.print(json, page)?;
        Ok(Outcome::Fine)
    }

    fn compare(&self, project: &Project, earlier: &Arc<Listing>, plan: &Arc<Plan>) -> Result<Outcome> {
        let server = plan.setup.servers.get(&project.server_name);
        let server = server.with_context(|| {
            format!(
                "Codex would not start {}: `toolscope check` says why",
                project.server_name
            )
        })?;
        let alone = before_and_after(earlier, &Arc::new(Plan::new(plan.setup.without_rivals())));
        let mut queries = None;
        if server.listing().is_some() {
            queries = self.try_queries(project, earlier, plan)?;
        }

        let verdict = judge(&alone, queries.as_ref(), project.budgets);
        let report = TestReport {
            verdict: &verdict,
            places: &places(project, &alone.new, &verdict),
            looks: &queries.as_ref().map(LookTotals::all).unwrap_or_default(),
            server,
            queries_file: project.queries.display().to_string(),
            is_accepted: self.accept,
        };
        let flags = &self.sources.flags;
        flags.format.print(|| Output::new(&report), || report.page())?;

        if self.accept || verdict.regressions.is_empty() {
            return Ok(Outcome::Fine);
        }
        if std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true") {
            let text = annotations(project, &report);
            // GitHub reads both streams, and JSON or Markdown is probably on its way to a file.
            if flags.format.json || flags.format.markdown {
                io::stderr().write_all(text.as_bytes())?;
            } else {
                Console::new().verbatim(&text)?;
            }
        }
        Ok(Outcome::Found)
    }

    /// With `--accept` the baseline has moved already, so a faulty query file is only a warning.
    fn try_queries(
        &self,
        project: &Project,
        earlier: &Arc<Listing>,
        plan: &Arc<Plan>,
    ) -> Result<Option<QueryComparison>> {
        if !queries::has_any(&project.queries) {
            return Ok(None);
        }
        let Pair { old, new } = before_and_after(earlier, plan);
        match compare_queries(&project.queries, &old, &new) {
            Err(error) if self.accept => {
                Console::note(Role::Warning, &error.to_string());
                Ok(None)
            }
            compared => compared.map(Some),
        }
    }
}

impl<'a> Output<'a> {
    fn new(report: &'a TestReport) -> Self {
        let verdict = report.verdict;
        let mut regressions = Vec::new();
        for (regression, place) in verdict.regressions.iter().zip(report.places) {
            let lost = regression.lost_query.as_ref();
            regressions.push(RegressionOutput {
                kind: regression.kind,
                tool: &regression.subject,
                message: report.message(regression),
                file: place.as_ref().map(|place| place.file.as_path()),
                line: place.as_ref().map(|place| place.line),
                query: lost.map(|lost| lost.query.text.as_str()),
                ways: lost
                    .iter()
                    .flat_map(|lost| &lost.ways)
                    .map(|(way, _)| way.word())
                    .collect(),
            });
        }
        let warnings = verdict.new_warnings.iter().map(|finding| WarningOutput {
            kind: finding.kind.name,
            tool: finding.subject(),
            message: &finding.message,
        });
        Self {
            passed: report.is_accepted || regressions.is_empty(),
            accepted: report.is_accepted,
            regressions,
            changes: &verdict.harmless,
            warnings: warnings.collect(),
            looks: report.looks,
            tokens: verdict.tokens,
        }
    }
}

/// `plan` with the baseline's list, and as it is.
fn before_and_after(earlier: &Arc<Listing>, plan: &Arc<Plan>) -> Pair<Arc<Plan>> {
    let setup = baseline::in_place_of_server(earlier, &plan.setup);
    let [old, new] = mask::for_comparison([Arc::new(Plan::following(setup, Some(plan))), plan.clone()]);
    Pair { old, new }
}

fn warn_of_missing_rivals(plan: &Plan) {
    for rival in plan.servers.iter().filter(|server| plan.setup.is_rival(server.name())) {
        if let Some(obstacle) = rival.obstacle() {
            Console::note(
                Role::Dim,
                &format!("The rival {} does not compete: {obstacle}", rival.name()),
            );
        }
    }
}

/// Where the tool of each regression is written. A source that cannot be read only leaves the places unknown.
fn places(project: &Project, plan: &Plan, verdict: &Verdict) -> Vec<Option<FileLine>> {
    if verdict.regressions.is_empty() {
        return Vec::new();
    }
    let codebase = Codebase::of_project(project).ok();
    let locate = |id: &str| {
        let tool = plan.tool(id)?;
        let target = Target::of(tool, Field::Description)?;
        let place = codebase.as_ref()?.locate(&target, &Field::Description.read(tool))?;
        Some(FileLine {
            file: project.path_from_here(&place.file),
            line: place.line,
        })
    };

    let mut known = HashMap::new();
    let mut place_of = |regression: &Regression| {
        let id = regression.tool_now.clone()?;
        known.entry(id).or_insert_with_key(|id| locate(id)).clone()
    };
    verdict.regressions.iter().map(&mut place_of).collect()
}

/// One workflow command for each regression, which GitHub shows beside its line in a pull request.
fn annotations(project: &Project, report: &TestReport) -> String {
    let mut text = String::new();
    for (regression, place) in report.verdict.regressions.iter().zip(report.places) {
        let mut properties = match place {
            Some(place) => format!(
                "file={},line={}",
                escape_property(&in_workspace(&place.file)),
                place.line
            ),
            None => format!("file={}", escape_property(&in_workspace(&project.file))),
        };
        properties += &format!(
            ",title={}",
            escape_property(&format!("toolscope: {}", regression.kind.title()))
        );
        let message = format!("{}: {}", regression.subject, report.message(regression));
        text += &format!("::error {properties}::{}\n", escape(&mask::text(&message)));
    }
    text
}

/// GitHub wants paths from the root of the repository, which need not be the project's folder.
fn in_workspace(file: &Path) -> String {
    let from_workspace = || {
        let workspace = dunce::canonicalize(std::env::var_os("GITHUB_WORKSPACE")?).ok()?;
        Some(dunce::canonicalize(file).ok()?.strip_prefix(workspace).ok()?.to_owned())
    };
    let path = from_workspace().unwrap_or_else(|| file.to_owned());
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

fn escape(text: &str) -> String {
    printable(text).replace('%', "%25")
}

fn escape_property(text: &str) -> String {
    escape(text).replace(':', "%3A").replace(',', "%2C")
}
