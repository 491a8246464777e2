//! `toolscope history`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use serde::ser::{Error, SerializeSeq};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::force::{Force, suggest_force};
use super::{Console, Outcome, Sources, sources};
use crate::engine::history::{SeverityCounts, Strictness, View};
use crate::engine::plan::Plan;
use crate::engine::release::Release;
use crate::io::load::codex_home::codex_home;
use crate::io::load::inputs::Inputs;
use crate::io::reload;
use crate::io::rollout::{self, HistoryReader, LoadedHistory, Repaired, RolloutSummary};
use crate::ui::report::{self, Page, Role};

/// Show what Codex sends on resuming a session, what is wrong with that, and write a repaired copy
///
/// Sources after FILE are today's tools: calls are held against them, and past searches are run again.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  toolscope history\n  toolscope history --demo\n  \
    toolscope history rollout.jsonl --codex\n  toolscope history rollout.jsonl --repair repaired.jsonl")]
pub struct Args {
    /// A rollout, a list of items, a captured request, a folder of rollouts, or - for standard input
    /// [default: the sessions of your Codex home]
    file: Option<PathBuf>,
    /// List what Codex sends, not the file as it is written
    #[arg(long)]
    sent: bool,
    /// Write a copy without the faults that block a request
    #[arg(long, value_name = "OUT")]
    repair: Option<PathBuf>,
    /// Also repair what only strict providers refuse
    #[arg(long, requires = "repair")]
    strict: bool,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    sources: Sources,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let inputs = self.sources.named()?;
        match &self.file {
            Some(folder) if folder.is_dir() => self.summarise(folder, release_of(&inputs)?),
            None if !self.sources.flags.demo => self.summarise(&codex_home(), release_of(&inputs)?),
            Some(file) if inputs.sources.is_empty() => self.show(&read(file, release_of(&inputs)?)?, None),
            _ => self.show_with_sources(inputs),
        }
    }

    /// Shows the history against the tools of the other sources. Without a file, the history is the sample's.
    fn show_with_sources(&self, mut inputs: Inputs) -> Result<Outcome> {
        if let Some(file) = &self.file {
            inputs.sources.insert(0, sources::source(file)?);
        }
        let scene = sources::load(inputs)?;
        let loaded = match (scene.history, &self.file) {
            (Some(loaded), None) => loaded,
            (Some(loaded), Some(file)) if loaded.is_of(file) => loaded,
            (_, Some(file)) => bail!("{} is not a history", file.display()),
            (None, None) => bail!("the sample is not a history"),
        };
        self.show(&loaded.with_plan(&scene.plan), Some(&scene.plan))
    }

    fn show(&self, loaded: &LoadedHistory, plan: Option<&Plan>) -> Result<Outcome> {
        loaded.require_content()?;
        let repaired = self.write_repaired_copy(loaded)?;
        if self.sources.flags.json {
            Console::new().json(&HistoryJson::new(loaded, repaired))?;
        } else {
            self.print_report(loaded, plan, repaired)?;
        }
        Ok(outcome(&[loaded.history.tally()]))
    }

    fn write_repaired_copy(&self, loaded: &LoadedHistory) -> Result<Option<Repaired>> {
        let Some(out) = &self.repair else {
            return Ok(None);
        };
        let strictness = if self.strict {
            Strictness::Strict
        } else {
            Strictness::Blocking
        };
        let repaired = loaded
            .repair(&self.force.output(out), strictness)
            .map_err(suggest_force)?;
        Ok(Some(repaired))
    }

    fn print_report(&self, loaded: &LoadedHistory, plan: Option<&Plan>, repaired: Option<Repaired>) -> Result<()> {
        let view = if self.sent { View::Sent } else { View::Written };
        let reruns = plan.map(|plan| loaded.reruns(plan)).unwrap_or_default();
        let mut console = self.sources.flags.console();
        console.pages(report::history::report(&loaded.history, view, &reruns, console.width()))?;

        if let Some(repaired) = repaired {
            console.page(Page::of("").append(report::history::repaired(&repaired)))?;
        } else if loaded.history.is_repairable() {
            console.page(&Page::of("Add --repair OUT to write a repaired copy."))?;
        }
        Ok(())
    }

    /// Prints one row for each rollout in a folder.
    fn summarise(&self, folder: &Path, release: &'static Release) -> Result<Outcome> {
        ensure!(
            self.repair.is_none(),
            "--repair takes one rollout: name its file, not a folder"
        );
        let summaries = read_folder(folder, release);
        if summaries.is_empty() {
            bail!("there is no rollout in {}: name a rollout's file", folder.display());
        }

        let json = || json!({"rollouts": summaries.iter().map(summary_json).collect::<Vec<_>>()});
        self.sources
            .flags
            .print(json, || report::history::folder(folder, &summaries))?;
        let tallies: Vec<_> = summaries.iter().map(|summary| summary.tally).collect();
        Ok(outcome(&tallies))
    }
}

fn release_of(inputs: &Inputs) -> Result<&'static Release> {
    Ok(reload::base_setup(inputs)?.release)
}

fn outcome(tallies: &[SeverityCounts]) -> Outcome {
    if tallies.iter().any(|tally| tally.errors > 0) {
        Outcome::Found
    } else {
        Outcome::Fine
    }
}

fn read(file: &Path, release: &'static Release) -> Result<LoadedHistory> {
    let mut reader = if file == "-" {
        HistoryReader::from_stdin(release)?
    } else {
        HistoryReader::open(file, release)?
    };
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

/// Reads every rollout in a folder. One that cannot be read is skipped with a warning.
fn read_folder(folder: &Path, release: &'static Release) -> Vec<RolloutSummary> {
    let rollouts = rollout::list(folder);
    let bar = progress_bar(rollouts.iter().map(|rollout| rollout.bytes).sum());
    let mut summaries = Vec::new();
    for rollout in rollouts {
        bar.inc(rollout.bytes);
        match RolloutSummary::read(rollout, release) {
            Ok(summary) => summaries.push(summary),
            Err(problem) => bar.suspend(|| Console::note(Role::Warning, &format!("Skipped {problem}"))),
        }
    }
    bar.finish_and_clear();
    summaries
}

/// A bar that is drawn only on a terminal, and that disappears when it is dropped.
fn progress_bar(total_bytes: u64) -> ProgressBar {
    let template = "Reading {wide_bar} {bytes} of {total_bytes}";
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    ProgressBar::new(total_bytes).with_style(style)
}

fn summary_json(RolloutSummary { rollout, items, tally }: &RolloutSummary) -> Value {
    json!({
        "path": rollout.path.to_string_lossy(),
        "thread": rollout.session.id,
        "cwd": rollout.session.cwd,
        "first_message": rollout.first_message,
        "items": items,
        "errors": tally.errors,
        "warnings": tally.warnings,
    })
}

/// The JSON for one history. Its items and findings may not fit in memory together, so they are made one at a time.
#[derive(Serialize)]
struct HistoryJson<'a> {
    #[serde(serialize_with = "serialize_items")]
    items: &'a LoadedHistory,
    #[serde(serialize_with = "serialize_findings")]
    findings: &'a LoadedHistory,
    loaded: Vec<String>,
    repair: Option<Repaired>,
}

impl<'a> HistoryJson<'a> {
    fn new(loaded: &'a LoadedHistory, repair: Option<Repaired>) -> Self {
        let tools = loaded.history.loaded().iter().map(ToString::to_string).collect();
        Self {
            items: loaded,
            findings: loaded,
            loaded: tools,
            repair,
        }
    }
}

fn serialize_items<S: Serializer>(loaded: &LoadedHistory, serializer: S) -> Result<S::Ok, S::Error> {
    let mut list = serializer.serialize_seq(None)?;
    for item in loaded.sent_items() {
        list.serialize_element(&item.map_err(Error::custom)?)?;
    }
    list.end()
}

fn serialize_findings<S: Serializer>(loaded: &LoadedHistory, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(loaded.history.findings())
}
