//! The reach of each source of tools, across the models.

use indexmap::IndexMap;

use crate::analysis::what_if::effects::ReachCounts;
use crate::analysis::what_if::settings_change::SettingsChange;
use crate::analysis::what_if::switches::UNKNOWN_MODEL;
use crate::engine::plan::Plan;
use crate::engine::release::Mode;

pub struct Matrix {
    /// The servers, then any other source that is not Codex itself.
    pub sources: Vec<String>,
    pub columns: Vec<ModelGroup>,
}

/// Models that treat every source alike.
pub struct ModelGroup {
    pub models: Vec<String>,
    pub mode: Mode,
    pub has_current_model: bool,
    /// One for each source. A server whose tools are unknown has an empty one.
    pub cells: Vec<ReachCounts>,
}

pub fn matrix(plan: &Plan) -> Matrix {
    let chosen = &plan.config.model;
    let current = if chosen.in_catalog {
        &chosen.facts.slug
    } else {
        UNKNOWN_MODEL
    };
    let mut names: indexmap::IndexSet<&str> = chosen
        .catalog
        .offered()
        .iter()
        .map(|model| model.slug.as_str())
        .collect();
    names.extend([current, UNKNOWN_MODEL]);

    let mut columns = IndexMap::<_, Vec<String>>::new();
    for name in names {
        let other = Plan::new(
            SettingsChange::set(&plan.config, &["model"], name)
                .what_if()
                .apply(&plan.setup),
        );
        let cells: Vec<ReachCounts> = tallies(&other).into_values().collect();
        columns
            .entry((other.config.mode.value, cells))
            .or_default()
            .push(name.to_owned());
    }
    let column = |((mode, cells), models): (_, Vec<String>)| {
        let has_current_model = models.iter().any(|model| model == current);
        ModelGroup { models, mode, has_current_model, cells }
    };
    Matrix {
        sources: tallies(plan).into_keys().map(str::to_owned).collect(),
        columns: columns.into_iter().map(column).collect(),
    }
}

pub fn tallies(plan: &Plan) -> IndexMap<&str, ReachCounts> {
    let mut sources: IndexMap<&str, ReachCounts> = plan
        .servers
        .iter()
        .map(|server| (server.name(), ReachCounts::new()))
        .collect();
    for tool in plan.tools.iter().filter(|tool| !tool.is_builtin()) {
        *sources
            .entry(tool.source())
            .or_default()
            .entry(tool.reach())
            .or_default() += 1;
    }
    sources
}
