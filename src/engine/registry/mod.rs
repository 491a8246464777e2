//! Filters, names, converts and exposes each tool.
//!
//! No tool is ever left out: one that Codex drops stays in the list, with the reasons.

mod builtins;
mod exposure;
mod naming;
mod position;
mod reason;
mod server;
mod tool;

use std::collections::hash_map;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub use exposure::strict_third_party;
pub use naming::{namespace, sanitise};
pub use position::ToolIndex;
pub use reason::{Gate, GateResult, Reason, Step};
pub use server::{ServerPlan, starts, valid_server_name};
pub use tool::{PLACEHOLDER, Placement, Status, Tool, ToolKind};

use crate::engine::config::Config;
use crate::engine::input::{ExtraKind, ExtraTool, Setup};
use crate::engine::release::Exposure;
use crate::engine::wire::WireName;
use crate::engine::wire::schema::{self, Conversion, DEFAULT_BUDGET, Rules};

const GUARDIAN_TOOLS: [&str; 3] = ["exec_command", "write_stdin", "view_image"];

pub struct Registry {
    /// Sorted by name.
    pub servers: Vec<Arc<ServerPlan>>,
    /// In the order of registration.
    pub tools: Vec<Tool>,
}

impl Registry {
    pub fn build(setup: &Setup, config: &Config) -> Self {
        let servers: Vec<_> = config
            .servers
            .values()
            .map(|own| Arc::new(ServerPlan::new(own, config, setup)))
            .collect();
        let own = |after_mcp| {
            let groups = setup
                .release
                .builtins
                .iter()
                .filter(move |group| setup.builtins && group.after_mcp == after_mcp);
            groups.flat_map(|group| builtins::group_tools(group, config))
        };
        let extra = |kind| {
            setup
                .tools
                .iter()
                .filter(move |tool| tool.kind == kind)
                .map(|tool| extra_tool(tool, setup))
        };

        let mut tools: Vec<Tool> = own(false).chain(extra(ExtraKind::Core)).collect();
        tools.extend(mcp_tools(&servers, config));
        tools.extend(own(true));
        tools.extend(extensions(extra(ExtraKind::Extension).collect(), setup, config));
        tools.extend(extra(ExtraKind::Dynamic));
        register(&mut tools, setup);
        exposure::grant(&mut tools, config, setup);
        Self { servers, tools }
    }
}

/// The rules by which a tool's schema is converted.
pub fn schema_rules(tool: &Tool, setup: &Setup) -> Rules {
    let keeps_min_items = setup.release.behaviour.keeps_min_items;
    tool.server().map_or(
        Rules {
            budget: DEFAULT_BUDGET,
            drops_encrypted: false,
            keeps_min_items,
        },
        |server| server.rules,
    )
}

/// The tools of these servers, filtered and named, but not yet converted or given an exposure.
pub fn named_tools(servers: &[Arc<ServerPlan>], config: &Config) -> Vec<Tool> {
    let mut tools = Vec::new();
    for server in servers {
        let namespace = naming::namespace(server.name(), config.prefixes(server.name()));
        let status = if server.obstacle().is_some() {
            Status::Removed
        } else {
            Status::Registered
        };
        for (entry, reasons) in server.entries() {
            let name = WireName {
                namespace: namespace.clone(),
                name: sanitise(&entry.name).into(),
            };
            let kind = ToolKind::Mcp { server: server.clone(), entry: entry.clone() };
            let mut tool = Tool { status, ..Tool::new(kind, name, Exposure::Direct) };
            reasons.into_iter().for_each(|reason| tool.remove(reason));
            if *tool.name.name != entry.name {
                tool.steps.push(Step::note(Reason::Sanitised));
            }
            tools.push(tool);
        }
    }
    naming::settle(&mut tools);
    tools
}

fn mcp_tools(servers: &[Arc<ServerPlan>], config: &Config) -> Vec<Tool> {
    // A tool that is hidden or rejected below has still taken part in naming.
    let mut tools = named_tools(servers, config);
    tools.par_iter_mut().for_each(|tool| {
        let ToolKind::Mcp { server, entry } = tool.kind.clone() else {
            return;
        };
        if !entry.visible_to_model {
            tool.remove(Reason::AppOnly);
        }
        if entry.malformed.is_none() {
            take_schema(tool, entry.conversion(server.rules), server.rules);
        }
    });
    tools
}

fn extra_tool(extra: &Arc<ExtraTool>, setup: &Setup) -> Tool {
    let mut tool = Tool::new(ToolKind::Extra(extra.clone()), extra.name.clone(), extra.exposure);
    if let Some(raw) = tool.raw_schema() {
        let rules = schema_rules(&tool, setup);
        take_schema(&mut tool, schema::convert(raw, rules), rules);
    }
    tool
}

fn take_schema(tool: &mut Tool, conversion: Conversion, rules: Rules) {
    let narrow = |bytes: usize| u32::try_from(bytes).unwrap_or(u32::MAX);
    match &conversion {
        Err(rejection) => tool.remove(Reason::SchemaRejected(rejection.clone())),
        Ok(converted) => tool.steps.extend(converted.compaction.map(|pass| {
            Step::note(Reason::Compacted {
                size: narrow(converted.full_size),
                budget: narrow(rules.budget),
                pass,
            })
        })),
    }
    tool.schema = Some(conversion);
}

/// The given extensions, with Codex's own `web.run` unless one of them stands in for it.
fn extensions(mut tools: Vec<Tool>, setup: &Setup, config: &Config) -> Vec<Tool> {
    let is_web_run = |tool: &Tool| tool.name.is("web", "run");
    if !tools.iter().any(is_web_run) {
        tools.insert(0, builtins::web_run(setup));
    }
    for tool in tools.iter_mut().filter(|tool| is_web_run(tool)) {
        let refuse = if tool.is_builtin() {
            Tool::withhold
        } else {
            Tool::remove
        };
        builtins::web_run_obstacles(config).for_each(|reason| refuse(tool, reason));
    }
    tools
}

/// The first tool to register a name keeps it, whatever its exposure.
fn register(tools: &mut [Tool], setup: &Setup) {
    let mut holders = FxHashMap::<WireName, Arc<str>>::default();
    for tool in tools {
        let is_own = tool.is_builtin() || tool.extra_kind() == Some(ExtraKind::Core);
        let plain_name = tool.name.is_plain().then(|| tool.name.name.clone());
        if setup.guardian && !(is_own && plain_name.as_deref().is_some_and(|name| GUARDIAN_TOOLS.contains(&name))) {
            tool.remove(Reason::Guardian);
        }
        let reserved = &setup.release.behaviour.reserved_functions;
        let is_reserved = !is_own && plain_name.is_some_and(|name| reserved.iter().any(|taken| **taken == *name));
        match holders.entry(tool.name.clone()) {
            _ if !tool.is_registered() => {}
            hash_map::Entry::Occupied(holder) => tool.remove(Reason::Collision(holder.get().clone())),
            hash_map::Entry::Vacant(_) if is_reserved => tool.remove(Reason::ReservedName),
            hash_map::Entry::Vacant(free) => drop(free.insert(tool.id.clone())),
        }
    }
}
