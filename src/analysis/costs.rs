//! What each server, app and plugin costs in tokens, and the settings that would save them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use super::fix::summary::LookCost;
use super::what_if::settings_change::SettingsChange;
use crate::engine::plan::Plan;
use crate::engine::plan::cost::ServerCost;
use crate::engine::registry::{Reason, ServerPlan, Tool};

pub struct Costs {
    /// The tokens of all the tools in a request.
    pub request: usize,
    /// The part of that which no server accounts for: Codex's own tools, and any that a client or a registry file adds.
    pub others: usize,
    /// The dearest comes first.
    pub sources: Vec<SourceCost>,
    pub plugins: Vec<PluginCost>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SourceKind {
    Server,
    App,
    /// A server that a plugin brings.
    Plugin,
}

pub struct SourceCost {
    pub name: String,
    pub kind: SourceKind,
    pub plugin: Option<String>,
    pub tools: usize,
    /// What it adds to every request.
    pub up_front: usize,
    /// What it would add if the request showed all of its tools.
    pub if_listed: usize,
    /// What the model reads to find one of its tools, if it has to look for any. That includes other sources' tools.
    pub look: Option<usize>,
    pub deferral: Option<Deferral>,
    pub removal: Option<SettingsChange>,
}

/// A setting that takes a source's tools out of the request, and leaves them for the model to find.
pub struct Deferral {
    pub change: SettingsChange,
    /// The tokens that each request is then shorter by.
    pub saving: usize,
}

/// The sum over one plugin's servers.
pub struct PluginCost {
    pub name: String,
    pub servers: Vec<String>,
    pub up_front: usize,
    pub removal: Option<SettingsChange>,
}

impl Costs {
    /// This counts tokens and plans again, so it belongs on a background thread.
    pub fn of(plan: &Plan) -> Self {
        let request = plan.request_tokens();
        let mut sources = Vec::new();
        for cost in plan.server_costs() {
            if let Some(server) = plan.server(&cost.name) {
                sources.push(SourceCost::new(plan, server, cost));
            }
        }
        sources.sort_by_key(|source| Reverse((source.up_front, source.if_listed)));

        let of_sources: usize = sources.iter().map(|source| source.up_front).sum();
        Self {
            request,
            others: request.saturating_sub(of_sources),
            plugins: plugin_costs(plan, &sources),
            sources,
        }
    }
}

impl SourceCost {
    fn new(plan: &Plan, server: &ServerPlan, cost: ServerCost) -> Self {
        let kind = if server.connector().is_some() {
            SourceKind::App
        } else if server.config.plugin.is_some() {
            SourceKind::Plugin
        } else {
            SourceKind::Server
        };
        // A registry file may call a list an app's or a plugin's, without the id by which Codex's settings know that.
        let has_settings = kind == SourceKind::Server || server.config.table[0] != "mcp_servers";
        let tools: Vec<&Tool> = plan
            .positions_of(server.name())
            .map(|position| &plan.tools[position])
            .collect();
        let removal = SettingsChange::on_server(&plan.config, &server.config, "enabled", false);
        Self {
            kind,
            plugin: server.config.plugin.clone(),
            tools: cost.tools,
            up_front: cost.now,
            if_listed: cost.up_front,
            look: LookCost::median(plan, &tools),
            deferral: deferral(plan, server, &tools, cost.now),
            removal: Some(removal).filter(|change| has_settings && !change.is_overruled(&plan.config)),
            name: cost.name,
        }
    }
}

/// Takes back the settings that keep the tools up front. A new plan has to show that the model can still reach them.
fn deferral(plan: &Plan, server: &ServerPlan, tools: &[&Tool], tokens_now: usize) -> Option<Deferral> {
    let config = &plan.config;
    let tool = tools.iter().find(|tool| tool.reach().is_up_front())?;
    let mut change = SettingsChange::default();
    for step in &tool.steps {
        let undoing = match &step.reason {
            Reason::Omitted(origin) => SettingsChange::set(config, &origin.path, Value::Array(Vec::new())),
            Reason::DirectOnly(origin) => {
                let mut namespaces = origin.value.as_array().cloned().unwrap_or_default();
                namespaces.retain(|namespace| *namespace != *tool.name.namespace);
                SettingsChange::set(config, &origin.path, namespaces)
            }
            _ => continue,
        };
        change = change.and(&undoing);
    }
    if change.is_empty() || change.is_overruled(config) {
        return None;
    }

    let changed = Plan::following(change.what_if().apply(&plan.setup), Some(plan));
    let placement = changed.tool(&tool.id)?.placement;
    if placement.reach().is_up_front() || !(placement.searchable || placement.scriptable) {
        return None;
    }
    let saving = tokens_now.checked_sub(changed.tokens_of_server(server.name()))?;
    Some(Deferral { change, saving })
}

fn plugin_costs(plan: &Plan, sources: &[SourceCost]) -> Vec<PluginCost> {
    let mut plugins = BTreeMap::<&str, PluginCost>::new();
    for source in sources {
        let Some(name) = &source.plugin else { continue };
        let plugin = plugins.entry(name).or_insert_with(|| PluginCost {
            name: name.clone(),
            servers: Vec::new(),
            up_front: 0,
            removal: plugin_removal(plan, &source.name),
        });
        plugin.servers.push(source.name.clone());
        plugin.up_front += source.up_front;
    }
    plugins.into_values().collect()
}

fn plugin_removal(plan: &Plan, server: &str) -> Option<SettingsChange> {
    match plan.server(server)?.config.table.as_slice() {
        [table, id, ..] if table == "plugins" => {
            Some(SettingsChange::set(&plan.config, &["plugins", id, "enabled"], false))
        }
        _ => None,
    }
}
