//! `toolscope diff`.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};
use serde::Serialize;

use super::{Console, Outcome, Sources, sources};
use crate::analysis::compare::diff::{Diff, ToolChange, align};
use crate::engine::config::Place;
use crate::engine::input::{ServerSource, ServerState};
use crate::engine::plan::Plan;
use crate::engine::text::some_of;
use crate::io::load::inputs::{Inputs, Source};
use crate::io::load::queries;
use crate::io::secrets::mask;
use crate::ui::report::{self, Role};

const USAGE: &str = "toolscope diff [OPTIONS] OLD NEW [SOURCE]...
       toolscope diff [OPTIONS] OLD <--codex | -- COMMAND...>
       toolscope diff <--old-release V | --new-release V | --old-model M | --new-model M>... [SOURCE]";
const EXAMPLES: &str = "Sources after OLD and NEW are added to both.

Examples:
  toolscope diff before.json after.json
  toolscope diff tools.json --queries queries.jsonl --markdown -- node server.js
  toolscope diff --old-release 0.149.1";

/// Show what changes for the model between two sources, releases or models
#[derive(clap::Args)]
#[command(override_usage = USAGE, after_help = EXAMPLES)]
pub struct Args {
    /// Also compare the ranks of the tools that these queries expect
    #[arg(long, value_name = "FILE")]
    queries: Option<PathBuf>,
    /// Print Markdown, for a pull request
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    /// The version of Codex for OLD
    #[arg(long, value_name = "VERSION")]
    old_release: Option<String>,
    /// The version of Codex for NEW
    #[arg(long, value_name = "VERSION")]
    new_release: Option<String>,
    /// The model for OLD
    #[arg(long, value_name = "MODEL")]
    old_model: Option<String>,
    /// The model for NEW
    #[arg(long, value_name = "MODEL")]
    new_model: Option<String>,
    #[command(flatten)]
    sources: Sources,
}

#[derive(Serialize)]
struct Output<'a> {
    changes: &'a [ToolChange],
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let [old, new] = mask::for_comparison(self.plans()?);
        let mut diff = Diff::between(&old, &new);
        if let Some(file) = &self.queries {
            let set = queries::read_unresolved(file, &new)?;
            let unknown: Vec<_> = diff.rank(&old, &new, &set.queries).into_iter().collect();
            if !unknown.is_empty() {
                bail!(
                    "{}: neither side has one tool called {}",
                    set.source,
                    some_of(&unknown, 5)
                );
            }
        }
        if self.markdown {
            Console::new().verbatim(&mask::text(&report::diff::markdown(&diff)))?;
        } else {
            self.sources
                .flags
                .print(|| Output { changes: &diff.changes }, || report::diff::page(&diff))?;
        }
        Ok(if diff.changes.is_empty() {
            Outcome::Fine
        } else {
            Outcome::Found
        })
    }

    fn plans(&self) -> Result<[Arc<Plan>; 2]> {
        let mut shared = self.sources.inputs()?;
        // Words come before `--codex` and `-- COMMAND`, wherever those stand.
        shared
            .sources
            .sort_by_key(|source| matches!(source, Source::Codex | Source::Demo | Source::Command(_)));
        let named: Vec<Source> = shared.sources.drain(..shared.sources.len().min(2)).collect();
        let variations = [
            [&self.old_release, &self.old_model],
            [&self.new_release, &self.new_model],
        ];
        if named.len() < 2 && variations.as_flattened().iter().all(|flag| flag.is_none()) {
            bail!("give two sources, or one with --old-release, --new-release, --old-model or --new-model");
        }
        let name = shared.name.take();
        let load = |source: &Source, [release, model]: [&Option<String>; 2]| {
            let mut inputs = Inputs {
                release: release.clone().or(shared.release.clone()),
                ..shared.clone()
            };
            inputs.sources.insert(0, source.clone());
            inputs.settings.extend(
                model
                    .iter()
                    .map(|model| format!("model={}", toml::Value::from(model.as_str()))),
            );
            let keeps_release = inputs.release.is_some();
            let plan = sources::load(inputs)?.plan;
            anyhow::Ok(align::Side {
                lone_server: lone_server(&plan, source),
                plan,
                keeps_release,
            })
        };
        let sides = [
            load(&named[0], variations[0])?,
            load(&named[named.len() - 1], variations[1])?,
        ];
        let plans = align::align(sides, name.as_deref());
        refuse_blind_spots(&plans)?;
        Ok(plans)
    }
}

/// The server that `source` is, if it is one server and no more.
fn lone_server(plan: &Plan, source: &Source) -> Option<String> {
    let is_it = |from: &ServerSource, is_configured: bool| match (source, from) {
        (Source::Path(path), ServerSource::Saved(Some(at))) => at.file == *path && at.path.is_empty(),
        (Source::Stdin(_), ServerSource::Saved(None)) => plan.setup.layers.iter().all(|layer| layer.file.is_none()),
        (Source::Command(_) | Source::Url(_), ServerSource::Live(_)) => !is_configured,
        _ => false,
    };
    let lone = plan.servers.iter().find(|server| {
        let is_configured = server
            .config
            .definition
            .as_ref()
            .is_some_and(|origin| matches!(origin.place, Place::Layer { file: Some(_), .. }));
        server
            .server
            .as_ref()
            .is_some_and(|server| is_it(&server.source, is_configured))
    });
    lone.map(|server| server.name().to_owned())
}

/// A server that was not allowed to start could hide any change.
fn refuse_blind_spots(plans: &[Arc<Plan>; 2]) -> Result<()> {
    for (side, plan) in std::iter::zip(["OLD", "NEW"], plans) {
        plan.losses()
            .iter()
            .for_each(|loss| Console::note(Role::Warning, &format!("In {side}, {loss}")));
    }
    let mut servers = plans.iter().flat_map(|plan| plan.setup.servers.values());
    match servers.find(|server| matches!(server.state, ServerState::NeedsConsent)) {
        Some(server) => bail!(
            "the tools of {} cannot be compared without --start-servers",
            server.name
        ),
        None => Ok(()),
    }
}
