//! Gathers the tools of every source, in the order in which Codex registers them.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{GateStep, Reason, ServerPlan, Status, Tool, ToolKind, agent_plugins, builtins, exposure, naming};
use crate::engine::config::Config;
use crate::engine::input::{ExtraKind, Setup};
use crate::engine::release::{BuiltinGroup, Exposure};
use crate::engine::wire::WireName;
use crate::engine::wire::schema::{self, Conversion, DEFAULT_BUDGET, Rules};

/// The only tools that a Guardian review gets.
const GUARDIAN_TOOLS: [&str; 3] = ["exec_command", "write_stdin", "view_image"];

pub struct Registry {
    /// The servers, sorted by name.
    pub servers: Vec<Arc<ServerPlan>>,
    /// The tools, in the order of registration.
    pub tools: Vec<Tool>,
}

impl Registry {
    pub fn build(setup: &Setup, config: &Config) -> Self {
        let servers: Vec<_> = config
            .servers
            .values()
            .map(|server| Arc::new(ServerPlan::new(server, config, setup)))
            .collect();
        let groups = if setup.builtins {
            &setup.release.builtins[..]
        } else {
            &[]
        };

        let own_tools = |is_wanted: fn(&BuiltinGroup) -> bool| {
            let wanted = groups.iter().filter(move |group| is_wanted(group));
            wanted.flat_map(|group| builtins::group_tools(group, setup, config))
        };

        let mut of_servers = mcp_tools(&servers, config);
        of_servers.extend(own_tools(|group| group.server.is_some()));
        of_servers.sort_by(|left, right| left.server_order().cmp(&right.server_order()));

        let mut tools: Vec<Tool> = own_tools(|group| group.server.is_none() && !group.after_mcp).collect();
        tools.extend(extra_tools(ExtraKind::Core, setup));
        tools.extend(of_servers);
        tools.extend(own_tools(|group| group.after_mcp && !group.after_web_run));
        tools.extend(extension_tools(setup, config));
        tools.extend(own_tools(|group| group.after_web_run));
        tools.extend(extra_tools(ExtraKind::Dynamic, setup));

        register(&mut tools, setup);
        exposure::grant(&mut tools, config, setup);
        Self { servers, tools }
    }
}

/// The rules by which Codex converts a tool's schema.
pub fn schema_rules(tool: &Tool, setup: &Setup) -> Rules {
    match tool.server() {
        Some(server) => server.rules,
        None => Rules {
            budget: DEFAULT_BUDGET,
            drops_encrypted: false,
            keeps_min_items: setup.release.behaviour.keeps_min_items,
        },
    }
}

/// The tools of these servers with their wire names, before their schemas are converted and their exposure is set.
pub fn named_tools(servers: &[Arc<ServerPlan>], config: &Config) -> Vec<Tool> {
    let mut tools = Vec::new();
    for server in servers {
        let namespace = server.namespace(config);
        let is_blocked = server.obstacle().is_some();
        for (entry, reasons) in server.entries() {
            let name = WireName {
                namespace: namespace.clone(),
                name: naming::sanitise(server.given_name(entry)).into(),
            };
            let kind = ToolKind::Mcp { server: server.clone(), entry: entry.clone() };
            let mut tool = Tool::new(kind, name, Exposure::Direct);
            if is_blocked {
                // The reason is among the server's own steps.
                tool.status = Status::Removed;
            }
            for reason in reasons {
                tool.remove(reason);
            }
            if *tool.name.name != *server.given_name(entry) {
                tool.steps.push(GateStep::note(Reason::Sanitised));
            }
            tools.push(tool);
        }
    }
    naming::make_names_unique(&mut tools);
    tools
}

fn mcp_tools(servers: &[Arc<ServerPlan>], config: &Config) -> Vec<Tool> {
    // Codex names the tools first, so one that it drops below can still have forced a hash on another.
    let mut tools = named_tools(servers, config);
    tools.par_iter_mut().for_each(|tool| {
        let ToolKind::Mcp { server, entry } = tool.kind.clone() else {
            return;
        };
        if !entry.visible_to_model {
            tool.remove(Reason::AppOnly);
        }
        if entry.malformed.is_none() {
            set_schema(tool, entry.conversion(server.rules), server.rules);
        }
    });
    agent_plugins::limit(&mut tools);
    tools
}

fn extra_tools(kind: ExtraKind, setup: &Setup) -> Vec<Tool> {
    let mut tools = Vec::new();
    for extra in setup.extra_tools().filter(|extra| extra.kind == kind) {
        let mut tool = Tool::new(ToolKind::Extra(extra.clone()), extra.name.clone(), extra.exposure);
        if let Some(raw) = tool.raw_schema() {
            let rules = schema_rules(&tool, setup);
            set_schema(&mut tool, schema::convert(raw, rules), rules);
        }
        tools.push(tool);
    }
    tools
}

/// The setup's extension tools, after Codex's own `web.run` unless one of them has that name.
fn extension_tools(setup: &Setup, config: &Config) -> Vec<Tool> {
    let is_web_run = |tool: &Tool| tool.name.is("web", "run");
    let mut tools = extra_tools(ExtraKind::Extension, setup);
    if !tools.iter().any(is_web_run) {
        tools.insert(0, builtins::web_run(setup));
    }
    for tool in tools.iter_mut().filter(|tool| is_web_run(tool)) {
        for reason in builtins::web_run_obstacles(config) {
            if tool.is_builtin() {
                tool.withhold(reason);
            } else {
                tool.remove(reason);
            }
        }
    }
    tools
}

/// Stores the converted schema, with a step if Codex rejected or compacted it.
fn set_schema(tool: &mut Tool, conversion: Conversion, rules: Rules) {
    match &conversion {
        Err(rejection) => tool.remove(Reason::SchemaRejected(rejection.clone())),
        Ok(converted) => {
            if let Some(pass) = converted.compaction {
                tool.steps.push(GateStep::note(Reason::compacted(
                    converted.full_size,
                    rules.budget,
                    pass,
                )));
            }
        }
    }
    tool.schema = Some(conversion);
}

/// Removes the tools that Codex refuses to register. The first tool with a name keeps it, whatever its exposure.
fn register(tools: &mut [Tool], setup: &Setup) {
    let mut owners = FxHashMap::<WireName, Arc<str>>::default();
    for tool in tools {
        if setup.guardian && !is_guardian_tool(tool) {
            tool.remove(Reason::Guardian);
        }
        if !tool.is_registered() {
            continue;
        }
        match owners.entry(tool.name.clone()) {
            Entry::Occupied(owner) => tool.remove(Reason::Collision(owner.get().clone())),
            Entry::Vacant(_) if has_reserved_name(tool, setup) => tool.remove(Reason::ReservedName),
            Entry::Vacant(free) => {
                free.insert(tool.id.clone());
            }
        }
    }
}

fn is_core(tool: &Tool) -> bool {
    tool.is_builtin() || tool.extra_kind() == Some(ExtraKind::Core)
}

fn is_guardian_tool(tool: &Tool) -> bool {
    is_core(tool) && tool.name.is_plain() && GUARDIAN_TOOLS.contains(&&*tool.name.name)
}

fn has_reserved_name(tool: &Tool, setup: &Setup) -> bool {
    let reserved = &setup.release.behaviour.reserved_functions;
    !is_core(tool) && tool.name.is_plain() && reserved.iter().any(|name| **name == *tool.name.name)
}
