//! Everything that a setup loses on its way to the model, as one finding for each tool or setting.

mod discovery;
mod dynamic;
pub mod kind;
mod provider;
mod servers;
mod settings;
mod tools;

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexMap;

pub use kind::FindingKind;

use crate::analysis::what_if::settings_change::SettingsChange;
use crate::engine::config::Place;
use crate::engine::input::LayerKind;
use crate::engine::plan::Plan;
use crate::engine::registry::{Reason, ServerPlan, Tool, ToolIndex};

#[derive(Clone, Debug)]
pub struct Finding {
    pub kind: &'static FindingKind,
    /// The server, or another source of tools.
    pub source: Option<String>,
    pub tool: Option<Arc<str>>,
    /// Does not repeat the tool's id.
    pub message: String,
    /// The message in a few words, for a list of many.
    pub brief: String,
    /// How bad it is among those of its kind.
    pub weight: usize,
    /// The settings that avoid it.
    pub change: Option<SettingsChange>,
}

pub struct Findings {
    /// Most serious first; those of one kind together, the weightiest first.
    pub all: Vec<Finding>,
    /// The plan for the other kind of model, if that was checked too.
    pub other_plan: Option<Arc<Plan>>,
}

/// Leaves out the `allowed` kinds. This plans several times and counts tokens, so it belongs on a background thread.
pub fn find_all(plan: &Arc<Plan>, allowed: &[&FindingKind]) -> Findings {
    let mut findings = [
        settings::check,
        servers::check,
        tools::check,
        dynamic::check,
        provider::check,
        discovery::check,
    ]
    .iter()
    .flat_map(|check| check(plan))
    .collect::<Vec<_>>();
    let other = is_bare(plan)
        .then(|| plan.for_way(plan.way().other()))
        .filter(|(_, differs)| *differs);
    let other = other.map(|(other, _)| other);
    if let Some(other) = &other {
        add_for_other_model(&mut findings, other);
    }
    findings.retain(|finding| !allowed.contains(&finding.kind));
    findings.sort_by_cached_key(|finding| {
        (
            Reverse(finding.kind.severity),
            finding.kind.rank(),
            Reverse(finding.weight),
        )
    });
    Findings { all: findings, other_plan: other }
}

/// Whether the tools came without a config, so that nobody has chosen a model.
fn is_bare(plan: &Plan) -> bool {
    matches!(
        plan.config.model.name.origin.place,
        Place::Layer { kind: LayerKind::Assumed, .. }
    )
}

fn add_for_other_model(findings: &mut Vec<Finding>, other: &Plan) {
    let identity = |finding: &Finding| (finding.kind.name, finding.source.clone(), finding.tool.clone());
    let known: HashSet<_> = findings.iter().map(identity).collect();
    let model = &other.config.model.name.value;
    let more = tools::fates(other).into_iter().chain(discovery::check(other));
    let more = more.filter(|finding| !known.contains(&identity(finding)));
    findings.extend(more.map(|finding| Finding {
        message: format!("with {model}, {}", finding.message),
        ..finding
    }));
}

/// The findings of each source, the source with the most first.
pub fn by_source(findings: &[Finding]) -> Vec<(&str, Vec<&Finding>)> {
    let mut sources = IndexMap::<&str, Vec<&Finding>>::new();
    for finding in findings {
        sources
            .entry(finding.source.as_deref().unwrap_or_default())
            .or_default()
            .push(finding);
    }
    let mut sources = Vec::from_iter(sources);
    sources.sort_by_key(|(_, findings)| Reverse(findings.len()));
    sources
}

impl Finding {
    fn new(kind: &'static FindingKind, message: impl ToString) -> Self {
        let message = message.to_string();
        Self {
            kind,
            source: None,
            tool: None,
            message,
            brief: String::new(),
            weight: 0,
            change: None,
        }
    }

    fn of_server(kind: &'static FindingKind, server: &ServerPlan, message: impl ToString) -> Self {
        Self {
            source: Some(server.name().to_owned()),
            ..Self::new(kind, message)
        }
    }

    fn of_tool(kind: &'static FindingKind, tool: &Tool, message: impl ToString) -> Self {
        Self {
            source: Some(tool.source().to_owned()),
            tool: Some(tool.id.clone()),
            ..Self::new(kind, message)
        }
    }

    fn in_brief(self, brief: impl ToString, weight: usize) -> Self {
        Self { brief: brief.to_string(), weight, ..self }
    }

    fn avoided_by(self, change: impl Into<Option<SettingsChange>>) -> Self {
        Self { change: change.into(), ..self }
    }

    /// What it is about: a tool, a source, or else nothing in particular.
    pub fn subject(&self) -> Option<&str> {
        self.tool.as_deref().or(self.source.as_deref())
    }
}

/// The registered tools of each server that has any.
fn tools_by_server(plan: &Plan) -> Vec<(&ServerPlan, Vec<ToolIndex>)> {
    let mut servers = IndexMap::<&str, (&ServerPlan, Vec<ToolIndex>)>::new();
    for (at, tool) in ToolIndex::enumerate(&plan.tools).filter(|(_, tool)| tool.is_registered()) {
        if let Some(server) = tool.server() {
            servers.entry(server.name()).or_insert((server, Vec::new())).1.push(at);
        }
    }
    servers.into_values().collect()
}

/// A reason with the place of its setting, and the setting itself unless the reason names it.
fn cited(reason: &Reason) -> String {
    let text = reason.to_string();
    match reason.origin() {
        Some(origin) if origin.value.is_array() => format!("{text} ({})", origin.place),
        Some(origin) => format!("{text}: {origin}"),
        None => text,
    }
}
