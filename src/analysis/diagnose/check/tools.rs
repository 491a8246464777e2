//! Single tools: dropped, out of reach, renamed, or with less of their schema than they had.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use serde_json::Value;

use super::kind::{
    CONSTRAINT_DROPPED, INVISIBLE_CHARACTERS, NAME_COLLISION, PAGE_UNREAD, PARAMETER_UNTYPED, SCHEMA_COMPACTED,
    SCHEMA_REJECTED, TOOL_ADDED_LATE, TOOL_FILTERED, TOOL_RENAMED, TOOL_UNREACHABLE,
};
use super::{Finding, cited};
use crate::analysis::diagnose::schema::is_constraint;
use crate::analysis::what_if::settings_change::SettingsChange;
use crate::engine::plan::Plan;
use crate::engine::registry::{Gate, Reason, Status, Tool, ToolKind, schema_rules};
use crate::engine::release::{Exposure, Reach};
use crate::engine::text::{counted, grouped, is_invisible, some_of};
use crate::engine::wire::schema::{Loss, LossKind, convert_with_losses};

pub fn check(plan: &Plan) -> Vec<Finding> {
    let reached = || {
        plan.tools
            .par_iter()
            .filter(|tool| !tool.is_builtin() && tool.reach() != Reach::Unreachable)
    };
    let mut findings = fates(plan);
    findings.extend(compacted(plan));
    findings.par_extend(reached().filter_map(renamed));
    findings.par_extend(reached().flat_map_iter(|tool| contents(plan, tool)));
    findings
}

/// One finding for each tool that the model cannot reach, unless its whole server is gone.
pub fn fates(plan: &Plan) -> Vec<Finding> {
    let is_candidate = |tool: &&Tool| {
        let has_server = tool.server().is_none_or(|server| server.obstacle().is_none());
        let is_expected = tool.status != Status::Absent && !matches!(tool.kind, ToolKind::Search(_));
        tool.reach() == Reach::Unreachable && has_server && is_expected
    };
    plan.tools.iter().filter(is_candidate).filter_map(fate).collect()
}

fn fate(tool: &Tool) -> Option<Finding> {
    use Reason::*;
    let blocks: Vec<&Reason> = tool
        .steps
        .iter()
        .filter(|step| step.blocks())
        .map(|step| &step.reason)
        .collect();
    let is_hidden = tool.granted == Exposure::Hidden;
    let is_chosen = |reason: &&&Reason| match reason {
        NotInEnabledTools(_) | InDisabledTools(_) | AppOnly | Guardian => true,
        Granted(_) | Forced(_) => is_hidden,
        Omitted(_) => tool.server().is_some_and(|server| server.config.is_hidden()),
        _ => false,
    };
    if let Some(choice) = blocks.iter().find(is_chosen) {
        return Some(Finding::of_tool(TOOL_FILTERED, tool, cited(choice))).filter(|_| !tool.is_builtin());
    }
    let first = blocks.first()?;
    let kind = match first {
        LaterPage(_) => PAGE_UNREAD,
        AddedAfterStart => TOOL_ADDED_LATE,
        SchemaRejected(_) => SCHEMA_REJECTED,
        DuplicateName | Collision(_) | ReservedName | TakenByCodeMode | TakenBySearch | NestedNameTaken(_) => {
            NAME_COLLISION
        }
        _ => TOOL_UNREACHABLE,
    };
    let rest = blocks[1..].iter().filter(|_| kind == TOOL_UNREACHABLE);
    let finding = Finding::of_tool(
        kind,
        tool,
        rest.fold(cited(first), |text, reason| format!("{text}; {reason}")),
    );
    Some(if let SchemaRejected(rejection) = first {
        finding.in_brief(rejection, 0)
    } else {
        finding
    })
}

/// The budget belongs to the server, so one setting spares all of its tools.
fn compacted(plan: &Plan) -> Vec<Finding> {
    let steps = plan
        .tools
        .iter()
        .filter(|tool| tool.reach() != Reach::Unreachable)
        .flat_map(|tool| {
            tool.steps.iter().filter_map(move |step| match step.reason {
                Reason::Compacted { size, .. } => Some((tool, &step.reason, size as usize)),
                _ => None,
            })
        });
    let steps: Vec<_> = steps.collect();
    let key = "tool_input_schema_max_bytes";
    let of_server = |group: &[(&Tool, &Reason, usize)]| {
        let largest = group.iter().map(|&(.., size)| size).max().unwrap_or_default();
        let server = group[0].0.server().map(|server| &server.config);
        let server = server.filter(|server| server.takes(key) && plan.setup.release.behaviour.reads_schema_budget);
        let change =
            server.map(|server| SettingsChange::on_server(&plan.config, server, key, largest.next_multiple_of(1000)));
        let finding = |&(tool, reason, size): &(&Tool, &Reason, usize)| {
            let finding = Finding::of_tool(SCHEMA_COMPACTED, tool, reason);
            finding
                .in_brief(format!("{} bytes", grouped(size)), size)
                .avoided_by(change.clone())
        };
        group.iter().map(finding).collect::<Vec<_>>()
    };
    steps
        .chunk_by(|a, b| a.0.source() == b.0.source())
        .flat_map(of_server)
        .collect()
}

fn renamed(tool: &Tool) -> Option<Finding> {
    let reasons: Vec<_> = tool
        .steps
        .iter()
        .map(|step| &step.reason)
        .filter(|why| why.gate() == Gate::Name)
        .collect();
    let last = reasons.last()?;
    let is_hashed = !matches!(last, Reason::Sanitised);
    let shown = if matches!(last, Reason::SharedNamespace) {
        tool.name.to_string()
    } else {
        tool.name.name.to_string()
    };
    let finding = Finding::of_tool(
        TOOL_RENAMED,
        tool,
        format!("the model knows it as {}: {last}", tool.name),
    );
    Some(finding.in_brief(format!("as {shown}"), is_hashed.into()))
}

fn contents(plan: &Plan, tool: &Tool) -> Vec<Finding> {
    let schema = tool.raw_schema().unwrap_or_default();
    let description = tool.description();
    let title = tool.entry().map_or("", |entry| &entry.title);
    let mut texts = vec![
        ("its name", tool.short_name()),
        ("its title", title),
        ("its description", &description),
    ];
    strings(&schema, &mut |text| texts.push(("its schema", text)));
    let hidden = invisible(texts).map(|message| Finding::of_tool(INVISIBLE_CHARACTERS, tool, message));

    let (_, losses) = convert_with_losses(schema, schema_rules(tool, &plan.setup));
    [hidden, dropped_constraints(tool, &losses), untyped(tool, &losses)]
        .into_iter()
        .flatten()
        .collect()
}

fn dropped_constraints(tool: &Tool, losses: &[Loss]) -> Option<Finding> {
    let mut dropped = BTreeMap::<&str, usize>::new();
    let mut first = None;
    for loss in losses {
        if let LossKind::Keyword(keyword) = &loss.kind
            && is_constraint(keyword)
        {
            *dropped.entry(keyword).or_default() += 1;
            first.get_or_insert(&loss.pointer);
        }
    }
    let (keywords, count) = (Vec::from_iter(dropped.keys()), dropped.values().sum());
    let (first, named) = (first?, some_of(&keywords, usize::MAX));
    let message = format!(
        "Codex drops {named}: {}, the first at inputSchema{first}",
        counted(count, "place")
    );
    Some(Finding::of_tool(CONSTRAINT_DROPPED, tool, message).in_brief(some_of(&keywords, 3), count))
}

fn untyped(tool: &Tool, losses: &[Loss]) -> Option<Finding> {
    let untyped: Vec<_> = losses
        .iter()
        .filter(|loss| matches!(loss.kind, LossKind::Untyped | LossKind::Boolean))
        .collect();
    let Loss { pointer, kind } = untyped.first()?;
    let more = if untyped.len() > 1 {
        format!(" (and {} more)", untyped.len() - 1)
    } else {
        String::new()
    };
    let finding = Finding::of_tool(PARAMETER_UNTYPED, tool, format!("inputSchema{pointer}{more}: {kind}"));
    Some(finding.in_brief(
        pointer.replace("/properties/", ".").trim_start_matches('.'),
        untyped.len(),
    ))
}

/// Names the invisible characters in these texts, and where they are. Line breaks and tabs are ordinary.
pub fn invisible<'a>(texts: impl IntoIterator<Item = (&'static str, &'a str)>) -> Option<String> {
    let (mut places, mut characters, mut count) = (BTreeSet::new(), BTreeSet::new(), 0);
    for (place, text) in texts {
        for hidden in text.chars().filter(|&c| is_invisible(c) && !"\n\r\t".contains(c)) {
            places.insert(place);
            characters.insert(format!("U+{:04X}", u32::from(hidden)));
            count += 1;
        }
    }
    let (places, characters) = (
        some_of(&Vec::from_iter(places), 4),
        some_of(&Vec::from_iter(characters), 4),
    );
    (count > 0).then(|| format!("{} in {places}: {characters}", counted(count, "invisible character")))
}

fn strings<'a>(value: &'a Value, visit: &mut impl FnMut(&'a str)) {
    match value {
        Value::String(text) => visit(text),
        Value::Array(items) => items.iter().for_each(|item| strings(item, visit)),
        Value::Object(fields) => fields.iter().for_each(|(key, field)| {
            visit(key);
            strings(field, visit);
        }),
        _ => {}
    }
}
