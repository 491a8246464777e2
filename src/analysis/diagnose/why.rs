//! The gates between a tool and the model, as the plan recorded them.
//!
//! For a tool or a server this only reads the plan, so it is fit for every move of a cursor. What costs more is in
//! [`findability`](super::findability) and [`fix`](super::fix).

use std::sync::Arc;

use serde_json::json;

use super::approval::{Approval, approval};
use crate::engine::config::Origin;
use crate::engine::input::{Listing, ToolEntry};
use crate::engine::plan::{NameMatch, Plan, WhatIf};
use crate::engine::registry::{self, Gate, GateResult, Reason, ServerPlan, Step, Tool, ToolIndex, ToolKind};
use crate::engine::release::Reach;
use crate::engine::text::{grouped, nearest};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    /// A position in the plan's tools.
    Tool(ToolIndex),
    Server(String),
    /// A tool that someone expects of a server whose list is unknown. Explaining it takes another plan.
    Expected {
        server: String,
        name: String,
    },
}

/// Why a name is no subject.
#[derive(Debug, PartialEq, Eq)]
pub enum Unnamed {
    Ambiguous(Vec<Arc<str>>),
    /// With the nearest names of tools and servers.
    Unknown(Vec<Arc<str>>),
}

#[derive(Clone, Debug)]
pub struct Why {
    /// A tool's id, or a server's name.
    pub id: Arc<str>,
    /// For a server, the best that one of its tools has.
    pub reach: Reach,
    /// In the order that Codex passes them.
    pub gates: Vec<Passage>,
    pub approval: Option<Approval>,
}

/// What happens at one gate.
#[derive(Clone, Debug)]
pub struct Passage {
    pub gate: Gate,
    pub verdict: GateResult,
    pub text: String,
    pub origin: Option<Origin>,
    /// The first that blocks, or else the one that sets the reach.
    pub decides: bool,
}

impl Subject {
    pub fn named(plan: &Plan, name: &str) -> Result<Self, Unnamed> {
        let expected = || {
            silent_servers(plan)
                .filter_map(|server| expected_of(plan, server, name))
                .last()
        };
        let has_namespace = |server: &&Arc<ServerPlan>| {
            *registry::namespace(server.name(), plan.config.prefixes(server.name())) == *name
        };
        let server = plan.server(name).or_else(|| plan.servers.iter().find(has_namespace));
        match plan.find(name) {
            NameMatch::Found(at) => Ok(Self::Tool(at)),
            _ if let Some(server) = server => Ok(Self::Server(server.name().to_owned())),
            NameMatch::Ambiguous(all) => Err(Unnamed::Ambiguous(
                all.iter().map(|&at| plan.tools[at].id.clone()).collect(),
            )),
            NameMatch::Unknown(_) => expected().ok_or_else(|| {
                let servers = nearest(name, plan.servers.iter().map(|server| server.name()));
                let tools = if let NameMatch::Unknown(near) = plan.lookup(name) {
                    near
                } else {
                    Vec::new()
                };
                Unnamed::Unknown(
                    tools
                        .into_iter()
                        .chain(servers.into_iter().take(2).map(Arc::from))
                        .collect(),
                )
            }),
        }
    }

    pub fn server<'a>(&self, plan: &'a Plan) -> Option<&'a Arc<ServerPlan>> {
        match self {
            Self::Tool(at) => plan.tools[*at].server(),
            Self::Server(server) | Self::Expected { server, .. } => plan.server(server),
        }
    }
}

/// The servers whose tools are unknown: they failed, or were never started.
pub fn silent_servers(plan: &Plan) -> impl Iterator<Item = &Arc<ServerPlan>> {
    plan.servers.iter().filter(|server| server.listing().is_none())
}

/// Why a tool that no list has may exist all the same. `None` if every list is known.
pub fn unknown_cause(plan: &Plan) -> Option<String> {
    let silent = silent_servers(plan).filter_map(|server| Some(format!("{}: {}", server.name(), server.obstacle()?)));
    let causes = ["no known tool has this name".to_owned()]
        .into_iter()
        .chain(plan.refusals())
        .chain(silent);
    let has_unknown_tools = silent_servers(plan).next().is_some() || !plan.config.refusals.is_empty();
    has_unknown_tools.then(|| causes.collect::<Vec<_>>().join("; "))
}

fn expected_of(plan: &Plan, server: &ServerPlan, name: &str) -> Option<Subject> {
    let namespace = registry::namespace(server.name(), plan.config.prefixes(server.name()));
    let after = |owner: &str| {
        ["/", ".", "__"]
            .iter()
            .find_map(|joint| name.strip_prefix(owner)?.strip_prefix(joint))
    };
    let tool = after(server.name())
        .or_else(|| after(&namespace))
        .filter(|tool| !tool.is_empty())?;
    Some(Subject::Expected {
        server: server.name().to_owned(),
        name: tool.to_owned(),
    })
}

/// The plan in which a silent server lists one plain tool of this name, and that tool's position.
pub(crate) fn with_stand_in(plan: &Plan, server: &str, name: &str) -> Option<(Plan, ToolIndex)> {
    let entry = ToolEntry::from_value(&json!({"name": name, "inputSchema": {"type": "object"}}));
    let listing = Listing {
        pages: vec![vec![Arc::new(entry)]],
        ..Listing::default()
    };
    let what_if = WhatIf {
        lists: [(server.to_owned(), Arc::new(listing))].into(),
        ..WhatIf::default()
    };
    let assumed = Plan::new(what_if.apply(&plan.setup));
    let at = assumed.position(&format!("{server}/{name}"))?;
    Some((assumed, at))
}

/// The position of the server's tool that gets furthest.
pub(crate) fn best_tool(plan: &Plan, server: &str) -> Option<ToolIndex> {
    let own =
        ToolIndex::enumerate(&plan.tools).filter(|(_, tool)| tool.server().is_some_and(|own| own.name() == server));
    own.min_by_key(|(_, tool)| (tool.reach(), tool.steps.iter().filter(|step| step.blocks()).count()))
        .map(|(at, _)| at)
}

/// A tool's reach, given that a Codex which refuses to run gives the model nothing.
pub fn real_reach(plan: &Plan, tool: &Tool) -> Reach {
    if plan.refusals().is_empty() {
        tool.reach()
    } else {
        Reach::Unreachable
    }
}

impl Why {
    pub fn of(plan: &Plan, subject: &Subject) -> Self {
        let of_server = || {
            subject
                .server(plan)
                .into_iter()
                .flat_map(|server| &server.steps)
                .map(Passage::from)
        };
        match subject {
            Subject::Tool(at) => {
                let tool = &plan.tools[*at];
                let approval = approval(plan, tool).filter(|_| tool.reach() != Reach::Unreachable);
                Self {
                    approval,
                    ..Self::new(plan, tool.id.clone(), tool.reach(), tool_gates(tool))
                }
            }
            Subject::Server(name) => {
                let best = best_tool(plan, name).map(|at| &plan.tools[at]);
                let shared = best.into_iter().flat_map(|tool| &tool.steps);
                let shared = shared.filter(|step| step.blocks() || step.reason.gate() >= Gate::Exposure);
                let gates = of_server().chain(shared.map(Passage::from)).collect();
                Self::new(
                    plan,
                    name.as_str().into(),
                    best.map_or(Reach::Unreachable, Tool::reach),
                    gates,
                )
            }
            Subject::Expected { server, name } => {
                let assumed = with_stand_in(plan, server, name);
                let later = assumed
                    .iter()
                    .flat_map(|(plan, at)| &plan.tools[*at].steps)
                    .filter(|step| step.blocks());
                let gates = of_server().chain(later.map(Passage::from)).collect();
                Self::new(plan, format!("{server}/{name}").into(), Reach::Unreachable, gates)
            }
        }
    }

    fn new(plan: &Plan, id: Arc<str>, reach: Reach, own: Vec<Passage>) -> Self {
        let refusals = plan.refusals();
        let reach = if refusals.is_empty() { reach } else { Reach::Unreachable };
        let refusals = refusals
            .into_iter()
            .map(|text| Passage::new(Gate::Config, GateResult::Block, text));
        let mut gates: Vec<_> = refusals.chain(own).collect();
        let moves_it = |passage: &Passage| passage.gate >= Gate::Exposure && passage.verdict == GateResult::Note;
        let deciding = (gates.iter().position(|passage| passage.verdict == GateResult::Block))
            .or_else(|| gates.iter().rposition(moves_it))
            .or_else(|| gates.iter().rposition(|passage| passage.gate == Gate::Exposure))
            .or(gates.len().checked_sub(1));
        if let Some(at) = deciding {
            gates[at].decides = true;
        }
        Self { id, reach, gates, approval: None }
    }

    /// Each setting or rule that blocks it, and no other. If none does, the last thing that happens to it.
    pub fn cause(&self) -> String {
        let blocking = self.gates.iter().filter(|passage| passage.verdict == GateResult::Block);
        let causes = blocking.map(|passage| match &passage.origin {
            Some(origin) => format!("{} ({})", passage.text, origin.assignment()),
            None => passage.text.clone(),
        });
        let last = || self.gates.last().map(|passage| passage.text.clone());
        causes
            .reduce(|all, next| format!("{all}; {next}"))
            .or_else(last)
            .unwrap_or_default()
    }
}

/// The tool's own steps, and a line for each gate that it passed without a trace.
fn tool_gates(tool: &Tool) -> Vec<Passage> {
    let mut gates: Vec<Passage> = tool.trail().map(Passage::from).collect();
    if matches!(tool.kind, ToolKind::Hosted) {
        return gates;
    }
    let is_silent = |gate| tool.trail().all(|step| step.reason.gate() != gate);
    let mut pass = |gate, text: String| gates.push(Passage::new(gate, GateResult::Pass, text));
    if tool.server().is_some() && is_silent(Gate::Filter) {
        pass(Gate::Filter, "no filter removes it".into());
    }
    if tool.is_registered() && !tool.is_builtin() {
        pass(Gate::Name, format!("the model knows it as {}", tool.name));
    }
    if let Some(Ok(converted)) = tool.schema.as_ref().filter(|_| is_silent(Gate::Schema)) {
        pass(
            Gate::Schema,
            format!("its schema is accepted, at {} bytes", grouped(converted.full_size)),
        );
    }
    if tool.is_builtin() && tool.is_registered() {
        pass(Gate::Registration, "it is one of Codex's own tools".into());
    }
    gates.sort_by_key(|passage| passage.gate);
    gates
}

impl Passage {
    fn new(gate: Gate, verdict: GateResult, text: String) -> Self {
        Self { gate, verdict, text, origin: None, decides: false }
    }
}

impl From<&Step> for Passage {
    fn from(Step { verdict, reason }: &Step) -> Self {
        Self {
            origin: Reason::origin(reason).cloned(),
            ..Self::new(reason.gate(), *verdict, reason.to_string())
        }
    }
}
