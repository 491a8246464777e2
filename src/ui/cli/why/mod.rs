//! `toolscope why`.

mod json;
pub mod tool_name;

use std::sync::Arc;

use anyhow::{Result, bail};

use super::sources::load_despite_refusals;
use super::{Outcome, Sources};
use crate::analysis::diagnose::bearing::findings_about_unknown;
use crate::analysis::diagnose::check::Finding;
use crate::analysis::diagnose::why::{Subject, Unnamed, other_places, unknown_cause};
use crate::analysis::fix::answer::Answer;
use crate::analysis::fix::whole_setup::promote_one;
use crate::engine::plan::Plan;
use crate::engine::release::{Frontend, Reach};
use crate::engine::text::printable;
use crate::ui::report::why::Room;
use crate::ui::report::{self, Page};
use json::WhyOutput;
use tool_name::name_error;

/// Explain why a tool is where it is, and what would bring it to the model
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  toolscope why tracker/delete_project --demo
  toolscope why web_search
  toolscope why create_issue --query \"report a bug\" lists/

With --start-servers, a server that is turned off is started too, so that its fixes can be proved.
Exit status: 1 if the tool is unreachable.")]
pub struct Args {
    /// A tool's id, its wire, flat, nested or bare name, or a server's name
    tool: String,
    /// Explain how this query fares: the rank, the cut-off, and the words that do nothing
    #[arg(long, value_name = "QUERY")]
    query: Option<String>,
    /// Give every gate a line, even those that pass
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    sources: Sources,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let plan = self.load()?;
        let error = match Subject::named(&plan, &self.tool) {
            Ok(subject) => return self.explain(&plan, &subject),
            Err(error) => error,
        };

        // While some tools are unknown, a name that matches nothing may still be right.
        let Unnamed::Unknown(nearest) = &error else {
            return Err(name_error(&self.tool, &error));
        };
        let findings = findings_about_unknown(&plan, &self.tool);
        let first_finding = findings.first().map(|finding| finding.message.clone());
        if let Some(cause) = unknown_cause(&plan).or(first_finding) {
            return self.report_unknown(&plan, nearest, cause, &findings);
        }

        // Other unseen places are shown too, but they change no exit status.
        if !plan.unseen().is_empty() || !other_places(&plan).is_empty() {
            self.report_unknown(&plan, nearest, "no known tool has this name".into(), &[])?;
        }
        if !plan.unseen().is_empty() {
            bail!(
                "{} is not among the tools that toolscope can see",
                printable(&self.tool)
            );
        }

        let error = name_error(&self.tool, &error);
        if plan.setup.is_users_own() && plan.setup.frontend() != Frontend::AppServer {
            bail!(
                "{error}\nFor a tool of the desktop app or the IDE, pass --frontend app-server or one of their rollouts"
            );
        }
        Err(error)
    }

    /// With `--start-servers`, this also starts the server in question if it is off, so that its fixes can be proved.
    fn load(&self) -> Result<Arc<Plan>> {
        let mut inputs = self.sources.inputs()?;
        let plan = load_despite_refusals(inputs.clone())?.plan;

        if inputs.start_servers
            && let Ok(subject) = Subject::named(&plan, &self.tool)
            && let Some(server) = subject.server(&plan)
            && server.server.is_none()
        {
            inputs.start_anyway = Some(server.name().to_owned());
            return Ok(load_despite_refusals(inputs)?.plan);
        }
        Ok(plan)
    }

    fn explain(&self, plan: &Plan, subject: &Subject) -> Result<Outcome> {
        let answer = Answer::new(plan, subject, self.query.as_deref());
        self.sources
            .flags
            .format
            .print(|| WhyOutput::new(&answer), || self.page(plan, subject, &answer))?;

        if answer.why.reach == Reach::Unreachable {
            return Ok(Outcome::Found);
        }
        Ok(Outcome::Fine)
    }

    fn page(&self, plan: &Plan, subject: &Subject, answer: &Answer) -> Page {
        let mut page = Page::of(report::plan::headline(plan));
        if let Some(query) = &self.query
            && let Some(attempt) = &answer.attempt
        {
            page.paragraph(report::why::attempt(plan, query, attempt));
        }
        let room = if self.all { Room::Full } else { Room::Wide };
        page.paragraph(report::why::gates(plan, subject, &answer.why, &answer.findings, room));
        if answer.attempt.is_none() {
            page.paragraph(report::why::findability(&answer.probes));
        }

        page.paragraph(report::fix::list(&answer.fixes));
        if let Subject::Tool(index) = *subject
            && !plan.setup.is_project_server(plan.tools[index].source())
            && let Some(promotion) = promote_one(plan, index)
        {
            page.paragraph(report::remedies::promotion(&promotion));
        }
        page.paragraph(report::findings::remarks(&answer.findings));
        if let Some(removal) = &answer.removal {
            page.paragraph(report::fix::removal(removal));
        }

        for assumption in plan.assumptions() {
            page.gap().note(assumption);
        }
        page
    }

    fn report_unknown(
        &self,
        plan: &Plan,
        nearest: &[Arc<str>],
        cause: String,
        findings: &[Finding],
    ) -> Result<Outcome> {
        let json = || WhyOutput::unknown(&self.tool, nearest, cause, findings, plan.unseen());
        let page = || report::why::unknown(plan, &self.tool, nearest, findings);
        self.sources.flags.format.print(json, page)?;
        Ok(Outcome::Found)
    }
}
