//! `toolscope history`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use serde::ser::{Error, Serialize, SerializeMap, SerializeSeq, Serializer};
use serde_json::{Value, json};

use super::force::{Force, suggest_force};
use super::{Console, Outcome, Sources, sources};
use crate::engine::history::{Strictness, View};
use crate::engine::plan::Plan;
use crate::engine::release::Release;
use crate::io::load::codex_home::codex_home;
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
        let mut inputs = self.sources.named()?;
        let release = || Ok::<_, anyhow::Error>(reload::base_setup(&inputs)?.release);
        match &self.file {
            Some(folder) if folder.is_dir() => self.summarise(folder, release()?),
            Some(file) if inputs.sources.is_empty() => self.show(&read(file, release()?)?, None),
            None if !self.sources.flags.demo => self.summarise(&codex_home(), release()?),
            file => {
                inputs
                    .sources
                    .splice(..0, file.as_deref().map(sources::source).transpose()?);
                let scene = sources::load(inputs)?;
                let name = file.as_deref().unwrap_or(Path::new("the sample")).display();
                let is_its = |snapshot: &LoadedHistory| file.as_deref().is_none_or(|file| snapshot.is_of(file));
                let snapshot = scene
                    .history
                    .filter(is_its)
                    .with_context(|| format!("{name} is not a history"))?;
                self.show(&snapshot.with_plan(&scene.plan), Some(scene.plan))
            }
        }
    }

    fn show(&self, snapshot: &LoadedHistory, plan: Option<Arc<Plan>>) -> Result<Outcome> {
        snapshot.require_content()?;
        let strictness = if self.strict {
            Strictness::Strict
        } else {
            Strictness::Blocking
        };
        let repaired = self
            .repair
            .as_deref()
            .map(|out| {
                snapshot
                    .repair(&self.force.output(out), strictness)
                    .map_err(suggest_force)
            })
            .transpose()?;
        let mut console = Console::new();
        if self.sources.flags.json {
            console.json(&Output { snapshot, repaired })?;
        } else {
            let view = if self.sent { View::Sent } else { View::Written };
            console.pages(report::history::report(
                snapshot,
                view,
                plan.as_deref(),
                console.width(),
            ))?;
            match repaired {
                Some(repaired) => console.page(Page::new().line("").append(report::history::repaired(&repaired)))?,
                None if snapshot.history.is_repairable() => {
                    console.page(Page::new().line("Add --repair OUT to write a repaired copy."))?
                }
                None => {}
            }
        }
        Ok(if snapshot.history.tally().errors > 0 {
            Outcome::Found
        } else {
            Outcome::Fine
        })
    }

    fn summarise(&self, folder: &Path, release: &'static Release) -> Result<Outcome> {
        ensure!(
            self.repair.is_none(),
            "--repair takes one rollout: name its file, not a folder"
        );
        let listed = rollout::list(folder);
        let bar = progress_bar(listed.iter().map(|rollout| rollout.bytes).sum());
        let summaries = listed.into_iter().filter_map(|rollout| {
            bar.inc(rollout.bytes);
            let skip = |problem: &_| bar.suspend(|| Console::note(Role::Warning, &format!("Skipped {problem}")));
            RolloutSummary::read(rollout, release).inspect_err(skip).ok()
        });
        let summaries: Vec<_> = summaries.collect();
        bar.finish_and_clear();
        ensure!(
            !summaries.is_empty(),
            "there is no rollout in {}: name a rollout's file",
            folder.display()
        );
        let json = || json!({ "rollouts": summaries.iter().map(summary_json).collect::<Vec<_>>() });
        self.sources
            .flags
            .print(json, || report::history::folder(folder, &summaries))?;
        Ok(if summaries.iter().any(|summary| summary.tally.errors > 0) {
            Outcome::Found
        } else {
            Outcome::Fine
        })
    }
}

fn read(file: &Path, release: &'static Release) -> Result<LoadedHistory> {
    let mut reader = if file == "-" {
        HistoryReader::from_stream("standard input", io::stdin(), release)
    } else {
        HistoryReader::open(file, release)
    }?;
    if !io::stderr().is_terminal() {
        return Ok(reader.finish()?);
    }
    let bar = progress_bar(0);
    loop {
        let snapshot = reader.advance()?;
        let Some(progress) = snapshot.progress else {
            return Ok(snapshot);
        };
        bar.update(|state| {
            state.set_len(progress.total);
            state.set_pos(progress.read);
        });
    }
}

/// Drawn only on a terminal, and gone once it is dropped.
fn progress_bar(bytes: u64) -> ProgressBar {
    let style =
        ProgressStyle::with_template("Reading {wide_bar} {bytes} of {total_bytes}").expect("the template is valid");
    ProgressBar::new(bytes).with_style(style)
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

/// Serialises each item as it reads it, since together they may not fit in memory.
struct Output<'a> {
    snapshot: &'a LoadedHistory,
    repaired: Option<Repaired>,
}

struct Items<'a>(&'a LoadedHistory);
struct Findings<'a>(&'a LoadedHistory);

impl Serialize for Output<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let loaded: Vec<_> = self.snapshot.history.loaded().iter().map(ToString::to_string).collect();
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("items", &Items(self.snapshot))?;
        map.serialize_entry("findings", &Findings(self.snapshot))?;
        map.serialize_entry("loaded", &loaded)?;
        map.serialize_entry("repair", &self.repaired)?;
        map.end()
    }
}

impl Serialize for Items<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(None)?;
        self.0
            .sent_items()
            .try_for_each(|item| list.serialize_element(&item.map_err(Error::custom)?))?;
        list.end()
    }
}

impl Serialize for Findings<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.history.findings())
    }
}
