//! `toolscope apply`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use super::{Outcome, Sources, sources};
use crate::analysis::tune::edit::{Edits, Owner, Target};
use crate::analysis::tune::rewrite::{CodePlace, progress_of};
use crate::engine::input::{Server, ServerSource, ServerState};
use crate::engine::text::counted;
use crate::io::file::{read_stdin, read_text};
use crate::io::load::inputs::{Inputs, Source};
use crate::io::write::code::{Codebase, Judged, Proposal, RestartTrial, TrialResult};
use crate::io::write::edits;
use crate::ui::report::{self, Page};
use crate::ui::tui::external_editor;

const HELP: &str = "Without a project, this searches the current folder, and --write needs the server's command.

Examples:
  toolscope apply toolscope-edits.json
  toolscope apply toolscope-edits.json --write
  toolscope apply toolscope-edits.json --write -- python server.py

Exit status: 1 if an edit has no clear place, or if the write was undone.";

/// Carry exported edits into your server's source code
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// A file of edits that the explorer exported, or - for standard input
    edits: PathBuf,
    /// Write the diff, restart the server, and undo the write unless the server lists the new texts
    #[arg(long)]
    write: bool,
    #[command(flatten)]
    sources: Sources,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let edits = self.read_edits()?;
        let mut inputs = self.sources.named_or_project()?;
        let codebase = match &inputs.project {
            Some(project) => Codebase::of_project(project)?,
            None => Codebase::read(inputs.working_folder(), &named_paths(&inputs))?,
        };
        if !self.write {
            let server_name = inputs.project.as_ref().map(|project| project.server_name.as_str());
            let proposal = codebase.propose_pending(&edits, |target| codebase.progress_of(&edits, target, server_name));
            return self.show(&proposal);
        }

        // Rivals have no bearing on the proof, so they are neither read nor started.
        inputs
            .sources
            .retain(|source| matches!(source, Source::Command(_) | Source::Url(_)));
        inputs.runs_project = true;
        if inputs.is_empty() {
            bail!("--write proves an edit by restarting the server: run `toolscope init`, or add `-- COMMAND`");
        }
        if inputs.project.is_none() && inputs.name.is_none() {
            inputs.name = edits
                .iter()
                .find_map(|(target, _)| target.owner.server())
                .map(str::to_owned);
        }
        self.write(&edits, &codebase, inputs)
    }

    fn read_edits(&self) -> Result<Edits> {
        Ok(if self.edits == Path::new("-") {
            edits::import("standard input", &read_stdin()?)?
        } else {
            edits::import(&self.edits.display().to_string(), &read_text(&self.edits)?)?
        })
    }

    fn write(&self, edits: &Edits, codebase: &Codebase, inputs: Inputs) -> Result<Outcome> {
        let plan = sources::load(inputs.clone())?.plan;
        let mut servers = plan.setup.servers.values();
        let server = servers
            .find(|server| matches!(server.source, ServerSource::Live(_)))
            .context("the server was not started, so nothing was written")?;
        require_list(server)?;

        let proposal = codebase.propose_pending(edits, |target| progress_of(edits, target, server));
        if proposal.changes.is_empty() {
            return self.show(&proposal);
        }
        let result = prove(RestartTrial::begin(proposal, &plan.setup.servers)?, &inputs);
        if result.disproof.is_some() && inputs.project.as_ref().is_some_and(|project| project.build.is_some()) {
            // The built files still have the edit.
            sources::settle(inputs)?;
        }

        let output = || output(&result.proposal, Some(&result));
        self.sources
            .flags
            .format
            .print(output, || report::apply::result(&result))?;
        if result.disproof.is_some() {
            return Ok(Outcome::Found);
        }
        self.finish(&result.proposal)
    }

    /// Prints a proposal that has not been written.
    fn show(&self, proposal: &Proposal) -> Result<Outcome> {
        let page = || {
            let mut page = report::apply::proposal(proposal);
            if page.is_empty() {
                return Page::of("The file has no edits.");
            }
            if !proposal.changes.is_empty() {
                let count = counted(proposal.edits.len(), "edit");
                page.gap().note(format!(
                    "Nothing was written. --write makes {count}, and restarts the server as proof."
                ));
            }
            page
        };
        self.sources.flags.format.print(|| output(proposal, None), page)?;
        self.finish(proposal)
    }

    fn finish(&self, proposal: &Proposal) -> Result<Outcome> {
        if proposal.unplaced.is_empty() {
            return Ok(Outcome::Fine);
        }
        let has_person = io::stdin().is_terminal() && io::stdout().is_terminal();
        if self.write && has_person && !self.sources.flags.format.json {
            self.offer_editor(proposal)?;
        }
        Ok(Outcome::Found)
    }

    fn offer_editor(&self, proposal: &Proposal) -> Result<()> {
        let candidates = report::apply::candidates(proposal);
        if candidates.is_empty() {
            return Ok(());
        }
        loop {
            let question = "\nType a number to open that line in your editor, or Enter to stop: ";
            self.sources.flags.format.console().verbatim(question)?;
            let mut answer = String::new();
            io::stdin().read_line(&mut answer)?;
            let number = answer.trim().parse::<usize>().unwrap_or_default();
            let Some(place) = number.checked_sub(1).and_then(|position| candidates.get(position)) else {
                return Ok(());
            };
            external_editor::run_at_line(&proposal.root.join(&place.file), place.line)?;
        }
    }
}

fn named_paths(inputs: &Inputs) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for source in &inputs.sources {
        if let Source::Path(path) = source {
            paths.push(path.clone());
        }
    }
    paths
}

fn require_list(server: &Server) -> Result<()> {
    if server.listing().is_some() {
        return Ok(());
    }
    let reason = match &server.state {
        ServerState::Failed(reason) => reason,
        _ => "gives no list",
    };
    let summary = format!(
        "nothing was written, because even without the edits {} {reason}",
        server.name
    );
    sources::fail_on(std::iter::once(summary).chain(server.complaint().cloned()))
}

/// Restarts the server until the trial is over.
fn prove(mut trial: RestartTrial, inputs: &Inputs) -> TrialResult {
    loop {
        let servers = match sources::settle(inputs.clone()) {
            Ok(scene) => scene.plan.setup.servers.clone(),
            Err(_) => return trial.give_up(),
        };
        match trial.judge(&servers) {
            Judged::Again(next) => trial = next,
            Judged::Done(result) => return result,
        }
    }
}

fn output(proposal: &Proposal, result: Option<&TrialResult>) -> Value {
    let disproof = result.and_then(|result| result.disproof.as_ref());
    let status = match (result, disproof) {
        (None, _) => "ready",
        (Some(_), None) => "written",
        (Some(_), Some(_)) => "undone",
    };

    let mut edits = Vec::new();
    for (target, place) in &proposal.places {
        edits.push(edit_output(target, status, None, std::slice::from_ref(place)));
    }
    for target in &proposal.already_made {
        edits.push(edit_output(target, "already_made", None, &[]));
    }
    for unplaced in &proposal.unplaced {
        let reason = Some(report::apply::doubt(unplaced));
        edits.push(edit_output(&unplaced.target, "unplaced", reason, &unplaced.candidates));
    }
    let not_undone = result.iter().flat_map(|result| &result.not_undone);
    json!({
        "edits": edits,
        "diff": proposal.changes.iter().map(|change| change.diff()).collect::<String>(),
        "written": status == "written",
        "undone_because": disproof.map(report::apply::cause),
        "not_undone": not_undone.map(ToString::to_string).collect::<Vec<_>>(),
    })
}

fn edit_output(target: &Target, status: &str, reason: Option<&str>, places: &[CodePlace]) -> Value {
    let tool = match &target.owner {
        Owner::Server(_) => None,
        tool => Some(tool.to_string()),
    };
    json!({
        "server": target.owner.server(),
        "tool": tool,
        "field": target.field.key(),
        "status": status,
        "reason": reason,
        "places": places,
    })
}
