//! Lists the gates between a tool and the model, as the plan recorded them.
//!
//! For a tool or a server this only reads the plan, so it is fast enough for every move of a cursor. The slower
//! questions are answered by [`findability`](super::findability) and [`fix`](crate::analysis::fix).

use std::sync::Arc;

use super::approval::{Approval, approval};
pub use super::subject::{Subject, Unnamed, growing_lists, other_places, silent_servers, unknown_cause};
use super::subject::{best_tool, with_stand_in};
use crate::engine::config::{Origin, Place};
use crate::engine::input::LayerKind;
use crate::engine::plan::Plan;
use crate::engine::registry::{Gate, GateResult, GateStep, Reason, ServerPlan, Tool, ToolKind};
use crate::engine::release::Reach;
use crate::engine::text::grouped;

#[derive(Clone, Debug)]
pub struct Why {
    /// A tool's id, or a server's name.
    pub id: Arc<str>,
    /// For a server, this is the best reach that one of its tools has.
    pub reach: Reach,
    /// The gates, in the order in which Codex applies them.
    pub gates: Vec<Passage>,
    pub approval: Option<Approval>,
    /// Why the first request lacks the tool, though a later one has it.
    pub slow_start: Option<String>,
    /// The config that defines the server, if it is a project's and so applies only in that project.
    pub project: Option<Place>,
    /// The id of the tool that does its job instead.
    pub replaced_by: Option<Arc<str>>,
}

/// What happens at one gate.
#[derive(Clone, Debug)]
pub struct Passage {
    pub gate: Gate,
    pub verdict: GateResult,
    pub text: String,
    pub origin: Option<Origin>,
    /// Whether this is the first gate that blocks, or else a slow start, or else the gate that sets the reach.
    pub decides: bool,
}

/// A tool's reach, given that a Codex which refuses to run gives the model nothing.
pub fn real_reach(plan: &Plan, tool: &Tool) -> Reach {
    if plan.refusals().is_empty() {
        tool.reach()
    } else {
        Reach::Unreachable
    }
}

/// The tool that the model has in place of this one, as it has `web.run` in place of hosted search.
pub fn replacement<'a>(plan: &'a Plan, tool: &Tool) -> Option<&'a Tool> {
    if !tool
        .steps
        .iter()
        .any(|step| matches!(step.reason, Reason::ReplacedByWebRun(_)))
    {
        return None;
    }
    plan.tool("web.run")
        .filter(|web_run| real_reach(plan, web_run) != Reach::Unreachable)
}

impl Why {
    pub fn of(plan: &Plan, subject: &Subject) -> Self {
        let mut why = match subject {
            Subject::Tool(position) => Self::of_tool(plan, &plan.tools[*position]),
            Subject::Server(name) => Self::of_server(plan, name),
            Subject::Expected { server, name } => Self::of_expected_tool(plan, server, name),
        };
        if let Some(server) = subject.server(plan)
            && why.reach != Reach::Unreachable
        {
            why.slow_start = slow_start(server);
            why.project = project_of(server);
            if let Some(cause) = &why.slow_start {
                for passage in &mut why.gates {
                    passage.decides = passage.text == *cause;
                }
            }
        }
        why
    }

    fn of_tool(plan: &Plan, tool: &Tool) -> Self {
        let mut why = Self::new(plan, tool.id.clone(), tool.reach(), tool_gates(tool));
        if tool.reach() != Reach::Unreachable {
            why.approval = approval(plan, tool);
        }
        why.replaced_by = replacement(plan, tool).map(|other| other.id.clone());
        why
    }

    /// After its own gates, a server is explained by the tool of it that gets furthest.
    fn of_server(plan: &Plan, name: &str) -> Self {
        let mut gates = server_gates(plan, name);
        let mut reach = Reach::Unreachable;
        if let Some(position) = best_tool(plan, name) {
            let tool = &plan.tools[position];
            let shared_steps = tool
                .steps
                .iter()
                .filter(|step| step.blocks() || step.reason.gate() >= Gate::Exposure);
            gates.extend(shared_steps.map(Passage::from));
            reach = tool.reach();
        }
        Self::new(plan, name.into(), reach, gates)
    }

    /// Shows why the server is silent, and what else would block the tool if the server listed it.
    fn of_expected_tool(plan: &Plan, server: &str, name: &str) -> Self {
        let mut gates = server_gates(plan, server);
        if let Some((assumed_plan, position)) = with_stand_in(plan, server, name) {
            let steps = &assumed_plan.tools[position].steps;
            gates.extend(steps.iter().filter(|step| step.blocks()).map(Passage::from));
        }
        Self::new(plan, format!("{server}/{name}").into(), Reach::Unreachable, gates)
    }

    fn new(plan: &Plan, id: Arc<str>, mut reach: Reach, own_gates: Vec<Passage>) -> Self {
        let mut gates = Vec::new();
        for refusal in plan.refusals() {
            gates.push(Passage::new(Gate::Config, GateResult::Block, refusal.clone()));
            reach = Reach::Unreachable;
        }
        gates.extend(own_gates);

        if let Some(position) = deciding_gate(&gates) {
            gates[position].decides = true;
        }
        Self {
            id,
            reach,
            gates,
            approval: None,
            slow_start: None,
            project: None,
            replaced_by: None,
        }
    }

    /// Names each setting or rule that blocks the subject. If none does, this is the last thing that happens to it.
    pub fn cause(&self) -> String {
        let mut causes = Vec::new();
        for passage in self.gates.iter().filter(|passage| passage.verdict == GateResult::Block) {
            causes.push(match &passage.origin {
                Some(origin) => format!("{} ({})", passage.text, origin.assignment()),
                None => passage.text.clone(),
            });
        }
        causes.extend(self.slow_start.clone());
        if causes.is_empty()
            && let Some(last) = self.gates.last()
        {
            return last.text.clone();
        }
        causes.join("; ")
    }
}

/// The first gate that blocks. If none does, the last that changes the reach, the exposure gate, or the last of all.
fn deciding_gate(gates: &[Passage]) -> Option<usize> {
    let first_block = gates.iter().position(|passage| passage.verdict == GateResult::Block);
    let last_change = gates
        .iter()
        .rposition(|passage| passage.gate >= Gate::Exposure && passage.verdict == GateResult::Note);
    let exposure = gates.iter().rposition(|passage| passage.gate == Gate::Exposure);
    let last = gates.len().checked_sub(1);
    first_block.or(last_change).or(exposure).or(last)
}

fn slow_start(server: &ServerPlan) -> Option<String> {
    let step = server
        .steps
        .iter()
        .find(|step| matches!(step.reason, Reason::SlowStart { .. }))?;
    Some(step.reason.to_string())
}

fn project_of(server: &ServerPlan) -> Option<Place> {
    let place = &server.config.definition.as_ref()?.place;
    let is_project = matches!(place, Place::Layer { kind: LayerKind::Project, .. });
    if is_project { Some(place.clone()) } else { None }
}

fn server_gates(plan: &Plan, name: &str) -> Vec<Passage> {
    match plan.server(name) {
        Some(server) => server.steps.iter().map(Passage::from).collect(),
        None => Vec::new(),
    }
}

/// The tool's own steps, and a line for each gate that it passed without a recorded step.
fn tool_gates(tool: &Tool) -> Vec<Passage> {
    let mut gates: Vec<Passage> = tool.trail().map(Passage::from).collect();
    if matches!(tool.kind, ToolKind::Hosted) {
        return gates;
    }

    let has_step_at = |gate| tool.trail().any(|step| step.reason.gate() == gate);
    let mut pass = |gate, text: String| gates.push(Passage::new(gate, GateResult::Pass, text));
    if tool.server().is_some() && !has_step_at(Gate::Filter) {
        pass(Gate::Filter, "no filter removes it".into());
    }
    if tool.is_registered() && !tool.is_builtin() {
        pass(Gate::Name, format!("the model knows it as {}", tool.name));
    }
    if let Some(Ok(converted)) = &tool.schema
        && !has_step_at(Gate::Schema)
    {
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

impl From<&GateStep> for Passage {
    fn from(GateStep { verdict, reason }: &GateStep) -> Self {
        Self {
            origin: reason.origin().cloned(),
            ..Self::new(reason.gate(), *verdict, reason.to_string())
        }
    }
}
