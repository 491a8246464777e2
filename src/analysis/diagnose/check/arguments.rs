//! Checks what the model is told of a tool's arguments: what is wrong, what is missing, and what is only looser.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexSet;
use serde_json::Value;

use super::finding::Finding;
use super::kind::{CONSTRAINT_DROPPED, PARAMETER_UNTYPED, PARAMETERS_LOST, TYPE_UNKNOWN, TYPE_WRONG};
use crate::analysis::diagnose::schema::is_constraint;
use crate::engine::plan::Plan;
use crate::engine::registry::{Tool, schema_rules};
use crate::engine::text::{counted, some_of};
use crate::engine::wire::schema::{COMPOSITIONS, Loss, LossKind, convert_with_losses, local_pointer};

/// A schema of fewer bytes never gives a type that Codex finds too long, so its type need not be built.
const MIN_BYTES_FOR_LONG_TYPE: usize = 500;

/// What Codex's conversion takes from `schema`, which is the tool's own.
pub fn check_schema(plan: &Plan, tool: &Tool, schema: &Value) -> Vec<Finding> {
    let (_, all_losses) = convert_with_losses(schema.clone(), schema_rules(tool, &plan.setup));
    let wider = all_losses
        .iter()
        .filter(|loss| matches!(loss.kind, LossKind::UnusedDefinition | LossKind::StringItems));
    let covering: HashMap<&str, &LossKind> = wider.map(|loss| (loss.pointer.as_str(), &loss.kind)).collect();
    let losses: Vec<&Loss> = all_losses
        .iter()
        .filter(|loss| !is_covered(&loss.pointer, &covering) && !is_null_default(loss, schema))
        .collect();

    let mut findings = Vec::new();
    findings.extend(wrong_types(tool, schema, &losses));
    findings.extend(untyped_parameters(tool, &losses));
    findings.extend(dropped_constraints(tool, &losses));
    findings
}

/// Whether a loss at or above this pointer already says all that there is to say of it.
fn is_covered(pointer: &str, covering: &HashMap<&str, &LossKind>) -> bool {
    let ends = pointer.match_indices('/').map(|(end, _)| end);
    ends.chain([pointer.len()])
        .any(|end| match covering.get(&pointer[..end]) {
            Some(LossKind::UnusedDefinition) => true,
            Some(LossKind::StringItems) => matches!(&pointer[end..], "/items" | "/prefixItems"),
            _ => false,
        })
}

/// `default: null` says no more than that the parameter may be left out.
fn is_null_default(loss: &Loss, schema: &Value) -> bool {
    let is_default = matches!(&loss.kind, LossKind::Keyword(keyword) if keyword == "default");
    is_default && schema.pointer(&loss.pointer) == Some(&Value::Null)
}

fn wrong_types(tool: &Tool, schema: &Value, losses: &[&Loss]) -> Option<Finding> {
    let arrays = losses.iter().filter(|loss| loss.kind == LossKind::StringItems);
    let pointers: Vec<&str> = arrays.map(|loss| loss.pointer.as_str()).collect();
    let first = pointers.first()?;

    let truth = match schema.pointer(&format!("{first}/prefixItems")) {
        Some(Value::Array(members)) => {
            let types: Vec<&str> = members
                .iter()
                .map(|member| member["type"].as_str().unwrap_or("…"))
                .collect();
            format!("is the tuple [{}]", some_of(&types, 4))
        }
        _ => "is an array without `items`".to_owned(),
    };
    let name = parameter_name(first);
    let message = format!(
        "`{name}` {truth}, and the model is told that it holds strings{}",
        and_more(pointers.len())
    );
    Some(
        Finding::of_tool(TYPE_WRONG, tool, message)
            .with_brief(name)
            .with_weight(pointers.len()),
    )
}

fn untyped_parameters(tool: &Tool, losses: &[&Loss]) -> Option<Finding> {
    let untyped: Vec<_> = losses
        .iter()
        .filter(|loss| matches!(loss.kind, LossKind::Untyped | LossKind::Boolean))
        .collect();
    let Loss { pointer, kind } = untyped.first()?;

    let message = format!("inputSchema{pointer}: {kind}{}", and_more(untyped.len()));
    let finding = Finding::of_tool(PARAMETER_UNTYPED, tool, message);
    Some(finding.with_brief(parameter_name(pointer)).with_weight(untyped.len()))
}

fn dropped_constraints(tool: &Tool, losses: &[&Loss]) -> Option<Finding> {
    let mut keywords = BTreeSet::new();
    let mut pointers = Vec::new();
    for loss in losses {
        if let LossKind::Keyword(keyword) = &loss.kind
            && is_constraint(keyword)
        {
            keywords.insert(keyword);
            pointers.push(&loss.pointer);
        }
    }

    let first = pointers.first()?;
    let keywords = Vec::from_iter(keywords);
    let places = counted(pointers.len(), "place");
    let message = format!(
        "Codex drops {}: {places}, the first at inputSchema{first}",
        some_of(&keywords, usize::MAX)
    );
    let finding = Finding::of_tool(CONSTRAINT_DROPPED, tool, message);
    Some(finding.with_brief(some_of(&keywords, 3)).with_weight(pointers.len()))
}

/// What the TypeScript type of a tool that scripts call lacks.
pub fn check_declaration(plan: &Plan, tool: &Tool) -> Option<Finding> {
    let Some(Ok(converted)) = &tool.schema else {
        return None;
    };
    let json = converted.schema.json();
    if json.len() >= MIN_BYTES_FOR_LONG_TYPE && plan.declarer().input_type(tool) == "unknown" {
        let message = "its declaration takes `args: unknown`, so a script must guess them";
        return Some(Finding::of_tool(TYPE_UNKNOWN, tool, message));
    }

    // Parsing is slow, and few schemas have a union.
    if !COMPOSITIONS.iter().any(|keyword| json.contains(keyword)) {
        return None;
    }
    let root = converted.schema.parse();
    let mut lost = LostParameters { root: &root, keyword: "", names: IndexSet::new() };
    lost.look_at(&root, "");
    if lost.names.is_empty() {
        return None;
    }

    let names = Vec::from_iter(lost.names);
    let message = format!(
        "its declaration leaves out {}, because of the `{}` beside them",
        some_of(&names, 5),
        lost.keyword
    );
    let finding = Finding::of_tool(PARAMETERS_LOST, tool, message);
    Some(finding.with_brief(some_of(&names, 3)).with_weight(names.len()))
}

/// The properties that stand beside a union and in none of its members. A declaration has only the members.
struct LostParameters<'a> {
    root: &'a Value,
    /// The keyword of the last such union.
    keyword: &'static str,
    names: IndexSet<String>,
}

impl LostParameters<'_> {
    /// `prefix` is the dotted name of the node's parameter, with its final dot.
    fn look_at(&mut self, node: &Value, prefix: &str) {
        let union = COMPOSITIONS
            .into_iter()
            .find(|keyword| !members(node, keyword).is_empty());
        for (name, property) in node["properties"].as_object().into_iter().flatten() {
            let Some(keyword) = union else {
                self.look_at(property, &format!("{prefix}{name}."));
                continue;
            };
            if !members(node, keyword).iter().any(|member| self.declares(member, name)) {
                self.keyword = keyword;
                self.names.insert(format!("{prefix}{name}"));
            }
        }

        if let Some(keyword) = union {
            for member in members(node, keyword) {
                self.look_at(member, prefix);
            }
        } else if let Some(items) = node.get("items") {
            self.look_at(items, prefix);
        }
    }

    fn declares(&self, member: &Value, name: &str) -> bool {
        let pointer = member["$ref"].as_str().and_then(local_pointer);
        let target = pointer
            .and_then(|pointer| self.root.pointer(&pointer))
            .unwrap_or(member);
        let mut inner_members = COMPOSITIONS.iter().flat_map(|keyword| members(member, keyword));
        target["properties"].get(name).is_some() || inner_members.any(|inner| self.declares(inner, name))
    }
}

fn members<'a>(node: &'a Value, keyword: &str) -> &'a [Value] {
    node[keyword].as_array().map_or(&[], Vec::as_slice)
}

/// Turns `/properties/body/properties/rows/anyOf/0` into `body.rows`.
fn parameter_name(pointer: &str) -> String {
    let mut names = Vec::new();
    let mut segments = pointer.split('/');
    while let Some(segment) = segments.next() {
        if matches!(segment, "properties" | "$defs" | "definitions") {
            names.extend(segments.next());
        }
    }
    if names.is_empty() {
        "inputSchema".to_owned()
    } else {
        names.join(".")
    }
}

/// The end of a message that names only the first of `count` places.
fn and_more(count: usize) -> String {
    match count {
        0 | 1 => String::new(),
        _ => format!(" (and {})", counted(count - 1, "more place")),
    }
}
