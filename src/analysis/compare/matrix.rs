//! Counts the reach of the tools of each source, for each model.

use indexmap::{IndexMap, IndexSet};

use crate::analysis::what_if::effects::{ReachCounts, replan};
use crate::analysis::what_if::settings_change::SettingsChange;
use crate::analysis::what_if::switches::{UNKNOWN_MODEL, current_model};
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
    /// There is one cell for each source. It is empty for a server whose tools are unknown.
    pub cells: Vec<ReachCounts>,
}

pub fn matrix(plan: &Plan) -> Matrix {
    let current = current_model(plan);
    let offered = plan.config.model.catalog.offered();
    let mut models: IndexSet<&str> = offered.iter().map(|model| model.slug.as_str()).collect();
    models.extend([current, UNKNOWN_MODEL]);

    let mut columns: Vec<ModelGroup> = Vec::new();
    for model in models {
        let with_model = replan(plan, &SettingsChange::set(&plan.config, &["model"], model).what_if());
        let mode = with_model.config.mode.value;
        let cells: Vec<ReachCounts> = counts_by_source(&with_model).into_values().collect();

        let has_current_model = model == current;
        match columns
            .iter_mut()
            .find(|group| group.mode == mode && group.cells == cells)
        {
            Some(group) => {
                group.models.push(model.to_owned());
                group.has_current_model |= has_current_model;
            }
            None => columns.push(ModelGroup {
                models: vec![model.to_owned()],
                mode,
                has_current_model,
                cells,
            }),
        }
    }

    let sources = counts_by_source(plan).into_keys().map(str::to_owned).collect();
    Matrix { sources, columns }
}

fn counts_by_source(plan: &Plan) -> IndexMap<&str, ReachCounts> {
    let mut sources = IndexMap::new();
    for server in plan.servers.iter() {
        sources.insert(server.name(), ReachCounts::new());
    }
    for tool in plan.tools.iter().filter(|tool| !tool.is_builtin()) {
        let counts = sources.entry(tool.source()).or_default();
        *counts.entry(tool.reach()).or_default() += 1;
    }
    sources
}
