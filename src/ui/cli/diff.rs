//! `toolscope diff`: loads two setups, and prints what differs for the model.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};
use serde::Serialize;

use super::{Console, Outcome, Sources, sources};
use crate::analysis::compare::diff::{Diff, ToolChange, align};
use crate::engine::config::Place;
use crate::engine::input::{ServerSource, ServerState};
use crate::engine::plan::Plan;
use crate::engine::registry::ServerPlan;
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

/// What the flags change for one side only.
struct Variation<'a> {
    release: Option<&'a str>,
    model: Option<&'a str>,
}

impl Variation<'_> {
    fn is_empty(&self) -> bool {
        self.release.is_none() && self.model.is_none()
    }
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let [old, new] = self.plans()?;
        warn_of_losses("OLD", &old);
        warn_of_losses("NEW", &new);
        require_consent(&old)?;
        require_consent(&new)?;

        let [old, new] = mask::for_comparison([old, new]);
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

        if self.sources.flags.markdown {
            Console::new().verbatim(&mask::text(&report::diff::markdown(&diff)))?;
        } else {
            let json = || Output { changes: &diff.changes };
            self.sources.flags.print(json, || report::diff::page(&diff))?;
        }
        Ok(if diff.changes.is_empty() {
            Outcome::Fine
        } else {
            Outcome::Found
        })
    }

    /// The old plan and the new one.
    fn plans(&self) -> Result<[Arc<Plan>; 2]> {
        let old_variation = Variation {
            release: self.old_release.as_deref(),
            model: self.old_model.as_deref(),
        };
        let new_variation = Variation {
            release: self.new_release.as_deref(),
            model: self.new_model.as_deref(),
        };

        let mut shared = self.sources.inputs()?;
        if shared.sources.len() < 2 && old_variation.is_empty() && new_variation.is_empty() {
            bail!("give two sources, or one with --old-release, --new-release, --old-model or --new-model");
        }

        // Positional arguments count before `--codex`, `--demo` and `-- COMMAND`, wherever those stand.
        shared
            .sources
            .sort_by_key(|source| matches!(source, Source::Codex | Source::Demo | Source::Command(_)));
        let old_source = shared.sources.remove(0);
        let new_source = if shared.sources.is_empty() {
            old_source.clone()
        } else {
            shared.sources.remove(0)
        };
        // The name is for the lone server of either side, so `align` applies it.
        let name = shared.name.take();

        let old = load_side(&old_source, &old_variation, &shared)?;
        let new = load_side(&new_source, &new_variation, &shared)?;
        Ok(align::align([old, new], name.as_deref()))
    }
}

fn load_side(source: &Source, variation: &Variation, shared: &Inputs) -> Result<align::Side> {
    let mut inputs = shared.clone();
    inputs.sources.insert(0, source.clone());
    inputs.compared_release = variation.release.map(str::to_owned);
    if let Some(model) = variation.model {
        inputs.settings.push(sources::string_setting("model", model));
    }

    let keeps_release = inputs.requested_release().is_some();
    let plan = sources::load(inputs)?.plan;
    Ok(align::Side {
        lone_server: lone_server(&plan, source),
        plan,
        keeps_release,
    })
}

/// The name of the server that `source` stands for, if the source is one server and nothing more.
fn lone_server(plan: &Plan, source: &Source) -> Option<String> {
    let server = plan
        .servers
        .iter()
        .find(|server| is_whole_source(server, source, plan))?;
    Some(server.name().to_owned())
}

fn is_whole_source(server: &ServerPlan, source: &Source, plan: &Plan) -> bool {
    let Some(known) = &server.server else {
        return false;
    };
    match (source, &known.source) {
        (Source::Path(path), ServerSource::Saved(Some(location))) => location.file == *path && location.path.is_empty(),
        // A registry file on standard input would have added a layer with a name.
        (Source::Stdin(_), ServerSource::Saved(None)) => plan.setup.layers.iter().all(|layer| layer.file.is_none()),
        (Source::Command(_) | Source::Url(_), ServerSource::Live(_)) => !is_defined_in_a_file(server),
        _ => false,
    }
}

fn is_defined_in_a_file(server: &ServerPlan) -> bool {
    let definition = server.config.definition.as_ref();
    definition.is_some_and(|origin| matches!(origin.place, Place::Layer { file: Some(_), .. }))
}

fn warn_of_losses(side: &str, plan: &Plan) {
    for loss in plan.gaps() {
        Console::note(Role::Warning, &format!("In {side}, {loss}"));
    }
}

/// Fails if a server was not allowed to start, because that could hide any change.
fn require_consent(plan: &Plan) -> Result<()> {
    for server in plan.setup.servers.values() {
        if matches!(server.state, ServerState::NeedsConsent) {
            bail!(
                "the tools of {} cannot be compared without --start-servers",
                server.name
            );
        }
    }
    Ok(())
}
