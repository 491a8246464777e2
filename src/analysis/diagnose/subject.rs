//! Works out what a name refers to: a tool, a server, or a tool of a server whose list is unknown.

use std::sync::Arc;

use serde_json::json;

use crate::analysis::what_if::effects::replan;
use crate::engine::input::{Listing, ToolEntry};
use crate::engine::plan::{NameMatch, Plan, WhatIf};
use crate::engine::registry::{ServerPlan, Tool, ToolIndex, namespace};
use crate::engine::text::{nearest, some_of};

/// For an unknown name, this many similar server names are offered.
const MAX_SIMILAR_SERVERS: usize = 2;

/// What the user asks about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    Tool(ToolIndex),
    Server(String),
    /// A tool that someone expects of a server whose list is unknown. Explaining it takes another plan.
    Expected {
        server: String,
        name: String,
    },
}

/// Why a name does not refer to a subject.
#[derive(Debug, PartialEq, Eq)]
pub enum Unnamed {
    /// The name fits each of these tools.
    Ambiguous(Vec<Arc<str>>),
    /// The name fits nothing. These are the most similar names of tools and servers.
    Unknown(Vec<Arc<str>>),
}

impl Subject {
    pub fn named(plan: &Plan, name: &str) -> Result<Self, Unnamed> {
        let tool_match = plan.find(name);
        if let NameMatch::Found(position) = tool_match {
            return Ok(Self::Tool(position));
        }
        if let Some(server) = find_server(plan, name) {
            return Ok(Self::Server(server.name().to_owned()));
        }
        if let NameMatch::Ambiguous(positions) = tool_match {
            let ids = positions.iter().map(|&position| plan.tools[position].id.clone());
            return Err(Unnamed::Ambiguous(ids.collect()));
        }

        if let Some(position) = first_builtin_of(plan, name) {
            return Ok(Self::Tool(position));
        }

        // Servers are sorted by name, so the last that fits has the longest name.
        let expected = silent_servers(plan)
            .filter_map(|server| expected_tool(plan, server, name))
            .last();
        expected.ok_or_else(|| Unnamed::Unknown(similar_names(plan, name)))
    }

    pub fn server<'a>(&self, plan: &'a Plan) -> Option<&'a Arc<ServerPlan>> {
        match self {
            Self::Tool(position) => plan.tools[*position].server(),
            Self::Server(server) | Self::Expected { server, .. } => plan.server(server),
        }
    }
}

/// Finds a server by its name, or else by its wire namespace.
fn find_server<'a>(plan: &'a Plan, name: &str) -> Option<&'a Arc<ServerPlan>> {
    if let Some(server) = plan.server(name) {
        return Some(server);
    }
    plan.servers.iter().find(|server| *namespace_of(plan, server) == *name)
}

/// The built-in tool that can answer for a whole namespace or a front end's server. A namespace must have only that
/// tool. A server's tools pass the same gates, so any of them will do.
fn first_builtin_of(plan: &Plan, name: &str) -> Option<ToolIndex> {
    let is_member =
        |tool: &Tool| tool.is_builtin() && (*tool.name.namespace == *name || tool.frontend_server() == Some(name));
    let mut members = ToolIndex::enumerate(&plan.tools).filter(|(_, tool)| is_member(tool));
    let (position, first) = members.next()?;
    if first.frontend_server().is_some() || members.next().is_none() {
        Some(position)
    } else {
        None
    }
}

fn namespace_of(plan: &Plan, server: &ServerPlan) -> Arc<str> {
    namespace(server.name(), plan.config.prefixes(server.name()))
}

fn similar_names(plan: &Plan, name: &str) -> Vec<Arc<str>> {
    let mut names = match plan.lookup(name) {
        NameMatch::Unknown(similar_tools) => similar_tools,
        _ => Vec::new(),
    };
    let similar_servers = nearest(name, plan.servers.iter().map(|server| server.name()));
    names.extend(similar_servers.into_iter().take(MAX_SIMILAR_SERVERS).map(Arc::from));
    names
}

/// Reads `name` as the server's name or namespace, a separator, and the name of a tool.
fn expected_tool(plan: &Plan, server: &ServerPlan, name: &str) -> Option<Subject> {
    let tool = strip_owner(name, server.name()).or_else(|| strip_owner(name, &namespace_of(plan, server)))?;
    if tool.is_empty() {
        return None;
    }
    Some(Subject::Expected {
        server: server.name().to_owned(),
        name: tool.to_owned(),
    })
}

fn strip_owner<'a>(name: &'a str, owner: &str) -> Option<&'a str> {
    let rest = name.strip_prefix(owner)?;
    ["/", ".", "__"]
        .iter()
        .find_map(|separator| rest.strip_prefix(separator))
}

/// The servers whose tools are unknown, because they failed or were never started.
pub fn silent_servers(plan: &Plan) -> impl Iterator<Item = &Arc<ServerPlan>> {
    plan.servers.iter().filter(|server| server.listing().is_none())
}

/// A sentence for each way in which Codex may come by a tool that this plan does not have.
pub fn other_places(plan: &Plan) -> Vec<String> {
    let mut notes = Vec::from_iter(growing_lists(plan));
    let projects = plan.config.settings.keys(&["projects"]);
    if !projects.is_empty() {
        notes.push(format!(
            "A server in a project's .codex/config.toml exists only there. To look in one, add -C FOLDER: {}.",
            some_of(&projects, 3)
        ));
    }
    notes
}

/// A sentence about the servers that say that their lists may change, if there are any.
pub fn growing_lists(plan: &Plan) -> Option<String> {
    let may_grow = |server: &&Arc<ServerPlan>| server.listing().is_some_and(|listing| listing.may_change);
    let names: Vec<&str> = plan
        .servers
        .iter()
        .filter(may_grow)
        .map(|server| server.name())
        .collect();
    if names.is_empty() {
        return None;
    }
    Some(format!(
        "{} may add tools later (listChanged), which Codex does not pick up in a turn. The explorer waits for them.",
        some_of(&names, 3)
    ))
}

/// Explains why a tool that no list has may exist all the same. Returns `None` if every list is known.
pub fn unknown_cause(plan: &Plan) -> Option<String> {
    if silent_servers(plan).next().is_none() && plan.config.refusals.is_empty() {
        return None;
    }

    let mut causes = vec!["no known tool has this name".to_owned()];
    causes.extend_from_slice(plan.refusals());
    for server in silent_servers(plan) {
        if let Some(obstacle) = server.obstacle() {
            causes.push(format!("{}: {obstacle}", server.name()));
        }
    }
    Some(causes.join("; "))
}

/// Returns the plan in which a silent server lists one plain tool of this name, and that tool's position.
pub fn with_stand_in(plan: &Plan, server: &str, name: &str) -> Option<(Plan, ToolIndex)> {
    let entry = ToolEntry::from_value(&json!({"name": name, "inputSchema": {"type": "object"}}));
    let listing = Listing {
        pages: vec![vec![Arc::new(entry)]],
        ..Listing::default()
    };
    let what_if = WhatIf {
        lists: [(server.to_owned(), Arc::new(listing))].into(),
        ..WhatIf::default()
    };

    let assumed_plan = replan(plan, &what_if);
    let position = assumed_plan.position(&format!("{server}/{name}"))?;
    Some((assumed_plan, position))
}

/// The position of the server's tool that gets furthest: it has the best reach, and then the fewest closed gates.
pub fn best_tool(plan: &Plan, server: &str) -> Option<ToolIndex> {
    let (position, _) = ToolIndex::enumerate(&plan.tools)
        .filter(|(_, tool)| tool.server().is_some_and(|own| own.name() == server))
        .min_by_key(|(_, tool)| (tool.reach(), tool.steps.iter().filter(|step| step.blocks()).count()))?;
    Some(position)
}
