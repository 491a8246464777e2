//! What a history is judged against: the tools that Codex has now, its model's limits, and its provider.

use super::destination::{ConfiguredProvider, Recipient};
use super::names::ToolNames;
use crate::engine::code_mode::OutputLimits;
use crate::engine::history::read::log::Log;
use crate::engine::plan::Plan;
use crate::engine::release::{Catalog, Model, Release, Truncation};

#[derive(Clone)]
pub struct CurrentTools {
    /// The tools to which Codex would route a call, if a setup was given.
    pub registry: Option<ToolNames>,
    pub output_limits: OutputLimits,
    pub destination: Recipient,
}

impl CurrentTools {
    /// Without a setup, the session is assumed to go on with its own model.
    pub fn assumed(log: &Log) -> Self {
        let truncation = match &log.session.model {
            Some(model) => truncation_of(model, log.release),
            None => Truncation::default(),
        };
        Self {
            registry: None,
            output_limits: OutputLimits::of_model(truncation),
            destination: Recipient::default(),
        }
    }

    pub fn of(plan: &Plan) -> Self {
        let registered = plan.tools.iter().filter(|tool| tool.is_registered());
        Self {
            registry: Some(registered.map(|tool| tool.name.clone()).collect()),
            output_limits: OutputLimits::of_model(plan.config.truncation),
            destination: Recipient {
                configured: ConfiguredProvider::of(&plan.config, plan.setup.release),
                enforced: Vec::new(),
            },
        }
    }
}

fn truncation_of(model_name: &str, release: &Release) -> Truncation {
    let catalog = Catalog { models: release.models.clone() };
    match catalog.find(model_name) {
        Some(model) => model.truncation_policy,
        None => Model::fallback(model_name).truncation_policy,
    }
}
