//! `toolscope diff`: loads two setups, and prints what differs for the model.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};
use serde::Serialize;

use super::{Console, Outcome, Sources, sources};
use crate::analysis::compare::diff::{Diff, LookTotals, ToolChange, align};
use crate::analysis::compare::queries::QueryComparison;
use crate::analysis::tune::queries::Query;
use crate::engine::config::Place;
use crate::engine::input::{Problem, ServerSource, ServerState, Setup};
use crate::engine::plan::Plan;
use crate::engine::registry::ServerPlan;
use crate::engine::release::Release;
use crate::engine::text::some_of;
use crate::io::load::inputs::{Inputs, Source};
use crate::io::load::{baseline, queries};
use crate::io::secrets::mask;
use crate::ui::report::{self, Role};

const USAGE: &str = "toolscope diff [OPTIONS] OLD NEW [SOURCE]...
       toolscope diff [OPTIONS] OLD [RIVAL]... -- COMMAND...
       toolscope diff [OPTIONS] OLD --codex
       toolscope diff <--old-release V | --new-release V | --old-model M | --new-model M>... [SOURCE]";
const EXAMPLES: &str =
    "Sources after OLD and NEW are added to both. In a project, OLD is the baseline and NEW is your server.

Examples:
  toolscope diff before.json after.json
  toolscope diff tools.json --queries queries.jsonl --markdown -- node server.js
  toolscope diff --old-release 0.149.1";

/// Show what changes for the model between two sources, releases or models
#[derive(clap::Args)]
#[command(override_usage = USAGE, after_help = EXAMPLES)]
pub struct Args {
    /// Also compare what these queries find, by search and by filter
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
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    looks: &'a [LookTotals],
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

    fn plan(&self, mut setup: Setup) -> Result<Arc<Plan>> {
        if let Some(version) = self.release {
            if Release::nearest(version).is_none() {
                bail!("{version} is not a version of Codex, such as {}", setup.version());
            }
            setup.follow_version(version);
        }
        if let Some(model) = self.model {
            setup = setup.with_settings(&[sources::string_setting("model", model)])?;
        }
        Ok(Arc::new(Plan::new(setup)))
    }
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let inputs = self.sources.inputs()?;
        let queries_file = match &inputs.project {
            Some(project) if self.queries.is_none() && queries::has_any(&project.queries) => {
                Some(project.queries.clone())
            }
            _ => self.queries.clone(),
        };
        let [old, new] = self.plans(inputs)?;
        warn_of_losses("OLD", &old);
        warn_of_losses("NEW", &new);
        require_consent(&old)?;
        require_consent(&new)?;

        let [old, new] = mask::for_comparison([old, new]);
        let mut diff = Diff::between(&old, &new);
        if let Some(file) = &queries_file {
            diff.add_queries(&compare_queries(file, &old, &new)?);
        }

        if self.sources.flags.format.markdown {
            Console::new().verbatim(&mask::text(&report::diff::markdown(&diff)))?;
        } else {
            let json = || Output { changes: &diff.changes, looks: &diff.looks };
            self.sources.flags.format.print(json, || report::diff::page(&diff))?;
        }
        Ok(if diff.changes.is_empty() {
            Outcome::Fine
        } else {
            Outcome::Found
        })
    }

    /// The old plan and the new one.
    fn plans(&self, mut shared: Inputs) -> Result<[Arc<Plan>; 2]> {
        let old_variation = Variation {
            release: self.old_release.as_deref(),
            model: self.old_model.as_deref(),
        };
        let new_variation = Variation {
            release: self.new_release.as_deref(),
            model: self.new_model.as_deref(),
        };

        let varies = !old_variation.is_empty() || !new_variation.is_empty();
        if let Some(project) = shared.project.clone() {
            let setup = sources::load(shared)?.plan.setup.clone();
            let old_setup = if varies {
                setup.clone()
            } else {
                baseline::in_place_of_server(&baseline::read(&project)?, &setup)
            };
            return Ok([old_variation.plan(old_setup)?, new_variation.plan(setup)?]);
        }
        if let Some([old, new]) = with_live_server_as_new(&shared)? {
            return Ok([old_variation.plan(old)?, new_variation.plan(new)?]);
        }
        if shared.sources.len() < 2 && !varies {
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

/// Tries the queries of a file on both plans. A tool may go by its name in either.
pub(super) fn compare_queries(file: &Path, old: &Arc<Plan>, new: &Arc<Plan>) -> Result<QueryComparison> {
    let set = queries::read_unresolved(file, new)?;
    QueryComparison::new(old, new, &set.queries).map_err(|unknown| {
        let has_unknown = |query: &&Query| query.expect.iter().any(|name| unknown.contains(name));
        let line = set.queries.iter().find(has_unknown).map(|query| query.line);
        let names = some_of(&Vec::from_iter(&unknown), 5);
        let message = format!("neither side has one tool called {names}: correct or remove its queries");
        Problem::new(&set.source, message).on_line(line).into()
    })
}

/// The two setups for `diff OLD RIVALS... -- COMMAND`. Returns `None` for any other form, and for a live server that is
/// not a later version of one in OLD, and so is added to both of two other sources.
fn with_live_server_as_new(inputs: &Inputs) -> Result<Option<[Setup; 2]>> {
    let live_sources: Vec<&Source> = inputs.sources.iter().filter(|source| source.is_live()).collect();
    let is_saved = |source: &Source| matches!(source, Source::Path(_) | Source::Stdin(_));
    let (Some(position), [live_source], 3..) = (
        inputs.sources.iter().position(is_saved),
        &live_sources[..],
        inputs.sources.len(),
    ) else {
        return Ok(None);
    };

    let mut new_inputs = inputs.clone();
    let old_source = new_inputs.sources.remove(position);
    let only_old = Inputs { sources: Vec::new(), name: None, ..inputs.clone() };
    let old = load_side(&old_source, &Variation { release: None, model: None }, &only_old)?;
    let new = sources::load(new_inputs)?.plan;
    let Some(live) = lone_server(&new, live_source) else {
        return Ok(None);
    };
    Ok(align::beside_rivals(&old, &new, &live, inputs.name.is_some()))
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
pub(super) fn require_consent(plan: &Plan) -> Result<()> {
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
