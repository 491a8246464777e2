//! `toolscope history`.

mod error;
mod json;

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use self::error::{Suspect, Suspects};
use self::json::{HistoryJson, summary_json};
use super::force::{Force, suggest_force};
use super::{Console, Outcome, Sources, sources};
use crate::engine::history::refused::ReportedError;
use crate::engine::history::{HistoryFormat, RepairScope, SeverityCounts, View};
use crate::engine::input::Setup;
use crate::engine::plan::Plan;
use crate::engine::text::counted;
use crate::io::load::codex_home::codex_home;
use crate::io::load::inputs::Inputs;
use crate::io::reload;
use crate::io::rollout::{self, HistoryReader, LoadedHistory, Repaired, RolloutFile, RolloutSummary};
use crate::ui::report::{self, Page, Role};

/// Show what Codex sends on resuming a session, what is wrong with that, and write a repaired copy
///
/// Sources after FILE are today's tools: calls are held against them, and past searches are run again.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  toolscope history\n  toolscope history --demo\n  \
    toolscope history rollout.jsonl --codex\n  toolscope history rollout.jsonl --repair repaired.jsonl\n  \
    toolscope history --error \"Invalid 'input[212].arguments': string too long\"")]
pub struct Args {
    /// A rollout, a list of items, a captured request or a trace of them, a folder of rollouts, or - for standard input
    /// [default: the sessions of your Codex home]
    file: Option<PathBuf>,
    /// List what Codex sends, not the file as it is written
    #[arg(long)]
    sent: bool,
    /// Find the session and the line behind this error of a provider or of Codex
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    error: Option<String>,
    /// Write a copy without the faults that block a request
    #[arg(long, value_name = "OUT", group = "repairs")]
    repair: Option<PathBuf>,
    /// Repair the file itself, and keep a backup beside it
    #[arg(long, group = "repairs")]
    repair_in_place: bool,
    /// Also repair what only strict providers refuse
    #[arg(long, requires = "repairs")]
    strict: bool,
    /// Also make the repairs that drop content, such as images or another provider's compaction
    #[arg(long, requires = "repairs")]
    lossy: bool,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    sources: Sources,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let inputs = self.sources.named()?;
        let folder = match &self.file {
            Some(folder) if folder.is_dir() => Some(folder.clone()),
            None if !self.sources.flags.demo => Some(codex_home()),
            _ => None,
        };
        let error = self.error.as_deref().map(ReportedError::parse);
        match (folder, error) {
            (Some(folder), Some(error)) => self.search_folder(&folder, inputs, &error),
            (Some(folder), None) => self.summarise(&folder, &base_of(&inputs)?),
            (None, Some(error)) => self.search_file(inputs, &error),
            (None, None) => {
                let (loaded, plan) = self.load(inputs)?;
                self.show(&loaded, plan.as_deref())
            }
        }
    }

    /// Reads the history, and judges it against the other sources if there are any. Without a file, it is the sample's.
    fn load(&self, mut inputs: Inputs) -> Result<(LoadedHistory, Option<Arc<Plan>>)> {
        if let Some(file) = &self.file {
            if inputs.sources.is_empty() {
                let loaded = read(file, &base_of(&inputs)?)?;
                loaded.require_content()?;
                return Ok((loaded, None));
            }
            inputs.sources.insert(0, sources::source(file)?);
        }
        let scene = sources::load(inputs)?;
        let loaded = match (scene.history, &self.file) {
            (Some(loaded), None) => loaded,
            (Some(loaded), Some(file)) if loaded.is_of(file) => loaded,
            (_, Some(file)) => bail!("{} is not a history", file.display()),
            (None, None) => bail!("the sample is not a history"),
        };
        loaded.require_content()?;
        Ok((loaded.with_plan(&scene.plan), Some(scene.plan)))
    }

    fn show(&self, loaded: &LoadedHistory, plan: Option<&Plan>) -> Result<Outcome> {
        let repaired = self.repair(loaded)?;
        if self.sources.flags.format.json {
            Console::new().json(&HistoryJson::new(loaded, repaired))?;
        } else {
            self.print_report(loaded, plan, repaired)?;
        }
        Ok(outcome(&[loaded.history.tally()]))
    }

    fn wants_repair(&self) -> bool {
        self.repair.is_some() || self.repair_in_place
    }

    /// Makes the repair that the flags ask for, if they ask for one.
    fn repair(&self, loaded: &LoadedHistory) -> Result<Option<Repaired>> {
        let scope = RepairScope { strict: self.strict, lossy: self.lossy };
        let repaired = match &self.repair {
            Some(out) => loaded.repair(&self.force.output(out), scope).map_err(suggest_force)?,
            None if self.repair_in_place => loaded.repair_in_place(scope)?,
            None => return Ok(None),
        };
        Ok(Some(repaired))
    }

    fn print_report(&self, loaded: &LoadedHistory, plan: Option<&Plan>, repaired: Option<Repaired>) -> Result<()> {
        let history = &loaded.history;
        let view = if self.sent { View::Sent } else { View::Written };
        let reruns = plan.map(|plan| loaded.reruns(plan)).unwrap_or_default();
        let mut console = self.sources.flags.format.console();
        console.pages(report::history::report(history, view, &reruns, console.width()))?;

        if let Some(repaired) = repaired {
            console.page(Page::of("").append(report::history::repaired(&repaired)))?;
        } else if history.format() != HistoryFormat::Request
            && let Some(scope) = history.repair_scope()
        {
            console.page(&report::history::repair_hint(scope))?;
        }
        Ok(())
    }

    fn search_file(&self, inputs: Inputs, error: &ReportedError) -> Result<Outcome> {
        let (loaded, _) = self.load(inputs)?;
        let file = self
            .file
            .as_deref()
            .unwrap_or(Path::new("--demo"))
            .display()
            .to_string();
        let mut suspects = Suspects::new(error);
        suspects.examine(file.clone(), &loaded);
        self.answer(&suspects, &file)
    }

    /// Looks for the cause of an error in every rollout of a folder, newest first.
    fn search_folder(&self, folder: &Path, inputs: Inputs, error: &ReportedError) -> Result<Outcome> {
        let base = base_of(&inputs)?;
        let plan = if inputs.sources.is_empty() {
            None
        } else {
            Some(sources::load(inputs)?.plan)
        };
        let rollouts = rollout::list(folder);
        let searched = format!("the {} in {}", counted(rollouts.len(), "rollout"), folder.display());

        let mut suspects = Suspects::new(error);
        if error.is_known() {
            read_each(rollouts, &base, |rollout, mut loaded| {
                if let Some(plan) = &plan {
                    loaded = loaded.with_plan(plan);
                }
                suspects.examine(rollout.path.display().to_string(), &loaded);
            });
        }

        if self.wants_repair()
            && let Some(best) = &suspects.best
        {
            ensure!(
                best.culprit.fit.is_exact && suspects.rivals.is_empty(),
                "nothing was repaired, because the error does not single out one session: name its file, such as {}",
                best.file
            );
        }
        self.answer(&suspects, &searched)
    }

    /// Shows the cause of an error, and repairs it or offers to. `searched` says where it was looked for.
    fn answer(&self, suspects: &Suspects, searched: &str) -> Result<Outcome> {
        let Some(suspect @ Suspect { file, loaded, culprit }) = &suspects.best else {
            let json =
                || json!({"items": [], "findings": [], "loaded": [], "repair": null, "error": suspects.to_json()});
            self.sources
                .flags
                .format
                .print(json, || report::history::error::no_culprit(suspects.error, searched))?;
            ensure!(
                !self.wants_repair(),
                "nothing was repaired: leave out --error to repair whatever a file has"
            );
            return Ok(Outcome::Fine);
        };

        let repaired = self.repair(loaded)?;
        let mut console = self.sources.flags.format.console();
        if self.sources.flags.format.json {
            console.json(&HistoryJson::new(loaded, repaired).with_error(suspects.to_json()))?;
            return Ok(Outcome::Found);
        }

        let mut page = report::history::error::culprit(suspects.error, &loaded.history, culprit, file, console.width());
        page.append(report::history::error::other_sessions(&suspects.rivals));
        if let Some(repaired) = repaired {
            page.paragraph(report::history::repaired(&repaired));
        } else if let Some(command) = suspect.repair_command() {
            page.append(report::history::error::offer(&command));
        }
        console.page(&page)?;
        Ok(Outcome::Found)
    }

    /// Prints one row for each rollout in a folder.
    fn summarise(&self, folder: &Path, base: &Setup) -> Result<Outcome> {
        ensure!(
            !self.wants_repair(),
            "--repair takes one rollout: name its file, not a folder"
        );
        let mut summaries = Vec::new();
        read_each(rollout::list(folder), base, |rollout, loaded| {
            summaries.push(RolloutSummary::new(rollout, &loaded));
        });
        if summaries.is_empty() {
            bail!("there is no rollout in {}: name a rollout's file", folder.display());
        }

        let json = || json!({"rollouts": summaries.iter().map(summary_json).collect::<Vec<_>>()});
        self.sources
            .flags
            .format
            .print(json, || report::history::folder(folder, &summaries))?;
        let tallies: Vec<_> = summaries.iter().map(|summary| summary.tally).collect();
        Ok(outcome(&tallies))
    }
}

/// An empty setup with the release to follow.
fn base_of(inputs: &Inputs) -> Result<Setup> {
    Ok(reload::settled_base(inputs, sources::announce_calibration)?)
}

fn outcome(tallies: &[SeverityCounts]) -> Outcome {
    if tallies.iter().any(|tally| tally.errors > 0) {
        Outcome::Found
    } else {
        Outcome::Fine
    }
}

fn read(file: &Path, base: &Setup) -> Result<LoadedHistory> {
    let reader = if file == "-" {
        HistoryReader::from_stdin(base.release)?
    } else {
        HistoryReader::open(file, base.release)?
    };
    let mut reader = reader.with_alternatives(&base.history_variants())?;
    if !io::stderr().is_terminal() {
        return Ok(reader.finish()?);
    }

    let bar = progress_bar(0);
    loop {
        let loaded = reader.advance()?;
        let Some(progress) = loaded.progress else {
            return Ok(loaded);
        };
        bar.update(|state| {
            state.set_len(progress.total);
            state.set_pos(progress.read);
        });
    }
}

/// Reads these rollouts one at a time. One that cannot be read is skipped with a warning.
fn read_each(rollouts: Vec<RolloutFile>, base: &Setup, mut visit: impl FnMut(RolloutFile, LoadedHistory)) {
    let bar = progress_bar(rollouts.iter().map(|rollout| rollout.bytes).sum());
    let variants = base.history_variants();
    for rollout in rollouts {
        bar.inc(rollout.bytes);
        match rollout.load(base.release, &variants) {
            Ok(loaded) => visit(rollout, loaded),
            Err(problem) => bar.suspend(|| Console::note(Role::Warning, &format!("Skipped {problem}"))),
        }
    }
    bar.finish_and_clear();
}

/// A bar that is drawn only on a terminal, and that disappears when it is dropped.
fn progress_bar(total_bytes: u64) -> ProgressBar {
    let template = "Reading {wide_bar} {bytes} of {total_bytes}";
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    ProgressBar::new(total_bytes).with_style(style)
}
