//! Sets a tool's schema as its author wrote it beside what the model gets.

use serde_json::Value;

use super::fix::{SchemaFix, fix_schema};
use crate::engine::plan::Plan;
use crate::engine::registry::{Tool, schema_rules};
use crate::engine::wire::schema::{Conversion, Loss, LossKind, convert_with_losses};

/// Keywords that tell a model nothing about which arguments are right.
const ANNOTATIONS: [&str; 8] = [
    "$schema",
    "$id",
    "$comment",
    "$anchor",
    "title",
    "readOnly",
    "writeOnly",
    "nullable",
];

/// Keywords that limit a value, or say what it is when left out.
const CONSTRAINTS: [&str; 26] = [
    "default",
    "format",
    "pattern",
    "minLength",
    "maxLength",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minItems",
    "maxItems",
    "uniqueItems",
    "prefixItems",
    "contains",
    "minProperties",
    "maxProperties",
    "patternProperties",
    "propertyNames",
    "dependentRequired",
    "dependentSchemas",
    "dependencies",
    "not",
    "if",
    "then",
    "else",
];

pub struct SchemaComparison {
    /// The schema as the server sent it.
    pub sent: Value,
    pub conversion: Conversion,
    pub losses: Vec<Loss>,
    pub budget: usize,
    /// The declaration, if the model meets the tool in scripts.
    pub typescript: Option<String>,
    /// Whether the model gets the schema as JSON: in the request, or from a search.
    pub gets_json: bool,
    /// What makes a rejected schema acceptable.
    pub schema_fix: Option<SchemaFix>,
}

/// Returns `None` for a built-in or custom tool, whose schema toolscope does not have.
pub fn compare(plan: &Plan, tool: &Tool) -> Option<SchemaComparison> {
    let sent = tool.raw_schema()?;
    let rules = schema_rules(tool, &plan.setup);
    let (conversion, losses) = convert_with_losses(sent.clone(), rules);

    let placement = tool.placement;
    let mut typescript = None;
    if placement.nested && conversion.is_ok() {
        typescript = Some(plan.declarer().signature(tool));
    }
    let is_found_by_search = placement.indexed && plan.search_tool().placement.listed;
    let gets_json = typescript.is_none() || placement.listed || is_found_by_search;

    Some(SchemaComparison {
        schema_fix: fix_schema(&sent, rules),
        typescript,
        gets_json,
        budget: rules.budget,
        sent,
        conversion,
        losses,
    })
}

/// Whether a model could have used what is lost.
pub fn matters(loss: &LossKind) -> bool {
    match loss {
        LossKind::Keyword(keyword) => !ANNOTATIONS.contains(&keyword.as_str()),
        LossKind::UnusedDefinition => false,
        LossKind::Untyped | LossKind::Boolean | LossKind::StringItems | LossKind::Compacted(_) => true,
    }
}

pub fn is_constraint(keyword: &str) -> bool {
    CONSTRAINTS.contains(&keyword)
}
