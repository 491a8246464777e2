//! Checks single tools: whether they are dropped, out of reach or renamed, and what their definitions lack.

use rayon::prelude::*;

use super::arguments::check_schema;
use super::finding::{Finding, with_origin};
use super::invisible::InvisibleCharacters;
use super::kind::{
    DESCRIPTION_MISSING, INVISIBLE_CHARACTERS, NAME_COLLISION, PAGE_UNREAD, SCHEMA_COMPACTED, SCHEMA_REJECTED,
    TOOL_ADDED_LATE, TOOL_FILTERED, TOOL_RENAMED, TOOL_UNREACHABLE,
};
use super::scope::CheckScope;
use crate::analysis::what_if::settings_change::SettingsChange;
use crate::engine::plan::{Plan, cost};
use crate::engine::registry::{Gate, Reason, Status, Tool, ToolKind};
use crate::engine::release::{Exposure, Reach};
use crate::engine::text::{counted, grouped};
use crate::engine::wire::schema::Rules;

pub fn check(plan: &Plan, scope: CheckScope) -> Vec<Finding> {
    let reachable: Vec<&Tool> = plan
        .tools
        .iter()
        .filter(|tool| scope.has_tool(tool) && !tool.is_builtin() && tool.reach() != Reach::Unreachable)
        .collect();

    let mut findings = unreachable_tools(plan, scope);
    findings.extend(compacted_schemas(plan, &reachable));
    findings.par_extend(reachable.par_iter().filter_map(|tool| renamed(tool)));
    findings.par_extend(reachable.par_iter().flat_map_iter(|tool| check_definition(plan, tool)));
    findings
}

/// One finding for each tool that the model cannot reach, unless its whole server is missing.
pub fn unreachable_tools(plan: &Plan, scope: CheckScope) -> Vec<Finding> {
    plan.tools
        .iter()
        .filter(|tool| scope.has_tool(tool) && is_missed(tool))
        .filter_map(why_unreachable)
        .collect()
}

fn is_missed(tool: &Tool) -> bool {
    let server_is_missing = tool.server().is_some_and(|server| server.obstacle().is_some());
    let is_expected = tool.status != Status::Absent && !matches!(tool.kind, ToolKind::Search(_));
    tool.reach() == Reach::Unreachable && is_expected && !server_is_missing
}

fn why_unreachable(tool: &Tool) -> Option<Finding> {
    let blocks: Vec<&Reason> = tool
        .steps
        .iter()
        .filter(|step| step.blocks())
        .map(|step| &step.reason)
        .collect();
    if let Some(choice) = blocks.iter().find(|reason| is_on_purpose(tool, reason)) {
        if tool.is_builtin() {
            return None;
        }
        return Some(Finding::of_tool(TOOL_FILTERED, tool, with_origin(choice)));
    }

    let (first, later) = blocks.split_first()?;
    let mut message = with_origin(first);
    let finding = match first {
        Reason::LaterPage(_) => Finding::of_tool(PAGE_UNREAD, tool, message),
        Reason::AddedAfterStart => Finding::of_tool(TOOL_ADDED_LATE, tool, message),
        Reason::SchemaRejected(rejection) => Finding::of_tool(SCHEMA_REJECTED, tool, message).with_brief(rejection),
        Reason::DuplicateName
        | Reason::Collision(_)
        | Reason::ReservedName
        | Reason::TakenByCodeMode
        | Reason::TakenBySearch
        | Reason::NestedNameTaken(_) => Finding::of_tool(NAME_COLLISION, tool, message),
        _ => {
            for reason in later {
                message.push_str(&format!("; {reason}"));
            }
            Finding::of_tool(TOOL_UNREACHABLE, tool, message)
        }
    };
    Some(finding)
}

/// Whether this reason shows that somebody meant to hide the tool.
fn is_on_purpose(tool: &Tool, reason: &Reason) -> bool {
    match reason {
        Reason::NotInEnabledTools(_)
        | Reason::InDisabledTools(_)
        | Reason::AppToolOff(_)
        | Reason::AppOnly
        | Reason::Guardian => true,
        Reason::Granted(_) | Reason::Forced(_) => tool.granted == Exposure::Hidden,
        Reason::Omitted(_) => tool.server().is_some_and(|server| server.config.is_hidden()),
        _ => false,
    }
}

/// A tool whose schema is over its server's budget.
struct Compacted<'a> {
    tool: &'a Tool,
    reason: &'a Reason,
    bytes: usize,
}

fn compacted_schemas(plan: &Plan, tools: &[&Tool]) -> Vec<Finding> {
    let mut compacted = Vec::new();
    for &tool in tools {
        for step in &tool.steps {
            if let Reason::Compacted { size, .. } = step.reason {
                compacted.push(Compacted { tool, reason: &step.reason, bytes: size as usize });
            }
        }
    }

    let mut findings = Vec::new();
    for of_one_server in compacted.chunk_by(|a, b| a.tool.source() == b.tool.source()) {
        let budget = raise_budget(plan, of_one_server);
        for &Compacted { tool, reason, bytes } in of_one_server {
            let mut finding = Finding::of_tool(SCHEMA_COMPACTED, tool, reason)
                .with_brief(format!("{} bytes", grouped(bytes)))
                .with_weight(bytes);
            if let Some(RaisedBudget { change, added_tokens }) = &budget {
                let tokens = counted(*added_tokens, "token");
                finding.change = Some(change.clone());
                finding.added_tokens = *added_tokens;
                finding.catch = Some(format!("That adds up to {tokens} to a tool of {}.", tool.source()));
            }
            findings.push(finding);
        }
    }
    findings
}

struct RaisedBudget {
    change: SettingsChange,
    /// How much the largest schema grows.
    added_tokens: usize,
}

/// The budget belongs to the server, so one setting keeps all of these schemas whole.
fn raise_budget(plan: &Plan, of_one_server: &[Compacted]) -> Option<RaisedBudget> {
    let key = "tool_input_schema_max_bytes";
    let largest = of_one_server.iter().max_by_key(|compacted| compacted.bytes)?;
    let server = largest.tool.server()?;
    if !server.config.takes(key) || !plan.setup.release.behaviour.reads_schema_budget {
        return None;
    }

    let budget = largest.bytes.next_multiple_of(1000);
    let whole = largest
        .tool
        .entry()?
        .conversion(Rules { budget, ..server.rules })
        .ok()?;
    let tokens_now = cost::tokens(largest.tool.parameters().json());
    Some(RaisedBudget {
        change: SettingsChange::on_server(&plan.config, &server.config, key, budget),
        added_tokens: cost::tokens(whole.schema.json()).saturating_sub(tokens_now),
    })
}

fn renamed(tool: &Tool) -> Option<Finding> {
    let reason = &tool.steps.iter().rfind(|step| step.reason.gate() == Gate::Name)?.reason;
    let brief = match reason {
        Reason::SharedNamespace => format!("as {}", tool.name),
        _ => format!("as {}", tool.name.name),
    };
    // A name with a hash in it is harder to recognise than one with a few characters replaced.
    let weight = match reason {
        Reason::Sanitised => 0,
        _ => 1,
    };
    let message = format!("the model knows it as {}: {reason}", tool.name);
    Some(
        Finding::of_tool(TOOL_RENAMED, tool, message)
            .with_brief(brief)
            .with_weight(weight),
    )
}

/// Checks the texts and the schema of a tool.
fn check_definition(plan: &Plan, tool: &Tool) -> Vec<Finding> {
    let schema = tool.raw_schema().unwrap_or_default();
    let mut findings = Vec::new();

    let mut invisible = InvisibleCharacters::default();
    invisible.scan("its name", tool.short_name());
    invisible.scan("its title", tool.entry().map_or("", |entry| &entry.title));
    invisible.scan("its description", &tool.description());
    invisible.scan_json("its schema", &schema);
    if let Some(message) = invisible.message() {
        findings.push(Finding::of_tool(INVISIBLE_CHARACTERS, tool, message));
    }

    if tool.entry().is_some_and(|entry| entry.description.trim().is_empty()) {
        let message = "it has no description, so the model must guess from its name what it does";
        findings.push(Finding::of_tool(DESCRIPTION_MISSING, tool, message));
    }
    findings.extend(check_schema(plan, tool, &schema));
    findings
}
