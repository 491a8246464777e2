//! Runs the stages of the conversion in order.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::loss::{Loss, Losses, SchemaRejection};
use super::pass::Pass;
use super::rules::Rules;
use super::text::Schema;
use super::{compact, emit, normalise, references};

/// A schema that Codex accepts, as it sends it.
#[derive(Clone, Debug)]
pub struct Converted {
    pub schema: Schema,
    /// The size in bytes before any compaction. This is what Codex compares with the budget.
    pub full_size: usize,
    /// The last compaction pass that ran.
    pub compaction: Option<Pass>,
}

/// The converted schema, or why Codex drops the tool.
pub type Conversion = Result<Converted, Arc<SchemaRejection>>;

/// The `parameters` that Codex sends for an MCP tool's `inputSchema`, or why it drops the tool.
pub fn convert(raw: Value, rules: Rules) -> Conversion {
    run(raw, rules, &mut Losses::ignored())
}

/// The same conversion, with everything that the model does not get to see.
pub fn convert_with_losses(raw: Value, rules: Rules) -> (Conversion, Vec<Loss>) {
    let mut losses = Losses::recorded();
    let conversion = run(raw, rules, &mut losses);
    (conversion, losses.into_vec())
}

fn run(mut schema: Value, rules: Rules, losses: &mut Losses) -> Conversion {
    if rules.drops_encrypted {
        normalise::refuse_encrypted(&schema)?;
    }
    // Codex gives the root `properties` first, so a root without any type becomes an object.
    if let Some(root) = schema.as_object_mut()
        && root.get("properties").is_none_or(Value::is_null)
    {
        root.insert("properties".into(), Map::new().into());
    }
    normalise::normalise(&mut schema, rules, losses);
    references::remove_unused_definitions(&mut schema, losses);

    let mut emitted = Schema::new(&emit::emit(&schema, rules, losses)?);
    let full_size = emitted.json().len();
    let mut compaction = None;
    for pass in Pass::ALL {
        if emitted.json().len() <= rules.budget {
            break;
        }
        compact::apply(pass, &mut schema, losses);
        // The first run of `emit` has already recorded the keywords that it drops.
        emitted = Schema::new(&emit::emit(&schema, rules, &mut Losses::ignored())?);
        compaction = Some(pass);
    }
    Ok(Converted { schema: emitted, full_size, compaction })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::engine::wire::schema::DEFAULT_BUDGET;

    const RULES: Rules = Rules {
        budget: DEFAULT_BUDGET,
        drops_encrypted: true,
        keeps_min_items: true,
    };

    #[test]
    fn each_loss_has_its_place() {
        let raw = json!({"properties": {"n": {"type": "integer", "minimum": 1}, "any": {"description": "Gone"}}});
        let (converted, losses) = convert_with_losses(raw, RULES);
        let expected = r#"{"type":"object","properties":{"any":{},"n":{"type":"integer"}}}"#;
        assert_eq!(converted.unwrap().schema.json(), expected);
        let places: Vec<_> = losses.iter().map(|loss| loss.pointer.as_str()).collect();
        assert_eq!(places, ["/properties/any", "/properties/n/minimum"]);
    }

    #[test]
    fn a_rejection_names_the_path() {
        let raw = json!({"properties": {"a/b": {"type": "string", "required": true}}});
        assert_eq!(convert(raw, RULES).unwrap_err().pointer, "/properties/a~1b/required");
    }

    #[test]
    fn a_schema_over_budget_loses_its_descriptions_first() {
        let raw = json!({"properties": {"a": {"type": "string", "description": "x".repeat(5000)}}});
        let converted = convert(raw, RULES).unwrap();
        assert_eq!(converted.compaction, Some(Pass::Descriptions));
        assert_eq!(
            converted.schema.json(),
            r#"{"type":"object","properties":{"a":{"type":"string"}}}"#
        );
    }
}
