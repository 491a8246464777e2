//! What one scenario showed.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::scenario::{SERVER, Scenario};
use crate::analysis::learn::SeenPlaces;
use crate::engine::wire::{FUNCTIONS, WireName};
use crate::io::codex::verify::{Given, members};

/// What Codex gave the model under one scenario.
pub struct Observation {
    pub scenario: Scenario,
    pub given: Given,
    /// Where each tool is, by its name in scripts. The server's tools are among them.
    pub places: BTreeMap<String, SeenPlaces>,
}

impl Observation {
    pub fn new(scenario: Scenario, given: Given) -> Self {
        let mut places = BTreeMap::<String, SeenPlaces>::new();
        for tool in members(&given.tools) {
            places.entry(tool.name.nested()).or_default().listed = true;
        }
        for tool in members(&given.deferred) {
            places.entry(tool.name.nested()).or_default().indexed = true;
        }
        for (name, _) in given.all_tools.iter().flatten() {
            places.entry(name.clone()).or_default().nested = true;
        }
        Self { scenario, given, places }
    }

    /// The name of every tool that the model can meet.
    pub fn names(&self) -> Vec<WireName> {
        let with_spec = members(&self.given.tools)
            .into_iter()
            .chain(members(&self.given.deferred));
        let mut names: Vec<WireName> = with_spec.map(|tool| tool.name).collect();
        for (nested, places) in &self.places {
            if !places.listed && !places.indexed {
                let (namespace, name) = nested.rsplit_once("__").unwrap_or((FUNCTIONS, nested));
                names.push(WireName::new(namespace, name));
            }
        }
        names
    }

    /// The specs of the server's tools, and their entries in `ALL_TOOLS`.
    pub fn server_tools(&self) -> Value {
        let specs: Vec<&Value> = self
            .given
            .tools
            .iter()
            .filter(|spec| spec["name"].to_string().contains(SERVER))
            .collect();
        let entries: Vec<_> = self
            .given
            .all_tools
            .iter()
            .flatten()
            .filter(|(name, _)| name.contains(SERVER))
            .collect();
        json!([specs, entries])
    }
}

pub fn find<'a>(observations: &'a [Observation], scenario: &Scenario) -> Option<&'a Observation> {
    observations
        .iter()
        .find(|observation| observation.scenario == *scenario)
}

pub fn places_under<'a>(
    observations: &'a [Observation],
    scenario: &Scenario,
) -> Option<&'a BTreeMap<String, SeenPlaces>> {
    Some(&find(observations, scenario)?.places)
}
