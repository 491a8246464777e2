//! What a history is held against: the tools that Codex has now, and how much of an output its model reads.

use super::names::Names;
use crate::engine::code_mode::OutputLimits;
use crate::engine::history::read::log::Log;
use crate::engine::plan::Plan;
use crate::engine::release::{Catalog, Model, Truncation};

pub struct CurrentTools {
    /// The tools that Codex would route a call to, if a setup was given.
    pub registry: Option<Names>,
    pub outputs: OutputLimits,
}

impl CurrentTools {
    /// Without a setup, the session goes on with its own model.
    pub fn assumed(log: &Log) -> Self {
        let catalog = Catalog { models: log.release.models.clone() };
        let policy = log.session.model.as_deref().map_or(Truncation::default(), |name| {
            catalog.find(name).unwrap_or(&Model::fallback(name)).truncation_policy
        });
        Self {
            registry: None,
            outputs: OutputLimits::of_model(policy),
        }
    }

    pub fn of(plan: &Plan) -> Self {
        let registered = plan
            .tools
            .iter()
            .filter(|tool| tool.is_registered())
            .map(|tool| tool.name.clone());
        Self {
            registry: Some(registered.collect()),
            outputs: OutputLimits::of_model(plan.config.truncation),
        }
    }
}
